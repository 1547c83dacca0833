//! What every layer needs: errors, remarks, limits, random numbers, files, progress and vector instructions.

pub mod error;
pub mod files;
pub(crate) mod folders;
pub mod hash;
pub mod interrupt;
pub mod limits;
pub mod message;
pub mod names;
pub mod progress;
pub mod random;
pub mod remark;
pub(crate) mod simd;
pub mod text;
