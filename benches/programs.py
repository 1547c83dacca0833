"""The smallest program that runs a model, for each way of getting it into firmware."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from board import Board, Cost, Program, kept_of_rust, measure, of_c, of_rust, scratch_file
from common import ROOT, trainer

C_TYPES = {"f32": "float", "u8": "uint8_t", "i16": "int16_t", "i32": "int32_t"}
C_KINDS = ["CATEGORIES", "OBLIQUE", "SLOPED", "MISSING_MARKERS", "EXPONENTIAL", "WINDOWS"]
#: What a stream answers between windows.
SILENT = 0xFFFFFFFF


@dataclass(frozen=True)
class Build:
    """One way to compile a model."""

    #: "Rust" or "C".
    language: str
    #: "table", "inline" or "loaded".
    form: str
    #: Cargo's `opt-level`, or what follows gcc's `-O`.
    level: str
    #: Whether a loader has its default features. Otherwise it has none.
    every_feature: bool = True

    def measure(self, board: Board, model: Path, rows: NDArray[Any]) -> Cost:
        facts = facts_of(model.read_bytes())
        loaded = self.form == "loaded"
        if self.language == "Rust" and loaded:
            code = [kept_of_rust(board, self.level, rust_loaded(facts), self.every_feature)]
        elif self.language == "Rust":
            code = [of_rust(board, self.level, self.export(model, ".rs") + rust_generated(facts))]
        elif loaded:
            runtime = ROOT / "infer/c"
            flags = [f"-I{runtime}", f"-DTREELET_MAX_CLASSES={max(32, len(facts['classes']))}"]
            flags += [] if self.every_feature else [f"-DTREELET_{kind}=0" for kind in C_KINDS]
            names = ["load", "predict", "stream", "score", "events"]
            files = [f'#include "treelet_{name}.c"' for name in names]
            code = [of_c(board, self.level, source, *flags) for source in [c_loaded(facts), *files]]
        else:
            code = [of_c(board, self.level, self.export(model, ".h") + c_generated(facts))]
        file = model.read_bytes() if loaded else None
        return measure(Program(board, code, file, len(facts["features"])), rows)

    def export(self, model: Path, end: str) -> str:
        path = scratch_file("source").with_suffix(end)
        trainer("export", model, "-o", path, *(["--inline"] if self.form == "inline" else []))
        return path.read_text()


@functools.cache
def facts_of(model: bytes) -> dict[str, Any]:
    path = scratch_file("model").with_suffix(".bin")
    path.write_bytes(model)
    return trainer("show", path, "--parts")


def is_of_events(facts: dict[str, Any]) -> bool:
    return bool(facts["window"] and facts["window"]["events"])


def rust_entry(facts: dict[str, Any], body: str) -> str:
    row = f"&[{facts['input']}; {len(facts['features'])}]"
    return f'#[unsafe(no_mangle)]\npub extern "C" fn bench_predict(x: {row}) -> u32 {{ {body} }}\n'


def rust_generated(facts: dict[str, Any]) -> str:
    word = " as u32" if facts["classes"] else ".to_bits()"
    if not facts["window"]:
        return rust_entry(facts, f"predict_array(x){word}")
    push = "static mut S: Stream = Stream::new(); unsafe { (*&raw mut S).push_array(*x) }"
    return rust_entry(facts, f"{push}.map_or({SILENT}, |answer| answer{word})")


def rust_loaded(facts: dict[str, Any]) -> str:
    """The compiler knows nothing of the model, not even a row's length."""
    kind, count = facts["input"], len(facts["features"])
    name, ending, answer = "Stream", "", ""
    if is_of_events(facts):
        name, answer = "EventStream", ".map(infer::Prediction::Class)"
    elif facts["regions"]:
        ending, answer = "_with_score", ".map(|it| infer::Prediction::Class(it.0))"
    if window := facts["window"]:
        features = max(128, len(window["features"]))
        stream = f"infer::{name}<{kind}, {count}, {window['length']}, {features}>"
        call = f"static mut S: {stream} = infer::{name}::new();"
        call += (
            f"let answer = (*&raw mut S).push{ending}(&*MODEL, *x.cast()).ok().flatten(){answer};"
        )
    else:
        call = "let row = core::slice::from_raw_parts(x, &raw const inputs as usize);"
        call += f"let answer = (*MODEL).predict{ending}(row).ok(){answer};"
    return f"""
        unsafe extern "C" {{
            static model: u8;
            static model_end: u8;
            static inputs: u8;
            fn bench_rows();
        }}
        static mut MODEL: *const infer::Model = core::ptr::null();
        #[unsafe(no_mangle)]
        pub extern "C" fn bench_load() {{ unsafe {{
            let size = &raw const model_end as usize - &raw const model as usize;
            let bytes = core::slice::from_raw_parts(&raw const model, size);
            let Ok(loaded) = &infer::Model::from_bytes(bytes) else {{ return }};
            MODEL = loaded;
            bench_rows();
        }} }}
        #[unsafe(no_mangle)]
        pub extern "C" fn bench_predict(x: *const {kind}) -> u32 {{ unsafe {{
            {call}
            match answer {{
                Some(infer::Prediction::Class(class)) => class as u32,
                Some(infer::Prediction::Value(value)) => value.to_bits(),
                None => {SILENT},
            }}
        }} }}"""


def c_generated(facts: dict[str, Any]) -> str:
    kind, word = ("int", "(uint32_t)") if facts["classes"] else ("float", "model_bits_")
    body = f"return {word}(model_predict(x));"
    if facts["window"]:
        body = f"static model_stream stream; {kind} answer;"
        body += f"return model_stream_push(&stream, x, &answer) ? {word}(answer) : {SILENT};"
    return f"uint32_t bench_predict(const {C_TYPES[facts['input']]} *x) {{ {body} }}"


def c_loaded(facts: dict[str, Any]) -> str:
    kind, count = f"TREELET_{facts['input'].upper()}", len(facts["features"])
    stream, ending, results = "treelet_stream", "", "&answer"
    if is_of_events(facts):
        stream, results = "treelet_event_stream", "&answer.class_number"
    elif facts["regions"]:
        ending, results = "_with_score", "&answer.class_number, &(treelet_score){0, 0}"
    start, call = "", f"treelet_predict{ending}(loaded, {kind}, x, (size_t)inputs, {results})"
    if window := facts["window"]:
        length, features = window["length"], len(window["features"])
        start = f"static {C_TYPES[facts['input']]} samples[{length}][{count}];"
        start += f"static int32_t row[{features}];"
        start += f"{stream}_init(&stream, {kind}, {count}, {length}, samples, row, {features});"
        call = f"{stream}_push{ending}(&stream, loaded, x, {results})"
    word = (
        "answer.class_number"
        if facts["classes"]
        else "((union { float f; uint32_t u; }){answer.value}).u"
    )
    return f"""
        #include "treelet.h"
        extern const uint8_t model[], model_end[], inputs[];
        void bench_rows(void);
        static const treelet_model *loaded;
        static {stream} stream;
        void bench_load(void) {{
            treelet_model own;
            if (treelet_load(&own, model, model_end - model) != TREELET_OK) return;
            loaded = &own;
            {start}
            bench_rows();
        }}
        uint32_t bench_predict(const void *x) {{
            treelet_prediction answer;
            return {call} == TREELET_OK ? {word} : {SILENT};
        }}"""
