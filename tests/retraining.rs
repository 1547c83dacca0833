//! Builds that nobody watches: several outputs, their record, a least score, and a model to replace.

use crate::support::{Scratch, assert_has, bursts, figure, mixed, recordings};

#[test]
fn each_output_gets_the_flags_that_suit_it() {
    let scratch = Scratch::iris();
    let summary = scratch
        .ok("build data.csv -o m.bin -o m.rs -o m.h --strip --inline --name door --self-test");
    assert_has(&summary, &["wrote     m.bin\n          m.rs\n          m.h\n"]);
    assert_has(&scratch.text("m.h"), &["door_predict", "door_self_test"]);
    assert_has(&scratch.text("m.rs"), &["It needs no crate", "pub fn self_test"]);
    scratch.ok("build data.csv -o alone.bin --strip");
    assert_eq!(scratch.bytes("m.bin"), scratch.bytes("alone.bin"));
    assert_has(&scratch.stderr("export m.bin -o a.rs -o a.h --strip", 2), &["--strip is for .bin"]);
    assert_has(&scratch.stderr("export m.bin -o a.bin --self-test", 2), &["goes into source"]);
}

#[test]
fn one_refused_output_leaves_all_unwritten() {
    let scratch = Scratch::iris();
    scratch.write("mine.h", "int mine;\n");
    scratch.refuses("build data.csv -o m.bin -o mine.h", &["mine.h", "--force"]);
    scratch.stderr("build data.csv -o m.bin -o m.txt", 2);
    scratch.stderr("build data.csv -o m.bin -o m.h --name 2x", 2);
    assert!(!scratch.path("m.bin").exists());
}

#[test]
fn a_budget_holds_for_every_file_and_a_flash_limit_for_the_source() {
    let scratch = Scratch::with(mixed(600, 4, false, 1));
    scratch.ok("build data.csv --algorithm cart --budget 260 -o m.h -o m.bin");
    assert!((200..=260).contains(&scratch.bytes("m.bin").len()));
    let flags = "--algorithm cart --flash 700";
    let both = scratch.json(&format!("build data.csv {flags} -o m.bin -o m.h"));
    assert_eq!(both, {
        let mut alone = scratch.json(&format!("build data.csv {flags} -o m.h"));
        alone["fit_seconds"] = both["fit_seconds"].clone();
        alone
    });
    assert!(figure(&both, "flash_bytes") <= 700.0);
}

#[test]
fn source_records_its_origin_and_is_the_same_in_any_folder() {
    let table = mixed(200, 3, false, 1);
    let source = |table: &str, flags: &str| {
        let scratch = Scratch::with(table);
        let data = scratch.path("data.csv").canonicalize().unwrap();
        scratch.ok(&format!("build {} --missing=-1,? -o m.h -o m.rs {flags}", data.display()));
        [scratch.text("m.h"), scratch.text("m.rs")]
    };
    let first = source(&table, "");
    let version = format!("// Version: {}\n", env!("CARGO_PKG_VERSION"));
    let command = "// Command: `trainer build data.csv --missing '-1,?' -o m.h -o m.rs`\n";
    for text in &first {
        assert_has(text, &[&version, command, "// Data: hash ", "% accuracy, from 5-fold"]);
    }
    assert_eq!(first, source(&table.replace('\n', "\r\n"), "--threads 1 --json"));
    let hash = |text: &str| text.split("Data: hash ").nth(1).unwrap()[..16].to_owned();
    let changed = source(&table.replacen(",k1,", ",k2,", 1), "");
    assert_ne!(hash(&first[0]), hash(&changed[0]));
}

#[test]
fn a_recorded_command_stays_a_comment_and_names_no_other_folder() {
    let scratch = Scratch::iris();
    let elsewhere = Scratch::iris();
    let mut build = scratch.command(crate::support::TRAINER, "build -o m.h --missing");
    crate::support::succeed(build.arg("*/\nint x;\\").arg(elsewhere.path("data.csv")));
    assert_has(&scratch.text("m.h"), &["--missing '*/\\nint x;\\' data.csv`\n"]);
    scratch.shell("trainer build data.csv --missing '' -o m.h");
    assert_has(&scratch.text("m.h"), &["--missing '' -o m.h"]);
}

#[test]
fn a_score_below_the_least_fails_and_writes_nothing() {
    let scratch = Scratch::iris();
    scratch.write("m.bin", "the old model");
    let outputs = "-o m.bin -o m.h --report r.html";
    scratch.refuses(
        &format!("build data.csv --min-score 99% {outputs}"),
        &["--min-score asks for 99.0%", "nothing was written"],
    );
    assert_eq!(scratch.text("m.bin"), "the old model");
    assert!(!scratch.path("m.h").exists() && !scratch.path("r.html").exists());
    assert!(scratch.score("--min-score 0.9") >= 0.9);
    assert_has(&scratch.stderr("build data.csv --min-score 90", 2), &["such as 95%"]);
    assert_has(&scratch.stderr("build data.csv --min-score 0.9 --folds 0", 2), &["needs a score"]);
    scratch.refuses(
        "build data.csv --task anomaly --ignore species --min-score 0.5",
        &["needs a score"],
    );
    scratch.refuses("build data.csv --target petal_width --min-score 0.999", &["asks for 0.999"]);
}

/// The table without the lines that have any of these parts.
fn without(table: &str, parts: &[&str]) -> String {
    let kept = table.lines().filter(|line| !parts.iter().any(|part| line.contains(part)));
    kept.map(|line| format!("{line}\n")).collect()
}

