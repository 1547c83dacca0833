//! Gradient boosting by Newton steps, with logistic, softmax or squared loss.

use rayon::prelude::*;

use super::bins::Binned;
use super::grow::Stopping;
use super::histogram::{Gradients, leaf_rows, snapped};
use super::{LearnOptions, class_weights};
use crate::dataset::Dataset;
use crate::ensemble::{Ensemble, Output};
use crate::progress::Progress;
use crate::tree::{Node, Scores, Tree};

/// The largest step of a leaf, in log-odds, before the learning rate.
const MOST_STEP: f64 = 6.0;
/// Rounds without a better held-out loss before early stopping gives up.
const PATIENCE: usize = 15;

/// Some rows' targets. Values are standardised, so that no setting depends on their unit.
pub(super) struct Targets {
    pub classes: usize,
    /// The class, or the standardised value.
    pub values: Vec<f64>,
    pub weights: Vec<f64>,
    /// What was taken from each value, and what it was then divided by.
    pub centre: f64,
    pub spread: f64,
}

impl Targets {
    pub fn new(data: &Dataset, rows: &[u32], balanced: bool) -> Self {
        let class_weights = class_weights(data, rows, balanced);
        let weights =
            rows.iter().map(|&row| class_weights[data.target.class(row)].into()).collect();
        let mut values: Vec<f64> = rows.iter().map(|&row| data.target.value(row)).collect();
        let (mut centre, mut spread) = (0.0, 1.0);
        if data.classes() == 0 {
            centre = values.iter().sum::<f64>() / rows.len() as f64;
            let variance =
                values.iter().map(|value| (value - centre) * (value - centre)).sum::<f64>()
                    / rows.len() as f64;
            spread = if variance > 0.0 { variance.sqrt() } else { 1.0 };
            values.iter_mut().for_each(|value| *value = (*value - centre) / spread);
        }
        Self { classes: data.classes(), values, weights, centre, spread }
    }

    /// Scores that each row has.
    pub fn outputs(&self) -> usize {
        if self.classes > 2 { self.classes } else { 1 }
    }

    /// The best constant scores.
    pub fn priors(&self) -> Vec<f64> {
        if self.classes == 0 {
            return vec![0.0];
        }
        let mut totals = vec![0.5; self.classes.max(2)];
        self.values
            .iter()
            .zip(&self.weights)
            .for_each(|(&class, weight)| totals[class as usize] += weight);
        let base = if self.classes > 2 {
            totals.iter().sum::<f64>() / self.classes as f64
        } else {
            totals.remove(0)
        };
        totals.iter().map(|total| libm::log(total / base)).collect()
    }

    /// Turns one row's scores into what they predict: probabilities, or the value.
    #[inline]
    fn predict(&self, scores: &mut [f64]) {
        let exp = |score: f64| f64::from(libm::expf(score as f32));
        match scores {
            _ if self.classes == 0 => {}
            [score] => *score = 1.0 / (1.0 + exp(-*score)),
            _ => {
                let best = scores.iter().copied().fold(f64::MIN, f64::max);
                scores.iter_mut().for_each(|score| *score = exp(*score - best));
                let total: f64 = scores.iter().sum();
                scores.iter_mut().for_each(|score| *score /= total);
            }
        }
    }

    /// What a row's output should predict.
    #[inline]
    pub fn wanted(&self, place: usize, output: usize) -> f64 {
        if self.classes > 2 {
            f64::from(self.values[place] == output as f64)
        } else {
            self.values[place]
        }
    }

    /// A row's curvature and gradient for one output.
    #[inline]
    pub fn tally(&self, place: usize, output: usize, predicted: f64) -> [f64; 2] {
        let curvature = if self.classes == 0 { 1.0 } else { predicted * (1.0 - predicted) };
        let weight = self.weights[place];
        [
            snapped(weight * curvature + 6e-8),
            snapped(weight * (predicted - self.wanted(place, output))),
        ]
    }
}

pub(crate) struct Booster<'a> {
    binned: Binned<'a>,
    targets: Targets,
    /// Each row's scores so far, end to end.
    scores: Vec<f64>,
    stopping: Stopping,
    min_leaf: usize,
    rate: f64,
}

/// With no count given, boosting stops early, and at the latest when a small device would be full.
pub(crate) fn round_limit(data: &Dataset, options: &LearnOptions) -> usize {
    options.trees.unwrap_or(if data.classes() > 2 {
        (400 / data.classes()).clamp(10, 100)
    } else {
        100
    })
}

impl<'a> Booster<'a> {
    pub fn new(data: &'a Dataset, rows: &[u32], options: &LearnOptions) -> Self {
        let targets = Targets::new(data, rows, options.balanced);
        let mut stopping = options.stopping();
        if options.max_depth.is_none() {
            stopping.max_leaves.get_or_insert(if options.trees.is_some() { 31 } else { 16 });
        }
        stopping.min_gain /= targets.spread * targets.spread;
        let min_leaf = options.min_samples_leaf.unwrap_or((rows.len() / 10).clamp(1, 20));
        let rate = options
            .learning_rate
            .unwrap_or((10.0 / round_limit(data, options) as f64).clamp(0.05, 0.5));
        Self {
            binned: Binned::new(data, rows),
            scores: targets.priors().repeat(rows.len()),
            targets,
            stopping,
            min_leaf,
            rate,
        }
    }

