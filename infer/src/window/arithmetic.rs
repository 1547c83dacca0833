//! Roots, quotients and logarithms, in few bytes of code and with no help from the compiler's library.

/// The square root of a number below `2^60`, rounded down.
#[inline(never)]
pub(super) fn sqrt(square: u64) -> u32 {
    let mut word = (square >> 32) as u32;
    let mut pairs_left = 32;
    if word == 0 {
        word = square as u32;
        pairs_left = 16;
    }
    while word >> 24 == 0 && pairs_left > 4 {
        word <<= 8;
        pairs_left -= 4;
    }
    // Each pair of bits gives one bit of the root, as in long division.
    let mut root = 0u32;
    let mut rest = 0u32;
    loop {
        rest = rest << 2 | word >> 30;
        word <<= 2;
        root <<= 1;
        if rest > root << 1 {
            root += 1;
            rest = rest.wrapping_sub(root << 1).wrapping_add(1);
        }
        pairs_left -= 1;
        if pairs_left & 15 == 0 {
            if pairs_left == 0 {
                return root;
            }
            word = square as u32;
        }
    }
}

/// A 64-bit product is a call of about 40 instructions on a Cortex-M0, so small numbers avoid it.
#[inline(never)]
pub(super) fn squared(value: i32) -> u64 {
    let size = value.unsigned_abs();
    if size >> 16 == 0 { (size * size).into() } else { u64::from(size) * u64::from(size) }
}

/// A quotient below `2^18`, rounded down.
#[inline(never)]
pub(super) fn quotient(mut rest: u32, divisor: u32) -> u32 {
    let mut quotient = 0;
    let mut bit = 18;
    while bit > 0 {
        bit -= 1;
        quotient <<= 1;
        if rest >> bit >= divisor {
            rest -= divisor << bit;
            quotient += 1;
        }
    }
    quotient
}

/// The base-2 logarithm of `value`, or of `floor` if that is more, in 256ths. `floor` is above 0.
#[inline(never)]
pub(super) fn log2(value: u32, floor: u32) -> i32 {
    let mut value = if value > floor { value } else { floor };
    let mut logarithm = 31;
    while value >> 31 == 0 {
        value <<= 1;
        logarithm -= 1;
    }
    // What is left lies between 1 and 2. Squaring it gives the next bit of the logarithm.
    value >>= 16;
    let mut bits_left = 8;
    while bits_left > 0 {
        value = (value * value) >> 15;
        let bit = value >> 16;
        value >>= bit;
        logarithm = 2 * logarithm + bit as i32;
        bits_left -= 1;
    }
    logarithm
}

/// `value`, held within `±limit`.
#[inline(always)]
#[allow(clippy::manual_clamp, reason = "a build for size would call `clamp`")]
pub(super) fn held_within(value: i32, limit: i32) -> i32 {
    if value > limit {
        limit
    } else if value < -limit {
        -limit
    } else {
        value
    }
}

#[cfg(test)]
mod tests {
    extern crate std;
    use super::*;

    #[test]
    fn roots_round_down() {
        let roots = (1..1 << 30).step_by(999_983).chain([(1 << 30) - 1]);
        let edges = roots.flat_map(|root: u64| [root * root - 1, root * root, root * root + root]);
        for square in (0..1000).chain(edges).chain([(1 << 60) - 1]) {
            assert_eq!(u64::from(sqrt(square)), square.isqrt());
        }
    }

    #[test]
    fn quotients_round_down() {
        for divisor in (1 << 13..1 << 22).step_by(997) {
            assert_eq!(quotient(1 << 30, divisor), (1 << 30) / divisor);
        }
    }

    #[test]
    fn logarithms_are_good_to_their_last_bit() {
        for value in (1..3000).chain((1..=u32::MAX).step_by(999_983)) {
            let error = 256.0 * f64::from(value).log2() - f64::from(log2(value, 1));
            assert!((0.0..1.05).contains(&error), "{value}");
        }
        assert_eq!(log2(0, 256), 8 * 256);
    }
}
