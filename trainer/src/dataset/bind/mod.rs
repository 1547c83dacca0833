//! Reads a table for an existing model, which says what each column is.

mod feed;
pub(super) mod places;

use std::path::Path;

pub use self::feed::Feed;
pub(super) use self::places::Places;
use super::cutter::{Cut, Cutter, Seams};
use super::events::check_gaps_are_no_events;
use super::guess::ColumnStats;
use super::labels::{LabelRules, Missing, Spellings};
use super::numbers::{NumberKind, Numbers};
use super::subjects::Subjects;
use super::timing::{self, Timing};
use super::{DataOptions, Dataset, Dependence, TargetValues, check_strays, normal, owned};
use crate::model::{Column, MissingValues, Novelty, Schema, TargetKind, TimeColumn, scale};
use crate::support::error::{Result, error};
use crate::support::limits;
use crate::support::message::{Message, message};
use crate::support::names::{Lookup, canonical, normal, of_number};
use crate::support::remark::Remark;
use crate::support::text::{listed_quoted, quoted};
use crate::table::date::is_date;
use crate::table::{Declared, Expected, Labels, ReadOptions, Table};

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
    /// Reads files or folders for a model with this schema. Columns are matched by name where both sides
    /// have names, and else by position. Of `options`, the roles matter only to a stripped model.
    pub fn read_for(
        schema: &Schema,
        paths: &[impl AsRef<Path>],
        options: &DataOptions,
        purpose: Purpose,
    ) -> Result<Self> {
        let scores_anomalies = purpose == Purpose::Score && schema.detects_anomalies();
        let of_paths = scores_anomalies.then(|| options.with_labels_in(paths)).transpose()?;
        let options = of_paths.as_ref().unwrap_or(options);
        let read = read_options(schema, options);
        let table = Table::read_files(&owned(paths), &read, &expected(schema, options, purpose))?;
        Self::from_table_for(schema, table, options, purpose)
    }

    /// Like [`read_for`](Self::read_for), for a table in memory.
    pub fn from_table_for(
        schema: &Schema,
        table: Table,
        options: &DataOptions,
        purpose: Purpose,
    ) -> Result<Self> {
        let samples = table.rows;
        let source = table.source();
        let mut binding = Binding::new(schema, &table, options, purpose)?;
        let subjects = (purpose == Purpose::Score && schema.window.is_some())
            .then(|| Subjects::of(&table, binding.places.groups.first().copied()));
        let (mut data, cut) = binding.bind(table, true)?;
        data.subjects = subjects.unwrap_or_default().select(&cut.last_rows);
        data.count_windows(samples, &cut)?;
        if purpose == Purpose::Score {
            if schema.window.is_none() {
                data.remark_on_unlabelled();
                data.drop_unlabelled();
            }
            if let Some(occurrences) = &data.occurrences {
                check_gaps_are_no_events(&occurrences.runs, &data.schema)?;
            }
            if !data.can_be_scored() {
                let noun = data.row_noun();
                return Err(error!(Data, "{source}: no {noun} has a target to score against"));
            }
            data.dependence = data.dependence_in_test(cut.recordings);
        }
        Ok(data)
    }

    /// Whether there is some truth to compare answers with.
    pub(crate) fn can_be_scored(&self) -> bool {
        self.occurrences.is_some() || (0..self.rows()).any(|row| self.is_scored(row))
    }

    /// How rows that are only scored depend on each other, which widens the score's interval.
    /// `recordings` has each window's.
    fn dependence_in_test(&self, recordings: Vec<u32>) -> Dependence {
        if self.occurrences.is_some() || recordings.chunk_by(|a, b| a == b).count() >= 10 {
            Dependence::Groups(recordings)
        } else if self.schema.window.is_some() || self.has_dependent_neighbours() {
            Dependence::by_row(self.rows())
        } else {
            Dependence::None
        }
    }
}

/// The user's options, with the model's own spellings of a missing value too.
fn read_options(schema: &Schema, options: &DataOptions) -> ReadOptions {
    let lists = [&schema.missing.spellings, &options.read.missing].into_iter().flatten().cloned();
    ReadOptions { missing: lists.reduce(|a, b| [a, b].concat()), ..options.read.clone() }
}

fn remark_on_markers(schema: &Schema, options: &DataOptions) -> Option<Remark> {
    let is_new = |number: &f64| {
        let given = MissingValues::new(None, &[*number], schema.input);
        given.markers.iter().any(|marker| !schema.missing.markers.contains(marker))
    };
    let numbers: Vec<_> =
        options.read.missing_numbers().into_iter().filter(is_new).map(of_number).collect();
    (!numbers.is_empty()).then_some(Remark::MarkersNotStored { numbers })
}

