//! Limits on a model's size. A candidate is measured by compiling it, so a limit is exact.

use infer::Model;

use crate::compile::{Compiled, Form, Precision, compile};
use crate::footprint::{Device, Footprint, Limits};
use crate::model::ensemble::Ensemble;
use crate::support::error::Result;
use crate::support::interrupt;

/// The size that a search goes up to when the user gives none.
const OPEN_BUDGET: usize = 16 << 10;

/// What the user demands of a model.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Constraints {
    pub bytes: Option<usize>,
    pub steps: Option<usize>,
    pub limits: Limits,
    pub device: Device,
    /// The form that `bytes` is for.
    pub form: Form,
    /// Whether to keep probabilities; by default, if they fit.
    pub probabilities: Option<bool>,
}

impl Constraints {
    pub fn is_limited(&self) -> bool {
        self.limits_bytes() || self.steps.is_some() || self.limits.any()
    }

    pub fn limits_bytes(&self) -> bool {
        self.bytes.or(self.limits.flash).is_some()
    }

    /// No model within the constraints takes more steps than this.
    pub fn most_steps(&self) -> Option<usize> {
        let per_step = || self.device.instructions_per_step(self.device.form(self.form));
        self.steps.into_iter().chain(self.limits.instructions.map(|most| most / per_step())).min()
    }

    /// The largest budget that a search tries.
    pub fn budget(&self) -> Budget {
        let bytes = self.bytes.or(self.limits.flash).unwrap_or(OPEN_BUDGET);
        Budget {
            bytes: bytes.min(self.device.cpu.largest_array()),
            steps: self.steps.unwrap_or(usize::MAX),
            form: if self.limits_bytes() { self.form } else { Form::Source },
            limits: self.limits,
            device: self.device,
            device_form: self.device.form(self.form),
            probabilities: self.probabilities == Some(true),
        }
    }

    /// Whether a model keeps to them.
    pub fn allows(&self, ensemble: &Ensemble) -> bool {
        Budget { bytes: self.bytes.unwrap_or(usize::MAX), ..self.budget() }.fits(ensemble)
    }

    /// The same, with each limit that is set changed by what two models take of it.
    pub fn with_each_limit(
        self,
        costs: [Cost; 2],
        change: impl Fn(usize, [usize; 2]) -> usize,
    ) -> Self {
        let changed = |limit: Option<usize>, taken: fn(&Cost) -> usize| {
            limit.map(|limit| change(limit, costs.each_ref().map(taken)))
        };
        let limits = Limits {
            flash: changed(self.limits.flash, |cost| cost.footprint.flash),
            ram: changed(self.limits.ram, |cost| cost.footprint.ram),
            instructions: changed(self.limits.instructions, |cost| cost.footprint.instructions),
        };
        let bytes = changed(self.bytes, |cost| cost.bytes);
        Self { bytes, steps: changed(self.steps, |cost| cost.steps), limits, ..self }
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
    /// The form that `bytes` is for.
    pub form: Form,
    pub limits: Limits,
    pub device: Device,
    /// The form that `limits` are for.
    pub device_form: Form,
    /// Whether a single tree must keep its probabilities. In an ensemble they take no bytes.
    pub probabilities: bool,
}

/// What a candidate takes.
pub(crate) struct Cost {
    pub bytes: usize,
    /// In the worst case.
    pub steps: usize,
    /// All zero where there are no limits on it.
    pub footprint: Footprint,
}

impl Budget {
    /// A candidate that cannot be compiled costs more than any budget.
    pub fn cost(&self, ensemble: &Ensemble) -> Cost {
        interrupt::check();
        let file = compile(ensemble, Precision::Compact, self.probabilities).unwrap_or_default();
        let Ok(model) = Model::from_bytes(&file) else {
            return Cost { bytes: usize::MAX, steps: usize::MAX, footprint: Footprint::default() };
        };
        let decoded = self.limits.any().then(|| Compiled::from_bytes(file.clone()).ok()).flatten();
        let footprint = decoded.map(|model| model.footprint(self.device_form, self.device));
        Cost {
            bytes: self.form.size(&model),
            steps: model.max_steps() as usize,
            footprint: footprint.unwrap_or_default(),
        }
    }

    pub fn fits(&self, ensemble: &Ensemble) -> bool {
        let cost = self.cost(ensemble);
        cost.bytes <= self.bytes && cost.steps <= self.steps && self.limits.allow(cost.footprint)
    }

    /// The bytes that a candidate could grow by; negative if it is too large.
    pub fn room(&self, ensemble: &Ensemble) -> f64 {
        let cost = self.cost(ensemble);
        let of_flash = self
            .limits
            .flash
            .map_or(f64::INFINITY, |flash| flash as f64 - cost.footprint.flash as f64);
        of_flash.min(self.bytes as f64 - cost.bytes as f64)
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
