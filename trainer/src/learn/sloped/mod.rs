//! Learns a tree with sloped leaves. `docs/sloped.md` describes the method.

mod least_squares;
mod matrix;
mod network;
mod parameters;
mod ranking;
mod rounding;
mod terms;

use std::f64::consts::LN_2;

use infer::tools::MAX_SLOPE_TERMS;

use self::network::{Examples, Network, Schedule};
use self::rounding::Rounded;
use super::ClassWeight;
use super::loss::{Loss, Targets};
use crate::dataset::Dataset;
use crate::model::ensemble::{Ensemble, LeafKind, Unit};
use crate::model::slopes::{SlopedTree, Slopes, Stump, Term, Widths};
use crate::model::tree::{Node, Tree};
use crate::support::random::Random;

/// Terms are ranked on about this many rows, and at most this many terms by a network.
const RANKED_ROWS: usize = 4_000;
const RANKED_TERMS: usize = 256;
/// The most steps of a trial, and the most weights and scores times those steps.
const MOST_STEPS: usize = 4_000;
const MOST_WORK: usize = 70_000_000;

/// How closely the stumps follow the rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fit {
    /// With noise of this many standard units on the terms, and numbers of few bits.
    Smoothed { noise: f32 },
    /// For a value that its inputs fix almost exactly: no noise, more bits, and least squares.
    Curve,
}

/// How long to learn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effort {
    /// Long enough to compare lists of window features.
    Probe,
    /// Three times that: long enough to compare candidates.
    Trial,
    /// Four times that, for the one that won.
    Final,
}

/// All that decides a sloped tree's size.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Outline {
    /// How many of the terms are kept, from the most useful on.
    pub terms: usize,
    /// In each leaf.
    pub stumps: usize,
    /// The threshold's is the least that it may have.
    pub widths: Widths,
    /// Its leaves are numbered from 0.
    pub router: Tree<usize>,
}

pub(crate) struct SlopeLearner<'a> {
    pub data: &'a Dataset,
    rows: &'a [u32],
    targets: Targets,
    /// Each term with its place among them all, and how much it is relied on; the most first.
    ranked: Vec<(usize, Term, f64)>,
    seed: u64,
}

impl<'a> SlopeLearner<'a> {
    /// `None` if no input varies.
    pub fn new(
        data: &'a Dataset,
        rows: &'a [u32],
        class_weight: ClassWeight,
        seed: u64,
    ) -> Option<Self> {
        let terms = terms::of_inputs(data, rows).into_iter().enumerate();
        let ranked = terms.map(|(place, term)| (place, term, 0.0)).collect();
        let targets = Targets::new(data, rows, class_weight);
        let mut learner = Self { data, rows, targets, ranked, seed };
        if learner.ranked.len() > RANKED_TERMS {
            learner.rank(RANKED_TERMS, |examples| ranking::association(&examples, data.classes()));
        }
        if learner.ranked.len() > 1 {
            learner.rank(MAX_SLOPE_TERMS, |examples| ranking::reliance(examples, seed));
        }
        (!learner.ranked.is_empty()).then_some(learner)
    }

    fn rank(&mut self, kept: usize, merits: impl Fn(Examples) -> Vec<f64>) {
        let terms: Vec<Term> = self.ranked.iter().map(|(_, term, _)| term.clone()).collect();
        let places = (0..self.rows.len()).step_by(self.rows.len().div_ceil(RANKED_ROWS));
        let merits = merits(self.examples(&terms, u8::MAX, &Vec::from_iter(places)));
        self.ranked.iter_mut().zip(merits).for_each(|(term, merit)| term.2 = merit);
        self.ranked.sort_by(|a, b| b.2.total_cmp(&a.2));
        self.ranked.truncate(kept);
    }

    /// The fewest terms that leave out at most this share of what all are relied on.
    pub fn terms_without(&self, share: f64) -> usize {
        let mut left: f64 = self.ranked.iter().map(|term| term.2).sum();
        let allowed = share * left;
        let is_needed = |term: &&(usize, Term, f64)| {
            left -= term.2;
            left + term.2 >= allowed || share == 0.0
        };
        self.ranked.iter().take_while(is_needed).count().max(1)
    }

    fn best_terms(&self, count: usize) -> Vec<Term> {
        let mut best = Vec::from_iter(&self.ranked[..count]);
        best.sort_by_key(|(place, ..)| *place);
        best.into_iter().map(|(_, term, _)| term.clone()).collect()
    }

    /// The rows at these places among the learner's own.
    fn examples(&self, terms: &[Term], limit: u8, places: &[usize]) -> Examples {
        let row = |&place: &usize| {
            terms.iter().map(move |it| it.value(self.data, self.rows[place], limit))
        };
        let of_places = |all: &[f64]| places.iter().map(|&place| all[place] as f32).collect();
        Examples {
            loss: self.targets.loss,
            terms: terms.len(),
            values: places.iter().flat_map(row).collect(),
            targets: of_places(&self.targets.values),
            weights: of_places(&self.targets.weights),
        }
    }

    /// For each leaf, the places of the rows that reach it.
    fn routed(&self, router: &Tree<usize>) -> Vec<Vec<usize>> {
        let mut leaves = vec![0; self.data.rows()];
        self.data.route(router, self.rows, |node, rows| {
            if let Node::Leaf(leaf) = router.nodes[node] {
                rows.iter().for_each(|&row| leaves[row as usize] = leaf);
            }
        });
        let mut places = vec![Vec::new(); router.leaves().count()];
        for (place, &row) in self.rows.iter().enumerate() {
            places[leaves[row as usize]].push(place);
        }
        places
    }

