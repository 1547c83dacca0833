"""Imports models that the real libraries have just trained, and compares every answer.

TRAINER names the program. Small models are left in the folder TREELET_IMPORTS, for the tests that
run them on emulated devices. All data here is synthetic.
"""

import csv
import json
import os
import re
import subprocess
from pathlib import Path

import lightgbm
import numpy as np
import onnx
import onnxmltools
import onnxruntime
import pandas as pd
import pytest
import skl2onnx
import xgboost
from onnxmltools.convert.common.data_types import FloatTensorType
from scipy import special
from sklearn import ensemble, pipeline, preprocessing, tree
import treelet_sklearn

TASKS = ["two", "many", "value"]
COLOURS = [f"k{code}" for code in range(10)]


def trainer(*arguments, code=0):
    words = [os.environ["TRAINER"], *map(str, arguments)]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.returncode == code, done.stderr
    return done.stderr if code else done.stdout


def make(task, categories=False, gaps=True, rows=800, seed=0):
    random = np.random.default_rng(seed)
    a, b = random.uniform(-1, 1, (2, rows)).astype(np.float32)
    count, colour = random.integers(0, 6, rows), random.integers(0, 10, rows)
    lost, faded = random.random((2, rows)) < (0.12 if gaps else 0)
    level = a + np.where(lost, 0.7, b) + (count == 0) + np.where(faded, 1, colour % 3 / 2)
    level += random.normal(0, 0.2, rows)
    x = pd.DataFrame({"a": a, "b": np.where(lost, np.nan, b), "count": count - 0.0})
    x = x.assign(colour=np.where(faded, np.nan, colour)).astype(np.float32)
    if categories:
        x["colour"] = pd.Categorical.from_codes(np.where(faded, -1, colour), COLOURS)
    edges = {"two": [0.7], "many": [0, 0.7, 1.4]}.get(task)
    return x, np.digitize(level, edges) if edges else np.exp(level / 2)


def edge_rows(x, model, gaps, infinite):
    """Real rows, and for every threshold, rows that meet its rule and lie on or beside it."""
    rows, numeric = [x], list(x.select_dtypes("number"))
    text = trainer("show", model, "--rules")
    for place, name in enumerate(x):
        if name not in numeric:
            continue
        column = rf"(?:{name}|column_{place + 1})"
        found = re.findall(rf"{column} (?:<=|>) (\S+)|(\S+) < {column} ", text)
        thresholds = np.array([float(a or b) for a, b in set(found)], dtype=np.float32)
        values = [np.nextafter(thresholds, way) for way in np.float32([-np.inf, np.inf])]
        special = [0.0, -0.0, 1e-36, 1e30, -1e30] + [np.nan] * gaps + [np.inf, -np.inf] * infinite
        values = np.concatenate([thresholds, *values, np.float32(special)])
        sample = x.sample(40 * len(values), replace=True, random_state=0)
        rows.append(sample.assign(**{name: np.tile(values, 40)}))
    return pd.concat(rows, ignore_index=True)


def compare(source, x, answer, name=None, gaps=True, infinite=False):
    """`answer` gives the library's probabilities or values for a frame."""
    model = source.with_suffix(".bin")
    trainer("import", source, "-o", model)
    rows = edge_rows(x, model, gaps, infinite)
    rows.to_csv(source.with_suffix(".csv"), index=False)
    theirs = np.asarray(answer(rows), dtype=np.float64).reshape(len(rows), -1)
    flags = ["--proba"] if theirs.shape[1] > 1 else []
    printed = trainer("predict", model, source.with_suffix(".csv"), *flags)
    header, *lines = csv.reader(printed.splitlines())
    if flags:
        ours = np.array([line[1:] for line in lines], dtype=np.float64)
        assert np.abs(ours - theirs).max() <= 1e-5
        top = np.sort(theirs, axis=1)
        clear = top[:, -1] - top[:, -2] > 1e-6
        classes = np.array([header.index("p_" + line[0]) - 1 for line in lines])
        assert np.array_equal(classes[clear], theirs.argmax(axis=1)[clear])
    else:
        assert np.abs(np.array(lines, dtype=np.float64) - theirs).max() <= 1e-5 * np.ptp(theirs)
    if name:
        Path(os.environ["TREELET_IMPORTS"], name + ".bin").write_bytes(model.read_bytes())
    return json.loads(trainer("show", model, "--json"))


