//! Reads other libraries' tree models. Each reader makes an [`Ensemble`] through `assemble`.

mod assemble;
mod categories;
mod counts;
mod fields;
mod lightgbm;
mod markers;
mod onnx;
mod rounding;
mod scaler;
mod sklearn;
mod xgboost;

use infer::InputType;

use self::categories::OpenCategories;
pub use self::scaler::Scaler;
use self::scaler::WideThresholds;
use crate::model::ensemble::{Ensemble, LeafKind};
use crate::model::tree::{Scores, Tree};
use crate::model::{InputScale, Schema, TargetKind, Task};
use crate::support::error::{Error, ErrorKind, Result, error};
use crate::support::remark::Remark;
use crate::support::text::counted;
use crate::support::{limits, names};

/// What the source file does not say. An input is given by its name, or by its number from 1.
#[derive(Clone, Debug, Default)]
pub struct ImportOptions {
    /// The inputs' names.
    pub names: Option<Vec<String>>,
    /// The classes' names, in the order of their numbers.
    pub classes: Option<Vec<String>>,
    /// The name of the target's column.
    pub target: Option<String>,
    /// Inputs, each with the names of its categories in the order of their codes.
    pub categories: Vec<(String, Vec<String>)>,
    /// Categorical inputs that the table holds as their codes.
    pub codes: Vec<String>,
    /// In a LightGBM model, all the inputs that had pandas' category type.
    pub category_columns: Option<Vec<String>>,
    /// The spellings of a missing value, such as the number in XGBoost's `missing=`.
    pub missing: Option<Vec<String>>,
    /// The type that firmware passes in.
    pub input: InputType,
    /// What the library's inputs are multiplied by, to give those that firmware passes in.
    pub scales: Vec<InputScale>,
    /// What was done to the inputs before the library got them. It is folded into the thresholds.
    pub scaler: Option<Scaler>,
    /// One of two classes, by its number, and the least probability with which it is the answer.
    pub threshold: Option<(usize, f64)>,
}

/// A library whose models can be imported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Library {
    /// XGBoost's JSON.
    XgBoost,
    /// LightGBM's text.
    LightGbm,
    /// An ONNX-ML tree ensemble.
    Onnx,
    /// The JSON of `python/treelet_sklearn.py`.
    ScikitLearn,
}

impl Library {
    /// Its name as people write it.
    pub fn name(self) -> &'static str {
        match self {
            Self::XgBoost => "XGBoost",
            Self::LightGbm => "LightGBM",
            Self::Onnx => "ONNX",
            Self::ScikitLearn => "scikit-learn",
        }
    }

    /// Recognises a file by its contents, and names the usual ones that cannot be read.
    fn of(text: &[u8]) -> Result<Self> {
        let holds = |word: &str| memchr::memmem::find(text, word.as_bytes()).is_some();
        let problem = match text {
            [b'{', b'L' | b'i' | b'U' | b'$' | b'#', ..] | [b'b', b'i', b'n', b'f', ..] => {
                "this is XGBoost's binary form (UBJSON), which trainer does not read; save it with save_model(\"model.json\")"
            }
            [0x80, 2..=5, ..] => {
                "this is a Python pickle, which runs code when read; convert the model with python/treelet_sklearn.py, or save it in its library's own format"
            }
            _ if text.starts_with(&infer::tools::MAGIC) => {
                "this is already a treelet model; every command takes it as it is"
            }
            [b'{', ..] if holds("\"treelet-sklearn\"") => return Ok(Self::ScikitLearn),
            [b'{', ..] if holds("\"learner\"") => return Ok(Self::XgBoost),
            [b'{' | b'[', ..] => {
                "this JSON is no saved model that trainer knows; a dump lacks too much, so use the library's save_model"
            }
            _ if text.starts_with(b"tree") => return Ok(Self::LightGbm),
            [0x08, ..] => return Ok(Self::Onnx),
            _ => {
                "this is not XGBoost JSON, LightGBM text, ONNX, or the JSON of python/treelet_sklearn.py"
            }
        };
        Err(Error::new(ErrorKind::Unsupported, problem))
    }
}

