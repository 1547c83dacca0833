//! Decides what each column of a training table is for. It changes nothing: the result is a
//! [`Plan`], which `encode` carries out.
//!
//! The values decide, and a name only breaks a tie. Where that leaves a doubt and the model would use
//! the column, the user is asked.

mod contents;
mod given;
mod groups;
mod hints;
mod plan;
mod questions;
mod relevance;
mod steps;
mod verdict;

use rayon::prelude::*;

pub(super) use self::contents::ColumnStats;
use self::contents::Contents;
use self::given::Given;
pub(super) use self::hints::{Hint, time_unit};
pub(super) use self::plan::SplitPlan;
pub use self::plan::{ColumnPlan, Encoding, Plan, Reason, Role};
pub(super) use self::relevance::{agreement, autocorrelation};
use self::verdict::{Suspect, Verdict};
use super::labels::{LabelRules, Missing, Spellings};
use super::numbers::{Notation, notation};
use super::{DataOptions, SplitBy};
use crate::model::Task;
use crate::support::error::{Result, error};
use crate::support::message::{Message, Setting, message};
use crate::support::text::quoted;
use crate::table::{Declared, MOST_NUMBERED_CLASSES, Table, missing};

/// Fewer groups than this leave too little to learn from when one is held out.
const FEWEST_SUBJECTS: usize = 3;

/// All that is known of a table's columns before their roles are chosen.
struct Evidence<'a> {
    table: &'a Table,
    options: &'a DataOptions,
    given: Given,
    missing: Missing,
    stats: Vec<ColumnStats>,
    contents: Vec<Contents>,
}

impl Plan {
    /// Decides each column's role, from the options and from the table's names and values.
    ///
    /// ```
    /// use trainer::{Plan, Reason, Role, Table, Values};
    ///
    /// let table = Table::from_columns(&[
    ///     ("taken", Values::Text(&["2024-03-01", "2024-03-02", "2024-03-03"])),
    ///     ("volts", Values::Numbers(&[0.2, 3.1, 2.9])),
    ///     ("state", Values::Text(&["off", "on", "on"])),
    /// ])?;
    /// let plan = Plan::guess(&table, &Default::default())?;
    /// assert_eq!((plan.columns()[0].role, plan.columns()[0].reason), (Role::LeftOut, Reason::Time));
    /// assert!(plan.to_string().contains("volts: a numeric input"));
    /// # Ok::<(), trainer::Error>(())
    /// ```
    pub fn guess(table: &Table, options: &DataOptions) -> Result<Self> {
        table.check_has_rows()?;
        let evidence = Evidence::gather(table, options)?;
        let task = evidence.task();
        let judge = |index| evidence.judge(index, task);
        let judged: Vec<Verdict> = (0..table.names.len()).into_par_iter().map(judge).collect();
        let columns: Vec<ColumnPlan> = judged
            .iter()
            .enumerate()
            .map(|(index, &verdict)| evidence.column(index, task, verdict))
            .collect();
        evidence.check_has_no_doubt(&judged, &columns)?;
        let inputs = evidence.inputs(&columns)?;
        evidence.check_target()?;
        evidence.check_words_in_log(&columns, task)?;

        let those = |reason| {
            (0..judged.len()).filter(|&index| judged[index] == Verdict::Not(reason)).collect()
        };
        let groups = evidence.groups(those(Reason::Group));
        let times: Vec<usize> = those(Reason::Time);
        let clock = evidence.clock(&times);
        let ignores_case = evidence.ignores_case(&inputs);
        Ok(Self {
            columns,
            inputs,
            target: evidence.given.target,
            task,
            split: evidence.split(groups.first().copied(), clock, &times)?,
            groups,
            clock: clock.filter(|clock| !evidence.given.ignored.contains(clock)),
            target_rules: LabelRules { missing: evidence.missing_in_target(task), ignores_case },
            input_rules: LabelRules { missing: evidence.missing, ignores_case },
        })
    }
}

