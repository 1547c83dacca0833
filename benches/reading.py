"""How long folders and serial logs take to read, beside pandas, and how that grows with their size.

Usage: python benches/reading.py

The recordings are synthetic, with six channels. Ours is a whole `trainer build` of a one-leaf
model, so it also finds the format, the classes and the columns' roles. pandas is told the format.
Both get the best of three runs.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from common import heading, program, row, run

ROWS = [
    ",".join(f"{x:.3f}" for x in xs) for xs in np.random.default_rng(0).normal(size=(20_000, 6))
]
PEER = """import glob, sys, pandas as pd
read = lambda path: pd.read_csv(path, header=None if sys.argv[1] == "log" else 0)
frame = pd.concat(read(path).assign(label=path) for path in sorted(glob.glob("data/*/*")))
if sys.argv[1] == "log":
    parts = frame[0].str.partition(" -> ")
    frame[0], frame["time"] = parts[2].astype("float32"), pd.to_timedelta(parts[0])
"""


def write(folder: Path, number: int, text: str) -> None:
    path = folder / "data" / ["idle", "shake"][number % 2] / f"{number}.txt"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write(text)


def files(folder: Path, count: int) -> None:
    """Files of 200 rows, each with a header and a time column."""
    for number in range(count):
        rows = (f"{20 * at},{ROWS[number + at]}\n" for at in range(200))
        write(folder, number, "timestamp,ax,ay,az,gx,gy,gz\n" + "".join(rows))


def log(folder: Path, megabytes: int) -> None:
    """Two captures from the Arduino IDE, with its time stamp on every line."""
    for block in range(megabytes * 10 // 11):
        times = range(block // 2 * 20 * len(ROWS), 1 << 40, 20)
        lines = (
            f"{ms // 3_600_000 % 24:02}:{ms // 60_000 % 60:02}:{ms % 60_000 / 1000:06.3f} -> {xs}\n"
            for ms, xs in zip(times, ROWS, strict=False)
        )
        write(folder, block % 2, "".join(lines))


def timed(folder: Path, *command: object) -> tuple[float, str]:
    return min(timed_once(folder, *command) for _ in range(3))


def timed_once(folder: Path, *command: object) -> tuple[float, str]:
    run("/usr/bin/time", "-f", "%e %M", "-o", "cost", *command, cwd=folder)
    seconds, kibibytes = map(float, (folder / "cost").read_text().split())
    return seconds, f"{seconds:.1f} s, {kibibytes * 1024 / 1e6:,.0f} MB"


def measure(name: str, make: Callable[[Path, int], None], size: int, with_peer: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        make(folder, size)
        one_leaf = ["--max-depth", 0, "--prune", "none", "--folds", 0]
        ours, cost = timed(folder, program(), "build", "data", *one_leaf)
        if not with_peer:
            return row([name, cost, "", ""])
        peer, peer_cost = timed(folder, sys.executable, "-c", PEER, make.__name__)
        row([name, cost, peer_cost, f"{peer / ours:.1f}"])


if __name__ == "__main__":
    heading("Reading, on all cores", ["Data", "Ours", "pandas", "Times as fast"])
    measure("1,000 files", files, 1000, with_peer=True)
    measure("10,000 files", files, 10_000, with_peer=True)
    measure("A serial log of 100 MB", log, 100, with_peer=True)
    measure("A serial log of 1 GB", log, 1000, with_peer=False)
