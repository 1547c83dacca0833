//! Delimited text, perhaps inside a serial log's wrapper: finds the delimiter, and tells comments
//! from rows.

use std::collections::VecDeque;

use super::Text;
use super::serial::Wrapper;
use crate::support::error::{Result, error};
use crate::table::fields::Splitter;
use crate::table::layout::{Origin, SAMPLE, usual_width};
use crate::table::lines::Lines;
use crate::table::number::is_number;
use crate::table::record::{Kind, Record, Records};
use crate::table::{Delimiter, Expected, ReadOptions};

/// In order of preference, where two fit a file equally well.
const CANDIDATES: [Delimiter; 5] = [
    Delimiter::Byte(b'\t'),
    Delimiter::Byte(b';'),
    Delimiter::Byte(b'|'),
    Delimiter::Byte(b','),
    Delimiter::Spaces,
];
/// No line has this inside it.
const ONE_COLUMN: Delimiter = Delimiter::Byte(b'\n');
/// Rows enough to choose a delimiter by.
const ROWS_TO_FIT: usize = 200;

struct Delimited<'a> {
    lines: Lines<'a>,
    wrapper: Option<Wrapper>,
    /// The line, while it is still in its wrapper.
    wrapped: String,
    delimiter: Delimiter,
    /// Cells in a usual row; 0 while that is unknown.
    width: usize,
}

pub(super) fn open<'a>(
    mut lines: Lines<'a>,
    options: &ReadOptions,
    expected: &Expected,
) -> Result<Text<'a>> {
    let mut given = options.delimiter;
    let first = lines.peek(1)?.front().map(|line| line.trim_matches('"').to_ascii_lowercase());
    if let Some(&[b's', b'e', b'p', b'=', mark]) = first.as_deref().map(str::as_bytes) {
        given = given.or(Some(Delimiter::Byte(mark)));
        lines.read(&mut String::new())?;
    }
    let sample = lines.peek(SAMPLE)?;
    let wrapper = Wrapper::find(sample);
    let names = wrapper.as_ref().and_then(Wrapper::names);
    refuse_other_formats(sample, wrapper.is_some())?;
    if names.is_some() {
        given = Some(Delimiter::Byte(b'\t'));
    }

    let mut file =
        Delimited { lines, wrapper, wrapped: String::new(), delimiter: ONE_COLUMN, width: 1 };
    file.choose_delimiter(given)?;
    let format = match file.delimiter {
        _ if names.is_some() => "named values".to_owned(),
        ONE_COLUMN => "one value a line".to_owned(),
        Delimiter::Spaces => "space-separated".to_owned(),
        Delimiter::Byte(b',') => "comma-separated".to_owned(),
        Delimiter::Byte(b';') => "semicolon-separated".to_owned(),
        Delimiter::Byte(b'\t') => "tab-separated".to_owned(),
        Delimiter::Byte(other) => format!("separated by `{}`", char::from(other)),
    };
    let format = if file.wrapper.is_some() { format!("serial log, {format}") } else { format };
    let origin = Origin { delimiter: Some(file.delimiter), names };
    Text::sniffed(Box::new(file), origin, format, options, expected)
}

impl Records for Delimited<'_> {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        record.clear();
        if !self.read_line(record)? {
            return Ok(false);
        }
        record.line = self.lines.number;
        record.undecodable = self.lines.is_undecodable(&record.text);
        let splitter = Splitter(self.delimiter);
        let text = record.text.trim_start();
        if let Some(words) = ["#", "//", "%"].iter().find_map(|mark| text.strip_prefix(mark)) {
            // `#ff0000` and `% fat` start cells too, so a mark alone does not make a comment.
            let spaced = !text.starts_with('%') && words.starts_with([' ', '#']);
            let start = if spaced { record.text.len() - words.len() } else { 0 };
            let whole = splitter.split(record, start, None).is_ok();
            let is_row =
                whole && record.fits(self.width.max(1)) && (record.used() > 1 || self.width <= 1);
            if spaced || !is_row {
                record.kind = Kind::Comment;
            }
        } else if record.undecodable || self.wrapper.is_some() {
            // A quote among noise must not swallow the lines after it.
            if splitter.split(record, 0, None).is_err() {
                record.kind = Kind::Unwrapped;
                record.push("\"");
            }
        } else {
            splitter.split(record, 0, Some(&mut self.lines))?;
        }
        Ok(true)
    }

    fn must_wait(&self) -> bool {
        self.lines.must_wait()
    }
}

