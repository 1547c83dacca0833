"""Shrinks models that scikit-learn has just trained."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, ensemble
import treelet_sklearn
from import_checks import (
    TASKS,
    make,
    pick,
    predict,
    trainer,
)

KINDS = {
    "forest": ("RandomForest", {"n_estimators": 30, "max_depth": 6}),
    "histogram": ("HistGradientBoosting", {"max_iter": 40}),
}


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("kind", ["forest", "histogram"])
def test_shrinking_keeps_to_the_budget_and_most_of_the_score(kind, task, tmp_path):
    name, settings = KINDS[kind]
    kinds = [getattr(ensemble, name + end) for end in ["Classifier", "Regressor"]]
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


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("budget", [400, 1500])
def test_a_rare_class_keeps_its_recall(kind, budget, tmp_path):
    values, y = datasets.make_classification(
        12_000, 8, n_informative=5, weights=[0.95], class_sep=0.8, random_state=0
    )
    x = pd.DataFrame(values, columns=list("abcdefgh"))
    name, settings = KINDS[kind]
    model = getattr(ensemble, name + "Classifier")(
        class_weight="balanced", min_samples_leaf=20, random_state=0, **settings
    )
    treelet_sklearn.save(model.fit(x[:4000], y[:4000]), tmp_path / "m.json")
    x.assign(label=y)[4000:].to_csv(tmp_path / "rows.csv", index=False)
    command = ["import", tmp_path / "m.json", "--budget", budget, "--data", tmp_path / "rows.csv"]
    command += ["-o", tmp_path / "m.bin"]
    common, rare = json.loads(trainer(*command, "--json"))["by_class"]
    assert common["rows"] + rare["rows"] == 4000
    for each in [common, rare]:
        assert each["recall"] > each["recall_before"] - 0.07

    # The report is of half of the rows, so it is near to what all of them give.
    before = model.predict(x[4000:])
    after = np.array(predict(tmp_path / "m.bin", x[4000:])[1:], dtype=int).ravel()
    assert rare["recall_before"] == pytest.approx(before[y[4000:] == 1].mean(), abs=0.06)
    assert rare["recall"] == pytest.approx(after[y[4000:] == 1].mean(), abs=0.06)
    assert rare["kept"] == pytest.approx(after[before == 1].mean(), abs=0.06)
    figures = [f"{rare[field]:.1%}" for field in ["recall_before", "recall"]]
    assert trainer(*command).splitlines()[-1].split()[2:4] == figures
