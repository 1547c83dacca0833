//! `trainer show`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::text::{exact, listed};
use crate::{Column, Compiled, Form, Parts, Shape, TargetKind};
use serde_json::json;

use crate::cli::flags::{Processor, Target};
use crate::cli::{console, describe};

/// An ensemble with more leaves than this shows only its first tree, unless rules are asked for.
const MOST_LEAVES: usize = 200;

/// Print a model's inputs, outputs, cost and trees
#[derive(clap::Args)]
#[command(help_template = super::LAYOUT, before_help = "Examples:\n  trainer show model.bin\n  trainer show forest.bin --tree 3 --rules")]
pub struct Show {
    /// A .bin file
    model: PathBuf,
    /// Print one rule for each leaf and sloped stump, and nothing else
    #[arg(long)]
    rules: bool,
    /// Only this tree, counted from 1
    #[arg(long, value_name = "N")]
    tree: Option<NonZeroUsize>,
    /// Print as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    processor: Processor,
    /// With --json, what the figures for the firmware are worked out from
    #[arg(long, hide = true, requires = "json")]
    parts: bool,
}

impl Show {
    pub fn run(self) -> anyhow::Result<()> {
        let model = Compiled::open(&self.model)?;
        let shape = Shape::of(&model);
        let target = self.processor.loading(Form::Named);
        let trees = match self.tree {
            Some(tree) => tree.get() - 1..tree.get(),
            None => 0..if self.rules || shape.leaves <= MOST_LEAVES { shape.trees } else { 1 },
        };
        if self.json {
            let rules = self
                .rules
                .then(|| trees.map(|tree| model.rules(tree)).collect::<crate::Result<Vec<_>>>())
                .transpose()?;
            return console::print_json(&[
                describe::model_json(&model, target),
                json!({ "rules": rules }),
                json!(self.parts.then(|| Parts::of(&model))),
            ]);
        }
        let mut text = if self.rules { String::new() } else { facts(&model, target) + "\n" };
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
        if shape.stumps > 0 && !self.rules {
            console::remark("--rules lists every stump");
        }
        if self.tree.is_none() && trees.end < shape.trees {
            console::remark("--tree N shows another tree");
        }
        Ok(())
    }
}

pub fn facts(model: &Compiled, target: Target) -> String {
    let schema = model.schema();
    let input = |(index, column): (usize, &Column)| {
        let codes =
            column.labels.iter().enumerate().map(|(code, label)| format!("{code} = {label}"));
        let codes = if column.labels.is_empty() {
            String::new()
        } else {
            format!(": {}", listed(codes, 12))
        };
        let label = if index == 0 { "inputs" } else { "" };
        let range = schema.ranges.get(index).copied().flatten();
        let range = range.map_or(String::new(), |[least, most]| {
            format!(", trained on {} to {}", exact(least), exact(most))
        });
        (label, format!("{} ({}{codes}){range}", column.name, schema.input.name()))
    };
    let mut lines: Vec<_> = schema.columns.iter().enumerate().map(input).collect();

    let answer = match &schema.target.kind {
        TargetKind::Classes(classes) => describe::classes(classes, 30),
        TargetKind::Value => "a number".to_owned(),
    };
    let probabilities = if model.has_probabilities() { ", with probabilities" } else { "" };
    lines.push(("output", format!("{}: {answer}{probabilities}", schema.target.name)));

    let combination = model.combination().map_or(String::new(), |how| format!("; {how}"));
    lines.push(("model", describe::model(model) + &combination));
    lines.extend(describe::cost(model, target));
    if schema.window.is_some() {
        lines.push(("", listed(describe::input_names(schema), 30)));
    }
    lines.push(("identity", format!("fingerprint {:#010x}", model.model().fingerprint())));
    console::facts(&lines)
}
