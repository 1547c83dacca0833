//! A decision tree in memory, whatever its leaves hold.

use infer::InputType;

use crate::dataset::{Dataset, MISSING};
use crate::schema::{float_of, key_of};

/// Classes, each with a score. A regression leaf has one entry, for class 0.
pub(crate) type Scores<T> = Vec<(u16, T)>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Test {
    /// Left if the key is at most the threshold. Any threshold from `gap.0` to `gap.1` parts the
    /// training rows alike.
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
            return Self::present(input);
        }
        let middle = match keys {
            InputType::F32 => {
                key_of(f64::midpoint(float_of(low).into(), float_of(high).into()) as f32)
            }
            _ => ((i64::from(low) + i64::from(high)) >> 1) as i32,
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

    pub fn inputs(&self) -> impl Iterator<Item = usize> {
        let (one, terms) = match self {
            Self::Number { input, .. } | Self::Set { input, .. } => (Some(*input), &[][..]),
            Self::Sum { terms, .. } => (None, &terms[..]),
        };
        one.into_iter().chain(terms.iter().map(|term| term.0))
    }
}

impl Split {
    /// The branch that a row takes while learning. `scales` makes a sum's inputs fixed point.
    #[inline]
    pub fn goes_right(&self, data: &Dataset, scales: &[i8], row: u32) -> bool {
        match &self.test {
            Test::Number { input, threshold, .. } => {
                let key = data.columns[*input][row as usize];
                key > *threshold || key == MISSING && self.missing_right
            }
            Test::Set { input, members } => {
                let code = u16::try_from(data.columns[*input][row as usize]);
                code.is_ok_and(|code| members.binary_search(&code).is_ok()) != self.missing_right
            }
            Test::Sum { terms, threshold } => {
                let products = terms.iter().map(|&(input, weight)| {
                    Some(data.fixed(input, row, scales[input])? * i32::from(weight))
                });
                products.sum::<Option<i32>>().map_or(self.missing_right, |sum| sum > *threshold)
            }
        }
    }

    /// [`goes_right`](Self::goes_right) for many rows, without a branch where that can be done.
    pub fn sides(&self, data: &Dataset, scales: &[i8], rows: &[u32]) -> Vec<bool> {
        let missing_right = self.missing_right;
        let keys = |input: usize| {
            let column = &data.columns[input][..];
            rows.iter().map(move |&row| column[row as usize])
        };
        match &self.test {
            &Test::Number { input, threshold, .. } => keys(input)
                .map(|key| (key > threshold) | (key == MISSING) & missing_right)
                .collect(),
            Test::Set { input, members } if members.last() < Some(&64) => {
                let set = members.iter().fold(0u64, |set, member| set | 1 << member);
                keys(*input)
                    .map(|code| (set.unbounded_shr(code as u32) & 1 == 1) != missing_right)
                    .collect()
            }
            _ => rows.iter().map(|&row| self.goes_right(data, scales, row)).collect(),
        }
    }
}

/// Moves the rows that go left to the front, in order, and gives their number.
/// `goes_right` gets a row's place and the row.
pub(crate) fn partition(rows: &mut [u32], mut goes_right: impl FnMut(usize, u32) -> bool) -> usize {
    let mut others = vec![0; rows.len() + 1];
    let (mut left, mut right) = (0, 0);
    for index in 0..rows.len() {
        let row = rows[index];
        let side = usize::from(goes_right(index, row));
        (rows[left], others[right]) = (row, row);
        (left, right) = (left + 1 - side, right + side);
    }
    rows[left..].copy_from_slice(&others[..right]);
    left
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

    /// A copy in preorder that ends wherever `ends` gives a leaf, as it must for every leaf here.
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

    /// Sends `rows` down from `top`, and calls `visit` with each node that some of them reach.
    pub fn route(
        &self,
        top: usize,
        data: &Dataset,
        scales: &[i8],
        rows: &mut [u32],
        mut visit: impl FnMut(usize, &[u32]),
    ) {
        let mut stack = vec![(top, rows)];
        while let Some((node, rows)) = stack.pop() {
            if rows.is_empty() {
                continue;
            }
            visit(node, rows);
            if let Node::Branch(split, [left, right]) = &self.nodes[node] {
                let sides = split.sides(data, scales, rows);
                let count = partition(rows, |place, _| sides[place]);
                let sides = rows.split_at_mut(count);
                stack.extend([(*right, sides.1), (*left, sides.0)]);
            }
        }
    }
}

/// The class with the highest score, the first on a tie.
pub(crate) fn winner<T: PartialOrd + Copy>(scores: &[(u16, T)]) -> u16 {
    let better = |best: (u16, T), next: (u16, T)| {
        if next.1 > best.1 || next.1 == best.1 && next.0 < best.0 { next } else { best }
    };
    scores.iter().copied().reduce(better).map_or(0, |best| best.0)
}
