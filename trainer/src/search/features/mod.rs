//! Chooses a window's features. One costs far more flash, RAM and instructions than a split does, and
//! the learners count only splits.
//!
//! `ranking` puts each set's features in order of what they gain for their `cost`. A quick model then
//! tries the first few, or the first many, on groups that the ranking has not seen.

mod cost;
mod ranking;

use std::borrow::Cow;

use rayon::prelude::*;

use self::cost::Costs;
use self::ranking::Ranker;
use super::recipes::Recipe;
use super::trials::row_losses;
use super::{SearchSettings, constant};
use crate::compile::{Compiled, Precision};
use crate::dataset::{Dataset, Fold};
use crate::evaluate::Outcome;
use crate::learn::Algorithm;
use crate::learn::sloped::Effort;
use crate::model::FeatureSet;
use crate::model::ensemble::Ensemble;
use crate::model::stream::MOST_RUNNING;

/// The sets that are tried unless the user names one, the cheapest first.
const SETS: [FeatureSet; 3] = [FeatureSet::Sums, FeatureSet::Shape, FeatureSet::Spectral];
/// The folds that sets are tried on.
const FOLDS: usize = 3;
/// For each [`Goal`], the most that cheaper features may lose, as a share of a constant model's loss.
const THRIFT_SLACK: f64 = 0.04;
const ACCURACY_SLACK: f64 = 0.002;

/// How hard to look.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Goal {
    /// For a learner with settings of its own: the cheapest features that are not clearly worse.
    Thrift,
    /// For a search within limits: the best features, unless cheaper ones are all but as good.
    Accuracy,
}

impl Goal {
    /// The most windows that features are ranked on, and that a quick model learns from.
    fn windows(self) -> [usize; 2] {
        match self {
            Self::Thrift => [1_500, 3_000],
            Self::Accuracy => [ranking::MOST_ROWS, 8_000],
        }
    }

    /// The counts of features to try, in ascending order.
    fn counts(self, settings: &SearchSettings) -> &'static [usize] {
        match self {
            Self::Thrift if settings.algorithm == Some(Algorithm::Cart) => &[3, 6, 16, 48],
            Self::Thrift => &[6, 16, 48],
            Self::Accuracy if settings.constraints.limits.any() => &[1, 2, 4, 8, 16, 32, 64, 128],
            Self::Accuracy => &[4, 12, 40, 128],
        }
    }
}

/// A set of features, and how many of its best a model gets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FeatureChoice {
    set: FeatureSet,
    count: usize,
}

/// Tries features on some of a data set's windows.
pub(crate) struct Selection<'a, 'b> {
    pub data: &'a Dataset,
    pub rows: &'b [u32],
    pub settings: &'b SearchSettings,
    pub goal: Goal,
}

/// A choice, with what it costs, and its loss on each tested window.
struct Candidate {
    choice: FeatureChoice,
    cost: f64,
    losses: Vec<f64>,
}

impl Candidate {
    fn loss(&self) -> f64 {
        self.losses.iter().sum()
    }
}

/// The most features that a model gets of one set. Basic ones share no passes over the samples.
fn most_of(set: FeatureSet) -> usize {
    match set {
        FeatureSet::Sums => MOST_RUNNING,
        FeatureSet::Basic => 48,
        FeatureSet::Shape | FeatureSet::Spectral => usize::MAX,
    }
}

/// At most about so many of the rows. A rare class keeps more than its share.
fn thinned(data: &Dataset, rows: &[u32], most: usize) -> Vec<u32> {
    let counts = data.class_rows(rows);
    let even = (most / (4 * counts.len())).max(1);
    let step = |count: usize| (4 * rows.len()).div_ceil(3 * most).min(count.div_ceil(even));
    let mut seen = vec![0usize; counts.len()];
    let is_kept = |&row: &u32| {
        let class = data.target.class(row);
        seen[class] += 1;
        rows.len() <= most || (seen[class] - 1).is_multiple_of(step(counts[class]))
    };
    rows.iter().copied().filter(is_kept).collect()
}

