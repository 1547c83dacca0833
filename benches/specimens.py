"""Random models of every kind and layout, learned from synthetic data, each with slow rows."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import ensemble
from common import ROOT, trainer

sys.path.append(str(ROOT / "python"))
import treelet_sklearn

TYPES = {"f32": np.float32, "u8": np.uint8, "i16": np.int16, "i32": np.int32}
#: The first thousand have constant leaves, and the rest sloped ones.
SEEDS = range(1260)
FIRST_SLOPED = 1000
#: Models of windows have prices of their own, which are fitted on top of the others'.
STREAM_SEEDS = range(2000, 2390)
#: From here on they are a few running sums, as an easy log gives.
FIRST_SMALL_STREAM = 2330
#: So have scores, and from here on triggers.
ALARM_SEEDS = range(3000, 3130)
FIRST_TRIGGER = 3085
#: Rows must fit in an AVR's first 64 KiB of flash, beside the model.
ROW_BYTES = 16_000


@dataclass
class Specimen:
    model: Path
    rows: NDArray[Any]


def pick(random: np.random.Generator, *choices: Any) -> Any:
    return choices[random.integers(len(choices))]


def in_units(random: np.random.Generator, values: NDArray[Any], kind: str) -> NDArray[Any]:
    """Turns standard values into a sensor's. Negative floats with equal top bytes are slowest."""
    scale, offset = {
        "f32": pick(random, (1, 0), (0.2, -1000), (0.2, -1000), (1e-4, 0), (1e6, -1e7), (5, -30)),
        "u8": pick(random, (30, 128), (3, 20)),
        "i16": pick(random, (30, 0), (5000, 0)),
        "i32": pick(random, (20, 0), (5000, 0), (1e6, 0), (1e8, 0)),
    }[kind]
    values = values.clip(-4, 4) * scale + offset
    whole = kind != "f32" or scale == 5
    return np.asarray(values.round() if whole else values).astype(TYPES[kind])


