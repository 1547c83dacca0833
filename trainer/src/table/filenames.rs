//! Makes class labels of files' names.

use std::path::{Path, PathBuf};

use crate::support::names::Lookup;

const MARKS: [char; 4] = ['_', '-', ' ', '.'];

fn word_starts(name: &str) -> impl DoubleEndedIterator<Item = usize> {
    std::iter::once(0)
        .chain(name.rmatch_indices(MARKS).rev().map(|(at, _)| at + 1))
        .filter(|&at| at < name.len())
}

/// The name without a closing number, `train` or `test`, if it has one.
fn without_tag(name: &str) -> Option<String> {
    let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches(MARKS);
    let tagged = unnumbered
        .rsplit_once(MARKS)
        .filter(|(_, tag)| ["train", "test"].iter().any(|word| tag.eq_ignore_ascii_case(word)));
    let bare = tagged.map_or(unnumbered, |(bare, _)| bare);
    (bare != name && !bare.is_empty()).then(|| bare.to_owned())
}

/// Each file's label. `known` holds a model's classes, if there is a model.
pub(super) fn labels(files: &[PathBuf], known: &[String]) -> Vec<String> {
    let name = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let stems: Vec<String> = files.iter().map(|file| name(file)).collect();
    let untagged: Option<Vec<String>> = stems.iter().map(|stem| without_tag(stem)).collect();
    let folders: Vec<String> =
        files.iter().map(|file| file.parent().map_or(String::new(), name)).collect();
    let differ = |names: &[String]| names.iter().any(|name| *name != names[0]);
    // Every way to drop words that all the names start with, the longest first.
    let endings = |names: &Vec<String>| {
        let shared = |&at: &usize| {
            names.iter().all(|name| name.len() > at && name.starts_with(&names[0][..at]))
        };
        let cut = |at: usize| names.iter().map(|name| name[at..].to_owned()).collect::<Vec<_>>();
        word_starts(&names[0]).rev().filter(shared).map(cut).collect::<Vec<_>>()
    };

    let ways: Vec<Vec<String>> =
        untagged.iter().chain([&folders, &stems]).flat_map(endings).collect();
    let known = Lookup::new(known);
    let all_known = |names: &&Vec<String>| names.iter().all(|name| known.find(name).is_some());
    // Folders name the classes only where the files' own names do not.
    let telling = |names: &&Vec<String>| {
        differ(names)
            && !(untagged.is_none() && differ(&stems) && endings(&folders).contains(names))
    };
    ways.iter().find(all_known).or_else(|| ways.iter().find(telling)).unwrap_or(&stems).clone()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_usual_layouts_give_their_classes() {
        for (files, known, expected) in [
            ("fruit_apple.csv fruit_avocado.csv", "", "apple avocado"),
            ("idle_1.csv idle_2.csv walk_1.csv", "", "idle idle walk"),
            ("idle/rec1.csv idle/rec2.csv walk/rec1.csv", "", "idle idle walk"),
            ("monday/idle.csv tuesday/walk.csv", "", "idle walk"),
            ("gear1.csv gear2.csv reverse.csv", "", "gear1 gear2 reverse"),
            ("class_1.csv class_2.csv", "", "1 2"),
            ("idle_train.csv walk_train.csv", "", "idle walk"),
            ("idle_test.csv", "idle walk", "idle"),
            ("fan_on.csv", "off on", "on"),
            ("fan_on.csv pump_on.csv", "off on", "fan_on pump_on"),
        ] {
            let files: Vec<_> = files.split(' ').map(Into::into).collect();
            let known: Vec<_> = known.split_whitespace().map(Into::into).collect();
            assert_eq!(super::labels(&files, &known).join(" "), expected);
        }
    }
}
