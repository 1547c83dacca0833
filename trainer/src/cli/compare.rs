//! `trainer compare`

use std::path::PathBuf;

use crate::text::grouped;
use crate::{
    AlarmScore, BuildOptions, Comparison, Dataset, Detail, Estimate, EventScore, Footprint, Form,
    FrontierPoint, Language, Picture, Shape, Task, files,
};
use serde_json::{Value, json};

use crate::cli::console::{self, Bar};
use crate::cli::flags::{Learning, Training, choice};
use crate::cli::scores;
use crate::cli::spelling::with_flags;
use crate::cli::windows::by_delay;

/// Score every algorithm on the same rows, or every size of model
#[derive(clap::Args)]
#[command(help_template = super::LAYOUT, before_help = "Examples:\n  trainer compare data.csv\n  trainer compare data.csv --frontier -o frontier.svg")]
pub struct Compare {
    /// Give score against bytes, for budgets that halve from --budget or from 32 KiB
    #[arg(long)]
    frontier: bool,
    /// Where to draw the frontier: .svg or .png
    #[arg(short, long, value_name = "FILE", requires = "frontier")]
    output: Option<PathBuf>,
    /// The kind of file that bytes, flash, RAM and instructions are for; bin is stripped
    #[arg(long, value_name = "KIND", default_value = "bin", value_parser = choice([("bin", Language::Binary), ("rs", Language::Rust), ("h", Language::C)]))]
    form: Language,
    /// Print as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    training: Training,
    #[command(flatten)]
    learning: Learning,
}

/// What a comparison found.
struct Findings {
    table: String,
    json: Value,
    /// Which rows were held out; empty if none were.
    method: String,
}

impl Compare {
    pub fn run(self) -> anyhow::Result<()> {
        if let Some(path) = &self.output {
            files::check_output(path, self.learning.inputs(&self.training))?;
            Picture::of(path)?;
        }
        let form = if self.form == Language::Binary { Form::Stripped } else { Form::Source };
        let target = self.learning.processor.target_of(self.form, form)?;
        let options = self.learning.options(&self.training, target);
        let bar = Bar::new();
        let (data, windows) =
            self.training.read(&self.training.options(Some(&self.learning)), &options, &bar)?;
        if !self.json {
            bar.aside(|| console::print(&console::facts(&by_delay(&windows, data.schema()))))?;
        }
        let Findings { table, json, method } = if self.frontier {
            self.frontier(&data, &options, bar)?
        } else {
            algorithms(&data, &options, bar, !self.json)?
        };
        if self.json {
            let task = data.schema().task();
            let common = json!({ "task": task, "rows": data.rows(), "validation": method });
            return console::print_json(&[common, json]);
        }
        let (file, runtime) = match self.form {
            Language::Binary => ("a stripped .bin file", "loader"),
            Language::Rust => ("the tables in a .rs file", "runtime"),
            Language::C => ("the tables in a .h file", "runtime"),
        };
        let cpu = options.device.cpu;
        console::print(&format!(
            "{table}\nScores are from {}. Bytes are those of {file}.\n\
            Flash, RAM and {} are the most that it takes on {}, with the {runtime}.\n",
            if method.is_empty() { "no estimate" } else { &method },
            cpu.unit_of_work(),
            cpu.phrase(),
        ))
    }

    fn frontier(
        &self,
        data: &Dataset,
        options: &BuildOptions,
        bar: Bar,
    ) -> crate::Result<Findings> {
        let task = data.schema().task();
        let (points, method) = crate::frontier(data, options, &bar)?;
        if let Some(path) = &self.output {
            files::write(path, &crate::frontier_chart(&points, task, Picture::of(path)?)?)?;
        }
        let row = |point: &FrontierPoint| {
            let cells = [
                point.algorithm.name().to_owned(),
                grouped(point.budget),
                grouped(point.device_bytes),
                scores::score(task, point.score),
                scores::interval(task, point.interval),
                grouped(point.max_steps as usize),
            ];
            [&cells[..], &footprint_cells(point.footprint)].concat()
        };
        let header = ["algorithm", "budget", "bytes", task.score_name(), "95% interval", "steps"];
        let header = [&header[..], &footprint_header(options)].concat();
        let table = console::table(&header, 1, points.iter().map(row));
        Ok(Findings { table, json: json!({ "frontier": points }), method })
    }
}

fn footprint_header(options: &BuildOptions) -> [&'static str; 3] {
    ["flash", "RAM", options.device.cpu.unit_of_work()]
}

fn footprint_cells(Footprint { flash, ram, instructions }: Footprint) -> [String; 3] {
    [flash, ram, instructions].map(grouped)
}

/// How one algorithm did, as the JSON gives it.
#[derive(serde::Serialize)]
struct Row {
    algorithm: &'static str,
    score: Option<f64>,
    interval: Option<[f64; 2]>,
    spread: Option<f64>,
    balanced_accuracy: Option<f64>,
    alarms: Option<AlarmScore>,
    events: Option<EventScore>,
    #[serde(flatten)]
    shape: Option<Shape>,
    device_bytes: Option<usize>,
    #[serde(flatten)]
    footprint: Option<Footprint>,
    skipped: Option<String>,
}

