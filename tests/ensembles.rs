//! Forests and boosting.

use infer::{Model, Prediction};

use crate::support::{Random, Scratch, assert_has, mixed};

#[test]
fn ensembles_beat_one_tree() {
    for classes in [0, 2, 4] {
        let scratch = Scratch::with(mixed(1200, classes, false, 1));
        scratch.write("test.csv", mixed(2000, classes, false, 2));
        let tree = scratch.score("--test test.csv");
        for algorithm in ["forest", "boost"] {
            assert!(
                scratch.score(&format!("--test test.csv --algorithm {algorithm}")) > tree + 0.01,
                "{algorithm}, {classes} classes"
            );
        }
    }
}

#[test]
fn a_forests_trees_differ() {
    let scratch = Scratch::with(mixed(200, 2, false, 1));
    scratch.build("--algorithm forest --trees 10");
    let trees: std::collections::HashSet<_> = scratch
        .ok("show m.bin --rules")
        .split("tree ")
        .skip(1)
        .map(|tree| tree.split_once('\n').unwrap().1.to_owned())
        .collect();
    assert_eq!(trees.len(), 10);
}

#[test]
fn more_than_255_votes_do_not_overflow() {
    let scratch = Scratch::iris();
    assert_eq!(scratch.build("--algorithm forest --trees 600 --folds 0")["trees"], 600);
    assert_eq!(scratch.fit(), 1.0);
    assert_eq!(
        scratch.ok("predict m.bin data.csv --proba").lines().nth(1),
        Some("Iris-setosa,1,0,0")
    );
}

#[test]
fn stopping_early_never_changes_the_winner() {
    let mut random = Random::new(1);
    for (classes, flags) in [
        (2, "forest"),
        (5, "forest"),
        (40, "forest --trees 7"),
        (2, "boost --trees 30"),
        (5, "boost --trees 9"),
        (40, "boost --trees 2"),
        (5, "boost --budget 1k"),
    ] {
        let scratch = Scratch::with(mixed(500, classes, false, 1));
        scratch.build(&format!("--folds 0 --algorithm {flags}"));
        let bytes = scratch.bytes("m.bin");
        let model = Model::from_bytes(&bytes).unwrap();
        for _ in 0..2000 {
            let row =
                [random.signed(), random.signed(), random.below(9) as f64, random.below(13) as f64]
                    .map(|value| value as f32);
            let mut chances = vec![0.0; model.classes()];
            model.probabilities(&row, &mut chances).unwrap();
            assert!((chances.iter().sum::<f32>() - 1.0).abs() < 1e-5);
            let best = chances.iter().copied().fold(0.0, f32::max);
            assert_eq!(
                model.predict(&row),
                Ok(Prediction::Class(chances.iter().position(|&chance| chance == best).unwrap())),
                "{flags}"
            );
        }
    }
}

#[test]
fn boosting_stops_early_unless_told_how_long_to_go() {
    let scratch = Scratch::with(mixed(400, 2, false, 1));
    let trees = |flags: &str| {
        scratch.build(&format!("--algorithm boost --folds 0 --learning-rate 0.5 {flags}"))["trees"]
            .as_u64()
            .unwrap()
    };
    assert_eq!(trees("--trees 200"), 200);
    assert!(trees("--trees 200 --early-stop") < 100);
    assert!(trees("") < 100);
}

#[test]
fn every_command_takes_an_ensemble() {
    let scratch = Scratch::iris();
    scratch.build("--algorithm forest --trees 3 --report r.html");
    assert_has(
        scratch.ok("predict m.bin data.csv --explain").lines().nth(1).unwrap(),
        &["tree 1: ", "tree 3: ", "-> Iris-setosa (100%)"],
    );
    assert_has(&scratch.ok("show m.bin"), &["averaged", "tree 3 of 3"]);
    scratch.ok("plot m.bin --tree 2 -o t.svg");
    assert_has(&scratch.text("t.svg"), &["tree 2 of 3"]);
    scratch.refuses("plot m.bin --tree 4 -o t.svg", &["the model has 3 trees"]);
}
