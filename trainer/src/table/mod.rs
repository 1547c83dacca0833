//! Turns files, or columns in memory, into a [`Table`]: named columns of numbers and words.
//!
//! Each file in `formats` yields records. `layout` finds the header and the rows among them, and
//! `load` stores their cells.

mod column;
pub(crate) mod date;
mod fields;
mod filenames;
mod formats;
mod layout;
mod lines;
mod load;
mod memory;
pub(crate) mod missing;
mod number;

use std::path::PathBuf;

pub(crate) use column::{Cell, Column};
pub use memory::Values;
pub(crate) use number::with_unit;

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
    /// The spellings of a missing value, besides an empty cell.
    pub missing: Option<Vec<String>>,
    /// An encoding's WHATWG label, such as `gbk`. The default is UTF-8, or what a byte-order mark says.
    pub encoding: Option<String>,
    /// A spreadsheet's sheet, by name or by number from 1.
    pub sheet: Option<String>,
    /// Names for the columns.
    pub names: Option<Vec<String>>,
    /// Adds a column `label` that holds each file's name.
    pub label_from_filename: bool,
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
}

/// The names that make a column the target by default.
const TARGET_NAMES: [&str; 3] = ["class", "label", "target"];

/// The last column with one of the [`TARGET_NAMES`], or else the last of all.
pub(crate) fn default_target(names: &[String]) -> usize {
    let named = names.iter().rposition(|name| TARGET_NAMES.contains(&canonical(name).as_str()));
    named.unwrap_or(names.len().saturating_sub(1))
}

/// A run of rows that lie on consecutive lines of one file.
#[derive(Clone, Debug)]
struct Run {
    row: usize,
    file: usize,
    line: usize,
}

/// Named columns of numbers and words, which have no roles yet.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub(crate) names: Vec<String>,
    /// False where the names are made up.
    pub(crate) named: bool,
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: usize,
    /// Rows that follow a blank line, a repeated header or the start of a file.
    pub(crate) breaks: Vec<usize>,
    /// How each file was read.
    pub(crate) remarks: Vec<Remark>,
    /// Empty, like `runs`, in a table that was made in memory.
    files: Vec<PathBuf>,
    runs: Vec<Run>,
}

impl Table {
    /// Where a row came from, for a message.
    pub(crate) fn place(&self, row: usize) -> String {
        match self.runs[..self.runs.partition_point(|run| run.row <= row)].last() {
            Some(run) => {
                format!("{}, line {}", self.files[run.file].display(), run.line + row - run.row)
            }
            None => format!("row {}", row + 1),
        }
    }

    /// Where the table came from, for a message.
    pub(crate) fn source(&self) -> String {
        if self.files.is_empty() {
            return "the table".to_owned();
        }
        listed(self.files.iter().map(|file| file.display()), 3)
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

    /// Like [`find`](Self::find), for several columns.
    pub(crate) fn find_all(&self, wanted: &[String]) -> Result<Vec<usize>> {
        wanted.iter().map(|name| self.find(name)).collect()
    }

    pub(crate) fn check_has_rows(&self) -> Result<()> {
        if self.rows == 0 { Err(error!(Data, "{} holds no rows", self.source())) } else { Ok(()) }
    }
}
