//! Limits on the whole firmware: flash, RAM and instructions.

use serde_json::Value;

use crate::support::{
    Random, Scratch, TRAINER, assert_has, figure, mixed, recordings, repository, succeed, table,
};
use crate::zoo;

const LIMITS: [(&str, &str); 3] = [
    ("--flash", "flash_bytes"),
    ("--ram", "ram_bytes"),
    ("--max-instructions", "max_instructions"),
];

/// The least value of a limit, as the refusal of a smaller one gives it.
fn least(scratch: &Scratch, command: &str, limit: &str) -> f64 {
    let refusal = scratch.stderr(&format!("{command} {limit} 1"), 1);
    let (_, rest) = refusal.split_once(&format!("the least {limit} that would do is ")).unwrap();
    rest.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap()
}

#[test]
fn each_limit_is_kept_and_the_least_that_is_named_works() {
    let scratch = Scratch::with(mixed(200, 3, false, 1));
    for output in ["m.rs", "m.h --cpu avr", "m.bin --cpu riscv32"] {
        let command = format!("build data.csv --folds 0 -o {output}");
        for (limit, field) in LIMITS {
            let least = least(&scratch, &command, limit);
            scratch.stderr(&format!("{command} {limit} {}", least - 1.0), 1);
            let smallest = scratch.json(&format!("{command} {limit} {least}"));
            assert!(figure(&smallest, field) <= least, "{limit} {smallest}");
            assert!(figure(&smallest, "leaves") >= 2.0, "{limit} {smallest}");
        }
        let [flash, instructions] = [0, 2].map(|limit| least(&scratch, &command, LIMITS[limit].0));
        let (flash, instructions) = (flash + 700.0, 6.0 * instructions);
        let report =
            scratch.json(&format!("{command} --flash {flash} --max-instructions {instructions}"));
        assert!(
            figure(&report, "flash_bytes") <= flash
                && figure(&report, "max_instructions") <= instructions
        );
        assert!(figure(&report, "leaves") > 2.0, "{report}");
    }
}

#[test]
fn a_limit_on_instructions_or_flash_counts_the_features_of_a_window() {
    let scratch = Scratch::with(recordings(12, 80, false));
    let command = "build data.csv --window 16 --folds 2 --algorithm forest -o m.h";
    let features = |report: &Value| report["window"]["features"].as_array().unwrap().len();
    let free = scratch.json(command);
    for (limit, field) in [LIMITS[0], LIMITS[2]] {
        let most = (least(&scratch, command, limit) + figure(&free, field)) as usize / 2;
        let limited = scratch.json(&format!("{command} {limit} {most}"));
        assert!(figure(&limited, field) <= most as f64 && features(&limited) < features(&free));
        assert!(figure(&limited, "score") > 0.8, "{limited}");
    }
    scratch.refuses(&format!("{command} --ram 20"), &["--ram", "shorter --window"]);
}

#[test]
fn more_room_never_loses_the_one_feature_that_tells_all_classes_apart() {
    // Each channel's level sets one class apart, and only the size of `z`'s steps sets apart all four.
    let mut random = Random::new(5);
    let scratch = Scratch::with(table("recording,x,y,z,activity", 24 * 64, |row| {
        let class = row / 64 % 4;
        let [x, y] = [0, 1].map(|own| 9.0 * f64::from(class == own) + random.signed());
        let z = [1.0, -1.0][row % 2] * (1 + class) as f64 + 0.1 * random.signed();
        format!("{},{x:.3},{y:.3},{z:.3},k{class}", row / 64)
    }));
    for algorithm in ["cart", "forest"] {
        let command =
            format!("build data.csv --window 16 --folds 2 --algorithm {algorithm} -o m.h");
        let least = least(&scratch, &command, "--flash");
        for more in [380.0, 500.0, 700.0, 1000.0] {
            let report = scratch.json(&format!("{command} --flash {}", least + more));
            assert!(figure(&report, "score") > 0.9, "{more} {report}");
        }
    }
}

#[test]
fn a_summary_says_that_more_flash_would_not_help_only_if_a_larger_model_fitted() {
    let scratch = Scratch::iris();
    let command = "build data.csv -o m.h --flash 1KiB";
    assert_eq!(scratch.json(command)["budget_saturated"], true);
    let least = least(&scratch, command, "--max-instructions");
    let tight = format!("{command} --max-instructions {least}");
    assert_eq!(scratch.json(&tight)["budget_saturated"], false);
    assert_has(&scratch.ok(&tight), &[&format!("of {least} instructions used")]);
}

#[test]
fn a_comparison_keeps_to_the_limits_of_the_form_that_it_is_given() {
    let scratch = Scratch::iris();
    scratch.refuses("compare data.csv --flash 0x400", &["a .rs or .h file would fit"]);
    for (flags, list) in [("", "algorithms"), ("--frontier", "frontier")] {
        let report = scratch.json(&format!("compare data.csv --flash 0x400 --form h {flags}"));
        let flash =
            report[list].as_array().unwrap().iter().filter_map(|row| row["flash_bytes"].as_u64());
        assert!(flash.max().is_some_and(|flash| flash <= 1024), "{report}");
    }
}

#[test]
fn every_summary_gives_the_three_figures_for_the_processor() {
    let scratch = Scratch::iris();
    let built = scratch.build("--cpu AVR");
    for (_, field) in LIMITS {
        assert_eq!(built[field], scratch.json("show m.bin --cpu avr")[field]);
        assert_ne!(built[field], scratch.json("show m.bin")[field]);
        assert!(
            figure(&scratch.json("export m.bin --cpu avr -o m.h"), field) < figure(&built, field)
        );
        assert!(scratch.json("export m.bin -o m.rs --inline")[field].is_null());
    }
    assert_has(
        &scratch.ok("show m.bin --cpu avr"),
        &["on an AVR, with the loader", "bytes of flash", "of RAM", "cycles"],
    );
    assert_has(
        &scratch.ok("build data.csv -o m.rs"),
        &["on a Cortex-M0, with the runtime", "instructions"],
    );
}

#[test]
fn a_limit_that_cannot_be_kept_says_what_to_do() {
    let scratch = Scratch::iris();
    scratch.refuses(
        "build data.csv --flash 1KiB -o m.bin",
        &["--flash", "a .rs or .h file would fit"],
    );
    scratch.refuses("build data.csv --flash 9 --ram 1 -o m.bin", &["least --flash", "least --ram"]);
    assert_has(
        &scratch.stderr("build data.csv --flash 1KiB -o m.h --inline", 2),
        &["a compiler decides"],
    );
    assert_has(&scratch.stderr("build data.csv --cpu avr -o m.rs", 2), &["write a .h"]);
    assert_has(
        &scratch.stderr("build data.csv --ram 1k --algorithm forest --trees 3", 2),
        &["leave out --trees"],
    );
}

#[test]
#[ignore = "needs Python, cross compilers, emulators and the imported models"]
fn the_figures_hold_against_real_links_and_runs_of_the_zoo() {
    let scratch = Scratch::new();
    for case in zoo::all() {
        scratch.write(&format!("{}.bin", case.name), &case.bytes);
        let rows = case.rows.iter().flatten().flat_map(|word| word.to_le_bytes());
        scratch.write(&format!("{}.rows", case.name), Vec::from_iter(rows));
    }
    let mut python = scratch.command("python", "");
    python
        .arg(repository().join("benches/footprint.py"))
        .args(["check", "."])
        .env("TRAINER", TRAINER);
    println!("{}", succeed(&mut python));
}
