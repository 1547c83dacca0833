//! A node's slice of every sorted column, and CART's choice of split.

use rayon::prelude::*;

use super::Settings;
use super::counted::{Counted, Tallies};
use super::criterion::Scorer;
use super::sorted::{self, Entry};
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
    counted: &'a [Option<Counted>],
    has_missing: Vec<bool>,
}

/// A column that may still vary in a node. A counted one has no entries.
pub(super) struct Column<'a, E> {
    pub input: usize,
    pub entries: &'a mut [E],
}

pub(super) struct Exact<'a, C: Scorer, E> {
    pub shared: &'a Shared<'a, C>,
    pub rows: &'a mut [u32],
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
    counted: &[Option<Counted>],
    settings: &Settings,
) -> Grown {
    let ends_missing = |(keys, entries): (&Vec<i32>, &Vec<E>)| {
        entries.last().is_some_and(|last| keys[rows[last.place()] as usize] == MISSING)
    };
    let shared = Shared {
        data,
        scorer,
        settings,
        counted,
        has_missing: data.columns.iter().zip(&*columns).map(ends_missing).collect(),
    };
    let mut samples = vec![C::Sample::default(); rows.len()];
    let (summary, tally) = scorer.settle(rows, &mut samples);
    let columns = columns
        .iter_mut()
        .enumerate()
        .map(|(input, entries)| Column { input, entries })
        .filter(|column| {
            column.varies() || counted[column.input].as_ref().is_some_and(Counted::varies)
        })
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
    Ready(Split),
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
        let test = Test::between(column.input, low, high, self.shared.data.schema.key_type());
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

    /// Whether each row goes right. A sorted column tells without a visit to the dataset.
    fn sides(&self, split: &Split) -> Vec<bool> {
        let sorted = |input: usize| {
            self.columns.iter().find(|column| column.input == input && !column.entries.is_empty())
        };
        let Some((column, threshold)) = (if let Test::Number { input, threshold, .. } = split.test {
            sorted(input).zip(Some(threshold))
        } else {
            None
        }) else {
            return split.sides(self.shared.data, &[], self.rows);
        };
        let (present, missing) = self.present_and_missing(column);
        let mut sides = vec![false; self.rows.len()];
        let above =
            &present[present.partition_point(|&entry| self.key(column, entry) <= threshold)..];
        above.iter().for_each(|entry| sides[entry.place()] = true);
        missing.iter().for_each(|entry| sides[entry.place()] = split.missing_right);
        sides
    }

    /// The best split on some columns; on a tie, the first column and the lowest threshold.
    fn search(&self, columns: impl Iterator<Item = usize>) -> Option<(Candidate, f64)> {
        let Shared { data, scorer, settings, .. } = *self.shared;
        let (tolerance, min_leaf) = (self.tolerance(), settings.min_leaf);
        let mut best: Option<(Candidate, f64)> = None;
        let (mut spare, mut tallies) = (Vec::new(), Tallies::default());
        for index in columns {
            let column = &self.columns[index];
            let floor = best
                .as_ref()
                .map_or(-self.summary.weight * self.summary.impurity, |best| best.1 + tolerance);
            let counted = self.shared.counted[column.input].as_ref();
            if counted.is_some_and(|counted| !self.count(counted, &mut tallies)) {
                continue;
            }
            if data.is_categorical(column.input) {
                let purity = |tally: &[f64]| scorer.purity(tally);
                let search = Search {
                    purity: &purity,
                    order_by: C::order_by(&self.tally),
                    min_rows: min_leaf as f64,
                    tolerance,
                    thorough: min_leaf > 1,
                };
                let groups = counted.map_or_else(
                    || self.groups(column, column.entries),
                    |counted| self.counted_groups(counted, &tallies),
                );
                best = search
                    .best(column.input, &groups, floor)
                    .map(|(split, gain)| (Candidate::Ready(split), gain))
                    .or(best);
                continue;
            }
            if let Some(counted) = counted {
                best = self
                    .counted_threshold(column.input, counted, &mut tallies, floor)
                    .map(|(split, gain)| (Candidate::Ready(split), gain))
                    .or(best);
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
        if settings.is_classic() {
            return self.choose_classic();
        }
        let count = self.columns.len().min(settings.max_features);
        if settings.algorithm == Algorithm::Forest {
            let mut random = Random::new(self.seed, 2);
            for drawn in 0..self.columns.len().min(2 * count) {
                let other = drawn + random.below(self.columns.len() - drawn);
                self.columns.swap(drawn, other);
            }
            self.seed = random.seed();
        }
        let found = if self.rows.len() > LARGE {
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
        };
        // If none of the drawn columns can split the node, the next one that can does.
        let (candidate, gain) = found
            .or_else(|| (count..self.columns.len()).find_map(|next| self.search(next..next + 1)))?;
        let split = match candidate {
            Candidate::Ready(split) => split,
            Candidate::Boundary { column, last_left, missing_left } => {
                self.boundary(&self.columns[column], last_left, missing_left)
            }
        };
        Some(Choice { split, more: Vec::new(), gain })
    }

    fn divide(self, split: &Split, last: bool) -> [Self; 2] {
        let sides = self.sides(split);
        let Self { shared, rows, samples, mut columns, seed, .. } = self;
        let left = tree::partition(rows, |place, _| sides[place]);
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

        if columns.iter().any(|column| !column.entries.is_empty()) {
            let places = sorted::places(&sides);
            let partition = |columns: &mut [Column<E>]| {
                let mut spare = vec![E::default(); spare];
                columns
                    .iter_mut()
                    .for_each(|column| sorted::partition(column.entries, &places, &mut spare));
            };
            if count > LARGE {
                let share = columns.len().div_ceil(rayon::current_num_threads());
                columns.par_chunks_mut(share).for_each(partition);
            } else {
                partition(&mut columns);
            }
        }
        parts[1].columns.reserve(columns.len());
        columns.retain_mut(|column| {
            let counted = column.entries.is_empty();
            let (first, second) =
                std::mem::take(&mut column.entries).split_at_mut(if counted { 0 } else { left });
            parts[1].columns.extend(
                Some(Column { input: column.input, entries: second })
                    .filter(|column| counted || column.varies()),
            );
            column.entries = first;
            counted || column.varies()
        });
        parts[0].columns = columns;
        parts
    }
}
