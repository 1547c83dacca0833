//! The shape features, and the plan that measures them with as few passes as it can.
//!
//! ```text
//! signals  peers  signal x signals                       feature x inputs
//!                 exponent, three channels, is it wide   signal, measure, two arguments
//! ```
//!
//! Features are in the order of their signals. Each signal's shape is worked out once, and bands that
//! follow each other share their FFTs.

use super::arithmetic::log2;
use super::fft::{self, MAX_FRAME, Point};
use super::shape::{FLAT, Scale, Shape, Signal};
use super::signal::{NO_CHANNEL, plan_level};
use super::{Samples, measure};
use crate::eval::{Input, zero};

/// Bytes in the record of a signal.
pub const SIGNAL_SIZE: usize = 5;
/// Bytes in the record of a feature.
pub const FEATURE_SIZE: usize = 4;
/// A power counts as at least this, which is a millionth of the window's. Below it lies rounding noise.
const LEAST_POWER: u32 = 1 << 8;

/// A view of a file's section of shape features.
#[derive(Clone, Copy, Debug)]
pub struct FeaturePlan<'a> {
    /// The records of the signals.
    pub signals: &'a [u8],
    /// How many of the first signals a relative feature is compared with.
    pub peers: u8,
    /// The records of the features.
    pub features: &'a [u8],
}

/// The first place of a part of a window, and the place after its last. Part 0 is the whole window,
/// 1 and 2 are its halves, 3 to 6 its quarters, and so on.
#[inline(never)]
pub fn part_bounds(part: u8, length: usize) -> (usize, usize) {
    let number = usize::from(part) + 1;
    let mut halvings = 0;
    while number >> halvings > 1 {
        halvings += 1;
    }
    let start = (number - (1 << halvings)) * length;
    (start >> halvings, (start + length) >> halvings)
}

/// One signal of raw samples. It is converted anew in each pass, so it needs no RAM.
struct Converted<'a, I> {
    samples: &'a Samples<'a, I>,
    length: usize,
    plan: &'a FeaturePlan<'a>,
}

impl<I: Input> Signal for (&Converted<'_, I>, usize) {
    #[inline(always)]
    fn length(self) -> usize {
        self.0.length
    }

    #[inline(never)]
    fn level(self, index: usize) -> i32 {
        let (window, signal) = self;
        let record = window.plan.signals.get(SIGNAL_SIZE * signal..).and_then(<[u8]>::first_chunk);
        match (window.samples.get(index), record) {
            (Some(sample), Some(record)) => plan_level(sample, record),
            _ => 0,
        }
    }
}

impl<'a> FeaturePlan<'a> {
    /// `None` if the section is too short for its signals.
    #[inline(always)]
    pub fn of(section: &'a [u8]) -> Option<Self> {
        let &[signals, peers, ref rest @ ..] = section else { return None };
        let (signals, features) = rest.split_at_checked(SIGNAL_SIZE * usize::from(signals))?;
        Some(Self { signals, peers, features })
    }

    /// Whether every channel and signal that it names exists, and its features are in order.
    #[inline(always)]
    pub(crate) fn is_valid_for(&self, channels: u8, features: u32) -> bool {
        let mut signals = 0;
        let mut records = self.signals;
        while let &[_, a, b, c, _, ref rest @ ..] = records {
            if !are_channels([a, b, c], channels) {
                return false;
            }
            records = rest;
            signals += 1;
        }
        let mut last = 0;
        records = self.features;
        while let &[signal, measure, other, _, ref rest @ ..] = records {
            let is_pair = measure == measure::CORRELATION;
            if signal < last || signal >= signals || is_pair && other >= signals {
                return false;
            }
            records = rest;
            last = signal;
        }
        self.peers <= signals && self.features.len() as u32 == FEATURE_SIZE as u32 * features
    }

