//! One tree whose splits may be weighted sums, improved node by node (tree alternating
//! optimisation). With the rest of the tree held still, a node has only to send each row to the
//! side that serves it better, which is a two-class problem.

mod logistic;
mod plane;

use self::plane::{CareRow, FixedRows};
use super::exact::Growth;
use super::grow::Stopping;
use super::loss::Targets;
use super::{ClassWeight, Criterion, single};
use crate::dataset::Dataset;
use crate::dataset::route::partition;
use crate::model::Task;
use crate::model::ensemble::Ensemble;
use crate::model::tree::{Node, Scores, Split, Test, Tree};
use crate::support::interrupt;

/// What a leaf predicts: each class's share, or the standardised value.
#[derive(Clone, Default)]
struct Leaf {
    values: Vec<f32>,
    /// The sum of their squares.
    squares: f32,
}

/// A leaf's best split.
#[derive(Clone)]
struct NewSplit {
    node: usize,
    split: Split,
    gain_per_byte: f64,
}

/// A way to remove a split: all its rows go to one child, which takes its place.
struct Removal {
    node: usize,
    kept: usize,
    /// The bytes that it frees.
    saved: f64,
    loss_per_byte: f64,
}

pub(crate) struct Oblique<'a> {
    fixed_rows: FixedRows<'a>,
    targets: Targets,
    tree: Tree<Leaf>,
    task: Task,
    settings: ObliqueSettings,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ObliqueSettings {
    /// The logistic loss that a term must remove.
    pub penalty: f64,
    pub most_terms: usize,
    /// Only its limits on depth and leaves apply.
    pub stopping: Stopping,
    pub class_weight: ClassWeight,
}

/// About how many bytes a split and its extra leaf take.
fn bytes(split: &Split) -> f64 {
    match &split.test {
        Test::Sum { terms, .. } => 8.0 + 2.0 * terms.len() as f64,
        Test::Number { .. } | Test::Set { .. } => 5.0,
    }
}

impl<'a> Oblique<'a> {
    pub fn new(data: &'a Dataset, rows: &'a [u32], settings: ObliqueSettings) -> Self {
        let mut oblique = Self {
            fixed_rows: FixedRows::new(data, rows),
            targets: Targets::new(data, rows, settings.class_weight),
            tree: Tree::leaf(Leaf::default()),
            task: data.task(),
            settings,
        };
        oblique.fit_leaves();
        oblique
    }

    /// About how many bytes the tree takes.
    pub fn bytes(&self) -> f64 {
        self.tree.splits().map(bytes).sum()
    }

    /// The leaf for some rows, and their squared error under it.
    fn leaf(&self, places: &[u32]) -> (Leaf, f64) {
        let Targets { values, weights, .. } = &self.targets;
        let mut sums = vec![0.0; self.fixed_rows.data.strata()];
        let mut weight = 0.0;
        let mut squares = 0.0;
        for &place in places {
            let own = weights[place as usize];
            let value = values[place as usize];
            let (slot, value) = match self.task {
                Task::Classify => (value as usize, 1.0),
                Task::Regress => (0, value),
            };
            sums[slot] += own * value;
            weight += own;
            squares += own * value * value;
        }
        let means = || sums.iter().map(|sum| sum / weight.max(1e-9));
        let own: f64 = means().map(|mean| mean * mean).sum();
        (
            Leaf { values: means().map(|mean| mean as f32).collect(), squares: own as f32 },
            squares - weight * own,
        )
    }

    /// A row's squared error under a leaf, less what is the same for every leaf.
    #[inline]
    fn loss(&self, leaf: &Leaf, place: u32) -> f32 {
        let value = self.targets.values[place as usize];
        let agreement = match self.task {
            Task::Classify => leaf.values[value as usize],
            Task::Regress => leaf.values[0] * value as f32,
        };
        self.targets.weights[place as usize] as f32 * (leaf.squares - 2.0 * agreement)
    }

    fn loss_below(&self, mut node: usize, place: u32) -> f32 {
        loop {
            match &self.tree.nodes[node] {
                Node::Leaf(leaf) => return self.loss(leaf, place),
                Node::Branch(split, children) => {
                    node = children[usize::from(self.fixed_rows.goes_right(split, place))]
                }
            }
        }
    }

