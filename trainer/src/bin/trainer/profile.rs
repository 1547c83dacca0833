//! `trainer profile`

use trainer::Dataset;
use trainer::text::{counted, exact, grouped, listed};

use crate::console::{self, percent};
use crate::flags::Training;

/// Describe a table's columns, and what each says about the target
#[derive(clap::Args)]
#[command(help_template = crate::LAYOUT, before_help = "Example:\n  trainer profile data.csv --target fault")]
pub struct Profile {
    /// Print as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    training: Training,
}

impl Profile {
    pub fn run(self) -> anyhow::Result<()> {
        let data = Dataset::read(&self.training.data, &self.training.options(None))?;
        console::remarks(data.remarks());
        let profile = trainer::Profile::of(&data);
        if self.json {
            return console::print_json(&[serde_json::json!(profile)]);
        }
        let target = profile.entropy.map_or(
            "a number; gain is the share of its variance that a column's best split explains"
                .to_owned(),
            |bits| format!("entropy {bits:.3} bits"),
        );
        let mut lines = vec![
            ("data", counted(profile.rows, data.row_noun())),
            ("target", format!("{}: {target}", profile.target)),
        ];
        let share = |(name, rows): &(String, usize)| {
            format!("{name} {} ({})", grouped(*rows), percent(*rows as f64 / profile.rows as f64))
        };
        lines.extend(
            (!profile.classes.is_empty())
                .then(|| ("classes", listed(profile.classes.iter().map(share), 30))),
        );

        let figure =
            |figure: Option<f64>| figure.map_or("-".to_owned(), |figure| format!("{figure:.3}"));
        let row = |column: &trainer::ColumnProfile| {
            let range = column.range.map_or(String::new(), |(least, most)| {
                format!("{} to {}", exact(least), exact(most))
            });
            let figures = [Some(column.gain), column.gain_ratio, column.correlation].map(figure);
            [
                column.name.clone(),
                column.kind.to_owned(),
                percent(column.missing),
                grouped(column.distinct),
                range,
            ]
            .into_iter()
            .chain(figures)
            .collect()
        };
        let table = console::table(
            &[
                "column",
                "type",
                "missing",
                "distinct",
                "range",
                "gain",
                "gain ratio",
                "correlation",
            ],
            2,
            profile.columns.iter().map(row),
        );

        let mut notes: Vec<_> = profile
            .left_out
            .iter()
            .map(|column| ("left out", format!("{}: {}", column.name, column.reason)))
            .collect();
        notes.extend(profile.columns.iter().filter_map(|column| {
            Some((
                "a leak?",
                format!(
                    "{}: {}; --ignore it if the device will not have it",
                    column.name, column.leak?
                ),
            ))
        }));
        notes.extend(profile.correlated.iter().take(10).map(|pair| {
            ("related", format!("{} and {}: r = {:.3}", pair.columns[0], pair.columns[1], pair.r))
        }));
        console::print(&format!(
            "{}\n{table}{}{}",
            console::facts(&lines),
            if notes.is_empty() { "" } else { "\n" },
            console::facts(&notes)
        ))
    }
}
