//! Makes a table of columns that are already in memory.

use super::{Column, Declared, Table};
use crate::support::error::{Result, error};
use crate::support::text::{counted, quoted};
use crate::support::{limits, names};

/// The values of one column.
#[derive(Clone, Copy, Debug)]
pub enum Values<'a> {
    /// Numbers. NaN is a missing value.
    Numbers(&'a [f64]),
    /// Cells that are read as those of a file are: they may hold numbers, words or dates.
    Text(&'a [&'a str]),
    /// Categories or classes, even where they look like numbers. An empty one is a missing value.
    Categories(&'a [&'a str]),
    /// The same, with each row's place among the labels. Any other place is a missing value. In a table
    /// that has such a column, a label such as `NA` is no missing value.
    Codes {
        /// One for each row.
        codes: &'a [i64],
        /// The categories or classes.
        labels: &'a [&'a str],
    },
}

/// A label's number and its text. It is a number only in that number's one spelling, so that `1.1` and `1.10` stay apart.
fn label(text: &str) -> (f64, &str) {
    let text = text.trim();
    let number = text.parse().ok().filter(|&number| names::of_number(number) == text);
    (number.unwrap_or(f64::NAN), text)
}

impl Values<'_> {
    fn column(self) -> Result<Column> {
        let mut column = Column::default();
        // Any column may turn out to be the target, which needs full precision.
        column.widen();
        match self {
            Self::Numbers(numbers) => {
                numbers.iter().try_for_each(|&number| column.push(number, "", &[]))?;
            }
            Self::Text(cells) => cells.iter().try_for_each(|it| column.push_text(it.trim(), 1))?,
            Self::Categories(cells) => {
                let mut cells = cells.iter().map(|it| label(it));
                cells.try_for_each(|(number, word)| column.push(number, word, &[]))?;
            }
            Self::Codes { codes, labels } => {
                let labels = Vec::from_iter(labels.iter().map(|it| label(it)));
                for &code in codes {
                    let known = usize::try_from(code).ok().and_then(|it| labels.get(it));
                    let (number, word) = known.copied().unwrap_or((f64::NAN, ""));
                    column.push(number, word, &[])?;
                }
            }
        }
        if let Self::Categories(_) | Self::Codes { .. } = self {
            column.declared = Declared::Categories;
        }
        Ok(column)
    }
}

impl Table {
    /// A table of named columns, which must all have the same length. An empty name is made up.
    ///
    /// ```
    /// use trainer::{BuildOptions, Dataset, Table, Values};
    ///
    /// let table = Table::from_columns(&[
    ///     ("volts", Values::Numbers(&[0.2, 0.4, f64::NAN, 3.1, 2.9, 3.3])),
    ///     ("state", Values::Categories(&["off", "off", "off", "on", "on", "on"])),
    /// ])?;
    /// let data = Dataset::from_table(table, &Default::default())?;
    /// let model = trainer::build(&data, &BuildOptions::default(), &())?.model;
    /// assert_eq!(model.model().predict(&[2.5f32]), Ok(infer::Prediction::Class(1)));
    /// # Ok::<(), trainer::Error>(())
    /// ```
    pub fn from_columns(columns: &[(&str, Values)]) -> Result<Self> {
        limits::COLUMNS.check(columns.len())?;
        let names = names::unique_names(columns.iter().map(|(name, _)| *name));
        let has_codes = columns.iter().any(|(_, values)| matches!(values, Values::Codes { .. }));
        let named = columns.iter().any(|(name, _)| !name.is_empty());
        let mut table = Self { named, missing: has_codes.then_some(""), ..Self::default() };
        for (name, (_, values)) in names.iter().zip(columns) {
            let column = values.column().map_err(|error| error.at(quoted(name)))?;
            if table.columns.is_empty() {
                table.rows = column.len();
                limits::ROWS.check(table.rows)?;
                limits::CELLS.check(table.rows * columns.len())?;
            } else if column.len() != table.rows {
                return Err(error!(
                    Data,
                    "column {} has {}, but {} has {}; all columns need the same length",
                    quoted(name),
                    counted(column.len(), "value"),
                    quoted(&names[0]),
                    table.rows
                ));
            }
            table.columns.push(column);
        }
        table.names = names;
        table.check_has_rows()?;
        Ok(table)
    }

    /// The columns' names, of which no two are the same.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }
}
