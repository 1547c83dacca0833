//! A serial log is a table inside a wrapper. This finds the wrapper that nearly all rows share, and
//! takes it off, so that the rest can be read as any other table.
//!
//! ```text
//! 14:02:00.020 -> I (20) imu:  $  ax: 0.1, ay: 0.2  ;
//! `--------prefix----------'  mark `----body-----'  mark
//! ```

mod pairs;
mod prefix;

use std::borrow::Cow;
use std::collections::VecDeque;
use std::hash::Hash;

use self::pairs::Pairs;
use self::prefix::Prefix;
use crate::table::record::is_padding;

/// What may open and close each line. The first pair is how Python prints the bytes of a line.
const OPENINGS: [&str; 7] = ["b'", "*", "@", "!", "|", "&", "~"];
const CLOSINGS: [&str; 10] = ["\\r\\n'", "\\n'", "'", ";", "*", "#", "!", "|", "&", "~"];
const OPENING_BRACKETS: [char; 4] = ['(', '[', '{', '<'];
const BRACKETS: [char; 8] = ['(', '[', '{', '<', ')', ']', '}', '>'];

#[derive(Debug, Default, PartialEq)]
enum Body {
    /// Cells, as in any table.
    #[default]
    Cells,
    /// Tuples or lists, such as `(1, 2, 3)`.
    Lists,
    /// `name:value` or `name=value`.
    Pairs(Pairs),
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Wrapper {
    /// Whether lines have a terminal's colour codes.
    colours: bool,
    prefix: Prefix,
    opening: &'static str,
    closing: &'static str,
    body: Body,
}

/// A line without its wrapper.
pub(super) struct Unwrapped {
    /// Whether it had the whole wrapper, as a row must.
    pub matched: bool,
    /// The time in its prefix, in seconds.
    pub stamp: Option<f64>,
}

/// The value that nine lines in ten give, if there is one.
fn shared<'a, T: Hash + Eq>(lines: &[&'a str], of: impl Fn(&'a str) -> Option<T>) -> Option<T> {
    let (value, count) = commonest(lines.iter().filter_map(|line| of(line)))?;
    (count * 10 >= lines.len() * 9).then_some(value)
}

/// The commonest value and its count; on a tie, the last one met.
fn commonest<T: Hash + Eq>(values: impl Iterator<Item = T>) -> Option<(T, usize)> {
    let mut counts = indexmap::IndexMap::<T, usize>::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts.into_iter().max_by_key(|&(_, count)| count)
}

fn without_colours(line: &str) -> Cow<'_, str> {
    let Some((plain, coded)) = line.split_once("\x1b[") else { return line.into() };
    let after_code =
        |part| str::split_once(part, |c: char| c.is_ascii_alphabetic()).map_or("", |part| part.1);
    [plain].into_iter().chain(coded.split("\x1b[").map(after_code)).collect()
}

/// How many lines come before a closing run of lines that differ only in their numbers. In a short
/// or a live log, a banner may be longer than the rows. Its own lines all differ.
fn banner_length(lines: &[Cow<str>]) -> usize {
    let pattern =
        |line: &Cow<str>| line.replace(|c: char| c.is_ascii_digit() || "-. ".contains(c), "");
    let patterns: Vec<String> = lines.iter().map(pattern).collect();
    let run = patterns.iter().rev().take_while(|&other| Some(other) == patterns.last()).count();
    let banner = &patterns[..lines.len() - run];
    let repeats = commonest(banner.iter().filter(|pattern| !pattern.is_empty()))
        .map_or(0, |(_, count)| count);
    let has_rows =
        banner.iter().any(|pattern| !pattern.is_empty() && !pattern.contains(char::is_alphabetic));
    if run > repeats.max(2) && !has_rows { banner.len() } else { 0 }
}

/// Some of the lines that have the usual count of numbers. Banners and torn lines seldom do.
fn likely_rows(sample: &VecDeque<String>) -> Vec<Cow<'_, str>> {
    let numbers = |line: &str| {
        let runs = line.split(|c: char| !c.is_ascii_digit() && c != '.');
        runs.filter(|run| run.contains(|c: char| c.is_ascii_digit())).count()
    };
    let lines = sample.iter().step_by(sample.len() / 100 * 2 + 1).map(|line| without_colours(line));
    let mut lines: Vec<_> = lines.filter(|line| !line.starts_with(['#', '%', '/'])).collect();
    lines.drain(..banner_length(&lines));
    let usual = commonest(lines.iter().map(|line| numbers(line)).filter(|&count| count > 0));
    lines.into_iter().filter(|line| usual.is_some_and(|usual| usual.0 == numbers(line))).collect()
}

