//! Stores a text file's records in a table, one batch after another.

use super::formats::Text;
use super::layout::{ColumnLayout, Layout, Line, RowFilter};
use super::lines::undecodable;
use super::record::{Record, Records};
use super::strays::{self, Fault, Stray};
use super::{Cell, Column, Expected, ReadOptions, Table};
use crate::support::error::Result;
use crate::support::message::message;
use crate::support::names::Lookup;

/// Overwrites `batch` with the next records: about as many as the cache holds, or as have arrived.
/// At the end there are none.
pub(super) fn read_batch(records: &mut dyn Records, batch: &mut Vec<Record>) -> Result<()> {
    let mut count = 0;
    let mut bytes = 0;
    while bytes < 1 << 18 && (count == 0 || !records.must_wait()) {
        batch.resize_with(batch.len().max(count + 1), Record::default);
        if !records.read(&mut batch[count])? {
            break;
        }
        bytes += 64 + batch[count].text.len() + 8 * batch[count].len();
        count += 1;
    }
    batch.truncate(count);
    Ok(())
}

/// Fills in each record's numbers.
pub(super) fn parse_batch(columns: &[ColumnLayout], batch: &mut [Record]) {
    for Record { text, cells, numbers, .. } in batch {
        let parse = |(column, cell): (&ColumnLayout, &std::ops::Range<usize>)| {
            column.parse(&text[cell.clone()])
        };
        numbers.clear();
        numbers.extend(columns.iter().zip(&*cells).map(parse));
    }
}

/// What is needed to store a text file's records, one batch after another.
pub(super) struct Storer {
    layout: Layout,
    pub filter: RowFilter,
    /// For each of the table's columns, its cell in a record.
    cell_of: Vec<usize>,
    /// The numbers that stand for a missing value.
    missing: Vec<f64>,
    /// The file's last row so far.
    last_row: Record,
    /// In a log whose rows end with their label, the table's column for it.
    label: Option<usize>,
}

