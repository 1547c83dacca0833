//! Makes a fixed-point input a term of sloped leaves.

/// A term is in units of `2^-11` of its standard unit, which is about its standard deviation.
pub const TERM_BITS: u32 = 11;
/// How far the byte that limits the terms is shifted left.
pub const LIMIT_SHIFT: u32 = 7;
/// The largest magnitude of the fixed-point input that a term is made of.
pub const INPUT_MAX: u32 = (1 << 29) - 1;
/// How far a category's byte is shifted left.
pub const CATEGORY_SHIFT: u32 = 6;

/// `x` itself up to one standard unit. From there on, each doubling adds half a unit, in a straight line.
#[inline(always)]
pub fn logarithm(x: i32) -> i32 {
    let mut rest = x.unsigned_abs();
    let mut doublings = 0;
    while rest >> TERM_BITS != 0 {
        rest >>= 1;
        doublings += 1 << (TERM_BITS - 1);
    }
    let magnitude = rest.wrapping_add(doublings) as i32;
    if x < 0 { magnitude.wrapping_neg() } else { magnitude }
}

/// `x` less `offset` standard units, held within `±limit`.
#[inline(always)]
#[allow(clippy::manual_clamp, reason = "a build for size would call `clamp`")]
pub fn centred(x: i32, offset: i32, limit: i32) -> i32 {
    let term = x.wrapping_sub(offset << TERM_BITS);
    if term > limit {
        limit
    } else if term < -limit {
        -limit
    } else {
        term
    }
}
