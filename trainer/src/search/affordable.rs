//! Picks the window features that a model can afford. A feature costs far more flash and instructions
//! than a split does, and the learners count only splits.

use std::borrow::Cow;

use rayon::prelude::*;

use super::{Budget, SearchSettings};
use crate::dataset::Dataset;
use crate::footprint::Footprint;
use crate::learn::exact::Growth;
use crate::learn::forest::{self, ForestSettings};
use crate::learn::grow::{Grown, Stopping};
use crate::learn::{Algorithm, single};
use crate::model::ensemble::Ensemble;
use crate::model::tree::{Node, Scores, Split, Test, Tree};

/// The share of the room under each limit that features may take. The rest is for the trees.
const SHARE: f64 = 0.9;
/// A feature counts as taking at least this share, so that a useless one cannot win by being cheap.
const LEAST_SHARE: f64 = 0.1;
/// Forward selection picks this many features, and tries this many for each after the first.
const PICKED: usize = 4;
const TRIED: usize = 48;
/// It looks at about this many windows.
const WINDOWS: usize = 1_500;

/// `data`, with a constant in place of each feature that the limits have no room for.
///
/// Where there is room for only a few, it matters how they work together. So the first are picked by
/// forward selection, and the rest by their use in a small forest over their cost.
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
    let sample = rows.iter().copied().step_by(rows.len().div_ceil(WINDOWS)).collect();
    let least = budget.cost(constant).footprint;
    let selection = Selection { data, sample, settings, budget, least };
    let mut ranked: Vec<(f64, usize)> =
        usefulness(data, rows, settings).into_iter().zip(0..).collect();
    for (merit, input) in &mut ranked {
        *merit /= selection.share(&[*input]).max(LEAST_SHARE);
    }
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let ranked: Vec<usize> = ranked.into_iter().map(|(_, input)| input).collect();

    // One costly feature may beat several cheap ones, or lose to them.
    let [by_gain, by_cost] = [false, true].map(|per_cost| selection.forward(&ranked, per_cost));
    let is_better = selection.impurity(&by_gain) < selection.impurity(&by_cost);
    let mut kept = if is_better { by_gain } else { by_cost };
    for input in ranked {
        kept = selection.extended(&kept, input).unwrap_or(kept);
    }
    let mut data = data.clone();
    let dropped = data.columns.iter_mut().enumerate().filter(|(input, _)| !kept.contains(input));
    dropped.for_each(|(_, column)| column.fill(0));
    Cow::Owned(data)
}

/// Weighs sets of features.
struct Selection<'a> {
    data: &'a Dataset,
    sample: Vec<u32>,
    settings: &'a SearchSettings,
    budget: Budget,
    /// What a model of one leaf takes.
    least: Footprint,
}

impl Selection<'_> {
    /// The largest share that they take of what the smallest model leaves under a limit.
    fn share(&self, inputs: &[usize]) -> f64 {
        let limits = self.budget.limits;
        let model = self.model(self.data, reading(inputs, self.data.schema.scores()));
        let footprint = self.budget.cost(&model).footprint;
        let pairs = limits.beside(footprint).into_iter().zip(limits.beside(self.least));
        let shares = pairs.filter_map(|((limit, taken), (_, least))| {
            Some(taken.saturating_sub(least) as f64 / (limit? - least) as f64)
        });
        shares.fold(0.0, f64::max)
    }

    /// `kept` and one more, if that is new and there is room.
    fn extended(&self, kept: &[usize], input: usize) -> Option<Vec<usize>> {
        let inputs = [kept, &[input]].concat();
        let room = if kept.is_empty() { 1.0 } else { SHARE };
        (!kept.contains(&input) && self.share(&inputs) <= room).then_some(inputs)
    }

    /// The impurity that a small tree on these inputs leaves. It has a few more leaves than there are
    /// classes, if they fit.
    fn impurity(&self, inputs: &[usize]) -> f64 {
        let wanted = self.data.classes().clamp(4, 32) + 2 * inputs.len();
        // A tree needs an input to start from, even if it may not split.
        let (inputs, mut leaves) = if inputs.is_empty() { (&[0][..], 1) } else { (inputs, wanted) };
        let data = self.data.with_features(&self.sample, inputs);
        let mut growth = Growth::to_depth(usize::MAX, self.settings.criterion);
        loop {
            growth.stopping.max_leaves = Some(leaves);
            let grown = single::grow(&data, &data.all_rows(), &growth, self.settings.class_weight);
            if leaves == 1 || self.budget.fits(&self.model(&data, grown.pruned(|_| false))) {
                let Grown { tree, info } = grown;
                let ends =
                    info.iter().enumerate().filter(|&(node, _)| tree.children(node).is_none());
                return ends.map(|(_, leaf)| leaf.summary.weight * leaf.summary.impurity).sum();
            }
            leaves -= leaves.div_ceil(8);
        }
    }

    /// The tree alone, or twice if the user wants an ensemble, which links more code.
    fn model(&self, data: &Dataset, tree: Tree<Scores<f64>>) -> Ensemble {
        let is_ensemble =
            matches!(self.settings.algorithm, Some(Algorithm::Forest | Algorithm::Boost));
        Ensemble::averaged(&data.schema, vec![tree; 1 + usize::from(is_ensemble)])
    }

    /// Adds, again and again, the feature that lowers the impurity most, or most for its cost.
    fn forward(&self, ranked: &[usize], per_cost: bool) -> Vec<usize> {
        let mut kept = Vec::new();
        let mut share = 0.0;
        while kept.len() < PICKED {
            let impurity = self.impurity(&kept);
            let sets = ranked.iter().filter_map(|&input| self.extended(&kept, input));
            let sets = Vec::from_iter(sets.take(if kept.is_empty() { usize::MAX } else { TRIED }));
            let merit = |set: Vec<usize>| {
                let cost = if per_cost { (self.share(&set) - share).max(LEAST_SHARE) } else { 1.0 };
                ((impurity - self.impurity(&set)) / cost, set)
            };
            let merits: Vec<_> = sets.into_par_iter().map(merit).collect();
            // On a tie, the higher rank wins.
            match merits.into_iter().rev().max_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((merit, set)) if merit > 0.0 => kept = set,
                Some(_) | None => break,
            }
            share = self.share(&kept);
        }
        kept
    }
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

/// A small tree that reads each of these inputs, for a model with so many scores.
fn reading(inputs: &[usize], scores: usize) -> Tree<Scores<f64>> {
    let last_class = scores as u16 - 1;
    let leaf = |side: u16| {
        Node::<Scores<f64>>::Leaf(vec![(side * last_class, f64::from(side.max(last_class.min(1))))])
    };
    // A balanced tree, in the order of a heap.
    let branch = |(index, &input): (usize, &usize)| {
        // A feature's threshold seldom fits in fewer bytes than this one.
        let split = Split { test: Test::at_most(input, 1 << 20), missing_right: false };
        let child = |side: usize| {
            Some(2 * index + 1 + side)
                .filter(|&child| child < inputs.len())
                .unwrap_or(inputs.len() + side)
        };
        Node::Branch(split, [0, 1].map(child))
    };
    let nodes = inputs.iter().enumerate().map(branch).chain([0, 1].map(leaf)).collect();
    Tree { nodes }
}
