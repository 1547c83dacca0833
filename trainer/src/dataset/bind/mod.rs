//! Reads a table for an existing model, which says what each column is.

mod places;

use std::path::Path;

use super::guess::ColumnStats;
use super::labels::{LabelRules, Missing, Spellings};
use super::numbers::Numbers;
use super::{DataOptions, Dataset, TargetValues, owned};
use crate::model::{Column, Schema, TargetKind};
use crate::support::error::{Result, error};
use crate::support::limits;
use crate::support::message::Message;
use crate::support::names::canonical;
use crate::support::remark::Remark;
use crate::support::text::{listed_quoted, quoted};
use crate::table::date::is_date;
use crate::table::{Expected, Table};

/// What rows are read for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Every row is kept, and the target is not looked at.
    Predict,
    /// The target must be there, and rows without one are left out.
    Score,
    /// As `Predict`, but the target is read if the table has it.
    Draw,
}

/// Encodes a table's columns as a model's schema says.
struct Binder {
    /// Gains any classes that the model has never seen, so that they count as mistakes.
    schema: Schema,
    table: Table,
    missing: Missing,
    remarks: Vec<Remark>,
}

impl Dataset {
    /// Reads files for a model with this schema. Columns are matched by name where both sides
    /// have names, and else by position. Of `options`, the roles matter only to a stripped model.
    pub fn read_for(
        schema: &Schema,
        paths: &[impl AsRef<Path>],
        options: &DataOptions,
        purpose: Purpose,
    ) -> Result<Self> {
        let names = schema.columns.iter().map(|column| &column.name).chain([&schema.target.name]);
        let categories = schema.columns.iter().flat_map(|column| &column.labels);
        let expected = Expected {
            target: Some(options.target.as_ref().unwrap_or(&schema.target.name).clone()),
            names: names.cloned().chain(options.expected().names).collect(),
            labels: categories.chain(schema.classes()).cloned().collect(),
        };
        let table = Table::read_files(&owned(paths), &options.read, &expected)?;
        Self::from_table_for(schema, table, options, purpose)
    }

    /// Like [`read_for`](Self::read_for), for a table in memory.
    pub fn from_table_for(
        schema: &Schema,
        mut table: Table,
        options: &DataOptions,
        purpose: Purpose,
    ) -> Result<Self> {
        let mut remarks = std::mem::take(&mut table.remarks);
        let places = places::find(schema, &table, options, &mut remarks)?;
        let groups = places.group.filter(|_| schema.window.is_some());
        let groups = groups.map(|index| Spellings::of(&table.columns[index]).groups());
        let missing = Missing::new(options.read.missing.as_ref());
        let mut binder = Binder { schema: schema.clone(), table, missing, remarks };
        let target = binder.target(places.target, purpose)?;
        let columns = binder.inputs(&schema.columns, &places.inputs)?;

        let Binder { schema, table, remarks, .. } = binder;
        let mut data = Self { remarks, ..Self::new(schema, columns, target) };
        if data.schema.window.is_some() {
            data.cut_windows(&table.breaks, groups.as_deref())?;
        } else if purpose == Purpose::Score {
            data.drop_unlabelled();
            if data.rows() == 0 {
                return Err(error!(
                    Data,
                    "{}: no row has a target to score against",
                    table.source()
                ));
            }
        }
        Ok(data)
    }
}

impl Binder {
    /// Each input's keys. A column's cells are freed after their last use, so that the table is
    /// never held twice.
    fn inputs(&mut self, inputs: &[Column], places: &[usize]) -> Result<Vec<Vec<i32>>> {
        let mut uses = vec![0; self.table.columns.len()];
        places.iter().for_each(|&index| uses[index] += 1);
        let keys = inputs.iter().zip(places).map(|(input, &index)| {
            let keys = match input.labels.is_empty() {
                true => self.numbers(input, index),
                false => Ok(self.categories(input, index)),
            };
            uses[index] -= 1;
            if uses[index] == 0 {
                self.table.columns[index] = Default::default();
            }
            keys
        });
        keys.collect()
    }

