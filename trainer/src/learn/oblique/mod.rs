//! One tree whose splits may be weighted sums, improved node by node (tree alternating
//! optimisation). With the rest of the tree held still, a node has only to send each row to the
//! side that serves it better, which is a two-class problem.

mod plane;

use self::plane::{Space, Wish};
use super::boost::Targets;
use super::{Depth, LearnOptions, Prune, single};
use crate::dataset::Dataset;
use crate::ensemble::Ensemble;
use crate::tree::{self, Node, Scores, Split, Test, Tree};

/// What a leaf predicts: each class's share, or the standardised value.
#[derive(Clone, Default)]
struct Leaf {
    values: Vec<f32>,
    /// The sum of their squares.
    squares: f32,
}

/// A leaf's best split.
#[derive(Clone)]
struct Sprout {
    node: usize,
    split: Split,
    gain_per_byte: f64,
}

pub(crate) struct Oblique<'a> {
    space: Space<'a>,
    targets: Targets,
    tree: Tree<Leaf>,
    /// The logistic loss that a term must remove.
    price: f64,
    stump: LearnOptions,
    max_depth: usize,
    max_leaves: usize,
    most_terms: usize,
}

/// About what a split and its extra leaf take.
fn bytes(split: &Split) -> f64 {
    match &split.test {
        Test::Sum { terms, .. } => 8.0 + 2.0 * terms.len() as f64,
        _ => 5.0,
    }
}

impl<'a> Oblique<'a> {
    pub fn new(
        data: &'a Dataset,
        rows: &'a [u32],
        options: &LearnOptions,
        price: f64,
        most_terms: usize,
    ) -> Self {
        let stump = LearnOptions {
            max_depth: Some(Depth::Most(1)),
            prune: Some(Prune::None),
            balanced: options.balanced,
            ..LearnOptions::default()
        };
        let mut oblique = Self {
            space: Space::new(data, rows),
            targets: Targets::new(data, rows, options.balanced),
            tree: Tree::leaf(Leaf::default()),
            price,
            stump,
            max_depth: options.stopping().max_depth,
            max_leaves: options.max_leaves.unwrap_or(usize::MAX),
            most_terms,
        };
        oblique.settle();
        oblique
    }

    /// About what the tree takes.
    pub fn bytes(&self) -> f64 {
        self.tree.splits().map(bytes).sum()
    }

