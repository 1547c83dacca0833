//! Whole jobs, each from a data set or another library's file to a compiled and scored model.

mod alarms;
mod build;
mod compare;
mod frontier;
mod import;
mod learner;
mod options;
mod retraining;
mod shrink;
mod validation;
mod window;

pub use alarms::AlarmOptions;
pub use build::{Build, BuildOptions, build};
pub use compare::{Comparison, compare, comparisons};
pub use frontier::{FrontierPoint, frontier, frontier_sketch};
pub use import::{Imported, import};
pub use options::{Depth, LearnOptions, Parameter};
pub use shrink::Shrunk;
pub use validation::{Estimate, Validation};
pub use window::{WindowScore, choose_window};
