//! Windows of a sensor's samples, and the features that are measured in them.
//!
//! Firmware does not need this module: it uses [`Stream`](crate::Stream), or a generated one.

mod buffer;
mod feature;
mod votes;

pub use buffer::Buffer;
pub use feature::{BANDS, Feature, Samples, Statistic};
pub use votes::Votes;

use crate::wire::{InputType, Tables, Window};

/// The most samples in a window. With 18-bit samples, no feature overflows.
pub const MAX_LENGTH: usize = 4096;
/// The most predictions that can vote.
pub const MAX_VOTE: usize = 16;

impl Window<'_> {
    /// What is measured for each input of the trees.
    pub fn features(&self) -> impl Iterator<Item = Feature> {
        let mut records = self.features;
        core::iter::from_fn(move || {
            let (record, rest) = records.split_first_chunk()?;
            records = rest;
            Feature::from_record(record)
        })
    }

    /// Whether its settings are in range, and it has one valid feature for each input of the trees.
    pub(crate) fn is_valid_for(&self, tables: &Tables) -> bool {
        let mut records = self.features;
        for _ in 0..tables.inputs() {
            let Some((record @ &[_, _, a, b, c], rest)) = records.split_first_chunk() else {
                return false;
            };
            let known = |channel| channel < self.channels || channel == Feature::NONE;
            if Feature::from_record(record).is_none()
                || a >= self.channels
                || !known(b)
                || !known(c)
            {
                return false;
            }
            records = rest;
        }
        records.is_empty()
            && tables.takes(InputType::I32)
            && (2..=MAX_LENGTH).contains(&(self.length as usize))
            && (1..=MAX_VOTE).contains(&self.vote.into())
            && self.hop > 0
    }
}
