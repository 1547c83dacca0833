//! Rounds the thresholds of a library that compares in `f64` to the `f32` that the device compares.
//!
//! Only one `f32` is in doubt: the one nearest to the threshold. It stands for table values on both
//! sides of the threshold, and it must go the way of the value that the user's table really holds.
//! The thresholds were made from that table, so their digits show what kind of values it has.

use std::collections::BTreeMap;

use super::assemble::floor_key;
use super::scaler::WideThresholds;
use crate::model::key::key_of;
use crate::support::error::Result;

/// Where a library puts its thresholds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Placement {
    /// Midway between two training values.
    Midpoints,
    /// There, or on a training value. scikit-learn's histograms do so in a column with many values.
    MidpointsOrValues,
}

/// How each input's thresholds are rounded. The default is for a library that converts its inputs
/// to `f32` before it compares them.
#[derive(Default)]
pub(super) struct Rounding(BTreeMap<usize, Column>);

struct Column {
    /// Whether the thresholds are themselves values of the table.
    on_values: bool,
    /// Whether an `f32` has too few digits for the table's values.
    too_fine: bool,
    thresholds: Vec<f64>,
}

impl Rounding {
    /// From the input and the threshold of every split on a number.
    pub fn of_f64(splits: impl IntoIterator<Item = (usize, f64)>, placement: Placement) -> Self {
        let mut thresholds = BTreeMap::<usize, Vec<f64>>::new();
        for (input, threshold) in splits.into_iter().filter(|split| (split.1 as f32).is_finite()) {
            thresholds.entry(input).or_default().push(threshold);
        }
        let column = |(input, mut thresholds): (usize, Vec<f64>)| {
            thresholds.sort_by(f64::total_cmp);
            thresholds.dedup();
            let on_values = placement != Placement::Midpoints && !are_midpoints(&thresholds);
            (input, Column { on_values, too_fine: are_too_fine(&thresholds), thresholds })
        };
        Self(thresholds.into_iter().map(column).collect())
    }

    /// The key of the greatest `f32` that counts as at most `threshold`.
    pub fn key(&self, input: usize, threshold: f64) -> Result<i32> {
        let nearest = threshold as f32;
        let column = self.0.get(&input).filter(|_| nearest.is_finite());
        let table_value = match column {
            None => return floor_key(threshold),
            Some(_) if comes_from_f32(threshold) => nearest.into(),
            Some(Column { on_values: true, .. }) => threshold,
            Some(Column { on_values: false, .. }) => as_typed(nearest),
        };
        Ok(key_of(nearest) - i32::from(table_value > threshold))
    }

    /// The thresholds that are not those of `f32` inputs.
    pub fn wide_thresholds(&self) -> WideThresholds {
        let all =
            self.0.iter().flat_map(|(&input, it)| it.thresholds.iter().map(move |&it| (input, it)));
        let entry =
            |(input, threshold)| Some(((input, self.key(input, threshold).ok()?), threshold));
        all.filter(|it| !comes_from_f32(it.1)).filter_map(entry).collect()
    }

    /// The inputs in which rows on both sides of a threshold often become the same `f32`.
    pub fn too_fine(&self) -> Vec<usize> {
        self.0.iter().filter(|(_, column)| column.too_fine).map(|(&input, _)| input).collect()
    }
}

/// The key for a threshold that was worked out, and whose digits so say nothing of the table. With
/// `may_be_value`, it may lie right on a value of the table, which goes left.
pub(super) fn key_beside(threshold: f64, may_be_value: bool) -> i32 {
    let nearest = threshold as f32;
    let typed = as_typed(nearest);
    let was_typed = (typed - threshold).abs() <= 1e-11 * typed.abs();
    key_of(nearest) - i32::from(typed > threshold && (was_typed || !may_be_value))
}

