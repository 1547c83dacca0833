//! `trainer export` and `trainer import`

use std::path::PathBuf;

use serde_json::json;
use trainer::text::{counted, grouped};
use trainer::{Compiled, Dataset, Error, Form, ImportOptions, Language, Purpose, Shape, files};

use crate::console;
use crate::flags::{self, Reading, Writing};

/// What a model takes on the device.
pub fn cost(model: &Compiled, form: Form, inline: bool) -> Vec<(&'static str, String)> {
    let bytes = counted(model.size(form), "byte");
    let size = match form {
        Form::Source if inline => {
            format!("branches, whose size the compiler decides (as a table, {bytes})")
        }
        Form::Source => format!("{bytes} of tables"),
        Form::Named if model.schema().named => format!(
            "{bytes}, of which --strip would free {}",
            grouped(model.size(form) - model.size(Form::Stripped))
        ),
        _ => bytes,
    };
    let mut lines = vec![(
        "device",
        format!(
            "{size}; at most {} a prediction",
            counted(model.model().max_steps() as usize, "step")
        ),
    )];
    if !inline {
        let loader = if form == Form::Source { "" } else { " and loader" };
        lines.push((
            "",
            format!(
                "on a Cortex-M0, add about {} bytes of flash for the runtime{loader}",
                grouped(model.runtime_bytes(form))
            ),
        ));
    }
    if let (Some(window), Some(ram)) = (&model.schema().window, model.stream_bytes()) {
        let features = counted(window.features.len(), "feature");
        lines.push((
            "window",
            format!(
                "{} samples, every {}; {features}; the stream takes {} of RAM",
                window.length,
                window.hop,
                counted(ram, "byte")
            ),
        ));
    }
    lines
}

/// Write a model as Rust, as C, or without its names
#[derive(clap::Args)]
#[command(help_template = crate::LAYOUT, before_help = "\
Examples:
  trainer export model.bin -o model.rs
  trainer export model.bin -o door.h --name door --inline
  trainer export model.bin -o small.bin --strip")]
pub struct Export {
    /// A .bin file
    model: PathBuf,
    /// Where to write: .rs, .h or .bin
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: PathBuf,
    /// Print the summary as JSON
    #[arg(long, help_heading = "Output")]
    json: bool,
    #[command(flatten)]
    writing: Writing,
}

impl Export {
    pub fn run(self) -> anyhow::Result<()> {
        files::check_output(&self.output, [self.model.as_path()])?;
        let form = self.writing.options().form(Language::of(&self.output)?)?;
        let model = Compiled::open(&self.model)?;
        model.save(&self.output, &self.writing.options())?;
        if self.json {
            return console::print_json(&[console::model_json(&model, form)]);
        }
        console::print(&console::facts(
            &[
                cost(&model, form, self.writing.inline),
                vec![("wrote", self.output.display().to_string())],
            ]
            .concat(),
        ))
    }
}

/// Convert a model from XGBoost, LightGBM, ONNX or scikit-learn
#[derive(clap::Args)]
#[command(help_template = crate::LAYOUT, before_help = "\
Examples:
  trainer import xgboost.json -o model.bin
  trainer import lightgbm.txt --classes idle,walk,run -o model.h
  trainer import forest.onnx --budget 4KiB --data test.csv -o model.rs")]
pub struct Import {
    /// XGBoost JSON, LightGBM text, ONNX, or the JSON of python/treelet_sklearn.py
    file: PathBuf,
    /// Names for the model's inputs
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    inputs: Option<Vec<String>>,
    /// Names for its classes, in the order of their numbers
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    classes: Option<Vec<String>>,
    /// Shrink the model to this size, such as 512 or 2KiB
    #[arg(long, value_name = "SIZE", value_parser = flags::size, requires = "data", conflicts_with = "inline")]
    budget: Option<usize>,
    /// Rows to score on, and to guide the shrinking; best if the model has not seen them
    #[arg(long, value_name = "FILE")]
    data: Vec<PathBuf>,
    /// Where to write the model: .bin, .rs or .h
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: PathBuf,
    /// Print the summary as JSON
    #[arg(long, help_heading = "Output")]
    json: bool,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    reading: Reading,
}

impl Import {
    pub fn run(self) -> anyhow::Result<()> {
        files::check_output(
            &self.output,
            self.data.iter().chain([&self.file]).map(PathBuf::as_path),
        )?;
        let form = self.writing.options().form(Language::of(&self.output)?)?;
        if self.data.is_empty() && self.reading.names.is_some() {
            return Err(Error::Usage(
                "--names is for the columns of --data; --inputs names the model's inputs"
                    .to_owned(),
            )
            .into());
        }
        let target =
            self.reading.roles.target.clone().filter(|target| target.parse::<usize>().is_err());
        let imported = trainer::import(
            &self.file,
            &ImportOptions { names: self.inputs, classes: self.classes, target },
        )?;
        let (mut model, mut before, mut after) = (imported.model.clone(), None, None);
        if !self.data.is_empty() {
            let data = Dataset::read_for(
                model.schema(),
                &self.data,
                &self.reading.options(),
                Purpose::Score,
            )?;
            console::remarks(data.remarks());
            match self.budget.map(|budget| imported.shrink(&data, budget, form)).transpose()? {
                Some(shrunk) => {
                    (model, before, after) = (shrunk.model, Some(shrunk.before), Some(shrunk.after))
                }
                None => after = Some(model.on(&data)?.evaluate()?),
            }
        }
        model.save(&self.output, &self.writing.options())?;

        let schema = model.schema();
        if self.json {
            let scores = json!({ "format": imported.format, "score_before": before.map(|before| before.score), "score": after.map(|after| after.score) });
            return console::print_json(&[console::model_json(&model, form), scores]);
        }
        let answer = if schema.classes().is_empty() {
            "a number".to_owned()
        } else {
            counted(schema.classes().len(), "class")
        };
        let mut lines = vec![(
            "read",
            format!("{}: {}, {answer}", imported.format, counted(schema.columns.len(), "input")),
        )];
        let scored = |evaluation: &trainer::Evaluation| {
            format!("{} {}", console::score_name(schema), console::score(schema, evaluation.score))
        };
        if let Some(before) = &before {
            lines.push((
                "before",
                format!(
                    "{}; {}; {}",
                    console::shape(Shape::of(&imported.model)),
                    counted(imported.model.size(form), "byte"),
                    scored(before)
                ),
            ));
        }
        lines.push(("model", console::shape(Shape::of(&model))));
        let unused = if before.is_some() { " that took no part in shrinking" } else { "" };
        lines.extend(after.map(|after| {
            ("score", format!("{}, on {}{unused}", scored(&after), counted(after.rows, "row")))
        }));
        lines.extend(cost(&model, form, self.writing.inline));
        lines.push(("wrote", self.output.display().to_string()));
        console::print(&console::facts(&lines))
    }
}
