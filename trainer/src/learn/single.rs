//! One tree: grown exactly, then cut back as far as validation supports.

use rayon::prelude::*;

use super::exact::{Growth, Sorted};
use super::grow::Grown;
use super::settings::RowWeights;
use super::{ClassWeight, Prune, prune};
use crate::dataset::{Dataset, Fold};
use crate::model::Task;
use crate::model::ensemble::Ensemble;

#[derive(Clone, Copy, Debug)]
pub(crate) struct TreeSettings {
    pub growth: Growth,
    /// Whether cross-validation chooses the depth.
    pub choose_depth: bool,
    pub prune: Prune,
    pub class_weight: ClassWeight,
    pub seed: u64,
}

/// The cross-validated score of trees of one depth.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct DepthScore {
    /// The most splits from the root to a leaf.
    pub depth: usize,
    /// Accuracy, or R squared.
    pub score: f64,
}

/// The cross-validated score of a tree pruned to one size.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct SizeScore {
    /// The tree's leaves.
    pub leaves: usize,
    /// Accuracy, or R squared.
    pub score: f64,
}

pub(crate) struct Single {
    pub ensemble: Ensemble,
    /// Empty unless the depth was chosen.
    pub depths: Vec<DepthScore>,
    /// Empty unless the strength of pruning was chosen.
    pub sizes: Vec<SizeScore>,
}

/// A tree that is not pruned.
pub(crate) fn grow(
    data: &Dataset,
    rows: &[u32],
    growth: &Growth,
    class_weight: ClassWeight,
) -> Grown {
    let weights = class_weight.weighs(data).then(|| {
        let weights = class_weight.of_rows(data, rows);
        (0..data.rows() as u32).map(|row| weights.of(row)).collect::<Vec<_>>()
    });
    Sorted::new(data, rows, growth.splitter).grow(weights.as_deref(), growth)
}

pub(crate) fn fit(data: &Dataset, rows: &[u32], settings: &TreeSettings) -> Single {
    let mut training = Training { data, rows, settings: *settings };
    let depths = if settings.choose_depth { training.score_depths() } else { Vec::new() };
    if let Some(best) = depths.iter().rev().max_by(|a, b| a.score.total_cmp(&b.score)) {
        training.settings.growth.stopping.max_depth = best.depth;
    }
    let held_out = (settings.prune == Prune::ReducedError)
        .then(|| data.hold_out(rows, 1.0 / 3.0, settings.seed ^ 1))
        .flatten();
    let grown = training.grow(held_out.as_ref().map_or(rows, |fold| &fold.train));

    let mut sizes = Vec::new();
    let is_leaf = match (settings.prune, held_out) {
        (Prune::None, _) | (Prune::ReducedError, None) => vec![false; grown.info.len()],
        (Prune::Pessimistic, _) => prune::pessimistic(&grown),
        (Prune::ReducedError, Some(fold)) => {
            let weights = settings.class_weight.of_rows(data, rows);
            prune::bottom_up(&grown, prune::losses(&grown, data, &fold.test, &weights), 0.0)
        }
        (Prune::CostComplexity, _) => {
            let alphas = prune::alphas(&grown, data.task());
            let chosen;
            (chosen, sizes) = training.choose_alpha(&alphas);
            alphas.iter().map(|&alpha| alpha <= chosen).collect()
        }
    };
    let ensemble = Ensemble::averaged(&data.schema, vec![grown.pruned(|node| is_leaf[node])]);
    Single { ensemble, depths, sizes }
}

/// The training rows, within which a tree's size is chosen.
struct Training<'a> {
    data: &'a Dataset,
    rows: &'a [u32],
    settings: TreeSettings,
}

