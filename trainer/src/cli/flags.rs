//! The groups of flags that commands share, and the library's options that they stand for.

use std::path::{Path, PathBuf};

use crate::{
    Algorithm, BuildOptions, ClassWeight, Cpu, Criterion, DataOptions, Dataset, Decimal, Delimiter,
    Depth, Device, Form, InputScale, InputType, Language, LearnOptions, Limits, Parameter, Prune,
    ReadOptions, SplitBy, Task, Validation, WindowScore,
};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::cli::alarms::Alarms;
use crate::cli::console::Bar;
use crate::cli::windows::Windows;

/// Parses one of some words into its value.
pub fn choice<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.map(|choice| choice.0)).map(move |word| {
        choices.iter().find(|choice| choice.0.eq_ignore_ascii_case(&word)).unwrap_or(&choices[0]).1
    })
}

fn delimiter(text: &str) -> Result<Delimiter, &'static str> {
    Ok(match text.to_ascii_lowercase().as_bytes() {
        b"space" | b"spaces" | b"whitespace" | b" " => Delimiter::Spaces,
        b"tab" | b"\\t" => Delimiter::Byte(b'\t'),
        b"comma" => Delimiter::Byte(b','),
        b"semicolon" => Delimiter::Byte(b';'),
        b"pipe" => Delimiter::Byte(b'|'),
        [byte] if *byte != b'"' => Delimiter::Byte(text.as_bytes()[0]),
        _ => return Err("give one ASCII character, or comma, semicolon, tab, pipe or space"),
    })
}

fn decimal(text: &str) -> Result<Decimal, &'static str> {
    match text {
        "point" | "dot" | "." => Ok(Decimal::Point),
        "comma" | "," => Ok(Decimal::Comma),
        _ => Err("give point or comma"),
    }
}

fn scale(text: &str) -> Result<InputScale, &'static str> {
    let (column, factor) =
        text.rsplit_once('=').map_or((None, text), |it| (Some(it.0.trim()), it.1));
    let factor =
        factor.trim().parse().or(Err("give a number, or a column and one, such as ax=16384"))?;
    Ok(InputScale { column: column.map(str::to_owned), factor })
}

fn depth(text: &str) -> Result<Depth, &'static str> {
    if text == "auto" {
        Ok(Depth::Auto)
    } else {
        text.parse().map(Depth::Most).map_err(|_| "give a whole number, or auto")
    }
}

/// Flash comes in powers of two, so `k` and `KB` mean 1,024 bytes, as `KiB` does.
pub fn size(text: &str) -> Result<usize, &'static str> {
    const HINT: &str = "give a size such as 512, 512B, 2k, 1.5KiB or 0x800";
    let text = text.trim().to_ascii_lowercase();
    if let Some(digits) = text.strip_prefix("0x") {
        return usize::from_str_radix(digits, 16).or(Err(HINT));
    }
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let unit = match unit.trim() {
        "" | "b" | "byte" | "bytes" => Some(1.0),
        "k" | "kb" | "kib" => Some(1024.0),
        "m" | "mb" | "mib" => Some(1024.0 * 1024.0),
        _ => None,
    };
    number.parse::<f64>().ok().zip(unit).map(|(number, unit)| (number * unit) as usize).ok_or(HINT)
}

/// A whole number, perhaps with its digits grouped as the summaries print them.
fn count(text: &str) -> Result<usize, &'static str> {
    text.replace([',', '_'], "").parse().or(Err("give a whole number, such as 2000"))
}

#[derive(Args)]
#[command(next_help_heading = "Reading files")]
pub struct Reading {
    /// What separates cells: a character, or comma, semicolon, tab, pipe or space
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    delimiter: Option<Delimiter>,
    /// The decimal mark: point or comma
    #[arg(long, value_name = "MARK", value_parser = decimal)]
    decimal: Option<Decimal>,
    /// The first row names the columns
    #[arg(long, conflicts_with = "no_header")]
    header: bool,
    /// The first row is data
    #[arg(long)]
    no_header: bool,
    /// Drop this many lines from the top
    #[arg(long, value_name = "LINES")]
    skip: Option<usize>,
    /// The spellings of a missing value, in place of ?, NA, null and the like; a model remembers them
    #[arg(long, value_name = "WORDS", value_delimiter = ',', allow_hyphen_values = true)]
    missing: Option<Vec<String>>,
    /// The text's encoding, such as gbk or windows-1252 [default: UTF-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// A spreadsheet's sheet, by name or number
    #[arg(long, value_name = "SHEET")]
    sheet: Option<String>,
    /// Names for the columns
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    pub names: Option<Vec<String>>,
    /// Take each file's class from its path, as is done for a folder of files without labels
    #[arg(long)]
    label_from_filename: bool,
    /// Where the class is in each path, such as '{group}_{label}*' or '{label}/*'
    #[arg(long, value_name = "PATTERN")]
    label_pattern: Option<String>,
    /// Refuse a log's banners, messages and torn lines, in place of leaving them out
    #[arg(long)]
    strict: bool,
    /// Start windows anew at each change of label, for separate runs laid end to end
    #[arg(long)]
    split_at_labels: bool,
    /// The counts in one unit of the files' numbers, such as 16384 or ax=16384,gx=131; a model remembers them
    #[arg(long, value_name = "FACTORS", value_delimiter = ',', value_parser = scale)]
    scale: Vec<InputScale>,
    #[command(flatten)]
    pub roles: Roles,
}

