//! `predict`, `eval`, `show` and `export` on one tree.

use serde_json::json;

use crate::support::{IRIS, PLAIN, Scratch, assert_has, table};

fn iris() -> Scratch {
    let scratch = Scratch::iris();
    scratch.build(&format!("{PLAIN} --max-leaves 4"));
    scratch
}

#[test]
fn the_summary_fits_one_screen_and_the_json_has_its_fields() {
    let scratch = Scratch::with(IRIS);
    let summary = scratch.ok("build data.csv -o m.bin");
    assert_has(
        &summary,
        &["150 rows", "against 33.3%", "5-fold", "bytes", "steps", "matters", "trainer show m.bin"],
    );
    assert!(summary.lines().count() <= 20);
    let report = scratch.build("");
    for field in "task rows target features classes trees leaves depth score fit_seconds".split(' ')
    {
        assert!(!report[field].is_null(), "{field}");
    }
    assert_eq!(report["device_bytes"], scratch.bytes("m.bin").len());
    assert!(report["score"].as_f64().unwrap() > 0.9);
}

#[test]
fn columns_are_matched_by_name_or_else_by_position() {
    let scratch = iris();
    let answers = ["Iris-setosa", "Iris-virginica"];
    assert_eq!(scratch.predict("Petal_Width,extra,petal_length,sepal_width,sepal_length\n0.2,x,1.4,3.5,5.1\n2.5,y,6,3.3,6.3\n"), answers);
    assert_eq!(scratch.predict("5.1,3.5,1.4,0.2\n6.3,3.3,6,2.5\n"), answers);
    assert_eq!(scratch.predict("5.1,3.5,1.4,0.2,?\n6.3,3.3,6,2.5,\n"), answers);
    scratch.write("rows.csv", "sepal_length,sepal_width,petal_length\n1,2,3\n");
    scratch.refuses("predict m.bin rows.csv", &["no column `petal_width`"]);
    scratch.write("rows.csv", "5.1,3.5,1.4,0.2\n6.3,wide,6,2.5\n");
    scratch.refuses("predict m.bin rows.csv", &["line 2", "`wide`"]);

    let first = Scratch::with("a,9,1\nb,9,2\na,9,1\n");
    first.build(&format!("{PLAIN} --target 1 --ignore 2"));
    assert_eq!(
        [first.predict("?,9,2\n"), first.predict("9,2\n"), first.predict("2\n")],
        [["b"]; 3]
    );
}

#[test]
fn the_model_says_what_each_column_is() {
    let scratch = Scratch::with(table("doors,y", 16, |row| {
        format!("{},{}", ["2", "4", "5more", "5more"][row % 4], row % 4 == 1)
    }));
    scratch.build(PLAIN);
    assert_eq!(scratch.predict("doors\n4.0\n2\n"), ["true", "false"]);
    assert_eq!(scratch.predict("5more\n"), ["false"]);
}

