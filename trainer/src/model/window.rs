//! How a model cuts a log into windows, and the plan that measures their shape features.

use indexmap::IndexSet;
use infer::tools::{FEATURE_SIZE, FeaturePlan, SIGNAL_SIZE, TriggerRecord};

use super::{Column, Feature, Measure, Signal};

/// A column of time stamps.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct TimeColumn {
    /// Its name.
    pub name: String,
    /// Its place in the table, from 0.
    pub position: usize,
    /// The seconds in its unit, if it is not just a count of samples.
    pub unit: Option<f64>,
}

/// How a log is cut into windows, and what is measured in each.
#[derive(Clone, Debug, PartialEq)]
pub struct Windowing {
    /// Samples in a window.
    pub length: usize,
    /// Samples from one window to the next.
    pub hop: usize,
    /// How many of the latest predictions vote.
    pub vote: u8,
    /// The column that tells recordings apart.
    pub group: Option<Column>,
    /// The names of further columns at whose changes a window ends, such as a subject's recordings.
    pub other_groups: Vec<String>,
    /// Samples a second in the training data, if that is known.
    pub rate: Option<f32>,
    /// The column that says when each sample was taken.
    pub time: Option<TimeColumn>,
    /// The trees' inputs. Those of a model are all basic, or all shape features in their signals' order.
    pub features: Vec<Feature>,
    /// The signals that a relative feature is compared with.
    pub peers: Vec<Signal>,
    /// In a model of events, when to answer. The hop then means nothing.
    pub(crate) trigger: Option<TriggerRecord>,
}

impl Windowing {
    /// In a model of events: the samples from an event's start to its answer, and the quiet ones that end it.
    pub fn event_timing(&self) -> Option<[usize; 2]> {
        self.trigger.map(|record| [record.settings.delay, record.settings.quiet].map(usize::from))
    }

    /// In a model of events, the class that a stream stays silent for.
    pub fn background(&self) -> Option<usize> {
        self.trigger.map(|record| record.background.into())
    }

    /// The channels that the trigger watches, each as a signal.
    pub(crate) fn watched(&self) -> impl Iterator<Item = Signal> {
        const NONE: u8 = infer::window::Feature::NONE;
        let channels = self.trigger.into_iter().flat_map(|record| record.channels);
        let signal = |(channel, exponent)| Signal {
            channels: [channel, NONE, NONE],
            exponent,
            is_wide: true,
        };
        channels.filter(|&(channel, _)| channel != NONE).map(signal)
    }

    /// The channels whose change starts an event.
    pub fn watched_channels(&self) -> impl Iterator<Item = usize> {
        self.watched().flat_map(Signal::channels)
    }

    /// The file's section for events; empty if there are none.
    pub(crate) fn trigger_section(&self) -> Vec<u8> {
        let Some(TriggerRecord { settings, background, channels }) = self.trigger else {
            return Vec::new();
        };
        let mut bytes = Vec::from(settings.threshold.to_le_bytes());
        bytes.extend([settings.delay, settings.quiet].into_iter().flat_map(u16::to_le_bytes));
        bytes.push(settings.shift);
        bytes.extend(background.to_le_bytes());
        bytes
            .extend(channels.into_iter().flat_map(|(channel, exponent)| [channel, exponent as u8]));
        bytes
    }

    pub(crate) fn basic_features(&self) -> impl Iterator<Item = infer::window::Feature> {
        self.features.iter().filter_map(|feature| match *feature {
            Feature::Basic(feature) => Some(feature),
            Feature::Shape(..) => None,
        })
    }

    pub(crate) fn shape_features(&self) -> impl Iterator<Item = (Signal, Measure)> + Clone {
        self.features.iter().filter_map(|feature| match *feature {
            Feature::Basic(_) => None,
            Feature::Shape(signal, measure) => Some((signal, measure)),
        })
    }

    /// A bit for each measure of the shape features.
    pub(crate) fn used_measures(&self) -> u32 {
        self.shape_features().fold(0, |used, (_, measure)| used | measure.bit())
    }

    /// The peers, if a feature needs them.
    pub(crate) fn used_peers(&self) -> &[Signal] {
        let is_needed = self.shape_features().any(|(_, measure)| measure.is_relative());
        if is_needed { &self.peers } else { &[] }
    }

    /// The signals of the shape features, in the order of their numbers.
    pub(crate) fn plan_signals(&self) -> IndexSet<Signal> {
        let own = self.shape_features().map(|(signal, _)| signal);
        let others = self.shape_features().filter_map(|(_, measure)| measure.other_signal());
        self.used_peers().iter().copied().chain(own).chain(others).collect()
    }

    /// The file's section of shape features; empty if there are none.
    pub(crate) fn plan(&self) -> Vec<u8> {
        let signals = self.plan_signals();
        if signals.is_empty() {
            return Vec::new();
        }
        let number = |signal| signals.get_index_of(&signal).unwrap_or(0) as u8;
        let mut plan = vec![signals.len() as u8, self.used_peers().len() as u8];
        plan.extend(signals.iter().flat_map(|signal| signal.record()));
        for (signal, measure) in self.shape_features() {
            plan.push(number(signal));
            plan.extend(measure.record(number));
        }
        plan
    }

    /// Takes the features and the peers of a plan that `infer` has checked.
    pub(crate) fn read_plan(&mut self, plan: FeaturePlan) {
        let records = plan.signals.as_chunks::<SIGNAL_SIZE>().0;
        let signals = Vec::from_iter(records.iter().copied().map(Signal::from_record));
        let signal = |number: u8| signals[usize::from(number)];
        let feature = |&[own, ref measure @ ..]: &[u8; FEATURE_SIZE]| {
            Feature::Shape(signal(own), Measure::from_record(*measure, signal))
        };
        self.features = plan.features.as_chunks().0.iter().map(feature).collect();
        self.peers = signals[..plan.peers.into()].to_vec();
    }
}
