//! The model file: its definition as serde types, and how it is read and checked.
//!
//! ```text
//! magic  version  fingerprint  header  tables  window  names  sections  CRC-32
//!                              `---Trees----'
//! ```
//!
//! `docs/format.md` in the repository describes every byte. Stored files fix the order of all the
//! fields here, so the format grows only by new enum variants and by sections after the last.

mod check;
mod error;
mod names;
mod reader;
mod records;

pub use error::Error;
pub use names::{Column, Names};
pub(crate) use reader::Reader;
pub use records::{Child, Root, Split, Terms};
pub(crate) use records::{is_marker, read};
use serde::{Deserialize, Serialize};

/// The first bytes of every model file.
pub const MAGIC: [u8; 3] = *b"TLT";
/// The newest format version. A file that has no [`Section`] is written as version 1.
pub const VERSION: u8 = 2;
/// The most terms in a weighted sum. With 18-bit values and 8-bit weights it cannot overflow.
pub const MAX_TERMS: usize = 64;
/// The most classes that the leaf table can name.
pub const MAX_CLASSES: usize = 1 << 15;

/// The CRC-32 of zlib and PNG, computed without a table.
pub fn checksum(bytes: &[u8]) -> u32 {
    const CRC: crc::Crc<u32, crc::NoTable> =
        crc::Crc::<u32, crc::NoTable>::new(&crc::CRC_32_ISO_HDLC);
    CRC.checksum(bytes)
}

/// The postcard message that follows the version.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct File<'a> {
    /// Identifies the inputs and outputs, whatever the trees are.
    #[serde(with = "postcard::fixint::le")]
    pub fingerprint: u32,
    /// The trees. In the file, `nodes` starts with a count, which makes it a postcard sequence.
    #[serde(borrow)]
    pub trees: Trees<'a>,
    /// How samples become the trees' inputs, in a model of windows.
    pub window: Option<Window<'a>>,
    /// What [`Names`](crate::Names) reads; empty in a stripped model.
    pub names: &'a [u8],
}

/// An optional part of a file. From version 2 on, a postcard sequence of them follows the [`File`].
/// Each holds bytes, so that a reader can tell one that it does not know from damage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Section<'a> {
    /// The numbers that mark a missing value: their [keys](crate::Input::key), in four bytes each.
    Markers(&'a [u8]),
}

impl<'a> File<'a> {
    /// The contents of [`Section::Markers`], which are about the values that firmware passes in.
    pub fn markers(&self) -> &'a [u8] {
        self.window.map_or(self.trees.markers, |window| window.markers)
    }

    /// The same file with other markers.
    #[inline(always)]
    #[must_use]
    pub fn with_markers(self, markers: &'a [u8]) -> Self {
        let of_trees = if self.window.is_some() { &[] } else { markers };
        let window = self.window.map(|window| Window { markers, ..window });
        Self { trees: Trees { markers: of_trees, ..self.trees }, window, ..self }
    }
}

/// One record of the node array. Each field is a little-endian number as wide as the [`Layout`]
/// says, so `Node<[u8; 1], [u8; 2], [u8; 1]>` is the postcard type of a five-byte node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Node<Test = u32, Operand = u32, Child = u32> {
    /// Twice the subject of the test, plus one if a missing value goes right.
    pub test: Test,
    /// A threshold, its place in the shared thresholds, or an offset into the side table.
    pub operand: Operand,
    /// Where a row goes when the test holds.
    pub left: Child,
    /// Where it goes otherwise.
    pub right: Child,
}

/// The type that firmware passes in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum InputType {
    /// `f32`; NaN is a missing value.
    #[default]
    F32,
    /// `u8`
    U8,
    /// `i16`
    I16,
    /// `i32`
    I32,
}

impl InputType {
    /// The type's name in Rust.
    pub const fn name(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::U8 => "u8",
            Self::I16 => "i16",
            Self::I32 => "i32",
        }
    }
}

/// The widths, in bytes, of the numbers in the tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// Of [`Node::test`], a term's input and a set's length.
    pub test: u8,
    /// Of [`Node::operand`].
    pub operand: u8,
    /// Of a child, and of the numbers in the tree table.
    pub child: u8,
    /// Of a shared threshold; 0 where nodes hold their own.
    pub shared: u8,
    /// Of a score in the leaf table; 0 where a leaf's number is its score.
    pub score: u8,
}

