//! Takes the nodes of a checked model apart.

use super::Node;
use crate::wire::numbers::{read, signed};
use crate::wire::{SUM_THRESHOLD, Tables};

/// Where a branch leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Child {
    /// To the node this many places further on.
    Ahead(u32),
    /// To the leaf with this number.
    Leaf(u32),
}

/// The question that a node asks.
#[derive(Clone, Copy, Debug)]
pub enum Split<'a> {
    /// Left if the input's [key](crate::Input::key) is at most the threshold.
    Number {
        /// The input's index.
        input: u32,
        /// The threshold, as a key.
        threshold: i32,
    },
    /// Members of the set go the opposite way to a missing value.
    Set {
        /// The input's index.
        input: u32,
        /// One bit for each category code, lowest first.
        members: &'a [u8],
    },
    /// Left if the weighted sum is at most the threshold.
    Sum {
        /// The inputs and their weights.
        terms: Terms<'a>,
        /// The threshold.
        threshold: i32,
    },
}

/// Yields a sum's inputs with their weights.
#[derive(Clone, Copy, Debug)]
pub struct Terms<'a> {
    tables: &'a Tables<'a>,
    /// The next one's offset in the side table.
    at: Option<usize>,
}

impl Iterator for Terms<'_> {
    type Item = (usize, i8);

    fn next(&mut self) -> Option<Self::Item> {
        let at = self.at.filter(|&at| at < self.tables.side().len())?;
        let term = self.tables.term::<false>(at);
        self.at = (!term.is_last).then_some(at + self.tables.term_size());
        Some((term.index as usize, term.number as i8))
    }
}

impl Tables<'_> {
    /// The node with this index.
    pub fn node(&self, index: u32) -> Option<Node> {
        let at = index as usize * self.node_size();
        let link =
            |side| read::<false>(self.nodes(), at + self.links_offset() + side, self.child_width());
        (at < self.nodes().len()).then(|| Node {
            test: read::<false>(self.nodes(), at, self.test_width()),
            operand: self.operand::<false>(at),
            left: link(0),
            right: link(self.child_width()),
        })
    }

    /// Where [`Node::left`] or [`Node::right`] leads.
    pub fn child(&self, link: u32) -> Child {
        link.checked_sub(self.span()).map_or_else(|| Child::Ahead(link + 1), Child::Leaf)
    }

    /// What `node` asks.
    pub fn split(&self, node: &Node) -> Split<'_> {
        let inputs = self.inputs();
        let subject = node.test >> 1;
        let at = node.operand as usize;
        if subject < inputs {
            let (stored, width) = match self.shared_width() {
                0 => (node.operand, self.operand_width()),
                width => (read::<false>(self.thresholds(), at * width, width), width),
            };
            return Split::Number {
                input: subject,
                threshold: Self::key_of(self.input(), stored, width),
            };
        }
        if subject == inputs {
            let terms = Terms { tables: self, at: Some(at + SUM_THRESHOLD) };
            let threshold = signed(read::<false>(self.side(), at, SUM_THRESHOLD), SUM_THRESHOLD);
            return Split::Sum { terms, threshold };
        }
        let start = at + self.test_width();
        let members = self
            .side()
            .get(start..start + read::<false>(self.side(), at, self.test_width()) as usize);
        Split::Set { input: subject - inputs - 1, members: members.unwrap_or_default() }
    }
}