def answers(model):
    return getattr(model, "predict_proba", model.predict)


def pick(task, classifier, regressor, **settings):
    return (regressor if task == "value" else classifier)(**settings)


SKLEARN = {
    "tree": (tree, "DecisionTree", {"min_samples_leaf": 3}),
    "forest": (ensemble, "RandomForest", {"n_estimators": 30, "max_depth": 6}),
    "extra": (ensemble, "ExtraTrees", {"n_estimators": 10, "max_depth": 5}),
    "boost": (ensemble, "GradientBoosting", {}),
    "histogram": (ensemble, "HistGradientBoosting", {"max_iter": 40}),
}


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("kind", SKLEARN)
def test_scikit_learn(kind, task, tmp_path):
    module, name, settings = SKLEARN[kind]
    kinds = [getattr(module, name + end) for end in ["Classifier", "Regressor"]]
    x, y = make(task, categories=kind == "histogram", gaps=kind != "boost")
    labels = y if task == "value" else np.array(["w", "x", "y", "z"])[y]
    model = pick(task, *kinds, random_state=0, **settings).fit(x, labels)
    treelet_sklearn.save(model, tmp_path / "m.json")
    shown = compare(tmp_path / "m.json", x, answers(model), gaps=kind != "boost")
    assert shown["features"] == list(x)
    assert shown["classes"] == list(getattr(model, "classes_", []))


@pytest.mark.parametrize(
    ("name", "task", "model"),
    [
        ("sk_forest", "many", ensemble.RandomForestClassifier(3, max_depth=3, random_state=0)),
        ("sk_two", "two", ensemble.ExtraTreesClassifier(4, max_depth=3, random_state=0)),
        ("sk_tree", "value", tree.DecisionTreeRegressor(max_depth=4, random_state=0)),
        (
            "sk_poisson",
            "value",
            ensemble.HistGradientBoostingRegressor(loss="poisson", max_iter=3, max_depth=3),
        ),
        (None, "two", ensemble.GradientBoostingClassifier(loss="exponential")),
        (
            None,
            "many",
            ensemble.HistGradientBoostingClassifier(categorical_features=["count"], max_iter=9),
        ),
    ],
)
def test_scikit_learn_settings(name, task, model, tmp_path):
    x, y = make(task, gaps=False)
    treelet_sklearn.save(model.fit(x.assign(count=3 * x["count"]), y), tmp_path / "m.json")
    compare(tmp_path / "m.json", x.assign(count=3 * x["count"]), answers(model), name, gaps=False)


def test_scikit_learn_refusals():
    x, y = make("value", gaps=False)
    scaled = pipeline.make_pipeline(preprocessing.StandardScaler(), tree.DecisionTreeRegressor())
    for model, target, cause in [
        (scaled, y, "Pipeline"),
        (tree.DecisionTreeRegressor(), np.column_stack([y, y]), "several targets"),
        (ensemble.GradientBoostingRegressor(init=tree.DecisionTreeRegressor()), y, "another model"),
    ]:
        with pytest.raises(ValueError, match=cause):
            treelet_sklearn.convert(model.fit(x, target))


SMALL = {"n_estimators": 3, "max_depth": 3}


