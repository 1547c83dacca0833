//! The JSON that `python/treelet_sklearn.py` writes, as `docs/import.md` describes it.

use serde::Deserialize;
use serde_json::Value;

use super::assemble::{Foreign, Gate, assemble, floor_key};
use super::{damaged, label_of};
use crate::ensemble::{Ensemble, Output};
use crate::error::{Result, bad_data};

#[derive(Deserialize)]
struct File {
    version: u32,
    inputs: Vec<Input>,
    classes: Vec<Value>,
    output: Kind,
    bias: Vec<f64>,
    trees: Vec<Vec<Node>>,
}

#[derive(Deserialize)]
struct Input {
    name: Option<String>,
    #[serde(default)]
    categories: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Shares,
    Logit,
    Value,
    LogValue,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Node {
    value: Option<Vec<f64>>,
    input: Option<usize>,
    /// With neither this nor categories, every number goes left.
    threshold: Option<f64>,
    /// These go the opposite way to a missing value.
    categories: Option<Vec<i64>>,
    missing_left: bool,
    left: i64,
    right: i64,
}

impl Node {
    fn foreign(&self) -> Result<Foreign> {
        if let Some(values) = &self.value {
            crate::limits::CLASSES.check(values.len())?;
            return Ok(Foreign::Leaf(
                (0..)
                    .zip(values.iter().copied())
                    .filter(|score| score.1 != 0.0 || values.len() == 1)
                    .collect(),
            ));
        }
        let input = self.input.ok_or_else(|| damaged("a node has neither a value nor an input"))?;
        Ok(match &self.categories {
            Some(codes) if self.missing_left => Foreign::Branch(
                Gate::among(input, codes.iter().copied(), false)?,
                [self.right, self.left],
            ),
            Some(codes) => Foreign::Branch(
                Gate::among(input, codes.iter().copied(), false)?,
                [self.left, self.right],
            ),
            None => Foreign::Branch(
                Gate::at_most(
                    input,
                    floor_key(self.threshold.unwrap_or(f64::INFINITY))?,
                    self.missing_left,
                ),
                [self.left, self.right],
            ),
        })
    }
}

pub(super) fn read(text: &[u8]) -> Result<Ensemble> {
    let file: File = serde_json::from_slice(text).map_err(damaged)?;
    if file.version != 1 {
        return Err(bad_data!(
            "this file has version {}, and trainer reads version 1; use the treelet_sklearn.py of this release",
            file.version
        ));
    }
    let mut schema = super::schema(file.inputs.len(), file.classes.len())?;
    let classes: Vec<String> = file.classes.iter().map(label_of).collect();
    schema.named = classes != schema.target.labels;
    schema.target.labels = classes;
    if let Some(names) =
        file.inputs.iter().map(|input| input.name.clone()).collect::<Option<Vec<_>>>()
    {
        super::name_inputs(&mut schema, &names)?;
    }
    for (index, input) in file.inputs.iter().enumerate() {
        super::name_categories(
            &mut schema,
            index,
            input.categories.iter().map(label_of).collect(),
        )?;
    }
    let tree = |nodes: &Vec<Node>| {
        assemble(0, |id| {
            nodes
                .get(id as usize)
                .ok_or_else(|| damaged(format_args!("node {id} does not exist")))?
                .foreign()
        })
    };
    let output = match file.output {
        Kind::Shares => Output::Shares,
        Kind::Logit => Output::Logit,
        Kind::Value => Output::Value,
        Kind::LogValue => Output::LogValue,
    };
    super::ensemble(schema, output, file.trees.iter().map(tree).collect::<Result<_>>()?, file.bias)
}
