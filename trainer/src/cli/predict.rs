//! `trainer predict`

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::text::{escape_formula, exact};
use crate::{
    Compiled, DataOptions, Dataset, Feed, Prediction, Purpose, Remark, Runner, Task, Votes,
    WindowOptions,
};
use serde_json::Value;

use crate::cli::console;
use crate::cli::flags::Reading;

/// A model, and rows to run it on.
#[derive(clap::Args)]
pub struct Inputs {
    /// A .bin file
    #[arg(help_heading = "Arguments")]
    model: PathBuf,
    /// Files or folders: tables, serial logs, WAV and more; - is standard input
    #[arg(required = true, help_heading = "Arguments")]
    data: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

impl Inputs {
    pub fn model(&self) -> crate::Result<Compiled> {
        let model = Compiled::open(&self.model)?;
        if model.takes_codes() {
            console::remark(
                "the model has no names for its categories, so their numbers are taken as codes from 0",
            );
        }
        Ok(model)
    }

    pub fn read(&self, model: &Compiled, purpose: Purpose) -> crate::Result<Dataset> {
        self.read_with_background(model, purpose, None)
    }

    /// `background` is a label that means no event.
    pub fn read_with_background(
        &self,
        model: &Compiled,
        purpose: Purpose,
        background: Option<String>,
    ) -> crate::Result<Dataset> {
        let window =
            background.is_some().then(|| WindowOptions { background, ..Default::default() });
        let options = DataOptions { window, ..self.reading.options() };
        Dataset::read_for(model.schema(), &self.data, &options, purpose)
    }
}

/// Print a prediction for each row, window or event, as CSV
#[derive(clap::Args)]
#[command(help_template = super::LAYOUT, before_help = "\
Examples:
  trainer predict model.bin new.csv > answers.csv
  echo 5.1,3.5,1.4,0.2 | trainer predict model.bin - --proba --explain
  trainer predict model.bin - < /dev/ttyACM0")]
pub struct Predict {
    /// Add each class's probability
    #[arg(long)]
    proba: bool,
    /// Add the rule that decided the row; for an ensemble, each tree's rule and vote; for sloped
    /// leaves, the inputs that pushed hardest; for an anomaly or unknown, the input that is most off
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
    /// In place of the answer to a torn line.
    Empty,
}

impl Cell {
    fn text(self) -> String {
        match self {
            Self::Text(text) | Self::Number(text) => text,
            Self::Empty => String::new(),
        }
    }

    /// JSON has no infinity or NaN, so those stay text.
    fn json(self) -> Value {
        match self {
            Self::Text(text) => text.into(),
            Self::Empty => Value::Null,
            Self::Number(text) => text.parse().map_or(text.into(), Value::Number),
        }
    }
}

impl Predict {
    pub fn run(self) -> anyhow::Result<()> {
        let model = self.inputs.model()?;
        if self.proba && !model.has_probabilities() {
            let advice = match model.schema().task() {
                _ if model.schema().detects_anomalies() => "it gives a score",
                Task::Classify => "build it with --proba",
                Task::Regress => "it predicts a number",
            };
            anyhow::bail!("{} holds no probabilities: {advice}", self.inputs.model.display());
        }

        let options = self.inputs.reading.options();
        let parts: Box<dyn Iterator<Item = _>> = match &self.inputs.data[..] {
            [only] if only == Path::new("-") => {
                Box::new(Feed::open(model.schema(), std::io::stdin(), &options)?)
            }
            _ => Box::new([self.inputs.read(&model, Purpose::Predict)].into_iter()),
        };
        let header = self.header(model.schema());
        let mut out = std::io::BufWriter::new(std::io::stdout().lock());
        let mut votes = Votes::new();
        let mut has_warnings = model.takes_codes();
        for (part, data) in parts.enumerate() {
            let data = data?;
            console::remarks(data.remarks());
            has_warnings |= data.remarks().iter().any(|remark| {
                !matches!(remark, Remark::Read { .. } | Remark::CutIntoWindows { .. })
            });
            if part == 0 && !self.json {
                out.write_all(&csv_line(&header)?)?;
            }
            for cells in self.lines(&model.on(&data)?, &data, &mut votes, header.len()) {
                if self.json {
                    let mut line =
                        Value::from_iter(header.iter().zip(cells.into_iter().map(Cell::json)));
                    if std::mem::take(&mut has_warnings) {
                        line["remarks"] = console::take_remarks().into();
                    }
                    writeln!(out, "{line}")?;
                } else {
                    out.write_all(&csv_line(
                        &cells.into_iter().map(Cell::text).collect::<Vec<_>>(),
                    )?)?;
                }
            }
            out.flush()?;
            if !self.json {
                // No JSON will carry them, and a live input may never end.
                console::take_remarks();
            }
        }
        Ok(())
    }

    /// A line for each row, window or event. A torn line gets an empty one, so that answers stay in line.
    fn lines(
        &self,
        runner: &Runner,
        data: &Dataset,
        votes: &mut Votes,
        width: usize,
    ) -> impl Iterator<Item = Vec<Cell>> {
        let background = data.schema().background();
        let is_said = move |(_, answer): &(usize, Prediction)| {
            Some(*answer) != background.map(Prediction::Class)
        };
        let mut answers =
            runner.predict_next(votes).into_iter().enumerate().filter(is_said).peekable();
        let mut lost = data.lost_rows().iter().peekable();
        std::iter::from_fn(move || {
            let next_row = answers.peek().map_or(usize::MAX, |&(row, _)| row);
            if lost.next_if(|&&before| before <= next_row).is_some() {
                return Some((0..width).map(|_| Cell::Empty).collect());
            }
            answers.next().map(|(row, answer)| self.cells(runner, data, row, answer))
        })
    }

    fn header(&self, schema: &crate::Schema) -> Vec<String> {
        let mut header = vec!["prediction".to_owned()];
        if schema.novelty.is_some() {
            header.push("score".to_owned());
        }
        if schema.window.is_some() {
            header.extend(["first_row", "last_row"].map(str::to_owned));
        }
        if self.proba {
            header.extend(
                schema.classes().iter().take(schema.scores()).map(|class| format!("p_{class}")),
            );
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
        cells.extend(runner.score(row).map(|score| Cell::Number(score.value.to_string())));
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
