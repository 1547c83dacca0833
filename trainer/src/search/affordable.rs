//! Picks the window features that a model can afford. A feature costs far more flash and instructions
//! than a split does, and the learners count only splits.

use std::borrow::Cow;

use super::SearchSettings;
use crate::dataset::Dataset;
use crate::learn::forest::{self, ForestSettings};
use crate::learn::grow::Stopping;
use crate::model::ensemble::Ensemble;
use crate::model::tree::{Node, Scores, Split, Test, Tree};

/// The share of the room under each limit that features may take. The rest is for the trees.
const SHARE: f64 = 0.9;
/// A feature counts as taking at least this share, so that a useless one cannot win by being cheap.
const LEAST_SHARE: f64 = 0.1;

/// `data`, with a constant in place of each feature that the limits have no room for.
pub(super) fn features<'a>(
    data: &'a Dataset,
    rows: &[u32],
    settings: &SearchSettings,
    constant: &Ensemble,
) -> Cow<'a, Dataset> {
    let budget = settings.constraints.budget();
    if data.schema.window.is_none() || !budget.limits.any() {
        return Cow::Borrowed(data);
    }
    let least = budget.cost(constant).footprint;
    // The largest share that they take of what the smallest model leaves under a limit.
    let share = |inputs: &[usize]| {
        let footprint = budget.cost(&reading(inputs, constant)).footprint;
        let limits = budget.limits.beside(footprint).into_iter().zip(budget.limits.beside(least));
        let shares = limits.filter_map(|((limit, taken), (_, least))| {
            Some(taken.saturating_sub(least) as f64 / (limit? - least) as f64)
        });
        shares.fold(0.0, f64::max)
    };
    let mut ranked: Vec<(f64, usize)> =
        usefulness(data, rows, settings).into_iter().zip(0..).collect();
    for (merit, input) in &mut ranked {
        *merit /= share(&[*input]).max(LEAST_SHARE);
    }
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut kept = Vec::new();
    for (_, input) in ranked {
        kept.push(input);
        if share(&kept) > if kept.len() == 1 { 1.0 } else { SHARE } {
            kept.pop();
        }
    }
    let mut data = data.clone();
    let dropped = data.columns.iter_mut().enumerate().filter(|(input, _)| !kept.contains(input));
    dropped.for_each(|(_, column)| column.fill(0));
    Cow::Owned(data)
}

/// For each input, how much a small forest uses it. A split counts half as much as its parent.
fn usefulness(data: &Dataset, rows: &[u32], settings: &SearchSettings) -> Vec<f64> {
    let SearchSettings { criterion, class_weight, seed, .. } = *settings;
    let stopping = Stopping { max_leaves: Some(16), ..Stopping::default() };
    let max_features = Some(data.columns.len().div_ceil(3));
    let settings = ForestSettings {
        trees: 24,
        max_features,
        criterion,
        min_leaf: 1,
        stopping,
        class_weight,
        seed,
    };
    let mut usefulness = vec![0.0; data.columns.len()];
    for tree in forest::fit(data, rows, &settings, &()) {
        let mut weights = vec![1.0; tree.nodes.len()];
        for (index, node) in tree.nodes.iter().enumerate() {
            let Node::Branch(split, children) = node else { continue };
            let weight = weights[index];
            split.test.inputs().for_each(|input| usefulness[input] += weight);
            children.iter().for_each(|&child| weights[child] = weight / 2.0);
        }
    }
    usefulness
}

/// A small model like `constant` that reads each of these inputs.
fn reading(inputs: &[usize], constant: &Ensemble) -> Ensemble {
    let last_class = constant.schema.scores() as u16 - 1;
    let leaf = |side: u16| {
        Node::<Scores<f64>>::Leaf(vec![(side * last_class, f64::from(side.max(last_class.min(1))))])
    };
    // A balanced tree, in the order of a heap.
    let branch = |(index, &input): (usize, &usize)| {
        let split = Split { test: Test::at_most(input, 0), missing_right: false };
        let child = |side: usize| {
            Some(2 * index + 1 + side)
                .filter(|&child| child < inputs.len())
                .unwrap_or(inputs.len() + side)
        };
        Node::Branch(split, [0, 1].map(child))
    };
    let nodes = inputs.iter().enumerate().map(branch).chain([0, 1].map(leaf)).collect();
    Ensemble { trees: vec![Tree { nodes }], ..constant.clone() }
}
