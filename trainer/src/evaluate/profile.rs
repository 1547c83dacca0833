//! Describes a table's columns before anything is learned from them.

use std::collections::BTreeMap;
use std::hash::Hash;

use rayon::prelude::*;
use serde::Serialize;

use crate::dataset::Dataset;
use crate::learn::exact::{Growth, x_log_x};
use crate::learn::{ClassWeight, Criterion, single};
use crate::model::Task;
use crate::model::key::MISSING;
use crate::model::tree::Node;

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
    pub leak: Option<Leak>,
}

/// A sign that an input was worked out from the target, and will not be there on the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "String")]
pub enum Leak {
    /// It explains nearly all the target's variance.
    GivesValue,
    /// It leaves almost no doubt of the class.
    GivesClass,
    /// It has two values, and one of them occurs only in the rare class.
    MarksRareClass,
}

impl From<Leak> for String {
    fn from(leak: Leak) -> Self {
        let text = match leak {
            Leak::GivesValue => "it all but gives the target",
            Leak::GivesClass => "it all but gives the class",
            Leak::MarksRareClass => "one of its two values always means the rare class",
        };
        text.to_owned()
    }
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
    /// The strongest pairs first.
    pub correlated: Vec<Correlation>,
}

fn entropy<K>(counts: &BTreeMap<K, usize>) -> f64 {
    let total = counts.values().sum::<usize>() as f64;
    (x_log_x(total) - counts.values().map(|&count| x_log_x(count as f64)).sum::<f64>()) / total
}

fn counts<K: Ord + Hash>(keys: impl Iterator<Item = K>) -> BTreeMap<K, usize> {
    let mut counts = foldhash::HashMap::default();
    keys.for_each(|key| *counts.entry(key).or_default() += 1);
    counts.into_iter().collect()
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
    let stump = Growth::to_depth(1, Criterion::Entropy);
    let rows = data.all_rows();
    match &single::grow(&alone, &rows, &stump, ClassWeight::Equal).tree.nodes[0] {
        Node::Branch(split, _) => alone.sides(split, &rows).into_iter().map(i32::from).collect(),
        Node::Leaf(()) => vec![0; data.rows()],
    }
}

/// A contingency table: how many rows of each class take each branch.
struct Contingency {
    branches: BTreeMap<i32, usize>,
    classes: BTreeMap<i32, usize>,
    cells: BTreeMap<(i32, i32), usize>,
}

impl Contingency {
    /// From each row's branch and class.
    fn of(rows: impl Iterator<Item = (i32, i32)>) -> Self {
        let mut table =
            Self { branches: BTreeMap::new(), classes: BTreeMap::new(), cells: counts(rows) };
        for (&(branch, class), count) in &table.cells {
            *table.branches.entry(branch).or_default() += count;
            *table.classes.entry(class).or_default() += count;
        }
        table
    }

    fn rows(&self) -> usize {
        self.branches.values().sum()
    }

    fn information_gain(&self) -> f64 {
        (entropy(&self.classes) + entropy(&self.branches) - entropy(&self.cells)).max(0.0)
    }

    fn cramers_v(&self) -> f64 {
        let term = |((branch, class), &count): (&(i32, i32), &usize)| {
            (count as f64 / self.branches[branch] as f64)
                * (count as f64 / self.classes[class] as f64)
        };
        let phi_squared = self.cells.iter().map(term).sum::<f64>() - 1.0;
        (phi_squared.max(0.0) / (self.branches.len().min(self.classes.len()) - 1) as f64).sqrt()
    }

    /// Whether a row's branch leaves almost no doubt of its class.
    fn gives_class(&self) -> bool {
        self.rows() >= 20
            && entropy(&self.cells) - entropy(&self.branches) < 0.03 * entropy(&self.classes)
    }

    /// Whether, of two classes, one branch holds only the rare one, as the cause of a failure does.
    fn marks_rare_class(&self) -> bool {
        let marks = |(&(branch, class), &count): (&(i32, i32), &usize)| {
            count >= 20 && count == self.branches[&branch] && self.classes[&class] * 5 < self.rows()
        };
        self.classes.len() == 2 && self.cells.iter().any(marks)
    }
}

