//! What a log's time stamps say: where time jumps, and how fast each file was sampled.

use std::path::Path;

use super::guess::time_unit;
use super::numbers::{Times, seconds_of};
use crate::support::error::{Result, error};
use crate::support::remark::Remark;
use crate::support::text::{hertz, rounded};
use crate::table::{Declared, Table};

/// Rates that differ by this factor are clearly different. Sensors' own clocks are off by less.
const CLEARLY_DIFFERENT: f64 = 1.2;
/// Steps enough to find the usual one, and too few.
const MOST_STEPS: usize = 10_000;
const FEWEST_STEPS: usize = 8;
/// How many time stamps a live log keeps, to judge the next ones by.
const RECENT: usize = 256;

pub(super) fn differ_clearly(a: f64, b: f64) -> bool {
    a.max(b) > CLEARLY_DIFFERENT * a.min(b)
}

/// How a log's time stamps run. Times are in the stamps' own unit.
#[derive(Default)]
pub(super) struct Timing {
    /// The rows that follow a jump.
    pub jumps: Vec<usize>,
    /// The first row of the first file in which time runs backward.
    backward: Option<usize>,
    /// For each file, the mean time from one sample to the next.
    periods: Vec<Option<f64>>,
    /// The first stamp.
    start: f64,
}

/// From one stamp to the next. A time of day goes on past midnight.
pub(super) fn step(pair: &[f64]) -> f64 {
    const DAY: f64 = 86_400.0;
    let passes_midnight = (DAY - 60.0..DAY).contains(&pair[0]) && (0.0..60.0).contains(&pair[1]);
    pair[1] - pair[0] + if passes_midnight { DAY } else { 0.0 }
}

/// Coarse stamps stand still for many samples, so this counts from their first change to their last.
fn mean_step(steps: &[f64]) -> Option<f64> {
    let first = steps.iter().position(|&step| step != 0.0)?;
    let last = steps.iter().rposition(|&step| step != 0.0)?;
    let steps = &steps[first + 1..last + 1];
    let mean = steps.iter().sum::<f64>().abs() / steps.len() as f64;
    (steps.len() >= FEWEST_STEPS && mean > 0.0).then_some(mean)
}

/// The longest step that is no jump. Stamps may be coarse, or come in bursts, so this goes by the
/// longer ones of the usual steps.
fn longest_step(times: &[f64]) -> Option<f64> {
    let pairs = times.windows(2).step_by(times.len() / MOST_STEPS + 1);
    let mut steps: Vec<f64> =
        pairs.map(|pair| step(pair).abs()).filter(|&step| step > 0.0).collect();
    steps.sort_unstable_by(f64::total_cmp);
    let last = steps.len().checked_sub(1)?;
    Some((3.0 * steps[last * 19 / 20]).min(200.0 * steps[last / 2]))
}

impl Timing {
    /// Goes by `column`, or else by the stamps before the lines. `recent` holds the stamps that came
    /// just before this table's, and gets its last ones.
    pub fn of(table: &Table, column: Option<usize>, recent: &mut Vec<f64>) -> Self {
        let mut times = match column {
            Some(index) => Times::of(&table.columns[index]).seconds,
            None if table.stamps.is_empty() => return Self::default(),
            None => table.stamps.clone(),
        };
        times.resize(table.rows, f64::NAN);
        let earlier = recent.len();
        times.splice(..0, recent.drain(..));
        recent.extend(&times[times.len().saturating_sub(RECENT)..]);

        let mut timing = Self { start: times.first().copied().unwrap_or(0.0), ..Self::default() };
        for rows in table.file_rows() {
            let times = &times[rows.start..rows.end + earlier];
            let longest = longest_step(times).unwrap_or(f64::INFINITY);
            let mut steps = Vec::new();
            for (place, pair) in (1usize..).zip(times.windows(2)) {
                let step = step(pair);
                if step.abs() > longest {
                    timing.jumps.extend((rows.start + place).checked_sub(earlier));
                } else if step.is_finite() {
                    steps.push(step);
                }
            }
            let period = mean_step(&steps);
            if period.is_some() && steps.iter().all(|&step| step <= 0.0) && !rows.is_empty() {
                timing.backward.get_or_insert(rows.start);
            }
            timing.periods.push(period);
        }
        timing
    }

    pub fn remark_on_order(&self, table: &Table) -> Option<Remark> {
        Some(Remark::TimeRunsBackward { first: table.place(self.backward?) })
    }

    pub fn period(&self) -> Option<f64> {
        self.periods.iter().find_map(|&period| period)
    }

    /// The seconds in the stamps' unit, where nothing names it. `None` if they only count samples.
    pub fn likely_unit(&self) -> Option<f64> {
        let period = self.period()?;
        // Seconds since 1970 have ten digits, for the years 2001 to 2096.
        let since_1970 = [1.0, 1e-3, 1e-6, 1e-9]
            .into_iter()
            .find(|unit| (1e9..4e9).contains(&(self.start * unit)) && period * unit > 1e-6);
        since_1970.filter(|unit| period * unit < 1e4 && !(*unit == 1.0 && period > 1e3)).or(
            match period {
                ..0.99 => Some(1.0),
                ..1.01 => None,
                _ => [1e-3, 1e-6, 1e-9].into_iter().find(|unit| period * unit <= 2.0),
            },
        )
    }

    /// Each file that has a known rate, with its samples a second.
    pub fn rates<'a>(&self, table: &'a Table, unit: Option<f64>) -> Vec<(&'a Path, f64)> {
        let measured =
            |file: usize| Some(1.0 / (self.periods.get(file).copied().flatten()? * unit?));
        let rate = |(file, (path, declared)): (usize, (_, Option<f64>))| {
            Some((path, declared.or(measured(file))?))
        };
        table.declared_rates().enumerate().filter_map(rate).collect()
    }
}

/// The seconds in a time column's unit, if its cells or its name give that. The stamps before the
/// lines are in seconds.
pub(super) fn known_unit(table: &Table, column: Option<usize>) -> Option<f64> {
    let Some(index) = column else { return Some(1.0) };
    let column = &table.columns[index];
    let has_dates = column.declared == Declared::Times
        || column.words.iter().take(8).any(|word| {
            seconds_of(word, column, true).or(seconds_of(word, column, false)).is_some()
        });
    has_dates.then_some(1.0).or_else(|| time_unit(&table.names[index]))
}

/// The files' one rate, to four digits, if any is known.
pub(super) fn common_rate(mut rates: Vec<(&Path, f64)>) -> Result<Option<f32>> {
    rates.sort_by(|a, b| a.1.total_cmp(&b.1));
    let (Some(&(slowest, least)), Some(&(fastest, most))) = (rates.first(), rates.last()) else {
        return Ok(None);
    };
    if differ_clearly(least, most) {
        return Err(error!(Data,
            (slowest.display().to_string()) " was sampled at " (hertz(least)) ", but " (fastest.display().to_string())
            " at " (hertz(most)) ". A window would cover more time in one than in the other, so record "
            "or resample them at one rate. If the time stamps mislead, " [Rate] " gives the true one"
        ));
    }
    Ok(rounded(rates[rates.len() / 2].1).parse().ok())
}
