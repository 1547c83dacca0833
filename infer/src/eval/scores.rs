//! Sums the scores of the leaves that a row reaches, and stops once the class is certain.

use core::ops::ControlFlow;

use super::Input;
use super::link::{self, Leader};
use crate::wire::{Leaves, Link, Root, Trees};

/// The most scores that classifying keeps on the stack, at four bytes each. An ensemble with
/// more classes walks its trees once for each such batch.
pub const CLASSES_PER_PASS: usize = 32;

/// Where scores are summed.
trait Accumulator {
    fn add(&mut self, class: u32, score: i32);

    /// Called after each round; `Break` skips the remaining trees.
    #[inline(always)]
    fn end_round(&mut self) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

impl Accumulator for i32 {
    #[inline(always)]
    fn add(&mut self, _: u32, score: i32) {
        *self = self.wrapping_add(score);
    }
}

/// The caller's buffer holds the bits of the integer sums until they become probabilities.
impl Accumulator for [f32] {
    #[inline(always)]
    fn add(&mut self, class: u32, score: i32) {
        if let Some(sum) = self.get_mut(class as usize) {
            *sum = f32::from_bits(sum.to_bits().wrapping_add(score as u32));
        }
    }
}

/// The scores of a batch of up to `N` classes. It stops early once the remaining rounds can no
/// longer change which class leads.
struct ClassScores<'a, const N: usize> {
    /// Borrowed, so that the compiler can keep the other fields in registers or fold them away.
    scores: &'a mut [i32; N],
    /// The batch's first class.
    first: u32,
    /// The number of classes from `first` on, which may be more than `N`.
    count: usize,
    margin_step: u32,
    /// The most that the rounds still to come can change a margin.
    margin_to_come: u32,
    /// The leader when it was last looked for. Its margin grows by `margin_step` each round, as an
    /// upper bound, so that it need not be looked for again until an early stop is possible.
    leader: Leader,
}

