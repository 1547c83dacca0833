//! Finds the windows in a log, just as a stream on the device would.

use super::labels::Spellings;
use super::timing::Timing;
use super::{Dataset, Span};
use crate::model::Windowing;
use crate::model::key::MISSING;
use crate::support::names::canonical;
use crate::support::remark::Remark;
use crate::table::Table;

/// The rows before which a log is not continuous. A row past the last stands for the next to come.
#[derive(Default)]
pub(super) struct Seams {
    /// The first row of each recording.
    recordings: Vec<usize>,
    /// Rows of one recording that follow lost samples.
    gaps: Vec<usize>,
}

impl Seams {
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
    /// The last cell of each column that tells recordings apart.
    groups: Vec<String>,
    /// The last time stamps.
    pub times: Vec<f64>,
}

impl Cutter {
    /// `groups` are the columns that tell recordings apart.
    pub fn seams(&mut self, table: &Table, groups: &[usize], timing: &Timing) -> Seams {
        let mut recordings = table.breaks.clone();
        self.groups.resize(groups.len(), String::new());
        for (&index, last) in groups.iter().zip(&mut self.groups).filter(|_| table.rows > 0) {
            let column = &table.columns[index];
            let group = Spellings::of(column).groups();
            let name = |row| canonical(&column.spelling(column.get(row)));
            recordings.extend((name(0) != *last).then_some(0));
            recordings.extend((1..table.rows).filter(|&row| group[row] != group[row - 1]));
            *last = name(table.rows - 1);
        }
        let mut gaps: Vec<usize> = table.lost_rows().chain(timing.jumps.iter().copied()).collect();
        recordings.sort_unstable();
        gaps.sort_unstable();
        Seams { recordings, gaps }
    }

    pub fn cut(&mut self, log: &Dataset, window: &Windowing, seams: &Seams) -> Cut {
        let channels = log.columns.len();
        let mut cut = Cut { samples: std::mem::take(&mut self.samples), ..Cut::default() };
        let mut recording = 0;
        for row in 0..log.rows() {
            let new_recording = seams.recordings.binary_search(&row).is_ok();
            let new_class =
                row > 0 && log.target.class(row as u32) != log.target.class(row as u32 - 1);
            recording += u32::from(new_recording && row > 0);
            if new_recording || new_class || seams.gaps.binary_search(&row).is_ok() {
                self.run = 0;
            }
            if self.run == 0 && log.columns.iter().any(|column| column[row] == MISSING) {
                continue;
            }
            for column in &log.columns {
                let last = || cut.samples[cut.samples.len() - channels];
                cut.samples.push(if column[row] == MISSING { last() } else { column[row] });
            }
            self.run += 1;
            let ends_window = self
                .run
                .checked_sub(window.length)
                .is_some_and(|past| past.is_multiple_of(window.hop));
            if ends_window && log.target.is_known(row) {
                let last = self.rows + row + log.lost_rows.partition_point(|&lost| lost <= row);
                cut.starts.push(cut.samples.len() / channels - window.length);
                cut.last_rows.push(row);
                cut.recordings.push(recording);
                cut.spans.push(Span {
                    first: last + 1 - window.length,
                    last,
                    fresh: self.run == window.length,
                });
            }
        }
        if seams.gaps.last() == Some(&log.rows()) {
            self.run = 0;
        }
        self.rows += log.rows() + log.lost_rows.len();
        self.samples =
            cut.samples[cut.samples.len().saturating_sub(window.length * channels)..].to_vec();
        cut
    }
}
