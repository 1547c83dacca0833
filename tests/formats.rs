//! Formats other than delimited text, and numbers that are not written plainly.

use std::io::Write;

use serde_json::json;

use crate::support::{Random, Scratch, assert_has, mixed, table};

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

pub fn wav(size: f64, rate: u32, bits: u16) -> Vec<u8> {
    let spec = hound::WavSpec {
        channels: 2,
        sample_rate: rate,
        bits_per_sample: bits,
        sample_format: hound::SampleFormat::Int,
    };
    let mut bytes = std::io::Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut bytes, spec).unwrap();
    let mut random = Random::new(1);
    for _ in 0..128 {
        writer.write_sample(7).and(writer.write_sample((size * random.signed()) as i32)).unwrap();
    }
    writer.finalize().unwrap();
    bytes.into_inner()
}

#[test]
fn gzip_gives_the_same_model_and_says_when_it_is_cut_short() {
    let text = mixed(300, 3, false, 1);
    let scratch = Scratch::with(&text);
    scratch.build("");
    let (top, bottom) = text.as_bytes().split_at(1000);
    let packed = [gzip(top), gzip(bottom)].concat();
    scratch.write("d.csv.gz", &packed);
    scratch.ok("build d.csv.gz -o same.bin");
    assert!(scratch.bytes("m.bin") == scratch.bytes("same.bin"));
    scratch.write("d.csv.gz", &packed[..packed.len() - 20]);
    scratch.refuses("build d.csv.gz", &["d.csv.gz", "gzip file is damaged"]);
}

#[test]
fn a_wav_file_is_a_recording_with_a_channel_for_each_track() {
    let scratch = Scratch::new();
    scratch.write("quiet.wav", wav(50.0, 8000, 16));
    scratch.write("loud.wav.gz", gzip(&wav(30_000.0, 8000, 16)));
    let report = scratch.json("build quiet.wav loud.wav.gz --window 32 --input i16 -o m.bin");
    assert_eq!([&report["classes"], &report["rows"]], [&json!(["loud", "quiet"]), &json!(14)]);
    assert_eq!(
        [&report["window"]["rate_hz"], &report["ranges"]["column_1"]],
        [&json!(8000.0), &json!([7.0, 7.0])]
    );
    assert_has(&scratch.remarks("build quiet.wav loud.wav.gz"), &["--window"]);
    scratch.write("fast.wav", wav(50.0, 16_000, 16));
    scratch.refuses("build quiet.wav fast.wav --window 32", &["8000 Hz", "fast.wav at 16000 Hz"]);
    scratch.write("deep.wav", wav(50.0, 8000, 24));
    scratch.refuses("build quiet.wav deep.wav --window 32", &["24-bit WAV", "16-bit WAV"]);
}

pub fn edge_impulse(values: &str) -> String {
    let sensors = r#"[{"name": "accX", "units": "m/s2"}, {"name": "accY"}]"#;
    format!(
        r#"{{"protected": {{}}, "payload": {{"interval_ms": 16, "sensors": {sensors}, "values": [{values}]}}}}"#
    )
}

#[test]
fn edge_impulse_json_gives_its_sensors_and_its_rate() {
    let scratch = Scratch::new();
    scratch.write("data/idle.3re1ig86.json", edge_impulse(&["[0.5, null], [0, 1]"; 8].join(",")));
    scratch.write("data/wave.3rei99tg.json", edge_impulse(&["[9, 1], [-9, 2]"; 8].join(",")));
    let report = scratch.json("build data --window 4");
    assert_eq!(
        [&report["features"], &report["classes"]],
        [&json!(["accX", "accY"]), &json!(["idle", "wave"])]
    );
    assert_eq!(report["window"]["rate_hz"], 62.5);
    scratch.write("data/wave.2.json", edge_impulse("[1, 2], [3]"));
    scratch.refuses("build data --window 4", &["wave.2.json", "sample 2 has 1 value"]);
}

pub const SERIES: &str =
    "# A note\n@problemName p\n@classLabel true 1 2\n@data\n1,2,3,4:5,?,7,8:1\n9,8,7:6,5,4:2\n";

#[test]
fn each_series_of_a_ts_file_is_a_recording() {
    let scratch = Scratch::with(SERIES);
    let report = scratch.build("--window 3 --hop 1 --prune none");
    assert_eq!(report["ranges"], json!({"channel_1": [1.0, 9.0], "channel_2": [4.0, 8.0]}));
    assert_eq!(scratch.predict(SERIES), ["1,1,3", "1,2,4", "2,5,7"]);
    let stamped = "@problemName p\n@timeStamps true\n@targetLabel true\n@data\n(00:00:01,1),(00:00:02,2):0.5\n";
    assert_eq!(
        Scratch::with(stamped).build("--window 2")["ranges"],
        json!({"channel_1": [1.0, 2.0]})
    );
    Scratch::with(format!("{SERIES}1,2:1\n")).refuses("build data.csv", &["line 7 has 1 channel"]);
}

#[test]
fn arff_is_read_as_weka_reads_it() {
    let head = "@relation r\n@attribute 'driver\\'s seat' {NA,\nEU} % where\n@attribute x real\n@attribute class {null,'a b'}\n@data\n";
    let rows =
        "NA,1,null % checked\nEU\t2\t'a b'\nEU 3 'a b',{5}\nEU, 3, a b\n? , 4 , null {0.5}\n";
    let scratch = Scratch::with(format!("{head}{rows}"));
    let report = scratch.build("");
    assert_eq!(report["categories"], json!({"driver's seat": ["EU", "NA"]}));
    assert_eq!([&report["classes"], &report["rows"]], [&json!(["a b", "null"]), &json!(5)]);
    assert_has(&scratch.remarks("build data.csv"), &["weights to 2 rows"]);
}

#[test]
fn units_brackets_and_levels_are_numbers() {
    let line = |row: usize| {
        let change = if row.is_multiple_of(3) { "(0.009)" } else { "0.5" };
        let level = if row == 5 { "ovf" } else { ["1.5", "2.5"][row % 2] };
        format!(
            "{}°C,{} kg,{change},{level},{},{}",
            20 + row % 5,
            row % 3,
            row.is_multiple_of(4),
            ["a", "b"][row / 20]
        )
    };
    let scratch = Scratch::with(table("temp,mass,change,level,door,y\n°C,kg,%,m/s2,,", 40, line));
    let ranges = json!({"temp": [20.0, 24.0], "mass": [0.0, 2.0], "change": [-0.009, 0.5], "level": [1.5, 2.5], "door": [0.0, 1.0]});
    assert_eq!(scratch.build("--window 4")["ranges"], ranges);
    assert_eq!(scratch.json("eval m.bin data.csv")["rows"], 19);
}

#[test]
fn a_date_keeps_its_zone_and_must_be_in_the_calendar() {
    let dates = |last: &str| {
        Scratch::with(format!(
            "when,y\n1970-01-02T01:00+01:00,a\n1970-01-02 00:00 -0100,b\n{last},b\n"
        ))
    };
    let flags = "--features when --input i32";
    assert_eq!(dates("1970-01-02").build(flags)["ranges"]["when"], json!([86_400.0, 90_000.0]));
    dates("2024-02-31")
        .refuses(&format!("build data.csv {flags}"), &["line 4", "`2024-02-31` is no date"]);
}
