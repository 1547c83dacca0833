//! Reads records out of the tables. The checker and the walker share these `const` decoders.

use super::{InputType, Leaves, Link, Node, Trees};

/// The bytes from `at` on; none if `at` is past the end.
#[inline(always)]
const fn from(bytes: &[u8], at: usize) -> &[u8] {
    match bytes.split_at_checked(at) {
        Some((_, rest)) => rest,
        None => &[],
    }
}

/// The little-endian number in the first `width` bytes, and the bytes after it.
#[inline(always)]
const fn take(bytes: &[u8], width: u8) -> Option<(u32, &[u8])> {
    let Some((field, rest)) = bytes.split_at_checked(width as usize) else { return None };
    let mut value = 0;
    let mut index = field.len();
    while index > 0 {
        index -= 1;
        value = value << 8 | field[index] as u32;
    }
    Some((value, rest))
}

/// Like [`take`], with 0 for a number that is not there.
#[inline(always)]
pub(crate) const fn read(bytes: &[u8], at: usize, width: u8) -> u32 {
    match take(from(bytes, at), width) {
        Some((value, _)) => value,
        None => 0,
    }
}

/// Whether a key is one of the `markers` of a missing value.
#[inline(always)]
pub(crate) fn is_marker(markers: &[u8], key: i32) -> bool {
    #[inline(never)]
    fn is_listed(markers: &[u8], key: i32) -> bool {
        markers.as_chunks().0.iter().any(|&marker| i32::from_le_bytes(marker) == key)
    }
    !markers.is_empty() && is_listed(markers, key)
}

/// Where a tree starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Root {
    /// The tree's number.
    pub tree: u32,
    /// The index of its first node.
    pub node: u32,
    /// The entry of the leaf table that its leaf numbers count from.
    pub leaves: u32,
}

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

/// A list of `(index, number)` pairs whose last pair is marked: a sum's terms or a leaf's scores.
#[derive(Clone, Copy, Debug)]
pub struct Terms<'a> {
    bytes: &'a [u8],
    index_width: u8,
    number_width: u8,
    pub(super) ended: bool,
}

impl Terms<'_> {
    #[inline(always)]
    pub(crate) const fn pop(&mut self) -> Option<(u32, u32)> {
        if self.ended {
            return None;
        }
        let Some((index, rest)) = take(self.bytes, self.index_width) else { return None };
        let Some((number, rest)) = take(rest, self.number_width) else { return None };
        self.ended = index & 1 != 0 || self.index_width == 0;
        self.bytes = rest;
        Some((index >> 1, number))
    }
}

/// Yields a sum's inputs with their weights.
impl Iterator for Terms<'_> {
    type Item = (usize, i8);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.pop().map(|(input, weight)| (input as usize, weight as i8))
    }
}

impl<'a> Trees<'a> {
    /// Bytes in a node.
    #[inline(always)]
    pub const fn node_size(&self) -> usize {
        let layout = &self.header.layout;
        layout.test as usize + layout.operand as usize + 2 * layout.child as usize
    }

    /// The record at the start of `bytes`.
    #[inline(always)]
    pub(crate) const fn record(&self, bytes: &[u8]) -> Option<Node> {
        let layout = &self.header.layout;
        let Some((record, _)) = bytes.split_at_checked(self.node_size()) else { return None };
        if record.is_empty() {
            return None;
        }
        let children = layout.test as usize + layout.operand as usize;
        Some(Node {
            test: read(record, 0, layout.test),
            operand: read(record, layout.test as usize, layout.operand),
            left: read(record, children, layout.child),
            right: read(record, children + layout.child as usize, layout.child),
        })
    }

    /// The node with this index.
    #[inline(always)]
    pub const fn node(&self, index: u32) -> Option<Node> {
        self.record(from(self.nodes, (index as usize).wrapping_mul(self.node_size())))
    }

    /// Where [`Node::left`] or [`Node::right`] leads.
    #[inline(always)]
    pub const fn child(&self, link: u32) -> Child {
        if link < self.header.span {
            Child::Ahead(link + 1)
        } else {
            Child::Leaf(link - self.header.span)
        }
    }

    /// The tree after `root`.
    #[inline(always)]
    pub const fn next_root(&self, root: Root) -> Root {
        let width = self.header.layout.child;
        let has_leaves = !self.leaves.is_empty();
        let at = (root.tree as usize).wrapping_mul((width as usize) << has_leaves as u8);
        let leaves =
            if has_leaves { read(self.roots, at.wrapping_add(width as usize), width) } else { 0 };
        Root {
            tree: root.tree.wrapping_add(1),
            node: root.node.wrapping_add(read(self.roots, at, width)),
            leaves: root.leaves.wrapping_add(leaves),
        }
    }

