//! Tables as people really have them.

use serde_json::json;

use crate::support::{IRIS, IRIS_NAMES, PLAIN, Scratch, assert_has, mixed, table};

/// The ways that a comma-separated table with a header gets saved, each with its name.
pub fn variants(clean: &str) -> Vec<(&'static str, Vec<u8>)> {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(clean.as_bytes());
    let rows: Vec<Vec<String>> =
        reader.records().map(|row| row.unwrap().iter().map(str::to_owned).collect()).collect();
    let write = |separator: &str, change: &dyn Fn(usize, &str) -> String| {
        let cell = |row, cell: &String| match change(row, cell) {
            text if text.contains(separator.trim_end_matches("  "))
                || cell.contains('"')
                || text.is_empty() && separator.trim().is_empty() && separator != "\t" =>
            {
                format!("\"{}\"", text.replace('"', "\"\""))
            }
            text => text,
        };
        rows.iter()
            .enumerate()
            .map(|(row, cells)| {
                cells.iter().map(|text| cell(row, text)).collect::<Vec<_>>().join(separator) + "\n"
            })
            .collect::<String>()
    };
    let same = |_, cell: &str| cell.to_owned();
    let is_number = |cell: &str| cell.parse::<f64>().is_ok();
    let comma =
        |_, cell: &str| if is_number(cell) { cell.replace('.', ",") } else { cell.to_owned() };
    let grouped = |mark: &str, cell: &str| match cell.parse::<u32>() {
        Ok(number @ 1000..=999_999) => format!("{}{mark}{:03}", number / 1000, number % 1000),
        _ => cell.to_owned(),
    };
    let (header, body) = clean.split_once('\n').unwrap();
    let (top, bottom) = body.split_at(body.match_indices('\n').nth(5).unwrap().0 + 1);
    let padding = ",".repeat(rows[0].len() - 1);
    let quoted = |cells: &Vec<String>, separator| {
        cells
            .iter()
            .map(|cell| format!("\"{}\"", cell.replace('"', "\"\"")))
            .collect::<Vec<_>>()
            .join(separator)
            + "\n"
    };
    let texts = [
        ("semicolons", write(";", &same)),
        ("tabs", write("\t", &same)),
        ("pipes", write("|", &same)),
        ("runs of spaces", write("   ", &same)),
        ("decimal commas", write(";", &comma)),
        ("quoted decimal commas", write(",", &comma)),
        ("thousands", write(",", &|_, cell| grouped(",", cell))),
        ("thousands with points", write(";", &|row, cell| grouped(".", &comma(row, cell)))),
        ("quotes", rows.iter().map(|cells| quoted(cells, ",")).collect()),
        ("padded quotes", rows.iter().map(|cells| quoted(cells, " , ")).collect()),
        ("padding", write(",", &|_, cell| format!("  {cell}\u{a0}"))),
        ("CRLF", clean.replace('\n', "\r\n")),
        ("CR CR LF", clean.replace('\n', "\r\r\n")),
        ("CR", clean.replace('\n', "\r")),
        ("no final newline", clean.trim_end().to_owned()),
        ("empty rows", format!("\n{header}\n\n{top}{padding}\n \n{bottom}\n{padding}\n")),
        ("trailing separators", clean.replace('\n', ",\n")),
        ("trailing separators on rows", format!("{header}\n{}", body.replace('\n', ",\n"))),
        (
            "comments",
            format!(
                "# made by \"a logger, v2\n{header}\n{top}# paused, then resumed\n//off\n{bottom}"
            ),
        ),
        ("a title", format!("Measurements, spring 2024\n\n{clean}")),
        ("a padded title", format!("Measurements{padding}\n{padding}\n{clean}")),
        ("a sep line", format!("sep=;\n{}", write(";", &same))),
        ("a commented header", format!("# {clean}")),
        ("joined logs", format!("Log\n{header}\n{top}Log\n{header}\n{bottom}")),
        (
            "other missing words",
            write(",", &|row, cell| {
                if matches!(cell, "" | "NA") {
                    ["?", "n/a", "NULL", "nan"][row % 4].to_owned()
                } else {
                    cell.to_owned()
                }
            }),
        ),
        (
            "letter case",
            write(",", &|row, cell| {
                if row % 7 == 6 && cell.len() > 2 { cell.to_uppercase() } else { cell.to_owned() }
            }),
        ),
        (
            "whole numbers as floats",
            write(",", &|row, cell| {
                if row % 2 == 1 && cell.parse::<i32>().is_ok() {
                    format!("{cell}.0")
                } else {
                    cell.to_owned()
                }
            }),
        ),
        ("a closing total", format!("{clean}\nTotal,7{}\n", &padding[1..])),
        ("a byte-order mark", format!("\u{feff}{clean}")),
    ];
    let units = || std::iter::once(0xfeff).chain(clean.encode_utf16());
    let wide = [
        ("UTF-16LE", units().flat_map(u16::to_le_bytes).collect()),
        ("UTF-16BE", units().flat_map(u16::to_be_bytes).collect()),
    ];
    texts.into_iter().map(|(name, text)| (name, text.into_bytes())).chain(wide).collect()
}

