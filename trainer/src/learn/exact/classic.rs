//! How ID3 and C4.5 choose a split. Rows with a missing value take no part in the gain; they
//! then go whole down the branch they fit best, since the device can follow only one.

use super::criterion::{Scorer, x_log_x};
use super::region::{Column, Exact};
use super::sorted::Entry;
use super::sweep::Scan;
use crate::learn::Algorithm;
use crate::learn::grow::Choice;
use crate::learn::subset::add;
use crate::tree::{Split, Test};

/// A column's split, and the information in the split itself.
struct Offer {
    choice: Choice,
    split_information: f64,
}

impl<C: Scorer, E: Entry> Exact<'_, C, E> {
    pub(super) fn choose_classic(&self) -> Option<Choice> {
        let offer = |column: &Column<E>| match self.shared.data.is_categorical(column.input) {
            true => self.many_way(column),
            false => self.threshold(column),
        };
        let offers: Vec<Offer> = self.columns.iter().filter_map(offer).collect();
        let first_best = |offers: Vec<Offer>, merit: fn(&Offer) -> f64| {
            offers.into_iter().reduce(|best, next| {
                if merit(&next) > merit(&best) * (1.0 + 1e-9) + 1e-12 { next } else { best }
            })
        };
        if self.shared.settings.algorithm == Algorithm::Id3 {
            return first_best(offers, |offer| offer.choice.gain).map(|offer| offer.choice);
        }
        // Gain ratio alone favours lopsided splits, so only those of average gain or more compete.
        let average =
            offers.iter().map(|offer| offer.choice.gain).sum::<f64>() / offers.len() as f64;
        let least = (average - 1e-3 * self.summary.weight).max(self.tolerance());
        let offers = offers.into_iter().filter(|offer| offer.choice.gain > least).collect();
        first_best(offers, |offer| offer.choice.gain / offer.split_information)
            .map(|offer| offer.choice)
    }

    /// The gain of parting the rows that have a value into `branches`, the split's information,
    /// and the branch for missing values.
    fn weigh(&self, branches: &[&[f64]], missing: &[E]) -> (f64, f64, usize) {
        let purity = |tally: &[f64]| self.shared.scorer.purity(tally);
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
        let home = (0..branches.len())
            .rev()
            .max_by(|&a, &b| fit(branches[a]).total_cmp(&fit(branches[b])));
        (gain, x_log_x(self.summary.weight) - sizes.sum::<f64>(), home.unwrap_or(0))
    }

    /// One branch for each category: a chain of tests that ends in the branch for missing values.
    fn many_way(&self, column: &Column<E>) -> Option<Offer> {
        let (present, missing) = self.present_and_missing(column);
        let mut groups = self.groups(column, present);
        let settings = self.shared.settings;
        let large = groups.iter().filter(|group| group.rows >= settings.min_leaf as f64).count();
        if large < 2 || settings.algorithm == Algorithm::Id3 && large < groups.len() {
            return None;
        }
        let (gain, split_information, home) =
            self.weigh(&groups.iter().map(|group| &group.tally[..]).collect::<Vec<_>>(), missing);
        groups.remove(home);
        let mut tests = groups.iter().map(|group| Split {
            test: Test::Set { input: column.input, members: vec![group.code as u16] },
            missing_right: true,
        });
        Some(Offer {
            choice: Choice { split: tests.next()?, more: tests.collect(), gain },
            split_information,
        })
    }

    /// The threshold with the best gain, less the bits that it takes to name it.
    fn threshold(&self, column: &Column<E>) -> Option<Offer> {
        let (entries, missing) = self.present_and_missing(column);
        let least = self.shared.settings.min_leaf;
        let min_leaf =
            entries.len().div_ceil(10 * self.shared.data.classes()).clamp(least, least.max(25));
        let scan = Scan {
            entries,
            preloaded: &[],
            samples: self.samples,
            min_leaf,
            floor: 0.0,
            tolerance: self.tolerance(),
        };
        let best = self.shared.scorer.scan(&scan, &self.tally_of(entries), &mut Vec::new())?;
        let boundaries = entries[min_leaf - 1..=entries.len() - min_leaf]
            .windows(2)
            .filter(|pair| !pair[0].same_value(pair[1]))
            .count();
        let (left, right) = entries.split_at(best.last_left + 1);
        let (gain, split_information, home) =
            self.weigh(&[&self.tally_of(left), &self.tally_of(right)], missing);
        let gain = gain - libm::log2(boundaries as f64);
        let split = self.boundary(column, best.last_left, home == 0);
        (gain > 0.0).then_some(Offer {
            choice: Choice { split, more: Vec::new(), gain },
            split_information,
        })
    }
}
