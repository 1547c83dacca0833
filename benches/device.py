"""Flash, instructions and stack of our models beside emlearn's, in emulators.

Usage: python benches/device.py [trained] [imported] [sloped] [windows] [spectra]

All figures are exact and repeatable, so a figure past its guard is a failure, and CI runs this.
No guard needs more data than comes with scikit-learn. With TREELET_DATA set, it also uses the
public BasicMotions recordings. With CMSIS_DSP set to that library's source folder, it measures
that FFT anew.
"""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import is_classifier
import spectrum
from board import AVR, HERE, M0, M4F, Board, Cost
from common import ROOT, heading, program, row, run, trainer
from peers import Case, make_case, peer
from programs import SILENT, Build
from tables import data_file

sys.path.append(str(ROOT / "python"))
import treelet_sklearn

HAS_PUBLIC_DATA = bool(os.environ.get("TREELET_DATA"))
PEER_MODES = [("inline", "float"), ("inline", "int16_t"), ("loadable", "int16_t")]
C_TABLE = Build("C", "table", "s")
FOR_SIZE = [("Rust", "s"), ("Rust", "z"), ("C", "s")]
FOR_SPEED = [("Rust", "3"), ("C", "2")]
#: Where a loader misses a target, the guards on its code, its speed and its loading. They are by
#: language, and by whether it has its default features.
LOADERS_REACHED = {
    ("Rust", False): (2880, 3.5, None),
    ("Rust", True): (7120, 3.55, 42),
    ("C", False): (3270, None, None),
    ("C", True): (6280, None, 31),
}
#: From CMSIS-DSP 1.10.3 on PyPI: its FFT's flash and instructions, and those of a whole spectrum.
CMSIS_DSP_MEASURED = (37_820, 35_447.0, 55_058.0)
failures: list[str] = []


def flag(language: str, level: str) -> str:
    return f"-O{level}" if language == "C" else f"opt-level {level}"


def report(form: str, built: str, costs: list[Cost | None]) -> None:
    row(
        [
            form,
            built,
            *(f"{it.flash} / {it.instructions:.0f} / {it.stack}" if it else "" for it in costs),
        ]
    )


def guard(what: str, measured: float, target: float, reached: float | None = None) -> None:
    """Where the target is not met, `reached` keeps the figure from getting worse."""
    missed = ", missed" if measured > target else ""
    print(f"{what}: {measured:.4g} (target: at most {target:g}{missed})")
    if measured > (reached or target):
        failures.append(what)


def ours(
    case: Case, board: Board, build: Build, model: Path, expected: NDArray[Any] | None = None
) -> Cost:
    """Also checks the answers: against `expected`, or else against the host's."""
    if expected is None:
        printed = run(program(), "predict", model, case.folder / "test.csv")
        expected = np.array(printed.split()[1:], dtype=np.float64)
    cost = build.measure(board, model, case.rows[: case.count(board)])
    if case.differences(cost.answers, expected) or (cost.ram and build.form != "loaded"):
        failures.append(f"{case.name}, {build}: other answers, or static RAM")
    return cost


def peers_on(
    board: Board, cases: list[Case], levels: str
) -> dict[tuple[str, str, bool, str], list[Cost | None]]:
    """By method, type, whether the vote is soft, and level."""
    costs = {}
    modes = [(*mode, False) for mode in PEER_MODES] + [(*mode, True) for mode in PEER_MODES[::2]]
    for method, dtype, soft in modes:
        for level in levels:
            has_mode = [
                not soft or ("forest" in case.name and is_classifier(case.model)) for case in cases
            ]
            cells = [
                peer(case, board, level, method, dtype, soft) if has else None
                for case, has in zip(cases, has_mode, strict=True)
            ]
            costs[method, dtype, soft, level] = cells
            form = f"emlearn {method}, {dtype.removesuffix('_t')}{', soft vote' if soft else ''}"
            report(form, flag("C", level), cells)
    return costs


def ours_on(board: Board, cases: list[Case], builds: list[Build]) -> dict[Build, list[Cost]]:
    costs = {
        build: [ours(case, board, build, case.folder / "m.bin") for case in cases]
        for build in builds
    }
    for build, cells in costs.items():
        form = f"{build.language} {build.form}{'' if build.every_feature else ', no features'}"
        report(form, flag(build.language, build.level), [*cells])
    return costs


