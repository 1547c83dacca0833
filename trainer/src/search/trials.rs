//! Scores each recipe at each budget on held-out rows, until it is clear which is best.

use rayon::prelude::*;

use super::recipes::Recipe;
use super::{Budget, Material};
use crate::compile::{Compiled, Precision};
use crate::dataset::Fold;
use crate::model::Task;
use crate::model::ensemble::Ensemble;
use crate::support::progress::Progress;

/// Budgets in a row without a gain before a recipe is given up.
const PATIENCE: usize = 4;
/// Folds times rows: what every recipe is tried on, and the most that a close race gets.
const FIRST_WORK: usize = 14_000;
const MOST_WORK: usize = 50_000;
/// A loss whose standard error is below this share of it needs no further fold.
const STEADY: f64 = 0.04;
/// A recipe leaves the race when it is this many standard errors behind.
const CLEARLY_BEHIND: f64 = 2.0;

/// The loss of some rows: the weight of those that a model gets wrong, or their squared error.
#[derive(Clone, Copy, Default)]
struct Loss {
    sum: f64,
    /// The sum of the squares of each row's loss, which is about the variance of `sum`.
    squares: f64,
    rows: usize,
}

impl Loss {
    /// Where a recipe has no model.
    const INFINITE: Self = Self { sum: f64::INFINITY, squares: 0.0, rows: 0 };

    fn plus(self, other: Self) -> Self {
        Self {
            sum: self.sum + other.sum,
            squares: self.squares + other.squares,
            rows: self.rows + other.rows,
        }
    }
}

/// A recipe and a budget, with their loss.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub recipe: Recipe,
    /// The budget's place among them all.
    pub size: usize,
    loss: Loss,
}

impl Candidate {
    /// The highest mean loss that its held-out rows leave plausible.
    pub fn plausible_loss(&self, task: Task) -> f64 {
        // Even where no row was wrong, about three might have been.
        let unseen = if task == Task::Classify { 3.0 } else { 0.0 };
        let Loss { sum, squares, rows } = self.loss;
        (sum + CLEARLY_BEHIND * squares.sqrt() + unseen) / rows as f64
    }
}

/// A model's mean loss on the rows that it learned from.
pub(super) fn training_loss(material: &Material, model: &Ensemble) -> f64 {
    let loss = loss(material, model, &material.budgets[0], &material.rows);
    loss.map_or(f64::INFINITY, |loss| loss.sum / loss.rows as f64)
}

pub(super) struct Trials {
    /// Those that have not been tried yet, the next one last.
    folds: Vec<Fold>,
    /// Each recipe's loss at each budget, summed over the folds so far.
    losses: Vec<(Recipe, Vec<Loss>)>,
    /// The bytes of the largest model that has been scored.
    pub largest: usize,
}

/// A loss below those of the next larger budgets was probably luck, so it is raised to their mean.
fn smoothed(losses: &[Loss]) -> Loss {
    let next = || losses.iter().take(3).map(|loss| loss.sum).filter(|sum| sum.is_finite());
    Loss { sum: losses[0].sum.max(next().sum::<f64>() / next().count() as f64), ..losses[0] }
}

impl Trials {
    /// Tries every recipe on some of five folds: all of them on a small table, and one on a large one.
    pub fn start(material: &Material, progress: &dyn Progress) -> Self {
        let Material { data, rows, settings, budgets, .. } = material;
        let mut folds = data.folds(rows, 5, settings.seed ^ 1);
        if folds.is_empty() {
            folds.push(Fold { train: rows.clone(), test: rows.clone() });
        }
        let mut first = (FIRST_WORK / rows.len()).clamp(1, folds.len());
        while first < folds.len() && !data.tests_every_class(&folds[..first], rows) {
            first += 1;
        }
        folds.truncate(first.max(MOST_WORK / rows.len()));
        let later = folds.drain(first..).rev().collect();
        let no_loss = |recipe| (recipe, vec![Loss::default(); budgets.len()]);
        let losses = Recipe::all(data, settings).into_iter().map(no_loss).collect();
        let mut trials = Self { folds: later, losses, largest: 0 };
        trials.add(material, &folds, "searching", progress);
        trials
    }

