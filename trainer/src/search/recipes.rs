//! The candidates of the search: each learner with a few settings, and how it fills a limit.

use super::ruler::Ruler;
use crate::dataset::Dataset;
use crate::ensemble::Ensemble;
use crate::learn::boost::Booster;
use crate::learn::grow::Grown;
use crate::learn::oblique::Oblique;
use crate::learn::refit::Refitted;
use crate::learn::{Algorithm, Depth, LearnOptions, forest, prune, single};
use crate::tree::{Scores, Tree};

/// A learner at work. It is asked for ever larger models, and builds on what it has.
pub(super) trait Climber {
    /// The best model that it can make within the ruler's limits.
    fn climb(&mut self, ruler: &Ruler) -> Option<Ensemble>;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Recipe {
    Tree {
        depth: usize,
    },
    Forest {
        leaves: usize,
    },
    /// The ridge is this times the square root of the rows.
    Boost {
        leaves: usize,
        ridge: f64,
    },
    /// Plain boosting in small steps, which can do better once bytes are plentiful.
    Gradual {
        leaves: usize,
    },
    Oblique {
        price: f64,
    },
}

impl Recipe {
    /// Simplest first, which is the order of preference among equals.
    pub fn all(data: &Dataset, options: &LearnOptions, ruler: &Ruler) -> Vec<Self> {
        let mut recipes = vec![Self::Tree { depth: ruler.steps }];
        recipes.extend([0.3, 2.0, 20.0].map(|price| Self::Oblique { price }));
        recipes.extend([16, 128].map(|leaves| Self::Forest { leaves }));
        // Leaves and ridge. Noisy targets want a strong ridge, and clean ones a weak one.
        let boosters: &[(usize, f64)] = match data.classes() {
            0 => &[(4, 0.5), (4, 4.0), (12, 0.05), (12, 1.5), (12, 8.0), (40, 0.5), (40, 4.0)],
            1 | 2 => &[(4, 0.2), (4, 1.2), (10, 0.01), (10, 0.2), (10, 1.2), (32, 0.5)],
            // Every bin holds a sum for each class, which is too much work for more of them.
            257.. if options.algorithm.is_none() => &[],
            _ => &[(6, 0.005), (12, 0.2), (24, 0.015)],
        };
        recipes.extend(boosters.iter().map(|&(leaves, ridge)| Self::Boost { leaves, ridge }));
        recipes.extend(
            [8, 24]
                .map(|leaves| Self::Gradual { leaves })
                .into_iter()
                .filter(|_| matches!(data.classes(), 0 | 2)),
        );
        recipes
            .retain(|recipe| options.algorithm.is_none_or(|wanted| wanted == recipe.algorithm()));
        recipes
    }

    pub fn algorithm(self) -> Algorithm {
        match self {
            Self::Tree { .. } => Algorithm::Cart,
            Self::Forest { .. } => Algorithm::Forest,
            Self::Boost { .. } | Self::Gradual { .. } => Algorithm::Boost,
            Self::Oblique { .. } => Algorithm::Oblique,
        }
    }

    /// `short` is `data` with short floats, for the learners whose thresholds are floats.
    pub fn start<'a>(
        self,
        data: &'a Dataset,
        short: &'a Dataset,
        rows: &'a [u32],
        options: &LearnOptions,
        steps: usize,
    ) -> Box<dyn Climber + 'a> {
        let no_deeper = |depth: usize| LearnOptions {
            max_depth: Some(Depth::Most(depth.min(options.stopping().max_depth))),
            ..options.clone()
        };
        match self {
            Self::Tree { depth } => {
                let grown = single::grow(short, rows, &no_deeper(depth));
                let strengths = prune::strengths(&grown, data.classes() == 0);
                Box::new(Pruned { data, grown, strengths })
            }
            Self::Forest { leaves } => {
                let max_leaves = Some(leaves.min(options.max_leaves.unwrap_or(leaves)));
                Box::new(Wood {
                    data: short,
                    rows,
                    options: LearnOptions { max_leaves, ..no_deeper(steps.div_ceil(3)) },
                    trees: Vec::new(),
                })
            }
            Self::Boost { leaves, ridge } => {
                // Under a deadline, a tree may take no more steps than its leaves need.
                let depth = if steps < usize::MAX {
                    (leaves.ilog2() as usize + 1).min(steps)
                } else {
                    steps
                };
                Box::new(Boosted {
                    trees: Refitted::new(short, rows, options, ridge * (rows.len() as f64).sqrt()),
                    leaves,
                    depth,
                })
            }
            Self::Gradual { leaves } => {
                let options = LearnOptions {
                    max_leaves: Some(leaves.min(options.max_leaves.unwrap_or(leaves))),
                    learning_rate: Some(0.06),
                    ..no_deeper(steps)
                };
                Box::new(Gradual {
                    booster: Booster::new(short, rows, &options),
                    trees: Vec::new(),
                })
            }
            Self::Oblique { price } => {
                Box::new(Oblique::new(data, rows, options, price, (steps / 4).max(1)))
            }
        }
    }
}

struct Pruned<'a> {
    data: &'a Dataset,
    grown: Grown,
    strengths: Vec<f64>,
}

