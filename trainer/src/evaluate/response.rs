//! How a model's answers respond to one input, found by changing it in real rows.

use super::Runner;
use crate::dataset::Dataset;
use crate::model::Task;

/// Rows whose input is swapped for another row's, and the most rows times steps for all the inputs.
const SWAPPED_ROWS: usize = 400;
const MOST_WORK: usize = 40_000_000;
/// A curve has this many points, each the mean over so many rows.
const POINTS: usize = 120;
const AVERAGED_ROWS: usize = 30;
/// The most rows that are drawn round a curve.
const DRAWN_ROWS: usize = 800;

/// A regression model's value against one input. Each point is that input and a value.
pub(crate) struct Curve {
    /// The mean prediction, with the input set to each of some values in turn.
    pub fitted: Vec<(f64, f64)>,
    /// Each row's error, added to the curve. With only one input, that is its target.
    pub rows: Vec<(f64, f64)>,
}

/// At most `count` of the items, at even steps.
pub(super) fn thinned<T: Copy>(items: &[T], count: usize) -> Vec<T> {
    items.iter().copied().step_by(items.len().div_ceil(count).max(1)).collect()
}

impl Runner<'_> {
    /// The probabilities or the value, for copies of some rows that each get a key for one input.
    fn outputs_with(&self, input: usize, changes: &[(u32, i32)]) -> Vec<Vec<f32>> {
        let data = self.data.with_keys(self.columns[input], changes);
        let runner = self.with_rows(&data);
        (0..changes.len()).map(|row| runner.outputs(row)).collect()
    }

    fn key(&self, input: usize, row: u32) -> i32 {
        self.data.columns[self.columns[input]][row as usize]
    }

    /// For each input, the squared change in the answers when it is taken from another row.
    pub(super) fn sensitivities(&self) -> Vec<f64> {
        let program = &self.compiled.program;
        let mut used = vec![false; program.schema.inputs()];
        program.inputs_read().for_each(|input| used[input] = true);
        let steps = self.compiled.model().max_steps() as usize;
        let work = steps * used.iter().filter(|&&used| used).count();
        let rows =
            thinned(&self.data.all_rows(), (MOST_WORK / work.max(1)).clamp(50, SWAPPED_ROWS));
        let usual: Vec<Vec<f32>> = rows.iter().map(|&row| self.outputs(row as usize)).collect();
        // Neighbours in a sorted file are alike, so each row swaps with one further on than the last did.
        let partner = |place: usize| rows[(place + 1 + place * (place + 1) / 2) % rows.len()];
        // Most probabilities are too near 0 or 1 to change, so a few rows would decide. Logarithms change in all.
        let on_scale = |output: f32| match program.schema.task() {
            Task::Classify => libm::log(f64::from(output) + 1e-6),
            Task::Regress => output.into(),
        };
        let of_input = |input: usize| {
            let swap = |(place, &row): (usize, &u32)| (row, self.key(input, partner(place)));
            let changed =
                self.outputs_with(input, &Vec::from_iter(rows.iter().enumerate().map(swap)));
            let pairs = usual.iter().flatten().zip(changed.iter().flatten());
            pairs.map(|(&a, &b)| (on_scale(a) - on_scale(b)).powi(2)).sum()
        };
        (0..used.len()).map(|input| if used[input] { of_input(input) } else { 0.0 }).collect()
    }

    /// For a numeric input. `None` if no row has a finite value of it.
    pub(crate) fn curve(&self, input: usize) -> Option<Curve> {
        let value = |key: i32| self.compiled.schema().value_of(input, key);
        let mut rows = self.data.all_rows();
        rows.retain(|&row| {
            !self.is_missing(input, row as usize) && value(self.key(input, row)).is_finite()
        });
        let averaged = thinned(&rows, AVERAGED_ROWS);
        rows.sort_by_key(|&row| self.key(input, row));
        let last = *rows.last()?;
        let along = thinned(&rows, POINTS).into_iter().chain([last]);
        let mut keys: Vec<i32> = along.map(|row| self.key(input, row)).collect();
        keys.dedup();
        let mean_at = |&key: &i32| {
            let changes: Vec<_> = averaged.iter().map(|&row| (row, key)).collect();
            let sum: f64 =
                self.outputs_with(input, &changes).iter().map(|it| f64::from(it[0])).sum();
            (value(key), sum / changes.len() as f64)
        };
        let fitted: Vec<(f64, f64)> = keys.iter().map(mean_at).collect();

        rows.retain(|&row| self.data.is_labelled(row as usize));
        let point = |row: u32| {
            let x = value(self.key(input, row));
            let error = self.data.target.value(row) - f64::from(self.outputs(row as usize)[0]);
            (x, interpolated(&fitted, x) + error)
        };
        Some(Curve { rows: thinned(&rows, DRAWN_ROWS).into_iter().map(point).collect(), fitted })
    }

    fn with_rows<'b>(&'b self, data: &'b Dataset) -> Runner<'b> {
        Runner { data, columns: self.columns.clone(), scores: Default::default(), ..*self }
    }
}

/// The height at `x` of a line through ascending points, which reach at least that far.
fn interpolated(points: &[(f64, f64)], x: f64) -> f64 {
    let next = points.partition_point(|point| point.0 < x).min(points.len() - 1);
    let [(left, low), (right, high)] = [points[next.saturating_sub(1)], points[next]];
    if right > left { low + (high - low) * (x - left) / (right - left) } else { high }
}
