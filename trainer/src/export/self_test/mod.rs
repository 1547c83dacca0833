//! What a generated self-test checks: rows with the host's answers, and a stream's features.
//!
//! It is all made from the model alone, so `export` can write it, and no training row gets into firmware.

mod rows;
mod stream;

use infer::InputType;
use minijinja::{Value, context};

use crate::compile::Compiled;
use crate::model::key::{MISSING, float_of};
use crate::support::error::Result;

/// The start of a digest, and what each step multiplies by. These are FNV-1a's, and the templates get both.
const DIGEST_START: u32 = 0x811c_9dc5;
const DIGEST_FACTOR: u32 = 0x0100_0193;

/// A change in any one word changes it.
pub(super) fn digest(words: impl IntoIterator<Item = u32>) -> u32 {
    words.into_iter().fold(DIGEST_START, |digest, word| (digest ^ word).wrapping_mul(DIGEST_FACTOR))
}

/// The bits of the number that firmware passes for a key.
fn word_of(key: i32, input: InputType) -> u32 {
    match input {
        InputType::F32 if key == MISSING => f32::NAN.to_bits(),
        InputType::F32 => float_of(key).to_bits(),
        InputType::U8 | InputType::I16 | InputType::I32 => key as u32,
    }
}

fn line(words: impl IntoIterator<Item = u32>) -> String {
    Vec::from_iter(words.into_iter().map(|word| format!("{word:#010x}"))).join(", ")
}

pub(super) fn describe(model: &Compiled) -> Result<Value> {
    Ok(context! {
        start => format!("{DIGEST_START:#010x}"),
        factor => format!("{DIGEST_FACTOR:#010x}"),
        rows => Vec::from_iter(rows::cases(model)?.into_iter().map(line)),
        float_rows => model.schema().key_type() == InputType::F32,
        stream => stream::describe(model.schema())?,
    })
}