    /// Each output's starting score, in the target's own unit.
    fn bias(&self) -> Vec<f64> {
        self.targets.priors().iter().map(|prior| self.targets.centre + prior).collect()
    }

    /// The model that some of its rounds make.
    pub fn ensemble(&self, trees: Vec<Tree<Scores<f64>>>) -> Ensemble {
        let output = if self.targets.classes == 0 { Output::Value } else { Output::Logit };
        Ensemble {
            schema: self.binned.data.schema.clone(),
            output,
            trees,
            bias: self.bias(),
            scales: Vec::new(),
        }
    }

    /// Grows one tree for each output.
    pub fn round(&mut self) -> Vec<Tree<Scores<f64>>> {
        let (outputs, rows) = (self.targets.outputs(), self.targets.values.len());
        let mut predicted = self.scores.clone();
        predicted.chunks_mut(outputs).for_each(|scores| self.targets.predict(scores));
        let grow = |output: usize| {
            let tallies: Vec<[f64; 2]> = (0..rows)
                .map(|place| self.targets.tally(place, output, predicted[place * outputs + output]))
                .collect();
            let ridge = if self.targets.classes == 0 { 1.0 } else { 0.01 };
            let gradients = Gradients {
                binned: &self.binned,
                tallies: tallies.as_flattened(),
                width: 2,
                ridge,
                min_leaf: self.min_leaf,
            };
            let mut places: Vec<u32> = (0..rows as u32).collect();
            (gradients.grow(&mut places, &self.stopping), places)
        };
        let grown: Vec<_> = (0..outputs).into_par_iter().map(grow).collect();
        let most = if self.targets.classes == 0 { f64::MAX } else { MOST_STEP };
        let step = |scores: &Scores<f64>| self.rate * scores[0].1.clamp(-most, most);
        for (output, (grown, places)) in grown.iter().enumerate() {
            for (leaf, places) in leaf_rows(grown, places) {
                let step = step(&grown.facts[leaf].summary.scores);
                places
                    .iter()
                    .for_each(|&place| self.scores[place as usize * outputs + output] += step);
            }
        }
        grown
            .iter()
            .map(|(grown, _)| {
                grown.pruned(|_| false).map(|leaf| vec![(0, step(leaf) * self.targets.spread)])
            })
            .collect()
    }
}

pub(crate) fn fit(
    data: &Dataset,
    rows: &[u32],
    options: &LearnOptions,
    progress: &dyn Progress,
) -> Ensemble {
    let most = round_limit(data, options);
    let stops_early = options.early_stop || options.trees.is_none();
    let rounds = stops_early.then(|| useful_rounds(data, rows, options)).flatten().unwrap_or(most);
    let mut booster = Booster::new(data, rows, options);
    let trees = (0..rounds).flat_map(|_| {
        progress.advance(1);
        booster.round()
    });
    let trees = trees.collect();
    booster.ensemble(trees)
}

/// The rounds after which held-out rows have the least loss.
fn useful_rounds(data: &Dataset, rows: &[u32], options: &LearnOptions) -> Option<usize> {
    let fold = data.hold_out(rows, 0.2, options.seed ^ 1).filter(|fold| fold.test.len() >= 10)?;
    let mut booster = Booster::new(data, &fold.train, options);
    let weights = class_weights(data, rows, options.balanced);
    let outputs = booster.targets.outputs();
    let mut scores = booster.bias().repeat(data.rows());
    let mut best = (f64::INFINITY, 1);
    for round in 1..=round_limit(data, options) {
        for (output, tree) in booster.round().iter().enumerate() {
            tree.route(0, data, &[], &mut fold.test.clone(), |node, rows| {
                if let Node::Leaf(leaf) = &tree.nodes[node] {
                    rows.iter()
                        .for_each(|&row| scores[row as usize * outputs + output] += leaf[0].1);
                }
            });
        }
        let loss = |&row: &u32| {
            let mut predicted = scores[row as usize * outputs..][..outputs].to_vec();
            booster.targets.predict(&mut predicted);
            // Squared error of the probabilities follows accuracy further than their logarithm does.
            let wanted = |output| {
                if outputs > 1 {
                    f64::from(data.target.class(row) == output)
                } else {
                    data.target.value(row)
                }
            };
            let misses =
                predicted.iter().enumerate().map(|(output, predicted)| predicted - wanted(output));
            f64::from(weights[data.target.class(row)]) * misses.map(|miss| miss * miss).sum::<f64>()
        };
        let loss: f64 = fold.test.iter().map(loss).sum();
        if loss < best.0 * 0.999
            && best.0
                > 1e-4 * fold.test.len() as f64 * booster.targets.spread * booster.targets.spread
        {
            best = (loss, round);
        } else if round >= best.1 + PATIENCE {
            break;
        }
    }
    Some(best.1)
}
