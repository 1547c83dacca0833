//! Puts window features in order, by forward selection for a linear model of their ranks.
//!
//! Each step takes the feature that explains most of what the earlier ones leave, for what it adds to
//! their cost. A strong ridge keeps features that repeat each other useful: from one subject to the next,
//! many rough measures hold up better than a few exact ones.

use rayon::prelude::*;

use super::FeatureChoice;
use super::cost::Costs;
use crate::dataset::Dataset;
use crate::model::Task;

/// Products of two columns are summed in 32 bits, which holds twice this many rows.
pub(super) const MOST_ROWS: usize = 4_000;
/// A standard deviation in a column, and the largest value.
const UNIT: f64 = 64.0;
const LARGEST: f64 = 400.0;
/// Added to each column's variance of 1.
const RIDGE: f64 = 0.7;
/// The standard deviation of a folded column. It is below 1, so that a plain trend wins a tie.
const FOLDED: f64 = 0.3;
/// A feature counts as costing this much more, so that a useless one cannot win by being free.
const LEAST_COST: f64 = 0.2;
/// The most features whose cost is worked out in one step.
const TRIED: usize = 24;

/// A feature's standardised ranks, or their distance from the middle. The second finds a class that lies
/// between two others.
struct Column {
    feature: usize,
    values: Vec<i16>,
    /// With each standardised target.
    covariances: Vec<f64>,
}

pub(super) struct Ranker<'a> {
    data: &'a Dataset,
    rows: usize,
    columns: Vec<Column>,
}

/// Twice each key's mean place in ascending order.
fn ranks(keys: impl Iterator<Item = i32>) -> Vec<f64> {
    let mut sorted = Vec::from_iter(keys.zip(0u32..));
    sorted.sort_unstable_by_key(|&(key, _)| key);
    let mut ranks = vec![0.0; sorted.len()];
    let mut before = 0;
    for ties in sorted.chunk_by(|a, b| a.0 == b.0) {
        ties.iter()
            .for_each(|&(_, place)| ranks[place as usize] = (2 * before + ties.len()) as f64);
        before += ties.len();
    }
    ranks
}

/// With a mean of 0 and this standard deviation; `None` if they are all equal.
fn standardised(values: Vec<f64>, deviation: f64) -> Option<Vec<f64>> {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>() / count;
    let gain = deviation / variance.sqrt();
    (variance > 1e-18 * mean * mean)
        .then(|| values.into_iter().map(|it| (it - mean) * gain).collect())
}

fn sum_of_products(a: &[i16], b: &[i16]) -> i32 {
    let products = a.iter().zip(b).map(|(&a, &b)| i32::from(a).wrapping_mul(b.into()));
    products.fold(0, i32::wrapping_add)
}

impl<'a> Ranker<'a> {
    pub fn new(data: &'a Dataset, rows: &[u32]) -> Self {
        let rows = Vec::from_iter(rows.iter().copied().step_by(rows.len().div_ceil(2 * MOST_ROWS)));
        let count = rows.len() as f64;
        let class_rows = data.class_rows(&rows);
        // Each class counts alike, however rare it is.
        let weights =
            Vec::from_iter(class_rows.iter().map(|&it| (it.max(1) as f64 * count).sqrt()));
        let targets = match data.task() {
            Task::Classify => None,
            Task::Regress => {
                standardised(rows.iter().map(|&it| data.target.value(it)).collect(), 1.0)
            }
        };
        let column = |feature: usize, values: Vec<f64>| {
            let mut covariances = vec![0.0; weights.len()];
            for (place, (&row, value)) in rows.iter().zip(&values).enumerate() {
                let target = targets.as_ref().map_or(1.0, |targets| targets[place]);
                covariances[data.target.class(row)] += value * target;
            }
            covariances.iter_mut().zip(&weights).for_each(|(sum, weight)| *sum /= weight);
            let values =
                values.iter().map(|it| (it * UNIT).clamp(-LARGEST, LARGEST) as i16).collect();
            Column { feature, values, covariances }
        };
        let of_feature = |(feature, keys): (usize, &Vec<i32>)| {
            let plain = standardised(ranks(rows.iter().map(|&row| keys[row as usize])), 1.0);
            let distances = plain.iter().map(|it| it.iter().map(|value| value.abs()).collect());
            let folded = Vec::from_iter(distances.filter_map(|it| standardised(it, FOLDED)));
            Vec::from_iter(plain.into_iter().chain(folded).map(|values| column(feature, values)))
        };
        let columns = data.columns.par_iter().enumerate().flat_map_iter(of_feature).collect();
        Self { data, rows: rows.len(), columns }
    }