impl<const N: usize> Accumulator for ClassScores<'_, N> {
    #[inline(always)]
    fn add(&mut self, class: u32, score: i32) {
        if let Some(sum) = self.scores.get_mut(class.wrapping_sub(self.first) as usize) {
            *sum = sum.wrapping_add(score);
        }
    }

    #[inline(always)]
    fn end_round(&mut self) -> ControlFlow<()> {
        self.margin_to_come = self.margin_to_come.wrapping_sub(self.margin_step);
        self.leader.margin = self.leader.margin.saturating_add(self.margin_step);
        if self.leader.margin < self.margin_to_come {
            return ControlFlow::Continue(());
        }
        self.leader = link::leader(self.scores, self.count);
        let has_all_classes = self.first == 0 && self.count <= N;
        if has_all_classes && self.margin_step != 0 && self.leader.margin > self.margin_to_come {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}

impl Trees<'_> {
    /// Walks every tree, and adds the bias and each leaf's scores to `sums`.
    #[inline(always)]
    fn sum<I: Input>(&self, row: &[I], sums: &mut (impl Accumulator + ?Sized)) {
        let mut root = Root::default();
        let mut turn = 0;
        while root.tree < self.header.trees {
            if !self.bias.is_empty() && root.tree == turn {
                sums.add(self.class_of_turn(turn), self.bias_of_turn(turn));
            }
            let leaf = self.leaf(root, row);
            self.leaf_scores(
                root,
                turn,
                leaf,
                #[inline(always)]
                |class, score| sums.add(class, score),
            );
            root = self.next_root(root);
            turn += 1;
            if turn >= self.trees_per_round() {
                turn = 0;
                if sums.end_round().is_break() {
                    return;
                }
            }
        }
    }

    /// The class with the highest score, the first on a tie. `N` scores are kept at a time.
    #[inline(always)]
    pub fn class<I: Input, const N: usize>(&self, row: &[I]) -> usize {
        let header = &self.header;
        match header.leaves {
            Leaves::Scalar if header.trees == 1 && header.classes == 2 => {
                usize::from(self.only_score(row) > 0)
            }
            Leaves::Scalar | Leaves::Sparse => self.winner::<I, N>(row).0,
        }
    }

    /// The best class and its score, which in regression is the only score.
    #[inline(always)]
    pub(crate) fn winner<I: Input, const N: usize>(&self, row: &[I]) -> (usize, i32) {
        let header = &self.header;
        if header.trees == 1 && header.link == Link::Vote && header.leaves == Leaves::Sparse {
            return (self.class_of_lone_tree(row), 0);
        }
        let classes = header.scores() as usize;
        let margin_to_come = header.margin_step.wrapping_mul(self.rounds());
        let mut winner = (0, i32::MIN);
        let mut first = 0;
        loop {
            let count = if classes <= N { classes } else { classes.saturating_sub(first) };
            // With a bias, nothing is known of the margin before the first look.
            let margin = if self.bias.is_empty() { 0 } else { u32::MAX };
            let mut batch = ClassScores {
                scores: &mut [0; N],
                first: first as u32,
                count,
                margin_step: header.margin_step,
                margin_to_come,
                leader: Leader { class: 0, score: i32::MIN, margin },
            };
            self.sum(row, &mut batch);
            if batch.leader.score > winner.1 {
                winner = (first + batch.leader.class, batch.leader.score);
            }
            if count <= N || N == 0 {
                return winner;
            }
            first += N;
        }
    }

    /// One tree of votes needs no sums, since each leaf lists its winning class first.
    #[inline(always)]
    fn class_of_lone_tree<I: Input>(&self, row: &[I]) -> usize {
        let leaf = self.leaf(Root::default(), row);
        if self.leaves.is_empty() || leaf < self.header.classes {
            return leaf as usize;
        }
        self.entries(Root::default(), leaf).pop().map_or(0, |(class, _)| class as usize)
    }

    /// Counted by subtraction, because a Cortex-M0 would link a routine to divide.
    #[inline(always)]
    fn rounds(&self) -> u32 {
        let mut rounds = 0;
        let mut trees = self.header.trees;
        while let Some(rest) = trees.checked_sub(self.trees_per_round()) {
            trees = rest;
            rounds += 1;
        }
        rounds
    }

    /// The summed score of a model that has just one.
    #[inline(always)]
    fn only_score<I: Input>(&self, row: &[I]) -> i32 {
        let mut score = 0;
        self.sum(row, &mut score);
        score
    }

    /// The value of a regression model. A classifier gives 0.
    #[inline(always)]
    pub fn value<I: Input>(&self, row: &[I]) -> f32 {
        self.value_of(self.only_score(row)).unwrap_or(0.0)
    }

    /// The value that a summed score stands for; `None` in a classifier.
    #[inline(always)]
    pub(crate) fn value_of(&self, score: i32) -> Option<f32> {
        let exponent = self.header.exponent.into();
        match self.header.link {
            Link::Vote | Link::Softmax => None,
            Link::Linear => Some(link::linear(score, exponent)),
            Link::Exponential => Some(link::exponential(score, exponent)),
            Link::Float => Some(link::float(score)),
        }
    }

    /// Fills `out`, which has one place per class, with probabilities.
    #[inline(always)]
    pub fn probabilities<I: Input>(&self, row: &[I], out: &mut [f32]) {
        let header = &self.header;
        out.fill(0.0);
        self.sum(row, out);
        match (header.link, header.leaves) {
            (Link::Vote, Leaves::Sparse) => link::shares(out),
            (Link::Vote, Leaves::Scalar) => {
                link::two_class_shares(out, header.margin_step.wrapping_mul(header.trees));
            }
            (Link::Softmax, _) => link::softmax(out, header.exponent.into()),
            (Link::Linear | Link::Exponential | Link::Float, _) => {}
        }
    }
}
