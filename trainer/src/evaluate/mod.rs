//! Scores compiled models, and describes the data that they learn from.

mod compare;
mod importance;
mod profile;

use std::collections::BTreeMap;

pub use compare::{Comparison, FrontierPoint, compare, frontier};
pub use importance::Importance;
pub(crate) use importance::Reach;
use infer::Prediction;
pub use profile::{ColumnProfile, Correlation, Profile};
use serde::Serialize;

use crate::compiled::Runner;
use crate::error::{Result, bad_data};
use crate::schema::Schema;

/// For each tested row, the truth and the answer. A class is its number.
pub(crate) type Outcomes = Vec<(f64, f64)>;

/// How well a model did on some rows.
#[derive(Clone, Debug, Serialize)]
pub struct Evaluation {
    /// Rows, or windows, that were scored.
    pub rows: usize,
    /// Accuracy from 0 to 1, or R squared.
    pub score: f64,
    /// The figures that belong to the task.
    #[serde(flatten)]
    pub detail: Detail,
    #[serde(skip)]
    pub(crate) outcomes: Outcomes,
}

/// The figures that belong to a task.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Detail {
    /// Classification.
    Classes {
        /// The accuracy of always guessing the commonest class.
        baseline: f64,
        /// Each class's figures.
        classes: Vec<ClassScore>,
        /// The cells of the confusion matrix that are not zero.
        confusion: Vec<Confusion>,
    },
    /// Regression.
    Values {
        /// The root of the mean squared error.
        rmse: f64,
        /// The mean absolute error.
        mae: f64,
        /// The RMSE of always guessing the mean.
        baseline_rmse: f64,
    },
}

/// One class's figures. A ratio is `None` where it would divide by zero.
#[derive(Clone, Debug, Serialize)]
pub struct ClassScore {
    /// The class.
    pub name: String,
    /// Rows that truly are of it.
    pub rows: usize,
    /// The share of its predictions that are right.
    pub precision: Option<f64>,
    /// The share of its rows that are found.
    pub recall: Option<f64>,
    /// Their harmonic mean.
    pub f1: Option<f64>,
}

/// How often one class was taken for another, or for itself.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Confusion {
    /// The true class's number.
    pub actual: usize,
    /// The predicted class's number.
    pub predicted: usize,
    /// The count.
    pub rows: usize,
}

impl Detail {
    /// The true class, the predicted one and the count, for the `most` commonest mistakes.
    pub fn commonest_mistakes(&self, most: usize) -> Vec<(&str, &str, usize)> {
        let Self::Classes { classes, confusion, .. } = self else { return Vec::new() };
        let mut wrong: Vec<_> =
            confusion.iter().filter(|cell| cell.actual != cell.predicted).collect();
        wrong.sort_by_key(|cell| std::cmp::Reverse(cell.rows));
        wrong
            .iter()
            .take(most)
            .map(|cell| (&*classes[cell.actual].name, &*classes[cell.predicted].name, cell.rows))
            .collect()
    }
}

impl Evaluation {
    pub(crate) fn of(outcomes: Outcomes, schema: &Schema) -> Self {
        let rows = outcomes.len();
        let mean = |figure: &dyn Fn(f64, f64) -> f64| {
            outcomes.iter().map(|&(truth, answer)| figure(truth, answer)).sum::<f64>() / rows as f64
        };
        if schema.classes().is_empty() {
            let centre = mean(&|truth, _| truth);
            let (error, variance) = (
                mean(&|truth, answer| (truth - answer) * (truth - answer)),
                mean(&|truth, _| (truth - centre) * (truth - centre)),
            );
            // A constant target has nothing to explain: the model has it right, or not.
            let constant = outcomes.iter().all(|outcome| outcome.0 == outcomes[0].0);
            let score = if constant {
                f64::from(outcomes.iter().all(|&(truth, answer)| truth as f32 == answer as f32))
            } else {
                1.0 - error / variance
            };
            let detail = Detail::Values {
                rmse: error.sqrt(),
                mae: mean(&|truth, answer| (truth - answer).abs()),
                baseline_rmse: variance.sqrt(),
            };
            return Self { rows, score, detail, outcomes };
        }
        let mut cells = BTreeMap::<(usize, usize), usize>::new();
        // For each class: its rows, its predictions, and those that are both.
        let mut counts = vec![[0usize; 3]; schema.classes().len()];
        for (truth, answer) in
            outcomes.iter().map(|&(truth, answer)| (truth as usize, answer as usize))
        {
            *cells.entry((truth, answer)).or_default() += 1;
            counts[truth][0] += 1;
            counts[answer][1] += 1;
            counts[truth][2] += usize::from(truth == answer);
        }
        let ratio = |part: usize, whole: usize| (whole > 0).then(|| part as f64 / whole as f64);
        let class = |(name, &[rows, predicted, right]): (&String, &[usize; 3])| ClassScore {
            name: name.clone(),
            rows,
            precision: ratio(right, predicted),
            recall: ratio(right, rows),
            f1: ratio(2 * right, rows + predicted),
        };
        let detail = Detail::Classes {
            baseline: counts.iter().map(|count| count[0]).max().unwrap_or(0) as f64 / rows as f64,
            classes: schema.classes().iter().zip(&counts).map(class).collect(),
            confusion: cells
                .into_iter()
                .map(|((actual, predicted), rows)| Confusion { actual, predicted, rows })
                .collect(),
        };
        Self { rows, score: mean(&|truth, answer| f64::from(truth == answer)), detail, outcomes }
    }
}

impl Runner<'_> {
    pub(crate) fn outcomes(&self, rows: &[u32]) -> Outcomes {
        let outcome = |(answer, &row)| match answer {
            Prediction::Class(class) => (self.data.target.value(row), class as f64),
            Prediction::Value(value) => (self.data.target.value(row), value.into()),
        };
        self.predict_rows(rows).into_iter().zip(rows).map(outcome).collect()
    }

    /// Scores the model on all the rows.
    pub fn evaluate(&self) -> Result<Evaluation> {
        if !self.data.all_labelled() || self.data.classes() < self.compiled.schema().classes().len()
        {
            return Err(bad_data!(
                "these rows were not read for scoring; read them with Purpose::Score"
            ));
        }
        Ok(Evaluation::of(self.outcomes(&self.data.all_rows()), self.data.schema()))
    }
}
