//! The sizes past which input is refused. `docs/limits.md` lists them for users.

use super::error::{Result, error};
use super::text::grouped;

/// A limit, with what it counts.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub most: usize,
    what: &'static str,
}

pub(crate) const ROWS: Limit = Limit { most: 100_000_000, what: "rows" };
pub(crate) const LINES: Limit = Limit { most: 250_000_000, what: "lines in a file" };
pub(crate) const CELLS: Limit = Limit { most: 2_000_000_000, what: "cells" };
pub(crate) const COLUMNS: Limit = Limit { most: 65_535, what: "columns" };
pub(crate) const CELL_BYTES: Limit = Limit { most: 1 << 20, what: "bytes in a cell" };
pub(crate) const LINE_BYTES: Limit = Limit { most: 16 << 20, what: "bytes in a row" };
pub(crate) const CLASSES: Limit = Limit { most: 10_000, what: "classes" };
pub(crate) const CATEGORIES: Limit = Limit { most: 65_535, what: "categories in a column" };
pub(crate) const NODES: Limit = Limit { most: 16_000_000, what: "nodes in a model" };
pub(crate) const TREES: Limit = Limit { most: 100_000, what: "trees" };
pub(crate) const SCORES: Limit = Limit { most: 500_000_000, what: "rows times classes to boost" };
pub(crate) const CHANNELS: Limit = Limit { most: 254, what: "channels in a window" };
pub(crate) const SIGNALS: Limit = Limit { most: 255, what: "channels and magnitudes in a window" };
pub(crate) const WATCHED: Limit =
    Limit { most: infer::tools::distance::MAX_TERMS, what: "inputs to an anomaly detector" };
pub(crate) const MODEL_BYTES: Limit = Limit { most: 512 << 20, what: "bytes in a model file" };
pub(crate) const UNPACKED_BYTES: Limit =
    Limit { most: 1 << 30, what: "bytes in an unpacked spreadsheet or gzip file" };
pub(crate) const FILES: Limit = Limit { most: 1_000_000, what: "files in a folder" };
pub(crate) const SHOWN_LEAVES: Limit = Limit { most: 1_000_000, what: "leaves to list" };
pub(crate) const DRAWN_LEAVES: Limit = Limit { most: 20_000, what: "leaves in a picture" };

impl Limit {
    pub fn check(self, count: usize) -> Result<()> {
        if count > self.most {
            return Err(error!(
                Limit { most: self.most },
                "too many {}: the limit is {}",
                self.what,
                grouped(self.most)
            ));
        }
        Ok(())
    }
}
