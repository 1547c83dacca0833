//! Folds the scaling that came before a model into its thresholds, so that it takes the raw values.
//!
//! The scaler itself is run in a search for each threshold, so its own rounding is kept too.

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::Library;
use super::rounding::key_beside;
use crate::model::ensemble::Ensemble;
use crate::model::key::key_of;
use crate::model::tree::{Test, Tree};
use crate::support::error::{Result, error};
use crate::support::text::quoted;

/// Takes equally many values of each input, and whether they are first to be rounded to `f32`.
type Transform = dyn Fn(Vec<Vec<f64>>, bool) -> Result<Vec<Vec<f64>>> + Send + Sync;

/// What was done to the inputs before the library got them.
#[derive(Clone)]
pub struct Scaler {
    /// Scales each input on its own, and keeps the order of its values.
    pub transform: Arc<Transform>,
    /// Whether the table held `f32` values, if that is known.
    pub takes_f32: Option<bool>,
    /// Whether the model is scikit-learn's histogram boosting, which its file does not say.
    pub feeds_histograms: bool,
}

impl std::fmt::Debug for Scaler {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Scaler").field("takes_f32", &self.takes_f32).finish_non_exhaustive()
    }
}

/// For the input and the key of a split, the threshold that its library compares an `f64` with.
pub(super) type WideThresholds = HashMap<(usize, i32), f64>;

/// For each input, a raw value for each of its keys.
type Boundaries = Vec<IndexMap<i32, f64>>;

impl Scaler {
    /// For each key of each input, the greatest raw value that goes left. All are bisected at once.
    fn boundaries(
        &self,
        keys: &Boundaries,
        wide: &WideThresholds,
        in_f32: bool,
    ) -> Result<Boundaries> {
        // These integers order as the numbers do.
        let number = |bits: i64| f64::from_bits(bits.unsigned_abs()).copysign(bits as f64);
        let end = f64::from(f32::MAX).to_bits() as i64;
        let most = keys.iter().map(IndexMap::len).max().unwrap_or(0).max(1);
        let mut ranges = vec![vec![[-end, end + 1]; most]; keys.len()];
        for _ in 0..i64::BITS {
            let middles =
                |own: &Vec<[i64; 2]>| own.iter().map(|it| number(it[0].midpoint(it[1]))).collect();
            let scaled = (self.transform)(ranges.iter().map(middles).collect(), in_f32)?;
            for (input, (ranges, scaled)) in ranges.iter_mut().zip(scaled).enumerate() {
                for ((range, value), &key) in ranges.iter_mut().zip(scaled).zip(keys[input].keys())
                {
                    let goes_left = match wide.get(&(input, key)) {
                        Some(&threshold) => value <= threshold,
                        None => key_of(value as f32) <= key,
                    };
                    if range[0] + 1 < range[1] {
                        range[usize::from(!goes_left)] = range[0].midpoint(range[1]);
                    }
                }
            }
        }
        let found = |(keys, ranges): (&IndexMap<i32, f64>, Vec<[i64; 2]>)| {
            keys.keys().copied().zip(ranges.iter().map(|range| number(range[0]))).collect()
        };
        Ok(keys.iter().zip(ranges).map(found).collect())
    }

    pub(super) fn fold(
        &self,
        ensemble: &mut Ensemble,
        wide: &WideThresholds,
        library: Library,
    ) -> Result<()> {
        if !ensemble.schema.missing.markers.is_empty() {
            return Err(
                error!(Unsupported, "a scaler changes the numbers of " [Missing] "; use NaN in their place"),
            );
        }
        let mut keys = vec![IndexMap::new(); ensemble.schema.inputs()];
        for split in ensemble.trees.iter().flat_map(Tree::splits) {
            let input = split.test.inputs().next().unwrap_or(0);
            let Test::Number { threshold, .. } = split.test else {
                let name = quoted(&ensemble.schema.columns[input].name);
                return Err(error!(Unsupported, "{name} holds categories, which cannot be scaled"));
            };
            keys[input].insert(threshold, 0.0);
        }
        let [of_f64, of_f32] = [false, true].map(|in_f32| {
            let is_needed = self.takes_f32.is_none_or(|known| known == in_f32);
            is_needed.then(|| self.boundaries(&keys, wide, in_f32)).transpose()
        });
        let [of_f64, of_f32] = [of_f64?, of_f32?];
        for split in ensemble.trees.iter_mut().flat_map(Tree::splits_mut) {
            let Test::Number { input, threshold: key, .. } = split.test else { continue };
            // XGBoost's thresholds are values of the table, which go right. Those of scikit-learn's
            // histograms may be too, and go left.
            let narrow = of_f32.as_ref().map(|all| key_of(all[input][&key] as f32));
            let raw = match of_f64.as_ref().map(|all| all[input][&key]) {
                _ if split.test == Test::present(input) => key,
                None => narrow.unwrap_or(key),
                Some(boundary) if library == Library::XgBoost => {
                    (key_of(boundary as f32) - 1).min(narrow.unwrap_or(i32::MAX))
                }
                Some(boundary) if self.feeds_histograms => {
                    key_beside(boundary, true).max(narrow.unwrap_or(i32::MIN))
                }
                Some(boundary) => key_beside(boundary, false),
            };
            split.test = Test::at_most(input, raw);
        }
        Ok(())
    }
}
