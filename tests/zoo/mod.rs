//! Models of every kind and layout, each with rows on its thresholds' edges.

pub mod exercise;
pub mod outcomes;

use std::sync::LazyLock;

use infer::tools::{FeaturePlan, Split, checksum};
use infer::{Input, InputType, Model};

use crate::support::{Random, Scratch, assert_has, bursts, given_folder, mixed, recordings, table};

/// The answer of a stream that has none yet.
pub const SILENT: u32 = u32::MAX;

pub struct Case {
    pub name: String,
    pub bytes: Vec<u8>,
    /// Each row's or sample's values: the bits of floats, or integers.
    pub rows: Vec<Vec<u32>>,
}

impl Case {
    pub fn model(&self) -> Model<'_> {
        Model::from_bytes(&self.bytes).unwrap()
    }

    pub fn is_scored(&self) -> bool {
        self.model().threshold().is_some()
    }

    pub fn is_of_events(&self) -> bool {
        !self.model().file().trigger.is_empty()
    }
}

/// Changes, adds or removes a few bytes, and nearly always makes the checksum right again.
pub fn mutated(file: &[u8], random: &mut Random) -> Vec<u8> {
    let mut bytes = file[..file.len() - 4].to_vec();
    for _ in 0..=random.below(3) {
        // The header and the end hold the most kinds of fields.
        let near = random.below(bytes.len().min(36));
        let at =
            [near, bytes.len() - 1 - near, random.below(bytes.len()), random.below(bytes.len())]
                [random.below(4)];
        match random.below(16) {
            0 => bytes.insert(at, random.below(256) as u8),
            1 => drop(bytes.remove(at)),
            2..=5 => bytes[at] ^= 1 << random.below(8),
            6..=9 => bytes[at] = bytes[at].wrapping_add([1, 255][random.below(2)]),
            10..=12 => bytes[at] = [0, 1, 2, 3, 4, 127, 128, 255][random.below(8)],
            _ => bytes[at] = random.below(256) as u8,
        }
    }
    bytes.extend(checksum(&bytes).to_le_bytes());
    match random.below(100) {
        0 => bytes.truncate(random.below(bytes.len())),
        1 => bytes.push(0),
        _ => {}
    }
    bytes
}

/// An input type as the zoo handles it.
trait Value: Input + ToString + 'static {
    const SPECIAL: &[Self];
    fn near(number: f64) -> Self;
    fn of_key(key: i64) -> Self;
    fn bits(self) -> u32;
}

impl Value for f32 {
    const SPECIAL: &[Self] = &[
        0.0,
        -0.0,
        Self::INFINITY,
        Self::NEG_INFINITY,
        Self::NAN,
        -Self::NAN,
        Self::from_bits(0xff80_0001),
        1e-45,
        2.5,
        -1.0,
        40.0,
        65_536.0,
    ];

    fn near(number: f64) -> Self {
        number as Self
    }

    fn of_key(key: i64) -> Self {
        Self::from_bits(key.unsigned_abs() as u32 | u32::from(key < 0) << 31)
    }

    fn bits(self) -> u32 {
        self.to_bits()
    }
}

macro_rules! integer_value {
    ($($integer:ty),*) => {$(
        impl Value for $integer {
            const SPECIAL: &[Self] = &[0, Self::MIN + 1, Self::MAX, !0, 40];

            fn near(number: f64) -> Self {
                number as Self
            }

            fn of_key(key: i64) -> Self {
                Self::near(key as f64)
            }

            fn bits(self) -> u32 {
                self as u32
            }
        }
    )*};
}

integer_value!(u8, i16, i32);

/// Random rows, and for each node that they reach, one with its input at and beside the
/// threshold, and at two of the special values. Every input gets each special value too.
fn edge_rows<I: Value>(model: &Model) -> Vec<Vec<I>> {
    let trees = model.tables();
    let mut random = Random::new(1);
    let mut rows = Vec::<Vec<I>>::new();
    let mut seen = std::collections::HashSet::new();
    for attempt in 0..3000 {
        let mut value = || match random.below(3) {
            0 => random.below(13) as f64,
            _ if I::TYPE == InputType::F32 => 1.2 * random.signed(),
            _ => 120.0 * (1.0 + random.signed()),
        };
        let row: Vec<I> = (0..model.inputs()).map(|_| I::near(value())).collect();
        let with = |input: usize, value: I| [&row[..input], &[value], &row[input + 1..]].concat();
        if attempt < 40 {
            rows.push(row.clone());
        }
        if attempt < model.inputs().min(4) {
            rows.extend(I::SPECIAL.iter().map(|&value| with(attempt, value)));
        }
        for step in model.path(&row).unwrap().filter(|step| seen.insert(step.node)) {
            // The stumps of sloped leaves are no nodes.
            let Some(node) = trees.node(step.node) else { continue };
            let (input, edges) = match trees.split(&node) {
                Split::Number { input, threshold } => (
                    input as usize,
                    [-1, 0, 1].map(|by| I::of_key(i64::from(threshold) + by)).to_vec(),
                ),
                Split::Set { input, members } => (
                    input as usize,
                    [0, 8 * members.len() - 1, 8 * members.len()]
                        .map(|code| I::near(code as f64))
                        .to_vec(),
                ),
                Split::Sum { mut terms, .. } => (terms.next().unwrap().0, Vec::new()),
            };
            let special = (0..2).map(|_| I::SPECIAL[random.below(I::SPECIAL.len())]);
            rows.extend(edges.into_iter().chain(special).map(|value| with(input, value)));
        }
    }
    rows
}

