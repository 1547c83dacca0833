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
    // `2^34 / k`, rounded up. For a number below `2^30` that divides exactly, and links no division.
    const fn reciprocal(k: u64) -> u64 {
        (1u64 << 34).div_ceil(k)
    }
    static RECIPROCALS: [u64; 9] = [
        reciprocal(9),
        reciprocal(8),
        reciprocal(7),
        reciprocal(6),
        reciprocal(5),
        reciprocal(4),
        reciprocal(3),
        reciprocal(2),
        reciprocal(1),
    ];
    let x = (u64::from(x) * LN_2) >> 24;
    let next = |rest, reciprocal| ONE - ((((u64::from(rest) * x) >> 30) * reciprocal) >> 34) as u32;
    RECIPROCALS.iter().fold(ONE, next)
}
