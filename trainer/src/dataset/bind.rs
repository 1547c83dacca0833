//! Reads a table for an existing model, which says what each column is.

use std::path::Path;

use super::labels::{Missing, Spellings};
use super::numbers::Numbers;
use super::{DataOptions, Dataset, Dependence, MISSING, NO_CLASS, Target, owned, survey};
use crate::error::{Result, bad_data};
use crate::limits;
use crate::schema::{Column, Schema};
use crate::table::label::{self, Lookup};
use crate::table::{Expected, Table, date_seconds};
use crate::text::{counted, listed, quoted};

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

/// Where a model's columns are in a table.
struct Places {
    inputs: Vec<usize>,
    target: Option<usize>,
    group: Option<usize>,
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
        let columns = || schema.columns.iter().chain([&schema.target]);
        let named_target = || options.target.clone().unwrap_or_else(|| schema.target.name.clone());
        let expected = Expected {
            target: Some(named_target()),
            names: columns()
                .map(|column| column.name.clone())
                .chain(options.expected().names)
                .collect(),
            labels: columns().flat_map(|column| column.labels.clone()).collect(),
        };
        let mut table = Table::read(&owned(paths), &options.read, &expected)?;
        let mut remarks = std::mem::take(&mut table.notes);
        let places = find_places(schema, &table, options, &mut remarks)?;
        let missing = Missing::new(options.read.missing.as_ref());

        let mut schema = schema.clone();
        let target = match (places.target, purpose) {
            (None, Purpose::Score) => {
                return Err(bad_data!(
                    "{} has no column {} to score against; --target names it",
                    table.source(),
                    quoted(&schema.target.name)
                ));
            }
            (None, _) | (_, Purpose::Predict) => Target::Absent,
            (Some(index), _) => read_target(&mut schema, &table, index, &missing, &mut remarks)?,
        };
        let mut uses = vec![0; table.columns.len()];
        places.inputs.iter().chain(&places.group).for_each(|&index| uses[index] += 1);
        let keys = schema.columns.iter().zip(&places.inputs).map(|(column, &index)| {
            let keys = read_input(&schema, column, &table, index, &missing, &mut remarks);
            // Cells are freed as they are used up, so the table is never held twice.
            uses[index] -= 1;
            if uses[index] == 0 {
                table.columns[index] = Default::default();
            }
            keys
        });
        let columns = keys.collect::<Result<_>>()?;
        let mut data = Self {
            schema,
            columns,
            target,
            dependence: Dependence::None,
            spans: Vec::new(),
            left_out: Vec::new(),
            remarks,
        };
        if data.schema.window.is_some() {
            let groups = places.group.map(|index| Spellings::of(&table.columns[index]).groups());
            data.cut_windows(&table.breaks, groups.as_deref(), Some(super::SplitBy::Random))?;
        } else if purpose == Purpose::Score {
            data.drop_unlabelled();
            if data.rows() == 0 {
                return Err(bad_data!("{}: no row has a target to score against", table.source()));
            }
        }
        Ok(data)
    }
}