impl Training<'_> {
    fn grow(&self, rows: &[u32]) -> Grown {
        grow(self.data, rows, &self.settings.growth, self.settings.class_weight)
    }

    /// Few rows are split into folds several times, to steady the choice. Very many need only one
    /// hold-out.
    fn folds(&self) -> Vec<Fold> {
        let seed = self.settings.seed;
        let repeats = match self.rows.len() {
            100_000.. => {
                let held_out = Vec::from_iter(self.data.hold_out(self.rows, 0.25, seed ^ 1));
                // The splits that find a class would be pruned away if no tested row needed them.
                if self.data.tests_every_class(&held_out, self.rows) {
                    return held_out;
                }
                1
            }
            3_000.. => 1,
            _ => 4,
        };
        (1..=repeats).flat_map(|repeat| self.data.folds(self.rows, 5, seed ^ repeat)).collect()
    }

    /// The validation score at each of the ascending `levels` of pruning. `levels_of` gives the
    /// level from which each node is a leaf. A child's must not be above its parent's.
    fn validate(
        &self,
        levels: &[f64],
        levels_of: impl Fn(&Grown) -> Vec<f64> + Sync,
    ) -> Option<Vec<f64>> {
        let weights = self.settings.class_weight.of_rows(self.data, self.rows);
        let folds = self.folds();
        let changes_in = |fold: &Fold| {
            let grown = self.grow(&fold.train);
            let losses = prune::losses(&grown, self.data, &fold.test, &weights);
            loss_changes(&grown, &losses, &levels_of(&grown), levels)
        };
        let changes: Vec<Vec<f64>> = folds.par_iter().with_max_len(1).map(changes_in).collect();
        let worst = self.loss_at_score_zero(&folds, &weights);
        let mut loss = 0.0;
        let score = |level: usize| {
            loss += changes.iter().map(|changes| changes[level]).sum::<f64>();
            1.0 - loss / worst
        };
        (worst > 0.0).then(|| (0..levels.len()).map(score).collect())
    }

    /// The loss of getting every tested row wrong, or in regression of always guessing the mean.
    fn loss_at_score_zero(&self, folds: &[Fold], weights: &RowWeights) -> f64 {
        let target = &self.data.target;
        let tested = || folds.iter().flat_map(|fold| &fold.test);
        let sum = |of_value: &dyn Fn(f64) -> f64| -> f64 {
            tested().map(|&row| f64::from(weights.of(row)) * of_value(target.value(row))).sum()
        };
        match self.data.task() {
            Task::Classify => sum(&|_| 1.0),
            Task::Regress => {
                let mean = sum(&|value| value) / sum(&|_| 1.0);
                sum(&|value| (value - mean) * (value - mean))
            }
        }
    }

    fn score_depths(&self) -> Vec<DepthScore> {
        const DEEPEST: usize = 64;
        // A higher level must prune more, so a level is minus the depth.
        let levels: Vec<f64> = (1..=DEEPEST).rev().map(|depth| -(depth as f64)).collect();
        let levels_of = |grown: &Grown| {
            let level = |node: usize| match grown.tree.children(node) {
                Some(_) => -(grown.info[node].depth as f64),
                None => f64::NEG_INFINITY,
            };
            (0..grown.info.len()).map(level).collect()
        };
        let scores = self.validate(&levels, levels_of).unwrap_or_default();
        let mut depths: Vec<DepthScore> = (1..)
            .zip(scores.into_iter().rev())
            .map(|(depth, score)| DepthScore { depth, score })
            .collect();
        while matches!(depths[..], [.., shallower, deeper] if (shallower.score - deeper.score).abs() < 1e-12)
        {
            depths.pop();
        }
        depths
    }

    /// The largest alpha with the best validation score, and the score of every size of tree.
    fn choose_alpha(&self, alphas: &[f64]) -> (f64, Vec<SizeScore>) {
        let mut sorted: Vec<f64> =
            alphas.iter().copied().filter(|alpha| alpha.is_finite()).collect();
        sorted.sort_by(f64::total_cmp);
        if sorted.is_empty() {
            return (0.0, Vec::new());
        }
        let mut steps: Vec<f64> = std::iter::once(0.0).chain(sorted.iter().copied()).collect();
        steps.dedup_by(|next, kept| *next <= *kept * (1.0 + 1e-9));
        // Each size of tree is tried at the geometric mean of the range of alphas that gives it.
        let levels: Vec<f64> = steps
            .windows(2)
            .map(|pair| pair[0].sqrt() * pair[1].sqrt())
            .chain([f64::MAX])
            .collect();
        let Some(scores) = self.validate(&levels, |grown| prune::alphas(grown, self.data.task()))
        else {
            return (0.0, Vec::new());
        };
        let best = scores.iter().copied().fold(f64::MIN, f64::max);
        let chosen = scores.iter().rposition(|&score| score >= best - 1e-12).unwrap_or(0);
        let size = |(&level, score): (&f64, f64)| {
            let splits = sorted.len() - sorted.partition_point(|&alpha| alpha <= level);
            SizeScore { leaves: splits + 1, score }
        };
        (levels[chosen], levels.iter().zip(scores).rev().map(size).collect())
    }
}

/// How a tree's loss changes from each of the `levels` of pruning to the next. A node's loss counts
/// from the level at which it becomes a leaf until the level at which its parent does.
fn loss_changes(grown: &Grown, losses: &[f64], node_levels: &[f64], levels: &[f64]) -> Vec<f64> {
    let leaf_from = |node: usize| levels.partition_point(|&level| level < node_levels[node]);
    let mut changes = vec![0.0; levels.len() + 1];
    changes[leaf_from(0)] += losses[0];
    for node in 0..node_levels.len() {
        for child in grown.tree.children(node).into_iter().flatten() {
            if leaf_from(child) < leaf_from(node) {
                changes[leaf_from(child)] += losses[child];
                changes[leaf_from(node)] -= losses[child];
            }
        }
    }
    changes
}
