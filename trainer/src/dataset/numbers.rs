//! Turns a column's cells into the numbers that the device will be given.

use infer::InputType;

use super::MISSING;
use super::labels::Missing;
use crate::error::{Error, Result, bad_data};
use crate::schema::key_of;
use crate::table::{Cell, Column, Table, with_unit};
use crate::text::{counted, quoted};

/// The `%` or currency sign that every cell of a column carries.
pub(super) fn symbol<'a>(column: &'a Column, missing: &Missing) -> Option<&'a str> {
    let mut units = column
        .words
        .iter()
        .filter(|word| !missing.among_numbers(word))
        .map(|word| with_unit(word, column.decimal).map(|(_, unit)| unit));
    let unit = units.next()??;
    let all = ["%", "$", "€", "£", "¥"].contains(&unit) && units.all(|other| other == Some(unit));
    (all && column.iter().all(|cell| matches!(cell, Cell::Word(_)))).then_some(unit)
}

/// A column that is to be read as numbers.
pub(super) struct Numbers<'a> {
    pub table: &'a Table,
    pub index: usize,
    pub column: &'a Column,
}

impl Numbers<'_> {
    fn refuse(&self, row: usize, problem: &str) -> Error {
        bad_data!(
            "{}, column {}: {problem}",
            self.table.place(row),
            quoted(&self.table.names[self.index])
        )
    }

    /// Each row's number, NaN if it is missing. `ways_out` goes into the refusal of other cells.
    pub fn values(
        &self,
        missing: &Missing,
        ways_out: &str,
    ) -> Result<impl Iterator<Item = f64> + use<'_>> {
        let column = self.column;
        let signed = symbol(column, missing).is_some();
        let meanings: Vec<Option<f64>> = column
            .words
            .iter()
            .map(|word| match missing.among_numbers(word) {
                true => Some(f64::NAN),
                false => {
                    with_unit(word, column.decimal).filter(|_| signed).map(|(number, _)| number)
                }
            })
            .collect();
        if meanings.contains(&None) {
            let strays = || {
                column.iter().enumerate().filter(
                    |(_, cell)| matches!(cell, Cell::Word(word) if meanings[*word].is_none()),
                )
            };
            let shown: String = strays()
                .take(5)
                .map(|(row, cell)| {
                    format!("\n  {}: {}", self.table.place(row), quoted(&column.spelling(cell)))
                })
                .collect();
            let marks = strays().any(|(_, cell)| {
                column.spelling(cell).chars().all(|c| c.is_ascii_digit() || ".,-".contains(c))
            });
            let first = strays().next().is_some_and(|(row, _)| row == 0);
            return Err(bad_data!(
                "column {} should hold numbers, but has {} that cannot be read as one:{shown}\nCorrect them, or pass --missing with their spellings{ways_out}{}{}",
                quoted(&self.table.names[self.index]),
                counted(strays().count(), "cell"),
                if marks {
                    ". --decimal point or --decimal comma names the decimal mark"
                } else {
                    ""
                },
                if first { ". If the first line is no row, pass --header or --skip" } else { "" },
            ));
        }
        Ok(column.iter().map(move |cell| match cell {
            Cell::Number(number) => number,
            Cell::Word(word) => meanings[word].unwrap_or(f64::NAN),
        }))
    }

    /// The keys of `values`, for a device that is given numbers of type `input`.
    pub fn keys(&self, values: impl Iterator<Item = f64>, input: InputType) -> Result<Vec<i32>> {
        let range = match input {
            InputType::F32 => f64::from(f32::MIN)..=f32::MAX.into(),
            InputType::U8 => 0.0..=255.0,
            InputType::I16 => f64::from(i16::MIN)..=i16::MAX.into(),
            InputType::I32 => f64::from(i32::MIN)..=i32::MAX.into(),
        };
        let name = input.name();
        let mut keys = Vec::with_capacity(self.column.len());
        for (row, value) in values.enumerate() {
            keys.push(match input {
                InputType::F32 if (value as f32).is_infinite() && value.is_finite() => {
                    return Err(self.refuse(row, &format!("{value:e} is too large for an f32; scale the column down")));
                }
                InputType::F32 => key_of(value as f32),
                _ if value.is_nan() => {
                    return Err(self.refuse(row, &format!("the cell is empty or missing, which an {name} cannot express; fill it in, or use --input f32")));
                }
                _ if value.fract() != 0.0 || !range.contains(&value) => {
                    let (cell, least, most) = (self.column.spelling(Cell::Number(value)), range.start(), range.end());
                    return Err(self.refuse(row, &format!("{cell} is not a whole number from {least} to {most}, as --input {name} needs; scale the column, or use --input f32")));
                }
                // No threshold lies below the second least i32, so the least may stand for it.
                _ => (value as i32).max(MISSING + 1),
            });
        }
        Ok(keys)
    }

    /// The values of a regression target.
    pub fn targets(&self, missing: &Missing, ways_out: &str) -> Result<Vec<f64>> {
        let values: Vec<f64> = self.values(missing, ways_out)?.collect();
        match values.iter().position(|&value| (value as f32).is_infinite()) {
            Some(row) => Err(self.refuse(
                row,
                "a target must be a finite number that fits an f32; correct or empty the cell",
            )),
            None => Ok(values),
        }
    }
}