impl Delimited<'_> {
    /// Puts the next line, without its wrapper, into the record's text.
    fn read_line(&mut self, record: &mut Record) -> Result<bool> {
        let Some(wrapper) = &self.wrapper else { return self.lines.read(&mut record.text) };
        self.wrapped.clear();
        let more = self.lines.read(&mut self.wrapped)?;
        let unwrapped = wrapper.unwrap(&self.wrapped, &mut record.text);
        record.stamp = unwrapped.stamp;
        record.kind = if unwrapped.matched { Kind::Cells } else { Kind::Unwrapped };
        Ok(more)
    }

    fn choose_delimiter(&mut self, given: Option<Delimiter>) -> Result<()> {
        self.delimiter = given.unwrap_or(ONE_COLUMN);
        let mut best = 0.0;
        for &delimiter in given.as_ref().map_or(&CANDIDATES[..], std::slice::from_ref) {
            let (fit, width) = fit(&self.try_delimiter(delimiter)?);
            if fit > best {
                best = fit;
                self.delimiter = delimiter;
                self.width = width;
            }
        }
        Ok(())
    }

    /// Some of the first rows, as this delimiter splits them.
    fn try_delimiter(&mut self, delimiter: Delimiter) -> Result<Vec<Record>> {
        let lines = self.lines.replay()?;
        let wrapper = self.wrapper.take();
        let mut reader = Delimited { lines, wrapper, wrapped: String::new(), delimiter, width: 0 };
        let mut records = Vec::new();
        let mut record = Record::default();
        // The lines may end inside a quoted cell.
        while records.len() < ROWS_TO_FIT && reader.read(&mut record).unwrap_or(false) {
            if record.kind == Kind::Cells && record.used() > 0 {
                records.push(std::mem::take(&mut record));
            }
        }
        self.wrapper = reader.wrapper;
        Ok(records)
    }
}

/// How well a delimiter explains the rows that it gave, from 0 to 1, and their usual number of cells.
fn fit(records: &[Record]) -> (f64, usize) {
    let width = usual_width(records);
    let split = records.iter().filter(|record| record.len() > 1).count();
    if width < 2 || split * 3 <= records.len() {
        return (0.0, width);
    }
    let regular = records.iter().filter(|record| record.len() == width).count();
    let cells = records.iter().flat_map(Record::iter);
    let whole = cells.clone().filter(|cell| !holds_several(cell)).count();
    let regularity = 1.0 + regular as f64 / records.len() as f64;
    (regularity * (0.2 + whole as f64 / cells.count() as f64) / 2.4, width)
}

/// Whether a cell looks like several that another delimiter would separate.
fn holds_several(cell: &str) -> bool {
    let is_split_by_spaces = || cell.split(' ').filter(|word| is_number(word)).count() > 1;
    (cell.contains([',', ';', '|', '\t', '"']) || cell.contains(' ') && is_split_by_spaces())
        && !is_number(cell)
}

fn refuse_other_formats(sample: &VecDeque<String>, is_log: bool) -> Result<()> {
    let lines = sample.iter().map(|line| line.trim()).filter(|line| !line.is_empty());
    let Some(first) = lines.clone().next() else { return Ok(()) };
    let pair = |word: &str| {
        word.split_once(':').is_some_and(|(index, value)| {
            index.parse::<u32>().is_ok() && !index.starts_with('0') && is_number(value)
        })
    };
    let libsvm = |line: &str| {
        line.split_whitespace().count() > 2 && line.split_whitespace().skip(1).all(pair)
    };
    // Noise on a serial line has some zero bytes too, but few.
    let bytes = lines.clone().take(ROWS_TO_FIT).flat_map(str::bytes);
    if bytes.clone().filter(|&byte| byte == 0).count() * 4 > bytes.count() {
        return Err(error!(
            Data,
            "this is not text, or it is UTF-16 with no byte-order mark; save it as CSV, or pass "
                [Encoding = "utf-16le"]
        ));
    }
    let is_json = first.starts_with("{\"") && !is_log
        || first.starts_with("[{")
        || first == "{"
        || first == "[";
    let format = if is_json {
        "JSON that is neither Edge Impulse's nor one flat object a line"
    } else if first.starts_with("<?xml") || first.to_ascii_lowercase().starts_with("<!doctype") {
        "XML or HTML"
    } else if lines.take(3).all(libsvm) {
        "the sparse LIBSVM format"
    } else {
        return Ok(());
    };
    Err(error!(Unsupported, "this is {format}, which trainer does not read; convert it to CSV"))
}
