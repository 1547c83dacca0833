//! `trainer profile`

use crate::text::{counted, exact, grouped, listed, percent};
use crate::{ColumnProfile, Dataset};
use serde_json::json;

use crate::cli::console::{self, Fact};
use crate::cli::describe;
use crate::cli::flags::Training;

/// Describe a table's columns, and what each says about the target
#[derive(clap::Args)]
#[command(help_template = super::LAYOUT, before_help = "Example:\n  trainer profile data.csv --target fault")]
pub struct Profile {
    /// Print as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    training: Training,
}

impl Profile {
    pub fn run(self) -> anyhow::Result<()> {
        let (data, _) = self.training.read(
            &self.training.options(None),
            &Default::default(),
            &console::Bar::new(),
        )?;
        let profile = crate::Profile::of(&data);
        if self.json {
            return console::print_json(&[json!({
                "rows": profile.rows,
                "target": profile.target,
                "classes": profile.classes,
                "entropy": profile.entropy,
                "columns": profile.columns,
                "left_out": describe::left_out_json(&data),
                "correlated": profile.correlated,
            })]);
        }
        let mut text = console::facts(&overview(&profile, &data)) + "\n" + &table(&profile.columns);
        let notes = notes(&profile, &data);
        if !notes.is_empty() {
            text += &format!("\n{}", console::facts(&notes));
        }
        console::print(&text)
    }
}

fn overview(profile: &crate::Profile, data: &Dataset) -> Vec<Fact> {
    let target = match profile.entropy {
        Some(bits) => &format!("entropy {bits:.3} bits"),
        None => "a number; gain is the share of its variance that a column's best split explains",
    };
    let mut lines = vec![
        ("data", counted(profile.rows, data.row_noun())),
        ("target", format!("{}: {target}", profile.target)),
    ];
    let share = |(name, rows): &(String, usize)| {
        format!("{name} {} ({})", grouped(*rows), percent(*rows as f64 / profile.rows as f64))
    };
    if profile.entropy.is_some() {
        lines.push(("classes", listed(profile.classes.iter().map(share), 30)));
    }
    lines
}

fn table(columns: &[ColumnProfile]) -> String {
    let figure =
        |figure: Option<f64>| figure.map_or("-".to_owned(), |figure| format!("{figure:.3}"));
    let range = |(least, most)| format!("{} to {}", exact(least), exact(most));
    let row = |column: &ColumnProfile| {
        vec![
            column.name.clone(),
            column.kind.to_owned(),
            percent(column.missing),
            grouped(column.distinct),
            column.range.map_or(String::new(), range),
            figure(Some(column.gain)),
            figure(column.gain_ratio),
            figure(column.correlation),
        ]
    };
    let header =
        ["column", "type", "missing", "distinct", "range", "gain", "gain ratio", "correlation"];
    console::table(&header, 2, columns.iter().map(row))
}

fn notes(profile: &crate::Profile, data: &Dataset) -> Vec<Fact> {
    let left_out =
        describe::left_out(data).map(|(name, reason)| ("left out", format!("{name}: {reason}")));
    let leaks = profile.columns.iter().filter_map(|column| {
        let sign = String::from(column.leak?);
        let advice = "--ignore it if the device will not have it";
        Some(("a leak?", format!("{}: {sign}; {advice}", column.name)))
    });
    let related = profile.correlated.iter().take(10).map(|pair| {
        ("related", format!("{} and {}: r = {:.3}", pair.columns[0], pair.columns[1], pair.r))
    });
    left_out.chain(leaks).chain(related).collect()
}