    fn numbers(&mut self, input: &Column, index: usize) -> Result<Vec<i32>> {
        let numbers = Numbers::of(&self.table, index);
        let words = || numbers.column.words.iter().filter(|word| !self.missing.among_numbers(word));
        let holds_dates = words().next().is_some()
            && words().all(|word| is_date(word))
            && ColumnStats::of(numbers.column).numbers == 0;
        if holds_dates {
            self.remarks.push(Remark::DatesAsSeconds { column: input.name.clone() });
            return numbers.keys_of_seconds(self.schema.input);
        }
        let advice = (!self.schema.named)
            .then(|| Message::from(". A model without names takes categories as their codes"));
        numbers.keys(numbers.values(&self.missing, advice.into())?, self.schema.input)
    }

    fn categories(&mut self, input: &Column, index: usize) -> Vec<i32> {
        let spellings = Spellings::of(&self.table.columns[index]);
        let (codes, unknown) = spellings.codes(&input.labels, &self.missing);
        if !unknown.is_empty() {
            self.remarks.push(Remark::UnseenCategories {
                column: input.name.clone(),
                categories: unknown.iter().map(|(word, _)| word.to_string()).collect(),
                cells: unknown.iter().map(|(_, count)| count).sum(),
            });
        }
        codes
    }

    fn target(&mut self, index: Option<usize>, purpose: Purpose) -> Result<TargetValues> {
        let index = match (index, purpose) {
            (Some(index), Purpose::Score | Purpose::Draw) => index,
            (_, Purpose::Predict) | (None, Purpose::Draw) => return Ok(TargetValues::Absent),
            (None, Purpose::Score) => {
                return Err(error!(UnknownColumn,
                    (self.table.source()) " has no column " (quoted(&self.schema.target.name))
                    " to score against; " [Target] " names it"
                ));
            }
        };
        match self.schema.target.kind.clone() {
            TargetKind::Value => Numbers::of(&self.table, index)
                .targets(&self.missing, Message::default())
                .map(TargetValues::Values),
            TargetKind::Classes(known) => {
                let spellings = Spellings::of(&self.table.columns[index]);
                let classes = self.classes(known, &spellings, index)?;
                let (codes, _) = spellings.codes(&classes, &self.missing);
                self.schema.target.kind = TargetKind::Classes(classes);
                Ok(TargetValues::of_codes(codes))
            }
        }
    }

    /// The classes to score with: the model's `known` ones, and any others that the table has.
    fn classes(
        &mut self,
        known: Vec<String>,
        spellings: &Spellings,
        index: usize,
    ) -> Result<Vec<String>> {
        let (_, unknown) = spellings.codes(&known, &self.missing);
        if unknown.is_empty() {
            return Ok(known);
        }
        let name = &self.table.names[index];
        let only_numbered = !self.schema.named
            && self.schema.target.kind == TargetKind::numbered_classes(known.len());
        let rules = LabelRules { missing: self.missing.clone(), ignores_case: false };
        let (in_table, _) = spellings.labels(name, &rules);
        if only_numbered && in_table.len() == known.len() {
            self.remarks.push(Remark::ClassesByOrder { numbers: known, classes: in_table.clone() });
            return Ok(in_table);
        }

        let rows: usize = unknown.iter().map(|(_, count)| count).sum();
        let unseen: Vec<String> = unknown.iter().map(|(word, _)| word.to_string()).collect();
        let letters = |text: &String| canonical(text).replace(|c: char| !c.is_alphanumeric(), "");
        let known_letters: foldhash::HashSet<String> = known.iter().map(letters).collect();
        let misspelled = unseen.iter().any(|class| known_letters.contains(&letters(class)));
        if only_numbered || misspelled || rows * 2 > self.table.rows {
            return Err(error!(
                Data,
                "{}: column {} holds {}, but the model's classes are {}; spell them alike",
                self.table.source(),
                quoted(name),
                listed_quoted(&unseen, 5),
                listed_quoted(&known, 8)
            ));
        }
        limits::CLASSES.check(known.len() + unseen.len())?;
        self.remarks.push(Remark::UnseenClasses { classes: unseen.clone(), rows });
        Ok([known, unseen].concat())
    }
}
