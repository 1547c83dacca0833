//! Anomalies, `unknown`, operating points and class weights, as a user meets them. All data is synthetic.

use serde_json::Value;

use crate::support::{Random, Scratch, assert_has, capture, figure, mixed, recordings, table};

/// A pump that runs at one of two speeds, and whose current follows its speed.
fn pump(rows: usize, seed: u64) -> String {
    let mut random = Random::new(seed);
    table("speed,current,heat", rows, |_| {
        let speed = [900.0, 1500.0][random.below(2)] + 100.0 * random.signed();
        let current = speed / 500.0 + 0.05 * (random.signed() + random.signed());
        format!("{speed:.1},{current:.3},{:.2}", 40.0 + 2.0 * (random.signed() + random.signed()))
    })
}

fn cells(line: &str) -> (&str, u64, &str) {
    let [class, score, rule] = line.split(',').collect::<Vec<_>>()[..] else { panic!("{line}") };
    (class, score.parse().unwrap(), rule)
}

#[test]
fn normal_rows_alone_teach_what_is_off_and_in_which_input() {
    let scratch = Scratch::with(pump(1000, 1));
    let built = scratch.build("--task anomaly --budget 600");
    assert_eq!(built["task"], "anomaly");
    assert_eq!(built["features"], serde_json::json!(["speed", "current", "heat"]));
    assert!(figure(&built, "device_bytes") <= 600.0 && built["score"].is_null());
    // The second and third rows lie within every input's range.
    let rows = "speed,current,heat\n1500,3,40\n1200,2.4,40\n900,3,40\n900,1.8,60\n900,1.8,600\n900,1.8,6000\n";
    scratch.write("rows.csv", rows);
    let printed = scratch.ok("predict m.bin rows.csv --explain");
    assert!(printed.starts_with("prediction,score,rule\nnormal,"));
    let lines = Vec::from_iter(printed.lines().skip(2).map(cells));
    assert!(lines.iter().all(|line| line.0 == "anomaly"), "{printed}");
    assert!(lines[2..].iter().all(|line| line.2 == "most off: heat"), "{printed}");
    assert!(lines[2..].windows(2).all(|pair| pair[1].1 > 8 * pair[0].1), "{printed}");
}

#[test]
fn new_normal_rows_get_about_the_false_alarms_that_were_asked_for() {
    let scratch = Scratch::with(pump(2000, 1));
    scratch.write("new.csv", pump(8000, 2));
    for (flags, share) in [("", 0.01), ("--false-alarms 5%", 0.05), ("--false-alarms 2,5%", 0.025)]
    {
        scratch.build(&format!("--task anomaly --folds 0 {flags}"));
        let rate = figure(&scratch.json("eval m.bin new.csv")["alarms"], "false_alarm_rate");
        assert!((share / 2.0..share * 2.0).contains(&rate), "{share}: {rate}");
    }
}

#[test]
fn labelled_anomalies_only_score_the_model() {
    let normal = pump(600, 1);
    let labelled = |label: &str| -> String {
        normal.lines().skip(1).map(|line| format!("{line},{label}\n")).collect()
    };
    let faults = |heat: usize| {
        table("speed,current,heat,state", 40, |row| format!("900,1.8,{},f{}", heat + row, row % 2))
    };
    let scratch = Scratch::with(faults(50) + &labelled("OK"));
    let flags = "--task anomaly --target state --normal ok --split random --strip";
    let built = scratch.build(flags);
    assert_eq!(built["alarms"]["detections"], 40);
    assert!(figure(&built, "score") > 0.999);
    let first = scratch.bytes("m.bin");
    scratch.write("data.csv", faults(500) + &labelled("OK"));
    scratch.build(flags);
    assert!(scratch.bytes("m.bin") == first);

    // A model with names remembers which class is normal.
    scratch.build("--task anomaly --target state --normal ok --folds 0");
    assert_has(
        &scratch.ok("eval m.bin data.csv"),
        &["40 of 40 rows detected", "false alarms", "AUC"],
    );
    scratch.refuses("build data.csv --task anomaly --target state", &["`OK`", "--normal"]);
    scratch.write("data.csv", &normal);
    scratch.build("--task anomaly --folds 0");
    scratch.write("test.csv", faults(50).replace("state", "label") + &labelled("OK"));
    scratch.refuses("eval m.bin test.csv", &["`label`", "--normal"]);
    assert_eq!(scratch.json("eval m.bin test.csv --normal ok")["alarms"]["positives"], 40);
}

#[test]
fn an_input_that_never_changed_or_a_category_never_seen_is_an_anomaly() {
    let mut random = Random::new(1);
    let scratch = Scratch::with(table("level,valve,mode", 300, |row| {
        format!("{},1,{}", random.signed(), ["day", "night"][row % 2])
    }));
    scratch.build("--task anomaly --folds 0 --features level,valve,mode");
    let answers = scratch.predict("level,valve,mode\n0,1,day\n0,0,day\n0,1,test\n");
    let classes = Vec::from_iter(answers.iter().map(|line| line.split(',').next().unwrap()));
    assert_eq!(classes, ["normal", "anomaly", "anomaly"]);
}

