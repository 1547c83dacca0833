"""Anomalies, `unknown`, an operating point and events, on public data and beside their peers.

Usage: python benches/alarms.py [anomalies] [pump] [unknown] [point] [gestures] [words]

It needs the data sets in TREELET_DATA. With no argument, it runs every part.
"""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.covariance import EmpiricalCovariance
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler
from common import heading, row, trainer
from tables import data_file, load

Array = NDArray[Any]
ANOMALY_SETS = ["annthyroid", "cardio", "fault", "ionosphere", "letter", "pageblocks", "satellite"]
ANOMALY_SETS += ["shuttle"]
PEERS = ["isolation forest", "32 k-means", "Mahalanobis", "5 neighbours"]


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def build(folder: Path, train: pd.DataFrame, *flags: object) -> dict[str, Any]:
    """Writes `m.bin`, and gives the report with the seconds that it took."""
    train.to_csv(folder / "train.csv", index=False)
    start = time.perf_counter()
    report = trainer("build", folder / "train.csv", "--folds", 0, "-o", folder / "m.bin", *flags)
    return report | {"seconds": time.perf_counter() - start}


def evaluate(folder: Path, test: pd.DataFrame, *flags: object) -> dict[str, Any]:
    test.to_csv(folder / "test.csv", index=False)
    return trainer("eval", folder / "m.bin", folder / "test.csv", *flags)


def peer_scores(train: Array, test: Array) -> list[Array]:
    """How anomalous each of the PEERS finds each test row. They have no limit on size."""
    scaler = StandardScaler().fit(train)
    train, test = scaler.transform(train), scaler.transform(test)
    return [
        -IsolationForest(random_state=0).fit(train).score_samples(test),
        KMeans(32, random_state=0).fit(train).transform(test).min(axis=1),
        EmpiricalCovariance().fit(train).mahalanobis(test),
        NearestNeighbors(n_neighbors=5).fit(train).kneighbors(test)[0][:, -1],
    ]


def anomalies(folder: Path) -> None:
    columns = ["data", *PEERS, "ours", "bytes", "false alarms at 1%", "at 5%", "seconds"]
    heading("AUC. Every second normal row trains; --budget 2KiB --strip", columns)
    aucs = []
    for name in ANOMALY_SETS:
        frame = pd.read_csv(data_file(f"anomaly/{name}.csv.gz"))
        trains = frame.index.isin(frame.index[frame.anomaly == 0][1::2])
        train, test = frame[trains].drop(columns="anomaly"), frame[~trains]
        flags = ["--task", "anomaly", "--budget", "2KiB", "--strip"]
        flags += ["--features", ",".join(train), "--false-alarms"]
        rates: list[str] = []
        for share in ["5%", "1%"]:
            built = build(folder, train, *flags, share)
            ours = evaluate(folder, test, "--target", "anomaly", "--normal", 0)["alarms"]
            rates.insert(0, f"{100 * ours['false_alarm_rate']:.2f}")
        scores = peer_scores(train.to_numpy(), test[train.columns].to_numpy())
        aucs.append([*(roc_auc_score(test.anomaly, it) for it in scores), ours["auc"]])
        row(
            [
                name,
                *map(percent, aucs[-1]),
                built["device_bytes"],
                *rates,
                f"{built['seconds']:.1f}",
            ]
        )
    row(["mean", *map(percent, np.mean(aucs, axis=0)), "", "", "", ""])


def is_unseen(frame: pd.DataFrame) -> Array:
    """Every fourth of the groups in the first column, from the second on."""
    return np.asarray(pd.factorize(frame.iloc[:, 0])[0] % 4 == 1)


def pump_figures(folder: Path, train: pd.DataFrame, test: pd.DataFrame) -> list[float]:
    """The PEERS' AUC and ours, and then our recall and false alarms."""
    length, hop = 32, 8

    def windows(log: pd.DataFrame) -> tuple[Array, Array]:
        """Each window's means and deviations, and whether it ends in an anomaly."""
        runs = [run for _, run in log.groupby("recording", sort=False)]
        cut = [run[end - length : end] for run in runs for end in range(length, len(run) + 1, hop)]
        values = np.array([it.iloc[:, 1:-1].to_numpy() for it in cut])
        labels = np.array([it.label.iloc[-1] != "normal" for it in cut])
        return np.hstack([values.mean(axis=1), values.std(axis=1)]), labels

    (learned, is_faulty), (tested, truth) = windows(train), windows(test)
    peers = [roc_auc_score(truth, it) for it in peer_scores(learned[~is_faulty], tested)]
    flags = ["--task", "anomaly", "--target", "label", "--normal", "normal", "--budget", "2KiB"]
    build(folder, train, *flags, "--window", length, "--hop", hop, "--group", "recording")
    ours = evaluate(folder, test)["alarms"]
    return [*peers, ours["auc"], ours["recall"], ours["false_alarm_rate"]]


def pump(folder: Path) -> None:
    frame = pd.read_csv(data_file("series/skab_pump.csv.gz"))
    columns = ["learned from", *PEERS, "ours", "recall", "false alarms"]
    heading("SKAB's pump as a stream: AUC; --budget 2KiB", columns)
    figures = pump_figures(folder, frame[~is_unseen(frame)], frame[is_unseen(frame)])
    row(["other recordings", *map(percent, figures)])
    runs = [run for _, run in frame.groupby("recording")]
    runs = [run for run in runs if run.label[:400].nunique() == 1 < run.label[432:].nunique()]
    own = [pump_figures(folder, run[:400], run[400:]) for run in runs]
    row([f"the first 400 samples of each of {len(runs)}", *map(percent, np.mean(own, axis=0))])


