//! `trainer show` and `trainer plot`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde_json::json;
use trainer::text::{counted, listed};
use trainer::{Compiled, Dataset, Form, Picture, PlotOptions, Purpose, Shape, files};

use crate::console;
use crate::flags::Reading;

/// An ensemble with more leaves than this shows only its first tree, unless rules are asked for.
const MOST_LEAVES: usize = 200;

/// Print a model's inputs, outputs, cost and trees
#[derive(clap::Args)]
#[command(help_template = crate::LAYOUT, before_help = "Examples:\n  trainer show model.bin\n  trainer show forest.bin --tree 3 --rules")]
pub struct Show {
    /// A .bin file
    model: PathBuf,
    /// Print one rule for each leaf, and nothing else
    #[arg(long)]
    rules: bool,
    /// Only this tree, counted from 1
    #[arg(long, value_name = "N")]
    tree: Option<NonZeroUsize>,
    /// Print as JSON
    #[arg(long)]
    json: bool,
}

impl Show {
    pub fn run(self) -> anyhow::Result<()> {
        let model = Compiled::open(&self.model)?;
        let shape = Shape::of(&model);
        let trees = match self.tree {
            Some(tree) => tree.get() - 1..tree.get(),
            None => 0..if self.rules || shape.leaves <= MOST_LEAVES { shape.trees } else { 1 },
        };
        if self.json {
            let rules = self
                .rules
                .then(|| trees.map(|tree| model.rules(tree)).collect::<trainer::Result<Vec<_>>>())
                .transpose()?;
            return console::print_json(&[
                console::model_json(&model, Form::Named),
                json!({ "rules": rules }),
            ]);
        }
        let mut text = if self.rules { String::new() } else { facts(&model, shape) + "\n" };
        for tree in trees.clone() {
            let body = if self.rules {
                model.rules(tree)?.join("\n") + "\n"
            } else {
                model.tree_text(tree)?
            };
            text.extend(
                (shape.trees > 1).then(|| format!("tree {} of {}\n", tree + 1, shape.trees)),
            );
            console::print(&(std::mem::take(&mut text) + &body))?;
        }
        if self.tree.is_none() && trees.end < shape.trees {
            console::remark("--tree N shows another tree");
        }
        Ok(())
    }
}

fn facts(model: &Compiled, shape: Shape) -> String {
    let schema = model.schema();
    let input = |(index, column): (usize, &trainer::Column)| {
        let codes = listed(
            column.labels.iter().enumerate().map(|(code, label)| format!("{code} = {label}")),
            12,
        );
        let kind = if codes.is_empty() {
            schema.input.name().to_owned()
        } else {
            format!("{}: {codes}", schema.input.name())
        };
        (if index == 0 { "inputs" } else { "" }, format!("{} ({kind})", column.name))
    };
    let mut lines: Vec<_> = schema.columns.iter().enumerate().map(input).collect();
    let answer = if schema.classes().is_empty() {
        "a number".to_owned()
    } else {
        format!("{} ({})", counted(schema.classes().len(), "class"), listed(schema.classes(), 30))
    };
    lines.push((
        "output",
        format!(
            "{}: {answer}{}",
            schema.target.name,
            if model.has_probabilities() { ", with probabilities" } else { "" }
        ),
    ));
    lines.push((
        "model",
        console::shape(shape)
            + &model.combination().map_or(String::new(), |how| format!("; {how}")),
    ));
    lines.extend(crate::convert::cost(model, Form::Named, false));
    if let Some(window) = &schema.window {
        lines.push(("", listed((0..schema.inputs()).map(|input| schema.input_name(input)), 30)));
        lines.extend(
            (window.vote > 1).then(|| ("", format!("the last {} predictions vote", window.vote))),
        );
    }
    lines.push(("identity", format!("fingerprint {:#010x}", model.model().fingerprint())));
    console::facts(&lines)
}

/// Draw a tree
#[derive(clap::Args)]
#[command(help_template = crate::LAYOUT, before_help = "\
Examples:
  trainer plot model.bin -o tree.svg
  trainer plot model.bin --data data.csv --row 7 --depth 3 -o tree.png")]
pub struct Plot {
    /// A .bin file
    model: PathBuf,
    /// Where to write: .svg, .png or .dot
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Add row counts and class bars from this file; may be repeated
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
        files::check_output(
            &self.output,
            self.data.iter().chain([&self.model]).map(PathBuf::as_path),
        )?;
        let kind = Picture::of(&self.output)?;
        let model = Compiled::open(&self.model)?;
        let data = (!self.data.is_empty())
            .then(|| {
                Dataset::read_for(
                    model.schema(),
                    &self.data,
                    &self.reading.options(),
                    Purpose::Draw,
                )
            })
            .transpose()?;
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
