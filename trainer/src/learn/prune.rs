//! Ways to cut a grown tree back. Each says which nodes become leaves.

use std::collections::BinaryHeap;

use super::grow::{Grown, Summary};
use super::settings::RowWeights;
use crate::dataset::Dataset;
use crate::model::Task;
use crate::model::tree::winner;

/// The weight of the training rows that a node gets wrong as a leaf, or their squared error.
fn risk(summary: &Summary, task: Task) -> f64 {
    let error_rate = match task {
        Task::Classify => 1.0 - summary.scores.iter().map(|score| score.1).fold(0.0, f64::max),
        Task::Regress => summary.impurity,
    };
    summary.weight * error_rate
}

/// Cost-complexity pruning, weakest link first. Alpha is the cost of a leaf. This gives, for each
/// node, the least alpha at which it is pruned to a leaf. A child's is never above its parent's.
///
/// Alpha is in rows, not a share of them, since what chance alone can gain at a leaf does not
/// grow with the table. An alpha chosen on folds thus carries over to all the rows.
pub(crate) fn alphas(grown: &Grown, task: Task) -> Vec<f64> {
    let count = grown.info.len();
    // Counting mistakes keeps the tree small. Impurity ranks splits that remove equally many.
    let risk = |node: usize| {
        let summary = &grown.info[node].summary;
        risk(summary, task) + summary.weight * summary.impurity
    };
    // For each subtree: the prunings still to come, as (alpha's bits, leaves lost).
    let mut pending: Vec<BinaryHeap<(u64, usize)>> = vec![BinaryHeap::new(); count];
    // The risk and the leaves of a node's branches, through any many-way split.
    let mut below = vec![(0.0, 0usize); count];
    let mut alphas = vec![f64::NEG_INFINITY; count];
    for node in (0..count).rev() {
        let Some([left, right]) = grown.tree.children(node) else { continue };
        let mut heap = std::mem::take(&mut pending[left]);
        heap.append(&mut std::mem::take(&mut pending[right]));
        let rest = if grown.info[right].continues { below[right] } else { (risk(right), 1) };
        below[node] = (risk(left) + rest.0, 1 + rest.1);
        if grown.info[node].continues {
            alphas[node] = f64::INFINITY;
        } else {
            let mut rise = (risk(node) - below[node].0).max(0.0);
            let mut lost = below[node].1 - 1;
            while let Some(&(bits, leaves)) =
                heap.peek().filter(|top| f64::from_bits(top.0) > rise / lost as f64)
            {
                rise += f64::from_bits(bits) * leaves as f64;
                lost += leaves;
                heap.pop();
            }
            heap.push(((rise / lost as f64).to_bits(), lost));
            alphas[node] = rise / lost as f64;
        }
        pending[node] = heap;
    }
    for node in 0..count {
        for child in grown.tree.children(node).into_iter().flatten() {
            alphas[child] = alphas[child].min(alphas[node]);
        }
    }
    alphas
}

/// For each node, the loss on those of `rows` that reach it, were it a leaf.
pub(super) fn losses(
    grown: &Grown,
    data: &Dataset,
    rows: &[u32],
    weights: &RowWeights,
) -> Vec<f64> {
    let mut losses = vec![0.0; grown.info.len()];
    data.route(&grown.tree, rows, |node, rows| {
        let scores = &grown.info[node].summary.scores;
        losses[node] = match data.task() {
            Task::Regress => {
                let value = scores[0].1;
                rows.iter()
                    .map(|&row| {
                        f64::from(weights.of(row)) * (data.target.value(row) - value).powi(2)
                    })
                    .sum()
            }
            Task::Classify => {
                let answer = usize::from(winner(scores));
                rows.iter()
                    .filter(|&&row| data.target.class(row) != answer)
                    .map(|&row| f64::from(weights.of(row)))
                    .sum()
            }
        };
    });
    losses
}

/// Turns a node into a leaf if that raises the loss of its pruned subtree by at most `margin`.
pub(super) fn bottom_up(grown: &Grown, mut losses: Vec<f64>, margin: f64) -> Vec<bool> {
    let mut ends = vec![true; losses.len()];
    for node in (0..losses.len()).rev() {
        if let Some([left, right]) = grown.tree.children(node) {
            let subtree = losses[left] + losses[right];
            ends[node] = !grown.info[node].continues && losses[node] <= subtree + margin;
            if !ends[node] {
                losses[node] = subtree;
            }
        }
    }
    ends
}

/// C4.5's pruning: each leaf is charged the upper end of a confidence interval on its errors.
pub(super) fn pessimistic(grown: &Grown) -> Vec<bool> {
    let bounds = grown
        .info
        .iter()
        .map(|info| errors_at_most(risk(&info.summary, Task::Classify), info.summary.weight));
    bottom_up(grown, bounds.collect(), 0.1)
}

/// The error count that `rows` rows with `errors` seen exceed with a chance of 25%.
fn errors_at_most(errors: f64, rows: f64) -> f64 {
    const Z: f64 = 0.674_489_75;
    let wilson = |errors: f64| {
        let rate = ((errors + 0.5) / rows).min(1.0);
        let spread = (rate * (1.0 - rate) / rows + Z * Z / (4.0 * rows * rows)).sqrt();
        rows * (rate + Z * Z / (2.0 * rows) + Z * spread) / (1.0 + Z * Z / rows)
    };
    if errors >= 1.0 {
        return wilson(errors);
    }
    // The normal approximation fails near zero, where the binomial bound is exact and simple.
    let none = rows * (1.0 - libm::pow(0.25, 1.0 / rows));
    none + errors * (wilson(1.0) - none)
}
