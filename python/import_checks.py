"""What the import tests share: synthetic data, and the comparison with a library's own answers.

TRAINER names the program. Small models are left in the folder TREELET_IMPORTS, for the tests that
run them on emulated devices.
"""

import csv
import json
import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

TASKS = ["two", "many", "value"]
SMALL = {"n_estimators": 3, "max_depth": 3}
COLOURS = [f"k{code}" for code in range(10)]


def trainer(*arguments: Any, code: int = 0) -> str:
    words = [os.environ["TRAINER"], *map(str, arguments)]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.returncode == code, done.stderr
    return done.stderr if code else done.stdout


def make(
    task: str, categories: bool = False, gaps: bool = True, rows: int = 800, seed: int = 0
) -> tuple[pd.DataFrame, Any]:
    random = np.random.default_rng(seed)
    a, b = random.uniform(-1, 1, (2, rows)).astype(np.float32)
    count, colour = random.integers(0, 6, rows), random.integers(0, 10, rows)
    lost, faded = random.random((2, rows)) < (0.12 if gaps else 0)
    level = a + np.where(lost, 0.7, b) + (count == 0) + np.where(faded, 1, colour % 3 / 2)
    level += random.normal(0, 0.2, rows)
    x = pd.DataFrame({"a": a, "b": np.where(lost, np.nan, b), "count": count - 0.0})
    x = x.assign(colour=np.where(faded, np.nan, colour)).astype(np.float32)
    if categories:
        x["colour"] = pd.Categorical.from_codes(np.where(faded, -1, colour), COLOURS)
    edges = {"two": [0.7], "many": [0, 0.7, 1.4]}.get(task)
    return x, np.digitize(level, edges) if edges else np.exp(level / 2)


def decimals(kind: str, rows: int, seed: int) -> tuple[pd.DataFrame, Any]:
    """A table of float64 values, most of which no float32 equals, and its two classes."""
    random = np.random.default_rng(seed)
    exact = random.normal(0, 1.5, (rows, 4))
    values = {
        "typed": exact.round(2),
        "scaled": (exact * 100).round() * 0.01,
        "full": exact,
        "float32": exact.round(2).astype(np.float32),
    }[kind]
    level = np.sin(3 * exact[:, 0]) + exact[:, 1] * exact[:, 2] / 2 + random.normal(0, 0.7, rows)
    return pd.DataFrame(values, columns=list("abcd")), (level > 0).astype(int)


def edge_rows(x: pd.DataFrame, model: Path, gaps: bool, infinite: bool) -> pd.DataFrame:
    """Real rows, and for every threshold, rows that meet its rule and lie on or beside it."""
    rows, numeric = [x], list(x.select_dtypes("number"))
    text = trainer("show", model, "--rules")
    for place, name in enumerate(x):
        if name not in numeric:
            continue
        column = rf"(?:{name}|column_{place + 1})"
        found = re.findall(rf"{column} (?:<=|>) (\S+)|(\S+) < {column} ", text)
        thresholds = np.array([float(a or b) for a, b in set(found)], dtype=np.float32)
        beside = [np.nextafter(thresholds, np.float32(way)) for way in [-np.inf, np.inf]]
        special = [0.0, -0.0, 1e-36, 1e30, -1e30] + [np.nan] * gaps + [np.inf, -np.inf] * infinite
        values = np.concatenate([thresholds, *beside, np.array(special, np.float32)])
        sample = x.sample(40 * len(values), replace=True, random_state=0)
        rows.append(sample.assign(**{name: np.tile(values, 40)}))
    return pd.concat(rows, ignore_index=True)


def imported(source: Path, *flags: Any) -> Path:
    model = source.with_suffix(".bin")
    trainer("import", source, "-o", model, *flags)
    return model


def refusal(source: Path, *flags: Any) -> str:
    return trainer("import", source, "-o", source.with_suffix(".bin"), *flags, code=1)


def remarks(source: Path, *flags: Any) -> str:
    report = trainer("import", source, "-o", source.with_suffix(".bin"), "--json", *flags)
    return "\n".join(json.loads(report)["remarks"])


def predict(model: Path, rows: pd.DataFrame, *flags: str) -> list[list[str]]:
    """The lines that `trainer predict` prints, with the header first."""
    rows.to_csv(model.with_suffix(".csv"), index=False)
    return list(
        csv.reader(trainer("predict", model, model.with_suffix(".csv"), *flags).splitlines())
    )


def check_rows(model: Path, rows: pd.DataFrame, answer: Any) -> None:
    """`answer` gives the library's probabilities or values for a frame."""
    theirs = np.asarray(answer(rows), dtype=np.float64).reshape(len(rows), -1)
    flags = ["--proba"] if theirs.shape[1] > 1 else []
    header, *lines = predict(model, rows, *flags)
    if flags:
        ours = np.array([line[1:] for line in lines], dtype=np.float64)
        assert np.abs(ours - theirs).max() <= 1e-5
        top = np.sort(theirs, axis=1)
        clear = top[:, -1] - top[:, -2] > 1e-6
        classes = np.array([header.index("p_" + line[0]) - 1 for line in lines])
        assert np.array_equal(classes[clear], theirs.argmax(axis=1)[clear])
    else:
        assert np.abs(np.array(lines, dtype=np.float64) - theirs).max() <= 1e-5 * np.ptp(theirs)


def compare(
    source: Path,
    x: pd.DataFrame,
    answer: Any,
    name: str | None = None,
    gaps: bool = True,
    infinite: bool = False,
    flags: Sequence[str] = (),
    codes: Sequence[str] = (),
) -> Any:
    """Imports a file, checks it on `x` and at every threshold, and gives its description.

    The columns in `codes` are categories to the library, so they get only whole numbers.
    """
    model = imported(source, *flags)
    rows = edge_rows(x, model, gaps, infinite)
    check_rows(model, rows.assign(**{column: rows[column].round() for column in codes}), answer)
    if name:
        Path(os.environ["TREELET_IMPORTS"], name + ".bin").write_bytes(model.read_bytes())
    return json.loads(trainer("show", model, "--json"))


def answers(model: Any) -> Any:
    return getattr(model, "predict_proba", model.predict)


def pick(task: str, classifier: Any, regressor: Any, **settings: Any) -> Any:
    return (regressor if task == "value" else classifier)(**settings)
