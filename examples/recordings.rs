//! Writes the synthetic accelerometer logs that the manual uses.
//!
//! `recordings` has six fans in four states. Each fan has its own speed, loudness and tilt.
//! `gestures` has single takes of three gestures, and `gesture_stream.csv` has new ones among stillness.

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
fn write_fans(folder: &Path) -> Result<(), Box<dyn std::error::Error>> {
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

/// Each gesture's name, its swings, and its size along each axis in g.
const GESTURES: [(&str, f64, [f64; 3]); 3] = [
    ("lift", 1.0, [0.2, 0.1, 0.8]),
    ("shake", 4.0, [1.2, 0.4, 0.2]),
    ("swipe", 1.0, [0.9, 0.3, 0.1]),
];

/// The rows of a board at 100 Hz that makes one gesture, at its own speed and strength.
fn gesture(swings: f64, sizes: [f64; 3], noise: &mut Noise) -> Vec<String> {
    let samples = (70.0 + 12.0 * noise.next()) as usize;
    let sizes = sizes.map(|size| size * (1.0 + 0.3 * noise.next()));
    let row = |sample: usize| {
        let angle = TAU * sample as f64 / samples as f64;
        let swing = libm::sin(swings * angle) * libm::sin(angle / 2.0);
        board(sizes.map(|size| size * swing), noise)
    };
    (0..samples).map(row).collect()
}

/// One row of a board that lies flat, and has this acceleration.
fn board(moves: [f64; 3], noise: &mut Noise) -> String {
    let [x, y, z] = moves.map(|value| value + 0.02 * noise.next());
    format!("{x:.3},{y:.3},{:.3}", z + 1.0)
}

/// Writes `gestures/NAME/takeN.csv` and the labelled `gesture_stream.csv` into the folder.
fn write_gestures(folder: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let mut noise = Noise(2);
    let still = |noise: &mut Noise| Vec::from_iter((0..200).map(|_| board([0.0; 3], noise)));
    let mut stream = String::from("ax,ay,az,label\n");
    for take in 1..=12 {
        for (name, swings, sizes) in GESTURES {
            for (name, rows) in
                [(name, gesture(swings, sizes, &mut noise)), ("still", still(&mut noise))]
            {
                if take > 10 {
                    rows.iter().try_for_each(|row| writeln!(stream, "{row},{name}"))?;
                    continue;
                }
                let class = folder.join("gestures").join(name);
                std::fs::create_dir_all(&class)?;
                std::fs::write(
                    class.join(format!("take{take}.csv")),
                    format!("ax,ay,az\n{}\n", rows.join("\n")),
                )?;
            }
        }
    }
    Ok(std::fs::write(folder.join("gesture_stream.csv"), stream)?)
}

/// Writes all the logs into the folder.
pub fn write_recordings(folder: &Path) -> Result<(), Box<dyn std::error::Error>> {
    write_fans(&folder.join("recordings"))?;
    write_gestures(folder)
}

#[cfg(not(test))]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    write_recordings(Path::new("."))
}
