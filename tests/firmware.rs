//! Generated Rust and loaded models against the host, and what firmware links.
#![cfg(unix)]

use std::fmt::Write;
use std::process::Command;

use crate::docs::blocks;
use crate::support::{Scratch, assert_has, mixed, repository, succeed};
use crate::zoo::{self, Case};

const M0: &str = "thumbv6m-none-eabi";
const TARGETS: [&str; 3] = [M0, "thumbv7em-none-eabihf", "riscv32imc-unknown-none-elf"];

/// Writes each case's files, and `cases.rs`, whose `run` calls `check` for each form of each.
fn write_cases(scratch: &Scratch, cases: &[&Case], forms: &[&str]) {
    let mut source = String::new();
    let mut calls = String::new();
    for case in cases {
        let name = &case.name;
        let model = case.model();
        scratch.write(&format!("{name}.bin"), &case.bytes);
        let input = model.input_type().name();
        let inputs = model.inputs();
        let rows: Vec<_> = case.rows.iter().zip(&case.answers).collect();
        let rows_name = name.to_uppercase();
        writeln!(source, "static {rows_name}: &[([u32; {inputs}], [u32; 2])] = &{rows:?};")
            .unwrap();
        for &form in forms.iter().filter(|&&form| form != "alone" || model.window().is_none()) {
            let module = format!("{name}_{form}");
            let word = if model.classes() == 0 { "answer.to_bits()" } else { "answer as u32" };
            let (setup, answer) = match (form, model.window()) {
                ("loaded", window) => {
                    let setup = format!(
                        "let model = infer::Model::from_bytes(include_bytes!(\"{name}.bin\")).unwrap();"
                    );
                    match window {
                        None => (setup, "crate::answer(&model, &row)".to_owned()),
                        Some(_) => (
                            setup + "let mut stream = infer::Stream::<_, 3, 16>::new();",
                            "[stream.push(&model, row).unwrap().map_or(!0, crate::word), 0]"
                                .to_owned(),
                        ),
                    }
                }
                (_, Some(_)) => (
                    format!("let mut stream = {module}::Stream::new();"),
                    format!("[stream.push_array(row).map_or(!0, |answer| {word}), 0]"),
                ),
                _ => {
                    let chances = if model.has_probabilities() {
                        format!("crate::digest(&{module}::probabilities_array(&row))")
                    } else {
                        "0".to_owned()
                    };
                    let fields = format!("{module}::Features::default()");
                    let same = format!(
                        "assert!({module}::predict(&{fields}) == {module}::predict_array(&{fields}.to_array()));"
                    );
                    (
                        same,
                        format!(
                            "{{ let answer = {module}::predict_array(&row); [{word}, {chances}] }}"
                        ),
                    )
                }
            };
            if form != "loaded" {
                scratch.ok(&format!(
                    "export {name}.bin -o {module}.rs {}",
                    if form == "table" { "" } else { "--inline" }
                ));
                let path = scratch.path(&format!("{module}.rs"));
                let module = if form == "table" {
                    format!("pub mod {module} {{ include!({path:?}); }}")
                } else {
                    format!("#[path = {path:?}] pub mod {module};")
                };
                writeln!(source, "{module}").unwrap();
            }
            let value = if input == "f32" {
                "f32::from_bits".to_owned()
            } else {
                format!("|bits| bits as {input}")
            };
            writeln!(calls, "{{ {setup} crate::check({module:?}, {rows_name}, |row| {{ let row = row.map({value}); {answer} }}); }}").unwrap();
        }
    }
    scratch.write("cases.rs", format!("{source}pub fn run() {{\n{calls}}}\n"));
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
    let infer = repository().join("infer");
    let manifest = format!(
        "package = {{ name = 'tables', edition = '2021' }}
         bin = [{{ name = 'tables', path = 'main.rs' }}]
         dependencies.treelet-infer.path = {infer:?}
         profile.dev.debug = false
         [workspace]"
    );
    scratch.write("Cargo.toml", manifest);
    // With our own lock file, it needs only crates that are already fetched.
    scratch.write("Cargo.lock", include_str!("../Cargo.lock"));
    let mut cargo = scratch.command(env!("CARGO"), "run --offline --quiet --target-dir");
    let printed = succeed(cargo.arg(env!("CARGO_TARGET_TMPDIR")));
    assert_eq!(printed.matches("_table agrees\n").count(), cases.len());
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
fn firmware_links_no_panic_no_soft_float_and_no_spare_walker() {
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
