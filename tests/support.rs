//! A scratch folder to run the program in, and synthetic tables to give it.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

pub const TRAINER: &str = env!("CARGO_BIN_EXE_trainer");
pub const IRIS: &str = include_str!("../examples/iris.data");
pub const IRIS_NAMES: &str = "sepal_length,sepal_width,petal_length,petal_width,species";
/// Flags for a tree that fits its rows exactly.
pub const PLAIN: &str = "--prune none --folds 0";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A folder that `.ci/run` names in an environment variable.
pub fn given_folder(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} must name a folder")).into()
}

/// Runs a command that must succeed, and gives its standard output.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{command:?}\n{out}{err}");
    out.into_owned()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

/// A number in a report. Comparing `Option`s instead would pass where the field is absent.
#[track_caller]
pub fn figure(report: &Value, field: &str) -> f64 {
    report[field].as_f64().unwrap_or_else(|| panic!("no number {field:?} in {report}"))
}

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder that holds `data.csv`.
    pub fn with(table: impl AsRef<[u8]>) -> Self {
        let scratch = Self::new();
        scratch.write("data.csv", table);
        scratch
    }

    /// A folder whose `data.csv` is the iris table with a header.
    pub fn iris() -> Self {
        Self::with(format!("{IRIS_NAMES}\n{IRIS}"))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    /// A program with arguments that are split at spaces.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command
    }

    /// Runs a shell script that must succeed, with our `trainer` on the path.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let path = format!("{}:{}", Path::new(TRAINER).parent().unwrap().display(), env!("PATH"));
        succeed(self.command("bash", "-e -o pipefail -c").arg(script).env("PATH", path))
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.command(TRAINER, arguments).output().unwrap()
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> String {
        succeed(&mut self.command(TRAINER, arguments))
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{arguments} --json"))).unwrap()
    }

    /// Builds `m.bin` from `data.csv`.
    #[track_caller]
    pub fn build(&self, flags: &str) -> Value {
        self.json(&format!("build data.csv -o m.bin {flags}"))
    }

    #[track_caller]
    pub fn score(&self, flags: &str) -> f64 {
        self.build(flags)["score"].as_f64().unwrap()
    }

    /// The standard error of a command that ends with this exit code.
    #[track_caller]
    pub fn stderr(&self, arguments: &str, code: i32) -> String {
        let output = self.run(arguments);
        let text = String::from_utf8_lossy(&output.stderr).into_owned();
        assert_eq!(output.status.code(), Some(code), "{arguments}\n{text}");
        text
    }

    /// Checks that bad data is refused with a message that has these parts.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, parts: &[&str]) {
        assert_has(&self.stderr(arguments, 1), parts);
    }

    /// What `m.bin` predicts for a table.
    #[track_caller]
    pub fn predict(&self, table: &str) -> Vec<String> {
        self.write("rows.csv", table);
        self.ok("predict m.bin rows.csv").lines().skip(1).map(str::to_owned).collect()
    }

    /// Every remark of a command, from its JSON.
    #[track_caller]
    pub fn remarks(&self, arguments: &str) -> String {
        let report = self.json(arguments);
        report["remarks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| format!("{}\n", it.as_str().unwrap()))
            .collect()
    }

    /// The score of `m.bin` on the rows it was built from.
    #[track_caller]
    pub fn fit(&self) -> f64 {
        self.json("eval m.bin data.csv")["score"].as_f64().unwrap()
    }

    pub fn rules(&self) -> Vec<String> {
        self.ok("show m.bin --rules").lines().map(str::to_owned).collect()
    }
}

/// A seeded stream of numbers.
pub struct Random(rand_pcg::Pcg32);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(rand_core::SeedableRng::seed_from_u64(seed))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        rand_core::Rng::next_u32(&mut self.0) as usize % bound
    }

    /// From -1 to 1, with three decimals.
    pub fn signed(&mut self) -> f64 {
        (self.below(2001) as f64 - 1000.0) / 1000.0
    }
}

