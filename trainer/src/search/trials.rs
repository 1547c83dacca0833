//! Scores each recipe at each budget on held-out rows, until it is clear which is best.

use rayon::prelude::*;

use super::growers::Grower;
use super::recipes::Recipe;
use super::{Breadth, Budget, Material, SearchSettings};
use crate::compile::{Compiled, Precision};
use crate::dataset::{Dataset, Fold};
use crate::model::Task;
use crate::model::ensemble::Ensemble;
use crate::support::progress::Progress;

/// Budgets in a row without a gain before a recipe is given up.
const PATIENCE: usize = 4;
/// Folds times rows: what every recipe is tried on, and the most that a close race gets.
const FIRST_WORK: usize = 14_000;
const MOST_WORK: usize = 50_000;
/// Both, in a quick search.
const QUICK_WORK: usize = 1_500;
/// At an operating point, every recipe is also tried on about so many rows of its class.
const FIRST_POSITIVES: usize = 200;
/// A loss whose standard error is below this share of it needs no further fold.
const STEADY: f64 = 0.04;
/// A share of the rows.
const EVENT_LEAD: f64 = 0.03;
/// A recipe leaves the race when it is this many standard errors behind.
const CLEARLY_BEHIND: f64 = 2.0;

/// What the trials are to find.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Best,
    /// The best within each of the limits that halve from the largest.
    BestOfEachSize,
}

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
    wanted: Wanted,
    /// Those that have not been tried yet, the next one last.
    folds: Vec<Fold>,
    /// Each recipe's loss at each budget, summed over the folds so far.
    losses: Vec<(Recipe, Vec<Loss>)>,
    /// The bytes of the largest model that has been scored.
    pub largest: usize,
    /// Whether the rows are windows. Those of a few subjects make a noisy test, and on them more stumps
    /// seldom do harm, so fewer must be better by a standard error.
    favours_more_stumps: bool,
    /// Whether the rows are copies of a few events. Many models then get them all right, and the one with the
    /// most stumps carries over best, so any other must be better by [`EVENT_LEAD`].
    is_of_events: bool,
}

/// A loss below those of the next larger budgets was probably luck, so it is raised to their mean.
fn smoothed(losses: &[Loss]) -> Loss {
    let next = || losses.iter().take(3).map(|loss| loss.sum).filter(|sum| sum.is_finite());
    Loss { sum: losses[0].sum.max(next().sum::<f64>() / next().count() as f64), ..losses[0] }
}

