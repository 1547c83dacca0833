//! The model file, for tools that write or inspect one and for generated source.
//!
//! ```text
//! magic  version  fingerprint  header  tables  window  names  CRC-32
//!                              `---Trees----'
//! ```
//!
//! `docs/format.md` in the repository describes every byte.

mod check;
mod decode;

pub(crate) use decode::read;
pub use decode::{Child, Root, Split, Terms};

use serde::{Deserialize, Serialize};

use crate::{Error, InputType};

/// The first bytes of every model file.
pub const MAGIC: [u8; 3] = *b"TLT";
/// The format version that this release writes.
pub const VERSION: u8 = 1;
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

/// The postcard message that lies between the version and the checksum.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct File<'a> {
    /// Identifies the inputs and outputs, whatever the trees are.
    #[serde(with = "postcard::fixint::le")]
    pub fingerprint: u32,
    /// The trees. In the file, `nodes` starts with the count that makes it a postcard sequence.
    #[serde(borrow)]
    pub trees: Trees<'a>,
    /// How samples become the trees' inputs, in a model of windows.
    pub window: Option<Window<'a>>,
    /// What [`Names`](crate::Names) reads; empty in a stripped model.
    pub names: &'a [u8],
}

/// One record of the node array. Each field is a little-endian number as wide as the [`Layout`]
/// says, so `Node<[u8; 1], [u8; 2], [u8; 1]>` is the postcard type of a five-byte node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Node<Test = u32, Operand = u32, Link = u32> {
    /// Twice the subject of the test, plus one if a missing value goes right.
    pub test: Test,
    /// A threshold, its place in the shared thresholds, or an offset into the side table.
    pub operand: Operand,
    /// Where a row goes when the test holds.
    pub left: Link,
    /// Where it goes otherwise.
    pub right: Link,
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
    /// The most that one round of trees can change the lead of one class over another, which is
    /// also the score of a whole vote. With 0, classifying never stops early.
    pub swing: u32,
    /// The most comparisons and terms that one prediction takes.
    pub steps: u32,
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
}

impl<'a> File<'a> {
    /// Decodes and checks the model at the start of `bytes`, and gives its length.
    pub(crate) fn open(bytes: &'a [u8]) -> Result<(Self, usize), Error> {
        let message = match bytes.split_first_chunk() {
            Some((&[a, b, c, VERSION], message)) if [a, b, c] == MAGIC => message,
            Some((&[a, b, c, version], _)) if [a, b, c] == MAGIC => {
                return Err(Error::Version(version));
            }
            _ => return Err(Error::NotAModel),
        };
        let (mut file, rest): (Self, _) = postcard::take_from_bytes(message).map_err(refusal)?;
        let length = bytes.len() - rest.len();
        let (Some(body), Some(&stored)) = (bytes.get(..length), rest.first_chunk()) else {
            return Err(Error::Truncated);
        };
        if checksum(body) != u32::from_le_bytes(stored) {
            return Err(Error::Checksum);
        }

        let (count, nodes): (u32, _) =
            postcard::take_from_bytes(file.trees.nodes).map_err(refusal)?;
        file.trees.nodes = nodes;
        let sound = file.trees.is_sound()
            && (count as usize).wrapping_mul(file.trees.node_size()) == nodes.len()
            && file.window.is_none_or(|window| window.suits(&file.trees.header));
        if sound { Ok((file, length + 4)) } else { Err(Error::Malformed) }
    }
}

fn refusal(error: postcard::Error) -> Error {
    match error {
        postcard::Error::DeserializeUnexpectedEnd => Error::Truncated,
        _ => Error::Malformed,
    }
}
