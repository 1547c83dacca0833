//! Rows that give each other away stay on one side of every split, whatever their columns are called.

use serde_json::json;

use crate::support::{Random, Scratch, assert_has, table};

/// Recordings of uneven length, each about a level of its own, with labels that are a coin's toss.
/// A row is its recording's number, then `x,y,label`.
fn recordings(count: usize, seed: u64) -> Vec<(usize, String)> {
    let mut random = Random::new(seed);
    let mut rows = Vec::new();
    for recording in 0..count {
        let levels = [random.signed(), random.signed()];
        let label = ["a", "b"][random.below(2)];
        for _ in 0..20 + random.below(30) {
            let [x, y] = levels.map(|level| level + 0.01 * random.signed());
            rows.push((recording, format!("{x:.4},{y:.4},{label}")));
        }
    }
    rows
}

fn plain(rows: &[(usize, String)]) -> Scratch {
    Scratch::with(table("x,y,label", rows.len(), |row| rows[row].1.clone()))
}

fn shuffle<T>(items: &mut [T]) {
    let mut random = Random::new(9);
    (1..items.len()).for_each(|last| items.swap(last, random.below(last + 1)));
}

#[test]
fn recordings_with_no_name_score_near_chance_in_any_order_of_classes() {
    let mut rows = recordings(60, 1);
    for _ in 0..2 {
        let scratch = plain(&rows);
        assert_has(&scratch.remarks("build data.csv"), &["much like its neighbours"]);
        assert!(scratch.score("--prune none") < 0.68);
        assert!(scratch.score("--prune none --split random") > 0.95);
        rows.sort_by_key(|row| row.1.ends_with('b'));
    }
}

#[test]
fn a_drifting_log_gives_no_value_away() {
    let mut random = Random::new(1);
    let mut values = [0.0; 4];
    let scratch = Scratch::with(table("a,b,c,y", 1500, |_| {
        values = values.map(|value| 0.995 * value + random.signed());
        values.map(|value| format!("{value:.3}")).join(",")
    }));
    let [honest, shuffled] = ["", "--split random"].map(|flags| scratch.score(flags));
    assert!(honest < 0.2 && shuffled > 0.5, "{honest} {shuffled}");
}

#[test]
fn codes_that_tell_recordings_apart_are_the_group_or_if_scattered_are_asked_about() {
    for prefix in ["", "k"] {
        let mut rows = recordings(60, 1);
        let with_codes = |rows: &[(usize, String)]| {
            let line = |row: usize| format!("{prefix}{},{}", rows[row].0, rows[row].1);
            Scratch::with(table("Gerät,x,y,label", rows.len(), line))
        };
        let report = with_codes(&rows).build("--prune none");
        assert_eq!(report["features"], json!(["x", "y"]));
        assert!(report["score"].as_f64().unwrap() < 0.68);
        shuffle(&mut rows);
        with_codes(&rows).refuses("build data.csv", &["--group Gerät", "--features Gerät,x,y"]);
    }
}

#[test]
fn noisy_recordings_are_found_too() {
    let mut random = Random::new(1);
    let mut own = ([0.0; 6], 0);
    let scratch = Scratch::with(table("a,b,c,d,e,f,label", 2000, |row| {
        if row % 50 == 0 {
            own = ([(); 6].map(|()| random.signed()), random.below(2));
        }
        let cells = own.0.map(|level| format!("{:.3}", level + 0.7 * random.signed()));
        format!("{},{}", cells.join(","), own.1)
    }));
    assert!(scratch.score("--prune none") < scratch.score("--prune none --split random") - 0.12);
}

#[test]
fn the_parts_of_a_rotated_log_are_one_recording() {
    let scratch = Scratch::new();
    for rows in recordings(40, 3).chunk_by(|a, b| a.0 == b.0) {
        for (part, rows) in rows.chunks(10).enumerate() {
            let text = table("x,y,label", rows.len(), |row| rows[row].1.clone());
            scratch.write(&format!("data/{:02}_{part}.csv", rows[0].0), text);
        }
    }
    assert!(scratch.json("build data --prune none")["score"].as_f64().unwrap() < 0.72);
}

#[test]
fn copies_of_a_row_stay_together_wherever_they_lie() {
    let mut random = Random::new(1);
    let line = |_| format!("{},{},{}", random.signed(), random.signed(), random.below(2));
    let originals: Vec<String> = (0..200).map(line).collect();
    let mut rows = [&originals[..]; 3].concat();
    shuffle(&mut rows);
    let scratch = Scratch::with(table("x,y,label", rows.len(), |row| rows[row].clone()));
    assert_has(&scratch.remarks("build data.csv"), &["400 repeated rows"]);
    assert!(scratch.score("--prune none") < 0.62);
    assert!(scratch.score("--prune none --split random") > 0.9);

    scratch.write("test.csv", table("x,y,label", 50, |row| rows[row].clone()));
    scratch.refuses("build data.csv --test test.csv", &["50 rows of --test are trained on"]);
    scratch.write(
        "data.csv",
        table("time_ms,x,y,label", 600, |row| format!("{},{}", 20 * row, rows[row])),
    );
    assert!(scratch.score("--prune none") < 0.62);
}

#[test]
fn an_oversampled_rare_class_is_copies_but_a_machine_that_is_off_is_not() {
    let mut random = Random::new(1);
    let mut rows = |count, class| {
        Vec::from_iter(
            (0..count).map(|_| format!("{},{},{class}", random.signed(), random.signed())),
        )
    };
    let rare = rows(20, "bad");
    let mut rows =
        [rows(1500, "ok"), [&rare[..]; 7].concat(), vec!["0,0,off".to_owned(); 300]].concat();
    shuffle(&mut rows);
    let scratch = Scratch::with(table("x,y,label", rows.len(), |row| rows[row].clone()));
    let classes = &scratch.build("--prune none")["class_scores"];
    assert!(
        classes[0]["recall"].as_f64().unwrap() < 0.3 && classes[1]["recall"] == 1.0,
        "{classes}"
    );
}

