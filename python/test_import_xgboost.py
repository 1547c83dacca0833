"""Imports models that XGBoost has just trained, and compares every answer."""

import json

import numpy as np
import pandas as pd
import pytest
import xgboost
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
    predict,
    refusal,
    remarks,
)

# The releases whose files do not list pandas' categories.
WITHOUT_LISTS = ("xgboost-1.7", "xgboost-2.1")
CATEGORICAL = {"enable_categorical": True, "tree_method": "hist"}


def saved(model, folder):
    model.save_model(folder / "m.json")
    return folder / "m.json"


@pytest.mark.parametrize(
    ("task", "settings"),
    [(task, settings) for task in TASKS for settings in [{"n_estimators": 30}, SMALL]]
    + [
        ("two", {"booster": "dart", "rate_drop": 0.3, "n_estimators": 12}),
        ("many", {"booster": "dart", "rate_drop": 0.3, "n_estimators": 6}),
        ("value", {"rate_drop": 0.3, "n_estimators": 12}),
        ("many", {"num_parallel_tree": 2, "early_stopping_rounds": 2, "learning_rate": 0.9}),
        ("many", {"objective": "multi:softmax", "n_estimators": 9}),
        ("value", {"objective": "reg:tweedie", "n_estimators": 9}),
        ("value", {"objective": "reg:pseudohubererror", "n_estimators": 9}),
        ("value", {"objective": "reg:absoluteerror", "n_estimators": 9}),
        ("many", {"num_parallel_tree": 3, "subsample": 0.7, "n_estimators": 5}),
        ("many", {"early_stopping_rounds": 3, "learning_rate": 0.9}),
        ("two", {"tree_method": "approx", "gamma": 3, "max_cat_to_onehot": 20}),
        ("value", {"objective": "count:poisson"}),
        ("value", {"objective": "reg:gamma", "n_estimators": 20}),
    ],
)
def test_xgboost(task, settings, releases, tmp_path):
    x, y = make(task, categories=True)
    model = pick(task, xgboost.XGBClassifier, xgboost.XGBRegressor, **CATEGORICAL | settings)
    model.fit(x, y, eval_set=[make(task, categories=True, seed=1)], verbose=False)
    flags = ["--categories", "colour=" + ",".join(COLOURS)] if releases in WITHOUT_LISTS else []
    name = f"xgb_{task}" if settings == SMALL else None
    shown = compare(saved(model, tmp_path), x, answers(model), name, flags=flags)
    assert shown["categories"] == {"colour": COLOURS}


@pytest.mark.parametrize("marker", [-999, 0])
@pytest.mark.parametrize("categories", [False, True])
def test_a_number_that_means_missing(marker, categories, releases, tmp_path):
    x, y = make("many", categories=categories)
    x["b"] = x["b"].fillna(marker)
    model = xgboost.XGBClassifier(missing=marker, n_estimators=8, **CATEGORICAL).fit(x, y)
    flags = [] if releases == "xgboost-1.7" else ["--missing", marker]
    if categories and releases in WITHOUT_LISTS:
        flags += ["--categories", "colour=" + ",".join(COLOURS)]
    shown = compare(saved(model, tmp_path), x, answers(model), flags=flags)
    assert shown["missing"] == [str(marker)]


@pytest.mark.parametrize("task", TASKS)
def test_a_forest_keeps_all_its_trees(task, tmp_path):
    x, y = make(task)
    model = pick(
        task, xgboost.XGBRFClassifier, xgboost.XGBRFRegressor, n_estimators=20, max_depth=4
    )
    compare(saved(model.fit(x, y), tmp_path), x, answers(model))
    # A file that does not store `missing=` gets this remark, and there must be no other.
    of_missing = (
        "only NaN is taken as missing; "
        "if you trained with XGBoost's `missing=`, give that number to --missing"
    )
    assert remarks(tmp_path / "m.json") in ("", of_missing)


def test_trees_after_the_best_round_are_counted(tmp_path):
    model = xgboost.XGBClassifier(early_stopping_rounds=3, learning_rate=0.9)
    model.fit(*make("two"), eval_set=[make("two", seed=1)], verbose=False)
    used = model.best_iteration + 1
    assert f"keeps {used} of the file's {used + 3} trees" in remarks(saved(model, tmp_path))


