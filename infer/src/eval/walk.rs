//! Takes a row from a tree's root to a leaf. `wire::numbers` explains `CONSTANT`.

use super::Input;
use super::math::rarely;
use crate::wire::kinds::{CATEGORIES, MARKERS, OBLIQUE};
use crate::wire::numbers::{byte, is_marker, read, read_often, signed};
use crate::wire::{InputType, Root, SUM_THRESHOLD, Tables};

impl Tables<'_> {
    #[inline(always)]
    fn is_marker<const CONSTANT: bool>(&self, key: i32) -> bool {
        (CONSTANT || MARKERS) && is_marker(self.markers(), key)
    }

    /// Whether a key is above the threshold of the node at this offset.
    #[inline(always)]
    fn is_above<I: Input, const CONSTANT: bool>(&self, node: usize, key: i32) -> bool {
        let (table, at, width) = match self.shared_width() {
            0 => (self.nodes(), node + self.test_width(), self.operand_width()),
            width => {
                let index = self.operand::<CONSTANT>(node) as usize;
                (self.thresholds(), index.wrapping_mul(width), width)
            }
        };
        let is_float = matches!(I::TYPE, InputType::F32);
        if is_float && width > 1 + CONSTANT as usize {
            // A float's top two bytes nearly always decide.
            let top = at.wrapping_add(width - 2);
            let top = read::<true>(table, top, 2) as i16 as i32;
            if key >> 16 != top {
                return key >> 16 > top;
            }
            rarely();
        }
        let input = if is_float { InputType::F32 } else { self.input() };
        key > Self::key_of(input, read::<CONSTANT>(table, at, width), width)
    }

    /// Whether a value is in the set at this offset in the side table.
    #[inline(always)]
    fn is_in_set<I: Input, const CONSTANT: bool>(&self, at: usize, value: I) -> bool {
        let width = self.test_width();
        let Some(code) = value.code() else { return false };
        let place = (code >> 3) as u32;
        place < read::<CONSTANT>(self.side(), at, width)
            && byte(self.side(), at.wrapping_add(width + place as usize)) >> (code & 7) & 1 != 0
    }

    /// Whether the weighted sum at this offset is above its threshold. `None` if an input is missing.
    #[inline(always)]
    fn sum_is_above<I: Input, const CONSTANT: bool>(
        &self,
        mut at: usize,
        row: &[I],
    ) -> Option<bool> {
        let threshold = signed(read::<CONSTANT>(self.side(), at, SUM_THRESHOLD), SUM_THRESHOLD);
        let mut sum = 0i32;
        at = at.wrapping_add(SUM_THRESHOLD);
        while at < self.side().len() {
            let term = self.term::<CONSTANT>(at);
            let input = term.index as usize;
            if input >= row.len() {
                break;
            }
            if !self.markers().is_empty() {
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

    /// [`goes_right`](Self::goes_right) for a node that holds a sum or a set.
    #[inline(always)]
    fn side_goes_right<I: Input, const CONSTANT: bool>(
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
        if (CONSTANT || OBLIQUE) && !self.scales().is_empty() {
            if let Some(is_above) = self.sum_is_above::<I, CONSTANT>(at, row) {
                return is_above;
            }
        }
        missing_right
    }

    /// The same as a call, which leaves the registers to the walk over thresholds.
    #[inline(never)]
    fn loaded_side_goes_right<I: Input>(&self, node: usize, test: u32, row: &[I]) -> bool {
        self.side_goes_right::<I, false>(node, test, row)
    }

    /// Whether `row`, which has a value for each input, takes the right branch of the node at this offset.
    #[inline(always)]
    fn goes_right<I: Input, const CONSTANT: bool>(&self, node: usize, row: &[I]) -> bool {
        let test = read_often::<CONSTANT>(self.nodes(), node, self.test_width());
        let mut input = (test >> 1) as usize;
        if CONSTANT && self.side().is_empty() && row.len() & row.len().wrapping_sub(1) == 0 {
            // Every input exists, so this mask changes nothing. It lets the compiler drop the next test.
            input &= row.len().wrapping_sub(1);
        }
        if input < row.len() {
            if let Some(key) = row[input].key() {
                if !self.is_marker::<CONSTANT>(key) {
                    return self.is_above::<I, CONSTANT>(node, key);
                }
            }
        } else if CONSTANT && !self.side().is_empty() {
            return self.side_goes_right::<I, true>(node, test, row);
        } else if !CONSTANT && (CATEGORIES || OBLIQUE) {
            rarely();
            return self.loaded_side_goes_right(node, test, row);
        }
        rarely();
        test & 1 != 0
    }

    /// The left or the right link of the node at this offset.
    #[inline(always)]
    fn next_link<const CONSTANT: bool>(&self, node: usize, right: bool) -> u32 {
        let width = self.child_width();
        let at = node + self.links_offset();
        read_often::<CONSTANT>(self.nodes(), if right { at + width } else { at }, width)
    }

    #[inline(always)]
    fn walk<I: Input, const CONSTANT: bool>(&self, root: u32, row: &[I]) -> u32 {
        let size = self.node_size();
        let mut node = (root as usize).wrapping_mul(size);
        // With constant tables, this one test lets the compiler drop those of each field.
        let end = if CONSTANT {
            (self.nodes().len() + 1).saturating_sub(size)
        } else {
            self.nodes().len()
        };
        while node < end {
            let link = self.next_link::<CONSTANT>(node, self.goes_right::<I, CONSTANT>(node, row));
            if link >= self.span() {
                return link - self.span();
            }
            node = node.wrapping_add((link as usize).wrapping_add(1).wrapping_mul(size));
        }
        0
    }

    #[inline(never)]
    fn loaded_walk<I: Input>(&self, root: u32, row: &[I]) -> u32 {
        self.walk::<I, false>(root, row)
    }

    /// The number of the leaf that `row` reaches from the node with this index.
    #[inline(always)]
    pub(crate) fn leaf<I: Input, const CONSTANT: bool>(&self, root: u32, row: &[I]) -> u32 {
        if CONSTANT { self.walk::<I, true>(root, row) } else { self.loaded_walk(root, row) }
    }
}

impl<'a> Tables<'a> {
    /// The branches that `row` takes, tree after tree.
    #[inline(always)]
    pub fn path<I: Input>(&self, row: &'a [I]) -> Path<'a, I> {
        Path { trees: *self, row, root: Root::FIRST, tree: 0, node: 0 }
    }
}

/// One branch taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Step {
    /// The tree's number.
    pub tree: u32,
    /// The node's index in the model's node array.
    pub node: u32,
    /// The input that the node tests; `None` for a weighted sum.
    pub input: Option<u16>,
    /// Whether the row went right, which for a number means above the threshold.
    pub right: bool,
}

/// The branches that a row takes. It yields at most the model's worst-case step count.
#[derive(Clone, Debug)]
pub struct Path<'a, I> {
    trees: Tables<'a>,
    row: &'a [I],
    root: Root,
    tree: u32,
    node: u32,
}

impl<I: Input> Iterator for Path<'_, I> {
    type Item = Step;

    // Generated source has paths too, and it may hold every kind of split whatever the features are.
    fn next(&mut self) -> Option<Step> {
        let trees = &self.trees;
        let at = (self.node as usize).wrapping_mul(trees.node_size());
        if self.tree >= trees.trees() || at >= trees.nodes().len() {
            return None;
        }
        let subject = read::<true>(trees.nodes(), at, trees.test_width()) >> 1;
        let input =
            subject.checked_sub(trees.inputs()).map_or(Some(subject), |past| past.checked_sub(1));
        let right = trees.goes_right::<I, true>(at, self.row);
        let step =
            Step { tree: self.tree, node: self.node, input: input.map(|it| it as u16), right };
        let link = trees.next_link::<true>(at, right);
        if link < trees.span() {
            self.node = self.node.saturating_add(link + 1);
        } else {
            self.root = trees.next_root::<true>(self.root);
            self.node = self.root.node;
            self.tree += 1;
        }
        Some(step)
    }
}
