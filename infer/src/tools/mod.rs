//! For tools that write or inspect model files, such as `trainer`. Firmware has no need of it.
//!
//! It needs the feature `tools`.
//!
//! **This module changes with the format, in any release.** The files themselves stay readable.

mod file;
mod nodes;

pub use self::file::{File, Header, Node, Section, Trees};
pub use self::nodes::{Child, Split, Terms};
pub use crate::window::fft::{MAX_FRAME, frame_size};
pub use crate::window::plan::{FEATURE_SIZE, FeaturePlan, SIGNAL_SIZE, part_bounds};
pub use crate::window::shape::Signal;
pub use crate::window::trigger::{TRIGGER_CHANNELS, TriggerRecord};
pub use crate::wire::{
    Layout, Leaves, Link, MAGIC, MAX_CLASSES, MAX_SLOPE_TERMS, MAX_TERMS, Root, Run, SlopeHeader,
    Tables, TermCursor, VERSION, Window, checksum,
};

/// The arithmetic that makes an input a term of sloped leaves.
pub mod term {
    pub use crate::eval::term::{
        CATEGORY_SHIFT, INPUT_MAX, LIMIT_SHIFT, TERM_BITS, centred, logarithm,
    };
}

/// The section that says how far a row is from the training rows.
pub mod distance {
    pub use crate::eval::distance::{
        HEADER_SIZE, INPUT_MAX, MAX_TERMS, PRESENT, TERM_SIZE, UNIT_BITS, is_valid, period, term,
        threshold,
    };
    pub use crate::eval::novelty::scores;
}

/// The text of the runtimes' source files, for generated source that must stand alone.
pub mod source {
    /// Rust: fixed-point arithmetic, as the module `math`. The other modules need it.
    pub const RUST_MATH: &str = include_str!("../eval/math.rs");
    /// Rust: reading `f32` inputs.
    pub const RUST_FLOAT: &str = include_str!("../eval/float.rs");
    /// Rust: reading integer inputs.
    pub const RUST_INTEGER: &str = include_str!("../eval/integer.rs");
    /// Rust: the terms of sloped leaves.
    pub const RUST_TERM: &str = include_str!("../eval/term.rs");
    /// Rust: turning scores into answers.
    pub const RUST_LINK: &str = include_str!("../eval/link.rs");
    /// Rust: how far a row is from the training rows.
    pub const RUST_DISTANCE: &str = include_str!("../eval/distance.rs");
    /// Rust: finding a threshold for that on the device.
    pub const RUST_CALIBRATION: &str = include_str!("../eval/calibration.rs");

    /// C: types and portability. The other files need it.
    pub const C_BASE: &str = include_str!("../../c/treelet_base.h");
    /// C: reading inputs.
    pub const C_INPUT: &str = include_str!("../../c/treelet_input.h");
    /// C: turning scores into answers.
    pub const C_LINK: &str = include_str!("../../c/treelet_link.h");
    /// C: the terms of sloped leaves.
    pub const C_TERM: &str = include_str!("../../c/treelet_term.h");
    /// C: adding up sloped leaves.
    pub const C_SLOPED: &str = include_str!("../../c/treelet_sloped.h");
    /// C: walking tables.
    pub const C_TREES: &str = include_str!("../../c/treelet_trees.h");
    /// C: a window's signals, and the arithmetic of features.
    pub const C_SIGNAL: &str = include_str!("../../c/treelet_signal.h");
    /// C: basic features.
    pub const C_BASIC: &str = include_str!("../../c/treelet_basic.h");
    /// C: the FFT.
    pub const C_FFT: &str = include_str!("../../c/treelet_fft.h");
    /// C: shape features.
    pub const C_SHAPE: &str = include_str!("../../c/treelet_shape.h");
    /// C: what a stream keeps between samples.
    pub const C_WINDOW: &str = include_str!("../../c/treelet_window.h");
    /// C: when to answer for an event.
    pub const C_TRIGGER: &str = include_str!("../../c/treelet_trigger.h");
    /// C: a row's score, and finding a threshold for it on the device.
    pub const C_SCORE_HEADER: &str = include_str!("../../c/treelet_score.h");
    /// C: how far a row is from the training rows.
    pub const C_DISTANCE: &str = include_str!("../../c/treelet_distance.h");
    /// C: the interface for loaded models.
    pub const C_LOADER: &str = include_str!("../../c/treelet.h");
    /// C: reading a model file.
    pub const C_LOAD: &str = include_str!("../../c/treelet_load.c");
    /// C: checking a model file.
    pub const C_CHECK: &str = include_str!("../../c/treelet_check.h");
    /// C: predicting with a loaded model.
    pub const C_PREDICT: &str = include_str!("../../c/treelet_predict.c");
    /// C: a loaded model's stream.
    pub const C_STREAM: &str = include_str!("../../c/treelet_stream.c");
    /// C: a loaded model's scores.
    pub const C_SCORE: &str = include_str!("../../c/treelet_score.c");
    /// C: a loaded model's events.
    pub const C_EVENTS: &str = include_str!("../../c/treelet_events.c");
    /// C: the interface for two model slots in flash.
    pub const C_UPDATE_HEADER: &str = include_str!("../../c/treelet_update.h");
    /// C: two model slots in flash.
    pub const C_UPDATE: &str = include_str!("../../c/treelet_update.c");
}
