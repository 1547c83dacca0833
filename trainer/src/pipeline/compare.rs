//! Sets the algorithms side by side.

use super::build::{BuildOptions, build_prepared};
use super::validation::{self, Estimate, Validation};
use crate::compile::Compiled;
use crate::dataset::Dataset;
use crate::evaluate::LeakyInput;
use crate::learn::Algorithm;
use crate::support::error::{Result, error};
use crate::support::progress::Progress;

/// How one algorithm did.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The algorithm.
    pub algorithm: Algorithm,
    /// The model that `build` would give, and its score. An error says why the algorithm does not
    /// apply to this data or these options.
    pub outcome: Result<(Compiled, Option<Estimate>)>,
    /// That model's inputs that seem to give the answer away.
    pub leaks: Vec<LeakyInput>,
}

/// Builds with every algorithm on the same folds.
pub fn compare(
    data: &Dataset,
    options: &BuildOptions,
    progress: &dyn Progress,
) -> Result<Vec<Comparison>> {
    if data.schema.detects_anomalies() {
        return Err(
            error!(Usage, [Task = "anomaly"] " has one algorithm, so there is nothing to compare; build it"),
        );
    }
    options.alarms.point(data)?;
    let mut options = options.clone();
    // A search would otherwise change to a single hold-out sooner than the other algorithms.
    if matches!(options.validation, Validation::Auto)
        && !validation::is_large(data, false)
        && validation::window_choice(data).is_none()
    {
        options.validation = Validation::Folds(validation::FOLDS);
    }
    let compare_one = |algorithm| {
        options.learn.algorithm = Some(algorithm);
        let (outcome, leaks) = match options.prepare(data) {
            Ok(data) => {
                let build = build_prepared(&data, &options, progress)?;
                (Ok((build.model, build.estimate)), build.leaks)
            }
            Err(reason) => (Err(reason), Vec::new()),
        };
        Ok(Comparison { algorithm, outcome, leaks })
    };
    Algorithm::ALL.into_iter().map(compare_one).collect()
}
