//! Impurity measures. A node's *tally* is the sums of its targets that its impurity comes from.

use std::marker::PhantomData;

use super::sorted::Entry;
use super::sweep::{self, Best, Entropy, FewClasses, Gini, Scan, TwoClasses, TwoSums};
use crate::dataset::Dataset;
use crate::learn::Criterion;
use crate::learn::grow::Summary;

/// A kind of target.
pub(super) trait Scorer: Sync {
    /// A row's target, relative to its node.
    type Sample: Copy + Default + Send + Sync;

    /// Fills in the samples of a node's rows, and gives its summary and its tally.
    fn summarise(&self, rows: &[u32], samples: &mut [Self::Sample]) -> (Summary, Vec<f64>);

    fn add(sample: Self::Sample, tally: &mut [f64]);

    fn weight(tally: &[f64]) -> f64;

    /// A split gains the purity of its sides, less that of the whole.
    fn purity(&self, tally: &[f64]) -> f64;

    /// The purity of `left` plus that of the rest of `whole`.
    fn split_purity(&self, left: &[f64], whole: &[f64]) -> f64;

    /// The places in a tally that categories may be ordered by.
    fn order_by(tally: &[f64]) -> std::ops::Range<usize> {
        usize::from(tally.len() == 2)..tally.len()
    }

    /// Runs `scan` with the fastest sweep for a node with this tally.
    fn scan<E: Entry>(
        &self,
        scan: &Scan<E, Self::Sample>,
        tally: &[f64],
        spare: &mut Vec<f64>,
    ) -> Option<Best>;
}

/// A row's class, numbered among those in its node, and its weight.
pub(super) trait Labelled: Copy + Default + Send + Sync {
    /// Whether every row counts 1.
    const IS_COUNTED: bool;

    fn new(class: u16, weights: &[f32], row: u32) -> Self;
    fn class(self) -> usize;
    fn weight(self) -> f64;

    /// The weight of some samples of two classes, and of the second class among them.
    #[inline(always)]
    fn sums(samples: impl ExactSizeIterator<Item = Self>) -> (f64, f64) {
        samples.fold((-0.0, -0.0), |sums, sample| {
            (sums.0 + sample.weight(), sums.1 + f64::from(sample.class() as u32) * sample.weight())
        })
    }
}

impl Labelled for u16 {
    const IS_COUNTED: bool = true;

    fn new(class: u16, _: &[f32], _: u32) -> Self {
        class
    }

    fn class(self) -> usize {
        self.into()
    }

    fn weight(self) -> f64 {
        1.0
    }

    #[inline(always)]
    fn sums(samples: impl ExactSizeIterator<Item = Self>) -> (f64, f64) {
        (f64::from(samples.len() as u32), samples.map(u32::from).sum::<u32>().into())
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Weighted(u16, f32);

impl Labelled for Weighted {
    const IS_COUNTED: bool = false;

    fn new(class: u16, weights: &[f32], row: u32) -> Self {
        Self(class, weights[row as usize])
    }

    fn class(self) -> usize {
        self.0.into()
    }

    fn weight(self) -> f64 {
        self.1.into()
    }
}

/// `x * log2(x)`, the same on every machine.
pub(crate) fn x_log_x(x: f64) -> f64 {
    if x > 0.0 { x * libm::log2(x) } else { 0.0 }
}

/// Classes. A tally is the weight of each.
pub(super) struct Classes<'a, S> {
    data: &'a Dataset,
    weights: &'a [f32],
    criterion: Criterion,
    /// [`x_log_x`] of the first whole numbers.
    logs: Vec<f64>,
    sample: PhantomData<S>,
}

impl<'a, S> Classes<'a, S> {
    pub fn new(data: &'a Dataset, weights: &'a [f32], criterion: Criterion, rows: usize) -> Self {
        let logs = (0..if criterion == Criterion::Entropy { rows + 1 } else { 0 })
            .map(|x| x_log_x(x as f64))
            .collect();
        Self { data, weights, criterion, logs, sample: PhantomData }
    }
}

impl<S: Labelled> Scorer for Classes<'_, S> {
    type Sample = S;

    fn summarise(&self, rows: &[u32], samples: &mut [S]) -> (Summary, Vec<f64>) {
        // For each class, its number in this node; and for each number, its class.
        let mut lookup = vec![u16::MAX; 2 * self.data.classes()];
        let (numbers, classes) = lookup.split_at_mut(self.data.classes());
        let mut tally = Vec::with_capacity(classes.len().min(rows.len()));
        for (&row, sample) in rows.iter().zip(samples) {
            let class = self.data.target.class(row);
            if numbers[class] == u16::MAX {
                numbers[class] = tally.len() as u16;
                classes[tally.len()] = class as u16;
                tally.push(0.0);
            }
            *sample = S::new(numbers[class], self.weights, row);
            Self::add(*sample, &mut tally);
        }
        let weight = Self::weight(&tally);
        let impurity = match self.criterion {
            _ if tally.len() == 1 => 0.0,
            Criterion::Gini => 1.0 - self.purity(&tally) / weight,
            Criterion::Entropy => -self.purity(&tally) / weight,
        };
        let scores =
            classes.iter().zip(&tally).map(|(&class, part)| (class, part / weight)).collect();
        (Summary { rows: rows.len(), weight, impurity, scores }, tally)
    }

