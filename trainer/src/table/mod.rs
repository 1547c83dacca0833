//! Reads files into a [`Table`]: columns of numbers and words, with no roles yet.
//!
//! Text, ARFF and spreadsheets each yield records. `layout` finds where the table starts among
//! them, and `load` stores the cells.

mod arff;
mod column;
mod date;
mod delimited;
mod fields;
mod filenames;
mod header;
pub(crate) mod label;
mod layout;
mod lines;
mod load;
mod number;
#[cfg(feature = "spreadsheets")]
mod sheet;
mod sieve;
mod source;

use std::path::PathBuf;

pub(crate) use column::{Cell, Column};
pub(crate) use date::seconds as date_seconds;
pub(crate) use number::with_unit;

use crate::error::{Result, bad_data};
use crate::text::{listed, quoted};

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

/// A run of rows that lie on consecutive lines of one file.
#[derive(Debug)]
struct Run {
    row: usize,
    file: usize,
    line: usize,
}

/// The cells of one or more files.
#[derive(Debug, Default)]
pub(crate) struct Table {
    pub names: Vec<String>,
    /// False where the names are made up.
    pub named: bool,
    pub columns: Vec<Column>,
    pub rows: usize,
    /// Rows that follow a blank line, a repeated header or the start of a file.
    pub breaks: Vec<usize>,
    /// How each file was read, a line each.
    pub notes: Vec<String>,
    files: Vec<PathBuf>,
    runs: Vec<Run>,
}

impl Table {
    /// The file and line of a row, for a message.
    pub fn place(&self, row: usize) -> String {
        let run = &self.runs[self.runs.partition_point(|run| run.row <= row) - 1];
        format!("{}, line {}", self.files[run.file].display(), run.line + row - run.row)
    }

    /// The files, for a message.
    pub fn source(&self) -> String {
        listed(self.files.iter().map(|file| file.display()), 3)
    }

    /// The column that a user means by a name, or by a number from 1.
    pub fn find(&self, wanted: &str) -> Result<usize> {
        label::find_column(&self.names, wanted).ok_or_else(|| {
            let known = match self.named {
                true => format!("its columns are {}", listed(self.names.iter().map(|name| quoted(name)), 30)),
                false => format!("it has no header, so give a number from 1 to {}, or name its columns with --names", self.names.len()),
            };
            bad_data!("{} has no column {}; {known}", self.source(), quoted(wanted))
        })
    }
}
