//! Each window feature's name, and the unit that people read its values in.

use infer::window::{BANDS, Statistic};

use super::feature::Frames;
use super::{Column, Feature, Measure, Part, Signal, Windowing};
use crate::support::text::rounded;

/// The decibels in a doubling of power. A doubling of amplitude has twice as many.
const DOUBLING: f64 = 10.0 * std::f64::consts::LOG10_2;
/// What a shape's squares add up to, as a power of two; and their root.
const SHAPE_BITS: f64 = 28.0;
const SHAPE_NORM: f64 = 16_384.0;

/// A feature's value is `zero`, plus `step` times the integer that the device works out.
pub(super) struct Unit {
    pub step: f64,
    pub zero: f64,
}

impl Signal {
    /// A channel's name, or `|ax,ay,az|`.
    pub(crate) fn name(self, columns: &[Column]) -> String {
        let names = Vec::from_iter(self.channels().map(|channel| columns[channel].name.as_str()));
        if let [name] = names[..] { name.to_owned() } else { format!("|{}|", names.join(",")) }
    }
}

impl Part {
    /// What follows a signal's name.
    fn suffix(self) -> String {
        let number = usize::from(self.0) + 1;
        let count = 1 << number.ilog2();
        if count == 1 { String::new() } else { format!(" part {}/{count}", number - count + 1) }
    }
}

/// A range of frequencies, from cycles in so many samples.
fn frequencies(cycles: [f64; 2], samples: usize, rate: Option<f32>) -> String {
    let (scale, unit) = match rate {
        Some(rate) => (f64::from(rate) / samples as f64, "Hz".to_owned()),
        None => (1.0, format!("per {samples}")),
    };
    let three_digits = |value: f64| rounded(format!("{value:.2e}").parse().unwrap_or(value));
    let [low, high] =
        cycles.map(|it| if rate.is_some() { three_digits(it * scale) } else { rounded(it) });
    if low == high { format!("{low} {unit}") } else { format!("{low}-{high} {unit}") }
}

impl Feature {
    pub(super) fn name(self, window: &Windowing, columns: &[Column]) -> String {
        let (name, detail) = match self {
            Self::Basic(basic) => basic_name(basic.statistic, window.rate),
            Self::Shape(_, measure) => {
                let (name, detail) = shape_name(measure, window, columns);
                (name.to_owned(), detail)
            }
        };
        format!("{name}({}{detail})", self.signal().name(columns))
    }

    pub(super) fn unit(self, window: &Windowing) -> Unit {
        let statistic = match self {
            Self::Basic(basic) => basic.statistic,
            Self::Shape(signal, measure) => return shape_unit(signal, measure, window),
        };
        let samples = match statistic {
            Statistic::Crossings => return Unit { step: 1.0, zero: 0.0 },
            Statistic::Minimum | Statistic::Maximum | Statistic::Range => 1,
            Statistic::Step => window.length - 1,
            Statistic::Mean | Statistic::Deviation | Statistic::Rms | Statistic::Band(_) => {
                window.length
            }
        };
        Unit { step: level_size(self.signal()) / samples as f64, zero: 0.0 }
    }
}

fn basic_name(statistic: Statistic, rate: Option<f32>) -> (String, String) {
    let name = match statistic {
        Statistic::Mean => "mean",
        Statistic::Deviation => "std",
        Statistic::Rms => "rms",
        Statistic::Minimum => "min",
        Statistic::Maximum => "max",
        Statistic::Range => "range",
        Statistic::Crossings => "crossings",
        Statistic::Step => "step",
        Statistic::Band(band) => {
            let cycles = BANDS[usize::from(band)].0;
            let centre = rate.map(|_| format!(" at {}", frequencies([cycles.into(); 2], 64, rate)));
            return (format!("band{cycles}"), centre.unwrap_or_default());
        }
    };
    (name.to_owned(), String::new())
}

