"""Imports models that scikit-learn has just trained, and compares every answer."""

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, pipeline, preprocessing, tree
import treelet_sklearn
from import_checks import (
    COLOURS,
    TASKS,
    answers,
    check_rows,
    compare,
    decimals,
    imported,
    make,
    pick,
    remarks,
)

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


def test_a_model_with_its_own_predict_is_refused():
    class Cautious(tree.DecisionTreeClassifier):
        def predict(self, x):
            return self.predict_proba(x)[:, 1] > 0.9

    with pytest.raises(ValueError, match="its own predict"):
        treelet_sklearn.convert(Cautious().fit(*make("two")))


@pytest.mark.parametrize("kind", ["tree", "histogram"])
def test_an_unknown_node_field_is_refused(kind, monkeypatch):
    module, name, settings = SKLEARN[kind]
    model = getattr(module, name + "Classifier")(**settings).fit(*make("two"))
    known = treelet_sklearn.KNOWN_FIELDS - {"missing_go_to_left"}
    monkeypatch.setattr(treelet_sklearn, "KNOWN_FIELDS", known)
    with pytest.raises(ValueError, match="missing_go_to_left"):
        treelet_sklearn.convert(model)


def test_none_as_a_category_is_refused():
    x, y = make("two", gaps=False)
    words = pd.Series(np.array(["p", "q", None], object)[x["count"].astype(int) % 3], dtype=object)
    model = ensemble.HistGradientBoostingClassifier(categorical_features=["word"], max_iter=2)
    with pytest.raises(ValueError, match="None in column word"):
        treelet_sklearn.convert(model.fit(x.assign(word=words), y))


@pytest.mark.only("newest")
@pytest.mark.parametrize(
    ("kind", "task"),
    [(kind, task) for kind in ["tree", "forest", "extra"] for task in ["two", "value"]]
    + [("extra", "many")],
)
def test_trees_and_forests_with_categories(kind, task, tmp_path):
    module, name, settings = SKLEARN[kind]
    kinds = [getattr(module, name + end) for end in ["Classifier", "Regressor"]]
    x, y = make(task, categories=True)
    x["count"] *= 3
    model = pick(task, *kinds, random_state=0, categorical_features=["count", "colour"], **settings)
    treelet_sklearn.save(model.fit(x, y), tmp_path / "m.json")
    shown = compare(tmp_path / "m.json", x, answers(model))
    assert shown["categories"] == {"colour": COLOURS}
    unseen = x.assign(colour=x["colour"].cat.rename_categories({"k3": "new"}))
    check_rows(tmp_path / "m.bin", unseen, answers(model))


@pytest.mark.only("newest")
def test_an_extra_tree_with_more_categories_than_a_bitset_holds(tmp_path):
    code = np.arange(1200) % 400
    x = pd.DataFrame({"part": [f"p{at}" for at in code]})
    model = tree.ExtraTreeRegressor(categorical_features=["part"], random_state=0).fit(x, code % 7)
    treelet_sklearn.save(model, tmp_path / "m.json")
    check_rows(imported(tmp_path / "m.json"), x, model.predict)


@pytest.mark.parametrize("kind", ["histogram", "boost", "extra"])
@pytest.mark.parametrize(
    ("values", "rows"),
    [("typed", 5000), ("typed", 250), ("scaled", 5000), ("full", 2001), ("float32", 2001)],
)
def test_the_users_own_table_of_decimals(kind, values, rows, tmp_path):
    module, name, settings = SKLEARN[kind]
    x, y = decimals(values, rows, seed=0)
    model = getattr(module, name + "Classifier")(random_state=0, **settings).fit(x, y)
    treelet_sklearn.save(model, tmp_path / "m.json")
    assert remarks(tmp_path / "m.json") == ""
    unseen, _ = decimals(values, 5000, seed=1)
    check_rows(tmp_path / "m.bin", pd.concat([x, unseen]), model.predict_proba)
