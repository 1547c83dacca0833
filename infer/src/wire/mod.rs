//! The model file: how it is read and checked. The serde types in `tools` define it.
//!
//! ```text
//! magic  version  fingerprint  header  tables  window  names  sections  CRC-32
//!                              `---Trees----'
//! ```
//!
//! `docs/format.md` in the repository describes every byte. Stored files fix the order of all the
//! fields here, so the format grows only by new enum variants and by sections after the last.

mod check;
mod checksum;
mod error;
pub(crate) mod kinds;
mod names;
pub(crate) mod numbers;
mod reader;
mod records;
mod slopes;
mod tables;

pub(crate) use check::Verdict;
pub use checksum::checksum;
pub use error::Error;
pub use names::{Column, Names};
pub(crate) use reader::{Kind, Opened, Reader, SECTION_OF_DISTANCES, SECTION_OF_TRIGGER, Tail};
pub use records::Root;
pub(crate) use records::SUM_THRESHOLD;
#[cfg(feature = "tools")]
pub use slopes::Run;
pub use slopes::{MAX_SLOPE_TERMS, SlopeHeader, TermCursor};
pub use tables::Tables;
pub(crate) use tables::bytes_are_valid;

/// The first bytes of every model file.
pub const MAGIC: [u8; 3] = *b"TLT";
/// The newest format version. A file that has no sections is written as version 1.
pub const VERSION: u8 = 2;
/// The most terms in a weighted sum. With 18-bit values and 8-bit weights it cannot overflow.
pub const MAX_TERMS: usize = 64;
/// The most classes that the leaf table can name.
pub const MAX_CLASSES: usize = 1 << 15;

/// The type that firmware passes in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "tools", derive(serde::Serialize, serde::Deserialize))]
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
    /// The one with this number in a file.
    #[inline(always)]
    pub(crate) const fn of(number: u8) -> Self {
        match number {
            0 => Self::F32,
            1 => Self::U8,
            2 => Self::I16,
            _ => Self::I32,
        }
    }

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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "tools", derive(serde::Serialize, serde::Deserialize))]
pub struct Layout {
    /// Of a node's test, a term's input and a set's length.
    pub test: u8,
    /// Of a node's operand.
    pub operand: u8,
    /// Of a child, and of the numbers in the tree table.
    pub child: u8,
    /// Of a shared threshold; 0 where nodes hold their own.
    pub shared: u8,
    /// Of a score in the leaf table; 0 where a leaf's number is its score.
    pub score: u8,
}

/// What a leaf holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "tools", derive(serde::Serialize, serde::Deserialize))]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "tools", derive(serde::Serialize, serde::Deserialize))]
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

/// How a stream of samples is cut into windows, and what is measured in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "tools", derive(serde::Serialize, serde::Deserialize))]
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
    /// One [`Feature`](crate::window::Feature) record for each input of the trees, unless it has a plan.
    pub features: &'a [u8],
    /// From the section of markers.
    #[cfg_attr(feature = "tools", serde(skip))]
    pub markers: &'a [u8],
    /// From the section of shape features.
    #[cfg_attr(feature = "tools", serde(skip))]
    pub plan: &'a [u8],
}
