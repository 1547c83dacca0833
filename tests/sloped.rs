//! Sloped leaves: what they learn, and how they are shown. The zoo takes them to every device.

use infer::tools::checksum;
use infer::{Model, Prediction};

use crate::support::{Random, Scratch, assert_has, figure, mixed, table};
use crate::zoo::{self, dense};

const SLOPED: &str = "--algorithm sloped --folds 0";

/// The dew point, by Magnus's formula.
fn dew_points(rows: usize, seed: u64) -> String {
    let mut random = Random::new(seed);
    table("celsius,humidity,dew", rows, |_| {
        let celsius = 20.0 + 30.0 * random.signed();
        let humidity = 55.0 + 45.0 * random.signed();
        let gamma = (humidity / 100.0).ln() + 17.62 * celsius / (243.12 + celsius);
        format!("{celsius:.3},{humidity:.3},{:.4}", 243.12 * gamma / (17.62 - gamma))
    })
}

#[test]
fn a_smooth_curve_has_a_tenth_of_the_error_of_trees() {
    let scratch = Scratch::with(dew_points(800, 1));
    scratch.write("test.csv", dew_points(500, 2));
    let build =
        |flags: &str| scratch.build(&format!("--test test.csv --budget 256 --strip {flags}"));
    let found = build("");
    assert_eq!(found["algorithm"], "sloped");
    assert!(figure(&found, "rmse") < 0.1 * figure(&build("--algorithm boost"), "rmse"), "{found}");
}

#[test]
fn a_straight_line_is_a_stump_or_two_in_any_units() {
    for (start, step, slope) in [(0.0, 0.5, 3.0), (101_000.0, 0.25, -2e4), (-3e-9, 1e-10, 1e3)] {
        let line = |row: usize| {
            let along = (row * 37 % 200) as f64 * step;
            format!("{:e},{:e}", start + along, slope * (along + 70.0 * step))
        };
        let scratch = Scratch::with(table("x,y", 200, line));
        let report = scratch.build(&format!("{SLOPED} --task regress --features x --budget 400"));
        assert!((1.0..=2.0).contains(&figure(&report, "stumps")), "{start}: {report}");
        assert!(figure(&scratch.json("eval m.bin data.csv"), "score") > 0.9999, "{start}");
    }
}

#[test]
fn categories_gaps_and_markers_are_learned_from() {
    // Whole numbers do not show the gaps, which leaves more that no model can know.
    for (whole, flags, least) in [(false, "", 0.9), (true, "--input i16 --missing 0", 0.85)] {
        let scratch = Scratch::with(mixed(500, 0, whole, 1));
        scratch.write("test.csv", mixed(500, 0, whole, 2));
        let flags = format!("--algorithm sloped --test test.csv --budget 160 --strip {flags}");
        assert!(scratch.score(&flags) > least, "{flags}");
    }
}

#[test]
fn under_a_limit_on_steps_rows_are_routed_to_a_few_stumps() {
    let scratch = Scratch::with(dew_points(800, 1));
    scratch.write("test.csv", dew_points(500, 2));
    let build =
        |flags| scratch.build(&format!("--test test.csv --budget 1k --max-steps 16 {flags}"));
    let trees = build("--algorithm cart");
    let routed = build("--algorithm sloped");
    assert!(figure(&routed, "max_steps") <= 16.0 && figure(&routed, "leaves") > 3.0, "{routed}");
    assert!(figure(&routed, "rmse") < 0.25 * figure(&trees, "rmse"), "{routed}");

    // The path is the tree's nodes, and then the stumps of one leaf.
    let bytes = scratch.bytes("m.bin");
    let model = Model::from_bytes(&bytes).unwrap();
    let stumps = model.tables().slope_header().unwrap().stumps();
    let nodes = model.tables().nodes();
    let path: Vec<_> = model.path(&[30.0f32, 40.0]).unwrap().collect();
    let (route, leaf) = path.split_at(path.len() - stumps);
    assert!(route.iter().all(|step| step.node < nodes && step.input.is_some()));
    assert_eq!((leaf[0].node - nodes) as usize % stumps, 0);
    assert!(leaf.iter().all(|step| step.input.is_none()) && leaf.iter().any(|step| step.right));
    assert_has(&scratch.ok("show m.bin"), &["sloped leaf 2", "celsius up 16"]);
}

/// The numbers in one row's explanation.
fn parts(explained: &str) -> Vec<f64> {
    let rule = explained.rsplit(": ").next().unwrap().trim_end_matches('"');
    rule.split(", ").map(|part| part.rsplit(' ').next().unwrap().parse().unwrap()).collect()
}

#[test]
fn an_explanation_adds_up_to_the_answer() {
    let values = Scratch::with(dew_points(300, 1));
    values.build(&format!("{SLOPED} --budget 200"));
    for line in values.ok("predict m.bin data.csv --explain").lines().skip(1) {
        let (answer, rule) = line.split_once(',').unwrap();
        assert!(
            (parts(rule).iter().sum::<f64>() - answer.parse::<f64>().unwrap()).abs() < 0.1,
            "{line}"
        );
    }
    for classes in [2, 4] {
        let scratch = Scratch::with(dense(9, classes));
        assert_eq!(scratch.build(&format!("{SLOPED} --budget 130 --strip"))["trees"], 1);
        for line in scratch.ok("predict m.bin data.csv --proba --explain").lines().skip(1) {
            let shares = line.split(',').skip(1).take(classes).map(|share| share.parse().unwrap());
            let mut shares: Vec<f64> = shares.collect();
            shares.sort_by(|a, b| b.total_cmp(a));
            let log_odds = (shares[0] / shares[1]).ln();
            assert!(
                log_odds > 12.0 || (parts(line).iter().sum::<f64>() - log_odds).abs() < 0.05,
                "{line}"
            );
        }
    }
}

