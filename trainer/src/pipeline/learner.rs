//! Turns the user's options into one learner with all its settings, and runs it.

use std::borrow::Cow;
use std::time::Instant;

use super::options::{Depth, LearnOptions, Parameter};
use crate::compile::{Compiled, Form, Precision};
use crate::dataset::Dataset;
use crate::learn::boost::{self, BoostSettings};
use crate::learn::exact::{Growth, Splitter};
use crate::learn::forest::{self, ForestSettings};
use crate::learn::grow::Stopping;
use crate::learn::loss::Loss;
use crate::learn::single::{self, TreeSettings};
use crate::learn::{Algorithm, ClassWeight, Criterion, DepthScore, Prune, SizeScore};
use crate::model::ensemble::Ensemble;
use crate::search::{
    Breadth, Choice, Constraints, DetectorSettings, Goal, OperatingPoint, SearchSettings, Selection,
};
use crate::support::error::Result;
use crate::support::progress::Progress;

/// The size of the quick models that try window features for a learner with no budget, and of a search
/// that the user has not asked for.
fn usual_size(constraints: Constraints) -> Constraints {
    Constraints { bytes: Some(4 << 10), form: Form::Source, ..constraints }
}

/// A way to learn, with just the settings that it uses.
#[derive(Clone, Copy, Debug)]
pub(super) enum Learner {
    Tree(TreeSettings),
    Forest(ForestSettings),
    Boost(BoostSettings),
    /// The best of several learners within a budget.
    Search(SearchSettings),
    /// The one that a search chose.
    Chosen(SearchSettings, Choice),
    /// Regions of normal rows, and no trees.
    Anomalies(DetectorSettings),
}

/// A model, and what was found out while learning it.
pub(super) struct Trained {
    pub model: Compiled,
    /// What it was compiled from.
    pub ensemble: Ensemble,
    /// What a search chose.
    pub algorithm: Option<Algorithm>,
    pub fit_seconds: f64,
    pub depths: Vec<DepthScore>,
    pub sizes: Vec<SizeScore>,
    pub saturated: bool,
}

/// The parameters that were given, each in a place of its own. The last of a kind counts.
#[derive(Default)]
struct Given {
    stopping: Stopping,
    max_depth: Option<Depth>,
    criterion: Option<Criterion>,
    min_leaf: Option<usize>,
    prune: Option<Prune>,
    trees: Option<usize>,
    max_features: Option<usize>,
    learning_rate: Option<f64>,
    early_stop: bool,
    class_weight: ClassWeight,
    point: Option<OperatingPoint>,
    seed: u64,
}

impl Given {
    fn of(options: &LearnOptions) -> Self {
        let mut given =
            Self { class_weight: options.class_weight, seed: options.seed, ..Self::default() };
        for &parameter in &options.parameters {
            match parameter {
                Parameter::Criterion(criterion) => given.criterion = Some(criterion),
                Parameter::MaxDepth(depth) => given.max_depth = Some(depth),
                Parameter::MaxLeaves(leaves) => given.stopping.max_leaves = Some(leaves),
                Parameter::MinSamplesSplit(rows) => given.stopping.min_split = rows,
                Parameter::MinSamplesLeaf(rows) => given.min_leaf = Some(rows),
                Parameter::MinImpurity(impurity) => given.stopping.min_impurity = impurity,
                Parameter::MinGain(gain) => given.stopping.min_gain = gain,
                Parameter::Prune(prune) => given.prune = Some(prune),
                Parameter::Trees(trees) => given.trees = Some(trees),
                Parameter::MaxFeatures(inputs) => given.max_features = Some(inputs),
                Parameter::LearningRate(rate) => given.learning_rate = Some(rate),
                Parameter::EarlyStop => given.early_stop = true,
            }
        }
        if let Some(Depth::Most(depth)) = given.max_depth {
            given.stopping.max_depth = depth;
        }
        given
    }

    /// The stopping rules, with this many leaves unless their number or depth was given.
    fn stopping_or_leaves(&self, leaves: Option<usize>) -> Stopping {
        let default = leaves.filter(|_| self.max_depth.is_none());
        Stopping { max_leaves: self.stopping.max_leaves.or(default), ..self.stopping }
    }

    fn tree(&self, splitter: Splitter, min_leaf: usize, prune: Prune) -> Learner {
        Learner::Tree(TreeSettings {
            growth: Growth {
                splitter,
                min_leaf: self.min_leaf.unwrap_or(min_leaf),
                stopping: self.stopping,
            },
            choose_depth: self.max_depth == Some(Depth::Auto),
            prune: self.prune.unwrap_or(prune),
            class_weight: self.class_weight,
            seed: self.seed,
        })
    }

