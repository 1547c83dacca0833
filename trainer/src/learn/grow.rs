//! The one grower. It knows when to stop and in what order to split, and nothing of how.

use std::collections::BinaryHeap;

use rayon::prelude::*;

use crate::tree::{Node, Scores, Split, Tree};

/// Regions with more rows than this share their work among threads; smaller ones are a job each.
pub(super) const LARGE: usize = 16_384;

/// What a node's training rows amount to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Summary {
    pub rows: usize,
    pub weight: f64,
    /// Exactly 0 if there is nothing left to learn.
    pub impurity: f64,
    /// What the node would say as a leaf.
    pub scores: Scores<f64>,
}

/// A way to split a region.
pub(super) struct Choice {
    pub split: Split,
    /// In a many-way split, the tests that go on to part the right side.
    pub more: Vec<Split>,
    /// The fall in weight times impurity.
    pub gain: f64,
}

/// The rows that reach a node, in whatever form suits the search for a split.
pub(super) trait Region: Sized + Send {
    fn summary(&mut self) -> &mut Summary;

    fn choose(&mut self) -> Option<Choice>;

    /// `last` promises that neither part will be asked to choose or divide.
    fn divide(self, split: &Split, last: bool) -> [Self; 2];
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Stopping {
    pub max_depth: usize,
    pub max_leaves: Option<usize>,
    pub min_split: usize,
    pub min_impurity: f64,
    pub min_gain: f64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    pub summary: Summary,
    /// Splits above the node. A many-way split counts once.
    pub depth: usize,
    /// Whether the node only carries on its parent's many-way split, and so cannot be a leaf.
    pub continues: bool,
}

/// A tree with the facts of each node.
#[derive(Clone, Debug)]
pub(crate) struct Grown {
    pub tree: Tree<()>,
    pub facts: Vec<Facts>,
}

impl Grown {
    fn stump() -> Self {
        Self { tree: Tree::leaf(()), facts: vec![Facts::default()] }
    }

    /// The tree, cut short at the nodes where `ends` holds.
    pub fn pruned(&self, ends: impl Fn(usize) -> bool) -> Tree<Scores<f64>> {
        self.tree.cut(|node| {
            let facts = &self.facts[node];
            (self.tree.children(node).is_none() || !facts.continues && ends(node))
                .then(|| facts.summary.scores.clone())
        })
    }

    /// Puts `subtree` in the place of a leaf.
    fn graft(&mut self, at: usize, subtree: Self) {
        let offset = self.facts.len() - 1;
        for (index, (mut node, facts)) in
            subtree.tree.nodes.into_iter().zip(subtree.facts).enumerate()
        {
            if let Node::Branch(_, children) = &mut node {
                *children = children.map(|child| child + offset);
            }
            if index == 0 {
                (self.tree.nodes[at], self.facts[at]) = (node, facts);
            } else {
                self.tree.nodes.push(node);
                self.facts.push(facts);
            }
        }
    }
}

/// A leaf that may yet be split.
struct Open<R> {
    node: usize,
    depth: usize,
    region: R,
}

impl Stopping {
    fn choose<R: Region>(&self, open: &mut Open<R>) -> Option<Choice> {
        let Summary { rows, weight, impurity, .. } = *open.region.summary();
        if open.depth >= self.max_depth
            || rows < self.min_split
            || impurity == 0.0
            || impurity < self.min_impurity
        {
            return None;
        }
        // A gain that is 0 but for rounding still meets a minimum of 0.
        open.region.choose().filter(|choice| choice.gain.max(0.0) >= self.min_gain * weight)
    }

    /// Closes `open` as a leaf or as `choice`, and hands each new leaf to `opened`.
    fn close<R: Region>(
        &self,
        grown: &mut Grown,
        mut open: Open<R>,
        choice: Option<Choice>,
        mut opened: impl FnMut(Open<R>),
    ) {
        let depth = open.depth;
        grown.facts[open.node] =
            Facts { summary: std::mem::take(open.region.summary()), depth, continues: false };
        let Some(choice) = choice else { return };
        let mut splits = std::iter::once(choice.split).chain(choice.more).peekable();
        while let Some(split) = splits.next() {
            let [left, right] =
                open.region.divide(&split, depth + 1 >= self.max_depth && splits.peek().is_none());
            let first = grown.facts.len();
            grown.tree.nodes[open.node] = Node::Branch(split, [first, first + 1]);
            grown.tree.nodes.extend([Node::Leaf(()), Node::Leaf(())]);
            grown
                .facts
                .extend([Facts::default(), Facts { depth, continues: true, ..Facts::default() }]);
            opened(Open { node: first, depth: depth + 1, region: left });
            open = Open { node: first + 1, depth: depth + 1, region: right };
        }
        opened(open);
    }

    pub(super) fn grow<R: Region>(&self, region: R) -> Grown {
        let root = Open { node: 0, depth: 0, region };
        match self.max_leaves {
            Some(leaves) => self.best_first(root, leaves),
            None => self.in_parallel(root),
        }
    }

    fn best_first<R: Region>(&self, root: Open<R>, max_leaves: usize) -> Grown {
        let mut grown = Grown::stump();
        let mut fresh = vec![root];
        let (mut waiting, mut queue) = (Vec::new(), BinaryHeap::new());
        let mut leaves = 1;
        loop {
            for mut open in std::mem::take(&mut fresh) {
                let choice = if leaves < max_leaves { self.choose(&mut open) } else { None };
                // The bits of a float that is not negative order as it does.
                let gain = choice.as_ref().map_or(0, |choice| choice.gain.max(0.0).to_bits());
                queue.push((gain, std::cmp::Reverse(waiting.len())));
                waiting.push(Some((open, choice)));
            }
            let Some((open, choice)) = queue.pop().and_then(|(_, place)| waiting[place.0].take())
            else {
                return grown;
            };
            let choice = choice.filter(|choice| leaves + choice.more.len() < max_leaves);
            leaves += choice.as_ref().map_or(0, |choice| 1 + choice.more.len());
            self.close(&mut grown, open, choice, |open| fresh.push(open));
        }
    }

    /// Splits large regions a level at a time, and gives each small one a thread to itself.
    fn in_parallel<R: Region>(&self, mut root: Open<R>) -> Grown {
        let mut grown = Grown::stump();
        // Room that is never used costs no memory, but outgrown buffers would.
        grown.facts.reserve(root.region.summary().rows / 4);
        grown.tree.nodes.reserve(grown.facts.capacity());
        let mut level = vec![root];
        while !level.is_empty() {
            let steps: Vec<_> = level
                .into_par_iter()
                .with_max_len(1)
                .map(|open| (open.node, self.advance(open)))
                .collect();
            level = Vec::new();
            for (at, (subtree, opened)) in steps {
                let offset = grown.facts.len() - 1;
                grown.graft(at, subtree);
                level.extend(
                    opened.into_iter().map(|open| Open { node: open.node + offset, ..open }),
                );
            }
        }
        grown
    }

    /// One split of a large region, or all the splits of a small one.
    fn advance<R: Region>(&self, mut open: Open<R>) -> (Grown, Vec<Open<R>>) {
        let large = open.region.summary().rows > LARGE;
        let mut grown = Grown::stump();
        let mut stack = vec![Open { node: 0, ..open }];
        while let Some(mut open) = stack.pop() {
            let choice = self.choose(&mut open);
            self.close(&mut grown, open, choice, |open| stack.push(open));
            if large {
                break;
            }
        }
        grown.facts.shrink_to_fit();
        grown.tree.nodes.shrink_to_fit();
        (grown, stack)
    }
}