/// `unseen` are the spellings that are none of an input's categories, with their counts.
pub(super) fn remark_on_unseen(input: &Column, unseen: &[(&str, usize)]) -> Option<Remark> {
    (!unseen.is_empty()).then(|| Remark::UnseenCategories {
        column: input.name.clone(),
        categories: unseen.iter().map(|(word, _)| word.to_string()).collect(),
        cells: unseen.iter().map(|(_, count)| count).sum(),
    })
}

/// Whether two of an input's categories are the same but for spaces and Unicode form.
fn has_twin_labels(column: &Column) -> bool {
    let mut seen = foldhash::HashSet::default();
    column.labels.iter().any(|label| !seen.insert(normal(label)))
}

/// What a model says of a table before it is read.
pub(super) fn expected(schema: &Schema, options: &DataOptions, purpose: Purpose) -> Expected {
    let given = options.expected();
    let names = schema.columns.iter().map(|column| &column.name).chain([&schema.target.name]);
    let categorical = || schema.columns.iter().filter(|column| !column.labels.is_empty());
    let categories = categorical().flat_map(|column| &column.labels);
    Expected {
        target: Some(options.target.as_ref().unwrap_or(&schema.target.name).clone()),
        names: names.cloned().chain(given.names).collect(),
        labels: categories.chain(schema.classes()).cloned().collect(),
        classes: schema.classes().to_vec(),
        as_written: categorical()
            .map(|column| column.name.clone())
            .chain(given.as_written)
            .collect(),
        // Another library may have told `1.1` from `1.10`.
        as_words: categorical()
            .filter(|column| Lookup::new(&column.labels).has_twin_numbers)
            .map(|column| column.name.clone())
            .collect(),
        wants: match purpose {
            Purpose::Predict => Labels::Unused,
            Purpose::Score | Purpose::Draw
                if schema.novelty == Some(Novelty::Anomaly { normal: Vec::new() })
                    && !options.names_labels() =>
            {
                Labels::Absent
            }
            Purpose::Score | Purpose::Draw => Labels::ToScore,
        },
        needs_classes: given.needs_classes || schema.background().is_some(),
        is_live: false,
    }
}

/// Where a model's columns are in a table, which may come in several parts.
struct Binding<'a> {
    schema: &'a Schema,
    places: Places,
    /// The user's, or else the model's.
    scales: Vec<f64>,
    missing: Missing,
    purpose: Purpose,
    split_at_labels: bool,
    /// For an anomaly detector, the labels of normal rows: the user's, or else the model's.
    normal: Vec<String>,
    /// For a model of events, a further label that means no event.
    background: Option<String>,
    /// Remarks for the first part.
    remarks: Vec<Remark>,
    cutter: Cutter,
}

impl<'a> Binding<'a> {
    fn new(
        schema: &'a Schema,
        table: &Table,
        options: &DataOptions,
        purpose: Purpose,
    ) -> Result<Self> {
        options.check_split_at_labels(schema.window.is_some())?;
        if let Some(column) = schema.columns.iter().find(|column| has_twin_labels(column)) {
            return Err(error!(
                Unsupported,
                "some categories of {} differ only in spaces or Unicode form, which a file's cells do not keep; \
                rename them, and train again",
                quoted(&column.name)
            ));
        }
        let mut remarks = Vec::new();
        let places = places::find(schema, table, options, &mut remarks)?;
        remarks.extend(remark_on_markers(schema, options));
        let missing = Missing::of(table, &read_options(schema, options));
        let split_at_labels = options.split_at_labels;
        let is_number = Vec::from_iter(schema.columns.iter().map(|it| it.labels.is_empty()));
        let scales = scale::of_inputs(&options.scales, &is_number, |name| {
            let index = table.find(name)?;
            Ok(places.inputs.iter().position(|&input| input == index))
        })?;
        let normal = match (&schema.novelty, options.normal.is_empty()) {
            (Some(Novelty::Anomaly { normal }), true) => normal.clone(),
            (Some(Novelty::Anomaly { .. }), false) | (_, true) => options.normal.clone(),
            (Some(Novelty::Unknown) | None, false) => {
                return Err(
                    error!(Usage, [Normal] " is for a model that was built with " [Task = "anomaly"]),
                );
            }
        };
        let background = options.window.as_ref().and_then(|window| window.background.clone());
        if background.is_some() && schema.background().is_none() {
            return Err(
                error!(Usage, [Background] " is for a model that was built with " [Events]),
            );
        }
        Ok(Self {
            schema,
            places,
            normal,
            background,
            scales: if scales.is_empty() { schema.scales.clone() } else { scales },
            missing,
            purpose,
            split_at_labels,
            remarks,
            cutter: Cutter::default(),
        })
    }

