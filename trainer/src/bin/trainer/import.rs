//! `trainer import`

use std::path::PathBuf;

use serde_json::json;
use trainer::text::counted;
use trainer::{
    Compiled, Dataset, Evaluation, Form, ImportOptions, Imported, Language, Purpose, Shape,
    TargetKind, files,
};

use crate::console::{self, Fact};
use crate::flags::{self, Reading, Writing};
use crate::{describe, usage};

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

/// The model to save, and its scores on `--data`.
struct Outcome {
    model: Compiled,
    /// The score before shrinking.
    before: Option<Evaluation>,
    after: Option<Evaluation>,
}

impl Import {
    pub fn run(self) -> anyhow::Result<()> {
        let inputs = self.data.iter().chain([&self.file]).map(PathBuf::as_path);
        files::check_output(&self.output, inputs)?;
        let form = self.writing.options().form(Language::of(&self.output)?)?;
        if self.data.is_empty() && self.reading.names.is_some() {
            return usage(
                "--names is for the columns of --data; --inputs names the model's inputs",
            );
        }
        let imported = trainer::import(&self.file, &self.options())?;
        let outcome = self.shrink_and_score(&imported, form)?;
        outcome.model.save(&self.output, &self.writing.options())?;

        if !self.json {
            return console::print(&console::facts(&self.summary(&imported, &outcome, form)));
        }
        let scores = json!({
            "format": imported.library.name(),
            "score_before": outcome.before.map(|before| before.score),
            "score": outcome.after.map(|after| after.score),
        });
        console::print_json(&[describe::model_json(&outcome.model, form), scores])
    }

    fn options(&self) -> ImportOptions {
        // A column's number is no name for the model's target.
        let target =
            self.reading.roles.target.clone().filter(|name| name.parse::<usize>().is_err());
        ImportOptions { names: self.inputs.clone(), classes: self.classes.clone(), target }
    }

    fn shrink_and_score(&self, imported: &Imported, form: Form) -> trainer::Result<Outcome> {
        let model = imported.model.clone();
        if self.data.is_empty() {
            return Ok(Outcome { model, before: None, after: None });
        }
        let options = self.reading.options();
        let data = Dataset::read_for(model.schema(), &self.data, &options, Purpose::Score)?;
        console::remarks(data.remarks());
        let Some(budget) = self.budget else {
            let after = Some(model.on(&data)?.evaluate()?);
            return Ok(Outcome { model, before: None, after });
        };
        let shrunk = imported.shrink(&data, budget, form)?;
        Ok(Outcome { model: shrunk.model, before: Some(shrunk.before), after: Some(shrunk.after) })
    }

    fn summary(&self, imported: &Imported, outcome: &Outcome, form: Form) -> Vec<Fact> {
        let schema = outcome.model.schema();
        let task = schema.task();
        let scored = |evaluation: &Evaluation| {
            format!("{} {}", task.score_name(), describe::score(task, evaluation.score))
        };
        let inputs = counted(schema.columns.len(), "input");
        let answer = match &schema.target.kind {
            TargetKind::Classes(classes) => counted(classes.len(), "class"),
            TargetKind::Value => "a number".to_owned(),
        };
        let mut lines = vec![("read", format!("{}: {inputs}, {answer}", imported.library.name()))];
        if let Some(before) = &outcome.before {
            let shape = describe::shape(Shape::of(&imported.model));
            let bytes = counted(imported.model.size(form), "byte");
            lines.push(("before", format!("{shape}; {bytes}; {}", scored(before))));
        }
        lines.push(("model", describe::shape(Shape::of(&outcome.model))));
        if let Some(after) = &outcome.after {
            let rows = counted(after.rows, "row");
            let unused =
                if outcome.before.is_some() { " that took no part in shrinking" } else { "" };
            lines.push(("score", format!("{}, on {rows}{unused}", scored(after))));
        }
        lines.extend(describe::cost(&outcome.model, form, self.writing.inline));
        lines.push(("wrote", self.output.display().to_string()));
        lines
    }
}
