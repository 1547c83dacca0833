"""Flash, instructions and stack of our models beside emlearn's, under QEMU.

Usage: python benches/device.py [trained] [imported] [runtime]

All figures are exact and repeatable, so a missed target is a failure, and CI runs this.
Every target uses data that comes with scikit-learn, or synthetic data. With TREELET_DATA set, it
also reports on the public BasicMotions recordings.
"""

import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import emlearn
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import datasets
from sklearn.base import is_classifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier
from board import M0, M4F, Board, Cost, of_c, of_rust
from common import ROOT, heading, program, row, run, trainer
from tables import data_file

sys.path.append(str(ROOT / "python"))
import treelet_sklearn

COLUMNS = ["model", "form", "flash", "instructions", "stack", "score", "rows that differ"]
HAS_PUBLIC_DATA = bool(os.environ.get("TREELET_DATA"))
missed: list[str] = []


@dataclass
class Case:
    """A scikit-learn model with its data, and the flags that make `trainer` learn its like."""

    name: str
    model: Any
    flags: list[str]
    rows: NDArray[np.float32]
    truth: NDArray[Any]
    folder: Path

    def report(self, form: str, cost: Cost, reference: NDArray[Any] | None = None) -> Cost:
        """Prints a cost. Rows differ from `reference`, or else from scikit-learn's answers."""
        expected = self.model.predict(self.rows) if reference is None else reference
        if is_classifier(self.model):
            answers = cost.answers
            score, differ = np.mean(answers == self.truth), np.sum(answers != expected)
        else:
            values = cost.answers.view(np.float32)
            score = 1 - np.mean((values - self.truth) ** 2) / np.var(self.truth)
            differ = np.sum(np.abs(values - expected) > 1e-5 * np.ptp(expected))
        figures = [cost.flash, f"{cost.instructions:.0f}", cost.stack, f"{score:.3f}", differ]
        row([self.name, form, *figures])
        if not form.startswith("emlearn") and (differ or cost.ram):
            missed.append(f"{self.name}, {form}: {differ} rows differ, {cost.ram} B of static RAM")
        return cost


def make_case(name: str, folder: Path) -> Case:
    source, kind = name.split()
    if source == "motions":
        frame = pd.read_csv(data_file("basicmotions_train.csv"))
        x, y = frame.iloc[:, 1:-1].to_numpy(), pd.factorize(frame["activity"], sort=True)[0]
    else:
        x, y = getattr(datasets, "load_" + source.replace("cancer", "breast_cancer"))(
            return_X_y=True
        )
    x, rows, y, truth = train_test_split(x.astype(np.float32), y, test_size=0.3, random_state=0)
    depth = {"digits": 8, "diabetes": 6}.get(source)
    forest = RandomForestRegressor if source == "diabetes" else RandomForestClassifier
    model, flags = DecisionTreeClassifier(random_state=0), ["--prune", "none"]
    if kind == "forest":
        model = forest(10, max_depth=depth, random_state=0)
        flags = [
            "--algorithm",
            "forest",
            "--trees",
            "10",
            *(["--max-depth", str(depth)] if depth else []),
        ]
    folder = folder / name.replace(" ", "_")
    folder.mkdir()
    for file, inputs, target in [("train.csv", x, y), ("test.csv", rows, truth)]:
        pd.DataFrame(inputs).add_prefix("x").assign(target=target).to_csv(
            folder / file, index=False
        )
    return Case(name, model.fit(x, y), flags, np.ascontiguousarray(rows), truth, folder)


def peer(case: Case, board: Board, method: str, dtype: str, soft: bool = False) -> Cost:
    """emlearn's int16 modes need whole inputs, so a model on scaled ones stands in."""
    model, rows, columns = case.model, case.rows, case.rows.shape[1]
    if dtype == "int16_t":
        train = pd.read_csv(case.folder / "train.csv").to_numpy()
        whole = np.all(train[:, :-1] % 1 == 0)
        scale = 2 if whole else 16_000 / np.abs(train[:, :-1]).max(axis=0)
        model = type(model)(**model.get_params()).fit(np.round(train[:, :-1] * scale), train[:, -1])
        rows = np.round(rows * scale).clip(-32768, 32767).astype(np.int16)
    converted = emlearn.convert(model, method=method, dtype=dtype, leaf_bits=8 if soft else None)
    code = converted.save(name="m")
    start, classes = (
        ("eml_trees_{}(&m, " if method == "loadable" else "m_{}("),
        len(set(case.truth)),
    )
    if soft:
        body = f"float p[{classes}]; int best = 0;"
        body += f"{start.format('predict_proba')}x, {columns}, p, {classes});"
        body += f"for (int c = 1; c < {classes}; c++) if (p[c] > p[best]) best = c; return best;"
    elif is_classifier(model):
        body = f"return {start.format('predict')}x, {columns});"
    else:
        call = start.format("regress1" if method == "loadable" else "predict")
        body = f"union {{ float f; uint32_t u; }} v = {{{call}x, {columns})}}; return v.u;"
    source = f"#include <stdint.h>\n{code}\nuint32_t bench_predict(const {dtype} *x) {{ {body} }}"
    form = f"emlearn {method}, {dtype.removesuffix('_t')}{', soft vote' if soft else ''}"
    return case.report(form, of_c(board, source, rows, emlearn.includedir))


