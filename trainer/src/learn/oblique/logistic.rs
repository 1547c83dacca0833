//! Ridge logistic regression by Newton's method, with backward elimination of terms.

use super::plane::{CareRow, FixedRows};
use crate::support::simd::vectorised;

const RIDGE: f64 = 1.0;

/// A logistic model of the side that each row prefers. The first column and weight are the intercept's.
pub(super) struct Logistic<'a> {
    care_rows: &'a [CareRow],
    pub inputs: Vec<usize>,
    columns: Vec<Vec<f32>>,
    pub weights: Vec<f64>,
}

/// The product of `a` with each of some columns. Each is summed in eight lanes, which vectorises and gives the
/// same bits everywhere. Several at once keep the processor busy.
#[inline(always)]
fn dots<const N: usize>(a: &[f32], columns: [&[f32]; N]) -> [f64; N] {
    let (whole, rest) = a.as_chunks::<8>();
    let chunks = columns.map(|column| &column.as_chunks::<8>().0[..whole.len()]);
    let mut lanes = [[0.0; 8]; N];
    for (at, a) in whole.iter().enumerate() {
        for column in 0..N {
            for lane in 0..8 {
                lanes[column][lane] += a[lane] * chunks[column][at][lane];
            }
        }
    }
    let mut sums = [0.0; N];
    for column in 0..N {
        let products = rest.iter().zip(&columns[column][8 * whole.len()..]).map(|(a, b)| a * b);
        sums[column] = lanes[column].into_iter().chain(products).map(f64::from).sum();
    }
    sums
}

#[inline(always)]
fn dot(a: &[f32], b: &[f32]) -> f64 {
    dots(a, [b])[0]
}

impl<'a> Logistic<'a> {
    pub fn new(
        fixed_rows: &FixedRows,
        care_rows: &'a [CareRow],
        intercept: f64,
        terms: &[(usize, f64)],
    ) -> Self {
        let mut fit = Self {
            care_rows,
            inputs: Vec::new(),
            columns: vec![vec![1.0; care_rows.len()]],
            weights: vec![intercept],
        };
        terms.iter().for_each(|&(input, weight)| fit.include(fixed_rows, input, weight));
        fit
    }

    pub fn include(&mut self, fixed_rows: &FixedRows, input: usize, weight: f64) {
        self.inputs.push(input);
        self.weights.push(weight);
        self.columns
            .push(self.care_rows.iter().map(|row| fixed_rows.standard(row.place)[input]).collect());
    }

    #[inline(always)]
    fn margins(&self) -> Vec<f32> {
        let mut margins = vec![0.0; self.care_rows.len()];
        for (column, &weight) in self.columns.iter().zip(&self.weights) {
            margins
                .iter_mut()
                .zip(column)
                .for_each(|(margin, value)| *margin += weight as f32 * value);
        }
        margins
    }

    /// Puts the plane through the middle of the rows, where Newton's method starts safely.
    pub fn centre(&mut self) {
        self.weights[0] -= dot(&self.margins(), &self.columns[0]) / self.care_rows.len() as f64;
    }

    /// Each row's curvature and gradient.
    pub fn derivatives(&self) -> (Vec<f32>, Vec<f32>) {
        let derive = |(margin, row): (f32, &CareRow)| {
            let chance = 1.0 / (1.0 + libm::expf(-margin));
            (
                row.preference.abs() * (chance * (1.0 - chance)).max(1e-3),
                row.preference.abs() * (chance - f32::from(row.preference > 0.0)),
            )
        };
        self.margins().into_iter().zip(self.care_rows).map(derive).unzip()
    }

    /// Takes Newton steps, and gives the last inverse Hessian.
    pub fn improve(&mut self, steps: usize) -> Vec<Vec<f64>> {
        vectorised(
            #[inline(always)]
            || self.take_steps(steps),
        )
    }

    #[inline(always)]
    fn take_steps(&mut self, steps: usize) -> Vec<Vec<f64>> {
        let size = self.weights.len();
        let mut weighted = vec![0.0; self.care_rows.len()];
        let mut inverse = vec![vec![0.0; size]; size];
        for _ in 0..steps {
            let (curvatures, gradients) = self.derivatives();
            let ridge = |index: usize| if index == 0 { 0.01 } else { RIDGE };
            for (row, column) in self.columns.iter().enumerate() {
                for (product, (value, curvature)) in
                    weighted.iter_mut().zip(column.iter().zip(&curvatures))
                {
                    *product = value * curvature;
                }
                for first in (0..=row).step_by(4) {
                    let others = [0, 1, 2, 3].map(|more| row.min(first + more));
                    let sums = dots(&weighted, others.map(|other| &self.columns[other][..]));
                    for (other, sum) in others.into_iter().zip(sums) {
                        inverse[row][other] = sum;
                        inverse[other][row] = sum;
                    }
                }
                inverse[row][row] = inverse[row][row] * 1.0001 + ridge(row);
            }
            invert(&mut inverse);
            let gradient: Vec<f64> = (0..size)
                .map(|index| {
                    dot(&gradients, &self.columns[index]) + ridge(index) * self.weights[index]
                })
                .collect();
            let step: Vec<f64> = inverse
                .iter()
                .map(|row| row.iter().zip(&gradient).map(|(a, b)| a * b).sum())
                .collect();
            let damping =
                (4.0 / step[1..].iter().map(|part| part * part).sum::<f64>().sqrt()).min(1.0);
            self.weights.iter_mut().zip(step).for_each(|(weight, part)| *weight -= damping * part);
        }
        inverse
    }

    /// Drops the term whose removal raises the loss least, and adjusts the others to make up for it.
    /// It goes on while that rise is below `penalty`, or there are too many terms.
    pub fn drop_terms(&mut self, mut inverse: Vec<Vec<f64>>, penalty: f64, most_terms: usize) {
        while self.inputs.len() > 1 {
            let costs = (1..self.weights.len()).map(|index| {
                (index, self.weights[index] * self.weights[index] / (2.0 * inverse[index][index]))
            });
            let cheapest = costs
                .min_by(|a, b| a.1.total_cmp(&b.1))
                .filter(|cheapest| cheapest.1 < penalty || self.inputs.len() > most_terms);
            let Some((index, _)) = cheapest else { return };
            let pivot = inverse[index].clone();
            let weight = self.weights[index];
            for (row, (values, own)) in inverse.iter_mut().zip(&mut self.weights).enumerate() {
                let factor = pivot[row] / pivot[index];
                *own -= factor * weight;
                values.iter_mut().zip(&pivot).for_each(|(value, pivot)| *value -= factor * pivot);
                values.remove(index);
            }
            inverse.remove(index);
            self.weights.remove(index);
            self.columns.remove(index);
            self.inputs.remove(index - 1);
        }
    }
}

/// Inverts a positive definite matrix in place, by Gauss-Jordan elimination.
#[inline(always)]
fn invert(matrix: &mut [Vec<f64>]) {
    for index in 0..matrix.len() {
        let mut pivot = std::mem::take(&mut matrix[index]);
        let diagonal = std::mem::replace(&mut pivot[index], 1.0);
        pivot.iter_mut().for_each(|value| *value /= diagonal);
        for row in matrix.iter_mut().filter(|row| !row.is_empty()) {
            let factor = std::mem::take(&mut row[index]);
            row.iter_mut().zip(&pivot).for_each(|(value, pivot)| *value -= factor * pivot);
        }
        matrix[index] = pivot;
    }
}
