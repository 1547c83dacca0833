//! What was guessed or decided on the way, and that the user should know.

use std::path::{Path, PathBuf};

use super::message::{Message, message};
use super::text::{counted, exact, hertz, listed, listed_quoted, printable, quoted};

/// Something that the user should know, though it is no error. [`message`](Self::message) puts it
/// into words.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text explains its fields")]
pub enum Remark {
    /// Files were read. `details` name their formats and their headers.
    Read {
        files: Vec<PathBuf>,
        rows: usize,
        columns: usize,
        details: Vec<String>,
        comments: usize,
        empty_rows: usize,
    },
    /// Files in a folder were not read, since they are empty or of another kind.
    FilesPassedOver { files: Vec<PathBuf> },
    /// Each file's class is taken from its path, as this one is.
    ClassesFromPaths { file: PathBuf, class: String },
    /// The paths could name classes too, but this column is taken as the target.
    PathsNotUsed { column: String },
    /// Lines that are no rows were left out. `places` has their numbers in each file.
    StrayLines { places: Vec<(PathBuf, Vec<usize>)> },
    /// A closing line of totals was left out.
    TotalSkipped { file: PathBuf, word: String, line: usize },
    /// An ARFF file gives some rows a weight other than 1.
    WeightsNotUsed { rows: usize },
    /// A column has numbers among its words, and so they count as categories.
    NumbersAsCategories { column: String, words: Vec<String> },
    /// A WAV file or the like is read one sample at a time.
    SamplesWithoutWindow,
    /// Nothing names a time column's unit. The likely one gives this rate.
    TimeUnitGuessed { column: String, seconds: f64, rate: f32 },
    /// Time jumps this often within a file, first at this place.
    TimeJumps { count: usize, first: String },
    /// Files were sampled at another rate than the model's, the first of them at `found`.
    OtherRate { files: Vec<PathBuf>, found: f32, trained: f32 },
    /// Some inputs lie far outside their training range.
    FarOutsideTraining { inputs: Vec<Outlier> },
    /// The budget has no room for the inputs' training ranges.
    RangesNotStored,
    /// A word such as `NA` occurs among classes or categories, and counts as missing.
    WordIsMissing { column: String, word: String, cells: usize },
    /// Some spellings differ only in letter case or spacing. They are one label if `merged`.
    Spellings { column: String, spellings: Vec<String>, merged: bool },
    /// A column has whole numbers that an `f32` must round.
    NeedsI32 { column: String },
    /// An input holds dates or times, which the model gets as seconds.
    DatesAsSeconds { column: String },
    /// Rows were left out, since they have no target.
    RowsWithoutTarget { rows: usize },
    /// A log was cut into windows.
    CutIntoWindows { samples: usize, windows: usize },
    /// A log's events, and changed copies of them, gave so many windows to learn from.
    CutIntoEvents { events: usize, windows: usize },
    /// Every row is taken as normal, though this column is named as labels are.
    LabelsAsInput { column: String },
    /// Every file is taken as normal, though the paths hold these classes.
    PathsTakenAsNormal { classes: Vec<String> },
    /// Rows to score an anomaly detector on have no labels.
    AllTakenAsNormal,
    /// A threshold rests on so few rows that it may not hold on new ones.
    FewRowsForThreshold { rows: usize },
    /// So many unbroken stretches of a log give no window.
    ShorterThanWindow { stretches: usize },
    /// These channels have missing values. So many samples had no earlier value to repeat, and so many had.
    MissingSamples { columns: Vec<String>, dropped: usize, filled: usize },
    /// The file that starts here has its newest sample first.
    TimeRunsBackward { first: String },
    /// So many windows hold samples of more than one class.
    WindowsSpanLabels { windows: usize },
    /// So many runs of one class start and end between two of the device's answers.
    EventsBetweenHops { events: usize },
    /// These channels have a few samples that are thousands of times as large as the rest.
    HugeSamples { columns: Vec<String> },
    /// The first file of each pair holds the same values as the second.
    CopiedFiles { pairs: Vec<[PathBuf; 2]> },
    /// Validation holds out stretches of rows, since each row is much like its neighbours.
    SplitByNeighbours,
    /// Validation keeps equal rows on one side. So many repeat an earlier one.
    SplitByCopies { rows: usize },
    /// Validation holds out stretches of each recording, since a class has only one.
    TooFewRecordings,
    /// These classes cannot be learned while their one group is held out.
    ClassesOfOneGroup { classes: Vec<String> },
    /// An XGBoost file does not say which number, if any, means missing.
    MissingNotSaved,
    /// So many rows of the test files are training rows too.
    TestRowsTrainedOn { rows: usize },
    /// These numbers are read as missing, though the model does not take them as that.
    MarkersNotStored { numbers: Vec<String> },
    /// Validation keeps each value of this column on one side.
    SplitByGroup { column: String },
    /// Validation keeps each file or capture on one side.
    SplitByRecording,
    /// Validation holds out stretches of time, since this column is a time in order.
    SplitByTime { column: String },
    /// Validation holds out stretches of time, since this column has too few groups.
    TooFewGroups { column: String },
    /// Columns were matched to the model's inputs by position, and this one was left over.
    TargetByPosition { column: String },
    /// An imported file has trees after its best round, which are left out.
    TreesAfterBestRound { used: usize, saved: usize },
    /// An imported classifier takes its class from a raw margin, and so has no probabilities.
    RawMarginCut,
    /// An imported file did not keep the names of an input's categories.
    CategoriesAsCodes { column: String },
    /// An imported file's list of categories is given to `column`, though it suits `other` too.
    CategoriesPlaced { categories: Vec<String>, column: String, other: String },
    /// An imported model tells values of this input apart that are the same as an `f32`.
    FinerThanF32 { column: String },
    /// A model without names has its class numbers matched to the table's classes in order.
    ClassesByOrder { numbers: Vec<String>, classes: Vec<String> },
    /// An input has categories that the model has never seen.
    UnseenCategories { column: String, categories: Vec<String>, cells: usize },
    /// The target has classes that the model has never seen.
    UnseenClasses { classes: Vec<String>, rows: usize },
    /// These classes of an earlier model keep their numbers, though no row is of them.
    ClassesWithoutRows { classes: Vec<String> },
    /// The model has a later version of the format than the one that it replaces.
    NewerFormat,
    /// The earlier model had an operating point for this class, and the new one has none.
    PointNotKept { class: String },
}

