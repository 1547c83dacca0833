//! Looks at one column's name and cells, and says what kind of thing it holds.

use heck::ToSnakeCase;

use super::labels::Missing;
use crate::limits;
use crate::table::{Cell, Column, date_seconds, with_unit};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Number,
    Category,
    /// Numbers, and a few cells that are not.
    Spoiled,
    Date,
    /// Of no use to a model, for the reason given.
    Useless(&'static str),
}

/// The counts that a column's kind is judged by.
pub(super) struct Survey {
    /// Cells that are numbers.
    pub numbers: usize,
    /// Different numbers, counted up to `MANY`.
    pub distinct_numbers: usize,
    pub all_whole: bool,
    /// How often each word of the column's dictionary occurs.
    pub word_counts: Vec<usize>,
}

const MANY: usize = 32;
const IDENTIFIERS: [&str; 14] = [
    "id", "uid", "uuid", "guid", "udi", "idx", "index", "row", "rowid", "rownum", "row_name", "no",
    "nr", "serial",
];
const GROUPS: &str = "subject subj recording rec session participant patient user person volunteer trial capture speaker run take file filename";
const CLOCKS: &str = "time t ts ms us ns s sec secs seconds millis micros epoch tick ticks uptime elapsed clock stamp utc unix frame seq sequence sample counter";
const DATES: [&str; 3] = ["timestamp", "date", "datetime"];

fn words_of(name: &str) -> Vec<String> {
    name.to_snake_case().split('_').map(str::to_owned).collect()
}

