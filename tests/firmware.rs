//! Generated Rust and loaded models against the host, and what firmware links.
#![cfg(unix)]

use std::fmt::Write;
use std::process::Command;

use crate::docs::blocks;
use crate::support::{Random, Scratch, assert_has, mixed, repository, succeed};
use crate::zoo::{self, Case};

const M0: &str = "thumbv6m-none-eabi";
const TARGETS: [&str; 3] = [M0, "thumbv7em-none-eabihf", "riscv32imc-unknown-none-elf"];

/// The statements that set up generated source, and an expression for a row's three words.
fn generated_calls(module: &str, case: &Case) -> (String, String) {
    let model = case.model();
    let answer = if model.classifies() { "|class| class as u32" } else { "f32::to_bits" };
    let confident = "|(class, confidence)| (class as u32) << 8 | u32::from(confidence)";
    let is_stream = model.window().is_some();
    let call = |stream: usize, of_row: &str, of_stream: &str, word: &str| match is_stream {
        true => format!("streams[{stream}].{of_stream}(row).map_or(!0, {word})"),
        false => format!("crate::word({module}::{of_row}(&row), {word})"),
    };
    let mut words =
        [call(0, "predict_array", "push_array", answer), "!0".to_owned(), "!0".to_owned()];
    if case.is_scored() || case.is_of_events() {
        let class = "|(class, _)| class as u32";
        let scored = "|(class, score)| crate::scored(class as usize, score.value, score.input)";
        words[1] = match model.has_probabilities() {
            true => call(1, "predict_array_with_confidence", "push_array_with_confidence", class),
            false => call(1, "predict_array", "push_array", answer),
        };
        let with_score = |word| call(2, "predict_array_with_score", "push_array_with_score", word);
        words[2] = match case.is_scored() {
            true => with_score(if case.is_of_events() { class } else { scored }),
            false => call(2, "predict_array", "push_array", answer),
        };
    } else if !model.classifies() {
        words[2] = call(2, "predict_array_fixed", "push_array_fixed", "|fixed| fixed as u32");
    } else if model.has_probabilities() {
        words[1] = match is_stream {
            true => "streams[1].push_array_with_probabilities(row).map_or(!0, |it| crate::digest(&it.1))".to_owned(),
            false => format!("crate::digest(&{module}::probabilities_array(&row))"),
        };
        words[2] =
            call(2, "predict_array_with_confidence", "push_array_with_confidence", confident);
    }
    let fields = format!("{module}::Features::default()");
    let setup = match is_stream {
        true => format!("let mut streams: [{module}::Stream; 3] = Default::default();"),
        false => format!(
            "assert!({module}::predict(&{fields}) == {module}::predict_array(&{fields}.to_array()));"
        ),
    };
    (setup, format!("[{}]", words.join(", ")))
}

/// The same for a model file, by the functions in tests/device/src/bin/agree.rs.
fn loaded_calls(case: &Case, fraction_bits: i8) -> (String, String) {
    let name = &case.name;
    let load =
        format!("let model = infer::Model::from_bytes(include_bytes!(\"{name}.bin\")).unwrap();");
    match case.model().window() {
        Some(_) if case.is_of_events() => (
            load + "let mut events = infer::EventStream::<_, 3, 16>::new();",
            "[events.push(&model, row).unwrap().map_or(!0, |class| class as u32); 3]".to_owned(),
        ),
        Some(_) if case.is_scored() => (
            load + "let mut stream = infer::Stream::<_, 3, 16>::new();",
            "stream.push_with_score(&model, row).unwrap().map_or([!0; 3], crate::of_score)"
                .to_owned(),
        ),
        None if case.is_scored() => {
            (load, "crate::of_score(model.predict_with_score(&row).unwrap())".to_owned())
        }
        None => (load, format!("crate::of_row(&model, &row, {fraction_bits})")),
        Some(_) => (
            load + "let mut streams = Default::default();",
            format!("crate::of_sample(&model, &mut streams, row, {fraction_bits})"),
        ),
    }
}

