//! Lays a [`Program`] out as tables, and seals them in a file.

use indexmap::IndexSet;
use infer::format::{self, File, Header, Layout, Trees, Window};
use infer::window::Statistic;
use infer::{CLASSES_PER_PASS, InputType};

use super::nodes::{self, Stored};
use super::thresholds::{self, Wish};
use super::{Precision, Program, leaves, names, put, width_of};
use crate::error::{Result, bad_data};
use crate::tree::{Split, Test, Tree};

/// What a threshold table must save, where speed counts too, to pay for its lookups.
const TABLE_COST: usize = 128;

pub(super) fn pack(mut program: Program, precision: Precision) -> Result<Vec<u8>> {
    let compact = precision == Precision::Compact;
    if !compact {
        let simplify = !program.probabilities && !program.schema.classes().is_empty();
        program.trees = program
            .trees
            .into_iter()
            .map(|tree| if simplify { nodes::merged(&tree, false) } else { tree })
            .collect();
        return lay_out(program, false);
    }
    // Sharing subtrees saves nodes, but its longer links may widen them all.
    let merged = |share| Program {
        trees: program.trees.iter().map(|tree| nodes::merged(tree, share)).collect(),
        ..program.clone()
    };
    let (plain, shared) = (merged(false), merged(true));
    let splits = |program: &Program| program.trees.iter().flat_map(Tree::splits).count();
    if splits(&shared) == splits(&plain) {
        return lay_out(plain, true);
    }
    Ok(std::cmp::min_by_key(lay_out(plain, true)?, lay_out(shared, true)?, Vec::len))
}

/// Keeps only the window features that the trees use.
fn drop_unused_features(program: &mut Program) {
    let Some(window) = &mut program.schema.window else { return };
    let mut used: IndexSet<usize> =
        program.trees.iter().flat_map(Tree::splits).flat_map(|split| split.test.inputs()).collect();
    used.sort_unstable();
    window.features = used.iter().map(|&input| window.features[input]).collect();
    program.scales = used.iter().filter_map(|&input| program.scales.get(input).copied()).collect();
    let renumber = |input: &mut usize| *input = used.get_index_of(input).unwrap_or(0);
    for split in program.trees.iter_mut().flat_map(Tree::splits_mut) {
        match &mut split.test {
            Test::Number { input, .. } | Test::Set { input, .. } => renumber(input),
            Test::Sum { terms, .. } => terms.iter_mut().for_each(|term| renumber(&mut term.0)),
        }
    }
}

/// What a node's test field holds.
fn test_field(split: &Split, inputs: usize) -> usize {
    let subject = match split.test {
        Test::Number { input, .. } => input,
        Test::Sum { .. } => inputs,
        Test::Set { input, .. } => inputs + 1 + input,
    };
    2 * subject + usize::from(split.missing_right)
}

fn set_bytes(members: &[u16]) -> usize {
    members.last().map_or(0, |&last| usize::from(last) / 8) + 1
}

/// A set's or a sum's record in the side table.
fn side_record(test: &Test, width: u8) -> Vec<u8> {
    let mut record = Vec::new();
    match test {
        Test::Number { .. } => {}
        Test::Set { members, .. } => {
            let mut bits = vec![0; set_bytes(members)];
            members.iter().for_each(|&code| bits[usize::from(code / 8)] |= 1 << (code % 8));
            put(&mut record, bits.len() as u32, width);
            record.extend(bits);
        }
        Test::Sum { terms, threshold } => {
            put(&mut record, *threshold as u32, 3);
            for (index, &(input, weight)) in terms.iter().enumerate() {
                put(&mut record, (input as u32) << 1 | u32::from(index + 1 == terms.len()), width);
                record.push(weight as u8);
            }
        }
    }
    record
}

/// The scales that sums use: one if they are all the same.
fn scale_table(program: &Program, splits: &[&Split]) -> Vec<u8> {
    let summed = splits
        .iter()
        .filter(|split| matches!(split.test, Test::Sum { .. }))
        .flat_map(|split| split.test.inputs());
    let used: IndexSet<i8> = summed.map(|input| program.scales[input]).collect();
    let scales = if used.len() > 1 { program.scales.clone() } else { used.into_iter().collect() };
    scales.into_iter().map(|scale| scale as u8).collect()
}

