//! Stops where two readings of a table give different models, and offers the setting for each.

use super::verdict::Verdict;
use super::{ColumnPlan, Evidence, Reason, Role};
use crate::model::Task;
use crate::support::error::{Result, error};
use crate::support::message::message;
use crate::support::text::{printable, quoted};

impl Evidence<'_> {
    /// Asks about the first column that may or may not be a measurement.
    pub(super) fn check_has_no_doubt(
        &self,
        judged: &[Verdict],
        columns: &[ColumnPlan],
    ) -> Result<()> {
        let Some(index) = judged.iter().position(|verdict| matches!(verdict, Verdict::Doubt(_)))
        else {
            return Ok(());
        };
        let name = printable(&columns[index].name);
        let (looks, flag) = if judged[index] == Verdict::Doubt(Reason::Group) {
            ("may name a subject or a recording", message!([Group = name]))
        } else if judged[index] == Verdict::Doubt(Reason::Identifier) {
            ("differs in every row, as an identifier does", message!([Ignore = name]))
        } else {
            ("moves steadily one way, as a clock or a counter does", message!([Time = name]))
        };
        let inputs = columns.iter().filter(|column| matches!(column.role, Role::Input(_)));
        let inputs: Vec<_> = inputs.map(|column| printable(&column.name)).collect();
        Err(error!(Ambiguous,
            (self.table.source()) ": column " (quoted(&name)) " {looks}, and the model would use it. If that "
            "is what it is, pass " (flag) ". If it is a measurement, list it among the inputs: "
            [Features = inputs.join(",")]
        ))
    }

    /// Words are no channel. But they may be the labels, or tell two sensors' lines apart.
    pub(super) fn check_words_in_log(&self, columns: &[ColumnPlan], task: Task) -> Result<()> {
        let source = self.table.source();
        for (index, plan) in
            columns.iter().enumerate().filter(|(_, plan)| plan.reason == Reason::NotANumber)
        {
            let column = &self.table.columns[index];
            let name = printable(&plan.name);
            let rows = self.table.rows.min(1000);
            let repeats_every = |lines: usize| {
                (lines..rows).filter(|&row| column.get(row) == column.get(row - lines)).count() * 10
                    > rows * 8
            };
            if !repeats_every(1) && (2..=4).any(repeats_every) {
                return Err(error!(Ambiguous,
                    "{source}: the words in column " (quoted(&name)) " take turns, so the lines seem to come from "
                    "several sensors. Print all the values of a sample on one line, or pass " [Ignore = name]
                ));
            }
            if task == Task::Regress && self.options.target.is_none() && self.options.task.is_none()
            {
                return Err(error!(Ambiguous,
                    "{source}: the last column is numbers, and column " (quoted(&name)) " could be the classes; "
                    "say which to predict, as in " [Target = index + 1]
                ));
            }
        }
        Ok(())
    }
}
