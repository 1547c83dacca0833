//! A node's slice of every sorted column, and CART's choice of split.

use rayon::prelude::*;

use super::counted::{FewValues, Tallies};
use super::criterion::Scorer;
use super::sorted::{self, Entry};
use super::sweep::{Best, Scan};
use super::{Growth, Splitter};
use crate::dataset::Dataset;
use crate::dataset::route::partition;
use crate::learn::grow::{Choice, Grown, LARGE, Region, Summary};
use crate::learn::subset::{Group, SubsetSearch};
use crate::model::key::MISSING;
use crate::model::tree::{Split, Test};
use crate::support::random::Random;

/// Gains within this share of a node's impurity are a tie.
const TIE: f64 = 1e-11;

/// What all the nodes of a tree have in common.
pub(super) struct Context<'a, C> {
    pub data: &'a Dataset,
    pub scorer: &'a C,
    pub growth: &'a Growth,
    counted: &'a [Option<FewValues>],
    has_missing: Vec<bool>,
}

/// A column that may still vary in a node. A counted one has no entries.
pub(super) struct Column<'a, E> {
    pub input: usize,
    pub entries: &'a mut [E],
}

/// The rows of one node.
pub(super) struct Exact<'a, C: Scorer, E> {
    pub context: &'a Context<'a, C>,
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
    counted: &[Option<FewValues>],
    growth: &Growth,
) -> Grown {
    let ends_missing = |(keys, entries): (&Vec<i32>, &Vec<E>)| {
        entries.last().is_some_and(|last| keys[rows[last.place()] as usize] == MISSING)
    };
    let context = Context {
        data,
        scorer,
        growth,
        counted,
        has_missing: data.columns.iter().zip(&*columns).map(ends_missing).collect(),
    };
    let mut samples = vec![C::Sample::default(); rows.len()];
    let (summary, tally) = scorer.summarise(rows, &mut samples);
    let columns = columns
        .iter_mut()
        .enumerate()
        .map(|(input, entries)| Column { input, entries })
        .filter(|column| {
            column.varies() || counted[column.input].as_ref().is_some_and(FewValues::varies)
        })
        .collect();
    let seed = match growth.splitter {
        Splitter::RandomInputs { seed, .. } => seed,
        Splitter::Cart(_) | Splitter::Id3 | Splitter::C45 => 0,
    };
    growth.stopping.grow(Exact {
        context: &context,
        rows,
        samples: &mut samples,
        columns,
        summary,
        tally,
        seed,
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
        self.context.data.columns[column.input][self.rows[entry.place()] as usize]
    }

    /// A column's entries with a value, and those without.
    pub fn present_and_missing<'c>(&self, column: &'c Column<E>) -> (&'c [E], &'c [E]) {
        let last = column.entries[column.entries.len() - 1];
        if !self.context.has_missing[column.input] || self.key(column, last) != MISSING {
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
        TIE * self.summary.weight * self.summary.impurity
    }

    /// The split after `last_left`. Without missing rows to learn from, they go with most rows.
    pub fn boundary(&self, column: &Column<E>, last_left: usize, missing_left: bool) -> Split {
        let [low, high] =
            [last_left, last_left + 1].map(|index| self.key(column, column.entries[index]));
        let test = Test::between(column.input, low, high, self.context.data.schema.key_type());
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

    /// Whether each row goes right. A sorted column can tell without reading the data set.
    fn sides(&self, split: &Split) -> Vec<bool> {
        let Test::Number { input, threshold, .. } = split.test else {
            return self.context.data.sides(split, self.rows);
        };
        let is_sorted = |column: &&Column<E>| column.input == input && !column.entries.is_empty();
        let Some(column) = self.columns.iter().find(is_sorted) else {
            return self.context.data.sides(split, self.rows);
        };
        let (present, missing) = self.present_and_missing(column);
        let mut sides = vec![false; self.rows.len()];
        let above =
            &present[present.partition_point(|&entry| self.key(column, entry) <= threshold)..];
        above.iter().for_each(|entry| sides[entry.place()] = true);
        missing.iter().for_each(|entry| sides[entry.place()] = split.missing_right);
        sides
    }

    /// Moves a random choice of columns to the front, and gives how many of them to search. As many
    /// again are drawn behind them, in case none of those can split the node.
    fn draw_columns(&mut self, wanted: usize) -> usize {
        let count = self.columns.len().min(wanted);
        let mut random = Random::new(self.seed, 2);
        for drawn in 0..self.columns.len().min(2 * count) {
            let other = drawn + random.below(self.columns.len() - drawn);
            self.columns.swap(drawn, other);
        }
        self.seed = random.seed();
        count
    }

    /// The best split on some columns; on a tie, the first column and the lowest threshold.
    fn search(&self, columns: impl Iterator<Item = usize>) -> Option<(Candidate, f64)> {
        let mut best: Option<(Candidate, f64)> = None;
        let mut spare = Vec::new();
        let mut tallies = Tallies::default();
        for index in columns {
            let input = self.columns[index].input;
            let floor =
                best.as_ref().map_or(-self.summary.weight * self.summary.impurity, |best| {
                    best.1 + self.tolerance()
                });
            if floor > self.summary.weight * self.summary.impurity {
                // That split leaves no impurity.
                break;
            }
            let ready = |(split, gain)| (Candidate::Ready(split), gain);
            let found =
                match (&self.context.counted[input], self.context.data.is_categorical(input)) {
                    (Some(counted), _) if !self.count(counted, &mut tallies) => None,
                    (Some(counted), true) => self
                        .best_subset(input, &self.counted_groups(counted, &tallies), floor)
                        .map(ready),
                    (Some(counted), false) => {
                        self.counted_threshold(input, counted, &mut tallies, floor).map(ready)
                    }
                    (None, true) => {
                        let column = &self.columns[index];
                        self.best_subset(input, &self.groups(column, column.entries), floor)
                            .map(ready)
                    }
                    (None, false) => self.best_boundary(index, floor, &mut spare),
                };
            best = found.or(best);
        }
        best
    }

    /// The best split of a column's categories that gains more than `floor`.
    fn best_subset(&self, input: usize, groups: &[Group], floor: f64) -> Option<(Split, f64)> {
        let min_leaf = self.context.growth.min_leaf;
        let search = SubsetSearch {
            purity: &|tally| self.context.scorer.purity(tally),
            order_by: C::order_by(&self.tally),
            min_rows: min_leaf as f64,
            tolerance: self.tolerance(),
            thorough: min_leaf > 1,
        };
        search.best(input, groups, floor)
    }

    /// The best boundary in a sorted column that gains more than `floor`, with the missing values
    /// on either side.
    fn best_boundary(
        &self,
        index: usize,
        floor: f64,
        spare: &mut Vec<f64>,
    ) -> Option<(Candidate, f64)> {
        let column = &self.columns[index];
        let tolerance = self.tolerance();
        let scan = Scan {
            entries: column.entries,
            preloaded: &[],
            samples: self.samples,
            min_leaf: self.context.growth.min_leaf,
            floor,
            tolerance,
        };
        let mut run =
            |scan: &Scan<E, C::Sample>| self.context.scorer.scan(scan, &self.tally, spare);
        let mut found = run(&scan).map(|best| (best, false));
        if let (entries, preloaded @ [_, ..]) = self.present_and_missing(column) {
            let is_better = |other: &Best| {
                found.is_none_or(|(found, _)| {
                    // On a tie, the lower threshold wins.
                    let margin =
                        if other.last_left < found.last_left { -tolerance } else { tolerance };
                    other.gain > found.gain + margin
                })
            };
            let missing_left = run(&Scan { entries, preloaded, ..scan }).filter(is_better);
            found = missing_left.map(|best| (best, true)).or(found);
        }
        let (Best { last_left, gain }, missing_left) = found?;
        Some((Candidate::Boundary { column: index, last_left, missing_left }, gain))
    }
}

impl<C: Scorer, E: Entry> Region for Exact<'_, C, E> {
    fn summary(&mut self) -> &mut Summary {
        &mut self.summary
    }

    fn choose(&mut self) -> Option<Choice> {
        let count = match self.context.growth.splitter {
            Splitter::Id3 | Splitter::C45 => return self.choose_classic(),
            Splitter::Cart(_) => self.columns.len(),
            Splitter::RandomInputs { inputs, .. } => self.draw_columns(inputs),
        };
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
        let Self { context, rows, samples, mut columns, seed, .. } = self;
        let left = partition(rows, |place, _| sides[place]);
        let count = rows.len();
        let spare = rows.len() - left + 1;
        let rows = rows.split_at_mut(left);
        let samples = samples.split_at_mut(left);
        let mut parts =
            [(rows.0, samples.0, seed), (rows.1, samples.1, !seed)].map(|(rows, samples, seed)| {
                let (summary, tally) = context.scorer.summarise(rows, samples);
                Self { context, rows, samples, columns: Vec::new(), summary, tally, seed }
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
