//! A model in integers, as the device runs it, but not yet laid out as tables.

use infer::tools::{Header, Leaves, Link};

use crate::model::Schema;
use crate::model::tree::{Scores, Split, Test, Tree};

/// What the summed scores stand for. One unit of score is worth `2^exponent`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scoring {
    /// Votes, of which each tree has `whole` to give.
    Vote { whole: u32 },
    /// The base-2 logarithm of each class's weight. One round changes the margin between two
    /// classes by at most `margin_step`; with 0, there is no such promise.
    Softmax { exponent: i8, margin_step: u32 },
    /// The value.
    Linear { exponent: i8 },
    /// The base-2 logarithm of the value.
    Exponential { exponent: i8 },
    /// The bits of the value, as an `f32`.
    Float,
}

impl Scoring {
    pub fn of(header: &Header) -> Self {
        let Header { link, exponent, margin_step, .. } = *header;
        match link {
            Link::Vote => Self::Vote { whole: margin_step },
            Link::Softmax => Self::Softmax { exponent, margin_step },
            Link::Linear => Self::Linear { exponent },
            Link::Exponential => Self::Exponential { exponent },
            Link::Float => Self::Float,
        }
    }

    pub fn link(self) -> Link {
        match self {
            Self::Vote { .. } => Link::Vote,
            Self::Softmax { .. } => Link::Softmax,
            Self::Linear { .. } => Link::Linear,
            Self::Exponential { .. } => Link::Exponential,
            Self::Float => Link::Float,
        }
    }

    pub fn exponent(self) -> i8 {
        match self {
            Self::Softmax { exponent, .. }
            | Self::Linear { exponent }
            | Self::Exponential { exponent } => exponent,
            Self::Vote { .. } | Self::Float => 0,
        }
    }

    /// As [`Header::margin_step`].
    pub fn margin_step(self) -> u32 {
        match self {
            Self::Vote { whole: step } | Self::Softmax { margin_step: step, .. } => step,
            Self::Linear { .. } | Self::Exponential { .. } | Self::Float => 0,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub schema: Schema,
    pub scoring: Scoring,
    pub leaves: Leaves,
    pub probabilities: bool,
    pub trees: Vec<Tree<Scores<i32>>>,
    /// The starting score for each tree of a round; empty if all are 0.
    pub bias: Vec<i32>,
    /// For each input, the power of two that makes it fixed point in a sum.
    pub scales: Vec<i8>,
}

impl Program {
    pub fn trees_per_round(&self) -> usize {
        self.leaves.trees_per_round(self.schema.classes().len() as u32) as usize
    }

    pub fn rounds(&self) -> usize {
        self.trees.len() / self.trees_per_round()
    }

    /// Whether each leaf holds one score: the second class's margin over the first.
    pub fn scores_a_margin(&self) -> bool {
        self.leaves == Leaves::Scalar && self.schema.classes().len() == 2
    }

    pub fn splits(&self) -> impl Iterator<Item = &Split> {
        self.trees.iter().flat_map(Tree::splits)
    }

    pub fn has_sets(&self) -> bool {
        self.splits().any(|split| matches!(split.test, Test::Set { .. }))
    }

    pub fn has_sums(&self) -> bool {
        self.splits().any(|split| matches!(split.test, Test::Sum { .. }))
    }
}
