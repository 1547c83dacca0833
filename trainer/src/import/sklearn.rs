//! The JSON that `python/treelet_sklearn.py` writes, as `docs/import.md` describes it.

use serde::Deserialize;
use serde_json::Value;

use super::assemble::{ForeignNode, ForeignTest, assemble};
use super::fields::OtherFields;
use super::rounding::{Placement, Rounding};
use super::{ForeignModel, damaged, label_of};
use crate::model::TargetKind;
use crate::model::ensemble::{LeafKind, Unit};
use crate::support::error::{Result, error};

/// JSON has no infinity, so the script writes this for a threshold of minus infinity.
const LOWEST: f64 = -1e300;

#[derive(Deserialize)]
struct File {
    version: u32,
    inputs: Vec<Input>,
    classes: Vec<Value>,
    output: Kind,
    bias: Vec<f64>,
    trees: Vec<Vec<Node>>,
    #[serde(flatten)]
    others: OtherFields,
}

#[derive(Deserialize)]
struct Input {
    name: Option<String>,
    #[serde(default)]
    categories: Vec<Value>,
    #[serde(flatten)]
    others: OtherFields,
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
    #[serde(flatten)]
    others: OtherFields,
}

impl Node {
    fn foreign(&self, rounding: &Rounding) -> Result<ForeignNode> {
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
                    rounding.key(input, self.threshold.unwrap_or(f64::INFINITY))?,
                    self.missing_left,
                ),
                [self.left, self.right],
            ),
        })
    }
}

impl File {
    /// Only boosted models have a starting score.
    fn is_boosted(&self) -> bool {
        !self.bias.is_empty()
    }

    fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.trees.iter().flatten()
    }

    fn check(&self) -> Result<()> {
        if self.version != 1 {
            return Err(error!(
                Unsupported,
                "this file has version {}, and trainer reads version 1; use the treelet_sklearn.py of this release",
                self.version
            ));
        }
        self.others.allow(&["format"])?;
        self.inputs.iter().try_for_each(|input| input.others.allow(&[]))?;
        self.nodes().try_for_each(|node| node.others.allow(&[]))?;
        // Trees and forests take no infinite input, and use this threshold to mark a category split.
        let lacks_categories = |node: &Node| node.threshold.is_some_and(|it| it <= LOWEST);
        if !self.is_boosted() && self.nodes().any(lacks_categories) {
            return Err(error!(
                Unsupported,
                "the model splits on categories, and the script that saved it left them out; save it again with the treelet_sklearn.py of this release"
            ));
        }
        Ok(())
    }

    /// Histogram boosting compares in `f64`. The other boosted models convert their inputs to `f32`,
    /// as trees and forests do, and `Rounding` sees that in their thresholds.
    fn rounding(&self) -> Rounding {
        if !self.is_boosted() {
            return Rounding::default();
        }
        let splits = self.nodes().filter_map(|node| node.input.zip(node.threshold));
        Rounding::of_f64(splits, Placement::MidpointsOrValues)
    }
}

pub(super) fn read(text: &[u8]) -> Result<ForeignModel> {
    let file: File = serde_json::from_slice(text).map_err(damaged)?;
    file.check()?;
    let rounding = file.rounding();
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
                .foreign(&rounding)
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
    let ensemble = super::ensemble(schema, leaf_kind, trees)?;
    Ok(ForeignModel {
        too_fine: rounding.too_fine(),
        wide_thresholds: rounding.wide_thresholds(),
        ..ForeignModel::new(ensemble)
    })
}