/// An `f32`, or the mean of two, ends in many zero bits as an `f64`. LightGBM then adds one step.
fn comes_from_f32(threshold: f64) -> bool {
    matches!(threshold.to_bits() as u16, 0 | 1 | u16::MAX)
}

/// The shortest decimal that rounds to this `f32`, such as 0.1 for 0.100000001.
fn as_typed(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(value.into())
}

/// The power of ten of a short decimal's last digit, and that digit. Noise of `f64` sums is ignored.
fn last_digit(number: f64) -> Option<(i32, u8)> {
    let text = format!("{:.12e}", number.abs());
    let (digits, exponent) = text.split_once('e')?;
    let digits = digits.replace('.', "");
    let digits = digits.trim_end_matches('0').as_bytes();
    let place = exponent.parse::<i32>().ok()? + 1 - digits.len() as i32;
    digits.last().filter(|_| digits.len() <= 9).map(|digit| (place, digit - b'0'))
}

/// At least half of the midpoints between decimals have one more digit, a 5. A quarter is enough.
fn are_midpoints(thresholds: &[f64]) -> bool {
    let ends: Vec<(i32, u8)> = thresholds.iter().copied().filter_map(last_digit).collect();
    let finest = ends.iter().map(|end| end.0).min();
    let halves = ends.iter().filter(|&&(place, digit)| Some(place) == finest && digit == 5);
    halves.count() * 4 >= thresholds.len()
}

/// Whether ascending thresholds that need more digits than an `f32` has lie under a thousand `f32`
/// values apart, as in a column of map coordinates or of time stamps.
fn are_too_fine(thresholds: &[f64]) -> bool {
    let is_held = |threshold: f64| {
        let nearest = threshold as f32;
        let halfway = |other: f32| f64::midpoint(nearest.into(), other.into());
        [
            as_typed(nearest),
            nearest.into(),
            halfway(nearest.next_up()),
            halfway(nearest.next_down()),
        ]
        .iter()
        .any(|value| (value - threshold).abs() <= 1e-14 * threshold.abs())
    };
    let [first, .., last] = thresholds else { return false };
    let span = key_of(*last as f32).abs_diff(key_of(*first as f32));
    (span as usize) < 1000 * thresholds.iter().filter(|&&threshold| !is_held(threshold)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn goes_left(value: f32, thresholds: &[f64], placement: Placement) -> bool {
        let rounding = Rounding::of_f64(thresholds.iter().map(|&each| (0, each)), placement);
        key_of(value) <= rounding.key(0, thresholds[0]).unwrap()
    }

    #[test]
    fn a_typed_value_on_a_midpoint_goes_as_it_does_in_f64() {
        for low in -300..300 {
            let [low, middle, high] = [low, low + 1, low + 2].map(|n| f64::from(n) / 100.0);
            let threshold = (low + high) / 2.0;
            for placement in [Placement::Midpoints, Placement::MidpointsOrValues] {
                let left = goes_left(middle as f32, &[threshold, 7.005], placement);
                assert_eq!(left, middle <= threshold, "{threshold}");
            }
        }
    }

    #[test]
    fn a_value_that_is_a_threshold_goes_left() {
        for count in -300..300 {
            for value in [0.01, 0.3, 3.3 / 4096.0].map(|unit| f64::from(count) * unit) {
                let thresholds = [value, 0.11, 0.12, 0.13, 0.14];
                assert!(goes_left(value as f32, &thresholds, Placement::MidpointsOrValues));
            }
        }
    }

    #[test]
    fn the_midpoint_of_two_f32_values_parts_them() {
        for low in (-300..300).filter(|&n| n != 0).map(|n| n as f32 / 100.0) {
            let threshold = f64::midpoint(low.into(), low.next_up().into());
            for placement in [Placement::Midpoints, Placement::MidpointsOrValues] {
                assert!(goes_left(low, &[threshold], placement));
                assert!(!goes_left(low.next_up(), &[threshold], placement));
            }
        }
    }
}
