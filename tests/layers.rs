//! The map in ARCHITECTURE.md is true: each layer uses only those that come before it.

use std::path::{Path, PathBuf};

use crate::docs::blocks;
use crate::support::repository;

/// The layers of a crate, in the order of its lines in the map.
fn layers(source: &str) -> Vec<String> {
    let map = &blocks("ARCHITECTURE.md", "text")[0];
    let lines = map.lines().skip_while(|line| *line != source).skip(1);
    let name = |line: &str| Some(line.strip_prefix("  ")?.split_whitespace().next()?.to_owned());
    lines.map_while(name).collect()
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// A file's lines without comments, and without the unit tests at its end.
fn code_of(path: &Path) -> String {
    let text = std::fs::read_to_string(path).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    code.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

/// What follows each path that reaches the crate's root from a module this deep.
fn reached_from_root(code: &str, depth: usize) -> Vec<String> {
    let after = |prefix: &str| -> Vec<String> {
        let word =
            |rest: &str| rest.chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect();
        code.split(prefix).skip(1).map(word).collect()
    };
    [after("crate::"), after(&"super::".repeat(depth))].concat()
}

/// Every use that goes the wrong way. A name at the crate's root counts too, since it could hide one.
fn faults(source: &str, layers: &[String]) -> Vec<String> {
    let root = repository().join(source);
    let mut faults = Vec::new();
    for path in files_in(&root) {
        let inside = path.strip_prefix(&root).unwrap().with_extension("");
        let modules: Vec<_> = inside.iter().filter(|name| *name != "mod").collect();
        if modules[0] == "lib" || modules[0] == "bin" {
            continue;
        }
        let Some(place) = layers.iter().position(|layer| modules[0] == layer.as_str()) else {
            faults.push(format!("{} is in no layer of the map", path.display()));
            continue;
        };
        let mut used = reached_from_root(&code_of(&path), modules.len());
        if modules[0] == "cli" {
            // The program uses the library's public names, and none of its modules.
            let is_module = |name: &String| code_of(&path).contains(&format!("crate::{name}::"));
            used.retain(|name| name != "cli" && layers.contains(name) && is_module(name));
            faults.extend(used.iter().map(|name| format!("{} uses crate::{name}", path.display())));
            continue;
        }
        let forbidden = used.iter().filter(|name| !layers[..=place].contains(name));
        faults.extend(forbidden.map(|name| format!("{} uses crate::{name}", path.display())));
    }
    faults
}

#[test]
fn each_layer_uses_only_those_before_it() {
    for source in ["infer/src", "trainer/src"] {
        let mut layers = layers(source);
        assert_eq!(faults(source, &layers), [""; 0]);
        layers.reverse();
        assert!(!faults(source, &layers).is_empty(), "the check finds nothing in {source}");
    }
}

#[test]
fn only_the_program_names_flags() {
    let root = repository().join("trainer/src");
    for path in files_in(&root).iter().filter(|path| !path.starts_with(root.join("cli"))) {
        let code = code_of(path);
        let flag = code.split("--").skip(1).find(|rest| rest.starts_with(char::is_alphabetic));
        assert!(flag.is_none(), "{} names a flag; use a `Setting`", path.display());
    }
}
