//! Sets the algorithms side by side.

use super::build::{BuildOptions, build_prepared};
use super::validation::Estimate;
use crate::compile::Compiled;
use crate::dataset::Dataset;
use crate::evaluate::LeakyInput;
use crate::learn::Algorithm;
use crate::search::Breadth;
use crate::support::error::{Result, error};
use crate::support::progress::Progress;

/// How one algorithm did.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The algorithm.
    pub algorithm: Algorithm,
    /// Its model and that model's score. An error says why the algorithm does not
    /// apply to this data or these options.
    pub outcome: Result<(Compiled, Option<Estimate>)>,
    /// That model's inputs that seem to give the answer away.
    pub leaks: Vec<LeakyInput>,
}

/// Builds with every algorithm, and scores them all on the same rows. A search tries fewer folds than it does
/// in [`build`](crate::build()).
pub fn compare(
    data: &Dataset,
    options: &BuildOptions,
    progress: &dyn Progress,
) -> Result<Vec<Comparison>> {
    comparisons(data, options, progress)?.collect()
}

/// Like [`compare`], but builds with each algorithm only when it is asked for.
pub fn comparisons(
    data: &Dataset,
    options: &BuildOptions,
    progress: &dyn Progress,
) -> Result<impl Iterator<Item = Result<Comparison>>> {
    if data.schema.detects_anomalies() {
        return Err(
            error!(Usage, [Task = "anomaly"] " has one algorithm, so there is nothing to compare; build it"),
        );
    }
    options.alarms.point(data)?;
    let mut options = options.clone();
    Ok(Algorithm::ALL.into_iter().map(move |algorithm| {
        options.learn.algorithm = Some(algorithm);
        let (outcome, leaks) = match options.prepare(data) {
            Ok(data) => {
                let build = build_prepared(&data, &options, Breadth::Quick, progress)?;
                (Ok((build.model, build.estimate)), build.leaks)
            }
            Err(reason) => (Err(reason), Vec::new()),
        };
        Ok(Comparison { algorithm, outcome, leaks })
    }))
}