    /// Gives the recipes that may yet be the best more folds, while few rows' luck could change the
    /// choice. The others are dropped, so only the largest budget may be asked for afterwards.
    pub fn race(&mut self, material: &Material, progress: &dyn Progress) {
        let sizes = material.budgets.len();
        while let Some((fold, best)) = self.folds.pop().zip(self.best(sizes)) {
            let error = best.loss.squares.sqrt();
            let is_close = |loss: Loss| loss.sum <= best.loss.sum + CLEARLY_BEHIND * error;
            self.losses
                .retain(|(_, losses)| (0..sizes).any(|size| is_close(smoothed(&losses[size..]))));
            let rivals = self.candidates(sizes).filter(|candidate| is_close(candidate.loss));
            if error <= STEADY * best.loss.sum || rivals.count() <= 2 {
                return;
            }
            self.add(material, &[fold], "deciding a close race", progress);
        }
    }

    fn add(&mut self, material: &Material, folds: &[Fold], stage: &str, progress: &dyn Progress) {
        let recipes = self.losses.iter().map(|(recipe, _)| *recipe);
        let jobs: Vec<_> =
            recipes.flat_map(|recipe| folds.iter().map(move |fold| (recipe, fold))).collect();
        progress.stage(stage, jobs.len() as u64);
        let run = |&(recipe, fold): &(Recipe, &Fold)| {
            let trial = trial(material, recipe, fold);
            progress.advance(1);
            trial
        };
        let trials: Vec<_> = jobs.par_iter().with_max_len(1).map(run).collect();
        for (job, (trial, largest)) in trials.into_iter().enumerate() {
            self.largest = self.largest.max(largest);
            let sums = &mut self.losses[job / folds.len()].1;
            sums.iter_mut().zip(trial).for_each(|(sum, loss)| *sum = sum.plus(loss));
        }
    }

    /// Those within the first `sizes` budgets, the smallest first.
    fn candidates(&self, sizes: usize) -> impl Iterator<Item = Candidate> {
        let at = move |size: usize| {
            self.losses.iter().map(move |(recipe, losses)| Candidate {
                recipe: *recipe,
                size,
                loss: smoothed(&losses[size..]),
            })
        };
        (0..sizes).flat_map(at).filter(|candidate| candidate.loss.sum.is_finite())
    }

    fn best(&self, sizes: usize) -> Option<Candidate> {
        self.candidates(sizes).min_by(|a, b| a.loss.sum.total_cmp(&b.loss.sum))
    }

    /// Among the first `sizes` budgets, the smallest whose loss is within 0.3% of the least, with
    /// its best recipe.
    pub fn choose(&self, sizes: usize) -> Option<Candidate> {
        let least = self.best(sizes)?.loss.sum;
        let smallest =
            self.candidates(sizes).find(|candidate| candidate.loss.sum <= least * 1.003)?;
        self.best(smallest.size + 1)
    }
}

/// One recipe's loss at each budget, on one fold, and the bytes of its last model.
fn trial(material: &Material, recipe: Recipe, fold: &Fold) -> (Vec<Loss>, usize) {
    let budgets = &material.budgets;
    let mut grower = material.start(recipe, &fold.train);
    let mut losses = Vec::new();
    let mut least_loss = f64::INFINITY;
    let mut best_size = 0;
    let mut last = None;
    for (size, budget) in budgets.iter().enumerate() {
        // Tiny models often tie, so patience runs out only once there is some room.
        let has_room = budget.bytes > budgets[0].bytes + 1024;
        if size > best_size + PATIENCE && least_loss.is_finite() && has_room {
            losses.push(losses[size - 1]);
            continue;
        }
        let model = grower.grow_to(budget);
        let loss = model.as_ref().and_then(|model| loss(material, model, budget, &fold.test));
        last = model.or(last);
        let loss = loss.unwrap_or(Loss::INFINITE);
        if loss.sum < least_loss {
            least_loss = loss.sum;
            best_size = size;
        }
        losses.push(loss);
    }
    (losses, last.map_or(0, |model| budgets[0].cost(&model).bytes))
}

fn loss(material: &Material, model: &Ensemble, budget: &Budget, rows: &[u32]) -> Option<Loss> {
    let data = &*material.data;
    let compiled = Compiled::of(model, Precision::Compact, budget.probabilities).ok()?;
    let weights = material.settings.class_weight.of_classes(data, &material.rows);
    let of_row = |(answer, &row): (infer::Prediction, &u32)| {
        let truth = data.target.class(row);
        let loss = match answer {
            infer::Prediction::Class(class) => {
                f64::from(weights[truth]) * f64::from(class != truth)
            }
            infer::Prediction::Value(value) => (f64::from(value) - data.target.value(row)).powi(2),
        };
        Loss { sum: loss, squares: loss * loss, rows: 1 }
    };
    let answers = compiled.on(data).ok()?.predict_rows(rows);
    Some(answers.into_iter().zip(rows).map(of_row).fold(Loss::default(), Loss::plus))
}
