//! Measures a log's windows with the device's own code.

use std::sync::Arc;

use infer::generated::{level, plan_level};
use infer::tools::{FeaturePlan, MAX_FRAME};
use infer::window::{Feature, Samples};
use infer::{Input, InputType};
use rayon::prelude::*;

use super::cutter::{Cut, Cutter, Seams};
use super::{Dataset, TargetValues};
use crate::model::key::float_of;
use crate::model::{Schema, Signal, Windowing};
use crate::support::error::{Result, error};
use crate::support::interrupt;
use crate::support::limits;
use crate::support::message::message;
use crate::support::remark::Remark;
use crate::support::text::quoted;

/// Shape features are measured in this many windows at a time, which bounds the memory for their rows.
const BLOCK: usize = 4096;

impl Dataset {
    /// The windows that a new stream answers for, when it gets these keys of each channel.
    pub(crate) fn of_samples(schema: &Schema, channels: Vec<Vec<i32>>) -> Result<Self> {
        let mut data = Self::new(schema.clone(), channels, TargetValues::Absent);
        data.replace_markers();
        data.cut_windows(&mut Cutter::default(), &Seams::default())?;
        Ok(data)
    }

    /// Replaces samples by windows, and gives the last row and the recording of each.
    pub(super) fn cut_windows(&mut self, cutter: &mut Cutter, seams: &Seams) -> Result<Cut> {
        let Some(window) = &self.schema.window else { return Ok(Cut::default()) };
        let mut cut = cutter.cut(self, window, seams);
        if !matches!(self.target, TargetValues::Absent) {
            self.occurrences = self.match_events(&mut cut, seams).map(Arc::new);
        }
        let samples = std::mem::take(&mut cut.samples);
        limits::CELLS.check(cut.starts.len() * window.features.len())?;
        self.columns = measure(&self.schema, window, samples, &cut.starts);
        self.target = self.target.select(cut.last_rows.iter().copied());
        self.weights = self.select_weights(&cut.last_rows);
        self.spans = std::mem::take(&mut cut.spans);
        self.lost_rows.clear();
        Ok(cut)
    }

    /// Says how many windows came of so many `samples`, and refuses a log that gave none.
    pub(super) fn count_windows(&mut self, samples: usize, cut: &Cut) -> Result<()> {
        let Some(window) = &self.schema.window else { return Ok(()) };
        let columns = cut.with_gaps.iter().map(|&it| self.schema.columns[it].name.clone());
        let gaps = (cut.dropped + cut.filled > 0).then(|| Remark::MissingSamples {
            columns: columns.collect(),
            dropped: cut.dropped,
            filled: cut.filled,
        });
        if window.trigger.is_some() {
            self.remarks.extend(gaps);
            return Ok(());
        }
        if self.rows() == 0 {
            let gaps = gaps.map(|gaps| message!("; "(gaps.message())));
            return Err(error!(Data,
                "no stretch of the log fills a window of " (window.length.to_string()) " samples: a window never "
                "crosses a file, a blank line, a torn line, a jump in time or a group, so each "
                "recording's rows must lie together" (gaps)
            ));
        }
        let events = self.spans.iter().filter(|span| span.extra).count();
        let remarks = [
            Some(Remark::CutIntoWindows { samples, windows: self.rows() - events }),
            gaps,
            (cut.too_short > 0).then_some(Remark::ShorterThanWindow { stretches: cut.too_short }),
            (cut.mixed > 0).then_some(Remark::WindowsSpanLabels { windows: cut.mixed }),
            (events > 0).then_some(Remark::EventsBetweenHops { events }),
        ];
        self.remarks.extend(remarks.into_iter().flatten());
        Ok(())
    }