/// A model that has been read from another library's file.
pub(crate) struct ForeignModel {
    pub ensemble: Ensemble,
    /// False for a classifier whose scores give the library's classes, but not its probabilities.
    pub probabilities: bool,
    pub remarks: Vec<Remark>,
    categories: OpenCategories,
    /// Inputs whose values have more digits than an `f32` holds.
    too_fine: Vec<usize>,
    wide_thresholds: WideThresholds,
    /// The number that the file says means missing.
    marker: Option<String>,
}

impl ForeignModel {
    fn new(ensemble: Ensemble) -> Self {
        Self {
            ensemble,
            probabilities: true,
            remarks: Vec::new(),
            categories: OpenCategories::default(),
            too_fine: Vec::new(),
            wide_thresholds: WideThresholds::default(),
            marker: None,
        }
    }
}

/// The model in a file's contents, and the library that saved it.
pub(crate) fn read(bytes: &[u8], options: &ImportOptions) -> Result<(ForeignModel, Library)> {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    let library = Library::of(text)?;
    let mut model = match library {
        Library::XgBoost => xgboost::read(text),
        Library::LightGbm => lightgbm::read(text),
        Library::Onnx => onnx::read(bytes),
        Library::ScikitLearn => sklearn::read(text),
    }?;
    options.apply(&mut model.ensemble.schema)?;
    let categories = std::mem::take(&mut model.categories);
    model.remarks.extend(categories.settle(&mut model.ensemble, options)?);
    let spellings: Vec<String> =
        options.missing.iter().flatten().cloned().chain(model.marker.take()).collect();
    if !spellings.is_empty() {
        markers::apply(&mut model.ensemble, &spellings, library)?;
    } else if library == Library::XgBoost {
        model.remarks.push(Remark::MissingNotSaved);
    }
    if let Some(scaler) = &options.scaler {
        scaler.fold(&mut model.ensemble, &model.wide_thresholds, library)?;
    }
    if let Some((class, probability)) = options.threshold {
        if !model.probabilities || model.ensemble.schema.classes().len() != 2 || class > 1 {
            return Err(error!(
                Unsupported,
                "a threshold needs a model of two classes with probabilities"
            ));
        }
        model.ensemble.answer_from(class, probability);
        // The threshold is now in the leaves, whose scores no longer give the library's probabilities.
        model.probabilities = false;
    }
    counts::apply(&mut model.ensemble, options)?;
    // Scaled thresholds have all their digits, whatever the table's values had.
    let too_fine = model.too_fine.iter().filter(|_| options.scaler.is_none());
    let columns = too_fine.filter_map(|&input| model.ensemble.schema.columns.get(input));
    model
        .remarks
        .extend(columns.map(|column| Remark::FinerThanF32 { column: column.name.clone() }));
    Ok((model, library))
}

impl ImportOptions {
    fn apply(&self, schema: &mut Schema) -> Result<()> {
        if let Some(names) = &self.names {
            name_inputs(schema, names)?;
        }
        if let Some(names) = &self.classes {
            match &mut schema.target.kind {
                TargetKind::Classes(classes) if classes.len() == names.len() => {
                    classes.clone_from(names);
                }
                TargetKind::Classes(_) | TargetKind::Value => {
                    return Err(error!(Data,
                        [Classes] " gives " (counted(names.len(), "name")) ", but the model has "
                        (counted(schema.classes().len(), "class"))
                    ));
                }
            }
            schema.named = true;
        }
        if let Some(target) = &self.target {
            schema.target.name.clone_from(target);
            schema.named = true;
        }
        Ok(())
    }
}

/// Numbered classes, as most libraries have them.
fn numbered_classes(count: usize) -> Result<TargetKind> {
    limits::CLASSES.check(count)?;
    Ok(TargetKind::numbered_classes(count))
}

