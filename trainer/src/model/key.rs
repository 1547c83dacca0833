//! A key is the `i32` that the device compares in place of a number. It orders as the number does.

use std::ops::RangeInclusive;

use infer::{Input, InputType};

/// The key of a missing value.
pub(crate) const MISSING: i32 = i32::MIN;

/// The float that has this key.
pub(crate) fn float_of(key: i32) -> f32 {
    f32::from_bits(key.unsigned_abs() | (key as u32 & 1 << 31))
}

/// The key of a type's largest value.
pub(crate) fn largest_key(input: InputType) -> i32 {
    match input {
        InputType::F32 => key_of(f32::INFINITY),
        InputType::U8 => u8::MAX.into(),
        InputType::I16 => i16::MAX.into(),
        InputType::I32 => i32::MAX,
    }
}

/// The keys of all a type's values.
pub(crate) fn key_range(input: InputType) -> RangeInclusive<i32> {
    let least = match input {
        InputType::F32 => key_of(f32::NEG_INFINITY),
        InputType::U8 => 0,
        InputType::I16 => i16::MIN.into(),
        InputType::I32 => i32::MIN,
    };
    least..=largest_key(input)
}

/// The key of the finite value of a type that is nearest to a number.
pub(crate) fn nearest_key(number: f64, input: InputType) -> i32 {
    let range = key_range(input);
    match input {
        InputType::F32 => key_of((number as f32).clamp(f32::MIN, f32::MAX)),
        InputType::U8 | InputType::I16 | InputType::I32 => {
            (number.round() as i32).clamp((*range.start()).max(MISSING + 1), *range.end())
        }
    }
}

/// The key of a float; [`MISSING`] for NaN.
#[inline]
pub(crate) fn key_of(value: f32) -> i32 {
    value.key().unwrap_or(MISSING)
}
