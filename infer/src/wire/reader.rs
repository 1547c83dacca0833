//! Reads a file's postcard message. Serde can do the same, but not in a `const`, and with more
//! flash. A test checks that the two agree, and so fails if a new variant is missing here.

use super::kinds::{MARKERS, WINDOWS};
use super::numbers::{byte, read};
use super::tables::BYTE_FIELDS;
use super::{Error, FIELDS, InputType, MAGIC, TABLES, Tables, VERSION, Verdict, Window, checksum};

/// The bytes before the header: the magic, the version and the fingerprint.
const PREFIX: usize = 8;
/// The checksum of any bytes that end with their own checksum.
const RESIDUE: u32 = 0x2144_df1c;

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

    /// Reads a header's fields.
    #[inline(always)]
    pub const fn fields(&mut self, fields: &mut [u32; FIELDS]) {
        let mut field = 0;
        while field < FIELDS {
            fields[field] = if field < BYTE_FIELDS { self.byte() as u32 } else { self.varint() };
            field += 1;
        }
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
                input: InputType::of(input as u32),
                channels: self.byte(),
                vote: self.byte(),
                length: self.varint(),
                hop: self.varint(),
                features: self.bytes(),
                markers: &[],
            });
        }
        let mut tail = Tail { window, names: self.bytes(), markers: &[], unknown: 0, is_malformed };
        let mut sections = if version > 1 { self.varint() } else { 0 };
        while sections > 0 && self.at <= self.message.len() {
            match (self.varint(), self.bytes()) {
                (0, markers) => tail.markers = markers,
                (number, _) => tail.unknown = if number > 255 { 255 } else { number as u8 },
            }
            sections -= 1;
        }
        if let Some(window) = &mut tail.window {
            window.markers = tail.markers;
        }
        tail
    }
}

/// What follows a file's tables. It is read again when it is needed, which keeps a model small.
pub(crate) struct Tail<'a> {
    pub window: Option<Window<'a>>,
    pub names: &'a [u8],
    markers: &'a [u8],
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
}

impl<'a> Opened<'a> {
    /// Reads the file at the start of `bytes` into `tables`, and checks it but for its window.
    #[inline(always)]
    pub fn open(bytes: &'a [u8], tables: &mut Tables<'a>) -> Result<(Self, Tail<'a>), Error> {
        let &[a, b, c, version, ..] = bytes else { return Err(Error::NotAModel) };
        if a != MAGIC[0] || b != MAGIC[1] || c != MAGIC[2] {
            return Err(Error::NotAModel);
        }
        if version == 0 || version > VERSION {
            return Err(Error::Version(version));
        }
        let mut reader = Reader { message: bytes, at: PREFIX };
        reader.fields(&mut tables.fields);
        let mut table = 0;
        while table < TABLES - 1 {
            tables.tables[table] = reader.bytes();
            table += 1;
        }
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
        if !WINDOWS && tail.window.is_some() || !MARKERS && !tail.markers.is_empty() {
            return Err(Error::Unsupported);
        }
        if MARKERS && tail.window.is_none() {
            tables.tables[TABLES - 1] = tail.markers;
        }

        reader = Reader::new(tables.nodes());
        let count = reader.varint();
        let is_malformed =
            (WINDOWS && tail.is_malformed) | (MARKERS && tail.markers.len() & 3 != 0);
        let (Some(nodes), false) = (reader.finish(), is_malformed) else {
            return Err(Error::Malformed);
        };
        tables.tables[0] = nodes;
        match tables.check::<false>(count) {
            Verdict::Sound => Ok((Self { bytes, tail: tail_offset }, tail)),
            Verdict::Malformed => Err(Error::Malformed),
            Verdict::Unsupported => Err(Error::Unsupported),
        }
    }

    pub fn fingerprint(&self) -> u32 {
        read::<false>(self.bytes, PREFIX - 4, 4)
    }

    /// The same as asking its [`tail`](Self::tail), but faster.
    #[inline(always)]
    pub fn has_window(&self) -> bool {
        WINDOWS && byte(self.bytes, self.tail) != 0
    }

    pub fn tail(&self) -> Tail<'a> {
        Reader { message: self.bytes, at: self.tail }.tail(byte(self.bytes, MAGIC.len()) as u8)
    }
}
