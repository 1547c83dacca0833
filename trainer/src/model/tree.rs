//! A decision tree in memory, whatever its leaves hold.

use infer::InputType;

use super::key::{MISSING, float_of, key_of, largest_key};

/// Classes, each with a score. A regression leaf has one entry, for class 0.
pub(crate) type Scores<T> = Vec<(u16, T)>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Test {
    /// Left if the key is at most the threshold. Every threshold from `gap.0` to `gap.1` would
    /// split the training rows in the same way.
    Number { input: usize, threshold: i32, gap: (i32, i32) },
    /// The members, in ascending order, go the opposite way to a missing value.
    Set { input: usize, members: Vec<u16> },
    /// Left if the weighted sum of fixed-point inputs is at most the threshold.
    Sum { terms: Vec<(usize, i8)>, threshold: i32 },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Split {
    pub test: Test,
    pub missing_right: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node<L> {
    /// A split, and the indices of its left and right child.
    Branch(Split, [usize; 2]),
    Leaf(L),
}

/// The root is first, and children come after their parents. Two parents may share a child.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tree<L> {
    pub nodes: Vec<Node<L>>,
}

impl Test {
    pub fn at_most(input: usize, threshold: i32) -> Self {
        Self::Number { input, threshold, gap: (threshold, threshold) }
    }

    /// The test midway between two neighbouring keys, with `low <= threshold < high`.
    /// Missing values come after all others, so `high` may be `MISSING`.
    pub fn between(input: usize, low: i32, high: i32, keys: InputType) -> Self {
        if high == MISSING {
            return Self::at_most(input, largest_key(keys));
        }
        let middle = match keys {
            InputType::F32 => {
                key_of(f64::midpoint(float_of(low).into(), float_of(high).into()) as f32)
            }
            InputType::U8 | InputType::I16 | InputType::I32 => {
                ((i64::from(low) + i64::from(high)) >> 1) as i32
            }
        };
        Self::Number {
            input,
            threshold: if (low..high).contains(&middle) { middle } else { low },
            gap: (low, high - 1),
        }
    }

    /// The test that every float passes, which leaves only missing values to go right.
    pub fn present(input: usize) -> Self {
        Self::at_most(input, key_of(f32::INFINITY))
    }

    /// The inputs that it reads.
    pub fn inputs(&self) -> impl Iterator<Item = usize> {
        let (one, terms) = match self {
            Self::Number { input, .. } | Self::Set { input, .. } => (Some(*input), &[][..]),
            Self::Sum { terms, .. } => (None, &terms[..]),
        };
        one.into_iter().chain(terms.iter().map(|term| term.0))
    }
}

impl<L> Tree<L> {
    pub fn leaf(leaf: L) -> Self {
        Self { nodes: vec![Node::Leaf(leaf)] }
    }

    /// From nodes that each come after their children, and so end with the root.
    pub fn from_children_first(nodes: Vec<Node<L>>) -> Self {
        let root = nodes.len() - 1;
        let flipped = |node| match node {
            Node::Branch(split, children) => {
                Node::Branch(split, children.map(|child| root - child))
            }
            leaf => leaf,
        };
        Self { nodes: nodes.into_iter().rev().map(flipped).collect() }
    }

    pub fn children(&self, node: usize) -> Option<[usize; 2]> {
        if let Node::Branch(_, children) = self.nodes[node] { Some(children) } else { None }
    }

    pub fn splits(&self) -> impl Iterator<Item = &Split> {
        self.nodes
            .iter()
            .filter_map(|node| if let Node::Branch(split, _) = node { Some(split) } else { None })
    }

    pub fn splits_mut(&mut self) -> impl Iterator<Item = &mut Split> {
        self.nodes
            .iter_mut()
            .filter_map(|node| if let Node::Branch(split, _) = node { Some(split) } else { None })
    }

    pub fn leaves(&self) -> impl Iterator<Item = &L> {
        self.nodes
            .iter()
            .filter_map(|node| if let Node::Leaf(leaf) = node { Some(leaf) } else { None })
    }

    /// The same tree with other leaves.
    pub fn map<M>(&self, mut convert: impl FnMut(&L) -> M) -> Tree<M> {
        let node = |node: &Node<L>| match node {
            Node::Branch(split, children) => Node::Branch(split.clone(), *children),
            Node::Leaf(leaf) => Node::Leaf(convert(leaf)),
        };
        Tree { nodes: self.nodes.iter().map(node).collect() }
    }

    /// A copy in preorder, with a leaf at each node for which `ends` gives one. It must give one
    /// for every node that is a leaf already.
    pub fn cut<M>(&self, mut ends: impl FnMut(usize) -> Option<M>) -> Tree<M> {
        let mut nodes: Vec<Node<M>> = Vec::new();
        let mut stack = vec![(0, usize::MAX)];
        while let Some((old, right_of)) = stack.pop() {
            let new = nodes.len();
            if let Some(Node::Branch(_, children)) = nodes.get_mut(right_of) {
                children[1] = new;
            }
            match (ends(old), &self.nodes[old]) {
                (Some(leaf), _) => nodes.push(Node::Leaf(leaf)),
                (None, Node::Branch(split, [left, right])) => {
                    nodes.push(Node::Branch(split.clone(), [new + 1, 0]));
                    stack.extend([(*right, new), (*left, usize::MAX)]);
                }
                (None, Node::Leaf(_)) => unreachable!("a leaf must end the tree"),
            }
        }
        Tree { nodes }
    }

    /// A figure for every node, worked out from the leaves up.
    pub fn fold<T: Clone + Default>(
        &self,
        leaf: impl Fn(&L) -> T,
        branch: impl Fn(&Split, &T, &T) -> T,
    ) -> Vec<T> {
        let mut figures = vec![T::default(); self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate().rev() {
            figures[index] = match node {
                Node::Leaf(value) => leaf(value),
                Node::Branch(split, [left, right]) => {
                    branch(split, &figures[*left], &figures[*right])
                }
            };
        }
        figures
    }

    /// The leaves below each node, counting a shared one each time it is reached.
    pub fn leaf_counts(&self) -> Vec<usize> {
        self.fold(|_| 1, |_, left: &usize, right| left.saturating_add(*right))
    }

    /// The most comparisons and terms on any path. The device spends a step even on a lone leaf.
    pub fn steps(&self) -> usize {
        self.fold(|_| 0, |split, left: &usize, right| split.test.inputs().count() + left.max(right))
            [0]
        .max(1)
    }

    /// The input of a node that tests for one category, which is how a many-way split is stored.
    fn one_category_input(&self, node: usize) -> Option<usize> {
        match &self.nodes[node] {
            Node::Branch(Split { test: Test::Set { input, members }, missing_right: true }, _) => {
                (members.len() == 1).then_some(*input)
            }
            Node::Branch(..) | Node::Leaf(_) => None,
        }
    }

    /// The node that continues this one's many-way split.
    pub fn next_in_many_way(&self, node: usize) -> Option<usize> {
        let input = self.one_category_input(node)?;
        let [_, right] = self.children(node)?;
        (self.one_category_input(right) == Some(input)).then_some(right)
    }

    /// The most splits from the root to a leaf. A many-way split counts once.
    pub fn depth(&self) -> usize {
        let mut depths = vec![0; self.nodes.len()];
        for node in (0..depths.len()).rev() {
            if let Some([left, right]) = self.children(node) {
                let step_right = usize::from(self.next_in_many_way(node).is_none());
                depths[node] = (1 + depths[left]).max(step_right + depths[right]);
            }
        }
        depths[0]
    }
}

/// The class with the highest score, the first on a tie.
pub(crate) fn winner<T: PartialOrd + Copy>(scores: &[(u16, T)]) -> u16 {
    let better = |best: (u16, T), next: (u16, T)| {
        if next.1 > best.1 || next.1 == best.1 && next.0 < best.0 { next } else { best }
    };
    scores.iter().copied().reduce(better).map_or(0, |best| best.0)
}