/// Asks `infer`, and checks that the `trainer` program says the same of a file of the rows.
fn case<I: Value>(name: &str, bytes: Vec<u8>) -> Case {
    let model = Model::from_bytes(&bytes).unwrap();
    let mut random = Random::new(2);
    let rows = match model.window() {
        None => edge_rows::<I>(&model),
        Some(_) => {
            let whole = I::TYPE != InputType::F32;
            let is_of_events = !model.file().trigger.is_empty();
            let (log, skipped, rarity) = if is_of_events {
                (bursts(6, whole, 5), 0, 200)
            } else {
                (recordings(6, 50, whole), 1, 60)
            };
            let mut value = |cell: &str| {
                if random.below(rarity) == 0 {
                    I::SPECIAL[random.below(I::SPECIAL.len())]
                } else {
                    I::near(cell.parse().unwrap())
                }
            };
            let samples = log.lines().skip(1);
            let mut rows: Vec<Vec<I>> = samples
                .map(|line| line.split(',').skip(skipped).take(3).map(&mut value).collect())
                .collect();
            // The program would hold the last sample until an answer that is still due.
            rows.extend(vec![rows[rows.len() - 1].clone(); 20 * usize::from(is_of_events)]);
            rows
        }
    };
    let scratch = Scratch::new();
    scratch.write("named.bin", &bytes);
    scratch.ok("export named.bin --strip -o m.bin");
    let header = (0..model.inputs()).map(|input| format!("x{input}")).collect::<Vec<_>>().join(",");
    let said = scratch.predict(&table(&header, rows.len(), |row| {
        rows[row].iter().map(I::to_string).collect::<Vec<_>>().join(",")
    }));
    let first = |line: &String| match line.split(',').next().unwrap() {
        "normal" => 0.0,
        "anomaly" | "unknown" => model.classes() as f32,
        number => number.parse::<f32>().unwrap(),
    };
    let said = said
        .iter()
        .map(|line| if model.classes() == 0 { first(line).to_bits() } else { first(line) as u32 });
    let rows = rows.iter().map(|row| row.iter().copied().map(I::bits).collect()).collect();
    let case = Case { name: name.to_owned(), rows, bytes: bytes.clone() };
    let answers = case.words(&case.rows, 0).into_iter().map(|words| words[0]);
    assert!(
        said.eq(answers.filter(|&answer| answer != SILENT)),
        "{name}: the program and `infer` differ"
    );
    case
}

pub fn case_of(name: &str, bytes: Vec<u8>) -> Case {
    match Model::from_bytes(&bytes).unwrap().input_type() {
        InputType::F32 => case::<f32>(name, bytes),
        InputType::U8 => case::<u8>(name, bytes),
        InputType::I16 => case::<i16>(name, bytes),
        InputType::I32 => case::<i32>(name, bytes),
    }
}

/// Whole numbers round a centre for each class.
pub fn dense(inputs: usize, classes: usize) -> String {
    let mut random = Random::new(3);
    let centres: Vec<f64> = (0..inputs * classes).map(|_| 120.0 + 60.0 * random.signed()).collect();
    let header: String = (0..inputs).map(|input| format!("x{input},")).collect();
    table(&(header + "y"), 400, |row| {
        let centre = &centres[row * 7 % classes * inputs..][..inputs];
        let cells = centre.iter().map(|centre| format!("{:.0},", centre + 50.0 * random.signed()));
        cells.collect::<String>() + &format!("k{}", row * 7 % classes)
    })
}

