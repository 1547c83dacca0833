//! Turns samples, one at a time, into a loaded model's one answer for each event.

use super::Model;
use super::stream::{measure, window_of};
use crate::eval::{Input, zero};
use crate::window::Buffer;
use crate::window::signal::{NO_CHANNEL, level};
use crate::window::trigger::{TRIGGER_CHANNELS, Trigger, TriggerRecord};
use crate::wire::{Error, Kind, SECTION_OF_TRIGGER};

/// Runs a loaded model that was built with `--events`. Its parameters are those of a
/// [`Stream`](crate::Stream).
#[derive(Debug)]
pub struct EventStream<I, const CHANNELS: usize, const LENGTH: usize, const FEATURES: usize = 128> {
    trigger: Trigger<TRIGGER_CHANNELS>,
    buffer: Buffer<I, CHANNELS, LENGTH>,
}

impl<I: Input, const CHANNELS: usize, const LENGTH: usize, const FEATURES: usize>
    EventStream<I, CHANNELS, LENGTH, FEATURES>
{
    /// A stream that has seen nothing.
    pub const fn new() -> Self {
        Self { trigger: Trigger::new(), buffer: Buffer::new() }
    }

    /// Forgets all samples. Call it after a gap in them.
    pub fn reset(&mut self) {
        self.trigger.reset();
        self.buffer.reset();
    }

    /// Adds a sample, and gives the class if it is time to answer for an event. It never gives the
    /// background's class.
    pub fn push(
        &mut self,
        model: &Model<'_>,
        sample: [I; CHANNELS],
    ) -> Result<Option<usize>, Error> {
        let window = window_of::<I, CHANNELS, LENGTH, FEATURES>(model)?;
        let section = model.file.section(SECTION_OF_TRIGGER).ok_or(Error::WrongCall)?;
        let (Some(record), true) = (TriggerRecord::of(section), model.classifies()) else {
            return Err(Error::Malformed);
        };
        // The first sample stands for all that came before it.
        let mut copies = if self.trigger.is_new() { LENGTH } else { 1 };
        let samples = loop {
            let samples = self.buffer.push_with_markers(sample, 1, window.markers);
            if copies <= 1 {
                break samples;
            }
            copies -= 1;
        };
        let Some(samples) = samples else { return Ok(None) };
        let newest = samples.get(LENGTH.wrapping_sub(1)).unwrap_or(&[]);
        let mut levels = [0; TRIGGER_CHANNELS];
        for (own, &(channel, exponent)) in levels.iter_mut().zip(&record.channels) {
            *own = level(newest, exponent, [channel, NO_CHANNEL, NO_CHANNEL]);
        }
        if !self.trigger.push(&levels, record.settings) {
            return Ok(None);
        }
        let mut row = [zero::<FEATURES>(); FEATURES];
        let row = row.get_mut(..model.tables.inputs as usize).ok_or(Error::Window)?;
        measure::<I, LENGTH>(&window, &samples, row);
        let class = if model.file.kind.has(Kind::SCORED) {
            model.judge(row)?.0
        } else {
            model.known_class(row)
        };
        Ok((class != usize::from(record.background)).then_some(class))
    }
}

impl<I: Input, const CHANNELS: usize, const LENGTH: usize, const FEATURES: usize> Default
    for EventStream<I, CHANNELS, LENGTH, FEATURES>
{
    fn default() -> Self {
        Self::new()
    }
}
