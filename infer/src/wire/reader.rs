//! Reads a file's postcard message. Serde can do the same, but not in a `const`, and with more
//! flash. A test checks that the two agree, and so fails if a new variant is missing here.

use super::kinds::{MARKERS, SHAPES, SLOPED, WINDOWS};
use super::numbers::{byte, read};
use super::tables::{BYTE_FIELDS, NOT_QUICK, bytes_are_valid};
use super::{Error, InputType, MAGIC, Tables, VERSION, Verdict, Window, checksum};

/// The bytes before the header: the magic, the version and the fingerprint.
const PREFIX: usize = 8;
/// The checksum of any bytes that end with their own checksum.
const RESIDUE: u32 = 0x2144_df1c;

/// The sections that only calls of their own read.
pub(crate) const SECTION_OF_DISTANCES: u32 = 3;
pub(crate) const SECTION_OF_TRIGGER: u32 = 4;

/// Which calls a model takes. It has a bit for each part that needs a call of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Kind(u8);

impl Kind {
    pub const PLAIN: Self = Self(0);
    /// A section's bit is its number less 2.
    pub const SCORED: Self = Self(1);
    pub const WINDOW: Self = Self(4);
    pub const SCORED_WINDOW: Self = Self(5);

    #[inline(always)]
    pub fn has(self, part: Self) -> bool {
        self.0 & part.0 != 0
    }

    #[inline(always)]
    pub fn is_within(self, parts: Self) -> bool {
        self.0 & !parts.0 == 0
    }
}

/// A position in a message. Past the end it reads only zeros, so one check afterwards is enough.
pub(crate) struct Reader<'a> {
    message: &'a [u8],
    at: usize,
}

impl<'a> Reader<'a> {
    #[inline(always)]
    pub const fn new(message: &'a [u8]) -> Self {
        Self { message, at: 0 }
    }

    /// The bytes that have not been read; `None` if the message ended too early.
    #[inline(always)]
    pub const fn finish(&self) -> Option<&'a [u8]> {
        match self.message.split_at_checked(self.at) {
            Some((_, rest)) => Some(rest),
            None => None,
        }
    }

    #[inline(never)]
    pub const fn byte(&mut self) -> u8 {
        let at = self.at;
        self.at = at.wrapping_add(1);
        if at < self.message.len() { self.message[at] } else { 0 }
    }

    /// Groups of seven bits, lowest first. The top bit of a byte says that another follows.
    #[inline(never)]
    pub const fn varint(&mut self) -> u32 {
        let mut value = 0;
        let mut shift = 0;
        loop {
            let byte = self.byte();
            value |= ((byte & 0x7f) as u32).wrapping_shl(shift);
            shift += 7;
            if byte < 0x80 || shift > 28 {
                return value;
            }
        }
    }

    #[inline(never)]
    pub const fn bytes(&mut self) -> &'a [u8] {
        let length = self.varint();
        if let Some(rest) = self.finish() {
            if length <= rest.len() as u32 {
                if let Some((bytes, _)) = rest.split_at_checked(length as usize) {
                    self.at += bytes.len();
                    return bytes;
                }
            }
        }
        self.at = self.message.len() + 1;
        &[]
    }

    /// Reads a header, whose fields of one byte are given, and the tables after it.
    #[inline(always)]
    pub const fn tables(&mut self, fields: &[u8; BYTE_FIELDS]) -> Tables<'a> {
        Tables {
            input: fields[0],
            link: fields[1],
            leaf_kind: fields[2],
            probabilities: fields[3],
            exponent: fields[4] as i8,
            test_width: fields[5],
            operand_width: fields[6],
            child_width: fields[7],
            shared_width: fields[8],
            score_width: fields[9],
            inputs: self.varint(),
            classes: self.varint(),
            trees: self.varint(),
            span: self.varint(),
            zero: self.varint(),
            margin_step: self.varint(),
            steps: self.varint(),
            nodes: self.bytes(),
            roots: self.bytes(),
            thresholds: self.bytes(),
            side: self.bytes(),
            scales: self.bytes(),
            leaves: self.bytes(),
            bias: self.bytes(),
            markers: &[],
            slopes: &[],
            class_width: 0,
            node_size: 0,
            quick_offset: 0,
            pure_leaves: 0,
            trees_per_round: 0,
        }
        .completed()
    }

    /// Reads all that follows the tables, in a file of this version.
    #[inline(always)]
    fn tail(&mut self, version: u8) -> Tail<'a> {
        let has_window = self.byte();
        let mut is_malformed = has_window > 1;
        let mut window = None;
        if has_window != 0 {
            let input = self.byte();
            is_malformed |= input > InputType::I32 as u8;
            window = Some(Window {
                input: InputType::of(input),
                channels: self.byte(),
                vote: self.byte(),
                length: self.varint(),
                hop: self.varint(),
                features: self.bytes(),
                markers: &[],
                plan: &[],
            });
        }
        let mut tail = Tail {
            window,
            names: self.bytes(),
            markers: &[],
            slopes: &[],
            plan: &[],
            sections: self.at,
            kind: Kind(if has_window == 0 { 0 } else { Kind::WINDOW.0 }),
            unknown: 0,
            is_malformed,
        };
        let mut sections = if version > 1 { self.varint() } else { 0 };
        while sections > 0 && self.at <= self.message.len() {
            match (self.varint(), self.bytes()) {
                (0, markers) => tail.markers = markers,
                (1, slopes) => tail.slopes = slopes,
                (2, plan) => tail.plan = plan,
                (number @ (SECTION_OF_DISTANCES | SECTION_OF_TRIGGER), _) => {
                    tail.kind.0 |= number as u8 - 2;
                }
                (number, _) => tail.unknown = if number > 255 { 255 } else { number as u8 },
            }
            sections -= 1;
        }
        if let Some(window) = &mut tail.window {
            window.markers = tail.markers;
            window.plan = tail.plan;
        }
        tail
    }
}