/// A target with a slope and with steps. One input is skewed, and one lies far from 0.
pub fn ramp_and_steps(classes: usize) -> String {
    let mut random = Random::new(4);
    table("a,far,skewed,comb,y", 700, |_| {
        let [a, b, c] = [(); 3].map(|()| random.signed());
        let comb = random.below(12);
        let level = a + b + c + 0.7 * (comb % 2) as f64;
        let y = match classes {
            0 => format!("{level:.3}"),
            _ => format!(
                "k{}",
                ((level / 2.0 + 0.35) * classes as f64).clamp(0.0, classes as f64 - 1.0) as usize
            ),
        };
        format!("{:.0},{:.0},{:.0},{comb},{y}", 100.0 * a, 9e4 + 100.0 * b, 300.0 * (5.0 * c).exp())
    })
}

const AWKWARD_NAMES: &str = "2-axis,type,Self,*/,温度,a b,a_b,Result,é??/\\,class";

fn learned() -> Vec<Case> {
    let floats = |classes| mixed(400, classes, false, 1);
    let integers = |classes| mixed(400, classes, true, 1);
    let words = ["Self", "a b", "a_b", "<=50K", ">50K", "*/", "温度", "湿度", "\"\"\"q\\\"", "-1"];
    let awkward = table(AWKWARD_NAMES, 60, |row| {
        let number = ["-inf", "4e-7", "", "inf", "-3.5"][row % 5];
        let word = words[row % 10];
        format!(
            "{number},{word},{},{},{},1,2,{word},{},{}",
            words[row % 3],
            row % 4,
            row % 7,
            row % 2,
            words[row * 7 % 30 / 3]
        )
    });
    let wide = table(
        &((0..130).map(|column| format!("x{column},")).collect::<String>() + "y"),
        12,
        |row| format!("{}{}.5,k{},{}", "1,".repeat(128), row % 3, row % 4, row % 3 + row % 2),
    );
    let many_numbers = table(
        &((0..37).map(|column| format!("x{column},")).collect::<String>() + "y"),
        12,
        |row| format!("{}{}.5,k{}", "1,".repeat(36), row % 3, row % 3),
    );
    let curve = table("x,y", 400, |row| {
        format!("{},{:.4}", row as f64 / 200.0 - 1.0, (row as f64 / 25.0).sin())
    });
    let tree = "--prune none --max-leaves 24";
    let specimens = [
        ("tree", floats(4), tree),
        ("two_classes", floats(2), tree),
        ("one_leaf", floats(3), "--max-depth 0"),
        ("no_probabilities", floats(2), "--no-proba"),
        ("regression", floats(0), tree),
        ("many_way", floats(3), "--algorithm c45 --max-leaves 30"),
        ("many_classes", mixed(900, 170, false, 1), "--prune none --max-leaves 30"),
        ("many_bare_classes", mixed(900, 170, false, 1), "--prune none --max-leaves 30 --no-proba"),
        ("awkward", awkward, "--prune none"),
        ("wide", wide, "--prune none"),
        ("many_numbers", many_numbers, "--prune none"),
        ("tree_u8", integers(3), "--input u8 --prune none --max-leaves 20"),
        (
            "tree_i32",
            integers(0).replace("\n1", "\n-1000001"),
            "--input i32 --prune none --max-leaves 20",
        ),
        ("forest", floats(4), "--algorithm forest --trees 6 --max-leaves 8"),
        ("forest_two", integers(2), "--algorithm forest --trees 7 --max-leaves 6 --input i16"),
        ("forest_values", floats(0), "--algorithm forest --trees 5 --max-leaves 8"),
        (
            "forest_levels",
            table("x,y", 90, |row| format!("{}.5,{}.25", row % 30, row % 30 / 4 % 3)),
            "--algorithm forest --trees 3",
        ),
        ("forest_batches", floats(40), "--algorithm forest --trees 3 --max-leaves 8"),
        ("boost_two", floats(2), "--algorithm boost --trees 16 --max-leaves 4"),
        ("boost", floats(3), "--algorithm boost --trees 6 --max-leaves 3"),
        ("boost_values", integers(0), "--algorithm boost --trees 8 --max-leaves 5 --input u8"),
        (
            "short_thresholds",
            table("x,y", 90, |row| format!("{},{}", row % 30, row % 30 / 4 % 3)),
            tree,
        ),
        ("budget_boost", floats(5), "--algorithm boost --budget 450 --strip"),
        ("budget_tree", floats(6), "--algorithm cart --budget 300 --strip --features count,colour"),
        ("oblique", floats(4), "--algorithm oblique --max-leaves 12"),
        ("oblique_i16", integers(0), "--algorithm oblique --max-leaves 8 --input i16"),
        ("sloped", floats(4), "--algorithm sloped --budget 200 --strip"),
        ("sloped_curve", curve.clone(), "--algorithm sloped --budget 150 --strip"),
        ("sloped_routed", curve, "--algorithm sloped --budget 500 --strip --max-steps 16"),
        ("sloped_mixed", ramp_and_steps(0), "--algorithm sloped --budget 250 --strip --input i32"),
        ("sloped_mixed_classes", ramp_and_steps(3), "--algorithm sloped --budget 350 --strip"),
        (
            "sloped_two",
            integers(2),
            "--algorithm sloped --budget 150 --strip --input u8 --missing 0,255",
        ),
        ("sloped_batches", dense(11, 35), "--algorithm sloped --budget 300 --strip --input i16"),
        (
            "sloped_stream",
            recordings(9, 80, false),
            "--window 16 --hop 3 --feature-set spectral --algorithm sloped --budget 150 --strip",
        ),
        // Each marker is among the special values, and 0 is also the code of a category.
        ("markers", floats(4), "--prune none --max-leaves 24 --missing 0,-1,inf"),
        ("markers_oblique", floats(3), "--algorithm oblique --max-leaves 8 --missing 0,2.5"),
        (
            "markers_i16",
            integers(3),
            "--algorithm forest --trees 4 --max-leaves 8 --input i16 --missing 0,40",
        ),
        (
            "markers_u8",
            integers(0),
            "--algorithm oblique --max-leaves 8 --input u8 --missing 0,255",
        ),
        (
            "markers_stream",
            recordings(9, 80, true),
            "--window 16 --hop 2 --input i16 --missing 40,32767 --target z --features x,y,recording --task regress --prune none --max-leaves 16",
        ),
        (
            "stream",
            recordings(9, 80, false),
            "--window 16 --hop 3 --magnitude x,y,z --vote 3 --feature-set basic --algorithm forest --trees 30 --max-features 1 --max-leaves 3",
        ),
        (
            "stream_u8",
            recordings(9, 80, true),
            "--window 16 --hop 5 --input u8 --feature-set basic --algorithm oblique",
        ),
        (
            "stream_sums",
            recordings(9, 80, false),
            "--window 16 --hop 20 --feature-set sums --algorithm forest --trees 6 --max-features 1 --max-leaves 3",
        ),
        (
            "stream_overlapping_sums",
            recordings(9, 80, true),
            "--window 16 --hop 6 --input i16 --missing 40 --feature-set sums --vote 2",
        ),
        (
            "stream_shapes",
            recordings(9, 80, false),
            "--window 16 --hop 3 --feature-set shape --algorithm forest --trees 40 --max-features 1 --max-leaves 3",
        ),
        (
            "stream_wide_spectra",
            recordings(9, 80, false).replacen("\n1,", "\n1,4e6,0,0,brisk\n1,", 1),
            "--window 16 --hop 20 --feature-set spectral --algorithm forest --trees 30 --max-features 1 --max-leaves 3",
        ),
        (
            "stream_byte_levels",
            recordings(9, 80, true),
            "--window 16 --hop 7 --input u8 --feature-set spectral",
        ),
        (
            "stream_values",
            recordings(9, 80, true),
            "--window 16 --hop 20 --input i16 --target z --features x,y,recording --task regress --prune none --max-leaves 16",
        ),
        ("anomaly", floats(3), "--task anomaly --ignore y --budget 400 --strip --false-alarms 20%"),
        (
            "anomaly_i16",
            dense(5, 3),
            "--task anomaly --ignore y --input i16 --missing 0,40 --budget 200 --strip",
        ),
        (
            "anomaly_stream",
            recordings(9, 80, false),
            "--task anomaly --target activity --normal slow --window 16 --vote 3 --budget 400 --strip",
        ),
        (
            "anomaly_sums",
            recordings(9, 80, true),
            "--task anomaly --target activity --normal slow --window 16 --input u8 --feature-set sums",
        ),
        (
            "unknown",
            floats(4),
            "--algorithm forest --unknown 10% --budget 900 --strip --missing -1,2.5",
        ),
        (
            "unknown_u8",
            integers(2),
            "--algorithm cart --input u8 --unknown 10% --budget 400 --strip",
        ),
        (
            "point",
            floats(3),
            "--algorithm sloped --positive c1 --min-recall 80% --budget 200 --strip",
        ),
        (
            "events",
            bursts(18, false, 1),
            "--events --background still --window 16 --algorithm forest --trees 3 --max-leaves 6",
        ),
        (
            "events_unknown",
            bursts(18, true, 1),
            "--events --background still --window 16 --input i16 --missing 40 --unknown 5% --algorithm cart --budget 400 --strip",
        ),
    ];
    let build = |(name, table, flags): (&str, String, &str)| {
        let scratch = Scratch::with(table);
        scratch.build(&format!("--folds 0 {flags}"));
        case_of(name, scratch.bytes("m.bin"))
    };
    specimens.into_iter().map(build).collect()
}

