//! Cuts an imported model down to a budget: fewer trees, fewer splits, shorter numbers.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::Imported;
use crate::build::BuildOptions;
use crate::compiled::{Compiled, Form};
use crate::dataset::{Dataset, MISSING};
use crate::ensemble::{Ensemble, Output};
use crate::error::{Result, bad_data};
use crate::evaluate::Evaluation;
use crate::learn::grow::{Facts, Grown, Summary};
use crate::learn::prune;
use crate::limits;
use crate::search::Ruler;
use crate::tree::{Node, Scores, Test, Tree};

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
fn weighed(tree: &Tree<Scores<f64>>, data: &Dataset, rows: &[u32]) -> Grown {
    let tree =
        tree.cut(
            |node| if let Node::Leaf(leaf) = &tree.nodes[node] { Some(leaf.clone()) } else { None },
        );
    let mut summaries = vec![Summary { weight: 0.1, ..Summary::default() }; tree.nodes.len()];
    tree.route(0, data, &[], &mut rows.to_vec(), |node, rows| {
        summaries[node].weight += rows.len() as f64
    });
    for (index, node) in tree.nodes.iter().enumerate().rev() {
        let children = match node {
            Node::Branch(_, children) => children.map(|child| &summaries[child]),
            Node::Leaf(leaf) => {
                summaries[index].scores.clone_from(leaf);
                continue;
            }
        };
        let (weight, mut means, mut squares) =
            (children[0].weight + children[1].weight, BTreeMap::<u16, f64>::new(), 0.0);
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
        facts: summaries.into_iter().map(|summary| Facts { summary, ..Facts::default() }).collect(),
    }
}

/// Lets each threshold move as far as the data's values on either side of it.
fn loosen(tree: &mut Tree<()>, values: &[Vec<i32>]) {
    for split in tree.splits_mut() {
        if let Test::Number { input, threshold, gap } = &mut split.test {
            let (values, above) =
                (&values[*input], values[*input].partition_point(|value| value <= threshold));
            let (floor, ceiling) = (*threshold >> 16 << 16, *threshold | 0xffff);
            *gap = (
                above.checked_sub(1).map_or(floor, |below| values[below]),
                values.get(above).map_or(ceiling.min(0x7f80_0000), |value| value - 1),
            );
        }
    }
}

/// The trees, ready to be cut anywhere.
struct Cuttable<'a> {
    whole: &'a Ensemble,
    trees: Vec<(Grown, Vec<f64>)>,
}

impl Cuttable<'_> {
    /// The first `count` trees with the most splits that fit. `stretch` makes their scores stand
    /// for all the trees, as a forest's should; otherwise the others' means join the bias.
    fn within(&self, ruler: &Ruler, count: usize, stretch: bool) -> Option<Ensemble> {
        let (kept, dropped) = self.trees.split_at(count);
        let (round, mut bias) = (self.whole.round(), self.whole.bias.clone());
        if !stretch && !matches!(self.whole.output, Output::Shares | Output::Logits) {
            bias.resize(round, 0.0);
            dropped.iter().enumerate().for_each(|(index, tree)| {
                bias[index % round] += tree.0.facts[0].summary.scores[0].1
            });
        }
        let factor = if stretch { self.trees.len() as f64 / count as f64 } else { 1.0 };
        let mut levels: Vec<f64> = kept
            .iter()
            .flat_map(|tree| &tree.1)
            .copied()
            .filter(|strength| strength.is_finite())
            .chain([-1.0])
            .collect();
        levels.sort_by(|a, b| b.total_cmp(a));
        ruler.largest(levels.len().min(ruler.bytes / 2 + 1), |splits| {
            let cut = |(grown, strengths): &(Grown, Vec<f64>)| {
                grown.pruned(|node| strengths[node] <= levels[splits]).map(|leaf| {
                    leaf.iter().map(|&(class, score)| (class, score * factor)).collect()
                })
            };
            Ensemble {
                schema: self.whole.schema.clone(),
                output: self.whole.output,
                trees: kept.iter().map(cut).collect(),
                bias: bias.clone(),
                scales: Vec::new(),
            }
        })
    }
}

/// Each leaf's node, with its rows.
fn leaf_rows(tree: &Tree<Scores<f64>>, data: &Dataset, rows: &[u32]) -> Vec<(usize, Vec<u32>)> {
    let mut leaves = Vec::new();
    tree.route(0, data, &[], &mut rows.to_vec(), |node, rows| {
        leaves.extend(tree.children(node).is_none().then(|| (node, rows.to_vec())))
    });
    leaves
}

