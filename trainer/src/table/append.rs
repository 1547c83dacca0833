//! Adds one open file's rows to a table.

use std::path::Path;

use super::formats::{Signal, Source, Text};
use super::layout::ColumnLayout;
use super::record::Record;
use super::storer::{Storer, parse_batch, read_batch};
use super::{Column, Declared, Expected, File, ReadOptions, Table, relay};
use crate::support::error::{Error, Result, error};
use crate::support::limits;
use crate::support::remark::Remark;

/// After this many stray lines, a file is judged before it has been read to its end.
const MANY_STRAYS: usize = 10_000;

impl Table {
    pub(super) fn append(
        &mut self,
        source: Source,
        path: &Path,
        options: &ReadOptions,
        expected: &Expected,
    ) -> Result<()> {
        self.start_file(path);
        match source {
            Source::Signal(signal) => {
                self.append_signal(signal, options, expected).map_err(|error| error.in_file(path))
            }
            Source::Text(text) => self.append_text(*text, path, options, expected),
        }
    }

    pub(super) fn start_file(&mut self, path: &Path) {
        self.files.push(File { path: path.to_owned(), first_row: self.rows, ..File::default() });
    }

    pub(super) fn last_file(&mut self) -> &mut File {
        self.files.last_mut().expect("a file was started")
    }

    fn append_text(
        &mut self,
        text: Text,
        path: &Path,
        options: &ReadOptions,
        expected: &Expected,
    ) -> Result<()> {
        let in_file = |error: Error| error.in_file(path);
        let first_row = self.rows;
        let first_stray = self.strays.len();
        let (mut storer, mut records, mut sample) =
            Storer::new(self, text, options, expected).map_err(in_file)?;
        let columns = storer.columns().to_vec();
        let parse = |batch: &mut [Record]| parse_batch(&columns, batch);
        let mut next_check = first_stray + MANY_STRAYS;
        let mut store = |batch: &mut Vec<Record>| {
            if self.strays.len() > next_check && !batch.is_empty() {
                next_check = 2 * self.strays.len();
                let rows = Some(first_row..self.rows);
                storer.check_strays(self, first_stray, rows, options.strict)?;
            }
            storer.store(self, batch).map_err(in_file)
        };
        parse(&mut sample);
        store(&mut sample)?;
        relay::run(|batch| read_batch(&mut *records, batch).map_err(in_file), parse, store)?;
        storer.drop_cut_label(self, expected);
        let rows = (!expected.is_live).then_some(first_row..self.rows);
        storer.check_strays(self, first_stray, rows, options.strict)?;
        self.last_file().skipped = storer.filter.counts();
        let total = |(word, line)| Remark::TotalSkipped { file: path.to_owned(), word, line };
        self.remarks.extend(storer.filter.totals().map(total));
        Ok(())
    }

    fn append_signal(
        &mut self,
        signal: Signal,
        options: &ReadOptions,
        expected: &Expected,
    ) -> Result<()> {
        let Signal { format, names, channels, rate, mut values } = signal;
        if let Some(first) =
            self.files.first().filter(|first| first.rate.is_some() && first.details[0] != format)
        {
            return Err(error!(
                Data,
                "it is {format}, but {} is {}, so their values do not compare; convert one of them",
                first.path.display(),
                first.details[0]
            ));
        }
        let layout =
            vec![ColumnLayout { declared: Declared::Signal, ..ColumnLayout::default() }; channels];
        let cell_of = self.match_columns(names.as_deref(), &layout, options, expected)?;
        self.last_file().rate = Some(rate);
        self.last_file().details = vec![format];
        let missing = options.missing_numbers();
        let mut sample = Record::default();
        loop {
            sample.numbers.clear();
            values
                .by_ref()
                .take(channels)
                .try_for_each(|value| value.map(|value| sample.numbers.push(value)))?;
            if sample.numbers.len() < channels {
                return Ok(());
            }
            sample.line += 1;
            self.count_row(&sample, sample.line == 1)?;
            for (column, &cell) in self.columns.iter_mut().zip(&cell_of) {
                column.push(sample.numbers[cell], "", &missing)?;
            }
        }
    }

    /// Counts a row in, before its cells are stored.
    pub(super) fn count_row(&mut self, record: &Record, starts: bool) -> Result<()> {
        limits::ROWS
            .check(self.rows + 1)
            .and(limits::CELLS.check((self.rows + 1) * self.columns.len()))?;
        self.breaks.extend(starts.then_some(self.rows));
        self.lines.push(self.rows, record.line);
        if let Some(stamp) = record.stamp {
            self.stamps.resize(self.rows, f64::NAN);
            self.stamps.push(stamp);
        }
        self.weighted_rows += usize::from(record.weight.is_some_and(|weight| weight != 1.0));
        self.rows += 1;
        Ok(())
    }

    pub(super) fn pop_row(&mut self) {
        self.rows -= 1;
        self.columns.iter_mut().for_each(Column::pop);
        self.stamps.truncate(self.rows);
        self.breaks.pop_if(|row| *row == self.rows);
    }
}