#[derive(Args)]
#[command(next_help_heading = "Columns (by name, or by number from 1)")]
pub struct Roles {
    /// What to predict [default: one named class, label or target, else the last]
    #[arg(long, value_name = "COLUMN", conflicts_with = "label_from_filename")]
    pub target: Option<String>,
    /// For anomalies, the target's normal class; the other rows only score the model
    #[arg(long, value_name = "CLASS", value_delimiter = ',', allow_negative_numbers = true)]
    normal: Vec<String>,
    /// The inputs [default: all but identifiers, dates and free text]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    features: Vec<String>,
    /// Columns to leave out
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    ignore: Vec<String>,
    /// The subject or recording; each stays on one side of every validation split
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,
    /// The time stamps; they are no input, and a jump in them ends a window
    #[arg(long, value_name = "COLUMN")]
    time: Option<String>,
}

impl Reading {
    pub fn options(&self) -> DataOptions {
        let Roles { target, normal, features, ignore, group, time } = &self.roles;
        let read = ReadOptions {
            delimiter: self.delimiter,
            decimal: self.decimal,
            header: (self.header || self.no_header).then_some(self.header),
            skip: self.skip,
            missing: self.missing.clone(),
            encoding: self.encoding.clone(),
            sheet: self.sheet.clone(),
            names: self.names.clone(),
            label_from_filename: self.label_from_filename,
            label_pattern: self.label_pattern.clone(),
            strict: self.strict,
        };
        DataOptions {
            read,
            target: target.clone(),
            normal: normal.clone(),
            features: features.clone(),
            ignore: ignore.clone(),
            group: group.clone(),
            time: time.clone(),
            split_at_labels: self.split_at_labels,
            scales: self.scale.clone(),
            ..DataOptions::default()
        }
    }
}

/// What `--task` asks for.
#[derive(Clone, Copy, PartialEq)]
enum Job {
    Predict(Task),
    DetectAnomalies,
}

/// What `--class-weight` gives.
#[derive(Clone, Default)]
struct Weights {
    rule: ClassWeight,
    given: Vec<(String, f32)>,
}

fn weights(text: &str) -> Result<Weights, &'static str> {
    let of_class = |pair: &str| {
        let (class, weight) = pair.rsplit_once('=')?;
        Some((class.trim().to_owned(), weight.trim().parse().ok()?))
    };
    let (rule, given) = match text.to_ascii_lowercase().as_str() {
        "balanced" => (ClassWeight::Balanced, Some(Vec::new())),
        "none" => (ClassWeight::Equal, Some(Vec::new())),
        _ => (ClassWeight::Equal, text.split(',').map(of_class).collect()),
    };
    Ok(Weights {
        rule,
        given: given.ok_or("give balanced, none, or weights such as ok=1,fail=20")?,
    })
}

/// A table to learn from.
#[derive(Args)]
pub struct Training {
    /// Files or folders: tables, serial logs, WAV and more; - is standard input
    #[arg(required = true, value_name = "DATA", help_heading = "Arguments")]
    pub data: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    /// Columns whose numbers are categories
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    categorical: Vec<String>,
    /// With anomaly, learn from normal rows alone [default: text, or at most 20 whole numbers, is classified]
    #[arg(long, value_parser = choice([("classify", Job::Predict(Task::Classify)), ("regress", Job::Predict(Task::Regress)), ("anomaly", Job::DetectAnomalies)]))]
    task: Option<Job>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    windows: Windows,
}

impl Training {
    pub fn options(&self, learning: Option<&Learning>) -> DataOptions {
        DataOptions {
            categorical: self.categorical.clone(),
            task: if let Some(Job::Predict(task)) = self.task { Some(task) } else { None },
            anomalies: self.task == Some(Job::DetectAnomalies),
            class_weights: learning
                .and_then(|it| it.class_weight.clone())
                .unwrap_or_default()
                .given,
            input: self.input.input,
            split: learning.and_then(|it| it.split),
            window: self.windows.options(),
            ..self.reading.options()
        }
    }

