//! Decides which nodes a tree stores, and in what order.

use indexmap::IndexSet;

use super::Leaf;
use crate::model::tree::{Node, Split, Test, Tree};

/// Where a stored node's branch leads.
#[derive(Clone, Copy)]
pub(super) enum Child<'a> {
    /// Past this many nodes.
    Skip(usize),
    Leaf(&'a Leaf),
}

pub(super) struct Stored<'a> {
    pub split: &'a Split,
    pub links: [Child<'a>; 2],
}

/// Drops splits whose branches are the same, and with `share`, stores equal subtrees once.
pub(super) fn merged(tree: &Tree<Leaf>, share: bool) -> Tree<Leaf> {
    // Nodes are interned from the leaves up. Unless they are to be shared, splits are tagged with
    // their own index, so that no two are equal.
    let mut distinct = IndexSet::<(Node<Leaf>, usize), foldhash::fast::RandomState>::default();
    let mut places = vec![0; tree.nodes.len()];
    for (index, node) in tree.nodes.iter().enumerate().rev() {
        places[index] = match node {
            Node::Branch(_, [left, right]) if places[*left] == places[*right] => places[*left],
            Node::Branch(split, children) => {
                let branch = Node::Branch(split.clone(), children.map(|child| places[child]));
                distinct.insert_full((branch, if share { 0 } else { index })).0
            }
            Node::Leaf(_) => distinct.insert_full((node.clone(), 0)).0,
        };
    }
    Tree::from_children_first(
        distinct.into_iter().take(places[0] + 1).map(|(node, _)| node).collect(),
    )
}

/// Gives a lone leaf the one node that every stored tree has. It reads `input`, to no effect.
pub(super) fn with_a_node(tree: Tree<Leaf>, input: usize) -> Tree<Leaf> {
    match &tree.nodes[0] {
        leaf @ Node::Leaf(_) => {
            let split = Split { test: Test::at_most(input, 0), missing_right: false };
            Tree { nodes: vec![Node::Branch(split, [1, 1]), leaf.clone()] }
        }
        Node::Branch(..) => tree,
    }
}

/// The splits, each after all its parents. The smaller subtree goes first, which keeps skips short.
pub(super) fn in_order(tree: &Tree<Leaf>) -> Vec<Stored<'_>> {
    let sizes = tree.leaf_counts();
    let mut parents = vec![0usize; sizes.len()];
    for node in 0..sizes.len() {
        if node == 0 || parents[node] > 0 {
            tree.children(node).into_iter().flatten().for_each(|child| parents[child] += 1);
        }
    }
    let mut order = Vec::new();
    let mut places = vec![0; sizes.len()];
    let mut stack = vec![0];
    while let Some(node) = stack.pop() {
        let Node::Branch(split, [left, right]) = &tree.nodes[node] else { continue };
        places[node] = order.len();
        order.push((split, [*left, *right]));
        for child in if sizes[*left] <= sizes[*right] { [*right, *left] } else { [*left, *right] } {
            parents[child] -= 1;
            stack.extend((parents[child] == 0).then_some(child));
        }
    }
    let link = |place: usize, child: usize| match &tree.nodes[child] {
        Node::Leaf(leaf) => Child::Leaf(leaf),
        Node::Branch(..) => Child::Skip(places[child] - place - 1),
    };
    order
        .into_iter()
        .enumerate()
        .map(|(place, (split, children))| Stored {
            split,
            links: children.map(|child| link(place, child)),
        })
        .collect()
}