/// Writes each case's files, and `cases.rs`, whose `run` calls `check` for each form of each.
fn write_cases(scratch: &Scratch, cases: &[&Case], forms: &[&str]) {
    let mut source = String::new();
    let mut calls = String::new();
    for case in cases {
        let name = &case.name;
        let model = case.model();
        scratch.write(&format!("{name}.bin"), &case.bytes);
        scratch.ok(&format!("export {name}.bin -o {name}_table.rs"));
        let table = scratch.text(&format!("{name}_table.rs"));
        let stated = table
            .lines()
            .find_map(|line| line.trim().strip_prefix("pub const FRACTION_BITS: i8 = "));
        let fraction_bits = stated.map_or(0, |bits| bits.trim_end_matches(';').parse().unwrap());
        let rows: Vec<_> = case.rows.iter().zip(case.words(&case.rows, fraction_bits)).collect();
        let rows_name = name.to_uppercase();
        let inputs = model.inputs();
        writeln!(source, "static {rows_name}: &[([u32; {inputs}], [u32; 3])] = &{rows:?};")
            .unwrap();
        for &form in forms {
            let module = format!("{name}_{form}");
            let path = scratch.path(&format!("{module}.rs"));
            let (setup, words) = match form {
                "loaded" => loaded_calls(case, fraction_bits),
                "table" => {
                    writeln!(source, "pub mod {module} {{ include!({path:?}); }}").unwrap();
                    generated_calls(&module, case)
                }
                _ => {
                    scratch.ok(&format!("export {name}.bin -o {module}.rs --inline"));
                    writeln!(source, "#[path = {path:?}] pub mod {module};").unwrap();
                    generated_calls(&module, case)
                }
            };
            let value = match model.input_type().name() {
                "f32" => "f32::from_bits".to_owned(),
                input => format!("|bits| bits as {input}"),
            };
            writeln!(calls, "{{ {setup} crate::check({module:?}, {rows_name}, |row| {{ let row = row.map({value}); {words} }}); }}").unwrap();
        }
    }
    scratch.write("cases.rs", format!("{source}pub fn run() {{\n{calls}}}\n"));
}

/// Builds and runs `main.rs` against `infer`, with these keys in its dependency, and gives what it prints.
pub fn run_with_infer(scratch: &Scratch, name: &str, keys: &str) -> String {
    let infer = repository().join("infer");
    let manifest = format!(
        "package = {{ name = '{name}', edition = '2021' }}
         bin = [{{ name = '{name}', path = 'main.rs' }}]
         dependencies.treelet-infer = {{ path = {infer:?}{keys} }}
         profile.dev.debug = false
         [workspace]"
    );
    scratch.write("Cargo.toml", manifest);
    // With our own lock file, it needs only crates that are already fetched.
    scratch.write("Cargo.lock", include_str!("../Cargo.lock"));
    let mut cargo = scratch.command(env!("CARGO"), "run --offline --quiet --target-dir");
    succeed(cargo.arg(env!("CARGO_TARGET_TMPDIR")))
}

#[test]
fn inline_rust_needs_no_crate_and_agrees_with_the_host() {
    let scratch = Scratch::new();
    write_cases(
        &scratch,
        &zoo::LEARNED.iter().filter(|case| case.model().window().is_none()).collect::<Vec<_>>(),
        &["alone"],
    );
    let check = repository().join("tests/device/src/check.rs");
    scratch
        .write("main.rs", format!("include!({check:?}); mod cases; fn main() {{ cases::run(); }}"));
    succeed(&mut scratch.command("rustc", "--edition 2021 -D warnings -F unsafe_code main.rs"));
    assert_has(
        &succeed(&mut Command::new(scratch.path("main"))),
        &["tree_alone agrees", "oblique_i16_alone agrees"],
    );
}

#[test]
fn rust_tables_and_streams_compile_against_infer_and_agree_with_the_host() {
    let scratch = Scratch::new();
    let cases: Vec<_> = zoo::LEARNED.iter().collect();
    write_cases(&scratch, &cases, &["table"]);
    let check = repository().join("tests/device/src/check.rs");
    let main = "mod cases; fn main() { cases::run(); }";
    scratch
        .write("main.rs", format!("#![deny(warnings, unsafe_code)] include!({check:?}); {main}"));
    let printed = run_with_infer(&scratch, "tables", "");
    assert_eq!(printed.matches("_table agrees\n").count(), cases.len());
}

