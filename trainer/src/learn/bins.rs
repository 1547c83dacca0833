//! Puts each column's values into at most 255 bins, and missing values into one more.

use std::sync::Mutex;

use rayon::prelude::*;

use crate::dataset::Dataset;
use crate::model::key::MISSING;

const MOST: usize = 255;

/// One column's bins.
pub(crate) struct Column {
    /// The least and greatest key in each. A category's bin has one key.
    pub ranges: Vec<(i32, i32)>,
    /// The place of its first bin among those of all columns.
    pub offset: usize,
    /// Each row's bin; `ranges.len()` stands for missing.
    pub bins: Vec<u8>,
}

/// Some rows of a dataset in bins. A row is known by its place among them.
pub(crate) struct Binned<'a> {
    pub data: &'a Dataset,
    pub columns: Vec<Column>,
    /// The same bins row by row, for summing.
    pub matrix: Vec<u8>,
    pub total: usize,
    /// The memory of histograms that are done with. For a wide table, fresh pages take as long as the sums.
    pub spare: Mutex<Vec<Vec<f64>>>,
}

/// Bins of about equal size that never part equal keys.
fn numeric_ranges(keys: &[i32]) -> Vec<(i32, i32)> {
    let runs: Vec<&[i32]> = keys.chunk_by(|a, b| a == b).collect();
    let mut ranges = Vec::new();
    let mut left = keys.len();
    let mut filled = 0;
    let mut start = None;
    for (index, run) in runs.iter().enumerate() {
        let first = *start.get_or_insert(run[0]);
        filled += run.len();
        let room = MOST - ranges.len();
        let next = runs.get(index + 1).map_or(0, |next| next.len());
        if next == 0 || room > 1 && (runs.len() - index <= room || filled.max(next) * room >= left)
        {
            ranges.push((first, run[0]));
            left -= filled;
            filled = 0;
            start = None;
        }
    }
    ranges
}

/// The commonest categories. The rest go with the missing values, here and on the device.
fn category_ranges(keys: &[i32]) -> Vec<(i32, i32)> {
    let mut runs: Vec<&[i32]> = keys.chunk_by(|a, b| a == b).collect();
    runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
    let mut ranges: Vec<_> = runs.iter().take(MOST).map(|run| (run[0], run[0])).collect();
    ranges.sort_unstable();
    ranges
}

impl<'a> Binned<'a> {
    pub fn new(data: &'a Dataset, rows: &[u32]) -> Self {
        let column = |(input, keys): (usize, &Vec<i32>)| {
            let keys = || rows.iter().map(|&row| keys[row as usize]);
            let mut sorted: Vec<i32> = keys().filter(|&key| key != MISSING).collect();
            sorted.sort_unstable();
            let ranges = if data.is_categorical(input) {
                category_ranges(&sorted)
            } else {
                numeric_ranges(&sorted)
            };
            let bin = |key: i32| {
                let bin = ranges.partition_point(|range| range.1 < key);
                (if ranges.get(bin).is_some_and(|range| range.0 <= key) {
                    bin
                } else {
                    ranges.len()
                }) as u8
            };
            Column { bins: keys().map(bin).collect(), ranges, offset: 0 }
        };
        let mut columns: Vec<Column> = data.columns.par_iter().enumerate().map(column).collect();
        let total = columns.iter_mut().fold(0, |offset, column| {
            column.offset = offset;
            offset + column.ranges.len() + 1
        });
        let matrix = (0..rows.len())
            .flat_map(|place| columns.iter().map(move |column| column.bins[place]))
            .collect();
        Self { data, columns, matrix, total, spare: Mutex::default() }
    }
}
