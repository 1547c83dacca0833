//! Lines that name their values: `ax:0.1,ay:0.2`, `x=1 y=2`, or a flat JSON object.

use std::ops::Range;

use super::{BRACKETS, shared};
use crate::table::Decimal;
use crate::table::number::is_number;
use crate::table::reading::{is_reading, quantity};

const SEPARATORS: [char; 4] = [',', ';', '|', '\t'];

#[derive(Debug, PartialEq, Eq, Hash)]
struct Key {
    /// As it is written, up to and with its `:` or `=`. Empty for values before the first name.
    text: String,
    /// How many values follow it.
    values: usize,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Pairs(Vec<Key>);

fn is_filler(c: char) -> bool {
    c.is_whitespace() || matches!(c, '"' | '\'') || SEPARATORS.contains(&c) || BRACKETS.contains(&c)
}

/// Where a line's names lie, each with its `:` or `=`.
fn keys(line: &str) -> Vec<Range<usize>> {
    let mut keys = Vec::new();
    let mut from = 0;
    for (mark, _) in line.match_indices([':', '=']) {
        // A name may have several words, unless a value comes before it with only spaces between.
        let since = &line[from..mark];
        let cell = since.rsplit(SEPARATORS).next().unwrap_or_default();
        let follows_value = cell.len() == since.len() && from > 0 || cell.split(' ').any(is_number);
        let mut words = cell.trim_end().rsplit(' ');
        let last = words.next().unwrap_or_default();
        let unit_owner =
            words.next().filter(|_| last.starts_with(['(', '['])).map_or(0, |word| word.len() + 1);
        let name = if follows_value {
            &cell[cell.trim_end().len() - last.len() - unit_owner..]
        } else {
            cell
        };
        let name = name.trim_start_matches(is_filler);
        if name.starts_with(|c: char| c.is_alphabetic() || c == '_') {
            keys.push(mark - name.len()..mark + 1);
            from = mark + 1;
        }
    }
    keys
}

/// Calls `each` with the values in the text that follows a name.
fn split_values<'a>(text: &'a str, mut each: impl FnMut(&'a str)) {
    for cell in text.trim_matches(is_filler).split(SEPARATORS) {
        let cell = cell.trim_matches(is_filler);
        // Spaces separate numbers, but not a number from its unit.
        if cell.contains(' ')
            && cell.split_whitespace().all(|word| quantity(word, Decimal::Point).is_some())
        {
            cell.split_whitespace().for_each(&mut each);
        } else {
            each(cell);
        }
    }
}

impl Pairs {
    /// The names that nearly all rows have. A lone `name:` is a tag, unless it and one value are
    /// all that the `whole_line` holds.
    pub fn find(rows: &[&str], whole_line: bool) -> Option<Self> {
        let of_row = |row: &str| {
            let places = keys(row);
            let unnamed = !row[..places.first()?.start].trim_matches(is_filler).is_empty();
            let places: Vec<_> = unnamed.then_some(0..0).into_iter().chain(places).collect();
            let ends = places.iter().skip(1).map(|key| key.start).chain([row.len()]);
            let mut cells = Vec::new();
            let key = |(key, end): (&Range<usize>, usize)| {
                let before = cells.len();
                split_values(&row[key.end..end], |cell| cells.push(cell));
                Key { text: row[key.clone()].to_owned(), values: cells.len() - before }
            };
            let keys: Vec<Key> = places.iter().zip(ends).map(key).collect();
            let is_lone_pair = whole_line && cells.len() == 1 && !row.starts_with('{');
            let has_readings =
                cells.iter().filter(|cell| is_reading(cell)).count() * 2 >= cells.len();
            let named = keys.len() - usize::from(unnamed);
            let is_text = cells.iter().any(|cell| cell.starts_with("//"));
            (has_readings && !is_text && (named > 1 || is_lone_pair)).then_some(Self(keys))
        };
        shared(rows, of_row)
    }

    pub fn names(&self) -> Vec<String> {
        let names_of = |key: &Key| {
            let name = key.text.trim_end_matches([':', '=', ' ', '"', '\'']);
            match key.values {
                count if count == 1 || name.is_empty() => vec![name.to_owned(); count],
                count => (1..=count).map(|number| format!("{name}_{number}")).collect(),
            }
        };
        self.0.iter().flat_map(names_of).collect()
    }

    /// Appends a line's values with tabs between them. A line with other names is appended whole.
    pub fn values(&self, line: &str, out: &mut String) -> bool {
        let start = out.len();
        let mut rest = line.trim_start_matches(is_filler).strip_prefix(&self.0[0].text);
        for next in self.0[1..].iter().map(Some).chain([None]) {
            let Some(text) = rest else { break };
            let parts = next.map_or(Some((text, "")), |next| text.split_once(&next.text));
            rest = parts.map(|(_, rest)| rest);
            split_values(parts.map_or("", |(values, _)| values), |cell| out.extend([cell, "\t"]));
        }
        if rest.is_some() {
            out.pop();
        } else {
            out.truncate(start);
            out.push_str(line);
        }
        rest.is_some()
    }
}