fn find_places(
    schema: &Schema,
    table: &Table,
    options: &DataOptions,
    remarks: &mut Vec<String>,
) -> Result<Places> {
    let given = |name: &Option<String>| name.as_ref().map(|name| table.find(name)).transpose();
    let (target, group) = (given(&options.target)?, given(&options.group)?);
    let own_group = schema.window.as_ref().and_then(|window| window.group.as_ref());
    let (width, wanted) = (table.names.len(), schema.columns.len());
    let lookup = Lookup::new(&table.names);
    let named_group = || {
        group
            .or_else(|| lookup.find(&own_group?.name))
            .or_else(|| table.names.iter().position(|name| survey::names_a_group(name)))
    };

    let real_names =
        schema.columns.iter().any(|column| column.name != label::made_up_name(column.position));
    if table.named && real_names && options.features.is_empty() {
        let found: Vec<_> = schema.columns.iter().map(|column| lookup.find(&column.name)).collect();
        let absent = schema
            .columns
            .iter()
            .zip(&found)
            .filter(|(_, found)| found.is_none())
            .map(|(column, _)| quoted(&column.name));
        let inputs: Vec<usize> = found.iter().copied().collect::<Option<_>>().ok_or_else(|| {
            bad_data!(
                "{} has no column {}, which the model needs; its columns are {}. --features lists the model's inputs in its order",
                table.source(), listed(absent, 8), listed(table.names.iter().map(|name| quoted(name)), 20)
            )
        })?;
        let group = named_group().filter(|index| !inputs.contains(index));
        let from_files = options.read.label_from_filename.then(|| width - 1);
        return Ok(Places {
            inputs,
            target: target.or(from_files).or_else(|| lookup.find(&schema.target.name)),
            group,
        });
    }

    let ignored = options.ignore.iter().map(|name| table.find(name)).collect::<Result<Vec<_>>>()?;
    let mut rest: Vec<usize> = (0..width).filter(|index| !ignored.contains(index)).collect();
    // The training table's shape, with or without its target.
    let shift = |column: &Column| {
        column.position
            - usize::from(
                rest.len() < schema.table_columns && column.position > schema.target.position,
            )
    };
    let whole = rest.len() == schema.table_columns
        && target.is_none_or(|target| target == rest[schema.target.position]);
    if options.features.is_empty()
        && (whole || rest.len() + 1 == schema.table_columns && target.is_none())
    {
        if whole
            && target.is_none()
            && !schema.classes().is_empty()
            && holds_no_class(schema, &table.columns[rest[schema.target.position]])
        {
            return Err(bad_data!(
                "{}: by position, column {} is the target, but it holds none of the model's classes ({}); name the inputs with --features, or confirm it with --target",
                table.source(),
                rest[schema.target.position] + 1,
                listed(schema.classes().iter().map(|class| quoted(class)), 5)
            ));
        }
        let inputs = schema.columns.iter().map(|column| rest[shift(column)]).collect();
        return Ok(Places {
            inputs,
            target: whole.then(|| rest[schema.target.position]),
            group: group.or(own_group.map(|column| rest[shift(column)])),
        });
    }

    let group = named_group().filter(|_| schema.window.is_some());
    if !options.features.is_empty() {
        rest = options.features.iter().map(|name| table.find(name)).collect::<Result<_>>()?;
    }
    rest.retain(|&index| Some(index) != target && Some(index) != group);
    let usual = label::default_target(&table.names);
    let mut target = target.or((!rest.contains(&usual)).then_some(usual));
    if target.is_none() && rest.len() == wanted + 1 {
        // A column with far more values than the model has classes cannot be its target.
        let values =
            Spellings::of(&table.columns[usual]).groups().into_iter().max().unwrap_or(0) as usize;
        if schema.classes().is_empty() || values <= schema.classes().len() {
            remarks.push(format!("the model's inputs are matched by position, and {} is taken as the target; --target names another", quoted(&table.names[usual])));
            rest.retain(|&index| index != usual);
            target = Some(usual);
        }
    }
    if rest.len() != wanted {
        return Err(bad_data!(
            "{} has {}, but the model takes {} by position; name the others with --target and --ignore, or the inputs with --features",
            table.source(),
            counted(width, "column"),
            counted(wanted, "input")
        ));
    }
    Ok(Places { inputs: rest, target, group })
}

/// Whether a column is numbers, none of which is a class. Words may only be misspelled classes.
fn holds_no_class(schema: &Schema, column: &crate::table::Column) -> bool {
    let spellings = Spellings::of(column);
    let (codes, unknown) = spellings.codes(schema.classes(), &Missing::default());
    column.words.is_empty()
        && unknown.iter().any(|(number, _)| *number != "0")
        && codes.iter().all(|&code| code == MISSING)
}

pub(super) fn as_seconds(name: &str) -> String {
    format!("{} is given to the model as seconds since 1970, or since midnight", quoted(name))
}

