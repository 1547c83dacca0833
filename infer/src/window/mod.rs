//! Models that classify windows of a sensor's samples.

mod feature;
mod stream;

pub use feature::{BANDS, Feature, Samples, Statistic};
pub use stream::{Buffer, Stream, Votes};

use crate::InputType;
use crate::format::{Header, Window};

/// The most samples in a window. With 18-bit samples, no feature overflows.
pub const MAX_LENGTH: usize = 4096;
/// The most predictions that can vote.
pub const MAX_VOTE: usize = 16;

impl Window<'_> {
    /// What is measured for each input of the trees.
    pub fn features(&self) -> impl Iterator<Item = Feature> {
        self.features.as_chunks().0.iter().filter_map(Feature::from_record)
    }

    pub(crate) fn suits(&self, header: &Header) -> bool {
        let mut records = self.features;
        for _ in 0..header.inputs {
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
            && header.input == InputType::I32
            && (2..=MAX_LENGTH).contains(&(self.length as usize))
            && (1..=MAX_VOTE).contains(&self.vote.into())
            && self.hop > 0
    }
}
