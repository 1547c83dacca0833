//! Points in blocks, coordinate by coordinate, so that a vector instruction works on a whole block.

use crate::support::simd::vectorised;

const LANES: usize = 32;

/// One number for each point of a block.
pub(super) type Lanes = [f32; LANES];

pub(super) struct Blocks {
    values: Vec<Lanes>,
    points: usize,
    width: usize,
}

impl Blocks {
    /// The last block is filled up with copies of the last point.
    pub fn of(points: &[&[f32]]) -> Self {
        let width = points[0].len();
        let mut values = Vec::with_capacity(points.len().div_ceil(LANES) * width);
        for block in points.chunks(LANES) {
            let point = |lane: usize| block[lane.min(block.len() - 1)];
            values.extend((0..width).map(|place| std::array::from_fn(|lane| point(lane)[place])));
        }
        Self { values, points: points.len(), width }
    }

    /// What `of_block` gives for each point. It must be inlined to get the widest vectors.
    #[inline(always)]
    pub fn map<T>(&self, mut of_block: impl FnMut(&[Lanes]) -> [T; LANES]) -> Vec<T> {
        let mut results = Vec::with_capacity(self.points + LANES);
        vectorised(
            #[inline(always)]
            || {
                for block in self.values.chunks(self.width) {
                    results.extend(of_block(block));
                }
            },
        );
        results.truncate(self.points);
        results
    }

    /// For each point, the first of the `choices` with the least cost.
    #[inline(always)]
    pub fn cheapest<C>(
        &self,
        choices: &[C],
        mut cost: impl FnMut(&C, &[Lanes]) -> Lanes,
    ) -> Vec<u32> {
        self.map(
            #[inline(always)]
            |block| {
                let mut least = [f32::INFINITY; LANES];
                let mut cheapest = [0; LANES];
                for (number, choice) in (0..).zip(choices) {
                    let costs = cost(choice, block);
                    cheapest =
                        lanes(|it| if costs[it] < least[it] { number } else { cheapest[it] });
                    least = lanes(|it| if costs[it] < least[it] { costs[it] } else { least[it] });
                }
                cheapest
            },
        )
    }
}

#[inline(always)]
pub(super) fn lanes<T: Copy + Default>(of_lane: impl Fn(usize) -> T) -> [T; LANES] {
    let mut lanes = [T::default(); LANES];
    (0..LANES).for_each(|lane| lanes[lane] = of_lane(lane));
    lanes
}

/// Each point's sum of products, in the order of [`dot`](super::dot). `factor` gives a lane of one of `a`.
#[inline(always)]
fn products<A>(a: &[A], block: &[Lanes], factor: impl Fn(&A, usize) -> f32) -> Lanes {
    let whole = a.len() / 8 * 8;
    let mut total = [0.0; LANES];
    for part in 0..=8 {
        let (mut place, step, end) = if part < 8 { (part, 8, whole) } else { (whole, 1, a.len()) };
        let mut sum = [0.0; LANES];
        while place < end {
            (0..LANES).for_each(|lane| sum[lane] += factor(&a[place], lane) * block[place][lane]);
            place += step;
        }
        (0..LANES).for_each(|lane| total[lane] += sum[lane]);
    }
    total
}

/// Each point's dot product with `vector`.
#[inline(always)]
pub(super) fn dots(vector: &[f32], block: &[Lanes]) -> Lanes {
    products(vector, block, |&it, _| it)
}

/// Each point's squared length.
#[inline(always)]
pub(super) fn squares(block: &[Lanes]) -> Lanes {
    products(block, block, |it, lane| it[lane])
}
