//! A key is the `i32` that the device compares in place of a number. It orders as the number does.

use infer::Input;

/// The key of a missing value.
pub(crate) const MISSING: i32 = i32::MIN;

/// The float that has this key.
pub(crate) fn float_of(key: i32) -> f32 {
    f32::from_bits(key.unsigned_abs() | (key as u32 & 1 << 31))
}

/// The key of a float; [`MISSING`] for NaN.
pub(crate) fn key_of(value: f32) -> i32 {
    value.key().unwrap_or(MISSING)
}
