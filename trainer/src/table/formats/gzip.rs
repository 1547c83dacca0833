//! Unpacks gzip as it is read, up to the limit on unpacked size.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::MultiGzDecoder;

use crate::support::limits;

pub(super) const MAGIC: &[u8] = b"\x1f\x8b";

struct Unpacked<R> {
    decoder: MultiGzDecoder<R>,
    bytes: usize,
}

impl<R: BufRead> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer).map_err(|cause| {
            io::Error::other(format!("the gzip file is damaged ({cause}); copy or pack it again"))
        })?;
        self.bytes += count;
        limits::UNPACKED_BYTES.check(self.bytes).map_err(io::Error::other)?;
        Ok(count)
    }
}

pub(super) fn unpacked(packed: impl BufRead + Send) -> impl BufRead + Send {
    BufReader::with_capacity(1 << 16, Unpacked { decoder: MultiGzDecoder::new(packed), bytes: 0 })
}
