//! Finds the columns that say when each row was taken.

use super::identifiers::words_of;
use crate::dataset::numbers::Times;
use crate::table::{Cell, Column};

const CLOCKS: &str = "time t ts ms us ns s sec secs seconds millis micros epoch tick ticks uptime elapsed clock stamp utc unix frame seq sequence sample counter";
const DATES: [&str; 3] = ["timestamp", "date", "datetime"];

pub(super) fn names_a_date(name: &str) -> bool {
    words_of(name).iter().any(|word| DATES.contains(&word.as_str()))
}

/// Whether a name may mean a time. `time` may also be a duration; only its order tells.
pub(super) fn names_a_clock(name: &str) -> bool {
    names_a_date(name)
        || words_of(name).iter().all(|word| CLOCKS.split(' ').any(|clock| clock == word))
}

/// How alike a column's steps are.
#[derive(PartialEq)]
pub(super) enum Pace {
    /// As in a planned sweep.
    Exact,
    /// As in a timer's readings.
    Jittering,
}

/// The pace of a column that rises in steps that are nearly all alike.
pub(super) fn even_rise(column: &Column) -> Option<Pace> {
    let number =
        |row: usize| if let Cell::Number(number) = column.get(row) { number } else { f64::NAN };
    let steps: Vec<f64> =
        (1..column.len().min(2000)).map(|row| number(row) - number(row - 1)).collect();
    let mut sorted = steps.clone();
    sorted.sort_by(f64::total_cmp);
    let usual = *sorted.get(steps.len() / 2).filter(|usual| steps.len() >= 30 && **usual > 0.0)?;
    let near = |share: f64| {
        steps.iter().filter(|&&step| (step - usual).abs() <= share * usual).count() * 20
            >= steps.len() * 19
    };
    near(0.6).then(|| if near(1e-3) { Pace::Exact } else { Pace::Jittering })
}

/// Whether a column of times runs one way, apart from the odd restart.
pub(super) fn is_in_order(column: &Column) -> bool {
    let runs_one_way = |seconds: &[f64]| {
        let rises = seconds.windows(2).filter(|pair| pair[1] > pair[0]).count();
        let falls = seconds.windows(2).filter(|pair| pair[1] < pair[0]).count();
        rises.max(falls) >= 4 && rises.min(falls) * 10 <= rises.max(falls)
    };
    let times = Times::of(column);
    runs_one_way(&times.seconds) || times.other_reading.as_deref().is_some_and(runs_one_way)
}
