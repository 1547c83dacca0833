//! Results without floats, and stopping early.

use infer::{InputType, Model, Prediction};

use crate::support::{Scratch, mixed, table};
use crate::zoo::{self, Case};

fn float_rows(case: &Case) -> Vec<Vec<f32>> {
    let takes_them = case.model().input_type() == InputType::F32 && case.model().window().is_none();
    let rows = case.rows.iter().filter(|_| takes_them);
    rows.map(|row| row.iter().copied().map(f32::from_bits).collect()).collect()
}

#[test]
fn a_confidence_is_the_probability_of_the_predicted_class() {
    let mut checked = 0;
    for case in zoo::LEARNED.iter().filter(|case| !case.is_scored()) {
        let model = case.model();
        if !model.has_probabilities() {
            continue;
        }
        let mut chances = vec![0.0; model.classes()];
        for row in float_rows(case) {
            // `predict` may stop early, and the other two never do.
            let (class, confidence) = model.predict_with_confidence(&row).unwrap();
            model.probabilities(&row, &mut chances).unwrap();
            assert_eq!(model.predict(&row), Ok(Prediction::Class(class)), "{}", case.name);
            assert!((256.0 * chances[class] - f32::from(confidence)).abs() < 1.6, "{}", case.name);
            checked += 1;
        }
    }
    assert!(checked > 1000);
}

#[test]
fn generated_fraction_bits_hold_every_value_with_digits_to_spare() {
    for (unit, flags) in
        [(1e-9, ""), (1.0, "--algorithm forest"), (3e4, "--algorithm boost"), (-1e15, "")]
    {
        let scratch = Scratch::with(table("x,y", 60, |row| {
            format!("{row}.5,{}", (row % 20) as f64 * 1.01 * unit)
        }));
        scratch.build(&format!("--folds 0 --task regress --features x {flags}"));
        scratch.ok("export m.bin -o m.rs");
        let source = scratch.text("m.rs");
        let stated =
            source.split_once("FRACTION_BITS: i8 = ").unwrap().1.split(';').next().unwrap();
        let bits: i8 = stated.parse().unwrap();
        assert!(unit != 1.0 || bits == 16);
        let bytes = scratch.bytes("m.bin");
        let model = Model::from_bytes(&bytes).unwrap();
        for row in (0..60).map(|x| [x as f32]) {
            let Ok(Prediction::Value(value)) = model.predict(&row) else { panic!("no value") };
            let fixed =
                f64::from(model.predict_fixed(&row, bits).unwrap()) / f64::from(bits).exp2();
            assert!((fixed - f64::from(value)).abs() < 1e-3 * unit.abs(), "{fixed} for {value}");
        }
    }
}

#[test]
fn a_call_that_does_not_suit_the_model_is_refused() {
    let model = |name| zoo::LEARNED.iter().find(|case| case.name == name).unwrap().model();
    let row = vec![0f32; model("tree").inputs()];
    assert_eq!(model("tree").predict_fixed(&row, 8), Err(infer::Error::NoValue));
    for name in ["regression", "no_probabilities"] {
        assert_eq!(model(name).predict_with_confidence(&row), Err(infer::Error::NoProbabilities));
    }
}

#[test]
fn boosting_stores_tighter_bounds_that_change_no_answer() {
    for classes in [2, 4] {
        let scratch = Scratch::with(mixed(400, classes, false, 1));
        scratch.build("--folds 0 --algorithm boost --trees 40 --max-leaves 4");
        let case = zoo::case_of("boost", scratch.bytes("m.bin"));
        let model = case.model();
        let trees = model.file().trees;
        let &[shift, first, ..] = &trees.roots[model.tables().bounds_offset()..] else {
            panic!("no bounds")
        };
        assert!(u32::from(first) << shift < 39 * trees.header.margin_step);
        for row in float_rows(&case) {
            let (class, _) = model.predict_with_confidence(&row).unwrap();
            assert_eq!(model.predict(&row), Ok(Prediction::Class(class)));
        }
    }
}
