//! Measures a log's windows with the device's own code.

use infer::window::{Feature, MAX_LENGTH, MAX_VOTE, Samples};
use infer::{Input, InputType};
use rayon::prelude::*;

use super::cutter::{Cut, Cutter, Seams};
use super::{Dataset, WindowOptions, scaling};
use crate::model::key::float_of;
use crate::model::{Column, Task, Windowing};
use crate::support::error::{Result, error};
use crate::support::limits;
use crate::support::remark::Remark;
use crate::support::text::quoted;
use crate::table::Table;

const MAX_HOP: usize = 1 << 24;

/// Checks the options, and lists every feature that the learner is offered.
pub(super) fn windowing(
    log: &mut Dataset,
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
    let mut signals: Vec<Vec<usize>> =
        (0..log.columns.len()).map(|channel| vec![channel]).collect();
    for names in &options.magnitudes {
        signals.push(magnitude_channels(names, log, table)?);
    }
    let (features, remark) = scaling::features(log, &signals);
    log.remarks.extend(remark);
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

impl Dataset {
    /// Replaces samples by windows, and gives the last row and the recording of each.
    pub(super) fn cut_windows(&mut self, cutter: &mut Cutter, seams: &Seams) -> Result<Cut> {
        let Some(window) = &self.schema.window else { return Ok(Cut::default()) };
        let mut cut = cutter.cut(self, window, seams);
        let samples = std::mem::take(&mut cut.samples);
        limits::CELLS.check(cut.starts.len() * window.features.len())?;
        let channels = self.columns.len();
        self.columns = match self.schema.input {
            InputType::F32 => {
                let samples: Vec<f32> = samples.into_iter().map(float_of).collect();
                measure(&samples, channels, &cut.starts, window)
            }
            InputType::U8 | InputType::I16 | InputType::I32 => {
                measure(&samples, channels, &cut.starts, window)
            }
        };
        self.target = self.target.select(cut.last_rows.iter().copied());
        self.spans = std::mem::take(&mut cut.spans);
        self.lost_rows.clear();
        Ok(cut)
    }

    /// Says how many windows came of so many `samples`, and refuses a log that gave none.
    pub(super) fn count_windows(&mut self, samples: usize, cut: &Cut) -> Result<()> {
        let Some(window) = &self.schema.window else { return Ok(()) };
        if self.rows() == 0 {
            return Err(error!(Data,
                "no stretch of the log fills a window of " (window.length.to_string()) " samples: a window never "
                "crosses a file, a blank line, a torn line, a jump in time or a group, so each "
                "recording's rows must lie together"
            ));
        }
        let events = self.spans.iter().filter(|span| span.extra).count();
        let remarks = [
            Some(Remark::CutIntoWindows { samples, windows: self.rows() - events }),
            (cut.too_short > 0).then_some(Remark::ShorterThanWindow { stretches: cut.too_short }),
            (cut.mixed > 0).then_some(Remark::WindowsSpanLabels { windows: cut.mixed }),
            (events > 0).then_some(Remark::EventsBetweenHops { events }),
        ];
        self.remarks.extend(remarks.into_iter().flatten());
        Ok(())
    }

    pub(super) fn check_every_class_has_a_window(&self) -> Result<()> {
        let windows = self.class_rows(&self.all_rows());
        let lost = self.schema.classes().iter().zip(windows).find(|&(_, windows)| windows == 0);
        let (Some((class, _)), Some(window)) = (lost, &self.schema.window) else { return Ok(()) };
        let length = window.length;
        Err(error!(Data,
            "no stretch of the log fills a window of {length} samples that ends in the class " (quoted(class)) "; shorten "
            [Window]
        ))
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
