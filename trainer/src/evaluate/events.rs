//! Scores a stream's answers by the events that they are for.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Outcome;
use crate::dataset::{Dataset, Occurrences};

/// Stands for the class where there is no event, or no answer.
pub(super) const SILENCE: f64 = -1.0;

/// How a stream answered some events.
#[derive(Clone, Debug, Serialize)]
pub struct EventScore {
    /// The events.
    pub events: usize,
    /// Those whose first answer was right.
    pub hits: usize,
    /// Those that got no answer.
    pub misses: usize,
    /// Those whose first answer was another class.
    pub wrong_classes: usize,
    /// The answers where there was no event, or where it had been answered already.
    pub false_alarms: usize,
    /// Of the whole stream, where the sample rate is known.
    pub false_alarms_per_hour: Option<f64>,
    /// The median and the most samples from an event's first sample to its answer.
    pub delay_samples: Option<[usize; 2]>,
    /// The same in seconds, where the sample rate is known.
    pub delay_seconds: Option<[f64; 2]>,
}

/// Turns the outcomes of windows into one for each event or quiet stretch, and one more for each false alarm.
/// Every window has one, whether the device answers for it or not.
pub(super) fn by_event(
    windows: Vec<Outcome>,
    data: &Dataset,
    occurrences: &Occurrences,
    background: Option<usize>,
) -> Vec<Outcome> {
    let mut of_runs = BTreeMap::<u32, Vec<Outcome>>::new();
    windows
        .into_iter()
        .for_each(|it| of_runs.entry(occurrences.of_rows[it.row as usize]).or_default().push(it));
    let mut outcomes = Vec::new();
    for (run, windows) in of_runs {
        let truth = occurrences.runs[run as usize].class.map_or(SILENCE, |class| class as f64);
        let is_said = |it: &&Outcome| {
            !data.spans()[it.row as usize].extra && Some(it.answer as usize) != background
        };
        let mut answers = windows.iter().filter(is_said).copied();
        let silent = Outcome { answer: SILENCE, ..windows[0] };
        outcomes.push(Outcome { truth, ..answers.next().unwrap_or(silent) });
        outcomes.extend(answers.map(|answer| Outcome { truth: SILENCE, ..answer }));
    }
    outcomes
}

impl EventScore {
    /// From the outcomes that [`by_event`] gives.
    pub(super) fn of(outcomes: &[Outcome], data: &Dataset, occurrences: &Occurrences) -> Self {
        let rate = data.schema.window.as_ref().and_then(|window| window.rate).map(f64::from);
        let count = |holds: fn(&Outcome) -> bool| outcomes.iter().filter(|it| holds(it)).count();
        let events = count(|it| it.truth != SILENCE);
        let hits = count(|it| it.truth != SILENCE && it.answer == it.truth);
        let misses = count(|it| it.truth != SILENCE && it.answer == SILENCE);
        let false_alarms = count(|it| it.truth == SILENCE && it.answer != SILENCE);
        let runs =
            BTreeSet::from_iter(outcomes.iter().map(|it| occurrences.of_rows[it.row as usize]));
        let samples: usize =
            runs.into_iter().map(|run| occurrences.runs[run as usize].rows.len()).sum();
        let answered = outcomes.iter().filter(|it| it.truth != SILENCE && it.answer != SILENCE);
        let mut delays = Vec::from_iter(answered.map(|it| occurrences.delays[it.row as usize]));
        delays.sort_unstable();
        let delay_samples = delays.last().map(|&most| [delays[delays.len() / 2], most]);
        Self {
            events,
            hits,
            misses,
            wrong_classes: events - hits - misses,
            false_alarms,
            false_alarms_per_hour: rate
                .map(|rate| false_alarms as f64 * 3600.0 * rate / samples as f64),
            delay_samples,
            delay_seconds: rate
                .zip(delay_samples)
                .map(|(rate, delays)| delays.map(|it| it as f64 / rate)),
        }
    }
}
