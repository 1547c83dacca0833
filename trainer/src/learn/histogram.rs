//! Grows a tree on gradients, from their sums in each bin.
//!
//! A tally is a curvature followed by one gradient for each output. Both are multiples of a small
//! power of two, so sums are exact: a sibling's histogram is its parent's less its own, and an
//! empty bin holds exactly zero.

use std::mem::take;

use super::bins::{Binned, Column};
use super::grow::{Choice, Grown, Region, Stopping, Summary};
use super::subset::{Group, SubsetSearch, add};
use crate::dataset::route::{key_goes_right, partition};
use crate::model::key::MISSING;
use crate::model::tree::{Split, Test};
use crate::support::simd::vectorised;

/// Rounds to a multiple of `2^-24`.
#[inline]
pub(super) fn snapped(value: f64) -> f64 {
    const SHIFT: f64 = (3u64 << 27) as f64;
    (value + SHIFT) - SHIFT
}

/// What a tree is grown on.
pub(super) struct Gradients<'a> {
    pub binned: &'a Binned<'a>,
    /// Each row's tally, end to end.
    pub tallies: &'a [f64],
    /// Numbers in a tally.
    pub width: usize,
    /// Added to each leaf's curvature, which shrinks its step.
    pub ridge: f64,
    pub min_leaf: usize,
}

impl Gradients<'_> {
    /// Grows a tree, and leaves `places` in the order of its leaves from left to right.
    pub fn grow(&self, places: &mut [u32], stopping: &Stopping) -> Grown {
        let sums = self.sums(places);
        let first = &self.binned.columns[0];
        let mut tally = vec![0.0; self.width];
        sums.chunks(self.width)
            .take(first.ranges.len() + 1)
            .for_each(|bin| add(&mut tally, bin, 1.0));
        stopping.grow(Histogram::new(self, places, tally, sums))
    }

    fn sums(&self, places: &[u32]) -> Vec<f64> {
        vectorised(
            #[inline(always)]
            || self.sums_of(places),
        )
    }

    #[inline(always)]
    fn sums_of(&self, places: &[u32]) -> Vec<f64> {
        let Binned { columns, matrix, total, spare, .. } = self.binned;
        let offsets: Vec<usize> = columns.iter().map(|column| column.offset).collect();
        let mut sums = spare.lock().ok().and_then(|mut spare| spare.pop()).unwrap_or_default();
        sums.clear();
        sums.resize(total * self.width, 0.0);
        let bins = |place: usize| {
            matrix[place * offsets.len()..][..offsets.len()]
                .iter()
                .zip(&offsets)
                .map(|(&bin, offset)| offset + usize::from(bin))
        };
        if self.width == 2 {
            let sums = sums.as_chunks_mut::<2>().0;
            let tallies = self.tallies.as_chunks::<2>().0;
            for &place in places {
                let tally = tallies[place as usize];
                for bin in bins(place as usize) {
                    sums[bin] = [sums[bin][0] + tally[0], sums[bin][1] + tally[1]];
                }
            }
        } else {
            for &place in places {
                let tally = &self.tallies[place as usize * self.width..][..self.width];
                for bin in bins(place as usize) {
                    add(&mut sums[bin * self.width..][..self.width], tally, 1.0);
                }
            }
        }
        sums
    }

    #[inline(always)]
    fn purity(&self, tally: &[f64]) -> f64 {
        tally[1..].iter().map(|gradient| gradient * gradient).sum::<f64>() / (tally[0] + self.ridge)
    }
}

/// The summed squares of the gradients on the left, and of the rest. Many are summed in four lanes.
#[inline(always)]
fn squares_of_sides(left: &[f64], all: &[f64]) -> (f64, f64) {
    let plus = |sums: (f64, f64), (left, all): (&f64, &f64)| {
        (sums.0 + left * left, sums.1 + (all - left) * (all - left))
    };
    if left.len() < 8 {
        return left.iter().zip(all).fold((0.0, 0.0), plus);
    }
    let ((left, left_rest), (all, all_rest)) = (left.as_chunks::<4>(), all.as_chunks::<4>());
    let mut lanes = [[0.0; 4]; 2];
    for (left, all) in left.iter().zip(all) {
        for lane in 0..4 {
            (lanes[0][lane], lanes[1][lane]) =
                plus((lanes[0][lane], lanes[1][lane]), (&left[lane], &all[lane]));
        }
    }
    let [left, right] = lanes.map(|[a, b, c, d]| (a + b) + (c + d));
    left_rest.iter().zip(all_rest).fold((left, right), plus)
}

