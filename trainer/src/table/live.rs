//! Reads a table while it is still being written, as from a serial port.

use std::io::{BufRead, Cursor, Read};
use std::path::Path;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

use super::formats::Source;
use super::load::STANDARD_INPUT;
use super::record::{Record, Records};
use super::storer::{Storer, parse_batch, read_batch};
use super::{Expected, ReadOptions, Table};
use crate::support::error::{Error, Result};

/// How long to gather lines before working out their layout.
const PATIENCE: Duration = Duration::from_millis(150);
/// With this much, no more is needed to work out the layout.
const ENOUGH_BYTES: usize = 1 << 20;
/// If this many lines make no table, more will not either.
const MOST_LINES_TO_TRY: usize = 500;

type Chunk = std::io::Result<Vec<u8>>;

/// The input, as a thread of its own receives it.
struct Arrivals {
    chunks: Receiver<Chunk>,
    current: Cursor<Vec<u8>>,
}

impl Arrivals {
    fn of(mut input: impl Read + Send + 'static) -> Self {
        let (sender, chunks) = sync_channel(16);
        std::thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            loop {
                let chunk = match input.read(&mut buffer) {
                    Ok(0) => return,
                    Err(error) if error.kind() == std::io::ErrorKind::Interrupted => continue,
                    read => read.map(|count| buffer[..count].to_vec()),
                };
                if sender.send(chunk).is_err() {
                    return;
                }
            }
        });
        Self { chunks, current: Cursor::default() }
    }

    /// Waits for more bytes, and keeps all that come within `PATIENCE` of them. False at the end.
    fn gather(&mut self) -> std::io::Result<bool> {
        let Ok(first) = self.chunks.recv() else { return Ok(false) };
        let bytes = self.current.get_mut();
        bytes.extend(first?);
        let deadline = Instant::now() + PATIENCE;
        while bytes.len() < ENOUGH_BYTES {
            match self.chunks.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(chunk) => bytes.extend(chunk?),
                Err(RecvTimeoutError::Timeout) => break,
                Err(RecvTimeoutError::Disconnected) => return Ok(false),
            }
        }
        Ok(true)
    }
}

impl Read for Arrivals {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.fill_buf()?;
        self.current.read(buffer)
    }
}

impl BufRead for Arrivals {
    fn fill_buf(&mut self) -> std::io::Result<&[u8]> {
        if self.current.fill_buf()?.is_empty()
            && let Ok(chunk) = self.chunks.recv()
        {
            self.current = Cursor::new(chunk?);
        }
        self.current.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.current.consume(count);
    }
}

pub(crate) enum Opened {
    /// The input ended soon, or cannot be read in parts.
    Whole(Box<Table>),
    Live(Box<LiveTable>),
}

/// A table that comes in parts.
pub(crate) struct LiveTable {
    /// The table with no rows.
    empty: Table,
    storer: Storer,
    records: Box<dyn Records>,
    batch: Vec<Record>,
    strict: bool,
}

/// Waits until the lines so far make a table that `suits` the caller. A banner alone does not.
pub(crate) fn open(
    input: impl Read + Send + 'static,
    options: &ReadOptions,
    mut expected: Expected,
    suits: impl Fn(Table) -> bool,
) -> Result<Opened> {
    let name = Path::new(STANDARD_INPUT);
    let in_file = |error: Error| error.in_file(name);
    let mut arrivals = Arrivals::of(input);
    expected.is_live = true;
    loop {
        if !arrivals.gather().map_err(Error::io(name))? {
            expected.is_live = false;
            return Table::read_bytes(arrivals, name, options, &expected)
                .map(Box::new)
                .map(Opened::Whole);
        }
        let bytes = arrivals.current.get_ref();
        let whole_lines = &bytes[..memchr::memrchr2(b'\n', b'\r', bytes).map_or(0, |end| end + 1)];
        let trial = || Table::read_bytes(whole_lines, name, options, &expected);
        if bytes.len() >= ENOUGH_BYTES
            || memchr::memchr_iter(b'\n', bytes).count() >= MOST_LINES_TO_TRY
            || trial().is_ok_and(&suits)
        {
            break;
        }
    }
    let mut table = Table::default();
    match Source::open(arrivals, options, &expected).map_err(in_file)? {
        Source::Text(text) => {
            table.start_file(name);
            let (storer, records, batch) =
                Storer::new(&mut table, *text, options, &expected).map_err(in_file)?;
            Ok(Opened::Live(Box::new(LiveTable {
                empty: table,
                storer,
                records,
                batch,
                strict: options.strict,
            })))
        }
        signal @ Source::Signal(_) => {
            table.append(signal, name, options, &expected)?;
            Ok(Opened::Whole(Box::new(table)))
        }
    }
}

impl LiveTable {
    /// The lines that have arrived, once there are any; `None` at the end. They may hold no row.
    pub fn next_part(&mut self) -> Result<Option<Table>> {
        let in_file = |error: Error| error.in_file(Path::new(STANDARD_INPUT));
        if self.batch.is_empty() {
            read_batch(&mut *self.records, &mut self.batch).map_err(in_file)?;
        }
        if self.batch.is_empty() {
            return Ok(None);
        }
        let mut part = self.empty.clone();
        parse_batch(self.storer.columns(), &mut self.batch);
        self.storer.store(&mut part, &mut self.batch).map_err(in_file)?;
        self.batch.clear();
        self.storer.check_strays(&part, 0, None, self.strict)?;
        part.remarks.extend(part.remark_on_strays());
        Ok(Some(part))
    }
}
