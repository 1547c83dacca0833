//! `trainer predict`

use std::io::Write;
use std::path::PathBuf;

use serde_json::Value;
use trainer::text::{escape_formula, exact};
use trainer::{Compiled, Dataset, Prediction, Purpose, Runner, Task};

use crate::console;
use crate::flags::Reading;

/// A model, and rows to run it on.
#[derive(clap::Args)]
pub struct Inputs {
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
    pub fn open(&self, purpose: Purpose) -> trainer::Result<(Compiled, Dataset)> {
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

/// A cell of the output. JSON tells numbers from text.
enum Cell {
    Text(String),
    Number(String),
}

impl Cell {
    fn text(self) -> String {
        let (Self::Text(text) | Self::Number(text)) = self;
        text
    }

    /// JSON has no infinity or NaN, so those stay text.
    fn json(self) -> Value {
        match self {
            Self::Text(text) => text.into(),
            Self::Number(text) => text.parse().map_or(text.into(), Value::Number),
        }
    }
}

impl Predict {
    pub fn run(self) -> anyhow::Result<()> {
        let (model, data) = self.inputs.open(Purpose::Predict)?;
        let runner = model.on(&data)?;
        if self.proba && !model.has_probabilities() {
            let advice = match model.schema().task() {
                Task::Classify => "build it with --proba",
                Task::Regress => "it predicts a number",
            };
            anyhow::bail!("{} holds no probabilities: {advice}", self.inputs.model.display());
        }

        let header = self.header(&data);
        let mut out = std::io::BufWriter::new(std::io::stdout().lock());
        if !self.json {
            out.write_all(&csv_line(&header)?)?;
        }
        for (row, answer) in runner.predict().into_iter().enumerate() {
            let cells = self.cells(&runner, &data, row, answer).into_iter();
            if self.json {
                writeln!(out, "{}", Value::from_iter(header.iter().zip(cells.map(Cell::json))))?;
            } else {
                out.write_all(&csv_line(&cells.map(Cell::text).collect::<Vec<_>>())?)?;
            }
        }
        Ok(out.flush()?)
    }

    fn header(&self, data: &Dataset) -> Vec<String> {
        let mut header = vec!["prediction".to_owned()];
        if !data.spans().is_empty() {
            header.extend(["first_row", "last_row"].map(str::to_owned));
        }
        if self.proba {
            header.extend(data.schema().classes().iter().map(|class| format!("p_{class}")));
        }
        if self.explain {
            header.push("rule".to_owned());
        }
        header
    }

    fn cells(&self, runner: &Runner, data: &Dataset, row: usize, answer: Prediction) -> Vec<Cell> {
        let mut cells = vec![match answer {
            Prediction::Class(class) => Cell::Text(data.schema().classes()[class].clone()),
            Prediction::Value(value) => Cell::Number(exact(value)),
        }];
        if let Some(span) = data.spans().get(row) {
            cells.extend([span.first, span.last].map(|row| Cell::Number((row + 1).to_string())));
        }
        if self.proba {
            let probabilities = runner.probabilities(row).into_iter().flatten();
            cells.extend(probabilities.map(exact).map(Cell::Number));
        }
        if self.explain {
            cells.push(Cell::Text(runner.explain(row)));
        }
        cells
    }
}

fn csv_line(cells: &[String]) -> anyhow::Result<Vec<u8>> {
    let mut line = csv::WriterBuilder::new()
        .buffer_capacity(64)
        .quote_style(quote_style(cells))
        .from_writer(Vec::new());
    line.write_record(cells.iter().map(|cell| escape_formula(cell)))?;
    Ok(line.into_inner()?)
}

/// A spreadsheet may also split cells at a semicolon or a tab, and so find a formula after one.
fn quote_style(cells: &[String]) -> csv::QuoteStyle {
    if cells.iter().any(|cell| cell.contains([';', '\t'])) {
        csv::QuoteStyle::NonNumeric
    } else {
        csv::QuoteStyle::Necessary
    }
}