impl Trials {
    /// Tries every recipe on some of five folds: all of them on a small table, and one on a large one.
    pub fn start(material: &Material, wanted: Wanted, progress: &dyn Progress) -> Self {
        let Material { data, rows, settings, budgets, .. } = material;
        let mut folds = data.folds(rows, 5, settings.seed ^ 1);
        if folds.is_empty() {
            folds.push(Fold { train: rows.clone(), test: rows.clone() });
        }
        let is_of_events = data.occurrences.is_some() && wanted == Wanted::Best;
        let [first_work, most_work] = match settings.breadth {
            Breadth::Full => [FIRST_WORK, MOST_WORK],
            Breadth::Quick => [QUICK_WORK; 2],
            Breadth::Sketch => [0; 2],
        };
        let mut first =
            if is_of_events { 1 } else { (first_work / rows.len()).clamp(1, folds.len()) };
        if let Some(point) = settings.point {
            let positives = data.class_rows(rows)[point.class].max(1);
            first = (FIRST_POSITIVES * folds.len()).div_ceil(positives).clamp(first, folds.len());
        }
        while first < folds.len() && !data.tests_every_class(&folds[..first], rows) {
            first += 1;
        }
        folds.truncate(first.max(most_work / rows.len()));
        let later = folds.drain(first..).rev().collect();
        let no_loss = |recipe| (recipe, vec![Loss::default(); budgets.len()]);
        let losses = Recipe::all(data, settings).into_iter().map(no_loss).collect();
        let favours_more_stumps = data.schema.window.is_some() && wanted == Wanted::Best;
        let mut trials =
            Self { wanted, folds: later, losses, largest: 0, favours_more_stumps, is_of_events };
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
        let wanted = self.wanted;
        progress.stage(stage, (self.losses.len() * folds.len()) as u64);
        // Sloped leaves go first, since they reach the largest size at once. Their least loss on each
        // fold then tells when another recipe cannot catch up.
        let mut rivals = vec![Loss::INFINITE; folds.len()];
        for starts_anew in [true, false] {
            let places =
                (0..self.losses.len()).filter(|&it| self.losses[it].0.starts_anew() == starts_anew);
            let jobs: Vec<_> =
                places.flat_map(|place| (0..folds.len()).map(move |fold| (place, fold))).collect();
            let run = |&(place, fold): &(usize, usize)| {
                let trial = Trial { material, recipe: self.losses[place].0, fold: &folds[fold] };
                let outcome = if starts_anew {
                    trial.at_some_sizes(wanted)
                } else {
                    trial.at_every_size(rivals[fold])
                };
                progress.advance(1);
                outcome
            };
            let outcomes: Vec<_> = jobs.par_iter().with_max_len(1).map(run).collect();
            for ((place, fold), (losses, largest)) in jobs.into_iter().zip(outcomes) {
                self.largest = self.largest.max(largest);
                for (sum, loss) in self.losses[place].1.iter_mut().zip(losses) {
                    *sum = sum.plus(loss);
                    if wanted == Wanted::Best && loss.sum < rivals[fold].sum {
                        rivals[fold] = loss;
                    }
                }
            }
        }
    }

