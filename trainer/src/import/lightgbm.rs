//! LightGBM's text, from `save_model`.

use std::collections::BTreeMap;
use std::str::FromStr;

use super::assemble::{ForeignNode, ForeignTest, assemble, at, floor_key};
use super::{damaged, label_of, numbered_classes};
use crate::model::ensemble::{Ensemble, LeafKind, Unit};
use crate::model::key::key_of;
use crate::model::tree::{Scores, Tree};
use crate::model::{Schema, TargetKind};
use crate::support::error::{Result, error};
use crate::support::text::quoted;

/// LightGBM takes any value this small for zero.
const ZERO: f32 = 1e-35;

/// The `key=value` lines of the header, or of one tree.
struct Block<'a>(BTreeMap<&'a str, &'a str>);

impl<'a> Block<'a> {
    fn of(text: &'a str) -> Self {
        Self(
            text.lines()
                .map(|line| line.trim().split_once('=').unwrap_or((line.trim(), "")))
                .collect(),
        )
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

    fn tree(&self, weight: f64) -> Result<Tree<Scores<f64>>> {
        if self.0.get("is_linear") == Some(&"1") {
            return Err(error!(
                Unsupported,
                "linear leaves cannot be imported; train with linear_tree=False"
            ));
        }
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
            let threshold = at(&thresholds, id)?;
            let test = if kind & 1 == 1 {
                let set = threshold as i64;
                let words = words
                    .get(at(&bounds, set)?..at(&bounds, set + 1)?)
                    .ok_or_else(|| damaged("a category set is cut short"))?;
                ForeignTest::among(
                    input,
                    (0..32 * words.len())
                        .filter(|code| words[code / 32] >> (code % 32) & 1 == 1)
                        .map(|code| code as i64),
                    false,
                )?
            } else {
                numeric(input, floor_key(threshold)?, kind)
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

/// The categories of a pandas frame's columns, which LightGBM lists without saying whose they are.
fn name_categories(schema: &mut Schema, header: &Block, footer: &str) -> Result<()> {
    let line = |start: &str| footer.lines().find_map(|line| line.trim().strip_prefix(start));
    let Some(lists) = line("pandas_categorical:")
        .and_then(|json| serde_json::from_str::<Vec<Vec<serde_json::Value>>>(json).ok())
    else {
        return Ok(());
    };
    let declared: Vec<usize> = line("[categorical_feature:")
        .unwrap_or("")
        .split([',', ']'])
        .filter_map(|word| word.trim().parse().ok())
        .collect();
    let seen = header
        .words("feature_infos")
        .enumerate()
        .filter(|(_, info)| !info.starts_with('[') && *info != "none")
        .map(|(input, _)| input)
        .collect();
    let Some(mut inputs) = [declared, seen].into_iter().find(|inputs| inputs.len() == lists.len())
    else {
        return Ok(());
    };
    inputs.sort_unstable();
    inputs.into_iter().zip(lists).try_for_each(|(input, list)| {
        super::name_categories(schema, input, list.iter().map(label_of).collect())
    })
}

/// What an objective's summed scores stand for.
fn target_of(objective: &[&str], header: &Block) -> Result<(Unit, TargetKind)> {
    Ok(match objective {
        ["binary", ..] => (Unit::Logit, numbered_classes(2)?),
        ["multiclass", ..] => (Unit::Logit, numbered_classes(header.count("num_class")?)?),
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

pub(super) fn read(text: &[u8]) -> Result<Ensemble> {
    let text = String::from_utf8_lossy(text);
    let (body, footer) = text
        .split_once("\nend of trees")
        .ok_or_else(|| damaged("it ends before its last tree does"))?;
    let mut blocks = body.split("\nTree=").map(Block::of);
    let (Some(header), blocks) = (blocks.next(), blocks.collect::<Vec<_>>()) else {
        return Err(damaged("it is empty"));
    };
    let objective: Vec<&str> = header.words("objective").collect();
    let slope = objective
        .iter()
        .find_map(|word| word.strip_prefix("sigmoid:")?.parse().ok())
        .unwrap_or(1.0);
    let (unit, kind) = target_of(&objective, &header)?;
    let mut schema = super::schema(header.count("max_feature_idx")? + 1, kind)?;
    let names: Vec<String> = header.words("feature_names").map(str::to_owned).collect();
    if names.iter().enumerate().any(|(input, name)| *name != format!("Column_{input}")) {
        super::name_inputs(&mut schema, &names)?;
    }
    name_categories(&mut schema, &header, footer)?;

    let turns = header.count("num_tree_per_iteration")?;
    if turns != if objective[0] == "multiclass" { schema.classes().len().max(1) } else { 1 } {
        return Err(damaged("its trees do not make whole rounds"));
    }
    let weight = slope
        / if header.0.contains_key("average_output") { (blocks.len() / turns) as f64 } else { 1.0 };
    // Two classes by softmax have one margin between them.
    let trees = blocks.iter().enumerate().map(|(index, block)| {
        block.tree(if turns == 2 && index % 2 == 0 { -weight } else { weight })
    });
    super::ensemble(
        schema,
        LeafKind::Scalar { unit, bias: Vec::new() },
        trees.collect::<Result<_>>()?,
    )
}
