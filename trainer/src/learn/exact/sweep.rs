//! The inner loop: moves a sorted column's rows to the left one by one, scoring each boundary.

use super::criterion::{Labelled, x_log_x};
use super::sorted::Entry;

/// Rows that are skipped at once. Four bits count them.
const BLOCK: usize = 15;
/// In a smaller node, a block is too large a part of the rows to be ruled out.
const LEAST_TO_SKIP: f64 = 150.0;

/// Running sums for the two sides of a boundary.
pub(super) trait Sweep {
    type Row;

    fn shift_left(&mut self, row: Self::Row);

    /// The boundary's gain, if it is above `floor`.
    fn gain_above(&self, floor: f64) -> Option<f64>;

    /// Shifts a block of rows at once, if it is certain that no boundary in it gains more than `floor`.
    #[inline(always)]
    fn skips(&mut self, _rows: impl ExactSizeIterator<Item = Self::Row>, _floor: f64) -> bool {
        false
    }
}

/// The best boundary found.
#[derive(Clone, Copy)]
pub(super) struct Best {
    /// The index of the last entry on the left.
    pub last_left: usize,
    pub gain: f64,
}

pub(super) struct Scan<'a, E, S> {
    /// Boundaries lie between these.
    pub entries: &'a [E],
    /// Rows that are on the left from the start.
    pub preloaded: &'a [E],
    pub samples: &'a [S],
    pub min_leaf: usize,
    /// Only a gain above this counts.
    pub floor: f64,
    /// A later boundary must be better by this much, so that rounding never breaks a tie.
    pub tolerance: f64,
}

impl<E: Entry, S: Copy> Scan<'_, E, S> {
    #[inline(always)]
    pub fn run<W: Sweep>(&self, mut sweep: W, row: impl Fn(S) -> W::Row) -> Option<Best> {
        let first = self.min_leaf.saturating_sub(self.preloaded.len() + 1);
        let boundaries =
            self.entries.get(first..=self.entries.len().checked_sub(self.min_leaf)?)?;
        for entry in self.preloaded.iter().chain(&self.entries[..first]) {
            sweep.shift_left(row(self.samples[entry.place()]));
        }
        let mut floor = self.floor;
        let mut best = None;
        for start in (0..boundaries.len().saturating_sub(1)).step_by(BLOCK) {
            let block = &boundaries[start..boundaries.len().min(start + BLOCK + 1)];
            if let Some((whole, [_])) = block.split_first_chunk::<BLOCK>()
                && sweep.skips(whole.iter().map(|entry| row(self.samples[entry.place()])), floor)
            {
                continue;
            }
            for (index, pair) in block.windows(2).enumerate() {
                sweep.shift_left(row(self.samples[pair[0].place()]));
                // Few boundaries gain enough, so this test comes first. Equal values come unpredictably.
                if let Some(gain) = sweep.gain_above(floor)
                    && !pair[0].same_value(pair[1])
                {
                    std::hint::cold_path();
                    floor = gain + self.tolerance;
                    best = Some(Best { last_left: first + start + index, gain });
                }
            }
        }
        best
    }
}

/// The greater of two numbers, in one instruction since neither is NaN.
#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The least product of the two sides' weights, while a block moves to the left.
#[inline(always)]
fn least_sizes(whole: f64, left: f64, block: f64) -> f64 {
    let sizes = |left: f64| left * (whole - left);
    -larger(-sizes(left), -sizes(left + block))
}

/// Squared error, from each side's weight and weighted sum. It divides only for a new best.
pub(super) struct TwoSums {
    weight: f64,
    sum: f64,
    scale: f64,
    left_weight: f64,
    left_sum: f64,
}

impl TwoSums {
    pub fn new(weight: f64, sum: f64, factor: f64) -> Self {
        Self { weight, sum, scale: weight / factor, left_weight: 0.0, left_sum: 0.0 }
    }
}

impl Sweep for TwoSums {
    type Row = (f64, f64);

    #[inline(always)]
    fn shift_left(&mut self, (weight, value): (f64, f64)) {
        self.left_weight += weight;
        self.left_sum += value;
    }

    #[inline(always)]
    fn gain_above(&self, floor: f64) -> Option<f64> {
        let excess = self.left_sum * self.weight - self.sum * self.left_weight;
        let sizes = self.left_weight * (self.weight - self.left_weight);
        (excess * excess > floor * self.scale * sizes)
            .then(|| excess * excess / (sizes * self.scale))
    }

