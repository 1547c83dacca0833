//! Finds a model's columns in a table: by name where both have names, and else by position.

use crate::dataset::DataOptions;
use crate::dataset::guess::Hint;
use crate::dataset::labels::{Missing, Spellings};
use crate::model::key::MISSING;
use crate::model::{Column, Schema, TargetKind, TimeColumn};
use crate::support::error::{Result, error};
use crate::support::names::{self, Lookup};
use crate::support::remark::Remark;
use crate::support::text::{counted, listed_quoted};
use crate::table::{Declared, TARGET_NAMES, Table, default_target};

/// Where a model's columns are in a table.
pub(in crate::dataset) struct Places {
    pub inputs: Vec<usize>,
    pub target: Option<usize>,
    /// The columns that tell recordings apart.
    pub groups: Vec<usize>,
    pub time: Option<usize>,
}

struct Matcher<'a> {
    schema: &'a Schema,
    table: &'a Table,
    options: &'a DataOptions,
    lookup: Lookup,
    given_target: Option<usize>,
    given_group: Option<usize>,
    given_time: Option<usize>,
}

pub(in crate::dataset) fn find(
    schema: &Schema,
    table: &Table,
    options: &DataOptions,
    remarks: &mut Vec<Remark>,
) -> Result<Places> {
    let matcher = Matcher {
        schema,
        table,
        options,
        lookup: Lookup::new(&table.names),
        given_target: table.find_if_given(&options.target)?.or(table.path_classes),
        given_group: table.find_if_given(&options.group)?,
        given_time: table.find_if_given(&options.time)?,
    };
    let model_has_names =
        schema.columns.iter().any(|column| column.name != names::made_up_name(column.position));
    if table.named && model_has_names && options.features.is_empty() {
        return matcher.by_name();
    }
    let ignored = table.find_all(&options.ignore)?;
    let kept: Vec<usize> =
        (0..table.names.len()).filter(|index| !ignored.contains(index)).collect();
    match matcher.as_in_training(&kept)? {
        Some(places) => Ok(places),
        None => matcher.in_order(kept, remarks),
    }
}

