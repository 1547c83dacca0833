//! What a serial monitor or a logging library puts before each line: times, levels and tags.

use super::{Unwrapped, shared};
use crate::table::{date, number};

/// More parts than any logger writes.
const MOST_PARTS: usize = 12;

/// A part of a prefix. Only times differ from line to line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Part<T> {
    /// A time of day, or an uptime.
    Time,
    /// A time or a number in brackets. A whole number is taken as milliseconds, any other as seconds.
    BracketedTime,
    /// A word, such as a log level.
    Word(T),
    /// An arrow, a colon, or words in brackets.
    Mark(T),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Prefix(Vec<Part<String>>);

/// The seconds in a time stamp. Zephyr has a comma between milliseconds and microseconds.
fn seconds(text: &str) -> Option<f64> {
    let joined = (text.contains('.') && text.contains(',')).then(|| text.replace(',', ""));
    text.contains(':').then(|| date::seconds(joined.as_deref().unwrap_or(text), true))?
}

/// The length of the time at the start of `text`, with any date before it and any zone after it.
fn time_length(text: &str) -> usize {
    let word_end = |from: usize| text[from..].find([' ', '\t']).map_or(text.len(), |at| from + at);
    let mut end = word_end(0);
    if !text[..end].contains(':') && text[end..].starts_with(' ') {
        end = word_end(end + 1);
    }
    let is_zone = |zone: &[u8]| zone[1..].iter().all(|byte| byte.is_ascii_digit() || *byte == b':');
    if [" +", " -"].iter().any(|sign| text[end..].starts_with(sign))
        && text.as_bytes().get(end + 1..end + 6).is_some_and(is_zone)
    {
        end = word_end(end + 1);
    }
    text[..end].trim_end_matches([':', '>']).len()
}

/// Takes a part from the start of `text`. Gives it, its time if it has one, and the rest.
fn next_part(text: &str) -> Option<(Part<&str>, Option<f64>, &str)> {
    let text = text.trim_start_matches([' ', '\t']);
    let first = text.chars().next()?;
    if let Some(at) = "[(<".find(first) {
        let (group, rest) = text.split_at(text.find(char::from(b"])>"[at]))? + 1);
        let inside = group[1..group.len() - 1].trim();
        if inside.is_empty() || inside.starts_with(char::is_alphabetic) {
            return (!inside.contains(',')).then_some((Part::Mark(group), None, rest));
        }
        let milliseconds = inside.parse::<u64>().ok().map(|count| count as f64 / 1000.0);
        let time = milliseconds.or_else(|| inside.parse().ok()).or_else(|| seconds(inside))?;
        return Some((Part::BracketedTime, Some(time), rest));
    }
    // SEGGER's viewer puts its terminal's number first.
    if let [b'0'..=b'9', b'0'..=b'9', b'>', b' ', ..] = text.as_bytes() {
        return Some((Part::Mark(&text[..3]), None, &text[3..]));
    }
    if first.is_ascii_digit() {
        // defmt gives the uptime to six decimals, and then the level.
        if let Some((uptime, rest)) = text.split_once(' ')
            && uptime.split_once('.').is_some_and(|(_, decimals)| decimals.len() == 6)
            && rest.bytes().take(4).all(|byte| byte.is_ascii_uppercase())
            && let Ok(seconds) = uptime.parse()
        {
            return Some((Part::Time, Some(seconds), &text[uptime.len()..]));
        }
        let (time, rest) = text.split_at(time_length(text));
        let seconds = seconds(time).filter(|_| !time.ends_with(','))?;
        return Some((Part::Time, Some(seconds), rest));
    }
    if first.is_alphabetic() {
        let end = text.find(|c: char| !c.is_alphanumeric() && !"_.-/".contains(c));
        let (word, rest) = text.split_at(end?);
        return Some((Part::Word(word), None, rest));
    }
    let mark =
        ["->", "=>", ">", ":", "- ", "~$"].into_iter().find(|mark| text.starts_with(mark))?;
    Some((Part::Mark(mark), None, &text[mark.len()..]))
}

