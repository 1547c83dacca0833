//! How each learner fills a budget.

use super::{Budget, SearchSettings};
use crate::dataset::Dataset;
use crate::learn::boost::Booster;
use crate::learn::forest::{self, ForestSettings};
use crate::learn::grow::Grown;
use crate::learn::oblique::Oblique;
use crate::learn::prune;
use crate::learn::refit::RefitBooster;
use crate::model::ensemble::Ensemble;
use crate::model::tree::{Scores, Tree};

/// A learner that is given ever larger budgets, and starts each from the model that it has.
pub(super) trait Grower {
    /// The best model that it can make within the budget.
    fn grow_to(&mut self, budget: &Budget) -> Option<Ensemble>;
}

/// One full tree, pruned to each budget.
pub(super) struct TreeGrower<'a> {
    data: &'a Dataset,
    grown: Grown,
    /// Each split's place in the order of keeping them, which is the reverse of pruning.
    ranks: Vec<usize>,
    splits: usize,
}

impl<'a> TreeGrower<'a> {
    pub fn new(data: &'a Dataset, grown: Grown) -> Self {
        let alphas = prune::alphas(&grown, data.task());
        // The sort is stable, so on a tie a parent comes before its children.
        let mut order: Vec<usize> = (0..alphas.len()).filter(|&node| alphas[node] >= 0.0).collect();
        order.sort_by(|&a, &b| alphas[b].total_cmp(&alphas[a]));
        let mut ranks = vec![usize::MAX; alphas.len()];
        order.iter().enumerate().for_each(|(rank, &node)| ranks[node] = rank);
        Self { data, grown, ranks, splits: order.len() }
    }
}

impl Grower for TreeGrower<'_> {
    fn grow_to(&mut self, budget: &Budget) -> Option<Ensemble> {
        budget.largest(self.splits.min(budget.bytes / 2) + 1, |splits| {
            let tree = self.grown.pruned(|node| self.ranks[node] >= splits);
            Ensemble::averaged(&self.data.schema, vec![tree])
        })
    }
}

/// As many trees of a forest as fit.
pub(super) struct ForestGrower<'a> {
    pub data: &'a Dataset,
    pub rows: &'a [u32],
    /// Its count of trees is that of the first batch. Each later batch doubles the forest.
    pub settings: ForestSettings,
    pub trees: Vec<Tree<Scores<f64>>>,
}

impl Grower for ForestGrower<'_> {
    fn grow_to(&mut self, budget: &Budget) -> Option<Ensemble> {
        const MOST_TREES: usize = 64;
        let averaged = |trees: &[_]| Ensemble::averaged(&self.data.schema, trees.to_vec());
        while self.trees.is_empty()
            || self.trees.len() < MOST_TREES && budget.fits(&averaged(&self.trees))
        {
            let batch = ForestSettings {
                trees: self.trees.len().max(self.settings.trees),
                seed: self.settings.seed ^ self.trees.len() as u64,
                ..self.settings
            };
            self.trees.extend(forest::fit(self.data, self.rows, &batch, &()));
        }
        let forest =
            budget.largest(self.trees.len() - 1, |extra| averaged(&self.trees[..extra + 2]));
        // One tree links less code, and is better than no model.
        forest.or_else(|| Some(averaged(&self.trees[..1])).filter(|tree| budget.fits(tree)))
    }
}

/// As many rounds of boosting as fit.
pub(super) struct PlainBoostGrower<'a> {
    pub booster: Booster<'a>,
    pub trees: Vec<Tree<Scores<f64>>>,
}

impl PlainBoostGrower<'_> {
    pub const MOST_ROUNDS: usize = 2000;
}

