//! What a column's cells hold: numbers, categories or dates.

use crate::dataset::labels::Missing;
use crate::dataset::numbers::{Notation, notation};
use crate::model::key::{float_of, key_of};
use crate::support::simd;
use crate::table::date::is_date;
use crate::table::reading::quantity;
use crate::table::{Cell, Column, Declared};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::dataset) enum Contents {
    Numbers,
    /// Numbers, and a few cells that are not. Encoding refuses those cells.
    NumbersWithTypos,
    Categories,
    Dates,
    Empty,
}

/// Different numbers are counted only up to this many.
pub(super) const MOST_DISTINCT: usize = 32;

/// The counts that a column's contents are judged by.
pub(in crate::dataset) struct ColumnStats {
    /// Cells that are numbers.
    pub numbers: usize,
    pub distinct_numbers: usize,
    pub all_whole: bool,
    pub least: f64,
    pub most: f64,
    /// How often each word of the column's dictionary occurs.
    pub word_counts: Vec<usize>,
}

/// Some of a column's words, each with its count.
struct Words<'a>(Vec<(&'a str, usize)>);

impl Words<'_> {
    fn cells(&self, test: impl Fn(&str) -> bool) -> usize {
        self.0.iter().filter(|(word, _)| test(word)).map(|(_, count)| count).sum()
    }
}

impl ColumnStats {
    pub fn of(column: &Column) -> Self {
        let mut stats = Self {
            numbers: 0,
            distinct_numbers: 0,
            all_whole: true,
            least: f64::INFINITY,
            most: f64::NEG_INFINITY,
            word_counts: vec![0; column.words.len()],
        };
        let mut distinct = Vec::new();
        for (row, cell) in column.iter().enumerate() {
            let only_ends_are_open = !stats.all_whole && distinct.len() == MOST_DISTINCT;
            if let Some(floats) = column.plain_floats().filter(|_| only_ends_are_open) {
                stats.add_ends(&floats[row..]);
                break;
            }
            match cell {
                Cell::Word(word) => stats.word_counts[word] += 1,
                Cell::Number(number) => {
                    stats.numbers += 1;
                    if !(stats.least..=stats.most).contains(&number) {
                        stats.least = stats.least.min(number);
                        stats.most = stats.most.max(number);
                    }
                    stats.all_whole = stats.all_whole && number == (number as i64) as f64;
                    if distinct.len() < MOST_DISTINCT && !distinct.contains(&number) {
                        distinct.push(number);
                    }
                }
            }
        }
        stats.distinct_numbers = distinct.len();
        stats
    }

    /// Counts more numbers, and takes in only their least and their greatest.
    fn add_ends(&mut self, numbers: &[f32]) {
        let ends = simd::ends(numbers.iter().copied().map(key_of), i32::MIN..=i32::MAX);
        for end in ends.into_iter().flatten().map(float_of) {
            self.least = self.least.min(end.into());
            self.most = self.most.max(end.into());
        }
        self.numbers += numbers.len();
    }

    /// What the cells suggest.
    pub fn contents(&self, column: &Column, categorical: bool, missing: &Missing) -> Contents {
        if self.numbers == 0 && column.words.iter().all(|word| missing.among_words(word)) {
            return Contents::Empty;
        }
        if categorical {
            return Contents::Categories;
        }
        if column.declared == Declared::Times {
            return Contents::Dates;
        }
        let counted = column.words.iter().map(|word| &**word).zip(self.word_counts.iter().copied());
        let words = Words(counted.filter(|(word, _)| !missing.among_numbers(word)).collect());
        let word_cells = words.cells(|_| true);
        if word_cells == 0 {
            return if self.numbers > 0 { Contents::Numbers } else { Contents::Categories };
        }
        if let Some(Notation::Plain | Notation::Unit(_)) = notation(column, missing) {
            return Contents::Numbers;
        }
        if words.0.iter().take(8).any(|(word, _)| is_date(word))
            && words.cells(is_date) * 2 > self.numbers + word_cells
        {
            return Contents::Dates;
        }
        if self.are_typos(&words, column) {
            Contents::NumbersWithTypos
        } else {
            Contents::Categories
        }
    }

    /// Whether the words in a column are more likely mistakes among numbers than categories.
    fn are_typos(&self, words: &Words, column: &Column) -> bool {
        let word_cells = words.cells(|_| true);
        let is_nearly_all = |cells: usize| cells * 10 >= (self.numbers + word_cells) * 9;
        let mostly_numbers = self.numbers >= word_cells;
        let distinct_words = words.0.len();
        let is_spreadsheet_error = |word: &str| word.starts_with('#') && word.ends_with(['!', '?']);
        let has_unit = |word: &str| {
            let is_measured = |unit: &str| {
                word.contains(['.', ',', ' '])
                    || !unit.starts_with(|c: char| c.is_ascii_alphabetic())
            };
            quantity(word, column.decimal).is_some_and(|(_, unit)| is_measured(unit))
        };

        let spreadsheet_errors = self.numbers > 0 && words.cells(is_spreadsheet_error) > 0;
        let one_off_words = mostly_numbers
            && distinct_words == word_cells
            && distinct_words <= 3
            && self.distinct_numbers > 1;
        let few_words_among_many_numbers =
            self.distinct_numbers > 10 && distinct_words <= if mostly_numbers { 10 } else { 3 };
        let many_fractions =
            !self.all_whole && self.distinct_numbers > 20 && self.numbers * 4 >= word_cells;
        // As when a prefix that varies is left on a log's first value.
        let ends_in_fraction = |word: &str| {
            let last = word.rsplit([' ', ':', '=', '>']).next().unwrap_or_default();
            last.contains('.') && quantity(last, column.decimal).is_some()
        };
        let numbers_with_units = || {
            self.distinct_numbers + distinct_words > 20
                && (is_nearly_all(self.numbers + words.cells(has_unit))
                    || words.cells(ends_in_fraction) * 3 > self.numbers + word_cells)
        };
        is_nearly_all(self.numbers)
            || spreadsheet_errors
            || one_off_words
            || many_fractions
            || few_words_among_many_numbers
            || numbers_with_units()
    }
}
