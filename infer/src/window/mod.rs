//! Windows of a sensor's samples, and the features that are measured in them.
//!
//! Firmware does not need this module: it uses [`Stream`](crate::Stream), or a generated one.

mod buffer;
mod feature;
mod votes;

pub use buffer::Buffer;
pub use feature::{BANDS, Feature, Samples, Statistic};
pub use votes::Votes;

use crate::wire::Window;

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

    /// Whether its settings are in range, and it has so many features, which are all valid.
    #[inline(always)]
    pub(crate) fn is_valid_for(&self, mut features: u32) -> bool {
        let mut records = self.features;
        while let &[statistic, _, a, b, c, ref rest @ ..] = records {
            // Adding one turns `Feature::NONE` into 0.
            if statistic as usize >= Statistic::ALL.len()
                || a >= self.channels
                || b.wrapping_add(1) > self.channels
                || c.wrapping_add(1) > self.channels
            {
                return false;
            }
            records = rest;
            features = features.wrapping_sub(1);
        }
        records.is_empty()
            && features == 0
            && self.length.wrapping_sub(2) <= MAX_LENGTH as u32 - 2
            && self.vote.wrapping_sub(1) < MAX_VOTE as u8
            && self.hop > 0
    }
}
