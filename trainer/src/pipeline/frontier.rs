//! Score against size: what each budget would buy.

use serde::Serialize;

use super::alarms::AlarmOptions;
use super::build::BuildOptions;
use super::learner::search_settings;
use super::validation::{HOLD_OUT, TestSet, Validation};
use crate::compile::Shape;
use crate::dataset::Dataset;
use crate::evaluate::Evaluation;
use crate::footprint::Footprint;
use crate::learn::Algorithm;
use crate::search::{
    Breadth, Constraints, SearchSettings, best_of_each_size, check_room_for_a_split,
};
use crate::support::error::{Result, error};
use crate::support::progress::Progress;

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
    /// That score's 95% confidence interval.
    pub interval: Option<[f64; 2]>,
    /// The most steps in one prediction.
    pub max_steps: u32,
    /// What the model takes with its runtime.
    #[serde(flatten)]
    pub footprint: Footprint,
}

/// Score against bytes, for budgets that halve from the one in `options`, or from 32 KiB,
/// or from what a limit on flash leaves.
/// Also says which rows were held out.
pub fn frontier(
    data: &Dataset,
    options: &BuildOptions,
    progress: &dyn Progress,
) -> Result<(Vec<FrontierPoint>, String)> {
    of_breadth(data, options, Breadth::Full, progress)
}

/// Like [`frontier`], in a small part of the time. It tries one tree, one kind of boosting and one of sloped
/// leaves, so a full search may do better.
pub fn frontier_sketch(
    data: &Dataset,
    options: &BuildOptions,
    progress: &dyn Progress,
) -> Result<(Vec<FrontierPoint>, String)> {
    of_breadth(data, options, Breadth::Sketch, progress)
}

fn of_breadth(
    data: &Dataset,
    options: &BuildOptions,
    breadth: Breadth,
    progress: &dyn Progress,
) -> Result<(Vec<FrontierPoint>, String)> {
    let options = BuildOptions { budget: options.budget.or(Some(32 << 10)), ..options.clone() };
    let data = &*options.prepare(data)?;
    if data.schema.detects_anomalies() || options.alarms != AlarmOptions::default() {
        return Err(error!(Usage,
            "the score against size is that of a plain model; leave out " [Task = "anomaly"] ", " [Unknown] ", " [Positive]
            ", " [MinRecall] " and " [FalseAlarms]
        ));
    }
    if data.classes() == 1 {
        return Err(error!(
            Data,
            "every row has the same class, so no model is better than another"
        ));
    }
    check_room_for_a_split(data, options.constraints())?;
    let held_out = |share| {
        TestSet::held_out(data, share, options.learn.seed)?
            .ok_or_else(|| error!(Data, "there are too few rows or groups to hold any out"))
    };
    let test = match &options.validation {
        Validation::Auto | Validation::Folds(_) => held_out(HOLD_OUT)?,
        Validation::TestSize(share) => held_out(*share)?,
        Validation::Test(paths, read) => TestSet::of_files(data, paths, read)?,
    };

    let settings =
        SearchSettings { breadth, ..search_settings(&options.learn, options.constraints()) };
    let mut points = Vec::new();
    for (budget, algorithm, ensemble) in best_of_each_size(data, &test.train, &settings, progress)?
    {
        let model =
            Constraints { bytes: Some(budget), ..settings.constraints }.compile(&ensemble)?;
        let Evaluation { score, interval, .. } = test.evaluate(&model, data)?;
        points.push(FrontierPoint {
            budget,
            device_bytes: model.size(options.form),
            algorithm,
            score,
            interval,
            max_steps: Shape::of(&model).max_steps,
            footprint: model.footprint(options.form, options.device),
        });
    }
    Ok((points, test.method))
}
