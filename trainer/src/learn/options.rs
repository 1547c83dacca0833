use super::grow::Stopping;
use crate::dataset::Dataset;
use crate::error::{Result, bad_usage};
use crate::limits;

/// A way to learn trees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Algorithm {
    /// One tree with two-way splits.
    Cart,
    /// One tree with a branch for each category, by information gain.
    Id3,
    /// ID3 with gain ratio, numeric thresholds and pessimistic pruning.
    C45,
    /// Trees on bootstrap samples, averaged.
    Forest,
    /// Gradient boosting.
    Boost,
    /// One tree whose splits are weighted sums of inputs.
    Oblique,
}

impl Algorithm {
    /// Every algorithm.
    pub const ALL: [Self; 6] =
        [Self::Cart, Self::Id3, Self::C45, Self::Forest, Self::Boost, Self::Oblique];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cart => "cart",
            Self::Id3 => "id3",
            Self::C45 => "c45",
            Self::Forest => "forest",
            Self::Boost => "boost",
            Self::Oblique => "oblique",
        }
    }
}

/// How the impurity of classes is measured. Regression uses squared error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Criterion {
    /// The chance that two rows differ in class.
    Gini,
    /// Entropy, in bits.
    Entropy,
}

/// A limit on the splits from the root to a leaf.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Chosen by cross-validation.
    Auto,
    /// At most this many.
    Most(usize),
}

/// How a grown tree is cut back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prune {
    /// Not at all.
    None,
    /// Weakest link first, as far as cross-validation supports.
    CostComplexity,
    /// By C4.5's upper bound on each leaf's error.
    Pessimistic,
    /// Against a third of the rows, which are held out from growing.
    ReducedError,
}

/// What to learn. Whatever is `None` has a default that suits the algorithm.
#[derive(Clone, Debug, Default)]
pub struct LearnOptions {
    /// By default CART, or under a budget whichever does best.
    pub algorithm: Option<Algorithm>,
    /// By default Gini; ID3 and C4.5 use entropy.
    pub criterion: Option<Criterion>,
    /// The most splits from the root to a leaf.
    pub max_depth: Option<Depth>,
    /// The most leaves in a tree, which then grows best split first.
    pub max_leaves: Option<usize>,
    /// The fewest rows in a node that is split; by default 2.
    pub min_samples_split: Option<usize>,
    /// The fewest rows in a leaf; by default 1, 2 for C4.5, and up to 20 for boosting.
    pub min_samples_leaf: Option<usize>,
    /// A node with less impurity is a leaf.
    pub min_impurity: f64,
    /// The least fall in a node's own impurity for it to be split.
    pub min_gain: f64,
    /// Gives every class the same total weight.
    pub balanced: bool,
    /// How to prune a single tree.
    pub prune: Option<Prune>,
    /// Trees in a forest, or rounds of boosting.
    pub trees: Option<usize>,
    /// Inputs that each split of a forest may choose among.
    pub max_features: Option<usize>,
    /// The share of each boosted tree's step that is taken.
    pub learning_rate: Option<f64>,
    /// Takes `trees` as the most rounds of boosting, and stops when held-out rows no longer gain.
    pub early_stop: bool,
    /// Seeds every shuffle and sample.
    pub seed: u64,
}

impl LearnOptions {
    pub(crate) fn stopping(&self) -> Stopping {
        Stopping {
            max_depth: if let Some(Depth::Most(depth)) = self.max_depth {
                depth
            } else {
                usize::MAX
            },
            max_leaves: self.max_leaves,
            min_split: self.min_samples_split.unwrap_or(2),
            min_impurity: self.min_impurity,
            min_gain: self.min_gain,
        }
    }

    /// Refuses values out of range, and options that the algorithm would ignore.
    pub(crate) fn check(&self, data: &Dataset, budgeted: bool) -> Result<()> {
        use Algorithm::{Boost, C45, Cart, Forest, Id3, Oblique};
        let algorithm = self.algorithm.unwrap_or(Cart);
        let among = |algorithms: &[Algorithm]| algorithms.contains(&algorithm);
        let (classic, single) = (among(&[Id3, C45]), among(&[Cart, Id3, C45]));
        let regresses = data.classes() == 0;
        let searched = budgeted || algorithm == Oblique;
        let sized = self.trees.is_some()
            || self.prune.is_some()
            || self.max_depth == Some(Depth::Auto)
            || self.early_stop;
        let tuned = self.learning_rate.is_some() || self.max_features.is_some();
        let stopped = self.min_impurity != 0.0
            || self.min_gain != 0.0
            || self.min_samples_split.is_some()
            || self.min_samples_leaf.is_some();
        let faults = [
            (self.max_leaves == Some(0), "--max-leaves must be 1 or more"),
            (
                self.min_samples_split.is_some_and(|rows| rows < 2),
                "--min-samples-split must be 2 or more",
            ),
            (self.min_samples_leaf == Some(0), "--min-samples-leaf must be 1 or more"),
            (!(0.0..).contains(&self.min_impurity), "--min-impurity must be 0 or more"),
            (!(0.0..).contains(&self.min_gain), "--min-gain must be 0 or more"),
            (
                self.trees.is_some_and(|trees| !(1..=limits::TREES.most).contains(&trees)),
                "--trees takes 1 to 100,000",
            ),
            (self.max_features == Some(0), "--max-features must be 1 or more"),
            (
                self.learning_rate.is_some_and(|rate| !(1e-6..=2.0).contains(&rate)),
                "--learning-rate must be above 0, and at most 2",
            ),
            (
                searched && (sized || tuned),
                "--budget, --max-steps and --algorithm oblique choose the model's size and settings; leave out --trees, --prune, --max-depth auto, --early-stop, --learning-rate and --max-features",
            ),
            (
                algorithm == Oblique && (stopped || self.criterion.is_some()),
                "--algorithm oblique is limited by --max-depth, --max-leaves and --budget alone",
            ),
            (
                budgeted && classic,
                "--budget and --max-steps search cart, forest, boost and oblique, not id3 or c45",
            ),
            (
                self.trees.is_some() && !among(&[Forest, Boost]),
                "--trees needs --algorithm forest or boost",
            ),
            (
                self.max_features.is_some() && algorithm != Forest,
                "--max-features needs --algorithm forest",
            ),
            (
                (self.learning_rate.is_some() || self.early_stop) && algorithm != Boost,
                "--learning-rate and --early-stop need --algorithm boost",
            ),
            (
                self.prune.is_some_and(|prune| prune != Prune::None) && !single,
                "--prune is for a single tree: cart, id3 or c45",
            ),
            (
                self.max_depth == Some(Depth::Auto) && !single,
                "--max-depth auto is for a single tree: cart, id3 or c45",
            ),
            (
                self.criterion == Some(Criterion::Gini) && classic,
                "id3 and c45 always use entropy; leave out --criterion",
            ),
            (
                algorithm == Boost && (self.criterion.is_some() || self.min_impurity != 0.0),
                "boosting follows its loss; leave out --criterion and --min-impurity",
            ),
            (
                regresses && classic,
                "id3 and c45 only classify, and the target is a number; use --algorithm cart, or --task classify",
            ),
            (
                regresses
                    && (self.criterion.is_some()
                        || self.balanced
                        || self.prune == Some(Prune::Pessimistic)),
                "--criterion, --class-weight and --prune pessimistic are for classes, and the target is a number; leave them out, or pass --task classify",
            ),
        ];
        faults.iter().find(|fault| fault.0).map_or(Ok(()), |fault| Err(bad_usage!("{}", fault.1)))
    }
}
