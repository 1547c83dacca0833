//! How sloped leaves fill a budget. Their size follows from their outline, so that is settled first,
//! and they are then learned once.

use super::growers::{Grower, RefitGrower};
use super::{Budget, SearchSettings};
use crate::compile::{Compiled, Precision};
use crate::dataset::Dataset;
use crate::learn::exact::{Growth, Splitter};
use crate::learn::grow::Stopping;
use crate::learn::loss::Loss;
use crate::learn::refit::{RefitBooster, RefitSettings};
use crate::learn::single;
use crate::learn::sloped::{Effort, Fit, Outline, SlopeLearner};
use crate::model::ensemble::Ensemble;
use crate::model::slopes::Widths;
use crate::model::tree::Tree;

/// The most stumps in a leaf, and the fewest rows for each; and the same for a curve.
const MOST_STUMPS: usize = 512;
const MOST_CURVE_STUMPS: usize = 128;
const ROWS_PER_STUMP: usize = 4;
const ROWS_PER_CURVE_STUMP: usize = 2;
/// With this many stumps, another bit in each weight gains more than further stumps do.
const PLENTY: usize = 150;
/// The most leaves that rows are routed to, and the fewest rows in each.
const MOST_LEAVES: usize = 64;
const LEAST_ROWS: usize = 40;
/// Beside other trees, sloped leaves get this share of the stumps that would fit alone.
const MIXED_SHARE: f64 = 0.3;

/// Where the stumps stand in the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Arrangement {
    /// All in one leaf.
    Alone,
    /// A tree sends each row to a leaf of a few. That takes fewer steps.
    Routed,
    /// In one leaf, with boosted trees after it for what is left to explain.
    Mixed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct SlopedRecipe {
    pub fit: Fit,
    /// The least useful terms are left out, up to this share of what all are relied on.
    pub left_out: f64,
    pub arrangement: Arrangement,
}

impl SlopedRecipe {
    /// The one that stands for all in a trial of window features.
    pub fn probe(data: &Dataset) -> Self {
        let noise = if Loss::of(data) == Loss::Squared { 0.2 } else { 1.0 };
        Self { fit: Fit::Smoothed { noise }, left_out: 0.0, arrangement: Arrangement::Alone }
    }

    /// The one that most often does well.
    pub fn usual(data: &Dataset) -> Self {
        match data.schema.window {
            Some(_) => Self::probe(data),
            None => Self { fit: Fit::Smoothed { noise: 0.2 }, left_out: 0.1, ..Self::probe(data) },
        }
    }

    pub fn all(data: &Dataset, settings: &SearchSettings) -> Vec<Self> {
        let loss = Loss::of(data);
        let inputs = data.columns.len();
        // A window's features have been chosen already.
        let left_out = if inputs > 8 && data.schema.window.is_none() { 0.03 } else { 0.0 };
        let smoothed = |noise| Self {
            fit: Fit::Smoothed { noise },
            left_out,
            arrangement: Arrangement::Alone,
        };
        // From one subject to the next, window features shift by about their own deviation.
        let noises: &[f32] =
            if data.schema.window.is_some() { &[0.15, 0.8, 1.5] } else { &[0.08, 0.25, 0.6] };
        let mut recipes = Vec::from_iter(noises.iter().copied().map(smoothed));
        recipes.extend((inputs > 2).then_some(Self { left_out: 0.2, ..smoothed(0.2) }));
        let curve = (loss == Loss::Squared).then_some(Self { fit: Fit::Curve, ..smoothed(0.0) });
        recipes.extend(curve);
        recipes.extend(curve.filter(|_| inputs > 2).map(|curve| Self { left_out: 0.15, ..curve }));
        if settings.constraints.most_steps().is_some() {
            let dense =
                [smoothed(0.2), Self { left_out: 0.2, ..smoothed(0.2) }].into_iter().chain(curve);
            recipes.extend(dense.map(|recipe| Self { arrangement: Arrangement::Routed, ..recipe }));
        }
        // With many classes, trees are slow to learn, and only categories give them an edge.
        let may_gain = loss.outputs() <= 5 || (0..inputs).any(|input| data.is_categorical(input));
        if may_gain {
            recipes.push(Self { arrangement: Arrangement::Mixed, ..smoothed(0.15) });
        }
        recipes
    }
}