#[test]
fn a_folder_of_normal_recordings_needs_no_labels() {
    let scratch = Scratch::new();
    for take in 0..4 {
        scratch.write(&format!("fan/take{take}.csv"), capture(false, 800, take));
    }
    scratch.write("new.csv", capture(false, 800, 9));
    scratch.write("shaken.csv", capture(true, 200, 9));
    for limit in ["", "--flash 2500", "--ram 500"] {
        scratch.ok(&format!("build fan --task anomaly --window 32 {limit} -o m.h"));
    }
    scratch.ok("build fan --task anomaly --window 32 -o m.bin --report r.html");
    assert_has(&scratch.text("r.html"), &["Detecting anomalies", "The regions", "false alarms"]);
    let alarms = |file| scratch.ok(&format!("predict m.bin {file}")).matches("anomaly").count();
    assert!(alarms("new.csv") <= 2 && alarms("shaken.csv") == 11);
    assert_has(&scratch.stderr("build fan --task anomaly --window auto", 2), &["--window 128"]);
}

#[test]
fn faults_in_a_folder_beside_the_normal_files_are_never_learned() {
    let scratch = Scratch::new();
    for take in 0..3 {
        scratch.write(&format!("logs/Normal/take{take}.csv"), capture(false, 400, take));
        scratch.write(&format!("logs/shaken/take{take}.csv"), capture(true, 400, 5 + take));
    }
    let built = scratch.json("build logs --task anomaly --window 32");
    assert!(figure(&built["alarms"], "recall") > 0.99, "{built}");
    scratch.ok("build logs/Normal --task anomaly --window 32 -o m.bin");
    let scored = scratch.json("eval m.bin logs/Normal/take0.csv logs/shaken/take0.csv");
    assert_eq!(scored["alarms"]["detections"], 24);
    std::fs::rename(scratch.path("logs/Normal"), scratch.path("logs/calm")).unwrap();
    assert_has(
        &scratch.remarks("build logs --task anomaly --window 32"),
        &["`shaken`", "--normal"],
    );
}

/// Three classes, each round a corner of a square. A fourth has the last corner.
fn corners(classes: usize, seed: u64) -> String {
    let mut random = Random::new(seed);
    table("x,y,class", 300 * classes, |_| {
        let class = random.below(classes);
        let [x, y] =
            [class % 2, class / 2].map(|at| 6.0 * at as f64 + random.signed() + random.signed());
        format!("{x:.3},{y:.3},k{class}")
    })
}

#[test]
fn a_class_that_was_never_seen_is_unknown_and_few_familiar_rows_are() {
    let scratch = Scratch::with(corners(3, 1));
    scratch.write("test.csv", corners(4, 2));
    for flags in ["", "--algorithm forest", "--budget 400"] {
        let built = scratch.build(&format!("--unknown 4% --folds 0 {flags}"));
        assert_eq!(built["classes"], serde_json::json!(["k0", "k1", "k2", "unknown"]));
        let unknown = &scratch.json("eval m.bin test.csv")["unknown"];
        assert!(figure(unknown, "recall") > 0.98, "{unknown}");
        assert!((0.02..0.08).contains(&figure(unknown, "false_alarm_rate")), "{unknown}");
    }
    let model = scratch.bytes("m.bin");
    let model = infer::Model::from_bytes(&model).unwrap();
    let (class, score) = model.predict_with_score(&[0.0f32, 60.0]).unwrap();
    assert_eq!((model.class_name(class), score.input), (Some("unknown"), 1));
    assert_eq!(model.predict(&[0.0f32, 0.0]), Err(infer::Error::WrongCall));
    scratch.write("data.csv", corners(3, 1).replace("k2", "Unknown"));
    assert_has(&scratch.stderr("build data.csv --unknown 2%", 2), &["already named unknown"]);
}

#[test]
fn a_board_that_lies_still_is_unknown_to_a_model_of_motions() {
    let scratch = Scratch::with(recordings(12, 160, false));
    scratch.build("--window 16 --unknown 2% --folds 0");
    let answers = scratch.predict(&table("x,y,z", 40, |row| format!("0.00{},0.001,1", row % 3)));
    assert!(
        answers.len() == 4 && answers.iter().all(|line| line.starts_with("unknown,")),
        "{answers:?}"
    );
}

/// Classes that overlap along one input, of which the second is rare.
fn overlapping(rows: usize, classes: usize, seed: u64) -> String {
    let mut random = Random::new(seed);
    table("x,noise,class", rows, |_| {
        let class = [0, 0, 0, 0, 0, 0, 0, 1, 2, 2][random.below(10)] % classes;
        let x = 1.5 * class as f64 + random.signed() + random.signed() + random.signed();
        format!("{x:.3},{},k{class}", random.signed())
    })
}

