//! Gives a table's columns their roles, and stores each value as the device will see it.
//!
//! To learn from a table, `guess` makes a [`Plan`] and `encode` carries it out. To run a model on
//! one, `bind` follows the model's schema instead.

mod bind;
mod coarse;
mod copies;
mod cutter;
mod encode;
mod events;
mod folds;
mod guess;
mod labels;
mod like;
mod likeness;
mod log;
mod magnitudes;
mod normal;
mod numbers;
mod options;
mod origins;
mod pool;
mod ranges;
pub(crate) mod route;
mod scaling;
mod source;
mod subjects;
#[cfg(test)]
mod tests;
mod timing;
mod weights;
mod windows;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use bind::{Feed, Purpose};
pub(crate) use events::Occurrences;
pub(crate) use folds::{Dependence, Fold};
pub use guess::{ColumnPlan, Encoding, Plan, Reason, Role};
pub use options::{DataOptions, SplitBy, WindowOptions};
pub(crate) use source::{Choice, Source};

use crate::model::key::MISSING;
use crate::model::{Column, Schema, Task};
use crate::support::error::Result;
use crate::support::hash::{self, InputHash};
use crate::support::remark::Remark;
use crate::support::text::counted;
use crate::table::{Table, reading};

/// The class of a row that has none.
const NO_CLASS: u16 = u16::MAX;

/// The rows of a log that a window covers, counted from 0. A torn line counts as a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The first row.
    pub first: usize,
    /// The last row.
    pub last: usize,
    /// Whether the stream starts anew with this window.
    pub fresh: bool,
    /// Whether it lies between two hops, where the device gives no answer. Such a window ends an
    /// event that no other does. It is learned from, but not scored. So is the copy of an event.
    pub extra: bool,
}

/// Each row's target.
#[derive(Clone, Debug)]
pub(crate) enum TargetValues {
    Classes(Vec<u16>),
    Values(Vec<f64>),
    /// The rows are only to be predicted.
    Absent,
}

impl TargetValues {
    /// From each row's class number, or [`MISSING`].
    fn of_codes(codes: Vec<i32>) -> Self {
        let class = |code| if code == MISSING { NO_CLASS } else { code as u16 };
        Self::Classes(codes.into_iter().map(class).collect())
    }

    fn is_known(&self, row: usize) -> bool {
        match self {
            Self::Classes(classes) => classes[row] != NO_CLASS,
            Self::Values(values) => !values[row].is_nan(),
            Self::Absent => true,
        }
    }

    fn select(&self, rows: impl Iterator<Item = usize>) -> Self {
        match self {
            Self::Classes(classes) => Self::Classes(rows.map(|row| classes[row]).collect()),
            Self::Values(values) => Self::Values(rows.map(|row| values[row]).collect()),
            Self::Absent => Self::Absent,
        }
    }

    /// A row's class. In regression, all rows count as class 0.
    #[inline]
    pub fn class(&self, row: u32) -> usize {
        if let Self::Classes(classes) = self { classes[row as usize].into() } else { 0 }
    }

    /// A row's value, or the number of its class.
    #[inline]
    pub fn value(&self, row: u32) -> f64 {
        if let Self::Values(values) = self { values[row as usize] } else { self.class(row) as f64 }
    }
}

/// Rows to learn from, to score or to predict.
#[derive(Clone, Debug)]
pub struct Dataset {
    pub(crate) schema: Schema,
    /// For each input, each row's [key](crate::model::key), category code or [`MISSING`].
    pub(crate) columns: Vec<Vec<i32>>,
    pub(crate) target: TargetValues,
    pub(crate) dependence: Dependence,
    /// For each row, the first with the same inputs. Empty unless many rows were copied.
    originals: Vec<u32>,
    /// The least and the greatest value of each column of numbers, in rows to learn from.
    pub(crate) ranges: Vec<Option<[f32; 2]>>,
    /// The files that rows to learn from were read from.
    pub(crate) files: Vec<PathBuf>,
    /// Whether their windows start anew at each change of label.
    pub(crate) split_at_labels: bool,
    spans: Vec<Span>,
    /// Whose each window is.
    pub(crate) subjects: subjects::Subjects,
    /// The log that windows to learn from were cut from.
    pub(crate) source: Option<Source>,
    /// For a model of events, the event that each window is for.
    pub(crate) occurrences: Option<Arc<Occurrences>>,
    /// How much a row of each class counts, as the user gave it. Empty if all count 1.
    pub(crate) class_weights: Vec<f32>,
    /// How much each row counts, as the user gave it. Empty if all count the same.
    pub(crate) weights: Vec<f32>,
    lost_rows: Vec<usize>,
    /// `None` in rows that were read for a model.
    plan: Option<Plan>,
    pub(crate) remarks: Vec<Remark>,
}

