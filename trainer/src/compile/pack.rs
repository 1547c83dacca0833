//! Simplifies a [`Program`]'s trees, and lays them out as the tables of a file.

use indexmap::IndexSet;
use infer::CLASSES_PER_PASS;
use infer::tools::{File, Header, Layout, Link, Trees, Window};

use super::leaves::{self, LeafTables};
use super::nodes::{self, Stored};
use super::splits::{self, SplitTables};
use super::{Precision, Program, detector, file, names, put, slopes};
use crate::model::detector::Detector;
use crate::model::slopes::Slopes;
use crate::model::tree::{Split, Test, Tree};
use crate::model::{Task, Windowing};
use crate::support::error::{Result, error};

pub(super) fn pack(program: Program, precision: Precision) -> Result<Vec<u8>> {
    let merged = |share| Program {
        trees: program.trees.iter().map(|tree| nodes::merged(tree, share)).collect(),
        ..program.clone()
    };
    match precision {
        // Without probabilities, neighbouring leaves often give the same class.
        Precision::Usual | Precision::Faithful
            if program.schema.task() == Task::Classify && !program.probabilities =>
        {
            lay_out(merged(false), false)
        }
        Precision::Usual | Precision::Faithful => lay_out(program, false),
        Precision::Compact => {
            // Sharing subtrees saves nodes, but its longer links may widen them all.
            let plain = merged(false);
            let shared = merged(true);
            if shared.splits().count() == plain.splits().count() {
                return lay_out(plain, true);
            }
            Ok(std::cmp::min_by_key(lay_out(plain, true)?, lay_out(shared, true)?, Vec::len))
        }
    }
}

/// Keeps only the window features that the trees use.
fn drop_unused_features(program: &mut Program) {
    let mut used: IndexSet<usize> = program.inputs_read().collect();
    let Some(window) = &mut program.schema.window else { return };
    used.sort_unstable();
    window.features = used.iter().map(|&input| window.features[input]).collect();
    program.scales = used.iter().filter_map(|&input| program.scales.get(input).copied()).collect();
    let renumber = |input: &mut usize| *input = used.get_index_of(input).unwrap_or(0);
    for term in program.slopes.iter_mut().flat_map(|slopes| &mut slopes.terms) {
        renumber(&mut term.input);
    }
    for coordinate in program.detector.iter_mut().flat_map(|it| &mut it.coordinates) {
        renumber(coordinate.input_mut());
    }
    for split in program.trees.iter_mut().flat_map(Tree::splits_mut) {
        match &mut split.test {
            Test::Number { input, .. } | Test::Set { input, .. } => renumber(input),
            Test::Sum { terms, .. } => terms.iter_mut().for_each(|term| renumber(&mut term.0)),
        }
    }
}

fn lay_out(mut program: Program, compact: bool) -> Result<Vec<u8>> {
    // A lone leaf's node reads an input, which should be one that is needed anyway.
    let input = program.slopes.as_ref().map(|slopes| slopes.terms[0].input);
    let input = input
        .or_else(|| program.detector.as_ref().map(|it| it.coordinates[0].input()))
        .unwrap_or(0);
    program.trees = program.trees.into_iter().map(|tree| nodes::with_a_node(tree, input)).collect();
    drop_unused_features(&mut program);
    let stored: Vec<Vec<Stored>> = program.trees.iter().map(nodes::in_order).collect();
    let splits: Vec<&Split> = stored.iter().flatten().map(|node| node.split).collect();
    let too_large = || error!(Data, "the model is too large for the format's 32-bit indices");
    let splits = splits::lay_out(&program, &splits, compact).ok_or_else(too_large)?;
    let mut leaves = leaves::lay_out(&program, &stored).ok_or_else(too_large)?;
    if !compact {
        leaves.roots.extend(program.early_stop_bounds());
    }

    let schema = &program.whole_schema();
    let bias: Vec<u8> = program.bias.iter().flat_map(|bias| bias.to_le_bytes()).collect();
    let features = schema.window.iter().flat_map(Windowing::basic_features);
    let features: Vec<u8> = features.flat_map(|feature| feature.record()).collect();
    let plan = schema.window.as_ref().map_or(Vec::new(), Windowing::plan);
    let names = names::write(schema);
    let nodes = node_array(&splits, &leaves);
    let markers = schema.missing.marker_bytes();
    let slopes = program.slopes.as_ref().map_or(Vec::new(), slopes::write);
    let distances = program.detector.as_ref().map_or(Vec::new(), detector::write);
    let trigger = schema.window.as_ref().map_or(Vec::new(), Windowing::trigger_section);
    let file = File {
        fingerprint: schema.fingerprint().to_le_bytes(),
        trees: Trees {
            header: header(&program, &splits, &leaves),
            nodes: &nodes,
            roots: &leaves.roots,
            thresholds: &splits.thresholds,
            side: &splits.side,
            scales: &splits.scales,
            leaves: &leaves.table,
            bias: &bias,
            slopes: &slopes,
            markers: &[],
        },
        window: schema.window.as_ref().map(|window| Window {
            input: schema.input,
            channels: schema.columns.len() as u8,
            vote: window.vote,
            length: window.length as u32,
            hop: window.hop as u32,
            features: &features,
            plan: &plan,
            markers: &[],
        }),
        names: &names,
        distances: &distances,
        trigger: &trigger,
    };
    Ok(file::write(&file.with_markers(&markers)))
}

fn node_array(splits: &SplitTables, leaves: &LeafTables) -> Vec<u8> {
    let mut nodes = Vec::new();
    for (&(test, operand), links) in splits.fields.iter().zip(leaves.links.chunks(2)) {
        put(&mut nodes, test, splits.test_width);
        put(&mut nodes, operand, splits.operand_width);
        links.iter().for_each(|&link| put(&mut nodes, link, leaves.child_width));
    }
    nodes
}

fn header(program: &Program, splits: &SplitTables, leaves: &LeafTables) -> Header {
    Header {
        input: program.schema.key_type(),
        link: program.scoring.link(),
        leaves: program.leaves,
        probabilities: program.probabilities,
        exponent: program.scoring.exponent(),
        layout: Layout {
            test: splits.test_width,
            operand: splits.operand_width,
            child: leaves.child_width,
            shared: splits.shared_width,
            score: leaves.score_width,
        },
        inputs: program.schema.inputs() as u32,
        classes: program.schema.classes().len() as u32,
        trees: program.trees.len() as u32,
        span: leaves.span,
        zero: leaves.zero,
        margin_step: program.scoring.margin_step(),
        steps: max_steps(program).try_into().unwrap_or(u32::MAX),
    }
}

/// An ensemble with many classes walks its trees once for each batch of them.
fn max_steps(program: &Program) -> usize {
    let is_lone_vote = program.trees.len() == 1 && program.scoring.link() == Link::Vote;
    let batches = program.schema.scores().div_ceil(CLASSES_PER_PASS);
    let passes = if is_lone_vote { 1 } else { batches };
    let sloped = program.slopes.as_ref().map_or(0, Slopes::steps);
    let score = program.detector.as_ref().map_or(0, Detector::steps);
    score + passes * (sloped + program.trees.iter().map(Tree::steps).sum::<usize>())
}
