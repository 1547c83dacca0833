//! Takes the mean and the scale off a window of one signal, and sums what is left: its shape.
//!
//! A shape's squares always add up to `2^28`. So no sum overflows and none needs a division, however
//! loud, quiet or long the window is.

use super::arithmetic::{log2, quotient, sqrt};

/// One signal's levels in a window, oldest first. They have at most 27 bits.
pub trait Signal: Copy {
    /// From 2 to [`MAX_LENGTH`](super::MAX_LENGTH).
    fn length(self) -> usize;

    /// The level at a place below the length.
    fn level(self, index: usize) -> i32;
}

impl<S: Copy + Into<i32>, const LENGTH: usize> Signal for &[S; LENGTH] {
    #[inline(always)]
    fn length(self) -> usize {
        LENGTH
    }

    #[inline(always)]
    fn level(self, index: usize) -> i32 {
        if index < LENGTH { self[index].into() } else { 0 }
    }
}

impl Signal for &[i32] {
    #[inline(always)]
    fn length(self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn level(self, index: usize) -> i32 {
        if index < self.len() { self[index] } else { 0 }
    }
}

/// A signal that changes at all has a greater norm, and a greater sum of steps, than this.
pub(super) const FLAT: u32 = 1 << 13;

/// A signal, with what turns its levels into its shape.
#[derive(Clone, Copy)]
pub(super) struct Shape<S> {
    pub signal: S,
    down: u32,
    gain: u32,
    offset: u32,
}

/// What the shape leaves out.
pub(super) struct Scale {
    pub least: i32,
    pub greatest: i32,
    /// In 16ths of a level.
    pub mean: i32,
    /// The base-2 logarithm of the root of the summed squares about the mean, in 256ths.
    pub log_norm: i32,
}

/// The sums of one pass over a shape.
pub(super) struct Sums {
    pub steps: u32,
    pub crossings: i32,
    pub cubes: i32,
    pub fourth_powers: u32,
}

impl<S: Signal> Shape<S> {
    /// Takes two passes over the signal.
    #[inline(never)]
    pub fn of(signal: S, scale: &mut Scale) -> Self {
        let length = signal.length();
        let mut least = i32::MAX;
        let mut greatest = i32::MIN;
        let mut index = 0;
        while index < length {
            let level = signal.level(index);
            if level < least {
                least = level;
            }
            if level > greatest {
                greatest = level;
            }
            index += 1;
        }
        // Two shifts give the levels a range of just 15 bits.
        let mut down = 0;
        let mut up = 14;
        let range = |down: u32| (greatest >> down).wrapping_sub(least >> down) as u32;
        while range(down) >> 15 != 0 {
            down += 1;
        }
        while range(down) << up >> 15 != 0 {
            up -= 1;
        }
        let base = least >> down;
        let mut sum = 0u32;
        let mut squares = 0u64;
        while index > 0 {
            index -= 1;
            let value = ((signal.level(index) >> down).wrapping_sub(base) as u32) << up;
            sum = sum.wrapping_add(value);
            squares = squares.wrapping_add(value.wrapping_mul(value).into());
        }
        let mean = quotient(sum, length as u32);
        let remainder = sum.wrapping_sub(mean.wrapping_mul(length as u32));
        let of_mean = u64::from(mean) * u64::from(sum.wrapping_add(remainder));
        let norm = sqrt(squares.wrapping_sub(of_mean));
        let gain = quotient(1 << 30, if norm > FLAT { norm } else { FLAT });

        scale.least = least;
        scale.greatest = greatest;
        scale.mean = ((base << 4).wrapping_add((mean << 4 >> up) as i32)) << down;
        scale.log_norm = log2(norm, FLAT) + ((down as i32 - up) << 8);
        let offset = ((base as u32) << up).wrapping_add(mean).wrapping_mul(gain);
        Self { signal, down, gain: gain << up, offset: offset.wrapping_sub(1 << 15) }
    }

    /// The shape where the signal has this level. Its magnitude is at most about `2^14`.
    #[inline(always)]
    pub fn at_level(&self, level: i32) -> i32 {
        ((level >> (self.down & 31)) as u32).wrapping_mul(self.gain).wrapping_sub(self.offset)
            as i32
            >> 16
    }

    #[inline(always)]
    pub fn at(&self, index: usize) -> i32 {
        self.at_level(self.signal.level(index))
    }

    /// One pass. The compiler drops the sums that the caller does not read.
    #[inline(always)]
    pub fn sums(&self) -> Sums {
        let mut sums = Sums { steps: 0, crossings: 0, cubes: 0, fourth_powers: 0 };
        let mut last = self.at(0);
        let mut index = 0;
        while index < self.signal.length() {
            let value = self.at(index);
            let square = (value * value + (1 << 12)) >> 13;
            sums.steps += (value - last).unsigned_abs();
            sums.crossings += i32::from(value ^ last < 0);
            sums.cubes += square * value;
            sums.fourth_powers += (square * square) as u32;
            last = value;
            index += 1;
        }
        sums
    }

    /// The sum of its products with another shape, from the place `start` up to `end`.
    #[inline(never)]
    pub fn products(&self, other: &Self, mut start: usize, end: usize) -> i32 {
        let mut sum = 0;
        while start < end {
            sum += self.at(start) * other.at(start);
            start += 1;
        }
        sum
    }

    /// The sum of its values, from the place `start` up to `end`.
    #[inline(always)]
    pub fn sum(&self, mut start: usize, end: usize) -> i32 {
        let mut sum = 0;
        while start < end {
            sum += self.at(start);
            start += 1;
        }
        sum
    }
}
