//! Files in physical units, for firmware that has raw counts.

use serde_json::json;

use crate::import::{LIGHTGBM, XGBOOST};
use crate::support::{PLAIN, Random, Scratch, assert_has, table};

/// The same readings as counts, or over these scales.
fn readings(scales: [f64; 2]) -> String {
    let mut random = Random::new(1);
    table("ax,gx,state", 400, |row| {
        let class = row / 50 % 2;
        let [ax, gx] =
            scales.map(|scale| (4000.0 * (class as f64 + random.signed())).round() / scale);
        format!("{ax:.6},{gx:.6},k{class}")
    })
}

#[test]
fn a_scaled_file_gives_the_model_of_its_counts() {
    for (scales, flag) in [
        ([16384.0; 2], "16384"),
        ([16384.0, 131.0], "ax=16384,gx=131"),
        ([16384.0, 131.0], "16384,GX=131"),
    ] {
        for flags in ["", "--window 8"] {
            let scratch = Scratch::with(readings(scales));
            scratch.write("counts.csv", readings([1.0; 2]));
            let flags = format!("--input i16 --folds 0 {flags}");
            scratch.ok(&format!("build counts.csv {flags} --strip -o counts.bin"));
            assert_eq!(scratch.build(&format!("{flags} --scale {flag}"))["scales"], json!(scales));
            scratch.ok("export m.bin --strip -o stripped.bin");
            assert_eq!(scratch.bytes("stripped.bin"), scratch.bytes("counts.bin"));
            // The model remembers the scale, which a file of counts then has to undo.
            let answers = scratch.ok("predict m.bin data.csv");
            assert_eq!(answers, scratch.ok("predict m.bin counts.csv --scale 1"));
            scratch.refuses("predict m.bin counts.csv", &["line 2", "--scale 1"]);
        }
    }
}

#[test]
fn full_scale_is_the_last_count_and_a_marker_is_not_scaled() {
    let scratch =
        Scratch::with("g,y\n2.0,high\n-2.0,low\n-999,none\n1.9,high\n-999,none\n-1.9,low\n");
    let report = scratch.build(&format!("{PLAIN} --input i16 --scale 16384 --missing -999"));
    assert_eq!(report["ranges"]["g"], json!([-32768.0, 32767.0]));
    assert_eq!(scratch.predict("g\n-999\n1.95\n"), ["none", "high"]);
    assert_has(&scratch.ok("show m.bin"), &["firmware passes g times 16384"]);
}

#[test]
fn a_scale_that_cannot_work_says_why() {
    let scratch = Scratch::with(readings([16384.0; 2]));
    let build = "build data.csv --input i16";
    scratch.refuses(build, &["line 2", "--scale"]);
    scratch.refuses(&format!("{build} --scale ax=16384"), &["`gx`", "--scale"]);
    scratch.refuses(&format!("{build} --scale 1e6"), &["smaller --scale"]);
    scratch.refuses(&format!("{build} --scale state=2"), &["`state`", "not a numeric input"]);
    scratch.refuses(&format!("{build} --scale az=2"), &["`az`", "`ax`"]);
    assert_has(&scratch.stderr(&format!("{build} --scale 0"), 2), &["above 0"]);
    assert_has(&scratch.stderr(&format!("{build} --scale 16384,131"), 2), &["two factors"]);
}

#[test]
fn an_imported_model_sends_each_count_where_the_library_sends_its_value() {
    let below_zero = LIGHTGBM.replace("threshold=0.1", "threshold=-0.1");
    for file in [XGBOOST, LIGHTGBM, &below_zero] {
        let scratch = Scratch::new();
        scratch.write("source", file);
        for (input, counts) in [("i16", -300..300), ("u8", 0..256), ("f32", -300..300)] {
            let counts = Vec::from_iter(counts);
            let values =
                table("x", counts.len(), |row| (f64::from(counts[row]) / 200.0).to_string());
            scratch.ok("import source -o m.bin");
            let answers = scratch.predict(&values);
            let report =
                scratch.json(&format!("import source --input {input} --scale x=200 -o m.bin"));
            assert_eq!(report["input"], input);
            assert_eq!(scratch.predict(&values), answers, "{input}");
        }
    }
}
