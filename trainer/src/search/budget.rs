//! Limits on a model's size. A candidate is measured by compiling it, so a limit is exact.

use infer::Model;

use crate::compile::{Compiled, Form, Precision, compile};
use crate::model::ensemble::Ensemble;
use crate::support::error::Result;

/// The size that a search goes up to when the user gives none.
const OPEN_BUDGET: usize = 16 << 10;

/// What the user demands of a model.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Constraints {
    pub bytes: Option<usize>,
    pub steps: Option<usize>,
    /// The form that `bytes` is for.
    pub form: Form,
    /// Whether to keep probabilities; by default, if they fit.
    pub probabilities: Option<bool>,
}

impl Constraints {
    pub fn is_limited(&self) -> bool {
        self.bytes.is_some() || self.steps.is_some()
    }

    /// The largest budget that a search tries.
    pub fn budget(&self) -> Budget {
        Budget {
            bytes: self.bytes.unwrap_or(OPEN_BUDGET).min(u32::MAX as usize),
            steps: self.steps.unwrap_or(usize::MAX),
            form: if self.bytes.is_some() { self.form } else { Form::Source },
            probabilities: self.probabilities == Some(true),
        }
    }

    /// Compiles a model that was found to fit, with probabilities if they are wanted and fit too.
    pub fn compile(&self, ensemble: &Ensemble) -> Result<Compiled> {
        let bytes = self.bytes.unwrap_or(usize::MAX);
        let with_probabilities = Budget { probabilities: true, bytes, ..self.budget() };
        let probabilities = self.probabilities.unwrap_or_else(|| with_probabilities.fits(ensemble));
        Compiled::of(ensemble, Precision::Compact, probabilities)
    }
}

/// The most that one candidate may take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub bytes: usize,
    pub steps: usize,
    pub form: Form,
    /// Whether a single tree must keep its probabilities. In an ensemble they take no bytes.
    pub probabilities: bool,
}

/// What a candidate takes.
pub(crate) struct Cost {
    pub bytes: usize,
    /// In the worst case.
    pub steps: usize,
}

impl Budget {
    /// A candidate that cannot be compiled costs more than any budget.
    pub fn cost(&self, ensemble: &Ensemble) -> Cost {
        let file = compile(ensemble, Precision::Compact, self.probabilities).unwrap_or_default();
        match Model::from_bytes(&file) {
            Ok(model) => Cost { bytes: self.form.size(&model), steps: model.max_steps() as usize },
            Err(_) => Cost { bytes: usize::MAX, steps: usize::MAX },
        }
    }

    pub fn fits(&self, ensemble: &Ensemble) -> bool {
        let cost = self.cost(ensemble);
        cost.bytes <= self.bytes && cost.steps <= self.steps
    }

    /// The last of `count` ever larger candidates that fits, by bisection.
    pub fn largest(&self, count: usize, candidate: impl Fn(usize) -> Ensemble) -> Option<Ensemble> {
        let mut untried = 0..count;
        let mut best = None;
        while !untried.is_empty() {
            let middle = untried.start.midpoint(untried.end);
            let ensemble = candidate(middle);
            if self.fits(&ensemble) {
                untried.start = middle + 1;
                best = Some(ensemble);
            } else {
                untried.end = middle;
            }
        }
        best
    }
}
