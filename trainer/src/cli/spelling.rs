//! Writes the library's settings as the flags that set them.

use crate::{Message, Setting};

use crate::cli::console::{shell_word, single_quoted};

/// A setting as it is typed on the command line, alone or with a value.
pub fn flag(setting: Setting, value: Option<&str>) -> String {
    let long = format!("--{}", setting.name().replace('_', "-"));
    match (setting, value) {
        (Setting::Output, None) => "-o".to_owned(),
        (Setting::Header, Some("true")) | (_, None) => long,
        (Setting::Header, Some(_)) => "--no-header".to_owned(),
        (Setting::Categorical | Setting::Ignore | Setting::Missing, Some(text)) => {
            format!("{long} {}", single_quoted(text))
        }
        (_, Some(value)) => format!("{long} {}", shell_word(value)),
    }
}

/// A message, with flags for its settings.
pub fn with_flags(message: &Message) -> String {
    message.spelled(flag)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_setting_is_a_flag_of_some_command() {
        let cli = super::super::Cli::command();
        let arguments = || cli.get_subcommands().flat_map(clap::Command::get_arguments);
        let long = arguments().filter_map(|flag| Some(format!("--{}", flag.get_long()?)));
        let short = arguments().filter_map(|flag| Some(format!("-{}", flag.get_short()?)));
        let flags: Vec<String> = long.chain(short).collect();
        for &setting in Setting::ALL {
            assert!(flags.contains(&flag(setting, None)), "{setting:?} has no flag");
        }
    }

    #[test]
    fn a_column_name_stays_one_word_for_the_shell() {
        assert_eq!(flag(Setting::Ignore, Some("it's $x")), r"--ignore 'it'\''s $x'");
        assert_eq!(flag(Setting::Header, Some("false")), "--no-header");
    }
}
