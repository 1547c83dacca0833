//! Generated C headers, and the C runtime with a loaded model, against the host.
#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::support::{Scratch, assert_has, repository, succeed};
use crate::zoo::{self, Case};

pub const WARNINGS: &str = "-Wall -Wextra -pedantic -Wconversion -Wshadow -Werror";
const CORTEX_M0: &str =
    "-std=c99 -Os -mthumb -mcpu=cortex-m0 -nostartfiles --specs=nano.specs -T link.ld";
const ATMEGA328P: &str = "-std=c99 -Os -mmcu=atmega328p";
const ONLY_WHAT_IS_USED: &str = "-ffunction-sections -fdata-sections -Wl,--gc-sections";

/// How a model gets into a C program.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Table,
    Inline,
    Loaded,
}

/// Writes the model in this form, and the `case.h` that tests/device/driver.c checks it with.
fn write_case(scratch: &Scratch, case: &Case, form: Form, rows: std::ops::Range<usize>) {
    let model = case.model();
    scratch.write("m.bin", &case.bytes);
    scratch.write("link.ld", include_str!("../benches/device/link.ld"));
    scratch.ok(if form == Form::Inline {
        "export m.bin -o m.h --inline"
    } else {
        "export m.bin -o m.h"
    });
    let header = scratch.text("m.h");
    let fraction_bits =
        header.lines().find_map(|line| line.strip_prefix("#define MODEL_FRACTION_BITS "));
    assert_eq!(fraction_bits.is_none(), model.classifies());
    let fraction_bits =
        fraction_bits.map_or(0, |bits| bits.trim_matches(['(', ')']).parse().unwrap());

    let rows = &case.rows[rows];
    let window = model.window().map_or(0, |window| window.length);
    let words = rows.iter().zip(case.words(rows, fraction_bits));
    let words = words.flat_map(|(row, words)| row.iter().copied().chain(words));
    let defines = [
        (
            "VALUE",
            ["float", "uint8_t", "int16_t", "int32_t"][model.input_type() as usize].to_owned(),
        ),
        ("TYPE", format!("TREELET_{}", model.input_type().name().to_uppercase())),
        ("INPUTS", model.inputs().to_string()),
        ("CLASSES", model.classes().to_string()),
        ("CHANCES", u8::from(model.has_probabilities()).to_string()),
        ("SCORED", u8::from(case.is_scored()).to_string()),
        ("EVENTS", u8::from(case.is_of_events()).to_string()),
        ("WINDOW", window.to_string()),
        ("FEATURES", model.file().trees.header.inputs.to_string()),
        ("FRACTION_BITS", format!("({fraction_bits})")),
        ("FILE_BYTES", case.bytes.iter().map(|byte| format!("{byte},")).collect()),
        ("WORDS", words.map(|word| format!("{word}ul,")).collect()),
    ];
    let mut text = defines.map(|(name, value)| format!("#define {name} {value}\n")).concat();
    if form == Form::Loaded {
        scratch.ok("runtime -o .");
        text +=
            &format!("#define LOADED\n#define TREELET_MAX_CLASSES {}\n", model.classes().max(2));
    }
    scratch.write("case.h", text);
}

fn compile(scratch: &Scratch, form: Form, compiler: &str, flags: &str) {
    let runtime = match form {
        Form::Loaded => {
            "-include case.h treelet_load.c treelet_predict.c treelet_stream.c treelet_score.c treelet_events.c"
        }
        Form::Table | Form::Inline => "",
    };
    succeed(
        scratch
            .command(compiler, &format!("{WARNINGS} -I. -o driver {flags} {runtime}"))
            .arg(repository().join("tests/device/driver.c")),
    );
}

fn for_each_case(forms: &[Form], check: impl Fn(&Scratch, &Case, Form)) {
    for case in zoo::all() {
        for &form in forms {
            println!("{} {form:?}", case.name);
            check(&Scratch::new(), case, form);
        }
    }
}

