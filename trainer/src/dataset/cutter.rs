//! Finds the windows in a log, just as a stream on the device would.

use std::collections::BTreeSet;
use std::ops::Range;

use infer::tools::TriggerRecord;

use super::events::listener::{Listener, window_at};
use super::labels::Spellings;
use super::timing::Timing;
use super::{Dataset, Span};
use crate::model::Windowing;
use crate::model::key::MISSING;
use crate::support::names::canonical;
use crate::support::remark::Remark;
use crate::table::Table;

/// The rows before which a log is not continuous. A row past the last stands for the next to come.
#[derive(Debug, Default)]
pub(super) struct Seams {
    /// The first row of each recording.
    recordings: Vec<usize>,
    /// Rows of one recording that follow lost samples, or start another run of it.
    gaps: Vec<usize>,
}

impl Seams {
    /// The unbroken stretches of so many rows.
    pub fn stretches(&self, rows: usize) -> Vec<Range<usize>> {
        let seams = self.recordings.iter().chain(&self.gaps).copied().filter(|&row| row < rows);
        let ends = Vec::from_iter(BTreeSet::from_iter(seams.chain([0, rows])));
        ends.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }

    fn starts_anew(&self, row: usize) -> bool {
        self.recordings.binary_search(&row).is_ok() || self.gaps.binary_search(&row).is_ok()
    }

    /// Notes that no row follows these.
    pub fn close(&mut self, rows: usize) {
        self.gaps.push(rows);
    }

    /// Counts the jumps in time within recordings.
    pub fn remark_on_jumps(&self, table: &Table, timing: &Timing) -> Option<Remark> {
        let mut jumps =
            timing.jumps.iter().filter(|row| self.recordings.binary_search(row).is_err());
        let first = table.place(*jumps.next()?);
        Some(Remark::TimeJumps { count: 1 + jumps.count(), first })
    }
}

/// The windows of some rows.
#[derive(Default)]
pub(super) struct Cut {
    /// The samples that are kept, one after another, with missing values filled in.
    pub samples: Vec<i32>,
    /// For each window: its first sample among those, its last row, its place in the input, and
    /// its recording.
    pub starts: Vec<usize>,
    pub last_rows: Vec<usize>,
    pub spans: Vec<Span>,
    pub recordings: Vec<u32>,
    /// For each event's window, how long its recording's last sample was held until the answer.
    pub held: Vec<usize>,
    /// The channels with a missing value.
    pub with_gaps: Vec<usize>,
    /// The windows that hold more than one class.
    pub mixed: usize,
    /// The unbroken stretches that are shorter than a window.
    pub too_short: usize,
    /// The samples with a missing value: those that a stream cannot start with, and those that are filled in.
    pub dropped: usize,
    pub filled: usize,
}

/// What carries over from one part of a live log to the next.
#[derive(Default)]
pub(super) struct Cutter {
    /// The last window's worth of samples.
    samples: Vec<i32>,
    /// Samples since the stream last started anew.
    run: usize,
    /// The input's rows so far, with the lines that were left out in place of rows.
    rows: usize,
    /// The last cell of each column whose changes end a window.
    last_cells: foldhash::HashMap<usize, String>,
    /// Whether the windows are to learn from. They then all have a target, and every event has one.
    is_for_learning: bool,
    /// The last time stamps.
    pub times: Vec<f64>,
    listener: Option<Listener>,
    /// The place in the input of the last sample that it has had.
    last_heard: usize,
}

impl Cutter {
    pub fn for_learning() -> Self {
        Self { is_for_learning: true, ..Self::default() }
    }

    /// `groups` are the columns that tell recordings apart, and `labels` one that tells runs apart.
    pub fn seams(
        &mut self,
        table: &Table,
        groups: &[usize],
        labels: Option<usize>,
        timing: &Timing,
    ) -> Seams {
        let mut recordings = table.breaks.clone();
        groups.iter().for_each(|&index| recordings.extend(self.changes(table, index)));
        let mut gaps: Vec<usize> = table.lost_rows().chain(timing.jumps.iter().copied()).collect();
        gaps.extend(labels.into_iter().flat_map(|index| self.changes(table, index)));
        recordings.sort_unstable();
        gaps.sort_unstable();
        Seams { recordings, gaps }
    }

    /// The rows at which a column changes.
    fn changes(&mut self, table: &Table, index: usize) -> Vec<usize> {
        let Some(last_row) = table.rows.checked_sub(1) else { return Vec::new() };
        let column = &table.columns[index];
        let group = Spellings::of(column).groups();
        let name = |row| canonical(&column.spelling(column.get(row)));
        let starts_anew = self.last_cells.insert(index, name(last_row)) != Some(name(0));
        let is_change =
            |&row: &usize| if row == 0 { starts_anew } else { group[row] != group[row - 1] };
        (0..table.rows).filter(is_change).collect()
    }

    /// Adds the window that ends `held` samples after the newest, which is in this `row`.
    fn answer(&self, cut: &mut Cut, [channels, length]: [usize; 2], row: usize, held: usize) {
        cut.starts.push(cut.samples.len() / channels);
        cut.samples.extend(window_at(
            &self.samples,
            channels,
            self.samples.len() / channels - 1 + held,
            length,
        ));
        cut.last_rows.push(row);
        cut.held.push(held);
        let first = self.last_heard + 1 - length.saturating_sub(held).clamp(1, self.run);
        cut.spans.push(Span { first, last: self.last_heard, fresh: true, extra: false });
    }

