//! A model as the bytes that the device gets. Every answer here comes from `infer` reading them.

use std::path::Path;

use infer::format::{File, Trees};
use infer::window::Votes;
use infer::{CLASSES_PER_PASS, InputType, Model, Prediction, Step};
use rayon::prelude::*;

use crate::compile::{self, Program};
use crate::dataset::{Dataset, MISSING};
use crate::error::{Result, bad_data};
use crate::files;
use crate::schema::{Schema, float_of};
use crate::tree::{Split, Test, Tree};

/// The form in which a model goes onto the device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// A `.bin` file with its names.
    #[default]
    Named,
    /// A `.bin` file without them.
    Stripped,
    /// The tables in generated Rust or C.
    Source,
}

impl Form {
    pub(crate) fn size(self, model: &Model) -> usize {
        match self {
            Self::Named => model.size(),
            Self::Stripped => stripped(model).len(),
            Self::Source => compile::table_bytes(model.file()),
        }
    }
}

fn stripped(model: &Model) -> Vec<u8> {
    compile::seal(&File { names: &[], ..*model.file() })
}

/// A checked model file.
#[derive(Clone, Debug)]
pub struct Compiled {
    bytes: Vec<u8>,
    pub(crate) program: Program,
}

impl Compiled {
    /// Checks a model file's contents.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        let model = Model::from_bytes(&bytes).map_err(|error| match error {
            infer::Error::Version(_) => {
                bad_data!("{error}; use the release that wrote it, or a newer one")
            }
            infer::Error::NotAModel => bad_data!(
                "{error}; `trainer build` and `trainer import` write one with -o model.bin"
            ),
            _ => bad_data!("{error}; copy or build it again"),
        })?;
        Ok(Self { program: compile::decode(&model)?, bytes })
    }

    /// Reads and checks a model file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_bytes(files::read_model(path.as_ref())?)
            .map_err(|error| error.in_file(path.as_ref()))
    }

    /// The file's contents.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The file's contents without names.
    pub fn stripped_bytes(&self) -> Vec<u8> {
        stripped(&self.model())
    }

    /// The model as firmware loads it. Each call checks the bytes again.
    pub fn model(&self) -> Model<'_> {
        Model::from_bytes(&self.bytes).expect("the bytes were checked when this was made")
    }

    /// The inputs and the target.
    pub fn schema(&self) -> &Schema {
        &self.program.schema
    }

    /// Whether it splits on categories whose names it lacks, and so must be given their codes.
    pub fn takes_codes(&self) -> bool {
        let unnamed = |split: &Split| matches!(split.test, Test::Set { input, .. } if self.schema().categories(input).is_empty());
        self.program.trees.iter().flat_map(Tree::splits).any(unnamed)
    }

    /// Whether it can give each class's probability.
    pub fn has_probabilities(&self) -> bool {
        self.program.probabilities
    }

    /// Bytes of flash that the model's data takes.
    pub fn size(&self, form: Form) -> usize {
        form.size(&self.model())
    }

    /// For a model of windows, the bytes of RAM that its stream takes on a 32-bit device.
    pub fn stream_bytes(&self) -> Option<usize> {
        let schema = self.schema();
        let window = schema.window.as_ref()?;
        let value = match schema.input {
            InputType::U8 => 1,
            InputType::I16 => 2,
            InputType::F32 | InputType::I32 => 4,
        };
        let votes = if window.vote > 1 { size_of::<Votes>() } else { 0 };
        // Besides the samples: their count, where the ring ends, and the samples to wait.
        Some(
            (value * window.length * schema.columns.len() + 12).next_multiple_of(4)
                + votes.next_multiple_of(4),
        )
    }

    /// Readies the model to answer for rows that were read with its schema.
    pub fn on<'a>(&'a self, data: &'a Dataset) -> Result<Runner<'a>> {
        let (own, other) = (self.schema(), data.schema());
        let columns = match (&own.window, &other.window) {
            (None, None) => Some((0..own.inputs()).collect()),
            (Some(own), Some(other)) => own
                .features
                .iter()
                .map(|wanted| other.features.iter().position(|feature| feature == wanted))
                .collect(),
            _ => None,
        };
        let columns = columns.filter(|_| own.input == other.input && own.columns == other.columns);
        let columns = columns.ok_or_else(|| {
            bad_data!("these rows were read for another model; read them with Dataset::read_for")
        })?;
        Ok(Runner { compiled: self, trees: self.model().file().trees, data, columns })
    }
}

