//! The names section, which a stripped model leaves empty.

use serde::{Deserialize, Serialize};

/// The names of a model's target and inputs. They are decoded only when asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Names<'a> {
    /// How many columns the training table had.
    pub table_columns: u32,
    /// The target. Its labels are the classes.
    #[serde(borrow)]
    pub target: Column<'a>,
    /// In a model of windows, the column that tells recordings apart.
    #[serde(borrow)]
    pub group: Option<Column<'a>>,
    /// One postcard [`Column`] for each input, end to end.
    encoded_inputs: &'a [u8],
}

/// A column of the training table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its place in the table, from 0.
    pub position: u32,
    /// One postcard string for each class or category, end to end.
    encoded_labels: &'a [u8],
}

fn items<'a, T: Deserialize<'a>>(mut bytes: &'a [u8]) -> impl Iterator<Item = T> + use<'a, T> {
    core::iter::from_fn(move || {
        let (item, rest) = postcard::take_from_bytes(bytes).ok()?;
        bytes = rest;
        Some(item)
    })
}

impl<'a> Names<'a> {
    /// For tools that write a model file.
    #[doc(hidden)]
    pub fn new(
        table_columns: u32,
        target: Column<'a>,
        group: Option<Column<'a>>,
        encoded_inputs: &'a [u8],
    ) -> Self {
        Self { table_columns, target, group, encoded_inputs }
    }

    /// The inputs, in the order that the model takes them.
    pub fn inputs(&self) -> impl Iterator<Item = Column<'a>> + use<'a> {
        items(self.encoded_inputs)
    }
}

impl<'a> Column<'a> {
    /// For tools that write a model file.
    #[doc(hidden)]
    pub fn new(name: &'a str, position: u32, encoded_labels: &'a [u8]) -> Self {
        Self { name, position, encoded_labels }
    }

    /// The classes or categories in the order of their codes; none for a number.
    pub fn labels(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        items(self.encoded_labels)
    }
}
