//! Makes an imported model take the numbers that firmware has, such as a sensor's raw counts.

use infer::InputType;

use super::ImportOptions;
use crate::model::ensemble::Ensemble;
use crate::model::key::{key_of, key_range, largest_key};
use crate::model::tree::{Node, Test, Tree};
use crate::model::{MissingValues, Schema, scale};
use crate::support::error::{Result, error};
use crate::support::names::find_column;
use crate::support::text::{listed_quoted, quoted};
use crate::table::missing;

/// Moves each threshold, so that a count goes the way that the library sends that count over its scale.
pub(super) fn apply(ensemble: &mut Ensemble, options: &ImportOptions) -> Result<()> {
    let input = options.input;
    if input == InputType::F32 && options.scales.is_empty() {
        return Ok(());
    }
    let is_number = numeric_inputs(ensemble, input)?;
    let schema = &mut ensemble.schema;
    let names = Vec::from_iter(schema.columns.iter().map(|column| column.name.clone()));
    schema.scales = scale::of_inputs(&options.scales, &is_number, |name| {
        find_column(&names, name).map(Some).ok_or_else(|| {
            error!(UnknownColumn,
                [Scale] " names " (quoted(name)) ", but the model's inputs are " (listed_quoted(&names, 20))
            )
        })
    })?;
    schema.named |= !schema.scales.is_empty();
    schema.input = input;
    let spellings = schema.missing.spellings.take();
    let numbers = missing::numbers_among(spellings.as_deref().unwrap_or_default());
    schema.missing = MissingValues::new(spellings, &numbers, input);
    for node in ensemble.trees.iter_mut().flat_map(|tree| &mut tree.nodes) {
        let Node::Branch(split, children) = node else { continue };
        let Test::Number { input: column, threshold, .. } = split.test else { continue };
        let threshold = last_at_most(threshold, schema, column).unwrap_or_else(|| {
            // No count goes left. With the sides exchanged, every count does.
            children.reverse();
            split.missing_right ^= true;
            largest_key(input)
        });
        split.test = Test::at_most(column, threshold);
    }
    Ok(())
}

/// For each input, whether it holds numbers. Refuses categories that this type of `input` cannot carry.
fn numeric_inputs(ensemble: &Ensemble, input: InputType) -> Result<Vec<bool>> {
    let columns = &ensemble.schema.columns;
    let mut is_number = Vec::from_iter(columns.iter().map(|column| column.labels.is_empty()));
    for split in ensemble.trees.iter().flat_map(Tree::splits) {
        let (column, fits) = match &split.test {
            Test::Set { input: column, members } => {
                is_number[*column] = false;
                let last = members.last().map_or(0, |&code| code.into());
                (
                    *column,
                    columns[*column].labels.len().max(last + 1) <= largest_key(input) as usize,
                )
            }
            // An unknown category needs NaN to pass a threshold on its code.
            Test::Number { input: column, .. } => {
                (*column, columns[*column].labels.is_empty() || input == InputType::F32)
            }
            Test::Sum { .. } => continue,
        };
        if !fits {
            return Err(error!(Unsupported,
                "the categories of " (quoted(&columns[column].name)) " cannot be passed as "
                (input.name()) "; leave out " [Input]
            ));
        }
    }
    Ok(is_number)
}

/// The key of the greatest value that firmware can pass, and that stands for at most this float.
fn last_at_most(threshold: i32, schema: &Schema, column: usize) -> Option<i32> {
    let passes = |key: i64| {
        let value = schema.value_of_sample(key as i32) / schema.scale(column);
        key_of(value as f32) <= threshold
    };
    let range = key_range(schema.input);
    // The least `i32` is read as the next.
    let mut last = i64::from((*range.start()).max(i32::MIN + 1));
    let mut beyond = i64::from(*range.end()) + 1;
    if !passes(last) {
        return None;
    }
    while beyond - last > 1 {
        let middle = last.midpoint(beyond);
        *(if passes(middle) { &mut last } else { &mut beyond }) = middle;
    }
    Some(last as i32)
}
