//! Two plain trees of different layouts, and nothing else.
#![no_std]
#![no_main]

use core::hint::black_box;

#[macro_use]
#[path = "../no_panic.rs"]
mod no_panic;

models!(first, second);

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        black_box(first::predict(black_box(&Default::default())));
        black_box(second::predict(black_box(&Default::default())));
    }
}
