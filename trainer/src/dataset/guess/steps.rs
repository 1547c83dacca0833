//! How a column of numbers moves from row to row: whether it counts, or rises as a clock does.

use std::ops::Range;

use crate::dataset::numbers::Times;
use crate::dataset::timing::step;
use crate::table::Column;

/// Steps enough to judge a pace by, and too few.
const MOST_STEPS: usize = 2000;
const FEWEST_STEPS: usize = 30;

pub(super) fn steps(column: &Column, rows: Range<usize>) -> impl Iterator<Item = f64> + Clone {
    rows.skip(1).map(|row| column.number(row) - column.number(row - 1))
}

/// The usual step of the first of these rows, if they rise in steps that are nearly all alike.
pub(super) fn pace(column: &Column, rows: Range<usize>) -> Option<f64> {
    let mut steps: Vec<f64> = steps(column, rows).take(MOST_STEPS).collect();
    if steps.len() < FEWEST_STEPS {
        return None;
    }
    let middle = steps.len() / 2;
    let step = *steps.select_nth_unstable_by(middle, f64::total_cmp).1;
    let alike = steps.iter().filter(|&&other| (other - step).abs() <= 0.6 * step).count();
    (step > 0.0 && alike * 20 >= steps.len() * 19).then_some(step)
}

/// Whether nine steps in ten are 1, or are -1.
pub(super) fn counts(column: &Column) -> bool {
    let steps = steps(column, 0..column.len());
    let too_many = column.len().saturating_sub(1) / 10;
    [1.0, -1.0].iter().any(|&by| steps.clone().filter(|&step| step != by).nth(too_many).is_none())
}

/// Whether a column of times runs one way, apart from the odd restart.
pub(in crate::dataset) fn is_in_order(column: &Column) -> bool {
    let runs_one_way = |seconds: &[f64]| {
        let rises = seconds.windows(2).filter(|pair| step(pair) > 0.0).count();
        let falls = seconds.windows(2).filter(|pair| step(pair) < 0.0).count();
        rises.max(falls) >= 4 && rises.min(falls) * 10 <= rises.max(falls)
    };
    let times = Times::of(column);
    runs_one_way(&times.seconds) || times.other_reading.as_deref().is_some_and(runs_one_way)
}
