//! Time stamps, sample rates, and what a model remembers of its training data.

use serde_json::json;

use crate::support::{Scratch, assert_has, samples, table};

/// Writes a capture whose first column is `stamp` of each row.
fn write(scratch: &Scratch, file: &str, name: &str, stamp: impl Fn(usize) -> String) {
    let samples = samples(file.contains("shake"), 120, 1);
    scratch.write(
        file,
        table(&format!("{name},ax,ay,az"), 120, |row| {
            format!("{},{}", stamp(row), samples[row].join(","))
        }),
    );
}

#[test]
fn a_jump_ends_a_window_however_time_is_written() {
    type Spelling = fn(u64) -> String;
    let spellings: [(&str, Spelling); 7] = [
        ("timestamp", |ms| ms.to_string()),
        ("time_us", |ms| (1000 * ms).to_string()),
        ("t", |ms| format!("{ms} ms")),
        ("time", |ms| format!("{:.3}", 1.7e9 + ms as f64 / 1000.0)),
        ("time", |ms| (1_700_000_000_000_000_000 + 1_000_000 * ms).to_string()),
        ("at", |ms| format!("2024-03-01T14:00:{:02}.{:03}Z", ms / 1000, ms % 1000)),
        ("at", |ms| format!("01/02/2024 14:00:{:02}.{:03}", ms / 1000, ms % 1000)),
    ];
    for (name, spell) in spellings {
        let scratch = Scratch::new();
        // Half a second is lost after every 40 samples.
        let stamp = |row| spell((20 * row + 500 * (row / 40)) as u64);
        write(&scratch, "data/idle.csv", name, stamp);
        write(&scratch, "data/shake.csv", name, stamp);
        let report = scratch.json("build data --window 32 --hop 8 -o m.bin");
        assert_eq!(
            [&report["rows"], &report["window"]["rate_hz"]],
            [&json!(12), &json!(50.0)],
            "{}",
            spell(0)
        );
        assert_has(&scratch.ok("predict m.bin data/idle.csv"), &["idle,9,40\nidle,41,72\n"]);
        assert_eq!(
            scratch.json(&format!("build data --window 32 --hop 8 --ignore {name}"))["rows"],
            24
        );
    }
}

#[test]
fn whole_seconds_and_midnight_give_the_true_rate() {
    let scratch = Scratch::new();
    let stamp = |row: usize| match 57 + (row + 15) / 20 {
        second @ ..60 => format!("23:59:{second}"),
        second => format!("00:00:{:02}", second - 60),
    };
    write(&scratch, "shake.csv", "at", stamp);
    let report = scratch.json("build shake.csv --label-from-filename --window 120");
    assert_eq!(report["window"]["rate_hz"], 20.0);
}

#[test]
fn the_rate_is_checked_in_training_and_remembered_after() {
    let scratch = Scratch::new();
    write(&scratch, "data/idle.csv", "timestamp", |row| (20 * row).to_string());
    write(&scratch, "data/shake.csv", "timestamp", |row| (19 * row).to_string());
    write(&scratch, "fast/shake.csv", "timestamp", |row| (5 * row).to_string());
    scratch.refuses(
        "build data fast/shake.csv --label-pattern {label} --window 32",
        &["idle.csv was sampled at 50 Hz", "shake.csv at 200 Hz"],
    );
    assert_has(
        &scratch.ok("build data fast/shake.csv --label-pattern {label} --window 32 --rate 100"),
        &["at 100 Hz"],
    );

    scratch.ok("build data --window 32 -o m.bin");
    assert_has(&scratch.ok("show m.bin"), &["32 samples at 52.63 Hz"]);
    scratch.ok("export m.bin -o m.rs");
    scratch.ok("export m.bin -o m.h");
    assert_has(&scratch.text("m.rs"), &["pub const SAMPLE_RATE_HZ: f32 = 52.63;"]);
    assert_has(&scratch.text("m.h"), &["#define MODEL_SAMPLE_RATE_HZ 52.63f"]);
    assert!(!scratch.remarks("eval m.bin data").contains("another rate"));
    assert_has(&scratch.remarks("eval m.bin fast"), &["trained at 52.63 Hz", "(200 Hz)"]);
    assert_has(&scratch.stderr("predict m.bin fast", 0), &["another rate"]);
}

#[test]
fn inputs_on_another_scale_get_a_remark() {
    let scratch = Scratch::iris();
    scratch.build("");
    assert_has(&scratch.ok("show m.bin"), &["sepal_length (f32), trained on 4.3 to 7.9"]);
    scratch.write("near.csv", "8.5,3.5,1.4,0.2\n");
    assert!(!scratch.stderr("predict m.bin near.csv", 0).contains("outside"));
    scratch.write("far.csv", "51,3.5,1.4,0.2\n");
    assert_has(
        &scratch.stderr("predict m.bin far.csv", 0),
        &["far outside", "`sepal_length` is 51 to 51"],
    );
}

#[test]
fn ranges_take_only_the_bytes_that_the_trees_leave() {
    let scratch = Scratch::iris();
    let roomy = scratch.build("--budget 1k --folds 0");
    let tight = scratch.build("--budget 190 --folds 0");
    assert_eq!(
        [&roomy["ranges"]["petal_width"], &tight["ranges"]],
        [&json!([0.1, 2.5]), &json!({})]
    );
    assert_has(&tight["remarks"].to_string(), &["no room to store each input's training range"]);
}
