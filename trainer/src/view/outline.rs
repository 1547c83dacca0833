//! A stored tree as people read it: in preorder, with many-way splits whole and branches named.

use infer::InputType;
use infer::format::{Leaves, Link};

use super::conditions::{Known, spell_sum};
use crate::compile::Program;
use crate::error::{Result, bad_data};
use crate::limits::Limit;
use crate::schema::key_of;
use crate::text::{counted, exact, printable, rounded};
use crate::tree::{Node, Scores, Split, Test, Tree, winner};

/// A node, and the branch that leads to it.
#[derive(Default)]
pub(super) struct Entry {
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

/// The input of a test for one category, which is how a many-way split is stored.
fn link_input<L>(node: &Node<L>) -> Option<usize> {
    match node {
        Node::Branch(Split { test: Test::Set { input, members }, missing_right: true }, _)
            if members.len() == 1 =>
        {
            Some(*input)
        }
        _ => None,
    }
}

/// The node that carries on this one's many-way split.
fn next_link<L>(tree: &Tree<L>, node: usize) -> Option<usize> {
    let (input, [_, right]) = (link_input(&tree.nodes[node])?, tree.children(node)?);
    (link_input(&tree.nodes[right]) == Some(input)).then_some(right)
}

pub(super) fn depth<L>(tree: &Tree<L>) -> usize {
    let mut depths = vec![0; tree.nodes.len()];
    for node in (0..depths.len()).rev() {
        if let Some([left, right]) = tree.children(node) {
            depths[node] = (1 + depths[left])
                .max(usize::from(next_link(tree, node).is_none()) + depths[right]);
        }
    }
    depths[0]
}

pub(super) fn tree_of(program: &Program, index: usize) -> Result<&Tree<Scores<i32>>> {
    program.trees.get(index).ok_or_else(|| {
        bad_data!(
            "there is no tree {}: the model has {}",
            index + 1,
            counted(program.trees.len(), "tree")
        )
    })
}

fn branches(
    program: &Program,
    tree: &Tree<Scores<i32>>,
    top: usize,
    known: &Known,
) -> Vec<(Entry, Known)> {
    let (schema, floats) = (&program.schema, program.schema.key_type() == InputType::F32);
    let (mut branches, mut rest, mut link) = (Vec::new(), known.clone(), Some(top));
    while let Some(Node::Branch(split, children)) = link.map(|node| &tree.nodes[node]) {
        link = link.and_then(|node| next_link(tree, node));
        for right in [false, true].into_iter().take(if link.is_some() { 1 } else { 2 }) {
            let mut known = if right { rest.clone() } else { known.clone() };
            known.learn(program, split, right);
            let sign = if right { ">" } else { "<=" };
            let mut entry = Entry {
                node: children[usize::from(right)],
                takes_missing: floats && right == split.missing_right,
                ..Entry::default()
            };
            entry.answer = match &split.test {
                Test::Number { threshold, .. }
                    if floats && *threshold == key_of(f32::INFINITY) && split.missing_right =>
                {
                    entry.takes_missing = false;
                    vec![if right { "is missing" } else { "is present" }.to_owned()]
                }
                Test::Number { input, threshold, .. } => {
                    vec![format!("{sign} {}", schema.spell(*input, *threshold))]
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
        rest.learn(program, split, true);
    }
    branches
}

/// Visits a tree's entries in preorder, down to `max_depth`, with what is known at each.
pub(super) fn walk(
    program: &Program,
    index: usize,
    max_depth: usize,
    limit: Limit,
    mut visit: impl FnMut(Entry, &Known),
) -> Result<()> {
    let tree = tree_of(program, index)?;
    let (mut stack, mut place, mut ends) = (vec![(Entry::default(), Known::default())], 0, 0);
    if max_depth == usize::MAX {
        limit.check(tree.leaf_counts()[0])?;
    }
    while let Some((mut entry, known)) = stack.pop() {
        if let Node::Branch(split, _) = &tree.nodes[entry.node] {
            entry.question = match &split.test {
                Test::Sum { terms, threshold } => spell_sum(program, terms, *threshold).0,
                test => test
                    .inputs()
                    .map(|input| printable(&program.schema.input_name(input)))
                    .collect(),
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
            (Entry { parent: Some(place), depth: entry.depth + 1, ..child }, known)
        }));
        visit(entry, &known);
        place += 1;
    }
    Ok(())
}

/// What a leaf says.
pub(super) struct Verdict {
    pub text: String,
    /// How sure it is, or what else it adds.
    pub detail: Option<String>,
    /// The class that it favours.
    pub class: Option<usize>,
    /// Its value, or its score.
    pub value: f64,
}

/// A score in natural logarithms or in the target's unit.
pub(super) fn worth(program: &Program, score: i32) -> f64 {
    let unit = if program.link == Link::Linear { 1.0 } else { std::f64::consts::LN_2 };
    libm::ldexp(score.into(), program.exponent.into()) * unit
}

impl Verdict {
    pub fn of(program: &Program, leaf: &Scores<i32>) -> Self {
        let classes = program.schema.classes();
        let name = |class: usize| printable(classes.get(class).map_or("", String::as_str));
        let signed =
            |value: f64| format!("{}{}", if value < 0.0 { "" } else { "+" }, rounded(value));
        let (first, score) =
            leaf.first().map_or((0, 0), |&(class, score)| (usize::from(class), score));
        let lead = program.leaves == Leaves::Scalar && classes.len() == 2;
        let (text, detail, class, value) = match program.link {
            Link::Vote => {
                let (class, whole) = (
                    if lead { usize::from(score > 0) } else { winner(leaf).into() },
                    f64::from(program.swing),
                );
                let share = if lead {
                    (whole + f64::from(score).abs()) / (2.0 * whole)
                } else {
                    leaf.iter().map(|score| f64::from(score.1) / whole).fold(0.0, f64::max)
                };
                (
                    name(class),
                    program.probabilities.then(|| format!("{}%", (100.0 * share).round())),
                    Some(class),
                    share,
                )
            }
            Link::Softmax if lead => (
                name(usize::from(score > 0)),
                Some(signed(worth(program, score).abs())),
                Some(usize::from(score > 0)),
                0.0,
            ),
            Link::Softmax => {
                let mut scores = leaf.clone();
                scores.sort_by_key(|score| std::cmp::Reverse(score.1));
                let (class, score) =
                    scores.first().map_or((first, score), |&(class, score)| (class.into(), score));
                let others = scores.iter().skip(1).map(|&(class, score)| {
                    format!(", {} {}", name(class.into()), signed(worth(program, score)))
                });
                (
                    name(class),
                    Some(signed(worth(program, score)) + &others.collect::<String>()),
                    Some(class).filter(|_| score > 0),
                    0.0,
                )
            }
            Link::Float => (
                exact(f32::from_bits(score as u32)),
                None,
                None,
                f32::from_bits(score as u32).into(),
            ),
            Link::Linear if program.trees.len() == 1 => {
                let value =
                    worth(program, score.wrapping_add(program.bias.first().copied().unwrap_or(0)));
                (exact(value as f32), None, None, value)
            }
            Link::Linear => (signed(worth(program, score)), None, None, worth(program, score)),
            Link::Exponential => (
                format!("times {}", rounded(libm::exp(worth(program, score)))),
                None,
                None,
                worth(program, score),
            ),
        };
        Self { text, detail, class, value }
    }
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)?;
        self.detail.iter().try_for_each(|detail| write!(f, " ({detail})"))
    }
}