    /// The rows to learn from, and with `--window auto` the score of each window that was tried.
    pub fn read(
        &self,
        options: &DataOptions,
        build: &BuildOptions,
        bar: &Bar,
    ) -> crate::Result<(Dataset, Vec<WindowScore>)> {
        let mut read = (Dataset::read(&self.data, options)?, Vec::new());
        if options.leaves_window_open() {
            read = crate::choose_window(&read.0, build, bar)?;
        }
        bar.remarks(read.0.remarks());
        Ok(read)
    }
}

#[derive(Args)]
pub struct Input {
    /// The type that firmware passes in
    #[arg(long, value_name = "TYPE", default_value = "f32", value_parser = choice([InputType::F32, InputType::U8, InputType::I16, InputType::I32].map(|input| (input.name(), input))))]
    pub input: InputType,
}

#[derive(Args)]
#[command(next_help_heading = "Learning")]
pub struct Learning {
    /// The kind of model [default: cart; under a limit, the most accurate]
    #[arg(long, value_name = "NAME", value_parser = choice(Algorithm::ALL.map(|algorithm| (algorithm.name(), algorithm))))]
    algorithm: Option<Algorithm>,
    /// Find the most accurate model within this size, such as 512 or 2KiB
    #[arg(long, value_name = "SIZE", value_parser = size)]
    budget: Option<usize>,
    /// Find the most accurate model whose worst prediction takes at most N steps
    #[arg(long, value_name = "N")]
    max_steps: Option<usize>,
    /// Find the most accurate model that fits this much flash together with its runtime
    #[arg(long, value_name = "SIZE", value_parser = size)]
    flash: Option<usize>,
    /// The same for RAM: the stack, and a stream's samples
    #[arg(long, value_name = "SIZE", value_parser = size)]
    ram: Option<usize>,
    /// The same for the worst prediction or push, features included; on an AVR, in cycles
    #[arg(long, value_name = "N", value_parser = count)]
    max_instructions: Option<usize>,
    #[command(flatten)]
    pub processor: Processor,
    /// How a split of classes is scored [default: gini]
    #[arg(long, value_name = "NAME", value_parser = choice([("gini", Criterion::Gini), ("entropy", Criterion::Entropy)]))]
    criterion: Option<Criterion>,
    /// How much a row of each class counts, such as ok=1,fail=20; with balanced, all classes count alike
    #[arg(long, value_name = "balanced|none|WEIGHTS", value_parser = weights)]
    class_weight: Option<Weights>,
    /// Leave probabilities out
    #[arg(long)]
    no_proba: bool,
    /// Keep probabilities, even where a budget would be better spent on splits
    #[arg(long, conflicts_with = "no_proba")]
    proba: bool,
    /// Seeds every shuffle and sample
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// How a grown tree is cut back [default: cost-complexity for cart, pessimistic for c45, none for id3]
    #[arg(long, value_name = "HOW", help_heading = "Tree size", value_parser = choice([("cost-complexity", Prune::CostComplexity), ("pessimistic", Prune::Pessimistic), ("reduced-error", Prune::ReducedError), ("none", Prune::None)]))]
    prune: Option<Prune>,
    /// The most splits on a path; auto chooses by cross-validation
    #[arg(long, value_name = "N|auto", value_parser = depth, help_heading = "Tree size")]
    max_depth: Option<Depth>,
    /// The most leaves in a tree, which then grows best split first
    #[arg(long, value_name = "N", help_heading = "Tree size")]
    max_leaves: Option<usize>,
    /// The fewest rows in a node that is split [default: 2]
    #[arg(long, value_name = "N", help_heading = "Tree size")]
    min_samples_split: Option<usize>,
    /// The fewest rows in a leaf [default: 1; 2 for c45; up to 20 for boost]
    #[arg(long, value_name = "N", help_heading = "Tree size")]
    min_samples_leaf: Option<usize>,
    /// A node with less impurity is a leaf
    #[arg(long, value_name = "X", default_value_t = 0.0, help_heading = "Tree size")]
    min_impurity: f64,
    /// The least fall in a node's own impurity for it to be split
    #[arg(long, value_name = "X", default_value_t = 0.0, help_heading = "Tree size")]
    min_gain: f64,

