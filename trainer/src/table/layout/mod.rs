//! Finds where the table lies among a file's first records: titles, header, width.

mod header;
mod rows;

pub(super) use self::rows::RowFilter;
use super::fields::Record;
use super::number::is_number;
use super::{Expected, ReadOptions};
use crate::support::error::{Result, error};
use crate::support::limits;
use crate::support::names::Lookup;
use crate::support::text::listed_quoted;

/// Records that guesses are made from.
pub(super) const SAMPLE: usize = 2000;

#[derive(Debug, Default)]
pub(super) struct Layout {
    /// Records above the header. Joined logs repeat them.
    pub titles: Vec<Record>,
    pub header: Option<Record>,
    /// Whether rows start with a row name that the header has no name for, as R writes them.
    pub row_names: bool,
    /// Cells in a row, without trailing separators.
    pub width: usize,
    /// The line on which rows start.
    pub first_line: usize,
}

/// The commonest number of cells among records with several; on a tie, the first met.
pub(super) fn usual_width<'a>(records: impl IntoIterator<Item = &'a Record>) -> usize {
    let mut counts = indexmap::IndexMap::<usize, usize>::new();
    for record in records.into_iter().filter(|record| record.len() > 1) {
        *counts.entry(record.len()).or_default() += 1;
    }
    counts.into_iter().rev().max_by_key(|&(_, count)| count).map_or(1, |(width, _)| width)
}

fn filled(record: &Record) -> usize {
    record.iter().filter(|cell| !cell.is_empty()).count()
}

/// The records that are not copies of `first`, which a joined log's later headers would be.
fn others<'a>(first: &Record, records: &[&'a Record]) -> Vec<&'a Record> {
    records.iter().copied().filter(|record| !record.same_cells(first)).collect()
}

impl Layout {
    pub fn find(sample: &[Record], options: &ReadOptions, expected: &Expected) -> Result<Self> {
        let records: Vec<&Record> =
            sample.iter().filter(|record| !record.comment && record.used() > 0).collect();
        let Some(last) = records.last() else {
            return Err(error!(Data, "the file is empty: it holds no rows"));
        };
        // Trailing separators may be on every line, on the rows alone or on the header alone.
        let usual = usual_width(records.iter().copied());
        let width = records
            .iter()
            .filter(|record| record.len() == usual)
            .map(|record| record.used())
            .max()
            .unwrap_or(last.used());
        limits::COLUMNS.check(width)?;
        let fits = |record: &Record| record.len() >= width && record.used() <= width;
        let sparse =
            |record: &Record| filled(record) <= (width / 2).max(1) && record.used() < width;
        let one_short = |record: &Record| {
            width > 2 && record.used() + 1 == width && [width, usual].contains(&(record.len() + 1))
        };
        let is_header = |at: usize, offset| {
            header::odds(records[at], offset, &others(records[at], &records[at + 1..]), expected)
                > header::DOUBT
        };

        // The first record that is as wide as the table, and the one before it, may be the header.
        let is_full = |record: &&Record| fits(record) && !sparse(record) && !one_short(record);
        let start = records.iter().position(is_full).unwrap_or(0);
        let last_title = if options.skip.is_some() { 0 } else { start };
        let row_names = start.checked_sub(1).filter(|&at| {
            at <= last_title
                && one_short(records[at])
                && options.header != Some(false)
                && is_header(at, 1)
                && !is_header(start, 0)
        });
        let header = row_names.or_else(|| {
            options.header.unwrap_or_else(|| is_header(last_title, 0)).then_some(last_title)
        });
        if let Some(at) = row_names {
            check_row_names(records[at], &others(records[at], &records[at + 1..]))?;
        }

        // With no header below them, only lines of plain words are titles: others may be rows.
        let names = Lookup::new(&expected.names);
        let is_title = |record: &&&Record| {
            (filled(record) == 1 || record.len() * 2 <= width)
                && !record.iter().any(|cell| is_number(cell) || names.find(cell).is_some())
        };
        let top =
            header.unwrap_or_else(|| records[..last_title].iter().take_while(is_title).count());
        let mut layout = Self {
            titles: records[..top].iter().map(|&record| record.clone()).collect(),
            header: header.map(|at| records[at].clone()),
            row_names: row_names.is_some(),
            width,
            first_line: records[top].line + usize::from(header.is_some()),
        };
        if row_names.is_none() && !fits(records[top]) {
            let line = records[top].line;
            return Err(
                error!(Data, "line {line} does not fit the rows below it, which have {width} cells; mend it, drop it with "
                    [Skip = line] ", or name the " [Delimiter]
                ),
            );
        }
        if header.is_none() && options.header.is_none() {
            layout.header = commented_header(sample, &records[top..], width, expected);
            if layout.header.is_none() {
                check_certain(&records[top..], expected)?;
            }
        }
        Ok(layout)
    }

    /// Whether a record repeats the header or a title.
    pub fn repeats(&self, record: &Record) -> bool {
        self.header.iter().chain(&self.titles).any(|above| above.same_cells(record))
    }
}

/// The comment just above the rows, if it has a name for each column, as NumPy writes it.
fn commented_header(
    sample: &[Record],
    rows: &[&Record],
    width: usize,
    expected: &Expected,
) -> Option<Record> {
    let comment = sample.iter().find(|record| record.line + 1 == rows[0].line && record.comment)?;
    (comment.used() == width && header::odds(comment, 0, rows, expected) > header::DOUBT)
        .then(|| comment.clone())
}

fn check_certain(rows: &[&Record], expected: &Expected) -> Result<()> {
    if header::odds(rows[0], 0, &others(rows[0], rows), expected) < -header::DOUBT
        || rows[1..].iter().any(|row| row.same_cells(rows[0]))
    {
        return Ok(());
    }
    Err(error!(Ambiguous,
        "line " (rows[0].line.to_string()) " (" (listed_quoted(rows[0].iter(), 4))
        ") could be a header or a row; pass " [Header = true] " or " [Header = false]
    ))
}

/// A header one name short is R's only if the rows' first cells all differ. Otherwise it may be
/// any name that is missing.
fn check_row_names(header: &Record, rows: &[&Record]) -> Result<()> {
    let distinct: foldhash::HashSet<&str> = rows.iter().map(|row| row.get(0)).collect();
    let joined = rows.windows(2).filter(|pair| pair[1].line > pair[0].line + 1).count();
    let whole =
        |name: &&str| name.parse::<f64>().map_or(!is_number(name), |number| number.fract() == 0.0);
    if distinct.len() * (joined + 1) >= rows.len() && distinct.iter().all(whole) {
        return Ok(());
    }
    let line = header.line;
    let names = header.used();
    let cells = names + 1;
    Err(error!(Data,
        "line {line} has {names} names, but the rows have {cells} cells; add the missing name, or pass "
        [Skip = line] " with " [Names]
    ))
}
