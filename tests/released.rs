//! What earlier releases wrote still opens, compiles and gives the same answers.

use std::path::{Path, PathBuf};

use crate::support::{Scratch, repository, succeed};

fn pinned(file: &str) -> PathBuf {
    repository().join("tests/models").join(file)
}

fn text_of(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap()
}

/// The path of every pinned model file.
pub fn model_files() -> Vec<PathBuf> {
    let files = std::fs::read_dir(pinned("")).unwrap().map(|entry| entry.unwrap().path());
    let mut models: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|end| end == "bin")).collect();
    models.sort();
    assert!(models.len() >= 15);
    models
}

#[test]
fn model_files_give_their_answers() {
    let scratch = Scratch::new();
    for model in model_files() {
        let expected = text_of(&model.with_extension("expected.csv"));
        let rows = if expected.contains("first_row") { "log.csv" } else { "rows.csv" };
        scratch.write("m.bin", std::fs::read(&model).unwrap());
        scratch.write("rows.csv", text_of(&pinned(rows)));
        let flag = if expected.contains(",p_") { "--proba" } else { "" };
        assert_eq!(scratch.ok(&format!("predict m.bin rows.csv {flag}")), expected, "{model:?}");
    }
}

/// Firmware refuses an update with another fingerprint, so a model of the same columns must get the
/// same one from every release. Release 0.1.0 gave these.
#[test]
fn the_same_columns_give_the_same_fingerprint() {
    for (table, flags, fingerprint) in [
        ("t,y\n1,a\n2,b\n", "", 0xf3a8_0412),
        ("t,y\n1,a\n2,b\n", "--input u8", 0x680d_487d),
        ("t,y\n1,a\n2,b\n", "--input i16", 0x1f93_9a8d),
        ("t,y\n1,a\n2,b\n", "--input i32", 0x8436_d6e2),
        ("Temp  In,Mode,State\n1,Low.,Off\n2,HIGH,On\n", "", 0xabb9_c58e),
        ("Größe,ＡＢ,m²,E\u{301}tat,y\n1,2,3,ΟΔΟΣ,温度\n2,3,4,İ,湿度\n", "", 0x6268_acff),
        ("t,y\n1,1.0\n2,2\n", "", 0xa707_e569),
        ("t,Power (W)\n1,0.5\n2,1.5\n", "", 0xdfc0_8dbd),
        (
            "t,y\n1,a\n2,a\n3,a\n4,a\n5,b\n6,b\n7,b\n9,b\n",
            "--window 4 --hop 2 --features t",
            0xb5e0_9b82,
        ),
    ] {
        let found = &Scratch::with(table).build(&format!("--folds 0 {flags}"))["fingerprint"];
        assert_eq!(found.as_u64(), Some(fingerprint), "{table} {flags}");
    }
}

/// Some columns of a pinned table, as firmware passes them: the category `k7` has the code 7.
fn inputs(file: &str, names: &[&str]) -> Vec<Vec<f32>> {
    let text = text_of(&pinned(file));
    let mut lines = text.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let header = lines.next().unwrap();
    let value = |cells: &[&str], name: &str| {
        let cell = cells[header.iter().position(|column| *column == name).unwrap()];
        cell.trim_start_matches('k').parse().unwrap_or(f32::NAN)
    };
    lines.map(|cells| names.iter().map(|name| value(&cells, name)).collect()).collect()
}

/// A model's pinned answers. A row's is its prediction and probabilities; a window's, its
/// prediction and last row.
fn answers(model: &str) -> Vec<String> {
    let text = text_of(&pinned(&format!("{model}.expected.csv")));
    let answer = |line: &str| match line.split(',').collect::<Vec<_>>()[..] {
        [prediction, _, last_row, ..] if text.contains("first_row") => {
            format!("{prediction},{last_row}")
        }
        _ => line.to_owned(),
    };
    text.lines().skip(1).map(answer).collect()
}

fn joined(class: &str, probabilities: &[f32]) -> String {
    let figures = probabilities.iter().map(|&value| trainer::text::exact(value));
    std::iter::once(class.to_owned()).chain(figures).collect::<Vec<_>>().join(",")
}

/// The answer of a generated module for one row.
macro_rules! row_answer {
    (classes, $row:expr) => {
        joined(model::predict_array($row).name(), &model::probabilities_array($row))
    };
    (values, $row:expr) => {
        trainer::text::exact(model::predict_array($row))
    };
}

