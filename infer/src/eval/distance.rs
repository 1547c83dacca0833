//! How far a row lies from the rows that a model was trained on.
//!
//! ```text
//! header  term, term, ..  region, region, ..
//!                         `-- gain, offset, centre, then for each direction: shrinkage, weights
//! ```
//!
//! The terms are the inputs in standard units. A region is a Gaussian: a row's difference from its centre
//! is shrunk along each direction in which its rows spread, and what remains is the distance. The score is
//! that of the nearest region. `docs/format.md` gives the arithmetic.

/// The most terms. Scoring takes eight bytes of stack for each.
pub const MAX_TERMS: usize = 128;
/// The bytes before the terms, and the bytes of one.
pub const HEADER_SIZE: usize = 9;
/// A term's input, exponent, gain and offset.
pub const TERM_SIZE: usize = 6;
/// The largest magnitude of the fixed-point input that a term is made of.
pub const INPUT_MAX: u32 = (1 << 23) - 1;
/// A term's standard unit, and a gain of 1, are 2 to this power.
pub const UNIT_BITS: u32 = 7;
/// The term of a category, in a row that has it.
pub const PRESENT: i32 = 256;

/// A difference counts by its square up to this, and grows in a straight line from there. One input
/// that is far off then counts less than with squares alone, beside many that are a little off.
pub const KNEE: u32 = 24;

/// How far a row is from the training rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Score {
    /// It grows with the distance. Above the model's threshold, the answer is `anomaly` or `unknown`.
    pub value: u32,
    /// The input that is most off. In a model of windows, it is the number of a feature.
    pub input: usize,
}

/// The score above which a row is unlike the training rows.
#[inline(always)]
pub const fn threshold(section: &[u8]) -> u32 {
    let &[_, _, _, _, _, a, b, c, d, ..] = section else { return 0 };
    u32::from_le_bytes([a, b, c, d])
}

/// One normal row in so many is meant to be above the threshold.
#[inline(always)]
pub const fn period(section: &[u8]) -> u16 {
    let &[_, _, _, low, high, ..] = section else { return 0 };
    u16::from_le_bytes([low, high])
}

/// Whether the section is whole, and reads only inputs that exist.
#[inline(always)]
pub const fn is_valid(section: &[u8], inputs: u32) -> bool {
    let &[terms, directions, regions, ..] = section else { return false };
    let region = 3 + terms as u32 + directions as u32 * (2 + (terms as u32).div_ceil(2));
    let mut end = HEADER_SIZE + TERM_SIZE * terms as usize;
    if terms.wrapping_sub(1) >= MAX_TERMS as u8
        || regions == 0
        || section.len() as u32 != end as u32 + regions as u32 * region
    {
        return false;
    }
    while end > HEADER_SIZE {
        end -= TERM_SIZE;
        if short(section, end) >= inputs {
            return false;
        }
    }
    true
}

#[inline(always)]
const fn byte(section: &[u8], at: usize) -> u8 {
    if at < section.len() { section[at] } else { 0 }
}

#[inline(never)]
const fn short(section: &[u8], at: usize) -> u32 {
    byte(section, at) as u32 | (byte(section, at.wrapping_add(1)) as u32) << 8
}

/// A number's term, from its value in fixed point.
#[inline(always)]
pub fn term(fixed: i32, gain: u8, offset: i16) -> i32 {
    fixed.wrapping_sub((offset as i32) << UNIT_BITS).wrapping_mul(gain as i32) >> UNIT_BITS
}

/// Scores a row. `N` is even, and at least the number of terms. `number` gives an input times a power of two,
/// within [`INPUT_MAX`], and `code` gives its category. Both give `None` for a missing value.
#[inline(always)]
pub fn score<const N: usize>(
    section: &[u8],
    number: impl Fn(usize, i8) -> Option<i32>,
    code: impl Fn(usize) -> Option<u32>,
) -> Score {
    scores::<N, 1>(
        section,
        #[inline(always)]
        |_, input, exponent| number(input, exponent),
        #[inline(always)]
        |_, input| code(input),
    )[0]
}

/// Runs `$body` for each of the `ROWS`. A build for size would keep a loop, even for one row.
macro_rules! for_each {
    ($row:ident, $body:expr) => {
        if ROWS == 1 {
            let $row = 0;
            $body;
        } else {
            for $row in 0..ROWS {
                $body;
            }
        }
    };
}

