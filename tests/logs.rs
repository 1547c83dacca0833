//! Serial logs: wrappers around the rows, and stray lines among them.

use serde_json::json;

use crate::support::{Scratch, assert_has, capture, samples, table};

const BUILD: &str = "build data --window 16 --folds 0";

/// Writes a line from its time in milliseconds and its three values.
type Format = fn(usize, &str, &str, &str) -> String;

fn clock(ms: usize) -> String {
    format!("14:02:{:02}.{:03}", ms / 1000, ms % 1000)
}

const FORMATS: [Format; 19] = [
    |ms, x, y, z| format!("{} -> {x},{y},{z}", clock(ms)),
    |ms, x, y, z| format!("{} -> {x}\t{y}\t{z}\r", clock(ms / 50 * 50)),
    |ms, x, y, z| format!("{} > {x} {y} {z}", clock(ms)),
    |ms, x, y, z| format!("[2024-03-01 {}] {x};{y};{z}", clock(ms)),
    |ms, x, y, z| format!("\x1b[0;32mI ({ms}) imu: {x}, {y}, {z}\x1b[0m"),
    |ms, x, y, z| format!("I ({ms}) imu: ax={x} ay={y} az={z}"),
    |ms, x, y, z| format!("[{},000] <inf> main: ax: {x}, ay: {y}, az: {z}", clock(ms)),
    |ms, x, y, z| format!("{} -> I ({ms}) imu: ({x}, {y}, {z})", clock(ms)),
    |_, x, y, z| format!("ax:{x},ay:{y},az:{z}"),
    |_, x, y, z| format!("X = {x} g\tY = {y} g\tZ = {z} g"),
    |_, x, y, z| format!("{{\"x\":{x},\"y\":{y},\"z\":{z}}}"),
    |_, x, y, z| format!("Accel: {x} {y} {z}"),
    |_, x, y, z| format!("({x}, {y}, {z})"),
    |_, x, y, z| format!("[{x} {y} {z}]"),
    |_, x, y, z| format!("<{x},{y},{z}>"),
    |_, x, y, z| format!("b'{x},{y},{z}\\r\\n'"),
    |_, x, y, z| format!("{x},{y},{z};"),
    |_, x, y, z| format!("\x02{x},{y},{z}\x03"),
    |_, x, y, z| format!("{x},{y},{z}\n"),
];

fn log(format: Format, shaken: bool) -> String {
    let line = |(row, [x, y, z]): (usize, &[String; 3])| format(20 * row, x, y, z) + "\n";
    samples(shaken, 120, 1).iter().enumerate().map(line).collect()
}

fn stripped_model(idle: &str, shake: &str) -> (Vec<u8>, serde_json::Value) {
    let scratch = Scratch::new();
    scratch.write("data/idle.txt", idle);
    scratch.write("data/shake.txt", shake);
    let report = scratch.json(&format!("{BUILD} --names ax,ay,az --strip -o m.bin"));
    (scratch.bytes("m.bin"), report["rows"].clone())
}

#[test]
fn every_wrapper_gives_the_clean_files_model() {
    let clean = stripped_model(&capture(false, 120, 1), &capture(true, 120, 1));
    for format in FORMATS {
        let [idle, shake] = [false, true].map(|shaken| log(format, shaken));
        assert_eq!(stripped_model(&idle, &shake), clean, "{}", format(0, "x", "y", "z"));
        let banner = "ets Jun  8 2016 00:22:57\nrst:0x1 (POWERON_RESET),boot:0x13\nStarting...\n";
        let found = stripped_model(&format!("{banner}{idle}"), &format!("{shake}Done.\n"));
        assert_eq!(found, clean, "with a banner: {}", format(0, "x", "y", "z"));
    }
}

#[test]
fn a_log_keeps_its_own_names() {
    let rows = |format: Format| log(format, true);
    for (text, names) in [
        (rows(FORMATS[6]), ["ax", "ay", "az"]),
        (format!("14:01:59.000 -> p,q,r\n{}", rows(FORMATS[0])), ["p", "q", "r"]),
        (format!("IMU ready\np,q,r\nCalibrating...\n{}", rows(FORMATS[16])), ["p", "q", "r"]),
        (
            format!("X [mg] Y [mg] Z [mg]\n{}", rows(|_, x, y, z| format!("{x}\t{y}\t{z}"))),
            ["X [mg]", "Y [mg]", "Z [mg]"],
        ),
    ] {
        assert_eq!(
            Scratch::with(text).build("--label-from-filename --folds 0")["features"],
            json!(names)
        );
    }
}

