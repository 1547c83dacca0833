//! What a generated stream keeps between samples. The exporters write it, and the footprint counts it.

use indexmap::IndexSet;
use infer::InputType;
use infer::generated::Trigger;
use infer::tools::TRIGGER_CHANNELS;
use infer::window::Votes;

use super::{Frames, Measure, Schema, Signal, Windowing};

/// Running sums are code for each feature, so a model with more keeps samples.
pub(crate) const MOST_RUNNING: usize = 16;
/// They make the worst push so much faster that they are worth this much RAM, even where samples take less.
const SMALL: usize = 128;

/// What stands in for the window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    /// A set of running sums for each `open` window.
    Sums { open: usize, words: usize },
    /// The raw samples of the channels that are read.
    Samples,
    /// A row of levels of this type for each signal.
    Levels(InputType),
}

pub(crate) struct StreamLayout<'a> {
    pub schema: &'a Schema,
    pub window: &'a Windowing,
    pub storage: Storage,
    /// The channels that the features read, in ascending order.
    pub channels: Vec<usize>,
    /// Their signals. For shape features, these are in the order of their numbers.
    pub signals: IndexSet<Signal>,
}

pub(crate) fn size_of_value(input: InputType) -> usize {
    match input {
        InputType::U8 => 1,
        InputType::I16 => 2,
        InputType::F32 | InputType::I32 => 4,
    }
}

impl<'a> StreamLayout<'a> {
    /// For a model's own features.
    pub fn of(schema: &'a Schema, window: &'a Windowing) -> Self {
        let mut signals = window.plan_signals();
        let has_plan = !signals.is_empty();
        signals.extend(window.features.iter().map(|feature| feature.signal()));
        let mut channels = Vec::from_iter(signals.iter().flat_map(|signal| signal.channels()));
        channels.extend(window.watched_channels());
        channels.sort_unstable();
        channels.dedup();
        let mut layout = Self { schema, window, storage: Storage::Samples, channels, signals };
        layout.storage = match layout.running_sums() {
            _ if has_plan => Storage::Levels(layout.type_of_levels()),
            sums => sums.unwrap_or(Storage::Samples),
        };
        layout
    }

    fn running_sums(&self) -> Option<Storage> {
        let window = self.window;
        let words = window.basic_features().map(|it| it.statistic.words()).sum::<Option<_>>()?;
        let sums = Storage::Sums { open: window.length.div_ceil(window.hop), words };
        let is_small = self.bytes_of(sums) <= self.bytes_of(Storage::Samples).max(SMALL);
        (is_small && window.features.len() <= MOST_RUNNING).then_some(sums)
    }

    fn type_of_levels(&self) -> InputType {
        let is_raw = |signal: &Signal| signal.exponent == 0 && !signal.is_magnitude();
        if self.schema.input == InputType::U8 && self.signals.iter().all(is_raw) {
            InputType::U8
        } else if self.signals.iter().any(|signal| signal.is_wide) {
            InputType::I32
        } else {
            InputType::I16
        }
    }

    /// How many of its signals are magnitudes.
    pub fn magnitudes(&self) -> usize {
        self.signals.iter().filter(|signal| signal.is_magnitude()).count()
    }

    /// Whether a value can be missing, so that the last one must be kept.
    pub fn fills_gaps(&self) -> bool {
        self.schema.input == InputType::F32 || !self.schema.missing.markers.is_empty()
    }

    /// A signal, with each channel as its place among those that are read.
    pub fn renumbered(&self, signal: Signal) -> Signal {
        let mut channels = [infer::window::Feature::NONE; 3];
        for (place, channel) in channels.iter_mut().zip(signal.channels()) {
            *place = self.channels.partition_point(|&used| used < channel) as u8;
        }
        Signal { channels, ..signal }
    }

    /// The samples in the largest frame of an FFT; 0 if there is none.
    pub fn largest_frame(&self) -> usize {
        let size = |(_, measure)| {
            let Measure::Band(part, _) = measure else { return 0 };
            Frames::of(part, self.window.length).size
        };
        self.window.shape_features().map(size).max().unwrap_or(0)
    }

    fn bytes_of(&self, storage: Storage) -> usize {
        let length = self.window.length;
        match storage {
            Storage::Sums { open, words } => 4 * open * words,
            Storage::Samples => length * self.channels.len() * size_of_value(self.schema.input),
            Storage::Levels(level) => length * self.signals.len() * size_of_value(level),
        }
    }

    fn vote_bytes(&self) -> usize {
        if self.window.vote > 1 { size_of::<Votes>().next_multiple_of(4) } else { 0 }
    }

    /// The RAM of a generated stream on a 32-bit device.
    pub fn bytes(&self) -> usize {
        let counters = match self.storage {
            Storage::Sums { .. } => 8,
            Storage::Samples => 12,
            Storage::Levels(_) => 4,
        };
        let trigger = self.window.trigger.map_or(0, |_| 12 + 4 * self.window.watched().count());
        let last_values = self.channels.len() * size_of_value(self.schema.input) + 1;
        let last_values = if self.fills_gaps() { last_values.next_multiple_of(4) } else { 0 };
        self.bytes_of(self.storage).next_multiple_of(4)
            + counters
            + last_values
            + self.vote_bytes()
            + trigger
    }

    /// The same for a loaded model, which keeps every channel, since an update may read any of them.
    pub fn loaded_bytes(&self) -> usize {
        let values = self.window.length * self.schema.columns.len();
        let votes = size_of::<Votes>().next_multiple_of(4);
        let trigger = self.window.trigger.map_or(0, |_| size_of::<Trigger<TRIGGER_CHANNELS>>());
        (values * size_of_value(self.schema.input)).next_multiple_of(4) + 12 + votes + trigger
    }
}
