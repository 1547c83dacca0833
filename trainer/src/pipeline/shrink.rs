//! Cuts an imported model down to a budget: fewer trees, fewer splits, shorter numbers.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::Imported;
use crate::compile::{Compiled, Form};
use crate::dataset::Dataset;
use crate::evaluate::Evaluation;
use crate::learn::grow::{Grown, NodeInfo, Summary};
use crate::learn::prune;
use crate::model::Task;
use crate::model::ensemble::{Ensemble, LeafKind};
use crate::model::key::MISSING;
use crate::model::tree::{Node, Scores, Test, Tree};
use crate::search::{Budget, Constraints};
use crate::support::error::{Result, error};
use crate::support::limits;

/// An imported model within a budget. Both scores are from rows that had no part in shrinking it.
#[derive(Clone, Debug)]
pub struct Shrunk {
    /// The smaller model.
    pub model: Compiled,
    /// How the whole model does.
    pub before: Evaluation,
    /// How the smaller one does.
    pub after: Evaluation,
}

/// The tree with, for every node, the mean and the variance of the leaves that rows reach below it.
fn summarised(tree: &Tree<Scores<f64>>, data: &Dataset, rows: &[u32]) -> Grown {
    let tree =
        tree.cut(
            |node| if let Node::Leaf(leaf) = &tree.nodes[node] { Some(leaf.clone()) } else { None },
        );
    let mut summaries = vec![Summary { weight: 0.1, ..Summary::default() }; tree.nodes.len()];
    data.route(&tree, rows, |node, rows| summaries[node].weight += rows.len() as f64);
    for (index, node) in tree.nodes.iter().enumerate().rev() {
        let children = match node {
            Node::Branch(_, children) => children.map(|child| &summaries[child]),
            Node::Leaf(leaf) => {
                summaries[index].scores.clone_from(leaf);
                continue;
            }
        };
        let weight = children[0].weight + children[1].weight;
        let mut means = BTreeMap::<u16, f64>::new();
        let mut squares = 0.0;
        for child in children {
            child.scores.iter().for_each(|&(class, score)| {
                *means.entry(class).or_default() += score * child.weight / weight
            });
            squares += (child.impurity
                + child.scores.iter().map(|score| score.1 * score.1).sum::<f64>())
                * child.weight
                / weight;
        }
        let impurity = (squares - means.values().map(|mean| mean * mean).sum::<f64>()).max(0.0);
        summaries[index] =
            Summary { rows: 0, weight, impurity, scores: means.into_iter().collect() };
    }
    Grown {
        tree: tree.map(|_| ()),
        info: summaries
            .into_iter()
            .map(|summary| NodeInfo { summary, ..NodeInfo::default() })
            .collect(),
    }
}

/// Lets each threshold lie anywhere between the data's `values` on either side of it. Past the last
/// value, it may move as far as makes it fit two bytes.
fn widen_gaps(tree: &mut Tree<()>, values: &[Vec<i32>]) {
    for split in tree.splits_mut() {
        if let Test::Number { input, threshold, gap } = &mut split.test {
            let values = &values[*input];
            let above = values.partition_point(|value| value <= threshold);
            let floor = *threshold & !0xffff;
            let ceiling = (*threshold | 0xffff).min(0x7f80_0000);
            *gap = (
                above.checked_sub(1).map_or(floor, |below| values[below]),
                values.get(above).map_or(ceiling, |value| value - 1),
            );
        }
    }
}

/// How the trees that are kept make up for those that are dropped.
#[derive(Clone, Copy, PartialEq)]
enum Compensation {
    /// The dropped trees' means join the bias, which suits boosting.
    Bias,
    /// The kept trees' scores are scaled up, which suits a forest.
    Scale,
}

/// A model, with what it takes to prune any of its trees.
struct Prunable<'a> {
    whole: &'a Ensemble,
    data: &'a Dataset,
    /// The rows that guide the pruning.
    rows: &'a [u32],
    /// Each tree, and each of its nodes' alpha for cost-complexity pruning.
    trees: Vec<(Grown, Vec<f64>)>,
}