def target_of(random: np.random.Generator, signal: NDArray[Any], classes: int) -> NDArray[Any]:
    signal = signal + pick(random, 0.1, 1, 3) * signal.std() * random.normal(size=len(signal))
    if classes == 0:
        return np.asarray(signal * pick(random, 1, 100) + pick(random, 0, 5000.5))
    return np.char.add("k", (signal.argsort().argsort() * classes // len(signal)).astype(str))


def learner(random: np.random.Generator) -> list[object]:
    size = pick(
        random,
        ["--max-depth", pick(random, 1, 1, 2, 3)],
        ["--max-leaves", pick(random, 3, 5, 8, 20)],
    )
    flags: list[object] = pick(
        random,
        ["--prune", "none", *size],
        ["--prune", "none", "--max-leaves", pick(random, 1, 2, 6, 15, 40, 300)],
        ["--prune", "none", "--max-leaves", pick(random, 4, 10, 30), "--no-proba"],
        ["--algorithm", "forest", "--trees", pick(random, 2, 3, 6, 20), *size],
        [
            "--algorithm",
            "forest",
            "--trees",
            pick(random, 2, 4, 9),
            "--max-leaves",
            pick(random, 8, 60, 200),
        ],
        ["--algorithm", "boost", "--trees", pick(random, 1, 2, 5, 12, 30), *size],
        ["--algorithm", "oblique", "--max-leaves", pick(random, 2, 4, 12)],
        [
            "--algorithm",
            pick(random, "boost", "boost", "forest", "cart", "oblique"),
            "--strip",
            "--budget",
            pick(random, 200, 400, 1000, 2500),
        ],
    )
    return flags


def sloped_learner(random: np.random.Generator) -> list[object]:
    """With few stumps, some row is above all their thresholds, which is the worst case."""
    budget = pick(random, 90, 120, 160, 250, 400, 800)
    steps = pick(random, [], [], ["--max-steps", pick(random, 12, 30, 80, 200)])
    return ["--algorithm", "sloped", "--strip", "--budget", budget, *steps]


def of_table(random: np.random.Generator, model: Path) -> NDArray[Any]:
    kind = pick(random, "f32", "f32", "f32", "u8", "i16", "i32")
    inputs = pick(random, 1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 30, 70, 140)
    classes = pick(random, 0, 0, 0, 2, 2, 2, 3, 3, 4, 5, 6, 10, 26, 40, 150)
    values = random.normal(size=(600, inputs))
    signal = values @ random.normal(size=inputs)
    rows = in_units(random, values, kind)
    frame = pd.DataFrame(rows).add_prefix("x")
    flags = learner(random)
    if classes > 26 and {"boost", "oblique"} & set(flags):
        flags = ["--algorithm", "boost", "--trees", 2, "--max-depth", 1]
    for column in range(min(inputs, pick(random, 0, 0, 1, 3, 6))):
        levels = pick(random, 3, 6, 12, 40)
        rows[:, -1 - column] = codes = random.integers(levels, size=len(rows))
        signal += signal.std() * random.normal(size=levels)[codes]
        frame.isetitem(inputs - 1 - column, [f"c{code:02}" for code in codes])
    flags += pick(random, [], [], [], [], ["--missing", "255"], ["--missing", "0,254,255"])
    frame.assign(y=target_of(random, signal, classes)).to_csv(
        model.with_suffix(".csv"), index=False
    )
    flags += [
        "--input",
        kind,
        "--target",
        "y",
        "--features",
        ",".join(frame),
        "--task",
        "classify" if classes else "regress",
    ]
    trainer(
        "build", model.with_suffix(".csv"), *flags, "--folds", 0, "--split", "random", "-o", model
    )
    return rows


def of_import(random: np.random.Generator, model: Path) -> NDArray[Any]:
    values = random.normal(size=(400, pick(random, 2, 4, 7, 12)))
    rows, signal = in_units(random, values, "f32"), values.sum(axis=1)
    trees, depth = pick(random, 1, 3, 10, 20), pick(random, 1, 2, 4, 6)
    classes = target_of(random, signal, pick(random, 2, 3, 5))
    learned, target = pick(
        random,
        (
            ensemble.HistGradientBoostingRegressor(loss="poisson", max_iter=trees, max_depth=depth),
            np.exp(signal / 4),
        ),
        (ensemble.GradientBoostingClassifier(n_estimators=trees, max_depth=min(depth, 4)), classes),
        (ensemble.RandomForestClassifier(trees, max_depth=depth), classes),
        (ensemble.RandomForestRegressor(trees, max_depth=depth), signal),
    )
    treelet_sklearn.save(
        learned.set_params(random_state=0).fit(rows, target), model.with_suffix(".json")
    )
    trainer("import", model.with_suffix(".json"), "-o", model)
    return rows


def of_log(
    random: np.random.Generator, model: Path, feature_set: str, is_small: bool, score: list[str]
) -> NDArray[Any]:
    kind = pick(random, "f32", "f32", "u8", "i16", "i16", "i32")
    channels, length = pick(random, 1, 2, 3, 3, 6, 9), pick(random, 8, 16, 25, 64, 100)
    if feature_set != "basic" and channels < 3 and pick(random, False, True):
        length = pick(random, 128, 256, 300, 800 // channels)
    hop = pick(random, length // 4, length // 2, length // 2, length // 3, length)
    classes, vote = pick(random, 0, 2, 3, 3, 6), pick(random, 1, 1, 3, 9)
    if is_small:
        channels, classes, vote = min(channels, 2), pick(random, 2, 3), pick(random, 1, 1, 2)
    time = np.arange(2 * length)[:, None]
    recordings = [
        random.normal(size=channels)
        + random.uniform(0.2, 1.5) * np.sin(time * random.uniform(0.1, 3, channels))
        for _ in range(60)
    ]
    rows = in_units(random, np.concatenate(recordings), kind)
    if kind in ["f32", "i32"] and pick(random, False, False, False, True):
        # A ripple on a large level needs wide levels.
        rows[:, 0] += rows.dtype.type(3e3 * min(rows[:, 0].std(), 1e5))
    frame = pd.DataFrame(rows).add_prefix("x")
    leaves = pick(random, 2, 3, 4, 6, 10)
    flags = pick(
        random,
        *[["--prune", "none", "--max-leaves", leaves]] * 3,
        ["--algorithm", "forest", "--trees", pick(random, 2, 4, 8), "--max-leaves", leaves],
        ["--algorithm", "forest", "--trees", 3, "--max-leaves", leaves, "--max-features", 1],
        ["--algorithm", "sloped", "--strip", "--budget", pick(random, 150, 400)],
    )
    flags = ["--prune", "none", "--max-leaves", classes] if is_small else flags
    flags = score if "anomaly" in score else [*flags, *score]
    classes = classes or 2 * bool(score)
    flags = [*flags, "--input", kind, "--features", ",".join(frame), "--feature-set", feature_set]
    flags += ["--window", length, "--hop", hop, "--group", "recording", "--target", "y"]
    flags += ["--vote", vote] if classes else ["--task", "regress"]
    if channels > 1 and not is_small:
        flags += pick(random, [], ["--magnitude", ",".join(frame.columns[:3])])
    flags += pick(random, [], [], [], ["--missing", "255"], ["--missing", "254,255"])
    target = target_of(random, random.normal(size=60), classes)
    flags += ["--normal", target[0]] if "anomaly" in score else []
    frame.assign(recording=np.arange(60).repeat(2 * length), y=target.repeat(2 * length)).to_csv(
        model.with_suffix(".csv"), index=False
    )
    trainer("build", model.with_suffix(".csv"), *flags, "--folds", 0, "-o", model)
    # Huge samples take the slow ways through squares and roots.
    rows = rows[: length + (vote + 1) * hop].copy()
    huge = (
        [-1e30, 1e30]
        if kind == "f32"
        else [np.iinfo(rows.dtype).min + 1, np.iinfo(rows.dtype).max - 2]
    )
    rows[-length:] = pick(random, rows[-length:], random.choice(huge, rows[-length:].shape))
    return rows


def of_plane(random: np.random.Generator, model: Path) -> NDArray[Any]:
    """A clean target, on which weighted sums pay, and boosting shares many thresholds."""
    kind, inputs = pick(random, "f32", "f32", "u8", "i16", "i32"), pick(random, 2, 3, 4, 8, 20)
    values = random.normal(size=(1500, inputs))
    signal = values @ random.uniform(0.5, 1, inputs)
    rows = in_units(random, values * pick(random, 1, random.choice([0.1, 1], inputs)), kind)
    frame = pd.DataFrame(rows).add_prefix("x")
    classes = pick(random, 0, 2, 2, 3, 6)
    oblique = ["--algorithm", "oblique", "--max-leaves", pick(random, 2, 3, 5, 12)]
    flags = pick(
        random, *[oblique] * 4, ["--algorithm", "boost", "--trees", 80, "--max-leaves", 16]
    )
    if inputs > 2 and pick(random, False, False, True):
        rows[:, 0] = random.integers(5, size=len(rows))
        signal += 2 * signal.std() * (rows[:, 0] % 2)
        frame.isetitem(0, [f"c{code:.0f}" for code in rows[:, 0]])
    flags = [*flags, *pick(random, [], [], [], ["--missing", "255"], ["--missing", "0,254,255"])]
    ranks = signal.argsort().argsort()
    frame.assign(y=ranks * classes // len(rows) if classes else signal).to_csv(
        model.with_suffix(".csv"), index=False
    )
    flags += [
        "--input",
        kind,
        "--target",
        "y",
        "--features",
        ",".join(frame),
        "--task",
        "classify" if classes else "regress",
    ]
    trainer("build", model.with_suffix(".csv"), *flags, "--folds", 0, "-o", model)
    return rows[:400]


def of_slopes(random: np.random.Generator, model: Path) -> NDArray[Any]:
    """A wavy target, perhaps with skewed inputs, categories, or steps that suit trees."""
    kind = pick(random, "f32", "f32", "f32", "u8", "i16", "i32")
    inputs = pick(random, 1, 2, 3, 4, 6, 8, 10, 16, 24, 40, 60, 100)
    classes = pick(random, 0, 0, 0, 2, 2, 3, 4, 5, 10, 26, 40)
    values = random.normal(size=(400, inputs))
    signal = values @ random.uniform(0.5, 1, inputs) / inputs**0.5
    signal += pick(random, 0, 0, 1) * np.sin(4 * signal)
    skewed = np.arange(inputs) < pick(random, 0, 0, 1, inputs)
    rows = in_units(random, values, kind)
    rows[:, skewed] = (4 * np.exp(values[:, skewed].clip(max=3) * 1.3)).astype(rows.dtype)
    if inputs > 2 and pick(random, False, False, True):
        rows[:, 1] = random.integers(10, size=len(rows))
        signal += rows[:, 1] % 2
    frame = pd.DataFrame(rows).add_prefix("x")
    if inputs > 1 and pick(random, False, False, True):
        rows[:, -1] = codes = random.integers(6, size=len(rows))
        signal += random.normal(size=6)[codes]
        frame.isetitem(inputs - 1, [f"c{code}" for code in codes])
    ranks = signal.argsort().argsort()
    target = np.char.add("k", (ranks * classes // len(rows)).astype(str)) if classes else signal
    frame.assign(y=target).to_csv(model.with_suffix(".csv"), index=False)
    flags = [*sloped_learner(random), "--input", kind, "--features", ",".join(frame)]
    flags += ["--task", "classify" if classes else "regress", "--split", "random"]
    flags += pick(random, [], [], [], ["--missing", "255"], ["--missing", "0,254,255"])
    trainer("build", model.with_suffix(".csv"), *flags, "--target", "y", "--folds", 0, "-o", model)
    # The logarithm of a huge number takes longest.
    rows[:20, skewed] = 1e30 if kind == "f32" else np.iinfo(rows.dtype).max - 1
    return rows[:200]


def of_score(random: np.random.Generator, model: Path) -> NDArray[Any]:
    """An anomaly detector, or a classifier that answers `unknown`."""
    kind, inputs = (
        pick(random, "f32", "f32", "u8", "i16", "i32"),
        pick(random, 1, 2, 3, 5, 8, 17, 40),
    )
    values = random.normal(size=(400, inputs))
    rows = in_units(random, values, kind)
    frame = pd.DataFrame(rows).add_prefix("x")
    if pick(random, False, False, True):
        rows[:, -1] = codes = random.integers(3, size=len(rows))
        frame.isetitem(inputs - 1, [f"c{code}" for code in codes])
    target = target_of(random, values[:, 0] + random.normal(size=400), pick(random, 2, 3, 6))
    frame.assign(y=target).to_csv(model.with_suffix(".csv"), index=False)
    learners = [["--algorithm", name] for name in ["cart", "cart", "forest", "boost", "sloped"]]
    flags = pick(
        random,
        ["--task", "anomaly"],
        ["--unknown", "2%", "--target", "y", *pick(random, *learners)],
    )
    flags += ["--input", kind, "--features", ",".join(frame), "--split", "random", "--strip"]
    flags += ["--budget", 70 + 8 * inputs + pick(random, 0, 100, 400, 1500)]
    flags += pick(random, [], [], ["--missing", "255"], ["--missing", "0,254,255"])
    trainer("build", model.with_suffix(".csv"), *flags, "--folds", 0, "-o", model)
    # Huge numbers are scaled down, which takes longest.
    rows[:5, :-1] = 1e30 if kind == "f32" else np.iinfo(rows.dtype).max - 2
    return rows[:30]


def of_events(random: np.random.Generator, model: Path) -> NDArray[Any]:
    kind = pick(random, "f32", "f32", "u8", "i16", "i16", "i32")
    channels, length = pick(random, 1, 1, 2, 3, 3, 6), pick(random, 16, 25, 64, 100)
    time = np.arange(2 * length)[:, None]
    is_event = time >= 1.5 * length
    waves = [is_event * 3 * np.sin(time * random.uniform(0.3, 3, channels)) for _ in range(12)]
    rows = in_units(
        random, np.concatenate(waves) + random.normal(0, 0.02, (24 * length, channels)), kind
    )
    classes = np.char.add("k", (np.arange(12) % pick(random, 2, 3, 6)).astype(str))
    labels = np.where(np.tile(is_event[:, 0], 12), classes.repeat(2 * length), "none")
    frame = pd.DataFrame(rows).add_prefix("x")
    frame.assign(y=labels).to_csv(model.with_suffix(".csv"), index=False)
    flags = pick(
        random,
        *[["--prune", "none", "--max-leaves", pick(random, 3, 6, 10)]] * 2,
        ["--algorithm", "forest", "--trees", 3, "--max-leaves", 6],
        ["--algorithm", "sloped", "--strip", "--budget", 400],
    )
    flags += ["--events", "--background", "none", "--window", length, "--target", "y"]
    flags += ["--input", kind, "--features", ",".join(frame)]
    flags += pick(random, [], [], ["--missing", "255"], ["--unknown", "2%"])
    trainer("build", model.with_suffix(".csv"), *flags, "--folds", 0, "-o", model)
    return rows[length : 3 * length]


def of_alarms(random: np.random.Generator, model: Path, seed: int) -> NDArray[Any]:
    if seed >= FIRST_TRIGGER:
        return of_events(random, model)
    if seed % 4:
        return of_score(random, model)
    score = pick(random, ["--task", "anomaly", "--strip", "--budget", "700"], ["--unknown", "2%"])
    return of_log(random, model, pick(random, "sums", "shape", "spectral"), False, score)


def specimen(seed: int, folder: Path) -> Specimen | None:
    """`None` if the model is too large for an AVR, or its random flags do not go together."""
    random, model = np.random.default_rng(seed), folder / f"{seed}.bin"
    try:
        if seed in ALARM_SEEDS:
            rows = of_alarms(random, model, seed)
        elif seed in STREAM_SEEDS:
            is_small = seed >= FIRST_SMALL_STREAM
            sets = ["sums"] if is_small else ["sums", "spectral", "basic", "sums", "shape"]
            rows = of_log(random, model, sets[seed % len(sets)], is_small, [])
        elif seed >= FIRST_SLOPED:
            rows = of_slopes(random, model)
        elif seed % 5:
            rows = pick(random, *[of_table] * 6, of_import)(random, model)
        else:
            rows = of_plane(random, model)
    except RuntimeError as refusal:
        print(f"specimen {seed}: {str(refusal).splitlines()[-1]}")
        return None
    return (
        Specimen(model, rows[: ROW_BYTES // rows[0].nbytes])
        if model.stat().st_size < 24_000
        else None
    )
