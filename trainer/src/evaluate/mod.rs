//! Scores compiled models, and describes the data that they learn from.

mod alarms;
mod events;
mod importance;
mod interval;
mod leaks;
mod matrix;
mod novelty;
mod profile;
mod response;
mod runner;
mod scores;
mod signals;

pub use alarms::AlarmScore;
pub use events::EventScore;
pub use importance::Importance;
pub(crate) use importance::NodeRows;
pub use leaks::LeakyInput;
pub use matrix::MatrixRunner;
pub use profile::{ColumnProfile, Correlation, Leak, Profile};
pub(crate) use response::Curve;
pub use runner::Runner;
pub use scores::{ClassScore, Confusion, Detail, Evaluation, GroupScore};
pub(crate) use scores::{Outcome, score};
pub(crate) use signals::{Portrait, Signals};
