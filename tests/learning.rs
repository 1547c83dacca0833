//! One tree: its edge cases, its stopping rules and its choice of columns.

use serde_json::json;

use crate::support::{PLAIN, Random, Scratch, assert_has, figure, mixed, table};

fn plain(table: &str) -> Scratch {
    let scratch = Scratch::with(table);
    scratch.build(PLAIN);
    scratch
}

#[test]
fn any_two_different_floats_are_parted() {
    for (low, high, threshold) in [
        ("3.0e38", "3.3e38", "3.15e38"),
        ("1", "1.0000001", "1"),
        ("1.0000001", "1.0000002", "1.0000001"),
        ("3e-7", "5e-7", "4e-7"),
        ("0", "1e-45", "0"),
        ("-inf", "inf", "-inf"),
        ("7", "inf", "7"),
        ("4.9", "5.0", "4.95"),
    ] {
        let scratch = plain(&format!("x,y\n{low},a\n{high},b\n"));
        assert_eq!(scratch.rules()[0], format!("if x <= {threshold} (or missing) then a (100%)"));
        assert_eq!(scratch.fit(), 1.0, "{low} and {high}");
    }
}

#[test]
fn both_zeros_are_one_value() {
    assert_eq!(plain("x,y\n-0.0,a\n0.0,b\n").rules(), ["always a (50%)"]);
}

