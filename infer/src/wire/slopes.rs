//! The section that holds the first tree's leaves, where those are sloped.
//!
//! ```text
//! header  leaf 0: stump, stump, ..  leaf 1: stump, stump, ..  runs of terms
//!                 `-- a weight for each term, a threshold, a score for each output
//! ```
//!
//! `docs/format.md` describes every bit. `numbers` explains `CONSTANT`.

use super::numbers::{byte, read, signed};
use super::{Link, Tables};

/// The most terms that sloped leaves may have. Predicting takes four bytes of stack for each.
pub const MAX_SLOPE_TERMS: usize = 128;
/// The header's bytes, which the stumps follow.
const SLOPE_HEADER_SIZE: usize = 12;
/// The runs take at least this many bytes, so that a group of weights may be read past the last stump.
const LEAST_RUNS: u32 = 3;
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
    /// The largest magnitude of a number's term, in sixteenths of its standard unit.
    pub limit: u8,
    /// The number of leaves.
    pub leaves: u8,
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
    #[allow(dead_code, reason = "only a writer names it: a reader rules out the other three")]
    Linear,
    /// The same, for their logarithms.
    Logarithm,
}

/// A place among the terms, and how the term there reads its input.
#[derive(Clone, Copy, Debug)]
pub struct TermCursor {
    /// The offset of the next run.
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
    /// Before the first term, whose run has this offset.
    #[inline(always)]
    pub const fn new(at: usize) -> Self {
        Self {
            at,
            next_input: 0,
            left_in_run: 0,
            exponent: 0,
            is_logarithm: false,
            offset: NO_SCALE,
        }
    }

    /// The same as [`advance`](Self::advance), as one function for the checker and loaded models.
    #[inline(never)]
    pub(crate) const fn advance_loaded(
        &mut self,
        slopes: &[u8],
        header: &SlopeHeader,
    ) -> (u32, usize) {
        self.advance::<false>(slopes, header)
    }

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

impl Tables<'_> {
    /// `None` unless the first tree's leaves are sloped.
    #[inline(always)]
    pub const fn slope_header(&self) -> Option<SlopeHeader> {
        let &[a, b, c, d, e, f, flags, terms, limit, leaves, low, high, ..] = self.slopes else {
            return None;
        };
        Some(SlopeHeader {
            weight_bits: a,
            threshold_bits: b,
            score_bits: c,
            threshold_shift: d,
            margin_shift: e,
            score_shift: f,
            flags,
            terms,
            limit,
            leaves,
            stumps: [low, high],
        })
    }

    /// Scores in a stump: one for each of three classes or more, and otherwise one.
    #[inline(always)]
    pub const fn outputs(&self) -> u32 {
        if self.classes > 2 { self.classes } else { 1 }
    }

    /// Bytes in a stump's record.
    #[inline(always)]
    pub const fn stump_size(&self, header: &SlopeHeader) -> usize {
        (header.stump_bits(self.outputs()) >> 3) as usize
    }

    /// The offset of the stump with this number, counted over all leaves. The runs follow the last.
    #[inline(always)]
    pub const fn stump_offset(&self, header: &SlopeHeader, stump: usize) -> usize {
        stump.wrapping_mul(self.stump_size(header)).wrapping_add(SLOPE_HEADER_SIZE)
    }

    /// Before the first term.
    #[inline(always)]
    pub const fn term_cursor(&self, header: &SlopeHeader) -> TermCursor {
        TermCursor::new(self.stump_offset(header, header.leaves as usize * header.stumps()))
    }

    /// The signed number of 1 to 16 bits that starts so many bits into the record at this offset.
    #[inline(always)]
    pub const fn packed<const CONSTANT: bool>(&self, record: usize, start: u32, bits: u8) -> i32 {
        let word = read::<CONSTANT>(self.slopes, record.wrapping_add((start >> 3) as usize), 3);
        let unused = 32u32.wrapping_sub(bits as u32);
        (word.wrapping_shl(unused.wrapping_sub(start & 7)) as i32).wrapping_shr(unused)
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
        let stumps = header.leaves as u32 * header.stumps() as u32;
        // With at most 2^16 stumps of under 2^16 bytes, no offset wraps.
        let too_large = widths as u32 >> 4
            | shifts as u32 >> 5
            | header.terms.wrapping_sub(1) as u32 >> 7
            | bits >> 19
            | stumps.wrapping_sub(1) >> 16;
        let runs = stumps.wrapping_mul(bits >> 3).wrapping_add(SLOPE_HEADER_SIZE as u32);
        if too_large | bits & 7 != 0
            || runs + LEAST_RUNS > self.slopes.len() as u32
            || self.trees_per_round() > 1
            || !(self.has_link(Link::Softmax) || self.has_link(Link::Linear))
        {
            return 0;
        }
        let mut cursor = TermCursor::new(runs as usize);
        let mut terms_left = header.terms;
        while terms_left > 0 {
            terms_left -= 1;
            let (input, table) = cursor.advance_loaded(self.slopes, &header);
            let is_allowed = match table {
                0 if cursor.is_logarithm => header.has(SlopeHeader::LOGARITHMS),
                0 => cursor.offset != NO_SCALE,
                _ => header.has(SlopeHeader::CATEGORIES),
            };
            if input >= self.inputs || !is_allowed {
                return 0;
            }
        }
        if cursor.at == self.slopes.len() { header.leaves as u32 } else { 0 }
    }
}
