//! The choices that the learners have in common.

use crate::dataset::Dataset;

/// A way to learn trees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Algorithm {
    /// One tree with two-way splits.
    #[default]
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
    /// Stumps of weighted sums, whose leaf grows with the margin.
    Sloped,
}

impl Algorithm {
    /// Every algorithm.
    pub const ALL: [Self; 7] =
        [Self::Cart, Self::Id3, Self::C45, Self::Forest, Self::Boost, Self::Oblique, Self::Sloped];

    /// Its name, in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cart => "cart",
            Self::Id3 => "id3",
            Self::C45 => "c45",
            Self::Forest => "forest",
            Self::Boost => "boost",
            Self::Oblique => "oblique",
            Self::Sloped => "sloped",
        }
    }
}

/// How the impurity of classes is measured. Regression uses squared error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Criterion {
    /// The chance that two rows differ in class.
    #[default]
    Gini,
    /// Entropy, in bits.
    Entropy,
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

/// How much each class counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ClassWeight {
    /// Every row counts the same.
    #[default]
    Equal,
    /// Every class counts the same, however rare it is.
    Balanced,
}

impl ClassWeight {
    /// The weight of a row of each class, when learning from `rows`. It includes the data's own weights.
    pub(crate) fn of_classes(self, data: &Dataset, rows: &[u32]) -> Vec<f32> {
        if !self.weighs(data) {
            return vec![1.0; data.strata()];
        }
        let counts = data.class_rows(rows);
        let weight = |(class, &count): (usize, &usize)| {
            let own = f64::from(data.class_weights.get(class).copied().unwrap_or(1.0));
            match self {
                Self::Equal => own,
                Self::Balanced => own / count.max(1) as f64,
            }
        };
        let weights = Vec::from_iter(counts.iter().enumerate().map(weight));
        // The mean row counts 1, so that no other setting depends on the weights' scale.
        let total: f64 =
            weights.iter().zip(&counts).map(|(weight, &count)| weight * count as f64).sum();
        weights.iter().map(|weight| (weight * rows.len() as f64 / total) as f32).collect()
    }

    /// Whether some rows count more than others.
    pub(crate) fn weighs(self, data: &Dataset) -> bool {
        self != Self::Equal || !data.class_weights.is_empty()
    }
}
