"""`treelet.convert`, against each model's own answers. All data is synthetic."""

import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn import ensemble, preprocessing, tree
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import make_pipeline
import treelet
from import_checks import TASKS, decimals, make

CLASSIFIERS = {
    "tree": lambda: tree.DecisionTreeClassifier(min_samples_leaf=4, random_state=0),
    "forest": lambda: ensemble.RandomForestClassifier(10, random_state=0),
    "boost": lambda: ensemble.GradientBoostingClassifier(n_estimators=20, random_state=0),
    "histogram": lambda: ensemble.HistGradientBoostingClassifier(max_iter=20),
    "xgboost": lambda: xgboost.XGBClassifier(n_estimators=20),
    "lightgbm": lambda: lightgbm.LGBMClassifier(n_estimators=20, verbose=-1),
}
SCALERS = [
    preprocessing.StandardScaler(),
    preprocessing.StandardScaler(with_mean=False, with_std=False),
    preprocessing.MinMaxScaler((-3, 5), clip=True),
    preprocessing.MaxAbsScaler(),
    preprocessing.RobustScaler(),
]


def assert_same(model, x, **options):
    converted = treelet.convert(model, x, **options)
    assert converted.predict(x).tolist() == model.predict(x).tolist()
    return converted


@pytest.mark.parametrize("task", TASKS)
def test_each_library_converts_with_categories_and_gaps(task):
    x, y = make(task, categories=True)
    is_value = task == "value"
    histogram = (
        ensemble.HistGradientBoostingRegressor
        if is_value
        else ensemble.HistGradientBoostingClassifier
    )
    xgb = (xgboost.XGBRegressor if is_value else xgboost.XGBClassifier)(enable_categorical=True)
    lgbm = (lightgbm.LGBMRegressor if is_value else lightgbm.LGBMClassifier)(verbose=-1)
    for model in histogram(max_iter=10), xgb, lgbm:
        expected = model.fit(x, y).predict(x)
        assert treelet.convert(model, x).predict(x) == pytest.approx(expected, abs=1e-4)
    for model, booster in (xgb, xgb.get_booster()), (lgbm, lgbm.booster_):
        converted = treelet.convert(booster, x, missing=None if model is lgbm else -999)
        assert converted.predict(x) == pytest.approx(model.predict(x), abs=1e-4)


@pytest.mark.parametrize("name", CLASSIFIERS)
@pytest.mark.parametrize("kind", ["typed", "full", "float32"])
def test_scalers_are_folded_into_the_thresholds(name, kind):
    x, y = decimals(kind, 1500, 0)
    x = x.assign(a=(x["a"] + 40).round(2 if kind != "full" else 20), b=x["b"] * 4)
    if name != "boost":
        x.loc[::9, "c"] = np.nan
    for steps in [*([scaler] for scaler in SCALERS), [SCALERS[2], "passthrough", SCALERS[0]]]:
        model = make_pipeline(*steps, CLASSIFIERS[name]()).fit(x, y)
        converted = assert_same(model, x)
        assert converted.info["features"] == list("abcd")
        assert converted.predict_proba(x) == pytest.approx(model.predict_proba(x), abs=1e-5)
        # Without rows, it cannot know what type of values the scaler had.
        assert np.mean(treelet.convert(model).predict(x) != model.predict(x)) < 0.002


def test_lightgbm_takes_a_gap_as_a_scaled_zero_if_it_has_seen_none():
    x, y = decimals("typed", 800, 0)
    model = make_pipeline(preprocessing.StandardScaler(), CLASSIFIERS["lightgbm"]()).fit(x + 5, y)
    assert_same(model, (x + 5).assign(b=np.nan))


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_threshold_is_kept_even_where_a_probability_equals_it(name):
    x, y = make("two", gaps=False)
    new, _ = make("two", gaps=False, rows=3000, seed=1)
    fitted = CLASSIFIERS[name]().fit(x, y)
    for threshold, label in [(0.2, None), (0.75, 1), (0.3, 0), ("auto", None)]:
        model = FixedThresholdClassifier(
            FrozenEstimator(fitted), threshold=threshold, pos_label=label
        )
        converted = assert_same(model.fit(x, y), new)
        assert not converted.info["probabilities"]
    assert_same(TunedThresholdClassifierCV(CLASSIFIERS[name](), scoring="f1", cv=2).fit(x, y), new)


def test_wrappers_nest_in_any_order_and_keep_the_labels():
    x, y = make("two", gaps=False)
    y = np.array(["worn", "ok"])[y]
    boost = ensemble.GradientBoostingClassifier(loss="exponential", n_estimators=20)
    scaled = make_pipeline(preprocessing.StandardScaler(), boost)
    search = GridSearchCV(scaled, {"gradientboostingclassifier__max_depth": [1, 3]}, cv=2)
    model = FixedThresholdClassifier(
        search, threshold=0.4, pos_label="ok", response_method="decision_function"
    )
    assert_same(model.fit(x, y), x)
    assert_same(CLASSIFIERS["lightgbm"]().fit(x, y), x)
    own = GridSearchCV(treelet.Classifier(), {"max_depth": [2, 3]}, cv=2).fit(x, y)
    assert_same(own, x)


def test_rows_that_the_device_would_answer_otherwise_are_refused():
    x = 1e9 + np.arange(200.0).reshape(-1, 1)
    model = make_pipeline(preprocessing.StandardScaler(), tree.DecisionTreeClassifier())
    model.fit(x, np.arange(200) // 10 % 2)
    with pytest.raises(ValueError, match=r"differs on \d+ of 200 rows"):
        treelet.convert(model, x)


def test_what_cannot_be_converted_is_named():
    x, y = make("two", gaps=False)
    with pytest.raises(ValueError, match="PCA"):
        treelet.convert(make_pipeline(PCA(), CLASSIFIERS["tree"]()).fit(x, y))
    with pytest.raises(ValueError, match="StandardScaler cannot be imported"):
        treelet.convert(preprocessing.StandardScaler().fit(x))
    with pytest.raises(NotFittedError):
        treelet.convert(CLASSIFIERS["forest"]())
    with pytest.raises(ValueError, match="budget= needs rows"):
        treelet.convert(CLASSIFIERS["forest"]().fit(x, y), budget=500)


def test_a_model_is_shrunk_renamed_and_given_integer_inputs(tmp_path):
    x, y = make("two", gaps=False)
    model = CLASSIFIERS["xgboost"]().fit(x.to_numpy(), y)
    names = {"inputs": list(x), "classes": ["ok", "worn"]}
    small = treelet.convert(model, x.to_numpy(), budget=400, input="i16", scale=1000, **names)
    assert len(bytes(small)) <= 400
    assert np.mean((small.predict(x) == "worn") == model.predict(x.to_numpy())) > 0.9
    small.save(tmp_path / "m.h")
    assert "const int16_t *features" in (tmp_path / "m.h").read_text()
