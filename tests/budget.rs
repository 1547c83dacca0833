//! Training to a limit in bytes or steps.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::{Random, Scratch, assert_has, figure, mixed, table};

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 10, ..Config::default() })]

    #[test]
    fn what_is_written_keeps_to_both_limits(
        seed: u64,
        rows in 2..150usize,
        classes in prop::sample::select(vec![0, 2, 3, 40]),
        budget in 60..700usize,
        steps in prop::option::of(1..30usize),
        output in prop::sample::select(vec!["m.bin", "m.bin --strip", "m.bin --strip --proba", "m.h"]),
        algorithm in prop::sample::select(vec!["", "", "--algorithm forest", "--algorithm boost", "--algorithm oblique", "--algorithm sloped"]),
    ) {
        let scratch = Scratch::with(mixed(rows, classes, false, seed));
        let limit = steps.map_or(String::new(), |steps| format!("--max-steps {steps}"));
        let command = |budget| format!("build data.csv --target y --folds 0 {algorithm} {limit} -o {output} --budget {budget}");
        let first = scratch.run(&command(budget));
        let mut budget = budget;
        if !first.status.success() {
            // The least budget that the error names must do, and one byte fewer must not.
            let error = String::from_utf8_lossy(&first.stderr);
            budget = error.split("would do is ").nth(1).expect(&error).split(' ').next().unwrap().parse().unwrap();
            scratch.stderr(&command(budget - 1), 1);
            scratch.ok(&command(budget));
        }
        if output == "m.h" {
            let header = scratch.text("m.h");
            let tables = header.lines().filter_map(|line| line.strip_prefix("static const uint8_t")?.split(['[', ']']).nth(1)?.parse::<usize>().ok());
            prop_assert!((1..=budget).contains(&tables.sum::<usize>()));
            return Ok(());
        }
        let bytes = scratch.bytes("m.bin");
        prop_assert!(bytes.len() <= budget);
        let model = infer::Model::from_bytes(&bytes).unwrap();
        prop_assert!(model.max_steps() as usize <= steps.unwrap_or(usize::MAX));
        let mut random = Random::new(seed);
        let trees = model.tables();
        for _ in 0..200 {
            let row: Vec<f32> = (0..model.inputs()).map(|input| if input < 2 { random.signed() as f32 } else { random.below(12) as f32 }).collect();
            let cost = |step: infer::Step| match trees.node(step.node).map(|node| trees.split(&node)) {
                Some(infer::tools::Split::Sum { terms, .. }) => terms.count(),
                Some(infer::tools::Split::Number { .. } | infer::tools::Split::Set { .. }) => 1,
                None => usize::from(trees.slope_header().unwrap().terms) + trees.outputs() as usize,
            };
            prop_assert!(model.path(&row).unwrap().map(cost).sum::<usize>() <= model.max_steps() as usize);
        }
    }
}

#[test]
fn sizes_are_read_as_people_write_them() {
    let scratch = Scratch::with("x,y\n1,a\n2,b\n");
    for (size, bytes) in
        [("512", "512"), ("512B", "512"), ("2KiB", "2,048"), ("2k", "2,048"), ("1.5kB", "1,536")]
    {
        assert_has(
            &scratch.ok(&format!("build data.csv --folds 0 --budget {size}")),
            &[&format!("of {bytes} bytes used")],
        );
    }
    assert_has(&scratch.stderr("build data.csv --budget lots", 2), &["such as 512"]);
    assert_has(
        &scratch.stderr("build data.csv --budget 1k --inline -o m.rs", 2),
        &["a compiler decides"],
    );
}

#[test]
fn more_bytes_buy_accuracy_and_an_easy_table_leaves_them_unused() {
    let scratch = Scratch::with(mixed(1000, 4, false, 1));
    scratch.write("test.csv", mixed(2000, 4, false, 2));
    assert!(
        scratch.score("--test test.csv --strip --budget 700")
            > scratch.score("--test test.csv --strip --budget 80") + 0.1
    );

    let easy = Scratch::with(table("x,y", 100, |row| format!("{}.5,{}", row % 10, row % 10 > 4)));
    assert_has(
        &easy.ok("build data.csv --budget 4k --folds 0"),
        &["2 leaves", "would not help", "--strip would free", "with the loader"],
    );
}

#[test]
fn a_search_keeps_to_the_stopping_rules() {
    let scratch = Scratch::with(mixed(300, 2, false, 1));
    for rule in [
        "--min-samples-leaf 200",
        "--min-samples-split 1000",
        "--min-gain 1000",
        "--min-impurity 1",
    ] {
        assert_eq!(scratch.build(&format!("--budget 400 --folds 0 {rule}"))["depth"], 0, "{rule}");
    }
}

#[test]
fn one_oblique_split_finds_a_slanted_boundary() {
    let mut random = Random::new(1);
    // The columns differ a millionfold in scale, and one has gaps that mean a class.
    let scratch = Scratch::with(table("volts,hertz,y", 600, |row| {
        let a = random.signed();
        let b = random.signed();
        if row % 20 == 0 {
            format!(",{},true", 5000.0 + 1000.0 * b)
        } else {
            format!("{:.6},{},{}", a / 1000.0, 5000.0 + 1000.0 * b, a > b)
        }
    }));
    assert!(scratch.score("--algorithm oblique --max-depth 1") > 0.97);
    assert!(scratch.score("--max-depth 1") < 0.8);
    scratch.build("--algorithm oblique --max-depth 1 --folds 0");
    assert_eq!(
        scratch.predict("volts,hertz\n,9000\n3e38,-3e38\n-inf,inf\n"),
        ["true", "true", "false"]
    );
    assert_has(&scratch.ok("predict m.bin rows.csv --explain"), &["volts is missing", "* hertz"]);
    scratch.ok("plot m.bin -o t.svg");
    assert_has(&scratch.text("t.svg"), &["* hertz"]);
}

#[test]
fn the_frontier_keeps_each_point_within_its_budget() {
    let scratch = Scratch::with(mixed(500, 3, false, 1));
    let report = scratch.json("compare data.csv --frontier --budget 1k -o f.svg");
    let points = report["frontier"].as_array().unwrap();
    assert_eq!(
        points.iter().map(|point| point["budget"].as_u64().unwrap()).collect::<Vec<_>>(),
        [64, 128, 256, 512, 1024]
    );
    assert!(points.iter().all(|point| figure(point, "device_bytes") <= figure(point, "budget")));
    assert!(figure(&points[4], "score") > figure(&points[0], "score"));
    assert_has(&scratch.text("f.svg"), &["budget in bytes", "accuracy"]);
}
