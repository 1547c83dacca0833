//! Fits one region to its rows: a centre, and the few directions in which they spread most.

use super::blocks::{Lanes, dots, lanes, squares};
use super::{RIDGE, dot, mean};
use crate::model::detector::{Direction, Region};

/// A direction needs so many rows.
const ROWS_PER_DIRECTION: usize = 4;
/// The largest magnitude of a weight.
const LARGEST_WEIGHT: f32 = 7.0;
const POWER_ITERATIONS: usize = 24;

/// How some rows spread.
pub(super) struct Spread {
    pub rows: usize,
    centre: Vec<i8>,
    /// Each direction's weights, and the variance along it.
    directions: Vec<(Vec<f32>, f32)>,
    /// The variance in any other direction.
    pub rest: f32,
}

/// A region, and what is needed to run it in floats.
pub(super) struct Gaussian {
    /// Its offset is not set yet.
    pub region: Region,
    /// Twice the negative log-likelihood of a row at its centre, but for a constant.
    pub cost: f32,
    centre: Vec<f32>,
    directions: Vec<(Vec<f32>, f32)>,
}

fn times(matrix: &[f32], vector: &[f32]) -> Vec<f32> {
    matrix.chunks(vector.len()).map(|row| dot(row, vector)).collect()
}

/// The direction of the greatest variance, with its largest part at 1 or -1. `None` if there is no variance.
fn main_direction(covariance: &[f32], width: usize) -> Option<Vec<f32>> {
    let variance = |&place: &usize| covariance[place * width + place];
    let widest = (0..width).max_by(|a, b| variance(a).total_cmp(&variance(b)))?;
    let mut direction = vec![0.0; width];
    direction[widest] = 1.0;
    for _ in 0..POWER_ITERATIONS {
        direction = times(covariance, &direction);
        let largest = direction.iter().fold(0.0f32, |largest, it| largest.max(it.abs()));
        if largest < 1e-6 {
            return None;
        }
        direction.iter_mut().for_each(|it| *it /= largest);
    }
    Some(direction)
}

/// Takes all the variance along `weights` out of a covariance, and gives that variance.
fn deflate(covariance: &mut [f32], weights: &[f32]) -> f32 {
    let length = dot(weights, weights).sqrt();
    let unit = Vec::from_iter(weights.iter().map(|weight| weight / length));
    let image = times(covariance, &unit);
    let variance = dot(&image, &unit);
    for (row, (&u, &i)) in covariance.chunks_mut(unit.len()).zip(unit.iter().zip(&image)) {
        for (cell, (&v, &j)) in row.iter_mut().zip(unit.iter().zip(&image)) {
            *cell += variance * u * v - u * j - i * v;
        }
    }
    variance
}

impl Spread {
    /// Each direction is rounded before the next is looked for, so that a later one makes up for that.
    pub fn of(points: &[&[f32]], most_directions: usize) -> Self {
        let rows = points.len();
        let width = points[0].len();
        let centre = Vec::from_iter(mean(points).iter().map(|mean| (16.0 * mean).round() as i8));
        let mut covariance = vec![0.0; width * width];
        let mut difference = vec![0.0; width];
        for point in points {
            for (own, (value, &centre)) in difference.iter_mut().zip(point.iter().zip(&centre)) {
                *own = value - f32::from(centre) / 16.0;
            }
            for (row, a) in covariance.chunks_mut(width).zip(&difference) {
                let a = a / rows as f32;
                row.iter_mut().zip(&difference).for_each(|(cell, b)| *cell += a * b);
            }
        }
        let mut directions = Vec::new();
        while directions.len() < most_directions.min(rows / ROWS_PER_DIRECTION) {
            let Some(direction) = main_direction(&covariance, width) else { break };
            let weights = Vec::from_iter(direction.iter().map(|it| (LARGEST_WEIGHT * it).round()));
            let variance = deflate(&mut covariance, &weights);
            directions.push((weights, variance));
        }
        let left: f32 = covariance.iter().step_by(width + 1).sum();
        // New rows lie further from the centre and the directions than those that they were fitted to.
        let optimism = (rows + 1) as f32 / rows.saturating_sub(directions.len() + 1).max(1) as f32;
        let rest = optimism * left.max(0.0) / (width - directions.len()) as f32;
        Self { rows, centre, directions, rest }
    }

    /// With `rest` as the variance across its directions, so many `directions` in all, and this `share` of
    /// the rows.
    pub fn gaussian(&self, rest: f32, directions: usize, share: f32) -> Gaussian {
        let width = self.centre.len();
        let gain = (128.0 * (RIDGE / (rest + RIDGE)).sqrt()).round().max(1.0);
        let variance = RIDGE * (128.0 / gain) * (128.0 / gain);
        let mut cost = width as f32 * libm::logf(variance) - 2.0 * libm::logf(share);
        let mut own = Vec::new();
        let mut in_floats = Vec::new();
        for (weights, along) in &self.directions {
            let kept = (variance / (along + RIDGE)).sqrt().min(1.0);
            let square = dot(weights, weights);
            let shrinkage = ((1.0 - kept) / square * (1 << 18) as f32).floor();
            let factor = shrinkage / (1 << 18) as f32;
            cost -= 2.0 * libm::logf(1.0 - factor * square);
            let whole = weights.iter().map(|&weight| weight as i8).collect();
            own.push(Direction { shrinkage: shrinkage as u16, weights: whole });
            in_floats.push((weights.clone(), factor));
        }
        own.resize(directions, Direction { shrinkage: 0, weights: vec![0; width] });
        Gaussian {
            region: Region {
                gain: gain as u8,
                offset: 0,
                centre: self.centre.clone(),
                directions: own,
            },
            cost,
            centre: self.centre.iter().map(|&it| f32::from(it) / 16.0).collect(),
            directions: in_floats,
        }
    }
}

impl Gaussian {
    /// Twice each point's negative log-likelihood, but for a constant. `rest` is room for a block.
    #[inline(always)]
    pub fn costs(&self, block: &[Lanes], rest: &mut [Lanes]) -> Lanes {
        for (own, (values, centre)) in rest.iter_mut().zip(block.iter().zip(&self.centre)) {
            *own = lanes(|lane| values[lane] - centre);
        }
        for (weights, factor) in &self.directions {
            let along = dots(weights, rest);
            let steps = lanes(|lane| factor * along[lane]);
            for (own, weight) in rest.iter_mut().zip(weights) {
                *own = lanes(|lane| own[lane] - steps[lane] * weight);
            }
        }
        let gain = f32::from(self.region.gain) / 128.0;
        let squares = squares(rest);
        lanes(|lane| self.cost + squares[lane] * gain * gain / RIDGE)
    }
}
