//! A model's header and tables, as the runtime keeps them.
//!
//! They are arrays and not structs, so that loading them is two small loops.

use super::{InputType, Leaves, Link};

/// The header's fields, of which the first ten are bytes and the rest varints.
pub(crate) const FIELDS: usize = 17;
pub(super) const BYTE_FIELDS: usize = 10;
/// The file's tables, and then the markers of a missing value.
pub(crate) const TABLES: usize = 8;

/// The tables of a model, borrowed from wherever they lie. `docs/format.md` explains each part.
///
/// Its methods never panic, whatever the tables hold, and always end once the tables are checked.
/// Generated source sets their `CONSTANT`, so that only the code for its layout is linked.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Tables<'a> {
    /// In the file's order. The nodes have no count before them.
    pub(crate) tables: [&'a [u8]; TABLES],
    /// The header, in the file's order.
    pub(crate) fields: [u32; FIELDS],
}

macro_rules! parts {
    ($array:ident as $type:ty: $($index:literal $name:ident $doc:literal,)*) => {$(
        #[doc = $doc]
        #[inline(always)]
        pub const fn $name(&self) -> $type {
            self.$array[$index] as $type
        }
    )*};
}

impl<'a> Tables<'a> {
    parts! { fields as usize:
        5 test_width "Bytes in a node's test, a term's input and a set's length.",
        6 operand_width "Bytes in a node's operand.",
        7 child_width "Bytes in a link, and in each number of the table of roots.",
        8 shared_width "Bytes in a shared threshold; 0 where nodes hold their own.",
        9 score_width "Bytes in a score of the leaf table; 0 where a leaf's number is its score.",
    }

    parts! { fields as u32:
        10 inputs "The number of inputs.",
        11 classes "The number of classes; 0 for regression.",
        12 trees "The number of trees.",
        13 span "A link below this is a count of nodes to skip; the rest are leaves.",
        14 zero "What is stored for a score of zero.",
        15 margin_step "The most that a round can change a margin, and the score of a whole vote.",
        16 steps "The most comparisons and terms that one prediction takes.",
    }

    parts! { tables as &'a [u8]:
        0 nodes "The nodes, tree after tree.",
        1 roots "Where each tree starts, and any bounds for stopping early.",
        2 thresholds "Shared thresholds.",
        3 side "Category sets and weighted sums.",
        4 scales "The power of two that makes each input of a sum fixed point.",
        5 leaves "The leaf table.",
        6 bias "The starting score for each tree of a round; empty if all are zero.",
        7 markers "The keys of the inputs' values that mean missing.",
    }

    /// The type of the trees' inputs.
    #[inline(always)]
    pub const fn input(&self) -> InputType {
        InputType::of(self.fields[0])
    }

    /// How scores become an answer.
    #[inline(always)]
    pub const fn link(&self) -> Link {
        match self.fields[1] {
            0 => Link::Vote,
            1 => Link::Softmax,
            2 => Link::Linear,
            3 => Link::Exponential,
            _ => Link::Float,
        }
    }

    #[inline(always)]
    pub(crate) const fn has_link(&self, link: Link) -> bool {
        self.fields[1] == link as u32
    }

    #[inline(always)]
    pub(crate) const fn takes(&self, input: InputType) -> bool {
        self.fields[0] == input as u32
    }

    /// What a leaf holds.
    #[inline(always)]
    pub const fn leaf_kind(&self) -> Leaves {
        if self.fields[2] == 0 { Leaves::Scalar } else { Leaves::Sparse }
    }

    /// Whether the scores stand for probabilities.
    #[inline(always)]
    pub const fn has_probabilities(&self) -> bool {
        self.fields[3] != 0
    }

    /// The power of two that one unit of score is worth.
    #[inline(always)]
    pub const fn exponent(&self) -> i32 {
        self.fields[4] as i8 as i32
    }

    /// Whether every field lies in its range, and suits the link.
    #[inline(always)]
    pub(super) const fn fields_are_valid(&self) -> bool {
        // For each byte: 16 times its least value, plus how many more it may be. The exponent is free.
        const RANGES: [u8; BYTE_FIELDS] = [3, 4, 1, 1, 0, 0x13, 0x13, 0x13, 4, 4];
        let ranges = &RANGES;
        let mut field = 0;
        while field < BYTE_FIELDS {
            let range = ranges[field] as u32;
            if range != 0 && self.fields[field].wrapping_sub(range >> 4) > range & 15 {
                return false;
            }
            field += 1;
        }
        let suits_link = if self.fields[1] <= Link::Softmax as u32 {
            self.classes().wrapping_sub(1) < super::MAX_CLASSES as u32
        } else {
            // No classes, scalar leaves, and no probabilities.
            self.classes() | self.fields[2] | self.fields[3] == 0
        };
        suits_link && self.trees() > 0 && self.inputs() >> 16 == 0
    }
}
