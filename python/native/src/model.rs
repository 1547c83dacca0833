//! A compiled model. Every answer comes from its bytes.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use trainer::cli::calls;
use trainer::{
    DataOptions, Dataset, InputHash, MatrixRunner, Origin, Picture, PlotOptions, Prediction,
    Purpose, Runner, Shape, Table, files,
};

use crate::columns::{Cells, Columns, table_with};
use crate::work::{Settings, exception, interruptible, warnings};

/// Fewer rows than this are answered on the caller's thread, since the library would not share them out.
const FEW_ROWS: usize = 256;

/// Rows to run a model on.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Rows<'py> {
    inputs: Columns<'py>,
    target: Option<(PyBackedStr, Cells<'py>)>,
    groups: Option<(PyBackedStr, Cells<'py>)>,
    /// The place of each of the model's inputs, unless they are to be found by name.
    places: Option<Vec<usize>>,
}

impl Rows<'_> {
    pub fn table(self, python: Python) -> PyResult<(Table, DataOptions)> {
        let (table, [target, group]) = table_with(python, self.inputs, [self.target, self.groups])?;
        let name = |place: usize| table.names().get(place).cloned();
        let features = self.places.into_iter().flatten().filter_map(name).collect();
        Ok((table, DataOptions { target, group, features, ..DataOptions::default() }))
    }
}

/// An [`Origin`] as a pickle holds it: the command, the hash of the data or of the file, and the score.
type Pickled = (Option<String>, Option<u64>, Option<u64>, Option<String>);
/// A result, and the warnings that came with it.
type Warned<T> = (T, Vec<String>);
type Answers<'py, T> = PyResult<Warned<Bound<'py, PyArray1<T>>>>;

/// What a model is asked about.
#[derive(FromPyObject)]
enum Input<'py> {
    /// For a model that takes one.
    Matrix(PyReadonlyArray2<'py, f32>),
    Table(Rows<'py>),
}

fn run<T: Send>(
    python: Python,
    threads: usize,
    is_quick: bool,
    work: impl FnOnce() -> trainer::Result<T> + Send,
) -> PyResult<T> {
    if is_quick {
        python.detach(work).map_err(exception)
    } else {
        interruptible(python, threads, work)
    }
}

/// `kind` names the results, in case there are none.
fn array<'py, T, N: numpy::Element>(
    python: Python<'py>,
    (results, warnings): Warned<Option<Vec<T>>>,
    kind: &str,
    number: impl Fn(T) -> N,
) -> Answers<'py, N> {
    let results =
        results.ok_or_else(|| PyValueError::new_err(format!("the model has no {kind}")))?;
    Ok((Vec::from_iter(results.into_iter().map(number)).into_pyarray(python), warnings))
}

#[pyclass(frozen, module = "treelet._native")]
pub struct Compiled {
    pub model: trainer::Compiled,
    pub origin: Origin,
}

impl Compiled {
    fn on_table<T: Send>(
        &self,
        python: Python,
        rows: Rows,
        purpose: Purpose,
        threads: usize,
        answer: impl FnOnce(&Runner, &Dataset) -> trainer::Result<T> + Send,
    ) -> PyResult<Warned<T>> {
        let (table, options) = rows.table(python)?;
        let schema = self.model.schema();
        let is_quick =
            purpose == Purpose::Predict && schema.window.is_none() && table.rows() < FEW_ROWS;
        let work = || {
            let data = Dataset::from_table_for(schema, table, &options, purpose)?;
            Ok((answer(&self.model.on(&data)?, &data)?, warnings(data.remarks())))
        };
        run(python, threads, is_quick, work)
    }

    /// The results are `None` if the model gives none of that kind.
    fn answers<T: Send>(
        &self,
        python: Python,
        input: Input,
        threads: usize,
        of_table: impl FnOnce(&Runner) -> Option<Vec<T>> + Send,
        of_matrix: impl FnOnce(&MatrixRunner) -> Option<Vec<T>> + Send,
    ) -> PyResult<Warned<Option<Vec<T>>>> {
        let matrix = match input {
            Input::Matrix(matrix) => matrix,
            Input::Table(rows) => {
                return self
                    .on_table(python, rows, Purpose::Predict, threads, |it, _| Ok(of_table(it)));
            }
        };
        let runner = self.model.on_matrix(matrix.as_slice()?);
        let runner = runner.ok_or_else(|| PyValueError::new_err("the model needs a table"))?;
        let is_quick = matrix.as_array().nrows() < FEW_ROWS;
        run(python, threads, is_quick, || {
            Ok((of_matrix(&runner), warnings(runner.remark().as_slice())))
        })
    }