    fn covariance(&self, a: &Column, b: &Column) -> f64 {
        f64::from(sum_of_products(&a.values, &b.values)) / (UNIT * UNIT * self.rows as f64)
    }

    /// As many of a set's features as are asked for and fit the limits, the best first. There is at
    /// least one.
    pub fn order(&self, FeatureChoice { set, count }: FeatureChoice, costs: &Costs) -> Vec<usize> {
        let pool = self.data.schema.window.as_ref().map_or(&[][..], |window| &window.features);
        let candidate = |column| Candidate {
            column,
            variance: self.covariance(column, column) + RIDGE,
            covariances: column.covariances.clone(),
            along_taken: Vec::new(),
        };
        let of_set = self.columns.iter().filter(|column| set.contains(&pool[column.feature]));
        let mut candidates = Vec::from_iter(of_set.map(candidate));
        let mut order = Vec::new();
        while order.len() < count {
            let Some(taken) = take_best(&mut candidates, &order, costs) else { break };
            if !order.contains(&taken.column.feature) {
                order.push(taken.column.feature);
            }
            for candidate in &mut candidates {
                candidate.allow_for(&taken, self.covariance(candidate.column, taken.column));
            }
        }
        if order.is_empty() {
            order.push(pool.iter().position(|feature| set.contains(feature)).unwrap_or(0));
        }
        order
    }
}

/// A column, less what the taken ones explain of it. Together they make a Cholesky factor.
struct Candidate<'a> {
    column: &'a Column,
    variance: f64,
    covariances: Vec<f64>,
    along_taken: Vec<f64>,
}

impl Candidate<'_> {
    fn gain(&self) -> f64 {
        self.covariances.iter().map(|it| it * it).sum::<f64>() / self.variance
    }

    fn allow_for(&mut self, taken: &Self, covariance: f64) {
        let known: f64 = self.along_taken.iter().zip(&taken.along_taken).map(|(a, b)| a * b).sum();
        let deviation = taken.variance.sqrt();
        let along = (covariance - known) / deviation;
        self.along_taken.push(along);
        self.variance = (self.variance - along * along).max(RIDGE);
        for (own, other) in self.covariances.iter_mut().zip(&taken.covariances) {
            *own -= along * other / deviation;
        }
    }
}

/// Takes out the candidate that gains most for what it adds to the cost of those that are `kept`. Those
/// that turn out not to fit are dropped.
fn take_best<'a>(
    candidates: &mut Vec<Candidate<'a>>,
    kept: &[usize],
    costs: &Costs,
) -> Option<Candidate<'a>> {
    let before = if kept.is_empty() { 0.0 } else { costs.of(kept)? };
    let mut gains = Vec::from_iter(candidates.iter().map(Candidate::gain).zip(0..));
    gains.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut best: Option<(f64, usize)> = None;
    let mut is_dropped = vec![false; candidates.len()];
    let mut tried = 0;
    for (gain, place) in gains {
        if tried == TRIED || best.is_some_and(|best| gain / LEAST_COST <= best.0) {
            break;
        }
        let feature = candidates[place].column.feature;
        let cost = if kept.contains(&feature) {
            Some(before)
        } else {
            costs.of(&[kept, &[feature]].concat())
        };
        let Some(cost) = cost else {
            is_dropped[place] = true;
            continue;
        };
        tried += 1;
        let merit = gain / ((cost - before).max(0.0) + LEAST_COST);
        if best.is_none_or(|best| merit > best.0) {
            best = Some((merit, place));
        }
    }
    let (_, place) = best?;
    let taken = candidates.remove(place);
    is_dropped.remove(place);
    let mut is_dropped = is_dropped.into_iter();
    candidates.retain(|_| is_dropped.next() == Some(false));
    Some(taken)
}