    /// Trees in a forest, or rounds of boosting [default: a size for a microcontroller]
    #[arg(long, value_name = "N", help_heading = "Ensembles")]
    trees: Option<usize>,
    /// Inputs that each split of a forest chooses among [default: the square root; half for regression]
    #[arg(long, value_name = "N", help_heading = "Ensembles")]
    max_features: Option<usize>,
    /// The share of each boosted tree's step that is taken [default: 10 / rounds, from 0.05 to 0.5]
    #[arg(long, value_name = "X", help_heading = "Ensembles")]
    learning_rate: Option<f64>,
    /// Stop boosting before --trees rounds when held-out rows no longer gain, as it does without --trees
    #[arg(long, help_heading = "Ensembles")]
    early_stop: bool,

    /// Folds for the score; 0 for no estimate [default: 5, or one hold-out on a large table]
    #[arg(long, value_name = "K", group = "validation", help_heading = "Scoring")]
    folds: Option<usize>,
    /// Score on this share of the rows, and train on the rest
    #[arg(long, value_name = "SHARE", group = "validation", help_heading = "Scoring")]
    test_size: Option<f64>,
    /// Score on this file; may be repeated
    #[arg(long, value_name = "FILE", group = "validation", help_heading = "Scoring")]
    pub test: Vec<PathBuf>,
    /// How rows are held out [default: as the columns suggest]
    #[arg(long, value_name = "HOW", help_heading = "Scoring", value_parser = choice([("random", SplitBy::Random), ("time", SplitBy::Time)]))]
    split: Option<SplitBy>,

    #[command(flatten)]
    alarms: Alarms,
}

impl Learning {
    /// Every file that is read, for training or for testing.
    pub fn inputs<'a>(&'a self, training: &'a Training) -> impl Iterator<Item = &'a Path> + Clone {
        training.data.iter().chain(&self.test).map(PathBuf::as_path)
    }

    fn parameters(&self) -> Vec<Parameter> {
        let unless_zero = |least: f64| (least != 0.0).then_some(least);
        let given = [
            self.trees.map(Parameter::Trees),
            self.max_features.map(Parameter::MaxFeatures),
            self.learning_rate.map(Parameter::LearningRate),
            self.early_stop.then_some(Parameter::EarlyStop),
            self.prune.map(Parameter::Prune),
            self.max_depth.map(Parameter::MaxDepth),
            self.criterion.map(Parameter::Criterion),
            self.max_leaves.map(Parameter::MaxLeaves),
            self.min_samples_split.map(Parameter::MinSamplesSplit),
            self.min_samples_leaf.map(Parameter::MinSamplesLeaf),
            unless_zero(self.min_impurity).map(Parameter::MinImpurity),
            unless_zero(self.min_gain).map(Parameter::MinGain),
        ];
        given.into_iter().flatten().collect()
    }

    pub fn options(&self, training: &Training, target: Target) -> BuildOptions {
        let learn = LearnOptions {
            algorithm: self.algorithm,
            parameters: self.parameters(),
            class_weight: self.class_weight.clone().unwrap_or_default().rule,
            seed: self.seed,
        };
        let validation = match (self.folds, self.test_size, &self.test[..]) {
            (Some(folds), ..) => Validation::Folds(folds),
            (_, Some(share), _) => Validation::TestSize(share),
            (.., []) => Validation::Auto,
            _ => Validation::Test(self.test.clone(), training.reading.options().read),
        };
        let probabilities = (self.proba || self.no_proba).then_some(self.proba);
        BuildOptions {
            learn,
            alarms: self.alarms.options(),
            validation,
            budget: self.budget,
            max_steps: self.max_steps,
            limits: Limits {
                flash: self.flash,
                ram: self.ram,
                instructions: self.max_instructions,
            },
            device: target.device,
            form: target.form,
            probabilities,
            ..BuildOptions::default()
        }
    }
}

#[derive(Args)]
pub struct Processor {
    /// The processor that flash, RAM and instructions are given for
    #[arg(long, value_name = "NAME", ignore_case = true, default_value = "cortex-m0", value_parser = choice(Cpu::ALL.map(|cpu| (cpu.name(), cpu))))]
    cpu: Cpu,
}

/// How a model will get into firmware.
#[derive(Clone, Copy)]
pub struct Target {
    pub form: Form,
    pub device: Device,
    pub inline: bool,
}

impl Processor {
    /// For a .bin file.
    pub fn loading(&self, form: Form) -> Target {
        Target { form, device: Device { cpu: self.cpu, language: Language::Binary }, inline: false }
    }

    pub fn target_of(&self, language: Language, form: Form) -> anyhow::Result<Target> {
        if (self.cpu, language) == (Cpu::Avr, Language::Rust) {
            return crate::cli::usage(
                "--cpu avr has figures only for C; write a .h or a .bin file",
            );
        }
        Ok(Target { form, device: Device { cpu: self.cpu, language }, inline: false })
    }
}
