//! Takes each file's class, and perhaps its group, from its path.

mod guess;
mod pattern;
mod words;

use std::path::{Component, Path, PathBuf};

use self::pattern::Pattern;
use crate::support::error::{Error, Result, error};

/// What the paths say of each file.
#[derive(Debug, Default)]
pub(super) struct PathLabels {
    pub classes: Option<Vec<String>>,
    pub groups: Option<Vec<String>>,
}

/// The names of a path's folders, and last its file's name without the extension.
type Names = Vec<String>;

fn names_of(path: &Path) -> Result<Names> {
    let unpacked = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("gz"));
    let bare = if unpacked { path.with_extension("") } else { path.to_owned() }.with_extension("");
    let mut names = Vec::new();
    for component in std::path::absolute(bare).map_err(Error::io(path))?.components() {
        match component {
            Component::Normal(name) => names.push(name.to_string_lossy().into_owned()),
            Component::ParentDir => drop(names.pop()),
            Component::Prefix(_) | Component::RootDir | Component::CurDir => {}
        }
    }
    Ok(if names.is_empty() { vec![String::new()] } else { names })
}

/// A file's name without its extension.
pub(super) fn file_name(path: &Path) -> Result<String> {
    Ok(names_of(path)?.pop().unwrap_or_default())
}

/// Reads the paths with a pattern such as `{group}_{label}*`.
pub(super) fn by_pattern(files: &[PathBuf], pattern: &str) -> Result<PathLabels> {
    let compiled = Pattern::new(pattern)?;
    let read = |file: &PathBuf| {
        compiled.read(&names_of(file)?).ok_or_else(|| {
            error!(Data,
                "the path does not match " [LabelPattern = pattern]
                ", which is held against its end, without the extension"
            )
            .in_file(file)
        })
    };
    let (classes, groups): (Vec<_>, Vec<_>) = files.iter().map(read).collect::<Result<_>>()?;
    Ok(PathLabels { classes: classes.into_iter().collect(), groups: groups.into_iter().collect() })
}

/// Finds the classes in the paths. `known` holds a model's classes, if there is a model. `None` if
/// no part of the paths can be a class.
pub(super) fn guess(files: &[PathBuf], known: &[String]) -> Result<Option<Vec<String>>> {
    guess::classes(&files.iter().map(|file| names_of(file)).collect::<Result<Vec<_>>>()?, known)
}