impl Climber for Pruned<'_> {
    fn climb(&mut self, ruler: &Ruler) -> Option<Ensemble> {
        // Among equally strong splits, a parent comes before its children.
        let mut order: Vec<usize> =
            (0..self.strengths.len()).filter(|&node| self.strengths[node] >= 0.0).collect();
        order.sort_by(|&a, &b| self.strengths[b].total_cmp(&self.strengths[a]));
        let mut ranks = vec![usize::MAX; self.strengths.len()];
        order.iter().enumerate().for_each(|(rank, &node)| ranks[node] = rank);
        let candidate = |splits| {
            Ensemble::averaged(
                &self.data.schema,
                vec![self.grown.pruned(|node| ranks[node] >= splits)],
            )
        };
        ruler.largest(order.len().min(ruler.bytes / 2) + 1, candidate)
    }
}

struct Wood<'a> {
    data: &'a Dataset,
    rows: &'a [u32],
    options: LearnOptions,
    trees: Vec<Tree<Scores<f64>>>,
}

impl Climber for Wood<'_> {
    fn climb(&mut self, ruler: &Ruler) -> Option<Ensemble> {
        const MOST: usize = 64;
        let averaged = |trees: &[_]| Ensemble::averaged(&self.data.schema, trees.to_vec());
        while self.trees.is_empty() || self.trees.len() < MOST && ruler.fits(&averaged(&self.trees))
        {
            let more = LearnOptions {
                trees: Some(self.trees.len().max(2)),
                seed: self.options.seed ^ self.trees.len() as u64,
                ..self.options.clone()
            };
            self.trees.extend(forest::fit(self.data, self.rows, &more, &()));
        }
        ruler.largest(self.trees.len() - 1, |extra| averaged(&self.trees[..extra + 2]))
    }
}

struct Gradual<'a> {
    booster: Booster<'a>,
    trees: Vec<Tree<Scores<f64>>>,
}

impl Climber for Gradual<'_> {
    fn climb(&mut self, ruler: &Ruler) -> Option<Ensemble> {
        const MOST: usize = 2000;
        while self.trees.is_empty()
            || self.trees.len() < MOST && ruler.fits(&self.booster.ensemble(self.trees.clone()))
        {
            (0..=self.trees.len() / 8).for_each(|_| self.trees.extend(self.booster.round()));
        }
        ruler.largest(self.trees.len(), |last| self.booster.ensemble(self.trees[..=last].to_vec()))
    }
}

struct Boosted<'a> {
    trees: Refitted<'a>,
    leaves: usize,
    depth: usize,
}

impl Climber for Boosted<'_> {
    fn climb(&mut self, ruler: &Ruler) -> Option<Ensemble> {
        /// The work that growing trees again may take at each size.
        const PATIENCE: usize = 150_000_000;
        let Self { trees, leaves, depth } = self;
        let mut growing = true;
        while growing && (trees.trees() == 0 || ruler.fits(&trees.ensemble())) {
            growing = (0..=trees.trees() / 8).all(|_| trees.add(*leaves, *depth));
            trees.refit();
        }
        for _ in 0..(PATIENCE / (trees.work_per_tree() * trees.trees())).min(2) {
            trees.regrow(*depth);
        }
        // Drop the trees that pay least, then fill what room that leaves with a smaller one.
        while trees.trees() > 0 && !ruler.fits(&trees.ensemble()) {
            let over = ruler.measure(&trees.ensemble()).0.saturating_sub(ruler.bytes);
            (0..=trees.trees() * over / ruler.bytes.max(over) / 2)
                .for_each(|_| trees.remove(trees.weakest()));
        }
        let mut best = (trees.trees() > 0).then(|| trees.ensemble());
        let mut small = *leaves;
        while small > 2 && trees.trees() < 32 {
            small = (small / 2).max(2);
            if trees.add(small, *depth) && !ruler.fits(&trees.ensemble()) {
                trees.remove(trees.trees() - 1);
            }
        }
        for _ in 0..2 {
            trees.refit();
            best = Some(trees.ensemble())
                .filter(|ensemble| trees.trees() > 0 && ruler.fits(ensemble))
                .or(best);
        }
        best
    }
}

impl Climber for Oblique<'_> {
    fn climb(&mut self, ruler: &Ruler) -> Option<Ensemble> {
        let room = |tree: &Self| ruler.bytes as f64 - ruler.measure(&tree.ensemble()).0 as f64;
        // Growing past the limit and cutting back finds better trees than stopping at it.
        for _ in 0..8 {
            let room = room(self) + 0.15 * ruler.bytes as f64;
            if room <= 0.0 || !self.grow(room.min(0.25 * self.bytes())) {
                break;
            }
            self.improve();
        }
        for polish in [true, true, false] {
            while !ruler.fits(&self.ensemble()) && self.bytes() > 0.0 {
                self.shrink((-room(self)).max(1.0 + self.bytes() / 200.0));
            }
            if polish {
                self.improve();
            }
        }
        Some(self.ensemble()).filter(|ensemble| ruler.fits(ensemble))
    }
}
