//! Gives a table's columns their roles, and stores each value as the device will see it.

mod bind;
mod coarse;
mod folds;
mod labels;
mod numbers;
mod roles;
mod survey;
mod windows;

use std::path::{Path, PathBuf};

pub use bind::Purpose;
pub(crate) use folds::{Dependence, Fold};
use infer::{Input, InputType};

use crate::error::Result;
use crate::schema::{Schema, float_of};
use crate::table::{Expected, ReadOptions, Table};

/// The key of a missing value.
pub(crate) const MISSING: i32 = i32::MIN;
/// The class of a row that has none.
const NO_CLASS: u16 = u16::MAX;

/// What kind of answer a model gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// One of some classes.
    Classify,
    /// A number.
    Regress,
}

/// How rows are dealt out for validation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SplitBy {
    /// Shuffled, with each class spread evenly.
    Random,
    /// In whole stretches of time, taken from every class.
    Time,
}

/// How to cut a log into windows.
#[derive(Clone, Debug, Default)]
pub struct WindowOptions {
    /// Samples in a window.
    pub length: usize,
    /// Samples from one window to the next; by default, half a window.
    pub hop: Option<usize>,
    /// Sets of two or three channels whose magnitude is a further signal.
    pub magnitudes: Vec<Vec<String>>,
    /// How many of the latest predictions vote; by default, 1.
    pub vote: Option<u8>,
}

/// How to read a table, and what its columns are for. A column is a name, or a number from 1.
#[derive(Clone, Debug, Default)]
pub struct DataOptions {
    /// How to read the files.
    pub read: ReadOptions,
    /// What to predict; by default a column named class, label or target, else the last.
    pub target: Option<String>,
    /// The inputs; by default all columns but identifiers, dates and free text.
    pub features: Vec<String>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// Columns whose numbers are categories.
    pub categorical: Vec<String>,
    /// By default text, or at most 20 whole numbers, is classified.
    pub task: Option<Task>,
    /// The type that firmware passes in.
    pub input: InputType,
    /// A column whose values each stay on one side of every validation split.
    pub group: Option<String>,
    /// How to split for validation; by default, as the columns suggest.
    pub split: Option<SplitBy>,
    /// Learn from windows, not rows.
    pub window: Option<WindowOptions>,
}

/// A column that is not an input.
#[derive(Clone, Debug, serde::Serialize)]
pub struct LeftOut {
    /// Its name.
    pub name: String,
    /// Why it is left out.
    pub reason: &'static str,
}

/// The rows of a log that a window covers, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The first row.
    pub first: usize,
    /// The last row.
    pub last: usize,
    /// Whether the stream starts anew with this window.
    pub fresh: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Target {
    Classes(Vec<u16>),
    Values(Vec<f64>),
    /// The rows are only to be predicted.
    Absent,
}

impl Target {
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

    /// A row's class; 0 in regression.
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
    /// For each input, each row's [key](Input::key), category code or [`MISSING`].
    pub(crate) columns: Vec<Vec<i32>>,
    pub(crate) target: Target,
    pub(crate) dependence: Dependence,
    spans: Vec<Span>,
    left_out: Vec<LeftOut>,
    remarks: Vec<String>,
}

impl Dataset {
    /// Reads files to learn from, as one table. `-` is standard input.
    pub fn read(paths: &[impl AsRef<Path>], options: &DataOptions) -> Result<Self> {
        let table = Table::read(&owned(paths), &options.read, &options.expected())?;
        roles::assign(table, options)
    }

    /// Like [`read`](Self::read), for a file's contents.
    ///
    /// ```
    /// let data = trainer::Dataset::from_bytes(b"volts;state\n0,4;off\n3,1;on\n", &Default::default())?;
    /// assert_eq!(data.schema().classes(), ["off", "on"]);
    /// # Ok::<(), trainer::Error>(())
    /// ```
    pub fn from_bytes(bytes: &[u8], options: &DataOptions) -> Result<Self> {
        let mut table = Table::default();
        table.append(bytes, Path::new("the table"), &options.read, &options.expected())?;
        roles::assign(table, options)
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

    /// The columns that are not inputs.
    pub fn left_out(&self) -> &[LeftOut] {
        &self.left_out
    }

    /// What was guessed or decided while reading, a line each.
    pub fn remarks(&self) -> &[String] {
        &self.remarks
    }

    /// `"row"`, or `"window"`.
    pub fn row_noun(&self) -> &'static str {
        if self.schema.window.is_some() { "window" } else { "row" }
    }

    pub(crate) fn is_labelled(&self, row: usize) -> bool {
        !matches!(self.target, Target::Absent) && self.target.is_known(row)
    }

    pub(crate) fn all_labelled(&self) -> bool {
        (0..self.rows()).all(|row| self.is_labelled(row))
    }

    pub(crate) fn all_rows(&self) -> Vec<u32> {
        (0..self.rows() as u32).collect()
    }

    /// The number of classes; 0 for regression.
    pub(crate) fn classes(&self) -> usize {
        self.schema.classes().len()
    }

    pub(crate) fn is_categorical(&self, input: usize) -> bool {
        !self.schema.categories(input).is_empty()
    }

    /// A numeric input as a weighted sum sees it.
    pub(crate) fn fixed(&self, input: usize, row: u32, exponent: i8) -> Option<i32> {
        match self.columns[input][row as usize] {
            MISSING => None,
            key if self.schema.key_type() == InputType::F32 => float_of(key).fixed(exponent),
            key => key.fixed(exponent),
        }
    }

    /// Drops the rows that have no target, and says how many.
    fn drop_unlabelled(&mut self) {
        let kept: Vec<usize> = (0..self.rows()).filter(|&row| self.target.is_known(row)).collect();
        if kept.len() == self.rows() {
            return;
        }
        self.remarks.push(format!(
            "left out {} with no target",
            crate::text::counted(self.rows() - kept.len(), "row")
        ));
        for column in &mut self.columns {
            *column = kept.iter().map(|&row| column[row]).collect();
        }
        self.target = self.target.select(kept.iter().copied());
        self.dependence = self.dependence.select(&kept);
    }
}

impl DataOptions {
    fn expected(&self) -> Expected {
        let named = self
            .target
            .iter()
            .chain(&self.features)
            .chain(&self.ignore)
            .chain(&self.categorical)
            .chain(&self.group);
        Expected {
            target: self.target.clone(),
            names: named.filter(|name| name.parse::<usize>().is_err()).cloned().collect(),
            labels: Vec::new(),
        }
    }
}

fn owned(paths: &[impl AsRef<Path>]) -> Vec<PathBuf> {
    paths.iter().map(|path| path.as_ref().to_owned()).collect()
}
