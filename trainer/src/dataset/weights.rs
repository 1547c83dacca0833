//! How much each row counts in learning, as the user gave it.

use super::{DataOptions, Dataset, NO_CLASS, TargetValues};
use crate::support::error::{Result, error};
use crate::support::text::counted;

/// Beside the greatest weight, a smaller share than this is lost in rounding, and so counts as this.
const LEAST_SHARE: f64 = 1e-9;

impl Dataset {
    /// Takes the user's weights for a table's rows. A row whose weight is 0 loses its target.
    pub(super) fn weigh_rows(&mut self, options: &DataOptions) -> Result<()> {
        let Some(weights) = &options.sample_weights else { return Ok(()) };
        if options.window.as_ref().is_some_and(|window| window.events) {
            return Err(error!(Usage, [Events] " takes no sample weights; use " [ClassWeight]));
        }
        if weights.len() != self.rows() {
            let rows = counted(self.rows(), "row");
            return Err(error!(
                Data,
                "there are {} for {rows}",
                counted(weights.len(), "sample weight")
            ));
        }
        if let Some(row) = weights.iter().position(|weight| !(weight.is_finite() && *weight >= 0.0))
        {
            let weight = weights[row];
            return Err(error!(
                Data,
                "row {} has the sample weight {weight}; give 0 or more",
                row + 1
            ));
        }
        let greatest = weights.iter().copied().fold(0.0, f64::max);
        if greatest == 0.0 {
            return Err(error!(
                Data,
                "every sample weight is zero, so there is nothing to learn from"
            ));
        }
        for row in (0..weights.len()).filter(|&row| weights[row] == 0.0) {
            match &mut self.target {
                TargetValues::Classes(classes) => classes[row] = NO_CLASS,
                TargetValues::Values(values) => values[row] = f64::NAN,
                TargetValues::Absent => {}
            }
        }
        if weights.iter().any(|&weight| weight != 0.0 && weight != greatest) {
            self.weights =
                weights.iter().map(|it| (it / greatest).max(LEAST_SHARE) as f32).collect();
        }
        Ok(())
    }

    /// A row's own weight.
    #[inline]
    pub(crate) fn weight(&self, row: u32) -> f32 {
        self.weights.get(row as usize).copied().unwrap_or(1.0)
    }

    /// The weights of some rows, for a data set of just those.
    pub(super) fn select_weights(&self, rows: &[usize]) -> Vec<f32> {
        rows.iter().filter_map(|&row| self.weights.get(row).copied()).collect()
    }

    /// Equally many rows, in which each occurs about as often as its weight says. It is for a learner
    /// that cannot weigh rows.
    pub(crate) fn resampled(&self, rows: &[u32]) -> Vec<u32> {
        if self.weights.is_empty() {
            return rows.to_vec();
        }
        let total: f64 = rows.iter().map(|&row| f64::from(self.weight(row))).sum();
        let mut due = 0.0;
        let mut drawn = Vec::with_capacity(rows.len());
        for &row in rows {
            due += f64::from(self.weight(row)) / total * rows.len() as f64;
            drawn.resize(due.round() as usize, row);
        }
        drawn
    }
}
