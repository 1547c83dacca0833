//! How ID3 and C4.5 choose a split. Rows with a missing value take no part in the gain; they
//! then go whole down the branch they fit best, since the device can follow only one.

use super::Splitter;
use super::criterion::{Scorer, x_log_x};
use super::region::{Column, Exact};
use super::sorted::Entry;
use super::sweep::Scan;
use crate::learn::grow::Choice;
use crate::learn::subset::add;
use crate::model::tree::{Split, Test};

/// A column's split, and the information in the split itself.
struct Candidate {
    choice: Choice,
    split_information: f64,
}

impl<C: Scorer, E: Entry> Exact<'_, C, E> {
    pub(super) fn choose_classic(&self) -> Option<Choice> {
        let candidate = |column: &Column<E>| match self.context.data.is_categorical(column.input) {
            true => self.many_way(column),
            false => self.threshold(column),
        };
        let candidates: Vec<Candidate> = self.columns.iter().filter_map(candidate).collect();
        let first_best = |candidates: Vec<Candidate>, score: fn(&Candidate) -> f64| {
            candidates.into_iter().reduce(|best, next| {
                if score(&next) > score(&best) * (1.0 + 1e-9) + 1e-12 { next } else { best }
            })
        };
        if self.context.growth.splitter == Splitter::Id3 {
            return first_best(candidates, |candidate| candidate.choice.gain)
                .map(|candidate| candidate.choice);
        }
        // Gain ratio alone favours lopsided splits, so only those of average gain or more compete.
        let average = candidates.iter().map(|candidate| candidate.choice.gain).sum::<f64>()
            / candidates.len() as f64;
        let least = (average - 1e-3 * self.summary.weight).max(self.tolerance());
        let candidates =
            candidates.into_iter().filter(|candidate| candidate.choice.gain > least).collect();
        first_best(candidates, |candidate| candidate.choice.gain / candidate.split_information)
            .map(|candidate| candidate.choice)
    }

    /// The gain of splitting the rows that have a value into `branches`, the split's information,
    /// and the branch for missing values.
    fn score_branches(&self, branches: &[&[f64]], missing: &[E]) -> (f64, f64, usize) {
        let purity = |tally: &[f64]| self.context.scorer.purity(tally);
        let absent = self.tally_of(missing);
        let mut known = self.tally.clone();
        add(&mut known, &absent, -1.0);
        let gain = branches.iter().map(|tally| purity(tally)).sum::<f64>() - purity(&known);
        let sizes =
            branches.iter().copied().chain([&absent[..]]).map(|tally| x_log_x(C::weight(tally)));
        let fit = |tally: &[f64]| {
            let mut joined = absent.clone();
            add(&mut joined, tally, 1.0);
            if missing.is_empty() { C::weight(tally) } else { purity(&joined) - purity(tally) }
        };
        let missing_branch = (0..branches.len())
            .rev()
            .max_by(|&a, &b| fit(branches[a]).total_cmp(&fit(branches[b])));
        (gain, x_log_x(self.summary.weight) - sizes.sum::<f64>(), missing_branch.unwrap_or(0))
    }

    /// One branch for each category: a chain of tests that ends in the branch for missing values.
    fn many_way(&self, column: &Column<E>) -> Option<Candidate> {
        let (present, missing) = self.present_and_missing(column);
        let mut groups = self.groups(column, present);
        let growth = self.context.growth;
        let large = groups.iter().filter(|group| group.rows >= growth.min_leaf as f64).count();
        if large < 2 || growth.splitter == Splitter::Id3 && large < groups.len() {
            return None;
        }
        let (gain, split_information, missing_branch) = self.score_branches(
            &groups.iter().map(|group| &group.tally[..]).collect::<Vec<_>>(),
            missing,
        );
        groups.remove(missing_branch);
        let mut tests = groups.iter().map(|group| Split {
            test: Test::Set { input: column.input, members: vec![group.code as u16] },
            missing_right: true,
        });
        Some(Candidate {
            choice: Choice { split: tests.next()?, more: tests.collect(), gain },
            split_information,
        })
    }

    /// The threshold with the best gain, less the bits that it takes to name it.
    fn threshold(&self, column: &Column<E>) -> Option<Candidate> {
        let (entries, missing) = self.present_and_missing(column);
        let least = self.context.growth.min_leaf;
        let min_leaf =
            entries.len().div_ceil(10 * self.context.data.classes()).clamp(least, least.max(25));
        let scan = Scan {
            entries,
            preloaded: &[],
            samples: self.samples,
            min_leaf,
            floor: 0.0,
            tolerance: self.tolerance(),
        };
        let best = self.context.scorer.scan(&scan, &self.tally_of(entries), &mut Vec::new())?;
        let boundaries = entries[min_leaf - 1..=entries.len() - min_leaf]
            .windows(2)
            .filter(|pair| !pair[0].same_value(pair[1]))
            .count();
        let (left, right) = entries.split_at(best.last_left + 1);
        let (gain, split_information, missing_branch) =
            self.score_branches(&[&self.tally_of(left), &self.tally_of(right)], missing);
        let gain = gain - libm::log2(boundaries as f64);
        let split = self.boundary(column, best.last_left, missing_branch == 0);
        (gain > 0.0).then_some(Candidate {
            choice: Choice { split, more: Vec::new(), gain },
            split_information,
        })
    }
}