def wrapper(body: str, kind: str = "f32", columns: object = "INPUTS") -> str:
    signature = f'pub extern "C" fn bench_predict(x: &[{kind}; {columns}]) -> u32'
    return f"#[unsafe(no_mangle)]\n{signature} {{ {body} }}\n"


def ours(case: Case, board: Board, model: Path, end: str, *flags: str, kind: str = "f32") -> Cost:
    path = model.with_suffix(end)
    trainer("export", model, "-o", path, *flags)
    rows = case.rows.astype(np.uint8) if kind == "u8" else case.rows
    if end == ".h":
        answer = (
            "model_predict(x)" if is_classifier(case.model) else "model_bits_(model_predict(x))"
        )
        call = f"uint32_t bench_predict(const float *x) {{ return {answer}; }}"
        return of_c(board, path.read_text() + call, rows)
    body = "predict_array(x)" + (" as u32" if is_classifier(case.model) else ".to_bits()")
    return of_rust(board, path.read_text() + wrapper(body, kind), rows)


def host_answers(model: Path, rows: Path) -> NDArray[np.float64]:
    return np.array(run(program(), "predict", model, rows).split()[1:], dtype=np.float64)


def learned(case: Case, board: Board, *flags: str, kind: str = "f32") -> Cost:
    model = case.folder / "learned.bin"
    trainer(
        "build", case.folder / "train.csv", *case.flags, "--input", kind, "--folds", 0, "-o", model
    )
    form = f"ours, {'inline' if flags else 'table'}, {kind}"
    cost = ours(case, board, model, ".rs", *flags, kind=kind)
    return case.report(form, cost, host_answers(model, case.folder / "test.csv"))


def target(what: str, measured: float, most: float) -> None:
    print(f"{what}: {measured:.3g} (target: at most {most:g})")
    if measured > most:
        missed.append(what)


def trained(folder: Path) -> None:
    names = ["digits tree", "digits forest", "diabetes forest"]
    names += ["motions tree"] if HAS_PUBLIC_DATA else []
    cases = [make_case(name, folder) for name in names]
    for board in [M4F, M0]:
        heading(f"Each tool's own model of the same data, {board.name}", COLUMNS)
        modes = [("inline", "float"), ("inline", "int16_t"), ("loadable", "int16_t")]
        peers = [[peer(case, board, *mode) for mode in modes] for case in cases]
        soft = [peer(cases[1], board, *modes[index], soft=True) for index in (0, 2)]
        tables = [learned(case, board) for case in cases]
        inline = [learned(case, board, "--inline") for case in cases]
        small = learned(cases[1], board, "--inline", kind="u8")
    print("\nOn the Cortex-M0, as a share of emlearn's:")
    floats, fastest = peers[0][0].instructions, min(cost.instructions for cost in peers[1])
    target("tree table, flash", tables[0].flash / min(cost.flash for cost in peers[0]), 0.5)
    target("tree table, instructions", tables[0].instructions / floats, 0.5)
    target("tree inline, instructions", inline[0].instructions / floats, 0.25)
    target("tree, bytes of stack", max(tables[0].stack, inline[0].stack), 64)
    votes = min(cost.instructions for cost in soft)
    target("forest table, flash", tables[1].flash / min(cost.flash for cost in soft), 0.5)
    target("forest table, instructions", tables[1].instructions / votes, 0.12)
    target("forest inline, instructions", inline[1].instructions / votes, 0.05)
    target("forest inline u8, instructions", small.instructions / fastest, 1.2)
    target("diabetes table, flash", tables[2].flash / min(cost.flash for cost in peers[2]), 0.75)


def imported(folder: Path) -> None:
    heading("The very same scikit-learn models, Cortex-M0", COLUMNS)
    for name in ["iris tree", "digits tree", "digits forest", "cancer forest", "diabetes forest"]:
        case = make_case(name, folder)
        source, model, test = (case.folder / file for file in ["m.json", "m.bin", "test.csv"])
        treelet_sklearn.save(case.model, source)
        trainer("import", source, "-o", model)
        peer(case, M0, "inline", "float")
        peer(case, M0, "loadable", "int16_t")
        for language, end in [("Rust", ".rs"), ("C", ".h")]:
            case.report(f"{language} table", ours(case, M0, model, end))
            case.report(f"{language} inline", ours(case, M0, model, end, "--inline"))
        if name.endswith("forest"):
            # The training rows guide the cuts, so that the test rows score them fairly.
            budget = trainer("show", model)["table_bytes"] // 3
            trainer(
                "import",
                source,
                "--budget",
                budget,
                "--data",
                case.folder / "train.csv",
                "-o",
                model,
            )
            cost = ours(case, M0, model, ".rs")
            case.report(f"Rust table, --budget {budget}", cost, host_answers(model, test))


