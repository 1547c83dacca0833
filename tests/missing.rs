//! A number that means "missing" does so on the device too.

use infer::{Error, Model, Prediction, Stream};

use crate::support::{PLAIN, Scratch, assert_has, table};

/// Low readings are `a` and high ones `b`. With no reading, the class is `gap`.
fn readings(marker: &str, gap: &str) -> Scratch {
    Scratch::with(table("x,y", 60, |row| match row % 3 {
        0 => format!("{},a", row / 3 + 1),
        1 => format!("{},b", row / 3 + 100),
        _ => format!("{},{gap}", if row % 2 == 0 { marker } else { "" }),
    }))
}

#[test]
fn every_input_type_takes_the_marker_as_missing_with_no_flag_and_no_names() {
    for (input, marker) in [("f32", "-999"), ("u8", "0"), ("i16", "-32768"), ("i32", "-2147483648")]
    {
        for (gap, class) in [("b", 1), ("c", 2)] {
            let scratch = readings(marker, gap);
            scratch.build(&format!("{PLAIN} --input {input} --missing {marker}"));
            assert_eq!(scratch.fit(), 1.0);
            assert_eq!(scratch.predict(&format!("x\n{marker}\n5\n110\n")), [gap, "a", "b"]);
            assert_has(&scratch.ok("predict m.bin rows.csv --explain"), &["x is missing"]);
            scratch.ok("export m.bin --strip -o s.bin");
            assert_has(&scratch.ok("predict s.bin rows.csv"), &[&format!("\n{class}\n0\n1\n")]);

            let bytes = scratch.bytes("s.bin");
            let model = Model::from_bytes(&bytes).unwrap();
            let answer = match input {
                "f32" => model.predict(&[-999.0f32]),
                "u8" => model.predict(&[0u8]),
                "i16" => model.predict(&[i16::MIN]),
                _ => model.predict(&[i32::MIN]),
            };
            assert_eq!(answer, Ok(Prediction::Class(class)), "{input}");
        }
    }
}

#[test]
fn words_are_remembered_too_and_only_a_marker_changes_the_version_and_the_fingerprint() {
    let scratch = readings("ERR", "c");
    let words = scratch.build(&format!("{PLAIN} --missing ERR"));
    assert_eq!(scratch.predict("x\nERR\n5\n"), ["c", "a"]);
    assert_eq!(scratch.bytes("m.bin")[3], 1);
    assert_has(
        &scratch.remarks("eval m.bin data.csv --missing -1"),
        &["takes -1 as a measurement"],
    );
    let number = scratch.build(&format!("{PLAIN} --missing ERR,-1"));
    assert_eq!(scratch.bytes("m.bin")[3], 2);
    assert_ne!(words["fingerprint"], number["fingerprint"]);
}

#[test]
fn a_gap_among_integers_needs_a_marker_that_the_type_can_hold() {
    let scratch = readings("-999", "c");
    scratch.refuses("build data.csv --input u8 --missing -999", &["line 4", "--missing '255'"]);
    assert_eq!(scratch.score("--input u8 --missing -999,255"), 1.0);
}

#[test]
fn in_a_stream_the_marker_repeats_the_last_sample() {
    let scratch =
        Scratch::with(table("x,y", 80, |row| format!("{},{}", row / 40 * 50 + row % 2, row / 40)));
    scratch.build("--window 2 --hop 1 --input i16 --missing -999 --split-at-labels --prune none");
    assert_eq!(scratch.predict("x\n-999\n50\n-999\n-999\n"), ["1,2,3", "1,3,4"]);
    let bytes = scratch.bytes("m.bin");
    let model = Model::from_bytes(&bytes).unwrap();
    let mut stream = Stream::<i16, 1, 2>::new();
    let one = Some(Prediction::Class(1));
    assert_eq!(
        [-999, 50, -999, -999].map(|x| stream.push(&model, [x]).unwrap()),
        [None, None, one, one]
    );
}

#[test]
fn the_section_is_pinned_and_an_unknown_one_is_refused_by_its_number() {
    let scratch = readings("-2", "c");
    scratch.build(&format!("{PLAIN} --input i16 --missing -2 --strip"));
    let mut bytes = scratch.bytes("m.bin");
    bytes.truncate(bytes.len() - 4);
    let (_, sections) = postcard::take_from_bytes::<infer::tools::File>(&bytes[4..]).unwrap();
    assert_eq!(sections, [1, 0, 4, 0xfe, 0xff, 0xff, 0xff]);
    let number = bytes.len() - 6;
    bytes[number] = 9;
    bytes.extend(infer::tools::checksum(&bytes).to_le_bytes());
    assert_eq!(Model::from_bytes(&bytes).err(), Some(Error::Section(9)));
}
