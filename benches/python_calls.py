"""The Python package's calls beside scikit-learn's, on small and large inputs.

Usage: python benches/python_calls.py    (after pip install .)

The tables are synthetic. Both sides get one thread, and the best of at least three runs.
"""

import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
import treelet
from common import heading, row


def seconds(work: Callable[[], object]) -> float:
    calls = max(1, min(200, int(0.05 / timeit.timeit(work, number=1))))
    return min(timeit.repeat(work, number=calls, repeat=3)) / calls


def versus(name: str, ours: Callable[[], object], theirs: Callable[[], object] | None) -> None:
    own = seconds(ours)
    if theirs is None:
        return row([name, f"{1000 * own:.3g}", "", ""])
    peer = seconds(theirs)
    row([name, f"{1000 * own:.3g}", f"{1000 * peer:.3g}", f"{peer / own:.1f}"])


def main() -> None:
    x, y = make_classification(200_000, 20, n_informative=10, n_classes=3, random_state=1)
    frame = pd.DataFrame(x).add_prefix("x")
    heading("Milliseconds", ["call", "ours", "scikit-learn", "times as fast"])
    pairs = {
        "tree": (treelet.Classifier(prune="none"), DecisionTreeClassifier()),
        "forest": (treelet.Classifier(algorithm="forest", trees=16), RandomForestClassifier(16)),
        "anomalies": (treelet.AnomalyDetector(), IsolationForest()),
    }
    for name, pair in pairs.items():
        pair[0].set_params(threads=1)
        for rows in [200, 20_000]:
            versus(
                f"fit {name}, {rows:,} rows", *(partial(it.fit, x[:rows], y[:rows]) for it in pair)
            )
        for rows in [1, 200_000]:
            versus(f"predict {name}, {rows:,}", *(partial(it.predict, x[:rows]) for it in pair))
    pair = pairs["tree"]
    versus("predict_proba tree, 200,000", *(partial(it.predict_proba, x) for it in pair))
    versus(
        "fit tree, frame of 20,000", *(partial(it.fit, frame[:20_000], y[:20_000]) for it in pair)
    )
    for rows in [1, 200_000]:
        versus(
            f"predict tree, frame of {rows:,}", *(partial(it.predict, frame[:rows]) for it in pair)
        )

    peer = make_pipeline(StandardScaler(), RandomForestClassifier(16)).fit(x[:20_000], y[:20_000])
    versus("convert a forest of 16 trees with a scaler", partial(treelet.convert, peer), None)
    model = pairs["forest"][0].model_
    with tempfile.TemporaryDirectory() as folder:
        for name in ["m.bin", "m.h"]:
            versus(f"save the forest as {name}", partial(model.save, Path(folder, name)), None)
        versus("load it", partial(treelet.load, Path(folder, "m.bin")), None)
    samples, labels = x[:, :3], np.arange(len(x)) // 1000 % 2
    windows = treelet.Classifier(window=64, threads=1)
    versus("fit windows, 200,000 samples", partial(windows.fit, samples, labels), None)
    versus("predict windows", partial(windows.predict, samples), None)


if __name__ == "__main__":
    main()
