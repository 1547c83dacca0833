"""CPU seconds of the commands that search, and how they grow with ten times the columns or classes.

Usage: python benches/commands.py

The tables are synthetic. Each figure is the least of three runs of a whole command, on one thread.
"""

import tempfile
from pathlib import Path

import pandas as pd
from sklearn.datasets import make_classification
from common import heading, program, row, run

USUAL = {"rows": 3_000, "columns": 20, "classes": 5}
COMMANDS = {
    "build": ["build", "t.csv"],
    "build --report": ["build", "t.csv", "--report", "r.html"],
    "compare": ["compare", "t.csv"],
    "--budget 2KiB": ["build", "t.csv", "--budget", "2KiB"],
    "--algorithm boost": ["build", "t.csv", "--algorithm", "boost"],
}


def write(path: Path, rows: int, columns: int, classes: int) -> None:
    x, y = make_classification(
        rows, columns, n_informative=10, n_classes=classes, flip_y=0.05, random_state=0
    )
    pd.DataFrame(x.round(4)).add_prefix("x").assign(label=[f"c{it}" for it in y]).to_csv(
        path, index=False
    )


def seconds(folder: Path, command: list[str], threads: int = 1) -> tuple[float, float]:
    """The CPU time, and the part of it that the system took."""
    timed = ["/usr/bin/time", "-f", "%U %S", "-o", "cost"]
    run(*timed, program(), *command, "--threads", threads, cwd=folder)
    user, system = map(float, (folder / "cost").read_text().split())
    return user + system, system


def measure(folder: Path, name: str, sizes: dict[str, int]) -> None:
    write(folder / "t.csv", **sizes)
    times = [min(seconds(folder, command)[0] for _ in range(3)) for command in COMMANDS.values()]
    row([name, *(f"{time:.3g}" for time in times)])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        heading(f"CPU seconds, from {USUAL}", ["table", *COMMANDS])
        for size in ["columns", "classes"]:
            measure(Path(scratch), f"10 times the {size}", USUAL | {size: 10 * USUAL[size]})
        measure(Path(scratch), "usual", USUAL)
        shares = (seconds(Path(scratch), command, threads=2) for command in COMMANDS.values())
        row(["the system's share, on two threads", *(f"{b / a:.1%}" for a, b in shares)])