/// What follows a file's tables. It is read again when it is needed, which keeps a model small.
pub(crate) struct Tail<'a> {
    pub window: Option<Window<'a>>,
    pub names: &'a [u8],
    markers: &'a [u8],
    slopes: &'a [u8],
    plan: &'a [u8],
    /// Where the sections start, in a file that has any.
    sections: usize,
    kind: Kind,
    /// The number of the last section that this release does not know, or else 0.
    unknown: u8,
    /// Whether an enum or a flag is out of range.
    is_malformed: bool,
}

/// The bytes of a checked file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Opened<'a> {
    pub bytes: &'a [u8],
    /// Where its [`Tail`] starts.
    tail: usize,
    pub kind: Kind,
}

impl<'a> Opened<'a> {
    /// Reads the file at the start of `bytes`, and checks it but for its window.
    #[inline(always)]
    pub fn open(bytes: &'a [u8]) -> Result<(Self, Tables<'a>, Tail<'a>), Error> {
        let &[a, b, c, version, ..] = bytes else { return Err(Error::NotAModel) };
        if a != MAGIC[0] || b != MAGIC[1] || c != MAGIC[2] {
            return Err(Error::NotAModel);
        }
        if version == 0 || version > VERSION {
            return Err(Error::Version(version));
        }
        let Some(fields) = bytes.get(PREFIX..).and_then(<[u8]>::first_chunk) else {
            return Err(Error::Truncated);
        };
        let mut reader = Reader { message: bytes, at: PREFIX + BYTE_FIELDS };
        let mut tables = reader.tables(fields);
        let tail_offset = reader.at;
        let tail = reader.tail(version);
        let Some(bytes) = bytes.get(..reader.at.wrapping_add(4)) else {
            return Err(Error::Truncated);
        };
        if checksum(bytes) != RESIDUE {
            return Err(Error::Checksum);
        }
        if tail.unknown != 0 {
            return Err(Error::Section(tail.unknown));
        }
        if !WINDOWS && tail.window.is_some()
            || !MARKERS && !tail.markers.is_empty()
            || !SHAPES && !tail.plan.is_empty()
            || !SLOPED && !tail.slopes.is_empty()
        {
            return Err(Error::Unsupported);
        }
        if SLOPED {
            tables.slopes = tail.slopes;
        }
        if MARKERS && tail.window.is_none() && !tail.markers.is_empty() {
            tables.quick_offset = NOT_QUICK;
            tables.markers = tail.markers;
        }

        reader = Reader::new(tables.nodes);
        let count = reader.varint();
        let is_malformed = !bytes_are_valid(fields)
            || (WINDOWS && tail.is_malformed) | (MARKERS && tail.markers.len() & 3 != 0);
        let (Some(nodes), false) = (reader.finish(), is_malformed) else {
            return Err(Error::Malformed);
        };
        tables.nodes = nodes;
        match tables.check_file(count) {
            Verdict::Sound => {
                Ok((Self { bytes, tail: tail_offset, kind: tail.kind }, tables, tail))
            }
            Verdict::Malformed => Err(Error::Malformed),
            Verdict::Unsupported => Err(Error::Unsupported),
        }
    }

    pub fn fingerprint(&self) -> u32 {
        read::<false>(self.bytes, PREFIX - 4, 4)
    }

    /// The contents of the last section with one of the two numbers that [`Kind`] has a bit for.
    #[inline(never)]
    pub fn section(&self, number: u32) -> Option<&'a [u8]> {
        if !self.kind.has(Kind(number as u8 - 2)) {
            return None;
        }
        let mut reader = Reader { message: self.bytes, at: self.tail().sections };
        let mut found = None;
        let mut sections = reader.varint();
        while sections > 0 {
            let (own, contents) = (reader.varint(), reader.bytes());
            if own == number {
                found = Some(contents);
            }
            sections -= 1;
        }
        found
    }

    pub fn tail(&self) -> Tail<'a> {
        Reader { message: self.bytes, at: self.tail }.tail(byte(self.bytes, MAGIC.len()) as u8)
    }
}
