//! What can be measured in a window. The trainer runs this same code.
//!
//! Nothing is divided: a feature that is an average is left multiplied by the window's length,
//! and the trees' thresholds are in the same unit.

use crate::eval::Input;
use crate::eval::math::{self, FIXED_MAX};

/// The band-pass filters: the centre in cycles per 64 samples, then the gain and the feedback in
/// units of `2^-14`. Each is a biquad with unit gain at its centre, about an octave wide.
pub const BANDS: [(u8, i16, i16); 6] = [
    (1, 549, 31518),
    (2, 1057, 30065),
    (4, 1953, 26666),
    (8, 3277, 18536),
    (16, 4280, 0),
    (24, 3277, -18536),
];

/// The largest fixed-point sample, before the window's first sample is subtracted from it.
const WIDE_MAX: u32 = (1 << 29) - 1;

/// A summary of one signal over a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Statistic {
    /// The mean, times the window's length.
    Mean,
    /// The standard deviation, times the length.
    Deviation,
    /// The root mean square, times the length.
    Rms,
    /// The least sample.
    Minimum,
    /// The greatest sample.
    Maximum,
    /// The greatest less the least.
    Range,
    /// How often the signal crosses its mean.
    Crossings,
    /// The sum of the absolute steps between neighbours.
    Step,
    /// The root mean square after one of the [`BANDS`], times the length.
    Band(u8),
}

impl Statistic {
    /// Whether it depends on the signal's level. The others measure from the window's first
    /// sample, so they can see a small change in a large value.
    pub const fn is_level(self) -> bool {
        match self {
            Self::Mean | Self::Rms | Self::Minimum | Self::Maximum => true,
            Self::Deviation | Self::Range | Self::Crossings | Self::Step | Self::Band(_) => false,
        }
    }

    /// Every statistic, in the order of its number in the file.
    pub const ALL: [Self; 14] = [
        Self::Mean,
        Self::Deviation,
        Self::Rms,
        Self::Minimum,
        Self::Maximum,
        Self::Range,
        Self::Crossings,
        Self::Step,
        Self::Band(0),
        Self::Band(1),
        Self::Band(2),
        Self::Band(3),
        Self::Band(4),
        Self::Band(5),
    ];
}

/// One input of a windowed model's trees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Feature {
    /// What is measured.
    pub statistic: Statistic,
    /// The power of two that makes a sample fixed point.
    pub exponent: i8,
    /// One channel, or the two or three whose magnitude is the signal, then [`Feature::NONE`].
    pub channels: [u8; 3],
}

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

/// Yields a feature's signal in fixed point. Loops borrow it, since moving it would link `memcpy`.
struct Signal<'a, I> {
    samples: Samples<'a, I>,
    feature: &'a Feature,
    /// What is subtracted from each value: 0, or the first value once that is known.
    origin: Option<i32>,
}

impl<I: Input> Iterator for Signal<'_, I> {
    type Item = i32;

    #[inline(never)]
    fn next(&mut self) -> Option<i32> {
        let samples = &mut self.samples;
        let piece = if samples.older.is_empty() { &mut samples.newer } else { &mut samples.older };
        let (sample, rest) = piece.split_at_checked(samples.channels)?;
        *piece = rest;
        let mut level = 0;
        let mut square = 0;
        for &channel in &self.feature.channels {
            let Some(value) = sample.get(usize::from(channel)) else { break };
            level = value.fixed_within(self.feature.exponent, WIDE_MAX).unwrap_or(0);
            square += squared(level);
        }
        if self.feature.channels[1] != Feature::NONE {
            level = math::sqrt(square) as i32;
        }
        Some((level - *self.origin.get_or_insert(level)).clamp(-FIXED_MAX, FIXED_MAX))
    }
}

#[inline(never)]
fn squared(value: i32) -> u64 {
    (i64::from(value) * i64::from(value)) as u64
}

/// A signal's length, sum and sum of squares.
#[derive(Default)]
struct Moments {
    count: i32,
    sum: i32,
    squares: u64,
}

impl Moments {
    fn add(&mut self, value: i32) {
        self.count += 1;
        self.sum = self.sum.wrapping_add(value);
        self.squares = self.squares.wrapping_add(squared(value));
    }

    /// The length times the root mean square about zero, or about the mean.
    #[inline(never)]
    fn scaled_rms(&self, about_mean: bool) -> i32 {
        let centre = if about_mean { squared(self.sum) } else { 0 };
        math::sqrt(self.squares.wrapping_mul(self.count as u64).wrapping_sub(centre)) as i32
    }
}

impl Feature {
    /// Fills the unused places of [`channels`](Self::channels).
    pub const NONE: u8 = u8::MAX;

    /// Decodes a record: the statistic's number, the exponent and the channels.
    pub(crate) const fn from_record(&[statistic, exponent, a, b, c]: &[u8; 5]) -> Option<Self> {
        if statistic as usize >= Statistic::ALL.len() {
            return None;
        }
        let statistic = Statistic::ALL[statistic as usize];
        Some(Self { statistic, exponent: exponent as i8, channels: [a, b, c] })
    }

    /// The feature's record in a model file.
    pub fn record(&self) -> [u8; 5] {
        let statistic = Statistic::ALL.iter().take_while(|&&other| other != self.statistic).count();
        let [a, b, c] = self.channels;
        [statistic as u8, self.exponent as u8, a, b, c]
    }

