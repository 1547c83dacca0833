"""What the benchmarks share: running `trainer`, and printing tables."""

import functools
import json
import os
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


@functools.cache
def program() -> str:
    """The program named by TRAINER, or else a fresh release build."""
    if "TRAINER" in os.environ:
        return os.environ["TRAINER"]
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    return str(ROOT / "target/release/trainer")


def run(*arguments: object, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    """A command's standard output. A failure shows its standard error."""
    words = [str(argument) for argument in arguments]
    done = subprocess.run(
        words, cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(words)}\n{done.stdout}{done.stderr}")
    return done.stdout


def trainer(*arguments: object) -> dict[str, Any]:
    """What a `trainer` command reports."""
    report: dict[str, Any] = json.loads(run(program(), *arguments, "--json"))
    return report


def row(cells: Iterable[object]) -> None:
    """Prints a line of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(title: str, columns: Sequence[str]) -> None:
    print(f"\n{title}\n")
    row(columns)
    row(["---"] * len(columns))
