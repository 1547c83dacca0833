//! ID3, C4.5, and the commands that describe a table.

use serde_json::json;

use crate::support::{Random, Scratch, assert_has, figure, mixed, table};

/// The shape alone decides, but for squares, where the size does.
fn shapes() -> Scratch {
    Scratch::with(table("shape,size,sides,keep", 48, |row| {
        let shape = ["round", "square", "star"][row % 3];
        let size = ["big", "small"][row / 3 % 2];
        format!(
            "{shape},{size},{},{}",
            row / 6 % 2,
            shape == "round" || shape == "square" && size == "big"
        )
    }))
}

#[test]
fn id3_gives_a_branch_to_each_value() {
    let scratch = shapes();
    let report = scratch.build("--algorithm id3");
    assert_eq!(
        (&report["leaves"], &report["depth"], &report["categories"]["sides"]),
        (&json!(4), &json!(2), &json!(["0", "1"]))
    );
    let shown = scratch.ok("show m.bin");
    let branches: Vec<_> = shown.lines().filter(|line| line.starts_with(['├', '└'])).collect();
    assert_eq!(
        branches,
        [
            "├─ shape = square",
            "├─ shape = star: false (100%)",
            "└─ shape = round (or missing): true (100%)"
        ]
    );
    assert_eq!(scratch.build("--algorithm id3 --min-gain 0.7")["leaves"], 1);
    assert_eq!(scratch.build("--algorithm id3 --max-leaves 2")["leaves"], 1);
}

#[test]
fn id3_points_to_c45_for_a_continuous_column() {
    Scratch::iris()
        .refuses("build data.csv --algorithm id3", &["`sepal_length` is continuous", "c45"]);
}

#[test]
fn gain_ratio_sees_through_a_column_of_many_values() {
    // `code` and `truth` both give the class, but `code` takes twelve branches to do it.
    let scratch = Scratch::with(table("code,truth,y", 48, |row| {
        format!("k{},t{},{}", row % 12, row % 2, row % 2)
    }));
    assert_eq!(scratch.build("--algorithm id3")["leaves"], 12);
    assert_eq!(scratch.build("--algorithm c45")["leaves"], 2);
}

#[test]
fn c45_takes_numbers_and_gaps_and_prunes_by_default() {
    let scratch = Scratch::with(mixed(1500, 2, false, 1));
    let pruned = scratch.build("--algorithm c45");
    let full = scratch.build("--algorithm c45 --prune none");
    assert!(figure(&pruned, "leaves") < figure(&full, "leaves"));
    assert!(pruned["score"].as_f64().unwrap() > 0.8);
}

#[test]
fn profile_gives_gains_and_finds_leaks_and_pairs() {
    let shape = &shapes().json("profile data.csv")["columns"][0];
    assert!((shape["gain"].as_f64().unwrap() - 2.0 / 3.0).abs() < 1e-9);
    assert!((shape["gain_ratio"].as_f64().unwrap() - 2.0 / 3.0 / 3f64.log2()).abs() < 1e-9);

    let mut random = Random::new(1);
    let scratch = Scratch::with(table("id,celsius,kelvin,alarm,y", 100, |row| {
        let heat = random.signed();
        let class = random.below(2);
        format!(
            "{row},{heat},{:.3},{},{class}",
            heat + 273.0,
            if row < 10 { String::new() } else { class.to_string() }
        )
    }));
    let report = scratch.json("profile data.csv");
    assert_eq!(
        (&report["columns"][2]["distinct"], &report["columns"][2]["range"]),
        (&json!(2), &json!([0.0, 1.0]))
    );
    assert_has(
        &scratch.ok("profile data.csv"),
        &["10.0%", "id: identifier", "celsius and kelvin: r = 1.000", "a leak?   alarm"],
    );
}

#[test]
fn compare_gives_each_algorithm_the_score_that_build_does() {
    let scratch = Scratch::with(mixed(120, 2, false, 1));
    let report = scratch.json("compare data.csv --folds 3");
    let rows = report["algorithms"].as_array().unwrap();
    assert_eq!(rows.len(), 7);
    for row in rows {
        match row["algorithm"].as_str().unwrap() {
            "id3" => assert_has(row["skipped"].as_str().unwrap(), &["continuous"]),
            algorithm => {
                let built = scratch.build(&format!("--folds 3 --strip --algorithm {algorithm}"));
                assert_eq!(
                    [&row["score"], &row["leaves"], &row["device_bytes"]],
                    [&built["score"], &built["leaves"], &built["device_bytes"]]
                );
            }
        }
    }
}