    fn cart(&self) -> Learner {
        let prune =
            if self.max_depth == Some(Depth::Auto) { Prune::None } else { Prune::CostComplexity };
        self.tree(Splitter::Cart(self.criterion.unwrap_or_default()), 1, prune)
    }

    /// With no size given, a forest stays within what a small device can hold.
    fn forest(&self) -> Learner {
        Learner::Forest(ForestSettings {
            trees: self.trees.unwrap_or(16),
            max_features: self.max_features,
            criterion: self.criterion.unwrap_or_default(),
            min_leaf: self.min_leaf.unwrap_or(1),
            stopping: self.stopping_or_leaves(self.trees.is_none().then_some(256)),
            class_weight: self.class_weight,
            seed: self.seed,
        })
    }

    /// With no size given, boosting stops early, and at the latest when a small device would be full.
    fn boost(&self, loss: Loss) -> Learner {
        let rounds = self.trees.unwrap_or((400 / loss.outputs()).clamp(10, 100));
        Learner::Boost(BoostSettings {
            rounds,
            early_stop: self.early_stop || self.trees.is_none(),
            learning_rate: self.learning_rate.unwrap_or((10.0 / rounds as f64).clamp(0.05, 0.5)),
            min_leaf: self.min_leaf,
            stopping: self.stopping_or_leaves(Some(if self.trees.is_some() { 31 } else { 16 })),
            class_weight: self.class_weight,
            seed: self.seed,
        })
    }

    fn search(&self, algorithm: Option<Algorithm>, constraints: Constraints) -> SearchSettings {
        SearchSettings {
            constraints,
            algorithm,
            criterion: self.criterion.unwrap_or_default(),
            min_leaf: self.min_leaf,
            stopping: self.stopping,
            class_weight: self.class_weight,
            point: self.point,
            breadth: Breadth::Full,
            seed: self.seed,
        }
    }
}

/// The settings of a search, for options that have been checked.
pub(super) fn search_settings(options: &LearnOptions, constraints: Constraints) -> SearchSettings {
    Given::of(options).search(options.algorithm, constraints)
}

impl Learner {
    /// For options that have been checked.
    pub fn new(
        options: &LearnOptions,
        constraints: Constraints,
        point: Option<OperatingPoint>,
        data: &Dataset,
    ) -> Self {
        let mut given = Given { point, ..Given::of(options) };
        if point.is_some() && !given.class_weight.weighs_classes(data) {
            // Otherwise a rare class would get few splits of its own, whatever the threshold is.
            given.class_weight = ClassWeight::Balanced;
        }
        let search = || Self::Search(given.search(options.algorithm, constraints));
        // One tree has too few different scores to set a threshold by, and learns events badly from a few.
        let is_open = options.algorithm.is_none() && options.parameters.is_empty();
        let needs_more = point.is_some() || data.occurrences.is_some();
        match options.algorithm.unwrap_or_default() {
            _ if constraints.is_limited() => search(),
            _ if is_open && needs_more => Self::Search(given.search(None, usual_size(constraints))),
            Algorithm::Oblique | Algorithm::Sloped => search(),
            Algorithm::Cart => given.cart(),
            Algorithm::Id3 => given.tree(Splitter::Id3, 1, Prune::None),
            Algorithm::C45 => given.tree(Splitter::C45, 2, Prune::Pessimistic),
            Algorithm::Forest => given.forest(),
            // One class has no log-odds to learn, and a tree gives it as one leaf.
            Algorithm::Boost if data.classes() == 1 => given.cart(),
            Algorithm::Boost => given.boost(Loss::of(data)),
        }
    }

    /// The limits that it keeps to, if it is a search.
    pub fn constraints(self) -> Option<Constraints> {
        match self {
            Self::Search(settings) | Self::Chosen(settings, _) => Some(settings.constraints),
            Self::Tree(_) | Self::Forest(_) | Self::Boost(_) | Self::Anomalies(_) => None,
        }
    }

    /// The same, within other limits.
    pub fn within(mut self, constraints: Constraints) -> Self {
        if let Self::Search(settings) | Self::Chosen(settings, _) = &mut self {
            settings.constraints = constraints;
        }
        self
    }

