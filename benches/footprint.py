"""Fits the prices behind `--flash`, `--ram` and `--max-instructions`, or checks them.

Usage: python benches/footprint.py fit            writes trainer/src/footprint/prices.csv
       python benches/footprint.py fit streams    writes only the prices of streams, which is faster
       python benches/footprint.py fit alarms     the same for scores and triggers
       python benches/footprint.py check FOLDER   for each NAME.bin there, with its NAME.rows

Both build each model for size in every way that a figure stands for, and run it in an emulator.
`fit` uses random synthetic models. `check` fails if a figure is under, or flash is too far over.
"""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import linprog
from board import AVR, BOARDS, Board, Cost
from common import ROOT, heading, row, trainer
from programs import SILENT, Build, facts_of
from specimens import ALARM_SEEDS, ROW_BYTES, SEEDS, STREAM_SEEDS, TYPES, Specimen, specimen

#: The target is that flash is over by at most this share.
TARGET = 0.15
#: What is reached, and so guarded: by this share, or in a small model by these bytes.
OVER_SHARE, OVER_BYTES = 0.17, 320
OVER_SHARE_OF_STREAM = 0.35
#: avr-gcc's sizes vary the most, so their shares may be this many times as large.
OVER_ON_AVR = 1.5
#: Instructions get this much on top, for rows that are slower than any that were run.
SPARE_INSTRUCTIONS = 1.25
RUNTIMES = {
    "rust": [Build("Rust", "table", "s"), Build("Rust", "table", "z")],
    "c": [Build("C", "table", "s")],
    "loader": [
        Build("Rust", "loaded", "s"),
        Build("Rust", "loaded", "z"),
        Build("C", "loaded", "s"),
    ],
}
#: These parts take stack, but no code.
ONLY_RAM = ["scores", "classes past a batch", "room for terms"]
ONLY_RAM += ["room for features", "room for votes", "room for a frame"]
PRICES = ROOT / "trainer/src/footprint/prices.csv"
#: The families of parts that a stream adds.
STREAMS = ("sums", "samples", "levels", "loaded")
#: Those that a score and a trigger add. Each is fitted on top of those before it.
ALARMS = ("score", "trigger")
#: Errors count as a share of a size plus this many bytes.
SMALL = 100
#: The same for a stream. It is inlined into its trees' code, which adds noise of its own.
SMALL_STREAM = 600
#: A stream's fit takes up what its trees' prices have to spare, but some trees have less than most.
SPARE_OF_TREES = 96
SPARE_STACK = 16
Array = NDArray[np.float64]
MEASURES = ["flash", "ram", "instructions"]


def usual_call(cost: Cost) -> float:
    """For a stream, a slow one of the pushes that neither end a window nor follow one that does."""
    is_silent = cost.answers == SILENT
    usual = cost.counts[1:][is_silent[1:] & is_silent[:-1]]
    return float(np.quantile(usual, 0.85)) if len(usual) else 0


@dataclass(frozen=True)
class Column:
    """A column of the table of prices."""

    board: Board
    runtime: str

    def __str__(self) -> str:
        return f"{self.board.cpu} {self.runtime}"

    def builds(self) -> list[Build]:
        return [
            build for build in RUNTIMES[self.runtime] if self.board.target or build.language == "C"
        ]

    def measure(self, case: Specimen) -> list[float]:
        """The worst of its builds, in each of the measures; and their usual call."""
        costs = [build.measure(self.board, case.model, case.rows) for build in self.builds()]
        if any((cost.answers != costs[0].answers).any() for cost in costs):
            raise RuntimeError(f"{case.model}: the builds for {self} give different answers")
        figures = [
            [cost.flash, cost.ram + cost.stack, cost.counts.max(), usual_call(cost)]
            for cost in costs
        ]
        return list(np.max(figures, axis=0))

    def stated(self, case: Specimen, folder: Path) -> list[int]:
        output = folder / {"rust": "m.rs", "c": "m.h", "loader": "m.bin"}[self.runtime]
        report = trainer("export", case.model, "--cpu", self.board.cpu, "-o", output)
        return [report["flash_bytes"], report["ram_bytes"], report["max_instructions"]]


COLUMNS = [Column(board, runtime) for board in BOARDS for runtime in RUNTIMES]
COLUMNS = [column for column in COLUMNS if column.builds()]


def measured(cases: list[Specimen]) -> dict[Column, Array]:
    """A row for each case. A board's builds share Cargo's folder, so each board has one thread."""

    def of_board(board: Board) -> dict[Column, Array]:
        columns = [column for column in COLUMNS if column.board == board]
        return {column: np.array([column.measure(case) for case in cases]) for column in columns}

    with ThreadPoolExecutor() as pool:
        return {
            column: rows for part in pool.map(of_board, BOARDS) for column, rows in part.items()
        }


