//! Learns an ensemble from some rows of a dataset.
//!
//! Every learner of splits uses the grower in `grow`, on a region that searches either exactly (`exact`)
//! or by bins (`histogram`). The same data, options and seed give the same trees on any number
//! of threads.

mod bins;
pub(crate) mod boost;
pub(crate) mod exact;
pub(crate) mod forest;
pub(crate) mod grow;
mod histogram;
pub(crate) mod loss;
pub(crate) mod oblique;
pub(crate) mod prune;
pub(crate) mod refit;
pub(crate) mod regions;
mod settings;
pub(crate) mod single;
pub(crate) mod sloped;
mod subset;

pub use settings::{Algorithm, ClassWeight, Criterion, Prune};
pub use single::{DepthScore, SizeScore};
