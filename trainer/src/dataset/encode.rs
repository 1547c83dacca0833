//! Carries out a [`Plan`]: turns a table's cells into the keys that the device will see.

use std::path::Path;

use infer::InputType;
use rayon::prelude::*;

use super::cutter::Cutter;
use super::labels::{LabelRules, Spellings};
use super::log::{Log, Outline};
use super::numbers::{NumberKind, Numbers};
use super::origins::Origins;
use super::subjects::Subjects;
use super::timing::{self, Timing};
use super::{
    DataOptions, Dataset, Encoding, Plan, TargetValues, WindowOptions, check_strays, like, normal,
};
use crate::model::{
    Column, MissingValues, Novelty, Schema, Target, TargetKind, Task, TimeColumn, scale,
};
use crate::support::error::{Result, error};
use crate::support::limits::{self, Limit};
use crate::support::message::{Message, message};
use crate::support::remark::Remark;
use crate::support::text::{printable, quoted};
use crate::table::reading::quantity;
use crate::table::{Cell, Declared, MOST_NUMBERED_CLASSES, Table};

struct Encoder<'a> {
    table: Table,
    plan: &'a Plan,
    options: &'a DataOptions,
    missing: &'a MissingValues,
    /// Each input's, or none.
    scales: &'a [f64],
    remarks: Vec<Remark>,
}

pub(super) fn encode(mut table: Table, plan: Plan, options: &DataOptions) -> Result<Dataset> {
    options.check_split_at_labels(options.window.is_some())?;
    if !options.normal.is_empty() && !options.anomalies {
        return Err(
            error!(Usage, [Normal] " names the class that " [Task = "anomaly"] " learns from"),
        );
    }
    let remarks = std::mem::take(&mut table.remarks);
    let has_numbers = plan.inputs.iter().any(|&(_, encoding)| encoding != Encoding::Category);
    let numbers = if has_numbers { options.read.missing_numbers() } else { Vec::new() };
    let missing = MissingValues::new(options.read.missing.clone(), &numbers, options.input);
    let is_number = Vec::from_iter(plan.inputs.iter().map(|input| input.1 == Encoding::Number));
    let scales = scale::of_inputs(&options.scales, &is_number, |name| {
        let index = table.find(name)?;
        Ok(plan.inputs.iter().position(|input| input.0 == index))
    })?;
    let are_samples = table.columns.iter().any(|column| column.declared == Declared::Signal);

    let mut encoder =
        Encoder { table, plan: &plan, options, missing: &missing, scales: &scales, remarks };
    let (target, target_values) = encoder.target()?;
    let group_column = plan.groups.first().copied();
    let mut origins = Origins::of(&encoder.table, plan.split, group_column);
    // Encoding frees the inputs' cells, and a group or the time may be an input too.
    let outline = options.window.as_ref().map(|window| encoder.outline(window)).transpose()?;
    let (columns, keys) = encoder.inputs()?;
    let Encoder { table, remarks, .. } = encoder;
    check_strays(&table, &columns)?;

    let novelty = options.anomalies.then(|| Novelty::Anomaly { normal: options.normal.clone() });
    let schema = Schema {
        input: options.input,
        columns,
        target,
        table_columns: table.names.len(),
        named: true,
        ranges: Vec::new(),
        scales,
        missing,
        window: None,
        novelty,
        positive: None,
    };
    let class_weights = class_weights(&schema, &options.class_weights)?;
    let mut data = Dataset {
        files: table.paths().map(Path::to_owned).collect(),
        split_at_labels: options.split_at_labels,
        plan: Some(plan),
        class_weights,
        remarks,
        ..Dataset::new(schema, keys, target_values)
    };
    data.replace_markers();
    if !options.window.as_ref().is_some_and(|window| window.events) {
        data.remark_on_unlabelled();
    }
    data.weigh_rows(options)?;
    data.ranges = data.measure_ranges();
    data.lost_rows = table.lost_rows().collect();
    data.remarks.extend(origins.find_copied_files(&data));
    if let Some((window, outline)) = options.window.as_ref().zip(outline) {
        return Log::new(data, outline, origins, window, &table)?.windows_as_given(window);
    }
    data.remarks.extend(are_samples.then_some(Remark::SamplesWithoutWindow));
    let rows = data.drop_unlabelled();
    origins.relate(&mut data, &rows, None);
    Ok(data)
}

/// Each class's weight, or none if none is `given`.
fn class_weights(schema: &Schema, given: &[(String, f32)]) -> Result<Vec<f32>> {
    if !given.is_empty() && (schema.task() == Task::Regress || schema.detects_anomalies()) {
        return Err(error!(Usage, [ClassWeight] " is for a classifier; leave it out"));
    }
    let mut weights = vec![1.0; if given.is_empty() { 0 } else { schema.classes().len() }];
    for (name, weight) in given {
        if !(1e-6..=1e6).contains(weight) {
            return Err(error!(Usage, [ClassWeight] " takes weights from 0.000001 to 1000000"));
        }
        weights[schema.find_class(name, message!([ClassWeight]))?] = *weight;
    }
    Ok(weights)
}

