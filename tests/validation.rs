//! The score comes from rows that had no part in the model.

use crate::support::{PLAIN, Random, Scratch, assert_has, figure, mixed, table};

#[test]
fn noise_scores_near_chance_whatever_is_chosen_on_the_way() {
    let mut random = Random::new(1);
    let scratch = Scratch::with(table("a,b,c,y", 400, |_| {
        format!("{},{},{},{}", random.signed(), random.signed(), random.signed(), random.below(2))
    }));
    for flags in [
        "",
        "--prune none",
        "--max-depth auto",
        "--algorithm boost",
        "--budget 300 --folds 3",
        "--test-size 0.5",
    ] {
        assert!(scratch.score(flags) < 0.58, "{flags}");
    }
}

#[test]
fn folds_train_on_all_rows_and_a_test_size_does_not() {
    let scratch = Scratch::with(mixed(300, 3, false, 1));
    assert!(scratch.build(PLAIN)["score"].is_null());
    let all = scratch.bytes("m.bin");
    scratch.build("--prune none --folds 3");
    assert!(all == scratch.bytes("m.bin"));
    let held_out = scratch.score("--prune none --test-size 0.3");
    assert!((scratch.fit() - (0.7 + 0.3 * held_out)).abs() < 1e-9);
}

#[test]
fn a_test_file_scores_as_eval_does() {
    let scratch = Scratch::with(mixed(300, 0, false, 1));
    scratch.write("test.csv", mixed(100, 0, false, 2));
    assert_eq!(
        scratch.build("--test test.csv")["score"],
        scratch.json("eval m.bin test.csv")["score"]
    );
}

#[test]
fn a_class_with_fewer_rows_than_folds_is_no_obstacle() {
    let scratch = Scratch::with(table("x,y", 21, |row| {
        format!("{}.5,{}", row / 10, ["a", "b", "c"][row / 10])
    }));
    assert_eq!(scratch.score(""), 20.0 / 21.0);
}

/// Stretches of 20 rows that each have their own level, and a label that is a coin's toss.
fn stretches(header: &str, first: impl Fn(usize) -> String) -> Scratch {
    let mut random = Random::new(5);
    let own: Vec<_> = (0..60).map(|_| (random.signed(), random.below(2))).collect();
    Scratch::with(table(header, 1200, |row| {
        format!("{},{},{}", first(row), own[row / 20].0, own[row / 20].1)
    }))
}

#[test]
fn a_subject_stays_on_one_side() {
    let scratch = stretches("Subject ID,level,y", |row| format!("s{}", row / 20));
    assert_has(&scratch.stderr("build data.csv", 0), &["`Subject ID`", "--group"]);
    assert!(scratch.score("") < 0.7);
    assert!(scratch.score("--split random") > 0.95);
    let unnamed = stretches("animal,level,y", |row| (row / 20).to_string());
    assert!(unnamed.score("--group animal") < 0.7);
    // Pruning is chosen on whole groups too, so it sees that the splits are of no use.
    assert!(
        figure(&unnamed.build("--group animal"), "leaves")
            < figure(&unnamed.build("--ignore animal --split random"), "leaves")
    );
}

#[test]
fn an_ordered_time_column_holds_out_whole_stretches() {
    type Moment = fn(usize) -> String;
    let spellings: [(&str, Moment); 3] = [
        ("when", |row| format!("2024-03-01 {:02}:{:02}:00", row / 60, row % 60)),
        ("when", |row| format!("{:02}/03/2024 {}:{:02}", 1 + row / 100, row % 100 / 10, row % 10)),
        ("time_ms", |row| (row * 20).to_string()),
    ];
    for (name, moment) in spellings {
        let scratch = stretches(&format!("{name},level,y"), moment);
        assert_has(&scratch.stderr("build data.csv", 0), &["--split time"]);
        assert!(scratch.score("") < 0.75);
        assert!(scratch.score("--split random") > 0.95);
    }
}
