//! Finding classes in paths. The first line is a pattern, or empty, and each other is a path.
#![no_main]

use std::path::PathBuf;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((pattern, paths)) = text.split_once('\n') else { return };
    let paths: Vec<PathBuf> = paths.lines().map(PathBuf::from).collect();
    if let Ok(Some(classes)) =
        trainer::classes_in_paths(&paths, (!pattern.is_empty()).then_some(pattern))
    {
        assert_eq!(classes.len(), paths.len());
    }
});
