//! Gradient boosting by Newton steps, with logistic, softmax or squared loss.

use rayon::prelude::*;

use super::ClassWeight;
use super::bins::Binned;
use super::grow::Stopping;
use super::histogram::{Gradients, leaf_rows};
use super::loss::{Loss, Targets};
use crate::dataset::Dataset;
use crate::model::ensemble::{Ensemble, LeafKind};
use crate::model::tree::{Node, Scores, Tree};
use crate::support::error::Result;
use crate::support::limits;
use crate::support::progress::Progress;

/// The largest step of a leaf, in log-odds, before the learning rate.
const MOST_STEP: f64 = 6.0;
/// Rounds without a better held-out loss before early stopping gives up.
const PATIENCE: usize = 15;

#[derive(Clone, Copy, Debug)]
pub(crate) struct BoostSettings {
    /// The most rounds.
    pub rounds: usize,
    /// Whether to stop sooner, once held-out rows no longer gain.
    pub early_stop: bool,
    /// The share of each tree's step that is taken.
    pub learning_rate: f64,
    /// By default a tenth of the rows, and at most 20.
    pub min_leaf: Option<usize>,
    pub stopping: Stopping,
    pub class_weight: ClassWeight,
    pub seed: u64,
}

pub(crate) struct Booster<'a> {
    binned: Binned<'a>,
    targets: Targets,
    /// Each row's scores so far, end to end.
    scores: Vec<f64>,
    stopping: Stopping,
    min_leaf: usize,
    learning_rate: f64,
}

impl<'a> Booster<'a> {
    pub fn new(data: &'a Dataset, rows: &[u32], settings: &BoostSettings) -> Self {
        let targets = Targets::new(data, rows, settings.class_weight);
        let min_gain = settings.stopping.min_gain / (targets.deviation * targets.deviation);
        Self {
            binned: Binned::new(data, rows),
            scores: targets.priors().repeat(rows.len()),
            targets,
            stopping: Stopping { min_gain, ..settings.stopping },
            min_leaf: settings.min_leaf.unwrap_or((rows.len() / 10).clamp(1, 20)),
            learning_rate: settings.learning_rate,
        }
    }

    /// Each output's starting score, in the target's own unit.
    fn bias(&self) -> Vec<f64> {
        self.targets.priors().iter().map(|prior| self.targets.mean + prior).collect()
    }

    /// The model that some of its rounds make.
    pub fn ensemble(&self, trees: Vec<Tree<Scores<f64>>>) -> Ensemble {
        let leaf_kind = LeafKind::Scalar { unit: self.targets.loss.unit(), bias: self.bias() };
        Ensemble::new(self.binned.data.schema.clone(), leaf_kind, trees)
    }

    /// Grows one tree for each output.
    pub fn round(&mut self) -> Vec<Tree<Scores<f64>>> {
        let loss = self.targets.loss;
        let outputs = loss.outputs();
        let rows = self.targets.values.len();
        let mut predicted = self.scores.clone();
        predicted.chunks_mut(outputs).for_each(|scores| loss.predict(scores));
        let ridge = match loss {
            Loss::Squared => 1.0,
            Loss::Logistic | Loss::Softmax { .. } => 0.01,
        };
        let grow = |output: usize| {
            let tallies: Vec<[f64; 2]> = (0..rows)
                .map(|place| self.targets.tally(place, output, predicted[place * outputs + output]))
                .collect();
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
        let step =
            |scores: &Scores<f64>| self.learning_rate * loss.limit_step(scores[0].1, MOST_STEP);
        for (output, (grown, places)) in grown.iter().enumerate() {
            for (leaf, places) in leaf_rows(grown, places) {
                let step = step(&grown.info[leaf].summary.scores);
                for &place in places {
                    self.scores[place as usize * outputs + output] += step;
                }
            }
        }
        let in_target_unit = |leaf: &Scores<f64>| vec![(0, step(leaf) * self.targets.deviation)];
        grown.iter().map(|(grown, _)| grown.pruned(|_| false).map(in_target_unit)).collect()
    }
}

pub(crate) fn fit(
    data: &Dataset,
    rows: &[u32],
    settings: &BoostSettings,
    progress: &dyn Progress,
) -> Result<Ensemble> {
    limits::TREES.check(settings.rounds * Loss::of(data).outputs())?;
    limits::SCORES.check(rows.len() * data.classes())?;
    progress.stage("boosting", settings.rounds as u64);
    let useful = settings.early_stop.then(|| useful_rounds(data, rows, settings)).flatten();
    let mut booster = Booster::new(data, rows, settings);
    let mut trees = Vec::new();
    for _ in 0..useful.unwrap_or(settings.rounds) {
        progress.advance(1);
        trees.extend(booster.round());
    }
    Ok(booster.ensemble(trees))
}

/// The rounds after which held-out rows have the least error.
fn useful_rounds(data: &Dataset, rows: &[u32], settings: &BoostSettings) -> Option<usize> {
    let fold = data.hold_out(rows, 0.2, settings.seed ^ 1).filter(|fold| fold.test.len() >= 10)?;
    let mut booster = Booster::new(data, &fold.train, settings);
    let weights = settings.class_weight.of_rows(data, rows);
    let Targets { loss, deviation, .. } = booster.targets;
    let outputs = loss.outputs();
    let negligible = 1e-4 * fold.test.len() as f64 * deviation * deviation;
    let mut scores = booster.bias().repeat(data.rows());
    let mut least_error = f64::INFINITY;
    let mut best_round = 1;
    for round in 1..=settings.rounds {
        for (output, tree) in booster.round().iter().enumerate() {
            data.route(tree, &fold.test, |node, rows| {
                if let Node::Leaf(leaf) = &tree.nodes[node] {
                    rows.iter()
                        .for_each(|&row| scores[row as usize * outputs + output] += leaf[0].1);
                }
            });
        }
        let error_of = |&row: &u32| {
            let scores = &scores[row as usize * outputs..][..outputs];
            f64::from(weights.of(row)) * squared_error(loss, scores, data.target.value(row))
        };
        let error: f64 = fold.test.iter().map(error_of).sum();
        if error < least_error * 0.999 && least_error > negligible {
            least_error = error;
            best_round = round;
        } else if round >= best_round + PATIENCE {
            break;
        }
    }
    Some(best_round)
}

/// For classes this is the Brier score, which tracks accuracy for more rounds than log loss does.
fn squared_error(loss: Loss, scores: &[f64], target: f64) -> f64 {
    let mut predicted = scores.to_vec();
    loss.predict(&mut predicted);
    let errors =
        predicted.iter().enumerate().map(|(output, value)| value - loss.wanted(target, output));
    errors.map(|error| error * error).sum()
}