fn shape_name(measure: Measure, window: &Windowing, columns: &[Column]) -> (&'static str, String) {
    let name = match measure {
        Measure::Mean => "mean",
        Measure::Minimum => "min",
        Measure::Maximum => "max",
        Measure::Deviation => "std_db",
        Measure::RelativeDeviation => "relative_std_db",
        Measure::Step => "step_db",
        Measure::RelativeStep => "relative_step_db",
        Measure::Roughness => "roughness_db",
        Measure::Trough => "trough",
        Measure::Peak => "peak",
        Measure::Skewness => "skewness",
        Measure::Kurtosis => "kurtosis_db",
        Measure::Crossings => "crossings",
        Measure::Correlation(other) => {
            return ("correlation", format!(" with {}", other.name(columns)));
        }
        Measure::PartMean(part) => return ("offset", part.suffix()),
        Measure::PartPower(part) => return ("power_db", part.suffix()),
        Measure::Band(part, [first, last]) => {
            // In hertz, a band reaches halfway to the next bin.
            let reach = if window.rate.is_some() { 0.5 } else { 0.0 };
            let cycles = [(f64::from(first) - reach).max(0.0), f64::from(last) + reach];
            let band = frequencies(cycles, Frames::of(part, window.length).size, window.rate);
            return ("band_db", format!("{} at {band}", part.suffix()));
        }
    };
    (name, String::new())
}

/// What a level of 1 stands for.
fn level_size(signal: Signal) -> f64 {
    libm::ldexp(1.0, -i32::from(signal.exponent))
}

fn shape_unit(signal: Signal, measure: Measure, window: &Windowing) -> Unit {
    let length = window.length as f64;
    let linear = |step| Unit { step, zero: 0.0 };
    // These two take what a key of 0 stands for.
    let power = |ratio: f64| Unit { step: DOUBLING / 256.0, zero: 10.0 * libm::log10(ratio) };
    let amplitude = |size: f64| Unit { step: DOUBLING / 128.0, zero: 20.0 * libm::log10(size) };
    let mean_step = 1.0 / SHAPE_NORM / (length - 1.0);
    let share = |samples: usize| length / samples.max(1) as f64 / libm::exp2(SHAPE_BITS);
    match measure {
        Measure::Mean => linear(level_size(signal) / 16.0),
        Measure::Minimum | Measure::Maximum => linear(level_size(signal)),
        Measure::Deviation => amplitude(level_size(signal) / length.sqrt()),
        Measure::Step => amplitude(level_size(signal) * mean_step),
        Measure::Roughness => amplitude(mean_step * length.sqrt()),
        Measure::RelativeDeviation | Measure::RelativeStep => {
            let peers = window.peers.len().max(1) as f64;
            let exponents: f64 = window.peers.iter().map(|peer| f64::from(peer.exponent)).sum();
            let unit = amplitude(level_size(signal) * libm::exp2(exponents / peers));
            Unit { step: unit.step / peers, ..unit }
        }
        Measure::Trough | Measure::Peak => linear(length.sqrt() / SHAPE_NORM),
        Measure::Skewness => linear(length.sqrt() / 2.0 / SHAPE_NORM),
        Measure::Kurtosis => power(length / libm::exp2(30.0)),
        Measure::Crossings => linear(1.0),
        Measure::Correlation(_) => linear(1.0 / SHAPE_NORM),
        Measure::PartMean(part) => {
            linear(length.sqrt() / SHAPE_NORM / part.places(window.length).len().max(1) as f64)
        }
        Measure::PartPower(part) => power(share(part.places(window.length).len())),
        Measure::Band(part, _) => {
            let Frames { count, span, size } = Frames::of(part, window.length);
            // The Hann window keeps 3/8 of the power, and an odd count of stages half of that.
            let kept = 0.375 / f64::from(1 + (size / 2).ilog2() % 2);
            power(share(span * count) / kept)
        }
    }
}
