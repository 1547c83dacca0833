//! Random numbers that can be repeated.

use rand_core::Rng;

/// A seeded stream that is the same on every machine and in every release.
pub(crate) struct Random(rand_pcg::Pcg32);

impl Random {
    /// Each `purpose` gives a different stream for the same seed.
    pub fn new(seed: u64, purpose: u64) -> Self {
        let mut random = Self(rand_pcg::Pcg32::new(seed, purpose));
        // Neighbouring seeds give similar first numbers, so the first output is the real seed.
        random.0 = rand_pcg::Pcg32::new(random.seed(), purpose);
        random
    }

    pub fn seed(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Close to a standard normal variable: the sum of four uniform ones.
    pub fn normal(&mut self) -> f32 {
        let sum: u32 = self.0.next_u32().to_le_bytes().into_iter().map(u32::from).sum();
        (sum as f32 - 510.0) / 147.8
    }

    /// From 0 up to 1.
    pub fn uniform(&mut self) -> f64 {
        f64::from(self.0.next_u32()) / (1u64 << 32) as f64
    }

    /// From -1 up to 1.
    pub fn signed(&mut self) -> f64 {
        2.0 * self.uniform() - 1.0
    }

    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        ((u64::from(self.0.next_u32()) * bound as u64) >> 32) as usize
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_stream_is_pinned() {
        let mut items = [0, 1, 2, 3, 4, 5, 6, 7];
        super::Random::new(1, 2).shuffle(&mut items);
        assert_eq!(items, [4, 2, 7, 0, 3, 1, 5, 6]);
    }
}