    fn draw(&self, kind: Picture, tree: usize, depth: Option<usize>) -> PyResult<Vec<u8>> {
        self.model
            .plot(kind, &PlotOptions { tree, depth, ..PlotOptions::default() })
            .map_err(exception)
    }
}

#[pymethods]
impl Compiled {
    #[new]
    fn new(bytes: &[u8], origin: Pickled) -> PyResult<Self> {
        let (command, data, file, score) = origin;
        let input = data.map(InputHash::Data).or(file.map(InputHash::File));
        let model = trainer::Compiled::from_bytes(bytes.to_vec()).map_err(exception)?;
        Ok(Self { model, origin: Origin { command, input, score } })
    }

    fn __getnewargs__(&self) -> (&[u8], Pickled) {
        let Origin { command, input, score } = self.origin.clone();
        let (data, file) = match input {
            Some(InputHash::Data(hash)) => (Some(hash), None),
            Some(InputHash::File(hash)) => (None, Some(hash)),
            None => (None, None),
        };
        (self.model.bytes(), (command, data, file, score))
    }

    #[staticmethod]
    fn open(path: PathBuf) -> PyResult<Self> {
        let model = trainer::Compiled::open(path).map_err(exception)?;
        let origin = Origin { input: Some(InputHash::of_file(model.bytes())), ..Origin::default() };
        Ok(Self { model, origin })
    }

    fn bytes(&self) -> &[u8] {
        self.model.bytes()
    }

    fn facts(&self) -> String {
        calls::facts(&self.model)
    }

    fn json(&self) -> String {
        calls::json(&self.model).to_string()
    }

    fn rules(&self) -> PyResult<Vec<Vec<String>>> {
        (0..Shape::of(&self.model).trees)
            .map(|tree| self.model.rules(tree).map_err(exception))
            .collect()
    }

    /// Each input's place among the columns that the model was trained on.
    fn places(&self) -> Vec<usize> {
        self.model.schema().columns.iter().map(|column| column.position).collect()
    }

    fn class_numbers(&self, labels: Vec<String>) -> Vec<Option<usize>> {
        self.model.schema().class_numbers(&labels)
    }

    fn takes_matrix(&self) -> bool {
        self.model.takes_matrix()
    }

    /// Each answer's class by its number, or its value.
    fn predict<'py>(&self, python: Python<'py>, input: Input, threads: usize) -> Answers<'py, f64> {
        let number = |answer| match answer {
            Prediction::Class(class) => class as f64,
            Prediction::Value(value) => value.into(),
        };
        let answers =
            self.answers(python, input, threads, |it| Some(it.predict()), |it| it.predict().ok())?;
        array(python, answers, "answers", number)
    }

    fn probabilities<'py>(
        &self,
        python: Python<'py>,
        input: Input,
        threads: usize,
    ) -> Answers<'py, f32> {
        let shares = self.answers(
            python,
            input,
            threads,
            |it| it.all_probabilities(),
            |it| it.probabilities().ok(),
        )?;
        array(python, shares, "probabilities", std::convert::identity)
    }

    fn scores<'py>(&self, python: Python<'py>, input: Input, threads: usize) -> Answers<'py, i64> {
        let scores = self.answers(
            python,
            input,
            threads,
            |it| it.all_scores().map(Vec::from),
            |it| it.scores(),
        )?;
        array(python, scores, "scores for anomalies", |score| score.value.into())
    }

    /// The first and the last row of each window.
    fn spans<'py>(&self, python: Python<'py>, rows: Rows, threads: usize) -> Answers<'py, i64> {
        let ends = self.on_table(python, rows, Purpose::Predict, threads, |_, data| {
            let ends = data.spans().iter().flat_map(|span| [span.first, span.last]);
            Ok(data.schema().window.is_some().then(|| ends.collect()))
        })?;
        array(python, ends, "windows", |row| row as i64)
    }

    fn evaluate(&self, python: Python, rows: Rows, threads: usize) -> PyResult<Warned<f64>> {
        self.on_table(python, rows, Purpose::Score, threads, |runner, _| {
            Ok(runner.evaluate()?.score)
        })
    }

    fn save(&self, python: Python, paths: Vec<PathBuf>, settings: Settings) -> PyResult<()> {
        interruptible(python, 1, || calls::save(&self.model, &self.origin, &paths, &settings))
    }

    fn svg(&self, tree: usize, depth: Option<usize>) -> PyResult<String> {
        Ok(String::from_utf8(self.draw(Picture::Svg, tree, depth)?)?)
    }

    fn plot(&self, path: PathBuf, tree: usize, depth: Option<usize>) -> PyResult<()> {
        let picture = self.draw(Picture::of(&path).map_err(exception)?, tree, depth)?;
        files::write(&path, &picture).map_err(exception)
    }
}
