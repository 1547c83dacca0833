//! Works out from a file's first records where its table lies, and what its columns hold.

mod columns;
mod header;
mod rows;
mod top;

pub(super) use self::columns::ColumnLayout;
pub(super) use self::rows::{Line, RowFilter};
use self::top::Top;
use super::record::{Kind, Record, Records};
use super::{Decimal, Delimiter, Expected, ReadOptions};
use crate::support::error::{Result, error};
use crate::support::limits;

/// The most rows that guesses are made from.
pub(super) const SAMPLE: usize = 2000;
/// The most memory that they may take, with the comments and blank lines among them.
const SAMPLE_BYTES: usize = 64 << 20;
/// The most columns of text in a log: a label, and a subject or a recording.
const TEXT_IN_A_LOG: usize = 2;

/// What a file's format has already found out.
#[derive(Default)]
pub(super) struct Origin {
    /// `None` in a spreadsheet.
    pub delimiter: Option<Delimiter>,
    /// The columns' names, if each row has them.
    pub names: Option<Vec<String>>,
}

#[derive(Debug, Default)]
pub(super) struct Layout {
    pub columns: Vec<ColumnLayout>,
    pub names: Option<Vec<String>>,
    /// Whether it is text that holds mostly readings, so that other lines can be told from rows.
    pub is_log: bool,
    /// How many blank lines follow every row.
    spacing: usize,
    /// The spellings of a missing value that the user gave.
    missing: Vec<String>,
    top: Top,
}

/// Reads the records that guesses are made from.
pub(super) fn sample(records: &mut dyn Records) -> Result<Vec<Record>> {
    let mut sample = Vec::new();
    let mut rows = 0;
    let mut cells = 0;
    let mut bytes = 0;
    while rows < SAMPLE && (cells < 200_000 || rows < 8) && bytes < SAMPLE_BYTES {
        let mut record = Record::default();
        if rows > 0 && records.must_wait() || !records.read(&mut record)? {
            break;
        }
        let at_line =
            |error: crate::support::error::Error| error.at(format_args!("line {}", record.line));
        limits::COLUMNS.check(record.used()).map_err(at_line)?;
        if record.has_cells() {
            rows += 1;
            cells += record.len();
        } else if rows == 0 {
            // Of the blanks and comments above the table, only the last can be a header.
            sample.clear();
            bytes = 0;
        }
        bytes += size_of::<Record>() + record.text.len();
        sample.push(record);
    }
    Ok(sample)
}

/// The commonest number of cells among records with several; on a tie, the first met.
pub(super) fn usual_width<'a>(records: impl IntoIterator<Item = &'a Record>) -> usize {
    let mut counts = indexmap::IndexMap::<usize, usize>::new();
    for record in records.into_iter().filter(|record| record.len() > 1) {
        *counts.entry(record.len()).or_default() += 1;
    }
    counts.into_iter().rev().max_by_key(|&(_, count)| count).map_or(1, |(width, _)| width)
}

/// The cells in a row. Trailing separators may be on every line, on the rows or on the header.
fn width(records: &[&Record]) -> Option<usize> {
    let usual = usual_width(records.iter().copied());
    let used = records.iter().filter(|record| record.len() == usual).map(|record| record.used());
    used.max().or(records.last().map(|last| last.used()))
}

/// How many blank lines follow nine rows in ten.
fn spacing(sample: &[Record]) -> usize {
    let runs = sample.split(Record::has_cells).skip(1);
    let mut blanks: Vec<usize> =
        runs.map(|run| run.iter().filter(|it| it.kind != Kind::Comment).count()).collect();
    blanks.pop();
    blanks.sort_unstable();
    blanks.get(blanks.len() / 10).copied().unwrap_or(0)
}

impl Layout {
    /// The layout of a format that declares its columns.
    pub fn declared(names: Vec<String>, columns: Vec<ColumnLayout>) -> Self {
        Self { names: Some(names), columns, ..Self::default() }
    }

    pub fn find(
        sample: &[Record],
        origin: Origin,
        options: &ReadOptions,
        expected: &Expected,
    ) -> Result<Self> {
        let records: Vec<&Record> = sample.iter().filter(|record| record.has_cells()).collect();
        let mut rows = records.clone();
        rows.retain(|record| record.kind == Kind::Cells);
        let width = origin.names.as_ref().map(Vec::len).or_else(|| width(&rows));
        let width = width.ok_or_else(|| error!(Data, "the file is empty: it holds no rows"))?;
        limits::COLUMNS.check(width)?;
        rows.retain(|record| record.fits(width));

        let missing = options.missing.clone().unwrap_or_default();
        let mut layout = Self { spacing: spacing(sample), missing, ..Self::default() };
        layout.columns = columns::contents(&rows, width, &layout.missing);
        let text_columns = layout.columns.iter().filter(|column| column.holds_text()).count();
        let has_readings = layout.columns.iter().any(ColumnLayout::holds_readings);
        layout.is_log = origin.delimiter.is_some() && has_readings && text_columns <= TEXT_IN_A_LOG;

        layout.top = match origin.names {
            Some(_) => Top::without_header(&records, &layout),
            None => Top::find(sample, &records, &layout, options, expected)?,
        };
        layout.names = origin.names.or(layout.top.names(width)?);
        rows.retain(|record| record.line >= layout.top.first_line && !layout.top.has(record));
        columns::refine(&mut layout, &rows, origin.delimiter, options, expected)?;
        Ok(layout)
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// What was found, in words.
    pub fn details(&self) -> impl Iterator<Item = String> {
        let has_comma = self.columns.iter().any(|column| column.decimal == Decimal::Comma);
        let no_header = self.names.is_none().then(|| "no header".to_owned());
        has_comma
            .then(|| "decimal comma".to_owned())
            .into_iter()
            .chain(no_header)
            .chain(self.top.details())
    }
}