def unknown(folder: Path) -> None:
    columns = [
        "data",
        "forest: caught",
        "forest: familiar",
        "ours: caught",
        "ours: familiar",
        "accuracy",
    ]
    heading(
        "Unknown, with each of the first three classes left out; --unknown 2% --budget 4KiB",
        columns,
    )
    for name in ["iris", "wine", "penguins", "pendigits", "optdigits", "letter"]:
        table = load(name)
        frame, inputs = table.inputs.assign(target=table.target), np.nan_to_num(table.one_hot())
        is_test = np.arange(len(frame)) % 3 == 1
        figures = []
        for left_out in sorted(set(table.target))[:3]:
            is_new = (table.target == left_out).to_numpy()
            trains = ~is_test & ~is_new
            forest = RandomForestClassifier(100, oob_score=True, random_state=0)
            forest.fit(inputs[trains], table.target[trains])
            least = np.quantile(forest.oob_decision_function_.max(axis=1), 0.02)
            doubts = forest.predict_proba(inputs[is_test]).max(axis=1) < least
            build(folder, frame[trains], *table.flags(), "--unknown", "2%", "--budget", "4KiB")
            ours = evaluate(folder, frame[is_test])["unknown"]
            accuracy = evaluate(folder, frame[is_test & ~is_new])["score"]
            theirs = [doubts[is_new[is_test]].mean(), doubts[~is_new[is_test]].mean()]
            figures.append([*theirs, ours["recall"], ours["false_alarm_rate"], accuracy])
        row([name, *map(percent, np.mean(figures, axis=0))])


def point(folder: Path) -> None:
    table = load("ai4i")
    frame = table.inputs.assign(target=table.target)
    heading("ai4i2020 in five folds; --flash 4KiB", ["asked", "recall", "false alarms", "seconds"])
    for aim in [["--min-recall", "90%"], ["--false-alarms", "5%"]]:
        figures = []
        for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(
            frame, table.target
        ):
            flags = [
                *table.flags(),
                "--positive",
                1,
                *aim,
                "--flash",
                "4KiB",
                "-o",
                folder / "m.rs",
            ]
            files = table.write(train, folder / "train.csv"), table.write(test, folder / "test.csv")
            start = time.perf_counter()
            ours = trainer("build", files[0], "--test", files[1], *flags)["alarms"]
            figures.append([ours["recall"], ours["false_alarm_rate"], time.perf_counter() - start])
        recall, false_alarms, seconds = np.mean(figures, axis=0)
        row([" ".join(aim), percent(recall), percent(false_alarms), f"{seconds:.0f}"])


def event_cells(score: dict[str, Any]) -> list[int]:
    return [score[name] for name in ["events", "hits", "misses", "wrong_classes", "false_alarms"]]


EVENT_COLUMNS = ["events", "hits", "misses", "wrong", "false alarms"]


def gestures(folder: Path) -> None:
    random = np.random.default_rng(0)
    takes = []
    for label in ["flex", "punch"]:
        frame = pd.read_csv(data_file(f"gesture_{label}.csv")).assign(label=label)
        takes += [frame[start : start + 119] for start in range(0, len(frame), 119)]

    def stillness(samples: int) -> pd.DataFrame:
        """Synthetic: a board that lies flat."""
        values = random.normal([0, 0, 1, 0, 0, 0], [0.01] * 3 + [0.5] * 3, (samples, 6))
        return pd.DataFrame(values.round(3), columns=takes[0].columns[:6]).assign(label="still")

    heading(
        "Gestures in five folds, with synthetic stillness between them", ["gap", *EVENT_COLUMNS]
    )
    totals = {gap: np.zeros(len(EVENT_COLUMNS), int) for gap in [60, 119, 400]}
    for fold in range(5):
        train = [take for number, take in enumerate(takes) if number % 5 != fold] + [
            stillness(1190)
        ]
        train = [take.assign(recording=number) for number, take in enumerate(train)]
        build(folder, pd.concat(train), "--events", "--background", "still", "--target", "label")
        for gap, total in totals.items():
            stream = [part for take in takes[fold::5] for part in [stillness(gap), take]]
            total += event_cells(evaluate(folder, pd.concat([*stream, stillness(gap)]))["events"])
    for gap, total in totals.items():
        row([gap, *total])


def words(folder: Path) -> None:
    frame = pd.read_csv(data_file("series/spoken_digits.csv.gz"))
    frame[~is_unseen(frame)].to_csv(folder / "train.csv", index=False)
    frame[is_unseen(frame)].to_csv(folder / "test.csv", index=False)
    columns = ["seed", *EVENT_COLUMNS, "share hit", "flash", "RAM", "seconds"]
    heading("Spoken digits of unseen speakers; --events --flash 12KiB", columns)
    flags = [
        "--events",
        "--input",
        "i16",
        "--rate",
        8000,
        "--flash",
        "12KiB",
        "-o",
        folder / "m.rs",
    ]
    for seed in range(3):
        start = time.perf_counter()
        built = trainer(
            "build", folder / "train.csv", "--test", folder / "test.csv", *flags, "--seed", seed
        )
        figures = [percent(built["score"]), built["flash_bytes"], built["ram_bytes"]]
        row([seed, *event_cells(built["events"]), *figures, f"{time.perf_counter() - start:.0f}"])


if __name__ == "__main__":
    parts = {part.__name__: part for part in [anomalies, pump, unknown, point, gestures, words]}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or parts:
            parts[name](Path(scratch))
