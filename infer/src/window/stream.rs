//! Turns samples, one at a time, into a prediction every hop.

use heapless::Vec;

use super::{MAX_VOTE, Samples};
use crate::{Error, Input, Model, Prediction};

/// The latest `LENGTH` samples.
#[derive(Debug)]
pub struct Buffer<I, const CHANNELS: usize, const LENGTH: usize> {
    /// A ring, once it is full. heapless's own `HistoryBuf` would link panic code.
    samples: Vec<[I; CHANNELS], LENGTH>,
    /// The place after the newest sample.
    end: usize,
    /// Samples to let pass before the next window.
    wait: u32,
}

impl<I: Input, const CHANNELS: usize, const LENGTH: usize> Buffer<I, CHANNELS, LENGTH> {
    /// An empty buffer.
    pub const fn new() -> Self {
        Self { samples: Vec::new(), end: 0, wait: 0 }
    }

    /// Forgets every sample.
    pub fn reset(&mut self) {
        self.samples.clear();
        (self.end, self.wait) = (0, 0);
    }

    /// Adds a sample, and gives the window once it is full and then after every `hop` samples.
    ///
    /// A missing value repeats its channel's last value. If there is none, the sample is dropped.
    pub fn push(&mut self, mut sample: [I; CHANNELS], hop: u32) -> Option<Samples<'_, I>> {
        for (channel, value) in sample.iter_mut().enumerate() {
            if value.key().is_none() {
                *value = *self.samples.get(self.end.wrapping_sub(1))?.get(channel)?;
            }
        }
        let place = if self.end < LENGTH { self.end } else { 0 };
        if self.samples.push(sample).is_err() {
            *self.samples.get_mut(place)? = sample;
        }
        self.end = place + 1;
        self.wait = self.wait.saturating_sub(1);
        if self.wait > 0 || !self.samples.is_full() {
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

/// The latest classes, newest first.
#[derive(Clone, Debug, Default)]
pub struct Votes {
    classes: [u16; MAX_VOTE],
    count: u8,
}

impl Votes {
    /// No votes yet.
    pub const fn new() -> Self {
        Self { classes: [0; MAX_VOTE], count: 0 }
    }

    /// Adds a class, and gives the commonest of the last `voters`; on a tie, the most recent.
    pub fn add(&mut self, class: usize, voters: u8) -> usize {
        self.count = self.count.saturating_add(1).min(voters);
        let Some(recent) = self.classes.get_mut(..self.count.into()) else { return class };
        let mut moving = class as u16;
        for place in recent.iter_mut() {
            moving = core::mem::replace(place, moving);
        }
        let mut winner = (class, 0);
        for &candidate in recent.iter() {
            let votes = recent.iter().filter(|&&other| other == candidate).count();
            if votes > winner.1 {
                winner = (candidate.into(), votes);
            }
        }
        winner.0
    }
}

/// Runs a loaded model of windows. Generated source has a `Stream` of its own.
///
/// `FEATURES` is the most window features that a model may use; each takes four bytes of stack.
/// A channel offers 14.
#[derive(Debug)]
pub struct Stream<I, const CHANNELS: usize, const LENGTH: usize, const FEATURES: usize = 128> {
    buffer: Buffer<I, CHANNELS, LENGTH>,
    votes: Votes,
}

impl<I: Input, const CHANNELS: usize, const LENGTH: usize, const FEATURES: usize>
    Stream<I, CHANNELS, LENGTH, FEATURES>
{
    /// A stream that has seen nothing.
    pub const fn new() -> Self {
        Self { buffer: Buffer::new(), votes: Votes::new() }
    }

    /// Forgets all samples and votes. Call it after a gap in the samples.
    pub fn reset(&mut self) {
        self.buffer.reset();
        self.votes = Votes::new();
    }

    /// Whether a stream of this type can run `model`.
    pub fn accepts(model: &Model<'_>) -> Result<(), Error> {
        let window = model.window().ok_or(Error::Window)?;
        if window.input != I::TYPE {
            Err(Error::InputType)
        } else if usize::from(window.channels) != CHANNELS {
            Err(Error::InputCount)
        } else if window.length as usize != LENGTH
            || model.file().trees.header.inputs as usize > FEATURES
        {
            Err(Error::Window)
        } else {
            Ok(())
        }
    }

    /// Adds a sample, and predicts if it ends a window. See [`Buffer::push`] for missing values.
    pub fn push(
        &mut self,
        model: &Model<'_>,
        sample: [I; CHANNELS],
    ) -> Result<Option<Prediction>, Error> {
        Self::accepts(model)?;
        let window = model.window().ok_or(Error::Window)?;
        let Some(samples) = self.buffer.push(sample, window.hop) else { return Ok(None) };
        let mut row = [0; FEATURES];
        for (value, feature) in row.iter_mut().zip(window.features()) {
            *value = feature.measure(&samples);
        }
        Ok(Some(match model.answer(&row) {
            Prediction::Class(class) => Prediction::Class(self.votes.add(class, window.vote)),
            value => value,
        }))
    }
}

impl<I: Input, const CHANNELS: usize, const LENGTH: usize, const FEATURES: usize> Default
    for Stream<I, CHANNELS, LENGTH, FEATURES>
{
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

    #[test]
    fn the_commonest_recent_class_wins_and_the_newest_breaks_a_tie() {
        let mut votes = Votes::new();
        assert_eq!([1, 2, 1, 0, 2, 2, 1].map(|class| votes.add(class, 3)), [1, 2, 1, 0, 2, 2, 2]);
    }
}
