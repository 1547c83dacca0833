//! ONNX-ML's `TreeEnsembleClassifier`, `TreeEnsembleRegressor` and `TreeEnsemble`.

use std::collections::BTreeMap;

use prost::Message;

use super::assemble::{Foreign, Gate, assemble, at, below_key, floor_key};
use super::damaged;
use super::onnx_proto::{Graph, Model, Operator};
use crate::ensemble::{Ensemble, Output};
use crate::error::{Result, bad_data};
use crate::limits;
use crate::text::quoted;
use crate::tree::{Scores, Tree};

type Trees = Vec<Tree<Scores<f64>>>;

/// In the order that `TreeEnsemble` numbers them.
const MODES: [&str; 7] = [
    "BRANCH_LEQ",
    "BRANCH_LT",
    "BRANCH_GTE",
    "BRANCH_GT",
    "BRANCH_EQ",
    "BRANCH_NEQ",
    "BRANCH_MEMBER",
];
const TRANSFORMS: [&str; 5] = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"];
const AGGREGATES: [&str; 4] = ["AVERAGE", "SUM", "MIN", "MAX"];

/// The one tree operator, once it is clear that nothing around it changes its inputs or scores.
fn trees_operator(graph: &Graph) -> Result<&Operator> {
    let is_one = |name: &String| {
        graph.initializers.iter().any(|tensor| tensor.name == *name && tensor.numbers() == [1.0])
    };
    let harmless = |node: &Operator| {
        ["Cast", "ZipMap", "Identity"].contains(&node.kind.as_str())
            || node.kind == "Mul" && node.inputs.iter().any(is_one)
    };
    let (trees, others): (Vec<&Operator>, Vec<_>) = graph
        .nodes
        .iter()
        .filter(|node| !harmless(node))
        .partition(|node| node.kind.starts_with("TreeEnsemble"));
    let direct =
        |node: &Operator| graph.inputs.iter().any(|input| node.inputs.first() == Some(&input.name));
    match (&trees[..], others.first()) {
        (_, Some(other)) => Err(bad_data!(
            "the graph has a {} node, which is not a tree; export the trees alone, and do that step in firmware",
            quoted(&other.kind)
        )),
        ([only], _) if direct(only) => Ok(only),
        _ => Err(bad_data!(
            "the graph must hold one tree ensemble that reads the input directly; export the trees alone"
        )),
    }
}

fn gate(mode: &str, input: i64, values: &[f64], missing: bool) -> Result<Gate> {
    let (input, value) =
        (usize::try_from(input).map_err(damaged)?, values.first().copied().unwrap_or(f64::NAN));
    let codes = values.iter().all(|&value| f64::from(value as u16) == value);
    Ok(match mode {
        "BRANCH_LEQ" => Gate::at_most(input, floor_key(value)?, missing),
        "BRANCH_LT" => Gate::at_most(input, below_key(value)?, missing),
        "BRANCH_GTE" => Gate::pieces(input, &[below_key(value)?], &[false, true], missing),
        "BRANCH_GT" => Gate::pieces(input, &[floor_key(value)?], &[false, true], missing),
        "BRANCH_EQ" | "BRANCH_MEMBER" if codes => {
            Gate::among(input, values.iter().map(|&code| code as i64), missing)?
        }
        "BRANCH_EQ" => Gate::pieces(
            input,
            &[below_key(value)?, floor_key(value)?],
            &[false, true, false],
            missing,
        ),
        // NaN equals nothing, so it passes this test whatever the flag says.
        "BRANCH_NEQ" => {
            Gate::pieces(input, &[below_key(value)?, floor_key(value)?], &[true, false, true], true)
        }
        "BRANCH_MEMBER" => {
            return Err(bad_data!(
                "a set holds values other than whole numbers from 0 to 65,535; number the categories from 0"
            ));
        }
        _ => return Err(damaged(format_args!("a node has the mode {}", quoted(mode)))),
    })
}

fn output_of(id: i64) -> Result<u16> {
    u16::try_from(id).map_err(|_| damaged(format_args!("a leaf scores for output {id}")))
}

