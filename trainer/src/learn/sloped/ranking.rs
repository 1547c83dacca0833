//! Ranks terms by how much a small, quickly learned network relies on them.

use super::network::{Examples, Grids, Network, Schedule};
use crate::support::random::Random;

const BATCH: usize = 64;
const SCHEDULE: Schedule = Schedule { steps: 500, batch: BATCH, noise: 0.3, decay: 0.1 };
const STUMPS: usize = 32;
/// Batches of rows on which each term is tried.
const BATCHES: usize = 8;

/// For each term, how far the predictions move when it takes another row's value.
pub(super) fn reliance(examples: Examples, seed: u64) -> Vec<f64> {
    let terms = examples.terms;
    let outputs = examples.loss.outputs();
    let schedule = Schedule { steps: SCHEDULE.steps.min(100 + examples.len() / 2), ..SCHEDULE };
    let batches = BATCHES.min(examples.len().div_ceil(BATCH));
    let mut network = Network::new(examples, STUMPS, schedule, Random::new(seed, 20));
    network.train(0.0..1.0, Grids::default());

    let examples = &network.examples;
    let mut random = Random::new(seed, 21);
    let mut batch = network.batch();
    let mut squares = vec![0.0; terms];
    for _ in 0..batches {
        let rows = [(); BATCH].map(|()| examples.row(random.below(examples.len())));
        for (place, row) in rows.iter().enumerate() {
            batch.terms.row_mut(place)[..terms].copy_from_slice(row);
        }
        network.predict(&mut batch);
        let usual = batch.outputs.clone();
        for (term, square) in squares.iter_mut().enumerate() {
            (0..BATCH).for_each(|place| {
                batch.terms.row_mut(place)[term] = rows[(place + 1) % BATCH][term]
            });
            network.predict(&mut batch);
            for (place, row) in rows.iter().enumerate() {
                let pairs = usual.row(place)[..outputs].iter().zip(batch.outputs.row(place));
                *square += pairs.map(|(a, b)| f64::from((a - b) * (a - b))).sum::<f64>();
                batch.terms.row_mut(place)[term] = row[term];
            }
        }
    }
    squares.into_iter().map(f64::sqrt).collect()
}

/// For each term, the share of its variance that goes with the class or the value. It is far cheaper
/// than [`reliance`], and only thins out a very wide table.
pub(super) fn association(examples: &Examples, classes: usize) -> Vec<f64> {
    let of_term = |term: usize| {
        let values = || (0..examples.len()).map(|row| f64::from(examples.row(row)[term]));
        let mean = values().sum::<f64>() / examples.len() as f64;
        // For a value, the two groups are the rows below its mean and those above.
        let mut groups = vec![[0.0, 0.0]; classes.max(2)];
        for (value, &target) in values().zip(&examples.targets) {
            let group = if classes > 0 { target as usize } else { usize::from(target > 0.0) };
            groups[group] = [groups[group][0] + 1.0, groups[group][1] + value - mean];
        }
        let between: f64 = groups.iter().map(|[rows, sum]| sum * sum / f64::max(*rows, 1.0)).sum();
        between / (values().map(|value| (value - mean) * (value - mean)).sum::<f64>() + 1e-9)
    };
    (0..examples.terms).map(of_term).collect()
}
