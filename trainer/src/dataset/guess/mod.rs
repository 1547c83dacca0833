//! Decides what each column of a training table is for. It changes nothing: the result is a
//! [`Plan`], which `encode` carries out.

mod contents;
mod identifiers;
mod plan;
mod time;

use rayon::prelude::*;

pub(super) use self::contents::ColumnStats;
use self::contents::Contents;
pub(super) use self::identifiers::names_a_group;
pub(super) use self::plan::SplitPlan;
pub use self::plan::{ColumnPlan, Encoding, Plan, Reason, Role};
use self::time::Pace;
use super::labels::{LabelRules, Missing, Spellings};
use super::{DataOptions, SplitBy};
use crate::model::Task;
use crate::support::error::{Result, error};
use crate::support::message::{Message, Setting, message};
use crate::support::names;
use crate::support::text::quoted;
use crate::table::{Table, default_target, missing};

/// The most whole numbers that a target can hold and still be taken for classes.
pub(super) const MOST_NUMBERED_CLASSES: usize = 20;

/// The columns that the user has named, by their places in the table.
struct Given {
    target: usize,
    features: Vec<usize>,
    ignored: Vec<usize>,
    categorical: Vec<usize>,
    group: Option<usize>,
}

impl Given {
    fn find(table: &Table, options: &DataOptions) -> Result<Self> {
        let find = |name: &Option<String>| name.as_ref().map(|name| table.find(name)).transpose();
        let given = Self {
            features: table.find_all(&options.features)?,
            ignored: table.find_all(&options.ignore)?,
            categorical: table.find_all(&options.categorical)?,
            target: find(&options.target)?.unwrap_or_else(|| default_target(&table.names)),
            group: find(&options.group)?,
        };
        let mut others = given.features.iter().chain(&given.ignored).chain(&given.group);
        if others.any(|&index| index == given.target) {
            return Err(error!(Usage,
                (quoted(&table.names[given.target])) " is the target, so it cannot be in " [Features]
                ", " [Ignore] " or " [Group] "; " [Target] " names another"
            ));
        }
        Ok(given)
    }
}

/// All that is known of a table's columns before their roles are chosen.
struct Evidence<'a> {
    table: &'a Table,
    options: &'a DataOptions,
    given: Given,
    missing: Missing,
    stats: Vec<ColumnStats>,
    contents: Vec<Contents>,
    /// The columns that are neither the target nor listed as inputs.
    undecided: Vec<usize>,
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
        let group = evidence.group();
        let clocks = evidence.clocks();
        let in_order = |&index: &usize| time::is_in_order(&table.columns[index]);
        let ordered_clocks: Vec<usize> = clocks.iter().copied().filter(in_order).collect();

        let task = evidence.task();
        let mut columns: Vec<ColumnPlan> = (0..table.names.len())
            .map(|index| evidence.column(index, task, group, &ordered_clocks))
            .collect();
        evidence.keep_only_input(&mut columns);
        let inputs = evidence.inputs(&columns)?;
        evidence.check_target()?;

        let ignores_case = evidence.ignores_case(&inputs);
        Ok(Self {
            columns,
            inputs,
            target: evidence.given.target,
            task,
            group,
            split: evidence.split(group, &clocks, &ordered_clocks)?,
            target_rules: LabelRules { missing: evidence.missing_in_target(task), ignores_case },
            input_rules: LabelRules { missing: evidence.missing, ignores_case },
        })
    }
}

impl<'a> Evidence<'a> {
    fn gather(table: &'a Table, options: &'a DataOptions) -> Result<Self> {
        let given = Given::find(table, options)?;
        let stats: Vec<ColumnStats> = table.columns.par_iter().map(ColumnStats::of).collect();
        let missing =
            Missing::new(options.read.missing.as_ref()).with(missing_among_numbers(table, &stats));
        let is_decided = |index: usize| index == given.target || given.features.contains(&index);
        let contents_of = |index: usize| {
            let column = &table.columns[index];
            let categorical = given.categorical.contains(&index);
            let contents = stats[index].contents(column, column.nominal || categorical, &missing);
            if is_decided(index) || categorical {
                return contents;
            }
            let name = &table.names[index];
            let unnamed_first = index == 0 && *name == names::made_up_name(0);
            identifiers::refine(contents, column, &stats[index], name, unnamed_first, &missing)
        };
        let contents = (0..stats.len()).into_par_iter().map(contents_of).collect();
        let undecided = (0..stats.len()).filter(|&index| !is_decided(index)).collect();
        Ok(Self { table, options, given, missing, stats, contents, undecided })
    }

    /// The column that tells subjects or recordings apart.
    fn group(&self) -> Option<usize> {
        let is_group = |&index: &usize| {
            self.stats[index].all_whole
                && identifiers::is_group(&self.table.columns[index], &self.table.names[index])
        };
        self.given.group.or_else(|| self.undecided.iter().copied().find(is_group))
    }

