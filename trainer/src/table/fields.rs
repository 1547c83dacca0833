//! Splits a line into cells. The `csv` crate knows neither runs of spaces nor padding before a
//! quote, so this part is ours.

use std::ops::Range;

use super::Delimiter;
use super::lines::Lines;
use crate::support::error::{Error, Result, error};
use crate::support::limits;

/// One row's cells, unquoted and trimmed.
#[derive(Clone, Debug, Default)]
pub(super) struct Record {
    /// The line it starts on.
    pub line: usize,
    /// Whether it is a comment. The cells are then the words after the mark.
    pub comment: bool,
    pub text: String,
    pub cells: Vec<Range<usize>>,
}

/// Anything that yields records.
pub(super) trait Records: Send {
    /// Overwrites `record` with the next one; false at the end.
    fn read(&mut self, record: &mut Record) -> Result<bool>;
}

fn is_padding(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\0' | '\u{feff}' | '\u{200b}' | '\u{1a}')
}

/// The part of `text[range]` inside its padding.
#[inline]
fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let bytes = &text.as_bytes()[range.clone()];
    if bytes.first().is_some_and(u8::is_ascii_graphic)
        && bytes.last().is_some_and(u8::is_ascii_graphic)
    {
        return range;
    }
    let rest = text[range.clone()].trim_start_matches(is_padding);
    let start = range.end - rest.len();
    start..start + rest.trim_end_matches(is_padding).len()
}

impl Record {
    pub fn clear(&mut self) {
        self.comment = false;
        self.text.clear();
        self.cells.clear();
    }

    #[cfg(feature = "spreadsheets")]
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

    pub fn same_cells(&self, other: &Self) -> bool {
        self.get(0) == other.get(0)
            && (0..self.len().max(other.len())).all(|index| self.get(index) == other.get(index))
    }
}

fn unclosed(record: &Record) -> Error {
    let line = record.line;
    let column = record.len() + 1;
    error!(Data, "line {line}, column {column}: a quote opens and never closes; close or remove it")
}

/// The rules for splitting.
#[derive(Clone, Copy)]
pub(super) struct Splitter {
    pub delimiter: Delimiter,
    /// ARFF also quotes with `'`, and escapes with a backslash.
    pub arff: bool,
}

impl Splitter {
    fn separates(self, byte: u8) -> bool {
        match self.delimiter {
            Delimiter::Byte(delimiter) => byte == delimiter,
            Delimiter::Spaces => matches!(byte, b' ' | b'\t'),
        }
    }

    /// Finds the cells of `record.text[start..]`. A quoted cell may go on in `more` lines.
    pub fn split(self, record: &mut Record, start: usize, more: Option<&mut Lines>) -> Result<()> {
        let bytes = &record.text.as_bytes()[start..];
        match self.delimiter {
            Delimiter::Byte(delimiter) if !self.arff && memchr::memchr(b'"', bytes).is_none() => {
                let mut from = start;
                for end in memchr::memchr_iter(delimiter, bytes).chain([bytes.len()]) {
                    record.cells.push(trimmed(&record.text, from..start + end));
                    from = start + end + 1;
                }
                Ok(())
            }
            Delimiter::Byte(_) | Delimiter::Spaces => {
                let line = record.text.split_off(start);
                self.split_quoted(record, line, more)
            }
        }
    }

    fn split_quoted(
        self,
        record: &mut Record,
        mut line: String,
        mut more: Option<&mut Lines>,
    ) -> Result<()> {
        let runs = self.delimiter == Delimiter::Spaces;
        let mut at = 0;
        loop {
            let padding =
                |c: char| is_padding(c) && (runs || !c.is_ascii() || !self.separates(c as u8));
            at = line.len() - line[at..].trim_start_matches(padding).len();
            if runs && at == line.len() {
                return Ok(());
            }
            let start = record.text.len();
            if let Some(&quote) =
                line.as_bytes().get(at).filter(|&&c| c == b'"' || self.arff && c == b'\'')
            {
                at += 1;
                while !self.unquote(&line, &mut at, quote.into(), &mut record.text) {
                    line.push('\n');
                    let short = record.text.len() - start <= limits::CELL_BYTES.most;
                    if !(short && more.as_mut().map_or(Ok(false), |lines| lines.read(&mut line))?) {
                        return Err(unclosed(record));
                    }
                }
            }
            let end = line
                .bytes()
                .skip(at)
                .position(|byte| self.separates(byte))
                .map(|length| at + length);
            let rest = &line[at..end.unwrap_or(line.len())];
            if record.text[start..].contains('\n') && !rest.trim().is_empty() {
                // Two stray quotes would otherwise swallow every row between them.
                return Err(unclosed(record));
            }
            record.text.push_str(rest);
            record.cells.push(trimmed(&record.text, start..record.text.len()));
            let Some(end) = end else { return Ok(()) };
            at = end + 1;
        }
    }

    /// Copies up to the closing quote, and says whether there was one.
    fn unquote(self, line: &str, at: &mut usize, quote: char, cell: &mut String) -> bool {
        let mut chars = line[*at..].chars();
        let closed = loop {
            match chars.next() {
                None => break false,
                Some('\\') if self.arff => cell.extend(chars.next()),
                Some(c) if c != quote => cell.push(c),
                Some(_) if chars.as_str().starts_with(quote) => cell.extend(chars.next()),
                Some(_) => break true,
            }
        };
        *at = line.len() - chars.as_str().len();
        closed
    }
}
