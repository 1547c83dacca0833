//! Sums the scores of the leaves that a row reaches, and stops once the class is certain.
//! `wire::numbers` explains `CONSTANT`.

use super::Input;
use super::link::{self, Leader};
use crate::wire::kinds::{INDEX_CHECK, SLOPED};
use crate::wire::numbers::{byte, read};
use crate::wire::{Root, Tables};

/// The most scores that classifying keeps on the stack, at four bytes each. An ensemble with
/// more classes walks its trees once for each such batch.
pub const CLASSES_PER_PASS: usize = 32;

#[inline(always)]
pub(super) fn add(scores: &mut [i32], place: u32, score: i32) {
    if (place as usize) < scores.len() {
        scores[place as usize] = scores[place as usize].wrapping_add(score);
    }
}

/// A 0 to fill `N` places with. If the compiler knew that it is 0, it would clear many places by
/// calling `memclr`, which takes 160 bytes of flash.
#[inline(always)]
pub(crate) fn zero<const N: usize>() -> i32 {
    if N <= 4 { 0 } else { core::hint::black_box(0) }
}

#[inline(never)]
fn loaded_leader(scores: &[i32]) -> Leader {
    link::leader(scores)
}

impl Tables<'_> {
    /// The most that the trees left after a round can change the margin between two classes.
    #[inline(always)]
    fn margin_to_come<const CONSTANT: bool>(&self, rounds_done: usize, trees_left: u32) -> u32 {
        let bounds = self.bounds_offset();
        if bounds < self.roots.len() {
            byte(self.roots, bounds.wrapping_add(rounds_done))
                .wrapping_shl(byte(self.roots, bounds))
        } else if self.trees_per_round() <= 1 {
            self.margin_step.wrapping_mul(trees_left)
        } else if CONSTANT {
            self.margin_step.wrapping_mul(self.trees / self.trees_per_round() - rounds_done as u32)
        } else {
            // Counting the rounds would link a division.
            u32::MAX
        }
    }

    /// Adds the bias and each tree's leaf to `scores`, which are those of the classes from `first` on,
    /// and gives their leader. With `stop_early`, it skips the trees that cannot change who leads.
    #[inline(always)]
    pub(super) fn sum<I: Input, const CONSTANT: bool>(
        &self,
        row: &[I],
        scores: &mut [i32],
        first: u32,
        stop_early: bool,
    ) -> Leader {
        let is_sloped = (CONSTANT || SLOPED) && !self.slopes.is_empty();
        if is_sloped && CONSTANT {
            self.add_sloped_tree::<I, true>(row, scores, first);
        } else if is_sloped {
            self.add_loaded_sloped_tree(row, scores, first);
        }
        let mut turn = self.bias.len() as u32 / 4;
        while turn > 0 {
            turn -= 1;
            add(
                scores,
                self.class_of_turn(turn).wrapping_sub(first),
                self.bias_of_turn::<CONSTANT>(turn),
            );
        }
        let mut root = Root::FIRST;
        let step = if stop_early { self.margin_step } else { 0 };
        let mut trees_left = self.trees;
        let mut rounds_done = 0;
        // An upper bound on the leader's margin, which saves looking for the leader after every round.
        let mut margin = if self.bias.is_empty() { 0 } else { u32::MAX };
        if is_sloped {
            trees_left = trees_left.wrapping_sub(1);
            if trees_left == 0 {
                return if CONSTANT { link::leader(scores) } else { loaded_leader(scores) };
            }
            root = self.next_root::<CONSTANT>(root);
            rounds_done = 1;
            margin = u32::MAX;
        }
        loop {
            let leaf = self.leaf::<I, CONSTANT>(root.node, row);
            self.leaf_scores::<CONSTANT>(
                root,
                turn,
                leaf,
                #[inline(always)]
                |class, score| add(scores, class.wrapping_sub(first), score),
            );
            trees_left = trees_left.wrapping_sub(1);
            let mut to_come = 0;
            if trees_left > 0 {
                root = self.next_root::<CONSTANT>(root);
                turn += 1;
                if turn < self.trees_per_round() {
                    continue;
                }
                turn = 0;
                rounds_done += 1;
                to_come = self.margin_to_come::<CONSTANT>(rounds_done, trees_left);
                margin = margin.saturating_add(step);
                if step == 0 || margin <= to_come {
                    continue;
                }
            }
            let leader = if CONSTANT { link::leader(scores) } else { loaded_leader(scores) };
            if trees_left == 0 || leader.margin > to_come {
                return leader;
            }
            margin = leader.margin;
        }
    }

    /// The class with the highest score, the first on a tie, and that score. In regression it is the
    /// only one. `N` scores are kept at a time.
    #[inline(always)]
    pub fn winner<I: Input, const N: usize, const CONSTANT: bool>(
        &self,
        row: &[I],
    ) -> (usize, i32) {
        if self.trees == 1 && self.pure_leaves > 0 {
            return (self.class_of_lone_tree::<I, CONSTANT>(row), 0);
        }
        // Regression has no classes, and one score.
        let classes = if self.classes > 0 { self.classes as usize } else { 1 };
        let mut winner = (0, i32::MIN);
        let mut first = 0;
        loop {
            let left = classes - first;
            let mut scores = [zero::<N>(); N];
            let batch = &mut scores[..if left < N { left } else { N }];
            let leader =
                self.sum::<I, CONSTANT>(row, batch, first as u32, classes > 1 && classes <= N);
            if leader.score > winner.1 || CONSTANT && classes <= N {
                winner = (first + leader.class, leader.score);
            }
            if left <= N || N == 0 {
                return winner;
            }
            first += N;
        }
    }

    /// One tree of votes needs no sums, since each leaf lists its winning class first.
    #[inline(always)]
    fn class_of_lone_tree<I: Input, const CONSTANT: bool>(&self, row: &[I]) -> usize {
        let leaf = self.leaf::<I, CONSTANT>(0, row);
        if CONSTANT && self.leaves.is_empty() && self.span + self.classes > 128 {
            // If the compiler saw these links' range, it would look up each one's class in a table of 1 KiB.
            return core::hint::black_box(leaf) as usize;
        }
        if CONSTANT && self.leaves.is_empty() || leaf < self.classes {
            return leaf as usize;
        }
        let at = self.first_entry(Root::FIRST, leaf);
        let class = read::<CONSTANT>(self.leaves, at, self.class_width()) >> 1;
        if CONSTANT || INDEX_CHECK || class < self.classes { class as usize } else { 0 }
    }
}
