//! Matches a further file's columns to those of the table.

use super::layout::ColumnLayout;
use super::{Column, Expected, ReadOptions, Table};
use crate::support::error::{Result, error};
use crate::support::names::{self, Lookup};
use crate::support::text::{counted, listed_quoted, quoted};

impl Table {
    /// For each of the table's columns, which of a file's goes into it. The first file makes them.
    pub(super) fn match_columns(
        &mut self,
        names: Option<&[String]>,
        layout: &[ColumnLayout],
        options: &ReadOptions,
        expected: &Expected,
    ) -> Result<Vec<usize>> {
        let width = layout.len();
        if let Some(given) = options.names.as_ref().filter(|given| given.len() != width) {
            return Err(error!(Data,
                [Names] " gives " (counted(given.len(), "name")) ", but the rows have " (counted(width, "cell"))
            ));
        }
        let names = options.names.as_deref().or(names);
        let names = names.map(|names| names::unique_names(names.iter().map(String::as_str)));
        if self.columns.is_empty() {
            self.create_columns(names.clone(), width, expected);
        }
        if width != self.columns.len() {
            return Err(error!(
                Data,
                "it has {}, but {} has {}; files read together need the same columns, so name just those, as in `data/*/Accelerometer.csv`",
                counted(width, "column"),
                self.files[0].path.display(),
                self.columns.len()
            ));
        }
        let cell_of = match names {
            Some(names) if self.named => self.cells_by_name(&names)?,
            // A capture that started late lacks the header that the other files have.
            Some(names) => {
                self.names = names;
                self.named = true;
                (0..width).collect()
            }
            None => (0..width).collect(),
        };
        for (column, &cell) in self.columns.iter_mut().zip(&cell_of) {
            column.adopt(&layout[cell]);
        }
        Ok(cell_of)
    }

    fn create_columns(&mut self, names: Option<Vec<String>>, width: usize, expected: &Expected) {
        self.named = names.is_some();
        self.names = names.unwrap_or_else(|| (0..width).map(names::made_up_name).collect());
        self.columns = vec![Column::default(); width];
        self.columns[expected.target_among(&self.names)].widen();
    }

    fn cells_by_name(&self, names: &[String]) -> Result<Vec<usize>> {
        let lookup = Lookup::new(&self.names);
        let mut cell_of = vec![None; names.len()];
        for (cell, name) in names.iter().enumerate() {
            if lookup.find(name).is_none_or(|index| cell_of[index].replace(cell).is_some()) {
                return Err(error!(
                    Data,
                    "its column {} is not among those of {}: {}",
                    quoted(name),
                    self.files[0].path.display(),
                    listed_quoted(&self.names, 20)
                ));
            }
        }
        Ok(cell_of.into_iter().flatten().collect())
    }
}