    /// What `node` asks.
    #[inline(always)]
    pub const fn split(&self, node: &Node) -> Split<'a> {
        let header = &self.header;
        let subject = node.test >> 1;
        if self.side.is_empty() || subject < header.inputs {
            return match self.threshold(node.operand) {
                Some(threshold) => Split::Number { input: subject, threshold },
                // No model has this input, so the checker refuses it.
                None => Split::Number { input: u32::MAX, threshold: 0 },
            };
        }
        let record = from(self.side, node.operand as usize);
        if !self.scales.is_empty() && subject == header.inputs {
            let terms = Terms {
                bytes: from(record, 3),
                index_width: header.layout.test,
                number_width: 1,
                ended: false,
            };
            return Split::Sum { terms, threshold: (read(record, 0, 3) << 8) as i32 >> 8 };
        }
        let length = read(record, 0, header.layout.test) as usize;
        let members = match from(record, header.layout.test as usize).split_at_checked(length) {
            Some((members, _)) => members,
            None => &[],
        };
        Split::Set { input: (subject - header.inputs).wrapping_sub(1), members }
    }

    #[inline(always)]
    const fn threshold(&self, operand: u32) -> Option<i32> {
        let layout = &self.header.layout;
        let (stored, width) = match layout.shared {
            0 => (operand, layout.operand),
            width => match take(
                from(self.thresholds, (operand as usize).wrapping_mul(width as usize)),
                width,
            ) {
                Some((stored, _)) if operand >> 24 == 0 => (stored, width),
                _ => return None,
            },
        };
        let unused_bits = 32u32.wrapping_sub(8 * width as u32);
        Some(match self.header.input {
            InputType::F32 => stored.wrapping_shl(unused_bits) as i32,
            InputType::U8 => stored as i32,
            InputType::I16 | InputType::I32 => {
                (stored.wrapping_shl(unused_bits) as i32).wrapping_shr(unused_bits)
            }
        })
    }

    /// The power of two that makes `input` fixed point in a sum.
    #[inline(always)]
    pub const fn scale(&self, input: usize) -> i8 {
        read(self.scales, if self.scales.len() == 1 { 0 } else { input }, 1) as i8
    }

    /// See [`Leaves::trees_per_round`].
    #[inline(always)]
    pub const fn trees_per_round(&self) -> u32 {
        self.header.leaves.trees_per_round(self.header.classes)
    }

    /// The class that a scalar leaf scores for, when its tree has this turn in the round.
    #[inline(always)]
    pub const fn class_of_turn(&self, turn: u32) -> u32 {
        if self.header.classes == 2 { 1 } else { turn }
    }

    /// The score that [`class_of_turn`](Self::class_of_turn) starts from.
    #[inline(always)]
    pub const fn bias_of_turn(&self, turn: u32) -> i32 {
        read(self.bias, (turn as usize).wrapping_mul(4), 4) as i32
    }

    /// Leaf numbers below this are a whole vote for that class, and have no entry in the table.
    #[inline(always)]
    pub(crate) const fn pure_leaves(&self) -> u32 {
        match self.header.leaves {
            Leaves::Sparse if matches!(self.header.link, Link::Vote) => self.header.classes,
            Leaves::Sparse | Leaves::Scalar => 0,
        }
    }

    /// The table's entries for a leaf that is not pure. A scalar leaf has one, with index 0.
    #[inline(always)]
    pub(crate) const fn entries(&self, root: Root, leaf: u32) -> Terms<'a> {
        let index_width = match self.header.leaves {
            Leaves::Scalar => 0,
            Leaves::Sparse => 1 + (self.header.classes > 128) as u8,
        };
        let number_width = self.header.layout.score;
        let entry = root.leaves.wrapping_add(leaf).wrapping_sub(self.pure_leaves()) as usize;
        let at = entry.wrapping_mul(index_width as usize + number_width as usize);
        Terms { bytes: from(self.leaves, at), index_width, number_width, ended: false }
    }

    /// Calls `add` with each class and score in a leaf. `turn` is its tree's place in the round.
    #[inline(always)]
    pub fn leaf_scores(&self, root: Root, turn: u32, leaf: u32, mut add: impl FnMut(u32, i32)) {
        let header = &self.header;
        if leaf < self.pure_leaves() {
            return add(leaf, header.margin_step as i32);
        }
        if header.layout.score == 0 {
            return add(self.class_of_turn(turn), leaf.wrapping_sub(header.zero) as i32);
        }
        let mut entries = self.entries(root, leaf);
        while let Some((class, stored)) = entries.pop() {
            let class = match header.leaves {
                Leaves::Scalar => self.class_of_turn(turn),
                Leaves::Sparse => class,
            };
            add(class, stored.wrapping_sub(header.zero) as i32);
        }
    }
}
