//! Finds the most accurate model within a budget. It knows only candidates, their bytes and their
//! loss on rows held out from the training rows.

mod budget;
mod detector;
mod features;
mod growers;
mod least;
mod point;
mod recipes;
mod sloped;
mod trials;

use std::borrow::Cow;

use rayon::prelude::*;

pub(crate) use self::budget::{Budget, Constraints};
pub(crate) use self::detector::DetectorSettings;
use self::features::FeatureChoice;
pub(crate) use self::features::{Goal, Selection};
use self::growers::Grower;
pub(crate) use self::least::check_room_for_a_split;
pub(crate) use self::point::{Aim, OperatingPoint};
use self::recipes::Recipe;
use self::trials::{Candidate, Trials, Wanted, training_loss};
use crate::dataset::Dataset;
use crate::learn::exact::Growth;
use crate::learn::grow::Stopping;
use crate::learn::sloped::Effort;
use crate::learn::{Algorithm, ClassWeight, Criterion, single};
use crate::model::ensemble::Ensemble;
use crate::support::error::Result;
use crate::support::limits;
use crate::support::progress::Progress;
use crate::support::random::Random;

/// The most rows that the search learns from; larger tables are sampled.
const MOST_ROWS: usize = 60_000;
/// How many sizes past the chosen one a model may grow, if it is plainly too small.
const SPARE_SIZES: usize = 2;

#[derive(Clone, Copy, Debug)]
pub(crate) struct SearchSettings {
    pub constraints: Constraints,
    /// The only algorithm to try, if there is one.
    pub algorithm: Option<Algorithm>,
    pub criterion: Criterion,
    /// By default, what suits each learner.
    pub min_leaf: Option<usize>,
    pub stopping: Stopping,
    pub class_weight: ClassWeight,
    /// What the loss is measured at, in place of the mistakes.
    pub point: Option<OperatingPoint>,
    pub seed: u64,
    pub breadth: Breadth,
}

/// How much a search tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Breadth {
    Full,
    /// Every recipe, but on a large table only one fold.
    Quick,
    /// One recipe of each kind on one fold, and briefly.
    Sketch,
}

impl Breadth {
    fn trial_effort(self) -> Effort {
        if self == Self::Sketch { Effort::Probe } else { Effort::Trial }
    }

    fn final_effort(self) -> Effort {
        if self == Self::Sketch { Effort::Trial } else { Effort::Final }
    }
}

/// At most [`MOST_ROWS`] of the rows.
fn sample(rows: &[u32], seed: u64) -> Vec<u32> {
    let mut rows = rows.to_vec();
    if rows.len() > MOST_ROWS {
        Random::new(seed, 3).shuffle(&mut rows);
        rows.truncate(MOST_ROWS);
        rows.sort_unstable();
    }
    rows
}

/// The model that gives every row the same answer.
fn constant(data: &Dataset, rows: &[u32], class_weight: ClassWeight) -> Ensemble {
    let grown = single::grow(data, rows, &Growth::to_depth(0, Criterion::Gini), class_weight);
    Ensemble::averaged(&data.schema, vec![grown.pruned(|_| true)])
}

/// The budgets to try, each 1.41 times the last. Fails if not even the `constant` model fits.
fn budgets_up_to(limit: Budget, constant: &Ensemble) -> Result<Vec<Budget>> {
    least::check_limits(limit, &[constant])?;
    let cost = limit.cost(constant);
    let least = cost.bytes;
    // The runtime takes its share of the flash first. A real tree's may be priced a little below this one's.
    let room = limit.room(constant) as usize + cost.footprint.flash / 50;
    let limit = Budget { bytes: limit.bytes.min(least + room), ..limit };
    let halves = std::iter::successors(Some(limit.bytes), |bytes| Some(bytes / 2));
    let sizes =
        halves.flat_map(|bytes| [bytes, (bytes as f64 * std::f64::consts::FRAC_1_SQRT_2) as usize]);
    let sizes = sizes.take_while(|&bytes| bytes == limit.bytes || bytes >= least + 4);
    let mut budgets: Vec<Budget> = sizes.map(|bytes| Budget { bytes, ..limit }).collect();
    budgets.reverse();
    Ok(budgets)
}

