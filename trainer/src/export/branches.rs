//! Writes trees as nested `if`s, for `--inline`. Each function adds its leaf's scores to `s`.

use infer::InputType;
use serde::Serialize;

use super::syntax::Syntax;
use crate::compile::Program;
use crate::tree::{Node, Scores, Split, Test, Tree, winner};

/// Compilers recurse on nesting, so a subtree this deep becomes a function of its own.
const NESTING: usize = 24;

#[derive(Serialize)]
struct Function {
    name: String,
    lines: Vec<String>,
    /// Whether it adds to all the classes' scores, and not to a single number.
    scores: bool,
}

#[derive(Serialize)]
struct Round {
    calls: Vec<String>,
    /// If the race may be over after it, the lead that the remaining rounds cannot undo.
    reach: Option<u32>,
}

#[derive(Serialize)]
pub(super) struct Branches {
    /// Each after those that it calls.
    functions: Vec<Function>,
    rounds: Vec<Round>,
    /// Every score's starting value.
    start: Vec<String>,
    /// Whether the function `class_0` gives the class at once.
    direct: bool,
}

pub(super) fn write(program: &Program, syntax: Syntax) -> Branches {
    let writer = Writer { program, syntax };
    let classes = program.schema.classes().len();
    let mut start = vec![0; classes.max(1)];
    start[usize::from(classes == 2)..]
        .iter_mut()
        .zip(&program.bias)
        .for_each(|(score, &bias)| *score = bias);

    let mut functions = Vec::new();
    let direct = classes > 0
        && program.trees.len() == 1
        && program.bias.is_empty()
        && program.link == infer::format::Link::Vote;
    if direct {
        // A two-class tree's one score is the second class's lead.
        let class = |leaf: &Scores<i32>| {
            if leaf.iter().all(|score| score.1 <= 0) { 0 } else { winner(leaf) }
        };
        functions.extend(writer.functions(
            "class_0",
            &program.trees[0].map(|leaf| vec![(0, class(leaf).into())]),
            false,
        ));
    }
    if !direct || program.probabilities {
        for (index, tree) in program.trees.iter().enumerate() {
            functions.extend(writer.functions(&format!("tree_{index}"), tree, true));
        }
    }

    let (size, swing) = (program.round(), u64::from(program.swing));
    let count = program.trees.len() / size;
    let head_start =
        start.iter().max().zip(start.iter().min()).map_or(0, |(most, least)| most.abs_diff(*least));
    let round = |round: usize| {
        let reach = (count - 1 - round) as u64 * swing;
        let may_end = reach > 0 && u64::from(head_start) + (round as u64 + 1) * swing > reach;
        Round {
            calls: (round * size..(round + 1) * size).map(|tree| format!("tree_{tree}")).collect(),
            reach: may_end.then_some(reach as u32),
        }
    };
    Branches {
        functions,
        rounds: (0..count).map(round).collect(),
        start: start.into_iter().map(|score| syntax.integer(score)).collect(),
        direct,
    }
}

struct Writer<'a> {
    program: &'a Program,
    syntax: Syntax<'a>,
}

impl Writer<'_> {
    /// One function for the root, and one for each subtree that is shared or lies too deep.
    fn functions(&self, name: &str, tree: &Tree<Scores<i32>>, scores: bool) -> Vec<Function> {
        let (mut parents, mut nesting) = (vec![0; tree.nodes.len()], vec![0; tree.nodes.len()]);
        let mut heads = Vec::new();
        for node in 0..tree.nodes.len() {
            if node == 0
                || tree.children(node).is_some() && (parents[node] > 1 || nesting[node] == NESTING)
            {
                heads.push(node);
                nesting[node] = 0;
            }
            for child in tree
                .children(node)
                .into_iter()
                .flatten()
                .filter(|_| node == 0 || parents[node] > 0)
                .collect::<Vec<_>>()
            {
                (parents[child], nesting[child]) = (parents[child] + 1, nesting[node] + 1);
            }
        }
        let name_of =
            |node: usize| if node == 0 { name.to_owned() } else { format!("{name}_{node}") };
        let function = |&head: &usize| {
            let mut lines = Vec::new();
            self.node(
                tree,
                head,
                0,
                &|node| (node != head && heads.binary_search(&node).is_ok()).then(|| name_of(node)),
                &mut lines,
            );
            Function { name: name_of(head), lines, scores }
        };
        heads.iter().rev().map(function).collect()
    }

    /// Recurses at most `NESTING` deep.
    fn node(
        &self,
        tree: &Tree<Scores<i32>>,
        node: usize,
        depth: usize,
        callee: &dyn Fn(usize) -> Option<String>,
        lines: &mut Vec<String>,
    ) {
        let (syntax, indent) = (self.syntax, "    ".repeat(depth));
        match (callee(node), &tree.nodes[node]) {
            (Some(name), _) => lines.push(format!("{indent}{};", syntax.call(&name, "x, s"))),
            (_, Node::Leaf(scores)) => lines.extend(scores.iter().map(|&(class, score)| {
                format!("{indent}s[{class}] += {};", syntax.integer(score))
            })),
            (_, Node::Branch(split, children)) => {
                let (condition, side) = self.condition(split);
                let about = match &split.test {
                    Test::Sum { .. } => "a weighted sum".to_owned(),
                    test => {
                        test.inputs().map(|input| self.program.schema.input_name(input)).collect()
                    }
                };
                lines.push(format!(
                    "{indent}{} {}",
                    syntax.open(&condition),
                    syntax.comment(&crate::text::shortened(&about, 40))
                ));
                self.node(tree, children[side], depth + 1, callee, lines);
                lines.push(format!("{indent}}} else {{"));
                self.node(tree, children[1 - side], depth + 1, callee, lines);
                lines.push(format!("{indent}}}"));
            }
        }
    }

    /// A condition that is false for a missing value, and the side that it leads to.
    fn condition(&self, split: &Split) -> (String, usize) {
        let (syntax, floats) = (self.syntax, self.program.schema.key_type() == InputType::F32);
        let (function, operator, side) =
            if split.missing_right { ("at_most", "<=", 0) } else { ("above", ">", 1) };
        let condition = match &split.test {
            Test::Number { input, threshold, .. } => {
                let threshold =
                    if floats { syntax.float(*threshold) } else { syntax.integer(*threshold) };
                syntax.call(function, &format!("{}, {threshold}", syntax.input(*input)))
            }
            Test::Set { input, members } => {
                let word = |members: &[u16]| {
                    let mask = members.iter().fold(0u32, |mask, code| mask | 1 << (code % 32));
                    syntax.call(
                        "among",
                        &format!(
                            "{}, {}, {mask:#x}",
                            syntax.input(*input),
                            members.first().map_or(0, |code| code / 32)
                        ),
                    )
                };
                let words: Vec<String> =
                    members.chunk_by(|a, b| a / 32 == b / 32).map(word).collect();
                if words.is_empty() { word(&[]) } else { words.join(" || ") }
            }
            Test::Sum { terms, threshold } => {
                let known = terms
                    .iter()
                    .filter(|_| floats)
                    .map(|term| syntax.call("known", &syntax.input(term.0)) + " && ");
                let product = |&(input, weight): &(usize, i8)| {
                    format!(
                        "{} * {weight}",
                        syntax.call(
                            "fixed",
                            &format!("{}, {}", syntax.input(input), self.program.scales[input])
                        )
                    )
                };
                format!(
                    "{}{} {operator} {threshold}",
                    known.collect::<String>(),
                    terms.iter().map(product).collect::<Vec<_>>().join(" + ")
                )
            }
        };
        (condition, side)
    }
}
