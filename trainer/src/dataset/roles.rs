//! Chooses a training table's target, inputs and groups, and encodes them.

use infer::InputType;
use rayon::prelude::*;

use super::labels::{Missing, Spellings};
use super::numbers::Numbers;
use super::survey::{self, Kind, Pace, Survey};
use super::{
    DataOptions, Dataset, Dependence, LeftOut, MISSING, NO_CLASS, SplitBy, Target, Task, windows,
};
use crate::error::{Result, bad_data, bad_usage};
use crate::limits;
use crate::schema::{Column, Schema};
use crate::table::{Table, label};
use crate::text::{counted, listed, quoted};

/// The most whole numbers that a target can hold and still be taken for classes.
const MOST_NUMBERED_CLASSES: usize = 20;

struct Planner<'a> {
    table: Table,
    options: &'a DataOptions,
    missing: Missing,
    /// Whether letter case means nothing in this table.
    careless: bool,
    remarks: Vec<String>,
}

pub(super) fn assign(mut table: Table, options: &DataOptions) -> Result<Dataset> {
    if table.rows == 0 {
        return Err(bad_data!("{} holds no rows", table.source()));
    }
    let find_all =
        |names: &[String]| names.iter().map(|name| table.find(name)).collect::<Result<Vec<_>>>();
    let (features, ignored, categorical) =
        (find_all(&options.features)?, find_all(&options.ignore)?, find_all(&options.categorical)?);
    let target = options
        .target
        .as_ref()
        .map_or(Ok(label::default_target(&table.names)), |name| table.find(name))?;
    let given_group = options.group.as_ref().map(|name| table.find(name)).transpose()?;
    if features.contains(&target) || ignored.contains(&target) || given_group == Some(target) {
        return Err(bad_usage!(
            "{} is the target, so it cannot be in --features, --ignore or --group; --target names another",
            quoted(&table.names[target])
        ));
    }
    for &index in &categorical {
        table.columns[index].nominal = true;
    }

    let surveys: Vec<Survey> = table.columns.par_iter().map(Survey::of).collect();
    let mut missing = Missing::new(options.read.missing.as_ref());
    let numeric = table.columns.iter().zip(&surveys).filter(|(column, survey)| {
        survey.distinct_numbers > 10 && survey.numbers * 2 > column.len()
    });
    missing.proven = numeric
        .flat_map(|(column, _)| &column.words)
        .filter(|word| label::is_missing_number(word))
        .map(|word| word.to_string())
        .collect();
    let kinds: Vec<Kind> = (0..surveys.len())
        .into_par_iter()
        .map(|index| {
            let (survey, column) = (&surveys[index], &table.columns[index]);
            if index == target || features.contains(&index) || categorical.contains(&index) {
                return survey.contents(column, &missing);
            }
            let unnamed_first = index == 0 && table.names[0] == label::made_up_name(0);
            survey.kind(column, &table.names[index], unnamed_first, &missing)
        })
        .collect();

    let free: Vec<usize> =
        (0..kinds.len()).filter(|index| *index != target && !features.contains(index)).collect();
    let group = given_group.or_else(|| {
        free.iter().copied().find(|&index| surveys[index].all_whole && is_group(&table, index))
    });
    let clocks: Vec<usize> = free
        .iter()
        .copied()
        .filter(|&index| {
            let timer = |pace| {
                options.window.is_some() || pace == Pace::Jittering && surveys[index].all_whole
            };
            match kinds[index] {
                Kind::Date => true,
                Kind::Category => false,
                kind => {
                    survey::names_a_clock(&table.names[index])
                        || kind == Kind::Number
                            && free.len() > 1
                            && survey::rises_evenly(&table.columns[index]).is_some_and(timer)
                }
            }
        })
        .collect();
    let ordered: Vec<usize> = clocks
        .iter()
        .copied()
        .filter(|&index| {
            let (moments, rival) = survey::moments(&table.columns[index]);
            survey::is_ordered(&moments)
                || rival.is_some_and(|moments| survey::is_ordered(&moments))
        })
        .collect();

    let reason = |index: usize| match kinds[index] {
        _ if ignored.contains(&index) => Some("--ignore"),
        _ if features.contains(&index) => None,
        _ if group == Some(index) => Some("names the group"),
        _ if !features.is_empty() => Some("not in --features"),
        Kind::Date => Some("date or time"),
        _ if ordered.contains(&index) => Some("date or time"),
        Kind::Useless(reason) => Some(reason),
        Kind::Category if options.window.is_some() => Some("not a number"),
        _ => None,
    };
    let listed_order: indexmap::IndexSet<usize> =
        features.iter().copied().chain(0..kinds.len()).filter(|&index| index != target).collect();
    let mut inputs: Vec<usize> =
        listed_order.iter().copied().filter(|&index| reason(index).is_none()).collect();
    if let (&[only], true) = (&free[..], inputs.is_empty()) {
        // The one input of a table is meant as one, however evenly it counts.
        inputs.extend(
            (matches!(reason(only), Some("row number" | "identifier"))
                && surveys[only].numbers == table.rows
                && !survey::names_an_identifier(&table.names[only]))
            .then_some(only),
        );
    }
    let is_input: foldhash::HashSet<usize> = inputs.iter().copied().collect();
    let left_out: Vec<LeftOut> = listed_order
        .iter()
        .filter(|index| !is_input.contains(index))
        .filter_map(|&index| {
            Some(LeftOut { name: table.names[index].clone(), reason: reason(index)? })
        })
        .collect();
    if inputs.is_empty() {
        let reasons = listed(
            left_out.iter().map(|column| format!("{} ({})", quoted(&column.name), column.reason)),
            8,
        );
        let advice = if left_out.is_empty() {
            "it has one column; if it should have more, name the --delimiter".to_owned()
        } else {
            format!("left out {reasons}; --features brings a column back")
        };
        return Err(bad_data!("{} has no column to learn from: {advice}", table.source()));
    }

    let worded = inputs.iter().chain([&target]).filter(|&&index| kinds[index] == Kind::Category);
    let careless =
        worded.into_iter().any(|&index| Spellings::of(&table.columns[index]).is_careless(&missing));
    let mut remarks = std::mem::take(&mut table.notes);
    for number in options
        .read
        .missing
        .iter()
        .flatten()
        .filter(|word| word.parse::<f64>().is_ok_and(f64::is_finite))
    {
        remarks.push(format!("the model does not know that {number} means missing: pass --missing to predict and eval too, and NaN in firmware"));
    }
    let mut planner = Planner { table, options, missing, careless, remarks };
    let (target_column, target_values) = planner.target(target, kinds[target], &surveys[target])?;
    let groups = group.map(|index| Spellings::of(&planner.table.columns[index]).groups());
    let dependence =
        planner.dependence(&target_values, group.zip(groups.as_ref()), &ordered, &clocks)?;
    let group = group.map(|index| planner.column(index, Vec::new()));
    let (columns, keys) = planner.inputs(&inputs, &kinds)?;

    let schema = Schema {
        input: options.input,
        columns,
        target: target_column,
        table_columns: kinds.len(),
        named: true,
        window: None,
    };
    let mut data = Dataset {
        schema,
        columns: keys,
        target: target_values,
        dependence,
        spans: Vec::new(),
        left_out,
        remarks: planner.remarks,
    };
    match &options.window {
        Some(window) => {
            data.schema.window = Some(windows::plan(&data, window, group, &planner.table)?);
            data.cut_windows(&planner.table.breaks, groups.as_deref(), options.split)?;
        }
        None => data.drop_unlabelled(),
    }
    Ok(data)
}