impl Storer {
    /// Readies the table for a file's rows. Gives its records too, and those already read.
    pub fn new<'a>(
        table: &mut Table,
        text: Text<'a>,
        options: &ReadOptions,
        expected: &Expected,
    ) -> Result<(Self, Box<dyn Records + 'a>, Vec<Record>)> {
        let Text { records, sample, layout, missing: own_missing, details } = text;
        let cell_of =
            table.match_columns(layout.names.as_deref(), &layout.columns, options, expected)?;
        table.missing = table.missing.or(own_missing);
        table.last_file().details = details;
        let missing = options.missing_numbers();
        let target = expected.target_among(&table.names);
        let ends_with_label = layout.is_log && cell_of[target] + 1 == layout.width();
        let label = (ends_with_label && expected.reads_labels()).then_some(target);
        let storer = Self {
            layout,
            filter: RowFilter::default(),
            cell_of,
            missing,
            last_row: Record::default(),
            label,
        };
        Ok((storer, records, sample))
    }

    /// How each of a record's cells is [parsed](parse_batch).
    pub fn columns(&self) -> &[ColumnLayout] {
        &self.layout.columns
    }

    /// Stores a parsed batch's rows and notes its stray lines. The records stay in `batch`, to be reused.
    pub fn store(&mut self, table: &mut Table, batch: &mut Vec<Record>) -> Result<()> {
        let mut lines = self.filter.lines(batch, &self.layout);
        self.find_cut_labels(table, &mut lines);
        let mut rows = Vec::with_capacity(lines.len());
        for (record, line) in &lines {
            match *line {
                Line::Stray(fault) => {
                    table.strays.push(Stray::new(table.files.len() - 1, table.rows, record, fault))
                }
                Line::Row { .. } if record.undecodable => return Err(undecodable(record.line)),
                Line::Row { starts } => {
                    table.count_row(record, starts)?;
                    rows.push(record);
                }
            }
        }
        let fill = |(column, &cell): (&mut Column, &usize)| {
            rows.iter().try_for_each(|record| {
                let number = record.numbers[cell];
                let pushed = column.push(
                    number,
                    if number.is_nan() { record.get(cell) } else { "" },
                    &self.missing,
                );
                pushed.map_err(|error| {
                    error.at(format_args!("line {}, column {}", record.line, cell + 1))
                })
            })
        };
        table.columns.iter_mut().zip(&self.cell_of).try_for_each(fill)?;
        if let Some(&last) = rows.last() {
            self.last_row.clone_from(last);
        }
        batch.extend(lines.into_iter().map(|(record, _)| record));
        Ok(())
    }

    /// Refuses the stray lines from this one on, unless they are the few that a log may have.
    /// `rows` are the file's, if they are all known.
    pub fn check_strays(
        &self,
        table: &Table,
        first: usize,
        rows: Option<std::ops::Range<usize>>,
        strict: bool,
    ) -> Result<()> {
        let strays = &table.strays[first..];
        if strict {
            let why = message!([Strict] " leaves no line out");
            return table.refuse_strays(strays.iter(), why).map_or(Ok(()), Err);
        }
        if !self.layout.is_log {
            return table.check_has_no_strays(first);
        }
        if rows.is_some_and(|rows| strays::are_common(strays, rows)) {
            return table
                .refuse_strays_among_rows(first, "A log may lose one line in twenty at most");
        }
        Ok(())
    }

    /// Finds the rows whose label a reboot cut short, or ran into a banner. Such a label occurs once,
    /// starts as the two before it do, and is followed by a break.
    fn find_cut_labels(&self, table: &Table, lines: &mut [(Record, Line)]) {
        let Some(target) = self.label else { return };
        let cell = self.cell_of[target];
        for at in 2..lines.len().saturating_sub(1) {
            let label = |at: usize| lines[at].0.get(cell);
            let before_break = matches!(
                (lines[at].1, lines[at + 1].1),
                (Line::Row { starts: false }, Line::Stray(_) | Line::Row { starts: true })
            );
            if before_break
                && lines[at].0.numbers[cell].is_nan()
                && label(at - 2) == label(at - 1)
                && label(at).chars().next() == label(at - 1).chars().next()
                && (0..lines.len()).filter(|&other| label(other) == label(at)).nth(1).is_none()
                && !table.columns[target].words.contains(label(at))
            {
                lines[at].1 = Line::Stray(Fault::CutLabel);
            }
        }
    }

    /// Takes the last row back if its label is new, and is the start of another label.
    pub fn drop_cut_label(&self, table: &mut Table, expected: &Expected) {
        let rows = table.last_file().first_row..table.rows;
        let Some(target) = self.label.filter(|_| rows.len() >= 8) else { return };
        let column = &table.columns[target];
        let text = self.last_row.get(self.cell_of[target]);
        let last = column.get(rows.end - 1);
        let continues = |whole: &str| whole.len() > text.len() && whole.starts_with(text);
        let is_cut = match (last, column.get(rows.end - 2)) {
            (Cell::Word(word), _) => {
                word + 1 == column.words.len() && column.words.iter().any(|word| continues(word))
            }
            // A class that is a number lasts for several rows.
            (Cell::Number(_), before) => {
                before == column.get(rows.end - 3) && continues(&column.spelling(before))
            }
        };
        let is_new = || (0..rows.end - 1).rev().all(|row| column.get(row) != last);
        if is_cut
            && !text.is_empty()
            && Lookup::new(&expected.labels).find(text).is_none()
            && is_new()
        {
            table.pop_row();
            if let Cell::Word(word) = last {
                table.columns[target].words.truncate(word);
            }
            table.strays.push(Stray::new(
                table.files.len() - 1,
                table.rows,
                &self.last_row,
                Fault::CutLabel,
            ));
        }
    }
}
