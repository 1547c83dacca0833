//! Powers and roots in integers, so that every processor and language gets the same bits.

const ONE: u32 = 1 << 30;
const LN_2: u64 = 744_261_118;

/// `2^(-fraction / 2^24)` in units of `2^-30`, by Taylor's series, for a fraction below `2^24`.
fn falling(fraction: u32) -> u32 {
    let x = (u64::from(fraction) * LN_2) >> 24;
    (1..10).rev().fold(ONE, |rest, term| ONE - ((u64::from(rest) * x) >> 30) as u32 / term)
}

/// `magnitude * 2^exponent` in units of `2^-24`, saturating just below 128.
fn power(magnitude: u32, exponent: i8) -> u32 {
    let limit = i32::MAX as u32;
    match i32::from(exponent) + 24 {
        shift @ ..0 => magnitude.unbounded_shr(shift.unsigned_abs()).min(limit),
        shift if magnitude > limit.unbounded_shr(shift as u32) => limit,
        shift => magnitude.unbounded_shl(shift as u32),
    }
}

/// The softmax weight, in units of `2^-30`, of a score that lies `gap` below the best.
pub(crate) fn weight(gap: u32, exponent: i8) -> u32 {
    let power = power(gap, exponent);
    falling(power & 0xff_ffff).unbounded_shr(power >> 24)
}

/// `score * 2^exponent`, with no floating-point multiplication.
#[inline]
pub(crate) fn scaled(score: i32, exponent: i32) -> f32 {
    if score == 0 {
        return 0.0;
    }
    f32::from_bits((score as f32).to_bits().wrapping_add((exponent as u32) << 23))
}

/// `2^(score * 2^exponent)`, held between `2^-125` and `2^125`.
pub(crate) fn exp2(score: i32, exponent: i8) -> f32 {
    let power = power(score.unsigned_abs(), exponent).min(125 << 24);
    let below = if score < 0 { (125 << 24) + power } else { (125 << 24) - power };
    scaled(falling(below & 0xff_ffff) as i32, 95 - (below >> 24) as i32)
}

/// The square root, rounded down. `u64::isqrt` would link a table and a division.
#[inline(never)]
pub(crate) fn root(mut square: u64) -> u32 {
    let mut root = 0;
    let mut bit = 1 << 62;
    while bit != 0 {
        let trial = root + bit;
        root >>= 1;
        if square >= trial {
            square -= trial;
            root += bit;
        }
        bit >>= 2;
    }
    root as u32
}

#[cfg(test)]
mod tests {
    extern crate std;
    use super::*;

    #[test]
    fn powers_of_two_are_good_to_a_float() {
        for score in (-4_000_000..4_000_000).step_by(9_973) {
            let exact = (f64::from(score) / 65_536.0).exp2();
            assert!((f64::from(exp2(score, -16)) / exact - 1.0).abs() < 2e-7, "{score}");
            if score <= 0 {
                let weight = f64::from(weight(score.unsigned_abs(), -16)) / f64::from(ONE);
                assert!((weight - exact).abs() < 1e-7, "{score}");
            }
        }
    }

    #[test]
    fn roots_round_down() {
        for square in (0..1000).chain((0..=u64::MAX).step_by(1 << 54)).chain([u64::MAX]) {
            assert_eq!(u64::from(root(square)), square.isqrt());
        }
    }
}