#[test]
fn text_and_pictures_say_which_inputs_push_which_way() {
    let mut random = Random::new(1);
    let scratch = Scratch::with(table("heat<b>,wind&,noise,y", 300, |_| {
        let [heat, wind, noise] = [(); 3].map(|()| 7.0 * random.signed());
        format!("{heat:.3},{wind:.3},{noise:.3},{:.3}", 2.0 * heat - wind)
    }));
    let built = scratch.ok(&format!("build data.csv {SLOPED} --budget 250 -o m.bin"));
    assert_has(&built, &["sloped leaf of", "matters   heat<b> "]);
    assert!(!built.contains("same answer"), "{built}");
    let shown = scratch.ok("show m.bin");
    for (step, slope) in [("heat<b> up 4", 8.0), ("wind& up 4", -4.0)] {
        let push = shown.lines().find_map(|line| line.trim().strip_prefix(step)).expect(&shown);
        assert!((push.trim().parse::<f64>().unwrap() - slope).abs() < 0.5, "{shown}");
    }
    assert_has(&scratch.ok("show m.bin --rules"), &["t1 = heat<b> / 4", "is above 0 then y"]);
    for (flags, texts) in [
        ("", &["heat<b> up 4", "Roughly"][..]),
        ("--data data.csv", &["wind&", "y, other inputs averaged", "The mean over the data"]),
        ("--data data.csv --row 7", &["At row 7"]),
    ] {
        scratch.ok(&format!("plot m.bin {flags} -o p.svg"));
        let svg = scratch.text("p.svg");
        let picture = roxmltree::Document::parse(&svg).unwrap();
        assert_has(
            &picture.descendants().filter_map(|node| node.text()).collect::<String>(),
            texts,
        );
    }
}

#[test]
fn far_outside_the_training_range_the_answer_stays_near_it() {
    let scratch = Scratch::with(table("x,y", 200, |row| format!("{}.5,{}.25", row % 50, row % 50)));
    scratch.build(&format!("{SLOPED} --budget 200 --task regress --features x"));
    let bytes = scratch.bytes("m.bin");
    let model = Model::from_bytes(&bytes).unwrap();
    let values =
        [-3e38, -1e4, 0.0, 25.0, 60.0, 1e4, f32::INFINITY].map(|x| match model.predict(&[x]) {
            Ok(Prediction::Value(value)) => value,
            other => panic!("{other:?}"),
        });
    assert!(
        values.is_sorted() && values[0] > -25.0 && (49.0..75.0).contains(&values[6]),
        "{values:?}"
    );
}

#[test]
fn a_damaged_section_is_refused_or_runs_shows_and_exports() {
    let mut random = Random::new(1);
    let mut loaded = 0;
    for case in zoo::LEARNED.iter().filter(|case| case.name.starts_with("sloped")) {
        let section = case.model().file().trees.slopes.len();
        for _ in 0..60 {
            let mut bytes = case.bytes[..case.bytes.len() - 4].to_vec();
            // The header and the runs of terms are at its two ends.
            let back = [section - random.below(12), 1 + random.below(12)][random.below(2)];
            let at = bytes.len() - back;
            bytes[at] = [0, 31, 255, bytes[at] ^ 1 << random.below(8)][random.below(4)];
            bytes.extend(checksum(&bytes).to_le_bytes());
            loaded += usize::from(zoo::exercise::model(bytes));
        }
    }
    assert!((60..400).contains(&loaded), "{loaded} got past the loader");
}

/// The worst error of a curve on clean rows, after it has learned from these `cells` in place of some.
fn worst_error_with(cells: &[&str], flags: &str) -> f64 {
    let line = |row: usize, cell: Option<&&str>| {
        let x = row * 37 % 250;
        format!(
            "{},{:.3}",
            cell.map_or(x.to_string(), |cell| cell.to_string()),
            (x * x) as f64 / 2000.0
        )
    };
    let scratch = Scratch::with(table("x,y", 250, |row| line(row, cells.get(row))));
    scratch.write("clean.csv", table("x,y", 250, |row| line(row, None)));
    scratch.build(&format!("{SLOPED} --features x --budget 200 {flags}"));
    figure(&scratch.json("eval m.bin clean.csv"), "max_error")
}

#[test]
fn neither_gaps_nor_a_glitch_spoil_the_curve_of_the_other_rows() {
    for (cells, flags) in
        [(&[""; 25][..], ""), (&["-999"; 25], "--missing=-999 --input i16"), (&["-99999"], "")]
    {
        let worst = worst_error_with(cells, flags);
        assert!(worst < 1.5, "{cells:?}: {worst} on a range of 31");
    }
}

#[test]
fn the_small_difference_of_two_sensors_is_found() {
    let mut random = Random::new(1);
    let scratch = Scratch::with(table("p,q,y", 300, |_| {
        let p = 100.0 * random.signed();
        let difference = 2.0 * random.signed();
        format!("{p:.3},{:.3},{difference:.3}", p - difference)
    }));
    assert!(scratch.score("--algorithm sloped --budget 200 --test-size 0.3") > 0.99);
}

#[test]
fn the_bytes_do_not_depend_on_the_threads() {
    let scratch = Scratch::with(dense(9, 4));
    let [one, three] = [1, 3].map(|threads| {
        scratch.build(&format!("{SLOPED} --budget 200 --strip --threads {threads}"));
        scratch.bytes("m.bin")
    });
    assert_eq!(one, three);
}
