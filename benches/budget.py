"""Test score within a byte budget: `trainer build --budget` against a grid of peers' models.

Usage: python benches/budget.py [PLOT.svg]

Rows with `i % 5 == 0` are the test rows. The peers' model is chosen on those with `i % 5 == 1`,
and gets the better of its fits with and without them. It is costed as emlearn stores it: 8 bytes
a split, 4 a root, equal leaves once, and no header. Ours is a whole stripped file.
"""

import functools
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightgbm
import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import accuracy_score, r2_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from common import heading, row, trainer
from tables import Rows, Table, load

SETS = ["adult", "letter", "magic04", "optdigits", "pendigits", "spambase"]
BUDGETS = [512, 2048, 8192, 32768]
LEAVES = [2, 3, 4, 6, 8, 12, 16, 24, 32, 44, 56, 62, 96, 128, 180, 240, 360, 500, 720, 1000, 2000]


@dataclass
class Candidate:
    peer: str
    size: int
    predict: Callable[[NDArray[Any]], Any]


def sklearn_size(trees: list[Any], regress: bool) -> int:
    leaves: set[float] = set()
    for tree in trees:
        values = tree.tree_.value[tree.tree_.children_left < 0, 0]
        leaves.update(values[:, 0] if regress else values.argmax(axis=1))
    splits = sum(int(tree.get_n_leaves()) - 1 for tree in trees)
    return 8 * splits + 4 * len(trees) + len(leaves) * (4 if regress else 1)


def boosted(x: NDArray[Any], y: NDArray[Any], regress: bool) -> Iterator[Candidate]:
    turns = 1 if regress or len(set(y)) == 2 else len(set(y))
    for leaves in [2, 3, 4, 8, 16, 32]:
        for rate in [0.05, 0.1, 0.2, 0.4, 0.7, 1.0]:
            per_round = turns * (8 * (leaves - 1) + 4 + 4 * leaves)
            most = min(BUDGETS[-1] // per_round, 1000)
            kind = lightgbm.LGBMRegressor if regress else lightgbm.LGBMClassifier
            model = kind(n_estimators=most, num_leaves=leaves, learning_rate=rate, verbose=-1)
            model.fit(x, y)
            for budget in [b * share // 4 for b in BUDGETS for share in (2, 3, 4)]:
                rounds = max(min(budget // per_round, most), 1)
                predict = functools.partial(model.predict, num_iteration=rounds)
                yield Candidate("LightGBM", rounds * per_round, predict)


def grid(table: Table, rows: Rows) -> Iterator[Candidate]:
    """The same settings in the same order, whatever the rows."""
    x, y, regress = table.one_hot()[rows], table.answers()[rows], table.regress
    for leaves in LEAVES:
        for criterion in ["squared_error"] if regress else ["gini", "entropy"]:
            kind = DecisionTreeRegressor if regress else DecisionTreeClassifier
            tree = kind(max_leaf_nodes=leaves, criterion=criterion, random_state=0).fit(x, y)
            yield Candidate("scikit-learn tree", sklearn_size([tree], regress), tree.predict)
    for trees in [3, 5, 8, 15, 30]:
        for leaves in [8, 16, 30, 48, 80, 128, 200, 330, 500, 800]:
            if trees * leaves * 8 <= BUDGETS[-1]:
                kind = RandomForestRegressor if regress else RandomForestClassifier
                model = kind(trees, max_leaf_nodes=leaves, random_state=0, n_jobs=-1).fit(x, y)
                size = sklearn_size(model.estimators_, regress)
                yield Candidate("scikit-learn forest", size, model.predict)
    yield from boosted(x, y, regress)


def best_peers(table: Table, budgets: list[int]) -> list[tuple[float, str]]:
    part, x, y = np.arange(len(table.target)) % 5, table.one_hot(), table.answers()

    def score(candidate: Candidate, tested: int) -> float:
        metric = r2_score if table.regress else accuracy_score
        return float(100 * metric(y[part == tested], candidate.predict(x[part == tested])))

    results = []
    pairs = zip(
        grid(table, np.flatnonzero(part > 1)), grid(table, np.flatnonzero(part > 0)), strict=True
    )
    for without, with_all in pairs:
        tests = [(fit.size, score(fit, 0)) for fit in (without, with_all)]
        results.append((score(without, 1), tests, without.peer))
    best = []
    for budget in budgets:
        _, tests, peer = max((r for r in results if r[1][0][0] <= budget), key=lambda r: r[0])
        best.append((max(test for size, test in tests if size <= budget), peer))
    return best


def ours(table: Table, budget: int) -> tuple[float, str, int, float]:
    """The test score, the algorithm, the file's size and the seconds taken."""
    part = np.arange(len(table.target)) % 5
    with tempfile.TemporaryDirectory() as folder:
        train = table.write(np.flatnonzero(part > 0), Path(folder, "train.csv"))
        test = table.write(np.flatnonzero(part == 0), Path(folder, "test.csv"))
        model, start = Path(folder, "model.bin"), time.perf_counter()
        flags = ["--budget", budget, "--strip", "-o", model, *table.flags()]
        report = trainer("build", train, "--test", test, *flags)
        seconds = time.perf_counter() - start
        return 100 * report["score"], report["algorithm"], model.stat().st_size, seconds


def measure(name: str, budgets: list[int]) -> list[tuple[float, float]]:
    table, scores = load(name), []
    for budget, (theirs, peer) in zip(budgets, best_peers(table, budgets), strict=True):
        score, algorithm, size, seconds = ours(table, budget)
        ratio = (100 - score) / (100 - theirs)
        figures = [f"{score:.2f}", algorithm, size, f"{seconds:.0f}", f"{theirs:.2f}", peer]
        row([name, budget, *figures, f"{ratio:.2f}"])
        scores.append((score, theirs))
    return scores


def plot(scores: dict[str, list[tuple[float, float]]], path: str) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "treelet", "font.size": 10})
    figure, axes = plt.subplots(2, 3, figsize=(9, 4.8), sharex=True, layout="constrained")
    for axis, (name, pairs) in zip(axes.flat, scores.items(), strict=True):
        axis.plot([pair[0] for pair in pairs], "o-", color="#0072b2", label="treelet")
        peers = "best of scikit-learn and LightGBM, stored as emlearn does"
        axis.plot([pair[1] for pair in pairs], "s--", color="#e69f00", label=peers)
        axis.set(title=name, xticks=range(4), xticklabels=["512 B", "2 KiB", "8 KiB", "32 KiB"])
        axis.spines[["top", "right"]].set_visible(False)
    figure.supylabel("test accuracy, %")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    columns = ["data", "budget", "ours", "algorithm", "bytes", "seconds", "peer", "which"]
    heading("Accuracy, or R squared, times 100", [*columns, "error ratio"])
    scores = {name: measure(name, BUDGETS) for name in SETS}
    for name in ["winequality-white", "abalone"]:
        measure(name, [2048])
    cells = np.array(list(scores.values()))
    errors = 100 - cells[:, :3]
    print(f"\nMean error ratio up to 8 KiB: {np.mean(errors[..., 0] / errors[..., 1]):.3f}")
    print(f"Least lead in any cell: {np.min(cells[..., 0] - cells[..., 1]):+.2f} points")
    if len(sys.argv) > 1:
        plot(scores, sys.argv[1])


if __name__ == "__main__":
    main()
