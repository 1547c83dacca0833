//! The C runtime's loader against Rust's. tests/header.rs runs it on the devices.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::fmt::Debug;

use infer::{InputType, Model};

use crate::header::WARNINGS;
use crate::support::{Random, Scratch, assert_has, repository, succeed};
use crate::zoo::outcomes::{CALLS, Outcome, outcomes};
use crate::zoo::{self, Case, mutated};

pub const SANITIZED: &str = "-std=c99 -O1 -fsanitize=address,undefined -fno-sanitize-recover=all";
const SOURCES: &str = "c/treelet_load.c c/treelet_predict.c c/treelet_stream.c c/treelet_score.c c/treelet_events.c c/treelet_update.c";
const EVERY_CLASS: &str = "-DTREELET_MAX_CLASSES=32768";

/// Writes the runtime into the folder `c`, and builds `driver` from it and a file of tests/device.
pub fn compile_with_runtime(scratch: &Scratch, compiler: &str, flags: &str, program: &str) {
    scratch.ok("runtime -o c");
    let flags = format!("{WARNINGS} -Ic -o driver {flags} {SOURCES}");
    succeed(scratch.command(compiler, &flags).arg(repository().join("tests/device").join(program)));
}

/// An error's name without its details, as tests/device/status.h spells it.
pub fn status(error: impl Debug) -> String {
    format!("{error:?}").split('(').next().unwrap().to_owned()
}

/// A file that may be anything, and the calls to make with it.
struct Trial {
    bytes: Vec<u8>,
    input: InputType,
    fraction_bits: i8,
    rows: Vec<Vec<u32>>,
}

impl Trial {
    fn of(case: &Case) -> Self {
        let input = case.model().input_type();
        Self { bytes: case.bytes.clone(), input, fraction_bits: 8, rows: case.rows.clone() }
    }

    /// As tests/device/transcript.c reads it.
    fn encoded(&self) -> Vec<u8> {
        let counts = [
            self.input as u32,
            self.fraction_bits as u32,
            self.rows.len() as u32,
            self.rows[0].len() as u32,
        ];
        let words =
            counts.iter().chain(self.rows.iter().flatten()).flat_map(|word| word.to_le_bytes());
        (self.bytes.len() as u32)
            .to_le_bytes()
            .into_iter()
            .chain(self.bytes.clone())
            .chain(words)
            .collect()
    }

    /// The line that tests/device/transcript.c should print.
    fn transcript(&self) -> String {
        let model = match Model::from_bytes(&self.bytes) {
            Ok(model) => model,
            Err(error) => return format!(" {}", status(error)),
        };
        let facts = [model.fingerprint(), model.max_steps()].map(|word| Ok(Some(word)));
        let outcomes = outcomes(&model, self.input, &self.rows, self.fraction_bits).concat();
        let spelled = |outcome: Outcome| match outcome {
            Ok(Some(word)) => format!(" {word:x}"),
            Ok(None) => " Waiting".to_owned(),
            Err(error) => format!(" {}", status(error)),
        };
        facts.into_iter().chain(outcomes).map(spelled).collect()
    }

    /// A line's words, without the call whose answer rests on a promise that a mutant may break.
    fn comparable<'a>(&self, line: &'a str) -> Vec<&'a str> {
        // A leaf lists its winner first. In one tree of over 32 classes, Rust's confidence trusts that.
        let trusts = |model: Model| model.classes() > 32 && model.trees() == 1;
        let left_out = Model::from_bytes(&self.bytes).is_ok_and(trusts).then_some(2);
        // Two facts come before the calls.
        let words = line.split_whitespace().enumerate();
        words
            .filter(|(place, _)| *place < 2 || Some((place - 2) % CALLS) != left_out)
            .map(|word| word.1)
            .collect()
    }
}

/// The lines that the C runtime prints for the trials, when it is built with these macros.
fn transcripts(trials: &[Trial], macros: &str) -> Vec<String> {
    let scratch = Scratch::new();
    compile_with_runtime(&scratch, "gcc", &format!("{SANITIZED} {macros}"), "transcript.c");
    scratch.write("files", trials.iter().flat_map(Trial::encoded).collect::<Vec<_>>());
    let printed = succeed(&mut scratch.command(scratch.path("driver"), ""));
    assert_eq!(printed.lines().count(), trials.len());
    printed.lines().map(str::to_owned).collect()
}

/// A mutant of `file`, with some of the case's rows, stretched to as many inputs as it now takes.
fn mutant(case: &Case, file: &[u8], random: &mut Random) -> Trial {
    let bytes = mutated(file, random);
    let model =
        Model::from_bytes(&bytes).ok().filter(|_| random.below(50) > 0).unwrap_or(case.model());
    let count = if case.model().window().is_some() { 24 } else { 4 };
    let count = if case.is_of_events() { 70 } else { count };
    let rows = case.rows.iter().cycle().skip(random.below(case.rows.len())).take(count);
    let rows = rows.map(|row| row.iter().cycle().take(model.inputs()).copied().collect()).collect();
    let fraction_bits = [random.below(256), random.below(24)][random.below(2)] as i8;
    Trial { input: model.input_type(), fraction_bits, rows, bytes }
}