    /// Calls `visit` with each node, its depth and its rows, from the top. It may change the node's split.
    fn descend(&mut self, mut visit: impl FnMut(&mut Self, usize, usize, &[u32])) {
        let mut places: Vec<u32> = (0..self.fixed_rows.rows.len() as u32).collect();
        let mut stack = vec![(0, 0, &mut places[..])];
        while let Some((node, depth, places)) = stack.pop() {
            interrupt::check();
            visit(self, node, depth, places);
            if let Node::Branch(split, [left, right]) = &self.tree.nodes[node] {
                let count = partition(places, |_, place| self.fixed_rows.goes_right(split, place));
                let sides = places.split_at_mut(count);
                stack.extend([(*left, depth + 1, sides.0), (*right, depth + 1, sides.1)]);
            }
        }
    }

    /// Fits the leaves to their rows. Gives each node's scores and error if it were a leaf.
    fn fit_leaves(&mut self) -> Vec<(Leaf, f64)> {
        let mut fits = vec![(Leaf::default(), 0.0); self.tree.nodes.len()];
        self.descend(|this, node, _, places| {
            fits[node] = this.leaf(places);
            // A leaf that has lost its rows keeps its answer, which may win some back.
            if let Node::Leaf(leaf) = &mut this.tree.nodes[node]
                && (!places.is_empty() || leaf.values.is_empty())
            {
                leaf.clone_from(&fits[node].0);
            }
        });
        fits
    }

    /// What a byte must be worth, in squared error.
    fn byte_price(&self) -> f64 {
        self.settings.penalty / 4.0
    }

    /// A new weighted sum for these rows, unless the present split does better for its bytes.
    fn best_for(&self, care_rows: &[CareRow], present: &Split) -> Option<Split> {
        let cost = |split: &Split| {
            let misrouted = care_rows.iter().filter(|row| {
                self.fixed_rows.goes_right(split, row.place) != (row.preference > 0.0)
            });
            2.0 * misrouted.map(|row| f64::from(row.preference.abs())).sum::<f64>()
                + self.byte_price() * bytes(split)
        };
        self.fixed_rows
            .fit(care_rows, present, self.settings.penalty, self.settings.most_terms)
            .filter(|split| cost(split) <= cost(present) * 1.02)
    }

    /// The rows whose loss differs between two sides. One that is right on one side and wrong on
    /// the other has a preference of 1 or -1.
    fn care_rows(places: &[u32], loss: impl Fn(usize, u32) -> f32) -> Vec<CareRow> {
        places
            .iter()
            .map(|&place| CareRow { place, preference: (loss(0, place) - loss(1, place)) / 2.0 })
            .filter(|row| row.preference.abs() > 0.02)
            .collect()
    }

    /// Fits every split again, from the root down, and then the leaves.
    pub fn improve(&mut self) {
        self.descend(|this, node, _, places| {
            let Node::Branch(present, children) = &this.tree.nodes[node] else { return };
            let care_rows =
                Self::care_rows(places, |side, place| this.loss_below(children[side], place));
            if let Some(split) =
                (care_rows.len() > 1).then(|| this.best_for(&care_rows, present)).flatten()
            {
                this.tree.nodes[node] = Node::Branch(split, *children);
            }
        });
        self.fit_leaves();
    }

    /// The leaves that a split makes of some rows, and their error.
    fn sides(&self, split: &Split, places: &[u32]) -> ([Leaf; 2], f64) {
        let mut places = places.to_vec();
        let count = partition(&mut places, |_, place| self.fixed_rows.goes_right(split, place));
        let left = self.leaf(&places[..count]);
        let right = self.leaf(&places[count..]);
        ([left.0, right.0], left.1 + right.1)
    }

    /// Starts from CART's split, and lets the split and its two leaves improve each other.
    fn new_split(&self, node: usize, places: &[u32]) -> Option<NewSplit> {
        let error = self.leaf(places).1;
        let rows: Vec<u32> =
            places.iter().map(|&place| self.fixed_rows.rows[place as usize]).collect();
        if error <= 1e-9 {
            return None;
        }
        let stump = Growth::to_depth(1, Criterion::Gini);
        let stump = single::grow(self.fixed_rows.data, &rows, &stump, self.settings.class_weight);
        let mut split = stump.tree.splits().next()?.clone();
        let (mut leaves, mut left) = self.sides(&split, places);
        for _ in 0..3 {
            let care_rows = Self::care_rows(places, |side, place| self.loss(&leaves[side], place));
            let Some(next) = self
                .fixed_rows
                .fit(&care_rows, &split, self.settings.penalty, self.settings.most_terms)
                .filter(|_| care_rows.len() > 1)
            else {
                break;
            };
            let (next_leaves, next_left) = self.sides(&next, places);
            if next_left + self.byte_price() * bytes(&next)
                >= left + self.byte_price() * bytes(&split)
            {
                break;
            }
            split = next;
            leaves = next_leaves;
            left = next_left;
        }
        (left < error).then(|| NewSplit {
            node,
            gain_per_byte: (error - left) / bytes(&split),
            split,
        })
    }

