//! Adds up a sloped leaf: each stump whose weighted sum is above its threshold adds its scores times
//! that margin. `wire::numbers` explains `CONSTANT`.

use super::scores::add;
use super::{Input, term, zero};
use crate::wire::numbers::{byte, read};
use crate::wire::{Bits, MAX_SLOPE_TERMS, SlopeHeader, Tables, TermCursor};

/// How far a stump's weighted sum is above its threshold, and the rest of its record.
#[inline(always)]
fn margin<'a, const CONSTANT: bool>(
    header: &SlopeHeader,
    record: &'a [u8],
    terms: &[i32],
) -> (i32, Bits<'a>) {
    let width = header.weight_bits as usize;
    let mut sum = 0i32;
    let mut record = record;
    let mut terms = terms;
    if CONSTANT && width <= 4 {
        // Eight weights are whole bytes, and take five instructions each with no loop around them.
        while let &[a, b, c, d, e, f, g, h, ref later @ ..] = terms {
            let word = read::<true>(record, 0, width);
            macro_rules! weigh {
                ($($place:literal $term:ident)*) => {$(
                    let weight = (word << (32 - width * $place)) as i32 >> (32 - width);
                    sum = sum.wrapping_add(weight.wrapping_mul($term));
                )*};
            }
            weigh!(1 a 2 b 3 c 4 d 5 e 6 f 7 g 8 h);
            terms = later;
            let Some((_, rest)) = record.split_at_checked(width) else { break };
            record = rest;
        }
    }
    let mut bits = Bits::new(record);
    while let &[term, ref later @ ..] = terms {
        sum = sum.wrapping_add(bits.take(header.weight_bits).wrapping_mul(term));
        terms = later;
    }
    let threshold = bits.take(header.threshold_bits).wrapping_shl(header.threshold_shift as u32);
    (sum.wrapping_sub(threshold), bits)
}

impl<'a> Tables<'a> {
    /// Fills `terms` from a row, and gives the records of all the stumps. A missing value is 0.
    #[inline(always)]
    pub fn read_terms<I: Input, const CONSTANT: bool>(
        &self,
        header: &SlopeHeader,
        row: &[I],
        terms: &mut [i32],
    ) -> &'a [u8] {
        let mut cursor = TermCursor::START;
        let mut place = 0;
        while place < terms.len() {
            let (input, table) = cursor.advance::<CONSTANT>(self.slopes, header);
            let mut term = 0;
            if (input as usize) < row.len() {
                let value = row[input as usize];
                term = if table == 0 {
                    self.number_term::<I, CONSTANT>(&cursor, value)
                } else {
                    self.category_term(table, value)
                };
            }
            terms[place] = term;
            place += 1;
        }
        match self.slopes.split_at_checked(cursor.at) {
            Some((_, records)) => records,
            None => &[],
        }
    }

    #[inline(always)]
    fn number_term<I: Input, const CONSTANT: bool>(&self, cursor: &TermCursor, value: I) -> i32 {
        if !self.markers.is_empty() {
            let Some(key) = value.key() else { return 0 };
            if self.is_marker::<CONSTANT>(key) {
                return 0;
            }
        }
        let Some(fixed) = value.fixed_within(cursor.exponent, term::INPUT_MAX) else { return 0 };
        let fixed = if cursor.is_logarithm { term::logarithm(fixed) } else { fixed };
        term::centred(fixed, cursor.offset)
    }

    #[inline(always)]
    fn category_term<I: Input>(&self, table: usize, value: I) -> i32 {
        match value.code() {
            Some(code) if (code as u32) < byte(self.slopes, table) => {
                (byte(self.slopes, table + 1 + code as usize) as i8 as i32) << term::CATEGORY_SHIFT
            }
            Some(_) | None => 0,
        }
    }

    /// Bytes in a stump's record.
    #[inline(always)]
    pub fn stump_size(&self, header: &SlopeHeader) -> usize {
        (header.stump_bits(self.outputs()) >> 3) as usize
    }

    /// Whether a row is above the threshold of the stump with this number, counted over all leaves.
    #[inline(never)]
    pub(super) fn stump_is_above<I: Input>(&self, row: &[I], stump: usize) -> bool {
        let Some(header) = self.slope_header() else { return false };
        let mut room = [zero::<MAX_SLOPE_TERMS>(); MAX_SLOPE_TERMS];
        let Some(terms) = room.get_mut(..header.terms as usize) else { return false };
        let records = self.read_terms::<I, true>(&header, row, terms);
        let record = records.get(stump.wrapping_mul(self.stump_size(&header))..);
        margin::<false>(&header, record.unwrap_or_default(), terms).0 > 0
    }

    /// Sets `scores`, which are 0 and are those of the classes from `first` on, by the first tree.
    #[inline(always)]
    pub(super) fn add_sloped_tree<I: Input, const CONSTANT: bool>(
        &self,
        row: &[I],
        scores: &mut [i32],
        first: u32,
    ) {
        let Some(header) = self.slope_header() else { return };
        let is_routed = !CONSTANT || header.has(SlopeHeader::ROUTED);
        let leaf = if is_routed { self.leaf::<I, CONSTANT>(0, row) } else { 0 };

        // Generated source keeps only the smallest of these arrays that holds its terms.
        let count = header.terms as usize;
        let (mut a, mut b, mut c, mut d, mut e, mut f, mut g);
        macro_rules! room {
            ($array:ident, $length:expr) => {{
                $array = [zero::<$length>(); $length];
                &mut $array[..if count < $length { count } else { $length }]
            }};
        }
        let terms = match count {
            ..=2 if CONSTANT => room!(a, 2),
            ..=8 if CONSTANT => room!(b, 8),
            ..=16 if CONSTANT => room!(c, 16),
            ..=32 if CONSTANT => room!(d, 32),
            ..=48 if CONSTANT => room!(e, 48),
            ..=64 if CONSTANT => room!(f, 64),
            _ => room!(g, MAX_SLOPE_TERMS),
        };
        let records = self.read_terms::<I, CONSTANT>(&header, row, terms);

        let size = self.stump_size(&header);
        let start = (leaf as usize).wrapping_mul(header.stumps()).wrapping_mul(size);
        let Some((_, mut records)) = records.split_at_checked(start) else { return };
        let mut stumps_left = header.stumps();
        while stumps_left > 0 {
            stumps_left -= 1;
            let Some((record, later)) = records.split_at_checked(size) else { break };
            records = later;
            let (margin, mut bits) = margin::<CONSTANT>(&header, record, terms);
            if margin > 0 {
                let margin = margin.wrapping_shr(header.margin_shift as u32);
                let mut output = 0;
                while output < self.outputs() {
                    let score = bits.take(header.score_bits).wrapping_mul(margin);
                    add(scores, self.class_of_turn(output).wrapping_sub(first), score);
                    output += 1;
                }
            }
        }
        let mut place = 0;
        while place < scores.len() && header.score_shift > 0 {
            scores[place] = scores[place].wrapping_shr(header.score_shift as u32);
            place += 1;
        }
    }

    /// The same as a call, so that other models do not pay for its stack.
    #[inline(never)]
    pub(super) fn add_loaded_sloped_tree<I: Input>(
        &self,
        row: &[I],
        scores: &mut [i32],
        first: u32,
    ) {
        self.add_sloped_tree::<I, false>(row, scores, first);
    }
}
