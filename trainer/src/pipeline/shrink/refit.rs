//! Moves a pruned model's leaves toward the whole model's scores.

use super::guide::Guide;
use crate::model::ensemble::Ensemble;
use crate::model::tree::{Node, Scores, Tree};

/// Each leaf's node, with its rows.
fn leaf_rows(tree: &Tree<Scores<f64>>, guide: &Guide) -> Vec<(usize, Vec<u32>)> {
    let mut leaves = Vec::new();
    guide.data.route(tree, guide.rows, |node, rows| {
        leaves.extend(tree.children(node).is_none().then(|| (node, rows.to_vec())))
    });
    leaves
}

/// For each row of the dataset and each turn, the summed score of a model with one score a leaf.
pub(super) fn scores(model: &Ensemble, guide: &Guide) -> Vec<f64> {
    let round = model.trees_per_round();
    let mut scores = Vec::from_iter(
        (0..round).map(|turn| model.leaf_kind.bias().get(turn).copied().unwrap_or(0.0)),
    )
    .repeat(guide.data.rows());
    for (index, tree) in model.trees.iter().enumerate() {
        for (node, rows) in leaf_rows(tree, guide) {
            if let Node::Leaf(leaf) = &tree.nodes[node] {
                rows.iter()
                    .for_each(|&row| scores[row as usize * round + index % round] += leaf[0].1);
            }
        }
    }
    scores
}

/// Moves the leaves, tree after tree, so that their sums come nearer to `wanted`.
pub(super) fn refit_leaves(mut model: Ensemble, wanted: &[f64], guide: &Guide) -> Ensemble {
    /// A leaf with this many rows takes half of its step.
    const RIDGE: f64 = 20.0;
    let round = model.trees_per_round();
    let mut have = scores(&model, guide);
    for index in (0..model.trees.len()).cycle().take(4 * model.trees.len()) {
        for (node, rows) in leaf_rows(&model.trees[index], guide) {
            let place = |row: u32| row as usize * round + index % round;
            let error = |&row: &u32| guide.weight(row) * (wanted[place(row)] - have[place(row)]);
            let step = rows.iter().map(error).sum::<f64>() / (guide.total_weight(&rows) + RIDGE);
            rows.iter().for_each(|&row| have[place(row)] += step);
            if let Node::Leaf(leaf) = &mut model.trees[index].nodes[node] {
                leaf[0].1 += step;
            }
        }
    }
    model
}
