"""Imports models that LightGBM has just trained, and compares every answer."""

import json

import lightgbm
import numpy as np
import pandas as pd
import pytest
from import_checks import (
    COLOURS,
    SMALL,
    TASKS,
    answers,
    check_rows,
    compare,
    decimals,
    imported,
    make,
    pick,
    refusal,
    remarks,
    trainer,
)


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
    usual = {"verbose": -1, "n_jobs": 1, "min_data_per_group": 5, "num_leaves": 12}
    model = pick(task, lightgbm.LGBMClassifier, lightgbm.LGBMRegressor, **usual, **settings).fit(
        x, y
    )
    model.booster_.save_model(tmp_path / "m.txt")
    name = f"lgb_{task}_{len(settings)}" if settings.get("max_depth") else None
    shown = compare(tmp_path / "m.txt", x, answers(model), name, infinite=True)
    assert shown["categories"] == {"colour": COLOURS}


def fitted(x, y, folder, **fitting):
    model = lightgbm.LGBMClassifier(verbose=-1, n_jobs=1, min_data_per_group=5, n_estimators=15)
    model.fit(x, y, **fitting).booster_.save_model(folder / "m.txt")
    return folder / "m.txt", model


def with_sizes(sizes, ordered):
    """A table in which `count` is a pandas category with these six names. `colour` is a number."""
    x, y = make("two")
    codes = x["count"].astype(int).mask(x.index % 11 == 0, -1)
    return x.assign(count=pd.Categorical.from_codes(codes, sizes, ordered=ordered)), y


SIZES = [["xs", "s", "m", "l", "xl", "xxl"], [5, 1, 4, 2, 30, 3]]


@pytest.mark.parametrize("sizes", SIZES)
@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("categorical", ["auto", ["colour"], ["count", "colour"]])
def test_a_pandas_category_beside_a_column_of_integers(sizes, ordered, categorical, tmp_path):
    x, y = with_sizes(sizes, ordered)
    source, model = fitted(x, y, tmp_path, categorical_feature=categorical)
    shown = compare(source, x, model.predict_proba, codes=["colour"] * (categorical != "auto"))
    assert shown["categories"] == {"count": list(map(str, sizes))}
    unseen = x.assign(count=x["count"].cat.rename_categories({sizes[0]: 2 * sizes[4]}))
    check_rows(tmp_path / "m.bin", unseen, model.predict_proba)


@pytest.mark.parametrize("sizes", SIZES)
def test_an_ordered_category_beside_an_unordered_one(sizes, tmp_path):
    x, y = with_sizes(sizes, ordered=True)
    x["colour"] = make("two", categories=True)[0]["colour"]
    source, model = fitted(x, y, tmp_path)
    shown = compare(source, x, model.predict_proba)
    assert shown["categories"] == {"count": list(map(str, sizes)), "colour": COLOURS}


@pytest.mark.parametrize(("sizes", "categorical"), [(SIZES[0], "auto"), (SIZES[1], ["colour"])])
def test_a_list_that_suits_two_columns_is_asked_about(sizes, categorical, tmp_path):
    x, y = with_sizes(sizes, ordered=True)
    x["colour"] %= 6
    source, model = fitted(x, y, tmp_path, categorical_feature=categorical)
    message = refusal(source)
    assert all(part in message for part in ["`count`", "`colour`", "--category-columns"])
    assert "do not suit" in refusal(source, "--category-columns", "a")
    compare(source, x, model.predict_proba, flags=["--category-columns", "count"], codes=["colour"])


def test_words_go_to_the_categorical_input_with_a_remark_on_a_rival(tmp_path):
    x, y = with_sizes(SIZES[0], ordered=False)
    x["colour"] %= 6
    source, model = fitted(x, y, tmp_path)
    assert "taken as those of `count`, though they suit `colour` too" in remarks(source)
    compare(source, x, model.predict_proba)


def test_an_ordered_category_survives_shrinking(tmp_path):
    x, y = with_sizes(SIZES[0], ordered=True)
    source, _ = fitted(x, y, tmp_path)
    x.assign(label=y).to_csv(tmp_path / "rows.csv", index=False)
    flags = ["--budget", 600, "--data", tmp_path / "rows.csv", "--json"]
    report = json.loads(trainer("import", source, "-o", tmp_path / "m.bin", *flags))
    assert min(each["kept"] for each in report["by_class"]) > 0.85


@pytest.mark.parametrize("values", ["typed", "full", "float32"])
@pytest.mark.parametrize("rows", [250, 5000])
def test_the_users_own_table_of_decimals(values, rows, tmp_path):
    x, y = decimals(values, rows, seed=0)
    source, model = fitted(x, y, tmp_path)
    assert remarks(source) == ""
    unseen, _ = decimals(values, 5000, seed=1)
    check_rows(tmp_path / "m.bin", pd.concat([x, unseen]), model.predict_proba)


def test_a_column_with_more_digits_than_a_float32_gets_a_remark(tmp_path):
    x, y = decimals("full", 2000, seed=0)
    source, _ = fitted(x.assign(a=47.3 + x["a"] / 1000), y, tmp_path)
    assert remarks(source).startswith("`a` has more digits than an f32 holds")


def test_names_with_spaces_and_a_target_named_label(tmp_path):
    x, y = make("many", categories=True)
    x = x.rename(columns={"a": "sepal length", "colour": "petal  colour"})
    source, model = fitted(x, y, tmp_path)
    x.assign(label=y).iloc[:, ::-1].to_csv(tmp_path / "rows.csv", index=False)
    flags = ["--data", tmp_path / "rows.csv", "--json"]
    report = json.loads(trainer("import", source, "-o", tmp_path / "m.bin", *flags))
    assert report["score"] == pytest.approx(model.score(x, y), abs=1e-9)


def test_linear_leaves_are_refused(tmp_path):
    model = lightgbm.LGBMRegressor(linear_tree=True, verbose=-1, n_jobs=1).fit(
        *make("value", gaps=False)
    )
    model.booster_.save_model(tmp_path / "m.txt")
    assert "linear_tree=False" in refusal(tmp_path / "m.txt")


def test_categories_that_are_equal_as_numbers_stay_apart(tmp_path):
    codes = np.random.default_rng(0).integers(0, 4, 400)
    x = pd.DataFrame({"fw": pd.Categorical.from_codes(codes, ["1.1", "1.10", "01", "1"])})
    x["load"] = np.linspace(0, 1, 400, dtype=np.float32)
    model = lightgbm.LGBMClassifier(n_estimators=3, verbose=-1).fit(x, codes % 2)
    model.booster_.save_model(tmp_path / "m.txt")
    check_rows(imported(tmp_path / "m.txt"), x, model.predict_proba)
