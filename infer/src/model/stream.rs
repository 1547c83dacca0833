//! Turns samples, one at a time, into a loaded model's prediction every hop.

use super::{Model, Prediction};
use crate::eval::Input;
use crate::window::{Buffer, Votes};
use crate::wire::Error;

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
        let window = model.file.window.as_ref().ok_or(Error::Window)?;
        if window.input != I::TYPE {
            Err(Error::InputType)
        } else if usize::from(window.channels) != CHANNELS {
            Err(Error::InputCount)
        } else if window.length as usize != LENGTH
            || model.file.trees.header.inputs as usize > FEATURES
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
        let window = model.file.window.as_ref().ok_or(Error::Window)?;
        let Some(samples) = self.buffer.push_with_markers(sample, window.hop, window.markers)
        else {
            return Ok(None);
        };
        let mut row = [0; FEATURES];
        for (value, feature) in row.iter_mut().zip(window.features()) {
            *value = feature.measure(&samples);
        }
        Ok(Some(match model.answer(&row) {
            Prediction::Class(class) => Prediction::Class(self.votes.add(class, window.vote)),
            value @ Prediction::Value(_) => value,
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