    /// The windows that a stream of events answers for. A recording's last sample is held until no answer is due.
    fn cut_events(
        &mut self,
        log: &Dataset,
        record: TriggerRecord,
        length: usize,
        seams: &Seams,
    ) -> Cut {
        let channels = log.columns.len();
        let mut listener =
            self.listener.take().unwrap_or_else(|| Listener::new(record, log.schema.input));
        let mut cut = Cut::default();
        for row in 0..=log.rows() {
            if self.run > 0 && seams.starts_anew(row) {
                if let Some(held) = listener.finish(&self.samples[self.samples.len() - channels..])
                {
                    self.answer(&mut cut, [channels, length], row.saturating_sub(1), held);
                }
                self.samples.clear();
                self.run = 0;
            }
            if row == log.rows() {
                break;
            }
            if !Self::add_sample(&mut self.samples, self.run, log, row, &mut cut) {
                continue;
            }
            self.run += 1;
            self.last_heard = self.place(log, row);
            if listener.push(&self.samples[self.samples.len() - channels..]) {
                self.answer(&mut cut, [channels, length], row, 0);
            }
            if self.samples.len() >= 2 * length * channels {
                self.samples.drain(..length * channels);
            }
        }
        self.listener = Some(listener);
        cut
    }

    /// A row's place in the input.
    fn place(&self, log: &Dataset, row: usize) -> usize {
        self.rows + row + log.lost_rows.partition_point(|&lost| lost <= row)
    }

    /// Appends a row to the `samples` of a stream that has had so many, unless it cannot start with it.
    fn add_sample(
        samples: &mut Vec<i32>,
        run: usize,
        log: &Dataset,
        row: usize,
        counts: &mut Cut,
    ) -> bool {
        let has_gap = log.columns.iter().any(|column| column[row] == MISSING);
        if has_gap && run == 0 {
            counts.dropped += 1;
            return false;
        }
        counts.filled += usize::from(has_gap);
        for column in &log.columns {
            let last = || samples[samples.len() - log.columns.len()];
            samples.push(if column[row] == MISSING { last() } else { column[row] });
        }
        true
    }

    pub fn cut(&mut self, log: &Dataset, window: &Windowing, seams: &Seams) -> Cut {
        let mut cut = match window.trigger {
            Some(record) => self.cut_events(log, record, window.length, seams),
            None => self.cut_every_hop(log, window, seams),
        };
        cut.with_gaps =
            (0..log.columns.len()).filter(|&it| log.columns[it].contains(&MISSING)).collect();
        self.rows += log.rows() + log.lost_rows.len();
        cut
    }

    fn cut_every_hop(&mut self, log: &Dataset, window: &Windowing, seams: &Seams) -> Cut {
        let channels = log.columns.len();
        let class = |row: usize| log.target.class(row as u32);
        let mut samples = std::mem::take(&mut self.samples);
        let mut cut = Cut::default();
        let mut recording = 0;
        // The first row of the present run of one class.
        let first_labelled = (0..log.rows()).find(|&row| log.target.is_known(row)).unwrap_or(0);
        let mut event_start = first_labelled;
        for row in 0..log.rows() {
            recording += u32::from(row > 0 && seams.recordings.binary_search(&row).is_ok());
            if seams.starts_anew(row) {
                cut.too_short += usize::from((1..window.length).contains(&self.run));
                self.run = 0;
            }
            if log.target.is_known(row) && class(row) != class(event_start) {
                event_start = row;
            }
            if !Self::add_sample(&mut samples, self.run, log, row, &mut cut) {
                continue;
            }
            self.run += 1;
            let Some(past) = self.run.checked_sub(window.length) else { continue };
            let extra = !past.is_multiple_of(window.hop);
            let ends_unseen_event = || {
                let next = (row + 1..log.rows()).find(|&row| log.target.is_known(row));
                let is_last = next.is_none_or(|next| class(next) != class(row));
                is_last && cut.last_rows.last().is_none_or(|&seen| seen < event_start)
            };
            // A window without a target still votes on the next ones, unless it is to learn from.
            let is_wanted = match self.is_for_learning {
                true => log.target.is_known(row) && (!extra || ends_unseen_event()),
                false => !extra,
            };
            if is_wanted {
                let last = self.place(log, row);
                cut.starts.push(samples.len() / channels - window.length);
                cut.last_rows.push(row);
                cut.recordings.push(recording);
                cut.spans.push(Span {
                    first: last + 1 - window.length,
                    last,
                    fresh: past == 0,
                    extra,
                });
                cut.mixed += usize::from(
                    !extra && event_start > first_labelled && row - event_start + 1 < window.length,
                );
            }
        }
        cut.too_short += usize::from((1..window.length).contains(&self.run));
        if seams.gaps.last() == Some(&log.rows()) {
            self.run = 0;
        }
        self.samples = samples[samples.len().saturating_sub(window.length * channels)..].to_vec();
        Cut { samples, ..cut }
    }
}
