//! Weka's ARFF: a header of declarations, then comma-separated rows.

use crate::support::error::{Result, error};
use crate::support::limits;
use crate::support::text::quoted;
use crate::table::Delimiter;
use crate::table::fields::{Record, Records, Splitter};
use crate::table::lines::Lines;

pub(super) struct Arff<'a> {
    lines: Lines<'a>,
    pub names: Vec<String>,
    /// For each attribute, whether it is declared as a list of values.
    pub nominal: Vec<bool>,
}

fn is_comment(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('%')
}

/// What follows a keyword, in any letter case.
fn after<'a>(line: &'a str, keyword: &str) -> Option<&'a str> {
    let (start, rest) = line.trim().split_at_checked(keyword.len())?;
    start.eq_ignore_ascii_case(keyword).then(|| rest.trim_start())
}

/// An attribute's name and type.
fn declaration(text: &str) -> Option<(&str, &str)> {
    match text.chars().next()? {
        quote @ ('\'' | '"') => text[1..].split_once(quote),
        _ => Some(text.split_at(text.find([' ', '\t', '{'])?)),
    }
}

impl<'a> Arff<'a> {
    pub fn recognise(lines: &mut Lines) -> Result<bool> {
        let first = lines.peek(crate::table::layout::SAMPLE)?.iter().find(|line| !is_comment(line));
        Ok(first.is_some_and(|line| after(line, "@relation").is_some()))
    }

    pub fn open(mut lines: Lines<'a>) -> Result<Self> {
        let mut names = Vec::new();
        let mut nominal = Vec::new();
        loop {
            let mut line = String::new();
            if !lines.read(&mut line)? {
                return Err(error!(Data, "this ARFF file has no @data line"));
            }
            if is_comment(&line) || after(&line, "@relation").is_some() {
                continue;
            }
            if after(&line, "@data").is_some() && !names.is_empty() {
                return Ok(Self { lines, names, nominal });
            }
            let number = lines.number;
            let Some((name, kind)) = after(&line, "@attribute").and_then(declaration) else {
                return Err(error!(
                    Data,
                    "line {number}: expected `@attribute NAME TYPE`, found {}",
                    quoted(&line)
                ));
            };
            if after(kind, "relational").is_some() {
                return Err(error!(Unsupported,
                    "line {number}: " (quoted(name)) " is a relational ARFF attribute, which trainer "
                    "does not read; write one sample a row as CSV, and use " [Window]
                ));
            }
            names.push(name.to_owned());
            nominal.push(kind.trim_start().starts_with('{'));
            limits::COLUMNS.check(names.len())?;
        }
    }
}

impl Records for Arff<'_> {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        record.clear();
        while is_comment(&record.text) {
            record.clear();
            if !self.lines.read(&mut record.text)? {
                return Ok(false);
            }
        }
        record.line = self.lines.number;
        if record.text.trim_start().starts_with('{') {
            return Err(error!(
                Unsupported,
                "line {}: this is sparse ARFF, which trainer does not read; save it as plain ARFF or CSV",
                record.line
            ));
        }
        Splitter { delimiter: Delimiter::Byte(b','), arff: true }.split(record, 0, None)?;
        Ok(true)
    }
}