/// A clean folder, but for these bytes after line 41 of `shake.csv`.
fn with_stray(stray: &[u8]) -> Scratch {
    let scratch = Scratch::new();
    let shake = capture(true, 120, 2);
    let (top, bottom) = shake.split_at(shake.match_indices('\n').nth(40).unwrap().0 + 1);
    scratch.write("data/idle.csv", capture(false, 120, 1));
    scratch.write("data/shake.csv", [top.as_bytes(), stray, b"\n", bottom.as_bytes()].concat());
    scratch
}

#[test]
fn a_stray_line_is_counted_and_no_window_spans_it() {
    for stray in [
        &b"0.51,1.20-0.33"[..],
        b"0.51,1.20,0.33-0.12,0.40,1.01",
        b"0.51,1.2.3,0.33",
        b"0.51,1.20,0.3Booting...",
        b"battery low",
        b"one,two,three",
        b"Offsets: 120,-33,871",
        b"\0\xfe\"\x12",
    ] {
        let scratch = with_stray(stray);
        assert_has(
            &scratch.ok(&format!("{BUILD} -o m.bin")),
            &["left out 1 line", "shake.csv (line 42)"],
        );
        let answers = scratch.ok("predict m.bin data/shake.csv");
        assert_has(&answers, &["shake,25,40\nshake,42,57\n"]);
        scratch.refuses(&format!("{BUILD} --strict"), &["shake.csv", "line 42", "--strict"]);
    }
}

#[test]
fn answers_stay_in_line_with_the_input() {
    let scratch = with_stray(b"0.51,1.");
    scratch.ok("build data -o m.bin");
    let answers = scratch.ok("predict m.bin data/shake.csv");
    let empty: Vec<_> = (1..).zip(answers.lines()).filter(|(_, line)| *line == "\"\"").collect();
    assert_eq!((answers.lines().count(), empty), (122, vec![(42, "\"\"")]));
    let objects = scratch.ok("predict m.bin data/shake.csv --json");
    assert_eq!(objects.lines().nth(40), Some(r#"{"prediction":null}"#));
    assert_has(objects.lines().next().unwrap(), &["\"remarks\"", "line 42"]);
}

#[test]
fn a_long_reboot_is_no_obstacle_but_many_torn_lines_are() {
    let reboot =
        "load:0x3fff0030,len:1344\nI (31) boot: chip revision: 3\n".repeat(20) + "ax,ay,az";
    assert_has(
        &with_stray(reboot.as_bytes()).remarks(BUILD),
        &["left out 40 lines", "lines 42-81"],
    );
    let other_firmware = "0.1,0.2\n".repeat(30);
    with_stray(other_firmware.trim_end().as_bytes())
        .refuses(BUILD, &["30 lines", "line 42 has 2", "line 46 has 2"]);
}

#[test]
fn a_table_with_text_inputs_loses_no_line() {
    let scratch = Scratch::with(table("colour,x,y", 200, |row| match row {
        50 | 90 => "red,1.5".to_owned(),
        _ => format!("{},{}.5,{}", ["red", "blue"][row % 2], row % 7, row % 3),
    }));
    scratch.refuses("build data.csv", &["line 52 has 2 cells", "line 92 has 2 cells"]);
}

#[test]
fn a_last_line_that_was_cut_short_invents_no_class() {
    for [first, second, cut] in [["idle", "shake", "sha"], ["20", "12", "1"]] {
        let rows = table("x,y", 60, |row| {
            format!("{}.5,{}", row * 7 % 41, if row < 30 { first } else { second })
        });
        let report = Scratch::with(format!("{rows}3.5,{cut}")).build("");
        assert_eq!((report["classes"].as_array().unwrap().len(), &report["rows"]), (2, &json!(60)));
    }
}

#[test]
fn a_reboot_in_the_middle_of_a_label_invents_no_class() {
    let rows = |label| table("x,y", 30, |row| format!("{}.5,{label}", row * 7 % 41));
    for torn in ["wa", "waets Jun  8 2016 00:22:57"] {
        let log = format!("{}3.5,{torn}\n{}", rows("walk"), rows("idle"));
        assert_eq!(Scratch::with(log).build("")["classes"], json!(["idle", "walk"]));
    }
}

#[test]
fn a_longer_run_of_blank_lines_still_ends_a_recording() {
    let lines = log(FORMATS[18], true);
    let scratch = Scratch::with(format!("{lines}\n{lines}"));
    assert_eq!(scratch.build("--label-from-filename --window 100 --hop 20")["rows"], 4);
}
