//! A node's slice of every sorted column, and CART's choice of split.

use rayon::prelude::*;

use super::Settings;
use super::criterion::Scorer;
use super::sorted::{self, Entry, RIGHT};
use super::sweep::Scan;
use crate::dataset::{Dataset, MISSING};
use crate::learn::Algorithm;
use crate::learn::grow::{Choice, Grown, LARGE, Region, Summary};
use crate::learn::subset::{Group, Search};
use crate::random::Random;
use crate::tree::{self, Split, Test};

/// Gains within this share of a node's impurity are level.
const LEVEL: f64 = 1e-11;

pub(super) struct Shared<'a, C> {
    pub data: &'a Dataset,
    pub scorer: &'a C,
    pub settings: &'a Settings,
    has_missing: Vec<bool>,
}

/// A column that still varies in a node.
pub(super) struct Column<'a, E> {
    pub input: usize,
    pub entries: &'a mut [E],
}

pub(super) struct Exact<'a, C: Scorer, E> {
    pub shared: &'a Shared<'a, C>,
    rows: &'a mut [u32],
    pub samples: &'a mut [C::Sample],
    pub columns: Vec<Column<'a, E>>,
    pub summary: Summary,
    pub tally: Vec<f64>,
    /// Each node has its own, so that the order of growth does not matter.
    seed: u64,
}

pub(super) fn grow<C: Scorer, E: Entry>(
    data: &Dataset,
    scorer: &C,
    rows: &mut [u32],
    columns: &mut [Vec<E>],
    settings: &Settings,
) -> Grown {
    let ends_missing = |(keys, entries): (&Vec<i32>, &Vec<E>)| {
        entries.last().is_some_and(|last| keys[rows[last.place()] as usize] == MISSING)
    };
    let shared = Shared {
        data,
        scorer,
        settings,
        has_missing: data.columns.iter().zip(&*columns).map(ends_missing).collect(),
    };
    let mut samples = vec![C::Sample::default(); rows.len()];
    let (summary, tally) = scorer.settle(rows, &mut samples);
    let columns = columns
        .iter_mut()
        .enumerate()
        .map(|(input, entries)| Column { input, entries })
        .filter(Column::varies)
        .collect();
    settings.stopping.grow(Exact {
        shared: &shared,
        rows,
        samples: &mut samples,
        columns,
        summary,
        tally,
        seed: settings.seed,
    })
}

impl<E: Entry> Column<'_, E> {
    fn varies(&self) -> bool {
        matches!(&*self.entries, [first, .., last] if !first.same_value(*last))
    }
}

/// The best split so far. A threshold is worked out only for the winner.
enum Candidate {
    Boundary { column: usize, last_left: usize, missing_left: bool },
    Subset(Split),
}

impl<C: Scorer, E: Entry> Exact<'_, C, E> {
    pub fn key(&self, column: &Column<E>, entry: E) -> i32 {
        self.shared.data.columns[column.input][self.rows[entry.place()] as usize]
    }

    /// A column's entries with a value, and those without.
    pub fn present_and_missing<'c>(&self, column: &'c Column<E>) -> (&'c [E], &'c [E]) {
        let last = column.entries[column.entries.len() - 1];
        if !self.shared.has_missing[column.input] || self.key(column, last) != MISSING {
            return (column.entries, &[]);
        }
        column.entries.split_at(column.entries.partition_point(|entry| !entry.same_value(last)))
    }

    pub fn tally_of(&self, entries: &[E]) -> Vec<f64> {
        let mut tally = vec![0.0; self.tally.len()];
        entries.iter().for_each(|entry| C::add(self.samples[entry.place()], &mut tally));
        tally
    }

    /// One group for each value among `entries`.
    pub fn groups(&self, column: &Column<E>, entries: &[E]) -> Vec<Group> {
        let group = |run: &[E]| {
            let tally = self.tally_of(run);
            Group {
                code: self.key(column, run[0]),
                rows: run.len() as f64,
                weight: C::weight(&tally),
                tally,
            }
        };
        entries.chunk_by(|a, b| a.same_value(*b)).map(group).collect()
    }

    pub fn tolerance(&self) -> f64 {
        LEVEL * self.summary.weight * self.summary.impurity
    }

    /// The split after `last_left`. Without missing rows to learn from, they go with most rows.
    pub fn boundary(&self, column: &Column<E>, last_left: usize, missing_left: bool) -> Split {
        let [low, high] =
            [last_left, last_left + 1].map(|index| self.key(column, column.entries[index]));
        let test = match high {
            MISSING => Test::present(column.input),
            _ => Test::between(column.input, low, high, self.shared.data.schema.key_type()),
        };
        let learned = !self.present_and_missing(column).1.is_empty();
        Split {
            test,
            missing_right: if learned {
                !missing_left
            } else {
                (last_left + 1) * 2 < column.entries.len()
            },
        }
    }

    /// The best split on some columns; on a tie, the first column and the lowest threshold.
    fn search(&self, columns: impl Iterator<Item = usize>) -> Option<(Candidate, f64)> {
        let Shared { data, scorer, settings, .. } = *self.shared;
        let (tolerance, min_leaf) = (self.tolerance(), settings.min_leaf);
        let mut best: Option<(Candidate, f64)> = None;
        let mut spare = Vec::new();
        for index in columns {
            let column = &self.columns[index];
            let floor = best
                .as_ref()
                .map_or(-self.summary.weight * self.summary.impurity, |best| best.1 + tolerance);
            if data.is_categorical(column.input) {
                let purity = |tally: &[f64]| scorer.purity(tally);
                let search = Search {
                    purity: &purity,
                    order_by: C::order_by(&self.tally),
                    min_rows: min_leaf as f64,
                    tolerance,
                    thorough: min_leaf > 1,
                };
                let found = search.best(column.input, &self.groups(column, column.entries), floor);
                best = found.map(|(split, gain)| (Candidate::Subset(split), gain)).or(best);
                continue;
            }
            let scan = Scan {
                entries: column.entries,
                preloaded: &[],
                samples: self.samples,
                min_leaf,
                floor,
                tolerance,
            };
            let mut found = scorer.scan(&scan, &self.tally, &mut spare).map(|best| (best, false));
            if let (entries, preloaded @ [_, ..]) = self.present_and_missing(column) {
                let other =
                    scorer.scan(&Scan { entries, preloaded, ..scan }, &self.tally, &mut spare);
                let better = other.filter(|other| {
                    found.is_none_or(|(found, _)| {
                        other.gain
                            > found.gain
                                + if other.last_left < found.last_left {
                                    -tolerance
                                } else {
                                    tolerance
                                }
                    })
                });
                found = better.map(|best| (best, true)).or(found);
            }
            if let Some((found, missing_left)) = found {
                best = Some((
                    Candidate::Boundary { column: index, last_left: found.last_left, missing_left },
                    found.gain,
                ));
            }
        }
        best
    }
}

