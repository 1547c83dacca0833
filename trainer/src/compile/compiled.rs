//! A model as the bytes that the device gets.

use std::path::Path;
use std::sync::Arc;

use infer::Model;
use infer::tools::File;

use super::{Precision, Program, compile, decode, file, names};
use crate::model::detector::Detector;
use crate::model::ensemble::Ensemble;
use crate::model::stream::StreamLayout;
use crate::model::tree::{Split, Test, Tree};
use crate::model::{Column, Schema};
use crate::support::error::{Error, Result};
use crate::support::files;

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
            Self::Source => file::table_bytes(&model.file()),
        }
    }
}

fn stripped(model: &Model) -> Vec<u8> {
    file::write(&File { names: &[], ..model.file() })
}

self_cell::self_cell!(
    /// A file's bytes with `infer`'s view of them, so that they are checked only once.
    struct Loaded {
        owner: Vec<u8>,
        #[covariant]
        dependent: Model,
    }
    impl {Debug}
);

/// A checked model file.
#[derive(Clone, Debug)]
pub struct Compiled {
    loaded: Arc<Loaded>,
    pub(crate) program: Program,
    /// The program's, with the class of its detector.
    schema: Schema,
}

impl Compiled {
    /// Checks a model file's contents.
    #[expect(clippy::wildcard_enum_match_arm, reason = "every other refusal is of damage")]
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        let loaded =
            Loaded::try_new(bytes, |bytes| Model::from_bytes(bytes)).map_err(
                |cause| match cause {
                    infer::Error::NotAModel => Error::from(cause),
                    infer::Error::Version(_) | infer::Error::Section(_) => Error::from(cause)
                        .advise("use the release that wrote it, or a newer one".into()),
                    _ => Error::from(cause).advise("copy or build it again".into()),
                },
            )?;
        let program = decode::decode(loaded.borrow_dependent())?;
        Ok(Self { schema: program.whole_schema(), program, loaded: Arc::new(loaded) })
    }

    pub(crate) fn of(
        ensemble: &Ensemble,
        precision: Precision,
        probabilities: bool,
    ) -> Result<Self> {
        Self::from_bytes(compile(ensemble, precision, probabilities)?)
    }

    /// The same model, which also remembers each column's training range.
    pub(crate) fn with_ranges(&self, ranges: &[Option<[f32; 2]>]) -> Result<Self> {
        let mut schema = self.schema().clone();
        let of_numbers =
            |(column, range): (&Column, &Option<_>)| range.filter(|_| column.labels.is_empty());
        schema.ranges = schema.columns.iter().zip(ranges).map(of_numbers).collect();
        Self::from_bytes(file::write(&File {
            names: &names::write(&schema),
            ..self.model().file()
        }))
    }

    /// Reads and checks a model file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_bytes(files::read_model(path.as_ref())?)
            .map_err(|error| error.in_file(path.as_ref()))
    }

    /// The file's contents.
    pub fn bytes(&self) -> &[u8] {
        self.loaded.borrow_owner()
    }

    /// The file's contents without names.
    pub fn stripped_bytes(&self) -> Vec<u8> {
        stripped(&self.model())
    }

    /// The model as firmware loads it.
    pub fn model(&self) -> Model<'_> {
        *self.loaded.borrow_dependent()
    }

    /// The inputs and the target.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The score above which a row is `anomaly` or `unknown`, and the share of familiar rows that it was set to
    /// leave above it.
    pub fn threshold(&self) -> Option<(u32, f64)> {
        self.program.detector.as_ref().map(|it| (it.threshold, 1.0 / f64::from(it.period.max(1))))
    }

    /// Whether it splits on categories whose names it lacks, and so must be given their codes.
    pub fn takes_codes(&self) -> bool {
        let unnamed = |split: &Split| matches!(split.test, Test::Set { input, .. } if self.schema().categories(input).is_empty());
        let has_categories = self.program.detector.as_ref().is_some_and(Detector::has_categories);
        self.program.splits().any(unnamed) || has_categories && !self.schema.named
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
    pub fn stream_bytes(&self, form: Form) -> Option<usize> {
        let layout = StreamLayout::of(self.schema(), self.schema().window.as_ref()?);
        Some(if form == Form::Source { layout.bytes() } else { layout.loaded_bytes() })
    }
}

/// How large a model is.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Shape {
    /// Its trees.
    pub trees: usize,
    /// The leaves of them all.
    pub leaves: usize,
    /// The most splits from a root to a leaf. A many-way split counts once.
    pub depth: usize,
    /// The stumps in all its sloped leaves.
    pub stumps: usize,
    /// The regions that say how far a row is from the training rows.
    pub regions: usize,
    /// The most comparisons and terms in one prediction.
    pub max_steps: u32,
}

impl Shape {
    /// Measures a model.
    pub fn of(model: &Compiled) -> Self {
        let trees = &model.program.trees;
        Self {
            trees: trees.len(),
            leaves: trees.iter().map(|tree| tree.leaf_counts()[0]).fold(0, usize::saturating_add),
            depth: trees.iter().map(Tree::depth).max().unwrap_or(0),
            stumps: model.program.slopes.as_ref().map_or(0, |it| it.leaves.len() * it.stumps()),
            regions: model.program.detector.as_ref().map_or(0, |it| it.regions.len()),
            max_steps: model.model().max_steps(),
        }
    }
}
