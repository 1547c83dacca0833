//! Copies of a dataset with less in them, for learners that want it so.

use std::borrow::Cow;

use infer::InputType;

use super::Dataset;
use crate::model::Schema;
use crate::model::key::MISSING;
use crate::support::error::{Result, error};
use crate::support::names;
use crate::support::text::quoted;

/// The most values of a numeric column that ID3 takes as categories.
const FEW: usize = 20;

impl Dataset {
    /// A copy with one numeric input alone.
    pub(crate) fn only_input(&self, input: usize) -> Self {
        let schema = Schema::unnamed(self.schema.key_type(), 1, self.schema.target.kind.clone());
        Self::new(schema, vec![self.columns[input].clone()], self.target.clone())
    }

    /// Every `step`th row, as independent rows.
    pub(crate) fn every_nth_row(&self, step: usize) -> Self {
        let thinned = |column: &Vec<i32>| column.iter().copied().step_by(step).collect();
        let target = self.target.select((0..self.rows()).step_by(step));
        Self::new(self.schema.clone(), self.columns.iter().map(thinned).collect(), target)
    }

    /// The same windows with only these of their features, which are in ascending order.
    pub(crate) fn with_features(&self, features: &[usize]) -> Self {
        let mut schema = self.schema.clone();
        if let Some(window) = &mut schema.window {
            window.features = features.iter().map(|&feature| window.features[feature]).collect();
        }
        let columns = features.iter().map(|&feature| self.columns[feature].clone()).collect();
        Self {
            dependence: self.dependence.clone(),
            spans: self.spans.clone(),
            source: self.source.clone(),
            occurrences: self.occurrences.clone(),
            class_weights: self.class_weights.clone(),
            weights: self.weights.clone(),
            ..Self::new(schema, columns, self.target.clone())
        }
    }

    /// The same rows, or the same windows with only the features of a model that was learned from them.
    pub(crate) fn with_features_of(&self, model: &Schema) -> Cow<'_, Self> {
        let Some((own, wanted)) = self.schema.window.as_ref().zip(model.window.as_ref()) else {
            return Cow::Borrowed(self);
        };
        let place = |wanted| own.features.iter().position(|feature| feature == wanted);
        Cow::Owned(self.with_features(&Vec::from_iter(wanted.features.iter().filter_map(place))))
    }

    /// Copies of some rows, each with another key in one column, as independent rows.
    pub(crate) fn with_keys(&self, column: usize, changes: &[(u32, i32)]) -> Self {
        let rows = || changes.iter().map(|&(row, _)| row as usize);
        let copied = |keys: &Vec<i32>| rows().map(|row| keys[row]).collect();
        let mut columns: Vec<Vec<i32>> = self.columns.iter().map(copied).collect();
        columns[column] = changes.iter().map(|&(_, key)| key).collect();
        Self::new(self.schema.clone(), columns, self.target.select(rows()))
    }

    /// A copy in which every numeric column has become categories, as ID3 needs.
    pub(crate) fn all_categorical(&self) -> Result<Self> {
        let mut data = self.clone();
        for input in (0..self.columns.len()).filter(|&input| !self.is_categorical(input)) {
            let mut keys: Vec<i32> =
                self.columns[input].iter().copied().filter(|&key| key != MISSING).collect();
            keys.sort_unstable();
            keys.dedup();
            if keys.len() > FEW.min((self.rows() / 2).max(5)) || self.schema.window.is_some() {
                return Err(
                    error!(Data, "id3 makes a branch for each value, but " (quoted(&self.schema.input_name(input)))
                        " is continuous (" (keys.len().to_string()) " values); use " [Algorithm = "c45"]
                        ", which finds thresholds"
                    ),
                );
            }
            data.columns[input]
                .iter_mut()
                .for_each(|key| *key = keys.binary_search(key).map_or(MISSING, |code| code as i32));
            data.schema.columns[input].labels = keys
                .iter()
                .map(|&key| names::of_number(self.schema.value_of(input, key)))
                .collect();
        }
        Ok(data)
    }

    /// A copy whose floats are rounded up to two or three bytes, in each column where that makes
    /// under 4% of `rows` equal to a value that they differed from. A threshold learned on the copy
    /// can be stored in as few bytes, and splits the true values in the same way.
    pub(crate) fn with_short_floats(&self, rows: &[u32]) -> Self {
        let mut data = self.clone();
        let floats = self.schema.key_type() == InputType::F32;
        for input in (0..self.columns.len()).filter(|&input| floats && !self.is_categorical(input))
        {
            let rounded = |key: i32, bits: u32| {
                if key == MISSING { key } else { (key + (1 << bits) - 1) >> bits << bits }
            };
            let mut keys: Vec<i32> =
                rows.iter().map(|&row| self.columns[input][row as usize]).collect();
            keys.sort_unstable();
            let newly_equal = |run: &[i32]| {
                run.len() - run.chunk_by(|a, b| a == b).map(<[i32]>::len).max().unwrap_or(0)
            };
            let is_precise_enough = |&bits: &u32| {
                keys.chunk_by(|a, b| rounded(*a, bits) == rounded(*b, bits))
                    .all(|run| newly_equal(run) * 25 <= keys.len())
            };
            if let Some(bits) = [16, 8].into_iter().find(is_precise_enough) {
                data.columns[input].iter_mut().for_each(|key| *key = rounded(*key, bits));
            }
        }
        data
    }
}