const EVERY_FORM: &[Form] = &[Form::Table, Form::Inline, Form::Loaded];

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
    for_each_case(&[Form::Table, Form::Inline], |scratch, case, form| {
        write_case(scratch, case, form, 0..case.rows.len());
        compile(scratch, form, "g++", "-std=c++11 -fsyntax-only -x c++");
        compile(
            scratch,
            form,
            "gcc",
            "-std=c99 -O1 -fsanitize=undefined -fno-sanitize-recover=all",
        );
        assert_eq!(succeed(&mut Command::new(scratch.path("driver"))), "agrees\n");
    });
}

#[test]
#[ignore = "needs arm-none-eabi-gcc, QEMU and the imported models"]
fn it_agrees_on_a_cortex_m0() {
    for_each_case(EVERY_FORM, |scratch, case, form| {
        write_case(scratch, case, form, 0..case.rows.len());
        compile(scratch, form, "arm-none-eabi-gcc", CORTEX_M0);
        succeed(&mut scratch.command("timeout", "60 qemu-system-arm -M microbit -display none -serial none -monitor none -semihosting -kernel driver"));
    });
}

/// A loaded stream fits only without some kinds of model.
fn flags_for_an_uno(case: &Case, form: Form) -> String {
    let model = case.model();
    if form != Form::Loaded || model.window().is_none() {
        return ATMEGA328P.to_owned();
    }
    let trees = model.file().trees;
    let macros = [
        ("FRAME_ROOM", 16),
        ("DISTANCE_ROOM", trees.header.inputs.next_multiple_of(2)),
        ("OBLIQUE", u32::from(!case.is_scored() && !case.is_of_events())),
        ("SLOPED", u32::from(!trees.slopes.is_empty())),
        ("CATEGORIES", 0),
        ("EXPONENTIAL", 0),
    ];
    ATMEGA328P.to_owned()
        + &macros.map(|(name, value)| format!(" -DTREELET_{name}={value}")).concat()
}

#[test]
#[ignore = "needs avr-gcc, QEMU and the imported models"]
fn it_agrees_on_an_atmega328p_with_its_tables_in_flash() {
    for_each_case(EVERY_FORM, |scratch, case, form| {
        // As many words of rows as leave room for the model, and for the loader.
        // A loaded stream all but fills the chip, so it gets only some of its rows.
        let flags = format!("{} {ONLY_WHAT_IS_USED}", flags_for_an_uno(case, form));
        let (words, batches) = match (form, case.model().window()) {
            (Form::Loaded, Some(_)) => (360, 3),
            (Form::Loaded, None) => (1800, usize::MAX),
            (Form::Table | Form::Inline, _) => (2400, usize::MAX),
        };
        let batch = words / (case.rows[0].len() + 3);
        for first in (0..case.rows.len()).step_by(batch).take(batches) {
            write_case(scratch, case, form, first..case.rows.len().min(first + batch));
            compile(scratch, form, "avr-gcc", &flags);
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
#[ignore = "needs arm-none-eabi-gcc, avr-gcc and the imported models"]
fn the_integer_calls_link_no_floating_point_and_no_division() {
    // Parts of the names of the compilers' routines, such as `__aeabi_fadd`, `__addsf3` and `__udivmodsi4`.
    const ROUTINES: [&str; 6] = ["div", "aeabi_f", "2f", "sf2", "sf3", "float"];
    for_each_case(EVERY_FORM, |scratch, case, form| {
        write_case(scratch, case, form, 0..1);
        for (tools, flags) in [("arm-none-eabi", CORTEX_M0), ("avr", &flags_for_an_uno(case, form))]
        {
            compile(
                scratch,
                form,
                &format!("{tools}-gcc"),
                &format!("{flags} {ONLY_WHAT_IS_USED} -DINTEGERS_ONLY"),
            );
            let symbols = succeed(&mut scratch.command(format!("{tools}-nm"), "driver"));
            let routines = symbols.split_whitespace().filter(|name| name.starts_with("__"));
            let linked: Vec<_> =
                routines.filter(|name| ROUTINES.iter().any(|part| name.contains(part))).collect();
            assert!(linked.is_empty(), "{tools}: {linked:?}");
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
