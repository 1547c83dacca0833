//! Tells a measurement from a column that says when, or from whom, a row was taken.

use super::contents::{ColumnStats, Contents, MOST_DISTINCT};
use super::hints::Hint;
use super::{Reason, steps};
use crate::dataset::labels::Missing;
use crate::support::limits;
use crate::table::{Column, Declared, Table};

/// No sensor gives whole numbers this large, which an `f32` could not even hold.
const BEYOND_SENSORS: f64 = 16_777_216.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Verdict {
    Measurement,
    /// It is no input, for this reason.
    Not(Reason),
    /// The values fit a measurement, and this too.
    Doubt(Reason),
}

/// A column that the user has given no role, and what is known of it.
pub(super) struct Suspect<'a> {
    pub table: &'a Table,
    pub index: usize,
    pub stats: &'a ColumnStats,
    pub hint: Hint,
    pub target: &'a Column,
    /// Whether the rows are samples of a log.
    pub is_log: bool,
}

impl Suspect<'_> {
    pub fn column(&self) -> &Column {
        &self.table.columns[self.index]
    }

    pub fn is_named_id(&self) -> bool {
        self.hint == Hint::Id || self.table.names[self.index].eq_ignore_ascii_case("id")
    }

    pub fn verdict(&self, contents: Contents, missing: &Missing) -> Verdict {
        let found = match contents {
            Contents::Empty => Some(Verdict::Not(Reason::Empty)),
            Contents::Dates => Some(Verdict::Not(Reason::Time)),
            Contents::Categories => self
                .as_named_group()
                .or_else(|| self.as_unique_text(missing))
                .or_else(|| self.as_recording()),
            _ if self.column().declared == Declared::Signal => None,
            // Every cell has a unit, so it is a measurement or, as `120 ms` is, a time.
            _ if self.stats.numbers == 0 => {
                steps::is_in_order(self.column()).then_some(Verdict::Not(Reason::Time))
            }
            Contents::Numbers | Contents::NumbersWithTypos => self
                .as_numbered_group()
                .or_else(|| self.as_time())
                .or_else(|| self.as_identifier())
                .or_else(|| self.as_recording()),
        };
        found.unwrap_or(Verdict::Measurement)
    }

    /// Words that are too many to be categories.
    fn as_unique_text(&self, missing: &Missing) -> Option<Verdict> {
        let column = self.column();
        let counted = column.words.iter().zip(&self.stats.word_counts);
        let texts = || counted.clone().filter(|(word, _)| !missing.among_words(word));
        let distinct =
            texts().count() + if self.stats.numbers > 0 { self.counts().len() } else { 0 };
        let present = texts().map(|(_, count)| count).sum::<usize>() + self.stats.numbers;
        let are_unique = distinct == present && present >= 8
            || distinct > 20 && distinct * 2 > present
            || distinct > limits::CATEGORIES.most;
        let is_prose = texts().filter(|(word, _)| word.contains(' ')).count() * 2 > distinct;
        are_unique.then_some(Verdict::Not(if is_prose {
            Reason::FreeText
        } else {
            Reason::Identifier
        }))
    }

    /// How often each number occurs.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = foldhash::HashMap::<u64, usize>::default();
        let numbers =
            (0..self.table.rows).map(|row| self.column().number(row)).filter(|it| !it.is_nan());
        numbers.for_each(|number| *counts.entry(number.to_bits()).or_default() += 1);
        counts.into_values().collect()
    }

    /// Whether its values could number things.
    pub fn are_codes(&self) -> bool {
        self.stats.all_whole && self.stats.least >= 0.0
    }

    /// Numbers that say when each row was taken, or count the rows.
    fn as_time(&self) -> Option<Verdict> {
        let column = self.column();
        let rows = self.table.rows;
        let is_huge = self.stats.least > BEYOND_SENSORS;
        let time = Verdict::Not(Reason::Time);
        // A lone `t` may be a temperature, unless it starts as a time does.
        let is_vague = self.table.names[self.index].len() == 1 && column.number(0) >= 1.0;
        let is_named = matches!(self.hint, Hint::Date | Hint::Time) && !is_vague;
        if is_named && is_huge || (is_named || is_huge) && steps::is_in_order(column) {
            return Some(time);
        }
        // What goes round a few values, as the hour of the day does, is a measurement.
        if self.stats.distinct_numbers < (rows * 3 / 4).min(MOST_DISTINCT) {
            return None;
        }
        let is_numbering = matches!(self.hint, Hint::Id | Hint::Numbering | Hint::Group);
        if self.stats.all_whole && (rows >= 8 || rows > 2 && is_numbering) && steps::counts(column)
        {
            if self.is_named_id() {
                return Some(Verdict::Not(Reason::Identifier));
            }
            let is_sure = is_numbering || (0.0..=1.0).contains(&column.number(0));
            return Some(if is_sure { Verdict::Not } else { Verdict::Doubt }(Reason::RowNumber));
        }
        if is_numbering && self.are_codes() {
            return None;
        }
        let mut paces = self
            .table
            .file_rows()
            .take(100)
            .filter(|rows| rows.len() > 30)
            .map(|rows| steps::pace(column, rows));
        let first = paces.next().unwrap_or_else(|| steps::pace(column, 0..rows))?;
        let others: Vec<_> = paces.collect::<Option<_>>()?;
        let is_same_in_all_files =
            !others.is_empty() && others.iter().all(|pace| (0.9..1.1).contains(&(pace / first)));
        let starts_log = self.is_log && column.number(0) == 0.0;
        Some(if starts_log || is_same_in_all_files { time } else { Verdict::Doubt(Reason::Time) })
    }

    /// Whole numbers that differ in nearly every row, and so may identify it.
    fn as_identifier(&self) -> Option<Verdict> {
        let rows = self.table.rows;
        if !self.are_codes()
            || self.stats.numbers < rows
            || self.stats.distinct_numbers < rows.min(24) * 3 / 4
        {
            return None;
        }
        let identifier = Verdict::Not(Reason::Identifier);
        let is_unique = || self.counts().len() * 100 >= rows * 98;
        let only_rises =
            || rows >= 20 && steps::steps(self.column(), 0..rows).all(|step| step > 0.0);
        let is_shuffled_count = rows >= 20
            && self.stats.least <= 1.0
            && self.stats.most - self.stats.least == (rows - 1) as f64;
        let is_unnamed_first =
            self.index == 0 && self.table.names[0] == crate::support::names::made_up_name(0);
        match self.hint {
            Hint::Id | Hint::Group => Some(identifier),
            Hint::Numbering if only_rises() => Some(identifier),
            Hint::Numbering => is_unique().then_some(Verdict::Doubt(Reason::Identifier)),
            // pandas leaves its index without a name, in a header that names the rest.
            _ if is_unnamed_first && only_rises() => {
                Some(if self.table.named { Verdict::Not } else { Verdict::Doubt }(
                    Reason::RowNumber,
                ))
            }
            Hint::Date | Hint::Time | Hint::Target | Hint::None => {
                let is_serial = is_unnamed_first && self.stats.most > BEYOND_SENSORS;
                ((is_shuffled_count || is_serial) && is_unique()).then_some(identifier)
            }
        }
    }
}
