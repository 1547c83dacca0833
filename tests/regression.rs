//! Faults that were found once, each as a small test of its own.

use crate::import::{LIGHTGBM, XGBOOST};
use crate::support::{PLAIN, Random, Scratch, assert_has, mixed, table};
use crate::zoo::exercise;

/// A quick, seeded stand-in for the fuzz targets.
#[test]
fn mangled_tables_and_imports_never_panic() {
    let arff = "@relation r\n@attribute a real\n@attribute b {x,'y z'}\n@data\n1,x\n?,'y z'\n";
    let table = mixed(12, 2, false, 1);
    let pairs = "[00:00:01.020,000] <inf> a: x=1.5 y=2\n".repeat(9)
        + "[00:00:02.000,000] <inf> a: x=3 y=4.5\n";
    let lists = "Boot...\nx,y\ng,g\n".to_owned() + &"14:02:00.020 -> (1.5°C, 2);\n".repeat(9);
    let mut random = Random::new(1);
    for (original, exercise) in [
        (&*table, exercise::table as fn(&[u8]) -> bool),
        (arff, exercise::table),
        (crate::formats::SERIES, exercise::table),
        (&pairs, exercise::table),
        (&lists, exercise::table),
        (XGBOOST, exercise::import),
        (LIGHTGBM, exercise::import),
    ] {
        let mut mangled = || {
            let mut bytes = original.as_bytes().to_vec();
            for _ in 0..=random.below(3) {
                let at = random.below(bytes.len());
                let marks = b",;\t \n\r\"'#-.09e:=([)\xff";
                bytes.splice(at..at + random.below(2), [marks[random.below(marks.len())]]);
            }
            bytes
        };
        assert!((0..300).filter(|_| exercise(&mangled())).count() > 5);
    }
}

#[test]
fn a_timer_is_no_input() {
    let mut random = Random::new(1);
    for (name, jitter, flags) in
        [("uptime_ms", 1, ""), ("tmr", 3, "--time tmr"), ("tmr", 1, "--window 8 --time tmr")]
    {
        let scratch = Scratch::with(table(&format!("{name},noise,y"), 400, |row| {
            format!("{},{},{}", 1000 + 10 * row + random.below(jitter), random.signed(), row / 200)
        }));
        assert_eq!(
            scratch.build(flags)["features"],
            serde_json::json!(["noise"]),
            "{name} {flags}"
        );
    }
}

#[test]
fn an_id_that_repeats_is_a_group() {
    let mut random = Random::new(1);
    let own: Vec<_> = (0..60).map(|_| (random.signed(), random.below(2))).collect();
    let scratch = Scratch::with(table("device_id,level,y", 600, |row| {
        format!("{},{},{}", row % 60, own[row % 60].0, own[row % 60].1)
    }));
    assert!(scratch.score("") < 0.75);
}

#[test]
fn two_stray_quotes_do_not_swallow_the_rows_between_them() {
    let rows = "\"big,1.5,a\nsmall,2.5,a\n\"big,3.5,b\nsmall,4.5,b\nsmall,5.5,b\n";
    Scratch::with(format!("size,x,y\n{rows}")).refuses("build data.csv", &["line 2", "quote"]);
    assert_eq!(Scratch::with("size,x,y\n\"two\nlines\",1.5,a\nsmall,2.5,b\n").build("")["rows"], 2);
}

#[test]
fn a_header_of_numbers_is_known_by_the_models_names() {
    let scratch = Scratch::with("400,500,label\n35,1,hot\n12,1,cold\n");
    scratch.build(PLAIN);
    assert_eq!(scratch.predict("500,400\n1,35\n"), ["hot"]);
}

#[test]
fn a_leading_index_is_not_taken_for_the_first_input() {
    let scratch = Scratch::with("35,1,hot\n12,1,cold\n");
    scratch.build(PLAIN);
    scratch.write("rows.csv", "1,35,10\n2,36,90\n");
    scratch.refuses("predict m.bin rows.csv", &["none of the model's classes", "--features"]);
    assert_eq!(scratch.ok("predict m.bin rows.csv --features 2,3"), "prediction\nhot\nhot\n");
}

#[test]
fn a_small_ripple_on_a_large_level_is_seen() {
    let mut random = Random::new(1);
    let scratch = Scratch::with(table("recording,pascals,y", 1600, |row| {
        let level = 101_000.0 + (row / 160 * 70) as f64;
        let ripple = [0.05, 0.2][row / 80 % 2];
        format!("{},{:.3},{}", row / 80, level + ripple * random.signed(), row / 80 % 2)
    }));
    assert!(scratch.score("--window 16") > 0.97);
}

#[test]
fn none_is_a_class_beside_numbered_ones() {
    let scratch = Scratch::with(table("x,fault", 12, |row| {
        format!("{}.5,{}", row % 4, ["none", "1", "2", "-"][row % 4])
    }));
    assert_eq!(scratch.build("")["classes"], serde_json::json!(["1", "2", "none"]));
}

#[test]
fn what_the_model_cannot_keep_is_said() {
    let scratch = Scratch::with("count,y\n1700000010,a\n1700000011,b\n,\n-999,b\n");
    let remarks = scratch.stderr("build data.csv --missing -999", 0);
    assert_has(&remarks, &["--input i32", "1 empty row skipped"]);
}

#[test]
fn ignoring_every_column_is_an_error() {
    let scratch = Scratch::with(crate::support::IRIS);
    for strip in ["", "--strip"] {
        scratch.build(strip);
        scratch.refuses("predict m.bin data.csv --ignore 1,2,3,4,5", &["takes 4 inputs"]);
    }
}
