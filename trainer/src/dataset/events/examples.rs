//! Makes the windows that a model of events learns from.

use std::sync::Arc;

use rayon::prelude::*;

use super::copies::Recordings;
use super::listener::{Listener, window_at};
use super::trigger::Timing;
use super::{Occurrences, Run, check_gaps_are_no_events, run_of};
use crate::dataset::log::Log;
use crate::dataset::source::Source;
use crate::dataset::{Dataset, Dependence, Span, TargetValues, windows};
use crate::model::TargetKind;
use crate::support::error::{Result, error};
use crate::support::message::message;
use crate::support::names::unique_names;
use crate::support::random::Random;
use crate::support::remark::Remark;
use crate::support::text::quoted;

/// Copies are made until there are about so many windows, or so many values in them.
const ENOUGH_WINDOWS: usize = 8_000;
const ENOUGH_VALUES: usize = 40_000_000;
/// The copies of one event.
const COPIES: [usize; 2] = [1, 48];
/// A copy's window is moved by up to its length over this, either way.
const JITTER: usize = 12;
/// The least standard deviation of the logarithm of a copy's gain.
const LEAST_LOUDNESS: f64 = 0.2;
/// The background is cut into about so many pieces, so that each fold gets some.
const PIECES: usize = 20;
/// So many runs' windows are held in memory at a time.
const RUNS_AT_ONCE: usize = 32;

struct Example {
    samples: Vec<i32>,
    class: usize,
    /// The samples from the start of its run to its answer, if it is one that the log itself gets.
    delay: Option<usize>,
}

struct Maker<'a> {
    recordings: Recordings<'a>,
    timing: Timing,
    background: usize,
    copies: usize,
    /// How much the events of one class differ in loudness.
    loudness: f64,
}

/// Where the envelope is highest, and how high.
fn peak(envelope: &[u32]) -> (usize, u32) {
    envelope.iter().copied().enumerate().rev().max_by_key(|it| it.1).unwrap_or_default()
}

impl Maker<'_> {
    fn listener(&self) -> Listener {
        Listener::new(self.timing.record, self.recordings.input())
    }

    fn example(&self, samples: &[i32], last: usize, class: usize, delay: Option<usize>) -> Example {
        let samples = window_at(samples, self.recordings.channels, last, self.timing.length);
        Example { samples: samples.collect(), class, delay }
    }

    /// Of these answers, the one that is for an event with this peak: the first whose window holds it.
    fn main_answer(&self, answers: &[usize], peak: usize) -> Option<usize> {
        answers.iter().copied().find(|&last| (peak..peak + self.timing.length).contains(&last))
    }

    /// A window of an event's copy. Now and then, one that the trigger may take for another event follows it.
    fn copy(&self, run: &Run, class: usize, peak: usize, random: &mut Random) -> Vec<Example> {
        let Timing { record, length } = self.timing;
        let take = self.recordings.take(run, length, random);
        let (samples, stretch) = self.recordings.changed(&take, self.loudness, random);
        let peak = ((length + peak) as f64 * stretch) as usize;
        let mut answers = self.listener().answers(&samples, self.recordings.channels);
        let main =
            self.main_answer(&answers, peak).unwrap_or(peak + usize::from(record.settings.delay));
        let moved =
            (main + random.below(2 * (length / JITTER) + 1)).saturating_sub(length / JITTER);
        answers.retain(|last| last.abs_diff(main) > length / 2);
        // The sensor may also jolt as it comes back to rest.
        let afterwards = main + 3 * length / 4 + random.below(length / 2);
        let stray = answers.get(random.below(answers.len())).copied().unwrap_or(afterwards);
        let stray = (random.below(self.classes()) == 0)
            .then(|| self.example(&samples, stray, self.background, None));
        [self.example(&samples, moved, class, None)].into_iter().chain(stray).collect()
    }

    fn classes(&self) -> usize {
        self.recordings.log.classes()
    }

    /// A window with no event, as the background or mere noise gives it.
    fn quiet_copy(&self, event: &Run, random: &mut Random) -> Example {
        let length = self.timing.length;
        let take = self.recordings.quiet_take(event, 2 * length, random);
        let (samples, _) = self.recordings.changed(&take, self.loudness, random);
        let answers = self.listener().answers(&samples, self.recordings.channels);
        self.example(
            &samples,
            answers.first().copied().unwrap_or(3 * length / 2),
            self.background,
            None,
        )
    }

    /// A run's windows. `answers` are the rows at which the log itself is answered for it.
    fn examples(&self, run: &Run, answers: &[usize]) -> Vec<Example> {
        let channels = self.recordings.channels;
        let recording =
            &self.recordings.samples[run.recording.start * channels..run.recording.end * channels];
        let own = |last: usize, class, delay| {
            self.example(recording, last - run.recording.start, class, delay)
        };
        let delay = |last: usize| Some((last + 1).saturating_sub(run.rows.start));
        let mut random = Random::new(run.rows.start as u64, 9);
        let Some(class) = run.class else {
            let answered = answers.iter().map(|&last| own(last, self.background, delay(last)));
            return answered.chain([own(run.rows.end - 1, self.background, None)]).collect();
        };
        let (peak, _) = peak(&self.recordings.envelope(self.timing.record, run));
        let main = self.main_answer(answers, run.rows.start + peak);
        let class_of = |last: usize| if Some(last) == main { class } else { self.background };
        let mut examples =
            Vec::from_iter(answers.iter().map(|&last| own(last, class_of(last), delay(last))));
        for _ in 0..self.copies {
            examples.extend(self.copy(run, class, peak, &mut random));
            if random.below(2 * self.classes()) == 0 {
                examples.push(self.quiet_copy(run, &mut random));
            }
        }
        examples
    }

    /// For each run, the rows at which the log is answered for it. They may lie past its recording's end.
    fn answers(&self, runs: &[Run]) -> Vec<Vec<usize>> {
        let channels = self.recordings.channels;
        let delay = self.timing.record.settings.delay.into();
        let mut answers = vec![Vec::new(); runs.len()];
        for rows in runs.chunk_by(|a, b| a.recording == b.recording).map(|runs| &runs[0].recording)
        {
            let samples = &self.recordings.samples[rows.start * channels..rows.end * channels];
            for last in
                self.listener().answers(samples, channels).into_iter().map(|it| rows.start + it)
            {
                let row = last.min(rows.end - 1);
                answers[run_of(runs, row, last - row, delay, self.timing.length)].push(last);
            }
        }
        answers
    }
}

