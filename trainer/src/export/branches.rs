//! Writes trees as nested `if`s, for inline source. Each function reads the row `x`, and adds its
//! leaf's scores to `s`.

use serde::Serialize;

use super::syntax::{Reader, Syntax};
use crate::compile::{Leaf, Program, Scoring};
use crate::model::tree::{Node, Split, Test, Tree, winner};
use crate::support::text::shortened;

/// Compilers recurse on nesting, so a subtree this deep becomes a function of its own.
const NESTING: usize = 24;

#[derive(Serialize)]
struct Function {
    name: String,
    lines: Vec<String>,
    /// False if it is one constant leaf.
    reads_row: bool,
    /// The length of `s`.
    scores: usize,
}

#[derive(Serialize)]
struct Round {
    calls: Vec<String>,
    /// If the class can be certain after this round: the most that later rounds can change a margin.
    margin_to_come: Option<u32>,
}

#[derive(Serialize)]
pub(super) struct Branches {
    /// Each comes after those that it calls.
    functions: Vec<Function>,
    /// For sloped leaves, a line for each term, and the lines of each leaf's function.
    terms: Vec<String>,
    sloped_leaves: Vec<Vec<String>>,
    rounds: Vec<Round>,
    /// Every score's starting value.
    start: Vec<String>,
    /// Whether the function `class_0` gives the class at once, with no scores.
    direct: bool,
}

pub(super) fn write(program: &Program, syntax: Syntax) -> Branches {
    let writer = Writer { program, syntax, reader: Reader::of(program.schema.key_type()) };
    let start = starting_scores(program);
    let direct = program.trees.len() == 1
        && program.bias.is_empty()
        && matches!(program.scoring, Scoring::Vote { .. });
    let mut functions = Vec::new();
    if direct {
        // A two-class tree's one score is the second class's margin.
        let class = |leaf: &Leaf| {
            let leaf = leaf.scores();
            if leaf.iter().all(|score| score.1 <= 0) { 0 } else { winner(leaf) }
        };
        let classes = program.trees[0].map(|leaf| Leaf::Constant(vec![(0, class(leaf).into())]));
        functions.extend(writer.functions("class_0", &classes, 1));
    }
    if !direct || program.probabilities {
        for (index, tree) in program.trees.iter().enumerate() {
            functions.extend(writer.functions(&format!("tree_{index}"), tree, start.len()));
        }
    }
    Branches {
        functions,
        terms: program.slopes.as_ref().map_or(Vec::new(), |slopes| writer.terms(slopes)),
        sloped_leaves: program.slopes.as_ref().map_or(Vec::new(), |it| writer.sloped_leaves(it)),
        rounds: rounds(program, &start),
        start: start.into_iter().map(|score| syntax.integer(score)).collect(),
        direct,
    }
}

fn starting_scores(program: &Program) -> Vec<i32> {
    let classes = program.schema.classes().len();
    let mut start = vec![0; program.schema.scores()];
    // With two classes, the one bias is the second's.
    let biased = &mut start[usize::from(classes == 2)..];
    biased.iter_mut().zip(&program.bias).for_each(|(score, &bias)| *score = bias);
    start
}

fn rounds(program: &Program, start: &[i32]) -> Vec<Round> {
    let per_round = program.trees_per_round();
    let margins = program.margins_to_come();
    let extremes = start.iter().max().zip(start.iter().min());
    let of_bias = extremes.map_or(0, |(most, least)| most.abs_diff(*least));
    let starting_margin = if program.slopes.is_some() { u32::MAX } else { of_bias };
    let round = |round: usize| {
        let can_be_passed = |to_come: &u32| {
            let so_far = [starting_margin, program.scoring.margin_step(), margins[0] - to_come];
            so_far.into_iter().fold(0, u32::saturating_add) > *to_come && *to_come < u32::MAX
        };
        let trees = round * per_round..(round + 1) * per_round;
        Round {
            calls: trees.map(|tree| format!("tree_{tree}")).collect(),
            margin_to_come: margins.get(round).copied().filter(can_be_passed),
        }
    };
    (0..program.rounds()).map(round).collect()
}

/// The nodes that start a function: the root, and each subtree that is shared or lies too deep.
fn function_roots<L>(tree: &Tree<L>) -> Vec<usize> {
    let mut parents = vec![0; tree.nodes.len()];
    let mut nesting = vec![0; tree.nodes.len()];
    let mut roots = vec![0];
    for node in 0..tree.nodes.len() {
        let is_reached = node == 0 || parents[node] > 0;
        let Some(children) = tree.children(node).filter(|_| is_reached) else { continue };
        if parents[node] > 1 || nesting[node] == NESTING {
            roots.push(node);
            nesting[node] = 0;
        }
        for child in children {
            parents[child] += 1;
            nesting[child] = nesting[node] + 1;
        }
    }
    roots
}

pub(super) struct Writer<'a> {
    pub program: &'a Program,
    pub syntax: Syntax<'a>,
    pub reader: Reader,
}

