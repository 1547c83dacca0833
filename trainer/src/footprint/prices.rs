//! Reads `prices.csv`, which has a line for each measure and part, and a column for each processor
//! and runtime. `benches/footprint.py` writes it.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::Cpu;
use super::parts::Part;

/// By the column's name, the measure and the part.
static PRICES: LazyLock<HashMap<[&str; 3], i64>> = LazyLock::new(|| {
    let mut lines = include_str!("prices.csv").lines().map(|line| Vec::from_iter(line.split(',')));
    let header = lines.next().unwrap_or_default();
    let mut prices = HashMap::default();
    for cells in lines {
        for (&column, price) in header.iter().zip(&cells).skip(2) {
            prices.insert(
                [column, cells[0], cells[1]],
                price.parse().expect("a price is a whole number"),
            );
        }
    }
    prices
});

/// What some parts cost together. A part may have a negative price, where it lets a compiler drop code.
pub(super) fn total(cpu: Cpu, runtime: &str, measure: &str, parts: &[Part]) -> usize {
    let column = format!("{} {runtime}", cpu.name());
    let cost = |&(name, count): &Part| {
        PRICES.get(&[&column, measure, name]).map_or(0, |price| price * count as i64)
    };
    parts.iter().map(cost).sum::<i64>().max(0) as usize
}
