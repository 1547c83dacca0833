//! What a column's name suggests. A name only ever breaks a tie that the values have left.

use heck::ToSnakeCase;

use crate::table::TARGET_NAMES;

const GROUPS: &str = "subject subj recording rec session participant patient user person volunteer trial capture speaker run take file filename";
const IDS: &str = "id uid uuid guid";
const NUMBERINGS: &str =
    "no nr num number index idx udi key row rowid rownum serial unnamed name code";
const DATES: &str = "timestamp date datetime";
const TIMES: &str = "time t ts epoch tick ticks uptime elapsed clock stamp utc unix frame seq sequence sample counter";
/// Each unit of time in seconds, with its spellings.
const UNITS: [(f64, &str); 5] = [
    (60.0, "minutes"),
    (1.0, "s sec secs seconds"),
    (1e-3, "ms msec millis milliseconds"),
    (1e-6, "us µs μs usec micros microseconds"),
    (1e-9, "ns nanos nanoseconds"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::dataset) enum Hint {
    /// `subject`, `recording_id`
    Group,
    /// `device_id`
    Id,
    /// `id`, `index`, `sample_no`. A motor's current and the UV index have such names too.
    Numbering,
    /// `timestamp`, `start_date`
    Date,
    /// `time`, `uptime_ms`. It may also be a duration.
    Time,
    /// `label`, `CLASS_0`
    Target,
    None,
}

fn words_of(name: &str) -> Vec<String> {
    name.to_snake_case().split('_').map(str::to_owned).collect()
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

fn unit_of(word: &str) -> Option<f64> {
    UNITS.iter().find(|(_, spellings)| is_among(word, spellings)).map(|&(unit, _)| unit)
}

/// The seconds in the unit that a time's name gives, as `time_ms` does.
pub(in crate::dataset) fn time_unit(name: &str) -> Option<f64> {
    words_of(name).iter().rev().find_map(|word| unit_of(word))
}

impl Hint {
    pub fn of(name: &str) -> Self {
        let words = words_of(name);
        let first = words[0].as_str();
        let rest = &words[1..];
        let last = rest.last().map_or(first, String::as_str);
        let is_numbering = |word: &str| is_among(word, IDS) || is_among(word, NUMBERINGS);
        if is_among(first.trim_end_matches("id"), GROUPS)
            && rest.iter().all(|word| is_numbering(word))
        {
            Self::Group
        } else if is_among(last, IDS) && name.len() > 2 || name == "#" {
            Self::Id
        } else if name == "NO" || name == "T" {
            // In capitals, these are nitric oxide and a temperature.
            Self::None
        } else if is_numbering(last) || first == "unnamed" {
            Self::Numbering
        } else if words.iter().any(|word| is_among(word, DATES)) {
            Self::Date
        } else if words.iter().all(|word| is_among(word, TIMES) || unit_of(word).is_some()) {
            Self::Time
        } else if TARGET_NAMES.contains(&first) {
            Self::Target
        } else {
            Self::None
        }
    }
}
