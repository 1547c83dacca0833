//! Writes a model as Rust or C. One description of the model feeds a template for each language,
//! and the inline branches differ only in their `Syntax`.

mod branches;
mod identifiers;
mod syntax;

use std::path::Path;

use infer::InputType;
use infer::format::{Leaves, Link};
use minijinja::{Environment, UndefinedBehavior, context};

use self::identifiers::Names;
use self::syntax::Syntax;
use crate::compiled::{Compiled, Form};
use crate::error::{Result, bad_data, bad_usage};
use crate::files;
use crate::text::counted;
use crate::tree::{Test, Tree};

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
            _ => Err(bad_usage!(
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
                Err(bad_usage!("--inline writes source; name a .rs or .h file with -o"))
            }
            (Language::Binary | Language::Rust, Some(_)) => Err(bad_usage!(
                "--name is for C headers; in Rust, give each model a module of its own"
            )),
            (_, Some(name)) if !is_prefix(name) => {
                Err(bad_usage!("--name must be a C identifier, such as door_sensor"))
            }
            (Language::Binary, _) => Ok(if self.strip { Form::Stripped } else { Form::Named }),
            _ if self.strip => {
                Err(bad_usage!("--strip is for .bin files; in source, unused names take no flash"))
            }
            _ => Ok(Form::Source),
        }
    }
}

impl Compiled {
    /// The contents of a `.bin`, `.rs` or `.h` file.
    pub fn export(&self, language: Language, options: &ExportOptions) -> Result<Vec<u8>> {
        match options.form(language)? {
            Form::Named => Ok(self.bytes().to_vec()),
            Form::Stripped => Ok(self.stripped_bytes()),
            Form::Source => self
                .source(language, options)
                .map(String::into_bytes)
                .map_err(|error| bad_data!("cannot write the source: {error}")),
        }
    }

    /// Writes the model in the form that the extension names, replacing the file in one step.
    pub fn save(&self, path: impl AsRef<Path>, options: &ExportOptions) -> Result<()> {
        files::write(path.as_ref(), &self.export(Language::of(path.as_ref())?, options)?)
    }

    /// About how many bytes of code run this model as a table on a Cortex-M0, built for size.
    /// The parts are what `benches/device.py` measures.
    pub fn runtime_bytes(&self, form: Form) -> usize {
        let program = &self.program;
        let tests = || program.trees.iter().flat_map(Tree::splits).map(|split| &split.test);
        let parts = match form {
            Form::Source => vec![
                (true, 190),
                (program.trees.len() > 1, 240),
                (matches!(program.link, Link::Linear | Link::Exponential), 70),
                (tests().any(|test| matches!(test, Test::Set { .. })), 160),
                (tests().any(|test| matches!(test, Test::Sum { .. })), 330),
            ],
            _ => vec![(true, 6900)],
        };
        let windows = if program.schema.window.is_some() { 1300 } else { 0 };
        windows + parts.into_iter().filter(|part| part.0).map(|part| part.1).sum::<usize>()
    }

    fn source(
        &self,
        language: Language,
        options: &ExportOptions,
    ) -> Result<String, minijinja::Error> {
        let (model, program, schema) = (self.model(), &self.program, self.schema());
        let (file, prefix) = (model.file(), options.name.as_deref().unwrap_or("model"));
        let (syntax, template) = match language {
            Language::C => (Syntax::C { prefix }, "model.h"),
            _ => (Syntax::Rust, "model.rs"),
        };
        let trees = &file.trees;
        let tables = [
            ("nodes", trees.nodes),
            ("roots", trees.roots),
            ("thresholds", trees.thresholds),
            ("side", trees.side),
            ("scales", trees.scales),
            ("leaves", trees.leaves),
            ("bias", trees.bias),
            ("features", file.window.map_or(&[][..], |window| window.features)),
        ];
        let lines = |bytes: &[u8]| {
            bytes
                .chunks(20)
                .map(|line| {
                    line.iter().map(|byte| format!("{byte},")).collect::<Vec<_>>().join(" ")
                })
                .collect::<Vec<_>>()
        };
        let tables: minijinja::Value = tables
            .into_iter()
            .map(|(name, bytes)| (name, context! { size => bytes.len(), lines => lines(bytes) }))
            .collect();
        let window = schema.window.as_ref().map(|window| {
            let feature = |(input, feature): (usize, &infer::window::Feature)| context! {
                statistic => format!("{:?}", feature.statistic),
                exponent => feature.exponent,
                channels => feature.channels,
                name => syntax.string(&schema.input_name(input)),
            };
            let features: Vec<_> = window.features.iter().enumerate().map(feature).collect();
            context! { length => window.length, hop => window.hop, vote => window.vote, features, bands => infer::window::BANDS }
        });
        let tests = || program.trees.iter().flat_map(Tree::splits).map(|split| &split.test);
        let names = Names::of(schema, syntax);
        let description = context! {
            p => prefix,
            P => prefix.to_uppercase(),
            summary => format!("{} over {}", counted(program.trees.len(), "decision tree"), counted(schema.columns.len(), "input")),
            sample_type => syntax.type_of(schema.input),
            row_type => syntax.type_of(schema.key_type()),
            float_samples => schema.input == InputType::F32,
            float_rows => schema.key_type() == InputType::F32,
            has_sets => tests().any(|test| matches!(test, Test::Set { .. })),
            has_sums => tests().any(|test| matches!(test, Test::Sum { .. })),
            sparse => program.leaves == Leaves::Sparse,
            header => trees.header,
            node_size => trees.node_size(),
            round => trees.round(),
            fingerprint => format!("{:#010x}", file.fingerprint),
            per_pass => infer::CLASSES_PER_PASS,
            inline => options.inline.then(|| branches::write(program, syntax)),
            names, tables, window,
        };

        let mut templates = Environment::new();
        templates.set_trim_blocks(true);
        templates.set_lstrip_blocks(true);
        templates.set_keep_trailing_newline(true);
        templates.set_undefined_behavior(UndefinedBehavior::Strict);
        templates.add_template("model.rs", include_str!("templates/model.rs.jinja"))?;
        templates.add_template("inline.rs", include_str!("templates/inline.rs.jinja"))?;
        templates.add_template("model.h", include_str!("templates/model.h.jinja"))?;
        templates.add_template("inputs.h", include_str!("templates/inputs.h.jinja"))?;
        templates.add_template("table.h", include_str!("templates/table.h.jinja"))?;
        templates.add_template("stream.h", include_str!("templates/stream.h.jinja"))?;
        templates.get_template(template)?.render(description)
    }
}
