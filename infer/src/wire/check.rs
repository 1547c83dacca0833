//! The one pass that checks every index, at load time or at compile time.

use super::{Child, Leaves, MAX_CLASSES, MAX_TERMS, Node, Root, Split, Terms, Trees};

const fn is_width(width: u8) -> bool {
    width.wrapping_sub(1) < 4
}

/// Whether a list has its end mark within `most` pairs, and all its indices lie below `bound`.
const fn list_is_valid(mut list: Terms<'_>, bound: u32, mut most: usize) -> bool {
    while let Some((index, _)) = list.pop() {
        if index >= bound || most == 0 {
            return false;
        }
        most -= 1;
    }
    list.ended
}

impl Trees<'_> {
    /// Whether every walk stays inside its tree and ends at a leaf that exists.
    pub(crate) const fn is_valid(&self) -> bool {
        if !self.header_is_valid() {
            return false;
        }
        let mut root = Root { tree: 0, node: 0, leaves: 0 };
        let mut next = root;
        // How many more nodes the current tree needs, so that every link seen so far has a target.
        let mut needed = 0;
        let mut index = 0;
        while let Some(node) = self.node(index) {
            if index == next.node && next.tree < self.header.trees {
                if needed > 0 {
                    return false;
                }
                root = next;
                next = self.next_root(root);
            }
            needed = u32::saturating_sub(needed, 1);
            let mut side = 0;
            while side < 2 {
                match self.child(if side == 0 { node.left } else { node.right }) {
                    Child::Ahead(distance) if distance > needed => needed = distance,
                    Child::Leaf(leaf) if !self.leaf_is_valid(root, leaf) => return false,
                    Child::Ahead(_) | Child::Leaf(_) => {}
                }
                side += 1;
            }
            if !self.split_is_valid(&node) {
                return false;
            }
            index += 1;
        }
        needed == 0 && next.tree == self.header.trees
    }

    const fn header_is_valid(&self) -> bool {
        let header = &self.header;
        let layout = &header.layout;
        let classifies = header.link.classifies();
        is_width(layout.test)
            && is_width(layout.operand)
            && is_width(layout.child)
            && layout.shared <= 4
            && layout.score <= 4
            && header.trees > 0
            && header.inputs <= u16::MAX as u32
            && header.classes as usize <= MAX_CLASSES
            && classifies == (header.classes > 0)
            && (classifies || !header.probabilities && matches!(header.leaves, Leaves::Scalar))
    }

    const fn split_is_valid(&self, node: &Node) -> bool {
        let inputs = self.header.inputs;
        match self.split(node) {
            Split::Number { input, .. } => input < inputs,
            Split::Set { input, members } => input < inputs && !members.is_empty(),
            Split::Sum { terms, .. } => {
                (self.scales.len() == 1 || self.scales.len() == inputs as usize)
                    && list_is_valid(terms, inputs, MAX_TERMS)
            }
        }
    }

    const fn leaf_is_valid(&self, root: Root, leaf: u32) -> bool {
        if leaf < self.pure_leaves() {
            return true;
        }
        if self.header.layout.score == 0 {
            return matches!(self.header.leaves, Leaves::Scalar);
        }
        let scores = self.header.scores();
        (root.leaves | leaf) >> 28 == 0
            && list_is_valid(self.entries(root, leaf), scores, scores as usize)
    }
}