pub(super) struct SlopedGrower<'a> {
    /// With short floats, for thresholds.
    short: &'a Dataset,
    rows: &'a [u32],
    settings: &'a SearchSettings,
    recipe: SlopedRecipe,
    effort: Effort,
    learner: Option<SlopeLearner<'a>>,
    /// The last model, which a larger budget gets too if it allows no more stumps.
    latest: Option<(Outline, Ensemble)>,
}

impl<'a> SlopedGrower<'a> {
    pub fn new(
        [data, short]: [&'a Dataset; 2],
        rows: &'a [u32],
        settings: &'a SearchSettings,
        recipe: SlopedRecipe,
        effort: Effort,
    ) -> Self {
        let learner = SlopeLearner::new(data, rows, settings.class_weight, settings.seed);
        Self { short, rows, settings, recipe, effort, learner, latest: None }
    }
}

/// Sizes outlines within one budget.
struct Planner<'a> {
    grower: &'a SlopedGrower<'a>,
    learner: &'a SlopeLearner<'a>,
    budget: Budget,
}

impl Planner<'_> {
    /// The same outline with as many stumps as fit, which may be none.
    fn filled(&self, outline: Outline) -> Outline {
        let (most, least_rows) = match self.grower.recipe.fit {
            Fit::Smoothed { .. } => (MOST_STUMPS, ROWS_PER_STUMP),
            Fit::Curve => (MOST_CURVE_STUMPS, ROWS_PER_CURVE_STUMP),
        };
        let rows = self.grower.rows.len() / outline.router.leaves().count();
        let counts = Vec::from_iter(1..=(rows / least_rows).clamp(2, most));
        let fits = |&stumps: &usize| {
            self.budget.fits(&self.learner.blank(&Outline { stumps, ..outline.clone() }))
        };
        Outline { stumps: counts.partition_point(fits), ..outline }
    }

    /// One leaf of these terms, with the bits that suit the room.
    fn one_leaf(&self, terms: usize) -> Outline {
        let with = |weight, threshold, score| {
            let widths = Widths { weight, threshold, score };
            self.filled(Outline { terms, stumps: 0, widths, router: Tree::leaf(0) })
        };
        let loss = Loss::of(self.grower.short);
        // A lone score is the stump's whole strength, and needs more bits than one of several.
        let score = |bits| if loss.outputs() == 1 { 6 } else { bits };
        match (self.grower.recipe.fit, terms) {
            // The one weight only says which way the stump faces.
            (Fit::Curve, 1) => with(2, 9, 12),
            (Fit::Curve, _) => with(6, 9, 11),
            (Fit::Smoothed { .. }, ..=4) => with(6, 8, score(4)),
            (Fit::Smoothed { .. }, _) => {
                let [narrow, wide] = [3, 4].map(|bits| with(bits, 6, score(bits)));
                if wide.stumps >= narrow.stumps.min(PLENTY) { wide } else { narrow }
            }
        }
    }

    /// One leaf, with fewer terms if that is the only way to have so many stumps.
    fn with_stumps(&self, wanted: usize) -> Outline {
        let wanted = wanted.min(self.grower.rows.len() / ROWS_PER_STUMP);
        let mut outline = self.one_leaf(self.learner.terms_without(self.grower.recipe.left_out));
        // One stump for each term is a balance, even where more are wanted.
        while outline.stumps < wanted.min(outline.terms) && outline.terms > 1 {
            outline = self.one_leaf(outline.terms - outline.terms.div_ceil(6));
        }
        outline
    }

    fn router(&self, leaves: usize) -> Tree<usize> {
        let SlopedGrower { short, rows, settings, .. } = *self.grower;
        let stopping = Stopping {
            max_depth: settings.stopping.max_depth.min(leaves.ilog2() as usize + 2),
            max_leaves: Some(leaves.min(settings.stopping.max_leaves.unwrap_or(leaves))),
            ..settings.stopping
        };
        let growth =
            Growth { splitter: Splitter::Cart(settings.criterion), min_leaf: LEAST_ROWS, stopping };
        let mut numbers = 0..;
        let tree = single::grow(short, rows, &growth, settings.class_weight).pruned(|_| false);
        tree.map(|_| numbers.next().unwrap_or(0))
    }

    /// The most leaves that still leave each nearly all the stumps that the steps allow.
    fn routed(&self) -> Option<Outline> {
        let one = self.with_stumps(3);
        let most = MOST_LEAVES.min(self.grower.rows.len() / (2 * LEAST_ROWS));
        let fewer = |leaves: &usize| Some(leaves - leaves.div_ceil(4));
        let mut counts = std::iter::successors(Some(most), fewer).take_while(|&leaves| leaves > 1);
        counts.find_map(|leaves| {
            let outline = self.filled(Outline { router: self.router(leaves), ..one.clone() });
            (3 * outline.stumps >= 2 * one.stumps).then_some(outline)
        })
    }

    fn outline(&self) -> Option<Outline> {
        let wanted = Loss::of(self.grower.short).outputs().clamp(4, 12);
        let outline = match self.grower.recipe.arrangement {
            Arrangement::Alone => self.with_stumps(wanted),
            Arrangement::Routed => self.routed()?,
            Arrangement::Mixed => {
                let alone = self.with_stumps(3 * wanted);
                Outline { stumps: (MIXED_SHARE * alone.stumps as f64) as usize, ..alone }
            }
        };
        (outline.stumps > 0).then_some(outline)
    }
}