/// An input that lies far outside its training range.
#[derive(Clone, Debug, PartialEq)]
pub struct Outlier {
    /// Its name.
    pub column: String,
    /// Its least and greatest value here.
    pub found: [f32; 2],
    /// The same in training.
    pub trained: [f32; 2],
}

fn paths(files: &[PathBuf], most: usize) -> String {
    listed(files.iter().map(|file| printable(&file.display().to_string())), most)
}

/// The folder that several files are all in, which need not be repeated for each.
fn common_folder<'a>(mut files: impl Iterator<Item = &'a Path> + Clone) -> &'a Path {
    let first = files.next().filter(|_| files.clone().next().is_some());
    let mut folders = first.into_iter().flat_map(|first| first.ancestors().skip(1));
    folders
        .find(|folder| files.clone().all(|file| file.starts_with(folder)))
        .unwrap_or(Path::new(""))
}

/// `line 3`, or `lines 3, 7-9`.
fn line_numbers(lines: &[usize]) -> String {
    let run = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    let runs = lines.chunk_by(|a, b| a + 1 == *b).map(run);
    format!("{} {}", if lines.len() == 1 { "line" } else { "lines" }, listed(runs, 6))
}

impl Remark {
    /// Whether it only repeats `other` for a later part of a live log. Stray lines are always news.
    #[expect(clippy::wildcard_enum_match_arm, reason = "other remarks are about the whole input")]
    pub(crate) fn says_the_same_as(&self, other: &Self) -> bool {
        match self {
            Self::StrayLines { .. } => false,
            Self::UnseenCategories { column, .. } => {
                matches!(other, Self::UnseenCategories { column: same, .. } if same == column)
            }
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    /// The remark in words.
    pub fn message(&self) -> Message {
        let overrides = message!("; " [Split = "random"] " overrides");
        let by_time =
            || message!("so validation tests on whole stretches of time (" [Split = "time"] ")");
        match self {
            Self::CutIntoEvents { events, windows } => message!(
                "found {}; with shifted and changed copies, they give {} to learn from",
                counted(*events, "event"),
                counted(*windows, "window")
            ),
            Self::LabelsAsInput { column } => message!(
                "every row is taken as normal, and " (quoted(column)) " is not read as labels; if it holds them, pass "
                [Target = column] " and " [Normal]
            ),
            Self::PathsTakenAsNormal { classes } => message!(
                "every file is taken as normal, though the paths name " (listed_quoted(classes, 5)) "; if some are faults, "
                "name the others with " [Normal]
            ),
            Self::AllTakenAsNormal => message!(
                "no column of labels was found, so every row is taken as normal; " [Target] " and " [Normal] " name them"
            ),
            Self::FewRowsForThreshold { rows } => message!(
                "the threshold rests on " (counted(*rows, "example")) ", which is too few to show that it holds; record more, or ask for less"
            ),
            Self::Read { files, rows, columns, details, comments, empty_rows } => {
                let source =
                    if files.len() == 1 { paths(files, 1) } else { counted(files.len(), "file") };
                let skipped = [(*comments, "comment line"), (*empty_rows, "empty row")];
                let skipped = skipped.iter().filter(|count| count.0 > 0);
                let skipped: String = skipped
                    .map(|&(count, what)| format!(", {} skipped", counted(count, what)))
                    .collect();
                let size = format!("{} of {}", counted(*rows, "row"), counted(*columns, "column"));
                message!("read {source}: {size}, {}{skipped}", listed(details, 6))
            }
            Self::FilesPassedOver { files } => message!(
                "passed over {} (empty, or not data): {}",
                counted(files.len(), "file"),
                paths(files, 5)
            ),
            Self::ClassesFromPaths { file, class } => message!(
                "each file's class comes from its path, as " (quoted(class)) " does from "
                (paths(std::slice::from_ref(file), 1)) "; " [LabelPattern] " overrides"
            ),
            Self::PathsNotUsed { column } => message!(
                "the files have their own labels in " (quoted(column)) "; " [LabelFromFilename] " takes the classes from their paths instead"
            ),
            Self::StrayLines { places } => {
                let count = places.iter().map(|(_, lines)| lines.len()).sum();
                let folder = common_folder(places.iter().map(|(file, _)| file.as_path()));
                let place = |(file, lines): &(PathBuf, Vec<usize>)| {
                    let name = file.strip_prefix(folder).unwrap_or(file).to_string_lossy();
                    format!("{} ({})", printable(&name), line_numbers(lines))
                };
                message!(
                    "left out " (counted(count, "line")) " of titles, messages or torn rows: "
                    (listed(places.iter().map(place), 10)) "; " [Strict] " refuses such lines"
                )
            }
            Self::TotalSkipped { file, word, line } => {
                message!("{}: {} on line {line} skipped", file.display(), quoted(word))
            }
            Self::WeightsNotUsed { rows } => message!(
                "the file gives weights to {}, but every row counts once here",
                counted(*rows, "row")
            ),
            Self::NumbersAsCategories { column, words } => message!(
                (quoted(column)) " has numbers, but is taken as categories because of " (listed_quoted(words, 3))
                "; " [Categorical = printable(column)] " confirms it, and " [Missing]
                " names words that mean no value"
            ),
            Self::SamplesWithoutWindow => message!(
                "each sample of these recordings is taken by itself; pass " [Window] " to learn from stretches of them"
            ),
            Self::TimeUnitGuessed { column, seconds, rate } => {
                let units = ["seconds", "milliseconds", "microseconds", "nanoseconds"];
                let unit = units[((-libm::log10(*seconds) / 3.0).round() as usize).min(3)];
                message!(
                    (quoted(column)) " is taken as {unit}, which makes " (hertz((*rate).into())) "; " [Rate] " overrides"
                )
            }
            Self::TimeJumps { count, first } => message!(
                "time jumps in {}, first at {first}; no window spans a jump",
                counted(*count, "place")
            ),
            Self::OtherRate { files, found, trained } => message!(
                "the model was trained at {}, but {} has another rate ({}); its answers may be wrong",
                hertz((*trained).into()),
                paths(files, 3),
                hertz((*found).into())
            ),
            Self::FarOutsideTraining { inputs } => {
                let range =
                    |[least, most]: [f32; 2]| format!("{} to {}", exact(least), exact(most));
                let one = |input: &Outlier| {
                    format!(
                        "{} is {} (trained on {})",
                        quoted(&input.column),
                        range(input.found),
                        range(input.trained)
                    )
                };
                message!(
                    "inputs lie far outside the training range, so check their units and the sensor's scale: {}",
                    listed(inputs.iter().map(one), 3)
                )
            }
            Self::RangesNotStored => message!(
                "there is no room to store each input's training range, so predicting will not warn of data in other units"
            ),
            Self::WordIsMissing { column, word, cells } => message!(
                "in " (quoted(column)) ", " (quoted(word)) " (" (counted(*cells, "cell"))
                ") is taken as missing; if it is a real value, pass " [Missing = ""]
            ),
            Self::Spellings { column, spellings, merged } => message!(
                "in {}, spellings such as {} are {}",
                quoted(column),
                listed_quoted(spellings, 3),
                if *merged { "taken as one" } else { "kept apart, since each is in regular use" }
            ),
            Self::NeedsI32 { column } => message!(
                (quoted(column)) " has whole numbers that an f32 must round; " [Input = "i32"]
                " keeps them exact"
            ),
            Self::DatesAsSeconds { column } => message!(
                "{} is given to the model as seconds since 1970, or since midnight",
                quoted(column)
            ),
            Self::RowsWithoutTarget { rows } => {
                message!("left out " (counted(*rows, "row")) " with no target; " [Missing] " says which words mean none")
            }
            Self::CutIntoWindows { samples, windows } => {
                message!("cut {} into {}", counted(*samples, "sample"), counted(*windows, "window"))
            }
            Self::ShorterThanWindow { stretches } => message!(
                "left out " (counted(*stretches, "piece")) " of the log, since each is shorter than " [Window]
            ),
            Self::MissingSamples { columns, dropped, filled } => {
                let fates = [
                    (*filled, "the last value is repeated in", ""),
                    (*dropped, "left out", " with no earlier value to repeat"),
                ];
                let fates = fates
                    .into_iter()
                    .filter(|fate| fate.0 > 0)
                    .map(|(count, what, why)| format!("{what} {}{why}", counted(count, "sample")));
                message!(
                    "values of {} are missing: {}",
                    listed_quoted(columns, 5),
                    Vec::from_iter(fates).join("; ")
                )
            }
            Self::TimeRunsBackward { first } => message!(
                "time runs backward from {first}, so windows hold their newest sample first. Nothing is \
                 learned from their parts, and a model that reads those misjudges them; sort the rows by time"
            ),
            Self::WindowsSpanLabels { windows } => message!(
                "the label changes within " (counted(*windows, "window")) ", and the last sample's counts; "
                "if these are separate runs laid end to end, pass " [SplitAtLabels]
            ),
            Self::EventsBetweenHops { events } => message!(
                "no window ends within " (counted(*events, "short event")) ", so the device may miss such "
                "events. They are learned from, but only a smaller " [Hop] " can score them"
            ),
            Self::HugeSamples { columns } => message!(
                "a few samples of " (listed_quoted(columns, 5)) " are thousands of times as large as the rest, "
                "so its features come at two scales; if they only mark a fault, list them in " [Missing]
            ),
            Self::CopiedFiles { pairs } => {
                let pair = |pair: &[PathBuf; 2]| {
                    format!("{} repeats {}", paths(&pair[..1], 1), paths(&pair[1..], 1))
                };
                message!(
                    "{}; a copy stays on one side of every validation split with its original",
                    listed(pairs.iter().map(pair), 3)
                )
            }
            Self::SplitByNeighbours => message!(
                "each row is much like its neighbours, as in a recording, "(by_time())(overrides)
            ),
            Self::SplitByCopies { rows } => message!(
                "the table has " (counted(*rows, "repeated row")) ", so no row is tested on a model that learned its "
                "copy" (overrides)
            ),
            Self::TooFewRecordings => message!(
                "some classes have only one recording, so validation tests on stretches of it. A new "
                "recording may score lower: record each class at least twice"
            ),
            Self::ClassesOfOneGroup { classes } => message!(
                "the class {} has only one subject or recording. The saved model learns it, but no model \
                that is tested on it has seen it, so it scores no recall: record it again",
                listed_quoted(classes, 5)
            ),
            Self::MissingNotSaved => message!(
                "only NaN is taken as missing; if you trained with XGBoost's `missing=`, give that number to "
                    [Missing]
            ),
            Self::TestRowsTrainedOn { rows } => message!(
                [Test] " repeats " (counted(*rows, "training row")) ", which flatters the score"
            ),
            Self::MarkersNotStored { numbers } => message!(
                "the model takes " (listed(numbers, 5)) " as a measurement, so a device gives these answers only if "
                "firmware passes a missing value instead; build or import it with " [Missing] " to change that"
            ),
            Self::SplitByGroup { column } => message!(
                (quoted(column)) " names a subject or recording, so each stays on one side of "
                "every validation split (" [Group] ")" (overrides) ", and " [Features] " makes it an input"
            ),
            Self::SplitByRecording => {
                message!("each file or capture stays on one side of every validation split")
            }
            Self::SplitByTime { column } => {
                message!((quoted(column)) " is an ordered time, " (by_time()) (overrides))
            }
            Self::TooFewGroups { column } => message!(
                (quoted(column)) " names too few subjects or recordings to hold some out, "
                (by_time()) (overrides)
            ),
            Self::TargetByPosition { column } => message!(
                "the model's inputs are matched by position, and " (quoted(column))
                " is taken as the target; " [Target] " names another"
            ),
            Self::TreesAfterBestRound { used, saved } => message!(
                "the model keeps {used} of the file's {}, up to its `best_iteration`; to keep all, call `set_attr(best_iteration=None)` on the booster before saving",
                counted(*saved, "tree")
            ),
            Self::RawMarginCut => message!(
                "with binary:logitraw, XGBClassifier gives the second class where the raw margin is above 0.5; the model does the same, and has no probabilities"
            ),
            Self::CategoriesAsCodes { column } => message!(
                "the file did not keep the names of the categories in " (quoted(column))
                ", so the model takes their codes; " [Categories] " names them"
            ),
            Self::CategoriesPlaced { categories, column, other } => message!(
                "the categories " (listed_quoted(categories, 4)) " are taken as those of " (quoted(column))
                ", though they suit " (quoted(other)) " too; " [CategoryColumns] " overrides"
            ),
            Self::FinerThanF32 { column } => message!(
                "{} has more digits than an f32 holds, so rows near a threshold can get another answer than the library's; subtract an offset from it and train again",
                quoted(column)
            ),
            Self::ClassesByOrder { numbers, classes } => message!(
                "the model has no names, so its classes {} are taken as {}",
                listed_quoted(numbers, 8),
                listed_quoted(classes, 8)
            ),
            Self::UnseenCategories { column, categories, cells } => message!(
                "in {}, the model has never seen {} ({}); they go the way of a missing value",
                quoted(column),
                listed_quoted(categories, 5),
                counted(*cells, "cell")
            ),
            Self::ClassesWithoutRows { classes } => message!(
                "no row is of the class {}; such a class keeps its number, but the model will not learn it",
                listed_quoted(classes, 5)
            ),
            Self::NewerFormat => message!(
                "the model of " [Like] " has format version 1 and this one has version 2, which firmware from treelet 0.1.0 refuses; "
                [Algorithm = "boost"] " and " [FeatureSet = "basic"] " keep to version 1"
            ),
            Self::PointNotKept { class } => message!(
                "the model of " [Like] " had a threshold for " (quoted(class)) ", and this one has none; pass "
                [Positive = class] " again, with " [MinRecall] " or " [FalseAlarms]
            ),
            Self::UnseenClasses { classes, rows } => message!(
                "the model has never seen the class {} ({}); those rows count as mistakes",
                listed_quoted(classes, 5),
                counted(*rows, "row")
            ),
        }
    }
}

impl std::fmt::Display for Remark {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.message().fmt(f)
    }
}