/// What every candidate is made from.
struct Material<'a> {
    data: Cow<'a, Dataset>,
    /// The same with short floats, for the learners whose thresholds are floats.
    short: Dataset,
    rows: Vec<u32>,
    settings: &'a SearchSettings,
    /// Which of a window's features `data` has.
    features: Option<FeatureChoice>,
    /// Ascending, up to the user's.
    budgets: Vec<Budget>,
}

impl<'a> Material<'a> {
    /// Chooses a window's features, unless an `earlier` search has said how many of which set.
    fn new(
        data: &'a Dataset,
        all_rows: &[u32],
        settings: &'a SearchSettings,
        earlier: Option<FeatureChoice>,
    ) -> Result<Self> {
        let selection = Selection { data, rows: all_rows, settings, goal: Goal::Accuracy };
        let features = earlier.or_else(|| selection.choose());
        let data = selection.apply(features);
        let rows = sample(all_rows, settings.seed);
        let constant = constant(&data, &rows, settings.class_weight);
        let budgets = budgets_up_to(settings.constraints.budget(), &constant)?;
        if settings.algorithm == Some(Algorithm::Boost) {
            limits::SCORES.check(rows.len() * data.classes())?;
        }
        Ok(Self { short: data.with_short_floats(&rows), data, rows, settings, features, budgets })
    }

    fn start<'s>(
        &'s self,
        recipe: Recipe,
        rows: &'s [u32],
        effort: Effort,
    ) -> Box<dyn Grower + 's> {
        recipe.start(&self.data, &self.short, rows, self.settings, effort)
    }

    /// How many of the budgets are within so many bytes.
    fn sizes(&self, bytes: usize) -> usize {
        self.budgets.partition_point(|budget| budget.bytes <= bytes)
    }

    /// Trains one recipe on all the rows, and gives its model for each of these ascending choices.
    fn train(&self, choices: &[Choice]) -> Vec<Ensemble> {
        let recipe = choices[0].recipe;
        // Sloped leaves take as many bytes on any rows, so they can learn from further windows.
        let shifted =
            recipe.starts_anew().then(|| self.data.with_shifted_windows(&self.rows)).flatten();
        let effort = self.settings.breadth.final_effort();
        let mut grower = match &shifted {
            Some((data, rows)) => recipe.start(data, data, rows, self.settings, effort),
            None => self.start(recipe, &self.rows, effort),
        };
        let mut latest = constant(&self.data, &self.rows, self.settings.class_weight);
        let mut grown = 0;
        let model_of = |(index, choice): (usize, &Choice)| {
            // A grower cannot go back, so it keeps to the later choices' limits too.
            let limit = choices[index..].iter().map(|later| later.limit).min().unwrap_or(0);
            let sizes = self.sizes(choice.bytes);
            if choice.recipe.starts_anew() {
                // Its size is the same on any rows.
                return grower.grow_to(&self.budgets[sizes - 1]).unwrap_or_else(|| latest.clone());
            }
            while grown < self.sizes(limit).min(sizes + SPARE_SIZES) {
                // On other rows, the model that was chosen may need a few more bytes. Without them
                // it loses a split or a tree, and does worse here than it did on held-out rows.
                if grown >= sizes && training_loss(self, &latest) <= choice.plausible_loss {
                    break;
                }
                latest = grower.grow_to(&self.budgets[grown]).unwrap_or_else(|| latest.clone());
                grown += 1;
            }
            latest.clone()
        };
        choices.iter().enumerate().map(model_of).collect()
    }

    /// The best candidate within a `limit` in bytes. If no recipe has one, a tree of one leaf.
    fn choose(&self, trials: &Trials, limit: usize) -> Choice {
        let sizes = self.sizes(limit);
        let features = self.features;
        let Some(candidate) = trials.choose(sizes) else {
            let recipe = Recipe::Tree;
            return Choice {
                recipe,
                features,
                bytes: 0,
                limit: 0,
                plausible_loss: 0.0,
                saturated: false,
            };
        };
        let Candidate { recipe, size, .. } = candidate;
        let bytes = self.budgets[size].bytes;
        let plausible_loss = candidate.plausible_loss(self.data.task());
        // Under a limit on the firmware, the next larger model may need more than all the rest.
        let tried_larger = !self.settings.constraints.limits.any() || trials.largest > bytes;
        let saturated = size + 1 < sizes && tried_larger;
        Choice { recipe, features, bytes, limit, plausible_loss, saturated }
    }
}

