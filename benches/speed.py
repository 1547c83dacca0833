"""Training and loading times, each as a ratio to a peer in the same run.

Usage: python benches/speed.py [large] [exact] [small]

Times are of fitting alone, on one thread unless a row says otherwise. Each is the best of three
runs, for us and for the peers. The tables of `large` and `exact` are synthetic.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import ydf
from lightgbm import LGBMClassifier
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from common import heading, program, row, run, trainer
from tables import load

PLAIN = ["--prune", "none", "--folds", "0"]


def seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def fit(path: Path, *flags: object, threads: int = 1) -> float:
    builds = (trainer("build", path, "--threads", threads, *flags) for _ in range(3))
    return float(min(build["fit_seconds"] for build in builds))


def peak(*arguments: object) -> float:
    """The megabytes that a whole command takes at its peak, by GNU time."""
    with tempfile.NamedTemporaryFile("r") as out:
        run("/usr/bin/time", "-f", "%M", "-o", out.name, program(), *arguments, "--threads", 1)
        return float(json.load(out)) * 1024 / 1e6


def versus(measure: str, ours: float, peer: str, theirs: float) -> None:
    row([measure, f"{ours:.3g} s", f"{peer}, {theirs:.3g} s", f"{theirs / ours:.2f}"])


def large(folder: Path) -> None:
    shape = {"n_informative": 14, "n_redundant": 4, "n_clusters_per_class": 4}
    x, y = make_classification(1_000_000, 28, **shape, flip_y=0.05, random_state=0)
    x = x.astype(np.float32)
    frame = pd.DataFrame(x).add_prefix("x").assign(target=y)
    path, tenth = folder / "large.csv", folder / "tenth.csv"
    frame.to_csv(path, index=False)
    frame[:100_000].to_csv(tenth, index=False)

    heading("1,000,000 rows of 28 columns", ["measure", "ours", "against", "ratio"])
    # With a depth of 0, what the command takes beyond its fit is reading. pandas uses every core.
    stump, loads = [*PLAIN, "--max-depth", 0], []
    for _ in range(3):
        start = time.perf_counter()
        fitting = trainer("build", path, *stump)["fit_seconds"]
        loads.append(time.perf_counter() - start - fitting)
    versus("load the CSV, all cores", min(loads), "pandas", seconds(lambda: pd.read_csv(path)))
    # `eval` holds the table and little else.
    model = folder / "model.bin"
    trainer("build", tenth, *stump, "-o", model)
    held = peak("eval", model, path)
    row(
        [
            "memory to load and score",
            f"{held:.0f} MB",
            "its values as f32, 112 MB",
            f"{held / 112:.2f}",
        ]
    )

    for depth in [12, None]:
        name, flags = (
            f"depth {depth or 'unlimited'}",
            PLAIN + (["--max-depth", "12"] if depth else []),
        )
        ours, memory = fit(path, *flags), peak("build", path, *flags)
        tree = DecisionTreeClassifier(max_depth=depth, random_state=0)
        versus(name, ours, "scikit-learn", seconds(partial(tree.fit, x, y)))
        limits = {"max_depth": depth + 1 if depth else -1, "min_examples": 1}
        cart = ydf.CartLearner(label="target", validation_ratio=0.0, num_threads=1, **limits)
        versus(name, ours, "YDF", seconds(partial(cart.train, frame, verbose=0)))
        if depth:
            one = LGBMClassifier(n_estimators=1, max_depth=depth, num_leaves=2**depth, n_jobs=1)
            one.set_params(min_child_samples=1, verbose=-1)
            versus(name, ours, "LightGBM", seconds(partial(one.fit, x, y)))
        versus(f"{name}, two threads", fit(path, *flags, threads=2), "one thread", ours)
        versus(f"{name}, 100,000 rows", fit(tenth, *flags), "1,000,000", ours)
        small = peak("build", tenth, *flags)
        row(
            [
                f"{name}, peak memory",
                f"{memory:.0f} MB",
                f"100,000 rows, {small:.0f} MB",
                f"{memory / small:.2f}",
            ]
        )
    default = seconds(lambda: trainer("build", path, "--threads", 1))
    versus("one plain fit", ours, "a whole default `build`", default)


def exact(folder: Path) -> None:
    heading("An unlimited tree on 200,000 x 20", ["measure", "ours", "against", "ratio"])
    for classes in [2, 3, 5, 10, None]:
        if classes is None:
            x, y = make_friedman1(200_000, 20, noise=1.0, random_state=0)
        else:
            shape = {"n_informative": 10, "n_classes": classes, "flip_y": 0.05}
            x, y = make_classification(200_000, 20, **shape, random_state=0)
        x = x.astype(np.float32)
        path = folder / "table.csv"
        pd.DataFrame(x).add_prefix("x").assign(target=y).to_csv(path, index=False)
        tree = (DecisionTreeClassifier if classes else DecisionTreeRegressor)(random_state=0)
        name = f"{classes} classes" if classes else "regression"
        versus(name, fit(path, *PLAIN), "scikit-learn", seconds(partial(tree.fit, x, y)))


def small(folder: Path) -> None:
    heading("Public data sets", ["measure", "ours", "against", "ratio"])
    tree = ("tree", ["--prune", "none"], "scikit-learn", DecisionTreeClassifier(random_state=0))
    trees = ["--trees", "100", "--algorithm"]
    forest = ("100-tree forest", [*trees, "forest"], "scikit-learn", RandomForestClassifier(100))
    booster = LGBMClassifier(n_jobs=1, verbose=-1)
    boost = ("100 rounds of 31 leaves", [*trees, "boost"], "LightGBM", booster)
    jobs = [(tree, "letter shuttle adult"), (forest, "letter magic04"), (boost, "magic04 adult")]
    for (title, flags, peer, model), names in jobs:
        for name in names.split():
            table = load(name)
            x, y = table.one_hot(), table.answers()
            path = table.write(np.arange(len(y)), folder / "table.csv")
            ours = fit(path, "--folds", 0, *table.flags(), *flags)
            versus(f"{title}, {name}", ours, peer, seconds(partial(model.fit, x, y)))


if __name__ == "__main__":
    parts = {"large": large, "exact": exact, "small": small}
    for part in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[part](Path(scratch))
