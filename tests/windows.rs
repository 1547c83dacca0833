//! Learning from windows of a log.

use serde_json::json;

use crate::support::{Random, Scratch, assert_has, recordings, table};

/// The first and last row of each window that `m.bin` cuts from some files.
fn spans(scratch: &Scratch, files: &str) -> Vec<String> {
    scratch
        .ok(&format!("predict m.bin {files}"))
        .lines()
        .skip(1)
        .map(|line| line.split_once(',').unwrap().1.to_owned())
        .collect()
}

#[test]
fn frequency_alone_tells_recordings_apart() {
    let scratch = Scratch::with(recordings(18, 120, false));
    let report = scratch.build("--window 32 --hop 16");
    assert!(report["score"].as_f64().unwrap() > 0.97);
    assert!(report["window"]["features"].as_array().unwrap().len() <= 2);
    assert!(scratch.score("") < 0.5);
    assert!(scratch.score("--window 32 --budget 100 --strip") > 0.95);
    assert_has(&scratch.ok("show m.bin"), &["432 bytes of RAM", "on average", "ends a window"]);
    scratch.shell("trainer build data.csv --window 32 --folds 2 --report r.html; trainer compare data.csv --window 32 --folds 2");
    assert_has(&scratch.text("r.html"), &["108 windows"]);
}

#[test]
fn random_labels_score_near_chance_however_far_windows_overlap() {
    // Every recording wanders about a level of its own, which any overlap would give away.
    let mut random = Random::new(1);
    let mut level = 0.0;
    let mut class = 0;
    let lines: Vec<String> = (0..6000)
        .map(|row| {
            if row % 60 == 0 {
                level = random.signed();
                class = random.below(2);
            }
            format!("{},{:.4},{class}", row / 60, level + 0.002 * random.signed())
        })
        .collect();
    let scratch = Scratch::with(table("recording,x,y", lines.len(), |row| lines[row].clone()));
    for flags in ["", "--split time", "--features x --ignore recording --algorithm forest"] {
        assert!(scratch.score(&format!("--window 24 --hop 1 {flags}")) < 0.66, "{flags}");
    }
    assert!(scratch.score("--window 24 --hop 1 --split random") > 0.9);
    let unbroken = Scratch::with(table("x,y", lines.len(), |row| {
        lines[row].split_once(',').unwrap().1.to_owned()
    }));
    assert!(unbroken.score("--window 24 --hop 1") < 0.66);
}

#[test]
fn a_window_never_crosses_a_file_a_group_or_a_blank_line() {
    let scratch = Scratch::with(table("take,x,y", 16, |row| {
        format!("{},{}.5,{}", row / 4, row / 8, row / 8)
    }));
    scratch.build("--window 3 --hop 1 --group take --prune none");
    scratch.write(
        "a.csv",
        "take,x,y\n1,0,0\n1,0,1\n1,0,0\n2,0,0\n2,0,0\n\n2,0,0\n2,0,0\n2,0,0\n2,0,0\n",
    );
    scratch.write("b.csv", "take,x,y\n2,0,0\n2,0,0\n2,0,0\n");
    assert_eq!(spans(&scratch, "a.csv b.csv"), ["1,3", "6,8", "7,9", "10,12"]);
    // The first three rows hold a change of label.
    assert_eq!(scratch.json("eval m.bin a.csv b.csv")["rows"], 4);
    assert_eq!(scratch.json("eval m.bin a.csv b.csv --split-at-labels")["rows"], 3);
    assert_eq!(spans(&scratch, "a.csv --split-at-labels"), ["6,8", "7,9"]);
    scratch.refuses("build data.csv --window 5 --group take", &["fills a window of 5"]);
}

#[test]
fn a_missing_sample_repeats_the_last_and_time_is_no_channel() {
    let scratch = Scratch::with(table("time,x,y", 40, |row| {
        format!("{},{}.5,{}", 10 * row, row / 20 * 10, row / 20)
    }));
    assert_eq!(scratch.build("--window 2 --hop 1 --prune none")["features"], json!(["x"]));
    assert_eq!(scratch.predict("time,x\n0,\n1,10.5\n2,\n3,\n"), ["1,2,3", "1,3,4"]);
}

#[test]
fn a_magnitude_does_not_depend_on_orientation() {
    let mut random = Random::new(1);
    let scratch = Scratch::with(table("recording,x,y,class", 800, |row| {
        let angle = 3.2 * random.signed();
        let length = 1.0 + 0.02 * (row / 20 % 2) as f64;
        format!(
            "{},{:.4},{:.4},{}",
            row / 20,
            length * angle.cos(),
            length * angle.sin(),
            row / 20 % 2
        )
    }));
    assert_eq!(scratch.score("--window 4 --magnitude x,y"), 1.0);
    assert_has(&scratch.rules()[0], &["(|x,y|) <= 1.01"]);
    assert!(scratch.score("--window 4") < 0.95);
}

