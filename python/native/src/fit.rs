//! Learns a model.

use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use trainer::cli::calls::{Trained, Training};
use trainer::{DataOptions, Language, Table};

use crate::columns::{Cells, Columns, table_with};
use crate::model::Compiled;
use crate::work::{Settings, exception, interruptible, warnings};

/// What `fit` is given besides its settings.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Data<'py> {
    inputs: Columns<'py>,
    target: Option<(PyBackedStr, Cells<'py>)>,
    groups: Option<(PyBackedStr, Cells<'py>)>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
}

/// As in scikit-learn, every column is an input, unless it holds dates or has been given another role.
/// A log has its time and its recordings among its columns, so there the library tells which are channels.
fn take_all_as_inputs(
    options: &mut DataOptions,
    table: &Table,
    is_date: &[bool],
) -> trainer::Result<()> {
    if options.window.is_some() || options.like.is_some() || !options.features.is_empty() {
        return Ok(());
    }
    let others = options.ignore.iter().chain(&options.group).chain(&options.time);
    let others = table.find_all(&Vec::from_iter(others.cloned()))?;
    let inputs = (0..is_date.len()).filter(|index| !is_date[*index] && !others.contains(index));
    options.features = inputs.map(|index| table.names()[index].clone()).collect();
    Ok(())
}

/// Gives the model, its summary, that as JSON, and the warnings.
#[pyfunction]
pub fn fit(
    python: Python,
    caller: &str,
    data: Data,
    settings: Settings,
    form: Option<&str>,
    threads: usize,
) -> PyResult<(Compiled, String, String, Vec<String>)> {
    let language = |form: &str| {
        Language::of(format!("model.{form}").as_ref())
            .map_err(|_| PyValueError::new_err(r#"form= takes "bin", "rs", "h" or "zip""#))
    };
    let form = form.map(language).transpose()?;
    let mut training = Training::new(caller, &settings, form).map_err(exception)?;
    let is_date = Vec::from_iter(data.inputs.iter().map(|it| matches!(it.1, Cells::Text(_))));
    let (table, [target, groups]) = table_with(python, data.inputs, [data.target, data.groups])?;

    let options = training.data_options();
    if groups.is_some() && options.group.is_some() {
        return Err(PyValueError::new_err("group= and groups= each give the groups; pass one"));
    }
    options.target = target;
    options.group = options.group.take().or(groups);
    options.sample_weights = data.weights.map(|weights| weights.as_array().to_vec());
    take_all_as_inputs(options, &table, &is_date).map_err(exception)?;

    let Trained { model, origin, summary, json, remarks } =
        interruptible(python, threads, || training.run(table))?;
    Ok((Compiled { model, origin }, summary, json.to_string(), warnings(&remarks)))
}