/// A header, and a line for each number below `rows`.
pub fn table(header: &str, rows: usize, line: impl FnMut(usize) -> String) -> String {
    std::iter::once(header.to_owned()).chain((0..rows).map(line)).map(|line| line + "\n").collect()
}

/// A noisy table of two real columns, one with gaps, a small integer and a category. The target
/// has this many classes, or with 0 is a number. With `whole`, inputs suit any integer type.
pub fn mixed(rows: usize, classes: usize, whole: bool, seed: u64) -> String {
    let mut random = Random::new(seed);
    table("a,b,count,colour,y", rows, |_| {
        let a = random.signed();
        let b = random.signed();
        let count = random.below(9);
        let colour = random.below(12);
        let gap = random.below(8) == 0;
        let level = a
            + if gap { 0.5 } else { b }
            + count as f64 / 8.0
            + (colour % 3) as f64 / 2.0
            + 0.2 * random.signed();
        let y = match classes {
            0 => format!("{:.3}", 10.0 * level),
            _ => format!("c{}", (((level + 0.5) / 3.0 * classes as f64) as usize).min(classes - 1)),
        };
        let cell = |value: f64| {
            if whole { format!("{:.0}", 120.0 * (value + 1.0)) } else { value.to_string() }
        };
        format!(
            "{},{},{count},k{colour},{y}",
            cell(a),
            if gap && !whole { String::new() } else { cell(b) }
        )
    })
}

/// The samples of three channels, at rest or shaken, as text.
pub fn samples(shaken: bool, count: usize, seed: u64) -> Vec<[String; 3]> {
    let mut random = Random::new(seed);
    let size = if shaken { 2.0 } else { 0.1 };
    (0..count)
        .map(|_| [0.0, 0.0, 1.0].map(|level| format!("{:.3}", level + size * random.signed())))
        .collect()
}

/// Those samples as a table with a header.
pub fn capture(shaken: bool, count: usize, seed: u64) -> String {
    let samples = samples(shaken, count, seed);
    table("ax,ay,az", count, |row| samples[row].join(","))
}

/// A labelled stream of three channels: 40 still samples, and after each of these events 40 more. An event is
/// 12 samples of a wave, whose class decides its frequency.
pub fn bursts(events: usize, whole: bool, seed: u64) -> String {
    let mut random = Random::new(seed);
    table("x,y,z,label", 52 * events + 40, |row| {
        let class = row / 52 % 3;
        let time = (row % 52) as f64 - 40.0;
        let size = if time < 0.0 { 0.0 } else { 0.6 + 0.1 * (row / 52 % 4) as f64 };
        let [x, y, z] = [0.0, 1.0, 2.0].map(|phase| {
            let value =
                size * (time * [0.4, 1.2, 2.6][class] + phase).sin() + 0.01 * random.signed();
            if whole { format!("{:.0}", 100.0 * value + 125.0) } else { format!("{value:.4}") }
        });
        format!(
            "{x},{y},{z},{}",
            if time < 0.0 { "still" } else { ["slow", "brisk", "fast"][class] }
        )
    })
}

/// Recordings of three noisy channels, whose waves differ from class to class only in frequency.
pub fn recordings(count: usize, samples: usize, whole: bool) -> String {
    let mut random = Random::new(7);
    table("recording,x,y,z,activity", count * samples, |row| {
        let recording = row / samples;
        let time = (row % samples) as f64;
        let mut channel = |phase: f64| {
            let value = (time * [0.3, 0.7, 1.6][recording % 3] + phase + recording as f64).sin()
                + 0.2 * random.signed();
            if whole { format!("{:.0}", 100.0 * value + 125.0) } else { format!("{value:.4}") }
        };
        format!(
            "{recording},{},{},{},{}",
            channel(0.0),
            channel(1.0),
            channel(2.0),
            ["slow", "brisk", "fast"][recording % 3]
        )
    })
}