#[test]
fn an_operating_point_holds_on_new_rows_with_every_kind_of_leaf() {
    for classes in [2, 3] {
        let scratch = Scratch::with(overlapping(1500, classes, 1));
        scratch.write("test.csv", overlapping(10_000, classes, 2));
        let alarms = |flags: &str| -> Value {
            scratch.build(&format!("--positive k1 --folds 0 {flags}"));
            scratch.json("eval m.bin test.csv")["alarms"].clone()
        };
        let learners = [
            "--algorithm forest --trees 12 --min-samples-leaf 20",
            "--algorithm boost --trees 12 --max-leaves 3",
            "--algorithm sloped --budget 160",
        ];
        for learner in learners {
            let found = alarms(&format!("--min-recall 90% {learner}"));
            assert!((0.87..0.98).contains(&figure(&found, "recall")), "{learner}: {found}");
            let quiet = alarms(&format!("--false-alarms 5% {learner}"));
            assert!(
                (0.02..0.06).contains(&figure(&quiet, "false_alarm_rate")),
                "{learner}: {quiet}"
            );
        }
        let found = alarms("--min-recall 90% --prune none --min-samples-leaf 60");
        assert!(
            figure(&found, "recall") > 0.87 && figure(&found, "false_alarm_rate") < 0.7,
            "{found}"
        );
    }
}

#[test]
fn the_report_draws_recall_against_false_alarms() {
    let scratch = Scratch::with(overlapping(400, 2, 1));
    scratch.ok("build data.csv --positive k1 --min-recall 80% --algorithm boost --report r.html");
    assert_has(&scratch.text("r.html"), &["Recall against false alarms", "% recall, "]);
    let remarks =
        scratch.remarks("build data.csv --positive k1 --min-recall 99.9% --algorithm boost");
    assert_has(&remarks, &["too few to show"]);
}

#[test]
fn given_weights_decide_a_mixed_leaf_whatever_their_scale() {
    let scratch = Scratch::with(table("x,state", 100, |row| {
        format!("1,{}", if row < 10 { "fail" } else { "ok" })
    }));
    for learner in ["", "--algorithm forest", "--algorithm boost", "--budget 200"] {
        for (weights, answer) in
            [("ok=1,fail=5", "ok"), ("ok=1,FAIL=20", "fail"), ("ok=0.05", "fail")]
        {
            scratch.build(&format!("--features x --folds 0 --class-weight {weights} {learner}"));
            assert_eq!(scratch.predict("x\n1\n"), [answer], "{learner} {weights}");
        }
    }
    assert_has(&scratch.stderr("build data.csv --class-weight bad=2", 2), &["`bad`", "`fail`"]);
}

#[test]
fn every_limit_is_kept_and_the_least_that_is_named_works() {
    let scratch = Scratch::with(mixed(300, 3, false, 1));
    let limits = [
        ("--budget", "table_bytes"),
        ("--flash", "flash_bytes"),
        ("--ram", "ram_bytes"),
        ("--max-instructions", "max_instructions"),
    ];
    for job in ["--task anomaly", "--unknown 2%", "--positive c1 --min-recall 80%"] {
        for (limit, field) in limits {
            let command = format!("build data.csv --folds 0 -o m.h {job} {limit}");
            let refusal = scratch.stderr(&format!("{command} 1"), 1);
            let (_, rest) = refusal.split_once("that would do is ").unwrap();
            let least: f64 =
                rest.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap();
            // A threshold takes a few bytes that only the learned model shows.
            let least = if job.contains("positive") { least + 60.0 } else { least };
            for most in [least, 2.0 * least] {
                let built = scratch.json(&format!("{command} {most}"));
                assert!(figure(&built, field) <= most, "{command} {most}: {built}");
            }
        }
    }
}

#[test]
fn options_that_do_not_go_together_say_what_to_do() {
    let scratch = Scratch::iris();
    for (flags, part) in [
        ("--min-recall 90%", "--positive"),
        ("--false-alarms 1%", "--positive"),
        ("--positive Iris-setosa", "--min-recall"),
        ("--positive rose --min-recall 90%", "`Iris-setosa`"),
        ("--positive Iris-setosa --min-recall 90", "such as 1% or 90%"),
        ("--positive Iris-setosa --min-recall 100%", "below 100%"),
        ("--positive Iris-setosa --min-recall 90% --false-alarms 1%", "pass one"),
        ("--unknown 2% --target sepal_length", "the target is a number"),
        ("--normal Iris-setosa", "--task anomaly"),
        ("--task anomaly --algorithm forest", "--budget"),
        ("--task anomaly --unknown 2%", "leave out"),
        ("--task anomaly --false-alarms 70%", "to 50%"),
    ] {
        assert_has(&scratch.stderr(&format!("build data.csv {flags}"), 2), &[part]);
    }
}