    /// The answer that a stream of events still owes when its input ends.
    fn finish(&mut self) -> Result<Option<Dataset>> {
        let columns = vec![Vec::new(); self.schema.columns.len()];
        let mut data = Dataset::new(self.schema.clone(), columns, TargetValues::Absent);
        let mut seams = Seams::default();
        seams.close(0);
        data.cut_windows(&mut self.cutter, &seams)?;
        Ok((data.rows() > 0).then_some(data))
    }

    /// `is_whole` says that no further part will follow.
    fn bind(&mut self, mut table: Table, is_whole: bool) -> Result<(Dataset, Cut)> {
        check_strays(&table, &self.schema.columns)?;
        let mut remarks = std::mem::take(&mut table.remarks);
        remarks.append(&mut self.remarks);
        let seams = self.schema.window.as_ref().map(|_| {
            let timing = Timing::of(&table, self.places.time, &mut self.cutter.times);
            let labels = self.places.target.filter(|_| self.split_at_labels);
            let mut seams = self.cutter.seams(&table, &self.places.groups, labels, &timing);
            if is_whole {
                seams.close(table.rows);
            }
            remarks.extend(seams.remark_on_jumps(&table, &timing));
            remarks.extend(timing.remark_on_order(&table));
            remarks.extend(self.remark_on_rate(&table, &timing));
            seams
        });
        let lost_rows = table.lost_rows().collect();
        let schema = Schema { scales: self.scales.clone(), ..self.schema.clone() };
        let mut binder = Binder { schema, table, missing: self.missing.clone(), remarks };
        let target = binder.target(
            self.places.target,
            self.purpose,
            &self.normal,
            self.background.as_slice(),
        )?;
        let columns = binder.inputs(&self.schema.columns, &self.places.inputs)?;

        let Binder { schema, remarks, .. } = binder;
        let mut data = Dataset { remarks, lost_rows, ..Dataset::new(schema, columns, target) };
        // Without names, a number may be a category's code, which is no marker. `infer` knows which is.
        if self.schema.named || self.schema.window.is_some() {
            data.replace_markers();
        }
        data.remarks.extend(data.remark_on_ranges());
        let Some(seams) = seams else { return Ok((data, Cut::default())) };
        data.remark_on_unlabelled();
        let cut = data.cut_windows(&mut self.cutter, &seams)?;
        Ok((data, cut))
    }

    fn remark_on_rate(&self, table: &Table, timing: &Timing) -> Option<Remark> {
        let window = self.schema.window.as_ref()?;
        let trained = window.rate?;
        let is_same = |time: &&TimeColumn| {
            self.places.time.is_some_and(|index| !table.named || table.names[index] == time.name)
        };
        let unit = window.time.as_ref().filter(is_same).and_then(|time| time.unit);
        let unit = unit.or(timing::known_unit(table, self.places.time)).or(timing.likely_unit());
        let mut rates = timing.rates(table, unit);
        rates.retain(|&(_, rate)| timing::differ_clearly(rate, trained.into()));
        let found = rates.first()?.1 as f32;
        Some(Remark::OtherRate {
            files: rates.iter().map(|(file, _)| file.to_path_buf()).collect(),
            found,
            trained,
        })
    }
}