def least_squares(x: Array, cost: Array, prior: Array, pull: float, small: int) -> Array:
    """The prices with the least relative error, pulled a little toward `prior`."""
    scaled, rest = x / (cost + small)[:, None], (cost - x @ prior) / (cost + small)
    return np.asarray(
        prior + np.linalg.solve(scaled.T @ scaled + pull * np.eye(len(prior)), scaled.T @ rest)
    )


def envelope(x: Array, cost: Array, prior: Array, small: int) -> Array:
    """The lowest prices that leave no model under, kept near a fit by least squares."""
    prior = least_squares(x, cost, prior, 1e-5, small)
    scaled, rest = x / (cost + small)[:, None], (cost - x @ prior) / (cost + small)
    total, pull = scaled.sum(axis=0), 2 * scaled.max(axis=0) + 1e-9
    steps = linprog(np.r_[pull + total, pull - total], A_ub=np.c_[-scaled, scaled], b_ub=-rest).x
    return np.asarray(prior + steps[: len(prior)] - steps[len(prior) :])


def prices_in_bytes(
    parts: pd.DataFrame, cost: Array, is_of_family: NDArray[np.bool_], board: Board, small: int
) -> "pd.Series[float]":
    """One family's envelope, raised by what cross-validation shows that a new model may need."""
    x = parts.to_numpy()

    def fit_on(rows: NDArray[np.bool_]) -> Array:
        pooled = least_squares(x[rows], cost[rows], np.zeros(x.shape[1]), 1e-7, small)
        return envelope(x[rows & is_of_family], cost[rows & is_of_family], pooled, small)

    folds = np.arange(len(x)) % 10
    held_out = np.sum(x * np.array([fit_on(folds != fold) for fold in range(10)])[folds], axis=1)
    shortfall = ((cost - held_out) / (held_out.clip(min=0) + small))[is_of_family]
    # avr-gcc's sizes have the longest tail.
    spare = max(float(np.quantile(shortfall, 0.99)), 0.08 if board == AVR else 0.03)
    prices = pd.Series(fit_on(folds >= 0) * (1 + spare), index=parts.columns)
    prices["base"] += small * spare + 8
    return prices


def prices_in_instructions(parts: pd.DataFrame, cost: Array, board: Board) -> "pd.Series[float]":
    """The lowest prices with which no model is under."""
    # No loop is shorter than these. The fit cannot tell: rows seldom make a classifier look for its
    # leader after every round, for example.
    floors = {"scores compared": 16, "base": 10, "comparisons": 16, "values": 8}
    # Nor can it tell a score's loops apart, since their counts grow together.
    if "regions" in parts:
        floors |= {"terms": 100, "regions": 60, "terms of regions": 18, "directions": 30}
    floors["watched"] = 30
    bounds = [(floors.get(name, 0) * (4 if board == AVR else 1), None) for name in parts.columns]
    x, scale = parts.to_numpy(), cost + 20
    for _ in range(3):
        # A model whose rows were far from its worst case should count for little.
        prices = linprog(
            (x / scale[:, None]).sum(axis=0),
            A_ub=-x / (cost + 20)[:, None],
            b_ub=-cost / (cost + 20),
            bounds=bounds,
        ).x
        scale = x @ prices
    return pd.Series(prices * SPARE_INSTRUCTIONS, index=parts.columns)


def prices_of(cases: list[Specimen], figures: dict[Column, Array]) -> pd.DataFrame:
    facts = pd.DataFrame([facts_of(case.model.read_bytes()) for case in cases])
    code, work = (pd.DataFrame(map(dict, facts[key])).fillna(0) for key in ["code", "work"])
    if rare := [name for parts in [code, work] for name in parts if not parts[name].any()]:
        raise RuntimeError(f"no specimen has {rare}")
    prices = {}
    for column, (flash, ram, instructions, _) in ((key, rows.T) for key, rows in figures.items()):
        data = facts["device_bytes" if column.runtime == "loader" else "table_bytes"]
        fits = {"instructions": prices_in_instructions(work, instructions, column.board)}
        for family in sorted(set(facts["family"])):
            rows = (facts["family"] == family).to_numpy()
            # Only some families have the parts of sloped leaves.
            own = [name for name in code if name in dict(facts["code"][rows].iloc[0])]
            # A compiler may drop a table that no answer needs, but that cannot be relied on.
            costs = {"flash": (flash - data).clip(lower=0), "ram": pd.Series(ram)}
            for measure, parts in [
                ("flash", code.drop(columns=ONLY_RAM, errors="ignore")),
                ("ram", code),
            ]:
                fitted = prices_in_bytes(
                    parts, costs[measure].to_numpy(), rows, column.board, SMALL
                )
                fits[f"{family} {measure}"] = fitted[fitted.index.isin(own)]
        prices[str(column)] = pd.concat(fits, names=["measure", "part"])
    return np.ceil(pd.DataFrame(prices) - 1e-6).astype(int)


