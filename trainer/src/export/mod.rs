//! Writes a model as a file, as Rust or as C.
//!
//! Generated source is tables, or branches that add constants and compare the sums with constants.
//! For all else it calls `infer`, or carries a copy of the runtime's source text.

mod branches;
mod c;
mod identifiers;
mod rust;
mod source;
mod syntax;

use std::path::Path;

use crate::compile::{Compiled, Form};
use crate::support::error::{Result, error};
use crate::support::files;

/// What a model is written as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    /// A model file, for `Model::from_bytes`.
    #[default]
    Binary,
    /// A Rust module.
    Rust,
    /// A self-contained C99 header.
    C,
}

impl Language {
    /// By the extension: `.bin`, `.rs` or `.h`.
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("bin" | "") => Ok(Self::Binary),
            Some("rs") => Ok(Self::Rust),
            Some("h" | "hpp") => Ok(Self::C),
            _ => Err(error!(
                Usage,
                "{}: the extension picks the form, so it must be .bin, .rs or .h",
                path.display()
            )),
        }
    }
}

/// How to write a model.
#[derive(Clone, Debug, Default)]
pub struct ExportOptions {
    /// In source, branches instead of a table.
    pub inline: bool,
    /// In a model file, no names.
    pub strip: bool,
    /// In C, what every identifier starts with; by default `model`.
    pub name: Option<String>,
}

impl ExportOptions {
    /// The form that a model takes on the device. Refuses options that do not suit the language.
    pub fn form(&self, language: Language) -> Result<Form> {
        let is_prefix = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphabetic())
                && name
                    .split('_')
                    .all(|word| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric()))
        };
        match (language, &self.name) {
            (Language::Binary, _) if self.inline => {
                Err(error!(Usage, [Inline] " writes source; name a .rs or .h file with " [Output]))
            }
            (Language::Binary | Language::Rust, Some(_)) => Err(
                error!(Usage, [Name] " is for C headers; in Rust, give each model a module of its own"
                ),
            ),
            (_, Some(name)) if !is_prefix(name) => {
                Err(error!(Usage, [Name] " must be a C identifier, such as door_sensor"))
            }
            (Language::Binary, _) => Ok(if self.strip { Form::Stripped } else { Form::Named }),
            (Language::Rust | Language::C, _) if self.strip => Err(
                error!(Usage, [Strip] " is for .bin files; in source, unused names take no flash"),
            ),
            (Language::Rust | Language::C, _) => Ok(Form::Source),
        }
    }
}

impl Compiled {
    /// The contents of a `.bin`, `.rs` or `.h` file.
    pub fn export(&self, language: Language, options: &ExportOptions) -> Result<Vec<u8>> {
        let form = options.form(language)?;
        match language {
            Language::Binary if form == Form::Stripped => Ok(self.stripped_bytes()),
            Language::Binary => Ok(self.bytes().to_vec()),
            Language::Rust => rust::write(self, options.inline).map(String::into_bytes),
            Language::C => {
                let prefix = options.name.as_deref().unwrap_or("model");
                c::write(self, options.inline, prefix).map(String::into_bytes)
            }
        }
    }

    /// Writes the model in the form that the extension names, replacing the file in one step.
    pub fn save(&self, path: impl AsRef<Path>, options: &ExportOptions) -> Result<()> {
        files::write(path.as_ref(), &self.export(Language::of(path.as_ref())?, options)?)
    }
}
