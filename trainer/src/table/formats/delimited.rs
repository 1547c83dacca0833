//! Delimited text: finds the delimiter, and tells comments from rows.

use std::collections::VecDeque;

use crate::support::error::{Result, error};
use crate::table::Delimiter;
use crate::table::fields::{Record, Records, Splitter};
use crate::table::layout::{SAMPLE, usual_width};
use crate::table::lines::Lines;
use crate::table::number::is_number;

/// In order of preference, where two fit a file equally well.
const CANDIDATES: [Delimiter; 5] = [
    Delimiter::Byte(b'\t'),
    Delimiter::Byte(b';'),
    Delimiter::Byte(b'|'),
    Delimiter::Byte(b','),
    Delimiter::Spaces,
];

pub(super) struct Delimited<'a> {
    lines: Lines<'a>,
    pub delimiter: Delimiter,
    /// Cells in a usual row; 0 while that is unknown.
    width: usize,
}

impl<'a> Delimited<'a> {
    pub fn open(mut lines: Lines<'a>, mut given: Option<Delimiter>) -> Result<Self> {
        let first = lines.peek(1)?.front().map(|line| line.trim_matches('"').to_ascii_lowercase());
        if let Some(&[b's', b'e', b'p', b'=', mark]) = first.as_deref().map(str::as_bytes) {
            given = given.or(Some(Delimiter::Byte(mark)));
            lines.read(&mut String::new())?;
        }
        let sample = lines.peek(SAMPLE)?;
        refuse_other_formats(sample)?;
        let mut best = (0.0, given.unwrap_or(Delimiter::Byte(b'\t')), 1);
        for delimiter in given.as_ref().map_or(&CANDIDATES[..], std::slice::from_ref) {
            let (fit, width) = fit(sample, *delimiter)?;
            if fit > best.0 {
                best = (fit, *delimiter, width);
            }
        }
        Ok(Self { lines, delimiter: best.1, width: best.2 })
    }
}

impl Records for Delimited<'_> {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        record.clear();
        if !self.lines.read(&mut record.text)? {
            return Ok(false);
        }
        record.line = self.lines.number;
        let splitter = Splitter { delimiter: self.delimiter, arff: false };
        let text = record.text.trim_start();
        let Some(words) = ["#", "//", "%"].iter().find_map(|mark| text.strip_prefix(mark)) else {
            return splitter.split(record, 0, Some(&mut self.lines)).map(|()| true);
        };
        // `#ff0000` and `% fat` start cells too, so a mark alone does not make a comment.
        let spaced = !text.starts_with('%') && words.starts_with([' ', '#']);
        let start = if spaced { record.text.len() - words.len() } else { 0 };
        let whole = splitter.split(record, start, None).is_ok();
        record.comment = spaced
            || !whole
            || record.len() < self.width.max(1)
            || record.used() > self.width
            || record.used() == 1 && self.width > 1;
        Ok(true)
    }
}

/// How well a delimiter explains the sample, from 0 to 1, and the usual number of cells.
fn fit(sample: &VecDeque<String>, delimiter: Delimiter) -> Result<(f64, usize)> {
    let mut reader = Delimited { lines: Lines::replay(sample)?, delimiter, width: 0 };
    let mut records = Vec::new();
    let mut record = Record::default();
    // The sample may end inside a quoted cell.
    while reader.read(&mut record).unwrap_or(false) {
        if !record.comment && record.used() > 0 {
            records.push(record.clone());
        }
    }
    let width = usual_width(&records);
    let split = records.iter().filter(|record| record.len() > 1).count();
    if width < 2 || split * 3 <= records.len() {
        return Ok((0.0, width));
    }
    let regular = records.iter().filter(|record| record.len() == width).count();
    let cells = records.iter().flat_map(Record::iter);
    let whole = cells.clone().filter(|cell| !holds_several(cell)).count();
    Ok((
        (1.0 + regular as f64 / records.len() as f64) * (0.2 + whole as f64 / cells.count() as f64)
            / 2.4,
        width,
    ))
}

/// Whether a cell looks like several that another delimiter would part.
fn holds_several(cell: &str) -> bool {
    !is_number(cell)
        && (cell.contains([',', ';', '|', '\t', '"'])
            || cell.split(' ').filter(|word| is_number(word)).count() > 1)
}

fn refuse_other_formats(sample: &VecDeque<String>) -> Result<()> {
    let mut lines = sample.iter().map(|line| line.trim()).filter(|line| !line.is_empty());
    let Some(first) = lines.clone().next() else { return Ok(()) };
    let pair = |word: &str| {
        word.split_once(':').is_some_and(|(index, value)| {
            index.parse::<u32>().is_ok() && !index.starts_with('0') && is_number(value)
        })
    };
    let libsvm = |line: &str| {
        line.split_whitespace().count() > 2 && line.split_whitespace().skip(1).all(pair)
    };
    let format = if first.contains('\0') {
        return Err(error!(
            Data,
            "this is not text, or it is UTF-16 with no byte-order mark; save it as CSV, or pass "
                [Encoding = "utf-16le"]
        ));
    } else if first.starts_with("{\"") || first.starts_with("[{") || first == "{" || first == "[" {
        "JSON"
    } else if first.starts_with("<?xml") || first.to_ascii_lowercase().starts_with("<!doctype") {
        "XML or HTML"
    } else if lines.by_ref().take(3).all(libsvm) {
        "the sparse LIBSVM format"
    } else {
        return Ok(());
    };
    Err(error!(Unsupported, "this is {format}, which trainer does not read; convert it to CSV"))
}