def trained(folder: Path) -> None:
    names = ["digits tree", "digits forest", "diabetes forest"]
    cases = [make_case(name, folder) for name in names + ["motions tree"] * HAS_PUBLIC_DATA]
    for case in cases:
        trainer(
            "build",
            case.folder / "train.csv",
            *case.flags,
            "--folds",
            0,
            "--strip",
            "-o",
            case.folder / "m.bin",
        )
    columns = ["form", "build", *(case.name for case in cases)]
    heading("Each tool's own model of the same data, ATmega, in cycles", columns)
    for method, dtype in PEER_MODES:
        report(
            f"emlearn {method}, {dtype.removesuffix('_t')}",
            "-Os",
            [peer(case, AVR, "s", method, dtype) for case in cases],
        )
    ours_on(AVR, cases, [Build("C", form, "s") for form in ["table", "loaded"]])

    heading("Cortex-M4F", columns)
    peers_on(M4F, cases, "s")
    ours_on(
        M4F,
        cases,
        [
            Build(language, form, "s")
            for form in ["table", "inline", "loaded"]
            for language in ["Rust", "C"]
        ],
    )

    heading("Cortex-M0", columns)
    theirs = peers_on(M0, cases, "s2")
    builds = [Build(language, "table", level) for language, level in FOR_SIZE + FOR_SPEED]
    builds += [Build(language, "inline", "s") for language in ["Rust", "C"]]
    builds += [
        Build(language, "loaded", level, features)
        for features in [True, False]
        for language, level in FOR_SIZE
    ]
    costs = ours_on(M0, cases, builds)
    scores = [
        f"{case.score(cost.answers):.3f}" for case, cost in zip(cases, costs[C_TABLE], strict=True)
    ]
    row(["our score", "", *scores])
    print()
    guard_against_peers(
        costs, {mode[:3]: cells for mode, cells in theirs.items() if mode[3] == "s"}
    )
    guard_runtimes(costs, [(case.folder / "m.bin").stat().st_size for case in cases])


def guard_against_peers(
    costs: dict[Build, list[Cost]], theirs: dict[tuple[str, str, bool], list[Any]]
) -> None:
    """All from builds for size, on the Cortex-M0."""
    tree, forest, values = (
        [cells[case] for (_, _, soft), cells in theirs.items() if soft == (case == 1)]
        for case in range(3)
    )
    floats, votes = tree[0].instructions, min(cost.instructions for cost in forest)
    for language in ["Rust", "C"]:
        table, inline = (costs[Build(language, form, "s")] for form in ["table", "inline"])
        guard(
            f"{language} tree table, flash over emlearn's least",
            table[0].flash / min(cost.flash for cost in tree),
            0.5,
        )
        guard(
            f"{language} tree table, instructions over its float's",
            table[0].instructions / floats,
            0.5,
        )
        guard(f"{language} tree inline, the same", inline[0].instructions / floats, 0.25)
        guard(f"{language} tree, bytes of stack", max(table[0].stack, inline[0].stack), 64)
        guard(
            f"{language} forest table, flash over its least soft vote's",
            table[1].flash / min(cost.flash for cost in forest),
            0.5,
        )
        guard(
            f"{language} forest table, instructions over the same",
            table[1].instructions / votes,
            0.12,
        )
        guard(f"{language} forest inline, the same", inline[1].instructions / votes, 0.05)
        guard(
            f"{language} diabetes table, flash over its least",
            table[2].flash / min(cost.flash for cost in values),
            0.75,
        )
    tables = theirs["loadable", "int16_t", False]
    for (language, level), reached in zip(FOR_SIZE, [1.1, 1.1, None], strict=True):
        worst = max(
            own.instructions / other.instructions
            for own, other in zip(costs[Build(language, "table", level)][:3], tables, strict=False)
        )
        guard(
            f"{language} table at {level}, instructions over emlearn's table's", worst, 0.8, reached
        )


def guard_runtimes(costs: dict[Build, list[Cost]], sizes: list[int]) -> None:
    def over_c_table(build: Build) -> float:
        pairs = zip(costs[build][:3], costs[C_TABLE], strict=False)
        return max(own.instructions / table.instructions for own, table in pairs)

    for level in "sz":
        guard(
            f"Rust table at {level}, instructions over C's",
            over_c_table(Build("Rust", "table", level)),
            1.2,
            1.65,
        )
    for language, level in FOR_SIZE:
        for features, target in [(False, 2048), (True, 4608)]:
            build = Build(language, "loaded", level, features)
            name = f"{language} loader at {level}, {'default' if features else 'no'} features"
            loading = max(
                cost.loading / size for cost, size in zip(costs[build][:3], sizes, strict=False)
            )
            code, ratio, per_byte = LOADERS_REACHED[language, features]
            guard(f"{name}, bytes of code", costs[build][0].flash - sizes[0], target, code)
            guard(f"{name}, instructions over the C table's", over_c_table(build), 2, ratio)
            guard(f"{name}, instructions to load a byte", loading, 30, per_byte)