impl<'a> Encoder<'a> {
    /// What a log's files, groups and time stamps say.
    fn outline(&mut self, options: &WindowOptions) -> Result<Outline> {
        let table = &self.table;
        let clock = self.plan.clock;
        let timing = Timing::of(table, clock, &mut Vec::new());
        let known_unit = timing::known_unit(table, clock);
        let (unit, rate) = match options.rate {
            Some(rate) => {
                (timing.period().map(|period| 1.0 / (period * f64::from(rate))), Some(rate))
            }
            None => {
                let unit = known_unit.or(timing.likely_unit());
                (unit, timing::common_rate(timing.rates(table, unit))?)
            }
        };
        let rate = self.options.like.as_ref().map_or(Ok(rate), |it| like::rate(it, rate))?;
        let time = clock.map(|position| TimeColumn {
            name: table.names[position].clone(),
            position,
            unit,
        });
        if let (Some(time), Some(seconds), Some(rate), None, None) =
            (&time, unit, rate, known_unit, options.rate)
        {
            self.remarks.push(Remark::TimeUnitGuessed { column: time.name.clone(), seconds, rate });
        }
        let labels = self.options.split_at_labels.then_some(self.plan.target);
        let seams = Cutter::default().seams(table, &self.plan.groups, labels, &timing);
        self.remarks.extend(seams.remark_on_jumps(table, &timing));
        let backward = timing.remark_on_order(table);
        let runs_backward = backward.is_some();
        self.remarks.extend(backward);
        let groups = &self.plan.groups;
        Ok(Outline {
            seams,
            runs_backward,
            rate,
            time,
            group: groups.first().map(|&index| self.column(index, Vec::new())),
            other_groups: groups.iter().skip(1).map(|&index| table.names[index].clone()).collect(),
            subjects: Subjects::of(table, groups.first().copied()),
        })
    }

    fn column(&self, position: usize, labels: Vec<String>) -> Column {
        Column { name: self.table.names[position].clone(), position, labels }
    }

    /// A column's labels in order, and each row's place among them.
    fn labels(
        &mut self,
        index: usize,
        rules: &LabelRules,
        limit: Limit,
        advice: Message,
    ) -> Result<(Vec<String>, Vec<i32>)> {
        let name = &self.table.names[index];
        let spellings = Spellings::of(&self.table.columns[index]);
        let (labels, remark) = spellings.labels(name, rules);
        limit.check(labels.len()).map_err(|error| {
            error
                .at(format_args!("{}, column {}", self.table.source(), quoted(name)))
                .advise(advice)
        })?;
        self.remarks.extend(remark);
        self.remarks.extend(spellings.words_taken_as_missing(&rules.missing).map(
            |(word, cells)| Remark::WordIsMissing {
                column: name.clone(),
                word: word.to_owned(),
                cells,
            },
        ));
        let (codes, _) = spellings.codes(&labels, &rules.missing);
        Ok((labels, codes))
    }