impl<'a> Evidence<'a> {
    fn gather(table: &'a Table, options: &'a DataOptions) -> Result<Self> {
        let given = Given::find(table, options)?;
        let stats: Vec<ColumnStats> = table.columns.par_iter().map(ColumnStats::of).collect();
        let missing = Missing::of(table, &options.read).with(missing_among_numbers(table, &stats));
        let contents_of = |index: usize| {
            let column = &table.columns[index];
            let categorical =
                column.declared == Declared::Categories || given.categorical.contains(&index);
            stats[index].contents(column, categorical, &missing)
        };
        let contents = (0..stats.len()).into_par_iter().map(contents_of).collect();
        Ok(Self { table, options, given, missing, stats, contents })
    }

    fn hint(&self, index: usize) -> Hint {
        Hint::of(&self.table.names[index])
    }

    fn task(&self) -> Task {
        let target = self.given.target;
        let stats = &self.stats[target];
        let is_few = match notation(&self.table.columns[target], &self.missing) {
            // `1hp` and `2hp` are classes, though prices and shares are not.
            Some(Notation::Unit(unit)) => {
                unit.contains(char::is_alphabetic)
                    && stats.word_counts.len() <= MOST_NUMBERED_CLASSES
            }
            Some(Notation::Plain | Notation::Levels) | None => {
                stats.all_whole
                    && stats.numbers > 0
                    && stats.distinct_numbers <= MOST_NUMBERED_CLASSES
            }
        };
        self.options.task.unwrap_or(match self.contents[target] {
            Contents::Categories | Contents::Dates => Task::Classify,
            Contents::Numbers if is_few => Task::Classify,
            // A word among a few numbered classes is more likely a typo than a class of its own.
            // Regression refuses it, and shows the cell.
            Contents::Numbers | Contents::NumbersWithTypos | Contents::Empty => Task::Regress,
        })
    }

    /// What a column is, with the user's options in mind. A doubt that remains must be asked about.
    fn judge(&self, index: usize, task: Task) -> Verdict {
        let Self { table, given, .. } = self;
        if index == given.target || given.features.contains(&index) {
            return Verdict::Measurement;
        }
        if table.path_classes.is_some() && self.is_other_label(index) {
            return Verdict::Not(Reason::OtherLabel);
        }
        let target = &table.columns[given.target];
        let is_log = self.options.window.is_some();
        let suspect = Suspect {
            table,
            index,
            stats: &self.stats[index],
            hint: self.hint(index),
            target,
            is_log,
        };
        let is_decided = given.ignored.contains(&index)
            || !given.features.is_empty()
            || given.group == Some(index);
        // With nothing else to learn from, even a column that counts is the input.
        let is_only_input = table.columns.len() == 2
            && self.contents[index] == Contents::Numbers
            && matches!(self.hint(index), Hint::None | Hint::Target);
        let is_used = || relevance::predicts(&table.columns[index], target, task);
        match suspect.verdict(self.contents[index], &self.missing) {
            _ if given.time == Some(index) => Verdict::Not(Reason::Time),
            _ if is_only_input => Verdict::Measurement,
            Verdict::Not(Reason::Identifier | Reason::FreeText)
                if given.categorical.contains(&index) =>
            {
                Verdict::Measurement
            }
            Verdict::Doubt(_) if is_decided || table.columns.len() == 2 => Verdict::Measurement,
            Verdict::Doubt(reason) if self.contents[index] == Contents::Categories || is_used() => {
                Verdict::Doubt(reason)
            }
            // It can do no harm as an input, and may be one side of a grid.
            Verdict::Doubt(Reason::Time) if !is_log => Verdict::Measurement,
            Verdict::Doubt(reason) | Verdict::Not(reason) => Verdict::Not(reason),
            Verdict::Measurement => Verdict::Measurement,
        }
    }

    /// Whether a column holds labels, beside those in the files' paths.
    fn is_other_label(&self, index: usize) -> bool {
        let stats = &self.stats[index];
        let is_few = stats.all_whole && stats.distinct_numbers <= MOST_NUMBERED_CLASSES;
        self.hint(index) == Hint::Target && is_few
            || relevance::repeats_class_of_file(self.table, index, self.given.target)
    }

