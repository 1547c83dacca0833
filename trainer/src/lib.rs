//! Learns decision trees from sensor recordings or a table, and compiles them for microcontrollers.
//!
//! This is the library behind the `trainer` program. A build script can train with it:
//!
//! ```
//! use trainer::{BuildOptions, Dataset, ExportOptions, Language};
//!
//! let table = "volts,state\n0.2,off\n0.4,off\n0.3,off\n3.1,on\n2.9,on\n3.3,on\n";
//! let data = Dataset::from_bytes(table.as_bytes(), &Default::default())?;
//! let model = trainer::build(&data, &BuildOptions::default(), &())?.model;
//! let source = model.export(Language::Rust, &ExportOptions::default())?;
//! assert!(String::from_utf8_lossy(&source).contains("pub fn predict"));
//! # Ok::<(), trainer::Error>(())
//! ```
//!
//! Start at [`Dataset::read`] or [`Dataset::from_table`], then [`build()`], [`import()`] and
//! [`Compiled`]. The library never prints: it gives [`Error`]s and [`Remark`]s as data.

// ARCHITECTURE.md gives the order of these layers, and tests/layers.rs keeps it.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod compile;
mod dataset;
mod evaluate;
mod export;
mod footprint;
mod import;
mod learn;
mod model;
mod pipeline;
mod search;
mod support;
mod table;
mod view;

pub use compile::{Compiled, Form, Shape};
pub use dataset::{
    ColumnPlan, DataOptions, Dataset, Encoding, Feed, Plan, Purpose, Reason, Role, Span, SplitBy,
    WindowOptions,
};
pub use evaluate::{
    AlarmScore, ClassScore, ColumnProfile, Confusion, Correlation, Detail, Evaluation, EventScore,
    GroupScore, Importance, Leak, LeakyInput, MatrixRunner, Profile, Runner,
};
pub use export::{ExportOptions, Origin, save_c_runtime};
pub use footprint::{Cpu, Device, Footprint, Language, Limits, Parts};
pub use import::{ImportOptions, Library, Scaler};
pub use infer::window::Votes;
pub use infer::{InputType, Prediction, Score};
pub use learn::{Algorithm, ClassWeight, Criterion, DepthScore, Prune, SizeScore};
pub use model::{
    Column, Feature, FeatureSet, InputScale, Measure, MissingValues, Novelty, Part, Schema, Signal,
    Target, TargetKind, Task, TimeColumn, Windowing,
};
pub use pipeline::{
    AlarmOptions, Build, BuildOptions, Comparison, Depth, Estimate, FrontierPoint, Imported,
    LearnOptions, Parameter, Shrunk, Validation, WindowScore, build, choose_window, compare,
    comparisons, frontier, frontier_sketch, import,
};
pub use support::error::{Error, ErrorKind, Result};
pub use support::files;
pub use support::hash::InputHash;
pub use support::interrupt::interruptible;
pub use support::message::{Message, Setting, Spelling};
pub use support::progress::Progress;
pub use support::remark::{Outlier, Remark};
#[doc(hidden)]
pub use support::text;
pub use table::{Decimal, Delimiter, ReadOptions, Table, Values, classes_in_paths};
pub use view::{Picture, PlotOptions, frontier_chart, report};
