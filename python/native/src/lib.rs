//! `treelet._native`, which passes Python's arrays and settings to the library, and its results back.
//! `treelet/_native.pyi` gives its types.

mod columns;
mod convert;
mod fit;
mod model;
mod work;

use pyo3::prelude::*;

/// Runs the `trainer` program, and gives its exit code.
#[pyfunction]
fn run_program(python: Python, arguments: Vec<std::ffi::OsString>) -> u8 {
    python.detach(|| trainer::cli::run(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::{convert::convert, fit::fit, model::Compiled, run_program};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