/// One input, split as well as it can be.
struct SplitColumn<'a> {
    data: &'a Dataset,
    input: usize,
    /// Each row's branch.
    branches: Vec<i32>,
    table: Contingency,
    /// The targets, as a unit vector.
    targets: &'a [f64],
}

fn classes(data: &Dataset) -> impl Iterator<Item = i32> + Clone {
    (0..data.rows() as u32).map(|row| data.target.class(row) as i32)
}

impl SplitColumn<'_> {
    fn gain(&self) -> f64 {
        match self.data.task() {
            Task::Classify => self.table.information_gain(),
            Task::Regress => explained(self.branches.iter().copied(), self.targets),
        }
    }

    fn correlation(&self) -> f64 {
        let data = self.data;
        match (data.is_categorical(self.input), data.task()) {
            (false, Task::Classify) if data.classes() > 2 => {
                explained(classes(data), &values(data, self.input, 1)).sqrt()
            }
            (false, Task::Classify | Task::Regress) => {
                dot(&values(data, self.input, 1), self.targets)
            }
            (true, Task::Classify) => self.table.cramers_v(),
            (true, Task::Regress) => self.gain().sqrt(),
        }
    }

    fn leak(&self, distinct: usize, gain: f64, correlation: f64) -> Option<Leak> {
        let data = self.data;
        if data.rows() < 20 || distinct < 2 {
            return None;
        }
        let rows = self.branches.iter().copied().zip(classes(data)).zip(&data.columns[self.input]);
        let with_a_value = rows.filter(|(_, key)| **key != MISSING).map(|(row, _)| row);
        match data.task() {
            Task::Regress => {
                (gain.max(correlation * correlation) > 0.98).then_some(Leak::GivesValue)
            }
            Task::Classify
                if correlation.abs() > 0.995 || Contingency::of(with_a_value).gives_class() =>
            {
                Some(Leak::GivesClass)
            }
            Task::Classify => {
                (distinct == 2 && self.table.marks_rare_class()).then_some(Leak::MarksRareClass)
            }
        }
    }
}

pub(super) fn column(data: &Dataset, input: usize, targets: &[f64]) -> ColumnProfile {
    let categorical = data.is_categorical(input);
    let mut keys: Vec<i32> =
        data.columns[input].iter().copied().filter(|&key| key != MISSING).collect();
    let missing = 1.0 - keys.len() as f64 / data.rows() as f64;
    keys.sort_unstable();
    keys.dedup();
    let value = |&key: &i32| data.schema.value_of(input, key) as f32;

    let branches = branches(data, input);
    let table = Contingency::of(branches.iter().copied().zip(classes(data)));
    let split_information = entropy(&table.branches);
    let split = SplitColumn { data, input, branches, table, targets };
    let gain = split.gain();
    let correlation = split.correlation();
    ColumnProfile {
        name: data.schema.input_name(input),
        kind: if categorical { "category" } else { "number" },
        missing,
        distinct: keys.len(),
        range: keys.first().map(value).zip(keys.last().map(value)).filter(|_| !categorical),
        gain,
        gain_ratio: (split_information > 1e-12).then(|| gain / split_information),
        correlation: (keys.len() > 1 && correlation.is_finite()).then_some(correlation),
        leak: split.leak(keys.len(), gain, correlation),
    }
}

/// The targets, as a unit vector.
pub(super) fn targets(data: &Dataset) -> Vec<f64> {
    unit_vector((0..data.rows() as u32).map(|row| data.target.value(row)))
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
        let targets = targets(data);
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
            entropy: (data.task() == Task::Classify).then(|| entropy(&totals)),
            columns: (0..data.columns.len())
                .into_par_iter()
                .map(|input| column(data, input, &targets))
                .collect(),
            correlated: correlated(data),
        }
    }
}
