//! Opens each file, and stores its records in the table.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::arff::Arff;
use super::delimited::Delimited;
use super::fields::{Record, Records};
use super::label::{self, Lookup};
use super::layout::{Layout, SAMPLE};
use super::lines::Lines;
use super::{Column, Decimal, Delimiter, Expected, ReadOptions, Run, Table, number};
use crate::error::{Error, Result, bad_data};
use crate::limits;
use crate::text::{counted, listed, quoted};

/// An open file, and what has been worked out about it.
struct Source<'a> {
    records: Box<dyn Records + 'a>,
    sample: Vec<Record>,
    layout: Layout,
    names: Option<Vec<String>>,
    nominal: Vec<bool>,
    decimals: Vec<Decimal>,
    note: Vec<String>,
}

impl<'a> Source<'a> {
    fn open(
        mut bytes: impl BufRead + Send + 'a,
        options: &ReadOptions,
        expected: &Expected,
    ) -> Result<Self> {
        let start = bytes.fill_buf().map_err(|error| bad_data!("{error}"))?;
        if start.starts_with(b"PK\x03\x04") || start.starts_with(b"\xd0\xcf\x11\xe0") {
            return Self::spreadsheet(bytes, options, expected);
        }
        for (magic, format) in [
            (&b"\x1f\x8b"[..], "gzip archive"),
            (b"PAR1", "Parquet file"),
            (b"TLT\x01", "model file"),
        ] {
            if start.starts_with(magic) {
                return Err(bad_data!(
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
                names: Some(label::unique_names(arff.names.iter().map(String::as_str))),
                nominal: arff.nominal.clone(),
                records: Box::new(arff),
                sample: Vec::new(),
                layout: Layout { width, ..Layout::default() },
                decimals: vec![Decimal::Point; width],
                note: vec!["ARFF".to_owned()],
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
        let sheet =
            super::sheet::Sheet::open(bytes, options.sheet.as_deref(), options.skip.unwrap_or(0))?;
        let format = format!("sheet {}", quoted(&sheet.name));
        Self::sniff(Box::new(sheet), None, format, options, expected)
    }

    #[cfg(not(feature = "spreadsheets"))]
    fn spreadsheet(_: impl BufRead, _: &ReadOptions, _: &Expected) -> Result<Self> {
        Err(bad_data!(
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
        let (mut rows, mut cells) = (0, 0);
        while rows < SAMPLE && (cells < 200_000 || rows < 8) && records.read(&mut record)? {
            let is_row = !record.comment && record.used() > 0;
            limits::COLUMNS
                .check(record.used())
                .map_err(|error| bad_data!("line {}: {error}", record.line))?;
            if is_row {
                (rows, cells) = (rows + 1, cells + record.len());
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

        let mut note = vec![format];
        note.extend(decimals.contains(&Decimal::Comma).then(|| "decimal comma".to_owned()));
        note.push(
            layout
                .header
                .as_ref()
                .map_or("no header".to_owned(), |header| format!("header on line {}", header.line)),
        );
        note.extend(layout.row_names.then(|| "row names first".to_owned()));
        note.extend(
            (!layout.titles.is_empty())
                .then(|| format!("{} skipped", counted(layout.titles.len(), "title line"))),
        );
        let names = layout.header.as_ref().map(|header| {
            let names = layout.row_names.then_some("row_name").into_iter().chain(header.iter());
            label::unique_names(names.chain(std::iter::repeat("")).take(layout.width))
        });
        Ok(Self { records, sample, layout, names, nominal: Vec::new(), decimals, note })
    }
}

impl Table {
    /// Reads files as one table. `-` is standard input.
    pub fn read(paths: &[PathBuf], options: &ReadOptions, expected: &Expected) -> Result<Self> {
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
        if table.rows == 0 {
            return Err(bad_data!(
                "{} holds no rows",
                if paths.is_empty() { "the table".to_owned() } else { table.source() }
            ));
        }
        if options.label_from_filename {
            table.add_file_labels(&starts, expected)?;
        }
        Ok(table)
    }

    /// Adds the rows of one file.
    pub fn append(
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
            let comments = self.store(&mut source, &order, options)?;
            source.note.extend(
                (comments > 0).then(|| format!("{} skipped", counted(comments, "comment line"))),
            );
            let size = format!(
                "{} of {}",
                counted(self.rows - before, "row"),
                counted(order.len(), "column")
            );
            self.notes.push(format!("read {}: {size}, {}", path.display(), source.note.join(", ")));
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
                return Err(bad_data!(
                    "--names gives {}, but the rows have {}",
                    counted(given.len(), "name"),
                    counted(width, "cell")
                ));
            }
            source.names = Some(label::unique_names(given.iter().map(String::as_str)));
        }
        if self.columns.is_empty() {
            self.named = source.names.is_some();
            self.names = source
                .names
                .clone()
                .unwrap_or_else(|| (0..width).map(label::made_up_name).collect());
            self.columns = vec![Column::default(); width];
            let target =
                expected.target.as_ref().and_then(|target| label::find_column(&self.names, target));
            self.columns[target.unwrap_or_else(|| label::default_target(&self.names))].widen();
        }
        let first = self.files[0].display();
        if width != self.columns.len() {
            return Err(bad_data!(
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
                    bad_data!(
                        "its column {} is not among those of {first}: {}",
                        quoted(name),
                        listed(self.names.iter().map(|name| quoted(name)), 20)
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

    /// Stores the rows, and counts the comments among them.
    fn store(
        &mut self,
        source: &mut Source,
        order: &[usize],
        options: &ReadOptions,
    ) -> Result<usize> {
        let missing: Vec<f64> = options
            .missing
            .iter()
            .flatten()
            .filter_map(|word| number::parse(word, Decimal::Point))
            .collect();
        let (file, width) = (self.files.len() - 1, order.len());
        let (mut comments, mut broken) = (0, true);
        let mut sample = std::mem::take(&mut source.sample).into_iter();
        let mut record = Record::default();
        loop {
            match sample.next() {
                Some(sampled) => record = sampled,
                None if source.records.read(&mut record)? => {}
                None => return Ok(comments),
            }
            let (line, used) = (record.line, record.used());
            if record.comment {
                comments += 1;
                continue;
            }
            if used == 0 || source.layout.repeats(&record) {
                broken = true;
                continue;
            }
            if used > width || record.len() < width {
                let advice = if used > width {
                    "quote a cell that holds the separator"
                } else {
                    "complete or remove the line"
                };
                return Err(bad_data!(
                    "line {line} has {}, but the other rows have {width}; {advice}",
                    counted(used.max(record.len().min(width)), "cell")
                ));
            }
            limits::ROWS.check(self.rows + 1).and(limits::CELLS.check((self.rows + 1) * width))?;
            for (index, (cell, &place)) in record.iter().zip(order).enumerate() {
                self.columns[place]
                    .push(cell, &missing)
                    .map_err(|error| bad_data!("line {line}, column {}: {error}", index + 1))?;
            }
            if std::mem::take(&mut broken) {
                self.breaks.push(self.rows);
            }
            if self
                .runs
                .last()
                .is_none_or(|run| run.file != file || run.line + self.rows - run.row != line)
            {
                self.runs.push(Run { row: self.rows, file, line });
            }
            self.rows += 1;
        }
    }

    /// Adds a column of the files' names: a model's class where one ends the name, else the name
    /// without the words that all the files start with.
    fn add_file_labels(&mut self, starts: &[usize], expected: &Expected) -> Result<()> {
        let stems: Vec<String> = self
            .files
            .iter()
            .map(|file| file.file_stem().unwrap_or_default().to_string_lossy().into_owned())
            .collect();
        let word_starts = |stem: &str| -> Vec<usize> {
            let after_marks = stem.match_indices(['_', '-', ' ', '.']).map(|(at, _)| at + 1);
            std::iter::once(0).chain(after_marks).filter(|&at| at < stem.len()).collect()
        };
        let shared = |&at: &usize| {
            stems.iter().all(|stem| stem.len() > at && stem.starts_with(&stems[0][..at]))
        };
        let differ = stems.iter().any(|stem| *stem != stems[0]);
        let common =
            word_starts(&stems[0]).into_iter().rfind(shared).filter(|_| differ).unwrap_or(0);
        let known = Lookup::new(&expected.labels);
        let mut column = Column::default();
        column.nominal = true;
        for (file, stem) in stems.iter().enumerate() {
            let from = word_starts(stem)
                .into_iter()
                .find(|&at| known.find(&stem[at..]).is_some())
                .unwrap_or(common);
            for _ in starts[file]..*starts.get(file + 1).unwrap_or(&self.rows) {
                column.push(&stem[from..], &[])?;
            }
        }
        self.columns.push(column);
        self.names = label::unique_names(self.names.iter().map(String::as_str).chain(["label"]));
        Ok(())
    }
}
