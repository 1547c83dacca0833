//! Splits a line into cells. The `csv` crate knows neither runs of spaces nor padding before a
//! quote, so this part is ours.

use super::Delimiter;
use super::lines::Lines;
use super::record::{Record, is_padding, trimmed};
use crate::support::error::{Error, Result, error};
use crate::support::limits;

fn unclosed(record: &Record) -> Error {
    let line = record.line;
    let column = record.len() + 1;
    error!(Data, "line {line}, column {column}: a quote opens and never closes; close or remove it")
}

/// Finds a byte that comes every few places. `memchr` would start anew for each.
#[inline(always)]
fn for_each_place(wanted: u8, bytes: &[u8], mut found: impl FnMut(usize)) {
    let (blocks, rest) = bytes.as_chunks::<64>();
    let mut last = [!wanted; 64];
    last[..rest.len()].copy_from_slice(rest);
    for (number, block) in blocks.iter().chain([&last]).enumerate() {
        let matches = block.map(|byte| u8::from(byte == wanted));
        // The product gathers the low bits of eight bytes in its top byte.
        let gathered = |eight| u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let eights = matches.as_chunks::<8>().0.iter();
        let mut bits = eights.rev().fold(0, |bits, &eight| bits << 8 | gathered(eight));
        while bits != 0 {
            found(64 * number + bits.trailing_zeros() as usize);
            bits &= bits - 1;
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Splitter(pub Delimiter);

impl Splitter {
    fn separates(self, byte: u8) -> bool {
        match self.0 {
            Delimiter::Byte(delimiter) => byte == delimiter,
            Delimiter::Spaces => matches!(byte, b' ' | b'\t'),
        }
    }

    /// Finds the cells of `record.text[start..]`. A quoted cell may go on in `more` lines.
    pub fn split(self, record: &mut Record, start: usize, more: Option<&mut Lines>) -> Result<()> {
        let bytes = &record.text.as_bytes()[start..];
        match self.0 {
            Delimiter::Byte(delimiter) if memchr::memchr(b'"', bytes).is_none() => {
                let mut from = start;
                for_each_place(delimiter, bytes, |end| {
                    record.cells.push(trimmed(&record.text, from..start + end));
                    from = start + end + 1;
                });
                record.cells.push(trimmed(&record.text, from..record.text.len()));
                Ok(())
            }
            Delimiter::Byte(_) | Delimiter::Spaces => {
                let line = record.text.split_off(start);
                self.split_quoted(record, line, more)
            }
        }
    }

    fn split_quoted(
        self,
        record: &mut Record,
        mut line: String,
        mut more: Option<&mut Lines>,
    ) -> Result<()> {
        let runs = self.0 == Delimiter::Spaces;
        let mut at = 0;
        loop {
            let padding =
                |c: char| is_padding(c) && (runs || !c.is_ascii() || !self.separates(c as u8));
            at = line.len() - line[at..].trim_start_matches(padding).len();
            if runs && at == line.len() {
                return Ok(());
            }
            let start = record.text.len();
            if line[at..].starts_with('"') {
                at += 1;
                while !unquote(&line, &mut at, &mut record.text) {
                    line.push('\n');
                    let short = record.text.len() - start <= limits::CELL_BYTES.most;
                    if !(short && more.as_mut().map_or(Ok(false), |lines| lines.read(&mut line))?) {
                        return Err(unclosed(record));
                    }
                }
            }
            let end = line
                .bytes()
                .skip(at)
                .position(|byte| self.separates(byte))
                .map(|length| at + length);
            let rest = &line[at..end.unwrap_or(line.len())];
            if record.text[start..].contains('\n') && !rest.trim().is_empty() {
                // Two stray quotes would otherwise swallow every row between them.
                return Err(unclosed(record));
            }
            record.text.push_str(rest);
            record.cells.push(trimmed(&record.text, start..record.text.len()));
            let Some(end) = end else { return Ok(()) };
            at = end + 1;
        }
    }
}

/// Copies up to the closing quote, and says whether there was one.
fn unquote(line: &str, at: &mut usize, cell: &mut String) -> bool {
    let mut chars = line[*at..].chars();
    let closed = loop {
        match chars.next() {
            None => break false,
            Some('"') if chars.as_str().starts_with('"') => cell.extend(chars.next()),
            Some('"') => break true,
            Some(c) => cell.push(c),
        }
    };
    *at = line.len() - chars.as_str().len();
    closed
}
