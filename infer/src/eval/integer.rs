//! Reads an integer input.

use super::math::{FIXED_MAX, signed_shift};

/// `x <= threshold`. As a function, it gets no compiler warning where `threshold` is the largest `T`.
#[inline(always)]
pub fn at_most<T: PartialOrd>(x: T, threshold: T) -> bool {
    x <= threshold
}

/// `x > threshold`.
#[inline(always)]
pub fn above<T: PartialOrd>(x: T, threshold: T) -> bool {
    x > threshold
}

/// `x != marker`.
#[inline(always)]
pub fn is_not<T: PartialEq>(x: T, marker: T) -> bool {
    x != marker
}

/// Whether `x` is one of 32 category codes: those from `32 * word` on whose bit is set in `mask`.
pub fn among(x: impl Into<i32>, word: u32, mask: u32) -> bool {
    let code = x.into() as u32;
    code >> 5 == word && mask >> (code & 31) & 1 != 0
}

/// `x * 2^shift`, rounded toward zero and held within `±limit`.
#[inline(always)]
pub fn fixed_within(x: i32, shift: i32, limit: u32) -> i32 {
    signed_shift(x < 0, x.unsigned_abs(), shift, limit)
}

/// `x` as a weighted sum reads it.
pub fn fixed(x: impl Into<i32>, shift: i32) -> i32 {
    fixed_within(x.into(), shift, FIXED_MAX as u32)
}
