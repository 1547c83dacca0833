//! The outcome of guessing, as a plain value.

use std::fmt;

use crate::dataset::labels::LabelRules;
use crate::model::Task;
use crate::support::message::{Message, Setting, message};
use crate::support::text::printable;

/// How an input's cells become the numbers that the device gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// As they are.
    Number,
    /// As the code of each category.
    Category,
    /// Dates as seconds since 1970, and times as seconds since midnight.
    Seconds,
}

/// What a column is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is predicted.
    Target(Task),
    /// The model reads it.
    Input(Encoding),
    /// The model does not see it.
    LeftOut,
}

/// Why a column has its role.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The user named it in this setting.
    Given(Setting),
    /// The user listed the inputs, and it is not among them.
    NotListed,
    /// The earlier model, which this one is to replace, does not have it as an input.
    NotInEarlierModel,
    /// It is named class, label or target, or else it is the last column.
    UsualTarget,
    /// Nothing speaks against it as an input.
    Measurement,
    /// It holds the class in each file's path.
    FromPaths,
    /// The class comes from the files' paths, and it repeats that class or is named as a label.
    OtherLabel,
    /// It tells subjects or recordings apart.
    Group,
    /// It holds dates or times.
    Time,
    /// It has no value in any row.
    Empty,
    /// It counts the rows.
    RowNumber,
    /// It is named as an identifier, or nearly all its values differ.
    Identifier,
    /// It holds sentences.
    FreeText,
    /// It holds categories, which cannot be a window's channel.
    NotANumber,
}

impl Reason {
    /// The reason in a few words.
    pub fn message(self) -> Message {
        match self {
            Self::Given(setting) => Message::setting(setting, None),
            Self::NotListed => message!("not in "[Features]),
            Self::NotInEarlierModel => message!("not an input of the model of "[Like]),
            Self::UsualTarget => "named as a target, or the last column".into(),
            Self::Measurement => "a measurement".into(),
            Self::FromPaths => "from the files' paths".into(),
            Self::OtherLabel => "another label".into(),
            Self::Group => "names the group".into(),
            Self::Time => "date or time".into(),
            Self::Empty => "empty".into(),
            Self::RowNumber => "row number".into(),
            Self::Identifier => "identifier".into(),
            Self::FreeText => "free text".into(),
            Self::NotANumber => "not a number".into(),
        }
    }
}

/// One column's role, and the reason for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColumnPlan {
    /// The column's name.
    pub name: String,
    /// What it is for.
    pub role: Role,
    /// Why.
    pub reason: Reason,
}

/// Which rows validation keeps together. Each number is a column's place in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::dataset) enum SplitPlan {
    /// None, as the user asked: rows are shuffled.
    Shuffled,
    /// No column says. The files and the values decide.
    Open,
    /// Those of each group, as the user asked.
    GivenGroup,
    /// Those of each group if there are groups enough, and else stretches of rows.
    GuessedGroup(usize),
    /// Stretches of time: by this column, or else in the order of the rows.
    GivenTime(Option<usize>),
    /// Stretches of rows, since a time is in order: this column, or else the stamps before the lines.
    GuessedTime(Option<usize>),
}

/// What each column of a table is for. `Display` gives a line for each column.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub(in crate::dataset) columns: Vec<ColumnPlan>,
    /// The inputs' places in the table and their encodings, in the model's order.
    pub(in crate::dataset) inputs: Vec<(usize, Encoding)>,
    pub(in crate::dataset) target: usize,
    pub(in crate::dataset) task: Task,
    /// The columns that tell subjects or recordings apart. Validation goes by the first, which may
    /// be an input too.
    pub(in crate::dataset) groups: Vec<usize>,
    /// The column that says when each row was taken.
    pub(in crate::dataset) clock: Option<usize>,
    pub(in crate::dataset) split: SplitPlan,
    pub(in crate::dataset) input_rules: LabelRules,
    pub(in crate::dataset) target_rules: LabelRules,
}

impl Plan {
    /// Every column, in the table's order.
    pub fn columns(&self) -> &[ColumnPlan] {
        &self.columns
    }

    /// The columns that are neither the target nor inputs.
    pub fn left_out(&self) -> impl Iterator<Item = &ColumnPlan> {
        self.columns.iter().filter(|column| column.role == Role::LeftOut)
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.columns.iter().try_for_each(|column| {
            let role = match column.role {
                Role::Target(Task::Classify) => "the class",
                Role::Target(Task::Regress) => "the value to predict",
                Role::Input(Encoding::Number) => "a numeric input",
                Role::Input(Encoding::Category) => "a categorical input",
                Role::Input(Encoding::Seconds) => "an input in seconds",
                Role::LeftOut => "left out",
            };
            writeln!(f, "{}: {role} ({})", printable(&column.name), column.reason.message())
        })
    }
}
