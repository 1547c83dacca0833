//! `trainer build`

mod summary;

use std::path::{Path, PathBuf};

use crate::{
    BuildOptions, Compiled, DataOptions, ExportOptions, Language, LearnOptions, Limits, files,
};

pub(super) use self::summary::Summary;
use crate::cli::alarms::number_or_percentage;
use crate::cli::console::{self, Bar, Fact, shell_word};
use crate::cli::flags::{Learning, Target, Training};
use crate::cli::outputs::Outputs;
use crate::cli::{spelling, usage};

const EXAMPLES: &str = "\
Examples:
  trainer build data.csv -o model.bin
  trainer build recordings/ --window auto --flash 8KiB -o model.h
  trainer build data.csv --target fault --flash 2KiB -o model.rs
  trainer build normal.csv --task anomaly --budget 2KiB -o model.bin
  trainer build data.csv --positive fault --min-recall 90% -o model.rs
  trainer build gestures/ --events --background still -o model.h
  trainer build data.csv --algorithm forest --input i16 -o model.h
  trainer build new.csv --like old.bin --min-score 95% -o new.bin -o model.h
  trainer build motion.csv --target activity --group recording --window 2s --rate 50 -o model.rs";

/// A share, as a percentage or as a number up to 1.
fn score(text: &str) -> Result<f64, &'static str> {
    number_or_percentage(text)
        .filter(|score| score.is_finite() && *score <= 1.0)
        .ok_or("give a percentage such as 95%, or a number up to 1, such as 0.95")
}

/// Learn a model from a table or from recordings, score it and compile it
#[derive(clap::Args)]
#[command(before_help = EXAMPLES, help_template = super::LAYOUT)]
pub struct Build {
    #[command(flatten)]
    outputs: Outputs,
    /// Also write a page with the tree, the scores, the data's profile and the cost
    #[arg(long, value_name = "FILE.html", help_heading = "Output")]
    report: Option<PathBuf>,
    /// Print the summary as JSON
    #[arg(long, help_heading = "Output")]
    json: bool,
    #[command(flatten)]
    training: Training,
    #[command(flatten)]
    learning: Learning,
    /// Fail, and write nothing, if the summary's score is below this, such as 95% or 0.8
    #[arg(long, value_name = "X", value_parser = score, allow_negative_numbers = true, help_heading = "Retraining")]
    min_score: Option<f64>,
    /// Keep this model's inputs, category codes, classes and window, so that the new one can replace it
    #[arg(long, value_name = "OLD.bin", group = "stream", help_heading = "Retraining")]
    like: Option<PathBuf>,
}

/// What the flags ask the library for.
pub(super) struct Job {
    pub data: DataOptions,
    pub build: BuildOptions,
    pub target: Target,
}

impl Build {
    pub fn run(self, command: Option<String>) -> anyhow::Result<()> {
        let job = self.checked_job()?;
        let bar = Bar::new();
        let (data, windows) = self.training.read(&job.data, &job.build, &bar)?;
        let summary = Summary::of_build(data, windows, job, &bar)?;
        bar.remarks(&summary.build.remarks);
        let page = self.report.as_ref().map(|_| report(&summary, &bar)).transpose()?;
        drop(bar);

        self.outputs.write(&summary.build.model, || summary.origin(command))?;
        if let Some((path, page)) = self.report.as_ref().zip(page) {
            files::write(path, page.as_bytes())?;
        }
        if self.json {
            return console::print_json(&summary.json());
        }
        let wrote = self.outputs.facts(self.report.as_ref());
        console::print(&console::facts(
            &[summary.facts(), wrote, self.next_steps(&summary)].concat(),
        ))
    }

    /// Refuses what can be refused before any data is read.
    fn checked_job(&self) -> anyhow::Result<Job> {
        let inputs = self.learning.inputs(&self.training).chain(self.like.as_deref());
        let target = self.outputs.check(inputs.clone(), &self.learning.processor)?;
        if let Some(path) = &self.report {
            files::check_output(path, inputs)?;
            if !is_html(path) {
                return usage("--report writes a web page, so its name must end in .html");
            }
        }
        let mut job = self.job(target)?;
        if job.build.budget.is_some() {
            job.build.form = self.outputs.largest_form()?;
        }
        Ok(job)
    }

    /// The job for a model that will be written in this language.
    pub(super) fn job_for(&self, language: Language) -> anyhow::Result<Job> {
        let form = ExportOptions::default().form(language)?;
        self.job(self.learning.processor.target_of(language, form)?)
    }

    fn job(&self, target: Target) -> anyhow::Result<Job> {
        let mut build = BuildOptions {
            scores_every_group: self.report.is_some(),
            min_score: self.min_score,
            ..self.learning.options(&self.training, target)
        };
        if (build.budget.is_some() || build.limits.any()) && target.inline {
            return usage(
                "--inline cannot keep to --budget, --flash, --ram or --max-instructions, since a compiler decides its size; leave it out",
            );
        }
        let mut data = self.training.options(Some(&self.learning));
        if let Some(path) = &self.like {
            Compiled::open(path)?.keep_interface(&mut data, &mut build)?;
        }
        Ok(Job { data, build, target })
    }

    fn next_steps(&self, summary: &Summary) -> Vec<Fact> {
        let next = |text: &str| vec![("next", text.to_owned())];
        let Some(path) = self.outputs.paths.first() else {
            return next("no model was written; add -o model.bin, -o model.rs or -o model.h");
        };
        let is_library = |path: &PathBuf| has_extension(path, "zip");
        match summary.target.device.language {
            Language::Rust if summary.data.schema().window.is_some() => {
                next("add it to firmware as a module, and give each sample to Stream::push")
            }
            Language::Rust => {
                next("add it to firmware as a module, and call predict(&Features { .. })")
            }
            Language::C if self.outputs.paths.iter().any(is_library) => next(
                "in the Arduino IDE, choose Sketch > Include Library > Add .ZIP Library, and open its example",
            ),
            Language::C => next("include it in firmware; its first lines show the call"),
            Language::Binary => {
                let model = shell_word(&path.to_string_lossy());
                let data = shell_word(&self.training.data[0].to_string_lossy());
                let data = if data == "-" { "DATA" } else { &data };
                vec![
                    ("next", format!("trainer show {model}")),
                    ("", format!("trainer predict {model} {data}")),
                    ("", format!("trainer export {model} -o model.rs")),
                ]
            }
        }
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

fn is_html(path: &Path) -> bool {
    has_extension(path, "html") || has_extension(path, "htm")
}

fn report(
    Summary { build, data, options, target, .. }: &Summary,
    bar: &Bar,
) -> crate::Result<String> {
    let options = &BuildOptions { form: target.form, ..options.clone() };
    // The frontier reaches past this model, to show what more flash would buy.
    let budget = (4 * build.model.size(options.form)).next_power_of_two().clamp(2048, 32 << 10);
    let learn = LearnOptions { algorithm: None, parameters: Vec::new(), ..options.learn };
    let wider = BuildOptions {
        learn,
        budget: Some(budget),
        limits: Limits { flash: None, ..options.limits },
        ..options.clone()
    };
    // With too few rows or groups to hold any out, the page goes without this one chart.
    let frontier =
        (data.rows() >= 10).then(|| crate::frontier_sketch(data, &wider, bar).ok()).flatten();
    let points = frontier.map_or(Vec::new(), |(points, _)| points);
    crate::report(build, data, options.form, options.device.cpu, &points, spelling::flag)
}
