//! Reads an `f32` input by its bits, which needs no floating-point unit. NaN is a missing value.

use super::math::{FIXED_MAX, signed_shift};

pub const SIGN: u32 = 1 << 31;
pub const INFINITY: u32 = 0x7f80_0000;
const NEG_INFINITY: u32 = SIGN | INFINITY;

/// Whether `x` is a number, and not NaN.
#[inline(always)]
pub fn is_known(x: f32) -> bool {
    x.to_bits() << 1 <= INFINITY << 1
}

/// `x <= threshold`, for a constant threshold that is not NaN or -0.
#[inline(always)]
pub fn at_most(x: f32, threshold: f32) -> bool {
    let [x, threshold] = [x.to_bits(), threshold.to_bits()];
    if threshold < SIGN {
        x as i32 <= threshold as i32 && x <= NEG_INFINITY
    } else {
        x.wrapping_sub(threshold) <= NEG_INFINITY - threshold
    }
}

/// `x > threshold`, for a constant threshold that is not NaN or -0.
#[inline(always)]
pub fn above(x: f32, threshold: f32) -> bool {
    let [x, threshold] = [x.to_bits(), threshold.to_bits()];
    if threshold < SIGN {
        x.wrapping_sub(threshold + 1) < INFINITY - threshold
    } else {
        x < threshold && x as i32 <= INFINITY as i32
    }
}

/// `x != marker`, for a constant marker that is not NaN or -0.
#[inline(always)]
pub fn is_not(x: f32, marker: f32) -> bool {
    // Zero has two signs. The compiler would turn a plain test for it into a call to soft-float.
    let [x, marker] = [x.to_bits(), marker.to_bits()];
    if marker == 0 { core::hint::black_box(x) << 1 != 0 } else { x != marker }
}

/// The significand with its leading one.
#[inline(always)]
fn significand(bits: u32) -> u32 {
    bits & 0x7f_ffff | 0x80_0000
}

/// The category code that `x` stands for: a whole number from 0 to 65,535.
#[inline]
pub fn code(x: f32) -> Option<u32> {
    let bits = x.to_bits();
    // With the sign bit above it, the exponent of a negative number is out of range too.
    let exponent = bits >> 23;
    if !(127..143).contains(&exponent) {
        // The compiler would turn a plain test for zero into a call to soft-float.
        return (core::hint::black_box(bits) << 1 == 0).then_some(0);
    }
    let whole = significand(bits) >> (150 - exponent);
    (whole << (150 - exponent) == significand(bits)).then_some(whole)
}

/// Whether `x` is one of 32 category codes: those from `32 * word` on whose bit is set in `mask`.
pub fn among(x: f32, word: u32, mask: u32) -> bool {
    let Some(code) = code(x) else { return false };
    code >> 5 == word && mask >> (code & 31) & 1 != 0
}

/// `x * 2^shift`, rounded toward zero and held within `±limit`. A subnormal counts as 0.
#[inline(always)]
pub fn fixed_within(x: f32, shift: i32, limit: u32) -> i32 {
    let bits = x.to_bits();
    match (bits >> 23 & 0xff) as i32 {
        0 => 0,
        exponent => signed_shift(bits >= SIGN, significand(bits), exponent - 150 + shift, limit),
    }
}

/// `x` as a weighted sum reads it.
#[inline(never)]
pub fn fixed(x: f32, shift: i32) -> i32 {
    fixed_within(x, shift, FIXED_MAX as u32)
}
