//! The one pass that checks every index, at load time or at compile time.

use super::{Child, Leaves, Link, MAX_CLASSES, MAX_TERMS, Node, Root, Split, Terms, Trees};

const fn is_width(width: u8) -> bool {
    width.wrapping_sub(1) < 4
}

/// Whether a list has its end mark within `most` pairs, and all its indices lie below `bound`.
const fn list_is_sound(mut list: Terms<'_>, bound: u32, mut most: usize) -> bool {
    while let Some((index, _)) = list.pop() {
        if index >= bound || most == 0 {
            return false;
        }
        most -= 1;
    }
    list.ended
}

impl Trees<'_> {
    /// Gives the trees back, for use in a constant.
    ///
    /// # Panics
    /// If they are not sound, which in a constant stops the build.
    pub const fn checked(self) -> Self {
        assert!(self.is_sound(), "the model's tables are damaged: export it again");
        self
    }

    /// Whether every walk stays inside its tree and ends at a leaf that exists.
    pub(crate) const fn is_sound(&self) -> bool {
        if !self.header_is_sound() {
            return false;
        }
        let mut root = Root { tree: 0, node: 0, leaves: 0 };
        let mut next = root;
        // Nodes that the current tree must still have, to hold the children seen so far.
        let mut owed = 0;
        let mut index = 0;
        while let Some(node) = self.node(index) {
            if index == next.node && next.tree < self.header.trees {
                if owed > 0 {
                    return false;
                }
                root = next;
                next = self.next_root(root);
            }
            owed = u32::saturating_sub(owed, 1);
            let mut side = 0;
            while side < 2 {
                match self.child(if side == 0 { node.left } else { node.right }) {
                    Child::Ahead(distance) if distance > owed => owed = distance,
                    Child::Leaf(leaf) if !self.leaf_is_sound(root, leaf) => return false,
                    _ => {}
                }
                side += 1;
            }
            if !self.split_is_sound(&node) {
                return false;
            }
            index += 1;
        }
        owed == 0 && next.tree == self.header.trees
    }

    const fn header_is_sound(&self) -> bool {
        let header = &self.header;
        let layout = &header.layout;
        let classifies = matches!(header.link, Link::Vote | Link::Softmax);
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

    const fn split_is_sound(&self, node: &Node) -> bool {
        let inputs = self.header.inputs;
        match self.split(node) {
            Split::Number { input, .. } => input < inputs,
            Split::Set { input, members } => input < inputs && !members.is_empty(),
            Split::Sum { terms, .. } => {
                (self.scales.len() == 1 || self.scales.len() == inputs as usize)
                    && list_is_sound(terms, inputs, MAX_TERMS)
            }
        }
    }

    const fn leaf_is_sound(&self, root: Root, leaf: u32) -> bool {
        if leaf < self.pure_leaves() {
            return true;
        }
        if self.header.layout.score == 0 {
            return matches!(self.header.leaves, Leaves::Scalar);
        }
        let classes = if self.header.classes == 0 { 1 } else { self.header.classes };
        (root.leaves | leaf) >> 28 == 0
            && list_is_sound(self.entries(root, leaf), classes, classes as usize)
    }
}
