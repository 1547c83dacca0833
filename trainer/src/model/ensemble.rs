//! The one in-memory model, whatever learned or imported it. A single tree is a list of one.

use infer::tools::Leaves;

use super::detector::Detector;
use super::slopes::SlopedTree;
use super::tree::{Scores, Tree};
use super::{Schema, Task};

/// What the leaves hold, and so how the trees combine.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum LeafKind {
    /// Each class's probability, averaged over the trees.
    Shares,
    /// Log-odds for any of the classes, summed over the trees.
    ClassLogits,
    /// One number, summed over the trees.
    Scalar {
        unit: Unit,
        /// The starting score for each tree of a round; empty if all are 0.
        bias: Vec<f64>,
    },
}

/// What the sum of scalar leaves stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    /// A class's log-odds. With three classes or more, the trees serve the classes in turn.
    Logit,
    Value,
    /// The natural logarithm of a value.
    LogValue,
}

impl Unit {
    pub fn task(self) -> Task {
        match self {
            Self::Logit => Task::Classify,
            Self::Value | Self::LogValue => Task::Regress,
        }
    }
}

impl LeafKind {
    /// The starting scores; empty if there are none.
    pub fn bias(&self) -> &[f64] {
        match self {
            Self::Shares | Self::ClassLogits => &[],
            Self::Scalar { bias, .. } => bias,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Ensemble {
    pub schema: Schema,
    pub leaf_kind: LeafKind,
    /// It comes before the other trees, and its scores are added to theirs.
    pub sloped: Option<SlopedTree>,
    pub trees: Vec<Tree<Scores<f64>>>,
    /// For each input, the power of two that makes it fixed point in a sum; empty without sums.
    pub scales: Vec<i8>,
    /// It adds a class to those of the schema.
    pub detector: Option<Detector>,
}

impl Ensemble {
    /// Trees that have no weighted sums and no sloped leaves.
    pub fn new(schema: Schema, leaf_kind: LeafKind, trees: Vec<Tree<Scores<f64>>>) -> Self {
        Self { schema, leaf_kind, sloped: None, trees, scales: Vec::new(), detector: None }
    }

    /// Trees whose answers are averaged: class shares, or values.
    pub fn averaged(schema: &Schema, trees: Vec<Tree<Scores<f64>>>) -> Self {
        match schema.task() {
            Task::Classify => Self::new(schema.clone(), LeafKind::Shares, trees),
            Task::Regress => {
                let count = trees.len() as f64;
                let share =
                    |tree: &Tree<Scores<f64>>| tree.map(|leaf| vec![(0, leaf[0].1 / count)]);
                let trees = if trees.len() > 1 { trees.iter().map(share).collect() } else { trees };
                let leaf_kind = LeafKind::Scalar { unit: Unit::Value, bias: Vec::new() };
                Self::new(schema.clone(), leaf_kind, trees)
            }
        }
    }

    /// The input of each split and each sloped term, with repeats.
    pub fn inputs_read(&self) -> impl Iterator<Item = usize> {
        let terms = self.sloped.iter().flat_map(|tree| &tree.slopes.terms).map(|term| term.input);
        self.trees.iter().flat_map(Tree::splits).flat_map(|split| split.test.inputs()).chain(terms)
    }

    /// Trees in a round: one for each class where they take turns, else one.
    pub fn trees_per_round(&self) -> usize {
        let leaves = match self.leaf_kind {
            LeafKind::Shares | LeafKind::ClassLogits => Leaves::Sparse,
            LeafKind::Scalar { .. } => Leaves::Scalar,
        };
        leaves.trees_per_round(self.schema.classes().len() as u32) as usize
    }
}