impl Writer<'_> {
    fn functions(&self, name: &str, tree: &Tree<Leaf>, scores: usize) -> Vec<Function> {
        let roots = function_roots(tree);
        let name_of =
            |node: usize| if node == 0 { name.to_owned() } else { format!("{name}_{node}") };
        let function = |&root: &usize| {
            let callee =
                |node| (node != root && roots.binary_search(&node).is_ok()).then(|| name_of(node));
            let mut lines = Vec::new();
            self.node(tree, root, 0, &callee, &mut lines);
            Function {
                name: name_of(root),
                lines,
                reads_row: !matches!(tree.nodes[root], Node::Leaf(Leaf::Constant(_))),
                scores,
            }
        };
        roots.iter().rev().map(function).collect()
    }

    /// Recurses at most `NESTING` deep. `callee` names the function that a node starts, if any.
    fn node(
        &self,
        tree: &Tree<Leaf>,
        node: usize,
        depth: usize,
        callee: &dyn Fn(usize) -> Option<String>,
        lines: &mut Vec<String>,
    ) {
        let syntax = self.syntax;
        let indent = "    ".repeat(depth);
        match (callee(node), &tree.nodes[node]) {
            (Some(name), _) => lines.push(format!("{indent}{}(x, s);", syntax.function(&name))),
            (None, Node::Leaf(Leaf::Sloped(leaf))) => {
                lines
                    .push(format!("{indent}{}(x, s);", syntax.function(&format!("sloped_{leaf}"))));
            }
            (None, Node::Leaf(Leaf::Constant(scores))) => {
                lines.extend(scores.iter().map(|&(class, score)| {
                    format!("{indent}s[{class}] += {};", syntax.integer(score))
                }))
            }
            (None, Node::Branch(split, children)) => {
                // The condition fails for a missing value, so it leads to the other side.
                let side = usize::from(!split.missing_right);
                let subject = match &split.test {
                    Test::Number { input, .. } | Test::Set { input, .. } => {
                        self.program.schema.input_name(*input)
                    }
                    Test::Sum { .. } => "a weighted sum".to_owned(),
                };
                let comment = syntax.comment(&shortened(&subject, 40));
                lines.push(format!("{indent}{} {comment}", syntax.open(&self.condition(split))));
                self.node(tree, children[side], depth + 1, callee, lines);
                lines.push(format!("{indent}}} else {{"));
                self.node(tree, children[1 - side], depth + 1, callee, lines);
                lines.push(format!("{indent}}}"));
            }
        }
    }

    /// A call of one of the runtime's functions on an input.
    pub fn call(&self, function: &str, input: usize, arguments: &[String]) -> String {
        let arguments = [&[self.syntax.input(input)], arguments].concat().join(", ");
        format!("{}({arguments})", self.syntax.runtime_function(self.reader, function))
    }

    fn constant(&self, key: i32) -> String {
        match self.reader {
            Reader::Float => self.syntax.float(key),
            Reader::Integer => self.syntax.integer(key),
        }
    }

    /// The start of a condition, which fails for each marker of a missing value that `matters`.
    fn is_no_marker(&self, input: usize, matters: impl Fn(i32) -> bool) -> String {
        let markers = self.program.schema.key_markers().iter().filter(|&&marker| matters(marker));
        markers
            .map(|&marker| self.call("is_not", input, &[self.constant(marker)]) + " && ")
            .collect()
    }

    /// The test for the side that a missing value does not take.
    fn condition(&self, split: &Split) -> String {
        match &split.test {
            &Test::Number { input, threshold, .. } => {
                let comparison = if split.missing_right { "at_most" } else { "above" };
                // Only a marker that would pass the comparison needs a test of its own.
                self.is_no_marker(input, |marker| (marker <= threshold) == split.missing_right)
                    + &self.call(comparison, input, &[self.constant(threshold)])
            }
            Test::Set { input, members } => self.is_member(*input, members),
            Test::Sum { terms, threshold } => {
                format!(
                    "{} {} {threshold}",
                    self.sum(terms),
                    if split.missing_right { "<=" } else { ">" }
                )
            }
        }
    }

    /// One call for every 32 codes that hold a member.
    fn is_member(&self, input: usize, members: &[u16]) -> String {
        let among = |members: &[u16]| {
            let word = members.first().map_or(0, |code| code / 32);
            let mask = members.iter().fold(0u32, |mask, code| mask | 1 << (code % 32));
            self.call("among", input, &[word.to_string(), format!("{mask:#x}")])
        };
        let calls: Vec<String> = members.chunk_by(|a, b| a / 32 == b / 32).map(among).collect();
        if calls.is_empty() { among(&[]) } else { calls.join(" || ") }
    }

    /// The start of a condition, which fails if a number is missing. It is empty if none can be.
    pub fn is_present(&self, input: usize) -> String {
        let is_no_nan = match self.reader {
            Reader::Float => self.call("is_known", input, &[]) + " && ",
            Reader::Integer => String::new(),
        };
        is_no_nan + &self.is_no_marker(input, |_| true)
    }

    /// A weighted sum, after a check that none of its inputs is missing.
    fn sum(&self, terms: &[(usize, i8)]) -> String {
        let product = |&(input, weight): &(usize, i8)| {
            format!(
                "{} * {weight}",
                self.call("fixed", input, &[self.program.scales[input].to_string()])
            )
        };
        let checks: String = terms.iter().map(|&(input, _)| self.is_present(input)).collect();
        checks + &terms.iter().map(product).collect::<Vec<_>>().join(" + ")
    }
}
