//! A generated self-test passes for every model, and fails where the model has been damaged.
#![cfg(unix)]

use std::fmt::Write;

use crate::firmware::run_with_infer;
use crate::header::WARNINGS;
use crate::support::{Scratch, succeed};
use crate::zoo::{self, Case};

/// For each table of bytes in a C header, a copy of the source with one bit of that table changed.
pub fn damaged(source: &str) -> Vec<String> {
    // The runtime's own constants have no stated size.
    let is_table = |line: &&str| line.starts_with("static const uint8_t ") && !line.contains("[]");
    let damage = |line: &str| {
        let after = source.find(line).unwrap() + line.len();
        let start = after + source[after..].find(|c: char| c.is_ascii_digit()).unwrap();
        let end = start + source[start..].find(',').unwrap();
        let byte: u8 = source[start..end].parse().unwrap();
        format!("{}{}{}", &source[..start], byte ^ 1, &source[end..])
    };
    source.lines().filter(is_table).map(damage).collect()
}

fn source(scratch: &Scratch, case: &Case, extension: &str, flags: &str) -> String {
    scratch.write("m.bin", &case.bytes);
    scratch.ok(&format!("export m.bin --self-test -o m.{extension} {flags}"));
    scratch.text(&format!("m.{extension}"))
}

/// The source with one part replaced, which must be there.
fn edited(source: &str, old: &str, new: &str) -> String {
    assert!(source.contains(old), "no {old:?} in:\n{source}");
    source.replace(old, new)
}

#[test]
fn in_rust_it_passes_for_every_model_and_fails_for_a_damaged_one() {
    let scratch = Scratch::new();
    let mut modules = String::new();
    let mut calls = String::new();
    let mut expected = String::new();
    let mut add = |case: &Case, source: String, passes: bool| {
        let name = format!("{}_{}", case.name, expected.len());
        scratch.write(&format!("{name}.rs"), source);
        let stream = case.model().window().map_or("", |_| "&mut Default::default()");
        writeln!(modules, "mod {name};").unwrap();
        writeln!(calls, "println!(\"{name} {{}}\", {name}::self_test({stream}));").unwrap();
        writeln!(expected, "{name} {passes}").unwrap();
    };
    for case in zoo::LEARNED.iter() {
        let table = source(&scratch, case, "rs", "");
        if case.name == "events" {
            add(case, edited(&table, "delay: DELAY", "delay: DELAY - 1"), false);
        }
        add(case, table, true);
        let branches = source(&scratch, case, "rs", "--inline");
        if case.name == "tree_u8" {
            // Only a row right on a threshold can tell these apart.
            add(case, edited(&branches, "x <= threshold", "x < threshold"), false);
        }
        add(case, branches, true);
    }
    scratch.write("main.rs", format!("{modules} fn main() {{ {calls} }}"));
    assert_eq!(run_with_infer(&scratch, "self_tests", ""), expected);

    // The compiler refuses damaged source, so the program itself is damaged, as flash would be.
    let program = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("debug/self_tests");
    let file = |name: &str| zoo::LEARNED.iter().find(|it| it.name == name).unwrap().model().file();
    for (name, table) in [
        ("forest", file("forest").trees.nodes),
        ("sloped", file("sloped").trees.slopes),
        ("anomaly", file("anomaly").distances),
    ] {
        let mut bytes = std::fs::read(&program).unwrap();
        let places = Vec::from_iter(memchr::memmem::find_iter(&bytes, table));
        places.iter().for_each(|place| bytes[place + table.len() - 1] ^= 1);
        scratch.write(name, bytes);
        let printed = scratch.shell(&format!("chmod +x {name}; ./{name}"));
        let failed = printed.lines().zip(expected.lines()).find(|(now, before)| now != before);
        assert!(failed.is_some_and(|(line, _)| line.starts_with(name)), "{name}: {failed:?}");
    }
}

#[test]
#[ignore = "needs gcc, g++ and the imported models"]
fn in_c_it_passes_for_every_model_and_fails_for_any_damaged_table() {
    let scratch = Scratch::new();
    for case in zoo::all() {
        let call =
            case.model().window().map_or("model_self_test()", |_| "model_self_test(&stream)");
        let stream = case.model().window().map_or("", |_| "static model_stream stream;");
        scratch.write(
            "main.c",
            format!("#include \"m.h\"\n{stream}\nint main(void) {{ return {call}; }}\n"),
        );
        let passes = |source: &str, flags: &str| {
            scratch.write("m.h", source);
            succeed(
                &mut scratch.command("gcc", &format!("-std=c99 {WARNINGS} {flags} main.c -o main")),
            );
            let code = scratch.command(scratch.path("main"), "").status().unwrap().code();
            code.unwrap_or_else(|| panic!("{} crashed", case.name)) == 1
        };
        let table = source(&scratch, case, "h", "");
        assert!(passes(&table, "-O2 -ffast-math"), "{}", case.name);
        succeed(
            &mut scratch
                .command("g++", &format!("-std=c++11 {WARNINGS} -fsyntax-only -x c++ main.c")),
        );
        assert!(!damaged(&table).is_empty());
        assert!(damaged(&table).iter().all(|source| !passes(source, "")), "{}", case.name);
        assert!(passes(&source(&scratch, case, "h", "--inline"), ""), "{}", case.name);
    }
}
