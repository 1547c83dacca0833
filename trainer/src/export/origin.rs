//! What generated source says of where it came from.

use crate::support::hash::InputHash;
use crate::support::text::printable;

/// Where a model came from. It should hold no time and no absolute path, so that the same job
/// always gives the same source.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// The command or the call that made the model.
    pub command: Option<String>,
    /// What it was made of.
    pub input: Option<InputHash>,
    /// Its score, in words.
    pub score: Option<String>,
}

impl Origin {
    /// The lines of a comment that starts with `//`. Users' text is closed by a backtick, so that no line
    /// ends in a backslash, which in C would take the next line too.
    pub(super) fn lines(&self) -> Vec<String> {
        let input = self.input.map(|input| match input {
            InputHash::Data(hash) => format!("Data: hash {hash:016x}"),
            InputHash::File(hash) => format!("Model file: its SHA-256 starts with {hash:016x}"),
        });
        let quoted = |label: &str, text: &String| format!("{label}: `{}`", printable(text));
        let lines = [
            Some(format!("Version: {}", env!("CARGO_PKG_VERSION"))),
            self.command.as_ref().map(|command| quoted("Command", command)),
            input,
            self.score.as_ref().map(|score| quoted("Score", score)),
        ];
        lines.into_iter().flatten().collect()
    }
}
