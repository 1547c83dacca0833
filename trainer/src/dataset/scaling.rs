//! Chooses the fixed-point scale of each window feature, so that every training sample fits.

use infer::window::{Feature, Statistic};

use super::Dataset;
use crate::model::key::MISSING;
use crate::support::remark::Remark;

/// Samples have 18 bits. The largest training sample takes 17, which leaves room for louder ones.
const BITS: i32 = 17;
/// A scale is too coarse if it leaves the usual samples fewer bits than this.
const FEWEST_BITS: i32 = 6;

/// How large a channel's values get.
#[derive(Clone, Copy)]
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

/// Every statistic of one signal, which is a channel or the magnitude of several.
fn features_of(
    signal: &[usize],
    amplitude: impl Fn(usize) -> Amplitude,
) -> [Feature; Statistic::ALL.len()] {
    let bits = |size: fn(Amplitude) -> f64| {
        let sizes = signal.iter().map(|&channel| size(amplitude(channel)));
        libm::frexp(sizes.map(|size| size * size).sum::<f64>().sqrt()).1
    };
    let level_bits = bits(|amplitude| amplitude.level);
    let level_exponent = BITS - level_bits;
    // Before the window's first sample is taken off it, a sample may have ten bits more.
    let change_exponent = (BITS - bits(|amplitude| amplitude.range)).min(level_exponent + 10);
    let channels =
        std::array::from_fn(|place| signal.get(place).map_or(Feature::NONE, |&index| index as u8));
    Statistic::ALL.map(|statistic| {
        let exponent = if statistic.is_level() { level_exponent } else { change_exponent };
        Feature { statistic, exponent: exponent.clamp(-120, 100) as i8, channels }
    })
}

/// The features of all the signals. If a few huge samples would flatten the rest of a signal, its
/// features are offered once more, at the scale of the rest, and a remark says so.
pub(super) fn features(log: &Dataset, signals: &[Vec<usize>]) -> (Vec<Feature>, Option<Remark>) {
    let amplitudes: Vec<_> =
        (0..log.columns.len()).map(|channel| amplitudes(log, channel)).collect();
    let mut features = Vec::new();
    let mut finer = Vec::new();
    let mut columns = Vec::new();
    for signal in signals {
        let [whole, usual] =
            [0, 1].map(|part| features_of(signal, |channel| amplitudes[channel][part]));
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
