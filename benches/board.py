"""Builds a program for a processor, and measures its flash, RAM and instructions in an emulator.

A program defines `bench_predict`, and perhaps `bench_load`; device/harness.c calls them.
"""

import functools
import hashlib
import re
import shutil
import subprocess
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from common import ROOT, run

HERE = ROOT / "benches/device"
SCRATCH = tempfile.TemporaryDirectory()
QEMU = "-display none -serial none -monitor none -chardev stdio,id=out"
QEMU += " -semihosting-config enable=on,target=native,chardev=out -kernel"
ARM_LINK = f"-nostartfiles --specs=nano.specs --specs=nosys.specs -T {HERE}/link.ld"


@dataclass(frozen=True)
class Board:
    name: str
    #: As `--cpu` spells it.
    cpu: str
    #: Rust's name for it, if Rust has one.
    target: str | None
    tools: str
    flags: str
    link: str
    emulator: str
    ticks_per_instruction: float


M0 = Board(
    "Cortex-M0",
    "cortex-m0",
    "thumbv6m-none-eabi",
    "arm-none-eabi",
    "-mthumb -mcpu=cortex-m0",
    ARM_LINK,
    f"qemu-system-arm -M microbit -icount shift=8 {QEMU}",
    4.096,
)
M4F = Board(
    "Cortex-M4F",
    "cortex-m4",
    "thumbv7em-none-eabihf",
    "arm-none-eabi",
    "-mthumb -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16",
    ARM_LINK,
    f"qemu-system-arm -M mps2-an386 -icount shift=8 {QEMU}",
    6.4,
)
RISCV = Board(
    "RV32IMC",
    "riscv32",
    "riscv32imc-unknown-none-elf",
    "riscv64-unknown-elf",
    "-march=rv32imac -mabi=ilp32 --specs=picolibc.specs",
    "-nostartfiles -Wl,--defsym=flash_start=0x80000000,--defsym=ram_start=0x80040000"
    f" -T {HERE}/link.ld",
    f"qemu-system-riscv32 -M virt -bios none -icount shift=0 {QEMU}",
    1,
)
#: It has the Uno's core, and more memory. Its "instructions" are cycles.
AVR = Board(
    "ATmega", "avr", None, "avr", "-mmcu=atmega1284p", "", "simavr -m atmega1284p -f 16000000", 1
)
BOARDS = [M0, M4F, RISCV, AVR]


@dataclass
class Cost:
    """What one build takes. `flash`, `stack` and `ram` are bytes, and `ram` is static."""

    flash: int
    #: Of each call.
    counts: NDArray[np.float64]
    #: The instructions that loading the model took.
    loading: float
    stack: int
    ram: int
    answers: NDArray[np.uint32]

    @property
    def instructions(self) -> float:
        """The mean of a call."""
        return float(self.counts.mean())


def gcc(board: Board, *arguments: object) -> None:
    sections = ["-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"]
    run(f"{board.tools}-gcc", *board.flags.split(), *sections, "-w", *arguments)


def scratch_file(*key: object) -> Path:
    """A path of this thread's own, which is the same for the same key."""
    digest = hashlib.sha1(repr((threading.get_ident(), key)).encode()).hexdigest()
    return Path(SCRATCH.name) / digest


@functools.cache
def of_c(board: Board, level: str, source: str, *flags: object) -> Path:
    """An object file. `level` is gcc's, such as `s` for `-Os`."""
    path = scratch_file(board, level, source, flags)
    path.with_suffix(".c").write_text(source)
    gcc(board, f"-O{level}", *flags, "-c", path.with_suffix(".c"), "-o", path.with_suffix(".o"))
    return path.with_suffix(".o")


def of_rust(board: Board, level: str, source: str, every_feature: bool = True) -> Path:
    """A library, which the next one for this board and level replaces.

    `level` is Cargo's `opt-level`, and `every_feature` is `infer`'s default.
    """
    path = scratch_file(source).with_suffix(".rs")
    path.write_text(source)
    built = ROOT / "target/device-bench" / f"{board.cpu}-{level}"
    env = {"BENCH_SOURCE": str(path), "CARGO_PROFILE_RELEASE_OPT_LEVEL": level}
    flags = ["--release", "--target", board.target, "--target-dir", built]
    flags += [] if every_feature else ["--no-default-features"]
    run("cargo", "build", *flags, cwd=HERE, env=env)
    return built / str(board.target) / "release/libdevice_bench.a"


@functools.cache
def kept_of_rust(board: Board, level: str, source: str, every_feature: bool) -> Path:
    """The same, for a library that many programs link."""
    copy = scratch_file(board, level, source, every_feature).with_suffix(".a")
    return Path(shutil.copy(of_rust(board, level, source, every_feature), copy))


def constants(board: Board, name: str, content: bytes) -> Path:
    """An object file that holds `content` in flash, from `name` to `name_end`."""
    path = scratch_file(name)
    path.write_bytes(content)
    section = ".progmem.data" if board == AVR else ".rodata"
    lines = f'.section {section}.{name},"a"\n.global {name}, {name}_end\n'
    lines += f'{name}: .incbin "{path}"\n{name}_end:\n'
    path.with_suffix(".s").write_text(lines)
    gcc(board, "-c", path.with_suffix(".s"), "-o", path.with_suffix(".o"))
    return path.with_suffix(".o")


@dataclass(frozen=True)
class Program:
    """Objects to link. One that loads a `model` finds it from `model` to `model_end`, and the
    length of a row as the address of `inputs`."""

    board: Board
    code: list[Path]
    model: bytes | None = None
    inputs: int = 0

    def link(self, *more: object) -> Path:
        program = scratch_file("program").with_suffix(".elf")
        flags: list[object] = [*self.board.link.split(), "-Wl,-u,bench_predict", *self.code]
        if self.model is not None:
            flags += [constants(self.board, "model", self.model)]
            flags += [f"-Wl,-u,bench_load,--defsym=inputs={self.inputs}"]
        gcc(self.board, *flags, *more, "-lm", "-o", program)
        return program

    def sizes(self) -> tuple[int, int]:
        """Its flash and its static RAM, with no harness."""
        stand_in = "-Wl,-e,bench_predict,--defsym=bench_rows=bench_predict"
        program = self.link("-nostartfiles", stand_in)
        text, data, bss = map(int, run(f"{self.board.tools}-size", program).split()[6:9])
        return text + data, data + bss


def measure(code: Program, rows: NDArray[Any]) -> Cost:
    """Links a program, and runs it on the rows."""
    board = code.board
    flash, ram = code.sizes()
    table = constants(board, "rows", int(rows[0].nbytes).to_bytes(2, "little") + rows.tobytes())
    harness = of_c(board, "1", (HERE / "harness.c").read_text())
    start = "-Wl,-e,__vectors" if board == AVR else "-Wl,-e,start"
    program = code.link(start, harness, table)
    emulator = ["timeout", "120", *board.emulator.split(), str(program)]
    done = subprocess.run(
        emulator, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True
    )
    words = [int(word, 16) for word in re.findall("[0-9a-f]{8}", done.stdout + done.stderr)]
    if len(words) != 2 * len(rows) + 3:
        raise RuntimeError(f"{board.name} printed:\n{done.stdout}{done.stderr}")
    loading, empty, *calls, stack = words
    counts = (np.array(calls[1::2]) - empty) / board.ticks_per_instruction
    answers = np.array(calls[::2], dtype=np.uint32)
    return Cost(flash, counts.round(), loading / board.ticks_per_instruction, stack, ram, answers)
