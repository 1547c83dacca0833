//! Measures a log's windows with the device's own code.

use infer::window::{Feature, MAX_LENGTH, MAX_VOTE, Samples, Statistic};
use infer::{Input, InputType};
use rayon::prelude::*;

use super::cutter::{Cut, Cutter, Seams};
use super::{Dataset, Dependence, WindowOptions};
use crate::model::key::{MISSING, float_of};
use crate::model::{Column, Task, Windowing};
use crate::support::error::{Result, error};
use crate::support::limits;
use crate::support::remark::Remark;
use crate::support::text::quoted;
use crate::table::Table;

const MAX_HOP: usize = 1 << 24;

/// Checks the options, and lists every feature that the learner is offered.
pub(super) fn windowing(
    log: &Dataset,
    options: &WindowOptions,
    group: Option<Column>,
    table: &Table,
) -> Result<Windowing> {
    let length = options.length;
    let hop = options.hop.unwrap_or(length / 2);
    let vote = options.vote.unwrap_or(1);
    if !(2..=MAX_LENGTH).contains(&length) || !(1..=MAX_HOP).contains(&hop) {
        return Err(error!(Usage,
            [Window] " takes 2 to {MAX_LENGTH} samples, and " [Hop] " 1 to {MAX_HOP}"
        ));
    }
    if !(1..=MAX_VOTE).contains(&vote.into()) || vote > 1 && log.task() != Task::Classify {
        return Err(
            error!(Usage, [Vote] " takes 1 to {MAX_VOTE}, and only classes can be voted on"),
        );
    }
    if options.rate.is_some_and(|rate| !(rate > 0.0 && rate.is_finite())) {
        return Err(error!(Usage, [Rate] " takes the samples a second, which must be above 0"));
    }
    limits::CHANNELS.check(log.columns.len())?;
    let channels = 0..log.columns.len();
    let amplitudes: Vec<_> = channels.clone().map(|channel| Amplitude::of(log, channel)).collect();
    let mut features: Vec<Feature> =
        channels.flat_map(|channel| features_of(&[channel], &amplitudes)).collect();
    for names in &options.magnitudes {
        features.extend(features_of(&magnitude_channels(names, log, table)?, &amplitudes));
    }
    Ok(Windowing { length, hop, vote, group, rate: options.rate, time: None, features })
}

fn magnitude_channels(names: &[String], log: &Dataset, table: &Table) -> Result<Vec<usize>> {
    if !(2..=3).contains(&names.len()) {
        return Err(error!(Usage,
            [Magnitude] " takes two or three channels, as in " [Magnitude = "ax,ay,az"]
        ));
    }
    let channel = |name: &String| {
        let position = table.find(name)?;
        log.schema.columns.iter().position(|column| column.position == position).ok_or_else(
            || error!(Data, [Magnitude] " names " (quoted(name)) ", which is not one of the inputs"),
        )
    };
    names.iter().map(channel).collect()
}

/// How large a channel's values get, not counting glitches far beyond the rest.
struct Amplitude {
    /// The largest distance from zero.
    level: f64,
    /// The largest distance between two values.
    range: f64,
}

impl Amplitude {
    fn of(log: &Dataset, channel: usize) -> Self {
        let present = log.columns[channel].iter().filter(|&&key| key != MISSING);
        let mut values: Vec<f64> = present
            .map(|&key| log.schema.value_of(channel, key))
            .filter(|value| value.is_finite())
            .collect();
        let at_rank =
            |values: &mut [f64], rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1;
        let middle = values.len() / 2;
        let median = if values.is_empty() { 0.0 } else { at_rank(&mut values, middle) };
        let farthest = |from: f64| {
            let distances = values.iter().map(|value| (value - from).abs());
            let mut distances: Vec<f64> = distances.filter(|&distance| distance > 0.0).collect();
            let Some(largest) = distances.iter().copied().reduce(f64::max) else { return 1.0 };
            let rank = (distances.len() - 1) * 99 / 100;
            largest.min(16.0 * at_rank(&mut distances, rank))
        };
        Self { level: farthest(0.0), range: 2.0 * farthest(median) }
    }
}

