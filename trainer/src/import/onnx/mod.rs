//! ONNX-ML's `TreeEnsembleClassifier`, `TreeEnsembleRegressor` and `TreeEnsemble`.

mod graph;
mod proto;
mod scores;

use std::collections::BTreeMap;

use prost::Message;

use self::proto::{DOUBLE, Graph, Model, Operator};
use self::scores::RawScores;
use super::assemble::{ForeignNode, ForeignTest, assemble, at, below_key, floor_key};
use super::fields::unknown;
use super::rounding::{Placement, Rounding};
use super::{ForeignModel, damaged};
use crate::model::TargetKind;
use crate::model::tree::{Scores, Tree};
use crate::support::error::{Result, error};
use crate::support::limits;
use crate::support::text::quoted;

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

/// An operator with `double` input compares in `f64`.
fn rounding(graph: &Graph, operator: &Operator) -> Rounding {
    if graph.input_of(operator).and_then(|input| input.data_type()) != Some(DOUBLE) {
        return Rounding::default();
    }
    let inputs = operator.integers("nodes_featureids").iter().map(|&input| input as usize);
    let thresholds = [operator.numbers("nodes_values"), operator.numbers("nodes_splits")].concat();
    // The older operators list their leaves among the nodes, with the threshold 0.
    let splits = inputs.zip(thresholds).filter(|split| split.1 != 0.0);
    Rounding::of_f64(splits, Placement::MidpointsOrValues)
}

fn foreign_test(
    mode: &str,
    input: i64,
    values: &[f64],
    missing: bool,
    rounding: &Rounding,
) -> Result<ForeignTest> {
    let input = usize::try_from(input).map_err(damaged)?;
    let value = values.first().copied().unwrap_or(f64::NAN);
    let codes = values.iter().all(|&value| f64::from(value as u16) == value);
    Ok(match mode {
        "BRANCH_LEQ" => ForeignTest::at_most(input, rounding.key(input, value)?, missing),
        "BRANCH_LT" => ForeignTest::at_most(input, below_key(value)?, missing),
        "BRANCH_GTE" => ForeignTest::pieces(input, &[below_key(value)?], &[false, true], missing),
        "BRANCH_GT" => {
            ForeignTest::pieces(input, &[rounding.key(input, value)?], &[false, true], missing)
        }
        "BRANCH_EQ" | "BRANCH_MEMBER" if codes => {
            ForeignTest::among(input, values.iter().map(|&code| code as i64), missing)?
        }
        "BRANCH_EQ" => ForeignTest::pieces(
            input,
            &[below_key(value)?, floor_key(value)?],
            &[false, true, false],
            missing,
        ),
        // NaN equals nothing, so it passes this test whatever the flag says.
        "BRANCH_NEQ" => ForeignTest::pieces(
            input,
            &[below_key(value)?, floor_key(value)?],
            &[true, false, true],
            true,
        ),
        "BRANCH_MEMBER" => {
            return Err(error!(
                Unsupported,
                "a set holds values other than whole numbers from 0 to 65,535; number the categories from 0"
            ));
        }
        _ => return Err(unknown("node mode", mode)),
    })
}

fn output_of(id: i64) -> Result<u16> {
    u16::try_from(id).map_err(|_| damaged(format_args!("a leaf scores for output {id}")))
}

/// The older operators list nodes by tree and id, and votes apart from them.
fn listed_trees(operator: &Operator, votes: &str, rounding: &Rounding) -> Result<Trees> {
    let list = |name: &str| operator.integers(name);
    let values = operator.numbers("nodes_values");
    let weights = operator.numbers(&format!("{votes}_weights"));
    let modes = operator.strings("nodes_modes");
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
    let mut places = BTreeMap::new();
    let mut roots = indexmap::IndexMap::new();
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
            "LEAF" => ForeignNode::Leaf(
                leaves
                    .get(&(tree, id))
                    .map_or(Vec::new(), |votes| votes.clone().into_iter().collect()),
            ),
            mode => ForeignNode::Branch(
                foreign_test(
                    mode,
                    at(inputs, place)?,
                    &[at(&values, place)?],
                    at(missing, place).unwrap_or(0) == 1,
                    rounding,
                )?,
                [at(yes, place)?, at(no, place)?],
            ),
        })
    };
    roots.into_iter().map(|(tree, root)| assemble(root, |id| node(tree, id))).collect()
}