#[test]
fn a_loader_with_no_features_runs_thresholds_refuses_the_rest_and_survives_any_bytes() {
    let scratch = Scratch::new();
    let mut random = Random::new(1);
    let mut files = Vec::new();
    let mut add = |file: &[u8]| files.extend([&(file.len() as u32).to_le_bytes(), file].concat());
    zoo::LEARNED.iter().for_each(|case| add(&case.bytes));
    for case in zoo::LEARNED.iter().filter(|case| case.model().file().trees.side.is_empty()) {
        let stripped = trainer::Compiled::from_bytes(case.bytes.clone()).unwrap().stripped_bytes();
        (0..400).for_each(|_| add(&zoo::mutated(&stripped, &mut random)));
    }
    scratch.write("files", files);
    scratch.write("main.rs", include_str!("device/verdicts.rs"));
    let lean = run_with_infer(&scratch, "lean", ", default-features = false");
    let full = run_with_infer(&scratch, "full", "");
    let verdicts: Vec<_> = lean.lines().zip(full.lines()).collect();
    for (case, &(lean, full)) in zoo::LEARNED.iter().zip(&verdicts) {
        let file = case.model().file();
        let is_plain = file.trees.side.is_empty()
            && file.trees.slopes.is_empty()
            && file.window.is_none()
            && file.markers().is_empty();
        assert_eq!(lean, if is_plain { full } else { "Unsupported" }, "{}", case.name);
    }
    let ran = |verdict: &str| verdict.starts_with("ran");
    assert!(
        verdicts.iter().all(|&(lean, full)| !ran(full) || lean == full || lean == "Unsupported")
    );
    let unchecked =
        verdicts.iter().filter(|&&(lean, full)| ran(lean) && full == "Malformed").count();
    assert!(unchecked > 100, "only {unchecked} files with a wrong index were run");
}

/// Cargo, in tests/device, with the generated files in `scratch`.
fn cargo(scratch: &Scratch, arguments: &str) -> Command {
    let mut command = scratch.command("cargo", arguments);
    command.current_dir(repository().join("tests/device")).env("GENERATED", scratch.path(""));
    command
}

#[test]
#[ignore = "needs QEMU, bare-metal targets and the imported models"]
fn every_form_agrees_with_the_host_on_every_processor() {
    let scratch = Scratch::new();
    let cases = zoo::all();
    write_cases(&scratch, &cases, &["table", "inline", "loaded"]);
    for target in TARGETS {
        let printed =
            succeed(&mut cargo(&scratch, &format!("run --release --bin agree --target {target}")));
        assert_eq!(printed.matches(" agrees\n").count(), 3 * cases.len(), "{target}");
    }
    succeed(&mut cargo(
        &scratch,
        &format!("clippy --release --bin agree --target {M0} -- -D warnings"),
    ));
    scratch.shell("rustfmt --check --edition 2024 *_table.rs *_inline.rs");
}

/// Builds a program of tests/device for the Cortex-M0, and gives its functions and their sizes.
fn functions(scratch: &Scratch, program: &str) -> Vec<(usize, String)> {
    succeed(&mut cargo(scratch, &format!("build --release --bin {program} --target {M0}")));
    succeed(&mut cargo(
        scratch,
        &format!("clippy --release --bin {program} --target {M0} -- -D warnings"),
    ));
    let symbols = succeed(
        Command::new("arm-none-eabi-nm")
            .args(["-S", "-C"])
            .arg(repository().join(format!("tests/device/target/{M0}/release/{program}"))),
    );
    let function = |line: &str| match line.splitn(4, ' ').collect::<Vec<_>>()[..] {
        [_, size, "t" | "T" | "W", name] => {
            Some((usize::from_str_radix(size, 16).ok()?, name.to_owned()))
        }
        _ => None,
    };
    symbols.lines().filter_map(function).collect()
}

