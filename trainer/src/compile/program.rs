//! A model in integers, as the device runs it, but not yet laid out as tables.

use infer::tools::{Header, Leaves, Link};

use crate::model::Schema;
use crate::model::detector::Detector;
use crate::model::margin::MarginUnit;
use crate::model::slopes::Slopes;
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

/// What a row finds at the end of a tree.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Leaf {
    Constant(Scores<i32>),
    /// The one at this place in [`Slopes::leaves`]. Only the first tree may have them.
    Sloped(usize),
}

impl Leaf {
    /// What it adds whatever the row is.
    pub fn scores(&self) -> &[(u16, i32)] {
        match self {
            Self::Constant(scores) => scores,
            Self::Sloped(_) => &[],
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub schema: Schema,
    pub scoring: Scoring,
    pub leaves: Leaves,
    pub probabilities: bool,
    pub trees: Vec<Tree<Leaf>>,
    /// The first tree's leaves, if they are sloped.
    pub slopes: Option<Slopes>,
    /// The starting score for each tree of a round; empty if all are 0.
    pub bias: Vec<i32>,
    /// For each input, the power of two that makes it fixed point in a sum.
    pub scales: Vec<i8>,
    /// It adds a class to those of the schema.
    pub detector: Option<Detector>,
}

impl Program {
    /// The schema with the detector's class too.
    pub fn whole_schema(&self) -> Schema {
        self.schema.clone().with_novelty(self.detector.as_ref().map(|it| it.novelty.clone()))
    }

    pub fn margin_unit(&self) -> MarginUnit {
        match (self.scoring.link(), self.trees.len()) {
            (Link::Vote, 1) => MarginUnit::LeafOdds,
            (Link::Vote, _) => MarginUnit::Votes,
            (Link::Softmax | Link::Linear | Link::Exponential | Link::Float, _) => {
                MarginUnit::LogOdds
            }
        }
    }

    /// The detector, if the trees have nothing to add to it.
    pub fn anomaly_detector(&self) -> Option<&Detector> {
        self.detector.as_ref().filter(|_| self.schema.classes().len() == 1)
    }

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

    /// The fraction bits of a regression model's integer result in generated source: 16, or as many as
    /// fit beside its largest value, or more if its values are so small that 16 would blur them.
    pub fn fraction_bits(&self) -> i8 {
        let range = |tree: &Tree<Leaf>| {
            let scores =
                tree.leaves().flat_map(Leaf::scores).map(|&(_, score)| match self.scoring {
                    Scoring::Float => f64::from(f32::from_bits(score as u32)),
                    Scoring::Vote { .. }
                    | Scoring::Softmax { .. }
                    | Scoring::Linear { .. }
                    | Scoring::Exponential { .. } => {
                        libm::ldexp(score.into(), self.scoring.exponent().into())
                    }
                });
            scores.fold([f64::MAX, f64::MIN], |[least, most], score| {
                [least.min(score), most.max(score)]
            })
        };
        let bias = libm::ldexp(
            self.bias.first().map_or(0.0, |&bias| bias.into()),
            self.scoring.exponent().into(),
        );
        let sloped =
            libm::ldexp(self.largest_sloped_score() as f64, self.scoring.exponent().into());
        let [least, most] = self
            .constant_trees()
            .iter()
            .map(range)
            .fold([bias - sloped, bias + sloped], |sum, range| {
                [sum[0] + range[0], sum[1] + range[1]]
            });
        let largest = match self.scoring.link() {
            Link::Exponential => libm::exp2(most.clamp(-125.0, 125.0)),
            Link::Vote | Link::Softmax | Link::Linear | Link::Float => most.max(-least),
        };
        let whole_bits = libm::frexp(largest).1;
        16.clamp(16 - whole_bits, 31 - whole_bits).clamp(i8::MIN.into(), i8::MAX.into()) as i8
    }

    /// Those whose leaves are not sloped.
    pub fn constant_trees(&self) -> &[Tree<Leaf>] {
        &self.trees[usize::from(self.slopes.is_some())..]
    }

    /// A bound on the magnitude of what a sloped leaf adds to a score.
    pub fn largest_sloped_score(&self) -> i64 {
        self.slopes
            .as_ref()
            .map_or(0, |it| (it.largest_score() >> it.score_shift).saturating_add(1))
    }

    /// The input of each split, each term and each coordinate, with repeats.
    pub fn inputs_read(&self) -> impl Iterator<Item = usize> {
        let terms = self.slopes.iter().flat_map(|slopes| &slopes.terms);
        let coordinates = self.detector.iter().flat_map(|detector| &detector.coordinates);
        let of_trees = self.splits().flat_map(|split| split.test.inputs());
        of_trees.chain(terms.map(|term| term.input)).chain(coordinates.map(|it| it.input()))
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
