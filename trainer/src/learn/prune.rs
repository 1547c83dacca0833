//! Ways to cut a grown tree back. Each says which nodes become leaves.

use std::collections::BinaryHeap;

use super::grow::{Grown, Summary};
use crate::dataset::Dataset;
use crate::tree::winner;

/// The weight of the training rows that a node gets wrong as a leaf, or their squared error.
fn risk(summary: &Summary, regresses: bool) -> f64 {
    let best = summary.scores.iter().map(|score| score.1).fold(0.0, f64::max);
    summary.weight * if regresses { summary.impurity } else { 1.0 - best }
}

/// For each node, the least cost of a leaf at which it is no longer split: Breiman's weakest-link
/// order. It never rises on the way down.
///
/// The cost is in rows, not a share of them, since what chance alone can gain at a leaf does not
/// grow with the table. A strength chosen on folds thus carries over to all the rows.
pub(crate) fn strengths(grown: &Grown, regresses: bool) -> Vec<f64> {
    let count = grown.facts.len();
    // Mistakes keep the tree small; impurity orders the splits that mend equally many.
    let risk = |node: usize| {
        let summary = &grown.facts[node].summary;
        risk(summary, regresses) + summary.weight * summary.impurity
    };
    // For each subtree: its collapses still to come, as (strength's bits, leaves lost).
    let mut pending: Vec<BinaryHeap<(u64, usize)>> = vec![BinaryHeap::new(); count];
    // The risk and the leaves of a node's branches, through any many-way split.
    let mut below = vec![(0.0, 0usize); count];
    let mut strengths = vec![f64::NEG_INFINITY; count];
    for node in (0..count).rev() {
        let Some([left, right]) = grown.tree.children(node) else { continue };
        let mut heap = std::mem::take(&mut pending[left]);
        heap.append(&mut std::mem::take(&mut pending[right]));
        let rest = if grown.facts[right].continues { below[right] } else { (risk(right), 1) };
        below[node] = (risk(left) + rest.0, 1 + rest.1);
        if grown.facts[node].continues {
            strengths[node] = f64::INFINITY;
        } else {
            let (mut rise, mut lost) = ((risk(node) - below[node].0).max(0.0), below[node].1 - 1);
            while let Some(&(bits, leaves)) =
                heap.peek().filter(|top| f64::from_bits(top.0) > rise / lost as f64)
            {
                (rise, lost) = (rise + f64::from_bits(bits) * leaves as f64, lost + leaves);
                heap.pop();
            }
            heap.push(((rise / lost as f64).to_bits(), lost));
            strengths[node] = rise / lost as f64;
        }
        pending[node] = heap;
    }
    for node in 0..count {
        for child in grown.tree.children(node).into_iter().flatten() {
            strengths[child] = strengths[child].min(strengths[node]);
        }
    }
    strengths
}

/// For each node, the loss on those of `rows` that reach it, were it a leaf.
pub(super) fn losses(
    grown: &Grown,
    data: &Dataset,
    rows: &[u32],
    class_weights: &[f32],
) -> Vec<f64> {
    let mut losses = vec![0.0; grown.facts.len()];
    grown.tree.route(0, data, &[], &mut rows.to_vec(), |node, rows| {
        let scores = &grown.facts[node].summary.scores;
        losses[node] = match scores[..] {
            [(_, value)] if data.classes() == 0 => {
                rows.iter().map(|&row| data.target.value(row) - value).map(|miss| miss * miss).sum()
            }
            _ => {
                let answer = usize::from(winner(scores));
                rows.iter()
                    .map(|&row| data.target.class(row))
                    .filter(|&class| class != answer)
                    .map(|class| f64::from(class_weights[class]))
                    .sum()
            }
        };
    });
    losses
}

/// Makes a leaf of every node whose loss as one is within `margin` of its pruned subtree's.
pub(super) fn bottom_up(grown: &Grown, mut losses: Vec<f64>, margin: f64) -> Vec<bool> {
    let mut ends = vec![true; losses.len()];
    for node in (0..losses.len()).rev() {
        if let Some([left, right]) = grown.tree.children(node) {
            let subtree = losses[left] + losses[right];
            ends[node] = !grown.facts[node].continues && losses[node] <= subtree + margin;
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
        .facts
        .iter()
        .map(|facts| errors_at_most(risk(&facts.summary, false), facts.summary.weight));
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