    /// The columns that tell subjects or recordings apart. Validation goes by the first.
    fn groups(&self, mut found: Vec<usize>) -> Vec<usize> {
        // Recordings lie within subjects, and it is subjects that a model must carry over to.
        found.sort_by_cached_key(|&index| {
            let count = Spellings::of(&self.table.columns[index]).group_count();
            (self.hint(index) != Hint::Group, count < FEWEST_SUBJECTS, count)
        });
        found.retain(|&index| Some(index) != self.given.group);
        self.given.group.into_iter().chain(found).collect()
    }

    /// Of the `times` that are in order, the one that changes most often.
    fn clock(&self, times: &[usize]) -> Option<usize> {
        let columns = &self.table.columns;
        let changes = |&index: &usize| {
            (1..self.table.rows.min(10_000))
                .filter(|&row| columns[index].get(row) != columns[index].get(row - 1))
                .count()
        };
        let in_order = times.iter().copied().filter(|&index| steps::is_in_order(&columns[index]));
        self.given.time.or_else(|| in_order.rev().max_by_key(changes))
    }

    fn encoding(&self, index: usize) -> Encoding {
        let has_levels =
            || notation(&self.table.columns[index], &self.missing) == Some(Notation::Levels);
        match self.contents[index] {
            Contents::Categories if self.options.window.is_some() && has_levels() => {
                Encoding::Number
            }
            Contents::Categories => Encoding::Category,
            Contents::Dates => Encoding::Seconds,
            Contents::Numbers | Contents::NumbersWithTypos | Contents::Empty => Encoding::Number,
        }
    }

    fn column(&self, index: usize, task: Task, verdict: Verdict) -> ColumnPlan {
        let given = &self.given;
        let encoding = self.encoding(index);
        let left_out = |reason| (Role::LeftOut, reason);
        let (role, reason) = match verdict {
            _ if index == given.target => match self.options.target {
                Some(_) => (Role::Target(task), Reason::Given(Setting::Target)),
                None if self.table.path_classes.is_some() => {
                    (Role::Target(task), Reason::FromPaths)
                }
                None => (Role::Target(task), Reason::UsualTarget),
            },
            _ if given.ignored.contains(&index) => left_out(Reason::Given(Setting::Ignore)),
            _ if given.features.contains(&index) => {
                (Role::Input(encoding), Reason::Given(Setting::Features))
            }
            _ if given.group == Some(index) => left_out(Reason::Group),
            Verdict::Not(Reason::Group) => left_out(Reason::Group),
            _ if !given.features.is_empty() => left_out(Reason::NotListed),
            Verdict::Not(reason) => left_out(reason),
            _ if encoding == Encoding::Category && self.options.window.is_some() => {
                left_out(Reason::NotANumber)
            }
            Verdict::Measurement | Verdict::Doubt(_) => {
                (Role::Input(encoding), Reason::Measurement)
            }
        };
        ColumnPlan { name: self.table.names[index].clone(), role, reason }
    }

    /// The inputs, in the order that the user listed them or else in the table's.
    fn inputs(&self, columns: &[ColumnPlan]) -> Result<Vec<(usize, Encoding)>> {
        let order: indexmap::IndexSet<usize> =
            self.given.features.iter().copied().chain(0..columns.len()).collect();
        let input = |index: usize| match columns[index].role {
            Role::Input(encoding) => Some((index, encoding)),
            Role::Target(_) | Role::LeftOut => None,
        };
        let inputs: Vec<_> = order.into_iter().filter_map(input).collect();
        if !inputs.is_empty() {
            return Ok(inputs);
        }
        let left_out = columns.iter().filter(|column| column.role == Role::LeftOut);
        let reasons: Vec<_> = left_out
            .map(|column| message!((quoted(&column.name)) " (" (column.reason.message()) ")"))
            .collect();
        let advice = if reasons.is_empty() {
            message!("it has one column; if it should have more, name the "[Delimiter])
        } else {
            message!("left out " (Message::listed(reasons, 8)) "; " [Features] " brings a column back")
        };
        Err(error!(Data, (self.table.source()) " has no column to learn from: " (advice)))
    }

