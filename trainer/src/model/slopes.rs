//! Sloped leaves. Each is a few stumps, which all read the same terms. A stump whose weighted sum is
//! above its threshold adds its scores times that margin, so a leaf is a piecewise-linear function.

use infer::tools::term::{CATEGORY_SHIFT, LIMIT_SHIFT, TERM_BITS};

use super::tree::Tree;

/// A term's standard unit.
pub(crate) const UNIT: f64 = (1 << TERM_BITS) as f64;

/// The term of a category that has this value in its table.
pub(crate) fn category_term(value: i8) -> i32 {
    i32::from(value) << CATEGORY_SHIFT
}

/// How a number becomes a term: see `infer::tools::term`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Scale {
    /// The power of two that makes it fixed point.
    pub exponent: i8,
    /// Whether its logarithm is then taken.
    pub is_logarithm: bool,
    /// What is then subtracted, in standard units.
    pub offset: i16,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    Number(Scale),
    /// A value for each category.
    Categories(Vec<i8>),
}

/// An input as stumps read it: near 0 on average, and exactly 0 if it is missing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Term {
    pub input: usize,
    pub reading: Reading,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Stump {
    /// One for each term.
    pub weights: Vec<i16>,
    /// To be shifted by [`Slopes::threshold_shift`].
    pub threshold: i16,
    /// One for each of three classes or more, and otherwise one.
    pub scores: Vec<i16>,
}

impl Stump {
    /// False if it is never on, or its scores are all 0.
    pub fn can_add(&self) -> bool {
        let any = |numbers: &[i16]| numbers.iter().any(|&number| number != 0);
        any(&self.scores) && (any(&self.weights) || self.threshold < 0)
    }
}

/// The bits in each of a stump's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Widths {
    pub weight: u8,
    pub threshold: u8,
    pub score: u8,
}

impl Widths {
    /// The same with a wider threshold, so that a stump is whole bytes.
    pub fn filled(self, terms: usize, outputs: usize) -> Self {
        let bits = terms * usize::from(self.weight) + outputs * usize::from(self.score);
        let threshold = (bits + usize::from(self.threshold)).next_multiple_of(8) - bits;
        Self { threshold: threshold as u8, ..self }
    }
}

/// All of a model's sloped leaves. `infer::tools::SlopeHeader` explains the shifts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Slopes {
    /// In the order of their inputs. Only categories may give several.
    pub terms: Vec<Term>,
    /// See [`Self::largest_term`].
    pub limit: u8,
    /// All have equally many stumps.
    pub leaves: Vec<Vec<Stump>>,
    pub widths: Widths,
    pub threshold_shift: u8,
    pub margin_shift: u8,
    pub score_shift: u8,
}

impl Slopes {
    /// Stumps in each leaf.
    pub fn stumps(&self) -> usize {
        self.leaves[0].len()
    }

    /// Scores in each stump.
    pub fn outputs(&self) -> usize {
        self.leaves[0][0].scores.len()
    }

    /// The most multiplications in one leaf.
    pub fn steps(&self) -> usize {
        self.stumps() * (self.terms.len() + self.outputs())
    }

    /// The magnitude at which the term of a number is held.
    pub fn largest_term(&self) -> i32 {
        i32::from(self.limit) << LIMIT_SHIFT
    }

    pub fn threshold(&self, stump: &Stump) -> i64 {
        i64::from(stump.threshold) << self.threshold_shift
    }

    /// A bound on the magnitude of a stump's margin, and of each sum on the way to it.
    pub fn largest_margin(&self, stump: &Stump) -> i64 {
        let weights: i64 = stump.weights.iter().map(|&weight| i64::from(weight).abs()).sum();
        weights * i64::from(self.largest_term().max(128 << CATEGORY_SHIFT))
            + self.threshold(stump).abs()
    }

    /// A bound on the magnitude of a leaf's summed scores, before [`Self::score_shift`].
    pub fn largest_score(&self) -> i64 {
        let of_stump = |stump: &Stump| {
            let score = stump.scores.iter().map(|&score| i64::from(score).abs()).max();
            (self.largest_margin(stump) >> self.margin_shift).saturating_mul(score.unwrap_or(0))
        };
        let of_leaf = |leaf: &Vec<Stump>| leaf.iter().map(of_stump).fold(0, i64::saturating_add);
        self.leaves.iter().map(of_leaf).max().unwrap_or(0)
    }
}

/// A tree whose leaves are sloped. Most are one leaf.
#[derive(Clone, Debug)]
pub(crate) struct SlopedTree {
    /// Its leaves are places in `slopes.leaves`.
    pub router: Tree<usize>,
    pub slopes: Slopes,
    /// One unit of score is `2^exponent`: of the value, or of log-odds in base 2.
    pub exponent: i32,
}
