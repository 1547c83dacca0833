//! Finds the class in paths. It is the part that recurs across files, once numbers, dates and
//! one-off suffixes are set aside. If two parts qualify, the user is asked.

use indexmap::{IndexMap, IndexSet};

use super::Names;
use super::pattern::Pattern;
use super::words::{Words, searchable};
use crate::support::error::{Error, Result, error};
use crate::support::message::{Message, message};
use crate::support::names::{Lookup, canonical};
use crate::support::text::listed_quoted;
use crate::table::TARGET_NAMES;

/// One part of every path: a way to read the classes.
#[derive(Clone)]
struct Part<'a> {
    /// For each file, the part's words.
    words: Vec<Words<'a>>,
    /// How many folders and names follow it in the first path.
    depth: usize,
    /// Whether it is too doubtful to be taken without asking.
    is_doubtful: bool,
}

impl<'a> Part<'a> {
    fn map(&self, change: impl Fn(&Words<'a>) -> Words<'a>) -> Self {
        Self { words: self.words.iter().map(change).collect(), ..*self }
    }

    fn keys(&self) -> Vec<String> {
        self.words.iter().map(Words::key).collect()
    }

    fn classes(&self) -> Vec<String> {
        self.words.iter().map(Words::text).collect()
    }

    /// Each of its values, with the number of files that have it.
    fn counts(&self) -> IndexMap<String, usize> {
        let mut counts = IndexMap::new();
        self.keys().into_iter().for_each(|key| *counts.entry(key).or_default() += 1);
        counts
    }

    /// Whether every file has it, and not all have the same.
    fn differs(&self) -> bool {
        self.words.iter().all(|words| words.len() > 0) && self.counts().len() > 1
    }

    /// The share of files that have the same value as some other file.
    fn recurrence(&self) -> f64 {
        self.counts().values().filter(|&&count| count > 1).sum::<usize>() as f64
            / self.words.len() as f64
    }

    /// Whether it only counts takes (`a`, `b`) or names the sides of a split (`train`, `test`).
    fn is_tag(&self) -> bool {
        let is_side =
            |key: &str| ["train", "test", "valid"].iter().any(|side| key.starts_with(side));
        self.counts().keys().all(|key| key.len() == 1 || is_side(key) && !key.contains(' '))
    }

    /// Without the words that every file has at its start or its end, such as `log`.
    fn without_shared_words(mut self) -> Self {
        for from_end in [false, true] {
            while let Some((first, rest)) = self.split(1, from_end)
                && first.counts().len() == 1
            {
                self = rest;
            }
        }
        self
    }

    /// Without the `final` of a lone `walk_final`, beside several files that are just `walk`.
    fn without_one_off_suffixes(self) -> Self {
        let counts = self.counts();
        self.map(|words| {
            let shorter = words.only(0..words.len() - 1);
            let is_lone = counts[&words.key()] == 1 && words.span().end == words.name.len();
            let has_family = counts.get(&shorter.key()).is_some_and(|&count| count > 1);
            if is_lone && has_family { shorter } else { words.clone() }
        })
    }

    /// The readings in which a number belongs to the class: `gear1` and `gear2` beside `neutral`,
    /// or the `7` of `7_ann_12`.
    fn numbered_readings(&self) -> Vec<Self> {
        let classes = self.counts().len();
        let longer = self.map(|words| words.with_number(self.depth == 0));
        let is_lacking =
            longer.words.iter().zip(&self.words).any(|(long, own)| long.span() == own.span());
        let is_class = is_lacking
            && longer.counts().len() > classes
            && (self.depth == 0 || longer.recurrence() > 0.9);

        let leading = self.map(|words| {
            let numbers = Words::numbers_of(words.name);
            let before =
                numbers.places.iter().filter(|number| number.end < words.span().start).count();
            numbers.only(
                0..usize::from(before == 1 && numbers.len() > 1 && numbers.places[0].start == 0),
            )
        });
        let pairs: IndexSet<_> = leading.keys().into_iter().zip(self.keys()).collect();
        let is_crossed = leading.differs()
            && leading.recurrence() > 0.9
            && pairs.len() > classes.max(leading.counts().len());
        is_class.then_some(longer).into_iter().chain(is_crossed.then_some(leading)).collect()
    }

    /// The first or the last `count` words, and the others, if every file has more than that.
    fn split(&self, count: usize, from_end: bool) -> Option<(Self, Self)> {
        self.words.iter().all(|words| words.len() > count).then(|| {
            let at = |words: &Words| if from_end { words.len() - count } else { count };
            let start = self.map(|words| words.only(0..at(words)));
            let end = self.map(|words| words.only(at(words)..words.len()));
            if from_end { (end, start) } else { (start, end) }
        })
    }

    /// The ways to read a name of several words: whole, or as a class and something else.
    fn readings(self) -> Vec<Self> {
        let splits = (1..4).flat_map(|count| [false, true].map(|end| self.split(count, end)));
        for (one, other) in splits.flatten().filter(|(one, other)| one.differs() && other.differs())
        {
            // Each different name counts once, however many takes it has.
            let pairs: IndexSet<_> = one.keys().into_iter().zip(other.keys()).collect();
            let is_reused = |part: &Self| part.counts().len() * 3 <= pairs.len() * 2;
            let [one, other] = if is_reused(&one) { [one, other] } else { [other, one] };
            if other.is_tag() && !one.is_tag() {
                return vec![one];
            }
            if one.is_tag() && !other.is_tag() {
                return vec![other];
            }
            if is_reused(&one) && is_reused(&other) {
                return vec![one, other, self];
            }
            if is_reused(&one) && one.recurrence() > 0.9 {
                // A word that only one file has is a suffix, or else half of the class's name.
                let is_suffix = other.recurrence() == 0.0 && one.counts().len() * 4 <= pairs.len();
                return if is_suffix { vec![one] } else { vec![one, self] };
            }
        }
        vec![self]
    }

    /// Whether its words are among the other's, as when a folder's name starts its files' names.
    fn is_within(&self, other: &Self) -> bool {
        let padded = |key: &String| format!(" {key} ");
        self.keys()
            .iter()
            .zip(&other.keys())
            .all(|(own, other)| padded(other).contains(&padded(own)))
    }

    /// A pattern that gives this part, if there is one.
    fn pattern(&self, paths: &[Names]) -> Option<String> {
        let edge = |mark: &dyn Fn(&Words) -> Option<char>| {
            let marks: IndexSet<_> = self.words.iter().map(mark).collect();
            match marks.iter().collect::<Vec<_>>()[..] {
                [None] => None,
                [Some(mark)] if !mark.is_alphanumeric() => Some(mark.to_string()),
                _ => Some(String::new()),
            }
        };
        let before = edge(&|words| words.name[..words.span().start].chars().next_back());
        let after = edge(&|words| words.name[words.span().end..].chars().next());
        let before = before.map_or(String::new(), |mark| format!("*{mark}"));
        let first = &self.words[0];
        let tail = &first.name[first.span().end..];
        let counted = format!("{}{{number}}", tail.trim_end_matches(|c: char| c.is_ascii_digit()));
        let gives_classes = |pattern: &String| {
            let Ok(pattern) = Pattern::new(pattern) else { return false };
            let class = |names: &Names| pattern.read(names).and_then(|(class, _)| class);
            paths.iter().map(class).eq(self.classes().into_iter().map(Some))
        };
        let endings =
            [after.map_or(String::new(), |mark| format!("{mark}*")), "*".to_owned(), counted];
        let folders = "/*".repeat(self.depth);
        endings
            .into_iter()
            .map(|after| format!("{before}{{label}}{after}{folders}"))
            .find(gives_classes)
    }
}

/// Each level of folders that every path has, and the files' own names. Where some paths are deeper
/// than others, the files' own folders are one more.
fn levels<'a>(paths: &'a [Names], words_of: fn(&'a str) -> Words<'a>) -> Vec<Part<'a>> {
    let level = |place: &dyn Fn(&Names) -> usize| Part {
        words: paths.iter().map(|names| words_of(&names[place(names)])).collect(),
        depth: paths[0].len() - 1 - place(&paths[0]),
        is_doubtful: false,
    };
    let folders = paths.iter().map(|names| names.len() - 1).min().unwrap_or(0);
    let is_uneven = folders > 0 && paths.iter().any(|names| names.len() - 1 > folders);
    let innermost =
        is_uneven.then(|| Part { is_doubtful: true, ..level(&|names| names.len() - 2) });
    let folders = (0..folders).map(|place| level(&|_| place));
    folders.chain(innermost).chain([level(&|names| names.len() - 1)]).collect()
}

