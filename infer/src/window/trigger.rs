//! Tells when an event has started, when to answer for it, and when it is over.
//!
//! The *envelope* is how far a few channels lately lie from their running means. An event starts when it
//! passes the *bar*, which then moves up to twice the envelope. So the event starts anew each time that it
//! doubles, and the last start lies at the same place in a quiet event as in a loud one.

/// The most channels that a trigger watches.
pub const TRIGGER_CHANNELS: usize = 4;
/// The bytes of a model's trigger.
pub const TRIGGER_SIZE: usize = 11 + 2 * TRIGGER_CHANNELS;

/// What was learned about a model's events.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TriggerSettings {
    /// The least envelope that starts an event.
    pub threshold: u32,
    /// Samples from an event's start to its answer.
    pub delay: u16,
    /// It is over after so many quiet samples in a row.
    pub quiet: u16,
    /// The means and the envelope follow the last `2^shift` samples.
    pub shift: u8,
}

/// A model's section for events.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TriggerRecord {
    /// When it answers.
    pub settings: TriggerSettings,
    /// The class that is no event, or 65,535.
    pub background: u16,
    /// Each watched channel, or 255, and the power of two that makes it a level.
    pub channels: [(u8, i8); TRIGGER_CHANNELS],
}

impl TriggerRecord {
    /// `None` unless the section has the right size.
    #[inline(always)]
    pub fn of(section: &[u8]) -> Option<Self> {
        let bytes: &[u8; TRIGGER_SIZE] = section.try_into().ok()?;
        let short = |at: usize| u16::from_le_bytes([bytes[at], bytes[at + 1]]);
        let channel = |at: usize| (bytes[at], bytes[at + 1] as i8);
        Some(Self {
            settings: TriggerSettings {
                threshold: u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
                delay: short(4),
                quiet: short(6),
                shift: bytes[8],
            },
            background: short(9),
            channels: [channel(11), channel(13), channel(15), channel(17)],
        })
    }
}

/// What a trigger keeps between samples.
#[derive(Clone, Debug)]
#[repr(C)]
pub struct Trigger<const CHANNELS: usize> {
    /// It is 0 only before the first sample.
    bar: u32,
    envelope: u32,
    /// Samples until the answer; 0 if none is due.
    wait: u16,
    /// Quiet samples that must still pass before the event is over.
    hold: u16,
    means: [i32; CHANNELS],
}

impl<const CHANNELS: usize> Trigger<CHANNELS> {
    /// Before the first sample.
    #[allow(clippy::new_without_default)]
    pub const fn new() -> Self {
        Self { bar: 0, envelope: 0, wait: 0, hold: 0, means: [0; CHANNELS] }
    }

    /// Forgets every sample.
    pub fn reset(&mut self) {
        self.bar = 0;
        self.envelope = 0;
        self.wait = 0;
        self.hold = 0;
    }

    /// Whether it has seen no sample.
    #[inline(always)]
    pub fn is_new(&self) -> bool {
        self.bar == 0
    }

    /// Whether an event has started, and has not been answered.
    pub fn is_waiting(&self) -> bool {
        self.wait > 0
    }

    /// How active the channels are.
    pub fn envelope(&self) -> u32 {
        self.envelope
    }

    /// Adds a sample's levels, which have 30 bits. It says whether an event is to be answered now.
    #[inline(always)]
    pub fn push(&mut self, levels: &[i32; CHANNELS], settings: TriggerSettings) -> bool {
        let shift = settings.shift & 15;
        let threshold = settings.threshold | 1;
        let mut envelope = self.envelope - (self.envelope >> shift);
        let mut channel = 0;
        while channel < CHANNELS {
            let level = levels[channel] >> 3;
            let mean = if self.is_new() { level } else { self.means[channel] };
            let change = level.wrapping_sub(mean);
            self.means[channel] = mean.wrapping_add(change >> shift);
            envelope = envelope.wrapping_add(change.unsigned_abs() >> shift);
            channel += 1;
        }
        self.envelope = envelope;
        if self.is_new() {
            self.bar = threshold;
        }
        if envelope > self.bar {
            self.bar = envelope << 1;
            self.wait = settings.delay;
            self.hold = settings.quiet;
        } else if self.wait > 0 || self.hold > 0 {
            let is_quiet = envelope <= threshold || envelope <= self.bar >> 3;
            self.hold = if is_quiet { self.hold.saturating_sub(1) } else { settings.quiet };
            if self.wait > 0 {
                self.wait -= 1;
                return self.wait == 0;
            }
        } else if envelope <= threshold {
            self.bar = threshold;
        } else if envelope << 2 < self.bar {
            // The bar follows the envelope down, but keeps clear of what is left of it.
            self.bar = envelope << 2;
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SETTINGS: TriggerSettings =
        TriggerSettings { threshold: 100, delay: 10, quiet: 12, shift: 1 };

    /// The first few samples at which it answers. The signal swings by `size` round a large level.
    fn answers(size: impl Fn(i32) -> i32) -> [Option<i32>; 3] {
        let mut trigger = Trigger::new();
        let level = |time: i32| 1_000_000 + 8 * size(time) * (time % 2 * 2 - 1);
        let mut times = (0..300).filter(|&time| trigger.push(&[level(time)], SETTINGS));
        [times.next(), times.next(), times.next()]
    }

    #[test]
    fn an_event_is_answered_once_however_loud_or_long_it_is() {
        for (size, end) in [(300, 40), (30_000, 40), (300, 250)] {
            let answers = answers(|time| if (20..end).contains(&time) { size } else { 10 });
            assert!(matches!(answers, [Some(30..=32), None, None]), "{answers:?}");
        }
        assert_eq!(answers(|_| 40), [None; 3]);
    }

    #[test]
    fn a_short_lull_is_part_of_the_event_and_a_long_one_ends_it() {
        let twice = |second: i32| {
            answers(|time| {
                3000 * i32::from(
                    (20..40).contains(&time) || time / 20 == second / 20 && time >= second,
                )
            })
        };
        assert!(matches!(twice(50), [Some(_), None, None]));
        assert!(matches!(twice(100), [Some(_), Some(110..=112), None]));
    }

    #[test]
    fn noise_just_below_the_threshold_hides_no_event() {
        let answers = answers(|time| if time % 100 / 20 == 2 { 180 } else { 60 });
        assert!(answers.iter().all(Option::is_some), "{answers:?}");
    }

    #[test]
    fn steady_noise_above_the_threshold_hides_no_louder_event() {
        let answers = answers(|time| if (150..170).contains(&time) { 5000 } else { 400 });
        assert!(matches!(answers, [Some(..20), Some(160..=162), None]), "{answers:?}");
    }
}