pub fn assert_variants_agree(clean: &str, flags: &str) {
    let scratch = Scratch::with(clean);
    scratch.build(&format!("--folds 0 {flags}"));
    let expected = scratch.bytes("m.bin");
    for (name, bytes) in variants(clean) {
        scratch.write("data.csv", bytes);
        let output = scratch.run(&format!("build data.csv -o v.bin --folds 0 {flags}"));
        assert!(
            output.status.success() && scratch.bytes("v.bin") == expected,
            "{name}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}

#[test]
fn every_way_of_saving_gives_the_same_model() {
    assert_variants_agree(&format!("{IRIS_NAMES}\n{IRIS}"), "");
    assert_variants_agree(&mixed(200, 3, false, 1), "");
    assert_variants_agree(
        &table("颜色,the size,kind", 30, |row| {
            format!(
                "{},{},{}",
                ["红", "绿", "\"sky, blue\""][row % 3],
                ["small", "big"][row / 3 % 2],
                ["是", "否"][row % 3 / 2]
            )
        }),
        "",
    );
}

fn columns(text: &str, flags: &str) -> (u64, serde_json::Value) {
    let report = Scratch::with(text).build(flags);
    (report["rows"].as_u64().unwrap(), report["features"].clone())
}

#[test]
fn a_header_is_told_from_a_row() {
    let words = "low,red,yes\nlow,blue,no\nhigh,red,no\nhigh,blue,yes\nlow,red,yes\n";
    assert_eq!(columns(words, ""), (5, json!(["column_1", "column_2"])));
    assert_eq!(columns(&format!("price,colour,buy\n{words}"), ""), (5, json!(["price", "colour"])));
    assert_eq!(columns(&words[..words.len() - 12], "--header"), (3, json!(["low", "red"])));
    assert_eq!(columns(IRIS, ""), (150, json!(["column_1", "column_2", "column_3", "column_4"])));
    assert_eq!(columns(&format!("0,1,2,3,4\n{IRIS}"), ""), (150, json!(["0", "1", "2", "3"])));
    assert_eq!(
        columns(&format!("400,410,420,430,kind\n{IRIS}"), ""),
        (150, json!(["400", "410", "420", "430"]))
    );
    assert_eq!(
        columns(&format!("a,a,,A,y\n{IRIS}"), ""),
        (150, json!(["a", "a_2", "column_3", "A"]))
    );
    assert_eq!(columns(&format!("1 2 3\n4,5\n{IRIS}"), "--skip 2").0, 150);
}

#[test]
fn a_header_one_name_short_is_rs_only_with_row_names() {
    let named = table("\"a\",\"b\",\"y\"", 20, |row| {
        format!("\"{}\",{}.5,{},{}", row + 1, row % 5, row % 3, row % 2)
    });
    for text in [named.clone(), named.replace('\n', ",\n"), format!("A title\n{named}")] {
        assert_eq!(columns(&text, ""), (20, json!(["a", "b"])));
    }
    Scratch::with(format!("a,b,c,y\n{IRIS}"))
        .refuses("build data.csv", &["line 1 has 4 names", "--names"]);
}

#[test]
fn what_can_be_read_two_ways_names_the_flag_that_settles_it() {
    let scratch = Scratch::with("x;y\n1,250;a\n2,500;b\n17;a\n");
    scratch.refuses("build data.csv", &["line 2", "`1,250`", "--decimal"]);
    for (mark, range) in [("comma", json!([1.25, 17.0])), ("point", json!([17.0, 2500.0]))] {
        assert_eq!(
            scratch.json(&format!("profile data.csv --decimal {mark}"))["columns"][0]["range"],
            range
        );
    }
    Scratch::with("ann,cat\nbob,dog\n").refuses("build data.csv", &["--header or --no-header"]);
}

#[test]
fn a_stray_cell_among_numbers_is_shown_with_the_ways_out() {
    for stray in ["12O", "#DIV/0!", "5 kg"] {
        for rows in [6, 200] {
            let scratch = Scratch::with(table("mass,y", rows, |row| {
                format!(
                    "{},{}",
                    if row == 3 { stray.to_owned() } else { format!("{}.5", row % 40) },
                    row % 2
                )
            }));
            scratch.refuses(
                "build data.csv",
                &["`mass`", "line 5", stray, "--missing", "--categorical"],
            );
            assert_eq!(scratch.shell(&format!("trainer build data.csv --missing '{stray}' --json | grep -c '\"categories\": {{}}'")), "1\n");
        }
    }
    let doors = Scratch::with(table("doors,y", 40, |row| {
        format!("{},{}", ["2", "3", "4", "5more"][row % 4], row % 2)
    }));
    assert_eq!(doors.build("")["categories"]["doors"], json!(["2", "3", "4", "5more"]));
}

#[test]
fn a_sign_on_every_cell_is_read_past() {
    let scratch = Scratch::with(table("price,share,y", 30, |row| {
        format!("\"$1,{:03}.50\",{}%,{}", row % 9, row % 7, row % 2)
    }));
    let report = scratch.json("profile data.csv");
    assert_eq!(
        [&report["columns"][0]["range"], &report["columns"][1]["range"]],
        [&json!([1000.5, 1008.5]), &json!([0.0, 6.0])]
    );
}

#[test]
fn none_and_na_are_not_lost_without_a_word() {
    let scratch = Scratch::with(table("region,fault", 12, |row| {
        format!("{},{}", ["EU", "NA"][row % 2], ["None", "leak"][row % 2])
    }));
    assert_eq!(scratch.build("")["classes"], json!(["leak", "None"]));
    assert_has(
        &scratch.stderr("build data.csv", 0),
        &["`NA` (6 cells) is taken as missing", "--missing"],
    );
    assert_eq!(scratch.build("--missing ?")["categories"]["region"], json!(["EU", "NA"]));
    assert_eq!(
        Scratch::with("x,y\n-999,a\n1,b\n2,b\n").json("profile data.csv --missing -999")["columns"]
            [0]["range"],
        json!([1.0, 2.0])
    );
}

#[test]
fn spellings_are_one_label_unless_both_are_in_use() {
    let classes = |labels: &[&str]| {
        Scratch::with(table("x,y", 4 * labels.len(), |row| {
            format!("{}.5,{}", row % 3, labels[row % labels.len()])
        }))
        .build("")["classes"]
            .clone()
    };
    assert_eq!(
        classes(&["Café", "Cafe\u{301}", " CAFÉ", "tea", "tea", "Tea."]),
        json!(["Café", "tea"])
    );
    assert_eq!(classes(&["a", "A", "b", "B"]), json!(["A", "a", "B", "b"]));
    assert_eq!(classes(&["y", "Y", "Y", "n", "N", "N"]), json!(["N", "Y"]));
    assert_eq!(classes(&["1", "1.0", "+1", "-1"]), json!(["-1", "1"]));
}

#[test]
fn another_encoding_is_named_by_a_flag() {
    let scratch = Scratch::with(b"x,y\n1,a\n2,\xca\xc7\n");
    scratch.refuses("build data.csv", &["data.csv", "line 3", "--encoding"]);
    assert_eq!(scratch.build("--encoding gbk")["classes"], json!(["a", "是"]));
}

#[test]
fn arff_is_read_by_its_declarations() {
    let head = "% a note\r\n@RELATION r\r\n@attribute 'the grade' {1, 2}\r\n@attribute x real\r\n@attribute class {'it\\'s', 'b, c'}\r\n@data\r\n";
    let report =
        Scratch::with(format!("{head}1, 0.5, 'it\\'s'\r\n% more\r\n2,?,'b, c'\r\n")).build("");
    assert_eq!(
        [&report["categories"], &report["classes"]],
        [&json!({"the grade": ["1", "2"]}), &json!(["b, c", "it's"])]
    );
    Scratch::with(format!("{head}{{0 1}}\n")).refuses("build data.csv", &["sparse ARFF", "line 7"]);
}

#[test]
fn several_files_and_standard_input_make_one_table() {
    let scratch = Scratch::new();
    scratch.write("fruit_apple.csv", "r,g\n9,1\n8,2\n");
    scratch.write("fruit_avocado.csv", "G;R\n9;1\n8;2\n");
    let report = scratch.json(&format!(
        "build fruit_apple.csv fruit_avocado.csv --label-from-filename -o m.bin {PLAIN}"
    ));
    assert_eq!(report["classes"], json!(["apple", "avocado"]));
    assert_eq!(scratch.json("eval m.bin fruit_avocado.csv --label-from-filename")["score"], 1.0);
    assert_eq!(scratch.shell("echo 1,9 | trainer predict m.bin -"), "prediction\navocado\n");
    scratch.write("other.csv", "r,blue\n1,2\n");
    scratch.refuses("build fruit_apple.csv other.csv", &["other.csv", "`blue`"]);
}

#[test]
fn a_broken_table_gets_one_clear_error() {
    for (text, parts) in [
        ("", &["empty"][..]),
        ("a,b,y\n", &["no rows"]),
        ("a,b,y\n1,2,p\n3,4\n5,6,q\n", &["line 3 has 2 cells"]),
        ("a,b,y\n1,2,p\n3,4,q,9\n5,6,q\n", &["line 3 has 4 cells"]),
        ("1,2\n3,4,p\n5,6,q\n7,8,q\n", &["line 1", "--skip 1"]),
        ("a,b,y\n1,2,p\n3,\"4,q\n5,6,q\n", &["line 3, column 2", "quote"]),
        ("y\n1\n2\n", &["no column to learn from"]),
        ("{\"a\": 1}\n", &["JSON"]),
        ("+1 1:0.5 3:1\n-1 2:0.5 3:1\n", &["LIBSVM"]),
    ] {
        Scratch::with(text).refuses("build data.csv", &[&["data.csv"], parts].concat());
    }
    Scratch::new().refuses("build absent.csv", &["absent.csv"]);
    Scratch::iris().refuses("build data.csv --target kind", &["no column `kind`", "`species`"]);
}
