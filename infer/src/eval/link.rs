//! Link functions: they turn summed scores into a class, a value or probabilities.
//!
//! One unit of score is worth `2^exponent`. The functions that give probabilities work in place:
//! each `f32` comes in holding the bits of a class's integer score.

use super::math::{exp2_negative, rarely, saturating_shift, signed_shift};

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

/// The leader among some scores.
#[inline(always)]
pub fn leader(scores: &[i32]) -> Leader {
    if let &[score] = scores {
        return Leader { class: 0, score, margin: u32::MAX };
    }
    let mut class = 0;
    let mut best = i32::MIN;
    let mut second = i32::MIN;
    let mut other = 0;
    while other < scores.len() {
        let score = scores[other];
        if score > second {
            rarely();
            (class, second, best) =
                if score > best { (other, best, score) } else { (class, score, best) };
        }
        other += 1;
    }
    Leader { class, score: best, margin: best.wrapping_sub(second) as u32 }
}

/// The number `significand * 2^exponent`. It becomes a float or fixed point by integer arithmetic.
#[derive(Clone, Copy)]
pub struct Scaled {
    significand: i32,
    exponent: i32,
}

impl Scaled {
    /// The nearest `f32`, and on a tie the even one.
    #[inline]
    pub fn to_f32(self) -> f32 {
        let mut bits = self.significand.unsigned_abs();
        if bits == 0 {
            return 0.0;
        }
        // The leading one moves to the top. It will add 1 to the exponent's field.
        let mut field = self.exponent + 127 + 31 - 1;
        let mut shift = 16;
        while shift > 0 {
            if bits >> (32 - shift) == 0 {
                bits <<= shift;
                field -= shift;
            }
            shift >>= 1;
        }
        let rounds_up = (bits << 24) | (bits >> 8 & 1) > 1 << 31;
        let magnitude = ((field as u32) << 23).wrapping_add((bits >> 8) + rounds_up as u32);
        f32::from_bits(magnitude.wrapping_add(self.significand as u32 & 1 << 31))
    }

    /// The number times `2^fraction_bits`, rounded toward zero and held within an `i32`.
    #[inline]
    pub fn to_fixed(self, fraction_bits: i32) -> i32 {
        let Self { significand, exponent } = self;
        signed_shift(
            significand < 0,
            significand.unsigned_abs(),
            exponent + fraction_bits,
            i32::MAX as u32,
        )
    }
}

/// The value of the `f32` whose bits the score holds. A subnormal counts as 0.
#[inline(always)]
pub fn float(score: i32) -> Scaled {
    let field = score >> 23 & 0xff;
    let magnitude = if field == 0 { 0 } else { score & 0x7f_ffff | 0x80_0000 };
    Scaled { significand: if score < 0 { -magnitude } else { magnitude }, exponent: field - 150 }
}

/// `score * 2^exponent`.
#[inline(always)]
pub fn linear(score: i32, exponent: i32) -> Scaled {
    Scaled { significand: score, exponent }
}

/// `2^(score * 2^exponent)`, held between `2^-125` and `2^125`.
#[inline]
pub fn exponential(score: i32, exponent: i32) -> Scaled {
    const TOP: u32 = 125 << FRACTION_BITS;
    let power = saturating_shift(score.unsigned_abs(), exponent + FRACTION_BITS as i32, TOP);
    // The result is `2^125 * 2^-below_top`.
    let below_top = if score < 0 { TOP + power } else { TOP - power };
    let whole = (below_top >> FRACTION_BITS) as i32;
    linear(exp2_negative(below_top & FRACTION) as i32, 125 - 30 - whole)
}

/// How a class's score becomes its weight in a confidence.
#[derive(Clone, Copy)]
pub enum Weights {
    /// The score is its votes.
    Votes,
    /// The second of two scores is that class's margin in `all_votes` votes.
    Margin { all_votes: u32 },
    /// The score is a logarithm, and `best` is the highest.
    Softmax { best: i32, exponent: i32 },
}

impl Weights {
    /// The weight of the class with this place among `scores`, if it has one, and that of them all.
    #[inline(always)]
    pub fn of(self, scores: &[i32], class: usize) -> (u32, u32) {
        let mut own = 0;
        let mut total = 0u32;
        let mut place = 0;
        while place < scores.len() {
            let weight = match (self, scores) {
                (Self::Margin { all_votes }, &[_, margin]) => all_votes
                    .wrapping_add_signed(if place == 0 { margin.wrapping_neg() } else { margin }),
                (Self::Softmax { best, exponent }, _) => {
                    rough_softmax_weight(best.wrapping_sub(scores[place]) as u32, exponent)
                }
                (Self::Votes | Self::Margin { .. }, _) => scores[place] as u32,
            };
            if place == class {
                own = weight;
            }
            total = total.wrapping_add(weight);
            place += 1;
        }
        (own, total)
    }
}

/// Like `softmax_weight`, but in units of `2^-15` and to within 0.4%, with no long multiplication.
#[inline]
pub fn rough_softmax_weight(gap: u32, exponent: i32) -> u32 {
    let power = saturating_shift(gap, exponent + FRACTION_BITS as i32, 16 << FRACTION_BITS);
    let x = (power & FRACTION) >> 9;
    ((1 << 15) - ((x * (21_955 - ((x * 5571) >> 15))) >> 15)) >> (power >> FRACTION_BITS)
}

/// `256 * weight / total`, at most 255. It is long division, since many processors cannot divide.
#[inline]
pub fn confidence(mut weight: u32, total: u32) -> u8 {
    // The leading one reaches bit 8 after eight digits.
    let mut digits = 1u32;
    while digits < 1 << 8 {
        weight <<= 1;
        digits <<= 1;
        if weight >= total {
            weight -= total;
            digits |= 1;
        }
    }
    digits as u8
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