/// The standard deviation of the logarithm of the events' peaks, within their classes.
fn loudness(recordings: &Recordings, timing: Timing) -> f64 {
    let mut peaks = vec![Vec::new(); recordings.log.classes()];
    for (run, class) in recordings.events.iter().filter_map(|run| Some((run, run.class?))) {
        let (_, peak) = peak(&recordings.envelope(timing.record, run));
        peaks[class].push(libm::log(f64::from(peak.max(timing.record.settings.threshold).max(1))));
    }
    let squares = |own: &Vec<f64>| {
        let mean = own.iter().sum::<f64>() / own.len() as f64;
        own.iter().map(|it| (it - mean) * (it - mean)).sum::<f64>()
    };
    (peaks.iter().map(squares).sum::<f64>() / recordings.events.len() as f64)
        .sqrt()
        .max(LEAST_LOUDNESS)
}

/// Events that touch were recorded apart, and a long background is too much to hold out at once.
fn separated(runs: Vec<Run>) -> Vec<Run> {
    let quiet: usize =
        runs.iter().filter(|run| run.class.is_none()).map(|run| run.rows.len()).sum();
    let longest = runs.iter().filter(|run| run.class.is_some()).map(|run| run.rows.len()).max();
    let piece = (quiet / PIECES).max(longest.unwrap_or(1));
    let mut separated = Vec::new();
    for own in runs.chunk_by(|a, b| a.recording == b.recording && a.class.and(b.class).is_none()) {
        let recording = own[0].rows.start..own[own.len() - 1].rows.end;
        for Run { rows, class, .. } in own {
            let count = if class.is_some() { 1 } else { (rows.len() / piece).max(1) };
            let end = |piece: usize| rows.start + rows.len() * piece / count;
            let run = |piece| Run {
                rows: end(piece)..end(piece + 1),
                class: *class,
                recording: recording.clone(),
            };
            separated.extend((0..count).map(run));
        }
    }
    separated
}

fn check_every_class_recurs(log: &Dataset, events: &[&Run], background: usize) -> Result<()> {
    let count = |class: usize| events.iter().filter(|run| run.class == Some(class)).count();
    let Some(class) = (0..log.classes()).find(|&class| class != background && count(class) == 1)
    else {
        return Ok(());
    };
    let name = &log.schema.classes()[class];
    Err(error!(Data,
        [Events] " takes each recording as one event, and the class " (quoted(name)) " has only one. Put a blank line "
        "between its events, or each in a file of its own; if it is no event, pass " [Background = name]
    ))
}

