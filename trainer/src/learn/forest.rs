//! A random forest: exact trees on bootstrap samples, each split among a few random inputs.

use rayon::prelude::*;

use super::exact::{Settings, Sorted};
use super::{Algorithm, LearnOptions, class_weights};
use crate::dataset::Dataset;
use crate::progress::Progress;
use crate::random::Random;
use crate::tree::{Scores, Tree};

/// With no size given, a forest stays within what a small device can hold.
const DEFAULT_TREES: usize = 16;
const DEFAULT_LEAVES: usize = 256;

pub(crate) fn tree_count(options: &LearnOptions) -> usize {
    options.trees.unwrap_or(DEFAULT_TREES)
}

pub(crate) fn fit(
    data: &Dataset,
    rows: &[u32],
    options: &LearnOptions,
    progress: &dyn Progress,
) -> Vec<Tree<Scores<f64>>> {
    let inputs = data.columns.len();
    let usual_features = if data.classes() == 0 { inputs.div_ceil(2) } else { inputs.isqrt() };
    let mut settings = Settings {
        algorithm: Algorithm::Forest,
        max_features: options.max_features.unwrap_or(usual_features),
        ..Settings::of(options)
    };
    if options.trees.is_none() && options.max_depth.is_none() {
        settings.stopping.max_leaves.get_or_insert(DEFAULT_LEAVES);
    }
    let sorted = Sorted::new(data, rows, &settings);
    let class_weights = class_weights(data, rows, options.balanced);
    let tree = |index: usize| {
        let mut random = Random::new(options.seed, 100 + index as u64);
        let mut weights = vec![0.0; data.rows()];
        for _ in rows {
            let row = rows[random.below(rows.len())];
            weights[row as usize] += class_weights[data.target.class(row)];
        }
        let grown = sorted
            .only(|row| weights[row as usize] > 0.0)
            .grow(Some(&weights), &Settings { seed: random.seed(), ..settings });
        progress.advance(1);
        grown.pruned(|_| false)
    };
    (0..tree_count(options)).into_par_iter().with_max_len(1).map(tree).collect()
}
