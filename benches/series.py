"""Accuracy on unseen subjects of four sensor logs, beside the usual TinyML recipe.

Usage: python benches/series.py

It needs the logs in the folder `series` of TREELET_DATA, and what device.py needs.
"""

import tempfile
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import signal, stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from board import M0
from common import heading, program, row, run, trainer
from programs import SILENT, Build
from tables import data_file

#: The columns that are no channels. Runs lie end to end, so a change in any of them ends a window.
KEYS = ["subject", "recording", "label"]


@dataclass(frozen=True)
class Log:
    name: str
    window: int
    hop: int
    rate: int


LOGS = [
    Log("watch_exercise", 128, 64, 50),
    Log("myo_emg", 52, 26, 200),
    Log("cwru_bearing", 512, 512, 12_000),
    Log("spoken_digits", 1024, 512, 8_000),
]


def channels(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.drop(columns=KEYS, errors="ignore")


def spectral_features(log: Log, frame: pd.DataFrame) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each window's mean, RMS, skewness, kurtosis and Welch log powers; and its class."""
    keys = frame.filter(KEYS)
    cuts = [*np.flatnonzero((keys != keys.shift()).any(axis=1)), len(frame)]
    starts = np.concatenate([np.arange(a, b - log.window + 1, log.hop) for a, b in pairwise(cuts)])
    x = channels(frame).to_numpy(float)[starts[:, None] + np.arange(log.window)]
    _, power = signal.welch(x, nperseg=16 if log.window <= 64 else 64, axis=1)
    moments = [x.mean(axis=1), x.std(axis=1), stats.skew(x, axis=1), stats.kurtosis(x, axis=1)]
    features = np.hstack([*moments, np.log(power + 1e-12).reshape(len(x), -1)])
    return np.nan_to_num(features), frame["label"].to_numpy()[starts]


def peers(log: Log, train: pd.DataFrame, test: pd.DataFrame) -> list[float]:
    network = MLPClassifier((20, 10), max_iter=400, random_state=0)
    models = [RandomForestClassifier(100, random_state=0), make_pipeline(StandardScaler(), network)]
    learned, tested = spectral_features(log, train), spectral_features(log, test)
    return [100 * float(model.fit(*learned).score(*tested)) for model in models]


def on_the_device(log: Log, model: Path, test: pd.DataFrame) -> list[object]:
    """The cells for the Cortex-M0. It also checks the device's answers against the host's."""
    samples = channels(test)[: log.window + 2 * log.hop]
    samples.to_csv(model.with_name("samples.csv"), index=False)
    printed = run(program(), "predict", model, model.with_name("samples.csv")).splitlines()[1:]
    classes = trainer("show", model)["classes"]
    expected = [classes.index(line.split(",")[0]) for line in printed]
    rows = np.ascontiguousarray(samples, dtype=np.float32)
    rust, c = (Build(it, "table", "s").measure(M0, model, rows) for it in ["Rust", "C"])
    if any(list(cost.answers[cost.answers != SILENT]) != expected for cost in [rust, c]):
        raise RuntimeError(f"{log.name}: the device and the host differ")
    mean, worst = rust.counts[-log.hop :].mean(), rust.counts.max()
    return [f"{rust.flash} / {c.flash}", rust.ram + rust.stack, f"{mean:.0f}", f"{worst:.0f}"]


def main(folder: Path) -> None:
    columns = ["log", "forest", "network", "ours", "features", "search, seconds"]
    columns += ["flash, Rust / C", "RAM", "mean push", "worst push"]
    heading("Accuracy by window on unseen groups, with --budget 4KiB", columns)
    errors = []
    for log in LOGS:
        frame = pd.read_csv(data_file(f"series/{log.name}.csv.gz"))
        is_test = pd.factorize(frame.iloc[:, 0])[0] % 4 == 1
        train, test = frame[~is_test], frame[is_test]
        train.to_csv(folder / "train.csv", index=False)
        test.to_csv(folder / "test.csv", index=False)
        model = folder / "m.bin"
        flags = ["--window", log.window, "--hop", log.hop, "--rate", log.rate, "--budget", "4KiB"]
        start = time.perf_counter()
        built = trainer("build", folder / "train.csv", *flags, "--split-at-labels", "-o", model)
        seconds = time.perf_counter() - start
        ours = 100 * trainer("eval", model, folder / "test.csv", "--split-at-labels")["score"]
        theirs = peers(log, train, test)
        errors.append([100 - ours, 100 - max(theirs)])
        scores = [f"{score:.1f}" for score in [*theirs, ours]]
        features = len(built["window"]["features"])
        row([log.name, *scores, features, f"{seconds:.0f}", *on_the_device(log, model, test)])
    own, other = np.array(errors).T
    print(f"\nSummed error over the better peer's: {own.sum() / other.sum():.2f}")
    print(f"Our error less the better peer's, on the worst log: {(own - other).max():.1f} points")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
