//! Takes a row from a tree's root to a leaf. `wire::numbers` explains `CONSTANT`.

use super::Input;
use super::math::rarely;
use crate::wire::kinds::{CATEGORIES, MARKERS, OBLIQUE};
use crate::wire::numbers::{is_marker, read};
use crate::wire::{InputType, Tables};

impl Tables<'_> {
    #[inline(always)]
    pub(super) fn is_marker<const CONSTANT: bool>(&self, key: i32) -> bool {
        (CONSTANT || MARKERS) && is_marker(self.markers, key)
    }

    /// Whether a key is above the threshold of the node at this offset.
    #[inline(always)]
    fn is_above<I: Input, const CONSTANT: bool>(&self, node: usize, key: i32) -> bool {
        let (table, at, width) = match self.shared_width() {
            0 => (self.nodes, node + self.test_width(), self.operand_width()),
            width => {
                let index = self.operand::<CONSTANT>(node) as usize;
                (self.thresholds, index.wrapping_mul(width), width)
            }
        };
        if CONSTANT && (table.len() < width || at > table.len() - width) {
            // No checked model comes here. One test lets the compiler drop those of each byte.
            rarely();
            return false;
        }
        let is_float = matches!(I::TYPE, InputType::F32);
        if CONSTANT && is_float && width > 2 {
            // A float's top two bytes nearly always decide.
            let top = (read::<true>(table, at.wrapping_add(width - 2), 2) << 16) as i32;
            if key < top {
                return false;
            }
            if key.wrapping_sub(top) >> 16 != 0 {
                return true;
            }
            rarely();
        }
        let input = if is_float { InputType::F32 } else { self.input() };
        key > Self::key_of(input, read::<CONSTANT>(table, at, width), width)
    }

    /// Where a node's left or right link lies in it.
    #[inline(always)]
    pub(super) fn branch(&self, right: bool) -> usize {
        if right { self.links_offset() + self.child_width() } else { self.links_offset() }
    }

    /// The [`branch`](Self::branch) that `row`, which has a value for each input, takes at the node at this offset.
    #[inline(always)]
    pub(super) fn branch_taken<I: Input, const CONSTANT: bool>(
        &self,
        node: usize,
        row: &[I],
    ) -> usize {
        let test = read::<CONSTANT>(self.nodes, node, self.test_width());
        let mut input = (test >> 1) as usize;
        if CONSTANT && self.side.is_empty() && row.len() & row.len().wrapping_sub(1) == 0 {
            // Every input exists, so this mask changes nothing. It lets the compiler drop the next test.
            input &= row.len().wrapping_sub(1);
        }
        if input < row.len() {
            if let Some(key) = row[input].key() {
                if !self.is_marker::<CONSTANT>(key) {
                    return self.branch(self.is_above::<I, CONSTANT>(node, key));
                }
            }
        } else if CONSTANT && !self.side.is_empty() {
            return self.branch(self.side_goes_right::<I, true>(node, test, row));
        } else if !CONSTANT && (CATEGORIES || OBLIQUE) {
            return self.branch(self.loaded_side_goes_right(node, test, row));
        }
        rarely();
        self.branch(test & 1 != 0)
    }

    /// The link at a [`branch`](Self::branch) of the node at this offset.
    #[inline(always)]
    pub(super) fn next_link<const CONSTANT: bool>(&self, node: usize, branch: usize) -> u32 {
        read::<CONSTANT>(self.nodes, node + branch, self.child_width())
    }

    /// The link that `row` takes from a loaded model's node, in a few instructions. `None` unless the
    /// layout is a usual one, and the node holds a threshold whose top two bytes decide.
    #[inline(always)]
    #[expect(clippy::question_mark, reason = "a build for size does worse with `?`")]
    fn quick_link<I: Input>(&self, node: usize, row: &[I]) -> Option<u32> {
        let input = self.nodes[node] as usize >> 1;
        if input >= row.len() {
            return None;
        }
        let Some(key) = row[input].key() else { return None };
        // The end of the operand, and the links.
        let Some((_, &[low, high, left, right, ..])) =
            self.nodes.split_at_checked(node.wrapping_add(self.quick_offset))
        else {
            return None;
        };
        let mut top = u16::from_le_bytes([low, high]);
        let mut width = self.operand_width();
        // A number of one byte is the high one.
        if self.shared_width() > 0 {
            let index = top as usize >> (width % 2 * 8);
            width = self.shared_width();
            let at = (index * width).wrapping_add(width.wrapping_sub(2));
            let Some((_, &[low, high, ..])) = self.thresholds.split_at_checked(at) else {
                return None;
            };
            top = u16::from_le_bytes([low, high]);
        }
        let (key, threshold) = match I::TYPE {
            InputType::F32 if key >> 16 == top as i16 as i32 => return None,
            InputType::F32 => (key >> 16, top as i16 as i32),
            InputType::U8 | InputType::I16 | InputType::I32 => {
                (key, Self::key_of(self.input(), top as u32 >> (width % 2 * 8), width))
            }
        };
        if self.child_width() > 1 {
            rarely();
            return Some(self.next_link::<false>(node, self.branch(key > threshold)));
        }
        Some(if key > threshold { right } else { left } as u32)
    }

    #[inline(never)]
    fn loaded_walk<I: Input>(&self, root: u32, row: &[I]) -> u32 {
        let size = self.node_size();
        let mut node = (root as usize).wrapping_mul(size);
        while node < self.nodes.len() {
            let link = match self.quick_link(node, row) {
                Some(link) => link,
                None => {
                    rarely();
                    self.next_link::<false>(node, self.branch_taken::<I, false>(node, row))
                }
            };
            if link >= self.span {
                return link - self.span;
            }
            node = node.wrapping_add((link as usize).wrapping_add(1).wrapping_mul(size));
        }
        0
    }

    /// The number of the leaf that `row` reaches from the node with this index.
    #[inline(always)]
    pub(crate) fn leaf<I: Input, const CONSTANT: bool>(&self, root: u32, row: &[I]) -> u32 {
        if !CONSTANT {
            return self.loaded_walk(root, row);
        }
        let size = self.node_size();
        let mut index = root as usize;
        // This one test lets the compiler drop those of each field.
        while index < self.nodes.len().checked_div(size).unwrap_or(0) {
            let node = index * size;
            let link = self.next_link::<true>(node, self.branch_taken::<I, true>(node, row));
            if link >= self.span {
                return link - self.span;
            }
            index = index.wrapping_add(link as usize).wrapping_add(1);
        }
        0
    }
}
