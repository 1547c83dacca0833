//! Models in memory: plain data that knows no table and no data set.

pub(crate) mod ensemble;
mod fingerprint;
pub(crate) mod key;
mod missing;
mod schema;
pub(crate) mod slopes;
pub(crate) mod tree;

pub use missing::MissingValues;
pub use schema::{Column, Schema, Target, TargetKind, Task, TimeColumn, Windowing};
