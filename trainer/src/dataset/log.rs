//! A log's samples, which can be cut into windows of any length.

use std::sync::Arc;

use infer::window::{MAX_BASIC_LENGTH, MAX_LENGTH, MAX_VOTE};

use super::cutter::{Cutter, Seams};
use super::origins::Origins;
use super::scaling::Amplitudes;
use super::source::Source;
use super::subjects::Subjects;
use super::{Dataset, WindowOptions, magnitudes, pool};
use crate::model::{Column, Feature, FeatureSet, Task, TimeColumn, Windowing};
use crate::support::error::{Result, error};
use crate::support::limits;
use crate::support::message::{Message, message};
use crate::support::remark::Remark;
use crate::support::text::{counted, grouped, hertz};
use crate::table::Table;

const MAX_HOP: usize = 1 << 24;
/// An automatic window starts at this length, or at the first doubling that gives no more windows than this.
const SHORTEST: usize = 8;
const MOST_WINDOWS: usize = 50_000;

/// What a log's files, groups and time stamps say.
#[derive(Debug)]
pub(super) struct Outline {
    pub seams: Seams,
    /// Whether some file has its newest sample first.
    pub runs_backward: bool,
    pub rate: Option<f32>,
    pub time: Option<TimeColumn>,
    pub group: Option<Column>,
    pub other_groups: Vec<String>,
    pub subjects: Subjects,
}

/// What the user has left to [`choose_window`](crate::choose_window), or fixed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Given {
    pub hop: Option<usize>,
    pub vote: Option<u8>,
    pub feature_set: Option<FeatureSet>,
    pub events: bool,
}

#[derive(Debug)]
pub(crate) struct Log {
    /// A row for each sample.
    pub(super) samples: Arc<Dataset>,
    pub(super) outline: Outline,
    pub(super) origins: Origins,
    /// The channels of each signal: every one alone, and then those of each magnitude.
    signals: Vec<Vec<usize>>,
    amplitudes: Amplitudes,
    length: usize,
    pub given: Given,
}

/// The samples in so many seconds.
fn samples_in(seconds: f64, rate: Option<f32>, setting: Message) -> Result<usize> {
    let rate = rate.ok_or_else(|| {
        error!(Data,
            (setting) " is given as a time, but nothing says how fast the log was sampled; pass " [Rate]
            ", or give a count of samples"
        )
    })?;
    Ok((seconds * f64::from(rate)).round() as usize)
}

/// Refuses options that do not go with events, or that need them.
fn check_events(options: &WindowOptions, samples: &Dataset) -> Result<()> {
    let has_hop = options.hop.is_some() || options.hop_duration.is_some();
    Err(if !options.events {
        if options.background.is_none() {
            return Ok(());
        }
        error!(Usage, [Background] " names the class that is no event, so it needs " [Events])
    } else if samples.task() != Task::Classify || samples.schema.detects_anomalies() {
        error!(Usage, [Events] " answers with each event's class, so it needs " [Task = "classify"])
    } else if has_hop || options.vote.is_some() {
        error!(Usage, [Events] " answers once for each event; leave out " [Hop] " and " [Vote])
    } else if options.feature_set.is_some_and(FeatureSet::is_basic) {
        error!(Usage, [Events] " measures shape features; pass " [FeatureSet = "shape"] " or spectral")
    } else {
        return Ok(());
    })
}

