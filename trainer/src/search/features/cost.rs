//! What a list of window features takes on the device, as one figure.

use super::super::SearchSettings;
use crate::compile::Form;
use crate::dataset::Dataset;
use crate::footprint::{Device, Footprint, Limits, of_stream};
use crate::learn::Algorithm;
use crate::model::ensemble::Ensemble;
use crate::model::tree::{Node, Split, Test, Tree};
use crate::model::{Schema, Windowing};

/// The share of the room under each limit that several features may take. The rest is for the trees.
const SHARE: f64 = 0.9;
/// The flash that a feature takes at least: its record, and one split.
const LEAST_BYTES: usize = 10;
/// Where there is no limit, a cost of 1 is this much flash, or this much RAM or these instructions for
/// each sample of a window. Each is about what eight channels with spectra take.
const USUAL: [f64; 3] = [8192.0, 32.0, 2000.0];

pub(super) struct Costs<'a> {
    /// Without features, so that it is quick to copy.
    schema: Schema,
    window: Option<&'a Windowing>,
    limits: Limits,
    form: Form,
    device: Device,
    /// What the least model takes without its stream: one split for one feature, and a few for several.
    trees: [Footprint; 2],
    /// What its stream takes, with the cheapest feature.
    least: Footprint,
}

/// A chain of so many splits on the first input, for a model with so many scores.
fn chain(splits: usize, scores: usize) -> Tree<Vec<(u16, f64)>> {
    let leaf = |place: usize| {
        let score = if scores > 1 { 1.0 } else { place as f64 };
        Node::Leaf(vec![((place * (scores - 1) % scores) as u16, score)])
    };
    let link = |place: usize| {
        // A feature's threshold seldom fits in fewer bytes than this one.
        let split =
            Split { test: Test::at_most(0, (1 << 20) + place as i32), missing_right: false };
        [Node::Branch(split, [2 * place + 1, 2 * place + 2]), leaf(place)]
    };
    Tree { nodes: (0..splits).flat_map(link).chain([leaf(splits)]).collect() }
}

impl<'a> Costs<'a> {
    pub fn new(data: &'a Dataset, settings: &SearchSettings) -> Self {
        let budget = settings.constraints.budget();
        let mut schema = data.schema.clone();
        schema.window.iter_mut().for_each(|window| window.features.truncate(1));
        // Without limits, features are weighed as generated source links them.
        let form = if budget.limits.any() { budget.device_form } else { Form::Source };
        let least = of_stream(&schema, form, budget.device);
        // An ensemble links more code than one tree.
        let is_ensemble = matches!(settings.algorithm, Some(Algorithm::Forest | Algorithm::Boost));
        let trees = [1, 4].map(|splits| {
            let trees = vec![chain(splits, schema.scores()); 1 + usize::from(is_ensemble)];
            let whole = budget.cost(&Ensemble::averaged(&schema, trees)).footprint;
            Footprint {
                flash: whole.flash.saturating_sub(least.flash),
                ram: whole.ram.saturating_sub(least.ram),
                instructions: whole.instructions.saturating_sub(least.instructions),
            }
        });
        let window = data.schema.window.as_ref();
        Self { schema, window, limits: budget.limits, form, device: budget.device, trees, least }
    }

    /// The sum of the shares of flash, RAM and instructions that these features take. `None` if the
    /// limits have no room for them.
    pub fn of(&self, features: &[usize]) -> Option<f64> {
        let pool = self.window?;
        let mut features = features.to_vec();
        features.sort_unstable();
        let mut schema = self.schema.clone();
        schema.window.as_mut()?.features = features.iter().map(|&it| pool.features[it]).collect();
        let mut taken = of_stream(&schema, self.form, self.device);
        taken.flash += LEAST_BYTES * features.len().saturating_sub(1);

        let allowed = if features.len() > 1 { SHARE } else { 1.0 };
        let usual = [USUAL[0], USUAL[1] * pool.length as f64, USUAL[2] * pool.length as f64];
        let [taken, trees, least] =
            [taken, self.trees[usize::from(features.len() > 1)], self.least]
                .map(|it| self.limits.beside(it));
        let share = |measure: usize| {
            let (limit, taken) = taken[measure];
            let more = taken.saturating_sub(least[measure].1) as f64;
            let Some(limit) = limit else { return Some(more / usual[measure]) };
            let room = limit.saturating_sub(trees[measure].1 + least[measure].1) as f64;
            (more <= allowed * room).then(|| more / room.max(1.0))
        };
        (0..3).map(share).sum()
    }
}
