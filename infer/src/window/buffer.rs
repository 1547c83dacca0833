//! Collects samples, one at a time, into a window every hop.

use super::signal::is_missing;
use crate::eval::Input;

/// The samples of a window, oldest first, in the two pieces that a ring buffer has.
#[derive(Clone, Copy, Debug)]
pub struct Samples<'a, I> {
    /// The older samples, one after another.
    pub older: &'a [I],
    /// The rest.
    pub newer: &'a [I],
    /// Values in a sample.
    pub channels: usize,
}

impl<I> Samples<'_, I> {
    /// One sample, counted from the oldest; `None` past the newest.
    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> Option<&[I]> {
        let start = index.wrapping_mul(self.channels);
        let (piece, start) = match start.checked_sub(self.older.len()) {
            Some(start) => (self.newer, start),
            None => (self.older, start),
        };
        piece.get(start..start.wrapping_add(self.channels)).filter(|sample| !sample.is_empty())
    }
}

/// The latest `LENGTH` samples.
#[derive(Debug)]
pub struct Buffer<I, const CHANNELS: usize, const LENGTH: usize> {
    /// A ring.
    samples: [[I; CHANNELS]; LENGTH],
    /// How many samples it holds.
    count: usize,
    /// The place after the newest sample.
    end: usize,
    /// Samples to let pass before the next window.
    wait: u32,
}

impl<I: Input, const CHANNELS: usize, const LENGTH: usize> Buffer<I, CHANNELS, LENGTH> {
    /// An empty buffer.
    pub const fn new() -> Self {
        Self { samples: [[I::ZERO; CHANNELS]; LENGTH], count: 0, end: 0, wait: 0 }
    }

    /// Forgets every sample.
    pub fn reset(&mut self) {
        self.count = 0;
        self.end = 0;
        self.wait = 0;
    }

    /// Adds a sample, and gives the window once it is full and then after every `hop` samples.
    ///
    /// A missing value repeats its channel's last value. If there is none, the sample is dropped.
    pub fn push(&mut self, sample: [I; CHANNELS], hop: u32) -> Option<Samples<'_, I>> {
        self.push_with_markers(sample, hop, &[])
    }

    /// Like [`push`](Self::push), with the numbers that mark a missing value, as in a model file.
    #[inline(always)]
    pub(crate) fn push_with_markers(
        &mut self,
        sample: [I; CHANNELS],
        hop: u32,
        markers: &[u8],
    ) -> Option<Samples<'_, I>> {
        let last = self.end.wrapping_sub(1);
        let place = if self.end < LENGTH { self.end } else { 0 };
        for (channel, &value) in sample.iter().enumerate() {
            let value = if is_missing(value, markers) {
                *self.samples.get(last)?.get(channel)?
            } else {
                value
            };
            // The compiler would make this loop a call to `memcpy`, which takes 600 bytes of flash.
            *self.samples.get_mut(place)?.get_mut(channel)? = core::hint::black_box(value);
        }
        self.count += usize::from(self.count < LENGTH);
        self.end = place + 1;
        self.wait = self.wait.saturating_sub(1);
        if self.wait > 0 || self.count < LENGTH {
            return None;
        }
        self.wait = hop;
        let (newer, older) = self.samples.split_at_checked(self.end)?;
        Some(Samples {
            older: older.as_flattened(),
            newer: newer.as_flattened(),
            channels: CHANNELS,
        })
    }
}

impl<I: Input, const CHANNELS: usize, const LENGTH: usize> Default for Buffer<I, CHANNELS, LENGTH> {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_comes_when_full_and_then_every_hop() {
        let mut buffer = Buffer::<f32, 1, 3>::new();
        let values = [f32::NAN, 1.0, 2.0, f32::NAN, 4.0, 5.0, 6.0];
        let sums =
            values.map(|x| buffer.push([x], 2).map(|w| w.older.iter().chain(w.newer).sum::<f32>()));
        assert_eq!(sums, [None, None, None, Some(5.0), None, Some(11.0), None]);
        buffer.reset();
        assert!(buffer.push([1.0], 2).is_none());
    }
}