#[test]
fn a_vote_rides_out_one_odd_window() {
    let scratch = Scratch::with(table("x,y", 40, |row| format!("{}.5,{}", row / 20, row / 20)));
    scratch.build("--window 2 --hop 2 --vote 3 --prune none");
    let answers = scratch.predict("x\n0.5\n0.5\n0.5\n0.5\n1.5\n1.5\n0.5\n0.5\n1.5\n1.5\n");
    assert_eq!(answers.iter().map(|line| &line[..1]).collect::<String>(), "00001");
}

#[test]
fn the_fingerprint_covers_what_firmware_relies_on_and_no_more() {
    let scratch = Scratch::with(recordings(9, 60, true));
    let fingerprint =
        |flags: &str| scratch.build(&format!("--folds 0 {flags}"))["fingerprint"].clone();
    let usual = fingerprint("--window 16");
    assert_eq!(usual, fingerprint("--window 16 --algorithm forest --magnitude x,y,z --vote 3"));
    for flags in [
        "--window 17 --hop 8",
        "--window 16 --hop 4",
        "--window 16 --input i16",
        "--window 16 --features y,x,z",
    ] {
        assert_ne!(usual, fingerprint(flags), "{flags}");
    }
    scratch.write("data.csv", recordings(9, 60, true).replace("fast", "quick"));
    assert_ne!(usual, fingerprint("--window 16"));
}

/// A quiet log with an event of `length` samples in every `period`. Events take turns at these levels.
fn events(length: usize, period: usize, levels: [f64; 2]) -> Vec<String> {
    let mut random = Random::new(1);
    let line = |row: usize| match (row % period >= period - length, row / period % 2) {
        (false, _) => format!("{:.4},quiet", 0.02 + 0.005 * random.signed()),
        (true, kind) => {
            format!("{:.4},{}", levels[kind] + 0.005 * random.signed(), ["low", "high"][kind])
        }
    };
    (0..4040).map(line).collect()
}

#[test]
fn eval_scores_just_what_predict_answers_votes_and_all() {
    let mut lines = events(20, 101, [1.0, 2.0]);
    for line in lines.iter_mut().step_by(7) {
        line.truncate(line.find(',').unwrap() + 1);
    }
    let scratch = Scratch::with(table("x,y", lines.len(), |row| lines[row].clone()));
    for flags in ["--hop 1", "--hop 4 --vote 5"] {
        assert!(
            !scratch
                .remarks(&format!("build data.csv --window 32 {flags}"))
                .contains("short event")
        );
        let estimate = scratch.score(&format!("--window 32 {flags}"));
        let answers = scratch.ok("predict m.bin data.csv");
        let is_right = |line: &str| {
            let last_row: usize = line.rsplit(',').next()?.parse().ok()?;
            let truth = lines[last_row - 1].split(',').nth(1).filter(|label| !label.is_empty())?;
            Some(line.starts_with(truth))
        };
        let outcomes: Vec<bool> = answers.lines().filter_map(is_right).collect();
        let right = outcomes.iter().filter(|&&right| right).count();
        let report = scratch.json("eval m.bin data.csv");
        assert_eq!(report["rows"], outcomes.len());
        assert_eq!(report["score"], right as f64 / outcomes.len() as f64);
        assert!(estimate < scratch.fit() + 0.03, "{flags}");
    }
}

#[test]
fn an_event_that_falls_between_two_hops_is_learned_from_but_not_scored() {
    // Every window ends 50 samples before an event does.
    let lines = events(3, 101, [1.0, 2.0]);
    let scratch = Scratch::with(table("x,y", lines.len(), |row| lines[row].clone()));
    let build = "build data.csv --window 51 --hop 101 -o m.bin";
    assert_has(&scratch.remarks(build), &["40 short events", "--hop"]);
    assert_has(&scratch.ok(build), &["not tested, for lack of windows: high, low"]);
    let last_window = table("x,y", 51, |row| lines[lines.len() - 51 + row].clone());
    assert_eq!(scratch.predict(&last_window), ["high,1,51"]);
    scratch.refuses(&format!("{build} --split-at-labels --split random"), &["the class `high`"]);
}

#[test]
fn no_rare_level_saturates_and_a_glitch_flattens_nothing() {
    let recalls = |lines: &[String]| {
        let scratch = Scratch::with(table("x,y", lines.len(), |row| lines[row].clone()));
        let report = scratch.build("--window 2 --hop 1 --split-at-labels");
        let classes = report["class_scores"].as_array().unwrap().iter();
        classes.map(|class| class["recall"].as_f64().unwrap()).fold(1.0, f64::min)
    };
    assert!(recalls(&events(3, 404, [3.0, 12.0])) > 0.9);
    assert!(recalls(&events(3, 404, [3e4, 12e4])) > 0.9);
    let mut lines = events(20, 101, [0.05, 0.1]);
    lines[30] = "4e9,quiet".to_owned();
    assert!(recalls(&lines) > 0.9);
}
