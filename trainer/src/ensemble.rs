//! The one in-memory model, whatever learned or imported it. A single tree is a list of one.

use crate::schema::Schema;
use crate::tree::{Scores, Tree};

/// What the leaves hold, and so how the trees combine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Output {
    /// Each class's share, averaged over the trees.
    Shares,
    /// One log-odds score, summed. With three classes or more, the trees serve them in turn.
    Logit,
    /// Log-odds scores for any classes, summed.
    Logits,
    /// A value, summed.
    Value,
    /// The logarithm of a value, summed.
    LogValue,
}

#[derive(Clone, Debug)]
pub(crate) struct Ensemble {
    pub schema: Schema,
    pub output: Output,
    pub trees: Vec<Tree<Scores<f64>>>,
    /// Where leaves hold one score, the starting score for each tree of a round, or nothing.
    pub bias: Vec<f64>,
    /// For each input, the power of two that makes it fixed point in a sum; empty without sums.
    pub scales: Vec<i8>,
}

impl Ensemble {
    /// Trees whose answers are averaged: class shares, or values.
    pub fn averaged(schema: &Schema, mut trees: Vec<Tree<Scores<f64>>>) -> Self {
        let regresses = schema.classes().is_empty();
        if regresses && trees.len() > 1 {
            let count = trees.len() as f64;
            trees =
                trees.iter().map(|tree| tree.map(|leaf| vec![(0, leaf[0].1 / count)])).collect();
        }
        let output = if regresses { Output::Value } else { Output::Shares };
        Self { schema: schema.clone(), output, trees, bias: Vec::new(), scales: Vec::new() }
    }

    /// Trees in a round: one for each class where they take turns, else one.
    pub fn round(&self) -> usize {
        match self.schema.classes().len() {
            classes @ 3.. if self.output == Output::Logit => classes,
            _ => 1,
        }
    }
}
