//! Turns a column's cells into the numbers that the device will be given.

use infer::InputType;

use super::guess::time_unit;
use super::labels::Missing;
use crate::model::key::{MISSING, key_of, key_range};
use crate::support::error::{Error, Result, error};
use crate::support::message::{Message, message};
use crate::support::names::of_number;
use crate::support::text::{counted, quoted};
use crate::table::reading::{level, quantity};
use crate::table::{Cell, Column, Table, date};

/// How a column writes its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Notation<'a> {
    /// As numbers, or with brackets for a minus.
    Plain,
    /// With this unit on every one.
    Unit(&'a str),
    /// As `false` and `true`, or the like.
    Levels,
}

/// `None` if some words are no numbers, or not in the same way as the others.
pub(super) fn notation<'a>(column: &'a Column, missing: &Missing) -> Option<Notation<'a>> {
    let mut words = column.words.iter().filter(|word| !missing.among_numbers(word));
    let Some(first) = words.next() else { return Some(Notation::Plain) };
    let has_numbers = || column.iter().any(|cell| matches!(cell, Cell::Number(_)));
    if let Some((_, pair)) = level(first) {
        let are_levels = words.all(|word| level(word).is_some_and(|level| level.1 == pair));
        return (are_levels && !has_numbers()).then_some(Notation::Levels);
    }
    let unit_of = |word: &'a str| Some(quantity(word, column.decimal)?.1);
    let unit = unit_of(first).filter(|&unit| words.all(|word| unit_of(word) == Some(unit)))?;
    if unit.is_empty() {
        Some(Notation::Plain)
    } else {
        (!has_numbers()).then_some(Notation::Unit(unit))
    }
}

/// The seconds in a date, or in a time with its unit, such as `120 ms`.
pub(super) fn seconds_of(word: &str, column: &Column, day_first: bool) -> Option<f64> {
    let with_unit =
        quantity(word, column.decimal).and_then(|(count, unit)| Some(count * time_unit(unit)?));
    with_unit.or_else(|| date::seconds(word, day_first))
}

/// A column of dates or numbers as seconds, with NaN where there is none.
pub(super) struct Times {
    /// With day and month in the order that suits more cells.
    pub seconds: Vec<f64>,
    /// With them in the other order, if that suits as many cells and gives other times.
    pub other_reading: Option<Vec<f64>>,
}

impl Times {
    pub fn of(column: &Column) -> Self {
        let read_words = |day_first| -> Vec<f64> {
            let seconds = column.words.iter().map(|word| seconds_of(word, column, day_first));
            seconds.map(|seconds| seconds.unwrap_or(f64::NAN)).collect()
        };
        let known = |seconds: &[f64]| seconds.iter().filter(|second| !second.is_nan()).count();
        let of_rows = |words: &[f64]| {
            let seconds = column.iter().map(|cell| match cell {
                Cell::Number(number) => number,
                Cell::Word(word) => words[word],
            });
            seconds.collect()
        };
        let mut readings = [read_words(true), read_words(false)];
        readings.sort_by_key(|seconds| std::cmp::Reverse(known(seconds)));
        let [best, other] = &readings;
        let ambiguous = known(best) == known(other)
            && best.iter().zip(other).any(|(a, b)| a.to_bits() != b.to_bits());
        Self { seconds: of_rows(best), other_reading: ambiguous.then(|| of_rows(other)) }
    }
}

/// What firmware passes in.
#[derive(Clone, Copy)]
pub(super) struct NumberKind<'a> {
    pub input: InputType,
    /// The keys that stand for a missing value. An integer cannot be missing without one.
    pub markers: &'a [i32],
    /// What a file's numbers are multiplied by.
    pub scale: Option<f64>,
}

