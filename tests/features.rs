//! Which window features a model gets, what its stream keeps, and how a window is chosen.

use serde_json::{Value, json};

use crate::support::{Random, Scratch, assert_has, figure, recordings, table};

fn features(report: &Value) -> Vec<&str> {
    report["window"]["features"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect()
}

/// Twelve subjects, each of another loudness, who hum at one of two close pitches in noise.
fn hums(samples: usize) -> String {
    let mut random = Random::new(3);
    table("subject,x,pitch", 24 * samples, |row| {
        let [subject, class] = [row / samples / 2, row / samples % 2];
        let tone = (row as f64 * [1.5, 1.7][class]).sin();
        let value = 1.5f64.powi(subject as i32) * (tone + 2.5 * random.signed());
        format!("{subject},{value:.4},{}", ["low", "high"][class])
    })
}

#[test]
fn a_spectrum_is_taken_only_where_it_pays_and_is_named_in_hertz() {
    let scratch = Scratch::with(hums(640));
    let flags = "--window 128 --rate 1kHz --split-at-labels --folds 3";
    let report = scratch.build(flags);
    assert!(figure(&report, "score") > 0.9, "{report}");
    // The two pitches are 239 and 271 Hz.
    assert!(features(&report).contains(&"band_db(x at 246-285 Hz)"), "{report}");
    assert!(scratch.score(&format!("{flags} --feature-set basic")) < 0.8);
    assert_eq!(scratch.bytes("m.bin")[3], 1, "basic features keep to format version 1");

    let mut random = Random::new(1);
    let levels = Scratch::with(table("recording,x,y", 24 * 200, |row| {
        format!("{},{:.3},k{}", row / 200, (row / 200 % 2) as f64 + random.signed(), row / 200 % 2)
    }));
    for flags in ["", "--budget 1KiB"] {
        let report = levels.json(&format!("build data.csv --window 64 --folds 0 {flags} -o m.h"));
        assert!(figure(&report["window"], "ram_bytes") <= 40.0, "{report}");
        assert!(!levels.text("m.h").contains("model_sines_"));
    }
}

#[test]
fn a_class_between_two_others_is_found_among_many_features() {
    let mut random = Random::new(2);
    let scratch = Scratch::with(table("recording,a,b,c,d,y", 48 * 32, |row| {
        let level = [-1.0, 0.0, 1.0, 0.0][row / 32 % 4];
        let [a, b, c, d] = [(); 4].map(|()| random.signed());
        format!("{},{a:.3},{b:.3},{:.3},{d:.3},k{}", row / 32, level + 0.3 * c, row / 32 % 2)
    }));
    assert!(scratch.score("--window 16") > 0.95);
}

#[test]
fn a_stream_keeps_only_the_channels_that_are_read_in_the_narrowest_type() {
    let mut random = Random::new(4);
    let scratch = Scratch::with(table("recording,a,b,c,d,y", 16 * 128, |row| {
        let tone = 125.0 + 90.0 * (row as f64 * [0.4, 1.1][row / 128 % 2]).sin();
        let [a, b, d] = [(); 3].map(|()| random.below(250));
        format!("{},{a},{b},{tone:.0},{d},k{}", row / 128, row / 128 % 2)
    }));
    for (flags, bytes) in [
        ("--feature-set shape --input u8", 64 + 4),
        ("--feature-set shape --input i16", 128 + 4),
        // The last value of a float stands in for a NaN.
        ("--feature-set shape", 128 + 4 + 8),
        ("--feature-set sums --input i16 --hop 1", 128 + 12),
    ] {
        let report = scratch.json(&format!("build data.csv --window 64 --folds 0 {flags} -o m.rs"));
        assert_eq!(report["window"]["ram_bytes"], bytes, "{flags}: {report}");
    }
}

#[test]
fn three_axes_get_their_magnitude_unasked() {
    let mut random = Random::new(1);
    let scratch = Scratch::with(table("recording,heat,gX,gY,gZ,class", 1600, |row| {
        let direction = [(); 3].map(|()| random.signed());
        let norm = direction.iter().map(|it| it * it).sum::<f64>().sqrt();
        let [x, y, z] = direction.map(|it| it / norm * (1.0 + 0.02 * (row / 20 % 2) as f64));
        format!("{},{:.2},{x:.4},{y:.4},{z:.4},k{}", row / 20, random.signed(), row / 20 % 2)
    }));
    assert_eq!(scratch.score("--window 4"), 1.0);
    assert_has(&scratch.rules()[0], &["(|gX,gY,gZ|)"]);
}

#[test]
fn a_window_and_a_hop_may_be_times() {
    let scratch = Scratch::with(recordings(9, 120, false));
    let window = |flags: &str| {
        let report = scratch.build(&format!("--folds 0 {flags}"));
        [&report["window"]["length"], &report["window"]["hop"]].map(|it| it.as_u64().unwrap())
    };
    assert_eq!(window("--window 2s --hop 250ms --rate 20"), [40, 5]);
    assert_eq!(window("--window 0.5S --rate 50Hz"), [25, 12]);
    assert_eq!(window("--window 16 --hop 1min --rate 0.1"), [16, 6]);
    scratch.refuses("build data.csv --window 2s", &["--window is given as a time", "--rate"]);
    assert_has(
        &scratch.stderr("build data.csv --window 1ms --rate 20", 2),
        &["20 Hz", "0 samples"],
    );
    assert_has(&scratch.stderr("build data.csv --window 2parsecs", 2), &["2s or 250ms"]);
    scratch.write(
        "data.csv",
        table("time_ms,x,y", 400, |row| {
            format!("{},{}.5,k{}", 10 * row, row / 200 * 5 + row % 3, row / 200)
        }),
    );
    assert_eq!(window("--window 200ms"), [20, 10]);
}

#[test]
fn an_automatic_window_is_as_long_as_pays_and_no_longer() {
    let scratch = Scratch::with(hums(1024));
    let report = scratch.build("--window auto --split-at-labels");
    let tried = report["window_scores"].as_array().unwrap();
    let chosen = tried.iter().find(|it| it["chosen"] == true).unwrap();
    for field in ["length", "hop", "vote"] {
        assert_eq!(chosen[field], report["window"][field]);
    }
    assert!((48.0..=256.0).contains(&figure(chosen, "delay")), "{report}");
    assert!(figure(&tried[0], "score") < 0.75 && figure(&report, "score") > 0.9, "{report}");
    assert!(figure(tried.last().unwrap(), "delay") > figure(chosen, "delay"));
    assert_has(report["validation"].as_str().unwrap(), &["held out by group"]);

    let easy = Scratch::with(recordings(18, 200, false));
    let text = easy.ok("build data.csv --window auto --hop 3 --vote 2 --folds 2");
    assert_has(
        &text,
        &["by delay", "8 samples, every 3; the last 2 vote", "chosen on the same data"],
    );
}

#[test]
fn windows_end_with_a_recording_while_folds_go_by_subject() {
    let mut random = Random::new(5);
    let scratch = Scratch::with(table("take,speaker,x,word", 48 * 25, |row| {
        let take = row / 25;
        format!(
            "{take},s{},{:.3},k{}",
            take / 12,
            (take / 3 % 2) as f64 + random.signed(),
            take / 3 % 2
        )
    }));
    for flags in ["", "--group speaker"] {
        let report = scratch.build(&format!("--window 20 --hop 10 {flags}"));
        assert_eq!(report["rows"], 48);
        assert_eq!(report["validation"], "4-fold cross-validation by group");
        let groups = scratch.json("eval m.bin data.csv")["groups"].clone();
        assert_eq!((&groups[3]["name"], &groups[3]["rows"]), (&json!("s3"), &json!(12)));
    }
}

#[test]
fn the_report_shows_signals_features_answers_and_subjects_as_text() {
    let log = hums(256).replace("low", "<i>low").replace("subject,x", "subject,<u>x");
    let scratch = Scratch::with(log.replace("\n3,", "\n<s>3,"));
    scratch.build("--window 64 --rate 100 --split-at-labels --folds 3 --report r.html");
    let page = scratch.text("r.html");
    assert_has(&page, &["Signals and spectra", "Hz", "chosen features", "held-out recording"]);
    assert_has(&page, &["Score of each subject", "&lt;s&gt;3", "&lt;i&gt;low", "&lt;u&gt;x"]);
    assert!(["<i>", "<u>", "<s>"].iter().all(|tag| !page.contains(tag)));
}

#[test]
#[cfg(unix)]
#[ignore = "needs a C compiler"]
fn long_windows_give_the_same_bits_in_rust_and_in_c() {
    const LENGTH: usize = 4500;
    let mut random = Random::new(6);
    let mut sample = |row: usize| {
        let pace = 0.2 + (row / LENGTH) as f64 * 0.04 + (row % LENGTH / 1500) as f64 * 0.5;
        (9000.0 * (row as f64 * pace).sin() + 3000.0 * random.signed()) as i16
    };
    let samples = Vec::from_iter((0..40 * LENGTH).map(&mut sample));
    let scratch = Scratch::with(table("recording,x,y", samples.len(), |row| {
        format!("{},{},{}.5", row / LENGTH, samples[row], row / LENGTH * 7 % 40)
    }));
    let flags = "--hop 3001 --input i16 --task regress --feature-set spectral --algorithm sloped";
    let report = scratch.build(&format!("--window {LENGTH} {flags} --budget 1500 --folds 0"));
    assert!(features(&report).iter().any(|name| name.starts_with("band_db")), "{report}");

    let bytes = scratch.bytes("m.bin");
    let model = infer::Model::from_bytes(&bytes).unwrap();
    let mut stream = infer::Stream::<i16, 1, LENGTH>::new();
    let answers = samples.iter().filter_map(|&it| stream.push(&model, [it]).unwrap());
    let answers = Vec::from_iter(answers.map(|answer| match answer {
        infer::Prediction::Value(value) => value,
        infer::Prediction::Class(_) => panic!("{answer:?}"),
    }));
    let values = |lines: Vec<String>| {
        Vec::from_iter(lines.iter().map(|it| it.split(',').next().unwrap().parse::<f32>().unwrap()))
    };
    let log = table("x", samples.len(), |row| samples[row].to_string());
    assert_eq!(values(scratch.predict(&log)), answers);
    scratch.write("main.c", include_str!("device/long_window.c"));
    let printed = scratch.shell(
        "trainer export m.bin -o m.h >/dev/null; trainer runtime -o c >/dev/null
        cc -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -Ic main.c c/treelet_{load,predict,stream}.c
        tail -n +2 rows.csv | ./a.out",
    );
    assert_eq!(values(printed.lines().map(str::to_owned).collect()), answers);
}

#[test]
fn samples_that_are_dropped_or_filled_in_are_counted() {
    let log = |is_blank: fn(usize) -> bool| {
        table("subject,x,y,state", 400, |row| {
            let y = if is_blank(row) { String::new() } else { format!("{}.5", row % 7) };
            format!("{},{}.25,{y},k{}", row / 100, row % 3 + 9 * (row / 50 % 2), row / 50 % 2)
        })
    };
    let scratch = Scratch::with(log(|row| (100..200).contains(&row) || (310..315).contains(&row)));
    let remark =
        "values of `y` are missing: the last value is repeated in 5 samples; left out 100 samples";
    for command in ["build data.csv --window 8 --folds 0 -o m.bin", "eval m.bin data.csv"] {
        assert_has(&scratch.stderr(command, 0), &[remark]);
    }
    scratch.write("dead.csv", log(|_| true));
    scratch.refuses("predict m.bin dead.csv", &["`y`", "left out 400 samples"]);
}

#[test]
fn nothing_is_learned_from_the_direction_of_a_log_that_runs_backward() {
    // Only the direction of a ramp tells the classes apart.
    for (step, reads_parts) in [(10, true), (-10, false)] {
        let scratch = Scratch::with(table("time_ms,recording,x,slope", 640, |row| {
            let (time, class) = (9000 + step * row as i32, row / 64 % 2);
            format!("{time},{},{}.5,k{class}", row / 64, [row % 16, 15 - row % 16][class])
        }));
        let command = "build data.csv --window 16 --hop 16 --feature-set shape --folds 0";
        let report = scratch.json(command);
        assert_eq!(features(&report).iter().any(|name| name.contains(" part ")), reads_parts);
        assert_eq!(scratch.stderr(command, 0).contains("time runs backward"), !reads_parts);
    }
}
