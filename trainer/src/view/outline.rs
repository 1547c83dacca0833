//! A stored tree as people read it: in preorder, with many-way splits whole and branches named.

use super::conditions::{PathConditions, spell_sum};
use crate::compile::{Leaf, Program};
use crate::model::tree::{Node, Test, Tree};
use crate::support::error::{Result, error};
use crate::support::limits::Limit;
use crate::support::text::{counted, printable};

/// A node, and the branch that leads to it.
#[derive(Default)]
pub(super) struct Item {
    pub node: usize,
    /// The parent's place in the outline.
    pub parent: Option<usize>,
    pub depth: usize,
    /// The branch's answer: a comparison, or categories.
    pub answer: Vec<String>,
    /// Whether the answer is categories.
    pub listed: bool,
    pub takes_missing: bool,
    /// What the node asks about: an input, or a sum's terms. Empty in a leaf.
    pub question: Vec<String>,
}

pub(super) fn tree_of(program: &Program, index: usize) -> Result<&Tree<Leaf>> {
    program.trees.get(index).ok_or_else(|| {
        error!(
            Data,
            "there is no tree {}: the model has {}",
            index + 1,
            counted(program.trees.len(), "tree")
        )
    })
}

/// The branches of the split at `top`, or of the whole many-way split that starts there.
fn branches(
    program: &Program,
    tree: &Tree<Leaf>,
    top: usize,
    known: &PathConditions,
) -> Vec<(Item, PathConditions)> {
    let schema = &program.schema;
    let mut branches = Vec::new();
    let mut rest = known.clone();
    let mut link = Some(top);
    while let Some(Node::Branch(split, children)) = link.map(|node| &tree.nodes[node]) {
        link = link.and_then(|node| tree.next_in_many_way(node));
        for right in [false, true].into_iter().take(if link.is_some() { 1 } else { 2 }) {
            let mut known = if right { rest.clone() } else { known.clone() };
            known.add(program, split, right);
            let sign = if right { ">" } else { "<=" };
            let mut entry = Item {
                node: children[usize::from(right)],
                takes_missing: schema.may_be_missing() && right == split.missing_right,
                ..Item::default()
            };
            entry.answer = match &split.test {
                Test::Number { threshold, .. }
                    if schema.tests_presence(*threshold) && split.missing_right =>
                {
                    entry.takes_missing = false;
                    vec![if right { "is missing" } else { "is present" }.to_owned()]
                }
                Test::Number { input, threshold, .. } => {
                    vec![format!("{sign} {}", schema.spell_threshold(*input, *threshold))]
                }
                Test::Sum { terms, threshold } => {
                    vec![format!("{sign} {}", spell_sum(program, terms, *threshold).1)]
                }
                Test::Set { input, .. } => {
                    entry.takes_missing = right == split.missing_right;
                    let (negated, labels) = known
                        .of_input(*input)
                        .categories(schema.categories(*input))
                        .unwrap_or((true, Vec::new()));
                    entry.listed = !negated && !labels.is_empty();
                    if entry.listed { labels } else { vec!["is any other".to_owned()] }
                }
            };
            branches.push((entry, known));
        }
        rest.add(program, split, true);
    }
    branches
}

/// Visits a tree's entries in preorder, down to `max_depth`, with what is known at each.
pub(super) fn walk(
    program: &Program,
    index: usize,
    max_depth: usize,
    limit: Limit,
    mut visit: impl FnMut(Item, &PathConditions),
) -> Result<()> {
    let tree = tree_of(program, index)?;
    let mut stack = vec![(Item::default(), PathConditions::default())];
    let mut place = 0;
    let mut ends = 0;
    if max_depth == usize::MAX {
        limit.check(tree.leaf_counts()[0])?;
    }
    while let Some((mut entry, known)) = stack.pop() {
        if let Node::Branch(split, _) = &tree.nodes[entry.node] {
            entry.question = match &split.test {
                Test::Sum { terms, threshold } => spell_sum(program, terms, *threshold).0,
                Test::Number { input, .. } | Test::Set { input, .. } => {
                    vec![printable(&program.schema.input_name(*input))]
                }
            };
        }
        let below = if entry.depth < max_depth {
            branches(program, tree, entry.node, &known)
        } else {
            Vec::new()
        };
        ends += usize::from(below.is_empty());
        limit.check(ends)?;
        stack.extend(below.into_iter().rev().map(|(child, known)| {
            (Item { parent: Some(place), depth: entry.depth + 1, ..child }, known)
        }));
        visit(entry, &known);
        place += 1;
    }
    Ok(())
}