    fn widths(&self, outline: &Outline) -> Widths {
        outline.widths.filled(outline.terms, self.targets.loss.outputs())
    }

    /// A model of this outline that has learned nothing. No learned one takes more.
    pub fn blank(&self, outline: &Outline) -> Ensemble {
        let scores = vec![0; self.targets.loss.outputs()];
        let stump = Stump { weights: vec![0; outline.terms], threshold: 0, scores };
        let leaves = vec![vec![stump; outline.stumps]; outline.router.leaves().count()];
        let mut model = self.ensemble(
            outline,
            0,
            Rounded { leaves, threshold_shift: 0, exponent: 0, intercept: 0.0 },
        );
        if let LeafKind::Scalar { unit: Unit::Value, bias } = &mut model.leaf_kind {
            *bias = vec![1.0];
        }
        model
    }

    /// Every leaf of the outline's router must have been grown on these rows.
    pub fn fit(&self, outline: &Outline, fit: Fit, effort: Effort) -> Ensemble {
        let terms = self.best_terms(outline.terms);
        let tail = match fit {
            Fit::Smoothed { .. } => 1.0,
            Fit::Curve => 2.0,
        };
        let limit = terms::limit(&terms, self.data, self.rows, tail);
        let leaves = self.routed(&outline.router);
        let stumps = match fit {
            Fit::Smoothed { .. } => outline.stumps,
            // Least squares then picks the best of them.
            Fit::Curve => outline.stumps * 3 / 2 + 2,
        };
        let size = stumps * (outline.terms + self.targets.loss.outputs());
        let network = |(places, leaf): (&Vec<usize>, u64)| {
            let schedule = schedule(fit, effort, places.len(), leaves.len(), size);
            let random = Random::new(self.seed, 32 + leaf);
            Network::new(self.examples(&terms, limit, places), stumps, schedule, random)
        };
        let mut networks: Vec<Network> = leaves.iter().zip(0..).map(network).collect();
        let unit = match self.targets.loss {
            Loss::Squared => self.targets.deviation,
            Loss::Logistic | Loss::Softmax { .. } => 1.0 / LN_2,
        };
        let widths = self.widths(outline);
        let mut rounded = match fit {
            Fit::Smoothed { .. } => rounding::while_learning(&mut networks, widths, unit),
            Fit::Curve => rounding::after_learning(&mut networks, outline.stumps, widths, unit),
        };
        if let [stumps] = &mut rounded.leaves[..] {
            let useful: Vec<Stump> =
                stumps.iter().filter(|stump| stump.can_add()).cloned().collect();
            *stumps = if useful.is_empty() { stumps[..1].to_vec() } else { useful };
        }
        self.ensemble(outline, limit, rounded)
    }

    fn ensemble(&self, outline: &Outline, limit: u8, rounded: Rounded) -> Ensemble {
        let Rounded { leaves, threshold_shift, exponent, intercept } = rounded;
        let mut slopes = Slopes {
            terms: self.best_terms(outline.terms),
            limit,
            leaves,
            widths: self.widths(outline),
            threshold_shift,
            margin_shift: 0,
            score_shift: 0,
        };
        // No input may make a score overflow, and other trees need room too.
        while slopes.largest_score() >= 1 << 29 {
            slopes.margin_shift += 1;
        }
        let Targets { loss, mean, deviation, .. } = self.targets;
        let leaf_kind = match loss {
            Loss::Squared => {
                LeafKind::Scalar { unit: Unit::Value, bias: vec![mean + intercept * deviation] }
            }
            Loss::Logistic => LeafKind::Scalar { unit: Unit::Logit, bias: Vec::new() },
            Loss::Softmax { .. } => LeafKind::ClassLogits,
        };
        let exponent = exponent + i32::from(slopes.margin_shift);
        Ensemble {
            sloped: Some(SlopedTree { router: outline.router.clone(), slopes, exponent }),
            ..Ensemble::new(self.data.schema.clone(), leaf_kind, Vec::new())
        }
    }
}

/// For one of several `leaves`, which has so many `rows`, and `size` weights and scores.
fn schedule(fit: Fit, effort: Effort, rows: usize, leaves: usize, size: usize) -> Schedule {
    let batch = (rows / 16).next_multiple_of(8).clamp(16, 128);
    // Steps for so many passes over the rows.
    let passes = |count: usize| (count * rows / batch).min(MOST_STEPS);
    let (steps, noise, decay) = match fit {
        // Heavy noise is for rows unlike the training ones, where small weights hold up better too.
        Fit::Smoothed { noise: noise @ 0.75.. } => (passes(64), noise, 0.25),
        Fit::Smoothed { noise } => (passes(64), noise, 0.015),
        Fit::Curve => (passes(256), 0.0, 0.0),
    };
    let steps = steps.min(MOST_WORK / (size * leaves)).min(8 * MOST_STEPS / leaves).max(200);
    match effort {
        Effort::Probe => Schedule { steps: (steps / 3).max(200), batch, noise, decay },
        Effort::Trial => Schedule { steps, batch, noise, decay },
        Effort::Final => Schedule { steps: 4 * steps, batch, noise, decay },
    }
}
