//! Importers, on small files written for these tests. Those in python/ use the real libraries.

use crate::support::{Scratch, assert_has, mixed};

fn sklearn(classes: &str, output: &str, trees: &str) -> String {
    format!(
        r#"{{"format":"treelet-sklearn","version":1,"inputs":[{{"name":"x"}}],"classes":[{classes}],"output":"{output}","bias":[],"trees":[{trees}]}}"#
    )
}

const STUMP: &str =
    r#"[{"input":0,"threshold":0.1,"left":1,"right":2},{"value":[1]},{"value":[2]}]"#;

pub const XGBOOST: &str = r#"{"learner":{"feature_names":["x"],"objective":{"name":"reg:squarederror"},
"learner_model_param":{"base_score":"[1E1]","num_class":"0","num_feature":"1"},
"gradient_booster":{"name":"gbtree","model":{"tree_info":[0],"trees":[{"left_children":[1,-1,-1],
"right_children":[2,-1,-1],"split_indices":[0,0,0],"split_conditions":[0.5,-1,2],"default_left":[1,0,0],
"base_weights":[0.5254237,-1.0169492,2.0338984],"loss_changes":[136.52542,0.0,0.0],"sum_hessian":[118.0,59.0,59.0]}]}},
"attributes":{"note":"one split, on the only input"}}}"#;

pub const LIGHTGBM: &str = "tree\nnum_class=1\nnum_tree_per_iteration=1\nmax_feature_idx=0\nobjective=regression\n\
feature_names=x\n\nTree=0\nnum_leaves=2\nsplit_feature=0\nthreshold=0.1\ndecision_type=4\nleft_child=-1\n\
right_child=-2\nleaf_value=1 2\nleaf_count=59 59\ninternal_value=1.5\nis_linear=0\n\nend of trees\n\nfeature_importances:\nx=1\n";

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
    // LightGBM compares a typed 0.1 in f64. Zero and NaN take the default branch, to the right.
    assert_eq!(
        imported(LIGHTGBM).predict("x\n0.1\n0.10000001\n0\n-0.0\nNaN\n-1e-30\n"),
        ["1", "2", "2", "2", "2", "1"]
    );
    // A scikit-learn tree first makes it an f32, which is above 0.1.
    let stump = sklearn("", "value", STUMP);
    assert_eq!(imported(&stump).predict("x\n0.099999994\n0.1\n"), ["1", "2"]);
    let boosted = stump.replace(r#""bias":[]"#, r#""bias":[0]"#);
    assert_eq!(imported(&boosted).predict("x\n0.1\n0.10000001\n"), ["1", "2"]);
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
fn an_unknown_field_or_value_is_refused_by_name() {
    let stump = sklearn("", "value", STUMP);
    for (file, old, new, name) in [
        (&*stump, r#""version""#, r#""scale":2,"version""#, "`scale`"),
        (&stump, r#""name""#, r#""scale":2,"name""#, "`scale`"),
        (&stump, r#""left""#, r#""scale":2,"left""#, "`scale`"),
        (XGBOOST, r#""tree_info""#, r#""scale":2,"tree_info""#, "`scale`"),
        (XGBOOST, r#""default_left""#, r#""split_type":[2,0,0],"default_left""#, "split_type `2`"),
        (XGBOOST, r#""objective""#, r#""feature_types":["text"],"objective""#, "`text`"),
        (XGBOOST, "gbtree", "gbforest", "`gbforest`"),
        (LIGHTGBM, "num_class", "scale=2\nnum_class", "`scale`"),
        (LIGHTGBM, "num_leaves", "scale=2\nnum_leaves", "`scale`"),
        (LIGHTGBM, "num_class", "version=v5\nnum_class", "`v5`"),
        (LIGHTGBM, "decision_type=4", "decision_type=20", "decision_type `20`"),
        (LIGHTGBM, "regression", "binary sigmoid:1 scale:2", "scale:2"),
    ] {
        let scratch = Scratch::new();
        scratch.write("source", file.replace(old, new));
        scratch.refuses("import source -o m.bin", &[name]);
    }
}

#[test]
fn a_category_split_that_lost_its_categories_is_refused() {
    let stump = sklearn("", "value", &STUMP.replace("0.1", "-1e300"));
    let scratch = Scratch::new();
    scratch.write("source", &stump);
    scratch.refuses("import source -o m.bin", &["categories", "treelet_sklearn.py"]);
    // Histogram boosting takes infinite inputs, so there the threshold is a real one.
    let boosted = stump.replace(r#""bias":[]"#, r#""bias":[0]"#);
    assert_eq!(imported(&boosted).predict("x\n-inf\n-1e38\n"), ["1", "2"]);
}

#[test]
fn the_user_can_name_the_categories_of_any_input() {
    let scratch = imported(XGBOOST);
    scratch.shell(r#"trainer import source -o m.bin --categories 'x=low,"high, very",top'"#);
    assert_eq!(
        scratch.predict("x,y\nlow,1\n\"high, very\",1\ntop,1\n,1\n"),
        ["9", "12", "12", "9"]
    );
    scratch.refuses("import source -o m.bin --categories y=a,b", &["no input `y`", "`x`"]);
    for (flags, part) in [
        ("--categories x", "mode=eco,sport"),
        ("--categories x=a,a", "repeated"),
        ("--categories x=a,b --codes x", "twice"),
        ("--category-columns x", "LightGBM"),
    ] {
        assert_has(&scratch.stderr(&format!("import source -o m.bin {flags}"), 2), &[part]);
    }
}

#[test]
fn the_one_column_that_is_named_as_a_target_is_scored() {
    let scratch = imported(XGBOOST);
    scratch.write("data.csv", "Label,x,id\n9,0,1\n12,1,2\n");
    assert_eq!(scratch.json("eval m.bin data.csv")["score"], 1.0);
    scratch.write("data.csv", "label,x,class\n9,0,1\n12,1,2\n");
    scratch.refuses("eval m.bin data.csv", &["--target"]);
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