    /// The columns that may say when each row was taken.
    fn clocks(&self) -> Vec<usize> {
        let is_clock = |&index: &usize| {
            let named = time::names_a_clock(&self.table.names[index]);
            // Exact steps may be a planned sweep of an input, unless the table is a log.
            let is_timer = |pace| {
                self.options.window.is_some()
                    || pace == Pace::Jittering && self.stats[index].all_whole
            };
            match self.contents[index] {
                Contents::Dates => true,
                Contents::Categories => false,
                Contents::Numbers => {
                    named
                        || self.undecided.len() > 1
                            && time::even_rise(&self.table.columns[index]).is_some_and(is_timer)
                }
                Contents::NumbersWithTypos | Contents::Useless(_) => named,
            }
        };
        self.undecided.iter().copied().filter(is_clock).collect()
    }

    fn task(&self) -> Task {
        let stats = &self.stats[self.given.target];
        let numbered =
            stats.all_whole && stats.numbers > 0 && stats.distinct_numbers <= MOST_NUMBERED_CLASSES;
        self.options.task.unwrap_or(match self.contents[self.given.target] {
            Contents::Categories | Contents::Dates => Task::Classify,
            Contents::Numbers if numbered => Task::Classify,
            // A word among a few numbered classes is more likely a typo than a class of its own.
            // Regression refuses it, and shows the cell.
            Contents::Numbers | Contents::NumbersWithTypos | Contents::Useless(_) => Task::Regress,
        })
    }

    fn encoding(&self, index: usize) -> Encoding {
        match self.contents[index] {
            Contents::Categories => Encoding::Category,
            Contents::Dates if !self.table.columns[index].words.is_empty() => Encoding::Seconds,
            Contents::Dates
            | Contents::Numbers
            | Contents::NumbersWithTypos
            | Contents::Useless(_) => Encoding::Number,
        }
    }

    fn column(
        &self,
        index: usize,
        task: Task,
        group: Option<usize>,
        ordered_clocks: &[usize],
    ) -> ColumnPlan {
        let given = &self.given;
        let input = |reason| (Role::Input(self.encoding(index)), reason);
        let left_out = |reason| (Role::LeftOut, reason);
        let (role, reason) = match self.contents[index] {
            _ if index == given.target => match self.options.target {
                Some(_) => (Role::Target(task), Reason::Given(Setting::Target)),
                None => (Role::Target(task), Reason::UsualTarget),
            },
            _ if given.ignored.contains(&index) => left_out(Reason::Given(Setting::Ignore)),
            _ if given.features.contains(&index) => input(Reason::Given(Setting::Features)),
            _ if group == Some(index) => left_out(Reason::Group),
            _ if !given.features.is_empty() => left_out(Reason::NotListed),
            _ if ordered_clocks.contains(&index) => left_out(Reason::Time),
            Contents::Dates => left_out(Reason::Time),
            Contents::Useless(reason) => left_out(reason),
            Contents::Categories if self.options.window.is_some() => left_out(Reason::NotANumber),
            Contents::Categories | Contents::Numbers | Contents::NumbersWithTypos => {
                input(Reason::Measurement)
            }
        };
        ColumnPlan { name: self.table.names[index].clone(), role, reason }
    }

    /// If a table has just one column besides the target, it is an input, however evenly it counts.
    fn keep_only_input(&self, columns: &mut [ColumnPlan]) {
        let &[only] = &self.undecided[..] else { return };
        let column = &mut columns[only];
        if matches!(column.reason, Reason::RowNumber | Reason::Identifier)
            && self.stats[only].numbers == self.table.rows
            && !identifiers::names_an_identifier(&column.name)
        {
            column.role = Role::Input(Encoding::Number);
            column.reason = Reason::OnlyInput;
        }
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
        if let Contents::Useless(_) = self.contents[self.given.target] {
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
        clocks: &[usize],
        ordered_clocks: &[usize],
    ) -> Result<SplitPlan> {
        Ok(match (self.options.split, self.given.group) {
            (Some(SplitBy::Time), Some(_)) => {
                return Err(error!(Usage,
                    [Group] " and " [Split = "time"] " each decide the validation splits; pass one"
                ));
            }
            (_, Some(_)) => SplitPlan::GivenGroup,
            (Some(SplitBy::Random), None) => SplitPlan::Shuffled,
            (Some(SplitBy::Time), None) => {
                let rows_are_in_order = !ordered_clocks.is_empty() || self.options.window.is_some();
                let holds_times = |index: &usize| !self.table.columns[*index].nominal;
                let clock = clocks.iter().copied().find(holds_times);
                SplitPlan::GivenTime(clock.filter(|_| !rows_are_in_order))
            }
            (None, None) => match (group, ordered_clocks.first()) {
                (Some(group), _) => SplitPlan::GuessedGroup(group),
                (None, Some(&clock)) => SplitPlan::GuessedTime(clock),
                (None, None) => SplitPlan::Shuffled,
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
