//! What is said of a score: its interval, each class's part in it, and what flatters it.

use serde_json::{Value, json};

use crate::support::{PLAIN, Random, Scratch, assert_has, figure, mixed, table};

fn interval(report: &Value, field: &str) -> std::ops::RangeInclusive<f64> {
    report[field][0].as_f64().unwrap()..=report[field][1].as_f64().unwrap()
}

/// About one row in 20 fails, mostly where the heat is high. `cause` is known only after a failure.
fn failures(rows: usize, seed: u64) -> String {
    let mut random = Random::new(seed);
    table("heat,load,cause,state", rows, |_| {
        let [heat, load, noise] = [(); 3].map(|()| random.signed());
        let fails = heat + 0.3 * load + 0.5 * noise > 1.08;
        format!(
            "{heat},{load},{},{}",
            u8::from(fails && load > 0.0),
            if fails { "fails" } else { "ok" }
        )
    })
}

#[test]
fn the_summary_leads_with_a_rare_class_and_the_json_has_every_class() {
    let scratch = Scratch::with(failures(2000, 1));
    assert_has(
        &scratch.ok("build data.csv --ignore cause"),
        &["\nscore     class fails (", "balanced accuracy"],
    );
    let report = scratch.build("--ignore cause");
    let class = &report["class_scores"][0];
    assert!(
        class["name"] == "fails" && figure(class, "recall") < figure(&report, "score") - 0.2,
        "{report}"
    );
    assert!(interval(class, "recall_interval").contains(&figure(class, "recall")));
    assert_has(&Scratch::iris().ok("build data.csv"), &["\nscore     94.0% accuracy", "by class"]);
}

#[test]
fn a_leak_that_the_model_uses_is_named_beside_the_score() {
    let scratch = Scratch::with(failures(2000, 1));
    assert_has(
        &scratch.ok("build data.csv --report r.html"),
        &["a leak?   cause", "--ignore 'cause'"],
    );
    assert_has(&scratch.text("r.html"), &["may be leaks", "recall of class fails"]);
    assert_eq!(scratch.build("--ignore cause")["leaks"], json!([]));
    let compare = "compare data.csv --max-leaves 4 --folds 2";
    assert_has(&scratch.ok(compare), &["a leak?   cause", "balanced accuracy"]);
}

#[test]
fn a_class_that_was_not_tested_is_not_hidden_and_one_class_claims_nothing() {
    let line = |row: usize| format!("{}.5,{}", row / 10, ["a", "b", "c"][row / 10]);
    let scratch = Scratch::with(table("x,y", 30, line));
    scratch.write("two.csv", table("x,y", 20, line));
    scratch.write("one.csv", table("x,y", 10, line));
    for command in ["build data.csv --test two.csv -o m.bin", "eval m.bin two.csv"] {
        assert_has(&scratch.ok(command), &["score     not tested, for lack of rows: c\n"]);
    }
    assert_has(&scratch.ok("eval m.bin one.csv"), &["100.0% recall of a", "no accuracy"]);
    assert!(!scratch.ok("build one.csv -o m.bin").contains('%'));
    for command in ["build one.csv", "eval m.bin one.csv"] {
        assert!(scratch.json(command)["score"].is_null());
    }
}

#[test]
fn a_class_of_one_subject_is_said_to_be_unlearned_when_tested() {
    let scratch = Scratch::with(table("subject,x,y", 220, |row| {
        let class = if row < 200 { row % 2 } else { 2 };
        format!("{},{class}.5,{}", row / 20, ["a", "b", "c"][class])
    }));
    assert_has(&scratch.remarks("build data.csv"), &["the class `c` has only one"]);
}

#[test]
fn regression_gives_its_worst_error() {
    let scratch = Scratch::with("x,y\n0,0.5\n0,2.5\n1,4.5\n1,10.5\n");
    scratch.build(PLAIN);
    assert_eq!(scratch.json("eval m.bin data.csv")["max_error"], 3.0);
    assert_has(&scratch.ok("eval m.bin data.csv"), &["worst error 3;"]);
    scratch.write("data.csv", table("x,y", 10, |row| format!("{}.5,2.5", row % 3)));
    assert!(scratch.build("")["score"].is_null());
}

#[test]
fn the_interval_holds_the_true_score_about_nineteen_times_in_twenty() {
    for classes in [0, 3] {
        let scratch = Scratch::with(mixed(300, classes, false, 1));
        scratch.write("test.csv", mixed(20_000, classes, false, 2));
        let truth = scratch.score("--test test.csv");
        let holds = |seed: &u64| {
            scratch.write("test.csv", mixed(150, classes, false, *seed));
            let interval = interval(&scratch.json("eval m.bin test.csv"), "interval");
            assert!(interval.end() - interval.start() < 0.25);
            interval.contains(&truth)
        };
        assert!((10..70).filter(holds).count() >= 53, "{classes}");
    }
}

#[test]
fn a_searchs_score_is_that_of_the_model_it_saves() {
    let scratch = Scratch::with(failures(3000, 1));
    scratch.write("test.csv", failures(20_000, 2));
    for seed in 0..3 {
        let report = scratch.build(&format!(
            "--ignore cause --budget 300 --strip --class-weight balanced --seed {seed}"
        ));
        let truth = figure(&scratch.json("eval m.bin test.csv --features heat,load"), "score");
        assert!((figure(&report, "score") - truth).abs() < 0.04, "{truth} {report}");
    }
}
