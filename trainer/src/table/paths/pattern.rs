//! Patterns such as `{group}_{label}*`, which say where in a path the class is.

use regex_lite::{Regex, escape};

use crate::support::error::{Result, error};

/// In the first form, `{label}` and `{group}` hold none of the marks that the pattern has between
/// its parts. The second allows them, and is for paths that the first does not match.
pub(super) struct Pattern([Regex; 2]);

impl Pattern {
    pub fn new(pattern: &str) -> Result<Self> {
        let refuse = || {
            error!(Usage,
                [LabelPattern] " takes {{label}} and {{group}} at most once each, and any `*` and {{number}}, as in "
                [LabelPattern = "{group}_{label}*"]
            )
        };
        let literal = pattern.replace("{label}", "").replace("{group}", "");
        let has_part = literal.len() < pattern.len();
        let literal = literal.replace("{number}", "");
        if !has_part || literal.contains(['{', '}']) {
            return Err(refuse());
        }
        let marks = literal.chars().filter(|c| c.is_ascii_punctuation() && *c != '*' || *c == ' ');
        let marks: String = marks.map(|mark| format!("\\x{:02x}", mark as u8)).collect();
        let compile = |marks: &str| Regex::new(&expression(pattern, marks)).map_err(|_| refuse());
        Ok(Self([compile(&marks)?, compile("")?]))
    }

    /// The class and the group in a path, if it matches.
    pub fn read(&self, names: &[String]) -> Option<(Option<String>, Option<String>)> {
        let path = format!("/{}", names.join("/"));
        let found = self.0.iter().find_map(|form| form.captures(&path))?;
        let part = |name| found.name(name).map(|part| part.as_str().to_owned());
        Some((part("label"), part("group")))
    }
}

/// The regular expression for a pattern, in which `{label}` and `{group}` hold none of `marks`.
fn expression(pattern: &str, marks: &str) -> String {
    // Right before a `*`, a part takes words, and leaves numbers and suffixes.
    let words = format!(r"[^/0-9.({marks}]*[^/0-9.(_ \-{marks}]|[^/.(_ \-{marks}]+");
    let any = format!("[^/{marks}]+?");
    let mut expression = escape(pattern).replace(r"\{number\}", "[0-9]+");
    for name in ["label", "group"] {
        expression = expression
            .replace(&format!(r"\{{{name}\}}\*"), &format!(r"(?<{name}>{words})\*"))
            .replace(&format!(r"\{{{name}\}}"), &format!("(?<{name}>{any})"));
    }
    let start = if pattern.starts_with(['{', '*']) { "/" } else { "" };
    format!("(?i){start}{}$", expression.replace(r"\*", "[^/]*?"))
}
