//! `trainer predict` and `trainer eval`

use std::path::PathBuf;

use serde_json::json;
use trainer::text::{counted, exact, grouped, inert};
use trainer::{Compiled, Dataset, Detail, Error, Prediction, Purpose};

use crate::console::{self, percent};
use crate::flags::Reading;

/// With more classes, the commonest mistakes are listed instead of a matrix.
const MOST_CLASSES: usize = 30;

#[derive(clap::Args)]
struct Inputs {
    /// A .bin file
    #[arg(help_heading = "Arguments")]
    model: PathBuf,
    /// CSV, ARFF or spreadsheet files; - is standard input
    #[arg(required = true, help_heading = "Arguments")]
    data: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

impl Inputs {
    fn open(&self, purpose: Purpose) -> trainer::Result<(Compiled, Dataset)> {
        let model = Compiled::open(&self.model)?;
        let data = Dataset::read_for(model.schema(), &self.data, &self.reading.options(), purpose)?;
        console::remarks(data.remarks());
        if model.takes_codes() {
            console::remark(
                "the model has no names for its categories, so their numbers are taken as codes from 0",
            );
        }
        Ok((model, data))
    }
}

/// Print a prediction for each row, as CSV
#[derive(clap::Args)]
#[command(help_template = crate::LAYOUT, before_help = "\
Examples:
  trainer predict model.bin new.csv > answers.csv
  echo 5.1,3.5,1.4,0.2 | trainer predict model.bin - --proba --explain")]
pub struct Predict {
    /// Add each class's probability
    #[arg(long)]
    proba: bool,
    /// Add the rule that decided the row; for an ensemble, each tree's rule and vote
    #[arg(long)]
    explain: bool,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    inputs: Inputs,
}

impl Predict {
    pub fn run(self) -> anyhow::Result<()> {
        use std::io::Write;
        let (model, data) = self.inputs.open(Purpose::Predict)?;
        let (runner, classes) = (model.on(&data)?, model.schema().classes());
        if self.proba && !model.has_probabilities() {
            let advice =
                if classes.is_empty() { "it predicts a number" } else { "build it with --proba" };
            return Err(Error::Data(format!(
                "{} holds no probabilities: {advice}",
                self.inputs.model.display()
            ))
            .into());
        }
        let mut header = vec!["prediction".to_owned()];
        header.extend(
            ["first_row", "last_row"]
                .iter()
                .filter(|_| !data.spans().is_empty())
                .map(ToString::to_string),
        );
        header.extend(classes.iter().filter(|_| self.proba).map(|class| format!("p_{class}")));
        header.extend(self.explain.then(|| "rule".to_owned()));

        let mut out = std::io::BufWriter::new(std::io::stdout().lock());
        let write_csv = |cells: &[String]| {
            let mut line = csv::WriterBuilder::new()
                .buffer_capacity(64)
                .quote_style(quote_style(cells))
                .from_writer(Vec::new());
            line.write_record(cells.iter().map(|cell| inert(cell)))?;
            anyhow::Ok(line.into_inner()?)
        };
        if !self.json {
            out.write_all(&write_csv(&header)?)?;
        }
        for (row, answer) in runner.predict().into_iter().enumerate() {
            let mut cells = vec![match answer {
                Prediction::Class(class) => classes[class].clone(),
                Prediction::Value(value) => exact(value),
            }];
            cells.extend(
                data.spans()
                    .get(row)
                    .iter()
                    .flat_map(|span| [span.first, span.last])
                    .map(|row| (row + 1).to_string()),
            );
            cells.extend(
                self.proba
                    .then(|| runner.probabilities(row))
                    .flatten()
                    .into_iter()
                    .flatten()
                    .map(exact),
            );
            cells.extend(self.explain.then(|| runner.explain(row)));
            if !self.json {
                out.write_all(&write_csv(&cells)?)?;
                continue;
            }
            let is_text =
                |name: &str| name == "rule" || name == "prediction" && !classes.is_empty();
            let field = |(name, cell): (&String, String)| {
                (
                    name.clone(),
                    cell.parse()
                        .ok()
                        .filter(|_| !is_text(name))
                        .map_or(cell.into(), serde_json::Value::Number),
                )
            };
            writeln!(out, "{}", serde_json::Value::from_iter(header.iter().zip(cells).map(field)))?;
        }
        Ok(out.flush()?)
    }
}

/// A spreadsheet may also part cells at a semicolon or a tab, and so find a formula after one.
fn quote_style(cells: &[String]) -> csv::QuoteStyle {
    if cells.iter().any(|cell| cell.contains([';', '\t'])) {
        csv::QuoteStyle::NonNumeric
    } else {
        csv::QuoteStyle::Necessary
    }
}

/// Score a model on rows whose answers are known
#[derive(clap::Args)]
#[command(help_template = crate::LAYOUT, before_help = "Example:\n  trainer eval model.bin test.csv")]
pub struct Eval {
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    inputs: Inputs,
}

impl Eval {
    pub fn run(self) -> anyhow::Result<()> {
        let (model, data) = self.inputs.open(Purpose::Score)?;
        let evaluation = model.on(&data)?.evaluate()?;
        if self.json {
            return console::print_json(&[
                json!({ "task": model.schema().task() }),
                json!(evaluation),
            ]);
        }
        let mut text = console::facts(&[
            ("data", counted(evaluation.rows, data.row_noun())),
            ("score", console::verdict(model.schema(), &evaluation)),
        ]);
        if let Detail::Classes { classes, confusion, .. } = &evaluation.detail {
            let ratio = |ratio: Option<f64>| ratio.map_or("-".to_owned(), percent);
            let rows = classes.iter().map(|class| {
                vec![
                    class.name.clone(),
                    grouped(class.rows),
                    ratio(class.precision),
                    ratio(class.recall),
                    ratio(class.f1),
                ]
            });
            text += &format!(
                "\n{}\n",
                console::table(&["class", "rows", "precision", "recall", "F1"], 1, rows)
            );
            text += &if classes.len() <= MOST_CLASSES {
                let mut rows: Vec<Vec<String>> = classes
                    .iter()
                    .map(|class| {
                        [vec![class.name.clone()], vec!["0".to_owned(); classes.len()]].concat()
                    })
                    .collect();
                confusion
                    .iter()
                    .for_each(|cell| rows[cell.actual][1 + cell.predicted] = grouped(cell.rows));
                console::table(
                    &["actual \\ predicted"]
                        .into_iter()
                        .chain(classes.iter().map(|class| class.name.as_str()))
                        .collect::<Vec<_>>(),
                    1,
                    rows,
                )
            } else {
                let mistakes = evaluation.detail.commonest_mistakes(20).into_iter();
                console::table(
                    &["actual", "predicted", "rows"],
                    2,
                    mistakes.map(|(actual, predicted, rows)| {
                        vec![actual.to_owned(), predicted.to_owned(), grouped(rows)]
                    }),
                )
            };
        }
        console::print(&text)
    }
}
