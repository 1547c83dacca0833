//! Linear least squares whose solution must be whole numbers of a step.

use super::parameters::Grid;

/// The normal equations of some rows, each with one value for each unknown.
pub(super) struct LeastSquares {
    /// Cholesky's lower triangle, row by row.
    lower: Vec<Vec<f64>>,
    /// The right-hand side, solved through that triangle.
    halfway: Vec<f64>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl LeastSquares {
    /// `ridge` is relative to the mean square of the values.
    pub fn new(unknowns: usize, rows: impl Iterator<Item = (Vec<f64>, f64)>, ridge: f64) -> Self {
        let mut lower: Vec<Vec<f64>> = (1..=unknowns).map(|length| vec![0.0; length]).collect();
        let mut halfway = vec![0.0; unknowns];
        for (values, target) in rows {
            for ((sums, right), value) in lower.iter_mut().zip(&mut halfway).zip(&values) {
                sums.iter_mut().zip(&values).for_each(|(sum, other)| *sum += value * other);
                *right += value * target;
            }
        }
        let trace: f64 = lower.iter().filter_map(|row| row.last()).sum();
        let penalty = ridge * trace / unknowns as f64 + 1e-30;
        for index in 0..unknowns {
            let (above, [row, ..]) = lower.split_at_mut(index) else { break };
            for (column, other) in above.iter().enumerate() {
                row[column] = (row[column] - dot(&row[..column], other)) / other[column];
            }
            row[index] = ((row[index] - dot(&row[..index], row)).max(0.0) + penalty).sqrt();
            halfway[index] = (halfway[index] - dot(&row[..index], &halfway)) / row[index];
        }
        Self { lower, halfway }
    }

    /// With a grid, the unknowns are rounded one at a time, and those that are left make up for it.
    pub fn solve(&self, grid: Option<Grid>) -> Vec<f64> {
        let mut solution = self.halfway.clone();
        for (index, row) in self.lower.iter().enumerate().rev() {
            let exact = solution[index] / row[index];
            let value = grid.map_or(exact, |grid| f64::from(grid.level(exact as f32) * grid.step));
            solution[..index]
                .iter_mut()
                .zip(row)
                .for_each(|(rest, factor)| *rest -= factor * value);
            solution[index] = value;
        }
        solution
    }
}