/// A test for each pinned Rust module that takes rows.
macro_rules! rows {
    ($($module:ident: $model:literal, $kind:ident;)*) => {$(
        mod $module {
            use super::*;

            mod model {
                include!(concat!("models/source/", stringify!($module), ".rs"));
            }

            #[test]
            fn generated_rust_gives_its_answers() {
                let answer = |row: Vec<f32>| {
                    // An integer has no NaN, so a missing category is a code that none has.
                    let missing = f32::from(u8::MAX);
                    let row = std::array::from_fn(|input| match model::INPUT_NAMES[input] {
                        "colour" if row[input].is_nan() => missing as _,
                        _ => row[input] as _,
                    });
                    row_answer!($kind, &row)
                };
                let rows = inputs("rows.csv", &model::INPUT_NAMES);
                assert_eq!(rows.into_iter().map(answer).collect::<Vec<_>>(), answers($model));
                let zeros = model::Features::default();
                assert_eq!(model::predict(&zeros), model::predict_array(&zeros.to_array()));
            }
        }
    )*};
}

rows! {
    numbers: "numbers", classes;
    boost: "boost", classes;
    boost_inline: "boost", classes;
    budget: "budget", classes;
    oblique: "oblique", classes;
    oblique_inline: "oblique", classes;
    integers: "integers", classes;
    imported: "imported", values;
    regression: "regression", values;
}

/// A test for each pinned Rust module that takes a stream.
macro_rules! streams {
    ($($module:ident: $model:literal, $spell:expr;)*) => {$(
        mod $module {
            use super::*;

            mod model {
                include!(concat!("models/source/", stringify!($module), ".rs"));
            }

            #[test]
            fn generated_rust_gives_its_answers() {
                let recordings = inputs("log.csv", &["recording"]);
                let mut stream = model::Stream::new();
                let mut found = Vec::new();
                for (row, sample) in inputs("log.csv", &model::INPUT_NAMES).iter().enumerate() {
                    if row > 0 && recordings[row] != recordings[row - 1] {
                        stream.reset();
                    }
                    let answer = stream.push_array(std::array::from_fn(|input| sample[input] as _));
                    found.extend(answer.map(|answer| format!("{},{}", $spell(answer), row + 1)));
                }
                assert_eq!(found, answers($model));
            }
        }
    )*};
}

streams! {
    windows: "windows", model::Class::name;
    windows_inline: "windows", model::Class::name;
    windows_values: "windows_values", trainer::text::exact;
}

/// Prints what `answers` gives, for the inputs on its standard input.
const C_PROGRAM: &str = r#"
#include <stdio.h>
int main(void) {
#ifdef MODEL_WINDOW
    static model_stream stream;
    int16_t x[MODEL_INPUTS];
    int row = 0, recording, last = 0, answer;
    while (scanf("%d %hd %hd %hd", &recording, x, x + 1, x + 2) == 4) {
        if (recording != last) model_stream_reset(&stream);
        last = recording, row++;
        if (model_stream_push(&stream, x, &answer)) printf("%s,%d\n", model_class_name(answer), row);
    }
#else
    float x[MODEL_INPUTS], p[MODEL_CLASSES];
    while (scanf("%f %f %f %f", x, x + 1, x + 2, x + 3) == 4) {
        model_probabilities(x, p);
        printf("%s,%.9g,%.9g,%.9g,%.9g\n", model_class_name(model_predict(x)), p[0], p[1], p[2], p[3]);
    }
#endif
    return 0;
}
"#;

#[test]
#[ignore = "needs gcc"]
fn generated_c_gives_its_answers() {
    let rows = ("rows.csv", ["a", "b", "count", "colour"]);
    let log = ("log.csv", ["recording", "x", "y", "z"]);
    for (header, model, (file, names)) in
        [("boost", "boost", rows), ("oblique_inline", "oblique", rows), ("windows", "windows", log)]
    {
        let scratch = Scratch::new();
        scratch.write("main.c", text_of(&pinned(&format!("source/{header}.h"))) + C_PROGRAM);
        let values = inputs(file, &names).concat();
        scratch.write("in", values.iter().map(|value| format!("{value} ")).collect::<String>());
        succeed(&mut scratch.command("gcc", "-std=c99 -Wall -Werror main.c -o main"));
        let respelled = |line: &str| {
            let (class, figures) = line.split_once(',').unwrap();
            joined(class, &figures.split(',').map(|x| x.parse().unwrap()).collect::<Vec<_>>())
        };
        let found: Vec<String> = scratch.shell("./main < in").lines().map(respelled).collect();
        assert_eq!(found, answers(model), "{header}");
    }
}
