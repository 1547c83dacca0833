//! What each column of a file holds, as far as reading it needs to know.

use super::Layout;
use crate::support::error::Result;
use crate::support::names::{Lookup, find_column, made_up_name};
use crate::table::reading::{is_reading, level};
use crate::table::record::Record;
use crate::table::{Decimal, Declared, Delimiter, Expected, ReadOptions, date, missing, number};

/// Rows enough to tell what a column holds.
const ROWS_TO_JUDGE: usize = 100;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::table) enum Holds {
    /// Its cells are empty, or are not to be checked.
    #[default]
    Anything,
    Text,
    /// Numbers, with or without a unit, or dates.
    Readings,
}

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::table) struct ColumnLayout {
    pub decimal: Decimal,
    pub declared: Declared,
    /// Whether its numbers may be times, which need all 64 bits.
    pub rises: bool,
    /// In a column of [`Declared::Times`], whether the day comes before the month.
    pub day_first: bool,
    pub holds: Holds,
    /// Whether even a number is kept as a word.
    pub only_words: bool,
}

impl ColumnLayout {
    pub(super) fn holds_text(&self) -> bool {
        self.holds == Holds::Text
    }

    pub(super) fn holds_readings(&self) -> bool {
        self.holds == Holds::Readings
    }

    /// A cell's number, or NaN.
    #[inline]
    pub fn parse(&self, cell: &str) -> f64 {
        match self.declared {
            _ if self.only_words => None,
            Declared::Times => date::seconds(cell, self.day_first),
            Declared::Nothing | Declared::Categories | Declared::Signal => {
                number::parse(cell, self.decimal)
            }
        }
        .unwrap_or(f64::NAN)
    }
}

pub(super) fn is_missing(cell: &str, given: &[String]) -> bool {
    missing::is_missing_number(cell) || given.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// Tells the columns of readings from those of text. Lines with no reading at all, such as a header,
/// say nothing of that.
pub(super) fn contents(rows: &[&Record], width: usize, missing: &[String]) -> Vec<ColumnLayout> {
    let spread = rows.iter().rev().step_by(rows.len() / ROWS_TO_JUDGE + 1);
    let all: Vec<_> = spread.collect();
    let mut rows = all.clone();
    rows.retain(|row| row.iter().any(is_reading));
    let is_mostly_text = rows.len() * 4 < all.len();
    let column = |index: usize| {
        let cells = rows.iter().map(|row| row.get(index)).filter(|cell| !is_missing(cell, missing));
        let present = cells.clone().count();
        let holds = match cells.clone().filter(|cell| is_reading(cell)).count() {
            _ if is_mostly_text || rows.is_empty() => Holds::Text,
            _ if cells.clone().all(|cell| level(cell).is_some()) => Holds::Anything,
            readings if readings * 10 >= present * 9 => Holds::Readings,
            _ => Holds::Text,
        };
        ColumnLayout { holds, ..ColumnLayout::default() }
    };
    (0..width).map(column).collect()
}

/// Adds what can be found once the rows and the names are known.
pub(super) fn refine(
    layout: &mut Layout,
    rows: &[&Record],
    delimiter: Option<Delimiter>,
    options: &ReadOptions,
    expected: &Expected,
) -> Result<()> {
    let width = layout.width();
    let decimals = match options.decimal {
        Some(decimal) => vec![decimal; width],
        None => number::decimal_marks(rows, width, delimiter)?,
    };
    let names = options.names.clone().or(layout.names.clone());
    let names = names.unwrap_or_else(|| (0..width).map(made_up_name).collect());
    let [as_written, as_words] = [&expected.as_written, &expected.as_words]
        .map(|list| list.iter().filter_map(|name| find_column(&names, name)).collect::<Vec<_>>());
    let target = expected.target_among(&names);
    let labels = Lookup::new(&expected.labels);
    for (index, (column, decimal)) in layout.columns.iter_mut().zip(decimals).enumerate() {
        column.decimal = decimal;
        column.only_words = as_words.contains(&index);
        let cells = || rows.iter().rev().take(ROWS_TO_JUDGE).map(|row| row.get(index));
        if as_written.contains(&index) {
            column.holds = Holds::Anything;
        } else if let Some(day_first) = stamps(cells())
            && index != target
            && cells().all(|cell| labels.find(cell).is_none())
        {
            column.declared = Declared::Times;
            column.day_first = day_first;
        }
        let newest_first: Vec<f64> = cells().map(|cell| column.parse(cell)).collect();
        let falls = newest_first.windows(2).filter(|pair| pair[0] < pair[1]).count();
        let rises = newest_first.windows(2).filter(|pair| pair[0] > pair[1]).count();
        column.rises = column.declared == Declared::Times || rises >= 10 * falls && rises > 0;
    }
    Ok(())
}

/// For a column of dates with times: whether the day comes first. `None` if the cells are something
/// else, or leave that open. They are then kept as words until the whole column is known.
fn stamps<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> Option<bool> {
    cells.clone().take(3).any(|cell| cell.contains(':')).then_some(())?;
    let read = |day_first| cells.clone().filter_map(|cell| date::seconds(cell, day_first)).count();
    let [day_first, month_first] = [true, false].map(read);
    let is_settled = day_first != month_first || cells.clone().take(1).all(has_one_order);
    let are_dates = day_first.max(month_first) * 10 >= cells.count() * 9;
    (are_dates && is_settled).then_some(day_first >= month_first)
}

/// Whether a time stamp has no date, or starts with the year, or names its month.
fn has_one_order(stamp: &str) -> bool {
    let date = stamp.split(':').next().unwrap_or_default();
    let numbers = || date.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty());
    numbers().count() < 4 || numbers().next().is_some_and(|first| first.len() == 4)
}