    /// Those within the first `sizes` budgets, the smallest first.
    fn candidates(&self, sizes: usize) -> impl Iterator<Item = Candidate> {
        let at = move |size: usize| {
            self.losses.iter().map(move |&(recipe, ref losses)| {
                let mut loss = smoothed(&losses[size..]);
                if self.favours_more_stumps && recipe.starts_anew() && size + 1 < sizes {
                    loss.sum += loss.squares.sqrt();
                }
                if self.is_of_events && !(recipe.starts_anew() && size + 1 == sizes) {
                    loss.sum += EVENT_LEAD * loss.rows as f64;
                }
                Candidate { recipe, size, loss }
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

/// One recipe on one fold. Its methods give the loss at each budget, and the bytes of the last model.
struct Trial<'a> {
    material: &'a Material<'a>,
    recipe: Recipe,
    fold: &'a Fold,
}

impl Trial<'_> {
    /// Scores the grower's model for a budget, and keeps it as the `last` one.
    fn score(&self, grower: &mut dyn Grower, budget: &Budget, last: &mut Option<Ensemble>) -> Loss {
        let Some(model) = grower.grow_to(budget) else { return Loss::INFINITE };
        loss(self.material, last.insert(model), budget, &self.fold.test).unwrap_or(Loss::INFINITE)
    }

    fn bytes(&self, model: Option<Ensemble>) -> usize {
        model.map_or(0, |model| self.material.budgets[0].cost(&model).bytes)
    }

    /// For a recipe that starts anew: the largest budget, and but for events, each half or each quarter of the last.
    fn at_some_sizes(&self, wanted: Wanted) -> (Vec<Loss>, usize) {
        let budgets = &self.material.budgets;
        let stride = match wanted {
            Wanted::Best if self.material.data.occurrences.is_some() => budgets.len(),
            Wanted::Best => 4,
            Wanted::BestOfEachSize => 2,
        };
        let mut grower = self.material.start(
            self.recipe,
            &self.fold.train,
            self.material.settings.breadth.trial_effort(),
        );
        let mut losses = vec![Loss::INFINITE; budgets.len()];
        let mut best_size = 0;
        let mut last = None;
        for size in ((budgets.len() - 1) % stride..budgets.len()).step_by(stride) {
            losses[size] = self.score(&mut *grower, &budgets[size], &mut last);
            if losses[size].sum < losses[best_size].sum {
                best_size = size;
            }
            if size >= best_size + 2 * PATIENCE && losses[best_size].sum.is_finite() {
                // Later sizes get this loss too, so that the other folds still count for them.
                let loss = losses[size];
                losses[size..].iter_mut().step_by(stride).for_each(|later| *later = loss);
                break;
            }
        }
        (losses, self.bytes(last))
    }

    /// It stops once it has ceased to gain, or cannot catch up with the `rival`.
    fn at_every_size(&self, rival: Loss) -> (Vec<Loss>, usize) {
        let budgets = &self.material.budgets;
        let mut grower = self.material.start(
            self.recipe,
            &self.fold.train,
            self.material.settings.breadth.trial_effort(),
        );
        let mut losses: Vec<Loss> = Vec::new();
        let mut best_size = 0;
        let mut last = None;
        for (size, budget) in budgets.iter().enumerate() {
            let loss = self.score(&mut *grower, budget, &mut last);
            losses.push(loss);
            if loss.sum < losses[best_size].sum {
                best_size = size;
            }
            // Tiny models often tie, so patience runs out only once there is some room.
            let has_room =
                budgets.get(size + 1).is_some_and(|it| it.bytes > budgets[0].bytes + 1024);
            let has_stalled = size >= best_size + PATIENCE && losses[best_size].sum.is_finite();
            if has_room && has_stalled || is_hopeless(&losses, budgets.len(), rival) {
                losses.resize(budgets.len(), loss);
                break;
            }
        }
        (losses, self.bytes(last))
    }
}

/// Whether a recipe would stay clearly behind its `rival` at the last of so many `sizes`, even if its
/// loss fell half as fast again as it has lately.
fn is_hopeless(losses: &[Loss], sizes: usize, rival: Loss) -> bool {
    let &[.., earlier, _, _, _, latest] = losses else { return false };
    let left = sizes - losses.len();
    let fall = (latest.sum / earlier.sum).min(0.9);
    let hoped_for = latest.sum * libm::pow(fall, 1.5 * left as f64 / 4.0);
    left <= 4
        && latest.sum.is_finite()
        && hoped_for > rival.sum + CLEARLY_BEHIND * rival.squares.sqrt()
}

fn loss(material: &Material, model: &Ensemble, budget: &Budget, rows: &[u32]) -> Option<Loss> {
    let Material { data, settings, .. } = material;
    let losses = row_losses(model, budget, data, settings, [&material.rows, rows])?.into_iter();
    Some(
        losses
            .map(|sum| Loss { sum, squares: sum * sum, rows: 1 })
            .fold(Loss::default(), Loss::plus),
    )
}

/// For each of the `tested` rows: its weight among `all` times the compiled model's mistake or
/// squared error, or its loss at the operating point.
pub(super) fn row_losses(
    model: &Ensemble,
    budget: &Budget,
    data: &Dataset,
    settings: &SearchSettings,
    [all, tested]: [&[u32]; 2],
) -> Option<Vec<f64>> {
    let probabilities = budget.probabilities || settings.point.is_some();
    let model = Compiled::of(model, Precision::Compact, probabilities).ok()?;
    let runner = model.on(data).ok()?;
    if let Some(point) = settings.point {
        return Some(point.losses(&runner, tested));
    }
    let weights = settings.class_weight.of_rows(data, all);
    let of_row = |(answer, &row): (infer::Prediction, &u32)| {
        f64::from(weights.of(row))
            * match answer {
                infer::Prediction::Class(class) => f64::from(class != data.target.class(row)),
                infer::Prediction::Value(value) => {
                    (f64::from(value) - data.target.value(row)).powi(2)
                }
            }
    };
    Some(runner.predict_rows(tested).into_iter().zip(tested).map(of_row).collect())
}