/// The class of each of these files, as training on them would find it: by a pattern such as
/// `{group}_{label}*`, or else by guessing. `None` if the paths have no classes.
pub fn classes_in_paths(files: &[PathBuf], pattern: Option<&str>) -> Result<Option<Vec<String>>> {
    match pattern {
        _ if files.is_empty() => Ok(None),
        Some(pattern) => Ok(by_pattern(files, pattern)?.classes),
        None => guess(files, &[]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::message::Setting;

    fn files(list: &str) -> Vec<PathBuf> {
        list.split('|').map(|file| format!("/data/{file}.csv").into()).collect()
    }

    #[test]
    fn the_class_is_the_part_that_recurs() {
        for (list, expected) in [
            ("fruit_apple|fruit_avocado", "apple|avocado"),
            ("idle|idle_2|walk (2)|walk2|nod", "idle|idle|walk|walk|nod"),
            ("idle/0003|idle/rec1|walk/0003", "idle|idle|walk"),
            ("idle/2024-03-01T14-00-38Z|walk/2024-03-01T14-05-00Z", "idle|walk"),
            ("idle/alice|idle/bob|walk/carl|walk/dan", "idle|idle|walk|walk"),
            ("idle/idle_1|idle/idle_2|walk/walk_1|walk/walk_2", "idle|idle|walk|walk"),
            (
                "idle.3re1ig86.ingestion-55aa-1ig86|idle.3reabcde|up_down.qwhzkx",
                "idle|idle|up_down",
            ),
            ("idle_5f3a9c|idle_ab1234|walk_12ef", "idle|idle|walk"),
            ("idle-2024-03-01/Accelerometer|walk-2024-03-01/Accelerometer", "idle|walk"),
            ("s1/idle|s1/walk|s2/idle|s2/walk", "idle|walk|idle|walk"),
            (
                "training/idle.1|training/walk.1|testing/idle.2|testing/walk.2",
                "idle|walk|idle|walk",
            ),
            ("idle_train|idle_test|walk_train", "idle|idle|walk"),
            ("bus/1|train/1|car/1", "bus|train|car"),
            ("idle_a|idle_b|walk_a|walk_b", "idle|idle|walk|walk"),
            ("Boat Pose|Boat Pose 2|Bow Pose|The Tree 2", "Boat Pose|Boat Pose|Bow Pose|The Tree"),
            ("face_up|face_down|still", "face_up|face_down|still"),
            ("fan_50hz_1|fan_50hz_2|fan_100hz_1", "50hz|50hz|100hz"),
            ("0_idle/log_0|1_walk/log_0", "idle|walk"),
            ("x+_1|x-_1|x-_2|y+_1", "x+|x-|x-|y+"),
            ("3.3V_1|1.8V_1|25%-1", "3.3V|1.8V|25%"),
            ("idle|idle - Copy (2)|idle_final|walk1a|walk copy 2", "idle|idle|idle|walk|walk"),
            ("idle 1/Raw Data|idle 2/Raw Data|walk/Raw Data", "idle|idle|walk"),
            ("idle_s1_1|idle_s2_1|walk_s1_1|walk_s2_1", "idle|idle|walk|walk"),
            ("class_1|class_2", "1|2"),
            ("0/rec1|0/rec2|1/rec1", "0|0|1"),
        ] {
            assert_eq!(guess(&files(list), &[]).unwrap().unwrap().join("|"), expected, "{list}");
        }
    }

    #[test]
    fn numbers_and_dates_alone_are_no_classes() {
        for list in ["rec1|rec2|rec3", "2024-03-01/log|2024-03-02/log", "idle/1|idle/2"] {
            assert_eq!(guess(&files(list), &[]).unwrap(), None, "{list}");
        }
    }

    #[test]
    fn a_models_classes_are_found_in_any_path() {
        let known = ["on", "off", "fan_on", "gear2"].map(String::from);
        for (list, expected) in
            [("north_off_3", "off"), ("on/fan_on", "fan_on"), ("off/1|gear2/1", "off|gear2")]
        {
            assert_eq!(guess(&files(list), &known).unwrap().unwrap().join("|"), expected, "{list}");
        }
    }

    #[test]
    fn two_readings_are_offered_as_patterns() {
        for (list, expected) in [
            ("north_idle|north_walk|south_idle|south_walk", "{label}_* *_{label} {label}"),
            ("north_idle1|north_walk2|south_idle1|south_walk1", "{label}_* *_{label}* {label}*"),
            ("CO/1|CO/2|CO2/1|CO2/2|air/1|air/2", "{label}*/* {label}/*"),
            ("fault_007_1|fault_014_1|normal_1", "{label}_* {label}_{number}"),
            ("0_ann_1|1_ann_1|0_bob_1|1_bob_2", "*_{label}_* {label}_*"),
            ("idle/1|walk/1|old/idle/1|old/walk/1", "{label}/*"),
            ("ann/idle|ann/walk|bob/idle|bob/walk", "{label}/* {label}"),
            ("face_up|face_down|tilt_left|tilt_right", "{label}_* {label}"),
        ] {
            let message = guess(&files(list), &[]).unwrap_err().message();
            let patterns = message.settings().filter(|found| found.0 == Setting::LabelPattern);
            let patterns: Vec<_> = patterns.filter_map(|found| found.1).collect();
            assert_eq!(patterns.join(" "), expected, "{list}");
        }
    }

    #[test]
    fn a_pattern_is_held_against_the_end_of_the_path() {
        for (pattern, file, class, group) in [
            ("{group}_{label}*", "ann_walk2", "walk", Some("ann")),
            ("{group}_{label}*", "s01_walk_take_3", "walk", Some("s01")),
            ("{group}_{label}", "ann_sit_down", "sit_down", Some("ann")),
            ("{label}*", "Boat Pose (2)", "Boat Pose", None),
            ("{label}_{group}_*", "7_ann_12", "7", Some("ann")),
            ("{group}/{label}/*", "ann/gear2/x.y", "gear2", Some("ann")),
            ("*_{label}", "site_1_idle", "idle", None),
        ] {
            let found = by_pattern(&files(file), pattern).unwrap();
            assert_eq!(found.classes, Some(vec![class.to_owned()]), "{pattern} {file}");
            assert_eq!(found.groups, group.map(|group| vec![group.to_owned()]));
        }
    }
}