/// Builds `m.bin` from the `old` table, and `new.bin` like it from the `new` one. Gives the new one's report.
#[track_caller]
fn retrain(
    scratch: &Scratch,
    [old, new]: [&str; 2],
    [before, after]: [&str; 2],
) -> serde_json::Value {
    scratch.write("data.csv", old);
    scratch.write("new.csv", new);
    let old = scratch.build(before);
    let new = scratch.json(&format!("build new.csv --like m.bin -o new.bin {after}"));
    for field in ["fingerprint", "features", "categories", "classes", "input", "scales", "missing"]
    {
        assert_eq!(old[field], new[field], "{field}");
    }
    new
}

#[test]
fn a_model_like_another_keeps_its_codes_and_classes_whatever_the_data_lacks() {
    let scratch = Scratch::new();
    let old = mixed(500, 4, false, 1);
    let new = without(&mixed(500, 4, false, 2), &[",k0,", ",c1"]).replace(",k5,", ",other,");
    // The columns come in another order and letter case, with one more.
    let moved = |line: &str| {
        let (first, rest) = line.split_once(',').unwrap();
        format!("{rest},{},{}\n", first.to_uppercase(), if first == "a" { "extra" } else { "7" })
    };
    let new: String = new.lines().map(moved).collect();
    for flags in
        ["", "--algorithm boost", "--algorithm forest", "--budget 400", "--class-weight balanced"]
    {
        let report = retrain(&scratch, [&old, &new], ["", flags]);
        assert_has(&report["remarks"].to_string(), &["`other`", "no row is of the class `c1`"]);
        assert!(figure(&scratch.json("eval new.bin new.csv"), "score") > 0.8, "{flags}");
    }
    let unlike = scratch.json("build new.csv --target y");
    assert_ne!(unlike["fingerprint"], scratch.json("show m.bin")["fingerprint"]);
}

#[test]
fn every_kind_of_model_can_be_replaced_with_its_flags_or_without() {
    let scratch = Scratch::new();
    let tables = |classes, whole| [1, 2].map(|seed| mixed(300, classes, whole, seed));
    let logs = [recordings(9, 100, true), without(&recordings(9, 120, true), &["brisk"])];
    let events = [bursts(18, false, 1), bursts(21, false, 2)];
    for ([old, new], flags) in [
        (tables(0, false), "--input i16 --scale 1000 --missing=-32768"),
        (tables(3, true), "--input u8 --categorical count --features count,a"),
        (tables(3, false), "--unknown 5%"),
        (tables(3, false), "--task anomaly --ignore y"),
        (tables(3, false), "--task anomaly --normal c1"),
        (logs.clone(), "--window 16 --hop 5 --vote 3 --rate 50 --input i16 --feature-set basic"),
        (logs, "--window auto --feature-set sums"),
        (events, "--events --background still --algorithm cart"),
    ] {
        for again in [flags, if flags.contains("events") { "--algorithm cart" } else { "" }] {
            println!("{flags}, and then {again}");
            let report = retrain(&scratch, [&old, &new], [flags, again]);
            let old = scratch.json("show m.bin");
            for field in ["length", "hop", "vote", "rate_hz"] {
                assert_eq!(report["window"][field], old["window"][field]);
            }
        }
    }
}

#[test]
fn what_cannot_replace_the_model_is_refused_with_its_cause() {
    let scratch = Scratch::with(mixed(200, 2, false, 1));
    scratch.build("");
    scratch.ok("export m.bin --strip -o bare.bin");
    scratch.write("more.csv", mixed(200, 3, false, 1));
    scratch.refuses("build more.csv --like m.bin", &["has the class `c2`", "only `c0`, `c1`"]);
    scratch.write("other.csv", mixed(200, 2, false, 1).replacen("count", "number", 1));
    scratch.refuses("build other.csv --like m.bin", &["has no column `count`"]);
    scratch.refuses("build data.csv --like bare.bin", &["--strip"]);
    scratch.refuses("build data.csv --like m.bin -o m.bin", &["also an input"]);
    let usage = |flags: &str| scratch.stderr(&format!("build data.csv --like m.bin {flags}"), 2);
    assert_has(&usage("--missing=-9"), &["has no number as missing, but this one would have -9"]);
    assert_has(
        &usage("--features b,a,count,colour"),
        &["the inputs `a`, `b`", "the inputs `b`, `a`"],
    );
    assert_has(&usage("--unknown 2%"), &["could not replace"]);
    assert_has(&usage("--scale 10"), &["passes `a` times 1, but this one would need it times 10"]);
    scratch.write("one.csv", without(&mixed(200, 2, false, 1), &[",c1"]));
    scratch.refuses("build one.csv --like m.bin --min-score 90%", &["all of one class"]);
    scratch.ok("build one.csv --like m.bin -o one.h");
    assert!(!scratch.text("one.h").contains("Score:"));

    scratch.write("data.csv", recordings(6, 100, false));
    scratch.build("--window 16 --rate 50");
    assert_has(&usage("--window 20"), &["a window of 16 samples every 8", "20 samples"]);
    for flags in ["--window auto --rate 100", "--rate 100"] {
        scratch
            .refuses(&format!("build data.csv --like m.bin {flags}"), &["at 100 Hz", "at 50 Hz"]);
    }
    assert_eq!(scratch.json("build data.csv --like m.bin --feature-set sums")["window"]["hop"], 8);
}
