//! Reads a file's postcard message. Serde can do the same, but not in a `const`, and with more
//! flash. A test checks that the two agree, and so fails if a new variant is missing here.

use super::{
    Error, File, Header, InputType, Layout, Leaves, Link, MAGIC, Trees, VERSION, Window, checksum,
};

/// A position in a message. After an error it reads only zeros, so one check at the end is enough.
pub(crate) struct Reader<'a> {
    rest: &'a [u8],
    /// The first error.
    error: Option<Error>,
}

impl<'a> Reader<'a> {
    pub const fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, error: None }
    }

    /// The bytes that have not been read, or the first error.
    pub const fn finish(self) -> Result<&'a [u8], Error> {
        match self.error {
            Some(error) => Err(error),
            None => Ok(self.rest),
        }
    }

    const fn fail(&mut self, error: Error) {
        self.rest = &[];
        if self.error.is_none() {
            self.error = Some(error);
        }
    }

    #[inline(never)]
    pub const fn byte(&mut self) -> u8 {
        let Some((&byte, rest)) = self.rest.split_first() else {
            self.fail(Error::Truncated);
            return 0;
        };
        self.rest = rest;
        byte
    }

    /// Groups of seven bits, lowest first. The top bit of a byte says that another follows.
    #[inline(never)]
    const fn varint(&mut self) -> u32 {
        let mut value = 0;
        let mut shift = 0;
        loop {
            let byte = self.byte();
            if shift == 28 && byte > 0x0f {
                self.fail(Error::Malformed);
                return 0;
            }
            value |= ((byte & 0x7f) as u32).wrapping_shl(shift);
            if byte < 0x80 {
                return value;
            }
            shift += 7;
        }
    }

    #[inline(never)]
    const fn bytes(&mut self) -> &'a [u8] {
        let length = self.varint();
        let Some((bytes, rest)) = self.rest.split_at_checked(length as usize) else {
            self.fail(Error::Truncated);
            return &[];
        };
        self.rest = rest;
        bytes
    }

    /// The entry of `choices` with this number.
    const fn choice<T: Copy, const N: usize>(&mut self, number: u32, choices: [T; N]) -> T {
        if number < N as u32 {
            return choices[number as usize];
        }
        self.fail(Error::Malformed);
        choices[0]
    }

    const fn variant<T: Copy, const N: usize>(&mut self, variants: [T; N]) -> T {
        let number = self.varint();
        self.choice(number, variants)
    }

    const fn flag(&mut self) -> bool {
        let number = self.byte();
        self.choice(number as u32, [false, true])
    }

    const fn input_type(&mut self) -> InputType {
        self.variant([InputType::F32, InputType::U8, InputType::I16, InputType::I32])
    }

    pub const fn header(&mut self) -> Header {
        use Link::{Exponential, Float, Linear, Softmax, Vote};
        Header {
            input: self.input_type(),
            link: self.variant([Vote, Softmax, Linear, Exponential, Float]),
            leaves: self.variant([Leaves::Scalar, Leaves::Sparse]),
            probabilities: self.flag(),
            exponent: self.byte() as i8,
            layout: Layout {
                test: self.byte(),
                operand: self.byte(),
                child: self.byte(),
                shared: self.byte(),
                score: self.byte(),
            },
            inputs: self.varint(),
            classes: self.varint(),
            trees: self.varint(),
            span: self.varint(),
            zero: self.varint(),
            margin_step: self.varint(),
            steps: self.varint(),
        }
    }

    fn file(&mut self) -> File<'a> {
        File {
            fingerprint: u32::from_le_bytes([self.byte(), self.byte(), self.byte(), self.byte()]),
            trees: Trees {
                header: self.header(),
                nodes: self.bytes(),
                roots: self.bytes(),
                thresholds: self.bytes(),
                side: self.bytes(),
                scales: self.bytes(),
                leaves: self.bytes(),
                bias: self.bytes(),
                markers: &[],
            },
            window: self.flag().then(|| Window {
                input: self.input_type(),
                channels: self.byte(),
                vote: self.byte(),
                length: self.varint(),
                hop: self.varint(),
                features: self.bytes(),
                markers: &[],
            }),
            names: self.bytes(),
        }
    }

    fn sections(&mut self) -> Sections<'a> {
        let mut sections = Sections::default();
        let mut count = self.varint();
        while count > 0 && self.error.is_none() {
            match (self.varint(), self.bytes()) {
                (0, markers) => sections.markers = markers,
                (number, _) => sections.unknown = Some(number.min(255) as u8),
            }
            count -= 1;
        }
        sections
    }
}

/// The contents of a file's sections; empty for those that it lacks.
#[derive(Default)]
struct Sections<'a> {
    markers: &'a [u8],
    /// The number of one that this release does not know.
    unknown: Option<u8>,
}

impl<'a> File<'a> {
    /// Reads the file at the start of `bytes`, checks its checksum and trees, and gives its length.
    pub(crate) fn open(bytes: &'a [u8]) -> Result<(Self, usize), Error> {
        let (version, mut reader) = match bytes.split_first_chunk() {
            Some((&[a, b, c, version], rest)) if [a, b, c] == MAGIC => (version, Reader::new(rest)),
            _ => return Err(Error::NotAModel),
        };
        if !(1..=VERSION).contains(&version) {
            return Err(Error::Version(version));
        }
        let file = reader.file();
        let sections = if version > 1 { reader.sections() } else { Sections::default() };
        let rest = reader.finish()?;
        let length = bytes.len() - rest.len();
        let body = bytes.get(..length).ok_or(Error::Truncated)?;
        let stored_checksum = rest.first_chunk().ok_or(Error::Truncated)?;
        if checksum(body) != u32::from_le_bytes(*stored_checksum) {
            return Err(Error::Checksum);
        }
        if let Some(section) = sections.unknown {
            return Err(Error::Section(section));
        }

        let mut file = file.with_markers(sections.markers);
        let mut reader = Reader::new(file.trees.nodes);
        let count = reader.varint() as usize;
        file.trees.nodes = reader.finish()?;
        let valid = file.trees.is_valid()
            && sections.markers.len().is_multiple_of(4)
            && count.wrapping_mul(file.trees.node_size()) == file.trees.nodes.len();
        if valid { Ok((file, length + 4)) } else { Err(Error::Malformed) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A message with a window, in which no two neighbouring fields are equal.
    const MESSAGE: [u8; 52] = [
        1, 2, 3, 4, 3, 2, 1, 0, 0xfe, 1, 2, 3, 4, 0, 5, 6, 7, 8, 0x81, 1, 0xff, 0xff, 0xff, 0xff,
        0x0f, 9, 1, 11, 1, 12, 1, 13, 1, 14, 1, 15, 1, 16, 1, 17, 1, 2, 3, 4, 5, 6, 1, 18, 2, 19,
        20, 0,
    ];

    #[test]
    fn it_reads_what_serde_reads_whichever_byte_is_changed() {
        let mut accepted = 0;
        for at in 0..MESSAGE.len() {
            for byte in 0..=u8::MAX {
                let mut message = MESSAGE;
                message[at] = byte;
                let mut reader = Reader::new(&message);
                let file = reader.file();
                let ours = reader.finish().map(|rest| (file, rest));
                assert_eq!(ours.ok(), postcard::take_from_bytes(&message).ok(), "{message:?}");
                accepted += usize::from(ours.is_ok());
            }
        }
        assert!(accepted > 5000, "{accepted}");
    }
}