/// The [`score`] of several rows side by side, for a host's vector instructions. `number` and `code` get
/// the row's place first.
#[inline(always)]
pub fn scores<const N: usize, const ROWS: usize>(
    section: &[u8],
    number: impl Fn(usize, usize, i8) -> Option<i32>,
    code: impl Fn(usize, usize) -> Option<u32>,
) -> [Score; ROWS] {
    // If the compiler knew that this is 0, it would link `memclr`.
    let mut terms = [[core::hint::black_box(0); ROWS]; N];
    let mut rest = [[core::hint::black_box(0); ROWS]; N];
    let count = byte(section, 0) as usize;
    let count = if count < N { count } else { N };
    let mut at = HEADER_SIZE;
    let mut sizes = [0; ROWS];
    let mut place = 0;
    while place < count {
        let input = short(section, at) as usize;
        let [exponent, gain] = (short(section, at + 2) as u16).to_le_bytes();
        let offset = short(section, at + 4);
        for_each!(row, {
            let term = match gain {
                0 if matches!(code(row, input), Some(code) if code == offset) => PRESENT,
                0 => 0,
                _ => match number(row, input, exponent as i8) {
                    Some(fixed) => term(fixed, gain, offset as i16),
                    None => 0,
                },
            };
            terms[place][row] = term;
            sizes[row] |= term.unsigned_abs();
        });
        place += 1;
        at += TERM_SIZE;
    }
    // Far outside the training range, everything is scaled down so that no product overflows.
    let mut shifts = [0; ROWS];
    for_each!(
        row,
        while sizes[row] >> 11 >> shifts[row] != 0 {
            shifts[row] += 1;
        }
    );

    let mut least = [u32::MAX; ROWS];
    let mut most_off = [0; ROWS];
    let mut regions_left = byte(section, 2);
    while regions_left > 0 {
        regions_left -= 1;
        let gain = short(section, at) as u8 as i32;
        let offset = short(section, at + 1) << 4;
        let mut sums = [0; ROWS];
        for_each!(row, sums[row] = offset >> shifts[row]);
        at += 3;
        place = 0;
        while place < count {
            let centre = (byte(section, at) as i8 as i32) << 3;
            for_each!(row, {
                let difference = terms[place][row].wrapping_sub(centre) >> shifts[row];
                rest[place][row] = difference.wrapping_mul(gain) >> UNIT_BITS;
            });
            place += 1;
            at += 1;
        }
        let mut directions_left = byte(section, 1);
        while directions_left > 0 {
            directions_left -= 1;
            if ROWS == 1 {
                shrink_in_a_call(&mut rest, count, section, at);
            } else {
                shrink(&mut rest, count, section, at);
            }
            at += 2 + count.div_ceil(2);
        }
        let mut largest = [0; ROWS];
        let mut place_of_largest = [0; ROWS];
        place = 0;
        while place < count {
            for_each!(row, {
                let size = rest[place][row].unsigned_abs();
                let shift: u32 = shifts[row];
                if size > largest[row] {
                    largest[row] = size;
                    place_of_largest[row] = place as u32;
                }
                let slope = if size << shift < KNEE { size << shift } else { KNEE };
                let cost = slope.wrapping_mul((size << 1).wrapping_sub(slope >> shift));
                sums[row] = cost.wrapping_add(sums[row]);
            });
            place += 1;
        }
        for_each!(
            row,
            if sums[row] < least[row] {
                least[row] = sums[row];
                most_off[row] = place_of_largest[row];
            }
        );
    }
    let mut scores = [Score { value: 0, input: 0 }; ROWS];
    for_each!(row, {
        let input = short(section, HEADER_SIZE + TERM_SIZE * most_off[row] as usize) as usize;
        let is_too_far = least[row] > u32::MAX >> shifts[row];
        let value = if is_too_far { u32::MAX } else { least[row] << shifts[row] };
        scores[row] = Score { value, input };
    });
    scores
}

/// A small processor has too few registers to have [`shrink`] inlined.
#[inline(never)]
fn shrink_in_a_call<const N: usize, const ROWS: usize>(
    rest: &mut [[i32; ROWS]; N],
    count: usize,
    section: &[u8],
    at: usize,
) {
    shrink(rest, count, section, at);
}

/// Takes off most of what lies along the direction at this offset. Each of its bytes holds two weights, so
/// with an odd `count`, one more place is read. That holds 0, as its weight does.
#[inline(always)]
fn shrink<const N: usize, const ROWS: usize>(
    rest: &mut [[i32; ROWS]; N],
    count: usize,
    section: &[u8],
    at: usize,
) {
    let Some(weights) = section.get(at + 2..at + 2 + count.div_ceil(2)) else { return };
    let low = |pair: u8| (pair as i32) << 28 >> 28;
    let high = |pair: u8| pair as i8 as i32 >> 4;
    let mut along = [0i32; ROWS];
    let mut pair = 0;
    while pair < weights.len() && pair < N / 2 {
        for_each!(row, {
            along[row] =
                along[row].wrapping_add(rest[2 * pair][row].wrapping_mul(low(weights[pair])));
            along[row] =
                along[row].wrapping_add(rest[2 * pair + 1][row].wrapping_mul(high(weights[pair])));
        });
        pair += 1;
    }
    let shrinkage = short(section, at) as i32;
    let mut steps = [0; ROWS];
    for_each!(row, steps[row] = along[row].wrapping_mul(shrinkage) >> 12);
    pair = 0;
    while pair < weights.len() && pair < N / 2 {
        for_each!(row, {
            rest[2 * pair][row] =
                rest[2 * pair][row].wrapping_sub((steps[row] * low(weights[pair]) + 32) >> 6);
            rest[2 * pair + 1][row] =
                rest[2 * pair + 1][row].wrapping_sub((steps[row] * high(weights[pair]) + 32) >> 6);
        });
        pair += 1;
    }
}
