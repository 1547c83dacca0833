"""The estimators, against scikit-learn's rules and against the program. All data is synthetic."""

import pickle
import signal
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_sample_weight_equivalence_on_dense_data,
    parametrize_with_checks,
)
import treelet
from import_checks import make, predict, trainer

KINDS = [treelet.Classifier, treelet.Regressor, treelet.AnomalyDetector]


def expected_failures(estimator):
    """scikit-learn's own forests do not pass this check either."""
    reason = "rows are shuffled into folds, so their order and their repeats change the model"
    if isinstance(estimator, treelet.Regressor):
        return {}
    return {"check_sample_weight_equivalence_on_dense_data": reason}


@parametrize_with_checks(
    [kind() for kind in KINDS],
    expected_failed_checks=expected_failures,
)
@pytest.mark.filterwarnings("ignore::treelet.DataWarning")
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", KINDS[:2])
def test_without_folds_a_weight_is_as_many_repeats(kind):
    check_sample_weight_equivalence_on_dense_data(kind.__name__, kind(prune="none"))


@pytest.mark.parametrize("kind", KINDS)
def test_columns_must_be_those_of_the_fit(kind):
    check_dataframe_column_names_consistency(kind.__name__, kind())


@pytest.mark.parametrize(
    ("kind", "task", "arguments", "flags"),
    [
        (treelet.Classifier, "many", {}, ""),
        (treelet.Classifier, "two", {"budget": "0.5KiB", "seed": 3}, "--budget 512 --seed 3"),
        (treelet.Classifier, "many", {"class_weight": {1: 5}}, "--class-weight 1=5"),
        (treelet.Regressor, "value", {"algorithm": "boost"}, "--algorithm boost"),
    ],
)
def test_a_frame_gives_the_programs_model_and_answers(kind, task, arguments, flags, tmp_path):
    x, y = make(task, categories=True, rows=400)
    x.assign(target=y).to_csv(tmp_path / "data.csv", index=False)
    trainer("build", tmp_path / "data.csv", "-o", tmp_path / "m.bin", "--folds", 0, *flags.split())
    fitted = kind(**arguments).fit(x, y)
    assert bytes(fitted.model_) == (tmp_path / "m.bin").read_bytes()

    new, _ = make(task, categories=True, rows=600, seed=1)
    expected = np.array(predict(tmp_path / "m.bin", new)[1:], np.float32).ravel()
    loaded = treelet.load(tmp_path / "m.bin")
    assert np.array_equal(fitted.predict(new), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(loaded)).predict(new), expected)
    # A loaded model finds its columns by name, and takes a category as any kind of text.
    assert np.array_equal(loaded.predict(new.astype({"colour": object}).iloc[:, ::-1]), expected)
    assert np.array_equal(loaded.predict(new.to_numpy().tolist()), expected)


@pytest.mark.parametrize(
    "labels",
    [
        [10, 9, -1],
        ["b", "NA", "C"],
        ["10", "9", "None"],
        [2.0, 0.0, 1.0],
        [True, False, True],
        ["1.10", "1.1", "007"],
        [2**59 + 1, 2**59, 3],
    ],
)
@pytest.mark.parametrize("wrap", [np.array, pd.Series, pd.Categorical])
def test_answers_are_the_callers_own_labels(labels, wrap, tmp_path):
    x = np.repeat([[0.0], [1.0], [2.0]], 20, axis=0)
    y = np.repeat(labels, 20)
    fitted = treelet.Classifier().fit(x, wrap(y))
    assert fitted.predict(x).tolist() == y.tolist()
    assert fitted.classes_.tolist() == sorted(set(labels))
    assert fitted.classes_[fitted.predict_proba(x).argmax(axis=1)].tolist() == y.tolist()
    fitted.save(tmp_path / "m.bin")
    assert treelet.load(tmp_path / "m.bin").predict(x).tolist() == y.tolist()
    assert treelet.Classifier(unknown="5%").fit(x, wrap(y)).score(x, wrap(y)) == 1


def test_categories_that_spell_one_number_stay_apart():
    x = pd.DataFrame({"firmware": ["1.1", "1.10", "01", "1"] * 20})
    y = np.tile([0, 1, 2, 3], 20)
    fitted = treelet.Classifier().fit(x, y)
    assert [fitted.predict(x[row : row + 1])[0] for row in range(4)] == [0, 1, 2, 3]
    # Where the spelling tells nothing apart, any will do.
    fitted = treelet.Classifier().fit(x[y % 3 == 0], y[y % 3 == 0])
    assert fitted.predict(x).tolist() == [0, 0, 3, 3] * 20


@pytest.mark.filterwarnings("ignore::treelet.DataWarning")
def test_a_columns_position_counts_from_zero():
    x, y = make("two", gaps=False)
    assert treelet.Classifier(features=[1]).fit(x, y).report_["features"] == [x.columns[1]]
    for table in (x.to_numpy(), pd.DataFrame(x.to_numpy())):
        assert "column_1" not in treelet.Classifier(ignore=0).fit(table, y).report_["features"]
    with pytest.raises(ValueError, match="no column 99"):
        treelet.Classifier(ignore=[99]).fit(x, y)


