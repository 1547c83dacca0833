//! The candidates of the search: each learner, with a few settings.

use super::growers::{ForestGrower, Grower, PlainBoostGrower, RefitGrower, TreeGrower};
use super::sloped::{SlopedGrower, SlopedRecipe};
use super::{Breadth, SearchSettings};
use crate::dataset::Dataset;
use crate::learn::boost::{BoostSettings, Booster};
use crate::learn::exact::{Growth, Splitter};
use crate::learn::forest::ForestSettings;
use crate::learn::grow::Stopping;
use crate::learn::loss::Loss;
use crate::learn::oblique::{Oblique, ObliqueSettings};
use crate::learn::refit::{RefitBooster, RefitSettings};
use crate::learn::sloped::Effort;
use crate::learn::{Algorithm, single};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Recipe {
    Tree,
    Forest {
        leaves: usize,
    },
    /// Boosting in whole steps. The ridge is this times the square root of the rows.
    RefitBoost {
        leaves: usize,
        ridge: f64,
    },
    /// Boosting in small steps, which can do better once bytes are plentiful.
    PlainBoost {
        leaves: usize,
    },
    /// `penalty` is the loss that each term of a sum must remove.
    Oblique {
        penalty: f64,
    },
    Sloped(SlopedRecipe),
}

impl Recipe {
    /// Those that keep to the settings. The simplest comes first, and wins a tie.
    pub fn all(data: &Dataset, settings: &SearchSettings) -> Vec<Self> {
        let only = settings.algorithm;
        let loss = Loss::of(data);
        let mut recipes = vec![Self::Tree];
        recipes.extend([0.3, 2.0, 20.0].map(|penalty| Self::Oblique { penalty }));
        // On tables, boosting or sloped leaves always make more of the bytes than a forest does.
        if only.is_some() || data.schema.window.is_some() {
            recipes.extend([16, 128].map(|leaves| Self::Forest { leaves }));
        }
        // Leaves and ridge. Noisy targets want a strong ridge, and clean ones a weak one.
        let boosters: &[(usize, f64)] = match loss {
            Loss::Squared => {
                &[(4, 0.5), (4, 4.0), (12, 0.05), (12, 1.5), (12, 8.0), (40, 0.5), (40, 4.0)]
            }
            Loss::Logistic => &[(4, 0.2), (4, 1.2), (10, 0.01), (10, 0.2), (10, 1.2), (32, 0.5)],
            // Every bin holds a sum for each class, which is too much work for more of them.
            Loss::Softmax { classes: 257.. } if only.is_none() => &[],
            Loss::Softmax { .. } => &[(6, 0.005), (12, 0.2), (24, 0.015)],
        };
        recipes.extend(boosters.iter().map(|&(leaves, ridge)| Self::RefitBoost { leaves, ridge }));
        if loss.outputs() == 1 && data.classes() != 1 {
            recipes.extend([8, 24].map(|leaves| Self::PlainBoost { leaves }));
        }
        if data.classes() != 1 && (loss.outputs() <= 256 || only.is_some()) {
            recipes.extend(SlopedRecipe::all(data, settings).into_iter().map(Self::Sloped));
        }
        if data.occurrences.is_some() && only.is_none() {
            // Copies of a few events cannot tell recipes apart. The tree is for limits that leave no room for more.
            recipes = vec![Self::Tree, Self::Sloped(SlopedRecipe::probe(data))];
        }
        if settings.breadth == Breadth::Sketch && only.is_none() {
            let has_slopes = recipes.iter().any(|recipe| recipe.starts_anew());
            // With many classes, boosting is slow and far behind.
            let boost =
                (loss.outputs() <= 10).then_some(Self::RefitBoost { leaves: 12, ridge: 0.2 });
            let sloped = has_slopes.then(|| Self::Sloped(SlopedRecipe::usual(data)));
            recipes = [Some(Self::Tree), boost, sloped].into_iter().flatten().collect();
        }
        recipes.retain(|recipe| only.is_none_or(|wanted| wanted == recipe.algorithm()));
        recipes.retain(|recipe| recipe.keeps_stopping_rules(settings));
        recipes
    }