/// Models learned from synthetic tables.
pub static LEARNED: LazyLock<Vec<Case>> = LazyLock::new(learned);

/// The same, and those that the Python tests have left in the folder `TREELET_IMPORTS`.
pub fn all() -> Vec<&'static Case> {
    static IMPORTED: LazyLock<Vec<Case>> = LazyLock::new(|| {
        let paths = std::fs::read_dir(given_folder("TREELET_IMPORTS"))
            .unwrap()
            .map(|entry| entry.unwrap().path());
        paths
            .map(|path| {
                case_of(path.file_stem().unwrap().to_str().unwrap(), std::fs::read(&path).unwrap())
            })
            .collect()
    });
    assert!(IMPORTED.len() >= 12, "run `pytest python` first");
    LEARNED.iter().chain(&*IMPORTED).collect()
}

#[test]
fn the_zoo_has_every_kind_of_table_and_the_program_agrees_with_infer() {
    let tables: Vec<_> = LEARNED.iter().map(|case| case.model().file().trees).collect();
    let widths = |width: fn(&infer::tools::Layout) -> u8| {
        tables
            .iter()
            .map(|trees| width(&trees.header.layout))
            .collect::<std::collections::BTreeSet<_>>()
            .len()
    };
    assert!(
        [
            widths(|layout| layout.test),
            widths(|layout| layout.child),
            widths(|layout| layout.shared)
        ]
        .iter()
        .all(|&kinds| kinds >= 2)
    );
    assert!(
        widths(|layout| layout.operand) >= 3 && widths(|layout| layout.score) >= 4,
        "{:?}",
        tables.iter().map(|trees| trees.header.layout).collect::<Vec<_>>()
    );
    assert!(
        tables.iter().any(|trees| trees.scales.len() > 1)
            && tables.iter().any(|trees| trees.header.classes > 128)
    );
    let sloped: Vec<_> = LEARNED
        .iter()
        .map(Case::model)
        .filter_map(|it| Some((it.tables().slope_header()?, it)))
        .collect();
    assert_eq!(sloped.iter().fold(0, |flags, (header, _)| flags | header.flags), 7, "{sloped:?}");
    assert!(sloped.iter().any(|(header, _)| header.leaves > 1));
    assert!(sloped.iter().any(|(header, _)| header.weight_bits <= 4 && header.terms > 8));
    for classifies in [false, true] {
        let is_mixed = |model: &Model| model.trees() > 1 && model.classifies() == classifies;
        assert!(sloped.iter().any(|(header, model)| is_mixed(model) && header.score_shift > 0));
    }
    let statistics: std::collections::BTreeSet<_> = LEARNED
        .iter()
        .flat_map(|case| {
            case.model().window().map_or(Vec::new(), |window| {
                window.features.chunks(5).map(|record| record[0]).collect()
            })
        })
        .collect();
    assert_eq!(statistics.len(), infer::window::Statistic::ALL.len());
    let plans = LEARNED.iter().filter_map(|case| FeaturePlan::of(case.model().window()?.plan));
    let measures = plans.flat_map(|plan| plan.features.chunks(4).map(|record| record[1]));
    let measures = std::collections::BTreeSet::from_iter(measures);
    assert!(measures.into_iter().eq(0..=infer::window::measure::BAND));
    for case in LEARNED.iter().filter(|case| case.is_scored() || case.is_of_events()) {
        let answers = case.words(&case.rows, 0).into_iter().map(|words| words[0]);
        let answers = std::collections::BTreeSet::from_iter(answers.filter(|&it| it != SILENT));
        let has_novelty = answers.contains(&(case.model().classes() as u32));
        assert!(answers.len() > 1 && has_novelty == case.is_scored(), "{}: {answers:?}", case.name);
    }
    let source = |case: &Case| {
        let model = trainer::Compiled::from_bytes(case.bytes.clone()).unwrap();
        let source = model.export(trainer::Language::Rust, &Default::default()).unwrap();
        String::from_utf8(source).unwrap()
    };
    let sources: String =
        LEARNED.iter().filter(|it| it.model().window().is_some()).map(source).collect();
    assert_has(&sources, &["RunningSums<", "Buffer<", "Levels<u8", "Levels<i16", "Levels<i32"]);
}
