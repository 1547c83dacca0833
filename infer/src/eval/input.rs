//! The types that firmware may pass in, and the three ways a model reads one.

use super::math::{FIXED_MAX, rarely};
use super::{float, integer};
use crate::wire::InputType;
use crate::wire::numbers::IS_HOST;

/// The largest magnitude of one channel's level in a window.
const LEVEL_MAX: u32 = (1 << 29) - 1;

mod sealed {
    pub trait Sealed {
        const ZERO: Self;

        /// False for NaN.
        fn is_number(&self) -> bool;

        /// As `fixed_within` 29 bits, for a sample of a window, which is never NaN.
        fn window_level(self, exponent: i8) -> i32;
    }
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

impl sealed::Sealed for f32 {
    const ZERO: Self = 0.0;

    #[inline(always)]
    fn is_number(&self) -> bool {
        float::is_known(*self)
    }

    #[inline(always)]
    fn window_level(self, exponent: i8) -> i32 {
        let bits = self.to_bits();
        let shift = 158 - i32::from(exponent) - (bits << 1 >> 24) as i32;
        let size = match shift {
            32.. => 0,
            ..3 => LEVEL_MAX,
            _ => (bits << 8 | float::SIGN) >> shift,
        } as i32;
        if bits >= float::SIGN { -size } else { size }
    }
}

#[inline(always)]
fn key_on_a_device(value: f32) -> Option<i32> {
    let bits = value.to_bits();
    if bits <= float::INFINITY {
        return Some(bits as i32);
    }
    // Negative numbers are not rare, but without this hint the compiler computes both cases.
    rarely();
    if bits ^ float::SIGN <= float::INFINITY {
        Some(float::SIGN.wrapping_sub(bits) as i32)
    } else {
        None
    }
}

/// The same, with no branch on the sign.
#[inline(always)]
fn key_on_a_host(value: f32) -> Option<i32> {
    let sign = value.to_bits() as i32 >> 31;
    float::is_known(value).then_some(((value.to_bits() & !float::SIGN) as i32 ^ sign) - sign)
}

impl Input for f32 {
    const TYPE: InputType = InputType::F32;

    #[inline(always)]
    fn key(self) -> Option<i32> {
        if IS_HOST { key_on_a_host(self) } else { key_on_a_device(self) }
    }

    #[inline]
    fn code(self) -> Option<u16> {
        float::code(self).map(|code| code as u16)
    }

    #[inline]
    fn fixed_within(self, exponent: i8, limit: u32) -> Option<i32> {
        float::is_known(self).then(|| float::fixed_within(self, exponent.into(), limit))
    }
}

macro_rules! integer_input {
    ($($integer:ty => $name:ident),*) => {$(
        impl sealed::Sealed for $integer {
            const ZERO: Self = 0;

            #[inline(always)]
            fn is_number(&self) -> bool {
                true
            }

            #[inline(always)]
            fn window_level(self, exponent: i8) -> i32 {
                integer::fixed_within(self.into(), exponent.into(), LEVEL_MAX)
            }
        }

        impl Input for $integer {
            const TYPE: InputType = InputType::$name;

            #[inline(always)]
            fn key(self) -> Option<i32> {
                Some(self as i32)
            }

            #[inline(always)]
            fn code(self) -> Option<u16> {
                u16::try_from(i32::from(self)).ok()
            }

            #[inline]
            fn fixed_within(self, exponent: i8, limit: u32) -> Option<i32> {
                Some(integer::fixed_within(self.into(), exponent.into(), limit))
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
    fn a_hosts_key_is_the_devices() {
        let edges = [-f32::NAN, f32::NAN, f32::MIN];
        for value in (0..=u32::MAX).step_by(65_521).map(f32::from_bits).chain(floats()).chain(edges)
        {
            assert_eq!(key_on_a_host(value), key_on_a_device(value), "{value}");
        }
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
    fn inline_comparisons_agree_with_keys() {
        // A threshold comes from a key, so it is never NaN or -0.
        for threshold in floats().filter(|t| !t.is_nan()).map(|t| t + 0.0) {
            for x in floats() {
                assert_eq!(float::at_most(x, threshold), x <= threshold, "{x} {threshold}");
                assert_eq!(float::is_not(x, threshold), x != threshold, "{x} {threshold}");
                assert_eq!(float::above(x, threshold), x > threshold, "{x} {threshold}");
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
    fn a_level_is_fixed_point_too() {
        for exponent in -120..=100 {
            for x in floats().filter(|x| !x.is_nan()) {
                let level = sealed::Sealed::window_level(x, exponent);
                assert_eq!(Some(level), x.fixed_within(exponent, LEVEL_MAX), "{x}");
            }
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