    /// One or two that are quick to learn, and that stand for all of these settings' in a trial of
    /// window features.
    pub fn probes(data: &Dataset, settings: &SearchSettings) -> Vec<Self> {
        let sloped = Self::Sloped(SlopedRecipe::probe(data));
        match settings.algorithm {
            None if sloped.keeps_stopping_rules(settings) => vec![Self::Tree, sloped],
            Some(Algorithm::Sloped) => vec![sloped],
            Some(Algorithm::Cart | Algorithm::Id3 | Algorithm::C45 | Algorithm::Oblique) => {
                vec![Self::Tree]
            }
            None | Some(Algorithm::Forest | Algorithm::Boost) => vec![Self::Forest { leaves: 48 }],
        }
    }

    fn keeps_stopping_rules(self, settings: &SearchSettings) -> bool {
        let Stopping { min_split, min_gain, min_impurity, .. } = settings.stopping;
        match self {
            Self::Tree | Self::Forest { .. } => true,
            Self::RefitBoost { .. } | Self::PlainBoost { .. } => min_impurity == 0.0,
            Self::Oblique { .. } | Self::Sloped(_) => {
                let min_leaf = settings.min_leaf.unwrap_or(1);
                min_leaf == 1 && min_split <= 2 && min_gain == 0.0 && min_impurity == 0.0
            }
        }
    }

    pub fn algorithm(self) -> Algorithm {
        match self {
            Self::Tree => Algorithm::Cart,
            Self::Forest { .. } => Algorithm::Forest,
            Self::RefitBoost { .. } | Self::PlainBoost { .. } => Algorithm::Boost,
            Self::Oblique { .. } => Algorithm::Oblique,
            Self::Sloped(_) => Algorithm::Sloped,
        }
    }

    /// Whether each size is learned anew. Otherwise it starts from the model of the size before.
    pub fn starts_anew(self) -> bool {
        matches!(self, Self::Sloped(_))
    }

    /// `short` is `data` with short floats, for the learners whose thresholds are floats.
    pub fn start<'a>(
        self,
        data: &'a Dataset,
        short: &'a Dataset,
        rows: &'a [u32],
        settings: &'a SearchSettings,
        effort: Effort,
    ) -> Box<dyn Grower + 'a> {
        let SearchSettings { criterion, stopping, class_weight, seed, .. } = *settings;
        let steps = settings.constraints.most_steps().unwrap_or(usize::MAX);
        let min_leaf = settings.min_leaf.unwrap_or(1);
        let within = |depth: usize, leaves: Option<usize>| Stopping {
            max_depth: depth.min(stopping.max_depth),
            max_leaves: leaves.into_iter().chain(stopping.max_leaves).min(),
            ..stopping
        };
        match self {
            Self::Tree => {
                let splitter = Splitter::Cart(criterion);
                let growth = Growth { splitter, min_leaf, stopping: within(steps, None) };
                Box::new(TreeGrower::new(data, single::grow(short, rows, &growth, class_weight)))
            }
            Self::Forest { leaves } => {
                let settings = ForestSettings {
                    trees: 2,
                    max_features: None,
                    criterion,
                    min_leaf,
                    stopping: within(steps.div_ceil(3), Some(leaves)),
                    class_weight,
                    seed,
                };
                Box::new(ForestGrower { data: short, rows, settings, trees: Vec::new() })
            }
            Self::RefitBoost { leaves, ridge } => {
                let ridge = ridge * (rows.len() as f64).sqrt();
                let refit = RefitSettings { ridge, min_leaf, stopping, class_weight };
                Box::new(RefitGrower::new(RefitBooster::new(short, rows, &refit), leaves, settings))
            }
            Self::PlainBoost { leaves } => {
                let settings = BoostSettings {
                    rounds: PlainBoostGrower::MOST_ROUNDS,
                    early_stop: false,
                    learning_rate: 0.06,
                    min_leaf: settings.min_leaf,
                    stopping: within(steps, Some(leaves)),
                    class_weight,
                    seed,
                };
                Box::new(PlainBoostGrower {
                    booster: Booster::new(short, rows, &settings),
                    trees: Vec::new(),
                })
            }
            Self::Sloped(recipe) => {
                Box::new(SlopedGrower::new([data, short], rows, settings, recipe, effort))
            }
            Self::Oblique { penalty } => {
                let most_terms = (steps / 4).max(1);
                Box::new(Oblique::new(
                    data,
                    rows,
                    ObliqueSettings { penalty, most_terms, stopping, class_weight },
                ))
            }
        }
    }
}
