//! Sorts out the lines above a table's rows: titles and banners, the header, and a row of units.

use super::columns::is_missing;
use super::{Layout, header};
use crate::support::error::{Result, error};
use crate::support::names::Lookup;
use crate::support::text::listed_quoted;
use crate::table::lines::undecodable;
use crate::table::number::is_number;
use crate::table::reading::is_reading;
use crate::table::record::{Kind, Record};
use crate::table::{Expected, ReadOptions};

#[derive(Debug, Default)]
pub(super) struct Top {
    /// Joined logs repeat these, as they do the header and the units.
    pub titles: Vec<Record>,
    header: Option<Record>,
    units: Option<Record>,
    /// Whether rows start with a row name that the header has no name for, as R writes them.
    row_names: bool,
    /// Rows start on this line, or later.
    pub first_line: usize,
}

fn filled(record: &Record) -> usize {
    record.iter().filter(|cell| !cell.is_empty()).count()
}

/// The records that are not copies of `first`, which a joined log's later headers would be.
fn others<'a>(first: &Record, records: &[&'a Record]) -> Vec<&'a Record> {
    records.iter().copied().filter(|record| !record.same_cells(first)).collect()
}

/// Whether it has a cell for each column, and not just a title with separators after it.
fn is_full(record: &Record, width: usize) -> bool {
    let is_sparse = filled(record) <= (width / 2).max(1) && record.used() < width;
    record.fits(width) && !is_sparse && !is_one_short(record, width)
}

fn is_one_short(record: &Record, width: usize) -> bool {
    width > 2 && record.used() + 1 == width && record.len() <= width
}

/// Whether it reads as a program's message, such as `Booting...`.
fn is_message(record: &Record) -> bool {
    let last = record.get(record.used().saturating_sub(1));
    let is_noise =
        record.undecodable && record.text.contains(|c: char| c.is_control() && c != '\t');
    is_noise || ["...", "!", ":"].iter().any(|end| last.ends_with(end))
}

/// The names in a header such as `A_X [mg] A_Y [mg]`, whose spaces are not the table's delimiter.
fn spaced_names(record: &Record) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for word in record.iter().flat_map(str::split_whitespace) {
        match names.last_mut().filter(|_| word.starts_with(['[', '('])) {
            Some(name) => name.extend([" ", word]),
            None => names.push(word.to_owned()),
        }
    }
    names
}

fn is_spaced_header(record: &Record, width: usize) -> bool {
    !record.fits(width) && record.text.contains(['[', '(']) && spaced_names(record).len() == width
}

impl Layout {
    /// A record's cells in the columns of readings.
    fn reading_cells<'a>(&self, record: &'a Record) -> impl Iterator<Item = &'a str> {
        let cells = self.columns.iter().zip(record.iter());
        cells.filter(|(column, _)| column.holds_readings()).map(|(_, cell)| cell)
    }

    /// Where the first whole row is. A cell that only starts like a number is a row's typo.
    fn first_row(&self, records: &[&Record]) -> Option<usize> {
        let starts_as_number =
            |cell: &str| cell.bytes().take(2).filter(u8::is_ascii_digit).count() == 2;
        records.iter().position(|record| {
            let cells = || self.reading_cells(record);
            record.kind == Kind::Cells
                && record.fits(self.width())
                && (cells().any(|cell| is_reading(cell) || starts_as_number(cell))
                    || filled(record) >= self.width().min(2)
                        && cells().all(|cell| is_missing(cell, &self.missing)))
        })
    }
}

impl Top {
    /// The top of a log whose rows name their own values.
    pub fn without_header(records: &[&Record], layout: &Layout) -> Self {
        let above = &records[..layout.first_row(records).unwrap_or(0)];
        Self { titles: titles_of_log(above), ..Self::default() }
    }

