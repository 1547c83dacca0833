//! Decodes a stream of bytes into lines, with any line ending.

use std::collections::VecDeque;
use std::io::BufRead;

use encoding_rs::{Decoder, Encoding};

use crate::support::error::{Error, Result, error};
use crate::support::limits;
use crate::support::message::{Message, message};

pub(super) struct Lines<'a> {
    source: Box<dyn BufRead + Send + 'a>,
    /// Whether lines arrive as they are made, so that looking ahead must not wait for them.
    live: bool,
    decoder: Decoder,
    /// Whether some bytes so far could not be decoded. Each became U+FFFD.
    malformed: bool,
    ended: bool,
    text: String,
    /// How much of `text` has been handed out.
    used: usize,
    /// Whether the last line ended with a carriage return at the very end of `text`.
    after_return: bool,
    /// Lines that were looked at and will be read again.
    ahead: VecDeque<String>,
    /// The number of the last line handed out, from 1.
    pub number: usize,
}

pub(super) fn encoding_advice() -> Message {
    message!("name the file's encoding, as in " [Encoding = "windows-1252"] " or " [Encoding = "gbk"])
}

pub(super) fn undecodable(line: usize) -> Error {
    error!(Data, "line {line} has bytes that cannot be read as text").advise(encoding_advice())
}

impl<'a> Lines<'a> {
    pub fn new(
        source: impl BufRead + Send + 'a,
        encoding: Option<&str>,
        live: bool,
    ) -> Result<Self> {
        let label = encoding.unwrap_or("utf-8");
        let encoding = Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            error!(Usage, [Encoding = label] " is unknown; try windows-1252, gbk, shift_jis or utf-16le")
        })?;
        Ok(Self {
            source: Box::new(source),
            live,
            decoder: encoding.new_decoder(),
            malformed: false,
            ended: false,
            text: String::new(),
            used: 0,
            after_return: false,
            ahead: VecDeque::new(),
            number: 0,
        })
    }

    /// A reader of just the lines that were peeked at.
    pub fn replay(&self) -> Result<Lines<'static>> {
        let empty = Lines::new(std::io::empty(), None, false)?;
        Ok(Lines { ahead: self.ahead.clone(), malformed: self.malformed, ..empty })
    }

    /// Whether a line that was read had bytes that could not be decoded.
    pub fn is_undecodable(&self, line: &str) -> bool {
        self.malformed && line.contains(char::REPLACEMENT_CHARACTER)
    }

    pub fn must_wait(&self) -> bool {
        self.ahead.is_empty() && self.is_drained()
    }

    fn is_drained(&self) -> bool {
        self.live && !self.ended && !self.text[self.used..].contains(['\n', '\r'])
    }

    /// The next lines, left to be read again: `most` of them, or fewer if they are very long or
    /// have not arrived yet.
    pub fn peek(&mut self, most: usize) -> Result<&VecDeque<String>> {
        let mut bytes: usize = self.ahead.iter().map(String::len).sum();
        while self.ahead.len() < most && (bytes < 1 << 20 || self.ahead.len() < 8) {
            let mut line = String::new();
            if !self.ahead.is_empty() && self.is_drained() || !self.decode_line(&mut line)? {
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
        if !self.live {
            limits::LINES.check(self.number)?;
        }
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
                self.after_return = rest.as_bytes()[end] == b'\r';
                self.used += end + 1;
                self.finish_line_ending();
                return Ok(true);
            }
            self.used = self.text.len();
            if self.ended {
                return Ok(line.len() > start);
            }
            self.refill()?;
            self.finish_line_ending();
        }
    }

    /// Takes the LF after a CR. Python's csv module can also write CR CR LF on Windows.
    fn finish_line_ending(&mut self) {
        if !self.after_return {
            return;
        }
        let rest = &self.text[self.used..];
        self.after_return = matches!(rest, "" | "\r");
        let ending = ["\n", "\r\n"].into_iter().find(|ending| rest.starts_with(ending));
        self.used += if self.after_return { rest.len() } else { ending.map_or(0, str::len) };
    }

    fn refill(&mut self) -> Result<()> {
        let bytes = self.source.fill_buf().map_err(Error::reading)?;
        let bytes = &bytes[..bytes.len().min(1 << 21)];
        self.ended = bytes.is_empty();
        self.text.clear();
        self.text.reserve(3 * bytes.len() + 16);
        self.used = 0;
        let (_, read, replaced) = self.decoder.decode_to_string(bytes, &mut self.text, self.ended);
        self.source.consume(read);
        self.malformed |= replaced;
        Ok(())
    }
}
