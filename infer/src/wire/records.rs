//! Where records lie in the tables. The checker and the walker share these `const` decoders.
//! `numbers` explains `CONSTANT`.

use super::numbers::{read, read_often, signed};
use super::{InputType, Leaves, Link, Tables};

/// Where a tree starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Root {
    /// The index of its first node.
    pub node: u32,
    /// The entry of the leaf table that its leaf numbers count from.
    pub leaves: u32,
    /// The offset of its own entry in the table of roots.
    entry: usize,
}

impl Root {
    /// The first tree's.
    pub const FIRST: Self = Self { node: 0, leaves: 0, entry: 0 };
}

/// A term of a weighted sum, or an entry of the leaf table.
pub(crate) struct Pair {
    /// An input or a class.
    pub index: u32,
    /// A weight or a score, as it is stored.
    pub number: u32,
    /// Whether it ends its list.
    pub is_last: bool,
}

/// The bytes of a sum's threshold, which its terms follow.
pub(crate) const SUM_THRESHOLD: usize = 3;

impl Tables<'_> {
    /// Bytes in a node.
    #[inline(always)]
    pub const fn node_size(&self) -> usize {
        self.links_offset() + 2 * self.child_width()
    }

    /// Where a node's left link lies in it.
    #[inline(always)]
    pub(crate) const fn links_offset(&self) -> usize {
        self.test_width() + self.operand_width()
    }

    /// The operand of the node at this offset.
    #[inline(always)]
    pub(crate) const fn operand<const CONSTANT: bool>(&self, node: usize) -> u32 {
        read_often::<CONSTANT>(
            self.nodes(),
            node.wrapping_add(self.test_width()),
            self.operand_width(),
        )
    }

    /// The key that a threshold of this width stands for.
    #[inline(always)]
    pub(crate) const fn key_of(input: InputType, stored: u32, width: usize) -> i32 {
        match input {
            InputType::F32 => stored.wrapping_shl(32u32.wrapping_sub(8 * width as u32)) as i32,
            InputType::U8 => stored as i32,
            InputType::I16 | InputType::I32 => signed(stored, width),
        }
    }

    /// Bytes in an entry of the table of roots.
    #[inline(always)]
    const fn root_size(&self) -> usize {
        self.child_width() << !self.leaves().is_empty() as u8
    }

    /// The tree after `root`, which must not be the last.
    #[inline(always)]
    pub const fn next_root<const CONSTANT: bool>(&self, mut root: Root) -> Root {
        let width = self.child_width();
        root.node = root.node.wrapping_add(read::<CONSTANT>(self.roots(), root.entry, width));
        root.entry = root.entry.wrapping_add(width);
        if !self.leaves().is_empty() {
            root.leaves =
                root.leaves.saturating_add(read::<CONSTANT>(self.roots(), root.entry, width));
            root.entry = root.entry.wrapping_add(width);
        }
        root
    }

    /// Where the entries in the table of roots end, and any bounds for stopping early start.
    #[inline(always)]
    pub const fn bounds_offset(&self) -> usize {
        (self.trees().wrapping_sub(1) as usize).wrapping_mul(self.root_size())
    }

    /// The term at this offset in the side table.
    #[inline(always)]
    pub(crate) const fn term<const CONSTANT: bool>(&self, at: usize) -> Pair {
        let width = self.test_width();
        let input = read_often::<CONSTANT>(self.side(), at, width);
        let number = read::<true>(self.side(), at.wrapping_add(width), 1);
        Pair { index: input >> 1, number, is_last: input & 1 != 0 }
    }

    /// Bytes in a term.
    #[inline(always)]
    pub(crate) const fn term_size(&self) -> usize {
        self.test_width() + 1
    }

    /// The power of two that makes `input` fixed point in a sum.
    #[inline(always)]
    pub const fn scale(&self, input: usize) -> i8 {
        read::<true>(self.scales(), if self.scales().len() == 1 { 0 } else { input }, 1) as i8
    }

    /// See [`Leaves::trees_per_round`].
    #[inline(always)]
    pub const fn trees_per_round(&self) -> u32 {
        self.leaf_kind().trees_per_round(self.classes())
    }

    /// The class that a scalar leaf scores for, when its tree has this turn in the round.
    #[inline(always)]
    pub(crate) const fn class_of_turn(&self, turn: u32) -> u32 {
        if self.classes() == 2 { 1 } else { turn }
    }

    /// The starting score of that class.
    #[inline(always)]
    pub const fn bias_of_turn<const CONSTANT: bool>(&self, turn: u32) -> i32 {
        read::<CONSTANT>(self.bias(), (turn as usize).wrapping_mul(4), 4) as i32
    }

    /// Leaf numbers below this are a whole vote for that class, and have no entry in the table.
    #[inline(always)]
    pub(crate) const fn pure_leaves(&self) -> u32 {
        match self.leaf_kind() {
            Leaves::Sparse if self.has_link(Link::Vote) => self.classes(),
            Leaves::Sparse | Leaves::Scalar => 0,
        }
    }

    /// Bytes that name the class in an entry of the leaf table.
    #[inline(always)]
    pub(crate) const fn class_width(&self) -> usize {
        match self.leaf_kind() {
            Leaves::Scalar => 0,
            Leaves::Sparse => 1 + (self.classes() > 128) as usize,
        }
    }

    /// Bytes in such an entry.
    #[inline(always)]
    pub(crate) const fn entry_size(&self) -> usize {
        self.class_width() + self.score_width()
    }

    /// The offset of the first entry of a leaf that is not pure.
    #[inline(always)]
    pub(crate) const fn first_entry(&self, root: Root, leaf: u32) -> usize {
        let entry = root.leaves.wrapping_add(leaf).wrapping_sub(self.pure_leaves());
        (entry as usize).wrapping_mul(self.entry_size())
    }

    /// Calls `add` with each class and score in a leaf. `turn` is its tree's place in the round.
    #[inline(always)]
    pub fn leaf_scores<const CONSTANT: bool>(
        &self,
        root: Root,
        turn: u32,
        leaf: u32,
        mut add: impl FnMut(u32, i32),
    ) {
        let class_width = self.class_width();
        let mut at = self.first_entry(root, leaf);
        loop {
            // As in a sparse entry: twice the class, plus one for the last.
            let mut class = 2 * self.class_of_turn(turn) + 1;
            let mut stored = leaf;
            if leaf < self.pure_leaves() {
                class = 2 * leaf + 1;
                stored = self.margin_step().wrapping_add(self.zero());
            } else if !self.leaves().is_empty() {
                if at >= self.leaves().len() {
                    return;
                }
                if class_width > 0 {
                    class = read_often::<CONSTANT>(self.leaves(), at, class_width);
                }
                at += class_width;
                stored = read_often::<CONSTANT>(self.leaves(), at, self.score_width());
                at += self.score_width();
            }
            add(class >> 1, stored.wrapping_sub(self.zero()) as i32);
            if class & 1 != 0 {
                return;
            }
        }
    }
}