    fn add(sample: S, tally: &mut [f64]) {
        tally[sample.class()] += sample.weight();
    }

    fn weight(tally: &[f64]) -> f64 {
        tally.iter().sum()
    }

    fn purity(&self, tally: &[f64]) -> f64 {
        let weight = Self::weight(tally);
        match self.criterion {
            Criterion::Gini => tally.iter().map(|part| part * part).sum::<f64>() / weight,
            Criterion::Entropy => {
                tally.iter().map(|&part| sweep::log_term(&self.logs, part)).sum::<f64>()
                    - x_log_x(weight)
            }
        }
    }

    #[inline]
    fn split_purity(&self, left: &[f64], whole: &[f64]) -> f64 {
        let sums = |term: &dyn Fn(f64) -> f64| {
            left.iter().zip(whole).fold([0.0; 4], |sums, (&left, all)| {
                [
                    sums[0] + term(left),
                    sums[1] + term(all - left),
                    sums[2] + left,
                    sums[3] + (all - left),
                ]
            })
        };
        if self.criterion == Criterion::Gini {
            let [left, right, left_weight, right_weight] = sums(&|part| part * part);
            return (left * right_weight + right * left_weight) / (left_weight * right_weight);
        }
        let term = |part| sweep::log_term(&self.logs, part);
        let [left, right, left_weight, right_weight] = sums(&term);
        left + right - term(left_weight) - term(right_weight)
    }

    fn scan<E: Entry>(
        &self,
        scan: &Scan<E, S>,
        tally: &[f64],
        spare: &mut Vec<f64>,
    ) -> Option<Best> {
        let sample = |sample: S| (sample.class(), sample.weight());
        match (self.criterion, tally) {
            (Criterion::Gini, &[first, second]) => {
                scan.run(TwoClasses::new(first, second), |sample| sample)
            }
            (Criterion::Gini, _) if S::IS_COUNTED && tally.len() <= 16 => match tally.len() {
                ..=3 => scan.run(FewClasses::<3>::new(tally), S::class),
                4..=5 => scan.run(FewClasses::<5>::new(tally), S::class),
                6..=10 => scan.run(FewClasses::<10>::new(tally), S::class),
                _ => scan.run(FewClasses::<16>::new(tally), S::class),
            },
            (Criterion::Gini, _) => scan.run(Gini::new(tally, spare), sample),
            (Criterion::Entropy, _) => scan.run(Entropy::new(tally, &self.logs, spare), sample),
        }
    }
}

/// Values. A tally is the weight, and the weighted sum of distances from the node's mean.
pub(super) struct Squared<'a, W> {
    values: &'a [f64],
    weights: &'a [f32],
    weight: PhantomData<W>,
}

impl<'a, W> Squared<'a, W> {
    pub fn new(values: &'a [f64], weights: &'a [f32]) -> Self {
        Self { values, weights, weight: PhantomData }
    }
}

/// A row's weight. Where all are 1, it is `()`, which takes no memory.
pub(super) trait Weight: Copy + Default + Send + Sync {
    fn of(weights: &[f32], row: u32) -> Self;
    fn get(self) -> f64;
}

impl Weight for () {
    fn of(_: &[f32], _: u32) {}

    fn get(self) -> f64 {
        1.0
    }
}

impl Weight for f32 {
    fn of(weights: &[f32], row: u32) -> Self {
        weights[row as usize]
    }

    fn get(self) -> f64 {
        self.into()
    }
}

impl<W: Weight> Scorer for Squared<'_, W> {
    type Sample = (W, f64);

    fn summarise(&self, rows: &[u32], samples: &mut [(W, f64)]) -> (Summary, Vec<f64>) {
        // Distances from the first value are exact where values are equal, however large they are.
        let first = self.values[rows[0] as usize];
        let mut weight = 0.0;
        let mut sum = 0.0;
        for (&row, sample) in rows.iter().zip(samples.iter_mut()) {
            *sample = (W::of(self.weights, row), self.values[row as usize] - first);
            weight += sample.0.get();
            sum += sample.0.get() * sample.1;
        }
        let mean = sum / weight;
        let mut squares = 0.0;
        let mut residue = 0.0;
        for (weight, value) in samples {
            let distance = *value - mean;
            *value = weight.get() * distance;
            squares += *value * distance;
            residue += *value;
        }
        (
            Summary {
                rows: rows.len(),
                weight,
                impurity: squares / weight,
                scores: vec![(0, first + mean)],
            },
            vec![weight, residue],
        )
    }

    fn add(sample: (W, f64), tally: &mut [f64]) {
        tally[0] += sample.0.get();
        tally[1] += sample.1;
    }

    fn weight(tally: &[f64]) -> f64 {
        tally[0]
    }

    fn purity(&self, tally: &[f64]) -> f64 {
        tally[1] * tally[1] / tally[0]
    }

    fn split_purity(&self, left: &[f64], whole: &[f64]) -> f64 {
        self.purity(left) + self.purity(&[whole[0] - left[0], whole[1] - left[1]])
    }

    fn scan<E: Entry>(
        &self,
        scan: &Scan<E, (W, f64)>,
        tally: &[f64],
        _: &mut Vec<f64>,
    ) -> Option<Best> {
        scan.run(TwoSums::new(tally[0], tally[1], 1.0), |sample| (sample.0.get(), sample.1))
    }
}