def test_logitraw_gives_what_predict_gives(tmp_path):
    x, y = make("two")
    model = xgboost.XGBClassifier(objective="binary:logitraw", n_estimators=5).fit(x, y)
    margins = model.predict(x, output_margin=True)
    assert ((margins > 0) & (margins < 0.5)).sum() > 10
    assert "no probabilities" in remarks(saved(model, tmp_path))
    _, *lines = predict(tmp_path / "m.bin", x)
    assert [int(line[0]) for line in lines] == model.predict(x).tolist()

    booster = xgboost.train({"objective": "binary:logitraw"}, xgboost.DMatrix(x, y), 5)
    compare(saved(booster, tmp_path), x, lambda rows: booster.predict(xgboost.DMatrix(rows)))


def numbered_categories():
    """Categories that are numbers, and so could be taken for their own codes."""
    x, y = make("two", gaps=False)
    x["colour"] = pd.Categorical(x["colour"].astype(int) + 1)
    return x, xgboost.XGBClassifier(n_estimators=9, **CATEGORICAL).fit(x, y)


@pytest.mark.only(*WITHOUT_LISTS)
def test_categories_that_the_file_lacks_are_asked_for(tmp_path):
    x, model = numbered_categories()
    source = saved(model, tmp_path)
    message = refusal(source)
    assert "--categories 'colour=A,B,C'" in message
    assert "--codes colour" in message
    assert "at least" in refusal(source, "--categories", "colour=1,2,3")
    compare(source, x, model.predict_proba, flags=["--categories", "colour=1,2,3,4,5,6,7,8,9,10"])
    codes = x.assign(colour=x["colour"].cat.codes)
    check_rows(imported(source, "--codes", "colour"), codes, lambda _: model.predict_proba(x))


@pytest.mark.only("pinned", "xgboost-3.4", "newest")
def test_categories_that_are_numbers(tmp_path):
    x, model = numbered_categories()
    compare(saved(model, tmp_path), x, model.predict_proba)


def test_an_array_holds_codes(tmp_path):
    x, y = make("two")
    model = xgboost.XGBClassifier(n_estimators=9, feature_types=list("qqqc"), **CATEGORICAL)
    source = saved(model.fit(x.to_numpy(), y), tmp_path)
    check_rows(imported(source), x, lambda rows: model.predict_proba(rows.to_numpy()))


@pytest.mark.only("pinned", "xgboost-3.4", "newest")
def test_categories_that_are_not_ascii(releases, tmp_path):
    x, y = make("two", categories=True)
    names = [f"{code}é" for code in range(10)]
    x["colour"] = x["colour"].cat.rename_categories(names)
    model = xgboost.XGBClassifier(n_estimators=9, **CATEGORICAL).fit(x, y)
    source = saved(model, tmp_path)
    cut_short = releases == "pinned"
    assert ("takes their codes" in remarks(source)) == cut_short
    flags = ["--categories", "colour=" + ",".join(names)] * cut_short

    def by_codes(rows):
        # Where XGBoost cuts the names short, it cannot match them itself.
        codes = rows["colour"].cat.codes.replace(-1, np.nan)
        return model.predict_proba(rows.assign(colour=codes).to_numpy())

    answer = by_codes if cut_short else model.predict_proba
    assert compare(source, x, answer, flags=flags)["categories"] == {"colour": names}


def test_the_users_own_table_of_decimals(tmp_path):
    x, y = decimals("typed", 5000, seed=0)
    model = xgboost.XGBClassifier(n_estimators=30).fit(x, y)
    check_rows(imported(saved(model, tmp_path)), x, model.predict_proba)


def objects(value):
    """Every JSON object of a file, but the attributes, which are free text."""
    if isinstance(value, dict):
        yield value
        for key, inner in value.items():
            yield from objects(inner) if key != "attributes" else ()
    elif isinstance(value, list) and value:
        yield from objects(value[0])


def test_an_unknown_field_is_refused_wherever_it_is(tmp_path):
    x, y = make("value", categories=True)
    model = xgboost.XGBRegressor(booster="dart", **SMALL, **CATEGORICAL).fit(x, y)
    source = saved(model, tmp_path)
    file = json.loads(source.read_text())
    # The loss's own settings matter only in training.
    file["learner"]["objective"].pop("reg_loss_param", None)
    places = list(objects(file))
    assert len(places) >= 9
    for place in places:
        place["novelty"] = "1"
        source.write_text(json.dumps(file, separators=(",", ":")))
        assert "`novelty`" in refusal(source)
        del place["novelty"]


def test_ubjson_is_refused(tmp_path):
    xgboost.XGBRegressor(**SMALL).fit(*make("value")).save_model(tmp_path / "m.ubj")
    assert "UBJSON" in refusal(tmp_path / "m.ubj")
