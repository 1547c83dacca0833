//! Fixed-point arithmetic. It is all in integers, so that every processor gets the same bits.

/// The largest magnitude of a fixed-point input. Weighted sums and window features are sized by it.
pub const FIXED_MAX: i32 = (1 << 18) - 1;
/// The number 1 in units of `2^-30`.
pub const ONE: u32 = 1 << 30;
/// The natural logarithm of 2 in units of `2^-30`.
const LN_2: u64 = 744_261_118;

/// Marks a path as rarely taken. Compilers before Rust 1.95 lack `core::hint::cold_path`.
#[cold]
#[inline(always)]
pub fn rarely() {}

/// `magnitude * 2^shift`, rounded down, and at most `limit`.
#[inline(always)]
pub fn saturating_shift(magnitude: u32, shift: i32, limit: u32) -> u32 {
    if shift < 0 {
        magnitude.checked_shr(shift.unsigned_abs()).unwrap_or(0).min(limit)
    } else if magnitude > limit.checked_shr(shift as u32).unwrap_or(0) {
        limit
    } else {
        magnitude.wrapping_shl(shift as u32)
    }
}

/// Like `saturating_shift`, for a number with a sign. It rounds toward zero.
#[inline(always)]
pub fn signed_shift(negative: bool, magnitude: u32, shift: i32, limit: u32) -> i32 {
    let shifted = saturating_shift(magnitude, shift, limit) as i32;
    if negative { shifted.wrapping_neg() } else { shifted }
}

/// `2^-x` in units of `2^-30`, by Taylor's series. `x` is below 1, in units of `2^-24`.
pub fn exp2_negative(x: u32) -> u32 {
    let x = (u64::from(x) * LN_2) >> 24;
    (1..10).rev().fold(ONE, |rest, term| ONE - ((u64::from(rest) * x) >> 30) as u32 / term)
}

/// The square root, rounded down. `u64::isqrt` would link a table and a division.
#[inline(never)]
pub fn sqrt(mut square: u64) -> u32 {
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
