"""Builds one model for a Cortex-M, and measures its flash, stack and instructions under QEMU."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from common import ROOT, run

HERE = ROOT / "benches/device"


@dataclass(frozen=True)
class Board:
    name: str
    target: str
    flags: str
    machine: str
    ticks_per_instruction: float


M0 = Board("Cortex-M0", "thumbv6m-none-eabi", "-mcpu=cortex-m0", "microbit", 16.384)
M4F = Board(
    "Cortex-M4F",
    "thumbv7em-none-eabihf",
    "-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16",
    "mps2-an386",
    25.6,
)


@dataclass
class Cost:
    """What one build takes. Instructions are the mean of a call, and the others are bytes."""

    flash: int
    instructions: float
    stack: int
    ram: int
    answers: NDArray[np.uint32]


def gcc(board: Board, *arguments: object) -> None:
    sections = ["-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"]
    run("arm-none-eabi-gcc", "-mthumb", *board.flags.split(), *sections, "-w", *arguments)


def measure(board: Board, code: Path, rows: NDArray[Any], folder: Path) -> Cost:
    """`code` is an object file or a library that defines `bench_predict`."""
    link = ["-nostartfiles", "--specs=nano.specs", "--specs=nosys.specs", "-T", HERE / "link.ld"]
    gcc(board, *link, "-Wl,-e,bench_predict,-u,bench_predict", code, "-lm", "-o", folder / "alone")
    text, data, bss = map(int, run("arm-none-eabi-size", folder / "alone").split()[6:9])

    size = rows.dtype.itemsize
    lines = ",\n".join("{" + ",".join(map(str, row)) + "}" for row in rows.view(f"u{size}"))
    table = f"static const ROW_TYPE rows[][{rows.shape[1]}] = {{{lines}}};"
    (folder / "rows.h").write_text(f"#define ROW_TYPE uint{8 * size}_t\n{table}\n")
    sources = ["-I", folder, "-O1", HERE / "harness.c", code, "-lm"]
    gcc(board, *link, "-Wl,-e,reset", *sources, "-o", folder / "whole")
    quiet = ["-display", "none", "-serial", "none", "-monitor", "none", "-chardev", "stdio,id=out"]
    machine = ["-M", board.machine, "-icount", "shift=10", "-kernel", folder / "whole"]
    console = ["-semihosting-config", "enable=on,target=native,chardev=out"]
    printed = run("timeout", 120, "qemu-system-arm", *quiet, *machine, *console)
    stack, empty, spent, *answers = (int(word, 16) for word in printed.split())
    instructions = (spent - empty) / board.ticks_per_instruction / len(rows)
    return Cost(text + data, instructions, stack, data + bss, np.array(answers, dtype=np.uint32))


def of_c(board: Board, level: str, source: str, rows: NDArray[Any], *flags: object) -> Cost:
    """`level` is gcc's, such as `s` for `-Os`."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "model.c").write_text(source)
        gcc(board, f"-O{level}", *flags, "-c", folder / "model.c", "-o", folder / "model.o")
        return measure(board, folder / "model.o", rows, folder)


def of_rust(
    board: Board, level: str, source: str, rows: NDArray[Any], every_kind: bool = True
) -> Cost:
    """`level` is Cargo's `opt-level`. Without `every_kind`, `infer`'s default features are off."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, built = Path(scratch), ROOT / "target/device-bench" / level
        (folder / "model.rs").write_text(source)
        env = {"BENCH_SOURCE": str(folder / "model.rs"), "CARGO_PROFILE_RELEASE_OPT_LEVEL": level}
        flags = ["--release", "--target", board.target, "--target-dir", built]
        flags += [] if every_kind else ["--no-default-features"]
        run("cargo", "build", *flags, cwd=HERE, env=env)
        return measure(board, built / board.target / "release/libdevice_bench.a", rows, folder)
