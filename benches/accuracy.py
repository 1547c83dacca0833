"""Our scores beside scikit-learn's, LightGBM's and Weka's, on the same splits.

Usage: python benches/accuracy.py [tree] [forest] [boost] [iris] [c45]
"""

import functools
import os
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, train_test_split
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from common import heading, row, run, trainer
from tables import CLASSIFICATION, REGRESSION, Rows, Table, data_file, load

Peer = Callable[[bool, NDArray[Any], NDArray[Any]], Any]


def pruned_tree(regress: bool, x: NDArray[Any], y: NDArray[Any]) -> Any:
    """Pruned as far as a 3-fold search over 16 strengths supports."""
    tree = (DecisionTreeRegressor if regress else DecisionTreeClassifier)(random_state=0)
    alphas = np.unique(tree.cost_complexity_pruning_path(x, y).ccp_alphas.clip(0))
    alphas = np.sqrt(alphas * np.append(alphas[1:], alphas[-1]))
    places = len(alphas) - np.unique(np.geomspace(1, len(alphas), 16).round().astype(int))
    folds = (KFold if regress else StratifiedKFold)(3, shuffle=True, random_state=0)
    return GridSearchCV(tree, {"ccp_alpha": alphas[places]}, cv=folds, n_jobs=-1).fit(x, y)


def forest(regress: bool, x: NDArray[Any], y: NDArray[Any]) -> Any:
    kind = RandomForestRegressor if regress else RandomForestClassifier
    return kind(100, random_state=0, n_jobs=-1).fit(x, y)


def boost(regress: bool, x: NDArray[Any], y: NDArray[Any]) -> Any:
    return (LGBMRegressor if regress else LGBMClassifier)(verbose=-1).fit(x, y)


def both(table: Table, splits: list[list[Rows]], flags: list[str], peer: Peer) -> list[float]:
    """Our mean score and the peer's, times 100."""
    x, y, scores = table.one_hot(), table.answers(), []
    with tempfile.TemporaryDirectory() as folder:
        for train, test in splits:
            train_file = table.write(train, Path(folder, "train.csv"))
            test_file = table.write(test, Path(folder, "test.csv"))
            ours = trainer("build", train_file, "--test", test_file, *table.flags(), *flags)
            theirs = peer(table.regress, x[train], y[train]).score(x[test], y[test])
            scores.append([ours["score"], theirs])
    return list(100 * np.mean(scores, axis=0))


def five_folds(title: str, flags: list[str], peer: Peer, without: str = "") -> None:
    heading(title, ["data", "ours", "peer"])
    every = []
    for kind, names in [("classification", CLASSIFICATION), ("regression", REGRESSION)]:
        scores = []
        for name in [name for name in names if name != without]:
            table = load(name)
            folds = (KFold if table.regress else StratifiedKFold)(5, shuffle=True, random_state=0)
            scores.append(
                both(table, list(folds.split(table.inputs, table.answers())), flags, peer)
            )
            row([name, *(f"{score:.2f}" for score in scores[-1])])
        row([f"**mean, {kind}**", *(f"{score:.2f}" for score in np.mean(scores, axis=0))])
        every += scores
    row(["**mean, all**", *(f"{score:.2f}" for score in np.mean(every, axis=0))])


def iris() -> None:
    splits = [train_test_split(np.arange(150), test_size=0.3, random_state=s) for s in range(200)]
    heading("Iris, 70/30, 200 seeds", ["ours", "scikit-learn, pruned"])
    row(f"{score:.2f}" for score in both(load("iris"), splits, [], pruned_tree))


def c45() -> None:
    heading("C4.5, 10 times 10 folds", ["data", "ours", "Weka J48"])
    jar, means = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"), []
    for name in ["vote", "credit-g", "labor"]:
        path, scores = data_file(f"{name}.arff"), []
        for seed in range(1, 11):
            ours = trainer("build", path, "--algorithm", "c45", "--folds", 10, "--seed", seed)
            text = run("java", "-cp", jar, "weka.classifiers.trees.J48", "-t", path, "-s", seed)
            theirs = re.findall(r"Correctly Classified Instances +\S+ +(\S+)", text)[-1]
            scores.append([100 * ours["score"], float(theirs)])
        means.append(np.mean(scores, axis=0))
        row([name, *(f"{score:.2f}" for score in means[-1])])
    row(["**mean**", *(f"{score:.2f}" for score in np.mean(means, axis=0))])


def ensemble(algorithm: str, title: str, peer: Peer) -> None:
    five_folds(title, ["--algorithm", algorithm, "--trees", "100"], peer, without="shuttle")


PARTS: dict[str, Callable[[], None]] = {
    "tree": functools.partial(five_folds, "Default tree, and scikit-learn's", [], pruned_tree),
    "forest": functools.partial(ensemble, "forest", "100 trees, and scikit-learn's", forest),
    "boost": functools.partial(ensemble, "boost", "100 rounds, and LightGBM's", boost),
    "iris": iris,
    "c45": c45,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
