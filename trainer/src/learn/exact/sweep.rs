//! The inner loop: moves a sorted column's rows to the left one by one, scoring each boundary.

use super::criterion::{Labelled, x_log_x};
use super::sorted::Entry;

const BLOCK: usize = 16;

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
                if !pair[0].same_value(pair[1])
                    && let Some(gain) = sweep.gain_above(floor)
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
        let sizes = |left: f64| left * (weight - left);
        let larger = |a: f64, b: f64| if a > b { a } else { b };
        let cannot_win = larger(highest * highest, lowest * lowest)
            < floor * scale * -larger(-sizes(left_weight), -sizes(left_weight + all));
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
        let right_weight = self.weight - self.left_weight;
        let right_squares = self.squares - 2.0 * self.products + self.left_squares;
        let purity = self.left_squares * right_weight + right_squares * self.left_weight;
        let sizes = self.left_weight * right_weight;
        let whole = self.squares / self.weight;
        (purity > (floor + whole) * sizes).then(|| purity / sizes - whole)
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
