//! The `.ts` format of the UCR and UEA archives. A line holds one series, with `:` between its
//! channels and before its label. It becomes one recording, with a row for each time step.

use std::ops::Range;

use super::Text;
use super::arff::after;
use crate::support::error::{Result, error};
use crate::support::limits;
use crate::support::text::counted;
use crate::table::layout::SAMPLE;
use crate::table::lines::Lines;
use crate::table::record::{Record, Records};
use crate::table::{Declared, date};

struct Series<'a> {
    lines: Lines<'a>,
    has_stamps: bool,
    has_label: bool,
    /// The line of the series that is being handed out.
    text: String,
    /// For each channel, the part of `text` that is still to come.
    channels: Vec<Range<usize>>,
    label: Range<usize>,
}

fn is_comment(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with(['#', '%'])
}

pub(super) fn recognise(lines: &mut Lines) -> Result<bool> {
    let header = lines.peek(SAMPLE)?.iter().filter(|line| !is_comment(line));
    let mut header = header.take_while(|line| line.trim_start().starts_with('@'));
    let keys = ["@problemname", "@classlabel", "@targetlabel"];
    Ok(header.any(|line| keys.iter().any(|key| after(line, key).is_some())))
}

pub(super) fn open(mut lines: Lines<'_>) -> Result<Text<'_>> {
    let mut has_stamps = false;
    let mut label = None;
    let mut line = String::new();
    while after(&line, "@data").is_none() {
        line.clear();
        if !lines.read(&mut line)? {
            return Err(error!(Data, "this .ts file has no @data line"));
        }
        let is_set = |key| after(&line, key).and_then(|value| after(value, "true")).is_some();
        has_stamps |= is_set("@timestamps");
        if is_set("@classlabel") {
            label = Some(("label", Declared::Categories));
        } else if is_set("@targetlabel") {
            label = Some(("target", Declared::Signal));
        }
    }
    let first = lines.peek(SAMPLE)?.iter().find(|line| !is_comment(line));
    let parts = first.map_or(0, |line| parts(line).len());
    let channels = parts.saturating_sub(usize::from(label.is_some())).max(1);
    limits::COLUMNS.check(channels + 1)?;
    let columns = (1..=channels).map(|number| (format!("channel_{number}"), Declared::Signal));
    let columns =
        columns.chain(label.map(|(name, declared)| (name.to_owned(), declared))).collect();
    let has_label = label.is_some();
    let channels = vec![0..0; channels];
    let series =
        Series { lines, has_stamps, has_label, text: String::new(), channels, label: 0..0 };
    Ok(Text::declared(Box::new(series), columns, "UCR/UEA series"))
}

/// Where a line's channels and label lie. A time stamp in brackets may hold a `:` of its own.
fn parts(line: &str) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut in_brackets = false;
    for at in memchr::memchr3_iter(b':', b'(', b')', line.as_bytes()) {
        match line.as_bytes()[at] {
            b':' if in_brackets => {}
            b':' => parts.push(std::mem::replace(&mut start, at + 1)..at),
            bracket => in_brackets = bracket == b'(',
        }
    }
    parts.push(start..line.len());
    parts
}

impl Series<'_> {
    /// Moves to the next line's series; false at the end.
    fn next_series(&mut self) -> Result<bool> {
        self.text.clear();
        while is_comment(&self.text) {
            self.text.clear();
            if !self.lines.read(&mut self.text)? {
                return Ok(false);
            }
        }
        let mut parts = parts(&self.text);
        self.label = parts.pop_if(|_| self.has_label).unwrap_or_default();
        if parts.len() != self.channels.len() {
            return Err(error!(
                Data,
                "line {} has {}, but the first series has {}; complete or remove the line",
                self.lines.number,
                counted(parts.len(), "channel"),
                self.channels.len()
            ));
        }
        self.channels = parts;
        Ok(true)
    }
}

impl Records for Series<'_> {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        record.clear();
        if self.channels.iter().all(Range::is_empty) {
            // A blank record separates one recording from the next.
            return self.next_series();
        }
        record.line = self.lines.number;
        record.undecodable = self.lines.is_undecodable(&self.text[self.label.clone()]);
        for channel in &mut self.channels {
            let rest = &self.text[channel.clone()];
            let end = rest.find(if self.has_stamps { ')' } else { ',' }).unwrap_or(rest.len());
            channel.start = channel.end.min(channel.start + end + 1);
            let (stamp, value) = rest[..end].rsplit_once(',').unwrap_or(("", &rest[..end]));
            record.stamp = date::seconds(stamp.trim_start_matches([',', ' ', '(']), true);
            record.push(value);
        }
        if self.has_label {
            record.push(&self.text[self.label.clone()]);
        }
        Ok(true)
    }

    fn must_wait(&self) -> bool {
        self.channels.iter().all(Range::is_empty) && self.lines.must_wait()
    }
}