    fn earlier_classifier(&self) -> Option<&'a Schema> {
        self.options.like.as_ref().filter(|earlier| earlier.task() == Task::Classify)
    }

    fn target(&mut self) -> Result<(Target, TargetValues)> {
        let plan = self.plan;
        let (kind, values) = match plan.task {
            Task::Regress => {
                let advice = message!(". If they are classes, pass "[Task = "classify"]);
                let numbers = Numbers::of(&self.table, plan.target);
                let values = numbers.targets(&plan.target_rules.missing, advice)?;
                (TargetKind::Value, TargetValues::Values(values))
            }
            Task::Classify if self.options.anomalies => {
                let missing = &plan.target_rules.missing;
                (
                    normal::classes(),
                    normal::targets(&self.table, plan.target, &self.options.normal, missing, true)?,
                )
            }
            Task::Classify if let Some(earlier) = self.earlier_classifier() => {
                let missing = &plan.target_rules.missing;
                let (classes, codes, remark) =
                    like::classes(earlier, &self.table, plan.target, missing)?;
                self.remarks.extend(remark);
                (TargetKind::Classes(classes), TargetValues::of_codes(codes))
            }
            Task::Classify => {
                let advice = message!("check " [Target] ", or pass " [Task = "regress"]);
                let (classes, codes) =
                    self.labels(plan.target, &plan.target_rules, limits::CLASSES, advice)?;
                self.check_guessed_classes(classes.len())?;
                (TargetKind::Classes(classes), TargetValues::of_codes(codes))
            }
        };
        let name = self.table.names[plan.target].clone();
        Ok((Target { name, position: plan.target, kind }, values))
    }

    /// A column that differs in most rows is only classified if the user says so.
    fn check_guessed_classes(&self, classes: usize) -> Result<()> {
        let guessed = self.options.target.is_none() && self.options.task.is_none();
        if guessed && classes > MOST_NUMBERED_CLASSES && classes * 2 > self.table.rows {
            return Err(error!(Data,
                (self.table.source()) ": column " (quoted(&self.table.names[self.plan.target]))
                " differs in most rows, so it is hardly the class to predict; "
                "name the right column with " [Target]
            ));
        }
        Ok(())
    }

    /// Each input's description and keys.
    fn inputs(&mut self) -> Result<(Vec<Column>, Vec<Vec<i32>>)> {
        let plan = self.plan;
        let numeric = self.numeric_inputs();
        let input = |(&(index, _), numeric): (&(usize, Encoding), Option<Result<Vec<i32>>>)| {
            match numeric {
                Some(keys) => Ok((self.column(index, Vec::new()), keys?)),
                None => self.categories(index),
            }
        };
        plan.inputs.iter().zip(numeric).map(input).collect()
    }

    /// The keys of each input that is not categorical. They are made in parallel, and each column's
    /// cells are freed on the way, so that the table is never held twice.
    fn numeric_inputs(&mut self) -> Vec<Option<Result<Vec<i32>>>> {
        let mut jobs = Vec::new();
        for (input, &(index, encoding)) in self.plan.inputs.iter().enumerate() {
            let column = self.table.names[index].clone();
            let cells = &mut self.table.columns[index];
            let cells = (encoding != Encoding::Category).then(|| std::mem::take(cells));
            if self.options.input == InputType::F32 && cells.as_ref().is_some_and(|c| c.needs_i32())
            {
                self.remarks.push(Remark::NeedsI32 { column: column.clone() });
            }
            self.remarks.extend(
                (encoding == Encoding::Seconds).then_some(Remark::DatesAsSeconds { column }),
            );
            let scale = self.scales.get(input).copied();
            let kind =
                NumberKind { input: self.options.input, markers: &self.missing.markers, scale };
            jobs.push((index, encoding, kind, cells));
        }
        let encode = |(index, encoding, kind, cells): (usize, Encoding, NumberKind, Option<_>)| {
            let numbers = Numbers { table: &self.table, index, column: &cells? };
            Some(match encoding {
                Encoding::Seconds => numbers.keys_of_seconds(kind, &self.plan.input_rules.missing),
                Encoding::Number | Encoding::Category => self.numbers(&numbers, kind),
            })
        };
        jobs.into_par_iter().map(encode).collect()
    }

    fn numbers(&self, numbers: &Numbers, kind: NumberKind) -> Result<Vec<i32>> {
        let name = printable(&self.table.names[numbers.index]);
        let advice = message!(
            ". " [Categorical = name] " takes every value as a category, and " [Ignore = name]
            " leaves the column out"
        );
        numbers.keys(numbers.values(&self.plan.input_rules.missing, advice)?, kind)
    }

    fn categories(&mut self, index: usize) -> Result<(Column, Vec<i32>)> {
        let name = quoted(&self.table.names[index]);
        if self.options.window.is_some() {
            return Err(error!(Data,
                "column {name} holds categories, but a window's channels must be numbers; "
                "take it out of " [Features]
            ));
        }
        let place = self.plan.inputs.iter().position(|input| input.0 == index);
        if let Some((earlier, place)) = self.options.like.as_ref().zip(place) {
            let earlier = &earlier.columns[place];
            let spellings = Spellings::of(&self.table.columns[index]);
            let (codes, remark) =
                like::category_codes(earlier, &spellings, &self.plan.input_rules.missing);
            self.remarks.extend(remark);
            return Ok((self.column(index, earlier.labels.clone()), codes));
        }
        let advice = message!("leave it out with "[Ignore]);
        let (labels, codes) =
            self.labels(index, &self.plan.input_rules, limits::CATEGORIES, advice)?;
        self.remarks.extend(self.remark_on_numbers(index, &labels));
        let most = match self.options.input {
            InputType::U8 => 255,
            InputType::I16 => 32_768,
            InputType::F32 | InputType::I32 => usize::MAX,
        };
        let count = labels.len();
        if count > most {
            return Err(error!(Limit { most },
                "column {name} has {count} categories, more than " [Input = self.options.input.name()]
                " can number; use a wider type"
            ));
        }
        Ok((self.column(index, labels), codes))
    }

    /// Says so if a column of categories is mostly numbers, unless the user or the file asked for that.
    fn remark_on_numbers(&self, index: usize, labels: &[String]) -> Option<Remark> {
        let column = &self.table.columns[index];
        let asked = self
            .table
            .find_all(&self.options.categorical)
            .is_ok_and(|given| given.contains(&index));
        let numbers =
            labels.iter().filter(|label| quantity(label, column.decimal).is_some()).count();
        let has_numbers = numbers * 2 >= labels.len()
            || column.iter().any(|cell| matches!(cell, Cell::Number(_)));
        let words = labels.iter().filter(|label| label.parse::<f64>().is_err()).cloned().collect();
        let name = self.table.names[index].clone();
        (has_numbers && !asked && column.declared != Declared::Categories)
            .then_some(Remark::NumbersAsCategories { column: name, words })
    }
}
