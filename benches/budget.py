"""Test score within a byte budget: `trainer build --budget` against the peers in budget_peers.py.

Usage: python benches/budget.py [PLOT.svg]

Rows with `i % 5 == 0` are the test rows. Ours is a whole stripped file.
"""

import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from board import M0
from budget_peers import BUDGETS, TIMED_ROWS, Result, best_networks, best_trees
from common import heading, row, trainer
from programs import Build
from tables import Table, load

SETS = ["adult", "letter", "magic04", "optdigits", "pendigits", "spambase"]
#: Tables of a few thousand rows or fewer, and regression, each with one budget.
SMALL = {
    "car": 512,
    "credit-g": 512,
    "titanic": 512,
    "wdbc": 512,
    "abalone": 2048,
    "winequality-white": 2048,
}


@dataclass
class Cell:
    ours: Result
    seconds: float
    trees: Result
    #: The best score of the tree peers if they are costed in our encoding.
    encoded: float | None
    network: Result

    def ratio(self, *scores: float | None) -> float:
        """Our error over the least of those of some peers."""
        return (100 - self.ours.score) / (100 - max(filter(None, scores)))

    def over_better_peer(self) -> float:
        return self.ratio(self.trees.score, self.network.score)


def build(table: Table, budget: int, folder: Path, *flags: str) -> dict[str, Any]:
    """Writes `model.bin` into the folder, and gives its report with the `seconds` taken."""
    part = np.arange(len(table.target)) % 5
    train = table.write(np.flatnonzero(part > 0), folder / "train.csv")
    test = table.write(np.flatnonzero(part == 0), folder / "test.csv")
    model, start = folder / "model.bin", time.perf_counter()
    limit = ["--budget", budget, "--strip"]
    report = trainer("build", train, "--test", test, *limit, "-o", model, *table.flags(), *flags)
    assert model.stat().st_size <= budget
    return report | {"seconds": time.perf_counter() - start}


def ours(table: Table, budget: int) -> tuple[Result, float]:
    """Also gives the seconds taken."""
    with tempfile.TemporaryDirectory() as folder:
        report, model = build(table, budget, Path(folder)), Path(folder, "model.bin")
        rows = table.coded(report["categories"])[::5][:TIMED_ROWS]
        cost = Build("C", "table", "s").measure(M0, model, np.ascontiguousarray(rows))
    name = "sloped and trees" if report["stumps"] and report["trees"] > 1 else report["algorithm"]
    return Result(name, 100 * report["score"], cost.instructions), report["seconds"]


def measure(name: str, budgets: list[int]) -> list[Cell]:
    table = load(name)
    peers = zip(budgets, best_trees(table, budgets), best_networks(table, budgets), strict=True)
    cells = [Cell(*ours(table, budget), *trees, network) for budget, trees, network in peers]
    for budget, cell in zip(budgets, cells, strict=True):
        own, trees, network = (
            f"{it.score:.2f} / {it.instructions:,.0f}"
            for it in [cell.ours, cell.trees, cell.network]
        )
        encoded = f"{cell.encoded:.2f}" if cell.encoded else ""
        ratio = f"{cell.over_better_peer():.2f}"
        row(
            [
                name,
                budget,
                own,
                cell.ours.name,
                f"{cell.seconds:.0f}",
                trees,
                encoded,
                network,
                ratio,
            ]
        )
    return cells


def curves() -> dict[str, Table]:
    """Synthetic, with no noise: Magnus's formula, and a thermistor on a 12-bit input."""
    random = np.random.default_rng(0)
    celsius, humidity = random.uniform(-10, 50, 5000), random.uniform(10, 100, 5000)
    gamma = np.log(humidity / 100) + 17.62 * celsius / (243.12 + celsius)
    counts = random.integers(200, 3900, 5000)
    kelvin = 1 / (1 / 298.15 + np.log(counts / (4095 - counts)) / 3950)
    return {
        "dew point": Table(
            pd.DataFrame({"celsius": celsius, "humidity": humidity}),
            pd.Series(243.12 * gamma / (17.62 - gamma)),
            True,
        ),
        "thermistor": Table(pd.DataFrame({"counts": counts}), pd.Series(kelvin - 273.15), True),
    }


def measure_curves() -> None:
    heading("RMSE in degrees, in 256 bytes", ["curve", "ours", "our best constant leaves", "ratio"])
    for name, table in curves().items():
        with tempfile.TemporaryDirectory() as folder:
            kinds = [[], *(["--algorithm", it] for it in ["cart", "oblique", "boost"])]
            own, *others = (build(table, 256, Path(folder), *flags)["rmse"] for flags in kinds)
        row([name, f"{own:.3f}", f"{min(others):.3f}", f"{own / min(others):.3f}"])


def plot(sets: dict[str, list[Cell]], path: str) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "treelet", "font.size": 10})
    figure, axes = plt.subplots(2, 3, figsize=(9, 4.8), sharex=True, layout="constrained")
    for axis, (name, cells) in zip(axes.flat, sets.items(), strict=True):
        axis.plot([it.ours.score for it in cells], "o-", color="#0072b2", label="treelet", zorder=3)
        peers = "best of scikit-learn's trees and LightGBM, stored as emlearn does"
        axis.plot([it.trees.score for it in cells], "s--", color="#e69f00", label=peers)
        axis.plot([it.network.score for it in cells], "^:", color="#009e73", label="int8 network")
        axis.set(title=name, xticks=range(4), xticklabels=["512 B", "2 KiB", "8 KiB", "32 KiB"])
        axis.spines[["top", "right"]].set_visible(False)
    figure.supylabel("test accuracy, %")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    columns = [
        "data",
        "budget",
        "ours",
        "which",
        "seconds",
        "trees",
        "in our encoding",
        "int8 network",
    ]
    heading("Accuracy or R squared times 100 / instructions", [*columns, "error ratio"])
    sets = {name: measure(name, BUDGETS) for name in SETS}
    for name, budget in SMALL.items():
        measure(name, [budget])
    cells = [cell for cells in sets.values() for cell in cells[:3]]
    heading("Our error over the peer's, up to 8 KiB", ["peer", "mean", "worst"])
    for peer, ratios in {
        "trees": [cell.ratio(cell.trees.score) for cell in cells],
        "trees in our encoding": [cell.ratio(cell.encoded) for cell in cells],
        "int8 network": [cell.ratio(cell.network.score) for cell in cells],
        "the better of trees and network": [cell.over_better_peer() for cell in cells],
    }.items():
        row([peer, f"{np.mean(ratios):.2f}", f"{max(ratios):.2f}"])
    measure_curves()
    if len(sys.argv) > 1:
        plot(sets, sys.argv[1])


if __name__ == "__main__":
    main()
