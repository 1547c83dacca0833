//! Finds the columns that name subjects or recordings.

use foldhash::HashMap;

use super::hints::Hint;
use super::verdict::{Suspect, Verdict};
use super::{Reason, steps};
use crate::dataset::labels::Spellings;
use crate::table::{Column, Identity};

/// The fewest values of an id that repeats. Fewer are more likely kinds than things.
const FEWEST_IDS: usize = 5;
/// Pairs of rows that are enough to judge by.
const PAIRS: usize = 2000;

impl Suspect<'_> {
    /// Words that name subjects or things, each with several rows.
    pub fn as_named_group(&self) -> Option<Verdict> {
        let is_id = self.is_named_id();
        if self.hint != Hint::Group && !is_id {
            return None;
        }
        let groups = Spellings::of(self.column()).group_count();
        if groups > self.table.rows / 2 {
            return is_id.then_some(Verdict::Not(Reason::Identifier));
        }
        (!is_id || groups >= FEWEST_IDS).then_some(Verdict::Not(Reason::Group))
    }

    /// Numbers that stand for subjects, recordings or things, each with several rows.
    pub fn as_numbered_group(&self) -> Option<Verdict> {
        let is_named = self.hint == Hint::Group || self.is_named_id();
        let rows = self.table.rows;
        let changes =
            || (1..rows).filter(|&row| self.column().get(row) != self.column().get(row - 1));
        let in_stretches = self.are_codes() && changes().nth(rows / 8).is_none();
        let may_be_group = is_named || self.is_log && in_stretches;
        if !(self.are_codes() && may_be_group) {
            return None;
        }
        let counts = self.counts();
        let stretches = changes().count() + 1;
        let mut starts = self.table.file_rows().map(|rows| rows.start);
        let only_between_files = changes().all(|row| starts.any(|start| start == row));
        let is_switch = counts.len() == 2 && self.stats.most == 1.0;
        let has_repeats = counts.iter().filter(|&&count| count == 1).count() * 10 < counts.len();
        let group = Verdict::Not(Reason::Group);
        match self.hint {
            _ if counts.len() > rows / 2 => None,
            Hint::Group if is_switch => (stretches == 2).then_some(Verdict::Doubt(Reason::Group)),
            Hint::Group => Some(group),
            _ if is_named && counts.len() < FEWEST_IDS => None,
            _ if is_named && self.counts_rows_anew(counts.len()) => {
                Some(Verdict::Not(Reason::RowNumber))
            }
            Hint::Id => Some(group),
            _ if is_named && in_stretches && stretches == counts.len() => Some(group),
            _ if is_named => has_repeats.then_some(Verdict::Doubt(Reason::Group)),
            // A device's number, or a setting such as a speed.
            _ if only_between_files && counts.len() > 2 => Some(Verdict::Doubt(Reason::Group)),
            Hint::Numbering | Hint::Date | Hint::Time | Hint::Target | Hint::None => {
                // With no name to go by: numbered in a row, each in one piece, and cut where labels are.
                let is_numbered = self.stats.most - self.stats.least < 1.25 * counts.len() as f64;
                let label_changes = |&row: &usize| self.target.get(row) != self.target.get(row - 1);
                let shared_cuts = changes().filter(label_changes).count();
                let labels = Spellings::of(self.target).group_count();
                let is_finer = counts.len() >= 2 * labels
                    || (1..rows).filter(label_changes).count() >= 2 * stretches - 1;
                let are_whole =
                    stretches <= 2 * counts.len() && shared_cuts * 5 >= (stretches - 1) * 4;
                (counts.len() >= 3 && is_numbered && are_whole && is_finer).then_some(group)
            }
        }
    }

    /// Whether it counts up through its `values` and starts again, once for each recording. Devices
    /// that take turns count in that way too, but then rows with one number are the ones most alike.
    fn counts_rows_anew(&self, values: usize) -> bool {
        let rows = self.table.rows;
        let rises = steps::steps(self.column(), 0..rows).filter(|&step| step == 1.0).count();
        let adjacent = || (1..rows).map(|row| [row - 1, row]);
        let takes_turns =
            (values..rows).all(|row| self.column().get(row) == self.column().get(row - values));
        rises * 4 >= rows * 3
            && !(takes_turns
                && self.are_much_closer((values..rows).map(|row| [row - values, row]), adjacent()))
    }

    /// Codes with no name to go by. Each has rows of one class alone, in no order that a threshold
    /// could follow, and those rows are much more alike than others of their class.
    pub fn as_recording(&self) -> Option<Verdict> {
        let rows = self.table.rows;
        let stats = self.stats;
        if !self.are_codes() || stats.distinct_numbers + stats.word_counts.len() < 2 * FEWEST_IDS {
            return None;
        }
        let mut last_rows = HashMap::<Identity, usize>::default();
        let mut same_code = Vec::new();
        for row in 0..rows {
            if let Some(last) = last_rows.insert(self.column().get(row).identity(), row) {
                if self.target.get(last) != self.target.get(row) {
                    return None;
                }
                same_code.push([last, row]);
            }
        }
        let mut codes: Vec<usize> = last_rows.into_values().collect();
        codes.sort_by(|&a, &b| {
            self.column().number(a).total_cmp(&self.column().number(b)).then(a.cmp(&b))
        });
        let changes =
            codes.windows(2).filter(|pair| self.target.get(pair[0]) != self.target.get(pair[1]));
        let is_unordered = stats.numbers == 0 || changes.count() * 4 >= codes.len();
        if !is_unordered || codes.len() * 4 > rows {
            return None;
        }
        let mut last_of_class = HashMap::<Identity, usize>::default();
        let same_class: Vec<[usize; 2]> = codes
            .iter()
            .filter_map(|&row| {
                Some([last_of_class.insert(self.target.get(row).identity(), row)?, row])
            })
            .collect();
        let is_finer = codes.len() >= 2 * last_of_class.len();
        // A code that comes and goes may as well be a real input, such as a fault code.
        let is_in_stretches = same_code.iter().all(|&[last, row]| last + 1 == row);
        let verdict = if is_in_stretches { Verdict::Not } else { Verdict::Doubt };
        (is_finer && self.are_much_closer(same_code.into_iter(), same_class.into_iter()))
            .then_some(verdict(Reason::Group))
    }

    /// Whether, in most other columns of numbers, the rows of each of `these` pairs are less than half
    /// as far apart as those of the `other` pairs.
    fn are_much_closer(
        &self,
        these: impl Iterator<Item = [usize; 2]>,
        others: impl Iterator<Item = [usize; 2]>,
    ) -> bool {
        let pairs: [Vec<[usize; 2]>; 2] =
            [these.take(PAIRS).collect(), others.take(PAIRS).collect()];
        let mean_distance = |column: &Column, pairs: &[[usize; 2]]| {
            let distances = pairs.iter().map(|&[a, b]| (column.number(a) - column.number(b)).abs());
            let known = distances.filter(|distance| distance.is_finite());
            known.clone().sum::<f64>() / known.count() as f64
        };
        let is_other = |column: &&Column| {
            !std::ptr::eq(*column, self.column()) && !std::ptr::eq(*column, self.target)
        };
        let columns = self.table.columns.iter().filter(is_other);
        let distances =
            columns.map(|column| pairs.each_ref().map(|pairs| mean_distance(column, pairs)));
        let ratios: Vec<f64> = distances
            .map(|[these, others]| these / others)
            .filter(|ratio| !ratio.is_nan())
            .collect();
        !ratios.is_empty()
            && 2 * ratios.iter().filter(|&&ratio| ratio < 0.5).count() >= ratios.len()
    }
}
