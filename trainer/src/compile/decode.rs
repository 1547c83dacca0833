//! Reads a checked model's tables back into trees, for showing and exporting.

use infer::format::{Child, Link, Root, Split as Question, Trees};
use infer::{InputType, Model};

use super::{Program, names};
use crate::error::{Result, bad_data};
use crate::limits;
use crate::schema::float_of;
use crate::tree::{Node, Scores, Split, Test, Tree};

pub(crate) fn decode(model: &Model) -> Result<Program> {
    let tables = &model.file().trees;
    let header = tables.header;
    limits::TREES.check(header.trees as usize)?;
    limits::CLASSES.check(model.classes())?;
    let (mut root, mut trees, mut size) = (Root::default(), Vec::new(), 0);
    while root.tree < header.trees {
        let next = tables.next_root(root);
        let end = if next.tree < header.trees {
            next.node
        } else {
            (tables.nodes.len() / tables.node_size()) as u32
        };
        trees.push(tree(tables, root, end, &mut size)?);
        root = next;
    }
    let program = Program {
        schema: names::read(model)?,
        link: header.link,
        leaves: header.leaves,
        probabilities: header.probabilities,
        exponent: header.exponent,
        swing: header.swing,
        trees,
        bias: (0..if tables.bias.is_empty() { 0 } else { tables.round() })
            .map(|turn| tables.start(turn))
            .collect(),
        scales: (0..header.inputs as usize).map(|input| tables.scale(input)).collect(),
    };
    if !header.trees.is_multiple_of(tables.round()) || !sums_fit(&program) {
        return Err(bad_data!("the model is damaged: its scores do not add up"));
    }
    Ok(program)
}

/// Whether no sum of scores can overflow, which generated source relies on.
fn sums_fit(program: &Program) -> bool {
    let mut reach: Vec<i64> = program.bias.iter().map(|&bias| i64::from(bias).abs()).collect();
    reach.resize(program.round(), 0);
    for (index, tree) in program.trees.iter().enumerate() {
        reach[index % program.round()] +=
            tree.leaves().flatten().map(|score| i64::from(score.1).abs()).max().unwrap_or(0);
    }
    let lone_float =
        program.link == Link::Float && program.trees.len() == 1 && program.bias.is_empty();
    let rounds = (program.trees.len() / program.round()) as u32;
    (lone_float || reach.iter().all(|&reach| reach <= i32::MAX.into()))
        && program.swing.checked_mul(rounds).is_some()
}

/// `size` counts what has been decoded, since many nodes may name one large record.
fn tree(tables: &Trees, root: Root, end: u32, size: &mut usize) -> Result<Tree<Scores<i32>>> {
    let (mut nodes, mut leaves) = (Vec::new(), Vec::new());
    for (index, node) in (root.node..end).filter_map(|index| tables.node(index)).enumerate() {
        let children = [node.left, node.right].map(|link| match tables.child(link) {
            Child::Ahead(distance) => index + distance as usize,
            Child::Leaf(leaf) => {
                let mut scores = Vec::new();
                tables.leaf_scores(root, root.tree % tables.round(), leaf, |class, score| {
                    scores.push((class as u16, score))
                });
                *size += scores.len();
                leaves.push(Node::Leaf(scores));
                (end - root.node) as usize + leaves.len() - 1
            }
        });
        let test = match tables.split(&node) {
            Question::Number { threshold, .. } if !is_key(threshold, tables.header.input) => {
                return Err(bad_data!(
                    "the model is damaged: a threshold is not a value of its input type"
                ));
            }
            Question::Number { input, threshold } => Test::at_most(input as usize, threshold),
            Question::Sum { terms, threshold } => Test::Sum { terms: terms.collect(), threshold },
            Question::Set { input, members } => {
                *size += members.len() / 8;
                let bytes = (0..=u16::MAX / 8).zip(members).filter(|(_, bits)| **bits != 0);
                let members: Vec<u16> = bytes
                    .flat_map(|(byte, bits)| {
                        (0..8)
                            .filter(move |bit| bits >> bit & 1 == 1)
                            .map(move |bit| 8 * byte + bit)
                    })
                    .collect();
                *size += members.len() / 8;
                Test::Set { input: input as usize, members }
            }
        };
        *size += test.inputs().count();
        limits::NODES.check(*size / 4)?;
        nodes.push(Node::Branch(Split { test, missing_right: node.test & 1 == 1 }, children));
    }
    if nodes.len() == 1 && leaves.first() == leaves.last() {
        nodes.clear();
        leaves.truncate(1);
    }
    nodes.append(&mut leaves);
    Ok(Tree { nodes })
}

fn is_key(key: i32, input: InputType) -> bool {
    match input {
        InputType::F32 => key != i32::MIN && !float_of(key).is_nan(),
        InputType::U8 => u8::try_from(key).is_ok(),
        InputType::I16 => i16::try_from(key).is_ok(),
        InputType::I32 => true,
    }
}