/// A column of dates as seconds.
pub(super) fn seconds(numbers: &Numbers) -> Result<Vec<f64>> {
    match survey::moments(numbers.column) {
        (seconds, None) => Ok(seconds),
        _ => Err(bad_data!(
            "{}, column {}: the dates could have the day or the month first; write them as 2024-12-31",
            numbers.table.source(),
            quoted(&numbers.table.names[numbers.index])
        )),
    }
}

fn read_input(
    schema: &Schema,
    input: &Column,
    table: &Table,
    index: usize,
    missing: &Missing,
    remarks: &mut Vec<String>,
) -> Result<Vec<i32>> {
    let column = &table.columns[index];
    if input.labels.is_empty() {
        let numbers = Numbers { table, index, column };
        let mut words = column.words.iter().filter(|word| !missing.among_numbers(word)).peekable();
        let dates = words.peek().is_some()
            && words.all(|word| date_seconds(word, true).or(date_seconds(word, false)).is_some());
        if dates && survey::Survey::of(column).numbers == 0 {
            remarks.push(as_seconds(&input.name));
            return numbers.keys(seconds(&numbers)?.into_iter(), schema.input);
        }
        let ways_out = if schema.named {
            ""
        } else {
            ". A model without names takes categories as their codes"
        };
        return numbers.keys(numbers.values(missing, ways_out)?, schema.input);
    }
    let spellings = Spellings::of(column);
    let (codes, unknown) = spellings.codes(&input.labels, missing);
    if !unknown.is_empty() {
        let (cells, shown) = (
            unknown.iter().map(|(_, count)| count).sum(),
            listed(unknown.iter().map(|(word, _)| quoted(word)), 5),
        );
        remarks.push(format!(
            "in {}, the model has never seen {shown} ({}); they go the way of a missing value",
            quoted(&input.name),
            counted(cells, "cell")
        ));
    }
    Ok(codes)
}

/// Classes that the model has never seen are added to `schema`, so that they count as mistakes.
fn read_target(
    schema: &mut Schema,
    table: &Table,
    index: usize,
    missing: &Missing,
    remarks: &mut Vec<String>,
) -> Result<Target> {
    let column = &table.columns[index];
    if schema.classes().is_empty() {
        return Numbers { table, index, column }.targets(missing, "").map(Target::Values);
    }
    let spellings = Spellings::of(column);
    let (codes, unknown) = spellings.codes(schema.classes(), missing);
    let codes = if unknown.is_empty() {
        codes
    } else {
        let (own, _) = spellings.labels(missing, false);
        let (new, known) = (
            listed(unknown.iter().map(|(word, _)| quoted(word)), 5),
            listed(schema.classes().iter().map(|class| quoted(class)), 8),
        );
        let bare = |text: &str| label::folded(text).replace(|c: char| !c.is_alphanumeric(), "");
        let spelled: foldhash::HashSet<String> =
            schema.classes().iter().map(|class| bare(class)).collect();
        let strangers: usize = unknown.iter().map(|(_, count)| count).sum();
        let numbered =
            schema.classes().iter().enumerate().all(|(class, name)| *name == class.to_string());
        if numbered && !schema.named && own.len() == schema.classes().len() {
            remarks.push(format!(
                "the model has no names, so its classes {known} are taken as {}",
                listed(own.iter().map(|class| quoted(class)), 8)
            ));
            schema.target.labels = own;
        } else if numbered && !schema.named
            || strangers * 2 > codes.len()
            || unknown.iter().any(|(word, _)| spelled.contains(&bare(word)))
        {
            return Err(bad_data!(
                "{}: column {} holds {new}, but the model's classes are {known}; spell them alike",
                table.source(),
                quoted(&table.names[index])
            ));
        } else {
            remarks.push(format!(
                "the model has never seen the class {new} ({}); those rows count as mistakes",
                counted(strangers, "row")
            ));
            schema.target.labels.extend(unknown.iter().map(|(word, _)| word.to_string()));
            limits::CLASSES.check(schema.classes().len())?;
        }
        spellings.codes(schema.classes(), missing).0
    };
    Ok(Target::Classes(
        codes
            .into_iter()
            .map(|code| if code == MISSING { NO_CLASS } else { code as u16 })
            .collect(),
    ))
}
