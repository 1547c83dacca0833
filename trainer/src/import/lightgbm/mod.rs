//! LightGBM's text, from `save_model`.

mod pandas;

use std::collections::BTreeMap;
use std::str::FromStr;

pub(super) use self::pandas::PandasLists;
use super::assemble::{ForeignNode, ForeignTest, assemble, at};
use super::fields::{check_known, unknown};
use super::rounding::{Placement, Rounding};
use super::{ForeignModel, damaged, numbered_classes};
use crate::model::TargetKind;
use crate::model::ensemble::{LeafKind, Unit};
use crate::model::key::key_of;
use crate::model::tree::{Scores, Tree};
use crate::support::error::{Result, error};
use crate::support::text::quoted;

/// LightGBM takes any value this small for zero.
const ZERO: f32 = 1e-35;

const HEADER_FIELDS: &[&str] = &[
    "average_output",
    "feature_infos",
    "feature_names",
    "label_index",
    "max_feature_idx",
    "monotone_constraints",
    "num_class",
    "num_tree_per_iteration",
    "objective",
    "tree_sizes",
    "version",
];

const TREE_FIELDS: &[&str] = &[
    "cat_boundaries",
    "cat_threshold",
    "decision_type",
    "internal_count",
    "internal_value",
    "internal_weight",
    "is_linear",
    "leaf_count",
    "leaf_value",
    "leaf_weight",
    "left_child",
    "num_cat",
    "num_leaves",
    "right_child",
    "shrinkage",
    "split_feature",
    "split_gain",
    "threshold",
];

/// The `key=value` lines of the header, or of one tree.
struct Block<'a>(BTreeMap<&'a str, &'a str>);

impl<'a> Block<'a> {
    /// The first line is only the block's title.
    fn of(text: &'a str) -> Self {
        let lines = text.lines().skip(1).map(str::trim).filter(|line| !line.is_empty());
        Self(lines.map(|line| line.split_once('=').unwrap_or((line, ""))).collect())
    }

    fn check_fields(&self, known: &[&str]) -> Result<()> {
        check_known("field", self.0.keys().copied(), known)
    }

    fn words(&self, key: &str) -> std::str::SplitAsciiWhitespace<'a> {
        self.0.get(key).unwrap_or(&"").split_ascii_whitespace()
    }

    fn list<T: FromStr>(&self, key: &str) -> Result<Vec<T>> {
        self.words(key)
            .map(|word| {
                word.parse().map_err(|_| damaged(format_args!("{key} holds {}", quoted(word))))
            })
            .collect()
    }

    fn count(&self, key: &str) -> Result<usize> {
        self.list::<u32>(key)?
            .first()
            .map(|&count| count as usize)
            .ok_or_else(|| damaged(format_args!("it has no {key}")))
    }

    /// The input and the threshold of each of a tree's splits on a number.
    fn thresholds(&self) -> Result<Vec<(usize, f64)>> {
        let splits = self.list("split_feature")?.into_iter().zip(self.list("threshold")?);
        let splits = splits.zip(self.list::<u8>("decision_type")?);
        Ok(splits.filter(|(_, kind)| kind & 1 == 0).map(|(split, _)| split).collect())
    }

    fn tree(&self, weight: f64, rounding: &Rounding) -> Result<Tree<Scores<f64>>> {
        if self.0.get("is_linear").is_some_and(|&linear| linear != "0") {
            return Err(error!(
                Unsupported,
                "linear leaves cannot be imported; train with linear_tree=False"
            ));
        }
        self.check_fields(TREE_FIELDS)?;
        let inputs = self.list::<usize>("split_feature")?;
        let kinds = self.list::<u8>("decision_type")?;
        let thresholds = self.list::<f64>("threshold")?;
        let lefts = self.list::<i64>("left_child")?;
        let rights = self.list::<i64>("right_child")?;
        let values = self.list::<f64>("leaf_value")?;
        let bounds = self.list::<usize>("cat_boundaries")?;
        let words = self.list::<u32>("cat_threshold")?;
        assemble(if self.count("num_leaves")? > 1 { 0 } else { -1 }, |id| {
            if id < 0 {
                return Ok(ForeignNode::Leaf(vec![(0, weight * at(&values, !id)?)]));
            }
            let input = at(&inputs, id)?;
            let kind = at(&kinds, id)?;
            if kind >> 2 > 2 {
                return Err(unknown("decision_type", kind));
            }
            let threshold = at(&thresholds, id)?;
            let test = if kind & 1 == 1 {
                let set = threshold as i64;
                let words = words
                    .get(at(&bounds, set)?..at(&bounds, set.saturating_add(1))?)
                    .ok_or_else(|| damaged("a category set is cut short"))?;
                ForeignTest::among(
                    input,
                    (0..32 * words.len())
                        .filter(|code| words[code / 32] >> (code % 32) & 1 == 1)
                        .map(|code| code as i64),
                    false,
                )?
            } else {
                numeric(input, rounding.key(input, threshold)?, kind)
            };
            Ok(ForeignNode::Branch(test, [at(&lefts, id)?, at(&rights, id)?]))
        })
    }
}

