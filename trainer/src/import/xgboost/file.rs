//! The fields of XGBoost's JSON, and the check that a file has no others.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::import::fields::{OtherFields, check_known};
use crate::support::error::Result;

#[derive(Deserialize)]
pub(super) struct File {
    pub learner: Learner,
    /// The release that saved it, as major, minor and patch.
    #[serde(default)]
    pub version: Vec<u32>,
    #[serde(flatten)]
    others: OtherFields,
}

#[derive(Deserialize)]
pub(super) struct Learner {
    /// Notes that the Python package, or the user, has added.
    #[serde(default)]
    pub attributes: BTreeMap<String, String>,
    #[serde(default)]
    pub feature_names: Vec<String>,
    #[serde(default)]
    pub feature_types: Vec<String>,
    pub gradient_booster: Booster,
    pub learner_model_param: Parameters,
    pub objective: Objective,
    #[serde(flatten)]
    others: OtherFields,
}

#[derive(Deserialize)]
pub(super) struct Parameters {
    pub base_score: String,
    pub num_class: String,
    pub num_feature: String,
    pub num_target: Option<String>,
    #[serde(flatten)]
    others: OtherFields,
}

#[derive(Deserialize)]
pub(super) struct Objective {
    pub name: String,
    #[serde(flatten)]
    others: OtherFields,
}

#[derive(Deserialize)]
pub(super) struct Booster {
    pub name: String,
    pub model: Option<Model>,
    /// In older releases, DART wraps the usual booster, and has the trees' weights beside it.
    pub gbtree: Option<Box<Booster>>,
    pub weight_drop: Option<Vec<f64>>,
    #[serde(flatten)]
    others: OtherFields,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct Model {
    pub trees: Vec<Tree>,
    /// Each tree's class.
    pub tree_info: Vec<usize>,
    /// Each round's first tree, from release 2.0.
    pub iteration_indptr: Vec<usize>,
    /// Each tree's weight, after training with dropout.
    pub weight_drop: Option<Vec<f64>>,
    pub gbtree_model_param: BTreeMap<String, String>,
    pub cats: Categories,
    #[serde(flatten)]
    others: OtherFields,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct Categories {
    /// One for each input, from release 3.1.
    pub enc: Vec<Encoding>,
    #[serde(flatten)]
    others: OtherFields,
}

/// Text categories are bytes with offsets; numbers have no offsets.
#[derive(Deserialize)]
pub(super) struct Encoding {
    pub offsets: Option<Vec<usize>>,
    #[serde(alias = "utf8_bytes")]
    pub values: Vec<f64>,
    #[serde(flatten)]
    others: OtherFields,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct Tree {
    pub left_children: Vec<i64>,
    pub right_children: Vec<i64>,
    pub split_indices: Vec<usize>,
    pub split_conditions: Vec<Option<f32>>,
    pub split_type: Vec<u8>,
    /// Booleans in old files, numbers in new ones.
    pub default_left: Vec<serde_json::Value>,
    pub categories: Vec<i64>,
    pub categories_nodes: Vec<i64>,
    pub categories_segments: Vec<usize>,
    pub categories_sizes: Vec<usize>,
    pub tree_param: BTreeMap<String, String>,
    #[serde(flatten)]
    others: OtherFields,
}

fn check_keys(parameters: &BTreeMap<String, String>, known: &[&str]) -> Result<()> {
    check_known("field", parameters.keys().map(String::as_str), known)
}

impl File {
    /// Refuses a field that we neither read nor know to matter only in training.
    pub fn check_fields(&self) -> Result<()> {
        let learner = &self.learner;
        self.others.allow(&[])?;
        learner.others.allow(&[])?;
        learner.learner_model_param.others.allow(&["boost_from_average"])?;
        learner.objective.others.allow(&[
            "poisson_regression_param",
            // Release 1.6 misspells the next name.
            "pseduo_huber_param",
            "pseudo_huber_param",
            "quantile_loss_param",
            "reg_loss_param",
            "softmax_multiclass_param",
            "tweedie_regression_param",
        ])?;
        let types = learner.feature_types.iter().map(String::as_str);
        check_known("feature type", types, &["c", "float", "i", "int", "q"])?;
        learner.gradient_booster.check_fields()
    }
}

impl Booster {
    fn check_fields(&self) -> Result<()> {
        check_known("booster", [self.name.as_str()], &["dart", "gbtree"])?;
        self.others.allow(&[])?;
        self.gbtree.iter().try_for_each(|inner| inner.check_fields())?;
        self.model.iter().try_for_each(Model::check_fields)
    }
}

impl Model {
    fn check_fields(&self) -> Result<()> {
        self.others.allow(&[])?;
        check_keys(
            &self.gbtree_model_param,
            &["num_parallel_tree", "num_trees", "size_leaf_vector"],
        )?;
        self.cats.others.allow(&["feature_segments", "sorted_idx"])?;
        self.cats.enc.iter().try_for_each(|encoding| encoding.others.allow(&["type"]))?;
        self.trees.iter().try_for_each(Tree::check_fields)
    }
}

impl Tree {
    fn check_fields(&self) -> Result<()> {
        check_keys(
            &self.tree_param,
            &["num_deleted", "num_feature", "num_nodes", "size_leaf_vector"],
        )?;
        self.others.allow(&[
            "base_weights",
            "id",
            "leaf_child_counts",
            "loss_changes",
            "parents",
            "sum_hessian",
        ])
    }
}
