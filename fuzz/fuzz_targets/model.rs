//! The model loader. The checksum is repaired, so that the fuzzer gets past it.
#![no_main]

#[allow(dead_code)]
#[path = "../../tests/zoo/exercise.rs"]
mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let body = &bytes[..bytes.len().saturating_sub(4)];
    exercise::model([body, &infer::tools::checksum(body).to_le_bytes()].concat());
});
