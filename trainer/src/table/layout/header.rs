//! Weighs whether a first row names the columns or is a row like the others.

use crate::support::names::{Lookup, canonical};
use crate::table::number::is_number;
use crate::table::reading::is_reading;
use crate::table::record::Record;
use crate::table::{Expected, TARGET_NAMES, missing};

/// With log odds nearer to 0 than this, the user is asked.
pub(super) const DOUBT: f64 = 1.0;

/// Whether the row's numbers step evenly, as the names `0,1,2` or `400,410,420` do.
fn counts_up(row: &Record) -> bool {
    let numbers: Vec<i64> =
        row.iter().filter_map(|cell| cell.parse::<i32>().ok().map(i64::from)).collect();
    let step = |pair: &[i64]| pair[1] - pair[0];
    numbers.len() >= 3
        && numbers.len() == row.iter().filter(|cell| is_number(cell)).count()
        && numbers.windows(2).all(|pair| step(pair) > 0 && step(pair) == step(&numbers))
}

/// The log odds that `first` is a header, given the rows below it. `offset` is 1 where the rows
/// start with a cell that has no name.
pub(super) fn odds(first: &Record, offset: usize, body: &[&Record], expected: &Expected) -> f64 {
    let names = Lookup::new(&expected.names);
    let labels = Lookup::new(&expected.labels);
    let named: foldhash::HashSet<_> = first.iter().filter_map(|cell| names.find(cell)).collect();
    if named.len() >= expected.names.len().saturating_sub(1).max(2) {
        // The expected names make a header even if they are numbers, such as wavelengths.
        return f64::INFINITY;
    }
    let numbered = counts_up(first)
        && body.len() > 3
        && body.iter().filter(|row| counts_up(row)).count() * 20 < body.len();
    // Numbered columns with a named last one, or pandas' own 0, 1, 2, are headers outright.
    let mut odds =
        if numbered && first.iter().find(|cell| !cell.is_empty()) == Some("0") { 3.0 } else { 0.0 };
    for (column, cell) in first.iter().enumerate() {
        if missing::is_missing_number(cell) || numbered && is_number(cell) {
            continue;
        }
        let below: Vec<&str> = body
            .iter()
            .map(|row| row.get(column + offset))
            .filter(|cell| !missing::is_missing_number(cell))
            .collect();
        let numeric = below.iter().filter(|cell| is_reading(cell)).count() * 10 > below.len() * 8;
        odds += if is_reading(cell) {
            if numeric || below.is_empty() { -2.5 } else { -1.0 }
        } else if names.find(cell).is_some() && labels.find(cell).is_none() {
            8.0
        } else if numeric {
            5.0
        } else if labels.find(cell).is_some() {
            -3.0
        } else {
            odds_of_word(cell, &below)
        };
    }
    odds
}

/// A word that comes again below is data. One that does not is a name, the more surely the more
/// the column repeats itself.
fn odds_of_word(word: &str, below: &[&str]) -> f64 {
    let mut counts = foldhash::HashMap::<String, usize>::default();
    for cell in below {
        *counts.entry(canonical(cell)).or_default() += 1;
    }
    let word = canonical(word);
    if counts.contains_key(&word) {
        return -3.0;
    }
    let singles = counts.values().filter(|&&count| count == 1).count();
    let usual_name = if TARGET_NAMES.contains(&word.as_str()) { 8.0 } else { 0.0 };
    libm::log((below.len() as f64 + 1.0) / (singles as f64 + 0.5)).min(4.0) + usual_name
}
