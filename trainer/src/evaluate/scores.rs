//! How well a model's answers match the truth.

use std::collections::BTreeMap;

use infer::Prediction;
use serde::Serialize;

use super::Runner;
use crate::model::{Schema, TargetKind};
use crate::support::error::{Result, error};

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
    /// The confusion matrix, with a row for each true class. `None` in regression, and with over 30
    /// classes, where [`commonest_mistakes`](Self::commonest_mistakes) is easier to read.
    pub fn confusion_matrix(&self) -> Option<Vec<Vec<usize>>> {
        let Self::Classes { classes, confusion, .. } = self else { return None };
        (classes.len() <= 30).then(|| {
            let mut matrix = vec![vec![0; classes.len()]; classes.len()];
            confusion.iter().for_each(|cell| matrix[cell.actual][cell.predicted] = cell.rows);
            matrix
        })
    }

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
        let (score, detail) = match &schema.target.kind {
            TargetKind::Classes(classes) => score_classes(&outcomes, classes),
            TargetKind::Value => score_values(&outcomes),
        };
        Self { rows: outcomes.len(), score, detail, outcomes }
    }
}

/// The mean of a figure of each row's truth and answer.
fn mean(outcomes: &Outcomes, figure: impl Fn(f64, f64) -> f64) -> f64 {
    outcomes.iter().map(|&(truth, answer)| figure(truth, answer)).sum::<f64>()
        / outcomes.len() as f64
}

fn score_values(outcomes: &Outcomes) -> (f64, Detail) {
    let centre = mean(outcomes, |truth, _| truth);
    let squared_error = mean(outcomes, |truth, answer| (truth - answer) * (truth - answer));
    let variance = mean(outcomes, |truth, _| (truth - centre) * (truth - centre));
    // A constant target has no variance to explain: the model has it right, or not.
    let r_squared = if outcomes.iter().all(|outcome| outcome.0 == outcomes[0].0) {
        f64::from(outcomes.iter().all(|&(truth, answer)| truth as f32 == answer as f32))
    } else {
        1.0 - squared_error / variance
    };
    let mae = mean(outcomes, |truth, answer| (truth - answer).abs());
    (r_squared, Detail::Values { rmse: squared_error.sqrt(), mae, baseline_rmse: variance.sqrt() })
}

fn score_classes(outcomes: &Outcomes, classes: &[String]) -> (f64, Detail) {
    let mut cells = BTreeMap::<(usize, usize), usize>::new();
    let mut actual = vec![0usize; classes.len()];
    let mut predicted = actual.clone();
    for (truth, answer) in outcomes.iter().map(|&(truth, answer)| (truth as usize, answer as usize))
    {
        *cells.entry((truth, answer)).or_default() += 1;
        actual[truth] += 1;
        predicted[answer] += 1;
    }
    let ratio = |part: usize, whole: usize| (whole > 0).then(|| part as f64 / whole as f64);
    let class_score = |(class, name): (usize, &String)| {
        let right = cells.get(&(class, class)).copied().unwrap_or(0);
        ClassScore {
            name: name.clone(),
            rows: actual[class],
            precision: ratio(right, predicted[class]),
            recall: ratio(right, actual[class]),
            f1: ratio(2 * right, actual[class] + predicted[class]),
        }
    };
    let cell = |(&(actual, predicted), &rows)| Confusion { actual, predicted, rows };
    let detail = Detail::Classes {
        baseline: actual.iter().copied().max().unwrap_or(0) as f64 / outcomes.len() as f64,
        classes: classes.iter().enumerate().map(class_score).collect(),
        confusion: cells.iter().map(cell).collect(),
    };
    (mean(outcomes, |truth, answer| f64::from(truth == answer)), detail)
}

impl Runner<'_> {
    pub(crate) fn outcomes(&self, rows: &[u32]) -> Outcomes {
        let outcome = |(answer, &row)| match answer {
            Prediction::Class(class) => (self.data.target.value(row), class as f64),
            Prediction::Value(value) => (self.data.target.value(row), value.into()),
        };
        self.predict_rows(rows).into_iter().zip(rows).map(outcome).collect()
    }

    pub(crate) fn evaluate_rows(&self, rows: &[u32]) -> Evaluation {
        Evaluation::of(self.outcomes(rows), self.data.schema())
    }

    /// Scores the model on all the rows.
    pub fn evaluate(&self) -> Result<Evaluation> {
        if !self.data.all_labelled() || self.data.classes() < self.compiled.schema().classes().len()
        {
            return Err(error!(
                Data,
                "these rows were not read for scoring; read them with Purpose::Score"
            ));
        }
        Ok(self.evaluate_rows(&self.data.all_rows()))
    }
}
