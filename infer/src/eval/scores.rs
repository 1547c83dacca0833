//! Sums the scores of the leaves that a row reaches, and stops once the class is certain.
//! `wire::numbers` explains `CONSTANT`.

use super::Input;
use super::link::{self, Leader};
use crate::wire::numbers::{byte, read};
use crate::wire::{Root, Tables};

/// The most scores that classifying keeps on the stack, at four bytes each. An ensemble with
/// more classes walks its trees once for each such batch.
pub const CLASSES_PER_PASS: usize = 32;

impl Tables<'_> {
    #[inline(always)]
    fn rounds<const CONSTANT: bool>(&self) -> u32 {
        let per_round = self.trees_per_round();
        if CONSTANT || per_round == 1 {
            return if per_round > 1 { self.trees() / per_round } else { self.trees() };
        }
        // A Cortex-M0 would link a routine to divide, and the compiler turns a plain loop into that.
        let mut rounds = 0;
        let mut trees = 0u32;
        while trees < self.trees() {
            trees = core::hint::black_box(trees.wrapping_add(per_round));
            rounds += 1;
        }
        rounds
    }

    /// The most that the last `rounds_left` rounds can change the margin between two classes.
    #[inline(always)]
    fn margin_to_come(&self, rounds_left: u32) -> u32 {
        let bounds = self.bounds_offset();
        if bounds >= self.roots().len() {
            return self.margin_step().wrapping_mul(rounds_left);
        }
        let bound = byte(self.roots(), self.roots().len().wrapping_sub(rounds_left as usize));
        bound.wrapping_shl(byte(self.roots(), bounds))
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
        #[inline(always)]
        fn add(scores: &mut [i32], place: u32, score: i32) {
            // A regression has only the one score.
            let place = place as usize;
            if place < scores.len() {
                scores[place] = scores[place].wrapping_add(score);
            }
        }
        let step = self.margin_step();
        let rounds = self.rounds::<CONSTANT>();
        let mut rounds_left = rounds;
        let mut root = Root::FIRST;
        // An upper bound on the leader's margin, which saves looking for the leader after every round.
        let mut margin = if self.bias().is_empty() { 0 } else { u32::MAX };
        loop {
            let mut turn = 0;
            loop {
                if !self.bias().is_empty() && rounds_left == rounds {
                    add(
                        scores,
                        self.class_of_turn(turn).wrapping_sub(first),
                        self.bias_of_turn::<CONSTANT>(turn),
                    );
                }
                let leaf = self.leaf::<I, CONSTANT>(root.node, row);
                self.leaf_scores::<CONSTANT>(
                    root,
                    turn,
                    leaf,
                    #[inline(always)]
                    |class, score| add(scores, class.wrapping_sub(first), score),
                );
                root = self.next_root::<CONSTANT>(root);
                turn += 1;
                if turn >= self.trees_per_round() {
                    break;
                }
            }
            rounds_left = rounds_left.saturating_sub(1);
            let to_come = self.margin_to_come(rounds_left);
            margin = margin.saturating_add(step);
            if rounds_left == 0 || stop_early && step != 0 && margin > to_come {
                let leader = link::leader(scores);
                if rounds_left == 0 || leader.margin > to_come {
                    return leader;
                }
                margin = leader.margin;
            }
        }
    }

    /// The class with the highest score, the first on a tie, and that score. In regression it is the
    /// only one. `N` scores are kept at a time.
    #[inline(always)]
    pub fn winner<I: Input, const N: usize, const CONSTANT: bool>(
        &self,
        row: &[I],
    ) -> (usize, i32) {
        if self.trees() == 1 && self.pure_leaves() > 0 {
            return (self.class_of_lone_tree::<I, CONSTANT>(row), 0);
        }
        // Regression has no classes, and one score.
        let classes = if self.classes() > 0 { self.classes() as usize } else { 1 };
        let mut winner = (0, i32::MIN);
        let mut first = 0;
        loop {
            let left = classes - first;
            let mut scores = [0; N];
            let batch = &mut scores[..if left < N { left } else { N }];
            let leader = self.sum::<I, CONSTANT>(row, batch, first as u32, classes <= N);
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
        if CONSTANT && self.leaves().is_empty() || leaf < self.classes() {
            return leaf as usize;
        }
        let at = self.first_entry(Root::FIRST, leaf);
        (read::<CONSTANT>(self.leaves(), at, self.class_width()) >> 1) as usize
    }
}
