//! Grows every kind of tree. It decides when to stop and which node to split next. How a node is
//! split is left to its [`Region`].

use std::collections::BinaryHeap;

use rayon::prelude::*;

use crate::model::tree::{Node, Scores, Split, Tree};
use crate::support::interrupt;

/// Regions with more rows than this share their work among threads; smaller ones are a job each.
pub(super) const LARGE: usize = 16_384;

/// The totals of a node's training rows.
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
    /// In a many-way split, the further tests that split the right side.
    pub more: Vec<Split>,
    /// The fall in weight times impurity.
    pub gain: f64,
}

/// The rows that reach a node, in whatever form suits the search for a split.
pub(super) trait Region: Sized + Send {
    fn summary(&mut self) -> &mut Summary;

    fn choose(&mut self) -> Option<Choice>;

    /// The rows on each side. With `last`, neither side will be split again, which saves work.
    fn divide(self, split: &Split, last: bool) -> [Self; 2];
}

/// When a node stays a leaf.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stopping {
    pub max_depth: usize,
    pub max_leaves: Option<usize>,
    pub min_split: usize,
    pub min_impurity: f64,
    pub min_gain: f64,
}

impl Default for Stopping {
    /// No limits.
    fn default() -> Self {
        Self {
            max_depth: usize::MAX,
            max_leaves: None,
            min_split: 2,
            min_impurity: 0.0,
            min_gain: 0.0,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct NodeInfo {
    pub summary: Summary,
    /// Splits above the node. A many-way split counts once.
    pub depth: usize,
    /// Whether the node only carries on its parent's many-way split, and so cannot be a leaf.
    pub continues: bool,
}

/// A tree, with what is known of each node.
#[derive(Clone, Debug)]
pub(crate) struct Grown {
    pub tree: Tree<()>,
    pub info: Vec<NodeInfo>,
}

impl Grown {
    fn one_leaf() -> Self {
        Self { tree: Tree::leaf(()), info: vec![NodeInfo::default()] }
    }

    /// The tree, cut short at the nodes where `ends` holds.
    pub fn pruned(&self, ends: impl Fn(usize) -> bool) -> Tree<Scores<f64>> {
        self.tree.cut(|node| {
            let info = &self.info[node];
            (self.tree.children(node).is_none() || !info.continues && ends(node))
                .then(|| info.summary.scores.clone())
        })
    }

    /// Puts `subtree` in the place of a leaf.
    fn graft(&mut self, at: usize, subtree: Self) {
        let offset = self.info.len() - 1;
        for (index, (mut node, info)) in
            subtree.tree.nodes.into_iter().zip(subtree.info).enumerate()
        {
            if let Node::Branch(_, children) = &mut node {
                *children = children.map(|child| child + offset);
            }
            if index == 0 {
                self.tree.nodes[at] = node;
                self.info[at] = info;
            } else {
                self.tree.nodes.push(node);
                self.info.push(info);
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
        interrupt::check();
        let depth = open.depth;
        grown.info[open.node] =
            NodeInfo { summary: std::mem::take(open.region.summary()), depth, continues: false };
        let Some(choice) = choice else { return };
        let mut splits = std::iter::once(choice.split).chain(choice.more).peekable();
        while let Some(split) = splits.next() {
            let [left, right] =
                open.region.divide(&split, depth + 1 >= self.max_depth && splits.peek().is_none());
            let first = grown.info.len();
            grown.tree.nodes[open.node] = Node::Branch(split, [first, first + 1]);
            grown.tree.nodes.extend([Node::Leaf(()), Node::Leaf(())]);
            grown.info.extend([
                NodeInfo::default(),
                NodeInfo { depth, continues: true, ..NodeInfo::default() },
            ]);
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
        let mut grown = Grown::one_leaf();
        let mut fresh = vec![root];
        let mut waiting = Vec::new();
        let mut queue = BinaryHeap::new();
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
        let mut grown = Grown::one_leaf();
        // Reserved pages that are never touched take no memory, and growing would copy the buffers.
        grown.info.reserve(root.region.summary().rows / 4);
        grown.tree.nodes.reserve(grown.info.capacity());
        let mut level = vec![root];
        while !level.is_empty() {
            let steps: Vec<_> = level
                .into_par_iter()
                .with_max_len(1)
                .map(|open| (open.node, self.advance(open)))
                .collect();
            level = Vec::new();
            for (at, (subtree, opened)) in steps {
                let offset = grown.info.len() - 1;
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
        let mut grown = Grown::one_leaf();
        let mut stack = vec![Open { node: 0, ..open }];
        while let Some(mut open) = stack.pop() {
            let choice = self.choose(&mut open);
            self.close(&mut grown, open, choice, |open| stack.push(open));
            if large {
                break;
            }
        }
        grown.info.shrink_to_fit();
        grown.tree.nodes.shrink_to_fit();
        (grown, stack)
    }
}
