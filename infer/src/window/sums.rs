//! Keeps running sums in place of samples: one set for each window that has started and not ended.

/// `OPEN` is the window's length over the hop, rounded up. Each set has `WORDS` words.
#[derive(Debug)]
#[repr(C)]
pub struct RunningSums<const WORDS: usize, const OPEN: usize> {
    /// Samples since the newest window started, up to the hop.
    phase: u32,
    /// The set of the oldest window, which the next one takes over.
    oldest: u16,
    /// How many windows have started, up to `OPEN`.
    started: u16,
    sets: [[i32; WORDS]; OPEN],
}

impl<const WORDS: usize, const OPEN: usize> RunningSums<WORDS, OPEN> {
    /// Before the first sample.
    #[allow(clippy::new_without_default)]
    pub const fn new() -> Self {
        Self { phase: 0, oldest: 0, started: 0, sets: [[0; WORDS]; OPEN] }
    }

    /// Forgets every sample.
    pub fn reset(&mut self) {
        self.phase = 0;
        self.started = 0;
    }

    /// Takes one sample: calls `start` if a window starts with it, and `add` for every set. Gives the
    /// set of the window that it ends, if any.
    #[inline(always)]
    pub fn push(
        &mut self,
        length: u32,
        hop: u32,
        start: impl FnOnce(&mut [i32; WORDS]),
        add: impl Fn(&mut [i32; WORDS]),
    ) -> Option<&[i32; WORDS]> {
        let mut phase = self.phase;
        if phase == 0 {
            start(self.sets.get_mut(usize::from(self.oldest))?);
            self.oldest = if usize::from(self.oldest) + 1 < OPEN { self.oldest + 1 } else { 0 };
            self.started += u16::from(usize::from(self.started) < OPEN);
        }
        phase += 1;
        self.phase = if phase == hop { 0 } else { phase };
        let mut sets = self.sets.as_mut_slice();
        while let [set, rest @ ..] = sets {
            add(set);
            sets = rest;
        }
        let ends = phase == length - (OPEN as u32 - 1) * hop && usize::from(self.started) == OPEN;
        if ends { self.sets.get(usize::from(self.oldest)) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::window::{Buffer, Feature, Statistic};

    fn agrees_with_a_buffer<const LENGTH: usize, const OPEN: usize>(hop: u32) {
        for statistic in Statistic::ALL.into_iter().filter(|it| it.words().is_some()) {
            let feature = Feature { statistic, exponent: 0, channels: [0, Feature::NONE, 0] };
            let mut buffer = Buffer::<i32, 1, LENGTH>::new();
            let mut running = RunningSums::<7, OPEN>::new();
            for time in 0..80 {
                if time == 45 {
                    buffer.reset();
                    running.reset();
                }
                // Some levels are past the 18 bits that are kept.
                let level = (time * time * 7919 % 1000 - 500) << (time % 12);
                let sums = running.push(
                    LENGTH as u32,
                    hop,
                    |sums| statistic.start(sums, 0, level),
                    |sums| statistic.add(sums, 0, level),
                );
                assert_eq!(
                    sums.map(|sums| statistic.value(sums, 0, LENGTH)),
                    buffer.push([level], hop).map(|samples| feature.measure(&samples)),
                    "{statistic:?} at {time}"
                );
            }
        }
    }

    #[test]
    fn windows_may_overlap_touch_or_lie_apart() {
        agrees_with_a_buffer::<8, 2>(4);
        agrees_with_a_buffer::<8, 3>(3);
        agrees_with_a_buffer::<5, 5>(1);
        agrees_with_a_buffer::<6, 1>(6);
        agrees_with_a_buffer::<6, 1>(11);
    }
}
