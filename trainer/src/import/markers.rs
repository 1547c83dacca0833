//! Gives an imported model the numbers that its library was told to take as missing.

use infer::{Input, InputType};

use super::Library;
use crate::model::MissingValues;
use crate::model::ensemble::Ensemble;
use crate::model::key::float_of;
use crate::model::tree::{Test, Tree};
use crate::support::error::{Result, error};
use crate::support::text::quoted;
use crate::table::missing;

pub(super) fn apply(ensemble: &mut Ensemble, spellings: &[String], library: Library) -> Result<()> {
    let schema = &mut ensemble.schema;
    let numbers = missing::numbers_among(spellings);
    schema.missing = MissingValues::new(Some(spellings.to_vec()), &numbers, InputType::F32);
    let codes: Vec<u16> =
        schema.missing.markers.iter().filter_map(|&key| float_of(key).code()).collect();
    for split in ensemble.trees.iter_mut().flat_map(Tree::splits_mut) {
        let input = split.test.inputs().next().unwrap_or(0);
        let column = &schema.columns[input];
        // XGBoost compares `missing` with a category's code. Elsewhere it is about a table's cells.
        let is_marked = library == Library::XgBoost || column.labels.is_empty();
        let has_marker_as_code = codes.iter().any(|&code| usize::from(code) < column.labels.len());
        match &mut split.test {
            Test::Set { members, .. } if is_marked => members.retain(|code| !codes.contains(code)),
            Test::Number { .. } if !is_marked && has_marker_as_code => {
                return Err(error!(Unsupported,
                    "a number in " [Missing] " is also the code of a category of " (quoted(&column.name))
                    ", and the model could not tell them apart; pass NaN for a missing value instead"
                ));
            }
            Test::Set { .. } | Test::Number { .. } | Test::Sum { .. } => {}
        }
    }
    Ok(())
}