    /// The best that the block could do is to have all its values of one sign first. The values must be
    /// distances from the node's mean.
    #[inline(always)]
    fn skips(&mut self, rows: impl ExactSizeIterator<Item = (f64, f64)>, floor: f64) -> bool {
        if self.weight < LEAST_TO_SKIP {
            return false;
        }
        let [weight, sum, size] = rows.fold([0.0; 3], |[weights, sum, size], (weight, value)| {
            [weights + weight, sum + value, size + value.abs()]
        });
        let reach = (self.left_sum + sum / 2.0).abs() + size / 2.0 + self.sum.abs();
        let cannot_win = (reach * self.weight).powi(2)
            < floor * self.scale * least_sizes(self.weight, self.left_weight, weight);
        if cannot_win {
            self.shift_left((weight, sum));
        }
        cannot_win
    }
}

/// Gini impurity of two classes, which is twice the squared error of "is it the second?".
pub(super) struct TwoClasses<S>(TwoSums, std::marker::PhantomData<S>);

impl<S> TwoClasses<S> {
    pub fn new(first: f64, second: f64) -> Self {
        Self(TwoSums::new(first + second, second, 2.0), std::marker::PhantomData)
    }
}

impl<S: Labelled> Sweep for TwoClasses<S> {
    type Row = S;

    #[inline(always)]
    fn shift_left(&mut self, row: S) {
        self.0.shift_left(S::sums([row].into_iter()));
    }

    #[inline(always)]
    fn gain_above(&self, floor: f64) -> Option<f64> {
        self.0.gain_above(floor)
    }

    /// The best that the block could do is to have all of one class first.
    #[inline(always)]
    fn skips(&mut self, rows: impl ExactSizeIterator<Item = S>, floor: f64) -> bool {
        let TwoSums { weight, sum, scale, left_weight, left_sum } = self.0;
        let (all, second) = S::sums(rows);
        let excess = left_sum * weight - sum * left_weight;
        let highest = excess + second * (weight - sum);
        let lowest = excess - (all - second) * sum;
        let cannot_win = larger(highest * highest, lowest * lowest)
            < floor * scale * least_sizes(weight, left_weight, all);
        if cannot_win {
            self.0.shift_left((all, second));
        }
        cannot_win
    }
}

/// Gini impurity of many classes, in constant time for each row.
pub(super) struct Gini<'a> {
    /// For each class, its weight on the left and in all.
    classes: &'a mut [[f64; 2]],
    weight: f64,
    squares: f64,
    left_weight: f64,
    /// Summed over classes: the left weight squared, and the left weight times the node's weight.
    left_squares: f64,
    products: f64,
}

impl<'a> Gini<'a> {
    pub fn new(tally: &[f64], spare: &'a mut Vec<f64>) -> Self {
        spare.clear();
        spare.extend(tally.iter().flat_map(|&all| [0.0, all]));
        let (weight, squares) =
            tally.iter().fold((0.0, 0.0), |sums, all| (sums.0 + all, sums.1 + all * all));
        Self {
            classes: spare.as_chunks_mut().0,
            weight,
            squares,
            left_weight: 0.0,
            left_squares: 0.0,
            products: 0.0,
        }
    }
}

impl Sweep for Gini<'_> {
    type Row = (usize, f64);

    #[inline(always)]
    fn shift_left(&mut self, (class, weight): (usize, f64)) {
        let [left, all] = &mut self.classes[class];
        self.left_squares += weight * (*left + *left + weight);
        self.products += weight * *all;
        self.left_weight += weight;
        *left += weight;
    }

    #[inline(always)]
    fn gain_above(&self, floor: f64) -> Option<f64> {
        let right_squares = self.squares - 2.0 * self.products + self.left_squares;
        let left = [self.left_weight, self.left_squares];
        gini_gain_above(floor, [self.weight, self.squares], left, right_squares)
    }
}

/// From the weight and the summed squares of the classes' weights, in the node and on the left.
#[inline(always)]
fn gini_gain_above(floor: f64, node: [f64; 2], left: [f64; 2], right_squares: f64) -> Option<f64> {
    let ([weight, squares], [left_weight, left_squares]) = (node, left);
    let right_weight = weight - left_weight;
    let purity = left_squares * right_weight + right_squares * left_weight;
    let sizes = left_weight * right_weight;
    let whole = squares / weight;
    (purity > (floor + whole) * sizes).then(|| purity / sizes - whole)
}

/// The same for a few classes whose rows all count 1. The latest rows are counted in four bits for each class,
/// which stay in a register. A count in memory would make each row wait for the one before.
pub(super) struct FewClasses<const N: usize> {
    /// For each class, its rows in all, and those on the left before the latest.
    all: [i64; N],
    left: [i64; N],
    latest: u64,
    latest_rows: usize,
    weight: f64,
    squares: i64,
    left_rows: i64,
    /// As in [`Gini`].
    left_squares: i64,
    products: i64,
}

