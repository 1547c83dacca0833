//! What was guessed or decided on the way, and that the user should know.

use std::path::PathBuf;

use super::message::{Message, message};
use super::text::{counted, listed_quoted, quoted};

/// Something that the user should know, though it is no error. [`message`](Self::message) puts it
/// into words.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text explains its fields")]
pub enum Remark {
    /// A file was read. `details` name its format, its header and what was skipped.
    Read { file: PathBuf, rows: usize, columns: usize, details: Vec<String> },
    /// A number was given as a spelling of missing, which the model does not store.
    MissingNumberNotStored { number: String },
    /// A word such as `NA` occurs among classes or categories, and counts as missing.
    WordIsMissing { column: String, word: String, cells: usize },
    /// Some spellings differ only in letter case or spacing. They are one label if `merged`.
    Spellings { column: String, spellings: Vec<String>, merged: bool },
    /// A column has whole numbers that an `f32` must round.
    NeedsI32 { column: String },
    /// An input holds dates or times, which the model gets as seconds.
    DatesAsSeconds { column: String },
    /// Rows were left out, since they have no target.
    RowsWithoutTarget { rows: usize },
    /// A log was cut into windows.
    CutIntoWindows { samples: usize, windows: usize },
    /// Validation keeps each value of this column on one side.
    SplitByGroup { column: String },
    /// Validation keeps each file or capture on one side.
    SplitByRecording,
    /// Validation holds out stretches of time, since this column is a time in order.
    SplitByTime { column: String },
    /// Validation holds out stretches of time, since this column has too few groups.
    TooFewGroups { column: String },
    /// Columns were matched to the model's inputs by position, and this one was left over.
    TargetByPosition { column: String },
    /// A model without names has its class numbers matched to the table's classes in order.
    ClassesByOrder { numbers: Vec<String>, classes: Vec<String> },
    /// An input has categories that the model has never seen.
    UnseenCategories { column: String, categories: Vec<String>, cells: usize },
    /// The target has classes that the model has never seen.
    UnseenClasses { classes: Vec<String>, rows: usize },
}

impl Remark {
    /// The remark in words.
    pub fn message(&self) -> Message {
        let overrides = message!("; " [Split = "random"] " overrides");
        let by_time =
            || message!("so validation tests on whole stretches of time (" [Split = "time"] ")");
        match self {
            Self::Read { file, rows, columns, details } => message!(
                "read {}: {} of {}, {}",
                file.display(),
                counted(*rows, "row"),
                counted(*columns, "column"),
                details.join(", ")
            ),
            Self::MissingNumberNotStored { number } => message!(
                "the model does not know that {number} means missing: pass " [Missing]
                " whenever it is given data, and NaN in firmware"
            ),
            Self::WordIsMissing { column, word, cells } => message!(
                "in " (quoted(column)) ", " (quoted(word)) " (" (counted(*cells, "cell"))
                ") is taken as missing; if it is a real value, pass " [Missing = ""]
            ),
            Self::Spellings { column, spellings, merged } => message!(
                "in {}, spellings such as {} are {}",
                quoted(column),
                listed_quoted(spellings, 3),
                if *merged { "taken as one" } else { "kept apart, since each is in regular use" }
            ),
            Self::NeedsI32 { column } => message!(
                (quoted(column)) " has whole numbers that an f32 must round; " [Input = "i32"]
                " keeps them exact"
            ),
            Self::DatesAsSeconds { column } => message!(
                "{} is given to the model as seconds since 1970, or since midnight",
                quoted(column)
            ),
            Self::RowsWithoutTarget { rows } => {
                message!("left out {} with no target", counted(*rows, "row"))
            }
            Self::CutIntoWindows { samples, windows } => {
                message!("cut {} into {}", counted(*samples, "sample"), counted(*windows, "window"))
            }
            Self::SplitByGroup { column } => message!(
                (quoted(column)) " names a subject or recording, so each stays on one side of "
                "every validation split (" [Group] ")" (overrides)
            ),
            Self::SplitByRecording => {
                message!("each file or capture stays on one side of every validation split")
            }
            Self::SplitByTime { column } => {
                message!((quoted(column)) " is an ordered time, " (by_time()) (overrides))
            }
            Self::TooFewGroups { column } => message!(
                (quoted(column)) " names too few subjects or recordings to hold some out, "
                (by_time()) (overrides)
            ),
            Self::TargetByPosition { column } => message!(
                "the model's inputs are matched by position, and " (quoted(column))
                " is taken as the target; " [Target] " names another"
            ),
            Self::ClassesByOrder { numbers, classes } => message!(
                "the model has no names, so its classes {} are taken as {}",
                listed_quoted(numbers, 8),
                listed_quoted(classes, 8)
            ),
            Self::UnseenCategories { column, categories, cells } => message!(
                "in {}, the model has never seen {} ({}); they go the way of a missing value",
                quoted(column),
                listed_quoted(categories, 5),
                counted(*cells, "cell")
            ),
            Self::UnseenClasses { classes, rows } => message!(
                "the model has never seen the class {} ({}); those rows count as mistakes",
                listed_quoted(classes, 5),
                counted(*rows, "row")
            ),
        }
    }
}

impl std::fmt::Display for Remark {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.message().fmt(f)
    }
}
