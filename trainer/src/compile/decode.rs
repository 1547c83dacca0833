//! Reads a checked model's tables back into trees, for showing and exporting.

use infer::tools::{self, Child, Root, Tables};
use infer::{InputType, Model};

use super::{Leaf, Program, Scoring, detector, names, slopes};
use crate::model::key::float_of;
use crate::model::tree::{Node, Split, Test, Tree};
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::limits;

/// For a file that `infer` can run safely, but that no trainer would have written.
pub(super) fn damaged(cause: &str) -> Error {
    Error::new(ErrorKind::Model(infer::Error::Malformed), format!("the model is damaged: {cause}"))
}

pub(super) fn decode(model: &Model) -> Result<Program> {
    let tables = model.tables();
    let tools::Trees { header, bias, slopes, .. } = model.file().trees;
    limits::TREES.check(header.trees as usize)?;
    limits::CLASSES.check(model.classes())?;
    let turns_with_bias = if bias.is_empty() { 0 } else { tables.trees_per_round() };
    let mut schema = names::read(model)?;
    let program = Program {
        detector: schema
            .take_novelty()
            .map(|novelty| detector::read(model.file().distances, novelty)),
        trees: Decoder { tables, size: 0 }.trees(header.trees, tables.nodes())?,
        slopes: slopes::read(tables, slopes),
        schema,
        scoring: Scoring::of(&header),
        leaves: header.leaves,
        probabilities: header.probabilities,
        bias: (0..turns_with_bias).map(|turn| tables.bias_of_turn::<false>(turn)).collect(),
        scales: (0..header.inputs as usize).map(|input| tables.scale(input)).collect(),
    };
    if !sums_fit(&program) {
        return Err(damaged("its scores do not add up"));
    }
    let schema = &program.schema;
    if !schema.missing.markers.iter().all(|&key| is_key(key, schema.input)) {
        return Err(damaged("a marker of missing values is not a value of its input type"));
    }
    Ok(program)
}

/// Whether no sum of scores can overflow, which generated source relies on.
fn sums_fit(program: &Program) -> bool {
    let per_round = program.trees_per_round();
    let mut largest: Vec<i64> = program.bias.iter().map(|&bias| i64::from(bias).abs()).collect();
    largest.resize(per_round, 0);
    if let Some(slopes) = &program.slopes {
        let margins = slopes.leaves.iter().flatten().map(|stump| slopes.largest_margin(stump));
        if margins.chain([slopes.largest_score()]).any(|sum| sum > i32::MAX.into()) {
            return false;
        }
        largest[0] += program.largest_sloped_score();
    }
    for (index, tree) in program.trees.iter().enumerate() {
        largest[index % per_round] += tree
            .leaves()
            .flat_map(Leaf::scores)
            .map(|score| i64::from(score.1).abs())
            .max()
            .unwrap_or(0);
    }
    let lone_float =
        program.scoring == Scoring::Float && program.trees.len() == 1 && program.bias.is_empty();
    (lone_float || largest.iter().all(|&sum| sum <= i32::MAX.into()))
        && program.scoring.margin_step().checked_mul(program.rounds() as u32).is_some()
}

struct Decoder<'a> {
    tables: &'a Tables<'a>,
    /// The numbers decoded so far. Many nodes may name one large record, so a small file can
    /// stand for a huge model.
    size: usize,
}

impl Decoder<'_> {
    fn trees(&mut self, count: u32, nodes: u32) -> Result<Vec<Tree<Leaf>>> {
        let tables = self.tables;
        let mut trees = Vec::new();
        let mut root = Root::FIRST;
        for tree in 0..count {
            let next = tables.next_root::<false>(root);
            let end = if tree + 1 < count { next.node } else { nodes };
            trees.push(self.tree(root, tree % tables.trees_per_round(), end)?);
            root = next;
        }
        Ok(trees)
    }

    /// The tree whose nodes run from `root` up to `end`. Its leaves are put after its splits.
    /// `turn` is its place in the round.
    fn tree(&mut self, root: Root, turn: u32, end: u32) -> Result<Tree<Leaf>> {
        let tables = self.tables;
        let mut nodes = Vec::new();
        let mut leaves = Vec::new();
        for (index, node) in (root.node..end).filter_map(|index| tables.node(index)).enumerate() {
            let children = [node.left, node.right].map(|link| match tables.child(link) {
                Child::Ahead(distance) => index + distance as usize,
                Child::Leaf(leaf) => {
                    leaves.push(Node::Leaf(self.leaf(root, turn, leaf)));
                    (end - root.node) as usize + leaves.len() - 1
                }
            });
            let test = self.test(&node)?;
            limits::NODES.check(self.size / 4)?;
            nodes.push(Node::Branch(Split { test, missing_right: node.test & 1 == 1 }, children));
        }
        // A tree of one leaf is stored as a node with that leaf on both sides.
        if nodes.len() == 1 && leaves.first() == leaves.last() {
            nodes.clear();
            leaves.truncate(1);
        }
        nodes.append(&mut leaves);
        Ok(Tree { nodes })
    }

    fn leaf(&mut self, root: Root, turn: u32, leaf: u32) -> Leaf {
        if root.node == 0 && self.tables.slope_header().is_some() {
            return Leaf::Sloped(leaf as usize);
        }
        let mut scores = Vec::new();
        self.tables.leaf_scores::<false>(root, turn, leaf, |class, score| {
            scores.push((class as u16, score))
        });
        self.size += scores.len();
        Leaf::Constant(scores)
    }

    fn test(&mut self, node: &tools::Node) -> Result<Test> {
        let test = match self.tables.split(node) {
            tools::Split::Number { threshold, .. } if !is_key(threshold, self.tables.input()) => {
                return Err(damaged("a threshold is not a value of its input type"));
            }
            tools::Split::Number { input, threshold } => Test::at_most(input as usize, threshold),
            tools::Split::Sum { terms, threshold } => {
                Test::Sum { terms: terms.collect(), threshold }
            }
            tools::Split::Set { input, members: bits } => {
                let members = set_members(bits);
                self.size += bits.len() / 8 + members.len() / 8;
                Test::Set { input: input as usize, members }
            }
        };
        self.size += test.inputs().count();
        Ok(test)
    }
}

fn set_members(bits: &[u8]) -> Vec<u16> {
    let bytes = (0..=u16::MAX / 8).zip(bits).filter(|(_, bits)| **bits != 0);
    let codes = |(byte, bits): (u16, &u8)| {
        let bits = *bits;
        (0..8).filter(move |bit| bits >> bit & 1 == 1).map(move |bit| 8 * byte + bit)
    };
    bytes.flat_map(codes).collect()
}

fn is_key(key: i32, input: InputType) -> bool {
    match input {
        InputType::F32 => key != i32::MIN && !float_of(key).is_nan(),
        InputType::U8 => u8::try_from(key).is_ok(),
        InputType::I16 => i16::try_from(key).is_ok(),
        InputType::I32 => true,
    }
}