@pytest.mark.parametrize(
    ("task", "settings"),
    [(task, settings) for task in TASKS for settings in [{}, SMALL]]
    + [
        ("two", {"booster": "dart", "rate_drop": 0.3, "n_estimators": 12}),
        ("many", {"num_parallel_tree": 3, "subsample": 0.7, "n_estimators": 5}),
        ("many", {"early_stopping_rounds": 3, "learning_rate": 0.9}),
        ("two", {"tree_method": "approx", "gamma": 3, "max_cat_to_onehot": 20}),
        ("value", {"objective": "count:poisson"}),
        ("value", {"objective": "reg:gamma", "n_estimators": 20}),
    ],
)
def test_xgboost(task, settings, tmp_path):
    x, y = make(task, categories=True)
    model = pick(
        task, xgboost.XGBClassifier, xgboost.XGBRegressor, enable_categorical=True, **settings
    )
    model.fit(x, y, eval_set=[make(task, categories=True, seed=1)], verbose=False)
    model.save_model(tmp_path / "m.json")
    shown = compare(
        tmp_path / "m.json", x, answers(model), f"xgb_{task}" if settings == SMALL else None
    )
    assert shown["categories"] == {"colour": COLOURS}


@pytest.mark.parametrize(
    ("task", "settings"),
    [(task, settings) for task in TASKS for settings in [{}, SMALL]]
    + [
        ("two", {"sigmoid": 0.4, "zero_as_missing": True}),
        ("value", {"zero_as_missing": True, **SMALL}),
        ("many", {"use_missing": False, "n_estimators": 20}),
        ("many", {"boosting_type": "rf", "subsample": 0.6, "subsample_freq": 1, "n_estimators": 9}),
        ("value", {"boosting_type": "dart", "objective": "tweedie", "n_estimators": 20}),
        ("many", {"min_split_gain": 30, "n_estimators": 30}),
    ],
)
def test_lightgbm(task, settings, tmp_path):
    x, y = make(task, categories=True)
    usual = {"verbose": -1, "min_data_per_group": 5, "num_leaves": 12}
    model = pick(task, lightgbm.LGBMClassifier, lightgbm.LGBMRegressor, **usual, **settings).fit(
        x, y
    )
    model.booster_.save_model(tmp_path / "m.txt")
    name = f"lgb_{task}_{len(settings)}" if settings.get("max_depth") else None
    shown = compare(tmp_path / "m.txt", x, answers(model), name, infinite=True)
    assert shown["categories"] == {"colour": COLOURS}


def runtime(path):
    session = onnxruntime.InferenceSession(path)

    def answer(rows):
        output = session.run(None, {session.get_inputs()[0].name: rows.to_numpy(np.float32)})[-1]
        return [list(row.values()) for row in output] if isinstance(output, list) else output

    return answer


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("kind", ["forest", "boost", "lightgbm", "xgboost"])
def test_onnx_from_converters(kind, task, tmp_path):
    x, y = make(task, gaps=kind in ("lightgbm", "xgboost"))
    values, types = x.to_numpy(), [("x", FloatTensorType([None, 4]))]
    if kind == "lightgbm":
        kinds = lightgbm.LGBMClassifier, lightgbm.LGBMRegressor
        model = pick(task, *kinds, verbose=-1, min_data_per_group=5, **SMALL)
        graph = onnxmltools.convert_lightgbm(
            model.fit(values, y, categorical_feature=[3]), initial_types=types
        )
    elif kind == "xgboost":
        model = pick(task, xgboost.XGBClassifier, xgboost.XGBRegressor, n_estimators=20)
        graph = onnxmltools.convert_xgboost(model.fit(values, y), initial_types=types)
    else:
        kinds = [getattr(ensemble, SKLEARN[kind][1] + end) for end in ["Classifier", "Regressor"]]
        graph = skl2onnx.to_onnx(
            pick(task, *kinds, n_estimators=20, max_depth=4).fit(values, y), values
        )
    onnx.save(graph, tmp_path / "m.onnx")
    name = f"onnx_{task}" if kind == "lightgbm" else None
    compare(tmp_path / "m.onnx", x, runtime(tmp_path / "m.onnx"), name, infinite=True)


