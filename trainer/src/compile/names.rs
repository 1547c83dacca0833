//! Writes a schema's names, and the facts that only the host needs, into a model file, and reads
//! them back.

use infer::Model;
use infer::tools::{FeaturePlan, TriggerRecord, Window};

use super::decode::damaged;
use super::encoded;
use crate::model::{
    Column, Feature, MissingValues, Novelty, Schema, Target, TargetKind, Task, TimeColumn,
    Windowing,
};
use crate::support::error::Result;
use crate::support::limits;

/// Any number of these follow the names, where a device does not look. A new kind goes last.
#[derive(serde::Serialize, serde::Deserialize)]
enum Fact {
    Rate(f32),
    Time(TimeColumn),
    Ranges(Vec<Option<[f32; 2]>>),
    MissingSpellings(Vec<String>),
    Scales(Vec<f64>),
    OtherGroups(Vec<String>),
    Normal(Vec<String>),
    Positive(usize),
}

fn facts(schema: &Schema) -> impl Iterator<Item = Fact> {
    let window = schema.window.as_ref();
    let rate = window.and_then(|window| window.rate).map(Fact::Rate);
    let time = window.and_then(|window| window.time.clone()).map(Fact::Time);
    let ranges =
        schema.ranges.iter().any(Option::is_some).then(|| Fact::Ranges(schema.ranges.clone()));
    let missing = schema.missing.spellings.clone().map(Fact::MissingSpellings);
    let scales = (!schema.scales.is_empty()).then(|| Fact::Scales(schema.scales.clone()));
    let groups = window.map(|window| window.other_groups.clone()).filter(|it| !it.is_empty());
    let normal = match &schema.novelty {
        Some(Novelty::Anomaly { normal }) if !normal.is_empty() => {
            Some(Fact::Normal(normal.clone()))
        }
        Some(Novelty::Anomaly { .. } | Novelty::Unknown) | None => None,
    };
    let positive = schema.positive.map(Fact::Positive);
    [rate, time, ranges, missing, scales, groups.map(Fact::OtherGroups), normal, positive]
        .into_iter()
        .flatten()
}

/// Reads up to the first fact that this release does not know.
fn read_facts(section: &[u8], schema: &mut Schema) {
    let mut rest =
        postcard::take_from_bytes::<infer::Names>(section).map_or(&[][..], |(_, rest)| rest);
    while let Ok((fact, after)) = postcard::take_from_bytes(rest) {
        rest = after;
        match (fact, &mut schema.window) {
            (Fact::Rate(rate), Some(window)) => window.rate = Some(rate),
            (Fact::Time(time), Some(window)) => window.time = Some(time),
            (Fact::OtherGroups(names), Some(window)) => window.other_groups = names,
            (Fact::Rate(_) | Fact::Time(_) | Fact::OtherGroups(_), None) => {}
            (Fact::Normal(labels), _) => {
                if let Some(Novelty::Anomaly { normal }) = &mut schema.novelty {
                    *normal = labels;
                }
            }
            (Fact::Positive(class), _) => schema.positive = Some(class),
            (Fact::Scales(scales), _) => schema.scales = scales,
            (Fact::Ranges(ranges), _) => schema.ranges = ranges,
            (Fact::MissingSpellings(words), _) => schema.missing.spellings = Some(words),
        }
    }
}

pub(super) fn write(schema: &Schema) -> Vec<u8> {
    if !schema.named {
        return Vec::new();
    }
    let labels = |labels: &[String]| labels.iter().flat_map(encoded).collect::<Vec<u8>>();
    let input = |column: &Column| {
        encoded(&infer::Column::new(&column.name, column.position as u32, &labels(&column.labels)))
    };
    let inputs: Vec<u8> = schema.columns.iter().flat_map(input).collect();
    let classes = labels(schema.classes());
    let target = infer::Column::new(&schema.target.name, schema.target.position as u32, &classes);
    let group = schema.window.as_ref().and_then(|window| window.group.as_ref());
    let group = group.map(|group| infer::Column::new(&group.name, group.position as u32, &[]));
    let mut section =
        encoded(&infer::Names::new(schema.table_columns as u32, target, group, &inputs));
    section.extend(facts(schema).flat_map(|fact| encoded(&fact)));
    section
}

fn windowing(window: Window, trigger: &[u8]) -> Windowing {
    let mut windowing = Windowing {
        length: window.length as usize,
        hop: window.hop as usize,
        vote: window.vote,
        group: None,
        other_groups: Vec::new(),
        rate: None,
        time: None,
        features: window.features().map(Feature::Basic).collect(),
        peers: Vec::new(),
        trigger: TriggerRecord::of(trigger),
    };
    if let Some(plan) = FeaturePlan::of(window.plan) {
        windowing.read_plan(plan);
    }
    windowing
}