struct Histogram<'a> {
    gradients: &'a Gradients<'a>,
    places: &'a mut [u32],
    tally: Vec<f64>,
    /// Each bin's tally.
    sums: Vec<f64>,
    summary: Summary,
}

impl Drop for Histogram<'_> {
    fn drop(&mut self) {
        if let (Ok(mut spare), false) = (self.gradients.binned.spare.lock(), self.sums.is_empty()) {
            spare.push(take(&mut self.sums));
        }
    }
}

impl<'a> Histogram<'a> {
    fn new(
        gradients: &'a Gradients<'a>,
        places: &'a mut [u32],
        tally: Vec<f64>,
        sums: Vec<f64>,
    ) -> Self {
        let scores = (0..)
            .zip(&tally[1..])
            .map(|(output, gradient)| (output, -gradient / (tally[0] + gradients.ridge)))
            .collect();
        let summary = Summary { rows: places.len(), weight: tally[0], impurity: 1.0, scores };
        Self { gradients, places, tally, sums, summary }
    }

    /// The least curvature in a leaf. Rows are not counted; they are taken to share it evenly.
    fn min_curvature(&self) -> f64 {
        (self.tally[0] * (self.gradients.min_leaf as f64 - 0.5) / self.places.len() as f64)
            .max(1e-3)
    }

    fn bins_of(&self, column: &Column) -> &[f64] {
        &self.sums[column.offset * self.tally.len()..]
            [..(column.ranges.len() + 1) * self.tally.len()]
    }

    fn best_subset(&self, input: usize, column: &Column, floor: f64) -> Option<(Split, f64)> {
        let codes = column.ranges.iter().map(|range| range.0).chain([MISSING]);
        // A category with few rows would be placed by chance, so it stays with the missing ones.
        let rare =
            self.tally[0] * (self.gradients.min_leaf as f64 / 2.0 - 0.5) / self.places.len() as f64;
        let mut others = vec![0.0; self.tally.len()];
        let mut groups = Vec::new();
        for (code, tally) in codes.zip(self.bins_of(column).chunks(self.tally.len())) {
            if code != MISSING && tally[0] > rare {
                groups.push(Group {
                    code,
                    rows: tally[0],
                    weight: tally[0],
                    tally: tally.to_vec(),
                });
            } else {
                add(&mut others, tally, 1.0);
            }
        }
        groups.extend((others[0] > 0.0).then(|| Group {
            code: MISSING,
            rows: others[0],
            weight: others[0],
            tally: others,
        }));
        let purity = |tally: &[f64]| self.gradients.purity(tally);
        SubsetSearch {
            purity: &purity,
            order_by: 1..self.tally.len(),
            min_rows: self.min_curvature(),
            tolerance: 0.0,
            thorough: false,
        }
        .best(input, &groups, floor)
    }

    #[inline(always)]
    fn best_threshold(
        &self,
        input: usize,
        column: &Column,
        mut floor: f64,
        left: &mut [f64],
    ) -> Option<(Split, f64)> {
        let width = left.len();
        let (present, missing) = self.bins_of(column).split_at(column.ranges.len() * width);
        let total = &self.tally[..width];
        let ridge = self.gradients.ridge;
        let least = self.min_curvature();
        let whole = self.gradients.purity(total);
        let mut best = None;
        for missing_left in [false, true].into_iter().take(1 + usize::from(missing[0] > 0.0)) {
            left.fill(0.0);
            add(left, missing, f64::from(missing_left));
            for (bin, tally) in present.chunks_exact(width).enumerate() {
                if width > 2 && tally[0] == 0.0 {
                    continue;
                }
                add(left, tally, 1.0);
                if left[0] < least {
                    continue;
                }
                if total[0] - left[0] < least {
                    break;
                }
                let squares = squares_of_sides(&left[1..], &total[1..]);
                let sizes = (left[0] + ridge, total[0] - left[0] + ridge);
                let purity = squares.0 * sizes.1 + squares.1 * sizes.0;
                let product = sizes.0 * sizes.1;
                if purity > (floor + whole) * product * (1.0 + 1e-12) && tally[0] > 0.0 {
                    floor = purity / product - whole;
                    best = Some((
                        bin,
                        if missing[0] > 0.0 { !missing_left } else { sizes.1 > sizes.0 },
                    ));
                }
            }
        }
        let (bin, missing_right) = best?;
        let high = (bin + 1..column.ranges.len())
            .find(|next| present[next * width] > 0.0)
            .map_or(MISSING, |next| column.ranges[next].0);
        let test = Test::between(
            input,
            column.ranges[bin].1,
            high,
            self.gradients.binned.data.schema.key_type(),
        );
        Some((Split { test, missing_right }, floor))
    }
}