/// A schema whose inputs are only numbered. It has names if the classes do.
fn schema(inputs: usize, kind: TargetKind) -> Result<Schema> {
    limits::COLUMNS.check(inputs)?;
    if inputs == 0 {
        return Err(damaged("it has no inputs"));
    }
    let named = match &kind {
        TargetKind::Classes(classes) => kind != numbered_classes(classes.len())?,
        TargetKind::Value => false,
    };
    Ok(Schema { named, ..Schema::unnamed(InputType::F32, inputs, kind) })
}

fn name_inputs(schema: &mut Schema, names: &[String]) -> Result<()> {
    if names.len() != schema.columns.len() {
        return Err(error!(
            Data,
            "there are {}, but the model has {}",
            counted(names.len(), "input name"),
            counted(schema.columns.len(), "input")
        ));
    }
    schema
        .columns
        .iter_mut()
        .zip(names::unique_names(names.iter().map(String::as_str)))
        .for_each(|(column, name)| column.name = name);
    schema.named = true;
    Ok(())
}

fn name_categories(schema: &mut Schema, input: usize, labels: Vec<String>) -> Result<()> {
    limits::CATEGORIES.check(labels.len())?;
    schema.named |= !labels.is_empty();
    schema
        .columns
        .get_mut(input)
        .ok_or_else(|| damaged("it names categories of an input that it does not have"))?
        .labels = labels;
    Ok(())
}

/// A class or a category that a library wrote as any JSON value.
fn label_of(value: &serde_json::Value) -> String {
    let number = || value.as_f64().map(names::of_number);
    value.as_str().map(str::to_owned).or_else(number).unwrap_or_else(|| value.to_string())
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    error!(Data, "the model is damaged: {cause}; save it again from its library")
}

/// Checks that the trees suit the schema and the kind of leaf.
fn ensemble(
    schema: Schema,
    leaf_kind: LeafKind,
    trees: Vec<Tree<Scores<f64>>>,
) -> Result<Ensemble> {
    let ensemble = Ensemble::new(schema, leaf_kind, trees);
    let per_round = ensemble.trees_per_round();
    let splits = ensemble.trees.iter().flat_map(Tree::splits);
    let last_input = splits.flat_map(|split| split.test.inputs()).max();
    let fault = if ensemble.trees.is_empty() || !ensemble.trees.len().is_multiple_of(per_round) {
        "its trees do not make whole rounds"
    } else if last_input >= Some(ensemble.schema.inputs()) {
        "a split tests an input that it does not have"
    } else if !leaves_match_target(&ensemble) {
        "its leaves do not match its classes"
    } else if ![0, per_round].contains(&ensemble.leaf_kind.bias().len()) {
        BAD_BIAS
    } else {
        return Ok(ensemble);
    };
    Err(damaged(fault))
}

const BAD_BIAS: &str = "its starting scores do not match its classes";

fn leaves_match_target(ensemble: &Ensemble) -> bool {
    let classes = ensemble.schema.classes().len();
    let mut leaves = ensemble.trees.iter().flat_map(Tree::leaves);
    let are_known = |leaf: &Scores<f64>| leaf.iter().all(|score| usize::from(score.0) < classes);
    let are_shares = |leaf: &Scores<f64>| {
        let total: f64 = leaf.iter().map(|share| share.1).sum();
        leaf.iter().all(|share| share.1 >= 0.0) && (total - 1.0).abs() < 1e-3
    };
    match &ensemble.leaf_kind {
        LeafKind::Shares => leaves.all(|leaf| are_known(leaf) && are_shares(leaf)),
        LeafKind::ClassLogits => classes > 1 && leaves.all(are_known),
        LeafKind::Scalar { unit, .. } => {
            let target_holds = match unit.task() {
                Task::Classify => classes > 1,
                Task::Regress => ensemble.schema.task() == Task::Regress,
            };
            target_holds && leaves.all(|leaf| leaf.len() == 1)
        }
    }
}
