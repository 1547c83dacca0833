//! A random forest: exact trees on bootstrap samples, each split among a few random inputs.

use rayon::prelude::*;

use super::exact::{Growth, Sorted, Splitter};
use super::grow::Stopping;
use super::{ClassWeight, Criterion};
use crate::dataset::Dataset;
use crate::model::Task;
use crate::model::tree::{Scores, Tree};
use crate::support::progress::Progress;
use crate::support::random::Random;

#[derive(Clone, Copy, Debug)]
pub(crate) struct ForestSettings {
    pub trees: usize,
    /// Inputs that each split chooses among: by default their square root, or half in regression.
    pub max_features: Option<usize>,
    pub criterion: Criterion,
    pub min_leaf: usize,
    pub stopping: Stopping,
    pub class_weight: ClassWeight,
    pub seed: u64,
}

pub(crate) fn fit(
    data: &Dataset,
    rows: &[u32],
    settings: &ForestSettings,
    progress: &dyn Progress,
) -> Vec<Tree<Scores<f64>>> {
    let ForestSettings { criterion, min_leaf, stopping, .. } = *settings;
    let inputs = settings.max_features.unwrap_or(match data.task() {
        Task::Classify => data.columns.len().isqrt(),
        Task::Regress => data.columns.len().div_ceil(2),
    });
    let splitter = |seed| Splitter::RandomInputs { criterion, inputs, seed };
    let sorted = Sorted::new(data, rows, splitter(0));
    let own_weights = settings.class_weight.of_rows(data, rows);
    let tree = |index: usize| {
        let mut random = Random::new(settings.seed, 100 + index as u64);
        let mut weights = vec![0.0; data.rows()];
        for _ in rows {
            let row = rows[random.below(rows.len())];
            weights[row as usize] += own_weights.of(row);
        }
        let growth = Growth { splitter: splitter(random.seed()), min_leaf, stopping };
        let grown = sorted.only(|row| weights[row as usize] > 0.0).grow(Some(&weights), &growth);
        progress.advance(1);
        grown.pruned(|_| false)
    };
    progress.stage("growing trees", settings.trees as u64);
    (0..settings.trees).into_par_iter().with_max_len(1).map(tree).collect()
}