impl Dataset {
    /// Independent rows, with nothing to remark on.
    fn new(schema: Schema, columns: Vec<Vec<i32>>, target: TargetValues) -> Self {
        Self {
            schema,
            columns,
            target,
            dependence: Dependence::None,
            originals: Vec::new(),
            ranges: Vec::new(),
            files: Vec::new(),
            split_at_labels: false,
            spans: Vec::new(),
            subjects: Default::default(),
            source: None,
            occurrences: None,
            class_weights: Vec::new(),
            weights: Vec::new(),
            lost_rows: Vec::new(),
            plan: None,
            remarks: Vec::new(),
        }
    }

    /// Rows to learn from, made of a table in memory. See [`Table::from_columns`].
    pub fn from_table(mut table: Table, options: &DataOptions) -> Result<Self> {
        if let Some(earlier) = &options.like {
            let (plan, options) = like::plan(earlier, &mut table, &options.filled_from(earlier))?;
            return encode::encode(table, plan, &options);
        }
        let for_anomalies =
            options.anomalies.then(|| options.for_anomalies(&mut table)).transpose()?;
        let options = for_anomalies.as_ref().unwrap_or(options);
        let plan = Plan::guess(&table, options)?;
        encode::encode(table, plan, options)
    }

    /// Reads files, and the data files in folders, as one table to learn from. `-` is standard input.
    pub fn read(paths: &[impl AsRef<Path>], options: &DataOptions) -> Result<Self> {
        let filled = options.like.as_ref().map(|earlier| options.filled_from(earlier));
        let options = filled.as_ref().unwrap_or(options);
        let of_paths = options.anomalies.then(|| options.with_labels_in(paths)).transpose()?;
        let options = of_paths.as_ref().unwrap_or(options);
        let table = Table::read_files(&owned(paths), &options.read, &options.expected_to_learn())?;
        Self::from_table(table, options)
    }

    /// Like [`read`](Self::read), for a file's contents.
    ///
    /// ```
    /// let data = trainer::Dataset::from_bytes(b"volts;state\n0,4;off\n3,1;on\n", &Default::default())?;
    /// assert_eq!(data.schema().classes(), ["off", "on"]);
    /// # Ok::<(), trainer::Error>(())
    /// ```
    pub fn from_bytes(bytes: &[u8], options: &DataOptions) -> Result<Self> {
        let table = Table::read_bytes(
            bytes,
            Path::new("the table"),
            &options.read,
            &options.expected_to_learn(),
        )?;
        Self::from_table(table, options)
    }

    /// Rows to predict, each of which has a key for each of the trees' inputs.
    pub(crate) fn of_rows(schema: &Schema, rows: &[Vec<i32>]) -> Self {
        let column = |input: usize| rows.iter().map(|row| row[input]).collect();
        Self::new(schema.clone(), (0..schema.inputs()).map(column).collect(), TargetValues::Absent)
    }

    /// The hash of the names and the values that are learned from. It is the same on every machine.
    pub fn hash(&self) -> InputHash {
        let data = self.source.as_ref().map_or(self, |source| &source.log.samples);
        InputHash::Data(hash::of(|take| {
            take(&data.schema.fingerprint().to_le_bytes());
            for keys in &data.columns {
                take(Vec::from_iter(keys.iter().map(|key| key.to_le_bytes())).as_flattened());
            }
            let targets = (0..data.rows() as u32).map(|row| data.target.value(row).to_le_bytes());
            take(Vec::from_iter(targets).as_flattened());
            take(Vec::from_iter(data.weights.iter().map(|it| it.to_le_bytes())).as_flattened());
        }))
    }