#[test]
fn a_scaled_or_shifted_target_gives_the_same_splits() {
    let splits = |change: fn(f64) -> f64| {
        let mut random = Random::new(1);
        let scratch = Scratch::with(table("a,b,y", 200, |_| {
            let a = random.signed();
            let b = random.signed();
            format!("{a},{b},{}", change(a * b + 0.1 * random.signed()))
        }));
        scratch.build(&format!("{PLAIN} --max-depth 5"));
        scratch
            .rules()
            .iter()
            .map(|rule| rule.split(" then ").next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(splits(|y| y), splits(|y| y * 1e-4));
    assert_eq!(splits(|y| y), splits(|y| y + 1e9));
}

#[test]
fn a_regression_leaf_is_its_mean_whatever_the_other_leaves_hold() {
    let scratch = plain("x,y\n1,0.001\n2,1e30\n3,-2.5\n3,-3.5\n");
    assert_eq!(scratch.predict("x\n1\n2\n3\n"), ["0.001", "1e30", "-3"]);
}

#[test]
fn missing_is_split_from_present() {
    let scratch = plain("x,y\n0,a\n0,a\n0,a\n,b\n,b\n");
    assert_eq!(scratch.rules(), ["if x is present then a (100%)", "if x is missing then b (100%)"]);
    assert_eq!(scratch.predict("x\ninf\nNaN\n-5\n"), ["a", "b", "a"]);
}

#[test]
fn with_no_missing_rows_to_learn_from_they_go_with_most_rows() {
    assert_eq!(plain("x,y\n1,a\n2,b\n3,b\n").predict("x\nNA\n"), ["b"]);
    assert_eq!(plain("x,y\n1,a\n2,a\n3,b\n").predict("x\nNA\n"), ["a"]);
}

#[test]
fn exclusive_or_is_learned_though_the_first_split_gains_nothing() {
    let scratch = plain("a,b,y\n0,0,no\n0,1,yes\n1,0,yes\n1,1,no\n");
    assert_eq!(scratch.fit(), 1.0);
    assert_eq!(scratch.build(&format!("{PLAIN} --min-gain 0.01"))["leaves"], 1);
}

#[test]
fn with_nothing_to_split_the_model_is_one_leaf_and_says_so() {
    for table in
        ["x,y\n1,a\n", "x,y\n1,a\n2,a\n3,a\n", "x,z,y\n1,u,a\n1,u,b\n1,u,a\n", "x,y\n1,2.5\n"]
    {
        for algorithm in ["cart", "forest", "boost", "oblique", "sloped"] {
            Scratch::with(table).build(&format!("--algorithm {algorithm}"));
        }
        assert_has(
            &Scratch::with(table).ok("build data.csv"),
            &["1 leaf", "always gives the same answer"],
        );
    }
}

#[test]
fn a_very_deep_tree_overflows_no_stack() {
    let scratch = plain(&table("x,y", 3000, |row| format!("{row},{}", row % 2)));
    assert_eq!((scratch.fit(), &scratch.json("show m.bin")["depth"]), (1.0, &json!(2999)));
    for command in [
        "show m.bin",
        "show m.bin --rules",
        "predict m.bin data.csv --explain",
        "plot m.bin -o t.svg",
        "plot m.bin -o t.dot",
        "export m.bin -o m.h --inline",
        "export m.bin -o m.rs --inline",
        "build data.csv --folds 0",
    ] {
        scratch.ok(command);
    }
    scratch.shell("rustc --edition 2021 --crate-type lib -D warnings m.rs");
}

#[test]
fn numbered_labels_are_in_numeric_order_everywhere() {
    let scratch = Scratch::with("x,y\n1,10\n2,1\n3,2.0\n4,2\n");
    assert_eq!(scratch.build(PLAIN)["classes"], json!(["1", "2", "10"]));
    assert_eq!(scratch.predict("x\n1\n4\n"), ["10", "2"]);
    scratch.ok("export m.bin -o m.h");
    assert_has(
        &scratch.text("m.h"),
        &["MODEL_CLASS_1 = 0", "MODEL_CLASS_2 = 1", "MODEL_CLASS_10 = 2"],
    );
}

#[test]
fn indices_widen_and_never_wrap() {
    for columns in [127, 128, 129, 255, 256, 300] {
        let header = (0..columns).map(|column| format!("x{column},")).collect::<String>() + "y";
        let scratch = plain(&table(&header, 4, |row| {
            format!("{}{},{}", "1,".repeat(columns - 1), row % 2, row % 2)
        }));
        assert_eq!(scratch.fit(), 1.0, "{columns} columns");
    }
    for classes in [128, 129, 300] {
        // Each value has its own class twice and the next once, so that every leaf is in the table.
        let scratch = plain(&table("x,class", 3 * classes, |row| {
            format!("{}.5,c{:03}", row / 3, (row / 3 + row % 3 / 2) % classes)
        }));
        assert_eq!(
            scratch.predict(&format!("x\n{}.5\n", classes - 1)),
            [format!("c{:03}", classes - 1)]
        );
        assert_eq!(scratch.fit(), 2.0 / 3.0);
    }
}

#[test]
fn more_than_65535_nodes_and_rows_give_the_right_answers() {
    let scratch = Scratch::with(table("x,y", 70_000, |row| format!("{row}.5,{row}.25")));
    assert_eq!(scratch.build(PLAIN)["leaves"], 70_000);
    assert_eq!(scratch.fit(), 1.0);
}

#[test]
fn integer_thresholds_round_down() {
    for input in ["u8", "i16", "i32"] {
        let scratch = Scratch::with("x,y\n2,a\n3,b\n");
        scratch.build(&format!("{PLAIN} --input {input}"));
        assert_eq!(scratch.rules(), ["if x <= 2 then a (100%)", "if x > 2 then b (100%)"]);
    }
    for (low, high) in
        [(-3, -2), (2_147_483_646, i32::MAX), (i32::MIN + 1, i32::MIN + 2), (i32::MIN, 0)]
    {
        let scratch = Scratch::with(format!("x,y\n{low},a\n{high},b\n"));
        scratch.build(&format!("{PLAIN} --input i32"));
        assert_eq!(scratch.fit(), 1.0, "{low} and {high}");
    }
}

#[test]
fn a_cell_that_the_input_type_cannot_hold_is_refused_by_name() {
    for (cell, input) in [
        ("2.5", "i16"),
        ("256", "u8"),
        ("-1", "u8"),
        ("40000", "i16"),
        ("", "i32"),
        ("1e39", "f32"),
    ] {
        let scratch = Scratch::with(format!("load,y\n1,a\n{cell},b\n"));
        scratch.refuses(
            &format!("build data.csv --input {input}"),
            &["data.csv, line 3, column `load`", cell],
        );
    }
}

#[test]
fn an_unseen_category_goes_the_way_of_a_missing_one() {
    let scratch = plain("c,y\nred,a\nred,a\nred,a\nblue,b\n?,b\n");
    assert_eq!(scratch.predict("c\nRED\ngreen\n?\n"), ["a", "b", "b"]);
    assert_has(&scratch.stderr("predict m.bin rows.csv", 0), &["never seen `green`"]);
}

#[test]
fn each_stopping_rule_holds() {
    let scratch = Scratch::iris();
    let leaves =
        |flags: &str| scratch.build(&format!("{PLAIN} {flags}"))["leaves"].as_u64().unwrap();
    assert_eq!(leaves(""), 9);
    assert_eq!(leaves("--max-depth 2"), 3);
    assert_eq!(leaves("--max-leaves 4"), 4);
    assert_has(&scratch.rules()[1], &["petal_length <= 4.95"]);
    assert_eq!(leaves("--min-samples-split 101"), 2);
    assert_eq!(leaves("--min-samples-leaf 51"), 2);
    // The root's Gini impurity is 2/3, and that of its mixed child 1/2.
    assert_eq!(leaves("--min-impurity 0.51"), 2);
    assert_eq!(leaves("--min-gain 0.34"), 1);
    assert_eq!(leaves("--min-gain 0.33"), 3);
}

#[test]
fn balanced_weights_find_a_rare_class() {
    let scratch = Scratch::with(table("x,y", 100, |row| {
        format!("{},{}", row / 90, if row >= 96 { "rare" } else { "usual" })
    }));
    scratch.build(PLAIN);
    assert_eq!(scratch.predict("x\n1\n"), ["usual"]);
    for algorithm in ["cart", "forest", "boost", "oblique", "sloped"] {
        scratch.build(&format!("--class-weight balanced --algorithm {algorithm}"));
        assert_eq!(scratch.predict("x\n0\n1\n"), ["usual", "rare"], "{algorithm}");
    }
}

#[test]
fn every_pruning_gives_a_smaller_tree_that_is_no_worse() {
    let mut random = Random::new(3);
    let scratch = Scratch::with(table("a,b,y", 1500, |_| {
        let a = random.signed();
        format!("{a},{},{}", random.signed(), (a > 0.0) != (random.below(6) == 0))
    }));
    let full = scratch.build("--prune none");
    for prune in ["cost-complexity", "reduced-error", "pessimistic"] {
        let pruned = scratch.build(&format!("--prune {prune}"));
        assert!(
            figure(&pruned, "leaves") < figure(&full, "leaves")
                && figure(&pruned, "score") > figure(&full, "score"),
            "{prune}"
        );
    }
    assert_eq!(scratch.build("")["leaves"], 2);
    let auto = scratch.build("--max-depth auto");
    assert_eq!((&auto["depth"], &auto["depth_scores"][1]["depth"]), (&json!(1), &json!(2)));
}

#[test]
fn the_target_and_the_task_follow_from_names_and_values() {
    let chosen = |table: String, flags: &str| {
        let report = Scratch::with(table).build(flags);
        format!("{} {}", report["target"].as_str().unwrap(), report["task"].as_str().unwrap())
    };
    let counting = |header, values: usize| {
        table(header, 60, |row| format!("{},{}.5,{}", row % 2, row % 7, row % values))
    };
    assert_eq!(chosen(counting("a,b,c", 20), ""), "c classify");
    assert_eq!(chosen(counting("a,b,c", 21), ""), "c regress");
    assert_eq!(chosen(counting("Label,b,c", 21), ""), "Label classify");
    assert_eq!(chosen(counting("a,b,c", 5), "--target 2"), "b regress");
    assert_eq!(chosen(counting("a,b,c", 5), "--task regress"), "c regress");
}

#[test]
fn identifiers_dates_and_free_text_are_left_out_unless_named() {
    let mut random = Random::new(2);
    let scratch = Scratch::with(table("Id,n,ticket,note,seen,noise,y", 200, |row| {
        let day = 1 + random.below(28);
        format!(
            "{},{row},T{row}x,a word {row},2024-03-{day:02},{},{}",
            3 * row + 7,
            random.signed(),
            ["a", "b"][row / 100]
        )
    }));
    let report = scratch.build("");
    assert_eq!(report["features"], json!(["noise"]));
    assert!(report["score"].as_f64().unwrap() < 0.65);
    assert_has(
        &scratch.ok("build data.csv"),
        &["Id (identifier)", "n (row number)", "note (free text)", "seen (date or time)"],
    );
    assert!(scratch.score("--features noise,id,seen") > 0.98);
    assert_eq!(scratch.fit(), 1.0);
}

#[test]
fn rows_with_no_target_are_left_out_and_counted() {
    let scratch = Scratch::with("x,y\n1,a\n2,\n3,?\n4,b\n");
    assert_has(&scratch.stderr("build data.csv", 0), &["left out 2 rows with no target"]);
    assert_eq!(scratch.build("")["rows"], 2);
}

#[test]
fn the_bytes_depend_on_the_seed_and_not_on_the_threads() {
    let large = Scratch::with(mixed(40_000, 3, false, 1));
    let small = Scratch::with(mixed(300, 3, false, 1));
    for (scratch, flags) in [
        (&large, "--prune none"),
        (&large, "--algorithm forest --trees 3"),
        (&small, "--algorithm boost"),
        (&small, "--budget 600"),
        (&small, ""),
    ] {
        let bytes = |more: &str| {
            scratch.build(&format!("--folds 0 {flags} {more}"));
            scratch.bytes("m.bin")
        };
        let first = bytes("--threads 1");
        assert!(first == bytes("--threads 3"), "{flags}");
        assert!(!flags.contains("forest") || first != bytes("--seed 1"));
    }
}
