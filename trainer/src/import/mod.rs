//! Reads other libraries' tree models. Each reader makes an [`Ensemble`] through `assemble`.

mod assemble;
mod lightgbm;
mod onnx;
mod onnx_proto;
mod shrink;
mod sklearn;
mod xgboost;

use std::path::Path;

use infer::InputType;
pub use shrink::Shrunk;

use crate::compile::{Precision, compile};
use crate::compiled::Compiled;
use crate::ensemble::{Ensemble, Output};
use crate::error::{Error, Result, bad_data};
use crate::limits;
use crate::schema::Schema;
use crate::table::label;
use crate::text::counted;
use crate::tree::{Scores, Tree};

/// Names that the source file lacks.
#[derive(Clone, Debug, Default)]
pub struct ImportOptions {
    /// The inputs' names.
    pub names: Option<Vec<String>>,
    /// The classes' names, in the order of their numbers.
    pub classes: Option<Vec<String>>,
    /// The name of the target's column.
    pub target: Option<String>,
}

/// Another library's model.
#[derive(Clone, Debug)]
pub struct Imported {
    /// The model, at a precision that gives the library's own answers.
    pub model: Compiled,
    /// The format that was recognised.
    pub format: &'static str,
    ensemble: Ensemble,
}

/// Reads XGBoost JSON, LightGBM text, an ONNX-ML tree ensemble, or our JSON for scikit-learn.
pub fn import(path: impl AsRef<Path>, options: &ImportOptions) -> Result<Imported> {
    let bytes = crate::files::read_model(path.as_ref())?;
    Imported::from_bytes(&bytes, options).map_err(|error| error.in_file(path.as_ref()))
}

impl Imported {
    /// Like [`import`], for a file's contents.
    pub fn from_bytes(bytes: &[u8], options: &ImportOptions) -> Result<Self> {
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
        let holds = |word: &str| memchr::memmem::find(text, word.as_bytes()).is_some();
        let (format, mut ensemble) = match text {
            [b'{', b'L' | b'i' | b'U' | b'$' | b'#', ..] | [b'b', b'i', b'n', b'f', ..] => {
                return Err(bad_data!(
                    "this is XGBoost's binary form (UBJSON), which trainer does not read; save it with save_model(\"model.json\")"
                ));
            }
            [0x80, 2..=5, ..] => {
                return Err(bad_data!(
                    "this is a Python pickle, which runs code when read; convert the model with python/treelet_sklearn.py, or save it in its library's own format"
                ));
            }
            _ if text.starts_with(&infer::format::MAGIC) => {
                return Err(bad_data!(
                    "this is already a treelet model; every command takes it as it is"
                ));
            }
            [b'{', ..] if holds("\"treelet-sklearn\"") => ("scikit-learn", sklearn::read(text)?),
            [b'{', ..] if holds("\"learner\"") => ("XGBoost", xgboost::read(text)?),
            [b'{' | b'[', ..] => {
                return Err(bad_data!(
                    "this JSON is no saved model that trainer knows; a dump lacks too much, so use the library's save_model"
                ));
            }
            _ if text.starts_with(b"tree") => ("LightGBM", lightgbm::read(text)?),
            [0x08, ..] => ("ONNX", onnx::read(bytes)?),
            _ => {
                return Err(bad_data!(
                    "this is not XGBoost JSON, LightGBM text, ONNX, or the JSON of python/treelet_sklearn.py"
                ));
            }
        };
        let schema = &mut ensemble.schema;
        if let Some(names) = &options.names {
            name_inputs(schema, names)?;
        }
        if let Some(classes) = &options.classes {
            if classes.len() != schema.classes().len() {
                return Err(bad_data!(
                    "--classes gives {}, but the model has {}",
                    counted(classes.len(), "name"),
                    counted(schema.classes().len(), "class")
                ));
            }
            (schema.target.labels, schema.named) = (classes.clone(), true);
        }
        if let Some(target) = &options.target {
            (schema.target.name, schema.named) = (target.clone(), true);
        }
        Ok(Self {
            model: Compiled::from_bytes(compile(&ensemble, Precision::Faithful, true)?)?,
            format,
            ensemble,
        })
    }
}

fn schema(inputs: usize, classes: usize) -> Result<Schema> {
    limits::COLUMNS.check(inputs)?;
    limits::CLASSES.check(classes)?;
    if inputs == 0 {
        Err(damaged("it has no inputs"))
    } else {
        Ok(Schema::unnamed(InputType::F32, inputs, classes))
    }
}

fn name_inputs(schema: &mut Schema, names: &[String]) -> Result<()> {
    if names.len() != schema.columns.len() {
        return Err(bad_data!(
            "there are {}, but the model has {}",
            counted(names.len(), "input name"),
            counted(schema.columns.len(), "input")
        ));
    }
    schema
        .columns
        .iter_mut()
        .zip(label::unique_names(names.iter().map(String::as_str)))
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
    match value {
        serde_json::Value::String(text) => text.clone(),
        other => other.as_f64().map_or_else(|| other.to_string(), label::of_number),
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    bad_data!("the model is damaged: {cause}; save it again from its library")
}

/// Checks that the trees suit the schema and the output.
fn ensemble(
    schema: Schema,
    output: Output,
    trees: Vec<Tree<Scores<f64>>>,
    bias: Vec<f64>,
) -> Result<Ensemble> {
    let ensemble = Ensemble { schema, output, trees, bias, scales: Vec::new() };
    let (classes, round) = (ensemble.schema.classes().len(), ensemble.round());
    let leaf_holds = |leaf: &Scores<f64>| match output {
        Output::Shares => {
            leaf.iter().all(|share| share.1 >= 0.0 && usize::from(share.0) < classes)
                && (leaf.iter().map(|share| share.1).sum::<f64>() - 1.0).abs() < 1e-3
        }
        Output::Logits => leaf.iter().all(|score| usize::from(score.0) < classes),
        _ => leaf.len() == 1,
    };
    let fault = if ensemble.trees.is_empty() || !ensemble.trees.len().is_multiple_of(round) {
        "its trees do not make whole rounds"
    } else if ensemble
        .trees
        .iter()
        .flat_map(Tree::splits)
        .flat_map(|split| split.test.inputs())
        .any(|input| input >= ensemble.schema.inputs())
    {
        "a split tests an input that it does not have"
    } else if !ensemble.trees.iter().flat_map(Tree::leaves).all(leaf_holds)
        || matches!(output, Output::Value | Output::LogValue) != (classes == 0)
        || classes == 1 && output != Output::Shares
    {
        "its leaves do not match its classes"
    } else if !ensemble.bias.is_empty()
        && (ensemble.bias.len() != round || matches!(output, Output::Shares | Output::Logits))
    {
        "its starting scores do not match its classes"
    } else {
        return Ok(ensemble);
    };
    Err(damaged(fault))
}
