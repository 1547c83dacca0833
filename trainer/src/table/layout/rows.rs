//! Tells rows from the other records among them: comments, blanks, repeated headers and totals.

use super::Layout;
use crate::support::text::{counted, quoted};
use crate::table::fields::Record;
use crate::table::number::is_number;

const TOTALS: [&str; 8] =
    ["total", "totals", "grand total", "sum", "average", "mean", "合计", "总计"];

#[derive(Default)]
pub(in crate::table) struct RowFilter {
    rows: usize,
    comments: usize,
    empty: usize,
    /// Whether the last row has had no blank line or header after it.
    unbroken: bool,
    /// Lines such as `Total` wait here. They are rows after all if another row follows.
    totals: Vec<Record>,
    /// Whether the first column has shown that such words are among its values.
    words_are_values: bool,
    starts_with_word: bool,
}

impl RowFilter {
    /// Takes the rows out of a batch, each with whether it comes first or after a gap.
    pub fn rows(&mut self, batch: &mut Vec<Record>, layout: &Layout) -> Vec<(Record, bool)> {
        let mut rows = Vec::with_capacity(batch.len());
        for record in batch.drain(..) {
            if record.comment {
                self.comments += 1;
            } else if record.used() == 0 || layout.repeats(&record) {
                self.unbroken = false;
                self.empty += usize::from(record.used() == 0 && record.len() > 1);
            } else if self.may_be_total(&record) {
                self.totals.push(record);
            } else {
                self.starts_with_word |= self.rows == 0 && !is_number(record.get(0));
                self.words_are_values |=
                    !self.totals.is_empty() || self.rows < 2 && is_total(&record);
                for record in self.totals.drain(..).chain([record]) {
                    rows.push((record, !std::mem::replace(&mut self.unbroken, true)));
                    self.rows += 1;
                }
            }
        }
        rows
    }

    fn may_be_total(&self, record: &Record) -> bool {
        // Among words, `average` is more likely a grade.
        let grade = self.starts_with_word && record.get(0).eq_ignore_ascii_case("average");
        let again = self.totals.iter().any(|total| total.get(0) == record.get(0));
        self.rows > 1
            && is_total(record)
            && !(self.words_are_values || grade || again)
            && record.iter().skip(1).all(|cell| cell.is_empty() || is_number(cell))
    }

    /// What was skipped.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let counts = [(self.comments, "comment line"), (self.empty, "empty row")];
        let counts = counts
            .into_iter()
            .filter(|count| count.0 > 0)
            .map(|(count, what)| counted(count, what));
        let totals = self
            .totals
            .iter()
            .map(|total| format!("{} on line {}", quoted(total.get(0)), total.line));
        counts.chain(totals).map(|what| what + " skipped")
    }
}

fn is_total(record: &Record) -> bool {
    let word = record.get(0).trim_end_matches(':');
    TOTALS.iter().any(|total| word.eq_ignore_ascii_case(total))
}
