//! The targets of some rows, and the loss that boosting lowers on them.

use super::ClassWeight;
use super::histogram::snapped;
use crate::dataset::Dataset;
use crate::model::Task;
use crate::model::ensemble::Unit;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Loss {
    /// Squared error, on one score: the value.
    Squared,
    /// For two classes, on one score: the second's log-odds.
    Logistic,
    /// Cross-entropy, on a score for each class.
    Softmax { classes: usize },
}

impl Loss {
    pub fn of(data: &Dataset) -> Self {
        match data.task() {
            Task::Regress => Self::Squared,
            Task::Classify if data.classes() <= 2 => Self::Logistic,
            Task::Classify => Self::Softmax { classes: data.classes() },
        }
    }

    /// How many scores each row has.
    pub fn outputs(self) -> usize {
        match self {
            Self::Squared | Self::Logistic => 1,
            Self::Softmax { classes } => classes,
        }
    }

    pub fn unit(self) -> Unit {
        match self {
            Self::Squared => Unit::Value,
            Self::Logistic | Self::Softmax { .. } => Unit::Logit,
        }
    }

    /// Limits a Newton step in log-odds to `most` either way. A step in a value needs no limit.
    pub fn limit_step(self, step: f64, most: f64) -> f64 {
        match self {
            Self::Squared => step,
            Self::Logistic | Self::Softmax { .. } => step.clamp(-most, most),
        }
    }

    /// Turns one row's scores into what they predict: probabilities, or the value.
    #[inline]
    pub fn predict(self, scores: &mut [f64]) {
        let exp = |score: f64| f64::from(libm::expf(score as f32));
        match self {
            Self::Squared => {}
            Self::Logistic => scores[0] = 1.0 / (1.0 + exp(-scores[0])),
            Self::Softmax { .. } => {
                let best = scores.iter().copied().fold(f64::MIN, f64::max);
                scores.iter_mut().for_each(|score| *score = exp(*score - best));
                let total: f64 = scores.iter().sum();
                scores.iter_mut().for_each(|score| *score /= total);
            }
        }
    }

    /// What an output should predict for a row with this class number or value.
    #[inline]
    pub fn wanted(self, target: f64, output: usize) -> f64 {
        match self {
            Self::Squared | Self::Logistic => target,
            Self::Softmax { .. } => f64::from(target == output as f64),
        }
    }
}

/// Some rows' targets. Values are standardised, so that no setting depends on their unit.
pub(super) struct Targets {
    pub loss: Loss,
    /// The class's number, or the standardised value.
    pub values: Vec<f64>,
    pub weights: Vec<f64>,
    /// What was subtracted from each value, and what it was then divided by.
    pub mean: f64,
    pub deviation: f64,
}

impl Targets {
    pub fn new(data: &Dataset, rows: &[u32], class_weight: ClassWeight) -> Self {
        let weights = class_weight.of_rows(data, rows);
        let weights: Vec<f64> = rows.iter().map(|&row| weights.of(row).into()).collect();
        let mut values: Vec<f64> = rows.iter().map(|&row| data.target.value(row)).collect();
        let (mean, deviation) = match data.task() {
            Task::Classify => (0.0, 1.0),
            Task::Regress => standardise(&mut values, &weights),
        };
        Self { loss: Loss::of(data), values, weights, mean, deviation }
    }

    /// The best constant scores.
    pub fn priors(&self) -> Vec<f64> {
        let class_totals = |classes: usize| {
            let mut totals = vec![0.5; classes];
            for (&class, weight) in self.values.iter().zip(&self.weights) {
                totals[class as usize] += weight;
            }
            totals
        };
        match self.loss {
            Loss::Squared => vec![0.0],
            Loss::Logistic => {
                let totals = class_totals(2);
                vec![libm::log(totals[1] / totals[0])]
            }
            Loss::Softmax { classes } => {
                let totals = class_totals(classes);
                let mean = totals.iter().sum::<f64>() / classes as f64;
                totals.iter().map(|total| libm::log(total / mean)).collect()
            }
        }
    }

    /// A row's curvature (the loss's second derivative) and gradient, for one output.
    #[inline]
    pub fn tally(&self, place: usize, output: usize, predicted: f64) -> [f64; 2] {
        let curvature = match self.loss {
            Loss::Squared => 1.0,
            Loss::Logistic | Loss::Softmax { .. } => predicted * (1.0 - predicted),
        };
        let weight = self.weights[place];
        let error = predicted - self.loss.wanted(self.values[place], output);
        [snapped(weight * curvature + 6e-8), snapped(weight * error)]
    }
}

/// Gives the values a mean of 0 and a standard deviation of 1, and says what those were.
fn standardise(values: &mut [f64], weights: &[f64]) -> (f64, f64) {
    let mean_of = |term: &dyn Fn(f64) -> f64| {
        let sum: f64 =
            values.iter().zip(weights).map(|(&value, weight)| weight * term(value)).sum();
        sum / weights.iter().sum::<f64>()
    };
    let mean = mean_of(&|value| value);
    let variance = mean_of(&|value| (value - mean) * (value - mean));
    let deviation = if variance > 0.0 { variance.sqrt() } else { 1.0 };
    values.iter_mut().for_each(|value| *value = (*value - mean) / deviation);
    (mean, deviation)
}
