"""Imports the ONNX files that CatBoost writes, and compares every answer with its own."""

import pytest
from import_checks import TASKS, answers, compare, make, pick


@pytest.mark.only("newest")
@pytest.mark.parametrize(
    ("task", "settings"),
    [(task, {}) for task in TASKS]
    + [("two", {"boost_from_average": True}), ("two", {"nan_mode": "Max"})]
    + [("two", {"auto_class_weights": "Balanced"})],
)
def test_catboost(task, settings, tmp_path):
    # Only the newest set has CatBoost, and every set reads this file.
    import catboost

    x, y = make(task)
    usual = {"iterations": 20, "depth": 4, "verbose": 0, "thread_count": 1}
    usual["train_dir"] = str(tmp_path)
    model = pick(task, catboost.CatBoostClassifier, catboost.CatBoostRegressor, **usual, **settings)
    model.fit(x, y).save_model(tmp_path / "m.onnx", format="onnx")
    compare(tmp_path / "m.onnx", x, answers(model))
