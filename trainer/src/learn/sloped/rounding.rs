//! Trains the leaves' networks to the end, and turns them into stumps of a few bits.

use super::least_squares::LeastSquares;
use super::network::{Grids, Network};
use super::parameters::Grid;
use crate::model::slopes::{Stump, UNIT, Widths};

/// Where in the schedule the weights and scores start to be rounded, and the thresholds.
const ROUND_WEIGHTS: f32 = 0.25;
const ROUND_THRESHOLDS: f32 = 0.85;
/// Least squares looks at about this many rows of a leaf.
const MOST_ROWS: usize = 8_000;

/// Stumps in whole numbers.
pub(super) struct Rounded {
    pub leaves: Vec<Vec<Stump>>,
    pub threshold_shift: u8,
    /// A margin times a score is in units of 2 to this power.
    pub exponent: i32,
    /// What to add to every prediction, in the networks' own unit.
    pub intercept: f64,
}

fn power_of_two(exponent: f64) -> f64 {
    libm::ldexp(1.0, exponent as i32)
}

fn root_mean_square(values: impl Iterator<Item = f32>) -> f64 {
    let (count, sum) =
        values.fold((0.0, 0.0), |(count, sum), it| (count + 1.0, sum + f64::from(it * it)));
    (sum / count).sqrt().max(1e-6)
}

/// The step that rounds a standard normal variable best, in so many bits (Max, 1960).
fn best_step(bits: u8) -> f64 {
    [0.996, 0.586, 0.335, 0.188, 0.104, 0.057, 0.031][usize::from(bits) - 2]
}

/// A grid that holds the `largest` threshold, and the shift that it stands for.
fn threshold_grid(largest: f32, weight_step: f32, bits: u8) -> (Grid, u8) {
    let grid = |shift: u8| Grid { step: weight_step * (f64::from(1 << shift) / UNIT) as f32, bits };
    let holds = |&shift: &u8| largest <= grid(shift).step * (grid(shift).reach() - 1.0);
    // No sum is above 2^27, so a larger threshold would mean nothing.
    let most = 28 - bits;
    let shift = (0..most).find(holds).unwrap_or(most);
    (grid(shift), shift)
}

/// From its weights, which its negated threshold follows.
fn rounded_stump(numbers: &[f32], weight: Grid, threshold: Grid, scores: Vec<i16>) -> Stump {
    let terms = numbers.len() - 1;
    Stump {
        weights: numbers[..terms].iter().map(|&it| weight.level(it) as i16).collect(),
        threshold: threshold.level(-numbers[terms]) as i16,
        scores,
    }
}

fn stumps(networks: &[Network]) -> impl Iterator<Item = (&Network, usize)> {
    networks.iter().flat_map(|network| (0..network.stumps).map(move |stump| (network, stump)))
}

/// For few bits. The networks learn with rounded numbers, and so make up for the rounding. `unit` is
/// what their output of 1 is worth.
pub(super) fn while_learning(networks: &mut [Network], widths: Widths, unit: f64) -> Rounded {
    let terms = networks[0].examples.terms;
    networks.iter_mut().for_each(|it| it.train(0.0..ROUND_WEIGHTS, Grids::default()));

    let weights = stumps(networks).flat_map(|(it, stump)| it.stump_weights(stump).take(terms));
    let scores = stumps(networks).flat_map(|(it, stump)| it.stump_scores(stump));
    let weight_step = best_step(widths.weight) * root_mean_square(weights);
    let score_step = best_step(widths.score) * root_mean_square(scores);
    // The model's unit of score must be a power of two. The two steps share the change.
    let product = weight_step * score_step * unit / UNIT;
    let exponent = libm::log2(product).round();
    let change = (power_of_two(exponent) / product).sqrt();
    let weight = Grid { step: (weight_step * change) as f32, bits: widths.weight };
    let score = Grid { step: (score_step * change) as f32, bits: widths.score };
    let mut grids = Grids { weight: Some(weight), threshold: None, score: Some(score) };
    networks.iter_mut().for_each(|it| it.train(ROUND_WEIGHTS..ROUND_THRESHOLDS, grids));

    let thresholds = stumps(networks).filter_map(|(it, stump)| it.stump_weights(stump).last());
    let largest = thresholds.map(f32::abs).fold(0.0, f32::max);
    let (threshold, threshold_shift) = threshold_grid(largest, weight.step, widths.threshold);
    grids.threshold = Some(threshold);
    networks.iter_mut().for_each(|it| it.train(ROUND_THRESHOLDS..1.0, grids));

    let stump = |network: &Network, stump: usize| {
        let weights: Vec<f32> = network.stump_weights(stump).collect();
        let scores = network.stump_scores(stump).map(|it| score.level(it) as i16);
        rounded_stump(&weights, weight, threshold, scores.collect())
    };
    let leaf = |network: &Network| (0..network.stumps).map(|it| stump(network, it)).collect();
    let leaves = networks.iter().map(leaf).collect();
    Rounded { leaves, threshold_shift, exponent: exponent as i32, intercept: 0.0 }
}

