//! Sets a threshold for the pump that it is mounted on, and raises an alarm when that pump fails.
#![no_std]
#![no_main]

mod pump;

use semihosting::println;

mod model {
    include!(concat!(env!("OUT_DIR"), "/pump.rs"));
}

/// One false alarm in a hundred readings is far too many for a siren, so it waits for several in a row.
const IN_A_ROW: u32 = 3;

#[cortex_m_rt::entry]
fn main() -> ! {
    // This pump runs warmer than the one that the model learned from.
    let mut pump = pump::Pump::new(2, 25);
    let mut calibration = model::CALIBRATION;
    for reading in pump.by_ref().take(1000) {
        calibration.add(model::predict_array_with_score(&reading).1.value);
    }
    let threshold = calibration.threshold().unwrap_or(model::THRESHOLD);
    println!("threshold {}, and {threshold} for this pump", model::THRESHOLD);

    let mut unusual = 0;
    for (time, [speed, current, heat]) in pump.take(600).enumerate() {
        // From reading 500 on, its cooling fails.
        let heat = if time < 500 { heat } else { heat + 2 * (time as i16 - 500) };
        let (_, score) = model::predict_with_score(&model::Features { speed, current, heat });
        unusual = if score.value > threshold { unusual + 1 } else { 0 };
        if unusual == IN_A_ROW {
            println!("alarm at reading {time}: {} is most off", model::most_off(score));
            break;
        }
    }
    semihosting::process::exit(0)
}
