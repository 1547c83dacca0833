//! Folders of recordings, with the classes in their paths.

use serde_json::json;

use crate::support::{Scratch, assert_has, capture, figure, table};

/// A folder `data` of these files. Those with `shake` in their path are shaken.
fn folder(files: &str) -> Scratch {
    let scratch = Scratch::new();
    for (seed, file) in (0..).zip(files.split('|')) {
        scratch.write(&format!("data/{file}"), capture(file.contains("shake"), 100, seed));
    }
    scratch
}

#[test]
fn every_command_takes_a_folder() {
    let scratch = folder("idle/0003.csv|idle/0004.csv|shake/0003.csv|shake/0009.txt");
    for note in ["README.txt", ".hidden.csv", ".git/x.csv", "idle/photo.jpg"] {
        scratch.write(&format!("data/{note}"), "not, a\ntable");
    }
    scratch.write("data/idle/settings.json", "{\n\"rate\": 50\n}");
    scratch.write("data/idle/aborted.csv", "");
    let report = scratch.json("build data --window 32 -o m.bin");
    // Two takes of a class are enough for a true score.
    assert!(figure(&report, "score") > 0.8);
    assert_eq!(report["classes"], json!(["idle", "shake"]));
    assert_has(
        &scratch.remarks("profile data"),
        &["read 4 files: 400 rows", "passed over 3 files"],
    );
    assert_eq!(scratch.json("eval m.bin data/shake")["score"], 1.0);
    assert_eq!(scratch.ok("predict m.bin data").lines().count(), 1 + 20);
    assert_eq!(scratch.json("compare data --window 32 --folds 2")["rows"], 20);
    scratch.write("new/idle/0007.csv", capture(false, 100, 7));
    assert_eq!(scratch.json("build data --window 32 --test new/idle")["score"], 1.0);
    scratch.ok("build data/idle/0003.csv data/idle/0004.csv data/shake --window 32 -o same.bin");
    assert!(scratch.bytes("m.bin") == scratch.bytes("same.bin"));
}

#[test]
fn two_readings_stop_the_build_and_a_pattern_settles_it() {
    let scratch =
        folder("ann_idle.csv|ann_shake2.csv|bob_idle.csv|bob_shake.csv|cy_idle.csv|cy_shake.csv");
    scratch
        .refuses("build data --window 32", &["--label-pattern '*_{label}*' gives `idle`, `shake`"]);
    let report = scratch.json("build data --window 32 --label-pattern {group}_{label}* -o m.bin");
    assert_eq!(report["classes"], json!(["idle", "shake"]));
    assert_eq!(report["validation"], "3-fold cross-validation by group");
    assert_eq!(scratch.json("eval m.bin data")["score"], 1.0);
    scratch.refuses("build data --label-pattern {label}-x", &["ann_idle.csv", "does not match"]);
    assert_has(&scratch.stderr("build data --label-pattern {class}", 2), &["{label} and {group}"]);
}

#[test]
fn numbered_files_alone_give_no_classes() {
    let scratch = folder("rec1.csv|rec2.csv|rec3.csv");
    for flag in ["", "--label-from-filename"] {
        scratch.refuses(&format!("build data {flag}"), &["no classes", "--label-pattern"]);
    }
    assert_eq!(scratch.json("build data --target az")["task"], "regress");
}

#[test]
fn files_with_labels_keep_them() {
    let with = |header: &str, last: fn(usize) -> &'static str| {
        let scratch = Scratch::new();
        for file in ["ann", "bob"] {
            scratch.write(
                &format!("data/{file}.csv"),
                table(header, 60, |row| format!("{}.5,{}", row * 7 % 41, last(row))),
            );
        }
        scratch
    };
    assert_eq!(with("x,kind", |row| ["a", "b"][row / 30]).json("build data")["target"], "kind");
    let named = with("x,label", |row| ["0", "1"][row / 30]);
    assert_eq!(named.json("build data")["classes"], json!(["0", "1"]));
    let by_path = named.json("build data --label-from-filename");
    assert_eq!(
        [&by_path["classes"], &by_path["features"]],
        [&json!(["ann", "bob"]), &json!(["x"])]
    );
    with("x,door", |row| ["0", "1"][row / 30])
        .refuses("build data", &["--label-from-filename or --target 2"]);
    assert_eq!(
        with("x,status", |row| ["0x03", "0x07"][row % 2]).json("build data")["target"],
        "label"
    );
}

#[test]
fn no_warning_is_lost_among_many_files() {
    let scratch = Scratch::new();
    for day in 0..30 {
        scratch.write(&format!("data/day{day}.csv"), "x,label\n1.5,EU\n2.5,NA\n3.5,AS\n");
    }
    let parts = ["read 30 files: 90 rows", "`NA` (30 cells)", "left out 30 rows with no target"];
    assert_has(&scratch.stderr("build data", 0), &parts);
    assert_has(&scratch.remarks("build data"), &parts);
    assert_has(&scratch.ok("build data"), &["left out 30 rows", "--missing"]);
}

#[test]
#[cfg(unix)]
fn an_output_never_replaces_a_file_in_the_folder() {
    let scratch = folder("idle.csv|shake.csv");
    scratch.shell("ln data/idle.csv m.bin");
    scratch.refuses("build data -o m.bin", &["is also an input"]);
}