impl Log {
    /// Windows to learn events from. The `length` is learned too, unless it is given.
    pub(in crate::dataset) fn events(
        self: Arc<Self>,
        length: Option<usize>,
        background: Option<&str>,
    ) -> Result<Dataset> {
        let mut log = Dataset::clone(&self.samples);
        let given = background
            .map(|name| log.schema.find_class(name, message!([Background])))
            .transpose()?;
        // Noise can set the trigger off too, so there is always a class to stay silent with.
        let background = given.unwrap_or(log.classes());
        if let (TargetKind::Classes(classes), None) = (&mut log.schema.target.kind, given) {
            classes.extend(
                unique_names(classes.iter().map(String::as_str).chain(["background"])).pop(),
            );
        }
        let runs = log.runs(&self.outline.seams, given);
        check_gaps_are_no_events(&runs, &log.schema)?;
        let runs = separated(runs);
        let (events, quiet): (Vec<&Run>, Vec<&Run>) =
            runs.iter().partition(|run| run.class.is_some());
        if events.is_empty() {
            return Err(
                error!(Data, "every sample is of the " [Background] ", so there is no event to learn"),
            );
        }
        check_every_class_recurs(&log, &events, background)?;
        let channels = log.columns.len();
        let recordings = Recordings::new(&log, events, quiet);
        let timing = recordings.timing(length, background).ok_or_else(|| {
            error!(Data, "no channel changes within the events, so nothing can tell when one starts; leave out "[Events])
        })?;
        let enough = ENOUGH_WINDOWS.min(ENOUGH_VALUES / (timing.length * channels));
        let copies = (enough / recordings.events.len()).clamp(COPIES[0], COPIES[1]);
        let events = recordings.events.len();
        let maker = Maker {
            loudness: loudness(&recordings, timing),
            recordings,
            timing,
            background,
            copies,
        };

        let (mut window, remark) = self.windowing(timing.length, timing.length, enough);
        window.trigger = Some(timing.record);
        let mut data = log.clone();
        data.remarks.extend(remark);
        data.columns = vec![Vec::new(); window.features.len()];
        let mut occurrences = Occurrences::default();
        let mut classes = Vec::new();
        let mut shown = Shown { samples: vec![Vec::new(); channels], last_rows: Vec::new() };
        let numbered = Vec::from_iter((0..).zip(runs.iter().zip(maker.answers(&runs))));
        for part in numbered.chunks(RUNS_AT_ONCE) {
            let made: Vec<_> =
                part.par_iter().map(|(_, (run, answers))| maker.examples(run, answers)).collect();
            let mut samples = Vec::new();
            for (&(number, (run, _)), examples) in part.iter().zip(made) {
                shown.add(&examples);
                for Example { samples: own, class, delay } in examples {
                    samples.extend(own);
                    classes.push(class as u16);
                    occurrences.of_rows.push(number);
                    occurrences.delays.push(delay.unwrap_or(0));
                    data.spans.push(Span {
                        first: run.rows.start,
                        last: run.rows.end - 1,
                        fresh: true,
                        extra: delay.is_none(),
                    });
                }
            }
            let starts = Vec::from_iter((0..samples.len() / channels).step_by(timing.length));
            let measured = windows::measure(&log.schema, &window, samples, &starts);
            data.columns.iter_mut().zip(measured).for_each(|(column, more)| column.extend(more));
        }
        data.target = TargetValues::Classes(classes);
        data.schema.window = Some(window);
        data.lost_rows.clear();
        data.remarks.push(Remark::CutIntoEvents { events, windows: data.rows() });

        let first_rows = Vec::from_iter(data.spans.iter().map(|span| span.first));
        let (groups, remark) = self.origins.groups_of_events(&data, &first_rows);
        data.dependence = Dependence::Groups(groups.unwrap_or_else(|| occurrences.of_rows.clone()));
        data.remarks.extend(remark);
        data.subjects = self.outline.subjects.select(&first_rows);
        data.occurrences = Some(Arc::new(Occurrences { runs: runs.clone(), ..occurrences }));
        let samples =
            Arc::new(Dataset::new(log.schema.clone(), shown.samples, TargetValues::Absent));
        data.source = Some(Source { log: self, samples, last_rows: shown.last_rows, choice: None });
        Ok(data)
    }
}

/// The samples that a report shows for each window. Those of one run and class stand for all its copies.
struct Shown {
    /// A column for each channel.
    samples: Vec<Vec<i32>>,
    last_rows: Vec<usize>,
}

impl Shown {
    fn add(&mut self, examples: &[Example]) {
        let channels = self.samples.len();
        let mut of_classes = foldhash::HashMap::default();
        for example in examples {
            let last = *of_classes.entry(example.class).or_insert_with(|| {
                for (channel, column) in self.samples.iter_mut().enumerate() {
                    column.extend(example.samples[channel..].iter().step_by(channels));
                }
                self.samples[0].len() - 1
            });
            self.last_rows.push(last);
        }
    }
}
