//! A signal is one channel, or the magnitude of two or three. Its values in fixed point are its levels.

use super::arithmetic::{held_within, sqrt, squared};
use crate::eval::Input;
use crate::wire::InputType;
use crate::wire::numbers::is_marker;

/// Fills the unused places among a signal's channels.
pub const NO_CHANNEL: u8 = u8::MAX;

/// The signal of these `channels` in one sample, times `2^exponent`.
#[inline(always)]
pub fn level<I: Input>(sample: &[I], exponent: i8, channels: [u8; 3]) -> i32 {
    if channels[1] == NO_CHANNEL {
        channel_level(sample, exponent, channels[0])
    } else {
        magnitude(sample, exponent, &channels)
    }
}

/// The same, held within the 16 bits of a plan's signal, or within 27
/// if that is wide.
#[inline(always)]
pub fn plan_level<I: Input>(sample: &[I], record: &[u8; 5]) -> i32 {
    #[inline(always)]
    fn held<I: Input>(sample: &[I], &[exponent, a, b, c, is_wide]: &[u8; 5]) -> i32 {
        let limit = if is_wide == 0 { i16::MAX as i32 } else { (1 << 26) - 1 };
        held_within(level(sample, exponent as i8, [a, b, c]), limit)
    }

    #[inline(never)]
    fn shared<I: Input>(sample: &[I], record: &[u8; 5]) -> i32 {
        held(sample, record)
    }

    // For a plain count, the conversion is less code than a call.
    let is_count = !matches!(I::TYPE, InputType::F32) && record[0] == 0 && record[2] == NO_CHANNEL;
    if is_count { held(sample, record) } else { shared(sample, record) }
}

#[inline(always)]
fn channel_level<I: Input>(sample: &[I], exponent: i8, channel: u8) -> i32 {
    let channel = usize::from(channel);
    if channel < sample.len() { sample[channel].window_level(exponent) } else { 0 }
}

#[inline(never)]
fn magnitude<I: Input>(sample: &[I], exponent: i8, channels: &[u8; 3]) -> i32 {
    let mut square = 0;
    let mut place = 0;
    while place < 3 && channels[place] != NO_CHANNEL {
        square += squared(channel_level(sample, exponent, channels[place]));
        place += 1;
    }
    sqrt(square) as i32
}

#[inline(always)]
pub(super) fn is_missing<I: Input>(value: I, markers: &[u8]) -> bool {
    !value.is_number() || !markers.is_empty() && is_marker(markers, value.key().unwrap_or(0))
}

/// The last known value of each channel that a model reads. It stands in for a missing one.
#[derive(Debug)]
pub struct LastValues<I, const USED: usize> {
    values: [I; USED],
    are_known: bool,
}

impl<I: Input, const USED: usize> LastValues<I, USED> {
    /// Before the first sample.
    #[allow(clippy::new_without_default)]
    pub const fn new() -> Self {
        Self { values: [I::ZERO; USED], are_known: false }
    }

    /// Forgets them.
    pub fn reset(&mut self) {
        self.are_known = false;
    }

    /// Whether the stream takes this sample. It starts with one that has no missing value in any channel.
    #[inline(always)]
    pub fn takes(&mut self, mut sample: &[I], markers: &[u8]) -> bool {
        if !self.are_known {
            while let &[value, ref rest @ ..] = sample {
                if is_missing(value, markers) {
                    return false;
                }
                sample = rest;
            }
            self.are_known = true;
        }
        true
    }

    /// The `value` of the channel at this `PLACE` among those that are read, or its last if that is missing.
    #[inline(always)]
    pub fn known<const PLACE: usize>(&mut self, value: I, markers: &[u8]) -> I {
        if !is_missing(value, markers) {
            self.values[PLACE] = value;
        }
        self.values[PLACE]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_magnitude_ignores_orientation() {
        for sample in [[3.0, 9.0, 4.0], [0.0, 9.0, -5.0]] {
            assert_eq!(level(&sample, 1, [0, 2, NO_CHANNEL]), 10);
        }
    }

    #[test]
    fn a_missing_value_repeats_the_last_and_even_an_unused_one_delays_the_start() {
        let mut last = LastValues::<f32, 1>::new();
        let samples = [[1.0, f32::NAN], [2.0, 0.0], [f32::NAN, 0.0], [4.0, f32::NAN]];
        let given =
            samples.map(|sample| last.takes(&sample, &[]).then(|| last.known::<0>(sample[0], &[])));
        assert_eq!(given, [None, Some(2.0), Some(2.0), Some(4.0)]);
    }
}