impl<'a> Prunable<'a> {
    fn new(whole: &'a Ensemble, data: &'a Dataset, rows: &'a [u32]) -> Self {
        let distinct = |keys: &Vec<i32>| {
            let present = rows.iter().map(|&row| keys[row as usize]).filter(|&key| key != MISSING);
            Vec::from_iter(present.collect::<BTreeSet<_>>())
        };
        let values: Vec<Vec<i32>> =
            data.with_short_floats(rows).columns.iter().map(distinct).collect();
        let prepare = |tree| {
            let mut grown = summarised(tree, data, rows);
            widen_gaps(&mut grown.tree, &values);
            // What is pruned is the squared error against the whole tree's scores, whatever the task.
            let alphas = prune::alphas(&grown, Task::Regress);
            (grown, alphas)
        };
        Self { whole, data, rows, trees: whole.trees.par_iter().map(prepare).collect() }
    }

    /// The first `count` trees, with the most splits that fit.
    fn within(
        &self,
        budget: &Budget,
        count: usize,
        compensation: Compensation,
    ) -> Option<Ensemble> {
        let (kept, dropped) = self.trees.split_at(count);
        let mut leaf_kind = self.whole.leaf_kind.clone();
        let mut factor = 1.0;
        match (compensation, &mut leaf_kind) {
            (Compensation::Scale, _) => factor = self.trees.len() as f64 / count as f64,
            (Compensation::Bias, LeafKind::Shares | LeafKind::ClassLogits) => {}
            (Compensation::Bias, LeafKind::Scalar { bias, .. }) => {
                let per_round = self.whole.trees_per_round();
                bias.resize(per_round, 0.0);
                for (index, (tree, _)) in dropped.iter().enumerate() {
                    bias[index % per_round] += tree.info[0].summary.scores[0].1;
                }
            }
        }
        let alphas = kept.iter().flat_map(|(_, alphas)| alphas).copied();
        let mut levels: Vec<f64> = alphas.filter(|alpha| alpha.is_finite()).chain([-1.0]).collect();
        levels.sort_by(|a, b| b.total_cmp(a));
        budget.largest(levels.len().min(budget.bytes / 2 + 1), |splits| {
            let prune = |(grown, alphas): &(Grown, Vec<f64>)| {
                let pruned = grown.pruned(|node| alphas[node] <= levels[splits]);
                pruned.map(|leaf| {
                    leaf.iter().map(|&(class, score)| (class, score * factor)).collect()
                })
            };
            Ensemble::new(
                self.whole.schema.clone(),
                leaf_kind.clone(),
                kept.iter().map(prune).collect(),
            )
        })
    }

    /// Models that fit, from all the trees down to one round of them.
    fn candidates(&self, budget: Budget) -> Vec<Ensemble> {
        let (compensations, wanted): (&[Compensation], _) = match self.whole.leaf_kind {
            LeafKind::Shares => (&[Compensation::Bias], None),
            LeafKind::ClassLogits => (&[Compensation::Bias, Compensation::Scale], None),
            LeafKind::Scalar { .. } => (
                &[Compensation::Bias, Compensation::Scale],
                Some(scores(self.whole, self.data, self.rows)),
            ),
        };
        let per_round = self.whole.trees_per_round();
        let rounds = std::iter::successors(Some(self.trees.len() / per_round), |&rounds| {
            (rounds > 1).then_some(rounds * 2 / 3)
        });
        let ways: Vec<(usize, Compensation)> = rounds
            .flat_map(|rounds| compensations.iter().map(move |&how| (rounds * per_round, how)))
            .collect();
        let models = |&(count, how): &(usize, Compensation)| {
            // Refitted leaves may differ where they were equal, so they are given a little room.
            let smaller = Budget { bytes: budget.bytes - budget.bytes / 16, ..budget };
            let refitted = wanted.as_ref().and_then(|wanted| {
                Some(refit_leaves(self.within(&smaller, count, how)?, wanted, self.data, self.rows))
            });
            let refitted = refitted.filter(|model| budget.fits(model));
            self.within(&budget, count, how).into_iter().chain(refitted)
        };
        ways.par_iter().flat_map_iter(models).collect()
    }

    /// One round of trees, each pruned to a leaf.
    fn smallest(&self) -> Ensemble {
        let round = &self.trees[..self.whole.trees_per_round()];
        Ensemble {
            trees: round.iter().map(|(tree, _)| tree.pruned(|_| true)).collect(),
            ..self.whole.clone()
        }
    }
}

