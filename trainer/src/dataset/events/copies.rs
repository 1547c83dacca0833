//! Makes short streams of a log's events: each as it was recorded, or changed as another take of it might be.

use infer::InputType;

use super::Run;
use super::trigger::quantile;
use crate::dataset::Dataset;
use crate::model::key::{key_of, key_range};
use crate::support::random::Random;

/// A copy is up to this much faster or slower, and its steps count up to this much more or less.
const SPEED: f64 = 0.12;
const TILT: f64 = 0.4;
/// Each channel's own gain and offset vary by this share of its deviation.
const MOUNTING: f64 = 0.1;
/// The noise in a copy lies between its loudest channel's deviation over these two.
const NOISE: [f64; 2] = [200.0, 10.0];
/// At most about so many rows are looked at for one at rest.
const ROWS_FOR_REST: usize = 10_000;

/// A log's samples, and which of them are events.
pub(super) struct Recordings<'a> {
    pub log: &'a Dataset,
    /// The keys of one sample after another, with missing values filled in.
    pub samples: Vec<i32>,
    pub channels: usize,
    pub events: Vec<&'a Run>,
    pub background: Vec<&'a Run>,
    /// The row that stands for the sensor at rest, where no background was recorded.
    rest: usize,
}

/// The values of one sample after another, of which some are an event.
pub(super) struct Take {
    values: Vec<f64>,
    /// Each channel's mean and standard deviation in the event.
    spreads: Vec<(f64, f64)>,
}

impl<'a> Recordings<'a> {
    pub fn new(log: &'a Dataset, events: Vec<&'a Run>, background: Vec<&'a Run>) -> Self {
        let (samples, channels) = (log.filled_samples(), log.columns.len());
        let mut recordings = Self { log, samples, channels, events, background, rest: 0 };
        recordings.rest = recordings.most_usual_row();
        recordings
    }