/// The mark that `strip` takes off every line. One that also occurs inside lines is a delimiter.
fn find_mark(
    lines: &mut [&str],
    marks: &[&'static str],
    strip: for<'a> fn(&'a str, &str) -> Option<&'a str>,
) -> &'static str {
    let mark_of = |line: &str| {
        marks
            .iter()
            .copied()
            .find(|mark| strip(line, mark).is_some_and(|rest| !rest.contains(mark)))
    };
    let mark = shared(lines, mark_of).unwrap_or_default();
    lines.iter_mut().for_each(|line| *line = strip(line, mark).unwrap_or(line).trim_matches(' '));
    mark
}

/// Whether a line has several numbers in brackets. One alone is an accountant's negative number.
fn has_list(line: &str) -> bool {
    let is_list = |inside: &str| {
        let items = || inside.split([',', ';', ' ', '\t']).filter(|item| !item.is_empty());
        items().count() > 1 && items().next().is_some_and(crate::table::number::is_number)
    };
    let mut groups =
        line.split(OPENING_BRACKETS).skip(1).filter_map(|rest| rest.split_once(BRACKETS));
    let is_one_tuple = line.starts_with('(') && line.ends_with(",)")
        || line.starts_with('[') && line.ends_with(']');
    !line.contains('"') && (is_one_tuple || groups.any(|(inside, _)| is_list(inside)))
}

impl Wrapper {
    /// The wrapper of a file's first lines, if they have one.
    pub fn find(sample: &VecDeque<String>) -> Option<Self> {
        let rows = likely_rows(sample);
        let rows: Vec<&str> = rows.iter().map(|row| row.trim_matches(is_padding)).collect();
        let prefix = Prefix::find(&rows);
        // The `ax:` of `ax:1,ay:2` looks like a log's tag, until the other names are seen.
        let without_tag = prefix.without_tag().map(|prefix| Self::after(prefix, &rows));
        let whole = Self::after(prefix, &rows);
        let starts_with_name = |it: &Self| it.names().is_some_and(|names| !names[0].is_empty());
        let is_better = |other: &Self| starts_with_name(other) && !starts_with_name(&whole);
        let mut wrapper = without_tag.filter(is_better).unwrap_or(whole);
        wrapper.colours = sample.iter().any(|line| {
            ["\x1b[0m", "\x1b[m", "\x1b[J", "\x1b[K"].iter().any(|reset| line.contains(reset))
        });
        (wrapper != Self::default()).then_some(wrapper)
    }

    /// Finds what follows this prefix.
    fn after(prefix: Prefix, rows: &[&str]) -> Self {
        let mut rows: Vec<&str> = rows.iter().map(|row| prefix.strip(row).0).collect();
        let opening = find_mark(&mut rows, &OPENINGS, |line, mark| line.strip_prefix(mark));
        let closing = find_mark(&mut rows, &CLOSINGS, |line, mark| line.strip_suffix(mark));
        let body = match Pairs::find(&rows, prefix == Prefix::default()) {
            Some(pairs) => Body::Pairs(pairs),
            None if shared(&rows, |row| has_list(row).then_some(())).is_some() => Body::Lists,
            None => Body::Cells,
        };
        Self { colours: false, prefix, opening, closing, body }
    }

    /// The columns' names, if each line has them. Its cells then have tabs between them.
    pub fn names(&self) -> Option<Vec<String>> {
        if let Body::Pairs(pairs) = &self.body { Some(pairs.names()) } else { None }
    }

    /// Appends what is inside the wrapper to `out`, or as much as can be taken off another line.
    pub fn unwrap(&self, line: &str, out: &mut String) -> Unwrapped {
        let line = if self.colours { without_colours(line) } else { line.into() };
        let line = line.trim_matches(|c| c != '\t' && is_padding(c));
        let (mut rest, Unwrapped { mut matched, stamp }) = self.prefix.strip(line);
        let mut or_whole = |stripped: Option<_>, whole| {
            matched &= stripped.is_some();
            stripped.unwrap_or(whole)
        };
        // Comparing with empty text is slow in some C libraries.
        if !self.opening.is_empty() {
            rest = or_whole(rest.strip_prefix(self.opening), rest);
        }
        if !self.closing.is_empty() {
            rest = or_whole(rest.strip_suffix(self.closing), rest);
        }
        matched &= match &self.body {
            Body::Cells => {
                out.push_str(rest);
                true
            }
            Body::Lists => flatten(rest, out),
            Body::Pairs(pairs) => pairs.values(rest, out),
        };
        Unwrapped { matched, stamp }
    }
}

