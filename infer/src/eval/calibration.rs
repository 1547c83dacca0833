//! Finds a threshold on the device, from the scores of a stretch of normal running.

/// How many of the highest scores are kept.
const KEPT: usize = 16;

/// Collects normal scores, and gives the threshold that one in `period` of them is above.
///
/// There is a threshold after about `period` scores. It gets better up to 16 times as many.
#[derive(Clone, Debug)]
pub struct Calibration {
    period: u16,
    /// Scores since `rank` last grew.
    seen: u16,
    /// The threshold's place among the highest scores, from 1.
    rank: u8,
    /// In descending order.
    highest: [u32; KEPT],
}

impl Calibration {
    /// For one false alarm in `period` normal rows or windows: 100 is 1%.
    pub const fn new(period: u16) -> Self {
        // The next row is as likely to be the highest as any before it, so it counts too.
        Self { period, seen: 1, rank: 0, highest: [0; KEPT] }
    }

    /// Adds the value of a normal row's score. Once it is complete, that changes nothing.
    pub fn add(&mut self, mut score: u32) {
        if self.is_complete() {
            return;
        }
        for kept in &mut self.highest {
            if score > *kept {
                score = core::mem::replace(kept, score);
            }
        }
        self.seen += 1;
        if self.seen >= self.period {
            self.seen = 0;
            self.rank += 1;
        }
    }

    /// A score above this is an alarm. It is `None` until there are scores enough.
    pub fn threshold(&self) -> Option<u32> {
        self.highest.get(usize::from(self.rank).wrapping_sub(1)).copied()
    }

    /// Whether it has all the scores that it can use.
    pub fn is_complete(&self) -> bool {
        usize::from(self.rank) >= KEPT
    }
}
