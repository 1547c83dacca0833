//! Public data sets as they are published, in the folder that `TREELET_DATA` names.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::reading::assert_variants_agree;
use crate::support::{Scratch, assert_has, figure, given_folder};

/// A scratch folder in which `d` is the data's folder.
fn data() -> Scratch {
    let scratch = Scratch::new();
    std::os::unix::fs::symlink(
        given_folder("TREELET_DATA").canonicalize().unwrap(),
        scratch.path("d"),
    )
    .unwrap();
    scratch
}

fn thousandths(report: &Value, field: &str) -> Vec<i64> {
    report["columns"]
        .as_array()
        .unwrap()
        .iter()
        .map(|column| (1000.0 * column[field].as_f64().unwrap()).round() as i64)
        .collect()
}

#[test]
#[ignore = "needs the public data sets"]
fn every_table_builds_with_its_rows_and_its_column_types() {
    // Each set's inputs, and how many of them are categories.
    let shapes = "iris 4 0,titanic 7 2,loan 4 4,weather.nominal 4 4,weather.numeric 4 2,vote 16 16,credit 20 13,labor 16 8,agaricus 22 22,\
        car 6 6,adult 14 8,winequality 11 0,auto 7 0,wine.data 13 0,wdbc 30 0,letter 16 0,pendigits 16 0,optdigits 64 0,shuttle 9 0,magic 10 0,\
        spambase 57 0,abalone 8 1,housing 13 0,penguins 7 2,ENB 9 0,occupancy 5 0,ai4i 11 1,gesture 6 0,fruit 3 0,basicmotions 6 0";
    let scratch = data();
    let mut built = 0;
    for line in scratch.text("d/SOURCES.tsv").lines().skip(1) {
        let &[file, rows, _, target, task, ..] = &line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let flags = match target.split(' ').next().unwrap() {
            "-" => continue,
            "file" => "--label-from-filename".to_owned(),
            target => format!(
                "--target {target} {}",
                if file.starts_with("winequality") { "--task regress" } else { "" }
            ),
        };
        let Some(shape) =
            shapes.split(',').find(|shape| file.starts_with(shape.split(' ').next().unwrap()))
        else {
            scratch.refuses(
                &format!("build d/{file}"),
                &[if file == "heart_scale" { "LIBSVM" } else { "relational" }],
            );
            continue;
        };
        let report = scratch.json(&format!("build d/{file} {flags} --folds 0"));
        let found = format!(
            " {} {}",
            report["features"].as_array().unwrap().len(),
            report["categories"].as_object().unwrap().len()
        );
        assert!(
            shape.ends_with(&found) && report["rows"].as_u64() == rows.parse().ok(),
            "{file}: {report}"
        );
        assert_eq!(report["task"] == "regress", task.starts_with("regression"), "{file}");
        built += 1;
    }
    assert!(built >= 40);
}

#[test]
#[ignore = "needs the public data sets"]
fn the_gzipped_sensor_logs_load_as_they_are() {
    let scratch = data();
    let sources = scratch.text("d/series/SOURCES.tsv");
    assert!(sources.lines().count() > 5);
    for line in sources.lines().skip(1) {
        let cells: Vec<&str> = line.split('\t').collect();
        let report =
            scratch.json(&format!("build d/series/{} --window {} --folds 0", cells[0], cells[6]));
        let count = |field: &str| report[field].as_array().unwrap().len().to_string();
        assert_eq!([count("features"), count("classes")], [cells[2], cells[4]], "{}", cells[0]);
    }
}

#[test]
#[ignore = "needs the public data sets"]
fn saving_a_published_table_another_way_gives_the_same_model() {
    let scratch = data();
    assert_variants_agree(
        &format!("a,b,c,d,class\n{}\n", scratch.text("d/iris.data").trim_end()),
        "",
    );
    for (file, flags) in [
        ("titanic_train.csv", "--target Survived"),
        ("penguins.csv", "--target species"),
        ("loan.csv", ""),
    ] {
        assert_variants_agree(&scratch.text(&format!("d/{file}")).replace('\r', ""), flags);
    }
}

