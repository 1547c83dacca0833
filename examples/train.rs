//! Trains on the iris data, and runs the model as firmware would: `cargo run --example train`

use trainer::{BuildOptions, DataOptions, Dataset};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let data = Dataset::from_bytes(include_bytes!("iris.data"), &DataOptions::default())?;
    let build = trainer::build(&data, &BuildOptions::default(), &())?;
    if let Some(estimate) = &build.estimate {
        println!("accuracy {:.3}, from {}", estimate.evaluation.score, estimate.method);
    }

    let model = infer::Model::from_bytes(build.model.bytes())?;
    let flower = [6.1f32, 2.8, 4.7, 1.2];
    if let infer::Prediction::Class(class) = model.predict(&flower)? {
        println!("{flower:?} is {}", model.class_name(class).unwrap_or("unnamed"));
    }
    for step in model.path(&flower)? {
        println!("{step:?}");
    }
    Ok(())
}
