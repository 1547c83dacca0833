//! Checks every form of every model against the host's answers.
#![no_std]
#![no_main]

#[cfg(target_arch = "arm")]
use cortex_m_rt::entry;
use infer::{Input, Model, Prediction};
#[cfg(target_arch = "riscv32")]
use riscv_rt::entry;
use semihosting::{eprintln, println, process};

include!("../check.rs");

mod cases {
    include!(concat!(env!("GENERATED"), "cases.rs"));
}

fn word(prediction: Prediction) -> u32 {
    match prediction {
        Prediction::Class(class) => class as u32,
        Prediction::Value(value) => value.to_bits(),
    }
}

fn answer<I: Input>(model: &Model, row: &[I]) -> [u32; 2] {
    let chances = &mut [0.0; 200][..model.classes()];
    [
        word(model.predict(row).unwrap()),
        model.probabilities(row, chances).map_or(0, |()| digest(chances)),
    ]
}

#[entry]
fn main() -> ! {
    cases::run();
    process::exit(0)
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    eprintln!("{info}");
    process::exit(1)
}
