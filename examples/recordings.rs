//! Writes the tutorial's folder `recordings`: synthetic logs of an accelerometer on six fans.
//!
//! Each fan has its own speed, loudness and tilt, and is recorded in four states.

use std::f64::consts::TAU;
use std::fmt::Write;
use std::path::Path;

const RATE_HZ: usize = 200;
const SECONDS: usize = 12;

/// Each state's name, its speed, the size of its first three harmonics in g, and that of its noise.
const STATES: [(&str, f64, [f64; 3], f64); 4] = [
    ("normal", 1.0, [0.030, 0.006, 0.003], 0.05),
    ("unbalanced", 1.0, [0.060, 0.008, 0.003], 0.05),
    ("loose", 1.0, [0.030, 0.022, 0.016], 0.05),
    ("blocked", 1.12, [0.030, 0.006, 0.003], 0.07),
];

/// Repeatable numbers between -1 and 1.
struct Noise(u64);

impl Noise {
    fn next(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 32) as f64 / 2_147_483_648.0 - 1.0
    }
}

/// Writes `STATE/fanN.csv` into the folder.
pub fn write_recordings(folder: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let mut noise = Noise(1);
    for fan in 1..=6 {
        let turns_a_second = 24.0 + 1.5 * noise.next();
        let loudness = 1.0 + 0.4 * noise.next();
        let gravity = [0.2 * noise.next(), 0.2 * noise.next(), 0.98];
        for (state, speed, harmonics, hiss) in STATES {
            let mut log = String::from("time_ms,ax,ay,az\n");
            for sample in 0..RATE_HZ * SECONDS {
                let angle = TAU * turns_a_second * speed * sample as f64 / RATE_HZ as f64;
                write!(log, "{}", 1000 * sample / RATE_HZ)?;
                for (axis, share) in [1.0, 0.8, 0.3].into_iter().enumerate() {
                    let wave = |(order, size): (u8, f64)| {
                        size * libm::sin(f64::from(order) * angle + 1.6 * axis as f64)
                    };
                    let shake: f64 = (1..).zip(harmonics).map(wave).sum();
                    let value = gravity[axis] + loudness * (share * shake + hiss * noise.next());
                    write!(log, ",{value:.4}")?;
                }
                log.push('\n');
            }
            std::fs::create_dir_all(folder.join(state))?;
            std::fs::write(folder.join(format!("{state}/fan{fan}.csv")), log)?;
        }
    }
    Ok(())
}

#[cfg(not(test))]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    write_recordings(Path::new("recordings"))
}
