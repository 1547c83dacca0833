//! Link functions: they turn summed scores into a class, a value or probabilities.
//!
//! One unit of score is worth `2^exponent`. The functions that give probabilities work in place:
//! each `f32` comes in holding the bits of a class's integer score.

use super::math::{exp2_negative, saturating_shift};

/// Logarithms are in units of `2^-24`.
const FRACTION_BITS: u32 = 24;
const FRACTION: u32 = (1 << FRACTION_BITS) - 1;

/// The class with the highest score, the first on a tie.
#[derive(Clone, Copy)]
pub struct Leader {
    pub class: usize,
    pub score: i32,
    /// How far its score is above the next highest.
    pub margin: u32,
}

/// Marks a path as rarely taken. This file is copied into users' code, whose compiler may be too
/// old for `core::hint::cold_path`.
#[cold]
#[inline(always)]
fn rarely() {}

/// The leader among the first `count` scores.
#[inline(always)]
pub fn leader<const N: usize>(scores: &[i32; N], count: usize) -> Leader {
    // Two classes need no loop, and the compiler does not find that out by itself.
    if let (&[first, second], 2..) = (&scores[..], count) {
        let class = usize::from(second > first);
        return Leader { class, score: first.max(second), margin: first.abs_diff(second) };
    }
    let mut class = 0;
    let mut best = i32::MIN;
    let mut second = i32::MIN;
    for (other, &score) in scores.iter().take(count).enumerate() {
        if score > second {
            rarely();
            (class, second, best) =
                if score > best { (other, best, score) } else { (class, score, best) };
        }
    }
    Leader { class, score: best, margin: best.abs_diff(second) }
}

/// The value whose bits the score holds.
#[inline(always)]
pub fn float(score: i32) -> f32 {
    f32::from_bits(score as u32)
}

/// `score * 2^exponent`, with no floating-point multiplication.
#[inline]
pub fn linear(score: i32, exponent: i32) -> f32 {
    if score == 0 {
        return 0.0;
    }
    f32::from_bits((score as f32).to_bits().wrapping_add((exponent as u32) << 23))
}

/// `2^(score * 2^exponent)`, held between `2^-125` and `2^125`.
#[inline]
pub fn exponential(score: i32, exponent: i32) -> f32 {
    const TOP: u32 = 125 << FRACTION_BITS;
    let power = saturating_shift(score.unsigned_abs(), exponent + FRACTION_BITS as i32, TOP);
    // The result is `2^125 * 2^-below_top`.
    let below_top = if score < 0 { TOP + power } else { TOP - power };
    let whole = (below_top >> FRACTION_BITS) as i32;
    linear(exp2_negative(below_top & FRACTION) as i32, 125 - 30 - whole)
}

/// The softmax weight, in units of `2^-30`, of a score that lies `gap` below the best.
#[inline]
pub fn softmax_weight(gap: u32, exponent: i32) -> u32 {
    let power = saturating_shift(gap, exponent + FRACTION_BITS as i32, i32::MAX as u32);
    exp2_negative(power & FRACTION).checked_shr(power >> FRACTION_BITS).unwrap_or(0)
}

/// Probabilities from scores that are base-2 logarithms.
#[inline(always)]
pub fn softmax(scores: &mut [f32], exponent: i32) {
    let best = scores.iter().fold(i32::MIN, |best, score| best.max(score.to_bits() as i32));
    for score in scores.iter_mut() {
        let gap = (best as u32).wrapping_sub(score.to_bits());
        *score = f32::from_bits(softmax_weight(gap, exponent));
    }
    shares(scores);
}

/// Probabilities of two classes, from the second's margin over the first in `all_votes` votes.
#[inline(always)]
pub fn two_class_shares(scores: &mut [f32], all_votes: u32) {
    if let [first, second] = scores {
        let margin = second.to_bits();
        *first = f32::from_bits(all_votes.wrapping_sub(margin));
        *second = f32::from_bits(all_votes.wrapping_add(margin));
    }
    shares(scores);
}

/// Probabilities from scores that are votes: each class's share of them all.
#[inline]
pub fn shares(scores: &mut [f32]) {
    let mut total = 0.0;
    for score in scores.iter_mut() {
        *score = score.to_bits() as f32;
        total += *score;
    }
    for score in scores {
        *score /= total;
    }
}
