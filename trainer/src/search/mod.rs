//! Finds the most accurate model within a budget. It knows only candidates, their bytes and their
//! loss on rows held out from the training rows.

mod budget;
mod growers;
mod recipes;

use rayon::prelude::*;

pub(crate) use self::budget::{Budget, Constraints};
use self::growers::Grower;
use self::recipes::Recipe;
use crate::compile::{Compiled, Form, Precision};
use crate::dataset::{Dataset, Fold};
use crate::learn::exact::Growth;
use crate::learn::grow::Stopping;
use crate::learn::{Algorithm, ClassWeight, Criterion, single};
use crate::model::ensemble::Ensemble;
use crate::support::error::{Result, error};
use crate::support::limits;
use crate::support::message::message;
use crate::support::progress::Progress;
use crate::support::random::Random;

/// The most rows that the search learns from; larger tables are sampled.
const MOST_ROWS: usize = 60_000;
/// Budgets in a row without a gain before a recipe is given up.
const PATIENCE: usize = 4;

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
    pub seed: u64,
}

/// A model that the search chose.
pub(crate) struct Chosen {
    pub ensemble: Ensemble,
    pub algorithm: Algorithm,
    /// Whether larger models were no better.
    pub saturated: bool,
}

/// The validation loss of each recipe at each budget.
pub(crate) struct Search<'a> {
    data: &'a Dataset,
    /// The same with short floats, for the learners whose thresholds are floats.
    short: Dataset,
    rows: Vec<u32>,
    settings: &'a SearchSettings,
    /// Ascending, up to the user's.
    budgets: Vec<Budget>,
    /// Each recipe's loss at each budget; infinite where it has no model.
    losses: Vec<(Recipe, Vec<f64>)>,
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
    let cost = limit.cost(constant);
    let least = cost.bytes;
    if least > limit.bytes {
        let stripped = Budget { form: Form::Stripped, ..limit }.cost(constant).bytes;
        let advice = (stripped < least).then(|| message!(", or {stripped} with "[Strip]));
        let bytes = limit.bytes;
        return Err(error!(
            BudgetTooSmall { least },
            "no model fits in {bytes} bytes: the least budget that would do is {least} bytes"(
                advice
            )
        ));
    }
    if cost.steps > limit.steps {
        return Err(error!(Data,
            "no model takes so few steps: the least " [MaxSteps] " that would do is " (cost.steps.to_string())
        ));
    }
    let halves = std::iter::successors(Some(limit.bytes), |bytes| Some(bytes / 2));
    let sizes =
        halves.flat_map(|bytes| [bytes, (bytes as f64 * std::f64::consts::FRAC_1_SQRT_2) as usize]);
    let sizes = sizes.take_while(|&bytes| bytes == limit.bytes || bytes >= least + 4);
    let mut budgets: Vec<Budget> = sizes.map(|bytes| Budget { bytes, ..limit }).collect();
    budgets.reverse();
    Ok(budgets)
}

/// A loss below those of the next larger budgets was probably luck, so it is raised to their mean.
fn smoothed(losses: &[f64]) -> Vec<f64> {
    let smooth = |(size, &loss): (usize, &f64)| {
        let next = || losses[size..].iter().take(3).filter(|loss| loss.is_finite());
        loss.max(next().sum::<f64>() / next().count() as f64)
    };
    losses.iter().enumerate().map(smooth).collect()
}

impl<'a> Search<'a> {
    pub fn run(
        data: &'a Dataset,
        rows: &[u32],
        settings: &'a SearchSettings,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let rows = sample(rows, settings.seed);
        let constant = constant(data, &rows, settings.class_weight);
        let budgets = budgets_up_to(settings.constraints.budget(), &constant)?;
        if settings.algorithm == Some(Algorithm::Boost) {
            limits::SCORES.check(rows.len() * data.classes())?;
        }
        let short = data.with_short_floats(&rows);
        let mut search = Self { data, short, rows, settings, budgets, losses: Vec::new() };
        search.losses = search.validate(progress);
        Ok(search)
    }

    /// Each recipe's loss at each budget, summed over the folds.
    fn validate(&self, progress: &dyn Progress) -> Vec<(Recipe, Vec<f64>)> {
        let folds = self.folds();
        let recipes = Recipe::all(self.data, self.settings);
        let jobs: Vec<(Recipe, &Fold)> = recipes
            .iter()
            .flat_map(|&recipe| folds.iter().map(move |fold| (recipe, fold)))
            .collect();
        progress.stage("searching", jobs.len() as u64);
        let trial = |&(recipe, fold): &(Recipe, &Fold)| {
            let losses = self.trial(recipe, fold);
            progress.advance(1);
            losses
        };
        let trials: Vec<Vec<f64>> = jobs.par_iter().with_max_len(1).map(trial).collect();
        let summed = |trials: &[Vec<f64>]| {
            let sum = |size: usize| trials.iter().map(|losses| losses[size]).sum();
            smoothed(&(0..self.budgets.len()).map(sum).collect::<Vec<f64>>())
        };
        recipes.into_iter().zip(trials.chunks(folds.len()).map(summed)).collect()
    }

