//! Chooses the fixed-point scale of each window feature, so that every training sample fits.

use infer::InputType;
use infer::window::{Feature, Statistic};
use rayon::prelude::*;

use super::Dataset;
use crate::model::Signal;
use crate::model::key::MISSING;
use crate::support::remark::Remark;

/// Samples have 18 bits. The largest training sample takes 17, which leaves room for louder ones.
const BITS: i32 = 17;
/// A scale is too coarse if it leaves the usual samples fewer bits than this.
const FEWEST_BITS: i32 = 6;
/// The same two for the levels of shape features, which have 15 bits, or 26 if they are wide.
const NARROW_BITS: i32 = 14;
const WIDE_BITS: i32 = 25;
/// Narrow levels must leave a quiet window's range this many bits.
const FEWEST_NARROW_BITS: i32 = 4;

/// How large a channel's values get.
#[derive(Clone, Copy, Debug)]
struct Amplitude {
    /// The distance from zero.
    level: f64,
    /// The distance between two values.
    range: f64,
}

/// A channel's amplitude with all its samples, and with 99 in 100 of them.
fn amplitudes(log: &Dataset, channel: usize) -> [Amplitude; 2] {
    let present = log.columns[channel].iter().filter(|&&key| key != MISSING);
    let mut values: Vec<f64> = present
        .map(|&key| log.schema.value_of_sample(key))
        .filter(|value| value.is_finite())
        .collect();
    let at_rank = |values: &mut [f64], rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1;
    let middle = values.len() / 2;
    let median = if values.is_empty() { 0.0 } else { at_rank(&mut values, middle) };
    let farthest = |from: f64| {
        let distances = values.iter().map(|value| (value - from).abs());
        let mut distances: Vec<f64> = distances.filter(|&distance| distance > 0.0).collect();
        let Some(last) = distances.len().checked_sub(1) else { return [1.0; 2] };
        [last, last * 99 / 100].map(|rank| at_rank(&mut distances, rank))
    };
    let levels = farthest(0.0);
    let reaches = farthest(median);
    [0, 1].map(|part| Amplitude { level: levels[part], range: 2.0 * reaches[part] })
}

/// The bits before the point in the magnitude of a signal's channels, each of which has this size.
fn bits_of(signal: &[usize], size: impl Fn(usize) -> f64) -> i32 {
    let squares = signal.iter().map(|&channel| size(channel) * size(channel));
    libm::frexp(squares.sum::<f64>().sqrt()).1
}

fn channels_of(signal: &[usize]) -> [u8; 3] {
    std::array::from_fn(|place| signal.get(place).map_or(Feature::NONE, |&index| index as u8))
}

/// A channel's range in a quiet window of this length. Nine in ten that change at all have a greater one.
fn quiet_range(log: &Dataset, channel: usize, length: usize) -> f64 {
    let range = |keys: &[i32]| {
        let known = || keys.iter().copied().filter(|&key| key != MISSING);
        let [least, most] =
            [known().min()?, known().max()?].map(|it| log.schema.value_of_sample(it));
        Some(most - least).filter(|range| range.is_normal())
    };
    let mut ranges = Vec::from_iter(log.columns[channel].chunks(length).filter_map(range));
    ranges.sort_unstable_by(f64::total_cmp);
    ranges.get(ranges.len() / 10).copied().unwrap_or(f64::from(f32::MAX))
}

/// Every statistic of one signal, which is a channel or the magnitude of several.
fn features_of(
    signal: &[usize],
    amplitude: impl Fn(usize) -> Amplitude,
) -> [Feature; Statistic::ALL.len()] {
    let bits = |size: fn(Amplitude) -> f64| bits_of(signal, |channel| size(amplitude(channel)));
    let level_bits = bits(|amplitude| amplitude.level);
    let level_exponent = BITS - level_bits;
    // Before the window's first sample is taken off it, a sample may have ten bits more.
    let change_exponent = (BITS - bits(|amplitude| amplitude.range)).min(level_exponent + 10);
    let channels = channels_of(signal);
    Statistic::ALL.map(|statistic| {
        let exponent = if statistic.is_level() { level_exponent } else { change_exponent };
        Feature { statistic, exponent: exponent.clamp(-120, 100) as i8, channels }
    })
}

/// Each channel's [`amplitudes`].
#[derive(Debug)]
pub(super) struct Amplitudes(Vec<[Amplitude; 2]>);

impl Amplitudes {
    pub fn of(log: &Dataset) -> Self {
        Self((0..log.columns.len()).into_par_iter().map(|it| amplitudes(log, it)).collect())
    }

    /// The signals for shape features in windows of this length. Each has 16 bits, unless those would
    /// lose a small ripple on a large level, or between a few huge samples.
    pub fn shape_signals(
        &self,
        log: &Dataset,
        signals: &[Vec<usize>],
        length: usize,
    ) -> Vec<Signal> {
        let quiet = Vec::from_iter((0..log.columns.len()).map(|it| quiet_range(log, it, length)));
        let signal = |signal: &Vec<usize>| {
            let [whole, usual] = [0, 1].map(|part| bits_of(signal, |it| self.0[it][part].level));
            let quiet = bits_of(signal, |channel| quiet[channel]);
            // A count gains nothing from a finer scale.
            let is_count = signal.len() == 1 && log.schema.input != InputType::F32;
            let narrow = match log.schema.input {
                InputType::U8 | InputType::I16 if is_count => 0,
                InputType::U8 | InputType::I16 | InputType::I32 | InputType::F32 => {
                    NARROW_BITS - whole
                }
            };
            let is_wide = quiet + narrow <= FEWEST_NARROW_BITS && !(is_count && narrow >= 0);
            // Four bits leave room for the events among the usual samples.
            let finer = (WIDE_BITS - 4 - usual).min(FEWEST_BITS + 1 - quiet);
            let exponent = if is_wide { (WIDE_BITS - whole).max(finer) } else { narrow };
            let exponent = exponent.clamp(-120, if is_count { 0 } else { 100 }) as i8;
            Signal { channels: channels_of(signal), exponent, is_wide }
        };
        signals.iter().map(signal).collect()
    }

    /// The basic features of all the signals. If a few huge samples would flatten the rest of a signal, its
    /// features are offered once more, at the scale of the rest, and a remark says so.
    pub fn basic_features(
        &self,
        log: &Dataset,
        signals: &[Vec<usize>],
    ) -> (Vec<Feature>, Option<Remark>) {
        let mut features = Vec::new();
        let mut finer = Vec::new();
        let mut columns = Vec::new();
        for signal in signals {
            let [whole, usual] =
                [0, 1].map(|part| features_of(signal, |channel| self.0[channel][part]));
            features.extend(whole);
            let is_needed = |(whole, usual): &(Feature, Feature)| {
                i32::from(usual.exponent) - i32::from(whole.exponent) > BITS - FEWEST_BITS
            };
            let before = finer.len();
            // Four bits leave room for the events among the usual samples.
            let with_room =
                |(_, usual): (_, Feature)| Feature { exponent: usual.exponent - 4, ..usual };
            finer.extend(whole.into_iter().zip(usual).filter(is_needed).map(with_room));
            if let (&[channel], true) = (&signal[..], finer.len() > before) {
                columns.push(log.schema.columns[channel].name.clone());
            }
        }
        features.append(&mut finer);
        (features, (!columns.is_empty()).then_some(Remark::HugeSamples { columns }))
    }
}