#[test]
#[ignore = "needs gcc and the imported models"]
fn every_call_agrees_with_rust_over_the_zoo() {
    let cases = zoo::all();
    let trials: Vec<Trial> = cases.iter().copied().map(Trial::of).collect();
    for fast in [0, 1] {
        let lines = transcripts(&trials, &format!("{EVERY_CLASS} -DTREELET_FAST_WALKS={fast}"));
        for ((case, trial), said) in cases.iter().zip(&trials).zip(lines) {
            assert_eq!(said, trial.transcript(), "{}", case.name);
        }
    }
}

#[test]
#[ignore = "needs gcc and the imported models"]
fn mutated_files_get_the_same_refusals_and_answers_as_in_rust() {
    let mut random = Random::new(15);
    let mut trials = Vec::new();
    let mut cases = zoo::all();
    cases.sort_by_key(|case| &case.name);
    for case in cases {
        let stripped = trainer::Compiled::from_bytes(case.bytes.clone()).unwrap().stripped_bytes();
        trials.extend((0..2000).map(|_| mutant(case, &stripped, &mut random)));
    }
    let mut verdicts = BTreeMap::new();
    let mut differences = Vec::new();
    for (trial, said) in trials.iter().zip(transcripts(&trials, EVERY_CLASS)) {
        let expected = trial.transcript();
        if trial.comparable(&said) != trial.comparable(&expected) {
            differences.push(format!("C:   {said}\nRust:{expected}\n{:?}\n", trial.bytes));
        }
        *verdicts
            .entry(Model::from_bytes(&trial.bytes).map_or_else(status, |_| "Ok".to_owned()))
            .or_insert(0) += 1;
    }
    assert!(
        differences.is_empty(),
        "{} differ:\n{}",
        differences.len(),
        differences[..differences.len().min(8)].concat()
    );
    println!("{verdicts:?}");
    let every = [
        "Checksum",
        "Malformed",
        "NotAModel",
        "Ok",
        "Section",
        "TrailingBytes",
        "Truncated",
        "Version",
    ];
    assert!(verdicts.keys().eq(every), "{verdicts:?}");
    assert!(verdicts["Ok"].min(verdicts["Malformed"]) > trials.len() / 10, "{verdicts:?}");
}

#[test]
#[ignore = "needs gcc and the imported models"]
fn a_build_without_a_kind_refuses_models_of_it_and_runs_the_others() {
    let cases = zoo::all();
    let trials: Vec<Trial> = cases.iter().copied().map(Trial::of).collect();
    for (kind, needed_by, not_by) in [
        ("CATEGORIES=0", "many_way", "short_thresholds"),
        ("OBLIQUE=0", "oblique", "many_way"),
        ("SLOPED=0", "sloped", "oblique"),
        ("MISSING_MARKERS=0", "markers", "tree"),
        ("EXPONENTIAL=0", "sk_poisson", "regression"),
        ("WINDOWS=0", "stream", "forest"),
        ("MAX_CLASSES=3", "forest", "boost"),
    ] {
        let lines = transcripts(&trials, &format!("-DTREELET_{kind}"));
        let mut refused = Vec::new();
        for ((case, trial), said) in cases.iter().zip(&trials).zip(lines) {
            if said == " Unsupported" {
                refused.push(case.name.as_str());
            } else {
                assert_eq!(said, trial.transcript(), "{kind}: {}", case.name);
            }
        }
        assert!(refused.contains(&needed_by) && !refused.contains(&not_by), "{kind}: {refused:?}");
    }
}

#[test]
#[ignore = "needs gcc and g++"]
fn the_runtime_compiles_as_cpp_and_the_example_runs() {
    let scratch = Scratch::iris();
    let example = repository().join("examples/c/loaded.c").display().to_string();
    let printed = scratch.shell(&format!(
        "trainer build data.csv -o model.bin; trainer runtime -o c
         g++ -std=c++11 {WARNINGS} -fsyntax-only -x c++ {SOURCES}
         gcc -std=c99 {WARNINGS} -c c/treelet_load.c c/treelet_predict.c
         g++ -std=c++11 {WARNINGS} -Ic *.o -x c++ {example} -o cpp; ./cpp model.bin > /dev/null
         gcc -std=c99 {WARNINGS} -Ic *.o {example} -o main; ./main model.bin"
    ));
    assert_has(&printed, &["class 1, with confidence"]);
}

#[test]
fn the_runtime_replaces_only_files_that_it_wrote() {
    let scratch = Scratch::new();
    assert_has(&scratch.ok("runtime -o deep/c"), &["treelet_load.c"]);
    let header = scratch.text("deep/c/treelet.h");
    let older = header.replace("treelet_load", "older");
    scratch.write("deep/c/treelet.h", &older);
    scratch.write("deep/c/treelet_window.h", "/* mine */");
    scratch.refuses("runtime -o deep/c", &["treelet_window.h", "--force"]);
    assert_eq!(scratch.text("deep/c/treelet.h"), older);
    assert_eq!(scratch.text("deep/c/treelet_window.h"), "/* mine */");
    scratch.ok("runtime -o deep/c --force");
    assert_has(&scratch.text("deep/c/treelet_window.h"), &["treelet_push_sample"]);
    scratch.write("deep/c/treelet.h", &older);
    scratch.ok("runtime -o deep/c");
    assert_eq!(scratch.text("deep/c/treelet.h"), header);
}
