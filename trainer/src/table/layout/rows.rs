//! Tells rows from the other records among them: comments, blanks, headers, totals and stray lines.

use super::Layout;
use super::columns::is_missing;
use crate::table::number::is_number;
use crate::table::reading::is_reading;
use crate::table::record::{Kind, Record};
use crate::table::strays::Fault;

const TOTALS: [&str; 8] =
    ["total", "totals", "grand total", "sum", "average", "mean", "合计", "总计"];

/// What a record that matters turned out to be.
#[derive(Clone, Copy)]
pub(in crate::table) enum Line {
    /// `starts` a recording if it comes first, or after a blank line or a header.
    Row {
        starts: bool,
    },
    Stray(Fault),
}

#[derive(Default)]
pub(in crate::table) struct RowFilter {
    rows: usize,
    comments: usize,
    empty: usize,
    /// Blank lines since the last row.
    blanks: usize,
    /// Whether the last row's recording goes on.
    unbroken: bool,
    /// Lines such as `Total` wait here. They are rows after all if another row follows.
    totals: Vec<Record>,
    /// Whether the first column has shown that such words are among its values.
    words_are_values: bool,
    starts_with_word: bool,
}

impl RowFilter {
    /// Takes the rows and the stray lines out of a batch of parsed records.
    pub fn lines(&mut self, batch: &mut Vec<Record>, layout: &Layout) -> Vec<(Record, Line)> {
        let mut lines = Vec::with_capacity(batch.len());
        for record in batch.drain(..) {
            let fault = layout.fault(&record);
            if record.kind == Kind::Comment {
                self.comments += 1;
            } else if record.used() == 0 {
                self.blanks += 1;
                self.unbroken &= self.blanks <= layout.spacing;
                self.empty += usize::from(record.len() > 1);
            } else if layout.top.is_header(&record) {
                self.unbroken = false;
            } else if (fault.is_some() || !layout.is_log || self.rows == 0)
                && layout.top.is_title(&record)
            {
                self.unbroken = false;
                lines.push((record, Line::Stray(Fault::Title)));
            } else if self.may_be_total(&record) {
                self.totals.push(record);
            } else {
                self.starts_with_word |= self.rows == 0 && !is_number(record.get(0));
                self.words_are_values |=
                    !self.totals.is_empty() || self.rows < 2 && is_total(&record);
                for total in std::mem::take(&mut self.totals) {
                    let line = self.count(layout.fault(&total));
                    lines.push((total, line));
                }
                lines.push((record, self.count(fault)));
            }
        }
        lines
    }

    fn count(&mut self, fault: Option<Fault>) -> Line {
        self.blanks = 0;
        fault.map(Line::Stray).unwrap_or_else(|| {
            self.rows += 1;
            Line::Row { starts: !std::mem::replace(&mut self.unbroken, true) }
        })
    }

    fn may_be_total(&self, record: &Record) -> bool {
        // Among words, `average` is more likely a grade.
        let is_grade = || self.starts_with_word && record.get(0).eq_ignore_ascii_case("average");
        let is_again = || self.totals.iter().any(|total| total.get(0) == record.get(0));
        self.rows > 1
            && record.numbers.first().is_some_and(|first| first.is_nan())
            && is_total(record)
            && !(self.words_are_values || is_grade() || is_again())
            && record.iter().skip(1).all(|cell| cell.is_empty() || is_number(cell))
    }

    /// How many comment lines and empty rows were skipped.
    pub fn counts(&self) -> [usize; 2] {
        [self.comments, self.empty]
    }

    /// The closing totals that were skipped: the first cell and the line of each.
    pub fn totals(&self) -> impl Iterator<Item = (String, usize)> {
        self.totals.iter().map(|total| (total.get(0).to_owned(), total.line))
    }
}

fn is_total(record: &Record) -> bool {
    let word = record.get(0).trim_end_matches(':');
    TOTALS.iter().any(|total| word.eq_ignore_ascii_case(total))
}

/// Whether a cell is what a serial line leaves of a number: two run together, as in `0.33-0.12`, or
/// one run into noise or a message. A typo, such as `12O`, is not.
fn is_torn(cell: &str) -> bool {
    let is_numeric = |c: char| c.is_ascii_digit() || matches!(c, '.' | '-' | '+' | ' ');
    let rest = cell.trim_start_matches(is_numeric);
    let runs_into_text = rest.len() < cell.len() && rest.len() > 4;
    rest.is_empty() || runs_into_text || cell.contains(|c: char| c.is_control() || c == '\u{fffd}')
}

impl Layout {
    /// Why a parsed record is no row, if it is not.
    fn fault(&self, record: &Record) -> Option<Fault> {
        let width = self.width();
        if record.kind == Kind::Cells && !record.fits(width) {
            return Some(Fault::Cells { found: record.used().max(record.len().min(width)), width });
        }
        if record.kind == Kind::Unwrapped {
            return Some(Fault::Unlike);
        }
        let mut readings = 0;
        let mut others = 0;
        for (index, (column, number)) in self.columns.iter().zip(&record.numbers).enumerate() {
            if !self.is_log || !column.holds_readings() {
                continue;
            }
            let cell = || record.get(index);
            if !number.is_nan() || is_missing(cell(), &self.missing) || is_reading(cell()) {
                readings += 1;
            } else if is_torn(cell()) && !is_like_a_date(cell())
                || index == 0 && starts_with_word(cell())
            {
                return Some(Fault::Unlike);
            } else {
                others += 1;
            }
        }
        // One word beside a label may be a typo. Words in every column are a message.
        (readings == 0 && (others > 1 || others == width)).then_some(Fault::Unlike)
    }
}

/// Whether a cell starts as a status line does: `Offsets: 120`.
fn starts_with_word(cell: &str) -> bool {
    cell.chars().take_while(|c| c.is_alphabetic()).count() >= 3
}

/// Whether a cell is laid out as a date, though the calendar may lack it.
fn is_like_a_date(cell: &str) -> bool {
    let parts = cell.split([' ', 'T']).next().unwrap_or_default().split(['-', '/', '.']);
    matches!(parts.map(str::len).collect::<Vec<_>>()[..], [4, 2, 2] | [2, 2, 4])
}
