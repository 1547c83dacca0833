//! Learns decision trees from a table, and compiles them for microcontrollers.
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
//! Start at [`Dataset::read`], [`build()`], [`import()`] and [`Compiled`]. The library never prints.

mod build;
mod compile;
mod compiled;
mod dataset;
mod ensemble;
mod error;
mod evaluate;
mod export;
pub mod files;
mod import;
mod learn;
mod limits;
mod progress;
mod random;
mod schema;
mod search;
mod table;
#[doc(hidden)]
pub mod text;
mod tree;
mod view;

pub use build::{Build, BuildOptions, Estimate, Validation, build};
pub use compiled::{Compiled, Form, Runner};
pub use dataset::{DataOptions, Dataset, LeftOut, Purpose, Span, SplitBy, Task, WindowOptions};
pub use error::{Error, Result};
pub use evaluate::{
    ClassScore, ColumnProfile, Comparison, Confusion, Correlation, Detail, Evaluation,
    FrontierPoint, Importance, Profile, compare, frontier,
};
pub use export::{ExportOptions, Language};
pub use import::{ImportOptions, Imported, Shrunk, import};
pub use infer::{InputType, Prediction};
pub use learn::{Algorithm, Criterion, Depth, DepthScore, LearnOptions, Prune, SizeScore};
pub use progress::Progress;
pub use schema::{Column, Schema, Windowing};
pub use table::{Decimal, Delimiter, ReadOptions};
pub use view::{Picture, PlotOptions, Shape, frontier_chart, report};