impl<const N: usize> FewClasses<N> {
    pub fn new(tally: &[f64]) -> Self {
        let all = std::array::from_fn(|class| tally.get(class).map_or(0, |&rows| rows as i64));
        Self {
            all,
            left: [0; N],
            latest: 0,
            latest_rows: 0,
            weight: all.iter().sum::<i64>() as f64,
            squares: all.iter().map(|rows| rows * rows).sum(),
            left_rows: 0,
            left_squares: 0,
            products: 0,
        }
    }

    #[inline(always)]
    fn count(counts: u64, class: usize) -> i64 {
        (counts >> (4 * class) & 15) as i64
    }

    #[inline(always)]
    fn store_latest(&mut self) {
        (0..N).for_each(|class| self.left[class] += Self::count(self.latest, class));
        self.latest = 0;
        self.latest_rows = 0;
    }
}

impl<const N: usize> Sweep for FewClasses<N> {
    type Row = usize;

    #[inline(always)]
    fn shift_left(&mut self, class: usize) {
        let class = class.min(N - 1);
        self.left_squares += 2 * (self.left[class] + Self::count(self.latest, class)) + 1;
        self.products += self.all[class];
        self.left_rows += 1;
        self.latest += 1 << (4 * class);
        self.latest_rows += 1;
        if self.latest_rows == BLOCK {
            self.store_latest();
        }
    }

    #[inline(always)]
    fn gain_above(&self, floor: f64) -> Option<f64> {
        let right_squares = self.squares - 2 * self.products + self.left_squares;
        let left = [self.left_rows, self.left_squares].map(|it| it as f64);
        gini_gain_above(floor, [self.weight, self.squares as f64], left, right_squares as f64)
    }

    /// The gain is the sum of each class's squared excess on the left, over the sizes. Each is bounded as for two classes.
    #[inline(always)]
    fn skips(&mut self, rows: impl ExactSizeIterator<Item = usize>, floor: f64) -> bool {
        if self.weight < LEAST_TO_SKIP {
            return false;
        }
        if self.latest_rows > 0 {
            self.store_latest();
        }
        let block = rows.fold(0, |counts: u64, class| counts + (1 << (4 * (class % 16))));
        let [whole, size] = [self.weight as i64, BLOCK as i64];
        let most = |class: usize| {
            let [all, added] = [self.all[class], Self::count(block, class)];
            let excess = self.left[class] * whole - all * self.left_rows;
            let reach = (excess + added * (whole - all)).max((size - added) * all - excess) as f64;
            reach * reach
        };
        let sizes = least_sizes(self.weight, self.left_rows as f64, size as f64);
        let cannot_win = (0..N).map(most).sum::<f64>() < floor * self.weight * sizes;
        if cannot_win {
            self.latest = block;
            self.store_latest();
            self.left_rows += size;
            self.left_squares = self.left.iter().map(|rows| rows * rows).sum();
            self.products = self.left.iter().zip(&self.all).map(|(left, all)| left * all).sum();
        }
        cannot_win
    }
}

/// [`x_log_x`], from a table where `x` is a small whole number.
#[inline(always)]
pub(super) fn log_term(logs: &[f64], x: f64) -> f64 {
    match logs.get(x as u32 as usize) {
        Some(&term) if f64::from(x as u32) == x => term,
        _ => x_log_x(x),
    }
}

/// Entropy, in constant time for each row.
pub(super) struct Entropy<'a> {
    /// For each class, its weight on the left and on the right, and the sum of their terms.
    classes: &'a mut [[f64; 3]],
    logs: &'a [f64],
    weights: [f64; 2],
    /// The change in the classes' terms so far, plus the term of the whole weight.
    terms: f64,
}

impl<'a> Entropy<'a> {
    pub fn new(tally: &[f64], logs: &'a [f64], spare: &'a mut Vec<f64>) -> Self {
        spare.clear();
        spare.extend(tally.iter().flat_map(|&all| [0.0, all, log_term(logs, all)]));
        let weight = tally.iter().sum();
        Self {
            classes: spare.as_chunks_mut().0,
            logs,
            weights: [0.0, weight],
            terms: log_term(logs, weight),
        }
    }
}

impl Sweep for Entropy<'_> {
    type Row = (usize, f64);

    #[inline(always)]
    fn shift_left(&mut self, (class, weight): (usize, f64)) {
        let [left, right, before] = self.classes[class];
        let terms = log_term(self.logs, left + weight) + log_term(self.logs, right - weight);
        self.classes[class] = [left + weight, right - weight, terms];
        self.terms += terms - before;
        self.weights = [self.weights[0] + weight, self.weights[1] - weight];
    }

    #[inline(always)]
    fn gain_above(&self, floor: f64) -> Option<f64> {
        let gain = self.terms
            - log_term(self.logs, self.weights[0])
            - log_term(self.logs, self.weights[1]);
        (gain > floor).then_some(gain)
    }
}
