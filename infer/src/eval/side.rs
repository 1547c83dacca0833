//! The splits that lie in the side table: sets of categories, and weighted sums.
//! `wire::numbers` explains `CONSTANT`.

use super::Input;
use crate::wire::kinds::{CATEGORIES, OBLIQUE};
use crate::wire::numbers::{byte, read, signed};
use crate::wire::{SUM_THRESHOLD, Tables};

impl Tables<'_> {
    /// Whether a value is in the set at this offset in the side table.
    #[inline(always)]
    fn is_in_set<I: Input, const CONSTANT: bool>(&self, at: usize, value: I) -> bool {
        let width = self.test_width();
        let Some(code) = value.code() else { return false };
        let place = (code >> 3) as u32;
        place < read::<CONSTANT>(self.side, at, width)
            && byte(self.side, at.wrapping_add(width + place as usize)) >> (code & 7) & 1 != 0
    }

    /// Whether the weighted sum at this offset is above its threshold. `None` if an input is missing.
    #[inline(always)]
    fn sum_is_above<I: Input, const CONSTANT: bool>(
        &self,
        mut at: usize,
        row: &[I],
    ) -> Option<bool> {
        let threshold = signed(read::<CONSTANT>(self.side, at, SUM_THRESHOLD), SUM_THRESHOLD);
        let mut sum = 0i32;
        at = at.wrapping_add(SUM_THRESHOLD);
        while at < self.side.len() {
            let term = self.term::<CONSTANT>(at);
            let input = term.index as usize;
            if input >= row.len() {
                break;
            }
            if !self.markers.is_empty() {
                let Some(key) = row[input].key() else { break };
                if self.is_marker::<CONSTANT>(key) {
                    break;
                }
            }
            let Some(value) = row[input].fixed(self.scale(input)) else { break };
            sum = sum.wrapping_add(value * term.number as i8 as i32);
            if term.is_last {
                return Some(sum > threshold);
            }
            at += self.term_size();
        }
        None
    }

    /// Whether `row` goes right at a node that holds a sum or a set.
    #[inline(always)]
    pub(super) fn side_goes_right<I: Input, const CONSTANT: bool>(
        &self,
        node: usize,
        test: u32,
        row: &[I],
    ) -> bool {
        let missing_right = test & 1 != 0;
        let at = self.operand::<CONSTANT>(node) as usize;
        let input = ((test >> 1) as usize).wrapping_sub(row.len() + 1);
        if input < row.len() {
            return missing_right
                != ((CONSTANT || CATEGORIES) && self.is_in_set::<I, CONSTANT>(at, row[input]));
        }
        if (CONSTANT || OBLIQUE) && !self.scales.is_empty() {
            if let Some(is_above) = self.sum_is_above::<I, CONSTANT>(at, row) {
                return is_above;
            }
        }
        missing_right
    }

    /// The same as a call, which leaves the registers to the walk over thresholds.
    #[inline(never)]
    pub(super) fn loaded_side_goes_right<I: Input>(
        &self,
        node: usize,
        test: u32,
        row: &[I],
    ) -> bool {
        self.side_goes_right::<I, false>(node, test, row)
    }
}
