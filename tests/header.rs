//! The C header against the host.
#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::support::{Scratch, assert_has, repository, succeed};
use crate::zoo::{self, Case};

const WARNINGS: &str = "-Wall -Wextra -pedantic -Wconversion -Wshadow -Werror";
/// As many words of rows as leave an ATmega328P room for a model.
const AVR_WORDS: usize = 2400;

/// Writes `m.h`, and the `case.h` that tests/device/driver.c checks it with.
fn write_case(scratch: &Scratch, case: &Case, form: &str, rows: std::ops::Range<usize>) {
    let model = case.model();
    scratch.write("m.bin", &case.bytes);
    scratch.ok(&format!("export m.bin -o m.h {form}"));
    let words = rows
        .flat_map(|row| case.rows[row].iter().chain(&case.answers[row]))
        .map(|word| format!("{word}ul,"))
        .collect::<String>();
    let kind = ["float", "uint8_t", "int16_t", "int32_t"][model.input_type() as usize];
    let floats = u8::from(kind == "float");
    let chances = u8::from(model.has_probabilities());
    scratch.write("case.h", format!("#define VALUE {kind}\n#define FLOATS {floats}\n#define CHANCES {chances}\n#define WORDS {words}\n"));
}

fn compile(scratch: &Scratch, compiler: &str, flags: &str) {
    succeed(
        scratch
            .command(compiler, &format!("{WARNINGS} -I. -o driver {flags}"))
            .arg(repository().join("tests/device/driver.c")),
    );
}

fn for_each_header(check: impl Fn(&Scratch, &Case, &str)) {
    for case in zoo::all() {
        for form in ["", "--inline"] {
            println!("{} {form}", case.name);
            check(&Scratch::new(), case, form);
        }
    }
}

#[test]
#[ignore = "needs gcc"]
fn the_c_runtime_passes_its_own_tests() {
    let scratch = Scratch::new();
    let flags =
        format!("-std=c99 -O1 {WARNINGS} -fsanitize=undefined -fno-sanitize-recover=all -o tests");
    succeed(scratch.command("gcc", &flags).arg(repository().join("infer/c/tests.c")).arg("-lm"));
    succeed(&mut Command::new(scratch.path("tests")));
}

#[test]
#[ignore = "needs gcc, g++ and the imported models"]
fn it_is_clean_c_and_cpp_and_agrees_under_the_sanitizer() {
    for_each_header(|scratch, case, form| {
        write_case(scratch, case, form, 0..case.rows.len());
        compile(scratch, "g++", "-std=c++11 -fsyntax-only -x c++");
        compile(scratch, "gcc", "-std=c99 -O1 -fsanitize=undefined -fno-sanitize-recover=all");
        assert_eq!(succeed(&mut Command::new(scratch.path("driver"))), "agrees\n");
    });
}

#[test]
#[ignore = "needs arm-none-eabi-gcc, QEMU and the imported models"]
fn it_agrees_on_a_cortex_m0() {
    for_each_header(|scratch, case, form| {
        write_case(scratch, case, form, 0..case.rows.len());
        scratch.write("link.ld", include_str!("../benches/device/link.ld"));
        compile(
            scratch,
            "arm-none-eabi-gcc",
            "-std=c99 -Os -mthumb -mcpu=cortex-m0 -nostartfiles --specs=nano.specs -T link.ld",
        );
        succeed(&mut scratch.command("timeout", "60 qemu-system-arm -M microbit -display none -serial none -monitor none -semihosting -kernel driver"));
    });
}

#[test]
#[ignore = "needs avr-gcc, QEMU and the imported models"]
fn it_agrees_on_an_atmega328p_with_its_tables_in_flash() {
    for_each_header(|scratch, case, form| {
        let batch = AVR_WORDS / (case.rows[0].len() + 2);
        for first in (0..case.rows.len()).step_by(batch) {
            write_case(scratch, case, form, first..case.rows.len().min(first + batch));
            compile(scratch, "avr-gcc", "-std=c99 -Os -mmcu=atmega328p");
            let sizes = succeed(&mut scratch.command("avr-size", "driver"));
            assert_eq!(sizes.split_whitespace().nth(7), Some("0"), "data in RAM: {sizes}");
            // The chip cannot end the emulator, so it is stopped once it has said its line.
            let arguments =
                "60 qemu-system-avr -M uno -bios driver -display none -monitor none -serial stdio";
            let mut qemu = scratch
                .command("timeout", arguments)
                .stdin(Stdio::null())
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            let line = BufReader::new(qemu.stdout.take().unwrap()).lines().next();
            succeed(Command::new("kill").arg(qemu.id().to_string()));
            qemu.wait().unwrap();
            assert_eq!(line.unwrap().unwrap(), "Y");
        }
    });
}

#[test]
#[ignore = "needs gcc, avr-g++ and the Arduino core"]
fn the_examples_build_and_two_models_live_in_one_program() {
    let scratch = Scratch::iris();
    let examples = repository().join("examples").display().to_string();
    let printed = scratch.shell(&format!(
        "trainer build data.csv -o iris.h --name iris; trainer build data.csv --algorithm boost -o other.h
         gcc -std=c99 {WARNINGS} -I. -include other.h {examples}/c/main.c -o main; ./main
         arduino=/usr/share/arduino/hardware/arduino/avr
         avr-g++ -std=gnu++11 -Os -mmcu=atmega328p -DF_CPU=16000000L -I. -I$arduino/cores/arduino -I$arduino/variants/standard \
             -include Arduino.h -c -x c++ {examples}/arduino/iris/iris.ino"
    ));
    assert_has(&printed, &["Iris-versicolor, with probability"]);
}

#[test]
#[ignore = "needs gcc"]
fn two_models_with_one_name_do_not_compile_together() {
    let scratch = Scratch::iris();
    scratch.shell("trainer build data.csv -o a.h; trainer build data.csv --algorithm boost -o b.h");
    let sources = std::fs::read_dir(repository().join("tests/models/source")).unwrap();
    let mut sources = sources.map(|entry| entry.unwrap().path());
    let released = sources.find(|path| path.extension().is_some_and(|end| end == "h")).unwrap();
    scratch.write("released.h", std::fs::read(released).unwrap());
    let errors = |first: &str, second: &str| {
        scratch.write("main.c", format!("#include \"{first}.h\"\n#include \"{second}.h\"\n"));
        String::from_utf8(scratch.command("gcc", "-fsyntax-only main.c").output().unwrap().stderr)
            .unwrap()
    };
    assert_eq!(errors("a", "a"), "");
    assert_has(&errors("a", "b"), &["error", "a name of its own"]);
    assert_has(&errors("released", "a"), &["error", "a name of its own"]);
    assert_has(&errors("a", "released"), &["error"]);
}
