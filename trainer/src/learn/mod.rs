//! Learns an [`Ensemble`] from some rows of a dataset.
//!
//! Every learner uses the grower in `grow`, on a region that searches either exactly (`exact`)
//! or by bins (`histogram`). The same data, options and seed give the same trees on any number
//! of threads.

mod bins;
pub(crate) mod boost;
pub(crate) mod exact;
pub(crate) mod forest;
pub(crate) mod grow;
mod histogram;
pub(crate) mod oblique;
mod options;
pub(crate) mod prune;
pub(crate) mod refit;
pub(crate) mod single;
mod subset;

pub use options::{Algorithm, Criterion, Depth, LearnOptions, Prune};
pub use single::{DepthScore, SizeScore};

use crate::dataset::Dataset;

/// Each class's weight: 1, or what gives every class among `rows` the same total.
pub(crate) fn class_weights(data: &Dataset, rows: &[u32], balanced: bool) -> Vec<f32> {
    let mut counts = vec![0usize; data.classes().max(1)];
    if !balanced {
        return vec![1.0; counts.len()];
    }
    rows.iter().for_each(|&row| counts[data.target.class(row)] += 1);
    let each = rows.len() as f32 / counts.iter().filter(|&&count| count > 0).count() as f32;
    counts.iter().map(|&count| each / count.max(1) as f32).collect()
}
