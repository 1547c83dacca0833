//! Lists the branches that a row takes.

use super::Input;
use crate::wire::numbers::read;
use crate::wire::{Root, Tables};

impl<'a> Tables<'a> {
    /// The number of nodes.
    #[inline(always)]
    pub const fn nodes(&self) -> u32 {
        match self.nodes.len().checked_div(self.node_size()) {
            Some(nodes) => nodes as u32,
            None => 0,
        }
    }

    /// The branches that `row` takes, tree after tree.
    #[inline(always)]
    pub fn path<I: Input>(&self, row: &'a [I]) -> Path<'a, I> {
        Path { trees: *self, row, root: Root::FIRST, tree: 0, node: 0, stumps: 0..0 }
    }
}

/// One branch taken. In a sloped leaf, each stump is a step too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Step {
    /// The tree's number.
    pub tree: u32,
    /// The node's index in the model's node array. The stumps of sloped leaves are numbered on
    /// from the array's end, leaf after leaf.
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
    /// The stumps that are left of the sloped leaf that the row has reached.
    stumps: core::ops::Range<u32>,
}

impl<I: Input> Iterator for Path<'_, I> {
    type Item = Step;

    // Generated source has paths too, and it may hold every kind of split whatever the features are.
    fn next(&mut self) -> Option<Step> {
        let trees = &self.trees;
        if let Some(stump) = self.stumps.next() {
            let right = trees.stump_is_above(self.row, stump as usize);
            return Some(Step {
                tree: 0,
                node: trees.nodes().wrapping_add(stump),
                input: None,
                right,
            });
        }
        let at = (self.node as usize).wrapping_mul(trees.node_size());
        if self.tree >= trees.trees || at >= trees.nodes.len() {
            return None;
        }
        let subject = read::<true>(trees.nodes, at, trees.test_width()) >> 1;
        let input =
            subject.checked_sub(trees.inputs).map_or(Some(subject), |past| past.checked_sub(1));
        let branch = trees.branch_taken::<I, true>(at, self.row);
        let right = branch == trees.branch(true);
        let step =
            Step { tree: self.tree, node: self.node, input: input.map(|it| it as u16), right };
        let link = trees.next_link::<true>(at, branch);
        if link < trees.span {
            self.node = self.node.saturating_add(link + 1);
        } else {
            if let (0, Some(header)) = (self.tree, trees.slope_header()) {
                let count = header.stumps() as u32;
                let first = (link - trees.span).wrapping_mul(count);
                self.stumps = first..first.wrapping_add(count);
            }
            self.root = trees.next_root::<true>(self.root);
            self.node = self.root.node;
            self.tree += 1;
        }
        Some(step)
    }
}