impl Binder {
    /// Each input's keys. A column's cells are freed after their last use, so that the table is
    /// never held twice.
    fn inputs(&mut self, inputs: &[Column], places: &[usize]) -> Result<Vec<Vec<i32>>> {
        let mut uses = vec![0; self.table.columns.len()];
        places.iter().for_each(|&index| uses[index] += 1);
        let keys = inputs.iter().zip(places).enumerate().map(|(place, (input, &index))| {
            let keys = match input.labels.is_empty() {
                true => self.numbers(input, index, self.schema.scales.get(place).copied()),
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

    fn numbers(&mut self, input: &Column, index: usize, scale: Option<f64>) -> Result<Vec<i32>> {
        let numbers = Numbers::of(&self.table, index);
        let kind =
            NumberKind { input: self.schema.input, markers: &self.schema.missing.markers, scale };
        let words = || numbers.column.words.iter().filter(|word| !self.missing.among_numbers(word));
        let holds_dates = numbers.column.declared == Declared::Times
            || words().take(8).any(|word| is_date(word))
                && ColumnStats::of(numbers.column).numbers == 0;
        if holds_dates {
            self.remarks.push(Remark::DatesAsSeconds { column: input.name.clone() });
            return numbers.keys_of_seconds(kind, &self.missing);
        }
        let advice = (!self.schema.named)
            .then(|| Message::from(". A model without names takes categories as their codes"));
        numbers.keys(numbers.values(&self.missing, advice.into())?, kind)
    }

    fn categories(&mut self, input: &Column, index: usize) -> Vec<i32> {
        let spellings = Spellings::of(&self.table.columns[index]);
        let (codes, unknown) = spellings.codes(&input.labels, &self.missing);
        self.remarks.extend(remark_on_unseen(input, &unknown));
        codes
    }

    fn target(
        &mut self,
        index: Option<usize>,
        purpose: Purpose,
        normal: &[String],
        background: &[String],
    ) -> Result<TargetValues> {
        let index = match (index, purpose) {
            (Some(index), Purpose::Score | Purpose::Draw) => index,
            (_, Purpose::Predict) | (None, Purpose::Draw) => return Ok(TargetValues::Absent),
            (None, Purpose::Score) if self.schema.detects_anomalies() && normal.is_empty() => {
                self.remarks.push(Remark::AllTakenAsNormal);
                return Ok(TargetValues::Classes(vec![0; self.table.rows]));
            }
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
            TargetKind::Classes(_) if self.schema.detects_anomalies() => {
                normal::targets(&self.table, index, normal, &self.missing, false)
            }
            TargetKind::Classes(known) => {
                let spellings = Spellings::of(&self.table.columns[index]);
                let count = known.len();
                let mut classes = self.classes(known, background, &spellings, index)?;
                let (mut codes, _) = spellings.codes(&classes, &self.missing);
                if self.schema.novelty.is_some() {
                    // The right answer for a class that the model has never seen is `unknown`, its last.
                    codes.iter_mut().for_each(|code| *code = (*code).min(count as i32 - 1));
                    classes.truncate(count);
                }
                if let Some(class) = self.schema.background().filter(|_| !background.is_empty()) {
                    let (quiet, _) = spellings.codes(background, &self.missing);
                    let rows = codes.iter_mut().zip(quiet).filter(|(_, quiet)| *quiet == 0);
                    rows.for_each(|(code, _)| *code = class as i32);
                }
                self.schema.target.kind = TargetKind::Classes(classes);
                Ok(TargetValues::of_codes(codes))
            }
        }
    }

    /// The classes to score with: the model's `known` ones, and any others that the table has.
    fn classes(
        &mut self,
        known: Vec<String>,
        background: &[String],
        spellings: &Spellings,
        index: usize,
    ) -> Result<Vec<String>> {
        let (_, unknown) = spellings.codes(&[&known, background].concat(), &self.missing);
        if unknown.is_empty() {
            return Ok(known);
        }
        let name = &self.table.names[index];
        let answers_unknown = self.schema.novelty.is_some();
        let is_numbered = |(class, name): (usize, &String)| *name == class.to_string();
        let only_numbered = !self.schema.named
            && known.iter().take(self.schema.scores()).enumerate().all(is_numbered);
        let rules = LabelRules { missing: self.missing.clone(), ignores_case: false };
        let (in_table, _) = spellings.labels(name, &rules);
        if only_numbered && !answers_unknown && in_table.len() == known.len() {
            self.remarks.push(Remark::ClassesByOrder { numbers: known, classes: in_table.clone() });
            return Ok(in_table);
        }

        let rows: usize = unknown.iter().map(|(_, count)| count).sum();
        let unseen: Vec<String> = unknown.iter().map(|(word, _)| word.to_string()).collect();
        let letters = |text: &String| canonical(text).replace(|c: char| !c.is_alphanumeric(), "");
        let known_letters: foldhash::HashSet<String> = known.iter().map(letters).collect();
        let misspelled = unseen.iter().any(|class| known_letters.contains(&letters(class)));
        if only_numbered || misspelled || !answers_unknown && rows * 2 > self.table.rows {
            let error = error!(
                Data,
                "{}: column {} holds {}, but the model's classes are {}; spell them alike",
                self.table.source(),
                quoted(name),
                listed_quoted(&unseen, 5),
                listed_quoted(&known, 8)
            );
            return Err(match self.schema.background() {
                Some(_) => {
                    error.advise(message!("name a label that means no event with "[Background]))
                }
                None => error,
            });
        }
        limits::CLASSES.check(known.len() + unseen.len())?;
        self.remarks.extend(
            (!answers_unknown).then(|| Remark::UnseenClasses { classes: unseen.clone(), rows }),
        );
        Ok([known, unseen].concat())
    }
}