@pytest.mark.parametrize("targets", [1, 3])
def test_onnx_opset_5_with_every_mode(targets, tmp_path):
    """Fourteen stumps: each mode, with missing values going either way."""
    helper, modes = onnx.helper, list(range(7)) * 2

    def tensor(values, kind):
        return onnx.numpy_helper.from_array(np.array(values, kind))

    node = helper.make_node(
        "TreeEnsemble",
        ["x"],
        ["y"],
        domain="ai.onnx.ml",
        n_targets=targets,
        tree_roots=range(14),
        nodes_modes=tensor(modes, np.uint8),
        nodes_featureids=[1, 1, 1, 1, 3, 3, 3] * 2,
        nodes_splits=tensor(
            [0.25, -0.5, 0, 0.75, 2, 3, 0, 0.1, 0, -0.3, -0.0, 2.5, 1.5, 0], np.float32
        ),
        nodes_missing_value_tracks_true=[0] * 7 + [1] * 7,
        membership_values=tensor([1, 4, np.nan, 0, 7, 9, np.nan], np.float32),
        nodes_truenodeids=range(0, 28, 2),
        nodes_falsenodeids=range(1, 28, 2),
        nodes_trueleafs=[1] * 14,
        nodes_falseleafs=[1] * 14,
        leaf_targetids=[leaf % targets for leaf in range(28)],
        leaf_weights=tensor(np.random.default_rng(0).normal(size=28), np.float32),
    )
    ends = [
        [helper.make_tensor_value_info(n, 1, [None, size])]
        for n, size in [("x", 4), ("y", targets)]
    ]
    opsets = [helper.make_opsetid("ai.onnx.ml", 5), helper.make_opsetid("", 21)]
    graph = helper.make_model(
        helper.make_graph([node], "g", *ends), opset_imports=opsets, ir_version=10
    )
    onnx.save(graph, tmp_path / "scores.onnx")
    scores = runtime(tmp_path / "scores.onnx")
    # ONNX Runtime takes this operator's 1 for LOGISTIC, where the standard says SOFTMAX.
    graph.graph.node[0].attribute.append(helper.make_attribute("post_transform", int(targets > 1)))
    onnx.save(graph, tmp_path / "m.onnx")
    answer = scores if targets == 1 else lambda rows: special.softmax(scores(rows), axis=1)
    compare(tmp_path / "m.onnx", make("two")[0], answer, f"opset5_{targets}", infinite=True)


def test_real_files_that_are_refused(tmp_path):
    x, y = make("value", gaps=False)
    scaled = pipeline.make_pipeline(preprocessing.StandardScaler(), tree.DecisionTreeRegressor())
    onnx.save(skl2onnx.to_onnx(scaled.fit(x.to_numpy(), y), x.to_numpy()), tmp_path / "Scaler")
    xgboost.XGBRegressor(**SMALL).fit(x, y).save_model(tmp_path / "m.ubj")
    (tmp_path / "m.ubj").rename(tmp_path / "UBJSON")
    lightgbm.LGBMRegressor(linear_tree=True, verbose=-1).fit(x, y).booster_.save_model(
        tmp_path / "linear"
    )
    for cause in ["Scaler", "UBJSON", "linear"]:
        message = trainer("import", tmp_path / cause, "-o", tmp_path / "m.bin", code=1)
        assert message.count(cause) >= 2


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("kind", ["forest", "histogram"])
def test_shrinking_keeps_to_the_budget_and_most_of_the_score(kind, task, tmp_path):
    module, name, settings = SKLEARN[kind]
    kinds = [getattr(module, name + end) for end in ["Classifier", "Regressor"]]
    treelet_sklearn.save(
        pick(task, *kinds, random_state=0, **settings).fit(*make(task)), tmp_path / "m.json"
    )
    x, y = make(task, rows=2000, seed=1)
    x.assign(target=y).to_csv(tmp_path / "rows.csv", index=False)
    flags = [
        "--budget",
        "1500",
        "--data",
        tmp_path / "rows.csv",
        "-o",
        tmp_path / "m.bin",
        "--json",
    ]
    report = json.loads(trainer("import", tmp_path / "m.json", *flags))
    assert (tmp_path / "m.bin").stat().st_size <= 1500
    assert report["score"] > report["score_before"] - 0.08
