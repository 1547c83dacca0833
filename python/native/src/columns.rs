//! Makes a table of Python's columns.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use trainer::{Table, Values};

use crate::work::exception;

/// One column, as `treelet/_columns.py` gives it.
#[derive(FromPyObject)]
pub enum Cells<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    /// Each row's code, and the labels.
    Codes(PyReadonlyArray1<'py, i64>, Vec<PyBackedStr>),
    /// Dates and times.
    Text(Vec<PyBackedStr>),
}

/// Each column's name, which may be empty, and its cells.
pub type Columns<'py> = Vec<(PyBackedStr, Cells<'py>)>;

impl Cells<'_> {
    fn texts(&self) -> Vec<&str> {
        match self {
            Self::Numbers(_) => Vec::new(),
            Self::Codes(_, texts) | Self::Text(texts) => texts.iter().map(AsRef::as_ref).collect(),
        }
    }
}

pub fn table(python: Python, columns: &Columns) -> PyResult<Table> {
    let texts = Vec::from_iter(columns.iter().map(|(_, cells)| cells.texts()));
    let mut named = Vec::with_capacity(columns.len());
    for ((name, cells), labels) in columns.iter().zip(&texts) {
        let values = match cells {
            Cells::Numbers(numbers) => Values::Numbers(numbers.as_slice()?),
            Cells::Codes(codes, _) => Values::Codes { codes: codes.as_slice()?, labels },
            Cells::Text(_) => Values::Text(labels),
        };
        named.push((name.as_ref(), values));
    }
    python.detach(|| Table::from_columns(&named)).map_err(exception)
}

/// Adds the target and the groups after the inputs, where there are any, and gives the name of each.
pub fn table_with<'py>(
    python: Python,
    mut inputs: Columns<'py>,
    further: [Option<(PyBackedStr, Cells<'py>)>; 2],
) -> PyResult<(Table, [Option<String>; 2])> {
    let places = further.map(|column| {
        inputs.push(column?);
        Some(inputs.len() - 1)
    });
    let table = table(python, &inputs)?;
    let names = places.map(|place| Some(table.names()[place?].clone()));
    Ok((table, names))
}
