#![doc = include_str!("../README.md")]
#![no_std]

mod error;
pub mod format;
mod input;
mod maths;
mod model;
mod names;
mod predict;
#[cfg(feature = "update")]
pub mod update;
mod walk;
pub mod window;

pub use error::Error;
pub use input::{Input, InputType};
pub use model::{Model, Prediction};
pub use names::{Column, Names};
pub use predict::CLASSES_PER_PASS;
pub use walk::{Path, Step};
pub use window::Stream;

/// Lets generated source view its `Features` struct as an array without copying it.
#[doc(hidden)]
pub use bytemuck;