/// Whether a column names subjects, or is an id of five things or more, each with several rows.
fn is_group(table: &Table, index: usize) -> bool {
    let named = survey::names_a_group(&table.names[index]);
    let count = || {
        Spellings::of(&table.columns[index])
            .groups()
            .into_iter()
            .max()
            .map_or(0, |last| last as usize + 1)
    };
    (named || survey::names_an_id(&table.names[index]))
        && (if named { 1 } else { 5 }..=table.rows / 2).contains(&count())
}

impl Planner<'_> {
    fn column(&self, position: usize, labels: Vec<String>) -> Column {
        Column { name: self.table.names[position].clone(), position, labels }
    }

    fn coded(
        &mut self,
        index: usize,
        limit: limits::Limit,
        advice: &str,
    ) -> Result<(Column, Vec<i32>)> {
        let name = quoted(&self.table.names[index]);
        let spellings = Spellings::of(&self.table.columns[index]);
        let (labels, remark) = spellings.labels(&self.missing, self.careless);
        limit.check(labels.len()).map_err(|error| {
            bad_data!("{}, column {name}: {error}; {advice}", self.table.source())
        })?;
        self.remarks.extend(remark.map(|remark| format!("in {name}, {remark}")));
        for (word, count) in spellings.lost(&self.missing) {
            let (word, cells) = (quoted(word), counted(count, "cell"));
            self.remarks.push(format!("in {name}, {word} ({cells}) is taken as missing; if it is a real value, pass --missing ''"));
        }
        let (codes, _) = spellings.codes(&labels, &self.missing);
        Ok((self.column(index, labels), codes))
    }

    fn target(&mut self, index: usize, kind: Kind, survey: &Survey) -> Result<(Column, Target)> {
        let name = quoted(&self.table.names[index]);
        if let Kind::Useless(_) = kind {
            return Err(bad_data!(
                "{}: the target {name} is empty in every row; --target names another column",
                self.table.source()
            ));
        }
        let numbered = survey.all_whole
            && survey.numbers > 0
            && survey.distinct_numbers <= MOST_NUMBERED_CLASSES;
        let textual = matches!(kind, Kind::Category | Kind::Date);
        // A word among a few numbered classes is more likely a slip than a class of its own.
        let classify = self
            .options
            .task
            .map_or(textual || numbered && kind == Kind::Number, |task| task == Task::Classify);
        if !classify {
            let numbers = Numbers { table: &self.table, index, column: &self.table.columns[index] };
            let values =
                numbers.targets(&self.missing, ". If they are classes, pass --task classify")?;
            return Ok((self.column(index, Vec::new()), Target::Values(values)));
        }
        // `None` is a class, but among numbered ones a dash is missing.
        let words = self.table.columns[index]
            .words
            .iter()
            .filter(|word| kind == Kind::Number && !word.contains(char::is_alphabetic))
            .map(|word| word.to_string())
            .collect();
        let proven = std::mem::replace(&mut self.missing.proven, words);
        let (column, codes) =
            self.coded(index, limits::CLASSES, "check --target, or pass --task regress")?;
        self.missing.proven = proven;
        if self.options.target.is_none()
            && column.labels.len() > MOST_NUMBERED_CLASSES
            && column.labels.len() * 2 > codes.len()
            && self.options.task.is_none()
        {
            return Err(bad_data!(
                "{}: column {name} differs in most rows, so it is hardly the class to predict; name the right column with --target",
                self.table.source()
            ));
        }
        Ok((
            column,
            Target::Classes(
                codes
                    .into_iter()
                    .map(|code| if code == MISSING { NO_CLASS } else { code as u16 })
                    .collect(),
            ),
        ))
    }

    /// Encodes the inputs. Numbers are done in parallel, and their cells freed on the way.
    fn inputs(&mut self, inputs: &[usize], kinds: &[Kind]) -> Result<(Vec<Column>, Vec<Vec<i32>>)> {
        let mut numeric = Vec::new();
        for &index in inputs.iter().filter(|&&index| kinds[index] != Kind::Category) {
            let (column, name) =
                (std::mem::take(&mut self.table.columns[index]), &self.table.names[index]);
            if self.options.input == InputType::F32 && column.needs_i32() {
                self.remarks.push(format!(
                    "{} has whole numbers that an f32 must round; --input i32 keeps them exact",
                    quoted(name)
                ));
            }
            let dates = kinds[index] == Kind::Date && !column.words.is_empty();
            self.remarks.extend(dates.then(|| super::bind::as_seconds(name)));
            numeric.push((index, column, dates));
        }
        let encode = |(index, column, dates)| {
            self.numbers(&Numbers { table: &self.table, index, column: &column }, dates)
        };
        let mut numbers = numeric.into_par_iter().map(encode).collect::<Vec<_>>().into_iter();
        let input = |&index: &usize| match (kinds[index] != Kind::Category)
            .then(|| numbers.next())
            .flatten()
        {
            Some(keys) => Ok((self.column(index, Vec::new()), keys?)),
            None => self.categories(index),
        };
        inputs.iter().map(input).collect()
    }

    fn numbers(&self, numbers: &Numbers, dates: bool) -> Result<Vec<i32>> {
        if dates {
            return numbers.keys(super::bind::seconds(numbers)?.into_iter(), self.options.input);
        }
        let name = crate::text::printable(&self.table.names[numbers.index]);
        let ways_out = format!(
            ". --categorical '{name}' takes every value as a category, and --ignore '{name}' leaves the column out"
        );
        numbers.keys(numbers.values(&self.missing, &ways_out)?, self.options.input)
    }

    fn categories(&mut self, index: usize) -> Result<(Column, Vec<i32>)> {
        let (input, name) = (self.options.input, quoted(&self.table.names[index]));
        if self.options.window.is_some() {
            return Err(bad_data!(
                "column {name} holds categories, but a window's channels must be numbers; take it out of --features"
            ));
        }
        let (column, codes) =
            self.coded(index, limits::CATEGORIES, "leave it out with --ignore")?;
        let room = match input {
            InputType::U8 => 255,
            InputType::I16 => 32_768,
            _ => usize::MAX,
        };
        if column.labels.len() > room {
            return Err(bad_data!(
                "column {name} has {} categories, more than --input {} can number; use a wider type",
                column.labels.len(),
                input.name()
            ));
        }
        Ok((column, codes))
    }

    fn dependence(
        &mut self,
        target: &Target,
        group: Option<(usize, &Vec<u32>)>,
        ordered: &[usize],
        clocks: &[usize],
    ) -> Result<Dependence> {
        let name = |index: usize| quoted(&self.table.names[index]);
        let rows = self.table.rows;
        let (dependence, why) = match (self.options.split, group, ordered.first()) {
            (Some(SplitBy::Random), ..) if self.options.group.is_none() => {
                return Ok(Dependence::None);
            }
            (Some(SplitBy::Time), ..) if self.options.group.is_some() => {
                return Err(bad_usage!(
                    "--group and --split time each decide the validation splits; pass one"
                ));
            }
            (Some(SplitBy::Time), ..) => {
                let clock = clocks.iter().find(|&&index| {
                    ordered.is_empty()
                        && self.options.window.is_none()
                        && !self.table.columns[index].nominal
                });
                return Ok(Dependence::Time(
                    clock.map_or((0..rows).map(|row| row as f64).collect(), |&index| {
                        survey::moments(&self.table.columns[index]).0
                    }),
                ));
            }
            (_, Some((_, groups)), _) if self.options.group.is_some() => {
                return Ok(Dependence::Groups(groups.clone()));
            }
            (_, Some((index, groups)), _) if Dependence::can_group(groups, target) => (
                Dependence::Groups(groups.clone()),
                format!(
                    "{} names a subject or recording, so each stays on one side of every validation split (--group)",
                    name(index)
                ),
            ),
            (_, Some((index, _)), _) => (
                Dependence::by_row(rows),
                format!(
                    "{} names too few subjects or recordings to hold some out, so validation tests on whole stretches of time (--split time)",
                    name(index)
                ),
            ),
            (_, None, Some(&index)) => (
                Dependence::by_row(rows),
                format!(
                    "{} is an ordered time, so validation tests on whole stretches of time (--split time)",
                    name(index)
                ),
            ),
            (_, None, None) => return Ok(Dependence::None),
        };
        self.remarks.push(format!("{why}; --split random overrides"));
        Ok(dependence)
    }
}
