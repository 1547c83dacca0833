//! Runs the library for Python: without the GIL, until Ctrl-C, and with errors and remarks in its terms.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use trainer::cli::calls::keyword;
use trainer::{ErrorKind, Remark};

/// Each setting's name and value. A switch has none.
pub type Settings = Vec<(String, Option<String>)>;

pub fn exception(error: trainer::Error) -> PyErr {
    let text = error.message().spelled(keyword);
    if let ErrorKind::Io(kind) = error.kind() {
        return std::io::Error::new(kind, text).into();
    }
    PyValueError::new_err(text)
}

/// Works on so many threads, or with 0 on all. A signal's exception, such as Ctrl-C's, ends it.
pub fn interruptible<T: Send>(
    python: Python,
    threads: usize,
    work: impl FnOnce() -> trainer::Result<T> + Send,
) -> PyResult<T> {
    let mut signalled = Ok(());
    let outcome = python.detach(|| {
        trainer::interruptible(threads, work, || {
            signalled = Python::attach(|python| python.check_signals());
            signalled.is_err()
        })
    });
    signalled?;
    outcome.and_then(|done| done.expect("only a signal stops the work")).map_err(exception)
}

/// The remarks that call for a warning. The others only say what went as asked.
pub fn warnings(remarks: &[Remark]) -> Vec<String> {
    let is_routine = |remark: &&Remark| {
        matches!(
            remark,
            Remark::CutIntoWindows { .. }
                | Remark::CutIntoEvents { .. }
                | Remark::WindowsSpanLabels { .. }
                | Remark::SplitByRecording
                | Remark::RangesNotStored
        )
    };
    remarks.iter().filter(|it| !is_routine(it)).map(|it| it.message().spelled(keyword)).collect()
}
