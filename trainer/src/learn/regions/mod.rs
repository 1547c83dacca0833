//! Learns where rows lie, as a mixture of Gaussians. `docs/alarms.md` describes the method.

mod blocks;
pub(crate) mod coordinates;
mod gaussian;

use self::blocks::Blocks;
use self::coordinates::REACH;
use self::gaussian::{Gaussian, Spread};
use crate::dataset::Dataset;
use crate::model::detector::{Coordinate, Region};
use crate::support::interrupt;
use crate::support::random::Random;

/// The variance that is added in every direction, in standard units. Without it, an input that happens to be
/// constant in one region would set off alarms.
const RIDGE: f32 = 0.02;
/// A squared distance of one deviation, in the device's integers.
const SQUARED_DEVIATION: f64 = RIDGE as f64 * 128.0 * 128.0;
/// Regions are learned from at most so many rows.
const MOST_ROWS: usize = 8_000;
/// A region needs so many rows, and its variance counts as if so many more had the usual one.
const FEWEST_ROWS: usize = 3;
const USUAL_ROWS: f32 = 5.0;
const CENTRE_ROUNDS: usize = 5;
const GAUSSIAN_ROUNDS: usize = 3;

/// Eight sums side by side, in a fixed order, so that the result is the same with any width of vectors.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        (0..8).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

fn mean(points: &[&[f32]]) -> Vec<f32> {
    let mut sums = vec![0.0; points[0].len()];
    for point in points {
        sums.iter_mut().zip(*point).for_each(|(sum, value)| *sum += value);
    }
    sums.iter().map(|sum| sum / points.len() as f32).collect()
}

/// Each point's cluster, by k-means. Each start is a point that is likely to be far from the earlier ones.
fn k_means(points: &[&[f32]], blocks: &Blocks, count: usize, random: &mut Random) -> Vec<u32> {
    let mut centres: Vec<Vec<f32>> = Vec::new();
    let squares = blocks.map(blocks::squares);
    let mut gaps = vec![f32::MAX; points.len()];
    let mut next = Some(random.below(points.len()));
    while let Some(centre) = next.filter(|_| centres.len() < count).map(|it| points[it]) {
        centres.push(centre.to_vec());
        let centre_square = dot(centre, centre);
        let products = blocks.map(
            #[inline(always)]
            |block| blocks::dots(centre, block),
        );
        for (gap, (square, product)) in gaps.iter_mut().zip(squares.iter().zip(products)) {
            let square = square + centre_square - 2.0 * product;
            // The distance, and not its square, which would spend regions on lone rows.
            *gap = gap.min(square.max(0.0).sqrt());
        }
        let mut left = gaps.iter().sum::<f32>() * random.uniform() as f32;
        next = gaps.iter().position(|gap| {
            left -= gap;
            left < 0.0
        });
    }
    let mut clusters = Vec::new();
    for _ in 0..CENTRE_ROUNDS {
        let choices = Vec::from_iter(centres.iter().map(|centre| (centre, dot(centre, centre))));
        clusters = blocks.cheapest(
            &choices,
            #[inline(always)]
            |(centre, square), block| {
                let products = blocks::dots(centre, block);
                blocks::lanes(|lane| square - 2.0 * products[lane])
            },
        );
        centres = members(points, &clusters, 1).iter().map(|own| mean(own)).collect();
    }
    clusters
}

/// The points of each cluster that has at least `fewest`. If none has, all the points are one.
fn members<'a>(points: &[&'a [f32]], clusters: &[u32], fewest: usize) -> Vec<Vec<&'a [f32]>> {
    let mut members = vec![Vec::new(); clusters.iter().max().map_or(0, |&last| last as usize + 1)];
    points
        .iter()
        .zip(clusters)
        .for_each(|(&point, &cluster)| members[cluster as usize].push(point));
    members.retain(|own| own.len() >= fewest);
    if members.is_empty() { vec![points.to_vec()] } else { members }
}

fn gaussians(points: &[&[f32]], clusters: &[u32], directions: usize) -> Vec<Gaussian> {
    interrupt::check();
    let members = members(points, clusters, FEWEST_ROWS);
    let spreads = Vec::from_iter(members.iter().map(|own| Spread::of(own, directions)));
    let rows = spreads.iter().map(|spread| spread.rows).sum::<usize>() as f32;
    let usual = spreads.iter().map(|spread| spread.rest * spread.rows as f32).sum::<f32>() / rows;
    let gaussian = |spread: &Spread| {
        let own = spread.rows as f32;
        let rest = (own * spread.rest + USUAL_ROWS * usual) / (own + USUAL_ROWS);
        spread.gaussian(rest, directions, own / rows)
    };
    spreads.iter().map(gaussian).collect()
}

/// How large a mixture is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Size {
    pub regions: usize,
    /// In each region. They are fewer than the coordinates.
    pub directions: usize,
}

pub(crate) struct Mixture {
    pub regions: Vec<Region>,
    /// The cost of a row whose score is 0.
    least_cost: f64,
}

impl Mixture {
    /// It has at most this size.
    pub fn fit(
        data: &Dataset,
        rows: &[u32],
        coordinates: &[Coordinate],
        size: Size,
        seed: u64,
    ) -> Self {
        let mut random = Random::new(seed, 7);
        let mut rows = data.resampled(rows);
        random.shuffle(&mut rows);
        rows.truncate(MOST_ROWS);
        let point =
            |&row: &u32| coordinates.iter().map(move |it| it.value(data, row).clamp(-REACH, REACH));
        let values = Vec::from_iter(rows.iter().flat_map(point));
        let points = Vec::from_iter(values.chunks(coordinates.len()));
        let blocks = Blocks::of(&points);

        let clusters = k_means(&points, &blocks, size.regions, &mut random);
        let mut fitted = gaussians(&points, &clusters, size.directions);
        let mut room = vec![Default::default(); coordinates.len()];
        for _ in 1..GAUSSIAN_ROUNDS {
            let likeliest = blocks.cheapest(
                &fitted,
                #[inline(always)]
                |it, block| it.costs(block, &mut room),
            );
            fitted = gaussians(&points, &likeliest, size.directions);
        }
        let least_cost = f64::from(fitted.iter().map(|it| it.cost).fold(f32::MAX, f32::min));
        let region = |gaussian: Gaussian| {
            let offset = (f64::from(gaussian.cost) - least_cost) * SQUARED_DEVIATION / 16.0;
            Region { offset: offset.round() as u16, ..gaussian.region }
        };
        Self { regions: fitted.into_iter().map(region).collect(), least_cost }
    }

    /// Twice the negative log-likelihood of a row with this score, but for a constant. Unlike scores, those
    /// of two mixtures can be compared.
    pub fn cost(&self, score: u32) -> f64 {
        self.least_cost + f64::from(score) / SQUARED_DEVIATION
    }

    /// The score of a row with this cost.
    pub fn score(&self, cost: f64) -> u32 {
        ((cost - self.least_cost) * SQUARED_DEVIATION).ceil() as u32
    }
}