/// A model together with rows to run it on.
pub struct Runner<'a> {
    pub(crate) compiled: &'a Compiled,
    trees: Trees<'a>,
    pub(crate) data: &'a Dataset,
    /// For each of the trees' inputs, its column in the data.
    columns: Vec<usize>,
}

/// Evaluates `$body` with `$values` as the row that firmware would pass. Every integer type
/// reads alike, so `i32` stands for them all.
macro_rules! with_row {
    ($runner:expr, $row:expr, |$values:ident| $body:expr) => {{
        let keys =
            $runner.columns.iter().map(|&column| (column, $runner.data.columns[column][$row]));
        if $runner.trees.header.input == InputType::F32 {
            let $values: Vec<f32> = keys
                .map(|(column, key)| match key {
                    MISSING => f32::NAN,
                    code if $runner.data.is_categorical(column) => code as f32,
                    key => float_of(key),
                })
                .collect();
            $body
        } else {
            let $values: Vec<i32> = keys.map(|(_, key)| key).collect();
            $body
        }
    }};
}

impl Runner<'_> {
    fn predict_row(&self, row: usize) -> Prediction {
        with_row!(self, row, |values| match self.trees.header.classes {
            0 => Prediction::Value(self.trees.value(&values)),
            _ => Prediction::Class(self.trees.class::<_, CLASSES_PER_PASS>(&values)),
        })
    }

    /// The answer for every row. Windows vote as they do in a stream.
    pub fn predict(&self) -> Vec<Prediction> {
        self.predict_rows(&self.data.all_rows())
    }

    pub(crate) fn predict_rows(&self, rows: &[u32]) -> Vec<Prediction> {
        let mut answers: Vec<Prediction> =
            rows.par_iter().with_min_len(256).map(|&row| self.predict_row(row as usize)).collect();
        if let Some(window) = &self.compiled.schema().window {
            let mut votes = Votes::new();
            for (index, answer) in answers.iter_mut().enumerate() {
                if self.data.spans()[rows[index] as usize].fresh
                    || index > 0 && rows[index - 1] + 1 != rows[index]
                {
                    votes = Votes::new();
                }
                if let Prediction::Class(class) = answer {
                    *class = votes.add(*class, window.vote);
                }
            }
        }
        answers
    }

    /// Each class's probability for a row, if the model has them.
    pub fn probabilities(&self, row: usize) -> Option<Vec<f32>> {
        self.trees.header.probabilities.then(|| {
            let mut out = vec![0.0; self.trees.header.classes as usize];
            with_row!(self, row, |values| self.trees.probabilities(&values, &mut out));
            out
        })
    }

    /// For each tree, the nodes that a row passes, from the root to its leaf.
    pub(crate) fn paths(&self, row: usize) -> Vec<Vec<usize>> {
        let trees = &self.compiled.program.trees;
        let mut paths = vec![vec![0]; trees.len()];
        let follow = |step: Step| {
            let path = &mut paths[step.tree as usize];
            path.extend(
                trees[step.tree as usize]
                    .children(path[path.len() - 1])
                    .map(|children| children[usize::from(step.right)]),
            );
        };
        with_row!(self, row, |values| self.trees.path(&values).for_each(follow));
        paths
    }

    /// Whether a row lacks one of the trees' inputs.
    pub(crate) fn is_missing(&self, input: usize, row: usize) -> bool {
        self.data.columns[self.columns[input]][row] == MISSING
    }
}
