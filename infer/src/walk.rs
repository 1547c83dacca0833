//! Takes a row from a tree's root to a leaf.

use crate::Input;
use crate::format::{Child, Node, Root, Split, Trees};

impl Trees<'_> {
    /// Whether `row` takes the right branch of `node`.
    #[inline(always)]
    fn goes_right<I: Input>(&self, node: &Node, row: &[I]) -> bool {
        let missing_right = node.test & 1 != 0;
        match self.split(node) {
            Split::Number { input, threshold } => match row.get(input as usize) {
                Some(value) => match value.key() {
                    Some(key) => key > threshold,
                    None => missing_right,
                },
                None => missing_right,
            },
            Split::Set { input, members } => {
                let code = row.get(input as usize).and_then(|value| value.code());
                let member = code.is_some_and(|code| {
                    members
                        .get(usize::from(code >> 3))
                        .is_some_and(|byte| byte >> (code & 7) & 1 != 0)
                });
                member != missing_right
            }
            Split::Sum { terms, threshold } => {
                let mut sum = 0i32;
                for (input, weight) in terms {
                    match row.get(input).and_then(|value| value.fixed(self.scale(input))) {
                        Some(value) => sum = sum.wrapping_add(value * i32::from(weight)),
                        None => return missing_right,
                    }
                }
                sum > threshold
            }
        }
    }

    /// The number of the leaf that `row` reaches in one tree.
    #[inline(always)]
    pub(crate) fn leaf<I: Input>(&self, root: Root, row: &[I]) -> u32 {
        let size = self.node_size();
        let mut at = (root.node as usize).wrapping_mul(size);
        loop {
            let Some(node) = self.nodes.get(at..).and_then(|bytes| self.record(bytes)) else {
                return 0;
            };
            match self.child(if self.goes_right(&node, row) { node.right } else { node.left }) {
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
        let right = trees.goes_right(&node, self.row);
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
