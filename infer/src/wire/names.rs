//! The names section, which a stripped model leaves empty.

use super::Reader;

/// The names of a model's target and inputs. They are decoded only when asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "tools", derive(serde::Serialize, serde::Deserialize))]
pub struct Names<'a> {
    /// How many columns the training table had.
    pub table_columns: u32,
    /// The target. Its labels are the classes.
    #[cfg_attr(feature = "tools", serde(borrow))]
    pub target: Column<'a>,
    /// In a model of windows, the column that tells recordings apart.
    #[cfg_attr(feature = "tools", serde(borrow))]
    pub group: Option<Column<'a>>,
    /// One postcard [`Column`] for each input, end to end.
    encoded_inputs: &'a [u8],
}

/// A column of the training table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "tools", derive(serde::Serialize, serde::Deserialize))]
pub struct Column<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its place in the table, from 0.
    pub position: u32,
    /// One postcard string for each class or category, end to end.
    encoded_labels: &'a [u8],
}

fn items<'a, T>(
    bytes: &'a [u8],
    read: fn(&mut Reader<'a>) -> Option<T>,
) -> impl Iterator<Item = T> + use<'a, T> {
    let mut reader = Reader::new(bytes);
    core::iter::from_fn(move || read(&mut reader).filter(|_| reader.finish().is_some()))
}

impl<'a> Reader<'a> {
    fn text(&mut self) -> Option<&'a str> {
        core::str::from_utf8(self.bytes()).ok()
    }

    fn column(&mut self) -> Option<Column<'a>> {
        Some(Column { name: self.text()?, position: self.varint(), encoded_labels: self.bytes() })
    }

    pub(crate) fn names(&mut self) -> Option<Names<'a>> {
        let names = Names {
            table_columns: self.varint(),
            target: self.column()?,
            group: if self.byte() == 0 { None } else { Some(self.column()?) },
            encoded_inputs: self.bytes(),
        };
        self.finish().map(|_| names)
    }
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
        items(self.encoded_inputs, Reader::column)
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
        items(self.encoded_labels, Reader::text)
    }
}
