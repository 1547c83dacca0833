"""How time and memory grow with ten times the rows, columns, classes or categories.

Usage: python benches/growth.py

The tables are synthetic. Each figure is for a whole command on one thread, reading included.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import heading, program, row, run

USUAL = {"rows": 20_000, "columns": 20, "classes": 10, "categories": 100}
COMMANDS = {
    "build": ["build", "t.csv", "-o", "m.bin"],
    "forest": ["build", "t.csv", "--algorithm", "forest", "--folds", "0"],
    "boost": ["build", "t.csv", "--algorithm", "boost", "--trees", "5", "--folds", "0"],
    "profile": ["profile", "t.csv"],
    "eval": ["eval", "m.bin", "t.csv"],
}


def write(path: Path, rows: int, columns: int, classes: int, categories: int) -> None:
    random = np.random.default_rng(0)
    x, kind = random.normal(size=(rows, columns)).round(3), random.integers(0, categories, rows)
    level = x[:, :5].sum(axis=1) + kind % 3 + random.normal(size=rows)
    y = level.argsort().argsort() * classes // rows
    words = {"kind": np.char.add("k", kind.astype(str)), "class": np.char.add("c", y.astype(str))}
    pd.DataFrame(x).add_prefix("x").assign(**words).to_csv(path, index=False)


def measure(folder: Path, sizes: dict[str, int]) -> list[str]:
    write(folder / "t.csv", **sizes)
    cells = []
    for command in COMMANDS.values():
        timed = ["/usr/bin/time", "-f", "%U %S %M", "-o", "cost"]
        run(*timed, program(), *command, "--threads", 1, cwd=folder)
        user, system, kibibytes = map(float, (folder / "cost").read_text().split())
        cells.append(f"{user + system:.2f} s, {kibibytes * 1024 / 1e6:.0f} MB")
    return cells


if __name__ == "__main__":
    heading(f"From {USUAL}", ["table", *COMMANDS])
    with tempfile.TemporaryDirectory() as scratch:
        row(["usual", *measure(Path(scratch), USUAL)])
        for size, usual in USUAL.items():
            row([f"10 times the {size}", *measure(Path(scratch), USUAL | {size: 10 * usual})])
