//! Turns files, or columns in memory, into a [`Table`]: named columns of numbers and words.
//!
//! Each file in `formats` yields records. `layout` finds the header and the rows among them, and
//! `append` stores their cells. `load` does that for files and folders, and `live` for a pipe.

mod append;
mod column;
pub(crate) mod date;
mod fields;
mod formats;
mod layout;
mod line_numbers;
mod lines;
pub(crate) mod live;
mod load;
mod matching;
mod memory;
pub(crate) mod missing;
mod number;
mod path_labels;
mod paths;
pub(crate) mod reading;
mod record;
mod relay;
mod storer;
mod strays;

use std::ops::Range;
use std::path::{Path, PathBuf};

pub(crate) use column::{Cell, Column, Declared, Identity};
pub use memory::Values;
pub(crate) use path_labels::MOST_NUMBERED_CLASSES;
pub use paths::classes_in_paths;

use crate::support::error::{Result, error};
use crate::support::message::message;
use crate::support::names::{self, canonical};
use crate::support::remark::Remark;
use crate::support::text::{listed, listed_quoted, quoted};

/// What separates the cells of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delimiter {
    /// One ASCII character.
    Byte(u8),
    /// A run of spaces and tabs.
    Spaces,
}

/// The mark before a number's fraction. The other one may separate thousands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Decimal {
    /// `1,234.5`
    #[default]
    Point,
    /// `1.234,5`
    Comma,
}

/// How to read files. Whatever is `None` is worked out from each file.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// What separates cells.
    pub delimiter: Option<Delimiter>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// Whether the first row names the columns.
    pub header: Option<bool>,
    /// Lines to drop from the top of each file.
    pub skip: Option<usize>,
    /// The spellings of a missing value, besides an empty cell. A model that is trained on the table
    /// remembers them, and takes the numbers among them as missing on the device too.
    pub missing: Option<Vec<String>>,
    /// An encoding's WHATWG label, such as `gbk`. The default is UTF-8, or what a byte-order mark says.
    pub encoding: Option<String>,
    /// A spreadsheet's sheet, by name or by number from 1.
    pub sheet: Option<String>,
    /// Names for the columns.
    pub names: Option<Vec<String>>,
    /// Adds a column `label` that holds the class in each file's path. A folder of files with no
    /// labels gets one anyway.
    pub label_from_filename: bool,
    /// Says where in each path the class and the group are, as `{group}_{label}*` does.
    pub label_pattern: Option<String>,
    /// Refuses a log's banners, messages and torn lines, in place of leaving them out.
    pub strict: bool,
}

impl ReadOptions {
    /// The numbers among the spellings of a missing value.
    pub(crate) fn missing_numbers(&self) -> Vec<f64> {
        missing::numbers_among(self.missing.as_deref().unwrap_or_default())
    }
}

/// What the caller knows of a table before it is read.
#[derive(Debug, Default)]
pub(crate) struct Expected {
    /// The target, which is kept at full precision.
    pub target: Option<String>,
    /// Column names. A first row that holds them is a header.
    pub names: Vec<String>,
    /// Categories and classes. A first row that holds them is data.
    pub labels: Vec<String>,
    /// The classes alone.
    pub classes: Vec<String>,
    /// Columns whose cells may be anything, and are kept as they are written.
    pub as_written: Vec<String>,
    /// Columns in which even a number is a word.
    pub as_words: Vec<String>,
    pub wants: Labels,
    /// Whether the job makes no sense without classes, so that those of several files may be in their paths.
    pub needs_classes: bool,
    /// Whether the lines arrive as they are made.
    pub is_live: bool,
}

/// What the rows' labels are wanted for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Labels {
    #[default]
    ToLearn,
    ToScore,
    /// The rows are to learn from, and all are normal.
    Absent,
    Unused,
}

impl Expected {
    fn reads_labels(&self) -> bool {
        matches!(self.wants, Labels::ToLearn | Labels::ToScore)
    }

    /// The column that is likely to be the target.
    fn target_among(&self, names: &[String]) -> usize {
        let given = self.target.as_ref().and_then(|target| names::find_column(names, target));
        given.unwrap_or_else(|| default_target(names))
    }
}

/// The names that make a column the target by default.
pub(crate) const TARGET_NAMES: [&str; 3] = ["class", "label", "target"];

/// The last column with one of the [`TARGET_NAMES`].
fn named_target(names: &[String]) -> Option<usize> {
    names.iter().rposition(|name| TARGET_NAMES.contains(&canonical(name).as_str()))
}

/// The column that is named as a target, or else the last.
pub(crate) fn default_target(names: &[String]) -> usize {
    named_target(names).unwrap_or(names.len().saturating_sub(1))
}

