//! Finds rows that were copied, which would be tested on themselves.
//!
//! Where the inputs have few values, rows are also equal by chance. But then about as many differ
//! by just one step in one input, which tells the two apart.

use std::hash::BuildHasher;

use foldhash::HashMap;
use rayon::prelude::*;

use super::Dataset;

/// Repeated rows that are enough to judge by, and too few.
const MOST_ROWS: usize = 2000;
const FEWEST_ROWS: usize = 10;
/// Rows whose hashes stay in the cache.
const BLOCK: usize = 4096;

fn cell_hash(input: usize, key: i32) -> u64 {
    foldhash::quality::FixedState::default().hash_one((input as u32, key))
}

/// A data set's rows, by their inputs.
struct RowIndex<'a> {
    data: &'a Dataset,
    hashes: Vec<u64>,
    /// For each hash, its first row and how many have it.
    rows: HashMap<u64, (u32, usize)>,
}

impl<'a> RowIndex<'a> {
    fn of(data: &'a Dataset) -> Self {
        let hashes = data.row_hashes();
        let mut rows = HashMap::with_capacity_and_hasher(hashes.len(), Default::default());
        (0..).zip(&hashes).for_each(|(row, &hash)| rows.entry(hash).or_insert((row, 0)).1 += 1);
        Self { data, hashes, rows }
    }

    /// The first row with this hash, unless such rows are a state of their own, as all zeros are in a
    /// machine that is off. The device will meet that state again.
    fn original(&self, hash: u64, class_rows: &[usize]) -> Option<u32> {
        let &(first, count) = self.rows.get(&hash)?;
        (count * 4 <= class_rows[self.data.target.class(first)]).then_some(first)
    }

    /// Whether the rows that repeat these `originals` are too many to be equal to them by chance.
    fn are_copied(&self, originals: &[u32]) -> bool {
        if originals.len() < FEWEST_ROWS || self.rows.len() < 2 * FEWEST_ROWS {
            return false;
        }
        let sample = || originals.iter().step_by(originals.len().div_ceil(MOST_ROWS));
        let has_few_near_twins = |(input, column): (usize, &Vec<i32>)| {
            let mut keys = column.clone();
            keys.sort_unstable();
            keys.dedup();
            let has_near_twin = |&&row: &&u32| {
                let key = column[row as usize];
                let next = keys[keys.partition_point(|&other| other <= key) % keys.len()];
                let rest = self.hashes[row as usize].wrapping_sub(cell_hash(input, key));
                next != key && self.rows.contains_key(&rest.wrapping_add(cell_hash(input, next)))
            };
            sample().filter(has_near_twin).count() * 10 < sample().count()
        };
        self.data.columns.par_iter().enumerate().all(has_few_near_twins)
    }
}

impl Dataset {
    /// For each row, a number that is the same for rows with the same inputs.
    pub(super) fn row_hashes(&self) -> Vec<u64> {
        let mut hashes = vec![0u64; self.rows()];
        hashes.par_chunks_mut(BLOCK).enumerate().for_each(|(block, hashes)| {
            for (input, column) in self.columns.iter().enumerate() {
                for (hash, &key) in hashes.iter_mut().zip(&column[block * BLOCK..]) {
                    *hash = hash.wrapping_add(cell_hash(input, key));
                }
            }
        });
        hashes
    }

    /// For each row, the first with the same inputs. `None` unless a tenth of the rows, or a quarter
    /// of some class, are copies.
    pub(super) fn find_copies(&self) -> Option<Vec<u32>> {
        let index = Some(RowIndex::of(self)).filter(|index| index.rows.len() < self.rows())?;
        let class_rows = self.class_rows(&self.all_rows());
        let original = |(row, &hash)| index.original(hash, &class_rows).unwrap_or(row);
        let originals: Vec<u32> = (0..).zip(&index.hashes).map(original).collect();
        let repeated = (0..).zip(&originals).filter(|&(row, &first)| row != first);
        let repeated: Vec<u32> = repeated.map(|(_, &first)| first).collect();
        let mut of_classes = self.class_rows(&repeated).into_iter().zip(class_rows);
        let are_many = repeated.len() * 10 >= self.rows()
            || of_classes.any(|(copies, rows)| copies >= FEWEST_ROWS && copies * 4 >= rows);
        (are_many && index.are_copied(&repeated)).then_some(originals)
    }

    /// How many rows of `test` are copies of these rows.
    pub(crate) fn copies_in(&self, test: &Self) -> usize {
        let index = RowIndex::of(self);
        let class_rows = self.class_rows(&self.all_rows());
        let hashes = test.row_hashes().into_iter();
        let repeated: Vec<u32> =
            hashes.filter_map(|hash| index.original(hash, &class_rows)).collect();
        if index.are_copied(&repeated) { repeated.len() } else { 0 }
    }
}