    pub(super) fn check_every_class_has_a_window(&self) -> Result<()> {
        let windows = self.class_rows(&self.all_rows());
        let is_lost = |&class: &usize| windows[class] == 0 && !self.lacks_class(class);
        let lost = (0..self.classes().min(self.schema.scores())).find(is_lost);
        let (Some(class), Some(window)) = (lost, &self.schema.window) else { return Ok(()) };
        let class = &self.schema.classes()[class];
        let length = window.length;
        Err(error!(Data,
            "no stretch of the log fills a window of {length} samples that ends in the class " (quoted(class)) "; shorten "
            [Window]
        ))
    }
}

/// For each feature, its value in each window. `samples` are keys, one sample after another.
pub(super) fn measure(
    schema: &Schema,
    window: &Windowing,
    samples: Vec<i32>,
    starts: &[usize],
) -> Vec<Vec<i32>> {
    let channels = schema.columns.len();
    match schema.input {
        InputType::F32 => {
            let samples = Vec::from_iter(samples.into_iter().map(float_of));
            Windows { samples: &samples, channels, starts, window }.columns()
        }
        InputType::U8 | InputType::I16 | InputType::I32 => {
            Windows { samples: &samples, channels, starts, window }.columns()
        }
    }
}

struct Windows<'a, I> {
    samples: &'a [I],
    channels: usize,
    /// Each window's first sample.
    starts: &'a [usize],
    window: &'a Windowing,
}

impl<I: Input + Sync> Windows<'_, I> {
    fn columns(&self) -> Vec<Vec<i32>> {
        let basic = Vec::from_iter(self.window.basic_features());
        let signals = basic.chunk_by(|a, b| a.channels == b.channels);
        let mut columns = Vec::from_iter(signals.flat_map(|features| self.basic(features)));
        columns.extend(self.shapes());
        columns
    }

    fn levels(&self, level: impl Fn(&[I]) -> i32 + Send + Sync) -> Vec<i32> {
        self.samples.par_chunks_exact(self.channels).with_min_len(BLOCK).map(level).collect()
    }

    /// For features of the same channels. Those with one exponent share their levels.
    fn basic(&self, features: &[Feature]) -> Vec<Vec<i32>> {
        let length = self.window.length;
        let mut levels = foldhash::HashMap::default();
        for &Feature { exponent, channels, .. } in features {
            levels
                .entry(exponent)
                .or_insert_with(|| self.levels(|it| level(it, exponent, channels)));
        }
        let column = |feature: &Feature| {
            interrupt::check();
            let levels = &levels[&feature.exponent];
            let statistic = feature.statistic;
            let one = |&start: &usize| {
                if statistic.words().is_none() {
                    let older = &self.samples[start * self.channels..][..length * self.channels];
                    return feature.measure(&Samples {
                        older,
                        newer: &[],
                        channels: self.channels,
                    });
                }
                let mut sums = [0; 8];
                statistic.start(&mut sums, 0, levels[start]);
                levels[start..][..length].iter().for_each(|&it| statistic.add(&mut sums, 0, it));
                statistic.value(&sums, 0, length)
            };
            self.starts.par_iter().with_min_len(64).map(one).collect()
        };
        features.iter().map(column).collect()
    }

    fn shapes(&self) -> Vec<Vec<i32>> {
        let section = self.window.plan();
        let Some(plan) = FeaturePlan::of(&section) else { return Vec::new() };
        let of_signal = |signal: Signal| self.levels(|sample| plan_level(sample, &signal.record()));
        let levels = Vec::from_iter(self.window.plan_signals().into_iter().map(of_signal));
        let count = self.window.shape_features().count();
        let mut columns = Vec::from_iter((0..count).map(|_| Vec::with_capacity(self.starts.len())));
        for starts in self.starts.chunks(BLOCK) {
            let mut rows = vec![0; starts.len() * count];
            rows.par_chunks_mut(count).zip(starts).for_each(|(row, &start)| {
                interrupt::check();
                let signal = |number: usize| &levels[number][start..][..self.window.length];
                plan.measure::<_, { u32::MAX }, { MAX_FRAME / 2 }>(signal, row);
            });
            columns.par_iter_mut().enumerate().for_each(|(input, column)| {
                column.extend(rows[input..].iter().step_by(count));
            });
        }
        columns
    }
}
