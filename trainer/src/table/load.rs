//! Stores the records of one or more files in a table.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::fields::{Record, Records};
use super::formats::Source;
use super::layout::RowFilter;
use super::{Column, Decimal, Expected, ReadOptions, Run, Table, default_target, number};
use crate::support::error::{Error, Result, error};
use crate::support::limits;
use crate::support::names::{self, Lookup};
use crate::support::remark::Remark;
use crate::support::text::{counted, listed_quoted, quoted};

/// Overwrites `batch` with the next records: about as many as the cache holds, or none at the end.
fn read_batch(records: &mut dyn Records, batch: &mut Vec<Record>) -> Result<()> {
    let mut count = 0;
    let mut bytes = 0;
    while bytes < 1 << 18 {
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

impl Table {
    /// Reads files as one table. `-` is standard input.
    pub(crate) fn read_files(
        paths: &[PathBuf],
        options: &ReadOptions,
        expected: &Expected,
    ) -> Result<Self> {
        let mut table = Self::default();
        let mut starts = Vec::new();
        for path in paths {
            starts.push(table.rows);
            if path == Path::new("-") {
                let stdin = BufReader::with_capacity(1 << 16, std::io::stdin());
                table.append(stdin, Path::new("standard input"), options, expected)?;
            } else {
                let file = std::fs::File::open(path).map_err(Error::io(path))?;
                table.append(BufReader::with_capacity(1 << 16, file), path, options, expected)?;
            }
        }
        table.check_has_rows()?;
        if options.label_from_filename {
            table.add_file_labels(&starts, expected)?;
        }
        Ok(table)
    }

    /// Adds the rows of one file.
    pub(crate) fn append(
        &mut self,
        bytes: impl BufRead + Send,
        path: &Path,
        options: &ReadOptions,
        expected: &Expected,
    ) -> Result<()> {
        self.files.push(path.to_owned());
        let attempt = || {
            let mut source = Source::open(bytes, options, expected)?;
            let order = self.match_columns(&mut source, options, expected)?;
            let before = self.rows;
            self.store(&mut source, &order, options)?;
            self.remarks.push(Remark::Read {
                file: path.to_owned(),
                rows: self.rows - before,
                columns: order.len(),
                details: source.details,
            });
            Ok(())
        };
        attempt().map_err(|error: Error| error.in_file(path))
    }

    /// For each of the file's columns, the table's column that it goes into.
    fn match_columns(
        &mut self,
        source: &mut Source,
        options: &ReadOptions,
        expected: &Expected,
    ) -> Result<Vec<usize>> {
        let width = source.layout.width;
        if let Some(given) = &options.names {
            if given.len() != width {
                return Err(
                    error!(Data, [Names] " gives " (counted(given.len(), "name")) ", but the rows have " (counted(width, "cell"))
                    ),
                );
            }
            source.names = Some(names::unique_names(given.iter().map(String::as_str)));
        }
        if self.columns.is_empty() {
            self.named = source.names.is_some();
            self.names = source
                .names
                .clone()
                .unwrap_or_else(|| (0..width).map(names::made_up_name).collect());
            self.columns = vec![Column::default(); width];
            let target =
                expected.target.as_ref().and_then(|target| names::find_column(&self.names, target));
            self.columns[target.unwrap_or_else(|| default_target(&self.names))].widen();
        }
        let first = self.files[0].display();
        if width != self.columns.len() {
            return Err(error!(
                Data,
                "it has {}, but {first} has {}; files read together need the same columns",
                counted(width, "column"),
                self.columns.len()
            ));
        }
        let mut order: Vec<usize> = (0..width).collect();
        if let Some(names) = source.names.as_ref().filter(|_| self.named) {
            let lookup = Lookup::new(&self.names);
            let mut taken = vec![false; width];
            for (place, name) in order.iter_mut().zip(names) {
                let found =
                    lookup.find(name).filter(|&index| !std::mem::replace(&mut taken[index], true));
                *place = found.ok_or_else(|| {
                    error!(
                        Data,
                        "its column {} is not among those of {first}: {}",
                        quoted(name),
                        listed_quoted(&self.names, 20)
                    )
                })?;
            }
        }
        for (index, &place) in order.iter().enumerate() {
            self.columns[place].decimal = source.decimals[index];
            self.columns[place].nominal |= source.nominal.get(index) == Some(&true);
        }
        Ok(order)
    }

    /// Stores the rows, and notes what else it meets among them.
    fn store(&mut self, source: &mut Source, order: &[usize], options: &ReadOptions) -> Result<()> {
        let missing =
            options.missing.iter().flatten().filter_map(|word| number::parse(word, Decimal::Point));
        let missing: Vec<f64> = missing.collect();
        let mut cell_of = vec![0; order.len()];
        order.iter().enumerate().for_each(|(cell, &column)| cell_of[column] = cell);
        let mut filter = RowFilter::default();
        let mut batch = std::mem::take(&mut source.sample);
        let mut next = Vec::new();
        let mut more = true;
        while more {
            let rows = filter.rows(&mut batch, &source.layout);
            for (record, after_gap) in &rows {
                self.count_row(record, order.len(), *after_gap)?;
            }
            // One batch is parsed, a column to a thread, while the next is read.
            let parse = |(column, &cell): (&mut Column, &usize)| {
                rows.iter().try_for_each(|(record, _)| {
                    column.push(record.get(cell), &missing).map_err(|error| {
                        error.at(format_args!("line {}, column {}", record.line, cell + 1))
                    })
                })
            };
            let columns = self.columns.par_iter_mut().zip(&cell_of);
            let (read, parsed) = rayon::join(
                || read_batch(&mut *source.records, &mut next),
                || columns.map(parse).find_first(Result::is_err),
            );
            parsed.unwrap_or(Ok(())).and(read)?;
            more = !next.is_empty();
            batch.extend(rows.into_iter().map(|row| row.0));
            std::mem::swap(&mut batch, &mut next);
        }
        source.details.extend(filter.notes());
        Ok(())
    }

    /// Counts a row in, if it has the right number of cells.
    fn count_row(&mut self, record: &Record, width: usize, after_gap: bool) -> Result<()> {
        let file = self.files.len() - 1;
        let line = record.line;
        let used = record.used();
        if used > width || record.len() < width {
            let advice = if used > width {
                "quote a cell that holds the separator"
            } else {
                "complete or remove the line"
            };
            let cells = counted(used.max(record.len().min(width)), "cell");
            return Err(error!(
                Data,
                "line {line} has {cells}, but the other rows have {width}; {advice}"
            ));
        }
        limits::ROWS.check(self.rows + 1).and(limits::CELLS.check((self.rows + 1) * width))?;
        self.breaks.extend(after_gap.then_some(self.rows));
        if self
            .runs
            .last()
            .is_none_or(|run| run.file != file || run.line + self.rows - run.row != line)
        {
            self.runs.push(Run { row: self.rows, file, line });
        }
        self.rows += 1;
        Ok(())
    }

    /// Adds a column that names each row's file.
    fn add_file_labels(&mut self, starts: &[usize], expected: &Expected) -> Result<()> {
        let mut column = Column::default();
        column.nominal = true;
        for (file, label) in
            super::filenames::labels(&self.files, &expected.labels).iter().enumerate()
        {
            (starts[file]..*starts.get(file + 1).unwrap_or(&self.rows))
                .try_for_each(|_| column.push(label, &[]))?;
        }
        self.columns.push(column);
        self.names = names::unique_names(self.names.iter().map(String::as_str).chain(["label"]));
        Ok(())
    }
}
