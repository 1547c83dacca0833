//! The JSON that `python/treelet_sklearn.py` writes, as `docs/import.md` describes it.

use serde::Deserialize;
use serde_json::Value;

use super::assemble::{ForeignNode, ForeignTest, assemble, floor_key};
use super::{damaged, label_of};
use crate::model::TargetKind;
use crate::model::ensemble::{Ensemble, LeafKind, Unit};
use crate::support::error::{Result, error};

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
    fn foreign(&self) -> Result<ForeignNode> {
        if let Some(values) = &self.value {
            crate::support::limits::CLASSES.check(values.len())?;
            return Ok(ForeignNode::Leaf(
                (0..)
                    .zip(values.iter().copied())
                    .filter(|score| score.1 != 0.0 || values.len() == 1)
                    .collect(),
            ));
        }
        let input = self.input.ok_or_else(|| damaged("a node has neither a value nor an input"))?;
        Ok(match &self.categories {
            Some(codes) if self.missing_left => ForeignNode::Branch(
                ForeignTest::among(input, codes.iter().copied(), false)?,
                [self.right, self.left],
            ),
            Some(codes) => ForeignNode::Branch(
                ForeignTest::among(input, codes.iter().copied(), false)?,
                [self.left, self.right],
            ),
            None => ForeignNode::Branch(
                ForeignTest::at_most(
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
        return Err(error!(
            Unsupported,
            "this file has version {}, and trainer reads version 1; use the treelet_sklearn.py of this release",
            file.version
        ));
    }
    let kind = match &file.classes[..] {
        [] => TargetKind::Value,
        classes => TargetKind::Classes(classes.iter().map(label_of).collect()),
    };
    let mut schema = super::schema(file.inputs.len(), kind)?;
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
    let trees = file.trees.iter().map(tree).collect::<Result<_>>()?;
    let bias = file.bias;
    let leaf_kind = match file.output {
        Kind::Shares if bias.is_empty() => LeafKind::Shares,
        Kind::Shares => return Err(damaged(super::BAD_BIAS)),
        Kind::Logit => LeafKind::Scalar { unit: Unit::Logit, bias },
        Kind::Value => LeafKind::Scalar { unit: Unit::Value, bias },
        Kind::LogValue => LeafKind::Scalar { unit: Unit::LogValue, bias },
    };
    super::ensemble(schema, leaf_kind, trees)
}