impl SlopedGrower<'_> {
    /// Boosts trees on what a sloped model leaves unexplained.
    fn with_trees(&self, sloped: Ensemble, data: &Dataset, budget: &Budget) -> Option<Ensemble> {
        let compiled = Compiled::of(&sloped, Precision::Compact, true).ok()?;
        let runner = compiled.on(data).ok()?;
        let predictions: Vec<Vec<f32>> =
            self.rows.iter().map(|&row| runner.outputs(row as usize)).collect();
        let SearchSettings { stopping, class_weight, min_leaf, .. } = *self.settings;
        let ridge = match Loss::of(data) {
            Loss::Squared => 2.0,
            Loss::Logistic | Loss::Softmax { .. } => 0.3,
        };
        let ridge = ridge * (self.rows.len() as f64).sqrt();
        let settings =
            RefitSettings { ridge, min_leaf: min_leaf.unwrap_or(1), stopping, class_weight };
        // More trees than this would only learn the rows by heart, and slowly.
        let useful = compiled.size(budget.form) + 64 + self.rows.len() / 2;
        let budget = &Budget { bytes: budget.bytes.min(useful), ..*budget };
        let booster =
            RefitBooster::new(self.short, self.rows, &settings).after(sloped, &predictions);
        RefitGrower::new(booster, 6, self.settings).grow_to(budget)
    }
}

impl Grower for SlopedGrower<'_> {
    fn grow_to(&mut self, budget: &Budget) -> Option<Ensemble> {
        let learner = self.learner.as_ref()?;
        let outline = Planner { grower: self, learner, budget: *budget }.outline()?;
        let sloped = match self.latest.take() {
            Some((latest, model)) if latest == outline => model,
            Some(_) | None => learner.fit(&outline, self.recipe.fit, self.effort),
        };
        self.latest = Some((outline, sloped.clone()));
        match self.recipe.arrangement {
            Arrangement::Alone | Arrangement::Routed => Some(sloped).filter(|it| budget.fits(it)),
            Arrangement::Mixed => {
                self.with_trees(sloped.clone(), learner.data, budget).or(Some(sloped))
            }
        }
    }
}