/// The parts that could be the class, less those that a better one rules out.
fn candidates(paths: &[Names]) -> Vec<Part<'_>> {
    let levels = levels(paths, Words::of).into_iter().filter(Part::differs);
    let mut levels: Vec<Part> =
        levels.map(|level| level.without_shared_words().without_one_off_suffixes()).collect();
    if levels.iter().any(|level| !level.is_tag()) {
        levels.retain(|level| !level.is_tag());
    }
    let mut parts: Vec<Part> = Vec::new();
    for level in levels {
        let readings = level.readings();
        // Files' names often repeat their folder's.
        if !parts.iter().any(|above| readings.iter().any(|part| above.is_within(part))) {
            let numbered = readings.iter().flat_map(Part::numbered_readings).collect();
            parts.extend([readings, numbered].concat());
        }
    }
    if parts.iter().any(|part| part.depth == 0 && part.recurrence() >= 0.5) {
        parts.retain(|part| !part.is_doubtful);
    }
    let recurs = |part: &Part| part.recurrence() >= 0.5;
    let recurring: Vec<usize> =
        parts.iter().filter(|part| recurs(part)).map(|part| part.depth).collect();
    parts.retain(|part| recurring.is_empty() || recurring.contains(&part.depth));
    parts
}

/// Classes that are numbers: the folders `0` and `1`, or the names `class_1` and `class_2`.
fn numbered(paths: &[Names]) -> Option<Vec<String>> {
    let is_class = |number: &Words| {
        let before = canonical(&number.name[..number.span().start]);
        TARGET_NAMES.contains(&before.trim_end_matches(['_', '-', ' ']))
    };
    let numbers = levels(paths, Words::numbers_of).into_iter().find(|level| {
        let is_folder = |number: &Words| level.depth > 0 && number.text() == number.name;
        let first = level.map(|numbers| numbers.only(0..numbers.len().min(1)));
        first.differs()
            && (first.words.iter().all(is_class)
                || first.words.iter().all(is_folder) && first.recurrence() >= 0.5)
    })?;
    Some(numbers.map(|numbers| numbers.only(0..1)).classes())
}

