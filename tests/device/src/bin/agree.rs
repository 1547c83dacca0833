//! Checks every form of every model against the host's answers.
#![no_std]
#![no_main]

#[cfg(target_arch = "arm")]
use cortex_m_rt::entry;
use infer::{Input, Model, Prediction, Score, Stream};
#[cfg(target_arch = "riscv32")]
use riscv_rt::entry;
use semihosting::{eprintln, println, process};

include!("../check.rs");

mod cases {
    include!(concat!(env!("GENERATED"), "cases.rs"));
}

fn plain(prediction: Prediction) -> u32 {
    match prediction {
        Prediction::Class(class) => class as u32,
        Prediction::Value(value) => value.to_bits(),
    }
}

fn confident((class, confidence): (usize, u8)) -> u32 {
    (class as u32) << 8 | u32::from(confidence)
}

fn of_score((class, score): (usize, Score)) -> [u32; 3] {
    [class as u32, class as u32, scored(class, score.value, score.input)]
}

fn of_row<I: Input>(model: &Model, row: &[I], fraction_bits: i8) -> [u32; 3] {
    let chances = &mut [0.0; 200][..model.classes()];
    let fixed = model.predict_fixed(row, fraction_bits).map(|fixed| fixed as u32);
    [
        plain(model.predict(row).unwrap()),
        model.probabilities(row, chances).map_or(!0, |()| digest(chances)),
        fixed.or(model.predict_with_confidence(row).map(confident)).unwrap_or(!0),
    ]
}

fn of_sample<I: Input>(
    model: &Model,
    streams: &mut [Stream<I, 3, 16>; 3],
    sample: [I; 3],
    fraction_bits: i8,
) -> [u32; 3] {
    let chances = &mut [0.0; 200][..model.classes()];
    let class = streams[1].push_with_probabilities(model, sample, chances).ok().flatten();
    let integer = if model.classifies() {
        streams[2].push_with_confidence(model, sample).ok().flatten().map(confident)
    } else {
        streams[2].push_fixed(model, sample, fraction_bits).unwrap().map(|fixed| fixed as u32)
    };
    [
        streams[0].push(model, sample).unwrap().map_or(!0, plain),
        class.map_or(!0, |_| digest(chances)),
        integer.unwrap_or(!0),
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
