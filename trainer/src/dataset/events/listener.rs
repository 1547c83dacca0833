//! Finds the windows that a stream of events would answer for, with the device's own trigger.

use infer::InputType;
use infer::generated::{Trigger, level};
use infer::tools::{TRIGGER_CHANNELS, TriggerRecord};
use infer::window::Feature;

use crate::model::key::float_of;

/// A trigger that takes keys.
#[derive(Clone, Debug)]
pub(in crate::dataset) struct Listener {
    record: TriggerRecord,
    input: InputType,
    pub(super) trigger: Trigger<TRIGGER_CHANNELS>,
}

impl Listener {
    pub fn new(record: TriggerRecord, input: InputType) -> Self {
        Self { record, input, trigger: Trigger::new() }
    }

    /// Adds a sample, and says whether the stream answers now.
    pub fn push(&mut self, sample: &[i32]) -> bool {
        const ALONE: [u8; 3] = [0, Feature::NONE, Feature::NONE];
        let of_channel =
            |(channel, exponent): (u8, i8)| match (sample.get(usize::from(channel)), self.input) {
                (None, _) => 0,
                (Some(&key), InputType::F32) => level(&[float_of(key)], exponent, ALONE),
                (Some(&key), InputType::U8 | InputType::I16 | InputType::I32) => {
                    level(&[key], exponent, ALONE)
                }
            };
        self.trigger.push(&self.record.channels.map(of_channel), self.record.settings)
    }

    /// Ends a recording as if its `last` sample were held. If that gets an answer, says after how many samples.
    pub fn finish(&mut self, last: &[i32]) -> Option<usize> {
        let mut held = 0;
        while self.trigger.is_waiting() {
            self.push(last);
            held += 1;
        }
        self.trigger.reset();
        (held > 0).then_some(held)
    }

    /// The samples at which a whole recording is answered. The last answer may lie past its end.
    pub(super) fn answers(mut self, samples: &[i32], channels: usize) -> Vec<usize> {
        let count = samples.len() / channels;
        let mut answers = Vec::from_iter(
            (0..count).filter(|&at| self.push(&samples[at * channels..][..channels])),
        );
        answers
            .extend(self.finish(&samples[samples.len() - channels..]).map(|held| count - 1 + held));
        answers
    }
}

/// The window that ends at sample `last` of a recording. The first and the last sample stand for all that
/// lies before and after it.
pub(in crate::dataset) fn window_at(
    samples: &[i32],
    channels: usize,
    last: usize,
    length: usize,
) -> impl Iterator<Item = i32> {
    let end = samples.len() / channels - 1;
    let sample =
        move |back: usize| &samples[last.saturating_sub(back).min(end) * channels..][..channels];
    (0..length).rev().flat_map(sample).copied()
}
