//! Matrix products in `f32`, the same to the last bit on every machine.
//!
//! Each sum is taken in one fixed order, and vectors only do several such sums side by side. Rust
//! never fuses or reorders floating-point operations, so the width of the vectors changes nothing.

/// A matrix's rows and columns are both a multiple of this. The extra ones hold 0.
pub(super) const LANES: usize = 8;

/// Row after row.
#[derive(Clone)]
pub(super) struct Matrix {
    pub values: Vec<f32>,
    pub columns: usize,
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let columns = columns.next_multiple_of(LANES);
        Self { values: vec![0.0; rows.next_multiple_of(LANES) * columns], columns }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.columns..][..self.columns]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.values[row * self.columns..][..self.columns]
    }

    /// Sets the first `rows` rows to `left * right`, where `right` has `depth` rows that count.
    #[inline(always)]
    pub fn set_product(&mut self, rows: usize, depth: usize, left: &Self, right: &Self) {
        for top in (0..rows).step_by(4) {
            let [a, b, c, d] = [0, 1, 2, 3].map(|row| &left.row(top + row)[..depth]);
            let factors = || a.iter().zip(b).zip(c).zip(d).map(|(((a, b), c), d)| [*a, *b, *c, *d]);
            self.set_four_rows(top, factors, right);
        }
    }

    /// The same, with `left` transposed.
    #[inline(always)]
    pub fn set_transposed_product(&mut self, rows: usize, depth: usize, left: &Self, right: &Self) {
        for top in (0..rows).step_by(4) {
            let rows = || left.values.chunks_exact(left.columns).take(depth);
            self.set_four_rows(
                top,
                || rows().map(|row| [row[top], row[top + 1], row[top + 2], row[top + 3]]),
                right,
            );
        }
    }

    #[inline(always)]
    fn set_four_rows<F: Iterator<Item = [f32; 4]>>(
        &mut self,
        top: usize,
        factors: impl Fn() -> F,
        right: &Self,
    ) {
        let mut column = 0;
        while column + 2 * LANES <= self.columns {
            self.set_tile::<{ 2 * LANES }>(top, column, factors(), right);
            column += 2 * LANES;
        }
        if column < self.columns {
            self.set_tile::<LANES>(top, column, factors(), right);
        }
    }

    /// A tile is small enough for all its sums to stay in registers.
    #[inline(always)]
    fn set_tile<const WIDTH: usize>(
        &mut self,
        top: usize,
        column: usize,
        factors: impl Iterator<Item = [f32; 4]>,
        right: &Self,
    ) {
        let mut sums = [[0.0; WIDTH]; 4];
        for (factors, row) in factors.zip(right.values.chunks_exact(right.columns)) {
            let row = &row[column..column + WIDTH];
            for (sums, factor) in sums.iter_mut().zip(factors) {
                for (sum, value) in sums.iter_mut().zip(row) {
                    *sum += factor * value;
                }
            }
        }
        for (row, sums) in sums.iter().enumerate() {
            self.row_mut(top + row)[column..column + WIDTH].copy_from_slice(sums);
        }
    }
}
