//! The basic features, which format version 1 has. All but crossings are running sums: they take one
//! sample at a time, and keep none.
//!
//! Nothing is divided: a feature that is an average is left multiplied by the window's length,
//! and the trees' thresholds are in the same unit.

use super::Samples;
use super::arithmetic::{held_within, sqrt, squared};
use super::signal::{NO_CHANNEL, level};
use crate::eval::math::{FIXED_MAX, rarely};
use crate::eval::{Input, zero};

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

/// The most words that one statistic's running sums take.
const MOST_WORDS: usize = 7;
/// Where those of a statistic that is no level keep the window's first level.
const ORIGIN: usize = 2;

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

    /// How many 32-bit words its running sums take. `None` if it needs the samples.
    pub const fn words(self) -> Option<usize> {
        match self {
            Self::Mean | Self::Minimum | Self::Maximum => Some(1),
            Self::Rms => Some(2),
            Self::Range | Self::Step => Some(3),
            Self::Deviation => Some(4),
            Self::Band(_) => Some(MOST_WORDS),
            Self::Crossings => None,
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

/// A level, held within 18 bits.
#[inline(always)]
fn held(level: i32) -> i32 {
    held_within(level, FIXED_MAX)
}

/// A level, less the window's first.
#[inline(always)]
fn change<const WORDS: usize>(sums: &[i32; WORDS], at: usize, level: i32) -> i32 {
    level.wrapping_sub(sums[at + ORIGIN])
}

/// The sum of squares in two words.
#[inline(always)]
fn squares<const WORDS: usize>(sums: &[i32; WORDS], at: usize) -> u64 {
    u64::from(sums[at + 1] as u32) << 32 | u64::from(sums[at] as u32)
}

/// Holds a value within 18 bits, adds its square to the two words `at`, and gives it.
#[inline(always)]
fn add_square<const WORDS: usize>(sums: &mut [i32; WORDS], at: usize, mut value: i32) -> i32 {
    let mut low = value.wrapping_mul(value) as u32;
    if value.unsigned_abs() >> 16 != 0 {
        rarely();
        value = held(value);
        let square = squared(value);
        sums[at + 1] = sums[at + 1].wrapping_add((square >> 32) as i32);
        low = square as u32;
    }
    sums[at] = sums[at].wrapping_add(low as i32);
    if (sums[at] as u32) < low {
        rarely();
        sums[at + 1] = sums[at + 1].wrapping_add(1);
    }
    value
}

/// The length times the root mean square about the mean, of values with these sums.
#[inline(never)]
fn scaled_deviation(squares: u64, sum: i32, length: usize) -> i32 {
    sqrt(squares.wrapping_mul(length as u64).wrapping_sub(squared(sum))) as i32
}

/// Running sums lie in `sums`, from the word `at` on. Where a statistic and `at` are constants, only
/// that statistic's code is linked.
///
/// | Statistic | Words |
/// |---|---|
/// | `Mean` | sum |
/// | `Minimum`, `Maximum` | the extreme |
/// | `Rms` | squares (two) |
/// | `Range` | least, greatest, origin |
/// | `Step` | sum, last value, origin |
/// | `Deviation` | squares (two), origin, sum |
/// | `Band` | squares (two), origin, last two inputs, last two outputs |
impl Statistic {
    /// Starts a window, whose first level must then be added too.
    #[inline(always)]
    pub fn start<const WORDS: usize>(self, sums: &mut [i32; WORDS], at: usize, first: i32) {
        let words = self.words().unwrap_or(0);
        let is_extreme = matches!(self, Self::Minimum | Self::Maximum | Self::Range);
        let start = if is_extreme { first } else { 0 };
        // Written out, since a loop would become a call to `memclr`.
        sums[at] = start;
        if words > 1 {
            sums[at + 1] = start;
        }
        if words > ORIGIN {
            sums[at + ORIGIN] = first;
        }
        if words > 3 {
            sums[at + 3] = 0;
        }
        if words > 4 {
            sums[at + 4] = core::hint::black_box(0);
            sums[at + 5] = 0;
            sums[at + 6] = 0;
        }
    }

    /// Adds the next level.
    #[inline(always)]
    pub fn add<const WORDS: usize>(self, sums: &mut [i32; WORDS], at: usize, level: i32) {
        match self {
            Self::Mean => sums[at] = sums[at].wrapping_add(held(level)),
            Self::Rms => _ = add_square(sums, at, level),
            Self::Deviation => {
                let value = add_square(sums, at, change(sums, at, level));
                sums[at + 3] = sums[at + 3].wrapping_add(value);
            }
            Self::Minimum | Self::Range if level < sums[at] => sums[at] = level,
            Self::Maximum if level > sums[at] => sums[at] = level,
            Self::Range if level > sums[at + 1] => sums[at + 1] = level,
            Self::Minimum | Self::Maximum | Self::Range | Self::Crossings => {}
            Self::Step => {
                let value = held(change(sums, at, level));
                sums[at] = sums[at].wrapping_add(value.wrapping_sub(sums[at + 1]).wrapping_abs());
                sums[at + 1] = value;
            }
            Self::Band(band) => {
                if let Some(filter) = sums.get_mut(at..).and_then(<[i32]>::first_chunk_mut) {
                    let (_, gain, feedback) = BANDS[if band < 6 { band as usize } else { 0 }];
                    filter_level(filter, level, gain, feedback);
                }
            }
        }
    }

    /// The value for a whole window.
    #[inline(always)]
    pub fn value<const WORDS: usize>(self, sums: &[i32; WORDS], at: usize, length: usize) -> i32 {
        match self {
            Self::Mean | Self::Step | Self::Crossings => sums[at],
            Self::Minimum | Self::Maximum => held(sums[at]),
            Self::Range => held(change(sums, at, sums[at + 1])) - held(change(sums, at, sums[at])),
            Self::Deviation => scaled_deviation(squares(sums, at), sums[at + 3], length),
            Self::Rms | Self::Band(_) => scaled_deviation(squares(sums, at), 0, length),
        }
    }
}

/// One step of a band-pass filter.
#[inline(never)]
fn filter_level(sums: &mut [i32; MOST_WORDS], level: i32, gain: i16, feedback: i16) {
    let [_, _, origin, x1, x2, y1, y2] = *sums;
    let x = held(level.wrapping_sub(origin));
    let sum = i64::from(gain) * i64::from(x.wrapping_sub(x2).wrapping_add(y2 << 1))
        + i64::from(feedback) * i64::from(y1);
    sums[5] = add_square(sums, 0, ((sum >> 14) as i32).wrapping_sub(y2));
    sums[6] = y1;
    sums[3] = x;
    sums[4] = x1;
}

impl Feature {
    /// Fills the unused places of [`channels`](Self::channels).
    pub const NONE: u8 = NO_CHANNEL;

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
            Statistic::Mean => self.summed::<I, 0>(samples),
            Statistic::Deviation => self.summed::<I, 1>(samples),
            Statistic::Rms => self.summed::<I, 2>(samples),
            Statistic::Minimum => self.summed::<I, 3>(samples),
            Statistic::Maximum => self.summed::<I, 4>(samples),
            Statistic::Range => self.summed::<I, 5>(samples),
            Statistic::Crossings => self.crossings(samples),
            Statistic::Step => self.summed::<I, 7>(samples),
            Statistic::Band(_) => self.summed::<I, 8>(samples),
        }
    }

    #[inline(never)]
    fn level_at<I: Input>(&self, samples: &Samples<'_, I>, index: usize) -> Option<i32> {
        Some(level(samples.get(index)?, self.exponent, self.channels))
    }

    /// Runs the sums of the statistic with this `NUMBER` over the samples. 8 stands for every band.
    #[inline(never)]
    fn summed<I: Input, const NUMBER: usize>(&self, samples: &Samples<'_, I>) -> i32 {
        let mut statistic = const { Statistic::ALL[NUMBER] };
        if let (Statistic::Band(band), 8) = (self.statistic, NUMBER) {
            statistic = Statistic::Band(band);
        }
        let mut sums = [zero::<MOST_WORDS>(); MOST_WORDS];
        let mut length = 0;
        while let Some(level) = self.level_at(samples, length) {
            if length == 0 {
                statistic.start(&mut sums, 0, level);
            }
            statistic.add(&mut sums, 0, level);
            length += 1;
        }
        statistic.value(&sums, 0, length)
    }

    #[inline(never)]
    fn crossings<I: Input>(&self, samples: &Samples<'_, I>) -> i32 {
        let origin = self.level_at(samples, 0).unwrap_or(0);
        let mut sum = 0i32;
        let mut length = 0;
        while let Some(level) = self.level_at(samples, length) {
            sum = sum.wrapping_add(held(level - origin));
            length += 1;
        }
        let mut crossings = 0;
        let mut was_above = 0 > sum;
        let mut index = 0;
        while let Some(level) = self.level_at(samples, index) {
            let is_above = held(level - origin).wrapping_mul(length as i32) > sum;
            crossings += i32::from(is_above != was_above);
            was_above = is_above;
            index += 1;
        }
        crossings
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
