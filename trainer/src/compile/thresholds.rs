//! Finds the narrowest way to store a model's thresholds: in the nodes, or shared in a table.

use infer::InputType;

use super::{put, width_of};
use crate::model::key::{float_of, key_of};

/// The range of keys that a threshold may be stored as, and the best of them.
#[derive(Clone, Copy)]
pub(super) struct Allowed {
    pub least: i32,
    pub best: i32,
    pub most: i32,
}

pub(super) struct Thresholds {
    pub operand_width: u8,
    pub shared_width: u8,
    /// For each threshold, what its node holds.
    pub operands: Vec<u32>,
    pub table: Vec<u8>,
}

/// The midpoint of two floats as people wrote them. It is the float midpoint or its neighbour,
/// and reads as 4.95 where that would read as 4.9500003.
pub(super) fn tidy_midpoint(threshold: i32, (low, last): (i32, i32)) -> i32 {
    let written = |key: i32| format!("{:e}", float_of(key)).parse::<f64>().unwrap_or(f64::NAN);
    let tidy = key_of(f64::midpoint(written(low), written(last.saturating_add(1))) as f32);
    if (low..=last).contains(&tidy) { tidy } else { threshold }
}

impl Allowed {
    /// The same range in the units that `width` bytes can store, if it holds any such value.
    fn stored(self, keys: InputType, width: u8) -> Option<Self> {
        let unused_bits = 32 - 8 * u32::from(width);
        let (least, best, most) = match keys {
            // Floats keep their top bytes, and integers their bottom ones.
            InputType::F32 => {
                let shifted = |key: i32, up: i64| ((i64::from(key) + up) >> unused_bits) as i32;
                (
                    shifted(self.least, (1 << unused_bits) - 1),
                    shifted(self.best, (1 << unused_bits) / 2),
                    self.most >> unused_bits,
                )
            }
            InputType::U8 => (self.least.max(0), self.best, self.most.min(255)),
            InputType::I16 | InputType::I32 => (
                self.least.max(i32::MIN >> unused_bits),
                self.best,
                self.most.min(i32::MAX >> unused_bits),
            ),
        };
        (least <= most).then(|| Self { least, best: best.clamp(least, most), most })
    }
}

/// The fewest values such that every range holds one, and which one each range gets.
fn share(ranges: &[Allowed]) -> (Vec<i32>, Vec<u32>) {
    let mut order: Vec<usize> = (0..ranges.len()).collect();
    order.sort_by_key(|&index| ranges[index].most);
    let (mut common, mut places): (Vec<Allowed>, _) = (Vec::new(), vec![0; ranges.len()]);
    for index in order {
        let range = ranges[index];
        match common.last_mut() {
            Some(last) if range.least <= last.most => last.least = last.least.max(range.least),
            _ => common.push(range),
        }
        places[index] = common.len() as u32 - 1;
    }
    (common.iter().map(|range| range.best.clamp(range.least, range.most)).collect(), places)
}

/// `side_offset` is the largest other operand, and `table_cost` the bytes that a table must save
/// to be worth its slower walk.
pub(super) fn plan(
    ranges: &[Allowed],
    keys: InputType,
    nodes: usize,
    side_offset: usize,
    table_cost: usize,
) -> Thresholds {
    let least_width = width_of(side_offset);
    let narrowest = |from: u8| {
        let stored = |width| {
            Some((
                width,
                ranges.iter().map(|range| range.stored(keys, width)).collect::<Option<Vec<_>>>()?,
            ))
        };
        (from..=4).find_map(stored).unwrap_or((4, ranges.to_vec()))
    };
    let (operand_width, own) = narrowest(least_width);
    let (shared_width, stored) = narrowest(1);
    let (values, operands) = share(&stored);
    let index_width = least_width.max(width_of(values.len().saturating_sub(1)));
    if nodes * usize::from(index_width) + values.len() * usize::from(shared_width) + table_cost
        >= nodes * usize::from(operand_width)
    {
        return Thresholds {
            operand_width,
            shared_width: 0,
            operands: own.iter().map(|range| range.best as u32).collect(),
            table: Vec::new(),
        };
    }
    let mut table = Vec::new();
    values.iter().for_each(|&value| put(&mut table, value as u32, shared_width));
    Thresholds { operand_width: index_width, shared_width, operands, table }
}