/// One of the files that a table was read from.
#[derive(Clone, Debug, Default)]
struct File {
    path: PathBuf,
    first_row: usize,
    /// Samples a second, if its format says.
    rate: Option<f64>,
    /// The number of the group that its path names.
    group: Option<u32>,
    /// That group's name.
    group_name: String,
    /// Its format and its header, in words.
    details: Vec<String>,
    /// Its comment lines, and its empty rows.
    skipped: [usize; 2],
}

/// Named columns of numbers and words, which have no roles yet.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub(crate) names: Vec<String>,
    /// False where the names are made up.
    pub(crate) named: bool,
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: usize,
    /// The first row of each recording: those that follow a blank line, a repeated header or the start of a file.
    pub(crate) breaks: Vec<usize>,
    /// How each file was read.
    pub(crate) remarks: Vec<Remark>,
    /// The time before each line of a serial log, in seconds. It may end before the rows do.
    pub(crate) stamps: Vec<f64>,
    /// The column that holds the classes in the files' paths.
    pub(crate) path_classes: Option<usize>,
    /// Whether some of its files were found in a folder.
    pub(crate) has_folder: bool,
    /// The format's one spelling of a missing label, if it has its own.
    pub(crate) missing: Option<&'static str>,
    /// Empty in a table that was made in memory.
    files: Vec<File>,
    lines: line_numbers::LineNumbers,
    strays: Vec<strays::Stray>,
    weighted_rows: usize,
}

impl Table {
    /// Where a row came from, for a message.
    pub(crate) fn place(&self, row: usize) -> String {
        let file = self.files[..self.files.partition_point(|file| file.first_row <= row)].last();
        match file.zip(self.lines.of(row)) {
            Some((file, sample)) if file.rate.is_some() => {
                format!("{}, sample {sample}", file.path.display())
            }
            Some((file, line)) => format!("{}, line {line}", file.path.display()),
            None => format!("row {}", row + 1),
        }
    }

    /// Each file's rows. A table that was made in memory counts as one file.
    pub(crate) fn file_rows(&self) -> impl Iterator<Item = Range<usize>> {
        let start = |file: usize| self.files.get(file).map_or(self.rows, |file| file.first_row);
        (0..self.files.len().max(1))
            .map(move |file| if file == 0 { 0 } else { start(file) }..start(file + 1))
    }

    /// The files that it was read from.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| file.path.as_path())
    }

    /// Each file, with its samples a second if its format says.
    pub(crate) fn declared_rates(&self) -> impl Iterator<Item = (&Path, Option<f64>)> {
        let in_memory = self.files.is_empty().then_some((Path::new("the table"), None));
        self.files.iter().map(|file| (file.path.as_path(), file.rate)).chain(in_memory)
    }

    pub(crate) fn has_path_groups(&self) -> bool {
        self.files.first().is_some_and(|file| file.group.is_some())
    }

    /// Each row's group, if the files' paths name them.
    pub(crate) fn path_groups(&self) -> Option<Vec<u32>> {
        let groups = self.files.iter().zip(self.file_rows());
        let groups = groups
            .flat_map(|(file, rows)| std::iter::repeat_n(file.group.unwrap_or(0), rows.len()));
        self.has_path_groups().then(|| groups.collect())
    }

    /// Each file's group if its path names one, or else its path.
    pub(crate) fn file_names(&self) -> impl Iterator<Item = String> {
        self.files.iter().map(|file| match file.group {
            Some(_) => file.group_name.clone(),
            None => file.path.display().to_string(),
        })
    }

    /// Where the table came from, for a message.
    pub(crate) fn source(&self) -> String {
        if self.files.is_empty() {
            return "the table".to_owned();
        }
        listed(self.files.iter().map(|file| file.path.display()), 3)
    }

    /// The column that a user means by a name, or by a number from 1.
    pub(crate) fn find(&self, wanted: &str) -> Result<usize> {
        names::find_column(&self.names, wanted).ok_or_else(|| {
            let count = self.names.len();
            let advice = match self.named {
                true => message!("its columns are {}", listed_quoted(&self.names, 30)),
                false => message!(
                    "it has no header, so give a number from 1 to {count}, or name its columns with "
                    [Names]
                ),
            };
            error!(UnknownColumn, "{} has no column {}", self.source(), quoted(wanted)).advise(advice)
        })
    }

    pub(crate) fn find_if_given(&self, wanted: &Option<String>) -> Result<Option<usize>> {
        wanted.as_ref().map(|name| self.find(name)).transpose()
    }

    /// The places of some columns, each of which is given by its name or by its number from 1.
    pub fn find_all(&self, wanted: &[String]) -> Result<Vec<usize>> {
        wanted.iter().map(|name| self.find(name)).collect()
    }

    /// The last column that is named as labels are.
    pub(crate) fn named_target(&self) -> Option<usize> {
        named_target(&self.names)
    }

    pub(crate) fn check_has_rows(&self) -> Result<()> {
        if self.rows == 0 { Err(error!(Data, "{} holds no rows", self.source())) } else { Ok(()) }
    }
}
