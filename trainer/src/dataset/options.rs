//! What the user can say about a table's columns.

use infer::InputType;

use super::{Purpose, bind};
use crate::model::{FeatureSet, InputScale, Schema, Task};
use crate::support::error::{Result, error};
use crate::table::{Expected, Labels, ReadOptions};

/// How rows are dealt out for validation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SplitBy {
    /// Shuffled, with each class spread evenly.
    Random,
    /// In whole stretches of time, taken from every class.
    Time,
}

/// How to cut a log into windows.
#[derive(Clone, Debug, Default)]
pub struct WindowOptions {
    /// Samples in a window.
    pub length: usize,
    /// Seconds in a window, in place of `length`. It needs the rate.
    pub duration: Option<f64>,
    /// In place of both: the shortest window that is worth trying, for
    /// [`choose_window`](crate::choose_window) to start from.
    pub is_automatic: bool,
    /// Samples from one window to the next; by default, half a window.
    pub hop: Option<usize>,
    /// The same in seconds.
    pub hop_duration: Option<f64>,
    /// The features that a model may use; by default, the set that validation finds worth its cost.
    pub feature_set: Option<FeatureSet>,
    /// Sets of two or three channels whose magnitude is a further signal. Three axes of one sensor
    /// need not be listed.
    pub magnitudes: Vec<Vec<String>>,
    /// How many of the latest predictions vote; by default, 1.
    pub vote: Option<u8>,
    /// Samples a second; by default, what the files or their time stamps say.
    pub rate: Option<f32>,
    /// Takes each recording as one event, and answers once for each. With `is_automatic`, the length is
    /// learned from the events, and needs no `choose_window`.
    pub events: bool,
    /// The class that is no event.
    pub background: Option<String>,
}

/// How to read a table, and what its columns are for. A column is a name, or a number from 1.
#[derive(Clone, Debug, Default)]
pub struct DataOptions {
    /// How to read the files.
    pub read: ReadOptions,
    /// What to predict; by default a column named class, label or target, else the last.
    pub target: Option<String>,
    /// The inputs; by default all columns but identifiers, dates and free text.
    pub features: Vec<String>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// Columns whose numbers are categories.
    pub categorical: Vec<String>,
    /// By default text, or at most 20 whole numbers, is classified.
    pub task: Option<Task>,
    /// Learn what is normal, in place of classes. Unless `target` or `normal` is given, all rows are normal.
    pub anomalies: bool,
    /// The labels of the normal rows. The others only score an anomaly detector.
    pub normal: Vec<String>,
    /// How much a row of each of these classes counts in learning. One of any other class counts 1.
    pub class_weights: Vec<(String, f32)>,
    /// How much each of the table's rows counts in learning. A window counts as its last sample does.
    pub sample_weights: Option<Vec<f64>>,
    /// The type that firmware passes in.
    pub input: InputType,
    /// What the files' numbers are multiplied by, to give those that firmware passes in. A model
    /// remembers them.
    pub scales: Vec<InputScale>,
    /// A column whose values each stay on one side of every validation split.
    pub group: Option<String>,
    /// The column that says when each row was taken. It is no input.
    pub time: Option<String>,
    /// How to split for validation; by default, as the columns suggest.
    pub split: Option<SplitBy>,
    /// Learn from windows, not rows.
    pub window: Option<WindowOptions>,
    /// Start the windows anew at each change of label, for a log of separate runs laid end to end.
    pub split_at_labels: bool,
    /// An earlier model's inputs, categories, classes and window, which are kept.
    /// [`Compiled::keep_interface`](crate::Compiled::keep_interface) sets it.
    pub like: Option<Schema>,
}

impl DataOptions {
    /// Whether [`choose_window`](crate::choose_window) is still to choose the window's length.
    pub fn leaves_window_open(&self) -> bool {
        self.like.is_none() && self.window.as_ref().is_some_and(|it| it.is_automatic && !it.events)
    }

    pub(super) fn check_split_at_labels(&self, has_windows: bool) -> Result<()> {
        if self.split_at_labels && !has_windows {
            return Err(
                error!(Usage, [SplitAtLabels] " says where windows end, so it needs a model with " [Window]),
            );
        }
        Ok(())
    }

    /// What these options say about the table before it is read.
    pub(super) fn expected(&self) -> Expected {
        let named = self
            .target
            .iter()
            .chain(&self.features)
            .chain(&self.ignore)
            .chain(&self.categorical)
            .chain(&self.group)
            .chain(&self.time);
        Expected {
            target: self.target.clone(),
            names: named.filter(|name| name.parse::<usize>().is_err()).cloned().collect(),
            as_written: [&self.ignore[..], &self.categorical].concat(),
            wants: if self.takes_all_as_normal() { Labels::Absent } else { Labels::ToLearn },
            needs_classes: !self.normal.is_empty()
                || self.window.as_ref().is_some_and(|it| it.events),
            ..Expected::default()
        }
    }

    /// The same, with what an earlier model says too.
    pub(super) fn expected_to_learn(&self) -> Expected {
        let own = self.expected();
        match &self.like {
            Some(earlier) => {
                Expected { wants: own.wants, ..bind::expected(earlier, self, Purpose::Score) }
            }
            None => own,
        }
    }
}
