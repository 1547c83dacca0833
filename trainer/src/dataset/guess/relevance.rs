//! Whether a model would use a column.

use crate::dataset::labels::Spellings;
use crate::model::Task;
use crate::table::{Column, Table};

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

/// Whether a column has one value for each class, in files that each hold many rows of one class.
pub(super) fn repeats_class_of_file(table: &Table, index: usize, target: usize) -> bool {
    let column = &table.columns[index];
    let classes = &table.columns[target];
    let mut value_of_class = foldhash::HashMap::default();
    let mut files = table.file_rows().filter(|rows| !rows.is_empty());
    let is_constant = files.all(|mut rows| {
        let class = classes.spelling(classes.get(rows.start));
        let value = *value_of_class.entry(class).or_insert(column.get(rows.start));
        rows.all(|row| column.get(row) == value)
    });
    is_constant
        && table.rows >= 4 * table.file_rows().count()
        && value_of_class.values().any(|&value| value != column.get(0))
}

/// Cohen's kappa between each class and the next.
pub(in crate::dataset) fn agreement(classes: &[u32]) -> f64 {
    let mut counts = indexmap::IndexMap::<u32, f64>::new();
    classes.iter().for_each(|&class| *counts.entry(class).or_default() += 1.0);
    let rows = classes.len() as f64;
    let by_chance: f64 = counts.values().map(|count| (count / rows).powi(2)).sum();
    let found = classes.windows(2).filter(|pair| pair[0] == pair[1]).count() as f64 / (rows - 1.0);
    (found - by_chance) / (1.0 - by_chance)
}

/// The correlation between each value and the next.
pub(in crate::dataset) fn autocorrelation(values: &[f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let product = |a: f64, b: f64| (a - mean) * (b - mean);
    let variance: f64 = values.iter().map(|&value| product(value, value)).sum();
    values.windows(2).map(|pair| product(pair[0], pair[1])).sum::<f64>() / variance
}
