//! Results go to standard output, and remarks and progress to standard error.

use std::io::Write;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use crate::Remark;
use crate::text::printable;
use comfy_table::{CellAlignment, Table};
use indicatif::{ProgressBar, ProgressStyle};

use crate::cli::spelling::with_flags;

pub fn print(text: &str) -> anyhow::Result<()> {
    let mut out = std::io::stdout().lock();
    out.write_all(text.as_bytes())?;
    Ok(out.flush()?)
}

/// Every remark so far that no JSON has yet carried.
static REMARKS: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub fn take_remarks() -> Vec<String> {
    std::mem::take(&mut REMARKS.lock().unwrap_or_else(PoisonError::into_inner))
}

/// The fields of several JSON objects.
pub fn merged(parts: &[serde_json::Value]) -> serde_json::Map<String, serde_json::Value> {
    parts.iter().filter_map(|part| part.as_object().cloned()).flatten().collect()
}

/// Prints the fields of several JSON objects as one, with the remarks.
pub fn print_json(parts: &[serde_json::Value]) -> anyhow::Result<()> {
    let mut fields = merged(parts);
    fields.insert("remarks".to_owned(), take_remarks().into());
    print(&(serde_json::to_string_pretty(&fields)? + "\n"))
}

pub fn remark(text: &str) {
    // With standard error closed, there is nobody to tell.
    let _ = writeln!(std::io::stderr(), "{text}");
    REMARKS.lock().unwrap_or_else(PoisonError::into_inner).push(text.to_owned());
}

pub fn remarks(remarks: &[Remark]) {
    remarks.iter().for_each(|one| remark(&with_flags(&one.message())));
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

/// A line of a summary: a label, which may be empty, and its text.
pub type Fact = (&'static str, String);

pub fn facts(lines: &[Fact]) -> String {
    lines.iter().map(|(label, text)| format!("{label:<10}{}\n", printable(text))).collect()
}

/// A word as a shell must be given it.
pub fn shell_word(text: &str) -> String {
    let plain = text.chars().all(|c| c.is_alphanumeric() || "_-./,%".contains(c));
    if plain && !text.is_empty() { text.to_owned() } else { single_quoted(text) }
}

pub fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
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

    pub fn remarks(&self, list: &[Remark]) {
        self.aside(|| remarks(list));
    }

    /// Takes the bar off the screen while something else is printed.
    pub fn aside<T>(&self, print: impl FnOnce() -> T) -> T {
        self.0.suspend(print)
    }
}

impl crate::Progress for Bar {
    fn stage(&self, name: &str, total: u64) {
        self.0.set_message(name.to_owned());
        self.0.set_length(total);
        self.0.set_position(0);
    }

    fn advance(&self, steps: u64) {
        self.0.inc(steps);
    }
}
