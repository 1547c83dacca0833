//! Finds the inputs of a model that seem to give its answer away.

use rayon::prelude::*;

use super::{Leak, Runner, profile};

/// Rows enough to find a leak in; beyond it, rows are taken at even steps.
const MOST_ROWS: usize = 50_000;

/// An input that a model uses, and that may not be there on the device.
#[derive(Clone, Debug, serde::Serialize)]
pub struct LeakyInput {
    /// The input.
    pub name: String,
    /// What makes it suspect.
    pub leak: Leak,
}

impl Runner<'_> {
    /// The inputs that the model uses and that [`Profile`](super::Profile) calls leaks. The rows must
    /// have been read to learn from.
    pub fn leaks(&self) -> Vec<LeakyInput> {
        if self.data.schema.detects_anomalies() {
            // It has not learned from the labels.
            return Vec::new();
        }
        let data = self.data.every_nth_row(self.data.rows().div_ceil(MOST_ROWS));
        let inputs = self.compiled.program.inputs_read();
        let mut used: Vec<usize> = inputs.map(|input| self.columns[input]).collect();
        used.sort_unstable();
        used.dedup();
        let targets = profile::targets(&data);
        let leaky = |input: usize| {
            let column = profile::column(&data, input, &targets);
            // A window feature that parts the classes well is what windows are for. A copy of the
            // label has only a few values.
            let is_measured = data.schema.window.is_some() && column.distinct > 2 * data.classes();
            Some(LeakyInput { name: column.name, leak: column.leak.filter(|_| !is_measured)? })
        };
        used.into_par_iter().filter_map(leaky).collect()
    }
}
