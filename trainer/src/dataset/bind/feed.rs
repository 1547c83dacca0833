//! Gives a model its rows as they arrive.

use std::io::Read;

use super::{Binding, expected, read_options};
use crate::dataset::{DataOptions, Dataset, Purpose};
use crate::model::Schema;
use crate::support::error::Result;
use crate::support::remark::Remark;
use crate::table::Table;
use crate::table::live::{self, LiveTable, Opened};

enum Input {
    Whole(Option<Box<Table>>),
    Live(Box<LiveTable>),
}

/// Rows to predict, read from a pipe or a serial port while it is still being written to.
///
/// Each item holds the rows, or the windows, that have arrived since the last. It may hold none.
pub struct Feed<'a> {
    schema: &'a Schema,
    options: &'a DataOptions,
    input: Input,
    binding: Option<Binding<'a>>,
    /// The remarks so far. One of each kind is enough.
    made: Vec<Remark>,
}

impl<'a> Feed<'a> {
    /// Waits until the input's first lines make a table for a model with this schema.
    pub fn open(
        schema: &'a Schema,
        input: impl Read + Send + 'static,
        options: &'a DataOptions,
    ) -> Result<Self> {
        options.check_split_at_labels(schema.window.is_some())?;
        let suits = |table: Table| {
            let binding = Binding::new(schema, &table, options, Purpose::Predict);
            binding.and_then(|mut binding| binding.bind(table, false)).is_ok()
        };
        let input = match live::open(
            input,
            &read_options(schema, options),
            expected(schema, options, Purpose::Predict),
            suits,
        )? {
            Opened::Whole(table) => Input::Whole(Some(table)),
            Opened::Live(table) => Input::Live(table),
        };
        Ok(Self { schema, options, input, binding: None, made: Vec::new() })
    }

    fn next_part(&mut self) -> Result<Option<Dataset>> {
        let table = match &mut self.input {
            Input::Whole(table) => {
                let whole = |table: Box<Table>| {
                    Dataset::from_table_for(self.schema, *table, self.options, Purpose::Predict)
                };
                return table.take().map(whole).transpose();
            }
            Input::Live(table) => table.next_part()?,
        };
        let Some(table) = table else {
            return self.binding.take().map_or(Ok(None), |mut it| it.finish());
        };
        let binding = match &mut self.binding {
            Some(binding) => binding,
            none => none.insert(Binding::new(self.schema, &table, self.options, Purpose::Predict)?),
        };
        let (mut data, _) = binding.bind(table, false)?;
        data.remarks.retain(|remark| !self.made.iter().any(|made| made.says_the_same_as(remark)));
        let repeatable = data.remarks.iter().filter(|remark| remark.says_the_same_as(remark));
        self.made.extend(repeatable.cloned());
        Ok(Some(data))
    }
}

impl Iterator for Feed<'_> {
    type Item = Result<Dataset>;

    fn next(&mut self) -> Option<Result<Dataset>> {
        self.next_part().transpose()
    }
}
