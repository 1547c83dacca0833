//! A signal is one channel, or the magnitude of two or three. Its values in fixed point are its levels.

use super::arithmetic::{held_within, sqrt, squared};
use crate::eval::Input;
use crate::wire::numbers::is_marker;

/// Fills the unused places among a signal's channels.
pub const NO_CHANNEL: u8 = u8::MAX;
/// The largest magnitude of one channel's level.
const LEVEL_MAX: u32 = (1 << 29) - 1;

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
pub fn plan_level<I: Input>(sample: &[I], [exponent, a, b, c, is_wide]: [u8; 5]) -> i32 {
    let limit = if is_wide == 0 { i16::MAX as i32 } else { (1 << 26) - 1 };
    held_within(level(sample, exponent as i8, [a, b, c]), limit)
}

#[inline(always)]
fn channel_level<I: Input>(sample: &[I], exponent: i8, channel: u8) -> i32 {
    #[inline]
    fn fixed<I: Input>(value: I, exponent: i8) -> i32 {
        value.window_level(exponent, LEVEL_MAX)
    }
    if (channel as usize) < sample.len() { fixed(sample[channel as usize], exponent) } else { 0 }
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

    /// Takes the `used` values of a `sample`, and gives them with none missing. Samples are dropped
    /// until one has no missing value in any channel.
    #[inline(always)]
    pub fn update(&mut self, sample: &[I], used: [I; USED], markers: &[u8]) -> Option<&[I; USED]> {
        let mut place = 0;
        if !self.are_known {
            while place < sample.len() {
                if is_missing(sample[place], markers) {
                    return None;
                }
                place += 1;
            }
            self.are_known = true;
        }
        place = 0;
        while place < USED {
            if !is_missing(used[place], markers) {
                self.values[place] = used[place];
            }
            place += 1;
        }
        Some(&self.values)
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
        let given = samples.map(|sample| last.update(&sample, [sample[0]], &[]).copied());
        assert_eq!(given, [None, Some([2.0]), Some([2.0]), Some([4.0])]);
    }
}
