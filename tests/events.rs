//! One answer for each event. All data is synthetic.

use std::io::Write;
use std::process::Stdio;

use crate::support::{Random, Scratch, TRAINER, assert_has, bursts, figure, table};

const QUICK: &str = "--events --algorithm forest --folds 0";

/// A folder `takes` with a file for each class, in which blank lines part the events, as a board prints them.
fn takes(with_background: bool) -> Scratch {
    let scratch = Scratch::new();
    let log = bursts(24, false, 1);
    let rows = Vec::from_iter(log.lines().skip(1).map(|line| line.rsplit_once(',').unwrap()));
    for class in
        ["slow", "brisk", "fast", "still"].into_iter().take(3 + usize::from(with_background))
    {
        let runs = rows.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1 == class);
        let text = runs.map(|run| run.iter().map(|row| format!("{}\n", row.0)).collect::<String>());
        scratch.write(
            &format!("takes/{class}.csv"),
            format!("x,y,z\n{}", Vec::from_iter(text).join("\n")),
        );
    }
    scratch.write("stream.csv", bursts(12, false, 2));
    scratch
}

fn classes(printed: &str) -> Vec<&str> {
    printed.lines().skip(1).map(|line| line.split(',').next().unwrap()).collect()
}

#[test]
fn a_stream_of_new_events_gets_one_right_answer_for_each() {
    for flags in ["--background still", ""] {
        let scratch = takes(!flags.is_empty());
        scratch.ok(&format!("build takes --events --folds 0 {flags} -o m.bin"));
        let printed = scratch.ok("predict m.bin stream.csv");
        assert!(printed.starts_with("prediction,first_row,last_row\n"));
        assert_eq!(classes(&printed), ["slow", "brisk", "fast"].repeat(4), "{flags}");
    }
}

#[test]
fn eval_counts_hits_misses_wrong_classes_and_false_alarms() {
    let scratch = Scratch::with(bursts(24, false, 1));
    scratch.build(&format!("{QUICK} --background still --rate 50"));
    // The first event is labelled as none, the second as another class, and a still stretch as an event.
    let label = |(row, line): (usize, &str)| match (row, line.rsplit_once(',').unwrap().0) {
        (41..=52, values) => format!("{values},still\n"),
        (93..=104 | 325..=330, values) => format!("{values},fast\n"),
        _ => format!("{line}\n"),
    };
    scratch
        .write("test.csv", bursts(6, false, 2).lines().enumerate().map(label).collect::<String>());
    let report = scratch.json("eval m.bin test.csv");
    let events = &report["events"];
    let counts =
        ["events", "hits", "misses", "wrong_classes", "false_alarms"].map(|it| figure(events, it));
    assert_eq!(counts, [6.0, 4.0, 1.0, 1.0, 1.0], "{events}");
    assert_eq!(figure(&report, "score"), 4.0 / 6.0);
    assert!((figure(events, "false_alarms_per_hour") - 3600.0 * 50.0 / 352.0).abs() < 1e-6);
    assert!((10..40).contains(&events["delay_samples"][1].as_u64().unwrap()), "{events}");
    assert_has(&scratch.ok("eval m.bin test.csv"), &["4 of 6 events hit", "an hour", "delay"]);

    scratch.write("test.csv", bursts(0, false, 2));
    assert_has(&scratch.ok("eval m.bin test.csv"), &["0 false alarms"]);
    assert_eq!(scratch.ok("predict m.bin test.csv").lines().count(), 1);
}

#[test]
fn a_recording_that_ends_with_its_event_is_answered_from_a_file_and_from_a_pipe() {
    let scratch = takes(true);
    scratch.ok(&format!("build takes {QUICK} --background still -o m.bin"));
    let from_file = scratch.ok("predict m.bin takes/fast.csv");
    assert_eq!(classes(&from_file), ["fast"; 8]);
    let mut command = scratch.command(TRAINER, "predict m.bin -");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    for lines in scratch.text("takes/fast.csv").split_inclusive('\n').collect::<Vec<_>>().chunks(30)
    {
        input.write_all(lines.concat().as_bytes()).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(150));
    }
    drop(input);
    assert_eq!(String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap(), from_file);
}

#[test]
fn the_estimate_is_of_whole_events_and_a_limit_is_kept() {
    let scratch = takes(true);
    let built =
        scratch.json("build takes --events --background still --folds 3 --flash 3KiB -o m.h");
    assert_eq!(built["events"]["events"], 24);
    assert!(figure(&built, "score") > 0.9 && figure(&built, "flash_bytes") <= 3072.0, "{built}");
}

#[test]
fn files_that_are_named_one_by_one_take_their_classes_from_their_names() {
    let scratch = takes(false);
    scratch.ok(&format!("build takes/slow.csv takes/fast.csv {QUICK} -o m.bin"));
    assert_eq!(scratch.json("eval m.bin takes/slow.csv takes/fast.csv")["events"]["hits"], 16);
}

#[test]
fn the_label_between_events_is_never_taken_for_one() {
    let scratch = takes(false);
    scratch.refuses("build stream.csv --events", &["--background still"]);
    for flags in ["", "--unknown 2%"] {
        scratch.ok(&format!("build takes/slow.csv takes/fast.csv {QUICK} {flags} -o m.bin"));
        scratch.refuses("eval m.bin stream.csv", &["--background"]);
        let report = scratch.json("eval m.bin stream.csv --background Still");
        assert_eq!(report["events"]["events"], 12, "{flags}");
    }
}

#[test]
fn events_that_are_only_three_times_as_loud_as_the_noise_are_found() {
    let mut random = Random::new(1);
    let log = table("x,label", 4000, |row| {
        let (label, size) = match (row % 100 / 70, row / 100 % 2) {
            (0, _) => ("still", 0.0),
            (_, 0) => ("slow", (0.5 * row as f64).sin()),
            _ => ("fast", (2.0 * row as f64).sin()),
        };
        format!("{:.3},{label}", size + 0.4 * random.signed())
    });
    let built =
        Scratch::with(log).build("--events --background still --algorithm forest --folds 2");
    assert!(figure(&built["events"], "hits") >= 38.0, "{built}");
}

#[test]
fn what_cannot_be_events_is_refused_with_the_cause() {
    let scratch = takes(true);
    assert_has(
        &scratch.stderr("build takes --events --background idle", 2),
        &["`idle`", "`still`"],
    );
    assert_has(&scratch.stderr("build takes --events --vote 3", 2), &["once for each event"]);
    assert_has(&scratch.stderr("build takes --events --task anomaly", 2), &["--task classify"]);
    scratch.write("takes/still.csv", scratch.text("takes/still.csv").replace("\n\n", "\n"));
    scratch.refuses("build takes --events", &["`still` has only one", "--background still"]);
}