impl NumberKind<'_> {
    /// A file's number as firmware would pass it. One that marks a missing value stays as it is.
    fn scaled(&self, value: f64) -> f64 {
        // Fractions of an input with no scale must be refused, and not rounded away.
        let Some(scale) = self.scale.filter(|&scale| scale != 1.0) else { return value };
        let range = key_range(self.input);
        let is_marker = |&marker: &i32| match self.input {
            InputType::F32 => key_of(value as f32) == marker,
            InputType::U8 | InputType::I16 | InputType::I32 => value == f64::from(marker),
        };
        if self.markers.iter().any(is_marker) {
            return value;
        } else if self.input == InputType::F32 {
            return value * scale;
        }
        // A sensor at the end of its range logs a round number, such as 2 g for 32,767 counts.
        let count = (value * scale).round();
        let held = count.clamp((*range.start()).into(), (*range.end()).into());
        if (count - held).abs() <= 0.005 * f64::from(*range.end()) { held } else { count }
    }
}

/// A column that is to be read as numbers.
pub(super) struct Numbers<'a> {
    pub table: &'a Table,
    pub index: usize,
    /// The cells, which may have been taken out of the table.
    pub column: &'a Column,
}

impl<'a> Numbers<'a> {
    pub fn of(table: &'a Table, index: usize) -> Self {
        Self { table, index, column: &table.columns[index] }
    }

    fn name(&self) -> String {
        quoted(&self.table.names[self.index])
    }

    fn refuse(&self, row: usize, problem: Message) -> Error {
        error!(Data, (problem)).at(format_args!(
            "{}, column {}",
            self.table.place(row),
            self.name()
        ))
    }

    /// Each row's number, NaN if it is missing. A refusal of other cells ends with `advice`.
    pub fn values(
        &self,
        missing: &Missing,
        advice: Message,
    ) -> Result<impl Iterator<Item = f64> + use<'a>> {
        let column = self.column;
        let notation = notation(column, missing);
        let value_of = |word: &str| match notation {
            _ if missing.among_numbers(word) => Some(f64::NAN),
            Some(Notation::Levels) => level(word).map(|(value, _)| value),
            Some(Notation::Plain | Notation::Unit(_)) => {
                quantity(word, column.decimal).map(|(value, _)| value)
            }
            None => None,
        };
        let word_values: Vec<Option<f64>> =
            column.words.iter().map(|word| value_of(word)).collect();
        if word_values.contains(&None) {
            return Err(self.refuse_words(&word_values, advice));
        }
        Ok(column.iter().map(move |cell| match cell {
            Cell::Number(number) => number,
            Cell::Word(word) => word_values[word].unwrap_or(f64::NAN),
        }))
    }

    /// The error that shows the cells whose words have no value.
    fn refuse_words(&self, word_values: &[Option<f64>], advice: Message) -> Error {
        let column = self.column;
        let is_bad = |cell: Cell| matches!(cell, Cell::Word(word) if word_values[word].is_none());
        let bad_cells = || column.iter().enumerate().filter(|&(_, cell)| is_bad(cell));
        let show = |(row, cell)| {
            format!("\n  {}: {}", self.table.place(row), quoted(&column.spelling(cell)))
        };
        let shown: String = bad_cells().take(5).map(show).collect();
        let is_digits_and_marks =
            |cell| column.spelling(cell).chars().all(|c| c.is_ascii_digit() || ".,-".contains(c));
        let decimal_advice = bad_cells().any(|(_, cell)| is_digits_and_marks(cell)).then(|| {
            message!(". " [Decimal = "point"] " or " [Decimal = "comma"] " names the decimal mark")
        });
        let header_advice = is_bad(column.get(0)).then(
            || message!(". If the first line is no row, pass " [Header = true] " or " [Skip]),
        );
        error!(Data,
            "column " (self.name()) " should hold numbers, but has " (counted(bad_cells().count(), "cell"))
            " that cannot be read as one:{shown}\nCorrect them, or pass " [Missing]
            " with their spellings" (advice) (decimal_advice) (header_advice)
        )
    }

    /// The keys of `values`, for a device that is given numbers of this kind.
    pub fn keys(&self, values: impl Iterator<Item = f64>, kind: NumberKind) -> Result<Vec<i32>> {
        let NumberKind { input, markers, scale } = kind;
        if let (InputType::F32, None, Some(floats)) = (input, scale, self.column.plain_floats()) {
            return Ok(floats.iter().copied().map(key_of).collect());
        }
        let marker = markers.first().copied();
        let mut keys = Vec::with_capacity(self.column.len());
        for (row, value) in values.map(|value| kind.scaled(value)).enumerate() {
            let key = match input {
                InputType::F32 => float_key(value),
                _ if marker.is_some_and(|marker| {
                    value.is_nan() || marker == MISSING && value == f64::from(MISSING)
                }) =>
                {
                    Ok(MISSING)
                }
                InputType::U8 | InputType::I16 | InputType::I32 => integer_key(value, input, scale),
            };
            keys.push(key.map_err(|problem| self.refuse(row, problem))?);
        }
        Ok(keys)
    }

    /// The keys of a column of dates or times, as seconds.
    pub fn keys_of_seconds(&self, kind: NumberKind, missing: &Missing) -> Result<Vec<i32>> {
        let is_no_date = |word: &str| !missing.among_numbers(word) && !date::is_date(word);
        if let Some(word) = self.column.words.iter().position(|word| is_no_date(word)) {
            let row = self.column.iter().position(|cell| cell == Cell::Word(word)).unwrap_or(0);
            let cell = quoted(&self.column.words[word]);
            return Err(self.refuse(
                row,
                message!("{cell} is no date in the calendar; correct or empty the cell"),
            ));
        }
        match Times::of(self.column) {
            Times { seconds, other_reading: None } => self.keys(seconds.into_iter(), kind),
            Times { .. } => Err(error!(
                Ambiguous,
                "{}, column {}: the dates could have the day or the month first; write them as 2024-12-31",
                self.table.source(),
                self.name()
            )),
        }
    }

    /// The values of a regression target.
    pub fn targets(&self, missing: &Missing, advice: Message) -> Result<Vec<f64>> {
        let values: Vec<f64> = self.values(missing, advice)?.collect();
        match values.iter().position(|&value| (value as f32).is_infinite()) {
            Some(row) => Err(self.refuse(
                row,
                "a target must be a finite number that fits an f32; correct or empty the cell"
                    .into(),
            )),
            None => Ok(values),
        }
    }
}

