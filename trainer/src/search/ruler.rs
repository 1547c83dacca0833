//! Measures candidates by compiling them, so that a limit is never an estimate.

use infer::Model;

use crate::compile::{Precision, compile};
use crate::compiled::Form;
use crate::ensemble::Ensemble;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ruler {
    pub bytes: usize,
    pub steps: usize,
    pub form: Form,
    /// Whether a single tree must keep its probabilities. An ensemble's cost nothing.
    pub probabilities: bool,
}

impl Ruler {
    /// A candidate's bytes and worst-case steps.
    pub fn measure(&self, ensemble: &Ensemble) -> (usize, usize) {
        let bytes = compile(ensemble, Precision::Compact, self.probabilities).unwrap_or_default();
        Model::from_bytes(&bytes).map_or((usize::MAX, usize::MAX), |model| {
            (self.form.size(&model), model.max_steps() as usize)
        })
    }

    pub fn fits(&self, ensemble: &Ensemble) -> bool {
        let (bytes, steps) = self.measure(ensemble);
        bytes <= self.bytes && steps <= self.steps
    }

    /// The last of `count` ever larger candidates that fits, by bisection.
    pub fn largest(&self, count: usize, candidate: impl Fn(usize) -> Ensemble) -> Option<Ensemble> {
        let (mut low, mut high, mut best) = (0, count, None);
        while low < high {
            let middle = (low + high) / 2;
            match Some(candidate(middle)).filter(|ensemble| self.fits(ensemble)) {
                None => high = middle,
                found => (low, best) = (middle + 1, found),
            }
        }
        best
    }
}
