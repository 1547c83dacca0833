//! One tree: grown exactly, then cut back as far as validation supports.

use rayon::prelude::*;

use super::exact::{Settings, Sorted};
use super::grow::Grown;
use super::{Algorithm, Depth, LearnOptions, Prune, class_weights, prune};
use crate::dataset::{Dataset, Fold};
use crate::ensemble::Ensemble;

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

pub(crate) fn grow(data: &Dataset, rows: &[u32], options: &LearnOptions) -> Grown {
    let weights = options.balanced.then(|| {
        let weights = class_weights(data, rows, true);
        (0..data.rows() as u32).map(|row| weights[data.target.class(row)]).collect::<Vec<_>>()
    });
    let settings = Settings::of(options);
    Sorted::new(data, rows, &settings).grow(weights.as_deref(), &settings)
}

pub(crate) fn fit(data: &Dataset, rows: &[u32], options: &LearnOptions) -> Single {
    let mut options = options.clone();
    let (mut depths, mut sizes) = (Vec::new(), Vec::new());
    let prune = options.prune.unwrap_or(match options.algorithm {
        Some(Algorithm::C45) => Prune::Pessimistic,
        Some(Algorithm::Id3) => Prune::None,
        _ if options.max_depth == Some(Depth::Auto) => Prune::None,
        _ => Prune::CostComplexity,
    });
    if options.max_depth == Some(Depth::Auto) {
        depths = score_depths(data, rows, &options);
        let best = depths.iter().rev().max_by(|a, b| a.score.total_cmp(&b.score));
        options.max_depth = best.map(|best| Depth::Most(best.depth));
    }

    let held_out = if prune == Prune::ReducedError {
        data.hold_out(rows, 1.0 / 3.0, options.seed ^ 1)
    } else {
        None
    };
    let grown = grow(data, held_out.as_ref().map_or(rows, |fold| &fold.train), &options);
    let ends = match (prune, held_out) {
        (Prune::Pessimistic, _) => prune::pessimistic(&grown),
        (_, Some(fold)) => prune::bottom_up(
            &grown,
            prune::losses(&grown, data, &fold.test, &class_weights(data, rows, options.balanced)),
            0.0,
        ),
        (Prune::CostComplexity, _) => {
            let strengths = prune::strengths(&grown, data.classes() == 0);
            let chosen;
            (chosen, sizes) = choose_strength(data, rows, &options, &strengths);
            strengths.iter().map(|&strength| strength <= chosen).collect()
        }
        _ => vec![false; grown.facts.len()],
    };
    Single {
        ensemble: Ensemble::averaged(&data.schema, vec![grown.pruned(|node| ends[node])]),
        depths,
        sizes,
    }
}

/// The folds for choices made inside the training rows. Few rows are dealt out several times,
/// to steady the choice; very many need only one split.
fn inner_folds(data: &Dataset, rows: &[u32], seed: u64) -> Vec<Fold> {
    let repeats = match rows.len() {
        100_000.. => return data.hold_out(rows, 0.25, seed ^ 1).into_iter().collect(),
        3_000.. => 1,
        _ => 4,
    };
    (1..=repeats).flat_map(|repeat| data.folds(rows, 5, seed ^ repeat)).collect()
}

/// The validation score at each of the rising `levels`, where a node is a leaf once the level
/// reaches its own. `levels_of` gives those, and they must never rise on the way down.
fn validate(
    data: &Dataset,
    rows: &[u32],
    options: &LearnOptions,
    levels: &[f64],
    levels_of: impl Fn(&Grown) -> Vec<f64> + Sync,
) -> Option<Vec<f64>> {
    let weights = class_weights(data, rows, options.balanced);
    let folds = inner_folds(data, rows, options.seed);
    let changes = |fold: &Fold| {
        let grown = grow(data, &fold.train, options);
        let (own, losses) = (levels_of(&grown), prune::losses(&grown, data, &fold.test, &weights));
        let from = |node: usize| levels.partition_point(|&level| level < own[node]);
        let mut changes = vec![0.0; levels.len() + 1];
        changes[from(0)] += losses[0];
        for node in 0..own.len() {
            for child in grown
                .tree
                .children(node)
                .into_iter()
                .flatten()
                .filter(|&child| from(child) < from(node))
            {
                changes[from(child)] += losses[child];
                changes[from(node)] -= losses[child];
            }
        }
        changes
    };
    let changes: Vec<Vec<f64>> = folds.par_iter().with_max_len(1).map(changes).collect();

    let tested = || folds.iter().flat_map(|fold| &fold.test);
    let mean = tested().map(|&row| data.target.value(row)).sum::<f64>() / tested().count() as f64;
    let stake = |&row: &u32| match data.classes() {
        0 => (data.target.value(row) - mean) * (data.target.value(row) - mean),
        _ => weights[data.target.class(row)].into(),
    };
    let total: f64 = tested().map(stake).sum();
    let mut loss = 0.0;
    let score = |level: usize| {
        loss += changes.iter().map(|changes| changes[level]).sum::<f64>();
        1.0 - loss / total
    };
    (total > 0.0).then(|| (0..levels.len()).map(score).collect())
}

fn score_depths(data: &Dataset, rows: &[u32], options: &LearnOptions) -> Vec<DepthScore> {
    const DEEPEST: usize = 64;
    let levels: Vec<f64> = (1..=DEEPEST).rev().map(|depth| -(depth as f64)).collect();
    let levels_of = |grown: &Grown| {
        let level = |node: usize| {
            grown
                .tree
                .children(node)
                .map_or(f64::NEG_INFINITY, |_| -(grown.facts[node].depth as f64))
        };
        (0..grown.facts.len()).map(level).collect()
    };
    let scores = validate(data, rows, options, &levels, levels_of).unwrap_or_default();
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

/// The strongest pruning with the best validation score, and all the scores.
fn choose_strength(
    data: &Dataset,
    rows: &[u32],
    options: &LearnOptions,
    strengths: &[f64],
) -> (f64, Vec<SizeScore>) {
    let mut sorted: Vec<f64> =
        strengths.iter().copied().filter(|strength| strength.is_finite()).collect();
    sorted.sort_by(f64::total_cmp);
    if sorted.is_empty() {
        return (0.0, Vec::new());
    }
    let mut steps: Vec<f64> = std::iter::once(0.0).chain(sorted.iter().copied()).collect();
    steps.dedup_by(|next, kept| *next <= *kept * (1.0 + 1e-9));
    // Each size of tree is tried at the geometric middle of the strengths that give it.
    let levels: Vec<f64> =
        steps.windows(2).map(|pair| pair[0].sqrt() * pair[1].sqrt()).chain([f64::MAX]).collect();
    let Some(scores) = validate(data, rows, options, &levels, |grown| {
        prune::strengths(grown, data.classes() == 0)
    }) else {
        return (0.0, Vec::new());
    };
    let best = scores.iter().copied().fold(f64::MIN, f64::max);
    let chosen = scores.iter().rposition(|&score| score >= best - 1e-12).unwrap_or(0);
    let leaves =
        |level: f64| 1 + sorted.len() - sorted.partition_point(|&strength| strength <= level);
    (
        levels[chosen],
        levels
            .iter()
            .zip(scores)
            .rev()
            .map(|(&level, score)| SizeScore { leaves: leaves(level), score })
            .collect(),
    )
}
