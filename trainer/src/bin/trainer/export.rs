//! `trainer export`

use std::path::PathBuf;

use trainer::{Compiled, files};

use crate::flags::{Processor, Writing};
use crate::{console, describe};

/// Write a model as Rust, as C, or without its names
#[derive(clap::Args)]
#[command(help_template = crate::LAYOUT, before_help = "\
Examples:
  trainer export model.bin -o model.rs
  trainer export model.bin -o door.h --name door --inline
  trainer export model.bin -o small.bin --strip")]
pub struct Export {
    /// A .bin file
    model: PathBuf,
    /// Where to write: .rs, .h or .bin
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: PathBuf,
    /// Print the summary as JSON
    #[arg(long, help_heading = "Output")]
    json: bool,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    processor: Processor,
}

impl Export {
    pub fn run(self) -> anyhow::Result<()> {
        files::check_output(&self.output, [self.model.as_path()])?;
        let target = self.processor.target(Some(&self.output), &self.writing)?;
        let model = Compiled::open(&self.model)?;
        model.save(&self.output, &self.writing.options())?;
        if self.json {
            return console::print_json(&[describe::model_json(&model, target)]);
        }
        let mut lines = describe::cost(&model, target);
        lines.push(("wrote", self.output.display().to_string()));
        console::print(&console::facts(&lines))
    }
}