/// Whether a name plainly means a subject or a recording, as `subject` and `recording_id` do.
pub(super) fn names_a_group(name: &str) -> bool {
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

/// Whether a name may mean a moment. `time` may also be a duration; only its order tells.
pub(super) fn names_a_clock(name: &str) -> bool {
    names_a_date(name)
        || words_of(name).iter().all(|word| CLOCKS.split(' ').any(|clock| clock == word))
}

/// Whether a name ends in `id` or the like.
pub(super) fn names_an_id(name: &str) -> bool {
    words_of(name).last().is_some_and(|word| IDENTIFIERS[..4].contains(&word.as_str()))
        || name == "#"
}

/// Whether a column rises in steps that are nearly all alike, and if so, whether they are exactly
/// alike, as in a planned sweep, or jitter, as a timer's readings do.
pub(super) fn rises_evenly(column: &Column) -> Option<Pace> {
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

#[derive(PartialEq)]
pub(super) enum Pace {
    Exact,
    Jittering,
}

fn names_a_date(name: &str) -> bool {
    words_of(name).iter().any(|word| DATES.contains(&word.as_str()))
}

impl Survey {
    pub fn of(column: &Column) -> Self {
        let mut survey = Self {
            numbers: 0,
            distinct_numbers: 0,
            all_whole: true,
            word_counts: vec![0; column.words.len()],
        };
        let mut distinct = Vec::new();
        for cell in column.iter() {
            match cell {
                Cell::Word(word) => survey.word_counts[word] += 1,
                Cell::Number(number) => {
                    survey.numbers += 1;
                    survey.all_whole = survey.all_whole && number == (number as i64) as f64;
                    if distinct.len() < MANY && !distinct.contains(&number) {
                        distinct.push(number);
                    }
                }
            }
        }
        survey.distinct_numbers = distinct.len();
        survey
    }

    /// The kind that the cells suggest, before any thought of identifiers.
    pub fn contents(&self, column: &Column, missing: &Missing) -> Kind {
        let counted = column.words.iter().map(|word| &**word).zip(self.word_counts.iter().copied());
        let words: Vec<(&str, usize)> =
            counted.clone().filter(|(word, _)| !missing.among_numbers(word)).collect();
        let cells = |test: &dyn Fn(&str) -> bool| {
            words.iter().filter(|(word, _)| test(word)).map(|(_, count)| count).sum::<usize>()
        };
        let others = cells(&|_| true);
        if self.numbers == 0 && counted.clone().all(|(word, _)| missing.among_words(word)) {
            return Kind::Useless("empty");
        }
        if column.nominal {
            return Kind::Category;
        }
        if others == 0 {
            return if self.numbers > 0 { Kind::Number } else { Kind::Category };
        }
        if super::numbers::symbol(column, missing).is_some() {
            return Kind::Number;
        }
        let is_date =
            |word: &str| date_seconds(word, true).or_else(|| date_seconds(word, false)).is_some();
        if words.iter().take(8).any(|(word, _)| is_date(word))
            && cells(&is_date) * 10 >= (self.numbers + others) * 9
        {
            return Kind::Date;
        }

        let all = self.numbers + others;
        let varied = self.distinct_numbers > 10;
        let spaced_unit = |word: &str| {
            with_unit(word, column.decimal)
                .is_some_and(|(_, unit)| word.contains(['.', ',', ' ']) && unit.len() < 6)
        };
        let spoiled = self.numbers > 0
            && words.iter().any(|(word, _)| word.starts_with('#') && word.ends_with(['!', '?']))
            || self.numbers * 10 >= all * 9
            || self.numbers >= others
                && words.iter().all(|&(_, count)| count == 1)
                && words.len() <= 3
                && self.distinct_numbers > 1
            || varied && words.len() <= 3
            || varied && self.numbers >= others && words.len() <= 10
            || self.distinct_numbers + words.len() > 20
                && (self.numbers + cells(&spaced_unit)) * 10 >= all * 9;
        if spoiled { Kind::Spoiled } else { Kind::Category }
    }

    /// The kind of a column that may become an input.
    pub fn kind(
        &self,
        column: &Column,
        name: &str,
        unnamed_first: bool,
        missing: &Missing,
    ) -> Kind {
        let contents = self.contents(column, missing);
        let named_id = names_an_id(name);
        let rows = column.len();
        match contents {
            Kind::Date | Kind::Useless(_) => contents,
            // `id` is also the usual name of a motor's direct current, which is no whole number.
            _ if named_id && (self.all_whole || self.numbers == 0) => Kind::Useless("identifier"),
            Kind::Number if names_a_date(name) => Kind::Date,
            Kind::Number if self.all_whole && self.numbers == rows => {
                let values = || {
                    column.iter().filter_map(|cell| {
                        if let Cell::Number(number) = cell { Some(number as i64) } else { None }
                    })
                };
                let steps = || values().zip(values().skip(1)).map(|(a, b)| b.saturating_sub(a));
                let counts =
                    |step| steps().filter(|&found| found == step).count() * 10 >= (rows - 1) * 9;
                if self.distinct_numbers < rows.min(MANY) * 3 / 4 {
                    return contents;
                }
                if (rows >= 8 || rows > 2 && names_an_identifier(name)) && (counts(1) || counts(-1))
                    || rows >= 20 && unnamed_first && steps().all(|step| step > 0)
                {
                    return Kind::Useless("row number");
                }
                let (least, most) = (values().min().unwrap_or(0), values().max().unwrap_or(0));
                let shuffled =
                    rows >= 20 && (0..=1).contains(&least) && most - least == rows as i64 - 1;
                let suspect = names_an_identifier(name)
                    || shuffled
                    || unnamed_first && rows >= 50 && least >= 1000;
                let unique = || values().collect::<foldhash::HashSet<_>>().len() * 100 >= rows * 98;
                if suspect && unique() { Kind::Useless("identifier") } else { contents }
            }
            Kind::Category => {
                let texts = || {
                    column
                        .words
                        .iter()
                        .zip(&self.word_counts)
                        .filter(|(word, _)| !missing.among_words(word))
                };
                let numbers: foldhash::HashSet<u64> = column
                    .iter()
                    .filter_map(|cell| {
                        if let Cell::Number(number) = cell { Some(number.to_bits()) } else { None }
                    })
                    .collect();
                let (distinct, present) = (
                    texts().count() + numbers.len(),
                    texts().map(|(_, count)| count).sum::<usize>() + self.numbers,
                );
                if distinct == present && present >= 8
                    || distinct > 20 && distinct * 2 > present
                    || distinct > limits::CATEGORIES.most
                {
                    let prose =
                        texts().filter(|(word, _)| word.contains(' ')).count() * 2 > distinct;
                    return Kind::Useless(if prose { "free text" } else { "identifier" });
                }
                contents
            }
            _ => contents,
        }
    }
}

/// A column of dates or numbers as seconds, with NaN where there is none. Day and month are read
/// in the order that suits more cells; the second reading is given too if it suits as many.
pub(super) fn moments(column: &Column) -> (Vec<f64>, Option<Vec<f64>>) {
    let reading = |day_first| {
        column
            .words
            .iter()
            .map(|word| date_seconds(word, day_first).unwrap_or(f64::NAN))
            .collect::<Vec<_>>()
    };
    let known = |seconds: &[f64]| seconds.iter().filter(|second| !second.is_nan()).count();
    let spread = |seconds: &[f64]| {
        column
            .iter()
            .map(|cell| match cell {
                Cell::Number(number) => number,
                Cell::Word(word) => seconds[word],
            })
            .collect()
    };
    let mut readings = [reading(true), reading(false)];
    readings.sort_by_key(|seconds| std::cmp::Reverse(known(seconds)));
    let [best, other] = &readings;
    let rival = known(best) == known(other)
        && best.iter().zip(other).any(|(a, b)| a.to_bits() != b.to_bits());
    (spread(best), rival.then(|| spread(other)))
}

/// Whether a column of moments runs one way, but for the odd restart.
pub(super) fn is_ordered(moments: &[f64]) -> bool {
    let rises = moments.windows(2).filter(|pair| pair[1] > pair[0]).count();
    let falls = moments.windows(2).filter(|pair| pair[1] < pair[0]).count();
    rises.max(falls) >= 4 && rises.min(falls) * 10 <= rises.max(falls)
}
