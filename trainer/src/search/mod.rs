//! Finds the most accurate model within a limit. It knows only candidates, their bytes and their
//! scores on rows held out from the training rows.

mod recipes;
mod ruler;

use rayon::prelude::*;

use self::recipes::Recipe;
pub(crate) use self::ruler::Ruler;
use crate::compile::{Precision, compile};
use crate::compiled::Compiled;
use crate::dataset::{Dataset, Fold};
use crate::ensemble::Ensemble;
use crate::error::{Result, bad_data};
use crate::learn::{Algorithm, LearnOptions, class_weights};
use crate::progress::Progress;
use crate::random::Random;
use crate::tree::Tree;

/// The most rows that the search learns from; larger tables are sampled.
const MOST_ROWS: usize = 60_000;
/// Sizes in a row, each 1.41 times the last, without a gain before a candidate is given up.
const PATIENCE: usize = 4;

/// A model that the search chose.
pub(crate) struct Found {
    pub ensemble: Ensemble,
    pub algorithm: Algorithm,
    /// Whether larger models were no better.
    pub saturated: bool,
}

/// What validation says of each recipe at each size.
pub(crate) struct Search<'a> {
    data: &'a Dataset,
    short: Dataset,
    rows: Vec<u32>,
    options: &'a LearnOptions,
    /// One for each size, rising to the limit.
    rulers: Vec<Ruler>,
    /// Each recipe's loss at each size; infinite where it has no model.
    losses: Vec<(Recipe, Vec<f64>)>,
}

/// The model that gives every row the same answer.
fn constant(data: &Dataset, rows: &[u32], options: &LearnOptions) -> Ensemble {
    let stump =
        LearnOptions { max_leaves: Some(1), balanced: options.balanced, ..LearnOptions::default() };
    let tree: Tree<_> = crate::learn::single::grow(data, rows, &stump).pruned(|_| true);
    Ensemble::averaged(&data.schema, vec![tree])
}

/// A low loss that the next sizes do not bear out was probably luck, so it is raised to their mean.
fn steadied(losses: &[f64]) -> Vec<f64> {
    let steady = |(size, &loss): (usize, &f64)| {
        let next = || losses[size..].iter().take(3).filter(|loss| loss.is_finite());
        loss.max(next().sum::<f64>() / next().count() as f64)
    };
    losses.iter().enumerate().map(steady).collect()
}

impl<'a> Search<'a> {
    pub fn run(
        data: &'a Dataset,
        rows: &[u32],
        options: &'a LearnOptions,
        ruler: Ruler,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let mut rows = rows.to_vec();
        if rows.len() > MOST_ROWS {
            Random::new(options.seed, 3).shuffle(&mut rows);
            rows.truncate(MOST_ROWS);
            rows.sort_unstable();
        }
        let (least, steps) = ruler.measure(&constant(data, &rows, options));
        if least > ruler.bytes {
            let names = Ruler { form: crate::Form::Stripped, ..ruler }
                .measure(&constant(data, &rows, options))
                .0;
            let advice =
                if names < least { format!(", or {names} with --strip") } else { String::new() };
            return Err(bad_data!(
                "no model fits in {} bytes: the least budget that would do is {least} bytes{advice}",
                ruler.bytes
            ));
        }
        if steps > ruler.steps {
            return Err(bad_data!(
                "no model takes so few steps: the least --max-steps that would do is {steps}"
            ));
        }
        // The limit, its halves, and between them steps of the square root of 2.
        let halves = std::iter::successors(Some(ruler.bytes), |bytes| Some(bytes / 2));
        let sizes = halves
            .flat_map(|bytes| [bytes, (bytes as f64 * std::f64::consts::FRAC_1_SQRT_2) as usize]);
        let sizes = sizes.take_while(|&bytes| bytes == ruler.bytes || bytes >= least + 4);
        let mut rulers: Vec<Ruler> = sizes.map(|bytes| Ruler { bytes, ..ruler }).collect();
        rulers.reverse();
        let mut search =
            Self { data, short: data.shortened(&rows), rows, options, rulers, losses: Vec::new() };

        if options.algorithm == Some(Algorithm::Boost) {
            crate::limits::SCORES.check(search.rows.len() * data.classes())?;
        }
        let folds = search.folds();
        let recipes = Recipe::all(data, options, &ruler);
        progress.stage("searching", (recipes.len() * folds.len()) as u64);
        let jobs: Vec<(Recipe, &Fold)> = recipes
            .iter()
            .flat_map(|&recipe| folds.iter().map(move |fold| (recipe, fold)))
            .collect();
        let trial = |&(recipe, fold): &(Recipe, &Fold)| {
            let losses = search.trial(recipe, fold);
            progress.advance(1);
            losses
        };
        let trials: Vec<Vec<f64>> = jobs.par_iter().with_max_len(1).map(trial).collect();
        let summed = |trials: &[Vec<f64>]| {
            steadied(&Vec::from_iter(
                (0..search.rulers.len()).map(|size| trials.iter().map(|losses| losses[size]).sum()),
            ))
        };
        search.losses = recipes.into_iter().zip(trials.chunks(folds.len()).map(summed)).collect();
        Ok(search)
    }

