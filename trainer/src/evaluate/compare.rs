//! Sets algorithms side by side, and sizes side by side.

use serde::Serialize;

use super::Evaluation;
use crate::build::{BuildOptions, Validation};
use crate::dataset::Dataset;
use crate::error::{Result, bad_data};
use crate::learn::{Algorithm, LearnOptions};
use crate::progress::Progress;
use crate::search::Search;
use crate::view::Shape;

/// How one algorithm did.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// The algorithm.
    pub algorithm: Algorithm,
    /// Accuracy or R squared, from the same folds as the others.
    pub score: Option<f64>,
    /// The standard deviation over the folds.
    pub spread: Option<f64>,
    /// The model that `build` would save.
    #[serde(flatten)]
    pub shape: Option<Shape>,
    /// Its size in the form that was asked for.
    pub device_bytes: Option<usize>,
    /// Why the algorithm does not apply, if so.
    pub skipped: Option<String>,
}

/// Builds with every algorithm on the same folds. Also says how the folds were made.
pub fn compare(
    data: &Dataset,
    options: &BuildOptions,
    progress: &dyn Progress,
) -> Result<(Vec<Comparison>, String)> {
    let validation = match options.validation {
        // A search would otherwise fall back on a single hold-out sooner than the others.
        Validation::Auto
            if (BuildOptions { budget: None, max_steps: None, ..options.clone() })
                .folds(data)?
                .0
                .len()
                > 1 =>
        {
            Validation::Folds(5)
        }
        ref other => other.clone(),
    };
    let mut method = String::new();
    let mut rows = Vec::new();
    for algorithm in Algorithm::ALL {
        let options = BuildOptions {
            learn: LearnOptions { algorithm: Some(algorithm), ..options.learn.clone() },
            validation: validation.clone(),
            ..options.clone()
        };
        let mut row = Comparison {
            algorithm,
            score: None,
            spread: None,
            shape: None,
            device_bytes: None,
            skipped: None,
        };
        match options.prepare(data) {
            Err(reason) => row.skipped = Some(reason.to_string()),
            Ok(_) => {
                let build = crate::build(data, &options, progress)?;
                (row.shape, row.device_bytes) =
                    (Some(Shape::of(&build.model)), Some(build.model.size(options.form)));
                if let Some(estimate) = build.estimate {
                    (row.score, row.spread, method) =
                        (Some(estimate.evaluation.score), estimate.spread, estimate.method);
                }
            }
        }
        rows.push(row);
    }
    Ok((rows, method))
}

/// The best model that the search finds for one budget.
#[derive(Clone, Debug, Serialize)]
pub struct FrontierPoint {
    /// The budget in bytes.
    pub budget: usize,
    /// What the model takes of it.
    pub device_bytes: usize,
    /// What learned the model.
    pub algorithm: Algorithm,
    /// Its accuracy or R squared on held-out rows.
    pub score: f64,
    /// The most steps in one prediction.
    pub max_steps: u32,
}

/// Score against bytes, for budgets that halve from the one in `options`, or from 32 KiB.
/// Also says which rows were held out.
pub fn frontier(
    data: &Dataset,
    options: &BuildOptions,
    progress: &dyn Progress,
) -> Result<(Vec<FrontierPoint>, String)> {
    let share = if let Validation::TestSize(share) = options.validation { share } else { 0.2 };
    let validation = if let Validation::Test(..) = options.validation {
        options.validation.clone()
    } else {
        Validation::TestSize(share)
    };
    let options =
        BuildOptions { budget: options.budget.or(Some(32 << 10)), validation, ..options.clone() };
    let data = &*options.prepare(data)?;
    let (mut folds, mut method) = options.folds(data)?;
    let other = options.read_test(data)?;
    let (train, test, tested) = match (&other, folds.pop()) {
        (Some((test, how)), _) => {
            method.clone_from(how);
            (data.all_rows(), test, test.all_rows())
        }
        (None, Some(fold)) => (fold.train, data, fold.test),
        (None, None) => return Err(bad_data!("there are too few rows or groups to hold any out")),
    };

    let search = Search::run(data, &train, &options.learn, options.ruler(), progress)?;
    let halves = std::iter::successors(options.budget, |budget| Some(budget / 2));
    let mut budgets: Vec<usize> =
        halves.take_while(|&budget| budget >= search.least_size()).collect();
    budgets.reverse();
    let mut points = Vec::new();
    for (found, &budget) in search.best_within(&budgets, progress).iter().zip(&budgets) {
        let model = options.compile_found(
            &found.ensemble,
            crate::search::Ruler { bytes: budget, ..options.ruler() },
        )?;
        let score = Evaluation::of(model.on(test)?.outcomes(&tested), test.schema()).score;
        points.push(FrontierPoint {
            budget,
            device_bytes: model.size(options.form),
            algorithm: found.algorithm,
            score,
            max_steps: model.model().max_steps(),
        });
    }
    Ok((points, method))
}
