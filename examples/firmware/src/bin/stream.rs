//! Takes one sample at a time, and says every 16 samples how fast a motor runs.
#![no_std]
#![no_main]

use semihosting::println;

mod motor {
    include!(concat!(env!("OUT_DIR"), "/motor.rs"));
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut stream = motor::Stream::new();
    for period in [20, 5] {
        for time in 0..64 {
            let vibration = (1000 * (time % period) / period) as i16;
            if let Some(speed) = stream.push(&motor::Features { vibration }) {
                println!("period {period}, sample {time}: {}", speed.name());
            }
        }
        stream.reset();
    }
    semihosting::process::exit(0)
}