    /// As many fifths of the rows are tested on as it takes to tell candidates apart.
    fn folds(&self) -> Vec<Fold> {
        let mut folds = self.data.folds(&self.rows, 5, self.options.seed ^ 1);
        folds.truncate((14_000 / self.rows.len()).max(1));
        if folds.is_empty() {
            folds.push(Fold { train: self.rows.clone(), test: self.rows.clone() });
        }
        folds
    }

    /// The weight of the rows that a candidate gets wrong, or their squared error.
    fn loss(&self, ensemble: &Ensemble, rows: &[u32]) -> Result<f64> {
        let compiled = Compiled::from_bytes(compile(
            ensemble,
            Precision::Compact,
            self.rulers[0].probabilities,
        )?)?;
        let weights = class_weights(self.data, &self.rows, self.options.balanced);
        let loss =
            |(answer, &row): (infer::Prediction, &u32)| match (answer, self.data.target.class(row))
            {
                (infer::Prediction::Class(class), truth) => {
                    f64::from(weights[truth]) * f64::from(class != truth)
                }
                (infer::Prediction::Value(value), _) => {
                    (f64::from(value) - self.data.target.value(row))
                        * (f64::from(value) - self.data.target.value(row))
                }
            };
        Ok(compiled.on(self.data)?.predict_rows(rows).into_iter().zip(rows).map(loss).sum())
    }

    fn trial(&self, recipe: Recipe, fold: &Fold) -> Vec<f64> {
        let mut climber =
            recipe.start(self.data, &self.short, &fold.train, self.options, self.rulers[0].steps);
        let (mut losses, mut best) = (Vec::new(), (f64::INFINITY, 0));
        for (size, ruler) in self.rulers.iter().enumerate() {
            // Tiny models often tie, so patience runs out only once there is some room.
            if size > best.1 + PATIENCE
                && best.0.is_finite()
                && ruler.bytes > self.rulers[0].bytes + 1024
            {
                losses.push(losses[size - 1]);
                continue;
            }
            let loss = climber
                .climb(ruler)
                .and_then(|ensemble| self.loss(&ensemble, &fold.test).ok())
                .unwrap_or(f64::INFINITY);
            if loss < best.0 {
                best = (loss, size);
            }
            losses.push(loss);
        }
        losses
    }

    /// The smallest size, and its recipe, that is level with the best of the first `sizes`.
    fn choose(&self, sizes: usize) -> Option<(Recipe, usize)> {
        let best_at = |size: usize| {
            self.losses
                .iter()
                .map(|(recipe, losses)| (*recipe, size, losses[size]))
                .min_by(|a, b| a.2.total_cmp(&b.2))
        };
        let best = (0..sizes)
            .filter_map(best_at)
            .map(|candidate| candidate.2)
            .fold(f64::INFINITY, f64::min);
        let level = (0..sizes)
            .filter_map(best_at)
            .find(|candidate| candidate.2 <= best * 1.003 && best.is_finite());
        level.map(|(recipe, size, _)| (recipe, size))
    }

    /// For each limit in bytes, the best recipe within it, trained on all the rows.
    pub fn best_within(&self, limits: &[usize], progress: &dyn Progress) -> Vec<Found> {
        let sizes = |&limit: &usize| self.rulers.partition_point(|ruler| ruler.bytes <= limit);
        let choices: Vec<_> = limits.iter().map(|limit| self.choose(sizes(limit))).collect();
        progress.stage("training the best", self.losses.len() as u64);
        let retrain = |&(recipe, _): &(Recipe, Vec<f64>)| {
            let last = choices
                .iter()
                .flatten()
                .filter(|choice| choice.0 == recipe)
                .map(|choice| choice.1)
                .max();
            let models = last.map_or(Vec::new(), |last| {
                let mut climber = recipe.start(
                    self.data,
                    &self.short,
                    &self.rows,
                    self.options,
                    self.rulers[0].steps,
                );
                self.rulers[..=last].iter().map(|ruler| climber.climb(ruler)).collect()
            });
            progress.advance(1);
            (recipe, models)
        };
        let trained: Vec<(Recipe, Vec<Option<Ensemble>>)> =
            self.losses.par_iter().with_max_len(1).map(retrain).collect();
        let found = |(limit, choice): (&usize, Option<(Recipe, usize)>)| {
            let found = choice.and_then(|(recipe, size)| {
                let (_, models) = trained.iter().find(|trained| trained.0 == recipe)?;
                let ensemble = models[..=size].iter().flatten().next_back()?.clone();
                Some(Found {
                    ensemble,
                    algorithm: recipe.algorithm(),
                    saturated: size + 1 < sizes(limit),
                })
            });
            found.unwrap_or_else(|| Found {
                ensemble: constant(self.data, &self.rows, self.options),
                algorithm: Algorithm::Cart,
                saturated: false,
            })
        };
        limits.iter().zip(choices).map(found).collect()
    }

    /// The least size that was tried.
    pub fn least_size(&self) -> usize {
        self.rulers[0].bytes
    }
}
