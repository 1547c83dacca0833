//! Importers, on small files written for these tests. python/test_import.py has the real libraries.

use crate::support::{Scratch, assert_has, mixed};

fn sklearn(classes: &str, output: &str, trees: &str) -> String {
    format!(
        r#"{{"format":"treelet-sklearn","version":1,"inputs":[{{"name":"x"}}],"classes":[{classes}],"output":"{output}","bias":[],"trees":[{trees}]}}"#
    )
}

pub const XGBOOST: &str = r#"{"learner":{"feature_names":["x"],"objective":{"name":"reg:squarederror"},
"learner_model_param":{"base_score":"[1E1]","num_class":"0","num_feature":"1"},
"gradient_booster":{"name":"gbtree","model":{"tree_info":[0],"trees":[{"left_children":[1,-1,-1],
"right_children":[2,-1,-1],"split_indices":[0,0,0],"split_conditions":[0.5,-1,2],"default_left":[1,0,0]}]}}}}"#;

pub const LIGHTGBM: &str = "tree\nnum_class=1\nnum_tree_per_iteration=1\nmax_feature_idx=0\nobjective=regression\n\
feature_names=x\n\nTree=0\nnum_leaves=2\nsplit_feature=0\nthreshold=0.1\ndecision_type=4\nleft_child=-1\n\
right_child=-2\nleaf_value=1 2\nis_linear=0\n\nend of trees\n";

fn imported(file: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("source", file);
    scratch.ok("import source -o m.bin");
    scratch
}

#[test]
fn probabilities_are_averaged_and_not_voted_on() {
    let stump = |share: f64| format!(r#"[{{"value":[{share},{}]}}]"#, 1.0 - share);
    let scratch = imported(&sklearn(
        r#""A","B""#,
        "shares",
        &[stump(0.51), stump(0.51), stump(0.0)].join(","),
    ));
    assert_eq!(scratch.predict("x\n1\n"), ["B"]);
}

#[test]
fn each_librarys_comparison_is_kept() {
    assert_eq!(imported(XGBOOST).predict("x\n0.49999997\n0.5\nNaN\n"), ["9", "12", "9"]);
    // The f32 nearest to 0.1 is above it. Zero and NaN take the default branch, to the right.
    assert_eq!(
        imported(LIGHTGBM).predict("x\n0.099999994\n0.1\n0\n-0.0\nNaN\n-1e-30\n"),
        ["1", "2", "2", "2", "2", "1"]
    );
}

#[test]
fn what_cannot_be_represented_is_refused_by_name() {
    let cycle = sklearn(
        "",
        "value",
        r#"[{"input":0,"threshold":1,"left":1,"right":2},{"value":[1]},{"input":0,"threshold":2,"left":1,"right":0}]"#,
    );
    for (file, parts) in [
        (
            XGBOOST.replace("reg:squarederror", "rank:ndcg").into_bytes(),
            &["`rank:ndcg`", "train with"][..],
        ),
        (XGBOOST.replace("[2,-1,-1]", "[0,-1,-1]").into_bytes(), &["leads back to itself"]),
        (XGBOOST.replace("[2,-1,-1]", "[9,-1,-1]").into_bytes(), &["node 9 does not exist"]),
        (
            XGBOOST.replace("indices\":[0", "indices\":[5").into_bytes(),
            &["an input that it does not have"],
        ),
        (XGBOOST[..90].into(), &["damaged"]),
        (LIGHTGBM.replace("is_linear=0", "is_linear=1").into_bytes(), &["linear_tree=False"]),
        (LIGHTGBM.replace("end of trees", "").into_bytes(), &["damaged"]),
        (cycle.into_bytes(), &["leads back to itself"]),
        (b"{L\0\0\0\0\0\0\0\x07learner".to_vec(), &["UBJSON", "model.json"]),
        (b"\x80\x04\x95".to_vec(), &["pickle", "treelet_sklearn.py"]),
        (mixed(3, 2, false, 1).into_bytes(), &["not XGBoost JSON"]),
    ] {
        let scratch = Scratch::new();
        scratch.write("source", file);
        scratch.refuses("import source -o m.bin", parts);
    }
}

#[test]
fn every_command_takes_an_imported_model() {
    let scratch = imported(XGBOOST);
    scratch.write("data.csv", "x,cost\n0,9\n1,12\n");
    assert_eq!(scratch.json("eval m.bin data.csv --target cost")["score"], 1.0);
    assert_has(&scratch.ok("show m.bin"), &["x <= 0.49999997 (or missing): 9"]);
    scratch.shell("trainer plot m.bin --data data.csv -o t.svg; trainer export m.bin -o m.rs");
    scratch.refuses(
        "import source --budget 3 --data data.csv --target cost -o s.bin",
        &["least budget"],
    );
}
