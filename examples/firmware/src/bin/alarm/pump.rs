//! A synthetic pump, which stands in for sensors both in training and on the device.

/// Gives readings without end: the speed, the current and the heat.
pub struct Pump {
    seed: u32,
    warmth: i16,
}

impl Pump {
    /// A pump that runs so much warmer than most.
    pub fn new(seed: u32, warmth: i16) -> Self {
        Self { seed, warmth }
    }

    /// A repeatable number up to `size` either way.
    fn noise(&mut self, size: i32) -> i16 {
        self.seed = self.seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        ((self.seed as i32 >> 16) * size / 32_768) as i16
    }
}

impl Iterator for Pump {
    type Item = [i16; 3];

    fn next(&mut self) -> Option<[i16; 3]> {
        let speed = 1200 + self.noise(300);
        let current = 2 * speed + self.noise(30) + self.noise(30);
        Some([speed, current, 400 + self.warmth + self.noise(20) + self.noise(20)])
    }
}
