//! Tells one input of a job from another.

use sha2::{Digest, Sha256};

/// The first 64 bits of a SHA-256.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputHash {
    /// Of the names and values that were learned from, however their files were saved.
    Data(u64),
    /// Of a model file.
    File(u64),
}

/// The hash of all the bytes that `feed` passes on.
pub(crate) fn of(feed: impl FnOnce(&mut dyn FnMut(&[u8]))) -> u64 {
    let mut hasher = Sha256::new();
    feed(&mut |bytes| hasher.update(bytes));
    hasher.finalize().first_chunk().map_or(0, |&bytes| u64::from_be_bytes(bytes))
}

impl InputHash {
    /// From a file's contents.
    pub fn of_file(bytes: &[u8]) -> Self {
        Self::File(of(|take| take(bytes)))
    }
}