/// The older operators list nodes by tree and id, and votes apart from them.
fn listed_trees(operator: &Operator, votes: &str) -> Result<Trees> {
    let list = |name: &str| operator.integers(name);
    let (values, weights, modes) = (
        operator.numbers("nodes_values"),
        operator.numbers(&format!("{votes}_weights")),
        operator.strings("nodes_modes"),
    );
    let [vote_trees, vote_nodes, vote_outputs] =
        ["treeids", "nodeids", "ids"].map(|name| list(&format!("{votes}_{name}")));
    let mut leaves = BTreeMap::<(i64, i64), BTreeMap<u16, f64>>::new();
    for (index, weight) in (0..).zip(weights) {
        *leaves
            .entry((at(vote_trees, index)?, at(vote_nodes, index)?))
            .or_default()
            .entry(output_of(at(vote_outputs, index)?)?)
            .or_default() += weight;
    }
    let (mut places, mut roots) = (BTreeMap::new(), indexmap::IndexMap::new());
    for (index, (&tree, &node)) in
        (0..).zip(list("nodes_treeids").iter().zip(list("nodes_nodeids")))
    {
        places.insert((tree, node), index);
        roots.entry(tree).or_insert(node);
    }
    let [inputs, yes, no, missing] = [
        "nodes_featureids",
        "nodes_truenodeids",
        "nodes_falsenodeids",
        "nodes_missing_value_tracks_true",
    ]
    .map(list);
    let node = |tree: i64, id: i64| {
        let place: i64 = *places
            .get(&(tree, id))
            .ok_or_else(|| damaged(format_args!("node {id} does not exist")))?;
        Ok(match modes.get(place as usize).map_or("", String::as_str) {
            "LEAF" => Foreign::Leaf(
                leaves
                    .get(&(tree, id))
                    .map_or(Vec::new(), |votes| votes.clone().into_iter().collect()),
            ),
            mode => Foreign::Branch(
                gate(
                    mode,
                    at(inputs, place)?,
                    &[at(&values, place)?],
                    at(missing, place).unwrap_or(0) == 1,
                )?,
                [at(yes, place)?, at(no, place)?],
            ),
        })
    };
    roots.into_iter().map(|(tree, root)| assemble(root, |id| node(tree, id))).collect()
}

/// `TreeEnsemble` keeps leaves apart from nodes. Here a leaf's id is the complement of its index.
fn indexed_trees(operator: &Operator) -> Result<Trees> {
    let list = |name: &str| operator.integers(name);
    let [modes, values, weights, members] =
        ["nodes_modes", "nodes_splits", "leaf_weights", "membership_values"]
            .map(|name| operator.numbers(name));
    let mut sets = members.split(|member| member.is_nan());
    let sets: Vec<&[f64]> = modes
        .iter()
        .map(|&mode| if mode == 6.0 { sets.next().unwrap_or(&[]) } else { &[] })
        .collect();
    let node = |id: i64| {
        if id < 0 {
            return Ok(Foreign::Leaf(vec![(
                output_of(at(list("leaf_targetids"), !id)?)?,
                at(&weights, !id)?,
            )]));
        }
        let child = |ids: &str, leafs: &str| {
            at(list(ids), id)
                .and_then(|child| Ok(if at(list(leafs), id)? == 1 { !child } else { child }))
        };
        let (mode, value) = (at(&MODES, at(&modes, id)? as i64)?, [at(&values, id)?]);
        let missing = at(list("nodes_missing_value_tracks_true"), id).unwrap_or(0) == 1;
        let gate = gate(
            mode,
            at(list("nodes_featureids"), id)?,
            if mode == "BRANCH_MEMBER" { at(&sets, id)? } else { &value },
            missing,
        )?;
        Ok(Foreign::Branch(
            gate,
            [
                child("nodes_truenodeids", "nodes_trueleafs")?,
                child("nodes_falsenodeids", "nodes_falseleafs")?,
            ],
        ))
    };
    // Trees may share nodes here, so the limit is checked as they are made.
    let mut size = 0;
    let tree = |&root: &i64| {
        let tree = assemble(root, node)?;
        size += tree.nodes.len();
        limits::NODES.check(size).map(|()| tree)
    };
    list("tree_roots").iter().map(tree).collect()
}

