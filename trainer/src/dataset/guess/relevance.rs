//! Whether a model would use a column.

use crate::dataset::labels::Spellings;
use crate::model::Task;
use crate::table::Column;

/// Whether rows that are neighbours in the order of `column` have much more alike targets than other
/// rows do. That finds a long trend and short stretches alike.
pub(super) fn predicts(column: &Column, target: &Column, task: Task) -> bool {
    let mut rows: Vec<usize> =
        (0..column.len()).filter(|&row| !column.number(row).is_nan()).collect();
    rows.sort_by(|&a, &b| column.number(a).total_cmp(&column.number(b)));
    let likeness = match task {
        Task::Classify => {
            let classes = Spellings::of(target).groups();
            agreement(&rows.iter().map(|&row| classes[row]).collect::<Vec<_>>())
        }
        Task::Regress => {
            let values =
                rows.iter().map(|&row| target.number(row)).filter(|value| value.is_finite());
            autocorrelation(&values.collect::<Vec<_>>())
        }
    };
    // By chance alone, either measure is about 0, give or take one over the root of the rows.
    likeness > (3.0 / (rows.len() as f64).sqrt()).max(0.1)
}

/// Cohen's kappa between each class and the next.
fn agreement(classes: &[u32]) -> f64 {
    let mut counts = indexmap::IndexMap::<u32, f64>::new();
    classes.iter().for_each(|&class| *counts.entry(class).or_default() += 1.0);
    let rows = classes.len() as f64;
    let by_chance: f64 = counts.values().map(|count| (count / rows).powi(2)).sum();
    let found = classes.windows(2).filter(|pair| pair[0] == pair[1]).count() as f64 / (rows - 1.0);
    (found - by_chance) / (1.0 - by_chance)
}

fn autocorrelation(values: &[f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let product = |a: f64, b: f64| (a - mean) * (b - mean);
    let variance: f64 = values.iter().map(|&value| product(value, value)).sum();
    values.windows(2).map(|pair| product(pair[0], pair[1])).sum::<f64>() / variance
}
