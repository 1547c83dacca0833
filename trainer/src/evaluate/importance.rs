//! How much each input matters to a model, found by running rows through it.

use std::collections::BTreeMap;

use super::Runner;
use crate::dataset::Dataset;
use crate::model::Task;
use crate::model::tree::Node;

/// Rows times trees that are looked at; beyond it, rows are taken at even steps.
const WORK: usize = 80_000;

/// An input's share of the impurity that the model's splits remove. In a model with sloped leaves, its
/// share of the change in the answers when each input is taken from another row. In an anomaly detector, its
/// share of the alarms in which it is most off.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Importance {
    /// The input.
    pub name: String,
    /// From 0 to 1.
    pub share: f64,
}

/// The targets of the rows that reach a node.
#[derive(Clone, Debug, Default)]
pub(crate) struct NodeRows {
    pub rows: usize,
    /// Those of them that have a target.
    pub labelled: usize,
    /// Each class's rows; in regression, the sum of the values' distances from some origin.
    pub sums: BTreeMap<usize, f64>,
}

impl NodeRows {
    pub fn add(&mut self, data: &Dataset, row: usize, origin: f64) {
        self.rows += 1;
        if data.is_labelled(row) {
            self.labelled += 1;
            let amount = match data.task() {
                Task::Classify => 1.0,
                Task::Regress => data.target.value(row as u32) - origin,
            };
            *self.sums.entry(data.target.class(row as u32)).or_default() += amount;
        }
    }

    fn purity(&self) -> f64 {
        self.sums.values().map(|sum| sum * sum).sum::<f64>() / self.rows.max(1) as f64
    }
}

impl Runner<'_> {
    /// What reaches each node of each tree, of every `step`th row.
    fn node_rows(&self, step: usize) -> Vec<Vec<NodeRows>> {
        let trees = &self.compiled.program.trees;
        let target = &self.data.target;
        let mut node_rows: Vec<Vec<NodeRows>> =
            trees.iter().map(|tree| vec![NodeRows::default(); tree.nodes.len()]).collect();
        for row in (0..self.data.rows()).step_by(step) {
            for (nodes, path) in node_rows.iter_mut().zip(self.paths(row)) {
                path.into_iter().for_each(|node| nodes[node].add(self.data, row, target.value(0)));
            }
        }
        node_rows
    }

    /// For each input, how often it is the one that is most off in a row above the threshold.
    fn times_most_off(&self) -> Vec<f64> {
        let mut counts = vec![0.0; self.compiled.schema().inputs()];
        let threshold = self.compiled.threshold().map_or(0, |it| it.0);
        let step = self.data.rows().div_ceil(WORK / 8).max(1);
        let scores = self.scores_of(&Vec::from_iter((0..self.data.rows() as u32).step_by(step)));
        let alarms = scores.into_iter().flatten().filter(|score| score.value > threshold);
        alarms.for_each(|score| counts[score.input] += 1.0);
        counts
    }

    /// How much each input matters. A sum's terms share its gain evenly.
    pub(crate) fn gains(&self) -> Vec<f64> {
        let program = &self.compiled.program;
        if program.anomaly_detector().is_some() {
            return self.times_most_off();
        }
        if program.slopes.is_some() {
            return self.sensitivities();
        }
        let step = (self.data.rows() * (program.trees.len() + 4))
            .div_ceil(WORK)
            .clamp(1, self.data.rows().div_ceil(50));
        let mut gains = vec![0.0; program.schema.inputs()];
        for (tree, node_rows) in program.trees.iter().zip(self.node_rows(step)) {
            for (node, own) in tree.nodes.iter().zip(&node_rows) {
                if let Node::Branch(split, children) = node {
                    // A shared child also holds other parents' rows, so its purity is scaled down.
                    let rows: usize = children.iter().map(|&child| node_rows[child].rows).sum();
                    let below =
                        children.iter().map(|&child| node_rows[child].purity()).sum::<f64>()
                            * own.rows as f64
                            / rows.max(1) as f64;
                    let share =
                        (below - own.purity()).max(0.0) / split.test.inputs().count() as f64;
                    split.test.inputs().for_each(|input| gains[input] += share);
                }
            }
        }
        gains
    }

    /// The inputs that matter, the most important first.
    pub fn importance(&self) -> Vec<Importance> {
        let gains = self.gains();
        let total: f64 = gains.iter().sum();
        let useful = gains.iter().enumerate().filter(|(_, gain)| **gain > 0.0);
        let mut inputs: Vec<Importance> = useful
            .map(|(input, gain)| Importance {
                name: self.compiled.schema().input_name(input),
                share: gain / total,
            })
            .collect();
        inputs.sort_by(|a, b| b.share.total_cmp(&a.share));
        inputs
    }
}
