//! The reader of UCR/UEA series.
#![no_main]

#[allow(dead_code)]
#[path = "../../tests/zoo/exercise.rs"]
mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise::table(&[b"@problemName p\n", bytes].concat());
});
