//! Describes a table's columns before anything is learned from them.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;

use crate::dataset::{Dataset, LeftOut, MISSING};
use crate::learn::exact::x_log_x;
use crate::learn::{Criterion, Depth, LearnOptions, single};
use crate::tree::Node;

/// A correlation at least this strong is reported.
const STRONG: f64 = 0.9;
/// Pairs times rows that are looked at; beyond it, rows are taken at even steps.
const PAIR_WORK: usize = 1_000_000_000;

/// What one input is like.
#[derive(Clone, Debug, Serialize)]
pub struct ColumnProfile {
    /// Its name.
    pub name: String,
    /// `"number"` or `"category"`.
    #[serde(rename = "type")]
    pub kind: &'static str,
    /// The share of rows without a value.
    pub missing: f64,
    /// Different values.
    pub distinct: usize,
    /// A number's least and greatest value.
    pub range: Option<(f32, f32)>,
    /// Bits of information about the class: from a branch for each category, or from the best
    /// threshold. In regression, the share of the variance that this split explains.
    pub gain: f64,
    /// The gain divided by the information in the split itself.
    pub gain_ratio: Option<f64>,
    /// Pearson's r with a value or with two classes. For more classes or for categories, the
    /// correlation ratio, or between two such, Cramér's V.
    pub correlation: Option<f64>,
    /// Why it may be a leak of the target.
    pub leak: Option<&'static str>,
}

/// Two numeric inputs that move together.
#[derive(Clone, Debug, Serialize)]
pub struct Correlation {
    /// Their names.
    pub columns: [String; 2],
    /// Pearson's r.
    pub r: f64,
}

/// What a table is like.
#[derive(Clone, Debug, Serialize)]
pub struct Profile {
    /// Rows with a target.
    pub rows: usize,
    /// The target's name.
    pub target: String,
    /// Each class with its rows; empty for regression.
    pub classes: Vec<(String, usize)>,
    /// The entropy of the classes, in bits.
    pub entropy: Option<f64>,
    /// The inputs.
    pub columns: Vec<ColumnProfile>,
    /// Identifiers, dates and other columns that are not inputs.
    pub left_out: Vec<LeftOut>,
    /// The strongest pairs first.
    pub correlated: Vec<Correlation>,
}

fn entropy(counts: impl Iterator<Item = usize> + Clone) -> f64 {
    let total = counts.clone().sum::<usize>() as f64;
    (x_log_x(total) - counts.map(|count| x_log_x(count as f64)).sum::<f64>()) / total
}

fn counts<K: Ord>(keys: impl Iterator<Item = K>) -> BTreeMap<K, usize> {
    keys.fold(BTreeMap::new(), |mut counts, key| {
        *counts.entry(key).or_default() += 1;
        counts
    })
}

