//! `trainer compare`

use std::path::PathBuf;

use serde_json::json;
use trainer::text::grouped;
use trainer::{BuildOptions, Comparison, Dataset, Form, FrontierPoint, Picture, files};

use crate::console::{self, Bar};
use crate::flags::{Learning, Training};

/// Score every algorithm on the same folds, or every size of model
#[derive(clap::Args)]
#[command(help_template = crate::LAYOUT, before_help = "Examples:\n  trainer compare data.csv\n  trainer compare data.csv --frontier -o frontier.svg")]
pub struct Compare {
    /// Give score against bytes, for budgets that halve from --budget or from 32 KiB
    #[arg(long)]
    frontier: bool,
    /// Where to draw the frontier: .svg or .png
    #[arg(short, long, value_name = "FILE", requires = "frontier")]
    output: Option<PathBuf>,
    /// Print as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    training: Training,
    #[command(flatten)]
    learning: Learning,
}

impl Compare {
    pub fn run(self) -> anyhow::Result<()> {
        let inputs = || self.training.data.iter().chain(&self.learning.test).map(PathBuf::as_path);
        let picture = self
            .output
            .as_ref()
            .map(|path| {
                files::check_output(path, inputs()).and(Picture::of(path)).map(|kind| (path, kind))
            })
            .transpose()?;
        let options = self.learning.options(&self.training, Form::Stripped);
        let bar = Bar::new();
        let data = Dataset::read(&self.training.data, &self.training.options(self.learning.split))?;
        bar.remarks(data.remarks());
        let (table, fields, method) = if self.frontier {
            let (points, method) = trainer::frontier(&data, &options, &bar)?;
            if let Some((path, kind)) = picture {
                files::write(
                    path,
                    &trainer::frontier_chart(&points, !data.schema().classes().is_empty(), kind)?,
                )?;
            }
            (frontier_table(&data, &points), json!({ "frontier": points }), method)
        } else {
            algorithms(&data, &options, &bar)?
        };
        drop(bar);
        if self.json {
            return console::print_json(&[
                json!({ "task": data.schema().task(), "rows": data.rows(), "validation": method }),
                fields,
            ]);
        }
        console::print(&format!(
            "{table}\nScores are from {}. Bytes are those of a stripped .bin file.\n",
            if method.is_empty() { "no estimate" } else { &method }
        ))
    }
}

fn frontier_table(data: &Dataset, points: &[FrontierPoint]) -> String {
    let row = |point: &FrontierPoint| {
        vec![
            point.algorithm.name().to_owned(),
            grouped(point.budget),
            grouped(point.device_bytes),
            console::score(data.schema(), point.score),
            grouped(point.max_steps as usize),
        ]
    };
    console::table(
        &["algorithm", "budget", "bytes", console::score_name(data.schema()), "steps"],
        1,
        points.iter().map(row),
    )
}

fn algorithms(
    data: &Dataset,
    options: &BuildOptions,
    bar: &Bar,
) -> trainer::Result<(String, serde_json::Value, String)> {
    let (rows, method) = trainer::compare(data, options, bar)?;
    bar.remarks(
        &rows
            .iter()
            .filter_map(|row| {
                Some(format!("skipped {}: {}", row.algorithm.name(), row.skipped.as_ref()?))
            })
            .collect::<Vec<_>>(),
    );
    let score = |score: Option<f64>| {
        score.map_or("-".to_owned(), |score| console::score(data.schema(), score))
    };
    let row = |row: &Comparison| {
        let counts =
            [row.shape?.trees, row.shape?.leaves, row.device_bytes?, row.shape?.max_steps as usize]
                .map(grouped);
        Some(
            [row.algorithm.name().to_owned(), score(row.score), score(row.spread)]
                .into_iter()
                .chain(counts)
                .collect(),
        )
    };
    let table = console::table(
        &[
            "algorithm",
            console::score_name(data.schema()),
            "spread",
            "trees",
            "leaves",
            "bytes",
            "steps",
        ],
        1,
        rows.iter().filter_map(row),
    );
    Ok((table, json!({ "algorithms": rows }), method))
}
