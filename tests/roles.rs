//! No real input is dropped on a name or a hunch.

use serde_json::json;

use crate::support::{Random, Scratch, assert_has, table};

/// A table of `first` and noise, whose class is whether `first` is above `middle`.
fn deciding(
    header: &str,
    rows: usize,
    middle: f64,
    mut first: impl FnMut(usize, &mut Random) -> f64,
) -> Scratch {
    let mut random = Random::new(1);
    Scratch::with(table(header, rows, |row| {
        let value = first(row, &mut random);
        format!("{value},{},{}", random.signed(), if value > middle { "high" } else { "low" })
    }))
}

#[test]
fn a_measurement_is_an_input_whatever_its_name() {
    for (name, least, count) in [
        ("NO", 0, 50_000),
        ("id", -500, 1000),
        ("id", 0, 500),
        ("run", 0, 2),
        ("T", 250, 90),
        ("time", 0, 90),
        ("index", 0, 11),
    ] {
        let value = |_, random: &mut Random| f64::from(least) + random.below(count) as f64;
        let middle = f64::from(least) + (count - 1) as f64 / 2.0;
        let report = deciding(&format!("{name},noise,y"), 300, middle, value).build("");
        assert_eq!(report["features"], json!([name, "noise"]));
    }
    let hours = deciding("hour,noise,y", 480, 11.5, |row, _| (row % 24) as f64);
    assert_eq!(hours.build("")["features"], json!(["hour", "noise"]));
    let pressures = deciding("", 120, 100_000.0, |row, _| (97_000 + row * 2671 % 6000) as f64);
    assert_eq!(pressures.build("")["features"], json!(["column_1", "column_2"]));
}

#[test]
fn a_steady_rise_that_the_model_would_use_is_asked_about() {
    for (start, step) in [(20.0, 0.25), (200.0, 1.0), (2000.0, 5.0)] {
        let scratch =
            deciding("T,vib,y", 200, start + 100.0 * step, |row, _| start + row as f64 * step);
        for window in ["", "--window 8"] {
            scratch.refuses(&format!("build data.csv {window}"), &["--time T", "--features T,vib"]);
            assert_eq!(scratch.build(&format!("{window} --time T"))["features"], json!(["vib"]));
            assert!(scratch.score(&format!("{window} --features T,vib --split random")) > 0.9);
        }
    }
}

#[test]
fn a_clock_is_known_by_its_values() {
    type Stamp = fn(usize, &mut Random) -> f64;
    let stamps: [Stamp; 3] = [
        |row, _| row as f64 * 0.02,
        |row, random| (20 * row + random.below(3).min(row)) as f64,
        |row, _| 1.7e9 + row as f64 * 0.02,
    ];
    for stamp in stamps {
        let middle = stamp(100, &mut Random::new(1));
        let report = deciding("Zeit,vib,y", 200, middle, stamp).build("--window 8");
        assert_eq!(report["features"], json!(["vib"]));
        assert!((report["window"]["rate_hz"].as_f64().unwrap() - 50.0).abs() < 0.1, "{report}");
    }
}

#[test]
fn a_logs_unnamed_subject_is_no_channel() {
    let mut random = Random::new(1);
    let scratch = Scratch::with(table("", 480, |row| {
        format!("{},{},{}", 1 + row / 80, random.signed(), ["a", "b"][row / 40 % 2])
    }));
    let report = scratch.build("--window 8");
    assert_eq!(
        [&report["features"], &report["validation"]],
        [&json!(["column_2"]), &json!("5-fold cross-validation by group")]
    );
}

#[test]
fn a_log_whose_words_mean_something_is_not_read_past_them() {
    let mut random = Random::new(1);
    let mut log = |word: fn(usize) -> &'static str, after: &str| {
        Scratch::with(table("", 200, |row| {
            format!("{}{after}{},{}", word(row), random.signed(), random.signed())
        }))
    };
    let build = "build data.csv --window 8 --label-from-filename";
    log(|row| ["acc", "gyro"][row % 2], ",").refuses(build, &["several sensors"]);
    log(|row| ["acc", "gyro"][row % 2], ": ").refuses(build, &["should hold numbers", "`acc: "]);
    log(|row| ["idle", "walk"][row / 100], ",")
        .refuses("build data.csv --window 8", &["--target 1"]);
}

#[test]
fn a_number_that_only_differs_between_files_is_asked_about() {
    let scratch = Scratch::new();
    let mut random = Random::new(1);
    for (node, file) in (11..).zip(["idle_1", "idle_2", "walk_1", "walk_2"]) {
        scratch.write(
            &format!("data/{file}.csv"),
            table("node,x", 60, |_| format!("{node},{}", random.signed())),
        );
    }
    scratch.refuses("build data --window 8", &["--group node", "--features node,x"]);
}

#[test]
fn numbers_never_become_categories_silently() {
    for cells in [["2", "3", "4", "5more"], ["25°C", "26°C", "77°F", "78°F"]] {
        let scratch =
            Scratch::with(table("x,y", 40, |row| format!("{},{}", cells[row % 4], row % 2)));
        assert_has(&scratch.remarks("build data.csv"), &["`x` has numbers", "--categorical 'x'"]);
        assert!(!scratch.remarks("build data.csv --categorical x").contains("has numbers"));
    }
}
