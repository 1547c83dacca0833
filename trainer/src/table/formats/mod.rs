//! Opens one file of any format, and works out how its table is laid out.

mod arff;
mod delimited;
#[cfg(feature = "spreadsheets")]
mod sheet;

use std::io::BufRead;

use self::arff::Arff;
use self::delimited::Delimited;
use super::fields::{Record, Records};
use super::layout::{Layout, SAMPLE};
use super::lines::Lines;
use super::{Decimal, Delimiter, Expected, ReadOptions, number};
use crate::support::error::{Result, error};
use crate::support::text::counted;
use crate::support::{limits, names};

/// An open file, and what has been worked out about it.
pub(super) struct Source<'a> {
    pub records: Box<dyn Records + 'a>,
    pub sample: Vec<Record>,
    pub layout: Layout,
    pub names: Option<Vec<String>>,
    pub nominal: Vec<bool>,
    pub decimals: Vec<Decimal>,
    /// What was found, for the remark on this file.
    pub details: Vec<String>,
}

impl<'a> Source<'a> {
    pub fn open(
        mut bytes: impl BufRead + Send + 'a,
        options: &ReadOptions,
        expected: &Expected,
    ) -> Result<Self> {
        let start = bytes.fill_buf().map_err(|error| error!(Data, "{error}"))?;
        if start.starts_with(b"PK\x03\x04") || start.starts_with(b"\xd0\xcf\x11\xe0") {
            return Self::spreadsheet(bytes, options, expected);
        }
        for (magic, format) in [
            (&b"\x1f\x8b"[..], "gzip archive"),
            (b"PAR1", "Parquet file"),
            (b"TLT\x01", "model file"),
        ] {
            if start.starts_with(magic) {
                return Err(error!(
                    Unsupported,
                    "this is a {format}; trainer reads tables from CSV, ARFF and spreadsheets"
                ));
            }
        }
        let mut lines = Lines::new(bytes, options.encoding.as_deref())?;
        while lines.number < options.skip.unwrap_or(0) && lines.read(&mut String::new())? {}
        if Arff::recognise(&mut lines)? {
            let arff = Arff::open(lines)?;
            let width = arff.names.len();
            return Ok(Self {
                names: Some(names::unique_names(arff.names.iter().map(String::as_str))),
                nominal: arff.nominal.clone(),
                records: Box::new(arff),
                sample: Vec::new(),
                layout: Layout { width, ..Layout::default() },
                decimals: vec![Decimal::Point; width],
                details: vec!["ARFF".to_owned()],
            });
        }
        let text = Delimited::open(lines, options.delimiter)?;
        let delimiter = text.delimiter;
        let format = match delimiter {
            Delimiter::Spaces => "space-separated".to_owned(),
            Delimiter::Byte(b',') => "comma-separated".to_owned(),
            Delimiter::Byte(b';') => "semicolon-separated".to_owned(),
            Delimiter::Byte(b'\t') => "tab-separated".to_owned(),
            Delimiter::Byte(other) => format!("separated by `{}`", char::from(other)),
        };
        Self::sniff(Box::new(text), Some(delimiter), format, options, expected)
    }

    #[cfg(feature = "spreadsheets")]
    fn spreadsheet(
        bytes: impl BufRead,
        options: &ReadOptions,
        expected: &Expected,
    ) -> Result<Self> {
        let sheet = sheet::Sheet::open(bytes, options.sheet.as_deref(), options.skip.unwrap_or(0))?;
        let format = format!("sheet {}", crate::support::text::quoted(&sheet.name));
        Self::sniff(Box::new(sheet), None, format, options, expected)
    }

    #[cfg(not(feature = "spreadsheets"))]
    fn spreadsheet(_: impl BufRead, _: &ReadOptions, _: &Expected) -> Result<Self> {
        Err(error!(
            Unsupported,
            "this is a spreadsheet; save it as CSV, or build trainer with its `spreadsheets` feature"
        ))
    }

    fn sniff(
        mut records: Box<dyn Records + 'a>,
        delimiter: Option<Delimiter>,
        format: String,
        options: &ReadOptions,
        expected: &Expected,
    ) -> Result<Self> {
        let mut sample = Vec::new();
        let mut record = Record::default();
        let mut rows = 0;
        let mut cells = 0;
        while rows < SAMPLE && (cells < 200_000 || rows < 8) && records.read(&mut record)? {
            let is_row = !record.comment && record.used() > 0;
            limits::COLUMNS
                .check(record.used())
                .map_err(|error| error.at(format_args!("line {}", record.line)))?;
            if is_row {
                rows += 1;
                cells += record.len();
            } else if rows == 0 || sample.last().is_some_and(|last: &Record| last.used() == 0) {
                // Only the last of a run of blanks and comments can matter.
                sample.pop_if(|last| rows == 0 || record.used() == 0 && last.used() == 0);
            }
            sample.push(record.clone());
        }
        let layout = Layout::find(&sample, options, expected)?;
        sample.retain(|record| record.line >= layout.first_line);
        let rows: Vec<&Record> = sample.iter().filter(|record| !record.comment).collect();
        let decimals = match options.decimal {
            Some(decimal) => vec![decimal; layout.width],
            None => number::decimal_marks(&rows, layout.width, delimiter)?,
        };

        let mut details = vec![format];
        details.extend(decimals.contains(&Decimal::Comma).then(|| "decimal comma".to_owned()));
        details.push(
            layout
                .header
                .as_ref()
                .map_or("no header".to_owned(), |header| format!("header on line {}", header.line)),
        );
        details.extend(layout.row_names.then(|| "row names first".to_owned()));
        details.extend(
            (!layout.titles.is_empty())
                .then(|| format!("{} skipped", counted(layout.titles.len(), "title line"))),
        );
        let names = layout.header.as_ref().map(|header| {
            let names = layout.row_names.then_some("row_name").into_iter().chain(header.iter());
            names::unique_names(names.chain(std::iter::repeat("")).take(layout.width))
        });
        Ok(Self { records, sample, layout, names, nominal: Vec::new(), decimals, details })
    }
}