/// Bit 1 of `kind` is the default branch. Bits 2 and 3 say what takes it: nothing, zero or NaN.
fn numeric(input: usize, key: i32, kind: u8) -> ForeignTest {
    let default_left = kind & 2 != 0;
    let zero = key_of(ZERO);
    let zero_left = if kind >> 2 & 3 == 1 { default_left } else { key >= 0 };
    let missing_left = if kind >> 2 & 3 == 2 { default_left } else { zero_left };
    let mut keys = vec![-zero - 1, zero, key];
    keys.sort_unstable();
    keys.dedup();
    let left = |&last: &i32| if (-zero..=zero).contains(&last) { zero_left } else { last <= key };
    ForeignTest::pieces(
        input,
        &keys,
        &keys.iter().map(left).chain([false]).collect::<Vec<_>>(),
        missing_left,
    )
}

/// What an objective's summed scores stand for.
fn target_of(objective: &[&str], header: &Block) -> Result<(Unit, TargetKind)> {
    let all_start = |words: &[&str], start: &str| words.iter().all(|word| word.starts_with(start));
    Ok(match objective {
        ["binary", rest @ ..] if all_start(rest, "sigmoid:") => (Unit::Logit, numbered_classes(2)?),
        ["multiclass", rest @ ..] if all_start(rest, "num_class:") => {
            (Unit::Logit, numbered_classes(header.count("num_class")?)?)
        }
        ["regression" | "regression_l1" | "huber" | "fair" | "quantile" | "mape"] => {
            (Unit::Value, TargetKind::Value)
        }
        ["poisson" | "gamma" | "tweedie"] => (Unit::LogValue, TargetKind::Value),
        _ => {
            return Err(error!(
                Unsupported,
                "the objective {} cannot be imported; train with binary, multiclass or regression",
                quoted(&objective.join(" "))
            ));
        }
    })
}

pub(super) fn read(text: &[u8]) -> Result<ForeignModel> {
    let text = String::from_utf8_lossy(text);
    let (body, footer) = text
        .split_once("\nend of trees")
        .ok_or_else(|| damaged("it ends before its last tree does"))?;
    let mut blocks = body.split("\nTree=").map(Block::of);
    let (Some(header), blocks) = (blocks.next(), blocks.collect::<Vec<_>>()) else {
        return Err(damaged("it is empty"));
    };
    header.check_fields(HEADER_FIELDS)?;
    check_known("version", header.words("version"), &["v2", "v3", "v4"])?;
    let objective: Vec<&str> = header.words("objective").collect();
    let slope = objective.iter().find_map(|word| word.strip_prefix("sigmoid:"));
    let slope = slope.map_or(Ok(1.0), str::parse::<f64>).map_err(damaged)?;
    let (unit, kind) = target_of(&objective, &header)?;
    let mut schema = super::schema(header.count("max_feature_idx")? + 1, kind)?;
    let names: Vec<String> = header.words("feature_names").map(str::to_owned).collect();
    if names.iter().enumerate().any(|(input, name)| *name != format!("Column_{input}")) {
        super::name_inputs(&mut schema, &names)?;
    }
    let pandas = PandasLists::read(&header, footer, schema.inputs())?;

    let turns = header.count("num_tree_per_iteration")?;
    if turns != if objective[0] == "multiclass" { schema.classes().len().max(1) } else { 1 } {
        return Err(damaged("its trees do not make whole rounds"));
    }
    let weight = slope
        / if header.0.contains_key("average_output") { (blocks.len() / turns) as f64 } else { 1.0 };
    let thresholds = blocks.iter().map(Block::thresholds).collect::<Result<Vec<_>>>()?;
    let rounding = Rounding::of_f64(thresholds.concat(), Placement::Midpoints);
    // Two classes by softmax have one margin between them.
    let trees = blocks.iter().enumerate().map(|(index, block)| {
        block.tree(if turns == 2 && index % 2 == 0 { -weight } else { weight }, &rounding)
    });
    let leaf_kind = LeafKind::Scalar { unit, bias: Vec::new() };
    let ensemble = super::ensemble(schema, leaf_kind, trees.collect::<Result<_>>()?)?;
    let mut model = ForeignModel {
        too_fine: rounding.too_fine(),
        wide_thresholds: rounding.wide_thresholds(),
        ..ForeignModel::new(ensemble)
    };
    model.categories.pandas = pandas;
    Ok(model)
}
