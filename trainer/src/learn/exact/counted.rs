//! Columns with few values. Tallying each value's rows is exact too, and spares keeping them in order.

use super::criterion::Scorer;
use super::region::Exact;
use super::sorted::Entry;
use crate::learn::subset::{Group, add};
use crate::model::key::MISSING;
use crate::model::tree::{Split, Test};

/// One bit for each value fits a word.
const MOST: usize = 64;

pub(super) struct FewValues {
    /// The column's keys, rising, with `MISSING` last.
    keys: Vec<i32>,
    /// For each row of the dataset, its key's place among them.
    ranks: Vec<u8>,
}

/// Room to tally in, kept from column to column.
#[derive(Default)]
pub(super) struct Tallies {
    /// For each value, its row count and then its tally.
    table: Vec<f64>,
    /// The values that occur.
    present: u64,
    sides: Vec<f64>,
}

fn bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = word.trailing_zeros() as usize;
        word &= word.wrapping_sub(1);
        (bit < MOST).then_some(bit)
    })
}

impl FewValues {
    /// `None` if `rows` have too many values.
    pub fn new(column: &[i32], rows: &[u32]) -> Option<Self> {
        let mut numbers =
            foldhash::HashMap::<i32, u8>::with_capacity_and_hasher(MOST + 1, Default::default());
        let mut of_rows = Vec::new();
        for &row in rows {
            let next = numbers.len();
            of_rows.push(*numbers.entry(column[row as usize]).or_insert(next as u8));
            if numbers.len() > MOST {
                return None;
            }
        }
        let mut keys: Vec<i32> = numbers.keys().copied().collect();
        keys.sort_unstable_by_key(|&key| (key == MISSING, key));
        let mut rank_of = [0; MOST];
        (0..).zip(&keys).for_each(|(rank, key)| rank_of[usize::from(numbers[key])] = rank);
        let mut ranks = vec![0; column.len()];
        for (&row, number) in rows.iter().zip(of_rows) {
            ranks[row as usize] = rank_of[usize::from(number) % MOST];
        }
        Some(Self { keys, ranks })
    }

    pub fn varies(&self) -> bool {
        self.keys.len() > 1
    }
}

impl<C: Scorer, E: Entry> Exact<'_, C, E> {
    /// Tallies the node's rows by value, and says whether there are several.
    pub(super) fn count(&self, column: &FewValues, tallies: &mut Tallies) -> bool {
        let width = 1 + self.tally.len();
        tallies.table.clear();
        tallies.table.resize(column.keys.len() * width, 0.0);
        let mut present = 0u64;
        for (&row, &sample) in self.rows.iter().zip(&*self.samples) {
            let rank = usize::from(column.ranks[row as usize]);
            present |= 1 << (rank % MOST);
            let own = &mut tallies.table[rank * width..][..width];
            own[0] += 1.0;
            C::add(sample, &mut own[1..]);
        }
        tallies.present = present;
        present.count_ones() > 1
    }

    pub(super) fn counted_groups(&self, column: &FewValues, tallies: &Tallies) -> Vec<Group> {
        let width = 1 + self.tally.len();
        let group = |rank: usize| {
            let own = &tallies.table[rank * width..][..width];
            Group {
                code: column.keys[rank],
                rows: own[0],
                weight: C::weight(&own[1..]),
                tally: own[1..].to_vec(),
            }
        };
        bits(tallies.present).map(group).collect()
    }

    /// The best threshold that gains more than `floor`, and its gain.
    pub(super) fn counted_threshold(
        &self,
        input: usize,
        column: &FewValues,
        tallies: &mut Tallies,
        mut floor: f64,
    ) -> Option<(Split, f64)> {
        let scorer = self.context.scorer;
        let width = 1 + self.tally.len();
        let rows = self.rows.len() as f64;
        let whole = scorer.purity(&self.tally);
        let least = self.context.growth.min_leaf as f64;
        let tolerance = self.tolerance();
        let Tallies { table, present, sides } = tallies;
        let own = |rank: usize| &table[rank * width..][..width];
        let last = column.keys.len() - 1;
        let missing = (column.keys[last] == MISSING && *present >> last == 1).then(|| own(last));
        sides.clear();
        sides.resize(2 * width, 0.0);
        let (left, joined) = sides.split_at_mut(width);

        let mut best = None;
        for (rank, next) in bits(*present).zip(bits(*present).skip(1)) {
            add(left, own(rank), 1.0);
            let mut consider = |left: &[f64], missing_right: bool| {
                let gain = scorer.split_purity(&left[1..], &self.tally) - whole;
                if gain > floor && left[0] >= least && rows - left[0] >= least {
                    best = Some((rank, next, missing_right, gain));
                    floor = gain + tolerance;
                }
            };
            consider(left, missing.is_some() || 2.0 * left[0] < rows);
            if let Some(missing) = missing.filter(|_| next != last) {
                joined.copy_from_slice(left);
                add(joined, missing, 1.0);
                consider(joined, false);
            }
        }
        let (rank, next, missing_right, gain) = best?;
        let test = Test::between(
            input,
            column.keys[rank],
            column.keys[next],
            self.context.data.schema.key_type(),
        );
        Some((Split { test, missing_right }, gain))
    }
}