    /// The row that lies nearest to every channel's median.
    fn most_usual_row(&self) -> usize {
        let rows = (0..self.log.rows()).step_by(self.log.rows().div_ceil(ROWS_FOR_REST));
        let values = self.values(rows.clone());
        let median = |channel: usize| {
            quantile(values[channel..].iter().step_by(self.channels).copied(), 0.5).unwrap_or(0.0)
        };
        let medians = Vec::from_iter((0..self.channels).map(median));
        let off = |sample: &[f64]| {
            let of_channel = |at: usize| (sample[at] - medians[at]).abs() / self.largest(at);
            (0..self.channels).map(of_channel).filter(|it| it.is_finite()).sum::<f64>()
        };
        let offs = rows.zip(values.chunks(self.channels).map(off));
        offs.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |it| it.0)
    }

    pub fn input(&self) -> InputType {
        self.log.schema.input
    }

    pub fn sample(&self, row: usize) -> &[i32] {
        &self.samples[row * self.channels..][..self.channels]
    }

    /// The largest magnitude of a channel.
    pub fn largest(&self, channel: usize) -> f64 {
        self.log.ranges[channel].map_or(1.0, |[least, most]| f64::from(most.max(-least)))
    }

    /// So many samples of the background from a random place, going back and forth if it is short.
    fn some_background(&self, count: usize, random: &mut Random) -> Vec<usize> {
        let Some(Run { rows, .. }) = self.background.get(random.below(self.background.len()))
        else {
            return vec![self.rest; count];
        };
        let first = random.below(rows.len());
        let row = |step: usize| {
            let place = (first + step) % (2 * rows.len());
            rows.start + place.min(2 * rows.len() - 1 - place)
        };
        (0..count).map(row).collect()
    }

    /// The rows of a run with `margin` more on each side. Those are its neighbours in the log. Where it has
    /// none, they are some background if `random` is given, and else its own first or last.
    fn rows_around(&self, run: &Run, margin: usize, mut random: Option<&mut Random>) -> Vec<usize> {
        let is_quiet = |row: &usize| {
            let next = self.events.partition_point(|event| event.rows.end <= *row);
            self.events.get(next).is_none_or(|event| event.rows.start > *row)
        };
        let mut side = |neighbours: &mut dyn Iterator<Item = usize>, edge: usize| {
            let mut rows = Vec::from_iter(neighbours.take(margin).take_while(is_quiet));
            let other = random.as_mut().filter(|_| rows.is_empty());
            rows.extend(
                other.map(|random| self.some_background(margin, random)).unwrap_or_default(),
            );
            rows.resize(margin, rows.last().copied().unwrap_or(edge));
            rows
        };
        let before = side(&mut (run.recording.start..run.rows.start).rev(), run.rows.start);
        let after = side(&mut (run.rows.end..run.recording.end), run.rows.end - 1);
        before.into_iter().rev().chain(run.rows.clone()).chain(after).collect()
    }

    /// The keys of a run as it would come in a stream, with `margin` samples on each side.
    pub fn in_context(&self, run: &Run, margin: usize) -> Vec<i32> {
        let rows = self.rows_around(run, margin, Some(&mut Random::new(run.rows.start as u64, 8)));
        rows.into_iter().flat_map(|row| self.sample(row)).copied().collect()
    }

    fn values(&self, rows: impl IntoIterator<Item = usize>) -> Vec<f64> {
        let keys = rows.into_iter().flat_map(|row| self.sample(row));
        let value =
            |&key: &i32| Some(self.log.schema.value_of_sample(key)).filter(|it| it.is_finite());
        keys.map(|key| value(key).unwrap_or(0.0)).collect()
    }

    fn spreads(&self, run: &Run) -> Vec<(f64, f64)> {
        let values = self.values(run.rows.clone());
        let count = run.rows.len() as f64;
        let of_channel = |channel: usize| {
            let own = || values[channel..].iter().step_by(self.channels);
            let mean = own().sum::<f64>() / count;
            (mean, (own().map(|it| (it - mean) * (it - mean)).sum::<f64>() / count).sqrt())
        };
        (0..self.channels).map(of_channel).collect()
    }

    /// An event with `margin` samples on each side. Half of the takes lie in the background.
    pub fn take(&self, run: &Run, margin: usize, random: &mut Random) -> Take {
        let is_joined = random.below(2) == 0;
        let rows = self.rows_around(run, margin, is_joined.then_some(random));
        Take { values: self.values(rows), spreads: self.spreads(run) }
    }

    /// So many samples with no event. They get as much noise as `event` would.
    pub fn quiet_take(&self, event: &Run, count: usize, random: &mut Random) -> Take {
        let mut rows = self.some_background(count, random);
        if self.background.is_empty() {
            // The sensor may also rest as it lay when an event began or ended.
            rows.fill([self.rest, event.rows.start, event.rows.end - 1][random.below(3)]);
        }
        Take { values: self.values(rows), spreads: self.spreads(event) }
    }

    /// The keys of a changed copy, and its samples for each of the take's. `loudness` is the standard
    /// deviation of the logarithm of its gain.
    pub fn changed(&self, take: &Take, loudness: f64, random: &mut Random) -> (Vec<i32>, f64) {
        let channels = self.channels;
        let stretch = 1.0 + SPEED * random.signed();
        let tilt = TILT * random.signed();
        let gain = libm::exp(loudness * f64::from(random.normal()));
        let noise = libm::pow(NOISE[0] / NOISE[1], random.uniform()) / NOISE[0];
        let mounting = |&(mean, deviation): &(f64, f64)| {
            let own = gain * (1.0 + MOUNTING * f64::from(random.normal()));
            let offset = MOUNTING * deviation * f64::from(random.normal());
            // One channel alone may be sound, whose mean is fixed.
            (
                own,
                mean * (1.0 - own) + if channels > 1 { offset } else { 0.0 },
                own * noise * deviation,
            )
        };
        let mountings = Vec::from_iter(take.spreads.iter().map(mounting));
        let last = take.values.len() / channels - 1;
        let range = key_range(self.input());
        let mut keys = Vec::new();
        for step in 0..=(last as f64 * stretch) as usize {
            let place = step as f64 / stretch;
            let at = (place as usize).min(last);
            for (channel, &(gain, offset, noise)) in mountings.iter().enumerate() {
                let value = |at: usize| take.values[at.min(last) * channels + channel];
                let tilted =
                    |at: usize| value(at) + tilt * (value(at) - value(at.saturating_sub(1)));
                let value = tilted(at) + (place - at as f64) * (tilted(at + 1) - tilted(at));
                let value = gain * value + offset + noise * f64::from(random.normal());
                keys.push(match self.input() {
                    InputType::F32 => key_of(value as f32),
                    InputType::U8 | InputType::I16 | InputType::I32 => {
                        (value.round() as i32).clamp(*range.start(), *range.end())
                    }
                });
            }
        }
        (keys, stretch)
    }
}
