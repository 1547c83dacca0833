//! Weka's ARFF: a header of declarations, then rows. As in Weka, commas, tabs and spaces all
//! separate values, and `%` starts a comment.

use std::borrow::Cow;

use super::Text;
use crate::support::error::{Result, error};
use crate::support::limits;
use crate::support::text::quoted;
use crate::table::Declared;
use crate::table::layout::SAMPLE;
use crate::table::lines::{Lines, undecodable};
use crate::table::record::{Kind, Record, Records};

/// What ends a value that has no quotes. The last two are the spaces.
const ENDS: [char; 5] = [',', '%', '{', ' ', '\t'];

struct Arff<'a> {
    lines: Lines<'a>,
    line: String,
    width: usize,
}

fn is_comment(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('%')
}

/// What follows a keyword, in any letter case.
pub(super) fn after<'a>(line: &'a str, keyword: &str) -> Option<&'a str> {
    let (start, rest) = line.trim().split_at_checked(keyword.len())?;
    start.eq_ignore_ascii_case(keyword).then(|| rest.trim_start())
}

/// Takes a name or a value from the start of `rest`. `None` if its quote never closes.
fn token<'a>(rest: &mut &'a str, ends: &[char]) -> Option<Cow<'a, str>> {
    let mut chars = rest.chars();
    let Some(quote @ ('\'' | '"')) = chars.next() else {
        let end = rest.find(ends).unwrap_or(rest.len());
        let word;
        (word, *rest) = rest.split_at(end);
        return Some(word.into());
    };
    let mut word = String::new();
    loop {
        word.push(match chars.next()? {
            '\\' => match chars.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                other => other,
            },
            c if c == quote => break,
            c => c,
        });
    }
    *rest = chars.as_str();
    Some(word.into())
}

pub(super) fn recognise(lines: &mut Lines) -> Result<bool> {
    let first = lines.peek(SAMPLE)?.iter().find(|line| !is_comment(line));
    Ok(first.is_some_and(|line| after(line, "@relation").is_some()))
}

pub(super) fn open(mut lines: Lines<'_>) -> Result<Text<'_>> {
    let mut columns = Vec::new();
    // Whether a list of values is still open, and goes on in the next line.
    let mut in_list = false;
    loop {
        let mut line = String::new();
        if !lines.read(&mut line)? {
            return Err(error!(Data, "this ARFF file has no @data line"));
        }
        if is_comment(&line) || after(&line, "@relation").is_some() {
            continue;
        }
        if after(&line, "@data").is_some() && !columns.is_empty() {
            let mut text = Text::declared(
                Box::new(Arff { lines, line, width: columns.len() }),
                columns,
                "ARFF",
            );
            text.missing = Some("?");
            return Ok(text);
        }
        if !in_list {
            columns.push(attribute(&line, &lines)?);
            limits::COLUMNS.check(columns.len())?;
        }
        in_list = (in_list || line.contains('{')) && !line.contains('}');
    }
}

fn attribute(line: &str, lines: &Lines) -> Result<(String, Declared)> {
    let number = lines.number;
    let mut kind = after(line, "@attribute").unwrap_or_default();
    let Some(name) = token(&mut kind, &ENDS).filter(|name| !name.is_empty()) else {
        return Err(error!(
            Data,
            "line {number}: expected `@attribute NAME TYPE`, found {}",
            quoted(line)
        ));
    };
    if lines.is_undecodable(&name) {
        return Err(undecodable(number));
    }
    if after(kind, "relational").is_some() {
        return Err(error!(Unsupported,
            "line {number}: " (quoted(&name)) " is a relational ARFF attribute, which trainer "
            "does not read; use the data set's .ts file, with " [Window]
        ));
    }
    let is_nominal = kind.trim_start().starts_with('{');
    Ok((name.into_owned(), if is_nominal { Declared::Categories } else { Declared::Nothing }))
}

/// Adds a row's values to the record, and gives any weight or comment after them.
fn split<'a>(mut rest: &'a str, ends: &[char], record: &mut Record) -> Result<&'a str> {
    let line = record.line;
    while !rest.is_empty() && !rest.starts_with(['%', '{']) {
        let column = record.len() + 1;
        let value = token(&mut rest, ends).ok_or_else(|| {
            error!(Data, "line {line}, column {column}: a quote opens and never closes; close it")
        })?;
        record.push(&value);
        rest = rest.trim_start();
        rest = rest.strip_prefix(',').unwrap_or(rest).trim_start();
    }
    Ok(rest)
}

impl Records for Arff<'_> {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        record.clear();
        self.line.clear();
        if !self.lines.read(&mut self.line)? {
            return Ok(false);
        }
        let line = self.lines.number;
        record.line = line;
        if is_comment(&self.line) {
            record.kind = Kind::Comment;
            return Ok(true);
        }
        let row = self.line.trim();
        if row.starts_with('{') {
            return Err(error!(
                Unsupported,
                "line {line}: this is sparse ARFF, which trainer does not read; save it as plain ARFF or CSV"
            ));
        }
        let mut rest = split(row, &ENDS, record)?;
        if record.len() > self.width && row.contains(',') {
            // Some programs leave out the quotes around a value with a space.
            record.clear();
            rest = split(row, &ENDS[..3], record)?;
        }
        record.weight = match rest.strip_prefix('{') {
            None => None,
            Some(rest) => {
                let weight =
                    rest.split_once('}').and_then(|(weight, _)| weight.trim().parse().ok());
                Some(weight.ok_or_else(|| {
                    error!(Data, "line {line}: a row's weight must be a number in braces")
                })?)
            }
        };
        record.undecodable = self.lines.is_undecodable(&record.text);
        Ok(true)
    }

    fn must_wait(&self) -> bool {
        self.lines.must_wait()
    }
}
