//! Loads bytes that the compiler knows nothing of, and calls all that a model offers.
#![no_std]
#![no_main]

use core::hint::black_box;

use infer::{Input, Model, Stream};

#[path = "../no_panic.rs"]
mod no_panic;

fn run<I: Input>(model: &Model, value: I) {
    let row: &[I] = black_box(&[]);
    let _ = black_box(model.predict(row));
    let _ = black_box(model.probabilities(row, black_box(&mut [])));
    let _ = black_box(model.predict_fixed(row, black_box(0)));
    let _ = black_box(model.predict_with_confidence(row));
    let _ = black_box(model.path(row).map(Iterator::last));
    let stream = &mut Stream::<I, 3, 20>::new();
    let sample = black_box([value; 3]);
    let _ = black_box(black_box(&mut *stream).push(model, sample));
    let _ = black_box(black_box(&mut *stream).push_fixed(model, sample, 8));
    let _ = black_box(black_box(&mut *stream).push_with_confidence(model, sample));
    let _ = black_box(black_box(stream).push_with_probabilities(model, sample, black_box(&mut [])));
}

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        if let Ok(model) = Model::from_bytes(black_box(&[])) {
            run(&model, 0f32);
            run(&model, 0i16);
            black_box(model.class_name(black_box(0)));
            black_box(model.names().map(|names| names.inputs().last()));
        }
    }
}
