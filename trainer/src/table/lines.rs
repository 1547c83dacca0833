//! Decodes a stream of bytes into lines, with any line ending.

use std::collections::VecDeque;
use std::io::BufRead;

use encoding_rs::{Decoder, DecoderResult, Encoding};

use crate::support::error::{Result, error};
use crate::support::limits;

pub(super) struct Lines<'a> {
    source: Box<dyn BufRead + Send + 'a>,
    decoder: Decoder,
    text: String,
    /// How much of `text` has been handed out.
    used: usize,
    state: State,
    /// Lines that were looked at and will be read again.
    ahead: VecDeque<String>,
    /// The number of the last line handed out, from 1.
    pub number: usize,
}

#[derive(PartialEq)]
enum State {
    Reading,
    Ended,
    /// What follows `text` cannot be decoded.
    Malformed,
}

impl<'a> Lines<'a> {
    pub fn new(source: impl BufRead + Send + 'a, encoding: Option<&str>) -> Result<Self> {
        let label = encoding.unwrap_or("utf-8");
        let encoding = Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            error!(Usage, [Encoding = label] " is unknown; try windows-1252, gbk, shift_jis or utf-16le")
        })?;
        Ok(Self {
            source: Box::new(source),
            decoder: encoding.new_decoder(),
            text: String::new(),
            used: 0,
            state: State::Reading,
            ahead: VecDeque::new(),
            number: 0,
        })
    }

    /// Lines from memory.
    pub fn replay(lines: &VecDeque<String>) -> Result<Self> {
        Ok(Self { ahead: lines.clone(), ..Self::new(std::io::empty(), None)? })
    }

    /// The next lines, left to be read again: `most` of them, or fewer if they are very long.
    pub fn peek(&mut self, most: usize) -> Result<&VecDeque<String>> {
        let mut bytes = 0;
        while self.ahead.len() < most && (bytes < 1 << 20 || self.ahead.len() < 8) {
            let mut line = String::new();
            if !self.decode_line(&mut line)? {
                break;
            }
            bytes += line.len();
            self.ahead.push_back(line);
        }
        Ok(&self.ahead)
    }

    /// Appends the next line to `line`; false at the end.
    pub fn read(&mut self, line: &mut String) -> Result<bool> {
        match self.ahead.pop_front() {
            Some(ahead) => line.push_str(&ahead),
            None if self.decode_line(line)? => {}
            None => return Ok(false),
        }
        self.number += 1;
        Ok(true)
    }

    fn decode_line(&mut self, line: &mut String) -> Result<bool> {
        let number = self.number + self.ahead.len() + 1;
        let start = line.len();
        loop {
            let rest = &self.text[self.used..];
            let end = memchr::memchr2(b'\n', b'\r', rest.as_bytes());
            line.push_str(&rest[..end.unwrap_or(rest.len())]);
            limits::LINE_BYTES
                .check(line.len())
                .map_err(|error| error.at(format_args!("line {number}")))?;
            if let Some(end) = end {
                let carriage_return = rest.as_bytes()[end] == b'\r';
                self.used += end + 1;
                while carriage_return
                    && self.used == self.text.len()
                    && self.state == State::Reading
                {
                    self.refill()?;
                }
                // Python's csv module can write CR CR LF on Windows.
                let rest = ["\n", "\r\n"]
                    .into_iter()
                    .find(|rest| carriage_return && self.text[self.used..].starts_with(rest));
                self.used += rest.map_or(0, str::len);
                return Ok(true);
            }
            self.used = self.text.len();
            match self.state {
                State::Reading => self.refill()?,
                State::Ended => return Ok(line.len() > start),
                State::Malformed => {
                    return Err(
                        error!(Data, "line {number} is not " (self.decoder.encoding().name()) " text; name the file's encoding, "
                        "as in " [Encoding = "windows-1252"] " or " [Encoding = "gbk"]
                        ),
                    );
                }
            }
        }
    }

    fn refill(&mut self) -> Result<()> {
        let bytes = self.source.fill_buf().map_err(|error| error!(Data, "{error}"))?;
        let last = bytes.is_empty();
        self.text.clear();
        self.text.reserve(1 << 16);
        self.used = 0;
        let (result, read) =
            self.decoder.decode_to_string_without_replacement(bytes, &mut self.text, last);
        self.source.consume(read);
        match result {
            DecoderResult::Malformed(..) => self.state = State::Malformed,
            DecoderResult::InputEmpty if last => self.state = State::Ended,
            DecoderResult::InputEmpty | DecoderResult::OutputFull => {}
        }
        Ok(())
    }
}
