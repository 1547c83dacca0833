//! Finds a model's columns in a table: by name where both have names, and else by position.

use crate::dataset::DataOptions;
use crate::dataset::guess::names_a_group;
use crate::dataset::labels::{Missing, Spellings};
use crate::model::key::MISSING;
use crate::model::{Column, Schema, TargetKind};
use crate::support::error::{Result, error};
use crate::support::names::{self, Lookup};
use crate::support::remark::Remark;
use crate::support::text::{counted, listed_quoted};
use crate::table::{Table, default_target};

/// Where a model's columns are in a table.
pub(super) struct Places {
    pub inputs: Vec<usize>,
    pub target: Option<usize>,
    pub group: Option<usize>,
}

struct Matcher<'a> {
    schema: &'a Schema,
    table: &'a Table,
    options: &'a DataOptions,
    lookup: Lookup,
    given_target: Option<usize>,
    given_group: Option<usize>,
}

pub(super) fn find(
    schema: &Schema,
    table: &Table,
    options: &DataOptions,
    remarks: &mut Vec<Remark>,
) -> Result<Places> {
    let given = |name: &Option<String>| name.as_ref().map(|name| table.find(name)).transpose();
    let matcher = Matcher {
        schema,
        table,
        options,
        lookup: Lookup::new(&table.names),
        given_target: given(&options.target)?,
        given_group: given(&options.group)?,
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

    fn group_by_name(&self) -> Option<usize> {
        self.given_group
            .or_else(|| self.lookup.find(&self.training_group()?.name))
            .or_else(|| self.table.names.iter().position(|name| names_a_group(name)))
    }

    fn by_name(&self) -> Result<Places> {
        let names = || self.schema.columns.iter().map(|column| &column.name);
        let inputs: Option<Vec<usize>> = names().map(|name| self.lookup.find(name)).collect();
        let inputs = inputs.ok_or_else(|| {
            let absent = listed_quoted(names().filter(|name| self.lookup.find(name).is_none()), 8);
            let present = listed_quoted(&self.table.names, 20);
            error!(UnknownColumn,
                (self.table.source()) " has no column {absent}, which the model needs; "
                "its columns are {present}. " [Features] " lists the model's inputs in its order"
            )
        })?;
        let file_labels = self.options.read.label_from_filename.then(|| self.table.names.len() - 1);
        let by_name = || self.lookup.find(&self.schema.target.name);
        Ok(Places {
            target: self.given_target.or(file_labels).or_else(by_name),
            group: self.group_by_name().filter(|index| !inputs.contains(index)),
            inputs,
        })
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
        let place = |column: &Column| {
            kept[column.position - usize::from(without_target && column.position > target_position)]
        };
        Ok(Some(Places {
            inputs: schema.columns.iter().map(place).collect(),
            target,
            group: self.given_group.or(self.training_group().map(place)),
        }))
    }

    /// Refuses a target of numbers none of which is a class. Words may only be misspelled classes.
    fn check_holds_classes(&self, index: usize) -> Result<()> {
        let TargetKind::Classes(classes) = &self.schema.target.kind else { return Ok(()) };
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
        let group = self.group_by_name().filter(|_| self.schema.window.is_some());
        if !self.options.features.is_empty() {
            inputs = table.find_all(&self.options.features)?;
        }
        inputs.retain(|&index| Some(index) != self.given_target && Some(index) != group);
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
        Ok(Places { inputs, target, group })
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
