"""Fits the prices behind `--flash`, `--ram` and `--max-instructions`, or checks them.

Usage: python benches/footprint.py fit            writes trainer/src/footprint/prices.csv
       python benches/footprint.py check FOLDER   for each NAME.bin there, with its NAME.rows

Both build each model for size in every way that a figure stands for, and run it in an emulator.
`fit` uses random synthetic models. `check` fails if a figure is under, or flash is too far over.
"""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import linprog
from board import AVR, BOARDS, Board
from common import ROOT, heading, row, trainer
from programs import Build, facts_of
from specimens import TYPES, Specimen, specimen

SPECIMENS = 400
#: How far flash may be over: by this share, or in a small model by these bytes.
OVER_SHARE, OVER_BYTES = 0.15, 128
#: Instructions get this much on top, for rows that are slower than any that were run.
SPARE_INSTRUCTIONS = 1.15
RUNTIMES = {
    "rust": [Build("Rust", "table", "s"), Build("Rust", "table", "z")],
    "c": [Build("C", "table", "s")],
    "loader": [Build("Rust", "loaded", "s"), Build("Rust", "loaded", "z"), Build("C", "loaded", "s")],
}
MEASURES = ["flash", "ram", "instructions"]


@dataclass(frozen=True)
class Column:
    """A column of the table of prices."""

    board: Board
    runtime: str

    def __str__(self) -> str:
        return f"{self.board.cpu} {self.runtime}"

    def builds(self) -> list[Build]:
        return [build for build in RUNTIMES[self.runtime] if self.board.target or build.language == "C"]

    def measure(self, case: Specimen) -> list[float]:
        """The worst of its builds, in each of the measures."""
        costs = [build.measure(self.board, case.model, case.rows) for build in self.builds()]
        if any((cost.answers != costs[0].answers).any() for cost in costs):
            raise RuntimeError(f"{case.model}: the builds for {self} give different answers")
        figures = [[cost.flash, cost.ram + cost.stack, cost.counts.max()] for cost in costs]
        return list(np.max(figures, axis=0))

    def stated(self, case: Specimen, folder: Path) -> list[int]:
        output = folder / {"rust": "m.rs", "c": "m.h", "loader": "m.bin"}[self.runtime]
        report = trainer("export", case.model, "--cpu", self.board.cpu, "-o", output)
        return [report["flash_bytes"], report["ram_bytes"], report["max_instructions"]]


COLUMNS = [Column(board, runtime) for board in BOARDS for runtime in RUNTIMES]
COLUMNS = [column for column in COLUMNS if column.builds()]


def measured(cases: list[Specimen]) -> dict[Column, NDArray[np.float64]]:
    """A row for each case. A board's builds share Cargo's folder, so each board has one thread."""

    def of_board(board: Board) -> dict[Column, NDArray[np.float64]]:
        columns = [column for column in COLUMNS if column.board == board]
        return {column: np.array([column.measure(case) for case in cases]) for column in columns}

    with ThreadPoolExecutor() as pool:
        return {column: rows for part in pool.map(of_board, BOARDS) for column, rows in part.items()}


def least_squares(parts: pd.DataFrame, cost: NDArray[np.float64]) -> "pd.Series[float]":
    """Prices that are raised until no model would be under, had it been left out of the fit."""
    scale = cost + 200
    x = parts.to_numpy() / scale[:, None]
    inverse = np.linalg.inv(x.T @ x + 1e-7 * np.eye(x.shape[1]))
    prices = inverse @ x.T @ (cost / scale)
    leverage = np.sum(x @ inverse * x, axis=1)
    spare = np.max((cost / scale - x @ prices) / (1 - leverage.clip(max=0.5)))
    raised = pd.Series(prices * (1 + spare), index=parts.columns)
    raised["base"] += 200 * spare
    return raised


def upper_bound(parts: pd.DataFrame, cost: NDArray[np.float64], board: Board) -> "pd.Series[float]":
    """The least prices with which no model is under."""
    # Rows seldom make a classifier look for its leader after every round, so the loop's length is given.
    floors = {"scores compared": 70 if board == AVR else 16}
    x = parts.to_numpy() / (cost + 20)[:, None]
    bounds = [(floors.get(name, 0), None) for name in parts.columns]
    fit = linprog(x.sum(axis=0), A_ub=-x, b_ub=-cost / (cost + 20), bounds=bounds)
    return pd.Series(fit.x * SPARE_INSTRUCTIONS, index=parts.columns)


def prices_of(cases: list[Specimen], figures: dict[Column, NDArray[np.float64]]) -> pd.DataFrame:
    facts = [facts_of(case.model.read_bytes()) for case in cases]
    code, work = (pd.DataFrame([dict(it[key]) for it in facts]).fillna(0) for key in ["code", "work"])
    for parts in [code, work]:
        if rare := [name for name in parts if np.count_nonzero(parts[name]) < 3]:
            raise RuntimeError(f"too few specimens have {rare}")
    samples = np.array([it["sample_bytes"] for it in facts])
    prices = {}
    for column, rows in figures.items():
        data = np.array([it["device_bytes" if column.runtime == "loader" else "table_bytes"] for it in facts])
        fits = [least_squares(code, rows[:, 0] - data), least_squares(code, rows[:, 1] - samples), upper_bound(work, rows[:, 2], column.board)]
        prices[str(column)] = pd.concat(fits, keys=MEASURES, names=["measure", "part"])
    return np.ceil(pd.DataFrame(prices)).astype(int)


def fit(folder: Path) -> None:
    cases = [case for seed in range(SPECIMENS) if (case := specimen(seed, folder))]
    prices_of(cases, measured(cases)).to_csv(ROOT / "trainer/src/footprint/prices.csv")


def check(models: Path, folder: Path) -> None:
    cases = []
    for model in sorted(models.glob("*.bin")):
        facts = facts_of(model.read_bytes())
        rows = np.fromfile(model.with_suffix(".rows"), dtype=np.uint32).reshape(-1, len(facts["features"]))
        rows = rows.view(np.float32) if facts["input"] == "f32" else rows.astype(TYPES[facts["input"]])
        cases.append(Specimen(model, rows[: 16_000 // rows[0].nbytes]))
    heading(f"Stated over measured, in {len(cases)} models: least, median and most", ["for", *MEASURES, "flash over 15%"])
    faults = [] if cases else ["there are no models"]
    for column, real in measured(cases).items():
        stated = np.array([column.stated(case, folder) for case in cases])
        ratios = np.quantile(stated / real.clip(min=1), [0, 0.5, 1], axis=0).T
        over = stated[:, 0] - real[:, 0]
        row([column, *(", ".join(f"{ratio:.2f}" for ratio in three) for three in ratios), np.sum(over > OVER_SHARE * real[:, 0])])
        is_wrong = (stated < real).any(axis=1) | (over > np.maximum(OVER_SHARE * real[:, 0], OVER_BYTES))
        faults += [f"{cases[case].model.stem}, {column}: {stated[case]} stated, {real[case]} measured" for case in np.flatnonzero(is_wrong)]
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        match sys.argv[1:]:
            case ["fit"]:
                fit(Path(scratch))
            case ["check", models]:
                check(Path(models), Path(scratch))
            case _:
                sys.exit(__doc__)
