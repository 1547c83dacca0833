//! `trainer export`

use std::path::PathBuf;

use super::flags::Processor;
use super::outputs::Outputs;
use super::{console, describe};
use crate::{Compiled, InputHash, Origin};

/// Write a model as Rust, as C, as an Arduino library, or without its names
#[derive(clap::Args)]
#[command(help_template = super::LAYOUT, mut_arg("output", |it| it.required(true)), before_help = "\
Examples:
  trainer export model.bin -o model.rs
  trainer export model.bin -o door.h --name door --inline
  trainer export model.bin -o Gestures.zip --self-test
  trainer export model.bin -o small.bin --strip")]
pub struct Export {
    /// A .bin file
    #[arg(help_heading = "Arguments")]
    model: PathBuf,
    #[command(flatten)]
    outputs: Outputs,
    /// Print the summary as JSON
    #[arg(long, help_heading = "Output")]
    json: bool,
    #[command(flatten)]
    processor: Processor,
}

impl Export {
    pub fn run(self, command: Option<String>) -> anyhow::Result<()> {
        let target = self.outputs.check([self.model.as_path()].into_iter(), &self.processor)?;
        let model = Compiled::open(&self.model)?;
        let input = Some(InputHash::of_file(model.bytes()));
        self.outputs.write(&model, || Origin { command, input, score: None })?;
        if self.json {
            return console::print_json(&[describe::model_json(&model, target)]);
        }
        let lines = [describe::cost(&model, target), self.outputs.facts(None)];
        console::print(&console::facts(&lines.concat()))
    }
}