impl Grower for PlainBoostGrower<'_> {
    fn grow_to(&mut self, budget: &Budget) -> Option<Ensemble> {
        while self.trees.is_empty()
            || self.trees.len() < Self::MOST_ROUNDS
                && budget.fits(&self.booster.ensemble(self.trees.clone()))
        {
            (0..=self.trees.len() / 8).for_each(|_| self.trees.extend(self.booster.round()));
        }
        budget.largest(self.trees.len(), |last| self.booster.ensemble(self.trees[..=last].to_vec()))
    }
}

/// Boosting that grows past the budget, improves its trees, and then drops the weakest.
pub(super) struct RefitGrower<'a> {
    booster: RefitBooster<'a>,
    leaves: usize,
    depth: usize,
}

impl<'a> RefitGrower<'a> {
    pub fn new(booster: RefitBooster<'a>, leaves: usize, settings: &SearchSettings) -> Self {
        // Under a limit on steps, a tree may be only a little deeper than its leaves need.
        let needed = leaves.ilog2() as usize + 1;
        let depth = settings.constraints.most_steps().map_or(usize::MAX, |steps| needed.min(steps));
        Self { booster, leaves, depth }
    }

    fn fits(&self, budget: &Budget) -> bool {
        budget.fits(&self.booster.ensemble())
    }

    fn grow_past(&mut self, budget: &Budget) {
        let mut growing = true;
        while growing && (self.booster.trees() == 0 || self.fits(budget)) {
            growing =
                (0..=self.booster.trees() / 8).all(|_| self.booster.add(self.leaves, self.depth));
            self.booster.refit();
        }
    }

    /// Grows every tree anew up to twice, as far as a fixed amount of work allows.
    fn regrow(&mut self) {
        const MOST_WORK: usize = 150_000_000;
        let passes = MOST_WORK / (self.booster.work_per_tree() * self.booster.trees());
        (0..passes.min(2)).for_each(|_| self.booster.regrow(self.depth));
    }

    fn drop_weakest(&mut self, budget: &Budget) {
        while self.booster.trees() > 0 && !self.fits(budget) {
            let excess = -budget.room(&self.booster.ensemble()) as usize;
            for _ in 0..=self.booster.trees() * excess / budget.bytes.max(excess) / 2 {
                self.booster.remove(self.booster.weakest());
            }
        }
    }

    /// Uses the room that is left for ever smaller trees.
    fn fill(&mut self, budget: &Budget) {
        let mut leaves = self.leaves;
        while leaves > 2 && self.booster.trees() < 32 {
            leaves = (leaves / 2).max(2);
            if self.booster.add(leaves, self.depth) && !self.fits(budget) {
                self.booster.remove(self.booster.trees() - 1);
            }
        }
    }
}

impl Grower for RefitGrower<'_> {
    fn grow_to(&mut self, budget: &Budget) -> Option<Ensemble> {
        self.grow_past(budget);
        self.regrow();
        self.drop_weakest(budget);
        let mut best = (self.booster.trees() > 0).then(|| self.booster.ensemble());
        self.fill(budget);
        // Refitting changes the scores, and so perhaps the size.
        for _ in 0..2 {
            self.booster.refit();
            if self.booster.trees() > 0 && self.fits(budget) {
                best = Some(self.booster.ensemble());
            }
        }
        best
    }
}

impl Grower for Oblique<'_> {
    fn grow_to(&mut self, budget: &Budget) -> Option<Ensemble> {
        let room = |tree: &Self| budget.room(&tree.ensemble());
        // Growing past the limit and cutting back finds better trees than stopping at it.
        for _ in 0..8 {
            let room = room(self) + 0.15 * budget.bytes as f64;
            if room <= 0.0 || !self.grow(room.min(0.25 * self.bytes())) {
                break;
            }
            self.improve();
        }
        for then_improve in [true, true, false] {
            while !budget.fits(&self.ensemble()) && self.bytes() > 0.0 {
                self.shrink((-room(self)).max(1.0 + self.bytes() / 200.0));
            }
            if then_improve {
                self.improve();
            }
        }
        Some(self.ensemble()).filter(|ensemble| budget.fits(ensemble))
    }
}
