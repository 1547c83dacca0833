//! The definition of the model file, as serde types. Stored files fix the order of all their fields.

use crate::model::Model;
use crate::wire::{
    InputType, Layout, Leaves, Link, SECTION_OF_DISTANCES, SECTION_OF_TRIGGER, Tables, Window,
};

/// The postcard message that follows the version.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct File<'a> {
    /// Identifies the inputs and outputs, whatever the trees are. It is a little-endian number.
    pub fingerprint: [u8; 4],
    /// The trees. In the file, `nodes` starts with a count, which makes it a postcard sequence.
    #[serde(borrow)]
    pub trees: Trees<'a>,
    /// How samples become the trees' inputs, in a model of windows.
    pub window: Option<Window<'a>>,
    /// What [`Names`](crate::Names) reads; empty in a stripped model.
    pub names: &'a [u8],
    /// From the section of distances.
    #[serde(skip)]
    pub distances: &'a [u8],
    /// From the section for events.
    #[serde(skip)]
    pub trigger: &'a [u8],
}

impl<'a> File<'a> {
    /// The contents of the section of markers, which are about the values that firmware passes in.
    pub fn markers(&self) -> &'a [u8] {
        self.window.map_or(self.trees.markers, |window| window.markers)
    }

    /// The same file with other markers.
    #[must_use]
    pub fn with_markers(self, markers: &'a [u8]) -> Self {
        let of_trees = if self.window.is_some() { &[] } else { markers };
        let window = self.window.map(|window| Window { markers, ..window });
        Self { trees: Trees { markers: of_trees, ..self.trees }, window, ..self }
    }
}

/// An optional part of a file. From version 2 on, a postcard sequence of them follows the [`File`].
/// Each holds bytes, so that a reader can tell one that it does not know from damage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Section<'a> {
    /// The numbers that mark a missing value: their [keys](crate::Input::key), in four bytes each.
    Markers(&'a [u8]),
    /// The first tree's leaves, where those are sloped. It starts with a [`SlopeHeader`](super::SlopeHeader).
    Slopes(&'a [u8]),
    /// A window's shape features, as [`FeaturePlan`](super::FeaturePlan) reads them.
    Plan(&'a [u8]),
    /// How far a row is from the training rows, as [`distance`](super::distance) reads it.
    Distances(&'a [u8]),
    /// When to answer for an event, as [`TriggerRecord`](super::TriggerRecord) reads it.
    Trigger(&'a [u8]),
}

/// One record of the node array. Each field is a little-endian number as wide as the [`Layout`]
/// says, so `Node<[u8; 1], [u8; 2], [u8; 1]>` is the postcard type of a five-byte node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Node<Test = u32, Operand = u32, Child = u32> {
    /// Twice the subject of the test, plus one if a missing value goes right.
    pub test: Test,
    /// A threshold, its place in the shared thresholds, or an offset into the side table.
    pub operand: Operand,
    /// Where a row goes when the test holds.
    pub left: Child,
    /// Where it goes otherwise.
    pub right: Child,
}

/// The numbers that say how to read the tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Header {
    /// The type of the trees' inputs.
    pub input: InputType,
    /// How scores become an answer.
    pub link: Link,
    /// What a leaf holds.
    pub leaves: Leaves,
    /// Whether the scores stand for probabilities.
    pub probabilities: bool,
    /// The power of two that one unit of score is worth.
    pub exponent: i8,
    /// Widths of the numbers in the tables.
    pub layout: Layout,
    /// The number of inputs.
    pub inputs: u32,
    /// The number of classes; 0 for regression.
    pub classes: u32,
    /// The number of trees.
    pub trees: u32,
    /// A child below this is a count of nodes to skip; the rest are leaves.
    pub span: u32,
    /// What is stored for a score of zero.
    pub zero: u32,
    /// The most that one round of trees can change the margin between two classes' scores. In a
    /// vote, it is also the score of one whole vote. With 0, classifying never stops early.
    pub margin_step: u32,
    /// The most comparisons and terms that one prediction takes.
    pub steps: u32,
}

impl Header {
    /// How many scores are summed: one for each class, or one for a value.
    pub const fn scores(&self) -> u32 {
        if self.link.classifies() { self.classes } else { 1 }
    }
}

/// The tables of a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Trees<'a> {
    /// How to read the tables.
    pub header: Header,
    /// The [`Node`] records, tree after tree.
    pub nodes: &'a [u8],
    /// For every tree but the last, how far on the next tree's nodes and leaves start. Bounds for
    /// stopping early may follow.
    pub roots: &'a [u8],
    /// Shared thresholds.
    pub thresholds: &'a [u8],
    /// Category sets and weighted sums.
    pub side: &'a [u8],
    /// The power of two that makes each input of a sum fixed point, or one for them all.
    pub scales: &'a [u8],
    /// The leaf table.
    pub leaves: &'a [u8],
    /// The starting score, as an `i32`, for each tree of a round; empty if all are zero.
    pub bias: &'a [u8],
    /// From the section of markers, unless the inputs are window features.
    #[serde(skip)]
    pub markers: &'a [u8],
    /// From the section of sloped leaves.
    #[serde(skip)]
    pub slopes: &'a [u8],
}

impl Trees<'_> {
    /// Bytes in a node.
    pub fn node_size(&self) -> usize {
        let layout = &self.header.layout;
        usize::from(layout.test) + usize::from(layout.operand) + 2 * usize::from(layout.child)
    }
}

/// For [tools](crate::tools). The types that these give may change in any release.
impl<'a> Model<'a> {
    /// The file's parts.
    pub fn file(&self) -> File<'a> {
        let tables = &self.tables;
        let header = Header {
            input: tables.input(),
            link: tables.link(),
            leaves: tables.leaf_kind(),
            probabilities: tables.has_probabilities(),
            exponent: tables.exponent,
            layout: Layout {
                test: tables.test_width() as u8,
                operand: tables.operand_width() as u8,
                child: tables.child_width() as u8,
                shared: tables.shared_width() as u8,
                score: tables.score_width() as u8,
            },
            inputs: tables.inputs,
            classes: tables.classes,
            trees: tables.trees,
            span: tables.span,
            zero: tables.zero,
            margin_step: tables.margin_step,
            steps: tables.steps,
        };
        let Tables {
            nodes, roots, thresholds, side, scales, leaves, bias, markers, slopes, ..
        } = *tables;
        File {
            fingerprint: self.fingerprint().to_le_bytes(),
            trees: Trees {
                header,
                nodes,
                roots,
                thresholds,
                side,
                scales,
                leaves,
                bias,
                markers,
                slopes,
            },
            window: self.window(),
            names: self.tail().names,
            distances: self.file.section(SECTION_OF_DISTANCES).unwrap_or(&[]),
            trigger: self.file.section(SECTION_OF_TRIGGER).unwrap_or(&[]),
        }
    }

    /// The trees, as the runtime reads them.
    pub fn tables(&self) -> &Tables<'a> {
        &self.tables
    }

    /// The window, for a model that runs in a [`Stream`](crate::Stream).
    pub fn window(&self) -> Option<Window<'a>> {
        self.tail().window
    }
}
