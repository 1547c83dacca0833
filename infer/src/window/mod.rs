//! Windows of a sensor's samples, and the features that are measured in them.
//!
//! Firmware does not need this module: it uses [`Stream`](crate::Stream), or a generated one.

mod arithmetic;
mod basic;
mod buffer;
pub(crate) mod fft;
pub(crate) mod levels;
#[doc(hidden)]
pub mod measure;
pub(crate) mod plan;
pub(crate) mod shape;
pub(crate) mod signal;
pub(crate) mod sums;
pub(crate) mod trigger;
mod votes;

pub use basic::{BANDS, Feature, Statistic};
pub use buffer::{Buffer, Samples};
pub(crate) use plan::FeaturePlan;
pub use votes::Votes;

use crate::wire::Window;
use crate::wire::kinds::SHAPES;

/// The most samples in a window.
pub const MAX_LENGTH: usize = 16_384;
/// The most samples in a window of basic features. With 18-bit samples, none of them overflows.
pub const MAX_BASIC_LENGTH: usize = 4096;
/// The most predictions that can vote.
pub const MAX_VOTE: usize = 16;

impl Window<'_> {
    /// Its basic features: one for each input of the trees, or none if it has shape features.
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
        let mut most = MAX_BASIC_LENGTH;
        if SHAPES && !self.plan.is_empty() {
            if !FeaturePlan::of(self.plan)
                .is_some_and(|it| it.is_valid_for(self.channels, features))
            {
                return false;
            }
            most = MAX_LENGTH;
            features = 0;
        }
        let mut records = self.features;
        while let &[statistic, _, a, b, c, ref rest @ ..] = records {
            if statistic as usize >= Statistic::ALL.len()
                || !plan::are_channels([a, b, c], self.channels)
            {
                return false;
            }
            records = rest;
            features = features.wrapping_sub(1);
        }
        records.is_empty()
            && features == 0
            && self.length.wrapping_sub(2) <= most as u32 - 2
            && self.vote.wrapping_sub(1) < MAX_VOTE as u8
            && self.hop > 0
    }
}