/// Whether a prefix that ends in `last` can be followed by `rest`.
fn may_end(last: &Part<&str>, rest: &str) -> bool {
    let body = rest.trim_start();
    let first = body.split([',', ';', ' ', '\t']).next().unwrap_or_default();
    let starts_with_number = number::is_number(first);
    // With no mark, it would be a column, unless the space after it is not the table's delimiter.
    let is_apart = rest.starts_with([' ', '\t'])
        && (body.contains(['=', ':']) && body.starts_with(char::is_alphabetic)
            || !body.replace(", ", ",").contains([' ', '\t'])
                && body.matches([',', '.']).count() > 1
                && body.contains(','));
    match last {
        Part::Word(_) => is_apart && starts_with_number && first.contains(['.', '-']),
        Part::Time => is_apart && !body.starts_with(','),
        Part::Mark(_) | Part::BracketedTime => {
            starts_with_number || rest.starts_with(' ') && !body.starts_with([',', ';'])
        }
    }
}

impl Part<&str> {
    fn owned(&self) -> Part<String> {
        match *self {
            Self::Time => Part::Time,
            Self::BracketedTime => Part::BracketedTime,
            Self::Word(word) => Part::Word(word.to_owned()),
            Self::Mark(mark) => Part::Mark(mark.to_owned()),
        }
    }

    fn is(&self, other: &Part<String>) -> bool {
        match other {
            Part::Time => *self == Self::Time,
            Part::BracketedTime => *self == Self::BracketedTime,
            Part::Word(word) => *self == Part::Word(word),
            Part::Mark(mark) => *self == Part::Mark(mark),
        }
    }
}

impl Prefix {
    /// The longest prefix that nearly all rows have.
    pub fn find(rows: &[&str]) -> Self {
        let mut longest = Self::default();
        let mut parts = Vec::new();
        let mut rests = rows.to_vec();
        while parts.len() < MOST_PARTS
            && let Some(part) = shared(&rests, |rest| Some(next_part(rest)?.0))
        {
            let taken: Vec<_> = rests.iter().filter_map(|rest| next_part(rest)).collect();
            let times: Vec<f64> = taken.iter().filter_map(|(_, time, _)| *time).collect();
            let falls = times.windows(2).filter(|pair| pair[1] < pair[0]).count();
            if falls * 5 > times.len() {
                // Numbers that go up and down are readings.
                break;
            }
            rests = taken.into_iter().map(|(.., rest)| rest).collect();
            parts.push(part.owned());
            if rests.iter().filter(|rest| may_end(&part, rest)).count() * 2 > rests.len() {
                longest = Self(parts.clone());
            }
        }
        longest
    }

    /// Without the `words:` at its end, if it has them.
    pub fn without_tag(&self) -> Option<Self> {
        let (Part::Mark(mark), parts) = self.0.split_last()? else { return None };
        let words = parts.iter().rev().take_while(|part| matches!(part, Part::Word(_))).count();
        (mark == ":" && words > 0).then(|| Self(parts[..parts.len() - words].to_vec()))
    }

    /// The line after as much of the prefix as it has. Of several times, the last is the device's own.
    pub fn strip<'a>(&self, line: &'a str) -> (&'a str, Unwrapped) {
        let mut rest = line;
        let mut stamp = None;
        for wanted in &self.0 {
            let Some((_, time, after)) = next_part(rest).filter(|found| found.0.is(wanted)) else {
                return (rest.trim_start(), Unwrapped { matched: false, stamp });
            };
            stamp = time.or(stamp);
            rest = after;
        }
        let rest = if self.0.is_empty() { rest } else { rest.trim_start() };
        (rest, Unwrapped { matched: true, stamp })
    }
}
