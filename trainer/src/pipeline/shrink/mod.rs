//! Cuts an imported model down to a budget: fewer trees, fewer splits, shorter numbers.

mod guide;
mod prunable;
mod refit;

use rayon::prelude::*;

use self::guide::Original;
use self::prunable::Prunable;
use super::Imported;
use crate::compile::{Compiled, Form};
use crate::dataset::Dataset;
use crate::evaluate::Evaluation;
use crate::model::ensemble::Ensemble;
use crate::search::Constraints;
use crate::support::error::{Result, error};
use crate::support::limits;

/// An imported model within a budget. All figures are from rows that had no part in shrinking it.
#[derive(Clone, Debug)]
pub struct Shrunk {
    /// The smaller model.
    pub model: Compiled,
    /// How the whole model does.
    pub before: Evaluation,
    /// How the smaller one does.
    pub after: Evaluation,
    /// For each of the model's classes, the share of the rows that the whole model gives it which
    /// the smaller one gives it too. `None` if there are no such rows.
    pub kept: Vec<Option<f64>>,
}

impl Imported {
    /// The part of the model that fits `budget` bytes in the given form, and stays nearest to the
    /// whole model's answers for each class. `data` is read with the model's schema for scoring:
    /// half of it guides the cuts, and half gives the scores.
    pub fn shrink(&self, data: &Dataset, budget: usize, form: Form) -> Result<Shrunk> {
        let mut data = data.clone();
        data.replace_markers();
        let data = &data;
        let whole = self.model.on(data)?;
        whole.evaluate()?;
        let fold = data
            .hold_out(&data.all_rows(), 0.5, 0)
            .ok_or_else(|| error!(Data, "shrinking needs two rows or more"))?;
        let schema = &self.ensemble.schema;
        let original = Original { answers: whole.predict(), groups: schema.scores() };
        let model = if self.model.size(form) <= budget {
            self.model.clone()
        } else {
            self.nearest_within(budget, form, &original, data, &fold.train)?
        };
        let smaller = model.on(data)?;
        let mut kept = original.kept(&smaller.predict(), &fold.test);
        kept.truncate(schema.classes().len());
        let after = smaller.evaluate_rows(&fold.test);
        Ok(Shrunk { before: whole.evaluate_rows(&fold.test), after, kept, model })
    }

    fn nearest_within(
        &self,
        bytes: usize,
        form: Form,
        original: &Original,
        data: &Dataset,
        rows: &[u32],
    ) -> Result<Compiled> {
        let leaves = self.ensemble.trees.iter().map(|tree| tree.leaf_counts()[0]);
        limits::NODES.check(leaves.fold(0, usize::saturating_add))?;
        let probabilities = (!self.probabilities).then_some(false);
        let constraints = Constraints {
            bytes: Some(bytes),
            steps: None,
            limits: Default::default(),
            device: Default::default(),
            form,
            probabilities,
        };
        let budget = constraints.budget();
        let scored = |candidate: Ensemble| {
            let model = constraints.compile(&candidate).ok()?;
            let nearness = original.nearness(&model.on(data).ok()?.predict(), rows);
            Some((nearness, candidate.trees.len(), model))
        };
        let mut candidates = Vec::new();
        let mut least = usize::MAX;
        for guide in original.guides(data, rows) {
            let prunable = Prunable::new(&self.ensemble, &guide);
            candidates.par_extend(prunable.candidates(budget).into_par_iter().filter_map(scored));
            least = least.min(budget.cost(&prunable.smallest()).bytes);
        }
        // On a tie, more trees are safer: the rows may be ones that the first tree was trained on.
        let best =
            candidates.into_iter().rev().max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        best.map(|(.., model)| model).ok_or_else(|| {
            error!(
                BudgetTooSmall { least },
                "no part of the model fits in {bytes} bytes: the least budget that would do is {least} bytes"
            )
        })
    }
}