    /// `records` are those of the `sample` that have cells.
    pub fn find(
        sample: &[Record],
        records: &[&Record],
        layout: &Layout,
        options: &ReadOptions,
        expected: &Expected,
    ) -> Result<Self> {
        let width = layout.width();
        let has_readings = layout.columns.iter().any(|column| column.holds_readings());
        let first_row = layout.first_row(records).filter(|_| has_readings).unwrap_or(0);
        let (above, rows) = records.split_at(first_row);
        let units = units(above, width, expected).filter(|_| options.header != Some(false));
        let above = &above[..above.len() - usize::from(units.is_some())];

        let mut top = if layout.is_log {
            Self::of_log(above, rows, width, options, expected)?
        } else {
            Self::of_table(&[above, rows].concat(), width, options, expected)?
        };
        top.units = units.cloned();
        if top.header.is_none() && options.header.is_none() {
            let rows: Vec<_> =
                records.iter().copied().filter(|row| row.line >= top.first_line).collect();
            top.header = commented_header(sample, &rows, width, expected);
            if top.header.is_none() {
                check_is_row(&rows, expected)?;
            }
        }
        Ok(top)
    }

    /// In a log, the header is the last line that has a name for each column. Messages may lie on
    /// both sides of it.
    fn of_log(
        above: &[&Record],
        rows: &[&Record],
        width: usize,
        options: &ReadOptions,
        expected: &Expected,
    ) -> Result<Self> {
        let is_header = |(place, record): (usize, &&Record)| {
            let is_last = place + 1 == above.len();
            let has_plain_names = !record.iter().any(|cell| cell.contains([':', '=']));
            let has_numbers = record.iter().any(is_number);
            let is_wide_enough =
                is_full(record, width) || is_last && is_one_short(record, width) && !has_numbers;
            !is_message(record)
                && (is_last || has_plain_names)
                && (is_wide_enough || is_spaced_header(record, width))
        };
        let header =
            above.iter().enumerate().rposition(is_header).filter(|_| options.header != Some(false));
        let Some(place) = header else {
            let top = Self::of_table(rows, width, options, expected)?;
            let titles = if top.header.is_some() {
                above.iter().copied().cloned().collect()
            } else {
                titles_of_log(above)
            };
            return Ok(Self { titles: [titles, top.titles].concat(), ..top });
        };
        let header = above[place];
        let row_names = !is_spaced_header(header, width) && is_one_short(header, width);
        if row_names {
            check_row_names(header, &others(header, rows))?;
        }
        let titles = above.iter().filter(|record| record.line < header.line || !has_digits(record));
        Ok(Self {
            titles: titles.filter(|record| record.line != header.line).copied().cloned().collect(),
            header: Some(header.clone()),
            units: None,
            row_names,
            first_line: header.line + 1,
        })
    }

    /// In other tables, the header is the first line that is as wide as the table, or the one before.
    fn of_table(
        records: &[&Record],
        width: usize,
        options: &ReadOptions,
        expected: &Expected,
    ) -> Result<Self> {
        let is_header = |at: usize, offset| {
            let below = others(records[at], &records[at + 1..]);
            header::odds(records[at], offset, &below, expected) > header::DOUBT
        };
        let start = records.iter().position(|record| is_full(record, width)).unwrap_or(0);
        let last_title = if options.skip.is_some() { 0 } else { start };
        let row_names = start.checked_sub(1).filter(|&at| {
            at <= last_title
                && is_one_short(records[at], width)
                && options.header != Some(false)
                && is_header(at, 1)
                && !is_header(start, 0)
        });
        if let Some(at) = row_names {
            check_row_names(records[at], &others(records[at], &records[at + 1..]))?;
        }
        let has_header = options.header.unwrap_or_else(|| is_header(last_title, 0));
        let header = row_names.or(has_header.then_some(last_title));

        let titles =
            header.unwrap_or_else(|| count_titles(&records[..last_title], width, expected));
        let line = records[titles].line;
        if row_names.is_none() && !records[titles].fits(width) {
            return Err(error!(Data,
                "line {line} does not fit the rows below it, which have {width} cells; mend it, drop it with "
                [Skip = line] ", or name the " [Delimiter]
            ));
        }
        Ok(Self {
            titles: records[..titles].iter().copied().cloned().collect(),
            header: header.map(|at| records[at].clone()),
            units: None,
            row_names: row_names.is_some(),
            first_line: line + usize::from(header.is_some()),
        })
    }