def bundled(name: str, folder: Path) -> Path:
    """Writes one of scikit-learn's own data sets as a table."""
    path = folder / f"{name}.csv"
    getattr(datasets, f"load_{name}")(as_frame=True).frame.to_csv(path, index=False)
    return path


def categories(folder: Path) -> Path:
    """Writes a synthetic table of six columns of categories, and four classes."""
    codes = np.random.default_rng(0).integers(0, 4, size=(1500, 6))
    level = (codes[:, 0] + codes[:, 1] % 2 + codes[:, 2] // 2) % 4
    frame = pd.DataFrame(codes).add_prefix("x").assign(target=level).map(lambda code: f"k{code}")
    frame.to_csv(folder / "categories.csv", index=False)
    return folder / "categories.csv"


def runtime(folder: Path) -> None:
    heading(
        "Code beside the model's data, Cortex-M0",
        ["what", "flash", "`build` says", "instructions", "stack"],
    )
    model, source = folder / "model.bin", folder / "model.rs"

    def table(what: str, data: Path, *flags: object, body: str = "predict_array(x) as u32") -> None:
        report = trainer("build", data, *flags, "--folds", 0, "-o", source)
        rows = np.ones((1, len(report["features"])), dtype=np.float32)
        code = of_rust(M0, source.read_text() + wrapper(body), rows).flash - report["device_bytes"]
        row([what, code, report["runtime_bytes"], "", ""])
        if not 0.6 < report["runtime_bytes"] / code < 1.4:
            missed.append(f"the runtime's size for {what}")

    wine, digits, diabetes = (bundled(name, folder) for name in ["wine", "digits", "diabetes"])
    words = categories(folder)
    table("a tree", wine)
    table("a tree of categories", words)
    table("an oblique tree", digits, "--algorithm", "oblique", "--budget", 512)
    table("a forest", wine, "--algorithm", "forest")
    table("boosting", words, "--algorithm", "boost")
    table("boosted regression", diabetes, "--algorithm", "boost", body="predict_array(x).to_bits()")

    report = trainer("build", ROOT / "examples/iris.data", "-o", model, "--strip")
    load = f'infer::Model::from_bytes(core::hint::black_box(include_bytes!("{model}")))'
    answer = (
        "match model.predict(x) { Ok(infer::Prediction::Class(class)) => class as u32, _ => 9 }"
    )
    iris = np.array([[5.1, 3.5, 1.4, 0.2]], dtype=np.float32)
    for what, body, says in [
        ("`Model::from_bytes`", f"let _ = x; {load}.is_ok().into()", ""),
        ("with `predict`", f"{load}.map_or(9, |model| {answer})", report["runtime_bytes"]),
    ]:
        cost = of_rust(M0, wrapper(body, columns=4), iris)
        row(
            [
                what,
                cost.flash - report["device_bytes"],
                says,
                f"{cost.instructions:.0f}",
                cost.stack,
            ]
        )
    windows(folder)


def windows(folder: Path) -> None:
    heading(
        "Windows of 32 samples of 6 channels, every 16",
        ["board", "what", "flash", "RAM", "instructions a window", "stack"],
    )
    every = """use infer::window::*;
        let samples = Samples { older: core::hint::black_box(x), newer: &[], channels: 3 };
        let feature = Feature { statistic: Statistic::Mean, exponent: 0, channels: [0, 1, 2] };
        core::hint::black_box(feature).measure(&core::hint::black_box(samples)) as u32"""
    for board in [M0, M4F]:
        if HAS_PUBLIC_DATA:
            stream(board, folder)
        flash = of_rust(board, wrapper(every, columns=6), np.ones((1, 6), dtype=np.float32)).flash
        row([board.name, "code of all 14 features", flash, "", "", ""])
        if flash > 1536:
            missed.append("the flash of all window features")


def stream(board: Board, folder: Path) -> None:
    source, log = folder / "stream.rs", data_file("basicmotions_train.csv")
    trainer("build", log, "--group", "recording", "--window", 32, "--hop", 16, "-o", source)
    rows = np.ascontiguousarray(pd.read_csv(log).iloc[:1616, 1:-1], dtype=np.float32)
    push = "static mut S: Stream = Stream::new(); unsafe { (*&raw mut S).push_array(*x) }"
    cost = of_rust(board, source.read_text() + wrapper(push + ".map_or(9, |c| c as u32)"), rows)
    each = cost.instructions * len(rows) / np.sum(cost.answers != 9)
    row([board.name, "model and stream", cost.flash, cost.ram, f"{each:.0f}", cost.stack])


if __name__ == "__main__":
    for part in sys.argv[1:] or ["trained", "imported", "runtime"]:
        with tempfile.TemporaryDirectory() as scratch:
            {"trained": trained, "imported": imported, "runtime": runtime}[part](Path(scratch))
    if missed:
        sys.exit("missed: " + "; ".join(missed))
