//! Goes back from windows to the log that they were cut from.

use std::sync::Arc;

use super::log::Log;
use super::{Dataset, Fold, windows};
use crate::model::key::MISSING;
use crate::model::{Feature, Windowing};

/// Shifted windows are added up to this many in all, and to this many in each hop.
const ENOUGH_WINDOWS: usize = 24_000;
const MOST_IN_A_HOP: usize = 4;
/// The most values that are copied out of the log at a time.
const MOST_VALUES: usize = 1 << 22;

/// Which windows had a part in choosing their own length.
#[derive(Clone, Debug)]
pub(crate) enum Choice {
    All,
    /// Only the training windows of this split.
    AllBut(Arc<Fold>),
}

/// Where a data set's windows were cut from.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub log: Arc<Log>,
    /// The log's samples, or for events a window of each.
    pub(super) samples: Arc<Dataset>,
    /// Each window's last sample among those.
    pub(super) last_rows: Vec<usize>,
    /// `None` if the user gave the length.
    pub choice: Option<Choice>,
}

impl Dataset {
    /// The same split for these windows as `fold` is for `other` windows of the same log, which are no
    /// longer. A window that lies on both sides is on neither.
    pub(crate) fn split_like(&self, other: &Self, fold: &Fold) -> Fold {
        let tested = Vec::from_iter(fold.test.iter().map(|&row| other.spans[row as usize]));
        let is_tested = |sample: usize| {
            let next = tested.partition_point(|span| span.last < sample);
            tested.get(next).is_some_and(|span| span.first <= sample)
        };
        let mut split = Fold { train: Vec::new(), test: Vec::new() };
        for (row, span) in (0..).zip(&self.spans) {
            let next = tested.partition_point(|it| it.last < span.first);
            if tested.get(next).is_none_or(|it| it.first > span.last) {
                split.train.push(row);
            } else if is_tested(span.first) && is_tested(span.last) {
                split.test.push(row);
            }
        }
        split
    }

    /// The keys of one window's samples, one sample after another, with missing values filled in.
    pub(crate) fn samples_of(&self, row: u32) -> Vec<i32> {
        let (Some(source), Some(window)) = (&self.source, &self.schema.window) else {
            return Vec::new();
        };
        source.samples(source.last_rows[row as usize], window.length)
    }

    /// For each of some other `features`, its value in each of these windows.
    pub(crate) fn measure(&self, features: Vec<Feature>, rows: &[u32]) -> Vec<Vec<f64>> {
        let mut schema = self.schema.clone();
        let (Some(source), Some(window)) = (&self.source, &mut schema.window) else {
            return Vec::new();
        };
        window.features = features;
        let last_rows = Vec::from_iter(rows.iter().map(|&row| source.last_rows[row as usize]));
        let columns = source.measure(window, &last_rows);
        let values = |(input, keys): (usize, Vec<i32>)| {
            keys.into_iter().map(|key| schema.value_of(input, key)).collect()
        };
        columns.into_iter().enumerate().map(values).collect()
    }

    /// These windows, and further ones that start between two neighbours among them, as new rows to learn
    /// from. Those hold no other samples, so they give away nothing that is held out. `None` if there are
    /// windows enough, if a hop skips samples, or if they are events, which have their copies.
    pub(crate) fn with_shifted_windows(&self, rows: &[u32]) -> Option<(Self, Vec<u32>)> {
        let source = self.source.as_ref()?;
        let window = self.schema.window.as_ref()?;
        let count = (ENOUGH_WINDOWS / rows.len()).min(MOST_IN_A_HOP).min(window.hop);
        if count < 2 || window.hop > window.length || window.trigger.is_some() {
            return None;
        }
        let target = &source.samples.target;
        let mut last_rows = Vec::from_iter(rows.iter().map(|&row| source.last_rows[row as usize]));
        for pair in rows.windows(2) {
            let [earlier, later] = [pair[0], pair[1]].map(|row| source.last_rows[row as usize]);
            if later == earlier + window.hop && !self.spans[pair[1] as usize].fresh {
                let between = (1..count).map(|shift| earlier + shift * window.hop / count);
                last_rows.extend(between.filter(|&last| target.is_known(last)));
            }
        }
        let target = target.select(last_rows.iter().copied());
        let data = Self {
            class_weights: self.class_weights.clone(),
            weights: source.samples.select_weights(&last_rows),
            ..Self::new(self.schema.clone(), source.measure(window, &last_rows), target)
        };
        let rows = data.all_rows();
        Some((data, rows))
    }
}

impl Source {
    fn samples(&self, last_row: usize, length: usize) -> Vec<i32> {
        let columns = &self.samples.columns;
        let first = last_row + 1 - length;
        let known =
            |column: &Vec<i32>| column[..=first].iter().copied().rfind(|&key| key != MISSING);
        let mut last = Vec::from_iter(columns.iter().map(|column| known(column).unwrap_or(0)));
        let mut samples = Vec::with_capacity(length * columns.len());
        for row in first..=last_row {
            for (column, last) in columns.iter().zip(&mut last) {
                *last = if column[row] == MISSING { *last } else { column[row] };
                samples.push(*last);
            }
        }
        samples
    }

    /// For each feature, its key in each of the windows that end at these rows of the log.
    fn measure(&self, window: &Windowing, last_rows: &[usize]) -> Vec<Vec<i32>> {
        let schema = &self.samples.schema;
        let mut columns = vec![Vec::new(); window.features.len()];
        for last_rows in
            last_rows.chunks(MOST_VALUES.div_ceil(window.length * schema.columns.len()))
        {
            let samples = last_rows.iter().flat_map(|&last| self.samples(last, window.length));
            let starts = Vec::from_iter((0..last_rows.len()).map(|place| place * window.length));
            let measured = windows::measure(schema, window, samples.collect(), &starts);
            columns.iter_mut().zip(measured).for_each(|(column, more)| column.extend(more));
        }
        columns
    }
}