pub(super) fn read(bytes: &[u8]) -> Result<Ensemble> {
    let graph =
        Model::decode(bytes).map_err(damaged)?.graph.ok_or_else(|| damaged("it has no graph"))?;
    let operator = trees_operator(&graph)?;
    let choice = |name: &str, names: &[&'static str], default| {
        operator.string(name).or_else(|| at(names, operator.integer(name)?).ok()).unwrap_or(default)
    };
    let (transform, aggregate) = (
        choice("post_transform", &TRANSFORMS, "NONE"),
        choice("aggregate_function", &AGGREGATES, "SUM"),
    );
    let numbered = operator.integers("classlabels_int64s").iter().map(i64::to_string);
    let labels: Vec<String> =
        operator.strings("classlabels_strings").iter().cloned().chain(numbered).collect();
    let targets = operator.integer("n_targets").map_or(1, |targets| targets as usize);
    let (trees, classes) = match (operator.kind.as_str(), transform) {
        ("TreeEnsembleClassifier", _) if labels.is_empty() => {
            return Err(damaged("it has no classes"));
        }
        ("TreeEnsembleClassifier", _) => (listed_trees(operator, "class")?, labels.len()),
        ("TreeEnsembleRegressor", _) => (listed_trees(operator, "target")?, 0),
        (_, "NONE") => (indexed_trees(operator)?, 0),
        _ => (indexed_trees(operator)?, targets.max(2)),
    };
    if classes == 0 && targets > 1 || !["SUM", "AVERAGE"].contains(&aggregate) {
        return Err(bad_data!(
            "an ensemble with {targets} targets, combined by {}, cannot be imported; export one target, combined by SUM or AVERAGE",
            quoted(aggregate)
        ));
    }
    let tested = trees
        .iter()
        .flat_map(Tree::splits)
        .flat_map(|split| split.test.inputs())
        .max()
        .map_or(1, |last| last + 1);
    let declared = graph
        .inputs
        .iter()
        .find(|input| operator.inputs.first() == Some(&input.name))
        .and_then(|input| input.columns());
    let mut schema = super::schema(declared.unwrap_or(tested), classes)?;
    if !labels.is_empty() && labels != schema.target.labels {
        (schema.target.labels, schema.named) = (labels, true);
    }

    let count = trees.len() as f64;
    let weight = if aggregate == "AVERAGE" { 1.0 / count } else { 1.0 };
    let mut base = operator.numbers("base_values");
    let outputs: std::collections::BTreeSet<u16> =
        trees.iter().flat_map(Tree::leaves).flatten().map(|score| score.0).collect();
    // Two classes often share one score. It is filed under class 0, and belongs to class 1.
    let one_score = classes == 0 || classes == 2 && outputs.len() < 2;
    let total = |leaf: &Scores<f64>| weight * leaf.iter().map(|score| score.1).sum::<f64>();
    let scaled = |leaf: &Scores<f64>, by: f64| {
        leaf.iter()
            .filter(|score| score.1 != 0.0)
            .map(|&(class, score)| (class, score * weight * by))
            .collect()
    };
    let mapped = |leaf: &dyn Fn(&Scores<f64>) -> Scores<f64>| {
        trees.iter().map(|tree| tree.map(leaf)).collect::<Trees>()
    };
    let shares = |leaf: &Scores<f64>| {
        if one_score {
            (-1e-6..=1.0 + 1e-6).contains(&(total(leaf) * count))
        } else {
            (total(leaf) * count - 1.0).abs() < 1e-4
        }
    };
    let (output, trees) = match (transform, classes) {
        ("NONE", 0) | ("LOGISTIC", 2) if one_score => {
            base.drain(..base.len().saturating_sub(1));
            (
                if classes == 0 { Output::Value } else { Output::Logit },
                mapped(&|leaf| vec![(0, total(leaf))]),
            )
        }
        ("NONE", _)
            if base.iter().all(|&base| base == 0.0)
                && trees.iter().flat_map(Tree::leaves).all(shares) =>
        {
            let pair = |second: f64| vec![(0, 1.0 - second), (1, second)];
            base.clear();
            (
                Output::Shares,
                mapped(&|leaf| {
                    if one_score {
                        pair((total(leaf) * count).clamp(0.0, 1.0))
                    } else {
                        scaled(leaf, 1.0 / total(leaf))
                    }
                }),
            )
        }
        ("SOFTMAX", 2) if !one_score => {
            let lead = |scores: &[(u16, f64)]| {
                scores
                    .iter()
                    .map(|&(class, score)| if class == 0 { -score } else { score })
                    .sum::<f64>()
            };
            base = vec![lead(&(0..2).zip(base).collect::<Vec<_>>())];
            (Output::Logit, mapped(&|leaf| vec![(0, weight * lead(leaf))]))
        }
        ("SOFTMAX", 3..) if takes_turns(&trees, classes) => {
            (Output::Logit, mapped(&|leaf| vec![(0, total(leaf))]))
        }
        ("SOFTMAX", 3..) => {
            let start = (!base.is_empty())
                .then(|| Tree::leaf((0..=u16::MAX).zip(std::mem::take(&mut base)).collect()));
            (Output::Logits, mapped(&|leaf| scaled(leaf, 1.0)).into_iter().chain(start).collect())
        }
        _ => {
            return Err(bad_data!(
                "scores with the post_transform {} cannot be imported; export probabilities, by SOFTMAX or for two classes LOGISTIC",
                quoted(transform)
            ));
        }
    };
    super::ensemble(schema, output, trees, base)
}

/// Whether each tree scores for one class, and the classes come in turn.
fn takes_turns(trees: &Trees, classes: usize) -> bool {
    let serves = |(index, tree): (usize, &Tree<Scores<f64>>)| {
        tree.leaves().flatten().all(|score| usize::from(score.0) == index % classes)
    };
    trees.len().is_multiple_of(classes) && trees.iter().enumerate().all(serves)
}
