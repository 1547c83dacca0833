//! A model's header and tables, as the runtime keeps them.

use super::numbers::byte;
use super::{InputType, Leaves, Link, MAX_CLASSES};

/// The header starts with this many fields of one byte each.
pub(super) const BYTE_FIELDS: usize = 10;

/// An offset that lies outside any table.
pub(super) const NOT_QUICK: usize = isize::MAX as usize;

/// The tables of a model, borrowed from wherever they lie. `docs/format.md` explains each field.
///
/// Its methods never panic, whatever the tables hold, and always end if the header is valid.
/// Generated source sets their `CONSTANT`, so that only the code for its layout is linked.
// A Cortex-M0 reaches a byte in one instruction only near the start of a struct.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Tables<'a> {
    pub(crate) input: u8,
    pub(crate) link: u8,
    pub(crate) leaf_kind: u8,
    pub(crate) probabilities: u8,
    pub(crate) exponent: i8,
    pub(crate) test_width: u8,
    pub(crate) operand_width: u8,
    pub(crate) child_width: u8,
    pub(crate) shared_width: u8,
    pub(crate) score_width: u8,
    // These five follow from the others: see `completed`.
    pub(crate) class_width: u8,
    pub(crate) node_size: u8,
    /// Where the operand's last two bytes lie in a node, or [`NOT_QUICK`] if the layout is unusual.
    pub(crate) quick_offset: usize,
    /// Leaf numbers below this are a whole vote for that class, and have no entry in the table.
    pub(crate) pure_leaves: u32,
    pub(crate) trees_per_round: u32,
    pub(crate) inputs: u32,
    pub(crate) classes: u32,
    pub(crate) trees: u32,
    pub(crate) span: u32,
    pub(crate) zero: u32,
    pub(crate) margin_step: u32,
    pub(crate) steps: u32,
    /// With no count before them.
    pub(crate) nodes: &'a [u8],
    pub(crate) roots: &'a [u8],
    pub(crate) thresholds: &'a [u8],
    pub(crate) side: &'a [u8],
    pub(crate) scales: &'a [u8],
    pub(crate) leaves: &'a [u8],
    pub(crate) bias: &'a [u8],
    pub(crate) markers: &'a [u8],
    pub(crate) slopes: &'a [u8],
}

macro_rules! getters {
    ($type:ty: $($name:ident $doc:literal,)*) => {$(
        #[doc = $doc]
        #[inline(always)]
        pub const fn $name(&self) -> $type {
            self.$name as $type
        }
    )*};
}

impl<'a> Tables<'a> {
    getters! { usize:
        test_width "Bytes in a node's test, a term's input and a set's length.",
        operand_width "Bytes in a node's operand.",
        child_width "Bytes in a link, and in each number of the table of roots.",
        shared_width "Bytes in a shared threshold; 0 where nodes hold their own.",
        score_width "Bytes in a score of the leaf table; 0 where a leaf's number is its score.",
        class_width "Bytes that name the class in an entry of the leaf table.",
        node_size "Bytes in a node.",
    }

    getters! { u32:
        trees_per_round "See [`Leaves::trees_per_round`].",
    }

    /// Works out the fields that follow from the header's.
    #[inline(always)]
    pub(crate) const fn completed(mut self) -> Self {
        self.trees_per_round = self.leaf_kind().trees_per_round(self.classes);
        if matches!(self.leaf_kind(), Leaves::Sparse) {
            self.class_width = 1 + (self.classes > 128) as u8;
            self.pure_leaves = if self.has_link(Link::Vote) { self.classes } else { 0 };
        }
        self.node_size = (self.links_offset() + 2 * self.child_width()) as u8;
        let is_shared = self.shared_width > 0;
        let threshold_width = if is_shared { self.shared_width } else { self.operand_width };
        let is_usual = self.test_width == 1
            && !(is_shared && self.operand_width > 2)
            && if self.takes(InputType::F32) { threshold_width >= 2 } else { threshold_width <= 2 };
        self.quick_offset = if is_usual { self.links_offset().wrapping_sub(2) } else { NOT_QUICK };
        self
    }

    /// The type of the trees' inputs.
    #[inline(always)]
    pub const fn input(&self) -> InputType {
        InputType::of(self.input)
    }

    /// How scores become an answer.
    #[inline(always)]
    pub const fn link(&self) -> Link {
        match self.link {
            0 => Link::Vote,
            1 => Link::Softmax,
            2 => Link::Linear,
            3 => Link::Exponential,
            _ => Link::Float,
        }
    }

    #[inline(always)]
    pub(crate) const fn has_link(&self, link: Link) -> bool {
        self.link == link as u8
    }

    #[inline(always)]
    pub(crate) const fn takes(&self, input: InputType) -> bool {
        self.input == input as u8
    }

    /// What a leaf holds.
    #[inline(always)]
    pub const fn leaf_kind(&self) -> Leaves {
        if self.leaf_kind == 0 { Leaves::Scalar } else { Leaves::Sparse }
    }

    /// Whether the scores stand for probabilities.
    #[inline(always)]
    pub const fn has_probabilities(&self) -> bool {
        self.probabilities != 0
    }

    /// Whether the counts are in range, and suit the link.
    #[inline(always)]
    pub(super) const fn counts_are_valid(&self) -> bool {
        let suits_link = if self.link <= Link::Softmax as u8 {
            self.classes.wrapping_sub(1) < MAX_CLASSES as u32
        } else {
            self.classes | (self.leaf_kind | self.probabilities) as u32 == 0
        };
        suits_link && self.trees.wrapping_sub(1) < self.nodes.len() as u32 && self.inputs >> 16 == 0
    }
}

/// Whether the header's fields of one byte are in range.
#[inline(always)]
pub(crate) const fn bytes_are_valid(fields: &[u8; BYTE_FIELDS]) -> bool {
    // For each: 16 times its least value, plus how many more it may be. The exponent may be anything.
    const RANGES: &[u8; BYTE_FIELDS] = &[3, 4, 1, 1, 0, 0x13, 0x13, 0x13, 4, 4];
    let mut field = 0;
    while field < BYTE_FIELDS {
        let range = RANGES[field] as u32;
        if range != 0 && byte(fields, field).wrapping_sub(range >> 4) > range & 15 {
            return false;
        }
        field += 1;
    }
    true
}