impl<C: Scorer, E: Entry> Region for Exact<'_, C, E> {
    fn summary(&mut self) -> &mut Summary {
        &mut self.summary
    }

    fn choose(&mut self) -> Option<Choice> {
        let settings = self.shared.settings;
        if matches!(settings.algorithm, Algorithm::Id3 | Algorithm::C45) {
            return self.choose_classic();
        }
        let count = self.columns.len().min(settings.max_features);
        if settings.algorithm == Algorithm::Forest {
            let mut random = Random::new(self.seed, 2);
            for drawn in 0..count {
                let other = drawn + random.below(self.columns.len() - drawn);
                self.columns.swap(drawn, other);
            }
            self.seed = random.seed();
        }
        let (candidate, gain) = if self.rows.len() > LARGE {
            // The pairs are the same for any number of threads, and so is the result.
            let pairs: Vec<_> = (0..count.div_ceil(2))
                .into_par_iter()
                .map(|pair| self.search(2 * pair..count.min(2 * pair + 2)))
                .collect();
            pairs
                .into_iter()
                .flatten()
                .reduce(|best, next| if next.1 > best.1 + self.tolerance() { next } else { best })
        } else {
            self.search(0..count)
        }?;
        let split = match candidate {
            Candidate::Subset(split) => split,
            Candidate::Boundary { column, last_left, missing_left } => {
                self.boundary(&self.columns[column], last_left, missing_left)
            }
        };
        Some(Choice { split, more: Vec::new(), gain })
    }

    fn divide(self, split: &Split, last: bool) -> [Self; 2] {
        let Self { shared, rows, samples, mut columns, seed, .. } = self;
        let mut places = Vec::with_capacity(rows.len());
        let mut next = [0, RIGHT];
        let left = tree::partition(rows, |row| {
            let right = split.goes_right(shared.data, &[], row);
            places.push(if right { next[1] } else { next[0] });
            next = [next[0] + u32::from(!right), next[1] + u32::from(right)];
            right
        });
        let (count, spare) = (rows.len(), rows.len() - left + 1);
        let (rows, samples) = (rows.split_at_mut(left), samples.split_at_mut(left));
        let mut parts =
            [(rows.0, samples.0, seed), (rows.1, samples.1, !seed)].map(|(rows, samples, seed)| {
                let (summary, tally) = shared.scorer.settle(rows, samples);
                Self { shared, rows, samples, columns: Vec::new(), summary, tally, seed }
            });
        if last || parts.iter().all(|part| part.summary.impurity == 0.0) {
            return parts;
        }

        let partition = |columns: &mut [Column<E>]| {
            let mut spare = vec![E::default(); spare];
            columns
                .iter_mut()
                .for_each(|column| sorted::partition(column.entries, &places, &mut spare));
        };
        if count > LARGE {
            let share = columns.len().div_ceil(rayon::current_num_threads()).max(1);
            columns.par_chunks_mut(share).for_each(partition);
        } else {
            partition(&mut columns);
        }
        parts[1].columns.reserve(columns.len());
        columns.retain_mut(|column| {
            let (first, second) = std::mem::take(&mut column.entries).split_at_mut(left);
            parts[1].columns.extend(
                Some(Column { input: column.input, entries: second }).filter(Column::varies),
            );
            column.entries = first;
            column.varies()
        });
        parts[0].columns = columns;
        parts
    }
}