/// What a leaf holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Leaves {
    /// One score. With three classes or more, the trees serve the classes in turn.
    Scalar,
    /// A list of classes, each with a score.
    Sparse,
}

impl Leaves {
    /// Trees in a round. Scalar leaves with three classes or more need one tree for each class.
    #[inline(always)]
    pub const fn trees_per_round(self, classes: u32) -> u32 {
        match self {
            Self::Scalar if classes > 2 => classes,
            Self::Scalar | Self::Sparse => 1,
        }
    }
}

/// How summed scores become an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Link {
    /// Scores are votes, and a class's probability is its share of them.
    Vote,
    /// `score * 2^exponent` is the base-2 logarithm of a class's weight.
    Softmax,
    /// The value is `score * 2^exponent`.
    Linear,
    /// The value is `2^(score * 2^exponent)`.
    Exponential,
    /// The score's bits are the value.
    Float,
}

impl Link {
    /// Whether the answer is a class. Otherwise it is a value.
    #[inline(always)]
    pub const fn classifies(self) -> bool {
        match self {
            Self::Vote | Self::Softmax => true,
            Self::Linear | Self::Exponential | Self::Float => false,
        }
    }
}

/// The numbers that say how to read the tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    /// The type of the trees' inputs.
    pub input: InputType,
    /// How scores become an answer.
    pub link: Link,
    /// What a leaf holds.
    pub leaves: Leaves,
    /// Whether the scores stand for probabilities.
    pub probabilities: bool,
    /// The power of two that one unit of score is worth.
    pub exponent: i8,
    /// Widths of the numbers in the tables.
    pub layout: Layout,
    /// The number of inputs.
    pub inputs: u32,
    /// The number of classes; 0 for regression.
    pub classes: u32,
    /// The number of trees.
    pub trees: u32,
    /// A child below this is a count of nodes to skip; the rest are leaves.
    pub span: u32,
    /// What is stored for a score of zero.
    pub zero: u32,
    /// The most that one round of trees can change the margin between two classes' scores. In a
    /// vote, it is also the score of one whole vote. With 0, classifying never stops early.
    pub margin_step: u32,
    /// The most comparisons and terms that one prediction takes.
    pub steps: u32,
}

impl Header {
    /// How many scores are summed: one for each class, or one for a value.
    #[inline(always)]
    pub const fn scores(&self) -> u32 {
        if self.link.classifies() { self.classes } else { 1 }
    }
}

/// The tables of a model, borrowed from wherever they lie.
///
/// Its methods never panic and always end, whatever the tables hold. They are always inlined, so
/// where `Trees` is a constant, as in generated source, only the code for its layout is linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trees<'a> {
    /// How to read the tables.
    pub header: Header,
    /// The [`Node`] records, tree after tree.
    pub nodes: &'a [u8],
    /// For every tree but the last, how far on the next tree's nodes and leaves start.
    pub roots: &'a [u8],
    /// Shared thresholds.
    pub thresholds: &'a [u8],
    /// Category sets and weighted sums.
    pub side: &'a [u8],
    /// The power of two that makes each input of a sum fixed point, or one for them all.
    pub scales: &'a [u8],
    /// The leaf table.
    pub leaves: &'a [u8],
    /// The starting score, as an `i32`, for each tree of a round; empty if all are zero.
    pub bias: &'a [u8],
    /// From [`Section::Markers`], unless the inputs are window features.
    #[serde(skip)]
    pub markers: &'a [u8],
}

/// How a stream of samples is cut into windows, and what is measured in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window<'a> {
    /// The type of a sample's values.
    pub input: InputType,
    /// Values in a sample.
    pub channels: u8,
    /// How many of the latest predictions vote on the class.
    pub vote: u8,
    /// Samples in a window.
    pub length: u32,
    /// Samples from one window to the next.
    pub hop: u32,
    /// One [`Feature`](crate::window::Feature) record for each input of the trees.
    pub features: &'a [u8],
    /// From [`Section::Markers`].
    #[serde(skip)]
    pub markers: &'a [u8],
}
