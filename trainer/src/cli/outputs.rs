//! The files that a model is written to, and the flags that say how.

use std::path::{Path, PathBuf};

use clap::Args;

use super::console::Fact;
use super::flags::{Processor, Target};
use crate::{Compiled, ExportOptions, Form, Language, Origin, files};

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Outputs {
    /// Where to write the model: .bin, .rs, .h, or .zip for an Arduino library; may be repeated
    #[arg(short = 'o', long = "output", id = "output", value_name = "FILE")]
    pub paths: Vec<PathBuf>,
    /// Write branches instead of a table: faster and larger, and in Rust it needs no crate
    #[arg(long)]
    inline: bool,
    /// Leave the names out of a .bin file
    #[arg(long)]
    strip: bool,
    /// The prefix of every identifier in C [default: model, or an Arduino library's name]
    #[arg(long, value_name = "PREFIX")]
    name: Option<String>,
    /// Add a call that checks on the device that its answers are the host's
    #[arg(long)]
    self_test: bool,
    /// Replace a .rs, .h or .zip file even if trainer did not write it
    #[arg(long)]
    force: bool,
}

impl Outputs {
    /// Each file's language. With no file, figures are given for a .bin file.
    fn languages(&self) -> crate::Result<Vec<Language>> {
        if self.paths.is_empty() {
            return Ok(vec![Language::Binary]);
        }
        self.paths.iter().map(|path| Language::of(path)).collect()
    }

    /// The options for one of the files. It is spared those that suit another file instead, and so
    /// refuses only a flag that suits none.
    fn options(&self, language: Language, all: &[Language]) -> ExportOptions {
        let takes = |suited: &[Language]| {
            suited.contains(&language) || !all.iter().any(|other| suited.contains(other))
        };
        let takes_those_of_source = takes(&[Language::Rust, Language::C]);
        ExportOptions {
            inline: self.inline && takes_those_of_source,
            self_test: self.self_test && takes_those_of_source,
            strip: self.strip && takes(&[Language::Binary]),
            name: self.name.clone().filter(|_| takes(&[Language::C])),
            force: self.force,
            origin: Origin::default(),
        }
    }

    /// Refuses a file that may not be written.
    pub fn check_paths<'a>(
        &self,
        inputs: impl Iterator<Item = &'a Path> + Clone,
    ) -> crate::Result<()> {
        self.paths.iter().try_for_each(|path| files::check_output(path, inputs.clone()))?;
        let all = self.languages()?;
        let mut outputs = self.paths.iter().zip(&all);
        outputs
            .try_for_each(|(path, &language)| self.options(language, &all).check_may_replace(path))
    }

    /// Refuses what can be refused before any work, and says what the figures are for: the first source
    /// file, or else a .bin file.
    pub fn check<'a>(
        &self,
        inputs: impl Iterator<Item = &'a Path> + Clone,
        processor: &Processor,
    ) -> anyhow::Result<Target> {
        self.check_paths(inputs)?;
        let all = self.languages()?;
        let language = all.iter().copied().find(|&it| it != Language::Binary).unwrap_or_default();
        let form = self.options(language, &all).form(language)?;
        Ok(Target { inline: self.inline, ..processor.target_of(language, form)? })
    }

    /// The largest of the files' forms, so that a budget holds for them all.
    pub fn largest_form(&self) -> crate::Result<Form> {
        let all = self.languages()?;
        let language = if all.contains(&Language::Binary) { Language::Binary } else { all[0] };
        self.options(language, &all).form(language)
    }

    /// Writes every file, once it is sure that all can be made. `origin` is asked only for source.
    pub fn write(&self, model: &Compiled, origin: impl FnOnce() -> Origin) -> crate::Result<()> {
        let all = self.languages()?;
        let has_source = all.iter().any(|&language| language != Language::Binary);
        let origin = has_source.then(origin).unwrap_or_default();
        let contents = |(path, &language): (&PathBuf, _)| {
            let options = ExportOptions { origin: origin.clone(), ..self.options(language, &all) };
            model.contents_for(path, &options)
        };
        let contents: Vec<_> =
            self.paths.iter().zip(&all).map(contents).collect::<Result<_, _>>()?;
        self.paths.iter().zip(contents).try_for_each(|(path, bytes)| files::write(path, &bytes))
    }

    /// A summary's line for each file, and for any `other` that was written.
    pub fn facts(&self, other: Option<&PathBuf>) -> Vec<Fact> {
        let labels = ["wrote"].into_iter().chain(std::iter::repeat(""));
        labels.zip(self.paths.iter().chain(other).map(|path| path.display().to_string())).collect()
    }
}