    /// The same, but if it is a search, of this breadth.
    pub fn with_breadth(mut self, breadth: Breadth) -> Self {
        if let Self::Search(settings) = &mut self {
            settings.breadth = breadth;
        }
        self
    }

    pub fn searches(self) -> bool {
        matches!(self, Self::Search(_))
    }

    /// For a search, the learner that it chooses on these rows. Any other learner stays as it is.
    pub fn chosen_on(self, data: &Dataset, rows: &[u32], progress: &dyn Progress) -> Result<Self> {
        let Self::Search(settings) = self else { return Ok(self) };
        Ok(Self::Chosen(settings, Choice::search(data, rows, &settings, progress)?))
    }

    /// The settings of the quick models that stand for this learner in a trial of windows or features.
    pub fn trial_settings(&self) -> SearchSettings {
        let unlimited = |algorithm, stopping, class_weight, seed| SearchSettings {
            constraints: usual_size(Constraints::default()),
            algorithm: Some(algorithm),
            criterion: Criterion::Gini,
            min_leaf: None,
            stopping,
            class_weight,
            point: None,
            breadth: Breadth::Full,
            seed,
        };
        match *self {
            Self::Tree(it) => {
                unlimited(Algorithm::Cart, it.growth.stopping, it.class_weight, it.seed)
            }
            Self::Forest(it) => unlimited(Algorithm::Forest, it.stopping, it.class_weight, it.seed),
            Self::Boost(it) => unlimited(Algorithm::Boost, it.stopping, it.class_weight, it.seed),
            Self::Anomalies(it) => {
                unlimited(Algorithm::Cart, Stopping::default(), ClassWeight::Equal, it.seed)
            }
            Self::Search(settings) | Self::Chosen(settings, _) => settings,
        }
    }

    /// Windows with just the features that are worth their cost on these rows. A search picks its own.
    fn with_features<'a>(&self, data: &'a Dataset, rows: &[u32]) -> Cow<'a, Dataset> {
        if matches!(self, Self::Search(_) | Self::Chosen(..) | Self::Anomalies(_)) {
            return Cow::Borrowed(data);
        }
        let settings = &self.trial_settings();
        let selection = Selection { data, rows, settings, goal: Goal::Thrift };
        selection.apply(selection.choose())
    }

    /// Learns and compiles one model on some rows.
    pub fn train(
        &self,
        data: &Dataset,
        rows: &[u32],
        probabilities: bool,
        progress: &dyn Progress,
    ) -> Result<Trained> {
        let start = Instant::now();
        let trained = |fit_seconds, model, ensemble| Trained {
            model,
            ensemble,
            algorithm: None,
            fit_seconds,
            depths: Vec::new(),
            sizes: Vec::new(),
            saturated: false,
        };
        let compiled = |ensemble: Ensemble| {
            let fit_seconds = start.elapsed().as_secs_f64();
            Compiled::of(&ensemble, Precision::Usual, probabilities)
                .map(|model| trained(fit_seconds, model, ensemble))
        };
        let data = &*self.with_features(data, rows);
        match self {
            Self::Tree(settings) => {
                progress.stage("growing the tree", 1);
                let single = single::fit(data, rows, settings);
                Ok(Trained {
                    depths: single.depths,
                    sizes: single.sizes,
                    ..compiled(single.ensemble)?
                })
            }
            Self::Forest(settings) => compiled(Ensemble::averaged(
                &data.schema,
                forest::fit(data, rows, settings, progress),
            )),
            Self::Boost(settings) => compiled(boost::fit(data, rows, settings, progress)?),
            Self::Anomalies(settings) => {
                progress.stage("learning what is normal", 1);
                let ensemble = settings.anomalies(data, rows)?;
                let model = Compiled::of(&ensemble, Precision::Compact, false)?;
                Ok(trained(start.elapsed().as_secs_f64(), model, ensemble))
            }
            Self::Search(_) => {
                self.chosen_on(data, rows, progress)?.train(data, rows, probabilities, progress)
            }
            Self::Chosen(settings, choice) => {
                progress.stage("training the best", 1);
                let constraints = settings.constraints;
                let ensemble = choice.train(data, rows, settings)?;
                Ok(Trained {
                    algorithm: Some(choice.algorithm()),
                    saturated: choice.saturated && constraints.limits_bytes(),
                    ..trained(
                        start.elapsed().as_secs_f64(),
                        constraints.compile(&ensemble)?,
                        ensemble,
                    )
                })
            }
        }
    }
}
