//! `trainer import`

use std::path::PathBuf;

use crate::text::{counted, grouped, percent};
use crate::{
    Compiled, DataOptions, Dataset, Detail, Evaluation, Form, ImportOptions, Imported, Origin,
    Purpose, Shape, Shrunk, TargetKind,
};
use serde::Serialize;
use serde_json::json;

use crate::cli::console::{self, Fact};
use crate::cli::flags::{self, Input, Processor, Reading, Target};
use crate::cli::outputs::Outputs;
use crate::cli::{describe, scores, usage};

/// Convert a model from XGBoost, LightGBM, ONNX or scikit-learn
#[derive(clap::Args)]
#[command(help_template = super::LAYOUT, mut_arg("output", |it| it.required(true)), before_help = "\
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
    /// An input's categories, in the order of their codes; may be repeated
    #[arg(long, value_name = "INPUT=A,B,C", value_parser = categories)]
    categories: Vec<(String, Vec<String>)>,
    /// Categorical inputs that the table holds as their codes: 0, 1, 2
    #[arg(long, value_name = "INPUTS", value_delimiter = ',')]
    codes: Vec<String>,
    /// For LightGBM, all the inputs that had pandas' category type
    #[arg(long, value_name = "INPUTS", value_delimiter = ',')]
    category_columns: Option<Vec<String>>,
    #[command(flatten)]
    input: Input,
    /// Shrink the model to this size, such as 512 or 2KiB
    #[arg(long, value_name = "SIZE", value_parser = flags::size, requires = "data", conflicts_with = "inline")]
    pub budget: Option<usize>,
    /// Rows to score on, and to guide the shrinking; best if the model has not seen them
    #[arg(long, value_name = "FILE")]
    data: Vec<PathBuf>,
    #[command(flatten)]
    outputs: Outputs,
    /// Print the summary as JSON
    #[arg(long, help_heading = "Output")]
    json: bool,
    #[command(flatten)]
    processor: Processor,
    #[command(flatten)]
    reading: Reading,
}

/// The names are a line of CSV, so that one in double quotes may hold a comma.
fn categories(text: &str) -> Result<(String, Vec<String>), &'static str> {
    const ADVICE: &str = "give an input and its categories, such as mode=eco,sport";
    let (input, names) = text.split_once('=').ok_or(ADVICE)?;
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(names.as_bytes());
    let names = reader.records().next().and_then(Result::ok).ok_or(ADVICE)?;
    Ok((input.to_owned(), names.iter().map(|name| name.trim().to_owned()).collect()))
}

/// The model to save, and its scores on `--data`.
struct Outcome {
    model: Compiled,
    /// The score before shrinking.
    before: Option<Evaluation>,
    after: Option<Evaluation>,
    /// Empty unless a classifier was shrunk.
    classes: Vec<ClassChange>,
}

/// What shrinking did to one class. A share is `None` where it would divide by zero.
#[derive(Serialize)]
struct ClassChange {
    name: String,
    rows: usize,
    recall_before: Option<f64>,
    recall: Option<f64>,
    precision_before: Option<f64>,
    precision: Option<f64>,
    /// The share of the whole model's answers of this class that stay the same.
    kept: Option<f64>,
}

fn class_changes(shrunk: &Shrunk) -> Vec<ClassChange> {
    let (Detail::Classes { classes: before, .. }, Detail::Classes { classes: after, .. }) =
        (&shrunk.before.detail, &shrunk.after.detail)
    else {
        return Vec::new();
    };
    let pairs = before.iter().zip(after).enumerate();
    let changes = pairs.map(|(class, (before, after))| ClassChange {
        name: after.name.clone(),
        rows: after.rows,
        recall_before: before.recall,
        recall: after.recall,
        precision_before: before.precision,
        precision: after.precision,
        kept: shrunk.kept.get(class).copied().flatten(),
    });
    changes.collect()
}

fn class_table(classes: &[ClassChange]) -> String {
    let header =
        ["class", "rows", "recall before", "after", "precision before", "after", "answers kept"];
    let row = |class: &ClassChange| {
        let shares = [
            class.recall_before,
            class.recall,
            class.precision_before,
            class.precision,
            class.kept,
        ];
        let shares = shares.map(|share| share.map_or("-".to_owned(), percent));
        [class.name.clone(), grouped(class.rows)].into_iter().chain(shares).collect()
    };
    console::table(&header, 1, classes.iter().map(row))
}

