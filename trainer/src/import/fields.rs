//! Refuses the parts of a file that we do not know. Libraries add fields from one release to the
//! next, and a new field can change what a model predicts.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;

use crate::support::error::{Error, Result, error};
use crate::support::text::quoted;

/// The fields of a JSON object that its struct does not read. Use it with `#[serde(flatten)]`.
#[derive(serde::Deserialize, Default)]
pub(super) struct OtherFields(BTreeMap<String, IgnoredAny>);

impl OtherFields {
    /// Refuses any field but the `harmless` ones, which are known to change no answer.
    pub fn allow(&self, harmless: &[&str]) -> Result<()> {
        check_known("field", self.0.keys().map(String::as_str), harmless)
    }
}

/// Refuses the first of `names` that is not `known`. `kind` says what they are names of.
pub(super) fn check_known<'a>(
    kind: &str,
    names: impl IntoIterator<Item = &'a str>,
    known: &[&str],
) -> Result<()> {
    match names.into_iter().find(|name| !known.contains(name)) {
        Some(name) => Err(unknown(kind, name)),
        None => Ok(()),
    }
}

/// The refusal of a field, or of a field's value.
pub(super) fn unknown(kind: &str, name: impl ToString) -> Error {
    error!(
        Unsupported,
        "the model has the {kind} {}, which trainer does not know and which could change its answers; update trainer, or train with a release of the library that docs/import.md lists",
        quoted(&name.to_string())
    )
}