    /// Fills `row` from a window of `LENGTH` raw samples.
    #[inline(never)]
    pub(crate) fn measure_samples<I: Input, const LENGTH: usize>(
        &self,
        samples: &Samples<'_, I>,
        row: &mut [i32],
    ) {
        const ALL: u32 = u32::MAX;
        let window = Converted { samples, length: LENGTH, plan: self };
        let signal = |number| (&window, number);
        // Only one of these is linked.
        match const { fft::frame_size(LENGTH) } {
            ..=32 => self.measure::<_, ALL, 16>(signal, row),
            64 => self.measure::<_, ALL, 32>(signal, row),
            128 => self.measure::<_, ALL, 64>(signal, row),
            256 => self.measure::<_, ALL, 128>(signal, row),
            _ => self.measure::<_, ALL, 256>(signal, row),
        }
    }

    /// Fills `row` with the features of one window.
    ///
    /// `USED` has a bit for the number of each [`measure`] that the plan has; no other is linked.
    /// `POINTS` is at least half its largest frame.
    #[inline(always)]
    pub fn measure<S: Signal, const USED: u32, const POINTS: usize>(
        &self,
        signal: impl Fn(usize) -> S,
        row: &mut [i32],
    ) {
        let peers = if USED & measure::RELATIVE != 0 { usize::from(self.peers) } else { 0 };
        let mut peer_sums = [0; 2];
        let mut at = 0;
        let mut number = 0;
        while number < peers || self.record(at).is_some() && number < 256 {
            let mut end = at;
            let mut wanted = if number < peers { USED & measure::RELATIVE } else { 0 };
            while let Some(&[own, measure, ..]) = self.record(end) {
                if usize::from(own) != number {
                    break;
                }
                wanted |= 1 << if measure < measure::BAND { measure } else { measure::BAND };
                end += 1;
            }
            if wanted != 0 {
                let mut scale = Scale { least: 0, greatest: 0, mean: 0, log_norm: 0 };
                let shape = Shape::of(signal(number), &mut scale);
                let whole = Whole::of::<S, USED>(&shape, scale, wanted);
                if number < peers {
                    peer_sums[0] += whole.scale.log_norm;
                    peer_sums[1] += whole.scale.log_norm + whole.roughness;
                }
                while at < end {
                    at = self.measure_next::<S, USED, POINTS>(&shape, &whole, &signal, at, row);
                }
            }
            number += 1;
        }
        while USED & measure::RELATIVE != 0 && at > 0 {
            at -= 1;
            if let (Some(&[_, measure, ..]), true) = (self.record(at), at < row.len()) {
                if measure == measure::RELATIVE_DEVIATION || measure == measure::RELATIVE_STEP {
                    row[at] = row[at] * peers as i32 - peer_sums[usize::from(measure & 1)];
                }
            }
        }
    }

    #[inline(always)]
    fn record(&self, at: usize) -> Option<&[u8; FEATURE_SIZE]> {
        self.features.split_at_checked(FEATURE_SIZE * at)?.1.first_chunk()
    }

    /// Measures the feature `at`, or the bands from there on, and gives the place of the next.
    #[inline(always)]
    fn measure_next<S: Signal, const USED: u32, const POINTS: usize>(
        &self,
        shape: &Shape<S>,
        whole: &Whole,
        signal: &impl Fn(usize) -> S,
        at: usize,
        row: &mut [i32],
    ) -> usize {
        let Some(&[_, own, argument, _]) = self.record(at) else { return at + 1 };
        let is = |measure: u8| USED >> measure & 1 != 0 && own == measure;
        let length = shape.signal.length();
        let Whole { scale, roughness, .. } = whole;
        let value = if USED >> measure::BAND & 1 != 0 && own >= measure::BAND {
            return self.measure_bands::<S, POINTS>(shape, at, row);
        } else if is(measure::MEAN) {
            scale.mean
        } else if is(measure::MINIMUM) {
            scale.least
        } else if is(measure::MAXIMUM) {
            scale.greatest
        } else if is(measure::TROUGH) {
            shape.at_level(scale.least)
        } else if is(measure::PEAK) {
            shape.at_level(scale.greatest)
        } else if is(measure::STEP) || is(measure::RELATIVE_STEP) {
            scale.log_norm + roughness
        } else if is(measure::ROUGHNESS) {
            *roughness
        } else if is(measure::SKEWNESS) {
            whole.cubes >> 14
        } else if is(measure::KURTOSIS) {
            log2(whole.fourth_powers, 1 << 15)
        } else if is(measure::CROSSINGS) {
            whole.crossings
        } else if is(measure::CORRELATION) {
            let mut unused = Scale { least: 0, greatest: 0, mean: 0, log_norm: 0 };
            shape.products(&Shape::of(signal(argument.into()), &mut unused), 0, length) >> 14
        } else if is(measure::PART_MEAN) {
            let (start, end) = part_bounds(argument, length);
            shape.sum(start, end)
        } else if is(measure::PART_POWER) {
            let (start, end) = part_bounds(argument, length);
            log2(shape.products(shape, start, end) as u32, LEAST_POWER)
        } else {
            scale.log_norm
        };
        if at < row.len() {
            row[at] = value;
        }
        at + 1
    }

