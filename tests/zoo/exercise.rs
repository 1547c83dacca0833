//! Does everything with bytes that may be anything. The fuzz targets use this file too.

use infer::{EventStream, Input, InputType, Model, Stream};
use trainer::{
    BuildOptions, Compiled, DataOptions, Dataset, ExportOptions, Imported, Language, Picture,
    PlotOptions, Profile, Validation, WindowOptions,
};

fn run<I: Input>(model: &Model, values: [I; 3]) {
    for value in values {
        let row = vec![value; model.inputs()];
        if model.predict(&row).is_ok() || model.predict_with_score(&row).is_ok() {
            model.path(&row).unwrap().for_each(drop);
            let _ = model.probabilities(&row, &mut vec![0.0; model.classes()]);
        }
    }
    let mut stream = Stream::<I, 3, 16>::new();
    let mut events = EventStream::<I, 3, 16>::new();
    for value in values.into_iter().cycle().take(40) {
        let _ = stream.push(model, [value; 3]);
        let _ = stream.push_with_score(model, [value; 3]);
        let _ = events.push(model, [value; 3]);
    }
}

/// Runs, shows and exports a model, and says whether it loaded.
pub fn model(bytes: Vec<u8>) -> bool {
    let Ok(model) = Model::from_bytes(&bytes) else { return false };
    match model.input_type() {
        InputType::F32 => run(&model, [1.0, f32::NAN, -3e38]),
        InputType::U8 => run(&model, [0u8, 1, 255]),
        InputType::I16 => run(&model, [i16::MIN, 1, i16::MAX]),
        InputType::I32 => run(&model, [i32::MIN, 1, i32::MAX]),
    }
    if let Ok(model) = Compiled::from_bytes(bytes) {
        Model::from_bytes(&model.stripped_bytes()).unwrap();
        if trainer::Shape::of(&model).leaves < 2000 {
            let _ = (
                model.tree_text(0),
                model.rules(0),
                model.combination(),
                model.plot(Picture::Svg, &PlotOptions::default()),
            );
        }
        for (language, inline) in [
            (Language::Rust, false),
            (Language::Rust, true),
            (Language::C, false),
            (Language::C, true),
        ] {
            model.export(language, &ExportOptions { inline, ..Default::default() }).unwrap();
        }
    }
    true
}

/// Learns from a table, and says whether it could be read.
pub fn table(bytes: &[u8]) -> bool {
    let window = Some(WindowOptions { length: 2, ..Default::default() });
    let _ = Dataset::from_bytes(bytes, &DataOptions { window, ..Default::default() });
    let events = WindowOptions { events: true, is_automatic: true, ..Default::default() };
    let _ = Dataset::from_bytes(bytes, &DataOptions { window: Some(events), ..Default::default() });
    if let Ok(data) =
        Dataset::from_bytes(bytes, &DataOptions { anomalies: true, ..Default::default() })
    {
        let _ = trainer::build(
            &data,
            &BuildOptions { validation: Validation::Folds(0), ..Default::default() },
            &(),
        );
    }
    let Ok(data) = Dataset::from_bytes(bytes, &Default::default()) else { return false };
    Profile::of(&data);
    let built = trainer::build(
        &data,
        &BuildOptions { validation: Validation::Folds(0), ..Default::default() },
        &(),
    )
    .unwrap();
    let runner = built.model.on(&data).unwrap();
    runner.evaluate().unwrap();
    runner.explain(0);
    model(built.model.bytes().to_vec())
}

/// Imports another library's model, and says whether it could be read.
pub fn import(bytes: &[u8]) -> bool {
    Imported::from_bytes(bytes, &Default::default())
        .is_ok_and(|imported| model(imported.model.bytes().to_vec()))
}