#[test]
fn predict_gives_probabilities_and_the_deciding_rule() {
    let scratch = iris();
    scratch.write("rows.csv", "6,3,4.95,1.75\n6,3,5,\n");
    assert_eq!(
        scratch.ok("predict m.bin rows.csv --proba --explain"),
        "prediction,p_Iris-setosa,p_Iris-versicolor,p_Iris-virginica,rule\n\
         Iris-versicolor,0,0.9791667,0.020833334,2.45 < petal_length <= 4.95 and petal_width <= 1.75\n\
         Iris-virginica,0,0.33333334,0.6666667,petal_length > 4.95 and petal_width is missing\n"
    );
    assert_has(
        &scratch.ok("predict m.bin rows.csv --proba --json"),
        &[r#"{"prediction":"Iris-versicolor","p_Iris-setosa":0,"#],
    );
    let with = scratch.bytes("m.bin").len();
    scratch.build(&format!("{PLAIN} --max-leaves 4 --no-proba"));
    assert!(scratch.bytes("m.bin").len() < with);
    scratch.refuses("predict m.bin rows.csv --proba", &["no probabilities"]);
}

#[test]
fn eval_gives_each_class_and_the_confusions() {
    let report = iris().json("eval m.bin data.csv");
    assert_eq!((&report["rows"], &report["score"]), (&json!(150), &json!(146.0 / 150.0)));
    let class = &report["classes"][1];
    assert_eq!(
        json!(["name", "rows", "precision", "recall", "f1"].map(|field| &class[field])),
        json!(["Iris-versicolor", 50, 47.0 / 48.0, 0.94, 94.0 / 98.0])
    );
    assert_eq!(report["confusion"][2], json!({"actual": 1, "predicted": 2, "rows": 3}));

    let values = Scratch::with("x,y\n0,0.5\n0,2.5\n1,4.5\n1,6.5\n");
    values.build(PLAIN);
    let report = values.json("eval m.bin data.csv");
    assert_eq!([&report["score"], &report["rmse"], &report["mae"]], [0.8, 1.0, 1.0]);
}

#[test]
fn eval_never_quietly_scores_labels_that_the_model_lacks() {
    let scratch = iris();
    let right = scratch.fit();
    scratch.write("data.csv", IRIS.replace('\n', ".\n"));
    assert_eq!(scratch.fit(), right);
    scratch.write("data.csv", IRIS.replace("Iris-setosa", "Iris setosa"));
    scratch.refuses("eval m.bin data.csv", &["`Iris setosa`", "`Iris-setosa`"]);
    scratch.write("data.csv", IRIS.replacen("Iris-setosa", "Rose", 3));
    assert_has(
        &scratch.stderr("eval m.bin data.csv", 0),
        &["never seen the class `Rose` (3 rows)"],
    );
    assert_eq!(scratch.fit(), 143.0 / 150.0);
}

#[test]
fn a_stripped_model_takes_positions_and_gives_numbers() {
    let scratch = iris();
    let named = scratch.json("show m.bin");
    let right = scratch.fit();
    scratch.shell("trainer export m.bin -o s.bin --strip; mv s.bin m.bin");
    assert_eq!(named["stripped_bytes"], scratch.bytes("m.bin").len());
    assert_eq!(scratch.json("show m.bin")["fingerprint"], named["fingerprint"]);
    assert_eq!(scratch.predict("5.1,3.5,1.4,0.2\n6.3,3.3,6,2.5\n"), ["0", "2"]);
    assert_eq!(scratch.fit(), right);
    scratch.write("rows.csv", table("a,b,c,d,e", 9, |row| format!("1,2,3,4,{row}.5")));
    scratch.refuses("predict m.bin rows.csv", &["by position", "--target"]);
}

#[test]
fn csv_that_we_write_holds_no_formula() {
    let scratch = Scratch::with("@x,y\n1,=1+1\n2,-5\n3,\"a;=b\"\n");
    scratch.build(&format!("{PLAIN} --task classify"));
    assert_eq!(scratch.predict("1\n2\n3\n"), ["'=1+1", "-5", "\"a;=b\""]);
    assert_has(&scratch.ok("predict m.bin data.csv --explain"), &[",'@x <= 1.5"]);
}

#[test]
fn names_cannot_steer_a_terminal() {
    let scratch = Scratch::with("x\u{1b}[2J,y\n1,a\u{1b}[31m\n2,b\n");
    let printed = [
        "build data.csv -o m.bin --prune none",
        "show m.bin",
        "eval m.bin data.csv",
        "profile data.csv",
    ]
    .map(|command| scratch.ok(command));
    assert!(!printed.concat().contains('\u{1b}'));
}

#[test]
fn bad_usage_exits_with_2() {
    let scratch = Scratch::iris();
    for flags in [
        "-o m.txt",
        "--inline -o m.bin",
        "--folds 1",
        "--test-size 30",
        "--trees 5",
        "--prune pessimistic --algorithm forest",
        "--folds 3 --test-size 0.3",
        "--name 2x -o m.h",
        "--min-gain NaN",
        "--ignore species",
    ] {
        assert_has(&scratch.stderr(&format!("build data.csv {flags}"), 2), &["error"]);
    }
}

#[test]
fn help_leads_with_examples_and_completions_know_the_flags() {
    for command in
        ["", "build", "predict", "eval", "show", "plot", "export", "import", "profile", "compare"]
    {
        let help = Scratch::new().ok(&format!("{command} --help"));
        assert!(help.find("Example").unwrap() < help.find("Usage").unwrap(), "{command}");
    }
    assert_has(&Scratch::new().ok("completions bash"), &["--budget"]);
}