/// The kind and the size of model that a search chose.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Choice {
    recipe: Recipe,
    features: Option<FeatureChoice>,
    bytes: usize,
    /// The most bytes that it was allowed.
    limit: usize,
    /// The mean loss above which a model is not the one that was validated.
    plausible_loss: f64,
    /// Whether larger models were no better.
    pub saturated: bool,
}

impl Choice {
    /// Searches for the best within the constraints, on these rows alone.
    pub fn search(
        data: &Dataset,
        rows: &[u32],
        settings: &SearchSettings,
        progress: &dyn Progress,
    ) -> Result<Self> {
        progress.stage("preparing", 1);
        let material = Material::new(data, rows, settings, None)?;
        let mut trials = Trials::start(&material, Wanted::Best, progress);
        trials.race(&material, progress);
        Ok(material.choose(&trials, usize::MAX))
    }

    pub fn algorithm(self) -> Algorithm {
        self.recipe.algorithm()
    }

    /// Trains a model of this kind and size on any rows.
    pub fn train(
        self,
        data: &Dataset,
        rows: &[u32],
        settings: &SearchSettings,
    ) -> Result<Ensemble> {
        Ok(Material::new(data, rows, settings, self.features)?.train(&[self]).remove(0))
    }
}

/// The best model for each of the limits that halve from the constraints' own, the smallest first.
pub(crate) fn best_of_each_size(
    data: &Dataset,
    rows: &[u32],
    settings: &SearchSettings,
    progress: &dyn Progress,
) -> Result<Vec<(usize, Algorithm, Ensemble)>> {
    let material = Material::new(data, rows, settings, None)?;
    let trials = Trials::start(&material, Wanted::BestOfEachSize, progress);
    let largest = material.budgets.last().map_or(0, |budget| budget.bytes);
    let halves = std::iter::successors(Some(largest), |bytes| Some(bytes / 2));
    let limits = halves.take_while(|&limit| material.sizes(limit) > 0);
    let mut choices: Vec<_> =
        limits.map(|limit| (limit, material.choose(&trials, limit))).collect();
    // A recipe grows through the sizes once, whichever limits it was chosen for.
    let recipes = Recipe::all(&material.data, settings);
    choices.sort_by_key(|(_, choice)| {
        (recipes.iter().position(|&it| it == choice.recipe), choice.bytes)
    });
    let by_recipe: Vec<_> = choices.chunk_by(|a, b| a.1.recipe == b.1.recipe).collect();
    progress.stage("training the best", by_recipe.len() as u64);
    let train = |choices: &[(usize, Choice)]| {
        let models = material.train(&Vec::from_iter(choices.iter().map(|&(_, choice)| choice)));
        progress.advance(1);
        let best =
            |(&(limit, choice), model): (&(usize, Choice), _)| (limit, choice.algorithm(), model);
        choices.iter().zip(models).map(best).collect::<Vec<_>>()
    };
    let mut best: Vec<_> = by_recipe.into_par_iter().with_max_len(1).flat_map_iter(train).collect();
    best.sort_by_key(|&(limit, ..)| limit);
    Ok(best)
}