def imported(folder: Path) -> None:
    names = ["iris tree", "digits tree", "digits forest", "cancer forest", "diabetes forest"]
    cases = [make_case(name, folder) for name in names]
    heading("The very same scikit-learn models, Cortex-M0", ["form", "build", *names])
    for case in cases:
        treelet_sklearn.save(case.model, case.folder / "m.json")
        trainer("import", case.folder / "m.json", "-o", case.folder / "m.bin")
    for method, dtype in PEER_MODES[::2]:
        cells = [peer(case, M0, "s", method, dtype) for case in cases]
        report(f"emlearn {method}, {dtype.removesuffix('_t')}", "-Os", [*cells])
        row(
            [
                "rows that differ",
                "",
                *(
                    case.differences(cost.answers, case.model.predict(case.rows))
                    for case, cost in zip(cases, cells, strict=True)
                ),
            ]
        )
    for build in [
        Build(language, form, "s") for form in ["table", "inline"] for language in ["Rust", "C"]
    ]:
        cells = [
            ours(case, M0, build, case.folder / "m.bin", case.model.predict(case.rows))
            for case in cases
        ]
        report(f"{build.language} {build.form}", flag(build.language, "s"), [*cells])
    row(
        [
            "score",
            "",
            *(f"{case.score(cost.answers):.3f}" for case, cost in zip(cases, cells, strict=True)),
        ]
    )
    for case in cases[2:]:
        # The training rows guide the cuts, so that the test rows score them fairly.
        budget = trainer("show", case.folder / "m.bin")["table_bytes"] // 3
        model = case.folder / "small.bin"
        trainer(
            "import",
            case.folder / "m.json",
            "--budget",
            budget,
            "--data",
            case.folder / "train.csv",
            "-o",
            model,
        )
        cost = ours(case, M0, C_TABLE, model)
        score = case.score(cost.answers)
        print(f"{case.name}, --budget {budget}, C table: {cost.flash} bytes, score {score:.3f}")


def sloped(folder: Path) -> None:
    columns = ["form", "build", "bytes of code", "instructions", "for each weight", "stack"]
    heading("Sloped leaves for digits in 2 KiB, Cortex-M0", columns)
    case, model = make_case("digits tree", folder), folder / "m.bin"
    flags = ["--algorithm", "sloped", "--budget", 2048, "--strip", "--folds", 0]
    report = trainer("build", case.folder / "train.csv", *flags, "-o", model)
    for form in ["table", "loaded", "inline"]:
        for language, level in FOR_SIZE:
            cost = Build(language, form, level).measure(M0, model, case.rows[:100])
            data = {"table": report["table_bytes"], "loaded": report["device_bytes"], "inline": 0}
            code, each = cost.flash - data[form], cost.instructions / report["max_steps"]
            figures = [code, f"{cost.instructions:.0f}", f"{each:.1f}", cost.stack]
            row([f"{language} {form}", flag(language, level), *figures])
            if form == "table":
                name = f"{language} sloped table at {level}"
                guard(f"{name}, bytes of code", code, 700)
                guard(f"{name}, instructions for each weight", each, 10)


def windows(_: Path) -> None:
    columns = ["board", "language", "flash", "RAM", "stack", "instructions a window", "worst push"]
    heading("Three basic features of BasicMotions, in 32 samples every 16", columns)
    rows = np.random.default_rng(0).normal(0, 6, (1616, 6)).astype(np.float32)
    if HAS_PUBLIC_DATA:
        log = pd.read_csv(data_file("basicmotions_train.csv"))
        rows = np.ascontiguousarray(log.iloc[: len(rows), 1:-1], dtype=np.float32)
    on_m0 = {}
    for board, language in [(M0, "Rust"), (M0, "C"), (M4F, "Rust"), (M4F, "C"), (AVR, "C")]:
        cost = Build(language, "table", "s").measure(board, HERE / "motions.bin", rows)
        each = cost.counts.sum() / np.sum(cost.answers != SILENT)
        figures = [cost.flash, cost.ram, cost.stack, f"{each:.0f}", f"{cost.counts.max():.0f}"]
        row([board.name, language, *figures])
        if board == M0:
            on_m0[language] = (each, cost.ram)
    for (language, (each, ram)), reached in zip(on_m0.items(), [4250, 3800], strict=True):
        guard(f"{language} stream, instructions a window", each, 3000, reached)
        guard(f"{language} stream, bytes of RAM", ram, 200)


def spectra(_: Path) -> None:
    heading("A 256-point spectrum, Cortex-M0", ["what", "flash", "instructions", "stack"])
    own = spectrum.ours()
    costs = {f"ours, {name}": cost for name, cost in own.items()}
    flash, of_fft, of_whole = CMSIS_DSP_MEASURED
    if source := os.environ.get("CMSIS_DSP"):
        theirs = spectrum.cmsis(Path(source))
        costs |= {f"CMSIS-DSP, {name}": cost for name, cost in theirs.items()}
        flash = theirs["FFT alone"].flash
        of_fft, of_whole = (cost.instructions for cost in theirs.values())
    for name, cost in costs.items():
        row([name, cost.flash, f"{cost.instructions:.0f}", cost.stack])
    for name, cost in own.items():
        peer = of_whole if name.startswith("whole") else of_fft
        guard(f"{name}, flash over CMSIS-DSP's FFT's", cost.flash / flash, 0.1)
        guard(f"{name}, instructions over CMSIS-DSP's", cost.instructions / peer, 1.2)


if __name__ == "__main__":
    parts = {"trained": trained, "imported": imported, "sloped": sloped, "windows": windows}
    parts["spectra"] = spectra
    for part in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[part](Path(scratch))
    if failures:
        sys.exit("past its guard: " + "; ".join(failures))