impl Log {
    /// Checks the options.
    pub(super) fn new(
        samples: Dataset,
        outline: Outline,
        origins: Origins,
        options: &WindowOptions,
        table: &Table,
    ) -> Result<Arc<Self>> {
        if options.rate.is_some_and(|rate| !(rate > 0.0 && rate.is_finite())) {
            return Err(error!(Usage, [Rate] " takes the samples a second, which must be above 0"));
        }
        let length = match options.duration {
            _ if options.is_automatic => {
                (2 * samples.rows() / MOST_WINDOWS).next_power_of_two().clamp(SHORTEST, 256)
            }
            Some(seconds) => samples_in(seconds, outline.rate, message!([Window]))?,
            None => options.length,
        };
        let hop = options.hop_duration.map(|it| samples_in(it, outline.rate, message!([Hop])));
        let hop = hop.transpose()?.or(options.hop);
        check_events(options, &samples)?;
        let feature_set = options.feature_set;
        let given = Given { hop, vote: options.vote, feature_set, events: options.events };
        if !(2..=given.longest()).contains(&length) || !(1..=MAX_HOP).contains(&hop.unwrap_or(1)) {
            let timed =
                outline.rate.filter(|_| options.duration.or(options.hop_duration).is_some());
            let counts = timed.map(|rate| {
                let hop = hop.map_or(String::new(), |hop| format!(" and {}", grouped(hop)));
                message!(
                    "; at {}, yours come to {}{hop}",
                    hertz(rate.into()),
                    counted(length, "sample")
                )
            });
            return Err(error!(Usage,
                [Window] " takes 2 to " (given.longest().to_string()) " samples, and " [Hop] " 1 to {MAX_HOP}" (counts)
            ));
        }
        let vote = options.vote.unwrap_or(1);
        if !(1..=MAX_VOTE).contains(&vote.into()) || vote > 1 && samples.task() != Task::Classify {
            return Err(
                error!(Usage, [Vote] " takes 1 to {MAX_VOTE}, and only classes can be voted on"),
            );
        }
        limits::CHANNELS.check(samples.columns.len())?;
        let signals = magnitudes::signals(&samples.schema.columns, options, table)?;
        let amplitudes = Amplitudes::of(&samples);
        Ok(Arc::new(Self {
            samples: Arc::new(samples),
            outline,
            origins,
            signals,
            amplitudes,
            length,
            given,
        }))
    }

    pub fn samples(&self) -> usize {
        self.samples.rows()
    }

    pub(super) fn windows_as_given(self: Arc<Self>, options: &WindowOptions) -> Result<Dataset> {
        if options.events {
            let length = (!options.is_automatic).then_some(self.length);
            return self.events(length, options.background.as_deref());
        }
        self.windows(self.length, self.given.hop.unwrap_or(self.length / 2))
    }

    /// A window with every feature that a model may choose, if about so many of them are to be measured.
    pub(super) fn windowing(
        &self,
        length: usize,
        hop: usize,
        count: usize,
    ) -> (Windowing, Option<Remark>) {
        let Outline { runs_backward, rate, time, group, other_groups, .. } = &self.outline;
        let mut window = Windowing {
            length,
            hop,
            vote: self.given.vote.unwrap_or(1),
            group: group.clone(),
            other_groups: other_groups.clone(),
            rate: *rate,
            time: time.clone(),
            features: Vec::new(),
            peers: Vec::new(),
            trigger: None,
        };
        let set = self.given.feature_set;
        let mut remark = None;
        if length <= MAX_BASIC_LENGTH && set.is_none_or(FeatureSet::is_basic) && !self.given.events
        {
            let features;
            (features, remark) = self.amplitudes.basic_features(&self.samples, &self.signals);
            window.features.extend(features.into_iter().map(Feature::Basic));
        }
        if !set.is_some_and(FeatureSet::is_basic) {
            let signals = self.amplitudes.shape_signals(&self.samples, &self.signals, length);
            pool::add_shape_features(&mut window, &signals, count);
        }
        window.features.retain(|feature| set.is_none_or(|set| set.contains(feature)));
        // Backward, a window's first part would be the device's last.
        window.features.retain(|feature| !(*runs_backward && feature.is_of_a_part()));
        (window, remark)
    }

    /// Windows to learn from, with every feature that a model may choose.
    pub fn windows(self: &Arc<Self>, length: usize, hop: usize) -> Result<Dataset> {
        let mut data = Dataset::clone(&self.samples);
        let (window, remark) = self.windowing(length, hop, data.rows() / hop);
        data.remarks.extend(remark);
        data.schema.window = Some(window);
        let cut = data.cut_windows(&mut Cutter::for_learning(), &self.outline.seams)?;
        data.count_windows(self.samples(), &cut)?;
        data.check_every_class_has_a_window()?;
        self.origins.relate(&mut data, &cut.last_rows, Some(cut.recordings));
        data.subjects = self.outline.subjects.select(&cut.last_rows);
        let samples = self.samples.clone();
        data.source =
            Some(Source { log: self.clone(), samples, last_rows: cut.last_rows, choice: None });
        Ok(data)
    }
}

impl Given {
    /// The most samples in a window.
    pub fn longest(self) -> usize {
        if self.feature_set.is_some_and(FeatureSet::is_basic) {
            MAX_BASIC_LENGTH
        } else {
            MAX_LENGTH
        }
    }
}