/// For each row of the dataset and each turn, the summed score of a model with one score a leaf.
fn scores(model: &Ensemble, data: &Dataset, rows: &[u32]) -> Vec<f64> {
    let round = model.round();
    let mut scores =
        Vec::from_iter((0..round).map(|turn| model.bias.get(turn).copied().unwrap_or(0.0)))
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
fn imitate(mut model: Ensemble, wanted: &[f64], data: &Dataset, rows: &[u32]) -> Ensemble {
    /// A leaf with this many rows takes half of its step.
    const CAUTION: f64 = 20.0;
    let (round, mut have) = (model.round(), scores(&model, data, rows));
    for index in (0..model.trees.len()).cycle().take(4 * model.trees.len()) {
        for (node, rows) in leaf_rows(&model.trees[index], data, rows) {
            let places = || rows.iter().map(|&row| row as usize * round + index % round);
            let step = places().map(|place| wanted[place] - have[place]).sum::<f64>()
                / (rows.len() as f64 + CAUTION);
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
            .ok_or_else(|| bad_data!("shrinking needs two rows or more"))?;
        let score = |model: &Compiled, rows: &[u32]| {
            Ok::<_, crate::Error>(Evaluation::of(model.on(data)?.outcomes(rows), data.schema()))
        };
        let before = score(&self.model, &fold.test)?;
        if self.model.size(form) <= budget {
            return Ok(Shrunk { model: self.model.clone(), after: before.clone(), before });
        }
        limits::NODES.check(
            whole.trees.iter().fold(0, |leaves, tree| tree.leaf_counts()[0].saturating_add(leaves)),
        )?;

        let distinct = |keys: &Vec<i32>| {
            Vec::from_iter(
                fold.train
                    .iter()
                    .map(|&row| keys[row as usize])
                    .filter(|&key| key != MISSING)
                    .collect::<std::collections::BTreeSet<_>>(),
            )
        };
        let values: Vec<Vec<i32>> =
            data.shortened(&fold.train).columns.iter().map(distinct).collect();
        let ready = |tree| {
            let mut grown = weighed(tree, data, &fold.train);
            loosen(&mut grown.tree, &values);
            let strengths = prune::strengths(&grown, true);
            (grown, strengths)
        };
        let cuttable = Cuttable { whole, trees: whole.trees.par_iter().map(ready).collect() };

        let options = BuildOptions { budget: Some(budget), form, ..BuildOptions::default() };
        let rounds = std::iter::successors(Some(whole.trees.len() / whole.round()), |&rounds| {
            (rounds > 1).then_some(rounds * 2 / 3)
        });
        let ways = rounds
            .flat_map(|rounds| [(rounds * whole.round(), false), (rounds * whole.round(), true)]);
        let ways: Vec<_> =
            ways.filter(|&(_, stretch)| !stretch || whole.output != Output::Shares).collect();
        let wanted = (!matches!(whole.output, Output::Shares | Output::Logits))
            .then(|| scores(whole, data, &fold.train));
        let ruler = options.ruler();
        let models = |&(count, stretch): &(usize, bool)| {
            // Moved leaves may differ where they were equal, so they are given a little room.
            let roomy = Ruler { bytes: budget - budget / 16, ..ruler };
            let moved = wanted.as_ref().and_then(|wanted| {
                Some(imitate(cuttable.within(&roomy, count, stretch)?, wanted, data, &fold.train))
            });
            cuttable
                .within(&ruler, count, stretch)
                .into_iter()
                .chain(moved.filter(|model| ruler.fits(model)))
        };
        let scored = |model: Ensemble| {
            let model = options.compile_found(&model, ruler).ok()?;
            Some((score(&model, &fold.train).ok()?.score, model))
        };
        let candidates: Vec<(f64, Compiled)> =
            ways.par_iter().flat_map_iter(models).filter_map(scored).collect();
        // On a tie, more trees are safer: the rows may be ones that the first tree has learned by heart.
        let Some((_, model)) = candidates.into_iter().rev().max_by(|a, b| a.0.total_cmp(&b.0))
        else {
            let stumps = Ensemble {
                trees: cuttable.trees[..whole.round()]
                    .iter()
                    .map(|tree| tree.0.pruned(|_| true))
                    .collect(),
                ..whole.clone()
            };
            return Err(bad_data!(
                "no part of the model fits in {budget} bytes: the least budget that would do is {} bytes",
                options.ruler().measure(&stumps).0
            ));
        };
        Ok(Shrunk { after: score(&model, &fold.test)?, model, before })
    }
}
