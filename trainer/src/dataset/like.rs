//! Makes rows to learn from as an earlier model took them, so that a new model can replace that one.

use super::bind::{self, Places};
use super::guess::{Encoding, Plan, Reason};
use super::labels::{Missing, Spellings};
use super::{DataOptions, Dataset, WindowOptions, timing};
use crate::model::{Column, InputScale, Novelty, Schema};
use crate::support::error::{Result, error};
use crate::support::names::made_up_name;
use crate::support::remark::Remark;
use crate::support::text::{hertz, listed_quoted, quoted};
use crate::table::Table;

impl DataOptions {
    /// These options, with what they leave open taken from the earlier model. That does not cover the columns.
    pub(super) fn filled_from(&self, earlier: &Schema) -> Self {
        let mut options = self.clone();
        options.read.missing = options.read.missing.or_else(|| earlier.missing.spellings.clone());
        if options.input == Default::default() {
            options.input = earlier.input;
        }
        if let Some(Novelty::Anomaly { normal }) = &earlier.novelty {
            options.anomalies = true;
            if options.normal.is_empty() {
                options.normal.clone_from(normal);
            }
        }
        options.task = options.task.or(Some(earlier.task()));
        let Some(window) = &earlier.window else { return options };
        let automatic = WindowOptions { is_automatic: true, ..WindowOptions::default() };
        let mut own = options.window.take().unwrap_or(automatic);
        if std::mem::take(&mut own.is_automatic) {
            own.length = window.length;
        }
        match window.background() {
            Some(class) => {
                own.events = true;
                own.background = own.background.or_else(|| Some(earlier.classes()[class].clone()));
            }
            None => {
                own.hop = own.hop.or(Some(window.hop));
                own.vote = own.vote.or(Some(window.vote));
            }
        }
        Self { window: Some(own), ..options }
    }
}

/// The plan that gives a table's columns the roles that they had, and the options to carry it out with.
pub(super) fn plan(
    earlier: &Schema,
    table: &mut Table,
    options: &DataOptions,
) -> Result<(Plan, DataOptions)> {
    let Places { inputs, target, groups, time } =
        bind::places::find(earlier, table, options, &mut Vec::new())?;
    // Columns that were matched by their places take the earlier names, which the fingerprint covers.
    let is_unnamed = |column: &Column| column.name == made_up_name(column.position);
    if !table.named || options.features.is_empty() || earlier.columns.iter().all(is_unnamed) {
        for (&index, column) in inputs.iter().zip(&earlier.columns) {
            table.names[index].clone_from(&column.name);
        }
    }
    let mut options = options.clone();
    if let Some(index) = target.filter(|_| !options.takes_all_as_normal()) {
        table.names[index].clone_from(&earlier.target.name);
        options.target = table.path_classes.is_none().then(|| earlier.target.name.clone());
    } else if !options.anomalies {
        return Err(error!(UnknownColumn,
            (table.source()) " has no column " (quoted(&earlier.target.name)) ", which the model of " [Like]
            " predicts; " [Target] " names it"
        ));
    }
    let name = |index: usize| table.names[index].clone();
    options.features = inputs.iter().copied().map(name).collect();
    if options.scales.is_empty() {
        let scaled =
            earlier.columns.iter().zip(&earlier.scales).filter(|it| it.0.labels.is_empty());
        let scale =
            |(it, &factor): (&Column, _)| InputScale { column: Some(it.name.clone()), factor };
        options.scales = scaled.map(scale).collect();
    }
    let [group, time] = [groups.first().copied(), time].map(|index| index.map(name));
    if options.anomalies {
        options = options.for_anomalies(table)?;
    }
    let mut plan = Plan::guess(table, &options)?;
    // The user once named these, if they cannot be guessed.
    let window = earlier.window.as_ref();
    let group =
        group.filter(|_| plan.groups.is_empty() && window.is_some_and(|it| it.group.is_some()));
    let time = time.filter(|_| plan.clock.is_none() && window.is_some_and(|it| it.time.is_some()));
    if group.is_some() || time.is_some() {
        options.group = options.group.or(group);
        options.time = options.time.or(time);
        plan = Plan::guess(table, &options)?;
    }
    for column in plan.columns.iter_mut().filter(|it| it.reason == Reason::NotListed) {
        column.reason = Reason::NotInEarlierModel;
    }
    for ((_, encoding), column) in plan.inputs.iter_mut().zip(&earlier.columns) {
        *encoding = match *encoding {
            _ if !column.labels.is_empty() => Encoding::Category,
            Encoding::Seconds => Encoding::Seconds,
            Encoding::Number | Encoding::Category => Encoding::Number,
        };
    }
    Ok((plan, options))
}

/// Each row's code among an input's earlier categories. Firmware has no code for a new one, so that is missing.
pub(super) fn category_codes(
    earlier: &Column,
    spellings: &Spellings,
    missing: &Missing,
) -> (Vec<i32>, Option<Remark>) {
    let (codes, new) = spellings.codes(&earlier.labels, missing);
    (codes, bind::remark_on_unseen(earlier, &new))
}

/// The earlier classes, and each row's number among them.
pub(super) fn classes(
    earlier: &Schema,
    table: &Table,
    index: usize,
    missing: &Missing,
) -> Result<(Vec<String>, Vec<i32>, Option<Remark>)> {
    let classes = earlier.classes()[..earlier.scores()].to_vec();
    let spellings = Spellings::of(&table.columns[index]);
    let (codes, new) = spellings.codes(&classes, missing);
    if !new.is_empty() {
        return Err(error!(Data,
            (table.source()) " has the class " (listed_quoted(new.iter().map(|it| it.0), 5)) ", but the model of " [Like]
            " has only " (listed_quoted(&classes, 8)) ". Firmware must be built again for a new class; to do that, leave out " [Like]
        ));
    }
    let present = foldhash::HashSet::from_iter(codes.iter().map(|&code| code as usize));
    let is_absent =
        |class: &usize| !present.contains(class) && earlier.background() != Some(*class);
    let absent = Vec::from_iter((0..classes.len()).filter(is_absent).map(|it| classes[it].clone()));
    let remark = (!absent.is_empty()).then_some(Remark::ClassesWithoutRows { classes: absent });
    Ok((classes, codes, remark))
}

/// The rate of a log that is learned from: its own, which must suit the earlier model, or else that model's.
pub(super) fn rate(earlier: &Schema, own: Option<f32>) -> Result<Option<f32>> {
    let rate = earlier.window.as_ref().and_then(|window| window.rate);
    match own.zip(rate) {
        Some((own, rate)) if timing::differ_clearly(own.into(), rate.into()) => Err(error!(Data,
            "the data was sampled at " (hertz(own.into())) ", but the model of " [Like] " at " (hertz(rate.into()))
            "; record at the rate that the firmware samples at"
        )),
        Some(_) | None => Ok(own.or(rate)),
    }
}

impl Dataset {
    /// Whether no row or sample is of this class, which only an earlier model can have brought.
    pub(super) fn lacks_class(&self, class: usize) -> bool {
        let name = &self.schema.classes()[class];
        self.remarks.iter().any(|remark| {
            matches!(remark, Remark::ClassesWithoutRows { classes } if classes.contains(name))
        })
    }
}