    /// Splits the leaves that gain most for their bytes, for about `room` bytes. False if none can be.
    pub fn grow(&mut self, mut room: f64) -> bool {
        let mut new_splits = Vec::new();
        self.descend(|this, node, depth, places| {
            if this.tree.children(node).is_none() && depth < this.settings.stopping.max_depth {
                new_splits.extend(this.new_split(node, places));
            }
        });
        new_splits.sort_by(|a, b| b.gain_per_byte.total_cmp(&a.gain_per_byte));
        new_splits.truncate(
            self.settings.stopping.max_leaves.unwrap_or(usize::MAX) - self.tree.leaves().count(),
        );
        let best = new_splits.first().map(|new_split| new_split.gain_per_byte);
        // A far poorer split should wait, since the new leaves may offer better ones.
        for NewSplit { node, split, .. } in new_splits
            .into_iter()
            .take_while(|new_split| Some(new_split.gain_per_byte * 4.0) >= best)
        {
            room -= bytes(&split);
            let first = self.tree.nodes.len();
            self.tree.nodes[node] = Node::Branch(split, [first, first + 1]);
            self.tree.nodes.extend([Node::Leaf(Leaf::default()), Node::Leaf(Leaf::default())]);
            if room <= 0.0 {
                break;
            }
        }
        self.fit_leaves();
        best.is_some()
    }

    /// Takes out the splits that gain least for their bytes, for about `excess` bytes. A split
    /// goes by giving all its rows to one side.
    pub fn shrink(&mut self, mut excess: f64) {
        while excess > 0.0 && self.tree.nodes.len() > 1 {
            let mut removals = self.removals(excess);
            removals.sort_by(|a, b| a.loss_per_byte.total_cmp(&b.loss_per_byte));
            let mut replacements: Vec<usize> = (0..self.tree.nodes.len()).collect();
            let batch = excess / 2.0;
            for &Removal { node, kept, saved, .. } in &removals[..removals.len().div_ceil(16)] {
                if replacements[node] == node && excess > batch {
                    replacements[node] = kept;
                    excess -= saved;
                }
            }
            self.replace_nodes(&replacements);
        }
        self.fit_leaves();
    }

    /// The two ways to remove each split. Bytes saved beyond the `excess` count for nothing.
    fn removals(&mut self, excess: f64) -> Vec<Removal> {
        let fits = self.fit_leaves();
        let mut removals = Vec::new();
        let below = self.tree.fold(|_| 0.0, |split, left: &f64, right| bytes(split) + left + right);
        self.descend(|this, node, _, places| {
            let Node::Branch(split, children) = &this.tree.nodes[node] else { return };
            let mut rises = [0.0; 2];
            for &place in places {
                let side = usize::from(this.fixed_rows.goes_right(split, place));
                rises[1 - side] += f64::from(
                    this.loss_below(children[1 - side], place)
                        - this.loss_below(children[side], place),
                );
            }
            if below[node] == bytes(split) {
                rises = [fits[node].1 - fits[children[0]].1 - fits[children[1]].1; 2];
            }
            for (kept, rise) in children.iter().copied().zip(rises) {
                let saved = below[node] - below[kept];
                let loss_per_byte = rise / saved.min(excess.max(bytes(split)));
                removals.push(Removal { node, kept, saved, loss_per_byte });
            }
        });
        removals
    }

    /// Puts each node's replacement in its place.
    fn replace_nodes(&mut self, replacements: &[usize]) {
        for (node, &replacement) in
            replacements.iter().enumerate().rev().filter(|(node, replacement)| node != *replacement)
        {
            self.tree.nodes[node] = self.tree.nodes[replacement].clone();
        }
        self.tree = self.tree.cut(|node| {
            if let Node::Leaf(leaf) = &self.tree.nodes[node] { Some(leaf.clone()) } else { None }
        });
    }

    pub fn ensemble(&self) -> Ensemble {
        let Targets { mean, deviation, .. } = self.targets;
        let scores = |leaf: &Leaf| -> Scores<f64> {
            let values = (0..)
                .zip(&leaf.values)
                .map(|(class, &value)| (class, mean + deviation * f64::from(value)));
            let kept: Scores<f64> =
                values.filter(|value| self.task == Task::Regress || value.1 > 0.0).collect();
            if kept.is_empty() { vec![(0, 1.0)] } else { kept }
        };
        Ensemble {
            scales: self.fixed_rows.scales.clone(),
            ..Ensemble::averaged(&self.fixed_rows.data.schema, vec![self.tree.map(scores)])
        }
    }
}