impl<'a> Selection<'a, '_> {
    fn given_set(&self) -> Option<FeatureSet> {
        self.data.source.as_ref()?.log.given.feature_set
    }

    /// The sets that the data has features of.
    fn sets(&self) -> Vec<FeatureSet> {
        let features = self.data.schema.window.as_ref().map_or(&[][..], |it| &it.features);
        let has_features = |set: &FeatureSet| features.iter().any(|it| set.contains(it));
        let sets = self.given_set().map_or(SETS.to_vec(), |set| vec![set]);
        sets.into_iter().filter(has_features).collect()
    }

    fn ranker(&self, rows: &[u32]) -> Ranker<'a> {
        Ranker::new(self.data, &thinned(self.data, rows, self.goal.windows()[0]))
    }

    fn folds(&self) -> Vec<Fold> {
        self.data.folds(self.rows, FOLDS, self.settings.seed ^ 2)
    }

    /// The data with just these features.
    fn with(&self, features: &[usize]) -> Dataset {
        let mut features = features.to_vec();
        features.sort_unstable();
        self.data.with_features(&features)
    }

    /// Quick models of these features, learned from some rows.
    fn probes(&self, data: &Dataset, rows: &[u32]) -> Vec<Ensemble> {
        let rows = thinned(data, rows, self.goal.windows()[1]);
        let budget = self.settings.constraints.budget();
        // An unpruned tree learns noise, the more so the more features it has.
        let min_leaf = self.settings.min_leaf.or(Some(1 + rows.len() / 400));
        let settings = SearchSettings { min_leaf, ..*self.settings };
        let learn = |recipe: Recipe| {
            recipe.start(data, data, &rows, &settings, Effort::Probe).grow_to(&budget)
        };
        Recipe::probes(data, self.settings).into_iter().filter_map(learn).collect()
    }

    /// Each choice's cost, and its best quick model's losses on one fold.
    fn candidates(&self, choices: &[FeatureChoice], fold: &Fold) -> Vec<Candidate> {
        let ranker = self.ranker(&fold.train);
        let costs = Costs::new(self.data, self.settings);
        let budget = self.settings.constraints.budget();
        let of_set = |choices: &[FeatureChoice]| {
            let order = ranker.order(choices[choices.len() - 1], &costs);
            let counts = choices.iter().map(|choice| choice.count.min(order.len()));
            let mut counts = Vec::from_iter(counts);
            counts.dedup();
            let of_count = |&count: &usize| {
                let data = self.with(&order[..count]);
                let probes = self.probes(&data, &fold.train);
                let rows = [self.rows, &fold.test];
                let losses = probes
                    .iter()
                    .filter_map(|it| row_losses(it, &budget, &data, self.settings, rows));
                losses.min_by(|a, b| a.iter().sum::<f64>().total_cmp(&b.iter().sum()))
            };
            let losses: Vec<_> = counts.par_iter().map(of_count).collect();
            let candidate = |(place, &choice): (usize, &FeatureChoice)| {
                let place = place.min(counts.len() - 1);
                let losses = losses[place].clone().unwrap_or(vec![f64::INFINITY; fold.test.len()]);
                let cost = costs.of(&order[..counts[place]]).unwrap_or(f64::INFINITY);
                Candidate { choice, cost, losses }
            };
            Vec::from_iter(choices.iter().enumerate().map(candidate))
        };
        choices.par_chunk_by(|a, b| a.set == b.set).flat_map_iter(of_set).collect()
    }

    /// `None` if the rows are no windows, or if the user has named a set and set no limit.
    pub fn choose(&self) -> Option<FeatureChoice> {
        if self.goal == Goal::Thrift && self.given_set().is_some() {
            return None;
        }
        let of_set = |set: FeatureSet| {
            let most = most_of(set);
            let counts =
                self.goal.counts(self.settings).iter().filter(move |&&count| count <= most);
            counts.map(move |&count| FeatureChoice { set, count })
        };
        let choices = Vec::from_iter(self.sets().into_iter().flat_map(of_set));
        let has_limits = self.settings.constraints.limits.any();
        if self.goal == Goal::Accuracy && self.data.occurrences.is_some() && !has_limits {
            // Held-out copies of a few events cannot show what fewer features would lose.
            return choices.last().copied();
        }
        let mut folds = (!choices.is_empty()).then(|| self.folds())?;
        if folds.is_empty() {
            folds.push(Fold { train: self.rows.to_vec(), test: self.rows.to_vec() });
        }
        let of_folds: Vec<_> =
            folds.par_iter().map(|fold| self.candidates(&choices, fold)).collect();
        let candidates = of_folds.into_iter().reduce(|mut all, more| {
            for (candidate, other) in all.iter_mut().zip(more) {
                candidate.cost += other.cost;
                candidate.losses.extend(other.losses);
            }
            all
        })?;
        let tested = Vec::from_iter(folds.into_iter().flat_map(|fold| fold.test));
        Some(self.cheapest_good_enough(&candidates, &tested).unwrap_or(choices[0]))
    }

    fn cheapest_good_enough(
        &self,
        candidates: &[Candidate],
        tested: &[u32],
    ) -> Option<FeatureChoice> {
        let guess = constant(self.data, self.rows, self.settings.class_weight);
        let budget = self.settings.constraints.budget();
        let by_guessing: f64 =
            row_losses(&guess, &budget, self.data, self.settings, [self.rows, tested])?
                .iter()
                .sum();
        let groups = self.data.clusters(tested);
        // The standard error of the difference between two losses.
        let error = |one: &Candidate, other: &Candidate| {
            let differences = one.losses.iter().zip(&other.losses).map(|(a, b)| a - b);
            standard_error_of_sum(groups.iter().copied().zip(differences))
        };
        let mut good = Vec::from_iter(candidates.iter().filter(|it| it.loss().is_finite()));
        let richest = *good.last()?;
        good.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        match self.goal {
            Goal::Thrift => {
                let best = *good.iter().min_by(|a, b| a.loss().total_cmp(&b.loss()))?;
                let most = THRIFT_SLACK * by_guessing;
                good.retain(|it| it.loss() - best.loss() <= most.min(2.0 * error(it, best)));
            }
            Goal::Accuracy => {
                // A few subjects make a noisy test, and more features usually carry over better. So the
                // richest list is the one to beat, by two standard errors.
                let bound = |it: &Candidate| it.loss() + 2.0 * error(it, richest);
                let least = good.iter().map(|it| bound(it)).fold(f64::INFINITY, f64::min);
                good.retain(|it| bound(it) <= least + ACCURACY_SLACK * by_guessing);
                if self.data.occurrences.is_some() {
                    good.reverse();
                }
            }
        }
        good.first().map(|candidate| candidate.choice)
    }

    /// The data with just the features of a choice, ranked on all the rows.
    pub fn apply(&self, choice: Option<FeatureChoice>) -> Cow<'a, Dataset> {
        let Some(choice) = choice else { return Cow::Borrowed(self.data) };
        let costs = Costs::new(self.data, self.settings);
        let mut order = self.ranker(self.rows).order(choice, &costs);
        // These may be dearer than the folds' features were, and leave no room for a model.
        let is_limited = self.settings.constraints.limits.any();
        let asks = |model: &Ensemble| {
            model.sloped.is_some() || model.trees.iter().any(|tree| tree.nodes.len() > 1)
        };
        while is_limited
            && order.len() > 1
            && !self.probes(&self.with(&order), self.rows).iter().any(asks)
        {
            order.truncate(order.len() * 2 / 3);
        }
        Cow::Owned(self.with(&order))
    }

    /// For each of these counts of `votes`, what quick models say of the windows that they have not seen.
    /// There is one list for each set of features and kind of model that fits the limits.
    pub fn outcomes(&self, votes: &[u8]) -> Vec<Vec<Vec<Outcome>>> {
        const COUNT: usize = 32;
        let costs = Costs::new(self.data, self.settings);
        let mut sets = self.sets();
        sets.retain(|&set| set != FeatureSet::Shape || self.given_set().is_some());
        let of_fold = |fold: &Fold| {
            let ranker = self.ranker(&fold.train);
            let of_set = |&set: &FeatureSet| {
                let data = self.with(
                    &ranker.order(FeatureChoice { set, count: COUNT.min(most_of(set)) }, &costs),
                );
                let voted = |mut model: Ensemble, vote: u8| {
                    model.schema.window.as_mut()?.vote = vote;
                    let model = Compiled::of(&model, Precision::Compact, false).ok()?;
                    Some(model.on(&data).ok()?.outcomes(&fold.test))
                };
                let of_model = |model: Ensemble| {
                    votes.iter().map(|&vote| voted(model.clone(), vote)).collect::<Option<Vec<_>>>()
                };
                self.probes(&data, &fold.train).into_iter().filter_map(of_model).collect::<Vec<_>>()
            };
            sets.par_iter().flat_map_iter(of_set).collect::<Vec<_>>()
        };
        let of_folds: Vec<Vec<Vec<Vec<Outcome>>>> = self.folds().par_iter().map(of_fold).collect();
        let models = of_folds.iter().map(Vec::len).min().unwrap_or(0);
        let pooled = |vote: usize, model: usize| {
            of_folds.iter().flat_map(|fold| fold[model][vote].iter().copied()).collect()
        };
        (0..votes.len())
            .map(|vote| (0..models).map(|model| pooled(vote, model)).collect())
            .collect()
    }
}

/// Of the sum of some figures, each with its group. Those of one group may go together.
fn standard_error_of_sum(figures: impl Iterator<Item = (u32, f64)>) -> f64 {
    let mut sums = std::collections::BTreeMap::<u32, f64>::new();
    figures.for_each(|(group, figure)| *sums.entry(group).or_default() += figure);
    let count = sums.len() as f64;
    let mean = sums.values().sum::<f64>() / count;
    let squares: f64 = sums.values().map(|sum| (sum - mean) * (sum - mean)).sum();
    (squares * count / (count - 1.0).max(1.0)).sqrt()
}
