//! Turns an [`Ensemble`] into a model file, and a model file back into trees.
//!
//! Only `quantize` loses precision. All that follows picks the smallest tables that give the
//! same answers, or under a budget the same answers on the training rows.

mod compiled;
mod decode;
mod detector;
mod early_stop;
mod file;
mod leaves;
mod names;
mod nodes;
mod pack;
mod program;
mod quantize;
mod slopes;
mod splits;
#[cfg(test)]
mod tests;
mod thresholds;

pub use compiled::{Compiled, Form, Shape};
pub(crate) use file::{encoded, tables, version};
pub(crate) use program::{Leaf, Program, Scoring};

use crate::model::ensemble::Ensemble;
use crate::support::error::Result;

/// How finely scores and thresholds are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Precision {
    /// Every byte counts: one-byte scores, thresholds anywhere in their gap, merged subtrees.
    Compact,
    /// One byte for classes, two for an ensemble's values, and thresholds at midpoints.
    Usual,
    /// Enough to give another library's answers.
    Faithful,
}

/// The bytes of a model file.
pub(crate) fn compile(
    ensemble: &Ensemble,
    precision: Precision,
    probabilities: bool,
) -> Result<Vec<u8>> {
    pack::pack(quantize::quantize(ensemble, precision, probabilities)?, precision)
}

/// The fewest bytes that hold a number.
fn width_of(number: usize) -> u8 {
    (number.max(1).ilog2() / 8 + 1) as u8
}

/// Appends the low `width` bytes of a number.
fn put(bytes: &mut Vec<u8>, number: u32, width: u8) {
    bytes.extend_from_slice(&number.to_le_bytes()[..width.into()]);
}
