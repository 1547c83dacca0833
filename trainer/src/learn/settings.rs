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

/// How much each row counts in learning.
pub(crate) struct RowWeights<'a> {
    data: &'a Dataset,
    /// What the rows' own weights are multiplied by.
    of_classes: Vec<f32>,
}

impl RowWeights<'_> {
    #[inline]
    pub fn of(&self, row: u32) -> f32 {
        self.of_classes[self.data.target.class(row)] * self.data.weight(row)
    }
}

impl ClassWeight {
    /// The weights when learning from `rows`. They include the data's own, of classes and of rows.
    pub(crate) fn of_rows<'a>(self, data: &'a Dataset, rows: &[u32]) -> RowWeights<'a> {
        if !self.weighs(data) {
            return RowWeights { data, of_classes: vec![1.0; data.strata()] };
        }
        let mut sums = vec![0.0; data.strata()];
        rows.iter().for_each(|&row| sums[data.target.class(row)] += f64::from(data.weight(row)));
        let weight = |(class, &sum): (usize, &f64)| {
            let own = f64::from(data.class_weights.get(class).copied().unwrap_or(1.0));
            match self {
                Self::Balanced if sum > 0.0 => own / sum,
                Self::Balanced | Self::Equal => own,
            }
        };
        let weights = Vec::from_iter(sums.iter().enumerate().map(weight));
        // The mean row counts 1, so that no other setting depends on the weights' scale.
        let total: f64 = weights.iter().zip(&sums).map(|(weight, sum)| weight * sum).sum();
        let of_classes = weights.iter().map(|it| (it * rows.len() as f64 / total) as f32).collect();
        RowWeights { data, of_classes }
    }

    /// Whether some classes count more than others.
    pub(crate) fn weighs_classes(self, data: &Dataset) -> bool {
        self != Self::Equal || !data.class_weights.is_empty()
    }

    /// Whether some rows count more than others.
    pub(crate) fn weighs(self, data: &Dataset) -> bool {
        self.weighs_classes(data) || !data.weights.is_empty()
    }
}