    /// The header's names.
    pub fn names(&self, width: usize) -> Result<Option<Vec<String>>> {
        let Some(header) = &self.header else { return Ok(None) };
        if header.undecodable {
            return Err(undecodable(header.line));
        }
        if is_spaced_header(header, width) {
            return Ok(Some(spaced_names(header)));
        }
        let names = self.row_names.then_some("row_name").into_iter().chain(header.iter());
        Ok(Some(names.chain(std::iter::repeat("")).take(width).map(str::to_owned).collect()))
    }

    /// Whether a record is the header or the row of units, or repeats one of them.
    pub fn is_header(&self, record: &Record) -> bool {
        self.header.iter().chain(&self.units).any(|above| above.same_cells(record))
    }

    pub fn is_title(&self, record: &Record) -> bool {
        self.titles.iter().any(|title| title.same_cells(record))
    }

    pub fn has(&self, record: &Record) -> bool {
        self.is_header(record) || self.is_title(record)
    }

    /// What was found, in words.
    pub fn details(&self) -> impl Iterator<Item = String> {
        let header = self.header.iter().map(|header| format!("header on line {}", header.line));
        let units = self.units.iter().map(|units| format!("units on line {}", units.line));
        header.chain(units).chain(self.row_names.then(|| "row names first".to_owned()))
    }
}

fn has_digits(record: &Record) -> bool {
    record.text.contains(|c: char| c.is_ascii_digit())
}

/// The lines above a log's first row, but for a last one that is the end of a row.
fn titles_of_log(above: &[&Record]) -> Vec<Record> {
    let is_numbers =
        |record: &&&Record| record.iter().all(|cell| cell.is_empty() || is_reading(cell));
    let is_end_of_row = |record: &&Record| {
        let starts_with_word =
            record.get(0).bytes().take_while(u8::is_ascii_alphabetic).count() >= 3;
        has_digits(record) && !starts_with_word
    };
    let torn = above.iter().rev().take_while(is_numbers).count();
    let torn = torn.max(above.last().filter(|last| is_end_of_row(last)).iter().count());
    above[..above.len() - torn].iter().copied().cloned().collect()
}

/// With no header below them, only lines of plain words are titles. Others may be rows.
fn count_titles(records: &[&Record], width: usize, expected: &Expected) -> usize {
    let names = Lookup::new(&expected.names);
    let is_title = |record: &&&Record| {
        (filled(record) == 1 || record.len() * 2 <= width)
            && !record.iter().any(|cell| is_number(cell) || names.find(cell).is_some())
    };
    records.iter().take_while(is_title).count()
}

/// The last of the lines above the rows, if it gives the units of a header just before it.
fn units<'a>(above: &[&'a Record], width: usize, expected: &Expected) -> Option<&'a Record> {
    let &[.., header, units] = above else { return None };
    let names = Lookup::new(&expected.names);
    let cells = || units.iter().take(width);
    let different: foldhash::HashSet<&str> = cells().collect();
    let has_sign = |cell: &str| {
        cell.starts_with(['[', '(']) || cell.contains(['/', '%', '°', '^']) && cell.len() < 9
    };
    let is_shorter = width > 1
        && cells().all(|cell| cell.len() <= 4)
        && header.iter().all(|name| !name.contains(' '));
    let are_units = different.len() < width || cells().any(has_sign) || is_shorter;
    let is_pair = units.line == header.line + 1 && is_full(header, width) && units.fits(width);
    let has_names = cells().any(|cell| names.find(cell).is_some());
    (is_pair && are_units && !has_names && !is_message(header) && !is_message(units))
        .then_some(units)
}

/// The comment just above the rows, if it has a name for each column, as NumPy writes it.
fn commented_header(
    sample: &[Record],
    rows: &[&Record],
    width: usize,
    expected: &Expected,
) -> Option<Record> {
    let is_just_above =
        |record: &&Record| record.line + 1 == rows[0].line && record.kind == Kind::Comment;
    let comment = sample.iter().find(is_just_above)?;
    (comment.used() == width && header::odds(comment, 0, rows, expected) > header::DOUBT)
        .then(|| comment.clone())
}

fn check_is_row(rows: &[&Record], expected: &Expected) -> Result<()> {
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
