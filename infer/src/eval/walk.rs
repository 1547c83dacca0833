//! Takes a row from a tree's root to a leaf.

use core::hint::cold_path;

use super::Input;
use crate::wire::{Child, Node, Root, Split, Terms, Trees, is_marker, read};

impl Trees<'_> {
    /// Calls `go` with whether `row` takes the right branch of `node`. With a callback instead of
    /// a returned `bool`, the compiler jumps straight from each comparison to its branch.
    #[inline(always)]
    fn decide<I: Input, T>(&self, node: &Node, row: &[I], go: impl Fn(bool) -> T) -> T {
        let missing_right = node.test & 1 != 0;
        match self.split(node) {
            Split::Number { input, threshold } => {
                // In a valid model, `input` is below the row's length, so the mask does nothing. Where
                // that length is a power of two, the mask lets the compiler drop the bounds check.
                let mask = if row.len().is_power_of_two() { row.len() - 1 } else { usize::MAX };
                if let Some(key) = row.get(input as usize & mask).and_then(|value| value.key())
                    && !is_marker(self.markers, key)
                {
                    return go(key > threshold);
                }
                cold_path();
            }
            Split::Set { input, members } => {
                let code = row.get(input as usize).and_then(|value| value.code());
                let member = code.is_some_and(|code| {
                    members
                        .get(usize::from(code >> 3))
                        .is_some_and(|byte| byte >> (code & 7) & 1 != 0)
                });
                return go(member != missing_right);
            }
            Split::Sum { terms, threshold } => {
                if let Some(sum) = self.weighted_sum(terms, row) {
                    return go(sum > threshold);
                }
            }
        }
        go(missing_right)
    }

    /// `None` if one of its inputs is missing.
    #[inline(always)]
    fn weighted_sum<I: Input>(&self, terms: Terms<'_>, row: &[I]) -> Option<i32> {
        let mut sum = 0i32;
        for (input, weight) in terms {
            let value = row.get(input)?;
            if !self.markers.is_empty() && is_marker(self.markers, value.key()?) {
                return None;
            }
            sum = sum.wrapping_add(value.fixed(self.scale(input))? * i32::from(weight));
        }
        Some(sum)
    }

    /// The number of the leaf that `row` reaches in one tree.
    #[inline(always)]
    pub(crate) fn leaf<I: Input>(&self, root: Root, row: &[I]) -> u32 {
        let size = self.node_size();
        let width = self.header.layout.child;
        let mut at = (root.node as usize).wrapping_mul(size);
        loop {
            let Some(rest) = self.nodes.get(at..at.wrapping_add(size)) else { return 0 };
            let Some(node) = self.record(rest) else { return 0 };
            // The offset of the link that is taken. Reading only that one saves two registers.
            let link = |right| size - if right { 1 } else { 2 } * usize::from(width);
            match self.child(read(rest, self.decide(&node, row, link), width)) {
                Child::Ahead(distance) => {
                    at = at.wrapping_add((distance as usize).wrapping_mul(size))
                }
                Child::Leaf(leaf) => return leaf,
            }
        }
    }
}

impl<'a> Trees<'a> {
    /// The branches that `row` takes, tree after tree.
    #[inline(always)]
    pub fn path<I: Input>(&self, row: &'a [I]) -> Path<'a, I> {
        Path { trees: *self, row, root: Root::default(), node: 0 }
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
    trees: Trees<'a>,
    row: &'a [I],
    root: Root,
    node: u32,
}

impl<I: Input> Iterator for Path<'_, I> {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        let trees = &self.trees;
        let node = trees.node(self.node).filter(|_| self.root.tree < trees.header.trees)?;
        let input = match trees.split(&node) {
            Split::Number { input, .. } | Split::Set { input, .. } => Some(input as u16),
            Split::Sum { .. } => None,
        };
        let right = trees.decide(&node, self.row, |right| right);
        let step = Step { tree: self.root.tree, node: self.node, input, right };
        match trees.child(if right { node.right } else { node.left }) {
            Child::Ahead(distance) => self.node = self.node.saturating_add(distance),
            Child::Leaf(_) => {
                self.root = trees.next_root(self.root);
                self.node = self.root.node;
            }
        }
        Some(step)
    }
}