impl Region for Histogram<'_> {
    fn summary(&mut self) -> &mut Summary {
        &mut self.summary
    }

    fn choose(&mut self) -> Option<Choice> {
        let binned = self.gradients.binned;
        let mut best: Option<(Split, f64)> = None;
        let mut left = vec![0.0; self.tally.len()];
        for (input, column) in binned.columns.iter().enumerate() {
            let floor = best.as_ref().map_or(1e-12, |best| best.1);
            let found = match left.len() {
                _ if binned.data.is_categorical(input) => self.best_subset(input, column, floor),
                // A width that the compiler knows keeps the sums in registers.
                2 => self.best_threshold(input, column, floor, &mut [0.0; 2]),
                4 => self.best_threshold(input, column, floor, &mut [0.0; 4]),
                5 => self.best_threshold(input, column, floor, &mut [0.0; 5]),
                6 => self.best_threshold(input, column, floor, &mut [0.0; 6]),
                _ => vectorised(
                    #[inline(always)]
                    || self.best_threshold(input, column, floor, &mut left),
                ),
            };
            best = found.or(best);
        }
        best.map(|(split, gain)| Choice { split, more: Vec::new(), gain })
    }

    fn divide(mut self, split: &Split, last: bool) -> [Self; 2] {
        let gradients = self.gradients;
        let width = self.tally.len();
        let column = &gradients.binned.columns[split.test.inputs().next().unwrap_or(0)];
        let mut goes_right = [split.missing_right; 256];
        for (side, &(key, _)) in goes_right.iter_mut().zip(&column.ranges) {
            *side = key_goes_right(split, key);
        }
        let mut tallies = [vec![0.0; width], vec![0.0; width]];
        for (tally, right) in self.bins_of(column).chunks(width).zip(goes_right) {
            add(&mut tallies[usize::from(right)], tally, 1.0);
        }
        let count =
            partition(self.places, |_, place| goes_right[usize::from(column.bins[place as usize])]);
        let (left, right) = take(&mut self.places).split_at_mut(count);
        let mut sums = [Vec::new(), Vec::new()];
        if !last {
            let smaller = gradients.sums(if left.len() <= right.len() { left } else { right });
            let mut larger = take(&mut self.sums);
            vectorised(
                #[inline(always)]
                || add(&mut larger, &smaller, -1.0),
            );
            sums = if left.len() <= right.len() { [smaller, larger] } else { [larger, smaller] };
        }
        let [left_tally, right_tally] = tallies;
        let [left_sums, right_sums] = sums;
        [
            Self::new(gradients, left, left_tally, left_sums),
            Self::new(gradients, right, right_tally, right_sums),
        ]
    }
}

/// Each leaf of a tree just grown, with its rows among the `places` that growing put in order.
pub(super) fn leaf_rows<'p>(grown: &Grown, mut places: &'p [u32]) -> Vec<(usize, &'p [u32])> {
    let mut stack = vec![0];
    let mut leaves = Vec::new();
    while let Some(node) = stack.pop() {
        match grown.tree.children(node) {
            Some([left, right]) => stack.extend([right, left]),
            None => {
                let (own, rest) = places.split_at(grown.info[node].summary.rows);
                leaves.push((node, own));
                places = rest;
            }
        }
    }
    leaves
}
