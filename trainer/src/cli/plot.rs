//! `trainer plot`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::{Compiled, Dataset, Picture, PlotOptions, Purpose, files};

use crate::cli::console;
use crate::cli::flags::Reading;

/// Draw a tree, or which inputs push sloped leaves which way
#[derive(clap::Args)]
#[command(help_template = super::LAYOUT, before_help = "\
Examples:
  trainer plot model.bin -o tree.svg
  trainer plot model.bin --data data.csv --row 7 --depth 3 -o tree.png")]
pub struct Plot {
    /// A .bin file
    model: PathBuf,
    /// Where to write: .svg, .png or .dot
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Add row counts, class bars and fitted curves from this file; may be repeated
    #[arg(long, value_name = "FILE")]
    data: Vec<PathBuf>,
    /// Light up the path of this row of the data, counted from 1
    #[arg(long, value_name = "N", requires = "data")]
    row: Option<NonZeroUsize>,
    /// Fold what lies deeper than this
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
    /// Which tree of an ensemble, counted from 1
    #[arg(long, value_name = "N", default_value = "1")]
    tree: NonZeroUsize,
    #[command(flatten)]
    reading: Reading,
}

impl Plot {
    pub fn run(self) -> anyhow::Result<()> {
        let inputs = self.data.iter().chain([&self.model]).map(PathBuf::as_path);
        files::check_output(&self.output, inputs)?;
        let kind = Picture::of(&self.output)?;
        let model = Compiled::open(&self.model)?;
        let read = || {
            Dataset::read_for(model.schema(), &self.data, &self.reading.options(), Purpose::Draw)
        };
        let data = if self.data.is_empty() { None } else { Some(read()?) };
        data.iter().for_each(|data| console::remarks(data.remarks()));
        let options = PlotOptions {
            tree: self.tree.get() - 1,
            data: data.as_ref(),
            row: self.row.map(|row| row.get() - 1),
            depth: self.depth,
        };
        files::write(&self.output, &model.plot(kind, &options)?)?;
        console::remark(&format!("wrote {}", self.output.display()));
        Ok(())
    }
}
