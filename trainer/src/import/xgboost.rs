//! XGBoost's JSON, from `save_model`.

use serde::Deserialize;

use super::assemble::{Foreign, Gate, assemble, at, below_key};
use super::damaged;
use crate::ensemble::{Ensemble, Output};
use crate::error::{Result, bad_data};
use crate::text::quoted;

#[derive(Deserialize)]
struct File {
    learner: Learner,
}

#[derive(Deserialize)]
struct Learner {
    #[serde(default)]
    attributes: std::collections::BTreeMap<String, String>,
    #[serde(default)]
    feature_names: Vec<String>,
    gradient_booster: Booster,
    learner_model_param: Parameters,
    objective: Objective,
}

#[derive(Deserialize)]
struct Parameters {
    base_score: String,
    num_class: String,
    num_feature: String,
    num_target: Option<String>,
}

#[derive(Deserialize)]
struct Objective {
    name: String,
}

#[derive(Deserialize)]
struct Booster {
    name: String,
    model: Option<Model>,
    /// DART wraps the usual booster, and weighs its trees.
    gbtree: Option<Box<Booster>>,
    #[serde(default)]
    weight_drop: Vec<f64>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Model {
    trees: Vec<Tree>,
    tree_info: Vec<usize>,
    iteration_indptr: Vec<usize>,
    cats: Categories,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Categories {
    enc: Vec<Encoding>,
}

/// Text categories are bytes with offsets; numbers have no offsets.
#[derive(Deserialize)]
struct Encoding {
    offsets: Option<Vec<usize>>,
    values: Vec<f64>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Tree {
    left_children: Vec<i64>,
    right_children: Vec<i64>,
    split_indices: Vec<usize>,
    split_conditions: Vec<Option<f32>>,
    split_type: Vec<u8>,
    /// Booleans in old files, numbers in new ones.
    default_left: Vec<serde_json::Value>,
    categories: Vec<i64>,
    categories_nodes: Vec<i64>,
    categories_segments: Vec<usize>,
    categories_sizes: Vec<usize>,
    tree_param: std::collections::BTreeMap<String, String>,
}

impl Encoding {
    fn labels(&self) -> Option<Vec<String>> {
        let Some(offsets) = &self.offsets else {
            return Some(
                self.values.iter().map(|&value| crate::table::label::of_number(value)).collect(),
            );
        };
        // XGBoost counts characters where it stores bytes, so only ASCII names survive saving.
        let ascii = |&byte: &f64| (0.0..128.0).contains(&byte).then_some(char::from(byte as u8));
        let text: String = self.values.iter().map(ascii).collect::<Option<_>>()?;
        offsets.windows(2).map(|ends| text.get(ends[0]..ends[1]).map(str::to_owned)).collect()
    }
}

impl Tree {
    fn node(&self, id: i64, weight: f64) -> Result<Foreign> {
        let (left, condition) = (
            at(&self.left_children, id)?,
            at(&self.split_conditions, id)?.map_or(f64::NAN, f64::from),
        );
        if left == -1 {
            return Ok(Foreign::Leaf(vec![(0, weight * condition)]));
        }
        let (right, input) = (at(&self.right_children, id)?, at(&self.split_indices, id)?);
        let missing_left =
            self.default_left.get(id as usize).is_some_and(|flag| *flag == 1 || *flag == true);
        if at(&self.split_type, id).unwrap_or(0) == 0 {
            return Ok(Foreign::Branch(
                Gate::at_most(input, below_key(condition)?, missing_left),
                [left, right],
            ));
        }
        let entry = self.categories_nodes.binary_search(&id).map_or(-1, |entry| entry as i64);
        let codes = self
            .categories
            .iter()
            .copied()
            .skip(at(&self.categories_segments, entry)?)
            .take(at(&self.categories_sizes, entry)?);
        Ok(Foreign::Branch(Gate::among(input, codes, !missing_left)?, [right, left]))
    }
}

pub(super) fn read(text: &[u8]) -> Result<Ensemble> {
    // Older releases write a bare NaN for a categorical split's threshold.
    let text = String::from_utf8_lossy(text).replace(",NaN", ",null").replace("[NaN", "[null");
    let Learner {
        attributes,
        feature_names,
        gradient_booster: booster,
        learner_model_param: parameters,
        objective,
    } = serde_json::from_str::<File>(&text).map_err(damaged)?.learner;
    let count = |text: &str| text.parse::<usize>().map_err(damaged);
    let model = booster
        .model
        .or(booster.gbtree.and_then(|inner| inner.model))
        .filter(|_| booster.name != "gblinear");
    let model = model.ok_or_else(|| {
        bad_data!(
            "the booster {} has no trees; train with booster=\"gbtree\"",
            quoted(&booster.name)
        )
    })?;
    let vectors = model.trees.iter().any(|tree| {
        tree.tree_param.get("size_leaf_vector").is_some_and(|size| size != "0" && size != "1")
    });
    if vectors || count(parameters.num_target.as_deref().unwrap_or("1"))? > 1 {
        return Err(bad_data!(
            "a model with several targets or with vector leaves cannot be imported; train one model for each target, with multi_strategy=\"one_output_per_tree\""
        ));
    }
    let (output, classes, link): (_, _, fn(f64) -> f64) = match objective.name.as_str() {
        "binary:logistic" => (Output::Logit, 2, |chance| libm::log(chance / (1.0 - chance))),
        "binary:logitraw" => (Output::Logit, 2, |margin| margin),
        "multi:softprob" | "multi:softmax" => {
            (Output::Logit, count(&parameters.num_class)?, |margin| margin)
        }
        "reg:squarederror"
        | "reg:linear"
        | "reg:absoluteerror"
        | "reg:pseudohubererror"
        | "reg:quantileerror"
        | "reg:squaredlogerror" => (Output::Value, 0, |value| value),
        "count:poisson" | "reg:gamma" | "reg:tweedie" => (Output::LogValue, 0, libm::log),
        other => {
            return Err(bad_data!(
                "the objective {} cannot be imported; train with binary:logistic, multi:softprob or reg:squarederror",
                quoted(other)
            ));
        }
    };
    let mut schema = super::schema(count(&parameters.num_feature)?, classes)?;
    if !feature_names.is_empty() {
        super::name_inputs(&mut schema, &feature_names)?;
    }
    for (input, encoding) in model.cats.enc.iter().enumerate() {
        super::name_categories(&mut schema, input, encoding.labels().unwrap_or_default())?;
    }

    let turns = if objective.name.starts_with("multi:") { classes.max(1) } else { 1 };
    let base = parameters
        .base_score
        .trim_matches(['[', ']'])
        .split(',')
        .map(|score| Ok(link(score.trim().parse::<f32>().map_err(damaged)?.into())));
    let mut bias: Vec<f64> = base.collect::<Result<_>>()?;
    bias = if bias.len() == 1 { bias.repeat(turns) } else { bias };
    let kept = match attributes.get("best_iteration") {
        Some(best) => count(best)?.checked_add(1).map(|rounds| {
            model.iteration_indptr.get(rounds).copied().unwrap_or(rounds.saturating_mul(turns))
        }),
        None => None,
    };
    // A boosted forest lists each class's trees together, where we take them in turn.
    let mut by_class = vec![Vec::new(); turns];
    for (index, (tree, &class)) in
        model.trees.iter().zip(&model.tree_info).enumerate().take(kept.unwrap_or(usize::MAX))
    {
        // Two classes by softmax have one margin between them.
        let weight = booster.weight_drop.get(index).unwrap_or(&1.0)
            * if turns == 2 && class == 0 { -1.0 } else { 1.0 };
        by_class
            .get_mut(class)
            .ok_or_else(|| damaged("a tree serves a class that it does not have"))?
            .push(assemble(0, |id| tree.node(id, weight))?);
    }
    if by_class.iter().any(|trees| trees.len() != by_class[0].len())
        || model.trees.len() != model.tree_info.len()
    {
        return Err(damaged("its trees do not make whole rounds"));
    }
    let trees = (0..by_class[0].len())
        .flat_map(|round| by_class.iter().map(move |trees| trees[round].clone()))
        .collect();
    super::ensemble(
        schema,
        output,
        trees,
        if let [first, second] = bias[..] { vec![second - first] } else { bias },
    )
}
