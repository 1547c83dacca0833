//! Learns from a log's events which channels to watch, how loud an event is, and how long it lasts.

use infer::generated::TriggerSettings;
use infer::tools::{TRIGGER_CHANNELS, TriggerRecord};
use infer::window::{Feature, MAX_LENGTH};
use rayon::prelude::*;

use super::Run;
use super::copies::Recordings;
use super::listener::Listener;

/// The envelope follows about this share of an event.
const SMOOTHING: usize = 24;
/// An event lasts while its envelope is above its peak over this.
const EDGE: u32 = 6;
/// The share of the events that a window holds whole.
const COVERED: f64 = 0.9;
/// The threshold lies between the weakest event's peak over these two, unless the noise is higher.
const HEADROOM: [f64; 2] = [16.0, 2.0];
/// A further channel is watched if the weakest events keep this share of their lead over the background.
const WORTH_WATCHING: f64 = 0.7;
/// At most about so many events are looked at.
const MOST_EVENTS: usize = 600;

pub(super) fn quantile(values: impl Iterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    let place = (share * values.len().checked_sub(1)? as f64).round() as usize;
    Some(*values.select_nth_unstable_by(place, f64::total_cmp).1)
}

/// A trigger, and the window that it needs.
#[derive(Clone, Copy)]
pub(super) struct Timing {
    pub record: TriggerRecord,
    pub length: usize,
}

