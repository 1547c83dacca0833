//! Finds the columns that identify rows or groups of rows, and so say nothing about new ones.

use heck::ToSnakeCase;

use super::contents::{ColumnStats, Contents, MOST_DISTINCT};
use super::{Reason, time};
use crate::dataset::labels::{Missing, Spellings};
use crate::support::limits;
use crate::table::{Cell, Column};

const IDS: [&str; 4] = ["id", "uid", "uuid", "guid"];
const IDENTIFIERS: [&str; 10] =
    ["udi", "idx", "index", "row", "rowid", "rownum", "row_name", "no", "nr", "serial"];
const GROUPS: &str = "subject subj recording rec session participant patient user person volunteer trial capture speaker run take file filename";

pub(super) fn words_of(name: &str) -> Vec<String> {
    name.to_snake_case().split('_').map(str::to_owned).collect()
}

/// Whether a name plainly means a subject or a recording, as `subject` and `recording_id` do.
pub(in crate::dataset) fn names_a_group(name: &str) -> bool {
    let words = words_of(name);
    let suffix = |word: &String| {
        ["id", "no", "nr", "num", "number", "name", "index", "code"].contains(&word.as_str())
    };
    let joined = words[0].strip_suffix("id").unwrap_or(&words[0]);
    GROUPS.split(' ').any(|group| group == joined) && words[1..].iter().all(suffix)
}

/// Whether a name may mean an identifier, as `row`, `sample_no` and `Unnamed: 0` do.
pub(super) fn names_an_identifier(name: &str) -> bool {
    let words = words_of(name);
    let numbered = words
        .last()
        .is_some_and(|word| ["no", "nr", "number", "num", "index", "key"].contains(&word.as_str()));
    numbered
        || names_an_id(name)
        || words[0] == "unnamed"
        || IDENTIFIERS.contains(&words.join("_").as_str())
}

/// Whether a name ends in `id` or the like.
fn names_an_id(name: &str) -> bool {
    words_of(name).last().is_some_and(|word| IDS.contains(&word.as_str())) || name == "#"
}

/// Whether a column names subjects, or is an id of five things or more, each with several rows.
pub(super) fn is_group(column: &Column, name: &str) -> bool {
    let least = match (names_a_group(name), names_an_id(name)) {
        (true, _) => 1,
        (false, true) => 5,
        (false, false) => return false,
    };
    (least..=column.len() / 2).contains(&Spellings::of(column).group_count())
}

/// What a column holds, once its name is considered and identifiers are looked for.
pub(super) fn refine(
    contents: Contents,
    column: &Column,
    stats: &ColumnStats,
    name: &str,
    unnamed_first: bool,
    missing: &Missing,
) -> Contents {
    let useless = match contents {
        Contents::Dates | Contents::Useless(_) => None,
        // `id` is also the usual name of a motor's direct current, which is no whole number.
        _ if names_an_id(name) && (stats.all_whole || stats.numbers == 0) => {
            Some(Reason::Identifier)
        }
        Contents::Numbers if time::names_a_date(name) => return Contents::Dates,
        Contents::Numbers if stats.all_whole && stats.numbers == column.len() => {
            numbering(column, stats, name, unnamed_first)
        }
        Contents::Numbers | Contents::NumbersWithTypos => None,
        Contents::Categories => unique_text(column, stats, missing),
    };
    useless.map_or(contents, Contents::Useless)
}

fn numbers(column: &Column) -> impl Iterator<Item = f64> {
    column.iter().filter_map(|cell| match cell {
        Cell::Number(number) => Some(number),
        Cell::Word(_) => None,
    })
}

/// Whether a column of whole numbers is a row number or an identifier.
fn numbering(
    column: &Column,
    stats: &ColumnStats,
    name: &str,
    unnamed_first: bool,
) -> Option<Reason> {
    let rows = column.len();
    if stats.distinct_numbers < rows.min(MOST_DISTINCT) * 3 / 4 {
        return None;
    }
    let values = || numbers(column).map(|number| number as i64);
    let steps = || values().zip(values().skip(1)).map(|(a, b)| b.saturating_sub(a));
    let counts_by = |step| steps().filter(|&found| found == step).count() * 10 >= (rows - 1) * 9;
    let long_enough = rows >= 8 || rows > 2 && names_an_identifier(name);
    if long_enough && (counts_by(1) || counts_by(-1))
        || rows >= 20 && unnamed_first && steps().all(|step| step > 0)
    {
        return Some(Reason::RowNumber);
    }
    let least = values().min().unwrap_or(0);
    let most = values().max().unwrap_or(0);
    let shuffled = rows >= 20 && (0..=1).contains(&least) && most - least == rows as i64 - 1;
    let suspect =
        names_an_identifier(name) || shuffled || unnamed_first && rows >= 50 && least >= 1000;
    let unique = || values().collect::<foldhash::HashSet<_>>().len() * 100 >= rows * 98;
    (suspect && unique()).then_some(Reason::Identifier)
}

/// Whether a column of words has too many different ones to be categories.
fn unique_text(column: &Column, stats: &ColumnStats, missing: &Missing) -> Option<Reason> {
    let texts = || {
        column.words.iter().zip(&stats.word_counts).filter(|(word, _)| !missing.among_words(word))
    };
    let numbers: foldhash::HashSet<u64> = numbers(column).map(f64::to_bits).collect();
    let distinct = texts().count() + numbers.len();
    let present = texts().map(|(_, count)| count).sum::<usize>() + stats.numbers;
    let unique = distinct == present && present >= 8
        || distinct > 20 && distinct * 2 > present
        || distinct > limits::CATEGORIES.most;
    let is_prose = texts().filter(|(word, _)| word.contains(' ')).count() * 2 > distinct;
    unique.then_some(if is_prose { Reason::FreeText } else { Reason::Identifier })
}
