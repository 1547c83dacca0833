//! A model in words: its trees as text, its rules, and the reason for one row's answer.

use infer::Score;

use super::conditions::PathConditions;
use super::leaf::{LeafLabel, in_user_units};
use super::outline::{self, Item};
use super::pushes::Sloped;
use crate::compile::{Compiled, Leaf, Scoring};
use crate::evaluate::Runner;
use crate::model::tree::Node;
use crate::support::error::Result;
use crate::support::limits::SHOWN_LEAVES;
use crate::support::text::{listed, printable, rounded};

/// Lines are indented no further than this, or a very deep tree's text would grow as its square.
const INDENTS: usize = 32;

impl Compiled {
    /// One tree, counted from 0, with a line for each branch. For sloped leaves, it goes on to say which
    /// inputs push which way.
    pub fn tree_text(&self, tree: usize) -> Result<String> {
        if self.program.anomaly_detector().is_some() {
            return Ok(self.rules(tree)?.join("\n") + "\n");
        }
        let mut entries: Vec<Item> = Vec::new();
        outline::walk(&self.program, tree, usize::MAX, SHOWN_LEAVES, |entry, _| {
            entries.push(entry)
        })?;
        let mut last_child = vec![0; entries.len()];
        entries.iter().enumerate().for_each(|(place, entry)| {
            entry.parent.into_iter().for_each(|parent| last_child[parent] = place)
        });
        let mut text = String::new();
        let mut rails = Vec::new();
        for (place, entry) in entries.iter().enumerate() {
            let leaf = match &self.program.trees[tree].nodes[entry.node] {
                Node::Leaf(leaf) => format!(": {}", LeafLabel::of(&self.program, leaf)),
                Node::Branch(..) => String::new(),
            };
            let Some(parent) = entry.parent else {
                text.extend((!leaf.is_empty()).then(|| format!("always{leaf}\n")));
                continue;
            };
            let last = last_child[parent] == place;
            rails.truncate(entry.depth - 1);
            text.extend(rails.iter().take(INDENTS).copied());
            text.extend((rails.len() > INDENTS).then(|| format!("[depth {}] ", entry.depth)));
            let answer = match &entry.answer[..] {
                [label] if entry.listed => format!("= {label}"),
                labels if entry.listed => format!("in {{{}}}", labels.join(", ")),
                other => other.concat(),
            };
            let missing = if entry.takes_missing { " (or missing)" } else { "" };
            text += &format!(
                "{} {} {answer}{missing}{leaf}\n",
                if last { "└─" } else { "├─" },
                entries[parent].question.join(" ")
            );
            rails.push(if last { "   " } else { "│  " });
        }
        if let Some(sloped) = self.sloped(tree) {
            text = if entries.len() > 1 { text + "\n" } else { String::new() } + &sloped.summary();
        }
        Ok(text)
    }

    fn sloped(&self, tree: usize) -> Option<Sloped<'_>> {
        Sloped::of(&self.program).filter(|_| tree == 0)
    }

    /// One rule for each leaf of one tree, counted from 0. A sloped leaf's is followed by one for each
    /// of its stumps, and the terms that those weigh come first. An anomaly detector has one for each region.
    pub fn rules(&self, tree: usize) -> Result<Vec<String>> {
        if let Some(detector) = self.program.anomaly_detector().filter(|_| tree == 0) {
            return Ok(detector.lines(self.schema()));
        }
        let sloped = self.sloped(tree);
        let mut rules: Vec<String> = sloped.iter().flat_map(Sloped::term_lines).collect();
        outline::walk(&self.program, tree, usize::MAX, SHOWN_LEAVES, |entry, known| {
            if let Node::Leaf(leaf) = &self.program.trees[tree].nodes[entry.node] {
                let rule = known.spell(self.schema(), &|_| None);
                let label = LeafLabel::of(&self.program, leaf);
                rules.push(if entry.parent.is_some() {
                    format!("if {rule} then {label}")
                } else {
                    format!("always {label}")
                });
                if let (Some(sloped), &Leaf::Sloped(leaf)) = (&sloped, leaf) {
                    rules.extend(sloped.stump_lines(leaf).map(|line| format!("  {line}")));
                }
            }
        })?;
        Ok(rules)
    }

    /// How an ensemble's trees make one answer; `None` for a single tree.
    pub fn combination(&self) -> Option<String> {
        let program = &self.program;
        let start = listed(
            program.bias.iter().map(|&bias| rounded(in_user_units(program.scoring, bias))),
            4,
        );
        let start = if start.is_empty() { "0".to_owned() } else { start };
        let several = program.trees.len() > 1;
        if program.slopes.is_some() {
            let others = if several { ", and the other trees add their leaves" } else { "" };
            let start =
                if program.bias.is_empty() { String::new() } else { format!(", from {start}") };
            return Some(format!(
                "each stump adds its scores times how far its sum is above its threshold{others}{start}"
            ));
        }
        match program.scoring {
            Scoring::Vote { .. } => {
                several.then(|| "the trees' probabilities are averaged".to_owned())
            }
            Scoring::Softmax { .. } => {
                Some(format!("the leaves' log-odds are added up, from {start}"))
            }
            Scoring::Linear { .. } => several.then(|| format!("the leaves are added to {start}")),
            Scoring::Exponential { .. } => Some(format!("the leaves multiply e^{start}")),
            Scoring::Float => None,
        }
    }
}

impl Runner<'_> {
    /// The rule that decided a row. For an ensemble, each tree's rule and vote. For a sloped leaf, the inputs
    /// that pushed hardest. Where the score decides, the input that is most off.
    pub fn explain(&self, row: usize) -> String {
        let program = &self.compiled.program;
        let threshold = self.compiled.threshold().map_or(0, |it| it.0);
        let decides =
            |score: &Score| score.value > threshold || program.anomaly_detector().is_some();
        if let Some(score) = self.score(row).filter(decides) {
            return format!("most off: {}", printable(&program.schema.input_name(score.input)));
        }
        let alone = self.compiled.combination().is_none();
        let explain = |(index, path): (usize, Vec<usize>)| {
            let nodes = &program.trees[index].nodes;
            let mut known = PathConditions::default();
            let mut vote = String::new();
            for (step, &node) in path.iter().enumerate() {
                match &nodes[node] {
                    Node::Branch(split, children) => {
                        known.add(program, split, path.get(step + 1) != Some(&children[0]))
                    }
                    Node::Leaf(leaf) => vote = LeafLabel::of(program, leaf).to_string(),
                }
            }
            let rule = known.spell(&program.schema, &|input| Some(self.is_missing(input, row)));
            if let Some(sloped) = self.compiled.sloped(index) {
                let route = if path.len() > 1 { format!("{rule} -> ") } else { String::new() };
                return route + &sloped.reasons(self, row);
            }
            if alone { rule } else { format!("tree {}: {rule} -> {vote}", index + 1) }
        };
        self.paths(row).into_iter().enumerate().map(explain).collect::<Vec<_>>().join("; ")
    }
}
