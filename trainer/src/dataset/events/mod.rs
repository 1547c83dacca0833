//! A log as events: the runs of samples that each hold one, or none.
//!
//! `trigger` learns when a stream is to answer, and `listener` finds those places. `examples` makes the
//! windows to learn from, of which most are `copies` that have been changed a little.

mod copies;
mod examples;
pub(super) mod listener;
mod trigger;

use std::ops::Range;

use super::cutter::{Cut, Seams};
use super::{Dataset, Span};
use crate::model::Schema;
use crate::support::error::{Result, error};
use crate::support::text::quoted;

/// Samples in a row that have one label.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub rows: Range<usize>,
    /// The event's class. The background has none, and nor have samples without a label.
    pub class: Option<usize>,
    /// The unbroken recording that it lies in, by its rows.
    recording: Range<usize>,
}

/// What each window of a stream of events is for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Occurrences {
    pub runs: Vec<Run>,
    /// Each window's run. Every run has a window, though the stream may not answer for it.
    pub of_rows: Vec<u32>,
    /// For each window, the samples from the start of its run to its answer.
    pub delays: Vec<usize>,
}

impl Dataset {
    /// The runs of a log's samples.
    fn runs(&self, seams: &Seams, background: Option<usize>) -> Vec<Run> {
        let class = |row: usize| {
            self.is_labelled(row)
                .then(|| self.target.class(row as u32))
                .filter(|&it| Some(it) != background)
        };
        let mut runs = Vec::new();
        for recording in seams.stretches(self.rows()) {
            let mut first = recording.start;
            for end in recording.start + 1..=recording.end {
                if end == recording.end || class(end) != class(first) {
                    runs.push(Run {
                        rows: first..end,
                        class: class(first),
                        recording: recording.clone(),
                    });
                    first = end;
                }
            }
        }
        runs
    }

    /// Gives each answer of a `cut` its run, and adds a window for each run that has none.
    pub(super) fn match_events(&self, cut: &mut Cut, seams: &Seams) -> Option<Occurrences> {
        let window = self.schema.window.as_ref()?;
        let record = window.trigger?;
        let runs = self.runs(seams, window.background());
        let mut occurrences = Occurrences::default();
        for (&row, &held) in cut.last_rows.iter().zip(&cut.held) {
            let run = run_of(&runs, row, held, record.settings.delay.into(), window.length);
            occurrences.of_rows.push(run as u32);
            occurrences.delays.push((row + held + 1).saturating_sub(runs[run].rows.start));
        }
        let answered = foldhash::HashSet::from_iter(occurrences.of_rows.iter().copied());
        let blank = cut.samples.len() / self.columns.len();
        cut.samples.resize(cut.samples.len() + window.length * self.columns.len(), 0);
        for (number, run) in (0..).zip(&runs).filter(|(number, _)| !answered.contains(number)) {
            occurrences.of_rows.push(number);
            occurrences.delays.push(0);
            cut.starts.push(blank);
            cut.last_rows.push(run.rows.start);
            cut.spans.push(Span {
                first: run.rows.start,
                last: run.rows.end - 1,
                fresh: true,
                extra: true,
            });
        }
        cut.recordings.clone_from(&occurrences.of_rows);
        Some(Occurrences { runs, ..occurrences })
    }
}

/// Refuses a log in which one class fills most of the time, and lies between all other events.
pub(super) fn check_gaps_are_no_events(runs: &[Run], schema: &Schema) -> Result<()> {
    let touching = runs.windows(2).filter(|pair| pair[0].recording == pair[1].recording);
    let pairs = Vec::from_iter(touching.filter_map(|pair| Some([pair[0].class?, pair[1].class?])));
    let rows = |class: usize| -> usize {
        runs.iter().filter(|run| run.class == Some(class)).map(|run| run.rows.len()).sum()
    };
    let fills_the_gaps = |class: &usize| {
        pairs.iter().all(|pair| pair.contains(class))
            && 2 * rows(*class) > runs.last().map_or(0, |run| run.rows.end)
    };
    // One event between two others shows nothing yet.
    let Some(class) = pairs.get(2).into_iter().flatten().copied().find(fills_the_gaps) else {
        return Ok(());
    };
    let name = &schema.classes()[class];
    Err(if schema.novelty.is_some() && class + 1 == schema.classes().len() {
        error!(
            Data,
            "a label that the model has not learned lies between all the events; name it with "
                [Background]
        )
    } else {
        error!(Data,
            (quoted(name)) " lies between all the other events, so it cannot be one; pass " [Background = name]
        )
    })
}

/// The run that an answer is for: the one in which its event started, or else an event that it just missed.
/// The answer came `held` samples after `row`.
fn run_of(runs: &[Run], row: usize, held: usize, delay: usize, length: usize) -> usize {
    let at = |row: usize| runs.partition_point(|run| run.rows.end <= row).min(runs.len() - 1);
    let recording = &runs[at(row)].recording;
    let start = (row + held).saturating_sub(delay).clamp(recording.start, row);
    let near = [
        start,
        (start + length / 4).min(row),
        start.saturating_sub(length / 4).max(recording.start),
    ];
    near.map(at).into_iter().find(|&run| runs[run].class.is_some()).unwrap_or(at(start))
}
