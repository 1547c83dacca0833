//! Counts the parts of the runtime that a model links, and those that its worst prediction runs.

use infer::tools::{Layout, Leaves, Link, Trees};
use infer::{CLASSES_PER_PASS, InputType};

use super::alarms::{self, AddedParts};
use super::sloped;
use super::stream::StreamParts;
use crate::compile::{Compiled, Form, Leaf, Program};
use crate::model::tree::{Split, Test, Tree};

/// A name in the table of prices, and how many times it is paid.
pub(super) type Part = (&'static str, usize);

pub(super) const COMPARISONS: &str = "comparisons";

/// What a model's footprint is worked out from. Its names change with the runtime.
#[doc(hidden)]
#[derive(serde::Serialize)]
pub struct Parts {
    /// Flash and RAM have prices of their own for each family of models.
    pub(super) family: &'static str,
    /// Those that take flash and stack.
    pub(super) code: Vec<Part>,
    /// Those that take instructions.
    pub(super) work: Vec<Part>,
    /// For a model of windows, its stream when it is loaded, and when it is generated.
    pub(super) streams: Option<[StreamParts; 2]>,
    /// Its score and its trigger.
    pub(super) added: Vec<AddedParts>,
}

impl Parts {
    pub fn of(model: &Compiled) -> Self {
        let trees = Counter { program: &model.program, tables: model.model().file().trees };
        let schema = model.schema();
        let streams =
            |window| [Form::Named, Form::Source].map(|form| StreamParts::of(schema, window, form));
        let mut parts = Self {
            family: trees.family(),
            code: trees.code(),
            work: trees.work(),
            streams: schema.window.as_ref().map(streams),
            added: alarms::of(&model.program),
        };
        if let Some(slopes) = &model.program.slopes {
            parts.code.extend(sloped::code(&model.program, slopes));
            parts.work.extend(sloped::work(&model.program, slopes));
        }
        parts
    }
}

pub(super) fn only_if(holds: bool, count: usize) -> usize {
    if holds { count } else { 0 }
}

pub(super) fn once_each<const N: usize>(parts: [(&'static str, bool); N]) -> Vec<Part> {
    parts.map(|(name, is_linked)| (name, usize::from(is_linked))).into()
}

struct Counter<'a> {
    program: &'a Program,
    tables: Trees<'a>,
}

impl Counter<'_> {
    fn has_one_node(&self) -> bool {
        self.tables.nodes.len() == self.tables.node_size()
    }

    fn family(&self) -> &'static str {
        if self.program.slopes.is_some() {
            "sloped"
        } else if self.program.splits().next().is_none() {
            "constant"
        } else if self.has_one_node() {
            "stump"
        } else if self.tables.header.trees == 1 {
            "tree"
        } else {
            "ensemble"
        }
    }

    fn takes_floats(&self) -> bool {
        self.tables.header.input == InputType::F32
    }

    /// One tree of votes gives its class with no scores.
    fn is_lone_vote(&self) -> bool {
        let header = &self.tables.header;
        header.trees == 1 && header.link == Link::Vote && header.leaves == Leaves::Sparse
    }

    fn scores(&self) -> usize {
        only_if(!self.is_lone_vote(), self.tables.header.scores() as usize)
    }

    fn stops_early(&self) -> bool {
        self.program.rounds() > 1 && self.tables.header.margin_step > 0
    }

    fn threshold_width(&self) -> usize {
        let Layout { operand, shared, .. } = self.tables.header.layout;
        if shared > 0 { shared } else { operand }.into()
    }

    fn code(&self) -> Vec<Part> {
        let Self { program, tables } = self;
        let header = &tables.header;
        let Layout { test, operand, child, shared, score } = header.layout;
        let floats = self.takes_floats();
        let scores = self.scores();
        let is_ensemble = header.trees > 1;
        let has_leaf_table = !tables.leaves.is_empty();
        let has_markers = !tables.markers.is_empty();
        let sums_sparse = scores > 0 && header.leaves == Leaves::Sparse && has_leaf_table;
        let mut parts = once_each([
            ("base", true),
            ("floats", floats),
            ("bytes", header.input == InputType::U8),
            ("one node", self.has_one_node()),
            ("no inner links", header.span == 0),
            ("over 255 bytes of nodes", tables.nodes.len() > 255),
            ("node size is a power of two", tables.node_size().is_power_of_two()),
            (
                "inputs are a power of two",
                header.inputs.is_power_of_two() && tables.side.is_empty(),
            ),
            ("wide tests", test > 1),
            ("shared thresholds", shared > 0),
            ("wide threshold indices", shared > 0 && operand > 1),
            ("long float thresholds", floats && self.threshold_width() > 2),
            ("sets", program.has_sets()),
            ("sets of floats", program.has_sets() && floats),
            ("sums", program.has_sums()),
            ("sums of floats", program.has_sums() && floats),
            ("sums with one scale", tables.scales.len() == 1),
            ("side table", !tables.side.is_empty()),
            ("side table of floats", !tables.side.is_empty() && floats),
            ("markers", has_markers),
            ("several markers", tables.markers.len() > 4),
            ("markers of floats", has_markers && floats),
            ("markers in sums", has_markers && program.has_sums()),
            ("leaf table", has_leaf_table),
            ("ensemble", is_ensemble),
            ("two trees", header.trees == 2),
            ("ensemble with a leaf table", is_ensemble && has_leaf_table),
            ("sparse leaves", sums_sparse),
            ("whole votes", sums_sparse && header.link == Link::Vote),
            ("bias", !tables.bias.is_empty()),
            ("turns", program.trees_per_round() > 1),
            ("early stop", self.stops_early()),
            (
                "early stop by bounds",
                tables.roots.len()
                    > program.trees.len().saturating_sub(1)
                        * usize::from(child)
                        * (1 + usize::from(has_leaf_table)),
            ),
            ("over 1 score", scores > 1),
            ("over 2 scores", scores > 2),
            ("over 3 scores", scores > 3),
            ("over 4 scores", scores > 4),
            ("over 8 scores", scores > 8),
            ("batches of scores", scores > CLASSES_PER_PASS),
            ("over 128 classes", header.classes > 128),
            ("linear link", header.link == Link::Linear),
            ("exponential link", header.link == Link::Exponential),
            ("float link", header.link == Link::Float),
        ]);
        parts.extend([
            ("threshold bytes", self.threshold_width()),
            ("side offset bytes", only_if(!tables.side.is_empty(), operand.into())),
            ("link bytes", usize::from(child) - 1),
            ("root bytes", only_if(is_ensemble, usize::from(child) - 1)),
            ("score bytes", only_if(scores > 0, score.into())),
            ("scores", scores),
            ("classes past a batch", (header.classes as usize).saturating_sub(CLASSES_PER_PASS)),
            ("scores in a batch", scores.min(CLASSES_PER_PASS)),
        ]);
        parts
    }

    /// The sum over the trees of the most that a path through each holds.
    fn on_worst_paths(
        &self,
        leaf: impl Fn(&Leaf) -> usize,
        test: impl Fn(&Test) -> usize,
    ) -> usize {
        let branch =
            |split: &Split, left: &usize, right: &usize| test(&split.test) + left.max(right);
        self.program.trees.iter().map(|tree: &Tree<_>| tree.fold(&leaf, branch)[0]).sum()
    }

    fn work(&self) -> Vec<Part> {
        let header = &self.tables.header;
        let Layout { test, operand, child, shared, score } = header.layout;
        let tests = |count: fn(&Test) -> usize| self.on_worst_paths(|_| 0, count);
        let trees = header.trees as usize;
        // Every node is paid for as a comparison, and sets and sums cost more on top.
        let nodes = tests(|_| 1).max(trees);
        let sets = tests(|test| matches!(test, Test::Set { .. }).into());
        let sums = tests(|test| matches!(test, Test::Sum { .. }).into());
        let terms = tests(|test| only_if(matches!(test, Test::Sum { .. }), test.inputs().count()));
        let entries =
            only_if(self.scores() > 0, self.on_worst_paths(|leaf| leaf.scores().len(), |_| 0));
        let floats = self.takes_floats();
        let markers = self.tables.markers.len() / 4;
        let passes = self.scores().div_ceil(CLASSES_PER_PASS).max(1);
        let of_a_pass = [
            ("trees", trees),
            (COMPARISONS, nodes),
            ("float comparisons", only_if(floats, nodes)),
            ("shared thresholds", only_if(shared > 0, nodes)),
            ("threshold bytes", nodes * (self.threshold_width() - 1)),
            (
                "other wide bytes",
                nodes
                    * (usize::from(test + child) - 2
                        + only_if(shared > 0, usize::from(operand) - 1)),
            ),
            ("nodes beside a side table", only_if(!self.tables.side.is_empty(), nodes)),
            ("sets", sets),
            ("sets of floats", only_if(floats, sets)),
            ("sums", sums),
            ("terms", terms),
            ("float terms", only_if(floats, terms)),
            ("reads with markers", only_if(markers > 0, nodes + terms)),
            ("markers", markers * (nodes + terms)),
            ("leaf entries", entries),
            ("score bytes", entries * usize::from(score)),
        ];
        let mut parts = Vec::from(of_a_pass.map(|(name, count)| (name, count * passes)));
        let scans = if self.stops_early() && passes == 1 { self.program.rounds() } else { 1 };
        parts.extend([
            ("base", 1),
            ("passes", only_if(self.scores() > 0, passes)),
            ("scores", self.scores()),
            ("scores compared", only_if(header.classes > 0, self.scores() * scans)),
            ("linear link", (header.link == Link::Linear).into()),
            ("exponential link", (header.link == Link::Exponential).into()),
        ]);
        parts
    }
}
