//! Imports another library's model.

use std::sync::Arc;

use numpy::{PyArray2, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use trainer::cli::calls;
use trainer::{Error, ErrorKind, Form, ImportOptions, Imported, Origin, Purpose, Remark, Scaler};

use crate::model::{Compiled, Rows};
use crate::work::{Settings, exception, interruptible, warnings};

/// A model as its library saves it, and what surrounds it in Python.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Source {
    file: Vec<u8>,
    names: Option<Vec<String>>,
    classes: Option<Vec<String>>,
    scaler: Option<(Py<PyAny>, Option<bool>, bool)>,
    threshold: Option<(usize, f64)>,
    /// Whether it is known what XGBoost took as missing.
    knows_missing: bool,
}

/// `transform` takes a matrix with a row for each input, and whether to work in `float32`.
fn scaler((transform, takes_f32, feeds_histograms): (Py<PyAny>, Option<bool>, bool)) -> Scaler {
    let transform = move |columns: Vec<Vec<f64>>, in_f32| {
        let scaled = Python::attach(|python| {
            let raw = PyArray2::from_vec2(python, &columns)?;
            let scaled: PyReadonlyArray2<f64> =
                transform.bind(python).call1((raw, in_f32))?.extract()?;
            PyResult::Ok(scaled.as_array().outer_iter().map(|column| column.to_vec()).collect())
        });
        scaled.map_err(|cause| Error::new(ErrorKind::Data, format!("the scaler failed: {cause}")))
    };
    Scaler { transform: Arc::new(transform), takes_f32, feeds_histograms }
}

/// Gives the model and the warnings. `rows` guide the shrinking to a budget.
#[pyfunction]
pub fn convert(
    python: Python,
    source: Source,
    settings: Settings,
    rows: Option<Rows>,
) -> PyResult<(Compiled, Vec<String>)> {
    let (given, budget, keywords) = calls::import_options(&settings).map_err(exception)?;
    let options = ImportOptions {
        names: given.names.or(source.names),
        classes: given.classes.or(source.classes),
        scaler: source.scaler.map(scaler),
        threshold: source.threshold,
        ..given
    };
    let mut imported = interruptible(python, 1, || Imported::from_bytes(&source.file, &options))?;
    imported.remarks.retain(|remark| !(source.knows_missing && *remark == Remark::MissingNotSaved));
    let model = match (budget, rows) {
        (None, _) => imported.model.clone(),
        (Some(_), None) => {
            return Err(PyValueError::new_err("budget= needs rows to guide it; pass X"));
        }
        (Some(budget), Some(rows)) => {
            let (table, options) = rows.table(python)?;
            interruptible(python, 0, || {
                let schema = imported.model.schema();
                let data =
                    trainer::Dataset::from_table_for(schema, table, &options, Purpose::Score)?;
                Ok(imported.shrink(&data, budget, Form::Named)?.model)
            })?
        }
    };
    let command = Some(format!("treelet.convert({keywords})"));
    let origin = Origin { command, input: Some(imported.hash), score: None };
    Ok((Compiled { model, origin }, warnings(&imported.remarks)))
}