def fit(folder: Path) -> None:
    cases = [case for seed in SEEDS if (case := specimen(seed, folder))]
    prices_of(cases, measured(cases)).to_csv(PRICES)


def stream_prices(
    cases: list[Specimen], figures: dict[Column, Array], of_trees: pd.DataFrame
) -> pd.DataFrame:
    """The prices of what streams add to those `of_trees`."""
    facts = [facts_of(case.model.read_bytes()) for case in cases]
    # A compiler drops the features of a stream whose answer is constant, which would skew the fit.
    varies = np.array([it["leaves"] > it["trees"] or it["stumps"] > 0 for it in facts])
    prices = {}
    for column, measures in figures.items():
        is_loaded = column.runtime == "loader"
        known = of_trees[str(column)].to_dict()
        streams = pd.DataFrame([it["streams"][not is_loaded] for it in facts])
        trees = np.array(
            [
                [
                    sum(known.get((measure, name), 0) * count for name, count in it[parts])
                    for measure, parts in [
                        (f"{it['family']} flash", "code"),
                        (f"{it['family']} ram", "code"),
                        ("instructions", "work"),
                    ]
                ]
                for it in facts
            ]
        ).clip(min=0)
        data = np.array([it["device_bytes" if is_loaded else "table_bytes"] for it in facts])
        fits = {}
        for family in sorted(set(streams["family"])):
            rows = varies & (streams["family"] == family).to_numpy()
            code, push, window = (
                pd.DataFrame(map(dict, streams[key][rows])).fillna(0)
                for key in ["code", "push", "window"]
            )
            flash, ram, worst, usual = measures[rows].T
            every = np.full(len(code), True)
            fits[f"{family} flash"] = prices_in_bytes(
                code.drop(columns=ONLY_RAM, errors="ignore"),
                (flash - data[rows] - trees[rows, 0] + SPARE_OF_TREES).clip(min=0),
                every,
                column.board,
                SMALL_STREAM,
            )
            ram = (ram - streams["bytes"][rows].to_numpy() - trees[rows, 1]).clip(min=0)
            fits[f"{family} ram"] = prices_in_bytes(code, ram, every, column.board, SMALL)
            fits[f"{family} push"] = prices_in_instructions(push, usual, column.board)
            # The trees seldom take their worst path, so half of their price is left to the window.
            rest = (worst - usual - trees[rows, 2] / 2).clip(min=0)
            fits[f"{family} window"] = prices_in_instructions(window, rest, column.board)
        prices[str(column)] = pd.concat(fits, names=["measure", "part"])
    table = np.ceil(pd.DataFrame(prices).fillna(0) - 1e-6).astype(int)
    return pd.DataFrame(table[(table != 0).any(axis=1)])


def fit_streams(folder: Path) -> None:
    known = pd.read_csv(PRICES, index_col=[0, 1])
    of_trees = known[[not measure.startswith(STREAMS) for measure, _ in known.index]]
    cases = [case for seed in STREAM_SEEDS if (case := specimen(seed, folder))]
    pd.concat([of_trees, stream_prices(cases, measured(cases), of_trees)]).to_csv(PRICES)


def priced(facts: dict[str, Any], is_loaded: bool, prices: dict[Any, float]) -> list[float]:
    """A model's flash, RAM, worst instructions and usual push, by these prices alone."""

    def total(family: str, measure: str, parts: list[tuple[str, int]]) -> float:
        name = f"{family} {measure}".strip()
        return max(0, sum(prices.get((name, part), 0) * count for part, count in parts))

    streams = [facts["streams"][not is_loaded]] if facts["window"] else []
    pieces = [facts, *streams, *facts["added"]]
    flash, ram = (
        sum(total(it["family"], name, it["code"]) for it in pieces) for name in ["flash", "ram"]
    )
    push, window, answer = (
        sum(total(it["family"], name, it.get(name, [])) for it in pieces[1:])
        for name in ["push", "window", "answer"]
    )
    flash += facts["device_bytes" if is_loaded else "table_bytes"]
    ram += sum(stream["bytes"] for stream in streams)
    return [flash, ram, total("", "instructions", facts["work"]) + push + window + answer, push]


