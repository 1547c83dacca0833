//! Trains this crate's models when it is built, so they never go stale beside their data.

use std::fmt::Write;
use std::path::PathBuf;

#[path = "src/bin/alarm/pump.rs"]
mod pump;

use trainer::{Algorithm, BuildOptions, DataOptions, Dataset, InputType, WindowOptions};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    std::fs::copy("memory.x", out.join("memory.x"))?;
    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::rerun-if-changed=memory.x");
    println!("cargo::rerun-if-changed=../iris.data");

    let mut options = DataOptions::default();
    let names = ["sepal_length", "sepal_width", "petal_length", "petal_width", "species"];
    options.read.names = Some(names.map(String::from).into());
    let iris = Dataset::read(&["../iris.data"], &options)?;
    let model = trainer::build(&iris, &BuildOptions::default(), &())?.model;
    model.save(out.join("iris.rs"), &Default::default())?;
    model.save(out.join("iris.bin"), &Default::default())?;

    let window = WindowOptions { length: 32, hop: Some(16), ..WindowOptions::default() };
    let options = DataOptions { input: InputType::I16, window: Some(window), ..Default::default() };
    let motor = Dataset::from_bytes(motor_log()?.as_bytes(), &options)?;
    let mut options = BuildOptions::default();
    let tree = trainer::build(&motor, &options, &())?.model;
    tree.save(out.join("motor.rs"), &Default::default())?;
    tree.save(out.join("motor_tree.bin"), &Default::default())?;
    options.learn.algorithm = Some(Algorithm::Forest);
    let forest = trainer::build(&motor, &options, &())?.model;
    forest.save(out.join("motor_forest.bin"), &Default::default())?;

    let options = DataOptions { input: InputType::I16, anomalies: true, ..Default::default() };
    let pump = Dataset::from_bytes(pump_log()?.as_bytes(), &options)?;
    let detector = trainer::build(&pump, &BuildOptions::default(), &())?.model;
    Ok(detector.save(out.join("pump.rs"), &Default::default())?)
}

/// A synthetic log of a pump that runs well.
fn pump_log() -> Result<String, std::fmt::Error> {
    let mut log = String::from("speed,current,heat\n");
    for [speed, current, heat] in pump::Pump::new(1, 0).take(1000) {
        writeln!(log, "{speed},{current},{heat}")?;
    }
    Ok(log)
}

/// A synthetic log: a motor whose vibration is a sawtooth, with a long or a short period.
fn motor_log() -> Result<String, std::fmt::Error> {
    let mut log = String::from("recording,vibration,speed\n");
    for (recording, period) in [4, 5, 6, 7, 16, 19, 22, 25].into_iter().enumerate() {
        for time in 0..200 {
            let speed = if period < 10 { "fast" } else { "slow" };
            writeln!(log, "{recording},{},{speed}", 1000 * (time % period) / period)?;
        }
    }
    Ok(log)
}