/// Every statistic of one signal: a channel, or the magnitude of several.
fn features_of(signal: &[usize], amplitudes: &[Amplitude]) -> [Feature; Statistic::ALL.len()] {
    let bits = |size: fn(&Amplitude) -> f64| {
        let sizes = signal.iter().map(|&channel| size(&amplitudes[channel]));
        libm::frexp(sizes.map(|size| size * size).sum::<f64>().sqrt()).1
    };
    // The usual samples fill half of the fixed-point range, which leaves room for louder ones.
    let level_bits = bits(|amplitude| amplitude.level);
    let level_exponent = 17 - level_bits;
    let change_exponent = (17 - bits(|amplitude| amplitude.range)).min(27 - level_bits);
    let channels =
        std::array::from_fn(|place| signal.get(place).map_or(Feature::NONE, |&index| index as u8));
    Statistic::ALL.map(|statistic| {
        let exponent = if statistic.is_level() { level_exponent } else { change_exponent };
        Feature { statistic, exponent: exponent.clamp(-100, 100) as i8, channels }
    })
}

impl Dataset {
    /// Replaces samples by windows, and gives each window's recording.
    pub(super) fn cut_windows(&mut self, cutter: &mut Cutter, seams: &Seams) -> Result<Vec<u32>> {
        let Some(window) = &self.schema.window else { return Ok(Vec::new()) };
        let Cut { samples, starts, last_rows, spans, recordings } = cutter.cut(self, window, seams);
        limits::CELLS.check(starts.len() * window.features.len())?;
        let channels = self.columns.len();
        self.columns = match self.schema.input {
            InputType::F32 => {
                let samples: Vec<f32> = samples.into_iter().map(float_of).collect();
                measure(&samples, channels, &starts, window)
            }
            InputType::U8 | InputType::I16 | InputType::I32 => {
                measure(&samples, channels, &starts, window)
            }
        };
        self.target = self.target.select(last_rows.iter().copied());
        self.dependence = self.dependence.select(&last_rows);
        self.spans = spans;
        self.lost_rows.clear();
        Ok(recordings)
    }

    /// Says how many windows came of so many `samples`, and refuses a log that gave none.
    pub(super) fn count_windows(&mut self, samples: usize) -> Result<()> {
        let Some(window) = &self.schema.window else { return Ok(()) };
        if self.rows() == 0 {
            return Err(error!(Data,
                "no stretch of the log fills a window of " (window.length.to_string()) " samples: a window never "
                "crosses a file, a blank line, a torn line, a jump in time, a group or a change of label, so each "
                "recording's rows must lie together"
            ));
        }
        self.remarks.push(Remark::CutIntoWindows { samples, windows: self.rows() });
        Ok(())
    }

    pub(super) fn check_every_class_has_a_window(&self) -> Result<()> {
        let mut has_window = vec![false; self.strata()];
        self.all_rows().into_iter().for_each(|row| has_window[self.target.class(row)] = true);
        let lost = self.schema.classes().iter().zip(has_window).find(|(_, has_window)| !has_window);
        let (Some((class, _)), Some(window)) = (lost, &self.schema.window) else { return Ok(()) };
        let length = window.length;
        Err(error!(Data,
            "no stretch of the class " (quoted(class)) " fills a window of {length} samples; shorten "
            [Window]
        ))
    }

    /// Keeps overlapping windows on one side of every validation split: by the group, or else by
    /// the recording, or where there are too few of those, by stretches of time.
    pub(super) fn keep_windows_together(&mut self, recordings: Vec<u32>, has_group_column: bool) {
        if let Dependence::Groups(_) = self.dependence {
            return;
        }
        if !has_group_column && Dependence::can_group(&recordings, &self.target) {
            self.remarks.retain(|remark| !matches!(remark, Remark::SplitByTime { .. }));
            self.remarks.push(Remark::SplitByRecording);
            self.dependence = Dependence::Groups(recordings);
        } else {
            self.dependence = Dependence::by_row(self.rows());
        }
    }
}

/// For each feature, its value in each window.
fn measure<I: Input + Sync>(
    samples: &[I],
    channels: usize,
    starts: &[usize],
    window: &Windowing,
) -> Vec<Vec<i32>> {
    let column = |feature: &Feature| {
        let one = |&start: &usize| {
            feature.measure(&Samples {
                older: &samples[start * channels..][..window.length * channels],
                newer: &[],
                channels,
            })
        };
        starts.iter().map(one).collect()
    };
    window.features.par_iter().map(column).collect()
}