impl Matcher<'_> {
    fn training_group(&self) -> Option<&Column> {
        self.schema.window.as_ref()?.group.as_ref()
    }

    fn training_time(&self) -> Option<&TimeColumn> {
        self.schema.window.as_ref()?.time.as_ref()
    }

    /// Adds the groups and the time, where their places in training have not given them.
    fn places(
        &self,
        inputs: Vec<usize>,
        target: Option<usize>,
        group: Option<usize>,
        time: Option<usize>,
    ) -> Places {
        let table = self.table;
        let ignored = table.find_all(&self.options.ignore).unwrap_or_default();
        let mut is_spare = vec![true; table.names.len()];
        inputs.iter().chain(&target).for_each(|&index| is_spare[index] = false);
        let spare = || (0..table.names.len()).filter(|&index| is_spare[index]);
        let hint = |index: usize| Hint::of(&table.names[index]);
        let by_name =
            |name: &str| self.lookup.find(name).filter(|&index| is_spare[index] && table.named);

        let group = self.given_group.or(group).or_else(|| by_name(&self.training_group()?.name));
        let trained = self.schema.window.iter().flat_map(|window| &window.other_groups);
        let trained = Vec::from_iter(trained.filter_map(|name| by_name(name)));
        let is_group = |index: usize| hint(index) == Hint::Group || trained.contains(&index);
        let others = spare().filter(|&index| Some(index) != group && is_group(index));
        let is_time = |&index: &usize| {
            table.columns[index].declared == Declared::Times
                || matches!(hint(index), Hint::Time | Hint::Date)
        };
        let time =
            time.or_else(|| by_name(&self.training_time()?.name)).or_else(|| spare().find(is_time));
        let time = self.given_time.or(time.filter(|index| !ignored.contains(index)));
        Places { groups: group.into_iter().chain(others).collect(), time, inputs, target }
    }

    fn by_name(&self) -> Result<Places> {
        let names = || self.schema.columns.iter().map(|column| &column.name);
        // LightGBM writes each space in a name as an underscore.
        let joined: Vec<String> = self.table.names.iter().map(|it| it.replace(' ', "_")).collect();
        let joined = Lookup::new(&joined);
        let find = |name: &String| self.lookup.find(name).or_else(|| joined.find(name));
        let inputs: Option<Vec<usize>> = names().map(find).collect();
        let inputs = inputs.ok_or_else(|| {
            let absent = listed_quoted(names().filter(|name| find(name).is_none()), 8);
            let present = listed_quoted(&self.table.names, 20);
            error!(UnknownColumn,
                (self.table.source()) " has no column {absent}, which the model needs; "
                "its columns are {present}. " [Features] " lists the model's inputs in its order"
            )
        })?;
        let target = self.given_target.or_else(|| self.target_by_name(&inputs));
        Ok(self.places(inputs, target, None, None))
    }

    /// The column that has the target's name. An imported model or an anomaly detector may not know that
    /// name, and then takes the one column that is named as a target.
    fn target_by_name(&self, inputs: &[usize]) -> Option<usize> {
        let spare = |name: &str| self.lookup.find(name).filter(|index| !inputs.contains(index));
        let name = self.schema.target.name.as_str();
        let detects = self.schema.detects_anomalies();
        let is_made_up =
            (self.schema.table_columns == 0 || detects) && TARGET_NAMES.contains(&name);
        let usual = TARGET_NAMES.into_iter().chain(detects.then_some("anomaly"));
        let usual: Vec<usize> = usual.filter_map(spare).collect();
        spare(name).or_else(|| (is_made_up && usual.len() == 1).then(|| usual[0]))
    }

    /// The places, if the `kept` columns are as many as the training table's, with or without its
    /// target.
    fn as_in_training(&self, kept: &[usize]) -> Result<Option<Places>> {
        let schema = self.schema;
        let target_position = schema.target.position;
        let target = kept.get(target_position).copied();
        let with_target = kept.len() == schema.table_columns
            && target.is_some()
            && self.given_target.is_none_or(|given| Some(given) == target);
        let without_target = kept.len() + 1 == schema.table_columns && self.given_target.is_none();
        if !self.options.features.is_empty() || !with_target && !without_target {
            return Ok(None);
        }
        let target = target.filter(|_| with_target);
        if let (Some(target), None) = (target, self.given_target) {
            self.check_holds_classes(target)?;
        }
        let place = |position: usize| {
            kept[position - usize::from(without_target && position > target_position)]
        };
        let inputs = schema.columns.iter().map(|column| place(column.position)).collect();
        let group = self.training_group().map(|group| place(group.position));
        let time = self.training_time().map(|time| place(time.position));
        Ok(Some(self.places(inputs, target, group, time)))
    }

    /// Refuses a target of numbers none of which is a class. Words may only be misspelled classes.
    fn check_holds_classes(&self, index: usize) -> Result<()> {
        let TargetKind::Classes(classes) = &self.schema.target.kind else { return Ok(()) };
        if self.schema.detects_anomalies() {
            return Ok(());
        }
        let column = &self.table.columns[index];
        let spellings = Spellings::of(column);
        let (codes, unknown) = spellings.codes(classes, &Missing::default());
        if column.words.is_empty()
            && unknown.iter().any(|(number, _)| *number != "0")
            && codes.iter().all(|&code| code == MISSING)
        {
            let number = index + 1;
            return Err(error!(Data,
                (self.table.source()) ": by position, column {number} is the target, but it holds none "
                "of the model's classes (" (listed_quoted(classes, 5)) "); name the inputs with "
                [Features] ", or confirm it with " [Target]
            ));
        }
        Ok(())
    }

    /// Takes the columns that are neither the target nor the group as the inputs, in their order.
    fn in_order(&self, mut inputs: Vec<usize>, remarks: &mut Vec<Remark>) -> Result<Places> {
        let table = self.table;
        let wanted = self.schema.columns.len();
        if !self.options.features.is_empty() {
            inputs = table.find_all(&self.options.features)?;
        }
        inputs.retain(|&index| Some(index) != self.given_target && Some(index) != self.given_time);
        if self.schema.window.is_some() && self.options.features.is_empty() {
            // A log's group and time are no channels, unless the model needs that many.
            let Places { groups, time, .. } = self.places(Vec::new(), None, None, None);
            for other in groups.into_iter().chain(time) {
                if inputs.len() > wanted {
                    inputs.retain(|&index| index != other);
                }
            }
        }
        let usual = default_target(&table.names);
        let mut target = self.given_target.or((!inputs.contains(&usual)).then_some(usual));
        if target.is_none() && inputs.len() == wanted + 1 && self.could_be_target(usual) {
            remarks.push(Remark::TargetByPosition { column: table.names[usual].clone() });
            inputs.retain(|&index| index != usual);
            target = Some(usual);
        }
        if inputs.len() != wanted {
            return Err(error!(Data,
                (table.source()) " has " (counted(table.names.len(), "column")) ", but the model takes "
                (counted(wanted, "input")) " by position; name the others with " [Target] " and "
                [Ignore] ", or the inputs with " [Features]
            ));
        }
        Ok(self.places(inputs, target, None, None))
    }

    /// A target has a value for each class, and perhaps one more for missing.
    fn could_be_target(&self, index: usize) -> bool {
        match &self.schema.target.kind {
            TargetKind::Classes(classes) => {
                Spellings::of(&self.table.columns[index]).group_count() <= classes.len() + 1
            }
            TargetKind::Value => true,
        }
    }
}
