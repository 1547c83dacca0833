//! Matrix products in `f32`, the same to the last bit on every machine.
//!
//! Each sum is taken in one fixed order, and vectors only do several such sums side by side. Rust
//! never fuses or reorders floating-point operations, so the width of the vectors changes nothing.

use pulp::Simd;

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
    pub fn set_product(
        &mut self,
        simd: impl Simd,
        [rows, depth]: [usize; 2],
        left: &Self,
        right: &Self,
    ) {
        let left = Strided { values: &left.values, row: left.columns, column: 1, depth };
        self.set_tiles(simd, rows, left, right);
    }

    /// The same, with `left` transposed.
    #[inline(always)]
    pub fn set_transposed_product(
        &mut self,
        simd: impl Simd,
        [rows, depth]: [usize; 2],
        left: &Self,
        right: &Self,
    ) {
        let left = Strided { values: &left.values, row: 1, column: left.columns, depth };
        self.set_tiles(simd, rows, left, right);
    }

    #[inline(always)]
    fn set_tiles<S: Simd>(&mut self, simd: S, rows: usize, left: Strided, right: &Self) {
        let width = self.columns / S::F32_LANES;
        let right = S::as_simd_f32s(&right.values).0;
        let product = S::as_mut_simd_f32s(&mut self.values).0;
        for (top, tile) in (0..rows).step_by(4).zip(product.chunks_exact_mut(4 * width)) {
            let mut column = 0;
            while column + 2 <= width {
                set_tile::<S, 2>(simd, tile, [top, column, width], left, right);
                column += 2;
            }
            if column < width {
                set_tile::<S, 1>(simd, tile, [top, column, width], left, right);
            }
        }
    }
}

/// The left factor of a product: how far apart its rows and its columns lie, and how many columns count.
#[derive(Clone, Copy)]
struct Strided<'a> {
    values: &'a [f32],
    row: usize,
    column: usize,
    depth: usize,
}

/// Four `rows` by `VECTORS` vectors, which is small enough for all the sums to stay in registers.
/// `column` and `width` count vectors.
#[inline(always)]
fn set_tile<S: Simd, const VECTORS: usize>(
    simd: S,
    rows: &mut [S::f32s],
    [top, column, width]: [usize; 3],
    left: Strided,
    right: &[S::f32s],
) {
    // Slices of one length need only one check of each index.
    let length = (left.depth - 1) * left.column + 1;
    let from = |row: usize| &left.values[(top + row) * left.row..][..length];
    let [a, b, c, d] = [from(0), from(1), from(2), from(3)];
    let mut sums = [[simd.splat_f32s(0.0); VECTORS]; 4];
    let mut at = 0;
    let mut values = &right[column..];
    while at < length {
        let Some(vectors) = values.first_chunk::<VECTORS>() else { break };
        macro_rules! add {
            ($($row:literal $factors:ident)*) => {$(
                let factor = simd.splat_f32s($factors[at]);
                sums[$row][0] = simd.add_f32s(sums[$row][0], simd.mul_f32s(factor, vectors[0]));
                if VECTORS > 1 {
                    let last = VECTORS - 1;
                    sums[$row][last] = simd.add_f32s(sums[$row][last], simd.mul_f32s(factor, vectors[last]));
                }
            )*};
        }
        add!(0 a 1 b 2 c 3 d);
        at += left.column;
        let Some((_, later)) = values.split_at_checked(width) else { break };
        values = later;
    }
    for (row, sums) in sums.into_iter().enumerate() {
        rows[row * width + column..][..VECTORS].copy_from_slice(&sums);
    }
}
