//! The three ways a model reads an input, all in integer arithmetic.

use serde::{Deserialize, Serialize};

/// The largest magnitude of a fixed-point value. Sums and window features are sized by it.
pub(crate) const FIXED_MAX: i32 = (1 << 18) - 1;

/// The type that firmware passes in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum InputType {
    /// `f32`; NaN is a missing value.
    #[default]
    F32,
    /// `u8`
    U8,
    /// `i16`
    I16,
    /// `i32`
    I32,
}

impl InputType {
    /// The type's name in Rust.
    pub const fn name(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::U8 => "u8",
            Self::I16 => "i16",
            Self::I32 => "i32",
        }
    }
}

mod sealed {
    pub trait Sealed {}
}

/// `f32`, `u8`, `i16` or `i32`. Each method gives `None` for a missing value.
pub trait Input: Copy + sealed::Sealed {
    /// Which of the four this is.
    const TYPE: InputType;

    /// An integer that orders as the value does. Both zeros give 0.
    fn key(self) -> Option<i32>;

    /// The value as a category code: a whole number from 0 to 65,535.
    fn code(self) -> Option<u16>;

    /// The value times `2^exponent`, rounded toward zero and held within `±(2^18 - 1)`.
    #[inline]
    fn fixed(self, exponent: i8) -> Option<i32> {
        self.fixed_within(exponent, FIXED_MAX as u32)
    }

    /// Like [`fixed`](Self::fixed), held within `±limit`, which must be below `2^31`.
    fn fixed_within(self, exponent: i8, limit: u32) -> Option<i32>;
}

/// `magnitude * 2^shift` with the given sign, saturating.
#[inline(always)]
fn shifted(negative: bool, magnitude: u32, shift: i32, limit: u32) -> i32 {
    let scaled = if shift < 0 {
        magnitude.unbounded_shr(shift.unsigned_abs()).min(limit)
    } else if magnitude > limit.unbounded_shr(shift as u32) {
        limit
    } else {
        magnitude.unbounded_shl(shift as u32)
    } as i32;
    if negative { scaled.wrapping_neg() } else { scaled }
}

const INFINITY: u32 = 0x7f80_0000;

/// A float's biased exponent and its significand with the leading one.
#[inline(always)]
fn unpack(bits: u32) -> (i32, u32) {
    ((bits >> 23 & 0xff) as i32, bits & 0x7f_ffff | 0x80_0000)
}

impl sealed::Sealed for f32 {}

impl Input for f32 {
    const TYPE: InputType = InputType::F32;

    #[inline(always)]
    fn key(self) -> Option<i32> {
        let bits = self.to_bits();
        if bits <= INFINITY {
            return Some(bits as i32);
        }
        // Negative numbers are not rare, but without the hint both cases are always worked out.
        core::hint::cold_path();
        if bits ^ 1 << 31 <= INFINITY { Some((1u32 << 31).wrapping_sub(bits) as i32) } else { None }
    }

    #[inline]
    fn code(self) -> Option<u16> {
        let bits = self.to_bits();
        let (exponent, significand) = unpack(bits);
        if bits >> 31 != 0 || !(127..143).contains(&exponent) {
            // The compiler would turn a plain test for zero into a call to soft-float.
            return (core::hint::black_box(bits) << 1 == 0).then_some(0);
        }
        let whole = significand >> (150 - exponent);
        (whole << (150 - exponent) == significand).then_some(whole as u16)
    }

    #[inline]
    fn fixed_within(self, exponent: i8, limit: u32) -> Option<i32> {
        let bits = self.to_bits();
        if bits << 1 > INFINITY << 1 {
            return None;
        }
        Some(match unpack(bits) {
            (0, _) => 0,
            (own, significand) => {
                shifted(bits >> 31 != 0, significand, own - 150 + i32::from(exponent), limit)
            }
        })
    }
}

macro_rules! integer_input {
    ($($integer:ty => $name:ident),*) => {$(
        impl sealed::Sealed for $integer {}

        impl Input for $integer {
            const TYPE: InputType = InputType::$name;

            #[inline(always)]
            fn key(self) -> Option<i32> {
                Some(self.into())
            }

            #[inline(always)]
            fn code(self) -> Option<u16> {
                u16::try_from(i32::from(self)).ok()
            }

            #[inline]
            fn fixed_within(self, exponent: i8, limit: u32) -> Option<i32> {
                let value = i32::from(self);
                Some(shifted(value < 0, value.unsigned_abs(), exponent.into(), limit))
            }
        }
    )*};
}

integer_input!(u8 => U8, i16 => I16, i32 => I32);

#[cfg(test)]
mod tests {
    use super::*;

    /// Floats from every binade, of both signs, NaNs among them.
    fn floats() -> impl Iterator<Item = f32> + Clone {
        let spread = (0..=u32::MAX).step_by(8_388_593).map(f32::from_bits);
        spread.chain([0.0, -0.0, 1.0, 2.5, 65_535.0, 65_536.0, f32::INFINITY, f32::NEG_INFINITY])
    }

    #[test]
    fn keys_order_as_floats_do() {
        for a in floats() {
            for b in floats() {
                assert_eq!(a.key().zip(b.key()).map(|(a, b)| a.cmp(&b)), a.partial_cmp(&b));
            }
        }
    }

    #[test]
    fn only_whole_numbers_in_range_are_codes() {
        for x in floats().chain((0..70_000).map(|n| n as f32)) {
            let whole = f32::from(x as u16) == x;
            assert_eq!(x.code(), whole.then_some(x as u16), "{x}");
        }
    }

    #[test]
    fn fixed_point_truncates_and_saturates() {
        for exponent in [-100i8, -20, -1, 0, 3, 17, 40, 100] {
            let power = f64::from_bits(((1023 + i64::from(exponent)) as u64) << 52);
            let expected = |x: f64| ((x * power) as i32).clamp(-FIXED_MAX, FIXED_MAX);
            for x in floats() {
                assert_eq!(x.fixed(exponent), (!x.is_nan()).then(|| expected(x.into())), "{x}");
            }
            for x in [i32::MIN, -300_000, -7, 0, 1, 255, i32::MAX] {
                assert_eq!(x.fixed(exponent), Some(expected(x.into())), "{x}");
            }
        }
    }
}