/// The model's class that each path has: in the deepest name that has one, the longest.
fn known_classes(paths: &[Names], known: &[String]) -> Option<Vec<String>> {
    let known: Vec<_> = known.iter().map(|class| (searchable(class), class)).collect();
    let in_name = |name: &String| {
        let name = searchable(name);
        let found = known.iter().filter(|(class, _)| class.len() > 1 && name.contains(class));
        found.max_by_key(|(class, _)| class.len()).map(|&(_, class)| class.clone())
    };
    // A number may only count the takes, so it is the class only if the path has no other.
    let has_words = known.iter().all(|(class, _)| class.contains(char::is_alphabetic));
    let in_path = |names: &Names| {
        let mut found = names.iter().rev().take(3).filter_map(in_name);
        found.next().filter(|first| has_words || found.all(|other| other == *first))
    };
    paths.iter().map(in_path).collect()
}

fn ask(parts: &[Part], paths: &[Names]) -> Error {
    let offer = |part: &Part| {
        let classes: IndexSet<String> = part.classes().into_iter().collect();
        let how = part
            .pattern(paths)
            .map_or("sorting the files into a folder for each class".into(), |pattern| {
                message!([LabelPattern = pattern])
            });
        message!("\n  " (how) " gives " (listed_quoted(classes, 6)))
    };
    let offers = parts.iter().map(offer).fold(Message::default(), Message::then);
    error!(Ambiguous,
        "the files' paths leave the class in doubt; say where it is:" (offers)
        "\n{{group}} in place of a * keeps each subject or site on one side of every validation split"
    )
}

pub(super) fn classes(paths: &[Names], known: &[String]) -> Result<Option<Vec<String>>> {
    let parts = candidates(paths);
    let lookup = Lookup::new(known);
    let all_known =
        |classes: &Vec<String>| classes.iter().all(|class| lookup.find(class).is_some());
    let mut readings = parts.iter().map(Part::classes).chain(numbered(paths));
    if let Some(classes) = readings.find(all_known).or_else(|| known_classes(paths, known)) {
        return Ok(Some(classes));
    }
    match &parts[..] {
        [] => Ok(numbered(paths)),
        [part] if !part.is_doubtful => Ok(Some(part.classes())),
        _ => Err(ask(&parts, paths)),
    }
}