/// The schema of a model without its names.
fn unnamed(model: &Model) -> Schema {
    let (kind, novelty) = match (model.classes(), model.threshold()) {
        (0, _) => (TargetKind::Value, None),
        (1, Some(_)) => {
            let normal = TargetKind::Classes(vec![Novelty::NORMAL.to_owned()]);
            (normal, Some(Novelty::Anomaly { normal: Vec::new() }))
        }
        (classes, threshold) => {
            (TargetKind::numbered_classes(classes), threshold.map(|_| Novelty::Unknown))
        }
    };
    let window = model.window().map(|window| windowing(window, model.file().trigger));
    let markers = model.file().markers().as_chunks().0.iter().map(|&key| i32::from_le_bytes(key));
    let missing = MissingValues { markers: markers.collect(), spellings: None };
    Schema { window, missing, ..Schema::unnamed(model.input_type(), model.inputs(), kind) }
        .with_novelty(novelty)
}

/// Whether a trigger is one that generated source can have.
fn trigger_holds(schema: &Schema) -> bool {
    schema.window.as_ref().is_some_and(|window| {
        window.trigger.is_some_and(|it| {
            it.settings.shift < 16 && usize::from(it.background) < schema.scores()
        }) && schema.task() == Task::Classify
            && window.vote == 1
            && window.shape_features().next().is_some()
            && window.watched().next().is_some()
            && window.watched_channels().all(|channel| channel < schema.columns.len())
    })
}

pub(super) fn read(model: &Model) -> Result<Schema> {
    let mut schema = unnamed(model);
    let plans = schema.window.as_ref().zip(model.window());
    if plans.is_some_and(|(ours, stored)| ours.plan() != stored.plan) {
        return Err(damaged("its window's signals are not those that its features need"));
    }
    if model.file().distances.is_empty() != schema.novelty.is_none() {
        return Err(damaged("its regions are not whole"));
    }
    if !model.file().trigger.is_empty() && !trigger_holds(&schema) {
        return Err(damaged("its trigger does not suit its window"));
    }
    if model.file().names.is_empty() {
        return Ok(schema);
    }
    let mismatch = || damaged("its names do not match its inputs and classes");
    let names = model.names().ok_or_else(mismatch)?;
    let column = |column: infer::Column| Column {
        name: column.name.to_owned(),
        position: column.position as usize,
        labels: column.labels().map(str::to_owned).collect(),
    };
    let Column { name, position, labels: classes } = column(names.target);
    schema.columns = names.inputs().map(column).collect();
    if schema.columns.len() != model.inputs() || classes.len() != schema.classes().len() {
        return Err(mismatch());
    }
    let kind = match schema.target.kind {
        TargetKind::Classes(_) => TargetKind::Classes(classes),
        TargetKind::Value => TargetKind::Value,
    };
    schema.target = Target { name, position, kind };
    schema.named = true;
    schema.table_columns = names.table_columns as usize;
    if let Some(window) = &mut schema.window {
        window.group = names.group.map(column);
    }
    read_facts(model.file().names, &mut schema);
    if is_consistent(&schema) { Ok(schema) } else { Err(mismatch()) }
}

/// Whether every column lies within the training table, and has no more categories than it may.
fn is_consistent(schema: &Schema) -> bool {
    let group = schema.window.as_ref().and_then(|window| window.group.as_ref());
    let is_placed = |column: &Column| {
        column.position < schema.table_columns && column.position != schema.target.position
    };
    let places_hold = schema.table_columns == 0
        || schema.target.position < schema.table_columns
            && schema.columns.iter().chain(group).all(is_placed);
    let most_labels = if schema.window.is_some() { 0 } else { limits::CATEGORIES.most };
    let facts_hold = [0, schema.columns.len()].contains(&schema.ranges.len())
        && [0, schema.columns.len()].contains(&schema.scales.len())
        && schema.positive.is_none_or(|class| class < schema.scores() && schema.scores() > 1)
        && schema.scales.iter().all(|&scale| scale.is_finite() && scale > 0.0)
        && schema.window.iter().all(|window| {
            window.rate.is_none_or(|rate| rate.is_finite() && rate > 0.0)
                && window.time.iter().all(|time| {
                    time.position < schema.table_columns && time.position != schema.target.position
                })
        });
    places_hold
        && facts_hold
        && schema.columns.iter().all(|column| column.labels.len() <= most_labels)
}