/// `TreeEnsemble` keeps leaves apart from nodes. Here a leaf's id is the complement of its index.
fn indexed_trees(operator: &Operator, rounding: &Rounding) -> Result<Trees> {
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
            return Ok(ForeignNode::Leaf(vec![(
                output_of(at(list("leaf_targetids"), !id)?)?,
                at(&weights, !id)?,
            )]));
        }
        let child = |ids: &str, leafs: &str| {
            at(list(ids), id)
                .and_then(|child| Ok(if at(list(leafs), id)? == 1 { !child } else { child }))
        };
        let mode = at(&modes, id)? as i64;
        let mode = at(&MODES, mode).map_err(|_| unknown("node mode", mode))?;
        let value = [at(&values, id)?];
        let missing = at(list("nodes_missing_value_tracks_true"), id).unwrap_or(0) == 1;
        let test = foreign_test(
            mode,
            at(list("nodes_featureids"), id)?,
            if mode == "BRANCH_MEMBER" { at(&sets, id)? } else { &value },
            missing,
            rounding,
        )?;
        Ok(ForeignNode::Branch(
            test,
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

/// An attribute that is a name in the older operators, and a number in `TreeEnsemble`.
fn choice<'a>(operator: &'a Operator, name: &str, names: &[&'a str]) -> Result<Option<&'a str>> {
    match operator.integer(name) {
        Some(number) => at(names, number).map(Some).map_err(|_| unknown(name, number)),
        None => Ok(operator.string(name)),
    }
}

/// The operator's trees, with their weights as the file has them, and what they predict.
fn trees_and_target(
    operator: &Operator,
    transform: &str,
    targets: usize,
    rounding: &Rounding,
) -> Result<(Trees, TargetKind)> {
    let numbered = operator.integers("classlabels_int64s").iter().map(i64::to_string);
    let labels: Vec<String> =
        operator.strings("classlabels_strings").iter().cloned().chain(numbered).collect();
    Ok(match (operator.kind.as_str(), transform) {
        ("TreeEnsembleClassifier", _) if labels.is_empty() => {
            return Err(damaged("it has no classes"));
        }
        ("TreeEnsembleClassifier", _) => {
            (listed_trees(operator, "class", rounding)?, TargetKind::Classes(labels))
        }
        ("TreeEnsembleRegressor", _) => {
            (listed_trees(operator, "target", rounding)?, TargetKind::Value)
        }
        (_, "NONE") => (indexed_trees(operator, rounding)?, TargetKind::Value),
        _ => (indexed_trees(operator, rounding)?, super::numbered_classes(targets.max(2))?),
    })
}

/// The inputs that the graph declares, or else as many as the trees test.
fn input_count(graph: &Graph, operator: &Operator, trees: &Trees) -> usize {
    let declared = graph.input_of(operator);
    let tested = trees.iter().flat_map(Tree::splits).flat_map(|split| split.test.inputs());
    declared.and_then(|input| input.columns()).unwrap_or(tested.max().map_or(1, |last| last + 1))
}

pub(super) fn read(bytes: &[u8]) -> Result<ForeignModel> {
    let model = Model::decode(bytes).map_err(damaged)?;
    model.check_opset()?;
    let graph = model.graph.ok_or_else(|| damaged("it has no graph"))?;
    let operator = graph.trees_operator()?;
    let rounding = rounding(&graph, operator);
    let transform = choice(operator, "post_transform", &TRANSFORMS)?.unwrap_or("NONE");
    let aggregate = choice(operator, "aggregate_function", &AGGREGATES)?.unwrap_or("SUM");
    let targets = operator.integer("n_targets").map_or(1, |targets| targets as usize);
    let (trees, kind) = trees_and_target(operator, transform, targets, &rounding)?;
    if kind == TargetKind::Value && targets > 1 || !["SUM", "AVERAGE"].contains(&aggregate) {
        return Err(error!(
            Unsupported,
            "an ensemble with {targets} targets, combined by {}, cannot be imported; export one target, combined by SUM or AVERAGE",
            quoted(aggregate)
        ));
    }
    let schema = super::schema(input_count(&graph, operator, &trees), kind)?;
    let weight = if aggregate == "AVERAGE" { 1.0 / trees.len() as f64 } else { 1.0 };
    let scores = RawScores { trees, base: operator.numbers("base_values"), weight };
    let (leaf_kind, trees) = scores.interpret(transform, &schema.target.kind).ok_or_else(|| {
        error!(
            Unsupported,
            "scores with the post_transform {} cannot be imported; export probabilities, by SOFTMAX or for two classes LOGISTIC",
            quoted(transform)
        )
    })?;
    let ensemble = super::ensemble(schema, leaf_kind, trees)?;
    Ok(ForeignModel { too_fine: rounding.too_fine(), ..ForeignModel::new(ensemble) })
}
