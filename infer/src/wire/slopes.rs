//! The section that holds the first tree's leaves, where those are sloped.
//!
//! ```text
//! header  runs of terms  leaf 0: stump, stump, ..  leaf 1: stump, stump, ..
//!                                `-- a weight for each term, a threshold, a score for each output
//! ```
//!
//! `docs/format.md` describes every bit. `numbers` explains `CONSTANT`.

use super::numbers::{byte, read, signed};
use super::{Link, Tables};

/// The most terms that sloped leaves may have. Predicting takes four bytes of stack for each.
pub const MAX_SLOPE_TERMS: usize = 128;
const HEADER_SIZE: usize = 10;
/// Stands for the offset until a run has given one. No run can give this one.
const NO_SCALE: i32 = 1 << 16;

/// How the section starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "tools", derive(serde::Serialize))]
pub struct SlopeHeader {
    /// Bits in a weight.
    pub weight_bits: u8,
    /// Bits in a threshold. They fill a stump's record up to whole bytes.
    pub threshold_bits: u8,
    /// Bits in a score.
    pub score_bits: u8,
    /// How far a threshold is shifted left.
    pub threshold_shift: u8,
    /// How far a margin is shifted right, before it multiplies the scores.
    pub margin_shift: u8,
    /// How far a leaf's summed scores are shifted right, into the unit of the other trees.
    pub score_shift: u8,
    /// What the section uses, so that generated source links no code for the rest.
    pub flags: u8,
    /// The number of terms.
    pub terms: u8,
    /// Stumps in each leaf, as a little-endian number.
    pub stumps: [u8; 2],
}

impl SlopeHeader {
    /// The flag for offsets of two bytes.
    pub const WIDE_OFFSETS: u8 = 1;
    /// The flag for terms that are logarithms.
    pub const LOGARITHMS: u8 = 2;
    /// The flag for terms that are categories.
    pub const CATEGORIES: u8 = 4;
    /// The flag for more than one leaf.
    pub const ROUTED: u8 = 8;

    /// Whether this flag is set.
    #[inline(always)]
    pub const fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    /// Stumps in each leaf.
    #[inline(always)]
    pub const fn stumps(&self) -> usize {
        u16::from_le_bytes(self.stumps) as usize
    }

    /// Bits in a stump's record.
    #[inline(always)]
    pub const fn stump_bits(&self, outputs: u32) -> u32 {
        let weights = self.terms as u32 * self.weight_bits as u32;
        weights + self.threshold_bits as u32 + outputs * self.score_bits as u32
    }
}

/// What the low two bits of a run's first byte say. The other six count inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Run {
    /// They give no term. With a count of 0, a table for the next input's categories follows.
    Skip,
    /// They are read as the last number was.
    Again,
    /// An exponent and an offset follow.
    Linear,
    /// The same, for their logarithms.
    Logarithm,
}

/// A place among the terms, and how the term there reads its input.
#[derive(Clone, Copy, Debug)]
pub struct TermCursor {
    /// The offset of the next run. After the last term, that is where the stumps start.
    pub at: usize,
    next_input: u32,
    left_in_run: u32,
    /// The power of two that makes a number fixed point.
    pub exponent: i8,
    /// Whether its logarithm is then taken.
    pub is_logarithm: bool,
    /// What is then subtracted, in standard units.
    pub offset: i32,
}

impl TermCursor {
    /// Before the first term.
    pub const START: Self = Self {
        at: HEADER_SIZE,
        next_input: 0,
        left_in_run: 0,
        exponent: 0,
        is_logarithm: false,
        offset: NO_SCALE,
    };

    /// Moves to the next term, and gives its input. For categories it also gives the offset of their
    /// table, which is a count and then a signed byte for each. Otherwise it gives 0.
    #[inline(always)]
    pub const fn advance<const CONSTANT: bool>(
        &mut self,
        slopes: &[u8],
        header: &SlopeHeader,
    ) -> (u32, usize) {
        while self.left_in_run == 0 {
            let run = byte(slopes, self.at);
            self.at += 1;
            if run == 0 && (!CONSTANT || header.has(SlopeHeader::CATEGORIES)) {
                let table = self.at;
                self.at += 1 + byte(slopes, table) as usize;
                return (self.next_input, table);
            }
            if run & 3 == Run::Skip as u32 {
                self.next_input = self.next_input.wrapping_add(run >> 2);
                continue;
            }
            self.left_in_run = run >> 2;
            if run & 3 != Run::Again as u32 {
                let width = 1 + header.has(SlopeHeader::WIDE_OFFSETS) as usize;
                self.is_logarithm = run & 3 == Run::Logarithm as u32
                    && (!CONSTANT || header.has(SlopeHeader::LOGARITHMS));
                self.exponent = byte(slopes, self.at) as i8;
                self.offset = signed(read::<CONSTANT>(slopes, self.at + 1, width), width);
                self.at += 1 + width;
            }
        }
        self.left_in_run -= 1;
        self.next_input = self.next_input.wrapping_add(1);
        (self.next_input.wrapping_sub(1), 0)
    }
}