/// For a smooth curve, with more bits. The networks only place the stumps. Those are then rounded,
/// and least squares keeps the `most` useful in each leaf and finds their scores.
pub(super) fn after_learning(
    networks: &mut [Network],
    most: usize,
    widths: Widths,
    unit: f64,
) -> Rounded {
    networks.iter_mut().for_each(|it| it.train(0.0..1.0, Grids::default()));
    let (mut leaves, threshold_shift) = placed(networks, widths);

    // Several leaves would each need an intercept, and a model has one.
    let has_intercept = networks.len() == 1;
    // They must also have equally many stumps.
    let least = if networks.len() == 1 { 1 } else { most };
    let fit = |(network, leaf): (&Network, &mut Vec<Stump>)| {
        let CurveFit { mut equations, means } =
            CurveFit::new(network, leaf, threshold_shift, has_intercept);
        let kept = equations.eliminate(least, most);
        *leaf = kept.iter().map(|&stump| leaf[stump].clone()).collect();
        CurveFit { equations, means: kept.iter().map(|&stump| means[stump]).collect() }
    };
    let fits: Vec<CurveFit> = networks.iter().zip(&mut leaves).map(fit).collect();
    let scores = fits.iter().flat_map(|fit| fit.equations.solve(None));
    let largest = scores.map(f64::abs).fold(1e-12, f64::max);
    let exponent = libm::log2(1.1 * largest * unit / f64::from(1 << (widths.score - 1))).ceil();
    let grid = Grid { step: (power_of_two(exponent) / unit) as f32, bits: widths.score };
    let mut intercept = 0.0;
    for (fit, leaf) in fits.iter().zip(&mut leaves) {
        let scores = fit.equations.solve(Some(grid));
        for ((stump, score), mean) in leaf.iter_mut().zip(scores).zip(&fit.means) {
            stump.scores = vec![grid.level(score as f32) as i16];
            intercept -= score * mean;
        }
    }
    Rounded { leaves, threshold_shift, exponent: exponent as i32, intercept }
}

/// Each stump with no scores yet, scaled so that its weights use all their bits; and the thresholds' shift.
fn placed(networks: &[Network], widths: Widths) -> (Vec<Vec<Stump>>, u8) {
    let terms = networks[0].examples.terms;
    let weight = Grid { step: 1.0, bits: widths.weight };
    let scaled = |network: &Network, mut weights: Vec<f32>| {
        let largest = weights[..terms].iter().fold(1e-9, |largest, it| it.abs().max(largest));
        weights.iter_mut().for_each(|it| *it *= (weight.reach() - 1.0) / largest);
        // A threshold far outside the rows would only coarsen the others.
        let rows = (0..network.examples.len()).map(|row| network.examples.row(row));
        let sums = rows.map(|row| row.iter().zip(&weights).map(|(a, b)| a * b).sum::<f32>().abs());
        let reach = 1.25 * sums.fold(0.0, f32::max);
        weights[terms] = weights[terms].clamp(-reach, reach);
        weights
    };
    // These are on for every row, so that least squares can always find a plain linear fit.
    let straight =
        |own: usize| (0..terms).map(|term| f32::from(term == own)).chain([1e9]).collect();
    let leaf = |network: &Network| {
        let learned = (0..network.stumps).map(|stump| network.stump_weights(stump).collect());
        (0..terms).map(straight).chain(learned).map(|weights| scaled(network, weights)).collect()
    };
    let leaves: Vec<Vec<Vec<f32>>> = networks.iter().map(leaf).collect();
    let largest = leaves.iter().flatten().map(|weights| weights[terms].abs()).fold(0.0, f32::max);
    let (threshold, shift) = threshold_grid(largest, 1.0, widths.threshold);
    let stump = |weights: &Vec<f32>| rounded_stump(weights, weight, threshold, Vec::new());
    (leaves.iter().map(|leaf| leaf.iter().map(stump).collect()).collect(), shift)
}

/// The least squares that give one leaf's scores.
struct CurveFit {
    equations: LeastSquares,
    /// What was taken from each stump's margins: their mean if there is an intercept, and otherwise 0.
    means: Vec<f64>,
}

impl CurveFit {
    fn new(network: &Network, stumps: &[Stump], threshold_shift: u8, has_intercept: bool) -> Self {
        let examples = &network.examples;
        let rows = (0..examples.len()).step_by(examples.len().div_ceil(MOST_ROWS));
        let margin = |row: usize, stump: &Stump| {
            let products = examples.row(row).iter().zip(&stump.weights);
            let sum: f64 =
                products.map(|(&term, &weight)| f64::from(term) * f64::from(weight)).sum();
            (sum * UNIT - f64::from(i32::from(stump.threshold) << threshold_shift)).max(0.0)
        };
        let mean = |stump: &Stump| {
            let weighted = |row| f64::from(examples.weights[row]) * margin(row, stump);
            let margins = (0..examples.len()).map(weighted);
            if has_intercept { margins.sum::<f64>() / examples.len() as f64 } else { 0.0 }
        };
        let means: Vec<f64> = stumps.iter().map(mean).collect();
        let equation = |row: usize| {
            let margins = stumps.iter().zip(&means).map(|(stump, mean)| margin(row, stump) - mean);
            let root = f64::from(examples.weights[row]).sqrt();
            margins.chain([examples.targets[row].into()]).map(|value| root * value).collect()
        };
        Self { equations: LeastSquares::new(stumps.len(), rows.map(equation)), means }
    }
}
