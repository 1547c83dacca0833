//! XGBoost's JSON, from `save_model`.

mod file;

use self::file::{Encoding, File, Learner, Model, Tree};
use super::assemble::{ForeignNode, ForeignTest, assemble, at, below_key};
use super::categories::OpenCategories;
use super::fields::unknown;
use super::{ForeignModel, damaged, numbered_classes};
use crate::model::ensemble::{LeafKind, Unit};
use crate::model::tree::{self, Scores};
use crate::model::{Schema, TargetKind};
use crate::support::error::{Result, error};
use crate::support::names;
use crate::support::remark::Remark;
use crate::support::text::quoted;

/// Earlier releases count characters where they store bytes, so only ASCII names survive saving.
const SAVES_UTF8: [u32; 2] = [3, 4];

/// `XGBClassifier` gives the second class above this output, even where the output is a raw margin.
const CLASS_CUT: f64 = 0.5;

impl Encoding {
    /// `None` if the names were not saved whole.
    fn labels(&self, version: &[u32]) -> Option<Vec<String>> {
        let Some(offsets) = &self.offsets else {
            return Some(self.values.iter().map(|&value| names::of_number(value)).collect());
        };
        // Some releases write bytes with a sign.
        let bytes = self.values.iter().map(|&byte| byte as i16 as u8).collect();
        let text = String::from_utf8(bytes).ok();
        let text = text.filter(|text| text.is_ascii() || version >= &SAVES_UTF8[..])?;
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
        match at(&self.split_type, id).unwrap_or(0) {
            0 => {
                let test = ForeignTest::at_most(input, below_key(condition)?, missing_left);
                return Ok(ForeignNode::Branch(test, [left, right]));
            }
            1 => {}
            other => return Err(unknown("split_type", other)),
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
    /// The sum above which the second of two classes wins.
    cut: f64,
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

    /// Whether `XGBClassifier.save_model` wrote the file, and not a bare booster or a regressor.
    fn is_classifier(&self) -> bool {
        let wrapper = self.attributes.get("scikit_learn");
        wrapper
            .is_some_and(|json| json.replace(' ', "").contains(r#""_estimator_type":"classifier""#))
    }

    /// The number in `missing=`, which only releases before 2.0 save.
    fn marker(&self) -> Option<String> {
        let (_, rest) = self.attributes.get("scikit_learn")?.split_once(r#""missing":"#)?;
        let number: f64 = rest.split([',', '}']).next()?.trim().parse().ok()?;
        (!number.is_nan()).then(|| names::of_number(number))
    }

    fn output(&self) -> Result<Output> {
        let output = |unit, kind, link| Output { unit, kind, link, trees_per_round: 1, cut: 0.0 };
        let identity: fn(f64) -> f64 = |score| score;
        Ok(match self.objective.name.as_str() {
            "binary:logistic" => output(Unit::Logit, numbered_classes(2)?, |chance| {
                libm::log(chance / (1.0 - chance))
            }),
            "binary:logitraw" if self.is_classifier() => {
                Output { cut: CLASS_CUT, ..output(Unit::Logit, numbered_classes(2)?, identity) }
            }
            "multi:softprob" | "multi:softmax" => {
                let classes = count(&self.learner_model_param.num_class)?;
                let output = output(Unit::Logit, numbered_classes(classes)?, identity);
                Output { trees_per_round: classes.max(1), ..output }
            }
            "binary:logitraw"
            | "reg:squarederror"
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
        let start = |score: &str| {
            Ok((output.link)(score.trim().parse::<f32>().map_err(damaged)?.into()) - output.cut)
        };
        let mut bias: Vec<f64> = scores.map(start).collect::<Result<_>>()?;
        if bias.len() == 1 {
            bias = bias.repeat(output.trees_per_round);
        }
        // Two classes by softmax have one margin between them.
        Ok(if let [first, second] = bias[..] { vec![second - first] } else { bias })
    }

    /// How many trees XGBoost itself predicts with: after early stopping, those up to the best round.
    fn trees_in_use(&self, model: &Model, per_round: usize) -> Result<usize> {
        let Some(best) = self.attributes.get("best_iteration") else {
            return Ok(model.trees.len());
        };
        let rounds = count(best)?.saturating_add(1);
        // A round of a forest has several trees for each class. Before release 1.6, only
        // `best_ntree_limit` tells how many.
        let parallel = model.gbtree_model_param.get("num_parallel_tree");
        let per_class = match (parallel, self.attributes.get("best_ntree_limit")) {
            (Some(parallel), _) => rounds.saturating_mul(count(parallel)?),
            (None, Some(limit)) => count(limit)?,
            (None, None) => rounds,
        };
        let end = model.iteration_indptr.get(rounds).copied();
        Ok(end.unwrap_or(per_class.saturating_mul(per_round)).min(model.trees.len()))
    }

    /// The trees, with the classes in turn. A boosted forest lists each class's trees together.
    fn trees(&self, model: &Model, per_round: usize) -> Result<Vec<tree::Tree<Scores<f64>>>> {
        let mut by_class = vec![Vec::new(); per_round];
        let weights = model.weight_drop.as_ref().or(self.gradient_booster.weight_drop.as_ref());
        let listed = model.trees.iter().zip(&model.tree_info).enumerate();
        for (index, (tree, &class)) in listed.take(self.trees_in_use(model, per_round)?) {
            let sign = if per_round == 2 && class == 0 { -1.0 } else { 1.0 };
            let weight = sign * weights.and_then(|weights| weights.get(index)).unwrap_or(&1.0);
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

/// Names the categories that the file lists, and gives the inputs for which it does not.
fn name_categories(schema: &mut Schema, file: &File, model: &Model) -> Result<OpenCategories> {
    let mut open = OpenCategories::default();
    for (input, encoding) in model.cats.enc.iter().enumerate() {
        match encoding.labels(&file.version) {
            Some(labels) => super::name_categories(schema, input, labels)?,
            None => open.cut_short.push(input),
        }
    }
    // A data frame always gives names. Without them the input was an array, which holds codes.
    if model.cats.enc.is_empty() && !file.learner.feature_names.is_empty() {
        let types = file.learner.feature_types.iter().enumerate();
        open.unlisted = types.filter(|(_, kind)| *kind == "c").map(|(input, _)| input).collect();
    }
    Ok(open)
}

pub(super) fn read(text: &[u8]) -> Result<ForeignModel> {
    // Older releases write a bare NaN for a categorical split's threshold.
    let text = String::from_utf8_lossy(text).replace(",NaN", ",null").replace("[NaN", "[null");
    let file: File = serde_json::from_str(&text).map_err(damaged)?;
    let learner = &file.learner;
    let model = learner.model()?;
    let output = learner.output()?;
    file.check_fields()?;
    let mut schema =
        super::schema(count(&learner.learner_model_param.num_feature)?, output.kind.clone())?;
    if !learner.feature_names.is_empty() {
        super::name_inputs(&mut schema, &learner.feature_names)?;
    }
    let categories = name_categories(&mut schema, &file, model)?;
    let leaf_kind = LeafKind::Scalar { unit: output.unit, bias: learner.bias(&output)? };
    let ensemble =
        super::ensemble(schema, leaf_kind, learner.trees(model, output.trees_per_round)?)?;

    let used = ensemble.trees.len();
    let saved = model.trees.len();
    // With the cut moved, the sum is no longer the log-odds that XGBoost has.
    let probabilities = output.cut == 0.0;
    let remarks = [
        (used < saved).then_some(Remark::TreesAfterBestRound { used, saved }),
        (!probabilities).then_some(Remark::RawMarginCut),
    ];
    let remarks = remarks.into_iter().flatten().collect();
    Ok(ForeignModel {
        marker: learner.marker(),
        categories,
        probabilities,
        remarks,
        ..ForeignModel::new(ensemble)
    })
}
