//! `trainer runtime`

use std::path::PathBuf;

use crate::cli::console;

/// Write the C runtime, which loads .bin files in firmware
#[derive(clap::Args)]
#[command(help_template = super::LAYOUT, before_help = "\
Example:
  trainer runtime -o firmware/treelet")]
pub struct Runtime {
    /// The folder to write the .c and .h files into
    #[arg(short, long, value_name = "DIR", help_heading = "Output")]
    output: PathBuf,
    /// Replace files of the same names even if trainer did not write them
    #[arg(long, help_heading = "Output")]
    force: bool,
}

impl Runtime {
    pub fn run(self) -> anyhow::Result<()> {
        let paths = crate::save_c_runtime(&self.output, self.force)?;
        console::print(&console::facts(&[
            ("wrote", format!("{} files in {}", paths.len(), self.output.display())),
            ("include", "treelet.h".to_owned()),
            ("compile", "treelet_load.c and treelet_predict.c".to_owned()),
            ("windows", "also treelet_stream.c".to_owned()),
            ("scores", "also treelet_score.c".to_owned()),
            ("events", "also those two, and treelet_events.c".to_owned()),
            ("updates", "also treelet_update.c, with treelet_update.h".to_owned()),
        ]))
    }
}
