//! Makes smaller models out of a whole one, by dropping trees and pruning the rest.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::guide::Guide;
use super::refit::{refit_leaves, scores};
use crate::learn::grow::{Grown, NodeInfo, Summary};
use crate::learn::prune;
use crate::model::Task;
use crate::model::ensemble::{Ensemble, LeafKind};
use crate::model::key::MISSING;
use crate::model::tree::{Node, Scores, Test, Tree};
use crate::search::Budget;

/// The tree with, for every node, the mean and the variance of the leaves that rows reach below it.
fn summarised(tree: &Tree<Scores<f64>>, guide: &Guide) -> Grown {
    let tree =
        tree.cut(
            |node| if let Node::Leaf(leaf) = &tree.nodes[node] { Some(leaf.clone()) } else { None },
        );
    let mut summaries = vec![Summary { weight: 0.1, ..Summary::default() }; tree.nodes.len()];
    guide
        .data
        .route(&tree, guide.rows, |node, rows| summaries[node].weight += guide.total_weight(rows));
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
pub(super) struct Prunable<'a> {
    whole: &'a Ensemble,
    guide: &'a Guide<'a>,
    /// Each tree, and each of its nodes' alpha for cost-complexity pruning.
    trees: Vec<(Grown, Vec<f64>)>,
}

impl<'a> Prunable<'a> {
    pub fn new(whole: &'a Ensemble, guide: &'a Guide<'a>) -> Self {
        let Guide { data, rows, .. } = guide;
        let distinct = |keys: &Vec<i32>| {
            let present = rows.iter().map(|&row| keys[row as usize]).filter(|&key| key != MISSING);
            Vec::from_iter(present.collect::<BTreeSet<_>>())
        };
        let values: Vec<Vec<i32>> =
            data.with_short_floats(rows).columns.iter().map(distinct).collect();
        let prepare = |tree| {
            let mut grown = summarised(tree, guide);
            widen_gaps(&mut grown.tree, &values);
            // What is pruned is the squared error against the whole tree's scores, whatever the task.
            let alphas = prune::alphas(&grown, Task::Regress);
            (grown, alphas)
        };
        Self { whole, guide, trees: whole.trees.par_iter().map(prepare).collect() }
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
    pub fn candidates(&self, budget: Budget) -> Vec<Ensemble> {
        let (compensations, wanted): (&[Compensation], _) = match self.whole.leaf_kind {
            LeafKind::Shares => (&[Compensation::Bias], None),
            LeafKind::ClassLogits => (&[Compensation::Bias, Compensation::Scale], None),
            LeafKind::Scalar { .. } => {
                (&[Compensation::Bias, Compensation::Scale], Some(scores(self.whole, self.guide)))
            }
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
                Some(refit_leaves(self.within(&smaller, count, how)?, wanted, self.guide))
            });
            let refitted = refitted.filter(|model| budget.fits(model));
            self.within(&budget, count, how).into_iter().chain(refitted)
        };
        ways.par_iter().flat_map_iter(models).collect()
    }

    /// One round of trees, each pruned to a leaf.
    pub fn smallest(&self) -> Ensemble {
        let round = &self.trees[..self.whole.trees_per_round()];
        Ensemble {
            trees: round.iter().map(|(tree, _)| tree.pruned(|_| true)).collect(),
            ..self.whole.clone()
        }
    }
}