    /// Some of five folds: all of them on a small table, and one on a large one.
    fn folds(&self) -> Vec<Fold> {
        let mut folds = self.data.folds(&self.rows, 5, self.settings.seed ^ 1);
        folds.truncate((14_000 / self.rows.len()).max(1));
        if folds.is_empty() {
            folds.push(Fold { train: self.rows.clone(), test: self.rows.clone() });
        }
        folds
    }

    /// The weight of the rows that a candidate gets wrong, or their squared error.
    fn loss(&self, ensemble: &Ensemble, rows: &[u32]) -> Result<f64> {
        let compiled = Compiled::of(ensemble, Precision::Compact, self.budgets[0].probabilities)?;
        let weights = self.settings.class_weight.of_classes(self.data, &self.rows);
        let target = &self.data.target;
        let loss = |(answer, &row): (infer::Prediction, &u32)| match answer {
            infer::Prediction::Class(class) => {
                f64::from(weights[target.class(row)]) * f64::from(class != target.class(row))
            }
            infer::Prediction::Value(value) => {
                let error = f64::from(value) - target.value(row);
                error * error
            }
        };
        Ok(compiled.on(self.data)?.predict_rows(rows).into_iter().zip(rows).map(loss).sum())
    }

    fn start<'s>(&'s self, recipe: Recipe, rows: &'s [u32]) -> Box<dyn Grower + 's> {
        recipe.start(self.data, &self.short, rows, self.settings)
    }

    /// One recipe's loss at each budget, on one fold.
    fn trial(&self, recipe: Recipe, fold: &Fold) -> Vec<f64> {
        let mut grower = self.start(recipe, &fold.train);
        let mut losses = Vec::new();
        let mut least_loss = f64::INFINITY;
        let mut best_size = 0;
        for (size, budget) in self.budgets.iter().enumerate() {
            // Tiny models often tie, so patience runs out only once there is some room.
            let has_room = budget.bytes > self.budgets[0].bytes + 1024;
            if size > best_size + PATIENCE && least_loss.is_finite() && has_room {
                losses.push(losses[size - 1]);
                continue;
            }
            let model = grower.grow_to(budget);
            let loss =
                model.and_then(|model| self.loss(&model, &fold.test).ok()).unwrap_or(f64::INFINITY);
            if loss < least_loss {
                least_loss = loss;
                best_size = size;
            }
            losses.push(loss);
        }
        losses
    }

    /// Among the first `sizes` budgets, the smallest whose loss is within 0.3% of the least, and
    /// its best recipe.
    fn choose(&self, sizes: usize) -> Option<(Recipe, usize)> {
        let best_at = |size: usize| {
            let candidates =
                self.losses.iter().map(|(recipe, losses)| (*recipe, size, losses[size]));
            candidates.min_by(|a, b| a.2.total_cmp(&b.2))
        };
        let candidates = || (0..sizes).filter_map(best_at);
        let least = candidates().map(|(_, _, loss)| loss).fold(f64::INFINITY, f64::min);
        let chosen = candidates().find(|&(_, _, loss)| loss <= least * 1.003 && least.is_finite());
        chosen.map(|(recipe, size, _)| (recipe, size))
    }

    /// For each limit in bytes, the best recipe within it, trained on all the rows.
    pub fn best_within(&self, limits: &[usize], progress: &dyn Progress) -> Vec<Chosen> {
        let sizes = |&limit: &usize| self.budgets.partition_point(|budget| budget.bytes <= limit);
        let choices: Vec<_> = limits.iter().map(|limit| self.choose(sizes(limit))).collect();
        progress.stage("training the best", self.losses.len() as u64);
        let retrain = |&(recipe, _): &(Recipe, Vec<f64>)| {
            let own_choices = choices.iter().flatten().filter(|choice| choice.0 == recipe);
            let models = own_choices.map(|choice| choice.1).max().map_or(Vec::new(), |largest| {
                let mut grower = self.start(recipe, &self.rows);
                self.budgets[..=largest].iter().map(|budget| grower.grow_to(budget)).collect()
            });
            progress.advance(1);
            (recipe, models)
        };
        let trained: Vec<(Recipe, Vec<Option<Ensemble>>)> =
            self.losses.par_iter().with_max_len(1).map(retrain).collect();
        let chosen = |limit: &usize, (recipe, size): (Recipe, usize)| {
            let (_, models) = trained.iter().find(|trained| trained.0 == recipe)?;
            Some(Chosen {
                ensemble: models[..=size].iter().flatten().next_back()?.clone(),
                algorithm: recipe.algorithm(),
                saturated: size + 1 < sizes(limit),
            })
        };
        let fallback = || Chosen {
            ensemble: constant(self.data, &self.rows, self.settings.class_weight),
            algorithm: Algorithm::Cart,
            saturated: false,
        };
        let best = limits.iter().zip(choices).map(|(limit, choice)| chosen(limit, choice?));
        best.map(|chosen| chosen.unwrap_or_else(fallback)).collect()
    }

    /// The least budget that was tried, in bytes.
    pub fn least_size(&self) -> usize {
        self.budgets[0].bytes
    }
}
