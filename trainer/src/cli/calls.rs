//! The commands as calls, for the Python package. It gives settings by name in place of flags, and tables in
//! place of files. The flags' own definitions read the settings, so both front ends take the same values.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::LazyLock;

use clap::{Args, Command};
use regex_lite::{Captures, Regex};
use serde_json::Value;

use super::build::{Build, Job, Summary};
use super::flags::Target;
use super::import::Import;
use super::outputs::Outputs;
use super::{console, describe, record, show};
use crate::{
    Compiled, Cpu, DataOptions, Dataset, Device, Error, ErrorKind, Form, ImportOptions, Language,
    Origin, Remark, Result, Setting, Table,
};

/// Each setting's name in snake case, with its value. A switch has none. A name may be repeated as its flag may.
pub type Settings = [(String, Option<String>)];

/// Writes a setting as a keyword argument.
pub fn keyword(setting: Setting, value: Option<&str>) -> String {
    match value {
        Some(number) if number.parse::<f64>().is_ok() => format!("{}={number}", setting.name()),
        Some(text) => format!("{}={text:?}", setting.name()),
        None => format!("{}=", setting.name()),
    }
}

/// The program's own text, with keywords in place of flags.
fn with_keywords(text: &str) -> String {
    static FLAG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(^|[\s'<|])--([a-z][a-z-]*)(?: <[^>]*>)?").expect("the pattern is valid")
    });
    FLAG.replace_all(text, |flag: &Captures| format!("{}{}=", &flag[1], flag[2].replace('-', "_")))
        .into_owned()
}

/// Every error of the flags is the library's, or a refusal in the program's own words.
fn in_library_terms(error: anyhow::Error) -> Error {
    match error.downcast::<Error>() {
        Ok(error) if error.message().settings().next().is_some() => error,
        Ok(error) => Error::new(error.kind(), with_keywords(&error.to_string())),
        Err(error) => Error::new(ErrorKind::Usage, with_keywords(&error.to_string())),
    }
}

/// Reads settings as a command's flags, after some `more` arguments. Also gives them as keyword arguments.
fn parse<T: Args>(more: &[OsString], settings: &Settings) -> Result<(T, String)> {
    let flag = |(name, value): &(String, Option<String>)| {
        let value = value.as_ref().map_or(String::new(), |value| format!("={value}"));
        OsString::from(format!("--{}{value}", name.replace('_', "-")))
    };
    let refusal = |error: clap::Error| {
        let text = error.render().to_string();
        let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        let words = Vec::from_iter(cause.split_whitespace());
        Error::new(ErrorKind::Usage, with_keywords(&words.join(" ")))
    };
    let mut command = T::augment_args(Command::new("treelet")).no_binary_name(true);
    let arguments = more.iter().cloned().chain(settings.iter().map(flag));
    let matches = command.try_get_matches_from_mut(arguments).map_err(refusal)?;
    let mut keywords = Vec::new();
    for (argument, values) in record::given(&command, &matches) {
        let name = argument.get_long().unwrap_or_default().replace('-', "_");
        // In Python, the estimator's class gives the task.
        if name != "task" && settings.iter().any(|setting| setting.0 == name) {
            keywords.extend(values.iter().map(|value| match value.as_str() {
                _ if !argument.get_action().takes_values() => format!("{name}=True"),
                number if number.parse::<f64>().is_ok() => format!("{name}={number}"),
                text => format!("{name}={text:?}"),
            }));
        }
    }
    Ok((T::from_arg_matches(&matches).map_err(refusal)?, keywords.join(", ")))
}

/// A job that `trainer build` would do.
pub struct Training {
    job: Job,
    call: String,
}

/// A model, with what `trainer build` would say of it.
pub struct Trained {
    /// The model.
    pub model: Compiled,
    /// What source says of it.
    pub origin: Origin,
    /// The summary.
    pub summary: String,
    /// The same as JSON.
    pub json: Value,
    /// What the user should know.
    pub remarks: Vec<Remark>,
}

impl Training {
    /// `caller` is the name that generated source records. `form` is what the model will be saved as. Without
    /// one, a budget holds for every form, and the limits on firmware are for C.
    pub fn new(caller: &str, settings: &Settings, form: Option<Language>) -> Result<Self> {
        let (build, keywords) = parse::<Build>(&["-".into()], settings)?;
        let language = form.unwrap_or(Language::C);
        let mut job = build.job_for(language).map_err(in_library_terms)?;
        if form.is_none() && job.build.budget.is_some() {
            job.build.form = Form::Named;
        }
        Ok(Self { job, call: format!("{caller}({keywords})") })
    }

    /// What the table's columns are for.
    pub fn data_options(&mut self) -> &mut DataOptions {
        &mut self.job.data
    }

    /// Learns the model.
    pub fn run(self, table: Table) -> Result<Trained> {
        let Self { job, call } = self;
        let mut read = (Dataset::from_table(table, &job.data)?, Vec::new());
        if job.data.leaves_window_open() {
            read = crate::choose_window(&read.0, &job.build, &())?;
        }
        let summary = Summary::of_build(read.0, read.1, job, &())?;
        Ok(Trained {
            origin: summary.origin(Some(call)),
            summary: with_keywords(&console::facts(&summary.facts())),
            json: console::merged(&summary.json()).into(),
            remarks: [summary.data.remarks(), &summary.build.remarks].concat(),
            model: summary.build.model,
        })
    }
}

/// The options that `trainer import` would have, its budget, and the settings as keyword arguments.
pub fn import_options(settings: &Settings) -> Result<(ImportOptions, Option<usize>, String)> {
    let (import, keywords) =
        parse::<Import>(&["-", "--output=-", "--data=-"].map(Into::into), settings)?;
    Ok((import.options(), import.budget, keywords))
}

/// Writes a model as `trainer export` would.
pub fn save(
    model: &Compiled,
    origin: &Origin,
    paths: &[PathBuf],
    settings: &Settings,
) -> Result<()> {
    let (mut outputs, _) = parse::<Outputs>(&[], settings)?;
    outputs.paths = paths.to_vec();
    outputs.check_paths(std::iter::empty())?;
    outputs.write(model, || origin.clone())
}

fn usual_target() -> Target {
    let device = Device { cpu: Cpu::default(), language: Language::Binary };
    Target { form: Form::Named, device, inline: false }
}

/// What `trainer show` says before the trees.
pub fn facts(model: &Compiled) -> String {
    with_keywords(&show::facts(model, usual_target()))
}

/// What `trainer show --json` says.
pub fn json(model: &Compiled) -> Value {
    describe::model_json(model, usual_target())
}
