//! Grows a tree by trying every split. Each column is sorted once, and stays sorted as it is
//! partitioned from node to node.

mod counted;
mod criterion;
mod id3_c45;
mod region;
mod sorted;
mod sweep;

use std::sync::Arc;

use rayon::prelude::*;

use self::counted::FewValues;
use self::criterion::{Classes, Squared, Weighted};
use self::sorted::Entry;
use super::Criterion;
use super::grow::{Grown, Stopping};
use crate::dataset::{Dataset, TargetValues};

pub(crate) use criterion::x_log_x;

/// How a node's split is chosen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Splitter {
    /// The best two-way split on any input.
    Cart(Criterion),
    /// The same, on this many inputs that each node draws anew.
    RandomInputs { criterion: Criterion, inputs: usize, seed: u64 },
    /// A branch for each category, by information gain.
    Id3,
    /// A branch for each category, or a threshold, by gain ratio.
    C45,
}

impl Splitter {
    fn criterion(self) -> Criterion {
        match self {
            Self::Cart(criterion) | Self::RandomInputs { criterion, .. } => criterion,
            Self::Id3 | Self::C45 => Criterion::Entropy,
        }
    }

    /// Whether it can split a column that is tallied by value, and not sorted.
    fn can_count(self) -> bool {
        match self {
            Self::Cart(_) | Self::RandomInputs { .. } => true,
            Self::Id3 | Self::C45 => false,
        }
    }
}

/// How a tree is grown.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Growth {
    pub splitter: Splitter,
    /// The fewest rows in a leaf.
    pub min_leaf: usize,
    pub stopping: Stopping,
}

impl Growth {
    /// CART, with at most this many splits on a path.
    pub fn to_depth(max_depth: usize, criterion: Criterion) -> Self {
        let stopping = Stopping { max_depth, ..Stopping::default() };
        Self { splitter: Splitter::Cart(criterion), min_leaf: 1, stopping }
    }
}

enum Columns {
    /// For up to 65,535 rows, at half the memory traffic.
    Narrow(Vec<Vec<u32>>),
    Wide(Vec<Vec<u64>>),
}

/// Some rows of a dataset, with every column in order.
pub(crate) struct Sorted<'a> {
    data: &'a Dataset,
    rows: Vec<u32>,
    /// Empty where the column is counted.
    columns: Columns,
    counted: Arc<[Option<FewValues>]>,
}

impl<'a> Sorted<'a> {
    pub fn new(data: &'a Dataset, rows: &[u32], splitter: Splitter) -> Self {
        let count = |keys: &Vec<i32>| FewValues::new(keys, rows).filter(|_| splitter.can_count());
        let counted: Vec<_> = data.columns.par_iter().map(count).collect();
        let sorted =
            data.columns.par_iter().zip(&counted).map_init(Vec::new, |spare, (keys, counted)| {
                sorted::sort(keys, if counted.is_some() { &[] } else { rows }, spare)
            });
        let columns = match u16::try_from(rows.len()) {
            Ok(_) => Columns::Narrow(sorted.map(sorted::narrow).collect()),
            Err(_) => Columns::Wide(sorted.collect()),
        };
        Self { data, rows: rows.to_vec(), columns, counted: counted.into() }
    }

    /// The rows that `keep` accepts, without sorting again.
    pub fn only(&self, keep: impl Fn(u32) -> bool) -> Self {
        let mut rows = Vec::new();
        let renumber = |&row: &u32| {
            if !keep(row) {
                return sorted::RIGHT;
            }
            rows.push(row);
            rows.len() as u32 - 1
        };
        let places: Vec<u32> = self.rows.iter().map(renumber).collect();
        let columns = match &self.columns {
            Columns::Narrow(columns) => Columns::Narrow(
                columns.iter().map(|column| sorted::kept(column, &places, rows.len())).collect(),
            ),
            Columns::Wide(columns) => Columns::Wide(
                columns.iter().map(|column| sorted::kept(column, &places, rows.len())).collect(),
            ),
        };
        Self { data: self.data, rows, columns, counted: self.counted.clone() }
    }

    /// `weights` has a place for every row of the dataset; without it, each row counts once.
    pub fn grow(mut self, weights: Option<&[f32]>, growth: &Growth) -> Grown {
        match &mut self.columns {
            Columns::Narrow(columns) => {
                grow(self.data, &mut self.rows, columns, &self.counted, weights, growth)
            }
            Columns::Wide(columns) => {
                grow(self.data, &mut self.rows, columns, &self.counted, weights, growth)
            }
        }
    }
}

fn grow<E: Entry>(
    data: &Dataset,
    rows: &mut [u32],
    columns: &mut [Vec<E>],
    counted: &[Option<FewValues>],
    weights: Option<&[f32]>,
    growth: &Growth,
) -> Grown {
    let criterion = growth.splitter.criterion();
    match (&data.target, weights) {
        (TargetValues::Values(values), None) => {
            region::grow(data, &Squared::<()>::new(values, &[]), rows, columns, counted, growth)
        }
        (TargetValues::Values(values), Some(weights)) => region::grow(
            data,
            &Squared::<f32>::new(values, weights),
            rows,
            columns,
            counted,
            growth,
        ),
        (TargetValues::Classes(_) | TargetValues::Absent, None) => region::grow(
            data,
            &Classes::<u16>::new(data, &[], criterion, rows.len()),
            rows,
            columns,
            counted,
            growth,
        ),
        (TargetValues::Classes(_) | TargetValues::Absent, Some(weights)) => region::grow(
            data,
            &Classes::<Weighted>::new(data, weights, criterion, rows.len()),
            rows,
            columns,
            counted,
            growth,
        ),
    }
}
