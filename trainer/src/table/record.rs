//! One line of a file, split into cells.

use std::ops::Range;

use crate::support::error::Result;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Kind {
    /// A row, a header, a title or a blank line.
    #[default]
    Cells,
    /// The cells are the words after the comment's mark.
    Comment,
    /// It lacks the wrapper that a serial log's rows have, so it is at most a header or a title.
    Unwrapped,
}

/// One line's cells, unquoted and trimmed.
#[derive(Clone, Debug, Default)]
pub(super) struct Record {
    /// The line it starts on.
    pub line: usize,
    pub kind: Kind,
    /// Whether it has bytes that are not text in the file's encoding.
    pub undecodable: bool,
    /// The time, in seconds, that a serial monitor or a logger put before it.
    pub stamp: Option<f64>,
    /// The weight that an ARFF file gives the row.
    pub weight: Option<f64>,
    pub text: String,
    pub cells: Vec<Range<usize>>,
    /// Once it is parsed, each cell's number, or NaN.
    pub numbers: Vec<f64>,
}

/// Anything that yields records.
pub(super) trait Records: Send {
    /// Overwrites `record` with the next one; false at the end.
    fn read(&mut self, record: &mut Record) -> Result<bool>;

    /// Whether the input is live, and its next line has not arrived yet.
    fn must_wait(&self) -> bool {
        false
    }
}

pub(super) fn is_padding(c: char) -> bool {
    c.is_whitespace() || c.is_control() || matches!(c, '\u{feff}' | '\u{200b}')
}

/// The part of `text[range]` inside its padding.
#[inline(always)]
pub(super) fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let bytes = &text.as_bytes()[range.clone()];
    if bytes.first().is_some_and(u8::is_ascii_graphic)
        && bytes.last().is_some_and(u8::is_ascii_graphic)
    {
        return range;
    }
    without_padding(text, range)
}

#[inline(never)]
fn without_padding(text: &str, range: Range<usize>) -> Range<usize> {
    let rest = text[range.clone()].trim_start_matches(is_padding);
    let start = range.end - rest.len();
    start..start + rest.trim_end_matches(is_padding).len()
}

impl Record {
    pub fn clear(&mut self) {
        self.kind = Kind::Cells;
        self.undecodable = false;
        self.stamp = None;
        self.weight = None;
        self.text.clear();
        self.cells.clear();
    }

    /// Adds a cell that is not yet in `text`.
    pub fn push(&mut self, cell: &str) {
        let start = self.text.len();
        self.text.push_str(cell);
        self.cells.push(trimmed(&self.text, start..self.text.len()));
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// A cell; empty past the end.
    #[inline]
    pub fn get(&self, index: usize) -> &str {
        self.cells.get(index).map_or("", |range| &self.text[range.clone()])
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        self.cells.iter().map(|range| &self.text[range.clone()])
    }

    /// The number of cells up to the last one that is not empty.
    pub fn used(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    /// Whether it is neither a comment nor blank.
    pub fn has_cells(&self) -> bool {
        self.kind != Kind::Comment && self.used() > 0
    }

    /// Whether it has `width` cells, not counting empty ones after those.
    pub fn fits(&self, width: usize) -> bool {
        self.len() >= width && self.used() <= width
    }

    pub fn same_cells(&self, other: &Self) -> bool {
        self.get(0) == other.get(0)
            && (0..self.len().max(other.len())).all(|index| self.get(index) == other.get(index))
    }

    /// The cells on one line, for a message.
    pub fn joined(&self, separator: &str) -> String {
        self.iter().take(self.used()).collect::<Vec<_>>().join(separator)
    }
}
