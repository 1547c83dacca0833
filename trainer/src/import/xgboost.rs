//! XGBoost's JSON, from `save_model`.

use serde::Deserialize;

use super::assemble::{ForeignNode, ForeignTest, assemble, at, below_key};
use super::{damaged, numbered_classes};
use crate::model::TargetKind;
use crate::model::ensemble::{Ensemble, LeafKind, Unit};
use crate::model::tree::{self, Scores};
use crate::support::error::{Result, error};
use crate::support::text::quoted;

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
                self.values.iter().map(|&value| crate::support::names::of_number(value)).collect(),
            );
        };
        // XGBoost counts characters where it stores bytes, so only ASCII names survive saving.
        let ascii = |&byte: &f64| (0.0..128.0).contains(&byte).then_some(char::from(byte as u8));
        let text: String = self.values.iter().map(ascii).collect::<Option<_>>()?;
        offsets.windows(2).map(|ends| text.get(ends[0]..ends[1]).map(str::to_owned)).collect()
    }
}

impl Tree {
    fn node(&self, id: i64, weight: f64) -> Result<ForeignNode> {
        let left = at(&self.left_children, id)?;
        let condition = at(&self.split_conditions, id)?.map_or(f64::NAN, f64::from);
        if left == -1 {
            return Ok(ForeignNode::Leaf(vec![(0, weight * condition)]));
        }
        let right = at(&self.right_children, id)?;
        let input = at(&self.split_indices, id)?;
        let missing_left =
            self.default_left.get(id as usize).is_some_and(|flag| *flag == 1 || *flag == true);
        if at(&self.split_type, id).unwrap_or(0) == 0 {
            return Ok(ForeignNode::Branch(
                ForeignTest::at_most(input, below_key(condition)?, missing_left),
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
        Ok(ForeignNode::Branch(ForeignTest::among(input, codes, !missing_left)?, [right, left]))
    }
}

fn count(text: &str) -> Result<usize> {
    text.parse().map_err(damaged)
}

/// What an objective's summed scores stand for.
struct Output {
    unit: Unit,
    kind: TargetKind,
    /// Turns `base_score` into a starting score.
    link: fn(f64) -> f64,
    /// XGBoost's trees in a round. By softmax, even two classes have one each.
    trees_per_round: usize,
}

impl Learner {
    fn model(&self) -> Result<&Model> {
        let booster = &self.gradient_booster;
        let model = booster.model.as_ref().or_else(|| booster.gbtree.as_ref()?.model.as_ref());
        let model = model.filter(|_| booster.name != "gblinear").ok_or_else(|| {
            error!(
                Unsupported,
                "the booster {} has no trees; train with booster=\"gbtree\"",
                quoted(&booster.name)
            )
        })?;
        let has_vector_leaves = model.trees.iter().any(|tree| {
            tree.tree_param.get("size_leaf_vector").is_some_and(|size| size != "0" && size != "1")
        });
        if has_vector_leaves
            || count(self.learner_model_param.num_target.as_deref().unwrap_or("1"))? > 1
        {
            return Err(error!(
                Unsupported,
                "a model with several targets or with vector leaves cannot be imported; train one model for each target, with multi_strategy=\"one_output_per_tree\""
            ));
        }
        Ok(model)
    }

    fn output(&self) -> Result<Output> {
        let output = |unit, kind, link| Output { unit, kind, link, trees_per_round: 1 };
        let identity: fn(f64) -> f64 = |score| score;
        Ok(match self.objective.name.as_str() {
            "binary:logistic" => output(Unit::Logit, numbered_classes(2)?, |chance| {
                libm::log(chance / (1.0 - chance))
            }),
            "binary:logitraw" => output(Unit::Logit, numbered_classes(2)?, identity),
            "multi:softprob" | "multi:softmax" => {
                let classes = count(&self.learner_model_param.num_class)?;
                let output = output(Unit::Logit, numbered_classes(classes)?, identity);
                Output { trees_per_round: classes.max(1), ..output }
            }
            "reg:squarederror"
            | "reg:linear"
            | "reg:absoluteerror"
            | "reg:pseudohubererror"
            | "reg:quantileerror"
            | "reg:squaredlogerror" => output(Unit::Value, TargetKind::Value, identity),
            "count:poisson" | "reg:gamma" | "reg:tweedie" => {
                output(Unit::LogValue, TargetKind::Value, libm::log)
            }
            other => {
                return Err(error!(
                    Unsupported,
                    "the objective {} cannot be imported; train with binary:logistic, multi:softprob or reg:squarederror",
                    quoted(other)
                ));
            }
        })
    }

    fn bias(&self, output: &Output) -> Result<Vec<f64>> {
        let scores = self.learner_model_param.base_score.trim_matches(['[', ']']).split(',');
        let start =
            |score: &str| Ok((output.link)(score.trim().parse::<f32>().map_err(damaged)?.into()));
        let mut bias: Vec<f64> = scores.map(start).collect::<Result<_>>()?;
        if bias.len() == 1 {
            bias = bias.repeat(output.trees_per_round);
        }
        // Two classes by softmax have one margin between them.
        Ok(if let [first, second] = bias[..] { vec![second - first] } else { bias })
    }

    /// How many trees XGBoost itself predicts with: after early stopping, those up to the best round.
    fn trees_in_use(&self, model: &Model, per_round: usize) -> Result<usize> {
        let Some(best) = self.attributes.get("best_iteration") else { return Ok(usize::MAX) };
        let rounds = count(best)?.saturating_add(1);
        Ok(model.iteration_indptr.get(rounds).copied().unwrap_or(rounds.saturating_mul(per_round)))
    }

    /// The trees, with the classes in turn. A boosted forest lists each class's trees together.
    fn trees(&self, model: &Model, per_round: usize) -> Result<Vec<tree::Tree<Scores<f64>>>> {
        let mut by_class = vec![Vec::new(); per_round];
        let listed = model.trees.iter().zip(&model.tree_info).enumerate();
        for (index, (tree, &class)) in listed.take(self.trees_in_use(model, per_round)?) {
            let sign = if per_round == 2 && class == 0 { -1.0 } else { 1.0 };
            let weight = sign * self.gradient_booster.weight_drop.get(index).unwrap_or(&1.0);
            by_class
                .get_mut(class)
                .ok_or_else(|| damaged("a tree serves a class that it does not have"))?
                .push(assemble(0, |id| tree.node(id, weight))?);
        }
        let rounds = by_class[0].len();
        if by_class.iter().any(|trees| trees.len() != rounds)
            || model.trees.len() != model.tree_info.len()
        {
            return Err(damaged("its trees do not make whole rounds"));
        }
        Ok((0..rounds)
            .flat_map(|round| by_class.iter().map(move |trees| trees[round].clone()))
            .collect())
    }
}

pub(super) fn read(text: &[u8]) -> Result<Ensemble> {
    // Older releases write a bare NaN for a categorical split's threshold.
    let text = String::from_utf8_lossy(text).replace(",NaN", ",null").replace("[NaN", "[null");
    let learner = serde_json::from_str::<File>(&text).map_err(damaged)?.learner;
    let model = learner.model()?;
    let output = learner.output()?;
    let mut schema =
        super::schema(count(&learner.learner_model_param.num_feature)?, output.kind.clone())?;
    if !learner.feature_names.is_empty() {
        super::name_inputs(&mut schema, &learner.feature_names)?;
    }
    for (input, encoding) in model.cats.enc.iter().enumerate() {
        super::name_categories(&mut schema, input, encoding.labels().unwrap_or_default())?;
    }
    let leaf_kind = LeafKind::Scalar { unit: output.unit, bias: learner.bias(&output)? };
    super::ensemble(schema, leaf_kind, learner.trees(model, output.trees_per_round)?)
}