#[inline]
fn float_key(value: f64) -> Result<i32, Message> {
    if (value as f32).is_infinite() && value.is_finite() {
        return Err(message!("{value:e} is too large for an f32; scale the column down"));
    }
    Ok(key_of(value as f32))
}

#[inline]
fn integer_key(value: f64, input: InputType, scale: Option<f64>) -> Result<i32, Message> {
    let name = input.name();
    let (least, most) = key_range(input).into_inner();
    if value.is_nan() {
        return Err(message!(
            "the cell is empty or missing, and the model has no {name} that stands for that; fill it in, or "
            "build with " [Input = "f32"] ", or with a number that firmware will pass for it, as in " [Missing = most]
        ));
    }
    if value.fract() != 0.0 || !(least.into()..=most.into()).contains(&value) {
        let number = of_number(value);
        return Err(match scale.filter(|&scale| scale != 1.0) {
            Some(scale) => message!(
                "times " (of_number(scale)) " it is {number}, but " [Input = name] " holds {least} to {most}; pass a smaller "
                [Scale] ", or " [Scale = 1] " if the file holds counts already"
            ),
            None => message!(
                "{number} is not a whole number from {least} to {most}, as " [Input = name] " needs; give the "
                "counts in one unit with " [Scale] ", or use " [Input = "f32"]
            ),
        });
    }
    // `i32::MIN` is the key of a missing value, so it is stored as the next number. No threshold
    // can lie between the two.
    Ok((value as i32).max(MISSING + 1))
}