impl Recordings<'_> {
    /// The envelope along a run, and on after it until it has settled.
    pub(super) fn envelope(&self, record: TriggerRecord, run: &Run) -> Vec<u32> {
        let settling = 4 << record.settings.shift;
        let first = run.rows.start.saturating_sub(settling).max(run.recording.start);
        let mut listener = Listener::new(record, self.input());
        let after = |row: usize| {
            listener.push(self.sample(row.min(run.rows.end - 1)));
            listener.trigger.envelope()
        };
        (first..run.rows.end + settling)
            .map(after)
            .collect::<Vec<_>>()
            .split_off(run.rows.start - first)
    }

    /// Each event's peak, and the level that the background seldom passes.
    fn loudness(&self, record: TriggerRecord, events: &[&Run]) -> (Vec<f64>, Option<f64>) {
        let peak = |run: &&Run| self.envelope(record, run).into_iter().max().map_or(0.0, f64::from);
        // The start of a quiet run may hold the end of an event.
        let quiet = |run: &&Run| {
            let envelope = self.envelope(record, run).into_iter().take(run.rows.len());
            envelope.skip(16 << record.settings.shift).map(f64::from).collect::<Vec<_>>()
        };
        let noise: Vec<f64> = self.background.par_iter().flat_map_iter(quiet).collect();
        (events.par_iter().map(peak).collect(), quantile(noise.into_iter(), 0.99))
    }

    /// The channels in which the weakest events stand out most, each scaled so that all count alike.
    fn watched(&self, record: TriggerRecord, events: &[&Run]) -> [(u8, i8); TRIGGER_CHANNELS] {
        let mut none = [(Feature::NONE, 0); TRIGGER_CHANNELS];
        let of_channel = |channel: usize| {
            // The largest sample gets 27 of a level's 29 bits.
            let exponent = (27 - libm::frexp(self.largest(channel)).1).clamp(-120, 100);
            let mut channels = none;
            channels[0] = (channel as u8, exponent as i8);
            let (peaks, noise) = self.loudness(TriggerRecord { channels, ..record }, events);
            let usual = quantile(peaks.iter().copied(), 0.75).unwrap_or(0.0).max(1.0);
            let peaks = Vec::from_iter(peaks.iter().map(|peak| peak / usual));
            // Even a channel that is still between events is taken to have a little noise.
            (channel, exponent, usual, peaks, noise.unwrap_or(0.0) / usual + 0.02)
        };
        let mut left = Vec::from_iter((0..self.channels).map(of_channel));
        let mut chosen = Vec::new();
        let mut peaks = vec![0.0; events.len()];
        let mut noise = 0.0;
        let mut best = 0.0;
        while chosen.len() < TRIGGER_CHANNELS {
            let lead = |place: usize| {
                let (.., more, more_noise) = &left[place];
                let sums = peaks.iter().zip(more).map(|(a, b)| a + b);
                quantile(sums, 0.05).unwrap_or(0.0) / (noise + more_noise)
            };
            let leads = (0..left.len()).map(|place| (place, lead(place)));
            let Some((place, lead)) =
                leads.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|it| it.1 >= WORTH_WATCHING * best)
            else {
                break;
            };
            let (channel, exponent, usual, more, more_noise) = left.remove(place);
            peaks.iter_mut().zip(more).for_each(|(peak, more)| *peak += more);
            noise += more_noise;
            best = lead.max(best);
            chosen.push((channel, exponent, usual));
        }
        let least = chosen.iter().map(|it| it.2).fold(f64::MAX, f64::min);
        for (watched, (channel, exponent, usual)) in none.iter_mut().zip(chosen) {
            let exponent = exponent - libm::log2(usual / least).round() as i32;
            *watched = (channel as u8, exponent.max(-120) as i8);
        }
        none
    }

    /// The samples that nearly every event has before its last start, and after it.
    fn extent(&self, record: TriggerRecord, events: &[&Run]) -> [usize; 2] {
        let of_event = |run: &&Run| {
            let envelope = self.envelope(record, run);
            let peak = envelope.iter().copied().max().unwrap_or(0);
            let first_above = |level: u32| envelope.iter().position(|&it| it >= level).unwrap_or(0);
            let last = envelope.iter().rposition(|&it| it >= peak / EDGE).unwrap_or(0);
            // The last start lies between half the peak and the peak.
            let start = first_above(peak - peak / 3);
            [start - first_above(peak / EDGE), last - start]
        };
        let extents: Vec<[usize; 2]> = events.par_iter().map(of_event).collect();
        let lag = 2 << record.settings.shift;
        [0, 1].map(|side| {
            quantile(extents.iter().map(|it| it[side] as f64), COVERED).unwrap_or(0.0) as usize
                + lag
        })
    }

    /// The shortest hold-off after which hardly more events are answered twice than after the longest.
    fn hold_off(&self, timing: Timing, events: &[&Run]) -> u16 {
        let streams: Vec<_> =
            events.par_iter().map(|run| self.in_context(run, timing.length)).collect();
        let repeats = |quiet: usize| {
            let mut record = timing.record;
            record.settings.quiet = quiet as u16;
            let of_stream = |stream: &Vec<i32>| {
                Listener::new(record, self.input()).answers(stream, self.channels).len()
            };
            (quiet as u16, streams.par_iter().map(of_stream).sum::<usize>())
        };
        let tried = [2, 3, 4].map(|eighths| repeats(timing.length * eighths / 8));
        let [.., (longest, fewest)] = tried;
        tried
            .into_iter()
            .find(|&(_, answers)| answers <= fewest + events.len() / 50)
            .map_or(longest, |it| it.0)
    }

    /// With a `length` if the user gave one. `None` if the events show no change at all.
    pub(super) fn timing(&self, length: Option<usize>, background: usize) -> Option<Timing> {
        let step = self.events.len().div_ceil(MOST_EVENTS);
        let events = Vec::from_iter(self.events.iter().copied().step_by(step));
        let mut record = TriggerRecord {
            settings: TriggerSettings { threshold: u32::MAX, delay: 1, quiet: 0, shift: 0 },
            background: background as u16,
            channels: [(Feature::NONE, 0); TRIGGER_CHANNELS],
        };
        // A recording may be much longer than its event, so the second round goes by the first one's extent.
        let mut extent =
            [0, quantile(events.iter().map(|run| run.rows.len() as f64), 0.5)? as usize];
        for _ in 0..2 {
            record.settings.shift =
                ((extent[0] + extent[1]) / SMOOTHING).clamp(2, 512).ilog2() as u8;
            record.channels = self.watched(record, &events);
            extent = self.extent(record, &events);
        }
        let (peaks, noise) = self.loudness(record, &events);
        let weakest = quantile(peaks.into_iter().filter(|&peak| peak > 0.0), 0.02)?;
        let noise = noise.unwrap_or(0.0).min(weakest);
        // Below the noise, no event would ever be over.
        let most = noise.max(weakest / HEADROOM[1]);
        record.settings.threshold =
            (weakest * noise).sqrt().clamp(weakest / HEADROOM[0], most) as u32;

        let whole = extent[0] + extent[1];
        let length = length.unwrap_or(whole.next_multiple_of(16).min(MAX_LENGTH));
        record.settings.delay = (length * extent[1] / whole).max(1) as u16;
        record.settings.quiet = self.hold_off(Timing { record, length }, &events);
        Some(Timing { record, length })
    }
}
