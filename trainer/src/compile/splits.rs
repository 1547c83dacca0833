//! Lays out what the nodes ask: their test and operand fields, and the tables behind those.

use indexmap::IndexSet;
use infer::InputType;

use super::thresholds::{self, Allowed, Thresholds};
use super::{Program, put, width_of};
use crate::model::tree::{Split, Test};

/// The bytes that a threshold table must save, outside a budget, to be worth its slower walk.
const TABLE_COST: usize = 128;

pub(super) struct SplitTables {
    pub test_width: u8,
    pub operand_width: u8,
    pub shared_width: u8,
    /// Each node's test and operand fields.
    pub fields: Vec<(u32, u32)>,
    pub thresholds: Vec<u8>,
    pub side: Vec<u8>,
    pub scales: Vec<u8>,
}

/// `None` if the side table is too large for a 32-bit offset.
pub(super) fn lay_out(program: &Program, splits: &[&Split], compact: bool) -> Option<SplitTables> {
    let inputs = program.schema.inputs();
    let keys = program.schema.key_type();
    // A set's length is stored in the width of a test.
    let largest = |split: &&Split| match &split.test {
        Test::Set { members, .. } => test_field(split, inputs).max(set_bytes(members)),
        Test::Number { .. } | Test::Sum { .. } => test_field(split, inputs),
    };
    let test_width = width_of(splits.iter().map(largest).max().unwrap_or(0));
    let (side, offsets) = side_table(splits, test_width);
    let last_offset = offsets.iter().flatten().copied().max().unwrap_or(0);
    u32::try_from(last_offset).ok()?;

    let allowed: Vec<Allowed> =
        splits.iter().filter_map(|split| allowed_thresholds(&split.test, keys, compact)).collect();
    let table_cost = if compact { 0 } else { TABLE_COST };
    let Thresholds { operand_width, shared_width, operands, table } =
        thresholds::plan(&allowed, keys, splits.len(), last_offset, table_cost);
    let mut operands = operands.into_iter();
    let fields = splits.iter().zip(offsets).map(|(split, offset)| {
        let operand = offset.map(|offset| offset as u32).or_else(|| operands.next());
        (test_field(split, inputs) as u32, operand.unwrap_or(0))
    });
    Some(SplitTables {
        test_width,
        operand_width,
        shared_width,
        fields: fields.collect(),
        thresholds: table,
        side,
        scales: scale_table(program, splits),
    })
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

fn allowed_thresholds(test: &Test, keys: InputType, compact: bool) -> Option<Allowed> {
    let &Test::Number { threshold, gap, .. } = test else { return None };
    if compact {
        return Some(Allowed { least: gap.0, best: threshold, most: gap.1 });
    }
    let is_float_midpoint = keys == InputType::F32 && gap.0 < gap.1;
    let best =
        if is_float_midpoint { thresholds::tidy_midpoint(threshold, gap) } else { threshold };
    Some(Allowed { least: best, best, most: best })
}

fn set_bytes(members: &[u16]) -> usize {
    members.last().map_or(0, |&last| usize::from(last) / 8) + 1
}

/// The side table, with equal records stored once, and the offset of each split that has one.
fn side_table(splits: &[&Split], test_width: u8) -> (Vec<u8>, Vec<Option<usize>>) {
    let mut table = Vec::new();
    let mut offsets = foldhash::HashMap::default();
    let offset_of = |split: &&Split| {
        let record = side_record(&split.test, test_width)?;
        Some(*offsets.entry(record).or_insert_with_key(|record| {
            table.extend_from_slice(record);
            table.len() - record.len()
        }))
    };
    let offsets = splits.iter().map(offset_of).collect();
    (table, offsets)
}

/// A set's or a sum's record in the side table.
fn side_record(test: &Test, width: u8) -> Option<Vec<u8>> {
    let mut record = Vec::new();
    match test {
        Test::Number { .. } => return None,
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
    Some(record)
}

/// The scales that sums use: one if they are all the same.
fn scale_table(program: &Program, splits: &[&Split]) -> Vec<u8> {
    let sums = splits.iter().filter(|split| matches!(split.test, Test::Sum { .. }));
    let used: IndexSet<i8> =
        sums.flat_map(|split| split.test.inputs()).map(|input| program.scales[input]).collect();
    let scales = if used.len() > 1 { program.scales.clone() } else { used.into_iter().collect() };
    scales.into_iter().map(|scale| scale as u8).collect()
}
