//! The Arduino library on a simulated Uno, and the manual's lines for CMake.
#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::docs::blocks;
use crate::self_test::damaged;
use crate::support::{Scratch, assert_has, bursts, mixed, recordings, repository, succeed};

const SKETCH: &str = "libraries/Gestures/examples/Predict/Predict.ino";
const HEADER: &str = "libraries/Gestures/src/Gestures.h";

#[test]
fn a_library_is_named_by_its_file_and_replaces_only_its_own_kind() {
    let scratch = Scratch::iris();
    scratch.ok("build data.csv -o Door-Sensor.zip");
    let first = scratch.bytes("Door-Sensor.zip");
    scratch.ok("build data.csv -o Door-Sensor.zip");
    assert!(first == scratch.bytes("Door-Sensor.zip"));
    let text = String::from_utf8_lossy(&first);
    assert_has(&text, &["Door-Sensor/library.properties", "Door-Sensor/src/Door-Sensor.h"]);
    scratch.write("Photos.zip", &first[..first.len() - 1]);
    scratch.refuses("build data.csv -o Photos.zip", &["left as it is", "--force"]);
    assert_has(&scratch.stderr("build data.csv -o 3d.zip", 2), &["start with a letter"]);
    assert_has(&scratch.stderr("build data.csv -o String.zip", 2), &["choose another name"]);
}

/// Builds the library's example for an Uno, and gives the first lines that it prints.
fn run_on_an_uno(scratch: &Scratch, lines: usize) -> Vec<String> {
    // Debian's avr-gcc 5.4 lacks a constant that the core needs.
    let log = scratch.shell(&format!(
        "mkdir -p build; arduino-builder -hardware /usr/share/arduino/hardware -hardware /usr/share/arduino-builder \
         -tools /usr/bin -libraries libraries -fqbn arduino:avr:uno -build-path $PWD/build -warnings all \
         -prefs compiler.cpp.extra_flags=-DDECIMAL_DIG=9 {SKETCH} 2>&1"
    ));
    assert!(!log.contains("Gestures"), "{log}");
    let arguments = "60 simavr -m atmega328p -f 16000000 build/Predict.ino.elf";
    let mut command = scratch.command("timeout", arguments);
    let mut chip = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    // It colours each line, and shows the line's end as two dots.
    let plain = |line: String| Some(line.rsplit_once("[32m")?.1.strip_suffix("..")?.to_owned());
    let printed = BufReader::new(chip.stderr.take().unwrap()).lines().map_while(Result::ok);
    let printed = printed.filter_map(plain).take(lines).collect();
    succeed(scratch.command("kill", "").arg(chip.id().to_string()));
    chip.wait().unwrap();
    printed
}

/// Makes the sketch's sensor give the rows of a table, which has these columns as its inputs.
fn replay(scratch: &Scratch, table: &str, inputs: std::ops::Range<usize>) {
    let cells = |line: &str| line.split(',').collect::<Vec<_>>()[inputs.clone()].join(",") + ",";
    let values: String = table.lines().skip(1).map(cells).collect();
    let sketch = scratch.text(SKETCH);
    let (before, rest) = sketch.split_once("*inputs) {\n").unwrap();
    let body = format!(
        "static const int16_t values[] PROGMEM = {{{values}}}; static const int16_t *next = values;
         for (int input = 0; input < GESTURES_INPUTS; input++) inputs[input] = pgm_read_word(next++);"
    );
    scratch
        .write(SKETCH, format!("{before}*inputs) {{{body}{}", &rest[rest.find("\n}").unwrap()..]));
}

#[test]
#[ignore = "needs arduino-builder, simavr and unzip"]
fn the_example_sketch_gives_the_hosts_answers_on_an_uno_and_finds_a_damaged_table() {
    let rows = "--ignore colour --algorithm boost --trees 8";
    for (table, flags, inputs) in [
        (mixed(200, 3, true, 1), rows, 0..3),
        (mixed(200, 3, true, 1), "--ignore colour --unknown 20% --budget 600 --input i16", 0..3),
        (recordings(6, 100, true), "--window 32 --rate 100 --feature-set spectral --vote 3", 1..4),
        (
            bursts(12, true, 1),
            "--events --background still --input i16 --rate 200 --budget 800",
            0..3,
        ),
    ] {
        let scratch = Scratch::with(&table);
        scratch.build(&format!("{flags} -o Gestures.zip --self-test --cpu avr"));
        scratch.shell("unzip -q Gestures.zip -d libraries");
        assert_eq!(run_on_an_uno(&scratch, 1), ["self-test passed"], "{flags}");

        // A stream on the device does not know where a recording ends.
        scratch.write(
            "data.csv",
            table
                .lines()
                .enumerate()
                .map(|(row, line)| match inputs.start {
                    1 if row > 0 => format!("0,{}\n", line.split_once(',').unwrap().1),
                    _ => format!("{line}\n"),
                })
                .collect::<String>(),
        );
        let host = scratch.ok("predict m.bin data.csv");
        let host =
            Vec::from_iter(host.lines().skip(1).take(12).filter_map(|line| line.split(',').next()));
        assert!(host.iter().any(|answer| *answer != host[0]), "{flags}: {host:?}");
        replay(&scratch, &table, inputs);
        assert_eq!(run_on_an_uno(&scratch, 1 + host.len())[1..], host, "{flags}");

        scratch.write(HEADER, &damaged(&scratch.text(HEADER))[0]);
        assert_eq!(run_on_an_uno(&scratch, 1), ["self-test FAILED"], "{flags}");
    }
}

#[test]
#[ignore = "needs arduino-builder, simavr and unzip"]
fn the_example_sketch_of_a_regression_with_categories_runs_as_it_is() {
    let scratch = Scratch::with(mixed(200, 0, false, 1));
    scratch.build("--algorithm sloped --budget 500 -o Gestures.zip --name level");
    scratch.shell("unzip -q Gestures.zip -d libraries");
    let host: f64 = scratch.predict("a,b,count,colour\n0,0,0,k0\n")[0].parse().unwrap();
    assert_eq!(run_on_an_uno(&scratch, 1), [format!("{host:.4}")]);
}

#[test]
#[ignore = "needs CMake and gcc"]
fn the_lines_for_cmake_train_and_build_again_when_the_data_changes() {
    let scratch = Scratch::iris();
    let main = std::fs::read_to_string(repository().join("examples/c/main.c")).unwrap();
    scratch.write(
        "main.c",
        main.replace("iris.h", "model.h").replace("iris_", "model_").replace("IRIS_", "MODEL_"),
    );
    let project =
        "cmake_minimum_required(VERSION 3.20)\nproject(app C)\nadd_executable(app main.c)\n";
    scratch.write("CMakeLists.txt", format!("{project}{}", blocks("docs/boards.md", "cmake")[0]));
    let build = "cmake -B build > /dev/null; cmake --build build > /dev/null; build/app";
    assert_has(&scratch.shell(build), &["Iris-versicolor"]);
    scratch.write("data.csv", scratch.text("data.csv").replace("versicolor", "blue"));
    assert_has(&scratch.shell(build), &["Iris-blue"]);
}
