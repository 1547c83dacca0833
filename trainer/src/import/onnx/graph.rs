//! Finds the tree operator in a graph, and checks that nothing else there changes an answer.

use super::proto::{DOUBLE, FLOAT, Graph, INT32, INT64, Model, Operator};
use crate::import::fields::{check_known, unknown};
use crate::support::error::{Result, error};
use crate::support::text::quoted;

const ML_DOMAIN: &str = "ai.onnx.ml";
/// The latest version of ONNX-ML whose tree operators we know.
const LATEST_OPSET: i64 = 5;
const CLASSIFIER: &str = "TreeEnsembleClassifier";
const TREE_OPERATORS: [&str; 3] = [CLASSIFIER, "TreeEnsembleRegressor", "TreeEnsemble"];

/// The attributes of the three operators. Each may also end in `_as_tensor`.
const ATTRIBUTES: &[&str] = &[
    "aggregate_function",
    "base_values",
    "class_ids",
    "class_nodeids",
    "class_treeids",
    "class_weights",
    "classlabels_int64s",
    "classlabels_strings",
    "leaf_targetids",
    "leaf_weights",
    "membership_values",
    "n_targets",
    "nodes_falseleafs",
    "nodes_falsenodeids",
    "nodes_featureids",
    "nodes_hitrates",
    "nodes_missing_value_tracks_true",
    "nodes_modes",
    "nodes_nodeids",
    "nodes_splits",
    "nodes_treeids",
    "nodes_trueleafs",
    "nodes_truenodeids",
    "nodes_values",
    "post_transform",
    "target_ids",
    "target_nodeids",
    "target_treeids",
    "target_weights",
    "tree_roots",
];

impl Model {
    pub fn check_opset(&self) -> Result<()> {
        match self.opsets.iter().find(|set| set.domain == ML_DOMAIN && set.version > LATEST_OPSET) {
            Some(set) => Err(unknown("ONNX-ML opset", set.version)),
            None => Ok(()),
        }
    }
}

impl Graph {
    /// The one tree operator, once it is clear that nothing around it changes its inputs or scores.
    pub fn trees_operator(&self) -> Result<&Operator> {
        let domains = self.nodes.iter().map(|node| node.domain.as_str());
        check_known("operator domain", domains, &["", "ai.onnx", ML_DOMAIN])?;
        let labels = self.labels();
        let (trees, others): (Vec<&Operator>, Vec<_>) = self
            .nodes
            .iter()
            .filter(|node| !self.keeps_values(node, &labels))
            .partition(|node| TREE_OPERATORS.contains(&node.kind.as_str()));
        if let Some(other) = others.first() {
            return Err(error!(
                Unsupported,
                "the graph has a {} node, which is not a tree; export the trees alone, and do that step in firmware",
                quoted(&other.kind)
            ));
        }
        let only = if let [only] = trees[..] { Some(only) } else { None };
        let Some((operator, input)) = only.and_then(|only| Some((only, self.input_of(only)?)))
        else {
            return Err(error!(
                Unsupported,
                "the graph must hold one tree ensemble that reads the input directly; export the trees alone"
            ));
        };
        if let Some(kind) =
            input.data_type().filter(|it| ![FLOAT, DOUBLE, INT32, INT64].contains(it))
        {
            return Err(unknown("input type", kind));
        }
        check_known("attribute", operator.attribute_names(), ATTRIBUTES)?;
        match operator.unreadable_tensor() {
            Some(name) => Err(error!(
                Unsupported,
                "the tensor {} is stored outside the file, or has a type that trainer does not read; export one file, with float or double values",
                quoted(name)
            )),
            None => Ok(operator),
        }
    }

    /// The names of the values that hold a classifier's predicted label. Nodes come in running order.
    fn labels(&self) -> foldhash::HashSet<&String> {
        let mut labels = foldhash::HashSet::default();
        for node in &self.nodes {
            if node.kind == CLASSIFIER || node.inputs.iter().any(|name| labels.contains(name)) {
                labels.extend(node.outputs.first());
            }
        }
        labels
    }

    /// Whether a node only passes its input on. A cast to integers would round a score.
    fn keeps_values(&self, node: &Operator, labels: &foldhash::HashSet<&String>) -> bool {
        let is_one = |name: &String| {
            self.initializers.iter().any(|tensor| tensor.name == *name && tensor.numbers() == [1.0])
        };
        match node.kind.as_str() {
            "Identity" | "ZipMap" => true,
            "Mul" => node.inputs.iter().any(is_one),
            "Cast" => {
                [FLOAT, DOUBLE].iter().any(|&kind| node.integer("to") == Some(kind.into()))
                    || node.inputs.iter().all(|name| labels.contains(name))
            }
            _ => false,
        }
    }
}
