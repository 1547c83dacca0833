//! What each class of a log looks like, in the channels and the features that matter to a model.

use super::Runner;
use super::response::thinned;
use crate::dataset::Dataset;
use crate::model::{Feature, Frames, Measure, Part, Signal, Task};
use crate::support::text::rounded;

const MOST_CLASSES: usize = 16;
const MOST_CHANNELS: usize = 3;
const MOST_FEATURES: usize = 24;
/// The windows of a class that its spectrum is the mean of.
const WINDOWS: usize = 100;
/// Channels share a chart if their ranges differ by less than this factor.
const ALIKE: f32 = 3.0;

/// One class, or in regression a third of the windows.
pub(crate) struct Portrait {
    pub name: String,
    /// For each channel, the values of one window of middling loudness.
    pub signals: Vec<Vec<f64>>,
    /// For each channel, the mean power in each bin of the FFT from 1 on, in decibels.
    pub spectra: Vec<Vec<f64>>,
    /// The median of each feature.
    pub medians: Vec<f64>,
}

pub(crate) struct Signals {
    pub channels: Vec<String>,
    /// The samples in a frame of the FFT.
    pub frame: usize,
    /// The model's inputs that matter most, each with its share.
    pub features: Vec<(String, f64)>,
    pub portraits: Vec<Portrait>,
}

/// The name and the rows of each class, or of each third of a value's range.
fn strata(data: &Dataset) -> Vec<(String, Vec<u32>)> {
    let mut rows = data.all_rows();
    let value = |row: u32| data.target.value(row);
    rows.sort_by(|&a, &b| value(a).total_cmp(&value(b)));
    match data.task() {
        Task::Classify => {
            let named = |rows: &[u32]| {
                (data.schema.classes()[data.target.class(rows[0])].clone(), rows.to_vec())
            };
            rows.chunk_by(|&a, &b| value(a) == value(b)).take(MOST_CLASSES).map(named).collect()
        }
        Task::Regress => {
            let named = |rows: &[u32]| {
                let [least, most] = [rows[0], rows[rows.len() - 1]].map(|row| rounded(value(row)));
                (format!("{least} to {most}"), rows.to_vec())
            };
            rows.chunks(rows.len().div_ceil(3)).map(named).collect()
        }
    }
}

fn median<T: Copy>(mut items: Vec<T>, key: impl Fn(&T) -> f64) -> T {
    let middle = items.len() / 2;
    *items.select_nth_unstable_by(middle, |a, b| key(a).total_cmp(&key(b))).1
}

impl Runner<'_> {
    /// The channel that matters most, and the next ones that have a like range, in the model's order.
    fn main_channels(&self, gains: &[f64], features: &[Feature]) -> Vec<usize> {
        let mut shares = vec![0.0; self.data.schema.columns.len()];
        for (feature, gain) in features.iter().zip(gains) {
            feature.signal().channels().for_each(|channel| shares[channel] += gain);
        }
        let mut channels = Vec::from_iter(0..shares.len());
        channels.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
        let range = |channel: usize| self.data.ranges[channel].unwrap_or_default();
        let width = |[least, most]: [f32; 2]| most - least;
        let first = range(channels[0]);
        channels.retain(|&channel| {
            let own = range(channel);
            let both = [own[0].min(first[0]), own[1].max(first[1])];
            own == first || width(both) < ALIKE * width(own).min(width(first))
        });
        channels.truncate(MOST_CHANNELS);
        channels.sort_unstable();
        channels
    }

    /// One channel's loudness in each of these windows, and its mean spectrum.
    fn spectrum(&self, channel: usize, rows: &[u32], frame: usize) -> (Vec<f64>, Vec<f64>) {
        let [least, most] = self.data.ranges[channel].unwrap_or_default();
        let exponent =
            (25 - libm::frexp(least.abs().max(most.abs()).into()).1).clamp(-120, 100) as i8;
        let none = infer::window::Feature::NONE;
        let signal = Signal { channels: [channel as u8, none, none], exponent, is_wide: true };
        let bins = (1..frame / 2).map(|bin| Measure::Band(Part::WHOLE, [bin as u8; 2]));
        let features = [Measure::Deviation].into_iter().chain(bins);
        let mut columns =
            self.data.measure(features.map(|it| Feature::Shape(signal, it)).collect(), rows);
        let loudness = columns.remove(0);
        let mean = |shares: &Vec<f64>| {
            shares.iter().zip(&loudness).map(|(share, whole)| share + whole).sum::<f64>()
                / rows.len() as f64
        };
        let spectrum = columns.iter().map(mean).collect();
        (loudness, spectrum)
    }

    /// `None` unless the rows are windows to learn from.
    pub(crate) fn signals(&self) -> Option<Signals> {
        let data = self.data;
        let schema = self.compiled.schema();
        let window = schema.window.as_ref().filter(|_| data.source.is_some())?;
        let gains = self.gains();
        let channels = self.main_channels(&gains, &window.features);
        let mut inputs = Vec::from_iter((0..gains.len()).filter(|&input| gains[input] > 0.0));
        inputs.sort_by(|&a, &b| gains[b].total_cmp(&gains[a]));
        inputs.truncate(MOST_FEATURES);
        let frame = Frames::of(Part::WHOLE, window.length).size;

        let portrait = |(name, rows): (String, Vec<u32>)| {
            let some = thinned(&rows, WINDOWS);
            let (loudness, spectra): (Vec<_>, _) =
                channels.iter().map(|&channel| self.spectrum(channel, &some, frame)).unzip();
            let loudness = |&place: &usize| loudness.iter().map(|it: &Vec<f64>| it[place]).sum();
            let samples = data.samples_of(some[median((0..some.len()).collect(), loudness)]);
            let signal = |&channel: &usize| {
                let keys = samples[channel..].iter().step_by(schema.columns.len());
                keys.map(|&key| schema.value_of_sample(key)).collect()
            };
            let of_input = |&input: &usize| {
                let keys = rows.iter().map(|&row| data.columns[self.columns[input]][row as usize]);
                schema.value_of(input, median(keys.collect(), |&key| key.into()))
            };
            let signals = channels.iter().map(signal).collect();
            Portrait { name, signals, spectra, medians: inputs.iter().map(of_input).collect() }
        };
        let total: f64 = gains.iter().sum();
        Some(Signals {
            channels: channels.iter().map(|&it| schema.columns[it].name.clone()).collect(),
            frame,
            features: inputs.iter().map(|&it| (schema.input_name(it), gains[it] / total)).collect(),
            portraits: strata(data).into_iter().map(portrait).collect(),
        })
    }
}