@pytest.mark.parametrize(
    "estimator",
    [
        treelet.Classifier(missing=2, unknown="5%"),
        treelet.Regressor(algorithm="boost"),
        treelet.AnomalyDetector(false_alarms="20%"),
    ],
)
def test_a_matrix_gets_the_answers_that_a_table_does(estimator):
    x, y = make("many")
    model = estimator.fit(x.to_numpy(), y).model_
    calls = {
        treelet.Classifier: [model.predict, model.predict_proba, model.distances],
        treelet.Regressor: [model.predict],
        treelet.AnomalyDetector: [model.predict, model.distances],
    }
    for call in calls[type(estimator)]:
        assert np.array_equal(call(x.to_numpy()), call(x.to_numpy().tolist()))


def test_every_column_is_an_input_unless_it_is_a_date_or_has_a_role():
    rows = np.arange(60)
    x = pd.DataFrame(
        {
            "id": rows,
            "when": pd.date_range("2024-01-01", periods=60, freq="h"),
            "count": pd.array([None, *rows[1:] % 7], "Int64"),
            "on": pd.array([None, *(rows[1:] % 2 == 0)], "boolean"),
            "target": pd.array(["a", None] * 30, "string"),
            "who": rows % 4,
        }
    )
    with pytest.warns(treelet.DataWarning, match="when"):
        fitted = treelet.Classifier(ignore="who").fit(x, rows >= 30)
    assert fitted.report_["features"] == ["id", "count", "on", "target"]
    assert fitted.feature_importances_.tolist() == [1, 0, 0, 0, 0, 0]
    assert fitted.score(x, rows >= 30) == 1


@pytest.mark.parametrize("algorithm", ["cart", "c45", "forest", "boost", "oblique", "sloped"])
def test_heavier_rows_decide_where_rows_disagree(algorithm):
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (600, 1))
    is_heavy = random.random(600) < 0.3
    y = (x[:, 0] > 0) == is_heavy
    weights = np.where(is_heavy, 9.5, 0.5)
    probes = np.linspace(-1, 1, 100).reshape(-1, 1)
    settings = {"algorithm": algorithm, "max_depth": 2}
    for given, rises in [(None, 0), (weights, 1), (is_heavy, 1)]:
        answers = treelet.Classifier(**settings).fit(x, y, given).predict(probes)
        assert np.mean(answers == (probes[:, 0] > 0)) == pytest.approx(rises, abs=0.1)
    if algorithm != "c45":
        values = treelet.Regressor(**settings).fit(x, y, weights).predict(probes)
        assert values[60:].mean() == pytest.approx(np.average(is_heavy, weights=weights), abs=0.06)


def test_a_detector_takes_light_rows_as_rare():
    random = np.random.default_rng(0)
    x = random.normal(size=(1000, 3)) + np.repeat([[0], [12]], 500, axis=0)
    weights = np.repeat([1, 1e-4], 500)
    assert (treelet.AnomalyDetector().fit(x).predict(x[500:]) == 1).mean() > 0.95
    answers = treelet.AnomalyDetector().fit(x, sample_weight=weights).predict(x)
    assert (answers[:500] == 1).mean() > 0.95
    assert (answers[500:] == -1).all()
    detector = treelet.AnomalyDetector().fit(x[:500])
    with pytest.warns(treelet.DataWarning, match="far outside"):
        assert detector.model_.score(x, np.repeat([1, -1], 500)) == 1


def test_groups_stay_on_one_side_of_the_estimate():
    random = np.random.default_rng(0)
    groups = random.integers(0, 40, 800)
    x = random.normal(size=(40, 3))[groups] + random.normal(0, 0.01, (800, 3))
    estimator = treelet.Classifier(folds=5, prune="none")
    assert estimator.fit(x, groups % 2).report_["score"] > 0.95
    assert estimator.fit(x, groups % 2, groups=groups).report_["score"] < 0.75
    assert "by group" in estimator.summary_


def log(recordings=12, samples=200):
    random = np.random.default_rng(recordings)
    recording = np.repeat(np.arange(recordings), samples)
    step = np.tile(np.arange(samples), recordings)
    wave = np.sin(step * np.where(recording % 2, 0.3, 1.4)) + random.normal(0, 0.2, len(step))
    frame = pd.DataFrame({"time_ms": 20 * step, "ax": wave, "recording": recording})
    return frame, pd.Series(np.where(recording % 2, "slow", "fast"), name="pace")