/// Appends a line's items without their brackets, and says whether those were there and paired.
fn flatten(line: &str, out: &mut String) -> bool {
    let separator = [',', ';', '\t'].into_iter().find(|&mark| line.contains(mark)).unwrap_or(' ');
    let groups = line.split(BRACKETS).map(|group| group.trim_matches([' ', separator]));
    for (index, group) in groups.filter(|group| !group.is_empty()).enumerate() {
        out.extend((index > 0).then_some(separator));
        // Python puts these quotes around a list's words.
        out.extend(group.split('\''));
    }
    let opened = line.matches(OPENING_BRACKETS).count();
    opened > 0 && 2 * opened == line.matches(BRACKETS).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unwrapped(line: &str) -> Option<(String, Option<f64>, String)> {
        let wrapper = Wrapper::find(&[line.to_owned()].into())?;
        let mut inside = String::new();
        let Unwrapped { matched, stamp } = wrapper.unwrap(line, &mut inside);
        assert!(matched, "{line}");
        Some((inside.replace('\t', ","), stamp, wrapper.names().unwrap_or_default().join("|")))
    }

    #[test]
    fn a_wrapper_gives_its_cells_its_time_and_its_names() {
        for (line, cells, stamp, names) in [
            ("00:01:00.500 -> 1.5,-2", "1.5,-2", Some(60.5), ""),
            ("00:01:00.500 > 1.5 -2", "1.5 -2", Some(60.5), ""),
            ("00:01:00.500\t1.5,-2", "1.5,-2", Some(60.5), ""),
            ("[1970-01-01 00:01:00.5] 1.5,-2", "1.5,-2", Some(60.5), ""),
            ("\x1b[0;32mI (250) mpu6050: 1.5,-2\x1b[0m", "1.5,-2", Some(0.25), ""),
            ("[00:01:00.500,000] <inf> main: x=1.5 y=-2", "1.5,-2", Some(60.5), "x|y"),
            ("[  250][I][main.cpp:45] loop(): 1.5,-2", "1.5,-2", Some(0.25), ""),
            ("00> 1.5,-2", "1.5,-2", None, ""),
            ("uart:~$ \x1b[8D\x1b[J[00:01:00.500,000] <inf> a: 1,2", "1,2", Some(60.5), ""),
            ("H: 50%  T: 21°C 70°F", "50%,21°C,70°F", None, "H|T_1|T_2"),
            ("0.250000 INFO x=1.5 y=-2", "1.5,-2", Some(0.25), "INFO x|y"),
            ("IMU 1.5,-2", "1.5,-2", None, ""),
            ("Accel X: 1.5, Y: -2 m/s^2", "1.5,-2 m/s^2", None, "Accel X|Y"),
            ("acc: 1,2,3 t: 4 C p: 5", "1,2,3,4 C,5", None, "acc_1|acc_2|acc_3|t|p"),
            ("{\"x\": 1.5, \"kind\": \"idle\"}", "1.5,idle", None, "x|kind"),
            ("temp: 21.5", "21.5", None, "temp"),
            ("(1, 2) (3, 4)", "1, 2,3, 4", None, ""),
            ("[ 1.  -2.5]", "1.  -2.5", None, ""),
            ("b'1,2\\r\\n'", "1,2", None, ""),
            ("1,idle,2;", "1,idle,2", None, ""),
        ] {
            assert_eq!(unwrapped(line), Some((cells.into(), stamp, names.into())), "{line}");
        }
    }

    #[test]
    fn an_ordinary_row_has_no_wrapper() {
        for line in [
            "1;2;3;",
            "(0.5),(1.5),a",
            "14:02:00,1.5,2",
            "14:02:00, 1.5, 2",
            "14:02:00 1.5 2",
            "14:02:00\t1,5\t2,5",
            "2024-03-01 14:02:00 +0100,1.5,2.5",
            "Room 12,1.5,a",
            ">50K,1,2",
            "1,http://a.b/c?d=1,2",
            "\"(1, 2)\",3",
        ] {
            assert_eq!(unwrapped(line), None, "{line}");
        }
    }
}
