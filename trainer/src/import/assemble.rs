//! Builds one of our trees from another library's nodes, and translates their tests into our splits.

use super::damaged;
use crate::model::key::key_of;
use crate::model::tree::{Node, Scores, Split, Test, Tree};
use crate::support::error::{Result, error};
use crate::support::limits;

/// Where a branch of one of a [`ForeignTest`]'s splits leads.
#[derive(Clone, Copy, PartialEq)]
enum Next {
    Yes,
    No,
    /// To the next split of the same test.
    Split,
}

/// A foreign node's test, as one or more of our splits.
pub(super) struct ForeignTest(Vec<(Split, [Next; 2])>);

pub(super) enum ForeignNode {
    Leaf(Scores<f64>),
    /// The ids of the nodes for yes and for no.
    Branch(ForeignTest, [i64; 2]),
}

/// The key of the greatest f32 that is at most `threshold`.
pub(super) fn floor_key(threshold: f64) -> Result<i32> {
    if threshold.is_nan() {
        return Err(damaged("a threshold is not a number"));
    }
    Ok(key_of(threshold as f32) - i32::from(f64::from(threshold as f32) > threshold))
}

/// The key of the greatest f32 that is below `threshold`.
pub(super) fn below_key(threshold: f64) -> Result<i32> {
    Ok(floor_key(threshold)? - i32::from(f64::from(threshold as f32) == threshold))
}

impl ForeignTest {
    /// A test whose answer is constant between the ascending `keys`. `answers` has one for the
    /// numbers up to each key, and a last one for those above. `missing` is the answer for NaN.
    pub fn pieces(input: usize, keys: &[i32], answers: &[bool], missing: bool) -> Self {
        let exit = |answer: bool| if answer { Next::Yes } else { Next::No };
        let changes = |&piece: &usize| {
            keys[piece] >= key_of(f32::NEG_INFINITY) && answers[piece] != answers[piece + 1]
        };
        let cuts: Vec<usize> = (0..keys.len()).filter(changes).collect();
        let last = answers[keys.len()];
        if cuts.is_empty() {
            return Self(vec![(
                Split { test: Test::present(input), missing_right: true },
                [exit(last), exit(missing)],
            )]);
        }
        let split = |(index, &piece): (usize, &usize)| {
            let beyond = if index + 1 < cuts.len() { Next::Split } else { exit(last) };
            (
                Split {
                    test: Test::at_most(input, keys[piece]),
                    missing_right: answers[piece] != missing,
                },
                [exit(answers[piece]), beyond],
            )
        };
        Self(cuts.iter().enumerate().map(split).collect())
    }

    pub fn at_most(input: usize, key: i32, missing: bool) -> Self {
        Self::pieces(input, &[key], &[true, false], missing)
    }

    /// Yes for these category codes, and no for all other numbers.
    pub fn among(
        input: usize,
        codes: impl IntoIterator<Item = i64>,
        missing: bool,
    ) -> Result<Self> {
        let code = |code: i64| {
            u16::try_from(code).map_err(|_| {
                error!(
                    Unsupported,
                    "the category code {code} is outside 0 to 65,535; number the categories from 0"
                )
            })
        };
        let mut members = codes.into_iter().map(code).collect::<Result<Vec<u16>>>()?;
        members.sort_unstable();
        members.dedup();
        let set = (
            Split { test: Test::Set { input, members }, missing_right: true },
            [Next::Yes, Next::No],
        );
        let present = missing.then(|| {
            (Split { test: Test::present(input), missing_right: true }, [Next::Split, Next::Yes])
        });
        Ok(Self(present.into_iter().chain([set]).collect()))
    }
}

/// Walks from `root`, so nodes that nothing leads to are never looked at.
pub(super) fn assemble(
    root: i64,
    mut node: impl FnMut(i64) -> Result<ForeignNode>,
) -> Result<Tree<Scores<f64>>> {
    // Nodes are finished children first, and reversed at the end. `None` marks one under way.
    let mut places = foldhash::HashMap::<i64, Option<usize>>::default();
    let mut nodes = Vec::new();
    let mut stack = vec![(root, None)];
    while let Some((id, opened)) = stack.pop() {
        match (opened, places.get(&id)) {
            (None, Some(Some(_))) => continue,
            (None, Some(None)) => {
                return Err(damaged(format_args!("node {id} leads back to itself")));
            }
            (None, None) => {
                let foreign = node(id)?;
                let children = if let ForeignNode::Branch(_, children) = &foreign {
                    children.to_vec()
                } else {
                    Vec::new()
                };
                places.insert(id, None);
                stack.push((id, Some(foreign)));
                stack.extend(children.into_iter().rev().map(|child| (child, None)));
                continue;
            }
            (Some(ForeignNode::Leaf(scores)), _) => nodes.push(Node::Leaf(scores)),
            (Some(ForeignNode::Branch(test, [yes, no])), _) => {
                for (split, exits) in test.0.into_iter().rev() {
                    let place = |exit| match exit {
                        Next::Yes => places[&yes],
                        Next::No => places[&no],
                        Next::Split => None,
                    };
                    nodes.push(Node::Branch(
                        split,
                        exits.map(|exit| place(exit).unwrap_or(nodes.len() - 1)),
                    ));
                }
            }
        }
        places.insert(id, Some(nodes.len() - 1));
        limits::NODES.check(nodes.len())?;
    }
    Ok(Tree::from_children_first(nodes))
}

/// An entry of one of a file's parallel arrays.
pub(super) fn at<T: Copy>(array: &[T], index: i64) -> Result<T> {
    usize::try_from(index)
        .ok()
        .and_then(|index| array.get(index).copied())
        .ok_or_else(|| damaged(format_args!("node {index} does not exist")))
}
