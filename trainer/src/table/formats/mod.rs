//! Opens one file of any format. The format is told from the file's contents, not from its name.

mod arff;
mod delimited;
mod edge_impulse;
mod gzip;
mod serial;
mod series;
#[cfg(feature = "spreadsheets")]
mod sheet;
mod wav;

use std::io::BufRead;

use super::layout::{self, ColumnLayout, Layout, Origin};
use super::lines::Lines;
use super::record::{Record, Records};
use super::{Declared, Expected, ReadOptions};
use crate::support::error::{Error, Result, error};
use crate::support::limits;

/// An open file.
pub(super) enum Source<'a> {
    Text(Box<Text<'a>>),
    Signal(Signal<'a>),
}

/// A table whose cells are text.
pub(super) struct Text<'a> {
    pub records: Box<dyn Records + 'a>,
    /// The records that were read to work out the layout. They come first.
    pub sample: Vec<Record>,
    pub layout: Layout,
    /// The format's one spelling of a missing label, if it has its own.
    pub missing: Option<&'static str>,
    /// What was found, for the remark on this file.
    pub details: Vec<String>,
}

/// One recording at a fixed rate, with no labels.
pub(super) struct Signal<'a> {
    pub format: String,
    pub names: Option<Vec<String>>,
    pub channels: usize,
    /// Samples a second.
    pub rate: f64,
    /// Each sample's values, one sample after another. NaN is a missing value.
    pub values: Box<dyn Iterator<Item = Result<f64>> + Send + 'a>,
}

impl<'a> Source<'a> {
    pub fn open(
        mut bytes: impl BufRead + Send + 'a,
        options: &ReadOptions,
        expected: &Expected,
    ) -> Result<Self> {
        if bytes.fill_buf().map_err(Error::reading)?.starts_with(gzip::MAGIC) {
            Self::open_unpacked(Box::new(gzip::unpacked(bytes)), options, expected)
        } else {
            Self::open_unpacked(Box::new(bytes), options, expected)
        }
    }

    fn open_unpacked(
        mut bytes: Box<dyn BufRead + Send + 'a>,
        options: &ReadOptions,
        expected: &Expected,
    ) -> Result<Self> {
        let start = bytes.fill_buf().map_err(Error::reading)?;
        refuse_other_formats(start)?;
        if wav::recognise(start) {
            return wav::open(bytes)?.checked();
        }
        if edge_impulse::recognise(start) {
            return edge_impulse::open(bytes)?.checked();
        }
        if start.starts_with(b"PK\x03\x04") || start.starts_with(b"\xd0\xcf\x11\xe0") {
            return Ok(Self::Text(Box::new(spreadsheet(bytes, options, expected)?)));
        }
        let mut lines = Lines::new(bytes, options.encoding.as_deref(), expected.is_live)?;
        while lines.number < options.skip.unwrap_or(0) && lines.read(&mut String::new())? {}
        Ok(Self::Text(Box::new(if arff::recognise(&mut lines)? {
            arff::open(lines)?
        } else if series::recognise(&mut lines)? {
            series::open(lines)?
        } else {
            delimited::open(lines, options, expected)?
        })))
    }
}

impl<'a> Signal<'a> {
    fn checked(self) -> Result<Source<'a>> {
        limits::COLUMNS.check(self.channels)?;
        if self.channels == 0 || !(self.rate > 0.0 && self.rate < 1e12) {
            return Err(error!(
                Data,
                "the file names no channels, or no sample rate; export it again"
            ));
        }
        Ok(Source::Signal(self))
    }
}

impl<'a> Text<'a> {
    /// A table whose format declares its columns.
    fn declared(
        records: Box<dyn Records + 'a>,
        columns: Vec<(String, Declared)>,
        format: &str,
    ) -> Self {
        let (names, declared): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        let column = |declared| ColumnLayout { declared, ..ColumnLayout::default() };
        let columns = declared.into_iter().map(column).collect();
        let layout = Layout::declared(names, columns);
        Self {
            records,
            sample: Vec::new(),
            layout,
            missing: None,
            details: vec![format.to_owned()],
        }
    }

    /// A table whose layout must be worked out from its first records.
    fn sniffed(
        mut records: Box<dyn Records + 'a>,
        origin: Origin,
        format: String,
        options: &ReadOptions,
        expected: &Expected,
    ) -> Result<Self> {
        let sample = layout::sample(&mut *records)?;
        let layout = Layout::find(&sample, origin, options, expected)?;
        let details = [format].into_iter().chain(layout.details()).collect();
        Ok(Self { records, sample, layout, missing: None, details })
    }
}

fn refuse_other_formats(start: &[u8]) -> Result<()> {
    let others = [
        (gzip::MAGIC, "gzip archive inside another"),
        (b"PAR1", "Parquet file"),
        (b"TLT\x01", "model file"),
    ];
    match others.iter().find(|(magic, _)| start.starts_with(magic)) {
        Some((_, format)) => Err(error!(
            Unsupported,
            "this is a {format}; trainer reads text tables and logs, spreadsheets, ARFF, .ts, WAV and Edge Impulse's JSON"
        )),
        None => Ok(()),
    }
}

#[cfg(feature = "spreadsheets")]
fn spreadsheet(
    bytes: impl BufRead,
    options: &ReadOptions,
    expected: &Expected,
) -> Result<Text<'static>> {
    let sheet = sheet::Sheet::open(bytes, options.sheet.as_deref(), options.skip.unwrap_or(0))?;
    let format = format!("sheet {}", crate::support::text::quoted(&sheet.name));
    Text::sniffed(Box::new(sheet), Origin::default(), format, options, expected)
}

#[cfg(not(feature = "spreadsheets"))]
fn spreadsheet(_: impl BufRead, _: &ReadOptions, _: &Expected) -> Result<Text<'static>> {
    Err(error!(
        Unsupported,
        "this is a spreadsheet; save it as CSV, or build trainer with its `spreadsheets` feature"
    ))
}