def alarm_prices(
    cases: list[Specimen], figures: dict[Column, Array], known: pd.DataFrame
) -> pd.DataFrame:
    """The prices of what scores and triggers add to the `known` ones."""
    facts = [facts_of(case.model.read_bytes()) for case in cases]
    columns = {}
    for column, measures in figures.items():
        prices = known[str(column)].to_dict()
        fits: dict[str, pd.Series[float]] = {}
        for family in ALARMS:
            rows = [place for place, it in enumerate(facts) if it["added"][-1]["family"] == family]
            code, push, answer = (
                pd.DataFrame(dict(facts[place]["added"][-1][key]) for place in rows)
                for key in ["code", "push", "answer"]
            )
            rest = np.array([priced(facts[it], column.runtime == "loader", prices) for it in rows])
            # The other parts' instructions have their spare, which this fit must not count on.
            rest = rest / [1, 1, SPARE_INSTRUCTIONS, SPARE_INSTRUCTIONS]
            flash, ram, worst, usual = (measures[rows] - rest).clip(min=0).T
            every = np.full(len(rows), True)
            in_flash = code.drop(columns=ONLY_RAM, errors="ignore")
            own = {
                "flash": prices_in_bytes(
                    in_flash, flash + SPARE_OF_TREES, every, column.board, SMALL_STREAM
                ),
                "ram": prices_in_bytes(code, ram + SPARE_STACK, every, column.board, SMALL),
                "answer": prices_in_instructions(answer, worst, column.board),
            }
            if not push.empty:
                own["push"] = prices_in_instructions(push, usual, column.board)
            fits |= {f"{family} {measure}": fit for measure, fit in own.items()}
            prices |= np.ceil(pd.concat(fits)).to_dict()
        columns[str(column)] = pd.concat(fits, names=["measure", "part"])
    table = np.ceil(pd.DataFrame(columns).fillna(0) - 1e-6).astype(int)
    return pd.DataFrame(table[(table != 0).any(axis=1)])


def fit_alarms(folder: Path) -> None:
    known = pd.read_csv(PRICES, index_col=[0, 1])
    known = known[[not measure.startswith(ALARMS) for measure, _ in known.index]]
    cases = [case for seed in ALARM_SEEDS if (case := specimen(seed, folder))]
    pd.concat([known, alarm_prices(cases, measured(cases), known)]).to_csv(PRICES)


def check(models: Path, folder: Path) -> None:
    cases, shares = [], []
    for model in sorted(models.glob("*.bin")):
        facts = facts_of(model.read_bytes())
        rows = np.fromfile(model.with_suffix(".rows"), dtype=np.uint32).reshape(
            -1, len(facts["features"])
        )
        rows = (
            rows.view(np.float32) if facts["input"] == "f32" else rows.astype(TYPES[facts["input"]])
        )
        cases.append(Specimen(model, rows[: ROW_BYTES // rows[0].nbytes]))
        shares.append(OVER_SHARE_OF_STREAM if facts["window"] or facts["added"] else OVER_SHARE)
    heading(
        f"Stated over measured, in {len(cases)} models: least, median and most",
        ["for", *MEASURES, f"flash over {TARGET:.0%}", "median bytes over"],
    )
    faults = [] if cases else ["there are no models"]
    for column, figures in measured(cases).items():
        real = figures[:, : len(MEASURES)]
        stated = np.array([column.stated(case, folder) for case in cases])
        ratios = np.quantile(stated / real.clip(min=1), [0, 0.5, 1], axis=0).T
        over = stated[:, 0] - real[:, 0]
        row(
            [
                column,
                *(", ".join(f"{ratio:.2f}" for ratio in three) for three in ratios),
                np.sum(over > TARGET * real[:, 0]),
                f"{np.median(over):.0f}",
            ]
        )
        allowed = shares * real[:, 0] * (OVER_ON_AVR if column.board == AVR else 1)
        is_wrong = (stated < real).any(axis=1) | (over > np.maximum(allowed, OVER_BYTES))
        faults += [
            f"{cases[case].model.stem}, {column}: {stated[case]} stated, {real[case]} measured"
            for case in np.flatnonzero(is_wrong)
        ]
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        match sys.argv[1:]:
            case ["fit"]:
                fit(Path(scratch))
                fit_streams(Path(scratch))
                fit_alarms(Path(scratch))
            case ["fit", "streams"]:
                fit_streams(Path(scratch))
            case ["fit", "alarms"]:
                fit_alarms(Path(scratch))
            case ["check", models]:
                check(Path(models), Path(scratch))
            case _:
                sys.exit(__doc__)
