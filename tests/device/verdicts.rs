//! Prints a line for each model in the file `files`: why it is refused, or a digest of its answers.

use infer::{Input, InputType, Model, Prediction};

fn digest<I: Input>(model: &Model, values: [I; 5]) -> u32 {
    let mut digest = 0u32;
    for start in 0..values.len() {
        let row: Vec<I> = values.into_iter().cycle().skip(start).take(model.inputs()).collect();
        let word = match model.predict(&row) {
            Ok(Prediction::Class(class)) => {
                assert!(class < model.classes());
                class as u32
            }
            Ok(Prediction::Value(value)) => value.to_bits(),
            Err(_) => continue,
        };
        let integer = model.predict_fixed(&row, 8).unwrap_or(0) as u32;
        let confidence =
            model.predict_with_confidence(&row).map_or(0, |(_, confidence)| confidence);
        let _ = model.probabilities(&row, &mut vec![0.0; model.classes()]);
        model.path(&row).unwrap().for_each(drop);
        digest = digest.wrapping_mul(31) ^ word ^ integer ^ u32::from(confidence);
    }
    digest
}

fn main() {
    let files = std::fs::read("files").unwrap();
    let mut rest = &files[..];
    while let Some((length, after)) = rest.split_first_chunk() {
        let (file, after) = after.split_at(u32::from_le_bytes(*length) as usize);
        rest = after;
        let digest = Model::from_bytes(file).map(|model| match model.input_type() {
            InputType::F32 => digest(&model, [0.3, f32::NAN, -0.7, 3.0, 1e30]),
            InputType::U8 => digest(&model, [0u8, 3, 100, 170, 255]),
            InputType::I16 => digest(&model, [i16::MIN, 3, 100, 170, i16::MAX]),
            InputType::I32 => digest(&model, [i32::MIN, 3, 100, 170, i32::MAX]),
        });
        match digest {
            Ok(digest) => println!("ran {digest:x}"),
            Err(error) => println!("{error:?}"),
        }
    }
}
