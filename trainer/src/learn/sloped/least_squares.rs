//! Linear least squares that can drop unknowns, and whose solution must be whole numbers of a step.

use super::parameters::Grid;

/// What is added to the diagonal, relative to its mean: to choose unknowns, and to solve for them.
/// The second keeps the solution small enough for its grid.
const RIDGES: [f64; 2] = [1e-9, 1e-7];
/// An unknown is needless if the squared error grows by no more than this share without it.
const NEEDLESS: f64 = 0.002;

/// The normal equations of some rows.
pub(super) struct LeastSquares {
    /// The sums of the products of each two columns. The target is the last column.
    products: Vec<Vec<f64>>,
    rows: usize,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Goodnight's sweep: takes a column into a regression, or with a `sign` of -1 out of it again. Once in,
/// its diagonal is minus that of the inverse, and its last entry is its coefficient.
fn sweep(matrix: &mut [Vec<f64>], pivot: usize, sign: f64) {
    let column = matrix[pivot].clone();
    for (row, &own) in matrix.iter_mut().zip(&column) {
        let factor = own / column[pivot];
        row.iter_mut().zip(&column).for_each(|(entry, other)| *entry -= factor * other);
        row[pivot] = sign * factor;
    }
    matrix[pivot] = column.iter().map(|entry| sign * entry / column[pivot]).collect();
    matrix[pivot][pivot] = -1.0 / column[pivot];
}

impl LeastSquares {
    /// Each row has a value for each unknown, and then its target.
    pub fn new(unknowns: usize, rows: impl Iterator<Item = Vec<f64>>) -> Self {
        let mut products = vec![vec![0.0; unknowns + 1]; unknowns + 1];
        let mut count = 0;
        for values in rows {
            count += 1;
            for (sums, value) in products.iter_mut().zip(&values) {
                sums.iter_mut().zip(&values).for_each(|(sum, other)| *sum += value * other);
            }
        }
        Self { products, rows: count }
    }

    fn penalised(&self, ridge: f64) -> Vec<Vec<f64>> {
        let unknowns = self.products.len() - 1;
        let trace: f64 = (0..unknowns).map(|index| self.products[index][index]).sum();
        let mut matrix = self.products.clone();
        (0..unknowns)
            .for_each(|index| matrix[index][index] += ridge * trace / unknowns as f64 + 1e-30);
        matrix
    }

    /// Drops the unknown that is missed least, until `most` are left. It goes on down to `least` while
    /// one is needless. Gives the places of those that are kept.
    pub fn eliminate(&mut self, least: usize, most: usize) -> Vec<usize> {
        let target = self.products.len() - 1;
        let mut matrix = self.penalised(RIDGES[0]);
        let mut kept = Vec::from_iter(0..target);
        kept.iter().for_each(|&unknown| sweep(&mut matrix, unknown, 1.0));
        // Even a column of noise lowers the error by about one row's share.
        let needless = NEEDLESS + 2.0 / self.rows as f64;
        while kept.len() > least {
            let loss = |place: usize| {
                let row = &matrix[kept[place]];
                row[target] * row[target] / row[kept[place]].abs()
            };
            let weakest = (0..kept.len()).min_by(|&a, &b| loss(a).total_cmp(&loss(b))).unwrap_or(0);
            let allowed = needless * matrix[target][target]
                + 10.0 * RIDGES[0] * self.products[target][target];
            if kept.len() <= most && loss(weakest) > allowed {
                break;
            }
            sweep(&mut matrix, kept.remove(weakest), -1.0);
        }
        let columns = || kept.iter().copied().chain([target]);
        self.products =
            columns().map(|row| columns().map(|it| self.products[row][it]).collect()).collect();
        kept
    }

    /// By Cholesky's method. With a grid, the unknowns are rounded one at a time, and those that are
    /// left make up for it.
    pub fn solve(&self, grid: Option<Grid>) -> Vec<f64> {
        let mut lower = self.penalised(RIDGES[1]);
        for index in 0..lower.len() {
            let (above, [row, ..]) = lower.split_at_mut(index) else { break };
            for (column, other) in above.iter().enumerate() {
                row[column] = (row[column] - dot(&row[..column], other)) / other[column];
            }
            row[index] = (row[index] - dot(&row[..index], row)).max(1e-30).sqrt();
        }
        // The target's row is now the right-hand side, solved through the triangle.
        let mut solution = lower.pop().unwrap_or_default();
        solution.pop();
        for (index, row) in lower.iter().enumerate().rev() {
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