    /// The inputs and the target.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The number of rows, or of windows.
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, Vec::len)
    }

    /// Where each window lies in the log; empty for plain rows.
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    /// For each torn line or message that was left out, how many rows come before it.
    pub fn lost_rows(&self) -> &[usize] {
        &self.lost_rows
    }

    /// Each column's role, and the reason for it. Rows that were read for a model have no plan.
    pub fn plan(&self) -> Option<&Plan> {
        self.plan.as_ref()
    }

    /// The columns that are neither the target nor inputs.
    pub fn left_out(&self) -> impl Iterator<Item = &ColumnPlan> {
        self.plan.iter().flat_map(Plan::left_out)
    }

    /// What was guessed or decided while reading.
    pub fn remarks(&self) -> &[Remark] {
        &self.remarks
    }

    /// `"row"`, or `"window"`.
    pub fn row_noun(&self) -> &'static str {
        if self.schema.window.is_some() { "window" } else { "row" }
    }

    pub(crate) fn is_labelled(&self, row: usize) -> bool {
        !matches!(self.target, TargetValues::Absent) && self.target.is_known(row)
    }

    /// Whether the device answers this row, and the truth is known.
    pub(crate) fn is_scored(&self, row: usize) -> bool {
        self.is_labelled(row) && self.spans.get(row).is_none_or(|span| !span.extra)
    }

    /// How many of these rows are scored, or how many events they are of, in words.
    pub(crate) fn count_scored(&self, rows: &[u32]) -> String {
        let Some(occurrences) = &self.occurrences else {
            return counted(
                rows.iter().filter(|&&row| self.is_scored(row as usize)).count(),
                self.row_noun(),
            );
        };
        let runs =
            foldhash::HashSet::from_iter(rows.iter().map(|&row| occurrences.of_rows[row as usize]));
        counted(
            runs.into_iter().filter(|&run| occurrences.runs[run as usize].class.is_some()).count(),
            "event",
        )
    }

    /// How many of these rows each class has. In regression, all are one class.
    pub(crate) fn class_rows(&self, rows: &[u32]) -> Vec<usize> {
        let mut counts = vec![0; self.strata()];
        rows.iter().for_each(|&row| counts[self.target.class(row)] += 1);
        counts
    }

    pub(crate) fn all_rows(&self) -> Vec<u32> {
        (0..self.rows() as u32).collect()
    }

    pub(crate) fn task(&self) -> Task {
        self.schema.task()
    }

    /// The number of classes.
    pub(crate) fn classes(&self) -> usize {
        self.schema.classes().len()
    }

    /// How many values [`TargetValues::class`] can give: the classes, or 1 in regression.
    pub(crate) fn strata(&self) -> usize {
        self.classes().max(1)
    }

    pub(crate) fn is_categorical(&self, input: usize) -> bool {
        !self.schema.categories(input).is_empty()
    }

    /// Turns each number that marks a missing value into [`MISSING`], before any windows are cut.
    pub(crate) fn replace_markers(&mut self) {
        let columns = self.columns.iter_mut().zip(&self.schema.columns);
        for (keys, _) in columns.filter(|(_, column)| column.labels.is_empty()) {
            for &marker in &self.schema.missing.markers {
                keys.iter_mut().filter(|key| **key == marker).for_each(|key| *key = MISSING);
            }
        }
    }

    /// The keys of one sample after another. A missing value repeats the last, or else the first known one.
    fn filled_samples(&self) -> Vec<i32> {
        let first =
            |column: &Vec<i32>| column.iter().copied().find(|&key| key != MISSING).unwrap_or(0);
        let mut last = Vec::from_iter(self.columns.iter().map(first));
        let mut samples = Vec::with_capacity(self.rows() * last.len());
        for row in 0..self.rows() {
            for (column, last) in self.columns.iter().zip(&mut last) {
                *last = if column[row] == MISSING { *last } else { column[row] };
            }
            samples.extend(&last);
        }
        samples
    }

    fn remark_on_unlabelled(&mut self) {
        let rows = (0..self.rows()).filter(|&row| !self.target.is_known(row)).count();
        self.remarks.extend((rows > 0).then_some(Remark::RowsWithoutTarget { rows }));
    }

    /// Drops the rows that have no target. Gives the rows that are kept.
    fn drop_unlabelled(&mut self) -> Vec<usize> {
        let kept: Vec<usize> = (0..self.rows()).filter(|&row| self.target.is_known(row)).collect();
        if kept.len() == self.rows() {
            return kept;
        }
        for column in &mut self.columns {
            *column = kept.iter().map(|&row| column[row]).collect();
        }
        self.target = self.target.select(kept.iter().copied());
        self.weights = self.select_weights(&kept);
        kept
    }
}

/// Refuses stray lines if some input is text. Numbers and `true` or `false` are not.
fn check_strays(table: &Table, inputs: &[Column]) -> Result<()> {
    let is_text = |label: &String| label.parse::<f64>().is_err() && reading::level(label).is_none();
    let has_text = inputs.iter().any(|input| input.labels.iter().any(is_text));
    if has_text { table.check_has_no_strays(0) } else { Ok(()) }
}

fn owned(paths: &[impl AsRef<Path>]) -> Vec<PathBuf> {
    paths.iter().map(|path| path.as_ref().to_owned()).collect()
}
