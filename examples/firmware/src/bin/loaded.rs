//! Classifies a flower with a model file, which is checked once and then read where it lies.
#![no_std]
#![no_main]

use infer::{Model, Prediction};
use semihosting::println;

static FILE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/iris.bin"));

fn run() -> Result<(), infer::Error> {
    let model = Model::from_bytes(FILE)?;
    if let Prediction::Class(class) = model.predict(&[6.1f32, 2.8, 4.7, 1.2])? {
        let name = model.class_name(class).unwrap_or("unnamed");
        println!("{name}, in at most {} steps", model.max_steps());
    }
    Ok(())
}

#[cortex_m_rt::entry]
fn main() -> ! {
    semihosting::process::exit(run().inspect_err(|error| println!("{error}")).is_err().into())
}