impl Import {
    pub fn run(self, command: Option<String>) -> anyhow::Result<()> {
        let inputs = self.data.iter().chain([&self.file]).map(PathBuf::as_path);
        let target = self.outputs.check(inputs, &self.processor)?;
        if self.data.is_empty() && self.reading.names.is_some() {
            return usage(
                "--names is for the columns of --data; --inputs names the model's inputs",
            );
        }
        let imported = crate::import(&self.file, &self.options())?;
        console::remarks(&imported.remarks);
        let outcome = self.shrink_and_score(&imported, self.outputs.largest_form()?)?;
        self.outputs.write(&outcome.model, || Origin {
            command,
            input: Some(imported.hash),
            score: outcome.after.as_ref().map(|it| scores::record(it, &counted(it.rows, "row"))),
        })?;

        if !self.json {
            let mut text = console::facts(&self.summary(&imported, &outcome, target));
            if !outcome.classes.is_empty() {
                text += &format!("\n{}", class_table(&outcome.classes));
            }
            return console::print(&text);
        }
        let scores = json!({
            "format": imported.library.name(),
            "score_before": outcome.before.map(|before| before.score),
            "score_interval": outcome.after.as_ref().and_then(|after| after.interval),
            "score": outcome.after.map(|after| after.score),
            "by_class": outcome.classes,
        });
        console::print_json(&[describe::model_json(&outcome.model, target), scores])
    }

    pub fn options(&self) -> ImportOptions {
        // A column's number is no name for the model's target.
        let target =
            self.reading.roles.target.clone().filter(|name| name.parse::<usize>().is_err());
        ImportOptions {
            names: self.inputs.clone(),
            classes: self.classes.clone(),
            target,
            categories: self.categories.clone(),
            codes: self.codes.clone(),
            missing: self.reading.options().read.missing,
            category_columns: self.category_columns.clone(),
            input: self.input.input,
            scales: self.reading.options().scales,
            ..ImportOptions::default()
        }
    }

    fn shrink_and_score(&self, imported: &Imported, form: Form) -> crate::Result<Outcome> {
        let model = imported.model.clone();
        if self.data.is_empty() {
            return Ok(Outcome { model, before: None, after: None, classes: Vec::new() });
        }
        // The model has the scales, which were given by its inputs' names.
        let options = DataOptions { scales: Vec::new(), ..self.reading.options() };
        let data = Dataset::read_for(model.schema(), &self.data, &options, Purpose::Score)?;
        console::remarks(data.remarks());
        let Some(budget) = self.budget else {
            let after = Some(model.on(&data)?.evaluate()?);
            return Ok(Outcome { model, before: None, after, classes: Vec::new() });
        };
        let shrunk = imported.shrink(&data, budget, form)?;
        Ok(Outcome {
            classes: class_changes(&shrunk),
            model: shrunk.model,
            before: Some(shrunk.before),
            after: Some(shrunk.after),
        })
    }

    fn summary(&self, imported: &Imported, outcome: &Outcome, target: Target) -> Vec<Fact> {
        let schema = outcome.model.schema();
        let task = schema.task();
        let scored = |evaluation: &Evaluation| {
            format!("{} {}", task.score_name(), scores::score(task, evaluation.score))
        };
        let inputs = counted(schema.columns.len(), "input");
        let answer = match &schema.target.kind {
            TargetKind::Classes(classes) => counted(classes.len(), "class"),
            TargetKind::Value => "a number".to_owned(),
        };
        let mut lines = vec![("read", format!("{}: {inputs}, {answer}", imported.library.name()))];
        if let Some(before) = &outcome.before {
            let shape = describe::shape(Shape::of(&imported.model));
            let bytes = counted(imported.model.size(target.form), "byte");
            lines.push(("before", format!("{shape}; {bytes}; {}", scored(before))));
        }
        lines.push(("model", describe::shape(Shape::of(&outcome.model))));
        if let Some(after) = &outcome.after {
            let rows = counted(after.rows, "row");
            let unused =
                if outcome.before.is_some() { " that took no part in shrinking" } else { "" };
            lines.extend(scores::facts(after, "row"));
            lines.push(("", format!("on {rows}{unused}")));
        }
        lines.extend(describe::cost(&outcome.model, target));
        lines.extend(self.outputs.facts(None));
        lines
    }
}