    /// The feature's value. Where `self` is a constant, only its statistic is linked.
    #[inline(always)]
    pub fn measure<I: Input>(&self, samples: &Samples<'_, I>) -> i32 {
        match self.statistic {
            Statistic::Mean => self.moments(samples).sum,
            Statistic::Deviation => self.moments(samples).scaled_rms(true),
            Statistic::Rms => self.moments(samples).scaled_rms(false),
            Statistic::Minimum => self.extremes(samples).0,
            Statistic::Maximum => self.extremes(samples).1,
            Statistic::Range => {
                let (least, greatest) = self.extremes(samples);
                greatest - least
            }
            Statistic::Crossings => self.crossings(samples),
            Statistic::Step => self.steps(samples),
            Statistic::Band(band) => self.band(samples, band),
        }
    }

    #[inline(always)]
    fn signal<'a, I: Input>(&'a self, samples: &Samples<'a, I>) -> Signal<'a, I> {
        // With no channels it would never end.
        let samples = Samples { channels: samples.channels.max(1), ..*samples };
        Signal { samples, feature: self, origin: self.statistic.is_level().then_some(0) }
    }

    fn moments<I: Input>(&self, samples: &Samples<'_, I>) -> Moments {
        let mut moments = Moments::default();
        for value in &mut self.signal(samples) {
            moments.add(value);
        }
        moments
    }

    fn extremes<I: Input>(&self, samples: &Samples<'_, I>) -> (i32, i32) {
        let mut extremes = (FIXED_MAX, -FIXED_MAX);
        for value in &mut self.signal(samples) {
            extremes = (extremes.0.min(value), extremes.1.max(value));
        }
        extremes
    }

    fn crossings<I: Input>(&self, samples: &Samples<'_, I>) -> i32 {
        let Moments { count, sum, .. } = self.moments(samples);
        let mut crossings = -1;
        let mut side = None;
        for value in &mut self.signal(samples) {
            let above = Some(value.wrapping_mul(count) > sum);
            crossings += i32::from(above != side);
            side = above;
        }
        crossings
    }

    fn steps<I: Input>(&self, samples: &Samples<'_, I>) -> i32 {
        let mut signal = self.signal(samples);
        let mut last = signal.next().unwrap_or(0);
        let mut sum = 0i32;
        for value in &mut signal {
            sum = sum.wrapping_add((value - last).abs());
            last = value;
        }
        sum
    }

    fn band<I: Input>(&self, samples: &Samples<'_, I>, band: u8) -> i32 {
        let Some(&(_, gain, feedback)) = BANDS.get(usize::from(band)) else { return 0 };
        let mut moments = Moments::default();
        let (mut x1, mut x2, mut y1, mut y2) = (0, 0, 0, 0);
        for x in &mut self.signal(samples) {
            let sum =
                i64::from(gain) * i64::from(x - x2 + 2 * y2) + i64::from(feedback) * i64::from(y1);
            let y = ((sum >> 14) as i32 - y2).clamp(-FIXED_MAX, FIXED_MAX);
            (x1, x2, y1, y2) = (x, x1, y, y1);
            moments.add(y);
        }
        moments.scaled_rms(false)
    }
}

#[cfg(test)]
mod tests {
    extern crate std;
    use std::vec::Vec;

    use super::*;

    fn measure(statistic: Statistic, values: &[i32]) -> i32 {
        let (older, newer) = values.split_at(values.len() / 3);
        let feature =
            Feature { statistic, exponent: 0, channels: [0, Feature::NONE, Feature::NONE] };
        feature.measure(&Samples { older, newer, channels: 1 })
    }

    #[test]
    fn statistics_of_a_known_signal() {
        let values = [2, 4, 4, 9, 5, 5, 7, 4];
        let measured: Vec<i32> = Statistic::ALL[..8].iter().map(|&s| measure(s, &values)).collect();
        assert_eq!(measured, [5 * 8, 2 * 8, 43, 2, 9, 7, 4, 16]);
    }

    #[test]
    fn magnitude_ignores_orientation() {
        let feature =
            Feature { statistic: Statistic::Mean, exponent: 1, channels: [0, 2, Feature::NONE] };
        let samples = Samples { older: &[3.0, 9.0, 4.0], newer: &[0.0, 9.0, -5.0], channels: 3 };
        assert_eq!(feature.measure(&samples), 20);
    }

    #[test]
    fn each_band_passes_its_own_frequency_best() {
        for (band, (cycles, ..)) in (0..).zip(BANDS) {
            let step = core::f64::consts::TAU * f64::from(cycles) / 64.0;
            let wave: Vec<i32> =
                (0..1024).map(|n| 50_000 + (1e4 * (step * f64::from(n)).sin()) as i32).collect();
            assert_eq!((0..6).max_by_key(|&b| measure(Statistic::Band(b), &wave)), Some(band));
            let gain = f64::from(measure(Statistic::Band(band), &wave))
                / f64::from(measure(Statistic::Deviation, &wave));
            assert!((gain - 1.0).abs() < 0.05, "band {band} has gain {gain}");
        }
    }

    #[test]
    fn the_longest_and_loudest_window_does_not_overflow() {
        let mut square: Vec<i32> =
            (0..4096).map(|n| if n % 2 == 0 { i32::MAX } else { i32::MIN }).collect();
        assert_eq!(measure(Statistic::Rms, &square), FIXED_MAX * 4096);
        square[0] = 0;
        assert_eq!(measure(Statistic::Step, &square), FIXED_MAX * (2 * 4095 - 1));
        assert_eq!(measure(Statistic::Crossings, &square), 4095);
    }
}
