//! Grows a tree by trying every split. Each column is sorted once, and stays sorted as it is
//! partitioned from node to node.

mod classic;
mod counted;
mod criterion;
mod region;
mod sorted;
mod sweep;

use std::sync::Arc;

use rayon::prelude::*;

use self::counted::Counted;
use self::criterion::{Classes, Squared, Weighted};
use self::sorted::Entry;
use super::grow::{Grown, Stopping};
use super::{Algorithm, Criterion, LearnOptions};
use crate::dataset::{Dataset, Target};

pub(crate) use criterion::x_log_x;

/// How splits are searched for.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    /// ID3 and C4.5 split their own way; all others as CART does.
    pub algorithm: Algorithm,
    pub criterion: Criterion,
    pub min_leaf: usize,
    /// Inputs that each node draws to choose among.
    pub max_features: usize,
    pub stopping: Stopping,
    pub seed: u64,
}

impl Settings {
    fn is_classic(&self) -> bool {
        matches!(self.algorithm, Algorithm::Id3 | Algorithm::C45)
    }

    pub fn of(options: &LearnOptions) -> Self {
        let algorithm = options.algorithm.unwrap_or(Algorithm::Cart);
        let classic = matches!(algorithm, Algorithm::Id3 | Algorithm::C45);
        Self {
            algorithm,
            criterion: options.criterion.unwrap_or(if classic {
                Criterion::Entropy
            } else {
                Criterion::Gini
            }),
            min_leaf: options.min_samples_leaf.unwrap_or(if algorithm == Algorithm::C45 {
                2
            } else {
                1
            }),
            max_features: usize::MAX,
            stopping: options.stopping(),
            seed: options.seed,
        }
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
    counted: Arc<[Option<Counted>]>,
}

impl<'a> Sorted<'a> {
    pub fn new(data: &'a Dataset, rows: &[u32], settings: &Settings) -> Self {
        let count = |keys: &Vec<i32>| Counted::new(keys, rows).filter(|_| !settings.is_classic());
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
    pub fn grow(mut self, weights: Option<&[f32]>, settings: &Settings) -> Grown {
        match &mut self.columns {
            Columns::Narrow(columns) => {
                grow(self.data, &mut self.rows, columns, &self.counted, weights, settings)
            }
            Columns::Wide(columns) => {
                grow(self.data, &mut self.rows, columns, &self.counted, weights, settings)
            }
        }
    }
}

fn grow<E: Entry>(
    data: &Dataset,
    rows: &mut [u32],
    columns: &mut [Vec<E>],
    counted: &[Option<Counted>],
    weights: Option<&[f32]>,
    settings: &Settings,
) -> Grown {
    match (&data.target, weights) {
        (Target::Values(values), _) => {
            region::grow(data, &Squared { values, weights }, rows, columns, counted, settings)
        }
        (_, None) => region::grow(
            data,
            &Classes::<u16>::new(data, &[], settings.criterion, rows.len()),
            rows,
            columns,
            counted,
            settings,
        ),
        (_, Some(weights)) => region::grow(
            data,
            &Classes::<Weighted>::new(data, weights, settings.criterion, rows.len()),
            rows,
            columns,
            counted,
            settings,
        ),
    }
}