    fn check_target(&self) -> Result<()> {
        if self.contents[self.given.target] == Contents::Empty {
            return Err(error!(Data,
                (self.table.source()) ": the target " (quoted(&self.table.names[self.given.target]))
                " is empty in every row; " [Target] " names another column"
            ));
        }
        Ok(())
    }

    /// Whether some column of words shows that the table was typed without care for letter case.
    fn ignores_case(&self, inputs: &[(usize, Encoding)]) -> bool {
        let used = inputs.iter().map(|input| input.0).chain([self.given.target]);
        used.filter(|&index| self.contents[index] == Contents::Categories)
            .any(|index| Spellings::of(&self.table.columns[index]).has_mixed_case(&self.missing))
    }

    /// Among classes, `None` is a class. Only a mark such as `-` among numbered ones is missing.
    fn missing_in_target(&self, task: Task) -> Missing {
        let target = self.given.target;
        let missing = self.missing.clone();
        match task {
            Task::Regress => missing,
            Task::Classify if self.contents[target] != Contents::Numbers => {
                missing.with(Vec::new())
            }
            Task::Classify => {
                let words = self.table.columns[target].words.iter();
                let marks = words.filter(|word| !word.contains(char::is_alphabetic));
                missing.with(marks.map(|word| word.to_string()).collect())
            }
        }
    }

    fn split(
        &self,
        group: Option<usize>,
        clock: Option<usize>,
        times: &[usize],
    ) -> Result<SplitPlan> {
        let has_given_group = self.given.group.is_some() || self.table.has_path_groups();
        // A clock that was guessed has been checked already.
        let is_in_order = |clock: usize| {
            self.given.time.is_none() || steps::is_in_order(&self.table.columns[clock])
        };
        Ok(match self.options.split {
            Some(SplitBy::Time) if has_given_group => {
                return Err(error!(Usage,
                    [Group] " and " [Split = "time"] " each decide the validation splits; pass one"
                ));
            }
            _ if has_given_group => SplitPlan::GivenGroup,
            Some(SplitBy::Random) => SplitPlan::Shuffled,
            Some(SplitBy::Time) => {
                let is_named = |&index: &usize| {
                    index != self.given.target
                        && self.contents[index] == Contents::Numbers
                        && matches!(self.hint(index), Hint::Time | Hint::Date)
                };
                let time = self
                    .given
                    .time
                    .or(times.first().copied())
                    .or_else(|| (0..self.stats.len()).find(is_named));
                let rows_are_in_order = clock.is_some_and(is_in_order);
                SplitPlan::GivenTime(
                    time.filter(|_| !rows_are_in_order && self.options.window.is_none()),
                )
            }
            None => match (group, clock) {
                (Some(group), _) => SplitPlan::GuessedGroup(group),
                (None, Some(clock)) if is_in_order(clock) => SplitPlan::GuessedTime(Some(clock)),
                (None, Some(_)) if self.options.window.is_some() => SplitPlan::Open,
                (None, Some(clock)) => SplitPlan::GivenTime(Some(clock)),
                (None, None) if self.table.stamps.is_empty() => SplitPlan::Open,
                (None, None) => SplitPlan::GuessedTime(None),
            },
        })
    }
}

/// Words such as `None` that the table has in columns of numbers, where they can only mean missing.
fn missing_among_numbers(table: &Table, stats: &[ColumnStats]) -> Vec<String> {
    let numeric =
        table.columns.iter().zip(stats).filter(|(column, stats)| {
            stats.distinct_numbers > 10 && stats.numbers * 2 > column.len()
        });
    numeric
        .flat_map(|(column, _)| &column.words)
        .filter(|word| missing::is_missing_number(word))
        .map(|word| word.to_string())
        .collect()
}