#[test]
#[ignore = "needs bare-metal targets and arm-none-eabi-nm"]
fn firmware_links_no_panic_no_soft_float_no_division_and_no_spare_walker() {
    let scratch = Scratch::iris();
    scratch.ok("build data.csv -o first.rs");
    scratch.write("data.csv", mixed(300, 2, true, 1));
    scratch.ok("build data.csv --ignore colour --input u8 -o second.rs");
    for case in zoo::LEARNED.iter() {
        scratch.write("m.bin", &case.bytes);
        scratch.shell(&format!(
            "trainer export m.bin -o {0}.rs; trainer export m.bin --inline -o {0}_inline.rs",
            case.name
        ));
    }
    // These programs link only if nothing can reach their panic handler.
    let two = functions(&scratch, "two_trees");
    let lean = functions(&scratch, "classifiers");
    functions(&scratch, "loader");
    let is_float = |name: &str| {
        name.contains("compiler_builtins::float")
            || name.contains("div")
            || name.starts_with("__")
                && (name.contains("_f") || name.contains("2f") || name.contains("sf"))
    };
    assert!(
        lean.len() > 5 && !lean.iter().chain(&two).any(|function| is_float(&function.1)),
        "{lean:?}"
    );
    let ours = two.iter().filter(|function| {
        function.1.contains("two_trees") || function.1.contains("infer") || function.1 == "main"
    });
    assert!((100..400).contains(&ours.map(|function| function.0).sum::<usize>()), "{two:?}");
}

#[test]
#[ignore = "needs bare-metal targets"]
fn damaged_tables_stop_the_build() {
    let scratch = Scratch::iris();
    scratch.shell("trainer build data.csv -o first.rs; trainer build data.csv -o second.rs");
    // The root's test now names an input that the model lacks.
    let source = scratch.text("first.rs");
    let (before, nodes) = source.split_once("static NODES").unwrap();
    let (declaration, bytes) = nodes.split_once("= [").unwrap();
    let rest = bytes.split_once(',').unwrap().1;
    scratch.write("first.rs", format!("{before}static NODES{declaration}= [40,{rest}"));
    let output = cargo(&scratch, &format!("build --release --bin two_trees --target {M0}"))
        .output()
        .unwrap();
    assert_has(&String::from_utf8_lossy(&output.stderr), &["the model's tables are damaged"]);
}

#[test]
#[ignore = "needs QEMU and bare-metal targets"]
fn the_example_firmware_runs() {
    let run = |arguments: &str| {
        succeed(
            Command::new("cargo")
                .args(arguments.split(' '))
                .current_dir(repository().join("examples/firmware")),
        )
    };
    assert_eq!(
        run("run --release"),
        "[51, 35, 14, 2] mm: Iris-setosa\n[61, 28, 47, 12] mm: Iris-versicolor\n[72, 30, 58, 16] mm: Iris-virginica\n"
    );
    assert_has(&run("run --release --bin loaded"), &["Iris-versicolor"]);
    assert_has(
        &run("run --release --bin stream"),
        &["period 20, sample 31: slow", "period 5, sample 63: fast"],
    );
    assert_eq!(run("run --release --bin alarm"), blocks("docs/alarms.md", "text")[0]);
    assert_eq!(run("run --release --bin update"), blocks("docs/updates.md", "text")[0]);
}

#[test]
#[ignore = "needs bare-metal targets"]
fn a_new_project_that_follows_the_readme_builds() {
    let scratch = Scratch::new();
    std::os::unix::fs::symlink(repository(), scratch.path("treelet")).unwrap();
    scratch.shell("cargo new --lib --vcs none sensor");
    scratch.shell(&format!(
        "cd sensor\n{}",
        blocks("README.md", "sh").iter().find(|block| block.contains("cargo add")).unwrap()
    ));
    scratch.write("sensor/src/lib.rs", format!("#![no_std]\n{}", blocks("README.md", "rust")[0]));
    scratch.shell(&format!(
        "cd sensor; cargo clippy --target {M0} -- -D warnings; cargo build --release --target {M0}"
    ));
}