    /// The leaf for some rows, and their squared error under it.
    fn leaf(&self, places: &[u32]) -> (Leaf, f64) {
        let Targets { classes, values, weights, .. } = &self.targets;
        let (mut sums, mut weight, mut squares) = (vec![0.0; (*classes).max(1)], 0.0, 0.0);
        for &place in places {
            let (own, value) = (weights[place as usize], values[place as usize]);
            let (slot, value) = if *classes == 0 { (0, value) } else { (value as usize, 1.0) };
            (sums[slot], weight, squares) =
                (sums[slot] + own * value, weight + own, squares + own * value * value);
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
        let agreement = if self.targets.classes == 0 {
            leaf.values[0] * value as f32
        } else {
            leaf.values[value as usize]
        };
        self.targets.weights[place as usize] as f32 * (leaf.squares - 2.0 * agreement)
    }

    fn loss_below(&self, mut node: usize, place: u32) -> f32 {
        loop {
            match &self.tree.nodes[node] {
                Node::Leaf(leaf) => return self.loss(leaf, place),
                Node::Branch(split, children) => {
                    node = children[usize::from(self.space.goes_right(split, place))]
                }
            }
        }
    }

    /// Calls `visit` with each node, its depth and its rows, from the top. It may change the node's split.
    fn descend(&mut self, mut visit: impl FnMut(&mut Self, usize, usize, &[u32])) {
        let mut places: Vec<u32> = (0..self.space.rows.len() as u32).collect();
        let mut stack = vec![(0, 0, &mut places[..])];
        while let Some((node, depth, places)) = stack.pop() {
            visit(self, node, depth, places);
            if let Node::Branch(split, [left, right]) = &self.tree.nodes[node] {
                let count = tree::partition(places, |_, place| self.space.goes_right(split, place));
                let sides = places.split_at_mut(count);
                stack.extend([(*left, depth + 1, sides.0), (*right, depth + 1, sides.1)]);
            }
        }
    }

    /// Fits the leaves to their rows. Gives each node's leaf and error, were it one.
    fn settle(&mut self) -> Vec<(Leaf, f64)> {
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
        self.price / 4.0
    }

    /// The split that serves `wishes` best for its bytes: a new sum, or the present one.
    fn best_for(&self, wishes: &[Wish], present: &Split) -> Option<Split> {
        let cost = |split: &Split| {
            let denied =
                wishes.iter().filter(|wish| self.space.goes_right(split, wish.0) != (wish.1 > 0.0));
            2.0 * denied.map(|wish| f64::from(wish.1.abs())).sum::<f64>()
                + self.byte_price() * bytes(split)
        };
        self.space
            .fit(wishes, present, self.price, self.most_terms)
            .filter(|split| cost(split) <= cost(present) * 1.02)
    }

    /// The rows whose loss differs between two sides. One that is right on one side and wrong on
    /// the other has a weight of 1.
    fn wishes(places: &[u32], loss: impl Fn(usize, u32) -> f32) -> Vec<Wish> {
        places
            .iter()
            .map(|&place| (place, (loss(0, place) - loss(1, place)) / 2.0))
            .filter(|wish| wish.1.abs() > 0.02)
            .collect()
    }

    /// Fits every split again, from the root down, and then the leaves.
    pub fn improve(&mut self) {
        self.descend(|this, node, _, places| {
            let Node::Branch(present, children) = &this.tree.nodes[node] else { return };
            let wishes = Self::wishes(places, |side, place| this.loss_below(children[side], place));
            if let Some(split) =
                (wishes.len() > 1).then(|| this.best_for(&wishes, present)).flatten()
            {
                this.tree.nodes[node] = Node::Branch(split, *children);
            }
        });
        self.settle();
    }

    /// The leaves that a split makes of some rows, and their error.
    fn sides(&self, split: &Split, places: &[u32]) -> ([Leaf; 2], f64) {
        let mut places = places.to_vec();
        let count = tree::partition(&mut places, |_, place| self.space.goes_right(split, place));
        let (left, right) = (self.leaf(&places[..count]), self.leaf(&places[count..]));
        ([left.0, right.0], left.1 + right.1)
    }

    /// Starts from CART's split, and lets the split and its two leaves improve each other.
    fn sprout(&self, node: usize, places: &[u32]) -> Option<Sprout> {
        let error = self.leaf(places).1;
        let rows: Vec<u32> = places.iter().map(|&place| self.space.rows[place as usize]).collect();
        let mut split = (error > 1e-9)
            .then(|| single::grow(self.space.data, &rows, &self.stump))?
            .tree
            .splits()
            .next()?
            .clone();
        let (mut leaves, mut left) = self.sides(&split, places);
        for _ in 0..3 {
            let wishes = Self::wishes(places, |side, place| self.loss(&leaves[side], place));
            let Some(next) = self
                .space
                .fit(&wishes, &split, self.price, self.most_terms)
                .filter(|_| wishes.len() > 1)
            else {
                break;
            };
            let (next_leaves, next_left) = self.sides(&next, places);
            if next_left + self.byte_price() * bytes(&next)
                >= left + self.byte_price() * bytes(&split)
            {
                break;
            }
            (split, leaves, left) = (next, next_leaves, next_left);
        }
        (left < error).then(|| Sprout {
            node,
            gain_per_byte: (error - left) / bytes(&split),
            split,
        })
    }

    /// Splits the leaves that gain most for their bytes, for about `room` bytes. False if none can be.
    pub fn grow(&mut self, mut room: f64) -> bool {
        let mut sprouts = Vec::new();
        self.descend(|this, node, depth, places| {
            if this.tree.children(node).is_none() && depth < this.max_depth {
                sprouts.extend(this.sprout(node, places));
            }
        });
        sprouts.sort_by(|a, b| b.gain_per_byte.total_cmp(&a.gain_per_byte));
        sprouts.truncate(self.max_leaves - self.tree.leaves().count());
        let best = sprouts.first().map(|sprout| sprout.gain_per_byte);
        // A far poorer split should wait, since the new leaves may offer better ones.
        for Sprout { node, split, .. } in
            sprouts.into_iter().take_while(|sprout| Some(sprout.gain_per_byte * 4.0) >= best)
        {
            room -= bytes(&split);
            let first = self.tree.nodes.len();
            self.tree.nodes[node] = Node::Branch(split, [first, first + 1]);
            self.tree.nodes.extend([Node::Leaf(Leaf::default()), Node::Leaf(Leaf::default())]);
            if room <= 0.0 {
                break;
            }
        }
        self.settle();
        best.is_some()
    }

    /// Takes out the splits that gain least for their bytes, for about `excess` bytes. A split
    /// goes by giving all its rows to one side.
    pub fn shrink(&mut self, mut excess: f64) {
        while excess > 0.0 && self.tree.nodes.len() > 1 {
            let (fits, mut cuts) = (self.settle(), Vec::new());
            let below =
                self.tree.fold(|_| 0.0, |split, left: &f64, right| bytes(split) + left + right);
            self.descend(|this, node, _, places| {
                let Node::Branch(split, children) = &this.tree.nodes[node] else { return };
                let mut rises = [0.0; 2];
                for &place in places {
                    let side = usize::from(this.space.goes_right(split, place));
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
                    cuts.push((rise / saved.min(excess.max(bytes(split))), node, kept, saved));
                }
            });
            cuts.sort_by(|a, b| a.0.total_cmp(&b.0));
            let mut heirs: Vec<usize> = (0..below.len()).collect();
            let batch = excess / 2.0;
            for &(_, node, kept, saved) in &cuts[..cuts.len().div_ceil(16)] {
                if heirs[node] == node && excess > batch {
                    (heirs[node], excess) = (kept, excess - saved);
                }
            }
            self.bypass(&heirs);
        }
        self.settle();
    }

    /// Puts each node's heir in its place.
    fn bypass(&mut self, heirs: &[usize]) {
        for (node, &heir) in heirs.iter().enumerate().rev().filter(|(node, heir)| node != *heir) {
            self.tree.nodes[node] = self.tree.nodes[heir].clone();
        }
        self.tree = self.tree.cut(|node| {
            if let Node::Leaf(leaf) = &self.tree.nodes[node] { Some(leaf.clone()) } else { None }
        });
    }

    pub fn ensemble(&self) -> Ensemble {
        let Targets { classes, centre, spread, .. } = self.targets;
        let scores = |leaf: &Leaf| -> Scores<f64> {
            let values = (0..)
                .zip(&leaf.values)
                .map(|(class, &value)| (class, centre + spread * f64::from(value)));
            let kept: Scores<f64> = values.filter(|value| classes == 0 || value.1 > 0.0).collect();
            if kept.is_empty() { vec![(0, 1.0)] } else { kept }
        };
        Ensemble {
            scales: self.space.scales.clone(),
            ..Ensemble::averaged(&self.space.data.schema, vec![self.tree.map(scores)])
        }
    }
}