def test_windows_come_from_a_frame_as_from_a_file(tmp_path):
    x, y = log()
    fitted = treelet.Classifier(window="640ms", hop=8, vote=3, group="recording").fit(x, y)
    assert fitted.report_["features"] == ["ax"]
    assert fitted.report_["window"]["rate_hz"] == 50
    fitted.save(tmp_path / "m.bin")
    new, truth = log(5)
    expected = np.array(predict(tmp_path / "m.bin", new)[1:])
    assert fitted.predict(new).tolist() == expected[:, 0].tolist()
    assert np.array_equal(fitted.windows(new) + 1, expected[:, 1:].astype(int))
    assert fitted.score(new, truth) == np.mean(truth[fitted.windows(new)[:, 1]] == expected[:, 0])
    scores = cross_val_score(fitted, x, y, groups=x["recording"] // 2, cv=GroupKFold(3))
    assert scores.min() > 0.9


def test_an_array_of_samples_is_cut_at_its_groups():
    x, y = log()
    samples, groups = x[["ax"]].to_numpy(), x["recording"].to_numpy()
    fitted = treelet.Classifier(window=32).fit(samples, y, groups=groups)
    first, last = fitted.windows(samples, groups).T
    assert np.array_equal(groups[first], groups[last])
    assert fitted.score(samples, y, groups=groups) > 0.95
    detector = treelet.AnomalyDetector(window=32).fit(samples[y == "slow"])
    assert (detector.predict(samples[y == "fast"]) == -1).mean() > 0.95


def test_unknown_is_minus_one_among_numbers():
    x, y = make("many", gaps=False)
    far = x.iloc[:2] + 1000
    with pytest.warns(treelet.DataWarning, match="far outside"):
        assert treelet.Classifier(unknown="2%").fit(x, y).predict(far).tolist() == [-1, -1]
    fitted = treelet.Classifier(unknown=0.02).fit(x, y.astype(str))
    with pytest.warns(treelet.DataWarning):
        assert fitted.predict(far).tolist() == ["unknown"] * 2
    assert fitted.predict_proba(x).shape == (len(x), len(fitted.classes_)) == (len(x), 4)


def test_saving_writes_every_form_and_records_the_call(tmp_path):
    x, y = make("two")
    fitted = treelet.Classifier(budget=300, algorithm="cart", min_score="60%").fit(x, y)
    paths = [tmp_path / name for name in ("m.bin", "m.h", "m.rs", "Door.zip")]
    pickle.loads(pickle.dumps(fitted)).save(*paths, name="door", self_test=True)
    assert paths[0].stat().st_size <= 300
    header = paths[1].read_text()
    assert 'treelet.Classifier(algorithm="cart", budget=300, min_score="60%")' in header
    assert "door_self_test" in header
    assert "% accuracy, from" in paths[2].read_text()
    (tmp_path / "mine.h").write_text("int mine;")
    with pytest.raises(ValueError, match="force="):
        fitted.save(tmp_path / "mine.h")
    with pytest.raises(FileNotFoundError):
        fitted.save(tmp_path / "no" / "m.h")

    again = treelet.Classifier(like=paths[0]).fit(x.iloc[::2, ::-1], y[::2])
    assert again.report_["fingerprint"] == fitted.report_["fingerprint"]
    assert again.score(x.iloc[:, ::-1], y) > 0.8


def test_a_notebook_gets_the_picture():
    x, y = make("two")
    assert "text/html" in treelet.Classifier()._repr_mimebundle_()
    for kind in KINDS:
        fitted = kind().fit(x, y)
        assert fitted._repr_mimebundle_()["image/svg+xml"].startswith("<svg")
    search = GridSearchCV(treelet.Classifier(), {"max_depth": [1, 4]}, cv=2, n_jobs=2).fit(x, y)
    assert search.best_params_ == {"max_depth": 4}
    assert "Classifier" in search._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ({"budget": "lots"}, "invalid value 'lots' for 'budget=': give a size"),
        ({"algorithm": "tree"}, "possible values: cart"),
        ({"trees": 5}, 'trees= needs algorithm="forest"'),
        ({"hop": 4}, "window="),
        ({"ignore": "z"}, "no column `z`"),
        ({"min_score": 0.999}, "min_score= asks for 99.9%"),
        ({"form": "c"}, "form= takes"),
    ],
)
def test_errors_name_the_keyword(arguments, text):
    with pytest.raises(ValueError, match=text) as refusal:
        treelet.Classifier(**arguments).fit(*make("two"))
    assert "--" not in str(refusal.value)


ENDLESS = """
import numpy as np, signal, threading, treelet
# A background job starts with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
x = np.random.default_rng(0).normal(size=(20_000, 20))
estimator = treelet.Regressor(algorithm="boost", trees=100_000, threads=1)
# This thread runs only if the GIL is free.
threading.Timer(1, print, ["fitting"], {"flush": True}).start()
try:
    estimator.fit(x, x[:, 0])
except KeyboardInterrupt:
    again = treelet.Regressor(prune="none").fit(x[:9], x[:9, 0])
    print("stopped", again.score(x[:9], x[:9, 0]) > 0.99)
"""


def test_a_fit_frees_the_gil_and_stops_on_ctrl_c():
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS], stdout=subprocess.PIPE, text=True
    ) as fit:
        watchdog = threading.Timer(60, fit.kill)
        watchdog.start()
        first = fit.stdout.readline()
        fit.send_signal(signal.SIGINT)
        rest = fit.stdout.read()
        watchdog.cancel()
    assert first + rest == "fitting\nstopped True\n"
