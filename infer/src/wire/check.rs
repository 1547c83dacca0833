//! The one pass that checks every index, at load time or at compile time.

use super::kinds::{CATEGORIES, EXPONENTIAL, INDEX_CHECK, OBLIQUE, SLOPED};
use super::numbers::{byte, read, read_often};
use super::records::SUM_THRESHOLD;
use super::{Leaves, Link, MAX_TERMS, Root, Tables};

/// What the checker finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Sound,
    Malformed,
    /// It needs a kind of model that this build has left out.
    Unsupported,
}

impl Tables<'_> {
    /// Checks a file's tables, as far as Cargo's features ask.
    #[inline(always)]
    pub(crate) const fn check_file(&self, count: u32) -> Verdict {
        if INDEX_CHECK {
            self.check::<false>(count)
        } else if !self.counts_are_valid() || self.span > isize::MAX as u32 / 16 {
            // A longer link could wrap around to an earlier node.
            Verdict::Malformed
        } else if !EXPONENTIAL && self.has_link(Link::Exponential) || !self.side.is_empty() {
            Verdict::Unsupported
        } else {
            Verdict::Sound
        }
    }

    /// Whether the tables have `count` nodes, and every walk stays inside its tree and ends at a leaf
    /// that exists. With `EVERY_KIND`, Cargo's features do not count.
    #[inline(always)]
    pub(crate) const fn check<const EVERY_KIND: bool>(&self, count: u32) -> Verdict {
        let bias = self.bias.len() as u32;
        if !self.counts_are_valid() || bias != 0 && bias != 4 * self.trees_per_round() {
            return Verdict::Malformed;
        }
        let Some(entries) = self.leaf_entries() else { return Verdict::Malformed };
        if !(EVERY_KIND || EXPONENTIAL) && self.has_link(Link::Exponential) {
            return Verdict::Unsupported;
        }

        let mut root = Root::FIRST;
        let mut at = 0;
        let mut trees_left = self.trees;
        let mut turn = 0;
        let mut rounds = 0;
        while trees_left > 0 {
            trees_left -= 1;
            let mut next = self.next_root::<false>(root);
            if trees_left == 0 {
                next.node = count;
            }
            if next.node <= root.node {
                return Verdict::Malformed;
            }
            let leaves = match (self.leaf_kind(), self.score_width()) {
                _ if (EVERY_KIND || SLOPED) && at == 0 && !self.slopes.is_empty() => {
                    self.sloped_leaves()
                }
                (Leaves::Scalar, 0) => u32::MAX,
                _ => self.pure_leaves + entries.saturating_sub(root.leaves),
            };
            // A link below the span wraps to more than this.
            let leaves = if leaves > !self.span {
                self.span.wrapping_neg().wrapping_sub((self.span == 0) as u32)
            } else {
                leaves
            };
            let mut nodes_left = next.node - root.node;
            while nodes_left > 0 {
                nodes_left -= 1;
                if at >= self.nodes.len() {
                    return Verdict::Malformed;
                }
                let subject = read_often::<false>(self.nodes, at, self.test_width()) >> 1;
                if subject >= self.inputs || self.shared_width() > 0 {
                    let verdict =
                        self.check_operand::<EVERY_KIND>(subject, self.operand::<false>(at));
                    if !matches!(verdict, Verdict::Sound) {
                        return verdict;
                    }
                }
                let most_skipped = if nodes_left < self.span { nodes_left } else { self.span };
                let end = at + self.node_size();
                at += self.links_offset();
                while at < end {
                    let link = read_often::<false>(self.nodes, at, self.child_width());
                    if link >= most_skipped && link.wrapping_sub(self.span) >= leaves {
                        return Verdict::Malformed;
                    }
                    at += self.child_width();
                }
            }
            root = next;
            turn += 1;
            if turn == self.trees_per_round() {
                turn = 0;
                rounds += 1;
            }
        }

        let bounds = self.roots.len().wrapping_sub(self.bounds_offset());
        let has_valid_bounds =
            bounds == 0 || bounds == rounds && byte(self.roots, self.bounds_offset()) < 24;
        if at == self.nodes.len() && turn == 0 && has_valid_bounds {
            Verdict::Sound
        } else {
            Verdict::Malformed
        }
    }

    /// How many entries the leaf table has. `None` unless they are whole, their classes exist, and the
    /// last one ends its list.
    #[inline(always)]
    const fn leaf_entries(&self) -> Option<u32> {
        let width = self.class_width();
        let mut entries = 0;
        let mut at = 0;
        let mut class = 1;
        while at < self.leaves.len() && self.score_width() > 0 {
            if width > 0 {
                class = read_often::<false>(self.leaves, at, width);
                if class >> 1 >= self.classes {
                    return None;
                }
            }
            at += self.entry_size();
            entries += 1;
        }
        if at == self.leaves.len() && class & 1 != 0 { Some(entries) } else { None }
    }

    /// Checks the shared threshold, the sum or the set that a node's operand points to.
    #[inline(always)]
    const fn check_operand<const EVERY_KIND: bool>(&self, subject: u32, operand: u32) -> Verdict {
        let inputs = self.inputs;
        let is_sound = if subject < inputs {
            let end = operand.wrapping_add(1).wrapping_mul(self.shared_width() as u32);
            operand >> 24 == 0 && end <= self.thresholds.len() as u32
        } else if subject == inputs && (EVERY_KIND || OBLIQUE) {
            operand < self.side.len() as u32 && self.sum_is_valid(operand as usize)
        } else if subject > inputs && (EVERY_KIND || CATEGORIES) {
            operand < self.side.len() as u32
                && subject <= 2 * inputs
                && self.set_is_valid(operand as usize)
        } else {
            return Verdict::Unsupported;
        };
        if is_sound { Verdict::Sound } else { Verdict::Malformed }
    }

    #[inline(always)]
    const fn set_is_valid(&self, at: usize) -> bool {
        let width = self.test_width();
        let length = read::<false>(self.side, at, width);
        // The length is 0 if it is cut off itself.
        length > 0 && length <= (self.side.len() - at - width) as u32
    }

    #[inline(always)]
    const fn sum_is_valid(&self, at: usize) -> bool {
        let inputs = self.inputs;
        let mut at = at + SUM_THRESHOLD;
        let mut terms = 0;
        while terms < MAX_TERMS && at + self.term_size() <= self.side.len() {
            let term = self.term::<false>(at);
            if term.index >= inputs {
                return false;
            }
            if term.is_last {
                return self.scales.len() == 1 || self.scales.len() == inputs as usize;
            }
            at += self.term_size();
            terms += 1;
        }
        false
    }
}
