//! Adds up a sloped leaf: each stump whose weighted sum is above its threshold adds its scores times
//! that margin. `wire::numbers` explains `CONSTANT`.

use super::scores::add;
use super::{Input, term, zero};
use crate::wire::numbers::{byte, read};
use crate::wire::{MAX_SLOPE_TERMS, SlopeHeader, Tables, TermCursor};

/// Eight numbers of up to four bits are whole bytes, and are read as one word.
const GROUP: usize = 8;
const GROUPED_BITS: u8 = 4;

/// Whether the weights are read in groups. The terms are then padded with zeros to whole groups.
#[inline(always)]
const fn weights_are_grouped(header: &SlopeHeader) -> bool {
    header.weight_bits <= GROUPED_BITS && header.terms > 2
}

impl Tables<'_> {
    /// Fills the start of `terms` from a row. A missing value is 0.
    #[inline(always)]
    pub fn read_terms<I: Input, const CONSTANT: bool>(
        &self,
        header: &SlopeHeader,
        row: &[I],
        terms: &mut [i32],
    ) {
        let mut cursor = self.term_cursor(header);
        let mut place = 0;
        while place < header.terms as usize && place < terms.len() {
            let (input, table) = if CONSTANT {
                cursor.advance::<true>(self.slopes, header)
            } else {
                cursor.advance_loaded(self.slopes, header)
            };
            if (input as usize) < row.len() {
                let value = row[input as usize];
                terms[place] = if table == 0 {
                    self.number_term::<I, CONSTANT>(header, &cursor, value)
                } else {
                    self.category_term(table, value)
                };
            }
            place += 1;
        }
    }

    #[inline(always)]
    fn number_term<I: Input, const CONSTANT: bool>(
        &self,
        header: &SlopeHeader,
        cursor: &TermCursor,
        value: I,
    ) -> i32 {
        if !self.markers.is_empty() {
            let Some(key) = value.key() else { return 0 };
            if self.is_marker::<CONSTANT>(key) {
                return 0;
            }
        }
        let Some(fixed) = value.fixed_within(cursor.exponent, term::INPUT_MAX) else { return 0 };
        let fixed = if cursor.is_logarithm { term::logarithm(fixed) } else { fixed };
        term::centred(fixed, cursor.offset, (header.limit as i32) << term::LIMIT_SHIFT)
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

    /// How far the weighted sum of the stump at this offset is above its threshold.
    #[inline(always)]
    pub fn margin<const CONSTANT: bool>(
        &self,
        header: &SlopeHeader,
        record: usize,
        terms: &[i32],
    ) -> i32 {
        let count = header.terms as usize;
        let width = header.weight_bits as u32;
        let unused = 32u32.wrapping_sub(width);
        let threshold =
            self.packed::<CONSTANT>(record, count as u32 * width, header.threshold_bits);
        let mut sum = threshold.wrapping_shl(header.threshold_shift as u32).wrapping_neg();
        let mut place = 0;
        let mut group = record;
        while place < count && place < terms.len() {
            let mut word;
            let mut end = place + 1;
            if weights_are_grouped(header) {
                word = read::<CONSTANT>(self.slopes, group, width as usize);
                group = group.wrapping_add(width as usize);
                end = place + GROUP;
            } else {
                word = self.packed::<CONSTANT>(record, place as u32 * width, header.weight_bits)
                    as u32;
            }
            if end > terms.len() {
                break;
            }
            macro_rules! weigh {
                ($($term:expr),*) => {{$(
                    let weight = (word.wrapping_shl(unused) as i32).wrapping_shr(unused);
                    sum = sum.wrapping_add(weight.wrapping_mul(terms[$term]));
                    word = word.wrapping_shr(width);
                )*}};
            }
            if CONSTANT && weights_are_grouped(header) {
                // With no loop around it, a weight takes five instructions.
                weigh!(
                    place,
                    place + 1,
                    place + 2,
                    place + 3,
                    place + 4,
                    place + 5,
                    place + 6,
                    place + 7
                );
                place = end;
            }
            while place < end {
                weigh!(place);
                place += 1;
            }
        }
        sum
    }

    /// Adds the scores of the stump whose record ends at this offset, times `margin`. They are read from
    /// the last one back, since that end lies on a whole byte.
    #[inline(always)]
    fn add_scores<const CONSTANT: bool>(
        &self,
        header: &SlopeHeader,
        mut end: usize,
        margin: i32,
        scores: &mut [i32],
        first: u32,
    ) {
        let width = header.score_bits as u32;
        let unused = 32u32.wrapping_sub(width);
        let is_grouped = header.score_bits <= GROUPED_BITS;
        let mut word = 0;
        let mut done = 0;
        while done < self.outputs() {
            if !is_grouped {
                let back = (done + 1) * width;
                let start = end.wrapping_sub(((back + 7) >> 3) as usize);
                word = (self.packed::<CONSTANT>(start, back.wrapping_neg() & 7, header.score_bits)
                    as u32)
                    .wrapping_shl(unused);
            } else if done % GROUP as u32 == 0 {
                end = end.wrapping_sub(width as usize);
                word = read::<CONSTANT>(self.slopes, end, width as usize)
                    .wrapping_shl(unused.wrapping_mul(8));
            }
            done += 1;
            let score = (word as i32).wrapping_shr(unused).wrapping_mul(margin);
            add(scores, self.class_of_turn(self.outputs() - done).wrapping_sub(first), score);
            word = word.wrapping_shl(width);
        }
    }

    /// Whether a row is above the threshold of the stump with this number, counted over all leaves.
    #[inline(never)]
    pub(super) fn stump_is_above<I: Input>(&self, row: &[I], stump: usize) -> bool {
        let Some(header) = self.slope_header() else { return false };
        let mut terms = [zero::<MAX_SLOPE_TERMS>(); MAX_SLOPE_TERMS];
        self.read_terms::<I, true>(&header, row, &mut terms);
        self.margin::<false>(&header, self.stump_offset(&header, stump), &terms) > 0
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
        let is_routed = !CONSTANT || header.leaves > 1;
        let leaf = if is_routed { self.leaf::<I, CONSTANT>(0, row) } else { 0 };

        // Generated source keeps only the smallest of these arrays that holds its terms.
        let (mut a, mut b, mut c, mut d, mut e, mut f, mut g);
        macro_rules! room {
            ($array:ident, $length:expr) => {{
                $array = [zero::<$length>(); $length];
                &mut $array[..]
            }};
        }
        let terms = match header.terms {
            ..=2 if CONSTANT => room!(a, 2),
            ..=8 if CONSTANT => room!(b, 8),
            ..=16 if CONSTANT => room!(c, 16),
            ..=32 if CONSTANT => room!(d, 32),
            ..=48 if CONSTANT => room!(e, 48),
            ..=64 if CONSTANT => room!(f, 64),
            _ => room!(g, MAX_SLOPE_TERMS),
        };
        self.read_terms::<I, CONSTANT>(&header, row, terms);

        let mut record = self.stump_offset(&header, (leaf as usize).wrapping_mul(header.stumps()));
        let mut stumps_left = header.stumps();
        while stumps_left > 0 {
            stumps_left -= 1;
            let margin = self.margin::<CONSTANT>(&header, record, terms);
            record = record.wrapping_add(self.stump_size(&header));
            if margin > 0 {
                let margin = margin.wrapping_shr(header.margin_shift as u32);
                self.add_scores::<CONSTANT>(&header, record, margin, scores, first);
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