#[test]
fn sorted_tables_grids_and_rows_that_are_equal_by_chance_are_still_shuffled() {
    let mut random = Random::new(1);
    let by_class = table("x,y,label", 400, |row| {
        format!("{},{},{}", random.signed() + (row / 200) as f64, random.signed(), row / 200)
    });
    let curve =
        table("ohms,celsius", 300, |row| format!("{},{}", 100.5 + row as f64, (row as f64).sqrt()));
    let grid = table("a,b,c,y", 1000, |row| {
        format!(
            "{}.5,{}.5,{}.5,{}.25",
            row / 100,
            row / 10 % 10,
            row % 10,
            row / 100 * (row / 10 % 10)
        )
    });
    let switches = table("a,b,c,label", 600, |_| {
        let [a, b, c] = [4, 4, 3].map(|values| random.below(values));
        format!("{a},{b},{c},{}", (a + b + c) % 2)
    });
    for text in [by_class, curve, grid, switches] {
        let validation = Scratch::with(&text).build("")["validation"].clone();
        assert_eq!(validation, "5-fold cross-validation", "{}", &text[..30]);
    }
}

#[test]
fn a_table_that_is_sorted_by_a_category_is_shuffled_unless_its_rows_drift() {
    let validation = |drift: f64| {
        let mut random = Random::new(1);
        let text = table("kind,length,mass", 300, |row| {
            let (kind, size) = [("b", 3.0), ("c", 9.0), ("a", 6.0)][row / 100];
            let size = size + drift * (row as f64 / 40.0).sin();
            let [length, mass] = [0; 2].map(|_| size + 0.1 * random.signed());
            format!("{kind},{length:.3},{mass:.3}")
        });
        Scratch::with(text).build("")["validation"].to_string()
    };
    assert_eq!(validation(0.0), r#""5-fold cross-validation""#);
    assert_has(&validation(1.0), &["stretches of time"]);
}

#[test]
fn a_row_id_that_restarts_is_no_group_but_devices_that_take_turns_are() {
    let rows = recordings(40, 2);
    let mut id = 0;
    let restarts = Scratch::with(table("row_id,x,y,label", rows.len(), |row| {
        id = if row > 0 && rows[row - 1].0 == rows[row].0 { id + 1 } else { 1 };
        format!("{id},{}", rows[row].1)
    }));
    let report = restarts.build("--prune none");
    assert_eq!(report["left_out"], json!([{"name": "row_id", "reason": "row number"}]));
    assert!(report["score"].as_f64().unwrap() < 0.7);

    let of_device = |device| rows.iter().filter(move |row| row.0 == device);
    let in_turn = Scratch::with(table("device_id,x,y,label", 800, |row| {
        format!("{},{}", row % 40, of_device(row % 40).nth(row / 40).unwrap().1)
    }));
    assert_eq!(in_turn.build("")["validation"], "5-fold cross-validation by group");
}

/// A column's cell for each class.
type Code = fn(&str) -> &'static str;

/// A folder with a file for each recording, named after its class. `extra` adds a first column.
fn folder(extra: Option<(&str, Code)>) -> Scratch {
    let scratch = Scratch::new();
    for rows in recordings(40, 3).chunk_by(|a, b| a.0 == b.0) {
        let class = if rows[0].1.ends_with('a') { "idle" } else { "walk" };
        let [name, cell] = extra.map_or([""; 2].map(String::from), |(name, cell)| {
            [name, cell(class)].map(|it| format!("{it},"))
        });
        let line = |row: usize| format!("{cell}{}", rows[row].1.rsplit_once(',').unwrap().0);
        scratch.write(
            &format!("data/{class}_{}.csv", rows[0].0),
            table(&format!("{name}x,y"), rows.len(), line),
        );
    }
    scratch
}

#[test]
fn each_file_is_a_recording_and_so_is_its_copy() {
    let scratch = folder(None);
    for copied in [false, true] {
        for window in ["", "--window 8"] {
            let report = scratch.json(&format!("build data --prune none {window}"));
            assert_eq!(report["validation"], "5-fold cross-validation by group");
            assert!(report["score"].as_f64().unwrap() < 0.72, "{window} {copied}");
            assert_eq!(report["remarks"].to_string().contains("repeats"), copied);
        }
        scratch
            .shell("for file in data/*_?.csv data/*_??.csv; do cp $file ${file%.csv}000.csv; done");
    }
}

#[test]
fn a_column_that_only_repeats_the_files_class_is_no_input() {
    let codes: [Code; 2] = [
        |class| if class == "idle" { "3" } else { "7.5" },
        |class| if class == "idle" { "rest" } else { "move" },
    ];
    for code in codes {
        let scratch = folder(Some(("Zustand", code)));
        let report = scratch.json("build data");
        assert_eq!(report["left_out"], json!([{"name": "Zustand", "reason": "another label"}]));
        assert_eq!(scratch.json("build data --features Zustand")["score"], 1.0);
    }
}

#[test]
#[cfg(unix)]
fn the_same_file_twice_is_refused() {
    let scratch = plain(&recordings(10, 1));
    scratch.build("");
    scratch.shell("mkdir more; ln -s ../data.csv more/link.csv");
    for command in [
        "build data.csv data.csv",
        "build data.csv more",
        "build more --test ./data.csv",
        "eval m.bin data.csv data.csv",
    ] {
        scratch.refuses(command, &["is given twice"]);
    }
}