impl Row {
    fn of(comparison: &Comparison, options: &BuildOptions) -> Self {
        let model = comparison.outcome.as_ref().ok().map(|(model, _)| model);
        let estimate = estimate(comparison);
        Self {
            algorithm: comparison.algorithm.name(),
            score: estimate.map(|estimate| estimate.evaluation.score),
            interval: estimate.and_then(|estimate| estimate.evaluation.interval),
            spread: estimate.and_then(|estimate| estimate.spread),
            balanced_accuracy: estimate.and_then(|estimate| match estimate.evaluation.detail {
                Detail::Classes { balanced_accuracy, .. } => Some(balanced_accuracy),
                Detail::Values { .. } => None,
            }),
            alarms: estimate.and_then(|estimate| estimate.evaluation.alarms.clone()),
            events: estimate.and_then(|estimate| estimate.evaluation.events.clone()),
            shape: model.map(Shape::of),
            device_bytes: model.map(|model| model.size(options.form)),
            footprint: model.map(|model| model.footprint(options.form, options.device)),
            skipped: comparison.outcome.as_ref().err().map(|why| with_flags(&why.message())),
        }
    }

    /// A heading and a cell for each column. `None` if the algorithm was skipped.
    fn cells(&self, task: Task, options: &BuildOptions) -> Option<Vec<(&'static str, String)>> {
        let score = |score: Option<f64>| score.map_or("-".to_owned(), |it| scores::score(task, it));
        let shape = self.shape?;
        let name = if self.events.is_some() { "events hit" } else { task.score_name() };
        let mut cells = vec![
            ("algorithm", self.algorithm.to_owned()),
            (name, score(self.score)),
            ("95% interval", scores::interval(task, self.interval)),
        ];
        match (&self.events, &self.alarms) {
            (Some(events), _) => cells.push(("false alarms", grouped(events.false_alarms))),
            (None, Some(alarms)) => cells.extend([
                ("recall", score(alarms.recall)),
                ("false alarms", score(alarms.false_alarm_rate)),
            ]),
            (None, None) if task == Task::Regress => {}
            (None, None) => cells.push(("balanced accuracy", score(self.balanced_accuracy))),
        }
        let counts = [shape.trees, shape.leaves, self.device_bytes?, shape.max_steps as usize];
        cells.extend(["trees", "leaves", "bytes", "steps"].into_iter().zip(counts.map(grouped)));
        cells.extend(footprint_header(options).into_iter().zip(footprint_cells(self.footprint?)));
        Some(cells)
    }
}

fn estimate(comparison: &Comparison) -> Option<&Estimate> {
    comparison.outcome.as_ref().ok()?.1.as_ref()
}

/// A line of a table that is printed as it is found, and so must guess how wide its columns are.
fn line<'a>(cells: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let padded = |(heading, text): (&str, &str)| match heading {
        "algorithm" => format!("{text:<9}"),
        "95% interval" => format!("{text:>17}"),
        "trees" | "leaves" | "steps" | "RAM" => format!("{text:>6}"),
        _ => format!("{text:>0$}", heading.len().max(7)),
    };
    Vec::from_iter(cells.map(padded)).join("  ") + "\n"
}

/// With `prints`, each row is printed as soon as it is known, and is not in the findings' table.
fn algorithms(
    data: &Dataset,
    options: &BuildOptions,
    bar: Bar,
    prints: bool,
) -> anyhow::Result<Findings> {
    let mut rows: Vec<Row> = Vec::new();
    let mut leaks = Vec::new();
    let mut method = None;
    for comparison in crate::comparisons(data, options, &bar)? {
        let comparison = comparison?;
        let row = Row::of(&comparison, options);
        if let Some(why) = &row.skipped {
            bar.aside(|| console::remark(&format!("skipped {}: {why}", row.algorithm)));
        }
        if let Some(cells) = row.cells(data.schema().task(), options).filter(|_| prints) {
            let is_first = rows.iter().all(|row| row.skipped.is_some());
            let header = is_first.then(|| line(cells.iter().map(|cell| (cell.0, cell.0))));
            let own = line(cells.iter().map(|cell| (cell.0, cell.1.as_str())));
            bar.aside(|| console::print(&(header.unwrap_or_default() + &own)))?;
        }
        method = method.or(estimate(&comparison).map(|estimate| estimate.method.clone()));
        leaks = std::cmp::max_by_key(leaks, comparison.leaks, Vec::len);
        rows.push(row);
    }
    Ok(Findings {
        table: console::facts(&scores::leak_facts(&leaks, data.schema())),
        json: json!({ "algorithms": rows, "leaks": leaks }),
        method: method.unwrap_or_default(),
    })
}