/// Values less their mean, scaled to a length of 1, with 0 for what is missing.
fn unit_vector(values: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let present = values.clone().filter(|value| value.is_finite());
    let mean = present.clone().sum::<f64>() / present.clone().count() as f64;
    let length = present.map(|value| (value - mean) * (value - mean)).sum::<f64>().sqrt();
    values
        .map(|value| (value - mean) / length)
        .map(|value| if value.is_finite() { value } else { 0.0 })
        .collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The share of a unit vector's variance that lies between groups.
fn explained(groups: impl Iterator<Item = i32>, values: &[f64]) -> f64 {
    let mut sums = BTreeMap::<i32, (f64, f64)>::new();
    for (group, value) in groups.zip(values) {
        let sum = sums.entry(group).or_default();
        *sum = (sum.0 + 1.0, sum.1 + value);
    }
    sums.values().map(|(count, sum)| sum * sum / count).sum()
}

fn values(data: &Dataset, input: usize, step: usize) -> Vec<f64> {
    unit_vector(
        data.columns[input]
            .iter()
            .step_by(step)
            .map(|&key| if key == MISSING { f64::NAN } else { data.schema.value_of(input, key) }),
    )
}

/// Each row's branch under the input's best split.
fn branches(data: &Dataset, input: usize) -> Vec<i32> {
    if data.is_categorical(input) {
        return data.columns[input].clone();
    }
    let alone = data.only_input(input);
    let stump = LearnOptions {
        max_depth: Some(Depth::Most(1)),
        criterion: Some(Criterion::Entropy),
        ..LearnOptions::default()
    };
    match &single::grow(&alone, &data.all_rows(), &stump).tree.nodes[0] {
        Node::Branch(split, _) => {
            (0..data.rows() as u32).map(|row| split.goes_right(&alone, &[], row).into()).collect()
        }
        Node::Leaf(()) => vec![0; data.rows()],
    }
}

fn column(data: &Dataset, input: usize, targets: &[f64]) -> ColumnProfile {
    let (rows, categorical) = (data.rows(), data.is_categorical(input));
    let mut keys: Vec<i32> =
        data.columns[input].iter().copied().filter(|&key| key != MISSING).collect();
    let missing = 1.0 - keys.len() as f64 / rows as f64;
    keys.sort_unstable();
    keys.dedup();
    let value = |&key: &i32| data.schema.value_of(input, key) as f32;
    let range = keys.first().map(value).zip(keys.last().map(value)).filter(|_| !categorical);

    let branches = branches(data, input);
    let classes = || (0..rows as u32).map(|row| data.target.class(row) as i32);
    let (sizes, totals, cells) = (
        counts(branches.iter().copied()),
        counts(classes()),
        counts(branches.iter().copied().zip(classes())),
    );
    let (split, whole) = (entropy(sizes.values().copied()), entropy(totals.values().copied()));
    let gain = match data.classes() {
        0 => explained(branches.iter().copied(), targets),
        _ => (whole + split - entropy(cells.values().copied())).max(0.0),
    };
    let correlation = match (categorical, data.classes()) {
        (false, ..=2) => dot(&values(data, input, 1), targets),
        (false, _) => explained(classes(), &values(data, input, 1)).sqrt(),
        (true, 0) => gain.sqrt(),
        (true, _) => {
            let chi = cells
                .iter()
                .map(|((branch, class), &count)| {
                    (count as f64 / sizes[branch] as f64) * (count as f64 / totals[class] as f64)
                })
                .sum::<f64>()
                - 1.0;
            (chi.max(0.0) / (sizes.len().min(totals.len()) - 1) as f64).sqrt()
        }
    };
    // A flag that is only ever raised for the rare class, as a failure's cause is.
    let telltale = |(&(branch, class), &count): (&(i32, i32), &usize)| {
        keys.len() == 2
            && count >= 20
            && count == sizes[&branch]
            && totals[&class] * 5 < rows
            && totals.len() == 2
    };
    let gives_class = || {
        let known = || {
            branches
                .iter()
                .copied()
                .zip(classes())
                .zip(&data.columns[input])
                .filter(|(_, key)| **key != MISSING)
                .map(|(pair, _)| pair)
        };
        let [sizes, totals] =
            [counts(known().map(|pair| pair.0)), counts(known().map(|pair| pair.1))]
                .map(|counts| entropy(counts.into_values().collect::<Vec<_>>().into_iter()));
        known().count() >= 20 && entropy(counts(known()).values().copied()) - sizes < 0.03 * totals
    };
    let leak = match data.classes() {
        _ if rows < 20 || keys.len() < 2 => None,
        0 => (gain.max(correlation * correlation) > 0.98).then_some("it all but gives the target"),
        _ if gives_class() || correlation.abs() > 0.995 => Some("it all but gives the class"),
        _ => cells
            .iter()
            .any(telltale)
            .then_some("one of its two values always means the rare class"),
    };
    ColumnProfile {
        name: data.schema.input_name(input),
        kind: if categorical { "category" } else { "number" },
        missing,
        distinct: keys.len(),
        range,
        gain,
        gain_ratio: (split > 1e-12).then(|| gain / split),
        correlation: (keys.len() > 1 && correlation.is_finite()).then_some(correlation),
        leak,
    }
}

/// Among the first thousand numeric inputs.
fn correlated(data: &Dataset) -> Vec<Correlation> {
    let numeric: Vec<usize> =
        (0..data.columns.len()).filter(|&input| !data.is_categorical(input)).take(1000).collect();
    let step = (numeric.len() * numeric.len() / 2 * data.rows())
        .div_ceil(PAIR_WORK)
        .max(data.rows().div_ceil(200_000));
    let vectors: Vec<Vec<f64>> =
        numeric.par_iter().map(|&input| values(data, input, step)).collect();
    let strong = |b: usize| {
        (0..b)
            .map(|a| (a, b, dot(&vectors[a], &vectors[b])))
            .filter(|pair| pair.2.abs() >= STRONG)
            .collect::<Vec<_>>()
    };
    let mut pairs: Vec<_> = (0..numeric.len()).into_par_iter().flat_map_iter(strong).collect();
    pairs.sort_by(|a, b| b.2.abs().total_cmp(&a.2.abs()));
    pairs
        .into_iter()
        .take(100)
        .map(|(a, b, r)| Correlation {
            columns: [a, b].map(|index| data.schema.input_name(numeric[index])),
            r,
        })
        .collect()
}

impl Profile {
    /// Profiles a dataset that was read to learn from.
    pub fn of(data: &Dataset) -> Self {
        let rows = data.all_rows();
        let totals = counts(rows.iter().map(|&row| data.target.class(row)));
        let targets = unit_vector(rows.iter().map(|&row| data.target.value(row)));
        Self {
            rows: rows.len(),
            target: data.schema.target.name.clone(),
            classes: data
                .schema
                .classes()
                .iter()
                .enumerate()
                .map(|(class, name)| (name.clone(), totals.get(&class).copied().unwrap_or(0)))
                .collect(),
            entropy: (data.classes() > 0).then(|| entropy(totals.values().copied())),
            columns: (0..data.columns.len())
                .into_par_iter()
                .map(|input| column(data, input, &targets))
                .collect(),
            left_out: data.left_out().to_vec(),
            correlated: correlated(data),
        }
    }
}