fn lay_out(mut program: Program, compact: bool) -> Result<Vec<u8>> {
    program.trees = program.trees.into_iter().map(nodes::with_a_node).collect();
    drop_unused_features(&mut program);
    let (schema, inputs, keys) =
        (&program.schema, program.schema.inputs(), program.schema.key_type());
    let stored: Vec<Vec<Stored>> = program.trees.iter().map(nodes::in_order).collect();
    let splits: Vec<&Split> = stored.iter().flatten().map(|node| node.split).collect();

    let widest = |split: &&Split| {
        test_field(split, inputs).max(if let Test::Set { members, .. } = &split.test {
            set_bytes(members)
        } else {
            0
        })
    };
    let test_width = width_of(splits.iter().map(widest).max().unwrap_or(0));
    let (mut side, mut records, mut wishes) =
        (Vec::new(), foldhash::HashMap::default(), Vec::new());
    let mut offset_of = |split: &&Split| match split.test {
        Test::Number { threshold, gap, .. } => {
            let best = if keys == InputType::F32 && !compact && gap.0 < gap.1 {
                thresholds::tidy_midpoint(threshold, gap)
            } else {
                threshold
            };
            wishes.push(if compact {
                Wish { least: gap.0, best, most: gap.1 }
            } else {
                Wish { least: best, best, most: best }
            });
            None
        }
        _ => Some(*records.entry(side_record(&split.test, test_width)).or_insert_with_key(
            |record| {
                side.extend_from_slice(record);
                side.len() - record.len()
            },
        )),
    };
    let offsets: Vec<Option<usize>> = splits.iter().map(&mut offset_of).collect();
    let last_offset = offsets.iter().flatten().copied().max().unwrap_or(0);
    let thresholds = thresholds::plan(
        &wishes,
        keys,
        splits.len(),
        last_offset,
        if compact { 0 } else { TABLE_COST },
    );
    let plan = leaves::plan(&program, &stored).filter(|_| u32::try_from(last_offset).is_ok());
    let plan =
        plan.ok_or_else(|| bad_data!("the model is too large for the format's 32-bit indices"))?;

    let mut nodes = Vec::new();
    let mut numbers = thresholds.operands.iter().copied();
    for ((split, offset), links) in splits.iter().zip(offsets).zip(plan.links.chunks(2)) {
        put(&mut nodes, test_field(split, inputs) as u32, test_width);
        put(
            &mut nodes,
            offset.map(|offset| offset as u32).or_else(|| numbers.next()).unwrap_or(0),
            thresholds.operand_width,
        );
        links.iter().for_each(|&link| put(&mut nodes, link, plan.child_width));
    }
    let classes = schema.classes().len();
    let passes = if program.trees.len() == 1 && program.link == format::Link::Vote {
        1
    } else {
        classes.div_ceil(CLASSES_PER_PASS).max(1)
    };
    let header = Header {
        input: keys,
        link: program.link,
        leaves: program.leaves,
        probabilities: program.probabilities,
        exponent: program.exponent,
        layout: Layout {
            test: test_width,
            operand: thresholds.operand_width,
            child: plan.child_width,
            shared: thresholds.shared_width,
            score: plan.score_width,
        },
        inputs: inputs as u32,
        classes: classes as u32,
        trees: program.trees.len() as u32,
        span: plan.span,
        zero: plan.zero,
        swing: program.swing,
        steps: (passes * program.trees.iter().map(Tree::steps).sum::<usize>())
            .try_into()
            .unwrap_or(u32::MAX),
    };
    let bias: Vec<u8> = program.bias.iter().flat_map(|bias| bias.to_le_bytes()).collect();
    let scales = scale_table(&program, &splits);
    let trees = Trees {
        header,
        nodes: &nodes,
        roots: &plan.roots,
        thresholds: &thresholds.table,
        side: &side,
        scales: &scales,
        leaves: &plan.table,
        bias: &bias,
    };

    let records = schema.window.iter().flat_map(|window| &window.features).flat_map(|feature| {
        let number = Statistic::ALL
            .iter()
            .position(|&statistic| statistic == feature.statistic)
            .unwrap_or(0);
        [number as u8, feature.exponent as u8].into_iter().chain(feature.channels)
    });
    let features: Vec<u8> = records.collect();
    let window = schema.window.as_ref().map(|window| Window {
        input: schema.input,
        channels: schema.columns.len() as u8,
        vote: window.vote,
        length: window.length as u32,
        hop: window.hop as u32,
        features: &features,
    });
    Ok(seal(&File {
        fingerprint: schema.fingerprint(),
        trees,
        window,
        names: &names::write(schema),
    }))
}

/// The file's bytes, from its magic to its checksum.
pub(crate) fn seal(file: &File) -> Vec<u8> {
    let mut nodes = names::encoded(&((file.trees.nodes.len() / file.trees.node_size()) as u32));
    nodes.extend_from_slice(file.trees.nodes);
    let mut bytes = names::encoded(&(
        format::MAGIC,
        format::VERSION,
        File { trees: Trees { nodes: &nodes, ..file.trees }, ..*file },
    ));
    bytes.extend(format::checksum(&bytes).to_le_bytes());
    bytes
}

/// The bytes of data in generated source.
pub(crate) fn table_bytes(file: &File) -> usize {
    let Trees { nodes, roots, thresholds, side, scales, leaves, bias, .. } = file.trees;
    let features = file.window.map_or(&[][..], |window| window.features);
    [nodes, roots, thresholds, side, scales, leaves, bias, features]
        .iter()
        .map(|table| table.len())
        .sum()
}