/// Each leaf's node, with its rows.
fn leaf_rows(tree: &Tree<Scores<f64>>, data: &Dataset, rows: &[u32]) -> Vec<(usize, Vec<u32>)> {
    let mut leaves = Vec::new();
    data.route(tree, rows, |node, rows| {
        leaves.extend(tree.children(node).is_none().then(|| (node, rows.to_vec())))
    });
    leaves
}

/// For each row of the dataset and each turn, the summed score of a model with one score a leaf.
fn scores(model: &Ensemble, data: &Dataset, rows: &[u32]) -> Vec<f64> {
    let round = model.trees_per_round();
    let mut scores = Vec::from_iter(
        (0..round).map(|turn| model.leaf_kind.bias().get(turn).copied().unwrap_or(0.0)),
    )
    .repeat(data.rows());
    for (index, tree) in model.trees.iter().enumerate() {
        for (node, rows) in leaf_rows(tree, data, rows) {
            if let Node::Leaf(leaf) = &tree.nodes[node] {
                rows.iter()
                    .for_each(|&row| scores[row as usize * round + index % round] += leaf[0].1);
            }
        }
    }
    scores
}

/// Moves the leaves, tree after tree, so that their sums come nearer to `wanted`.
fn refit_leaves(mut model: Ensemble, wanted: &[f64], data: &Dataset, rows: &[u32]) -> Ensemble {
    /// A leaf with this many rows takes half of its step.
    const RIDGE: f64 = 20.0;
    let round = model.trees_per_round();
    let mut have = scores(&model, data, rows);
    for index in (0..model.trees.len()).cycle().take(4 * model.trees.len()) {
        for (node, rows) in leaf_rows(&model.trees[index], data, rows) {
            let places = || rows.iter().map(|&row| row as usize * round + index % round);
            let step = places().map(|place| wanted[place] - have[place]).sum::<f64>()
                / (rows.len() as f64 + RIDGE);
            places().for_each(|place| have[place] += step);
            if let Node::Leaf(leaf) = &mut model.trees[index].nodes[node] {
                leaf[0].1 += step;
            }
        }
    }
    model
}

impl Imported {
    /// The best part of the model that fits `budget` bytes in the given form. `data` is read with
    /// the model's schema for scoring: half of it guides the cuts, and half gives the scores.
    pub fn shrink(&self, data: &Dataset, budget: usize, form: Form) -> Result<Shrunk> {
        let whole = &self.ensemble;
        self.model.on(data)?.evaluate()?;
        let fold = data
            .hold_out(&data.all_rows(), 0.5, 0)
            .ok_or_else(|| error!(Data, "shrinking needs two rows or more"))?;
        let before = self.model.on(data)?.evaluate_rows(&fold.test);
        if self.model.size(form) <= budget {
            return Ok(Shrunk { model: self.model.clone(), after: before.clone(), before });
        }
        let leaves = whole.trees.iter().map(|tree| tree.leaf_counts()[0]);
        limits::NODES.check(leaves.fold(0, usize::saturating_add))?;

        let constraints =
            Constraints { bytes: Some(budget), steps: None, form, probabilities: None };
        let prunable = Prunable::new(whole, data, &fold.train);
        let scored = |candidate: Ensemble| {
            let model = constraints.compile(&candidate).ok()?;
            let score = model.on(data).ok()?.evaluate_rows(&fold.train).score;
            Some((score, model))
        };
        let candidates: Vec<(f64, Compiled)> =
            prunable.candidates(constraints.budget()).into_par_iter().filter_map(scored).collect();
        // On a tie, more trees are safer: the rows may be ones that the first tree was trained on.
        let Some((_, model)) = candidates.into_iter().rev().max_by(|a, b| a.0.total_cmp(&b.0))
        else {
            let least = constraints.budget().cost(&prunable.smallest()).bytes;
            return Err(error!(
                BudgetTooSmall { least },
                "no part of the model fits in {budget} bytes: the least budget that would do is {least} bytes"
            ));
        };
        let after = model.on(data)?.evaluate_rows(&fold.test);
        Ok(Shrunk { model, before, after })
    }
}
