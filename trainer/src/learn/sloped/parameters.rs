//! A matrix that Adam learns, and that may be used rounded while it does.

use std::ops::Range;

use super::matrix::Matrix;

/// The nearest whole number, for magnitudes below 2^22. Unlike `round`, it is one step in a vector.
#[inline(always)]
pub(super) fn nearest(x: f32) -> f32 {
    const SHIFT: f32 = (3 << 22) as f32;
    (x + SHIFT) - SHIFT
}

/// The values that a signed number of some bits can stand for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Grid {
    pub step: f32,
    pub bits: u8,
}

impl Grid {
    /// The magnitude of the lowest level. The highest is one less.
    #[inline(always)]
    pub fn reach(self) -> f32 {
        (1u32 << (self.bits - 1)) as f32
    }

    /// The nearest level to a value.
    #[inline(always)]
    pub fn level(self, value: f32) -> f32 {
        nearest((value * (1.0 / self.step)).max(-self.reach()).min(self.reach() - 1.0))
    }
}

/// One step of Adam.
#[derive(Clone, Copy)]
pub(super) struct Update {
    pub rate: f32,
    pub decay: f32,
    /// Makes up for the mean squares having started at 0.
    pub correction: f32,
}

/// How fast the mean square of each gradient follows the latest one.
pub(super) const SQUARE_RATE: f32 = 0.01;

pub(super) struct Parameters {
    /// What is learned.
    pub exact: Matrix,
    /// What the network computes with.
    pub used: Matrix,
    pub gradient: Matrix,
    momentum: Matrix,
    square: Matrix,
}

impl Parameters {
    pub fn new(exact: Matrix) -> Self {
        let zeros = Matrix { values: vec![0.0; exact.values.len()], ..exact };
        let [gradient, momentum, square] = [(); 3].map(|()| zeros.clone());
        Self { used: exact.clone(), exact, gradient, momentum, square }
    }

    fn span(&self, rows: Range<usize>) -> Range<usize> {
        rows.start * self.exact.columns..rows.end * self.exact.columns
    }

    #[inline(always)]
    pub fn learn(&mut self, rows: Range<usize>, update: Update) {
        let span = self.span(rows);
        let means = self.momentum.values[span.clone()]
            .iter_mut()
            .zip(&mut self.square.values[span.clone()]);
        let values = self.exact.values[span.clone()].iter_mut().zip(&self.gradient.values[span]);
        for ((value, gradient), (momentum, square)) in values.zip(means) {
            // This keeps the means above the subnormal numbers, on which processors are slow.
            let gradient = gradient + 1e-15;
            *momentum += 0.1 * (gradient - *momentum);
            *square += SQUARE_RATE * (gradient * gradient - *square);
            let step = *momentum / ((*square * update.correction).sqrt() + 1e-7);
            *value -= update.rate * (step + update.decay * *value);
        }
    }

    /// Works out `used` for some rows. With a grid it is rounded, and each exact value moves a share
    /// `pull` of the way to its level. Without that, values flip between two levels to the end.
    #[inline(always)]
    pub fn round(&mut self, rows: Range<usize>, grid: Option<Grid>, pull: f32) {
        let span = self.span(rows);
        let exact = &mut self.exact.values[span.clone()];
        let used = &mut self.used.values[span];
        let Some(grid) = grid else { return used.copy_from_slice(exact) };
        let least = (-grid.reach() - 0.5) * grid.step;
        let most = (grid.reach() - 0.5) * grid.step;
        for (exact, used) in exact.iter_mut().zip(used) {
            *used = grid.level(*exact) * grid.step;
            // A value that is pulled to 0 would end among the subnormal numbers.
            *exact = exact.max(least).min(most) + pull * (*used - *exact + 1e-15);
        }
    }
}
