//! Results go to standard output, and remarks and progress to standard error.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use comfy_table::{CellAlignment, Table};
use indicatif::{ProgressBar, ProgressStyle};
use trainer::text::{printable, rounded};
use trainer::{Schema, Shape};

pub fn print(text: &str) -> anyhow::Result<()> {
    let mut out = std::io::stdout().lock();
    out.write_all(text.as_bytes())?;
    Ok(out.flush()?)
}

/// Prints the fields of several JSON objects as one.
pub fn print_json(parts: &[serde_json::Value]) -> anyhow::Result<()> {
    let fields: serde_json::Map<_, _> =
        parts.iter().filter_map(|part| part.as_object().cloned()).flatten().collect();
    print(&(serde_json::to_string_pretty(&fields)? + "\n"))
}

pub fn remark(text: &str) {
    // With standard error closed, there is nobody to tell.
    let _ = writeln!(std::io::stderr(), "{text}");
}

pub fn remarks(lines: &[String]) {
    lines.iter().take(20).for_each(|line| remark(line));
    if let more @ 1.. = lines.len().saturating_sub(20) {
        remark(&format!("and {more} more remarks"));
    }
}

/// A table whose first `words` columns are text, and whose others are figures.
pub fn table(
    header: &[impl AsRef<str>],
    words: usize,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let mut table = Table::new();
    table
        .load_preset(comfy_table::presets::NOTHING)
        .set_header(header.iter().map(|cell| printable(cell.as_ref())));
    table.add_rows(rows.into_iter().map(|row| row.into_iter().map(|cell| printable(&cell))));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2)).set_cell_alignment(if index < words {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table.trim_fmt() + "\n"
}

/// Lines that each start with a label, which may be empty.
pub fn facts(lines: &[(&str, String)]) -> String {
    lines.iter().map(|(label, text)| format!("{label:<10}{}\n", printable(text))).collect()
}

pub fn percent(share: f64) -> String {
    // Only a perfect score reads as 100%.
    if share > 0.999 && share < 1.0 {
        format!("{:.2}%", (100.0 * share).min(99.99))
    } else {
        format!("{:.1}%", 100.0 * share)
    }
}

/// Accuracy as a percentage, or R squared as it is.
pub fn score(schema: &Schema, score: f64) -> String {
    if schema.classes().is_empty() { format!("{score:.3}") } else { percent(score) }
}

pub fn score_name(schema: &Schema) -> &'static str {
    if schema.classes().is_empty() { "R squared" } else { "accuracy" }
}

/// The score, beside that of guessing.
pub fn verdict(schema: &Schema, evaluation: &trainer::Evaluation) -> String {
    match evaluation.detail {
        trainer::Detail::Classes { baseline, .. } => format!(
            "{} accuracy, against {} by always guessing the commonest class",
            percent(evaluation.score),
            percent(baseline)
        ),
        trainer::Detail::Values { rmse, mae, baseline_rmse } => {
            format!(
                "R squared {}; MAE {}; RMSE {}, against {} by always guessing the mean",
                score(schema, evaluation.score),
                rounded(mae),
                rounded(rmse),
                rounded(baseline_rmse)
            )
        }
    }
}

pub fn shape(shape: Shape) -> String {
    use trainer::text::counted;
    format!(
        "{}, {}, depth {}",
        counted(shape.trees, "tree"),
        counted(shape.leaves, "leaf"),
        shape.depth
    )
}

/// The JSON fields that describe any model.
pub fn model_json(model: &trainer::Compiled, form: trainer::Form) -> serde_json::Value {
    let (schema, shape) = (model.schema(), Shape::of(model));
    serde_json::json!({
        "task": schema.task(),
        "target": schema.target.name,
        "features": schema.columns.iter().map(|column| &column.name).collect::<Vec<_>>(),
        "categories": schema.columns.iter().filter(|column| !column.labels.is_empty()).map(|column| (column.name.clone(), column.labels.clone().into())).collect::<serde_json::Map<_, _>>(),
        "classes": schema.classes(),
        "input": schema.input.name(),
        "window": schema.window.as_ref().map(|window| serde_json::json!({
            "length": window.length,
            "hop": window.hop,
            "vote": window.vote,
            "features": (0..schema.inputs()).map(|input| schema.input_name(input)).collect::<Vec<_>>(),
            "ram_bytes": model.stream_bytes(),
        })),
        "trees": shape.trees,
        "leaves": shape.leaves,
        "depth": shape.depth,
        "max_steps": shape.max_steps,
        "probabilities": model.has_probabilities(),
        "device_bytes": model.size(form),
        "stripped_bytes": model.size(trainer::Form::Stripped),
        "table_bytes": model.size(trainer::Form::Source),
        "fingerprint": model.model().fingerprint(),
    })
}

/// A word as a shell must be given it.
pub fn shell_word(path: &Path) -> String {
    let text = path.display().to_string();
    let plain = text.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c));
    if plain { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// A progress bar, which only a terminal shows.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{spinner} {msg} {wide_bar} {elapsed}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(1)
            .with_style(style)
            .with_message("reading")
            .with_finish(indicatif::ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(200));
        Self(bar)
    }

    pub fn remarks(&self, lines: &[String]) {
        self.0.suspend(|| remarks(lines));
    }
}

impl trainer::Progress for Bar {
    fn stage(&self, name: &str, total: u64) {
        self.0.set_message(name.to_owned());
        self.0.set_length(total);
        self.0.set_position(0);
    }

    fn advance(&self, steps: u64) {
        self.0.inc(steps);
    }
}
