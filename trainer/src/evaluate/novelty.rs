//! Gives many rows their scores for anomalies or `unknown`, side by side in vectors.

use infer::tools::File;
use infer::tools::distance::{self, MAX_TERMS};
use infer::{Input, Score};

use crate::support::interrupt;
use crate::support::simd::vectorised;

/// Rows that are scored together.
const SIDE_BY_SIDE: usize = 32;

/// The score of one row.
pub(super) fn score<I: Input>(file: &File, row: &[I]) -> Score {
    infer::generated::score::<_, MAX_TERMS, true>(file.distances, file.trees.markers, row)
}

/// The scores of rows of `width` values that lie end to end.
pub(super) fn scores<I: Input>(file: &File, values: &[I], width: usize) -> Vec<Score> {
    interrupt::check();
    let rows = Vec::from_iter(values.chunks(width));
    let (batches, rest) = rows.as_chunks::<SIDE_BY_SIDE>();
    let of_batch = |rows: &[&[I]; SIDE_BY_SIDE]| {
        vectorised(
            #[inline(always)]
            || distance::scores(file.distances, file.trees.markers, rows),
        )
    };
    batches.iter().flat_map(of_batch).chain(rest.iter().map(|row| score(file, row))).collect()
}
