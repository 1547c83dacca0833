"""The models that device.py measures: scikit-learn's, as emlearn compiles them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import emlearn
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import datasets
from sklearn.base import is_classifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier
from board import AVR, Board, Cost, Program, measure, of_c
from tables import data_file


@dataclass
class Case:
    """A scikit-learn model with its data, and the flags that make `trainer` learn its like."""

    name: str
    model: Any
    flags: list[str]
    rows: NDArray[np.float32]
    truth: NDArray[Any]
    folder: Path

    def count(self, board: Board) -> int:
        """How many of the rows fit in a board's flash."""
        return 60 if board == AVR else len(self.rows)

    def score(self, answers: NDArray[np.uint32]) -> float:
        """The accuracy or R squared of a device's answers."""
        truth = self.truth[: len(answers)]
        if is_classifier(self.model):
            return float(np.mean(answers == truth))
        return float(1 - np.mean((answers.view(np.float32) - truth) ** 2) / np.var(truth))

    def differences(self, answers: NDArray[np.uint32], expected: NDArray[Any]) -> int:
        given = answers if is_classifier(self.model) else answers.view(np.float32)
        return int(np.sum(np.abs(given - expected[: len(given)]) > 1e-5 * np.ptp(expected)))


def make_case(name: str, folder: Path) -> Case:
    source, kind = name.split()
    if source == "motions":
        frame = pd.read_csv(data_file("basicmotions_train.csv"))
        x, y = frame.iloc[:, 1:-1].to_numpy(), pd.factorize(frame["activity"], sort=True)[0]
    else:
        x, y = getattr(datasets, "load_" + source.replace("cancer", "breast_cancer"))(
            return_X_y=True
        )
    x, rows, y, truth = train_test_split(x.astype(np.float32), y, test_size=0.3, random_state=0)
    depth = {"digits": 8, "diabetes": 6}.get(source)
    forest = RandomForestRegressor if source == "diabetes" else RandomForestClassifier
    model, flags = DecisionTreeClassifier(random_state=0), ["--prune", "none"]
    if kind == "forest":
        model = forest(10, max_depth=depth, random_state=0)
        flags = [
            "--algorithm",
            "forest",
            "--trees",
            "10",
            *(["--max-depth", str(depth)] if depth else []),
        ]
    folder = folder / name.replace(" ", "_")
    folder.mkdir()
    for file, inputs, target in [("train.csv", x, y), ("test.csv", rows, truth)]:
        pd.DataFrame(inputs).add_prefix("x").assign(target=target).to_csv(
            folder / file, index=False
        )
    return Case(name, model.fit(x, y), flags, np.ascontiguousarray(rows), truth, folder)


def peer(case: Case, board: Board, level: str, method: str, dtype: str, soft: bool = False) -> Cost:
    """emlearn's int16 modes need whole inputs, so a model on scaled ones stands in."""
    model, rows, columns = case.model, case.rows, case.rows.shape[1]
    if dtype == "int16_t":
        train = pd.read_csv(case.folder / "train.csv").to_numpy()
        whole = np.all(train[:, :-1] % 1 == 0)
        scale = 2 if whole else 16_000 / np.abs(train[:, :-1]).max(axis=0)
        model = type(model)(**model.get_params()).fit(np.round(train[:, :-1] * scale), train[:, -1])
        rows = np.round(rows * scale).clip(-32768, 32767).astype(np.int16)
    converted = emlearn.convert(model, method=method, dtype=dtype, leaf_bits=8 if soft else None)
    # It reads its bytes of regression leaves as floats, which faults unless they are aligned.
    code = converted.save(name="m").replace(
        "uint8_t m_leaves", "uint8_t __attribute__((aligned(4))) m_leaves"
    )
    start, classes = (
        ("eml_trees_{}(&m, " if method == "loadable" else "m_{}("),
        len(set(case.truth)),
    )
    if soft:
        body = f"float p[{classes}]; int best = 0;"
        body += f"{start.format('predict_proba')}x, {columns}, p, {classes});"
        body += f"for (int c = 1; c < {classes}; c++) if (p[c] > p[best]) best = c; return best;"
    elif is_classifier(model):
        body = f"return {start.format('predict')}x, {columns});"
    else:
        call = start.format("regress1" if method == "loadable" else "predict")
        body = f"union {{ float f; uint32_t u; }} v = {{{call}x, {columns})}}; return v.u;"
    source = f"#include <stdint.h>\n{code}\nuint32_t bench_predict(const {dtype} *x) {{ {body} }}"
    program = Program(board, [of_c(board, level, source, f"-I{emlearn.includedir}")])
    return measure(program, rows[: case.count(board)])