    /// Measures the bands of one part that follow each other from `first` on, and gives the place of
    /// the next feature. A long part has several frames, which overlap by half, back from its end.
    #[inline(never)]
    fn measure_bands<S: Signal, const POINTS: usize>(
        &self,
        shape: &Shape<S>,
        first: usize,
        row: &mut [i32],
    ) -> usize {
        let Some(&[signal, measure, ..]) = self.record(first) else { return first + 1 };
        let (start, end) = part_bounds(measure.wrapping_sub(measure::BAND), shape.signal.length());
        let span = if end - start < MAX_FRAME { end - start } else { MAX_FRAME };
        let mut points: [Point; POINTS] = [[zero::<POINTS>() as i16; 2]; POINTS];
        let Some(points) = points.get_mut(..fft::frame_size(span) / 2) else { return first + 1 };
        let mut frame = end - span;
        loop {
            fft::transform(points, span, |index| shape.at(frame + index));
            let is_last = frame < start + MAX_FRAME / 2;
            let mut at = first;
            while let (Some(&[a, b, low, high]), true) = (self.record(at), at < row.len()) {
                if a != signal || b != measure {
                    break;
                }
                let earlier = if frame + span == end { 0 } else { row[at] as u32 };
                let sum = earlier + fft::power(points, low.into(), high.into());
                row[at] = if is_last { log2(sum, LEAST_POWER) } else { sum as i32 };
                at += 1;
            }
            if is_last {
                return if at > first { at } else { first + 1 };
            }
            frame -= MAX_FRAME / 2;
        }
    }
}

/// Whether these are one to three of so many channels, followed by [`NO_CHANNEL`].
#[inline(always)]
pub(super) fn are_channels([a, b, c]: [u8; 3], channels: u8) -> bool {
    const { assert!(NO_CHANNEL.wrapping_add(1) == 0) };
    a < channels && b.wrapping_add(1) <= channels && c.wrapping_add(1) <= channels
}

/// What the passes over a whole window of one signal give.
struct Whole {
    scale: Scale,
    /// The logarithm of the shape's summed steps.
    roughness: i32,
    crossings: i32,
    cubes: i32,
    fourth_powers: u32,
}

impl Whole {
    /// Takes a third pass if one of the `wanted` measures needs it.
    #[inline(always)]
    fn of<S: Signal, const USED: u32>(shape: &Shape<S>, scale: Scale, wanted: u32) -> Self {
        let mut whole = Self { scale, roughness: 0, crossings: 0, cubes: 0, fourth_powers: 0 };
        if wanted & USED & measure::OF_THIRD_PASS != 0 {
            let sums = shape.sums();
            if USED & measure::OF_STEPS != 0 {
                whole.roughness = log2(sums.steps, FLAT);
            }
            whole.crossings = sums.crossings;
            whole.cubes = sums.cubes;
            whole.fourth_powers = sums.fourth_powers;
        }
        whole
    }
}
