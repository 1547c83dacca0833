//! The command that was run, as generated source records it.

use std::path::Path;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command, ValueHint};

use super::console::shell_word;

/// The flags that change nothing in a model or its files.
const WITHOUT_EFFECT: [&str; 4] = ["threads", "json", "force", "report"];

/// An absolute path becomes a relative one if it lies in the working folder, and else just its name.
fn portable(path: &Path) -> String {
    let inside = std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok());
    let path = match inside {
        _ if !path.has_root() => path,
        Some(inside) if inside.as_os_str().is_empty() => Path::new("."),
        Some(inside) => inside,
        None => path.file_name().unwrap_or_default().as_ref(),
    };
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Each argument that was given and has an effect, in the order of the command line, with the value of each use.
pub fn given<'a>(command: &'a Command, matches: &ArgMatches) -> Vec<(&'a Arg, Vec<String>)> {
    let id = |argument: &'a Arg| argument.get_id().as_str();
    let mut given = Vec::from_iter(command.get_arguments().filter(|argument| {
        !WITHOUT_EFFECT.contains(&id(argument))
            && matches.value_source(id(argument)) == Some(ValueSource::CommandLine)
    }));
    given.sort_by_key(|argument| matches.index_of(id(argument)));
    let with_values = |argument: &'a Arg| {
        let text = |value: &std::ffi::OsStr| match argument.get_value_hint() == ValueHint::AnyPath {
            true => portable(value.as_ref()),
            false => value.to_string_lossy().into_owned(),
        };
        let uses = matches.get_raw_occurrences(id(argument)).into_iter().flatten();
        let uses = uses.map(|values| Vec::from_iter(values.map(text)));
        let values = match argument.is_positional() {
            true => uses.flatten().collect(),
            false => uses.map(|values| values.join(",")).collect(),
        };
        (argument, values)
    };
    given.into_iter().map(with_values).collect()
}

/// The line that runs one of the program's commands again.
pub fn command_line(program: &Command, matches: &ArgMatches) -> Option<String> {
    let (name, matches) = matches.subcommand()?;
    let mut line = format!("{} {name}", program.get_name());
    for (argument, values) in given(program.find_subcommand(name)?, matches) {
        for value in values.iter().map(|value| shell_word(value)) {
            line += &match (argument.get_short(), argument.get_long()) {
                (_, None) => format!(" {value}"),
                (_, Some(long)) if !argument.get_action().takes_values() => format!(" --{long}"),
                (_, Some(long)) if value.starts_with('-') => format!(" --{long}={value}"),
                (Some(short), _) => format!(" -{short} {value}"),
                (None, Some(long)) => format!(" --{long} {value}"),
            };
        }
    }
    Some(line)
}