#[test]
#[ignore = "needs the public data sets, and a font for Chinese"]
fn the_textbook_tables_give_the_textbook_gains_and_trees() {
    let scratch = data();
    let loan = scratch.json("profile d/loan.csv");
    assert_eq!(
        [thousandths(&loan, "gain"), thousandths(&loan, "gain_ratio")],
        [[83, 324, 420, 363], [52, 352, 433, 232]]
    );
    assert_eq!(
        thousandths(&scratch.json("profile d/weather.nominal.arff"), "gain"),
        [247, 29, 152, 48]
    );
    let rules = |arguments: &str| {
        scratch.ok(&format!("build -o m.bin --no-proba {arguments}"));
        let mut rules: Vec<_> =
            scratch.rules().iter().map(|rule| rule.replace(" (or missing)", "")).collect();
        rules.sort();
        rules.join("; ")
    };
    assert_eq!(
        rules("d/loan.csv --algorithm id3"),
        "if 有自己的房子 = 否 and 有工作 = 否 then 否; if 有自己的房子 = 否 and 有工作 = 是 then 是; if 有自己的房子 = 是 then 是"
    );
    scratch.ok("plot m.bin -o loan.png");
    let start = "if outlook = overcast then yes; if outlook = rainy and windy = FALSE then yes; if outlook = rainy and windy = TRUE then no; if outlook = sunny and humidity";
    assert_eq!(
        rules("d/weather.nominal.arff --algorithm id3"),
        format!("{start} = high then no; if outlook = sunny and humidity = normal then yes")
    );
    assert_eq!(
        rules("d/weather.numeric.arff --algorithm c45"),
        format!("{start} <= 77.5 then yes; if outlook = sunny and humidity > 77.5 then no")
    );
}

#[test]
#[ignore = "needs the public data sets"]
fn titanic_as_published() {
    let scratch = data();
    assert!(
        scratch.json("build d/titanic_train.csv --target Survived -o m.bin")["score"]
            .as_f64()
            .unwrap()
            >= 0.8
    );
    assert!(scratch.rules().iter().any(
        |rule| rule.starts_with("if Sex = female and Pclass <= 2.5") && rule.contains("then 1")
    ));
    let report = scratch.json("build d/titanic_train.csv --target Survived --features Sex,Pclass,Parch,SibSp,Embarked --max-depth auto");
    for (depth, reference) in [0.787, 0.776, 0.801, 0.798, 0.792].into_iter().enumerate() {
        assert!(
            (report["depth_scores"][depth]["score"].as_f64().unwrap() - reference).abs() < 0.015,
            "{report}"
        );
    }
}

#[test]
#[ignore = "needs the public data sets"]
fn test_files_score_as_they_should() {
    let scratch = data();
    let score =
        |arguments: &str| scratch.json(&format!("build {arguments}"))["score"].as_f64().unwrap();
    assert!(score("d/adult.data --test d/adult.test") > 0.85);
    assert!(
        score("d/occupancy_datatraining.txt")
            < score("d/occupancy_datatraining.txt --split random") - 0.01
    );
    assert!(
        score("d/fruit_apple.csv d/fruit_banana.csv d/fruit_orange.csv --label-from-filename")
            > 0.9
    );
    assert_has(
        &scratch.ok("profile d/ai4i2020.csv --target Machine_failure"),
        &["a leak?   HDF", "UDI: row number"],
    );
}

#[test]
#[ignore = "needs the public data sets"]
fn scores_describe_what_the_device_will_do() {
    let scratch = data();
    scratch.ok("build d/occupancy_datatraining.txt --window 30 --hop 1 -o m.bin");
    assert_eq!(scratch.json("eval m.bin d/occupancy_datatest.txt")["rows"], 2636);

    let build = "build d/ai4i2020.csv --target Machine_failure -o m.bin";
    assert_has(&scratch.ok(build), &["--ignore 'TWF,HDF,PWF,OSF'"]);
    let search = "--ignore TWF,HDF,PWF,OSF,RNF --budget 3KiB --class-weight balanced";
    let printed = figure(&scratch.json(&format!("{build} {search}")), "score");
    assert!((printed - figure(&scratch.json("eval m.bin d/ai4i2020.csv"), "score")).abs() < 0.03);
}

#[test]
#[ignore = "needs the public data sets"]
fn motion_logs_are_learned_from_windows() {
    let scratch = data();
    let report = scratch.json("build d/basicmotions_train.csv --target activity --group recording --window 32 --hop 16 -o model.rs --test d/basicmotions_test.csv");
    assert!(
        report["score"].as_f64().unwrap() >= 0.97
            && report["device_bytes"].as_u64().unwrap() <= 256,
        "{report}"
    );
    let report = scratch
        .json("build d/gesture_flex.csv d/gesture_punch.csv --label-from-filename --window 119");
    assert_eq!((&report["rows"], &report["classes"]), (&json!(20), &json!(["flex", "punch"])));
    assert!(report["score"].as_f64().unwrap() >= 0.9);
}
