//! Models in memory: plain data that knows no table and no data set.

pub(crate) mod detector;
pub(crate) mod ensemble;
mod feature;
mod feature_names;
mod fingerprint;
pub(crate) mod key;
pub(crate) mod margin;
mod missing;
pub(crate) mod scale;
mod schema;
pub(crate) mod slopes;
pub(crate) mod stream;
pub(crate) mod tree;
mod window;

pub use detector::Novelty;
pub(crate) use feature::Frames;
pub use feature::{Feature, FeatureSet, Measure, Part, Signal};
pub use missing::MissingValues;
pub use scale::InputScale;
pub use schema::{Column, Schema, Target, TargetKind, Task};
pub use window::{TimeColumn, Windowing};
