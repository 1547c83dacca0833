//! Turns an [`Ensemble`] into a model file, and a model file back into trees.
//!
//! Only `quantize` loses precision. All that follows picks the smallest tables that give the
//! same answers, or under a budget the same answers on the training rows.

mod decode;
mod leaves;
mod names;
mod nodes;
mod pack;
mod quantize;
mod thresholds;

pub(crate) use decode::decode;
use infer::format::{Leaves, Link};
pub(crate) use pack::{seal, table_bytes};

use crate::ensemble::Ensemble;
use crate::error::Result;
use crate::schema::Schema;
use crate::tree::{Scores, Tree};

/// How finely scores are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Precision {
    /// Every byte counts: one-byte scores, thresholds anywhere in their gap, merged subtrees.
    Compact,
    /// One byte for classes, two for an ensemble's values, and thresholds at midpoints.
    Usual,
    /// Enough to give another library's answers.
    Faithful,
}

/// A model in integers, as the device runs it.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub schema: Schema,
    pub link: Link,
    pub leaves: Leaves,
    pub probabilities: bool,
    pub exponent: i8,
    pub swing: u32,
    pub trees: Vec<Tree<Scores<i32>>>,
    pub bias: Vec<i32>,
    pub scales: Vec<i8>,
}

impl Program {
    /// Trees in a round: one for each class where they take turns, else one.
    pub fn round(&self) -> usize {
        match self.schema.classes().len() {
            classes @ 3.. if self.leaves == Leaves::Scalar => classes,
            _ => 1,
        }
    }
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
