//! Finds the narrowest way to store a model's thresholds: in the nodes, or shared in a table.

use infer::InputType;

use super::{put, width_of};
use crate::schema::{float_of, key_of};

/// The keys that a threshold may be, and the one it would rather be.
#[derive(Clone, Copy)]
pub(super) struct Wish {
    pub least: i32,
    pub best: i32,
    pub most: i32,
}

pub(super) struct Thresholds {
    pub operand_width: u8,
    pub shared_width: u8,
    /// For each wish, what its node holds.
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

impl Wish {
    /// The same wish in the units that `width` bytes can store, if any of them suits it.
    fn stored(self, keys: InputType, width: u8) -> Option<Self> {
        let spare = 32 - 8 * u32::from(width);
        let (least, best, most) = match keys {
            // Floats keep their top bytes, and integers their bottom ones.
            InputType::F32 => {
                let shifted = |key: i32, up: i64| ((i64::from(key) + up) >> spare) as i32;
                (
                    shifted(self.least, (1 << spare) - 1),
                    shifted(self.best, (1 << spare) / 2),
                    self.most >> spare,
                )
            }
            InputType::U8 => (self.least.max(0), self.best, self.most.min(255)),
            InputType::I16 | InputType::I32 => {
                (self.least.max(i32::MIN >> spare), self.best, self.most.min(i32::MAX >> spare))
            }
        };
        (least <= most).then(|| Self { least, best: best.clamp(least, most), most })
    }
}

/// The fewest values that grant every wish, and which one each wish gets.
fn share(wishes: &[Wish]) -> (Vec<i32>, Vec<u32>) {
    let mut order: Vec<usize> = (0..wishes.len()).collect();
    order.sort_by_key(|&index| wishes[index].most);
    let (mut common, mut places): (Vec<Wish>, _) = (Vec::new(), vec![0; wishes.len()]);
    for index in order {
        let wish = wishes[index];
        match common.last_mut() {
            Some(last) if wish.least <= last.most => last.least = last.least.max(wish.least),
            _ => common.push(wish),
        }
        places[index] = common.len() as u32 - 1;
    }
    (common.iter().map(|wish| wish.best.clamp(wish.least, wish.most)).collect(), places)
}

/// `side_offset` is the largest other operand, and `table_cost` the bytes that a table must save
/// to be worth its slower walk.
pub(super) fn plan(
    wishes: &[Wish],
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
                wishes.iter().map(|wish| wish.stored(keys, width)).collect::<Option<Vec<_>>>()?,
            ))
        };
        (from..=4).find_map(stored).unwrap_or((4, wishes.to_vec()))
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
            operands: own.iter().map(|wish| wish.best as u32).collect(),
            table: Vec::new(),
        };
    }
    let mut table = Vec::new();
    values.iter().for_each(|&value| put(&mut table, value as u32, shared_width));
    Thresholds { operand_width: index_width, shared_width, operands, table }
}