/// Reads the signed numbers in a stump's record, lowest bits first.
#[derive(Clone, Copy, Debug)]
pub struct Bits<'a> {
    rest: &'a [u8],
    buffer: u32,
    held: u32,
}

impl<'a> Bits<'a> {
    /// From the first bit of these bytes.
    #[inline(always)]
    pub const fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, buffer: 0, held: 0 }
    }

    /// The next number, of 1 to 16 bits.
    #[inline(always)]
    pub const fn take(&mut self, bits: u8) -> i32 {
        let bits = bits as u32;
        while self.held < bits {
            if let [next, rest @ ..] = self.rest {
                self.buffer |= (*next as u32).wrapping_shl(self.held);
                self.rest = rest;
            }
            self.held += 8;
        }
        let unused = 32u32.wrapping_sub(bits);
        let number = (self.buffer.wrapping_shl(unused) as i32).wrapping_shr(unused);
        self.buffer = self.buffer.wrapping_shr(bits);
        self.held -= bits;
        number
    }
}

impl Tables<'_> {
    /// `None` unless the first tree's leaves are sloped.
    #[inline(always)]
    pub const fn slope_header(&self) -> Option<SlopeHeader> {
        let &[a, b, c, d, e, f, flags, terms, low, high, ..] = self.slopes else { return None };
        Some(SlopeHeader {
            weight_bits: a,
            threshold_bits: b,
            score_bits: c,
            threshold_shift: d,
            margin_shift: e,
            score_shift: f,
            flags,
            terms,
            stumps: [low, high],
        })
    }

    /// Scores in a stump: one for each of three classes or more, and otherwise one.
    #[inline(always)]
    pub const fn outputs(&self) -> u32 {
        if self.classes > 2 { self.classes } else { 1 }
    }

    /// How many sloped leaves the first tree may lead to; 0 if the section is malformed.
    #[inline(always)]
    pub(super) const fn sloped_leaves(&self) -> u32 {
        let Some(header) = self.slope_header() else { return 0 };
        let widths = header.weight_bits.wrapping_sub(1)
            | header.threshold_bits.wrapping_sub(1)
            | header.score_bits.wrapping_sub(1);
        let shifts = header.threshold_shift | header.margin_shift | header.score_shift;
        let bits = header.stump_bits(self.outputs());
        if (widths | header.flags) >> 4 | shifts >> 5 | header.terms.wrapping_sub(1) >> 7 != 0
            || bits & 7 != 0
            || header.stumps() == 0
            || self.trees_per_round() > 1
            || !(self.has_link(Link::Softmax) || self.has_link(Link::Linear))
        {
            return 0;
        }
        let mut cursor = TermCursor::START;
        let mut terms_left = header.terms;
        while terms_left > 0 {
            terms_left -= 1;
            let (input, table) = cursor.advance::<false>(self.slopes, &header);
            let needed = match (table, cursor.is_logarithm) {
                (0, false) => 0,
                (0, true) => SlopeHeader::LOGARITHMS,
                _ => SlopeHeader::CATEGORIES,
            };
            if input >= self.inputs
                || needed & !header.flags != 0
                || table == 0 && cursor.offset == NO_SCALE
            {
                return 0;
            }
        }
        // This cannot wrap: both factors are below 2^16, or the first is refused here.
        if bits >> 19 != 0 || cursor.at > self.slopes.len() {
            return 0;
        }
        let leaf_size = (bits >> 3) * header.stumps() as u32;
        let mut left = (self.slopes.len() - cursor.at) as u32;
        let mut leaves = 0;
        while left >= leaf_size {
            left -= leaf_size;
            leaves += 1;
        }
        if left == 0 && (leaves > 1) == header.has(SlopeHeader::ROUTED) { leaves } else { 0 }
    }
}
