//! Sums the trees' scores and turns them into a class, a value or probabilities.

use core::ops::ControlFlow;

use crate::format::{Leaves, Link, Root, Trees};
use crate::{Input, maths};

/// The most scores that classifying keeps on the stack, at four bytes each. An ensemble with
/// more classes walks its trees once for each such batch.
pub const CLASSES_PER_PASS: usize = 32;

/// Where scores are summed.
trait Tally {
    fn add(&mut self, class: u32, score: i32);

    /// Called after each round; `Break` skips the remaining trees.
    #[inline(always)]
    fn round_done(&mut self) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

impl Tally for i32 {
    #[inline(always)]
    fn add(&mut self, _: u32, score: i32) {
        *self = self.wrapping_add(score);
    }
}

/// The caller's buffer holds the integer sums until they become probabilities.
impl Tally for [f32] {
    #[inline(always)]
    fn add(&mut self, class: u32, score: i32) {
        if let Some(sum) = self.get_mut(class as usize) {
            *sum = f32::from_bits(sum.to_bits().wrapping_add(score as u32));
        }
    }
}

/// The scores of a batch of classes, and what is needed to stop once the winner is certain.
struct Race<'a, const N: usize> {
    /// Borrowed, so that the compiler can keep the other fields in registers or fold them away.
    scores: &'a mut [i32; N],
    first: u32,
    count: usize,
    swing: u32,
    /// The most that the rounds still to come can change a lead.
    reach: u32,
    /// A bound on the present lead, which spares looking for the leader after every round.
    lead_at_most: u32,
    /// The leader and its score at the last look.
    leader: (usize, i32),
}

impl<const N: usize> Tally for Race<'_, N> {
    #[inline(always)]
    fn add(&mut self, class: u32, score: i32) {
        if let Some(sum) = self.scores.get_mut(class.wrapping_sub(self.first) as usize) {
            *sum = sum.wrapping_add(score);
        }
    }

    #[inline(always)]
    fn round_done(&mut self) -> ControlFlow<()> {
        self.reach = self.reach.wrapping_sub(self.swing);
        self.lead_at_most = self.lead_at_most.saturating_add(self.swing);
        if self.lead_at_most < self.reach {
            return ControlFlow::Continue(());
        }
        let (mut leader, mut best, mut second) = (0, i32::MIN, i32::MIN);
        for (class, &score) in self.scores.iter().take(self.count).enumerate() {
            if score > second {
                core::hint::cold_path();
                (leader, second, best) =
                    if score > best { (class, best, score) } else { (leader, score, best) };
            }
        }
        self.leader = (leader, best);
        self.lead_at_most = best.abs_diff(second);
        let may_stop = self.first == 0 && self.count <= N && self.swing != 0;
        if may_stop && self.lead_at_most > self.reach {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}

impl Trees<'_> {
    #[inline(always)]
    fn sum<I: Input>(&self, row: &[I], tally: &mut (impl Tally + ?Sized)) {
        let mut root = Root::default();
        let mut turn = 0;
        while root.tree < self.header.trees {
            if !self.bias.is_empty() && root.tree == turn {
                tally.add(self.class_of_turn(turn), self.start(turn));
            }
            let leaf = self.leaf(root, row);
            self.leaf_scores(
                root,
                turn,
                leaf,
                #[inline(always)]
                |class, score| tally.add(class, score),
            );
            root = self.next_root(root);
            turn += 1;
            if turn >= self.round() {
                turn = 0;
                if tally.round_done().is_break() {
                    return;
                }
            }
        }
    }

    /// The class with the highest score, the first on a tie. `N` scores are kept at a time.
    #[inline(always)]
    pub fn class<I: Input, const N: usize>(&self, row: &[I]) -> usize {
        let header = &self.header;
        if header.trees == 1 && header.classes == 2 && header.leaves == Leaves::Scalar {
            return usize::from(self.score(row) > 0);
        }
        self.winner::<I, N>(row).0
    }

    /// The best class and its score, which in regression is the only score.
    #[inline(always)]
    pub(crate) fn winner<I: Input, const N: usize>(&self, row: &[I]) -> (usize, i32) {
        let header = &self.header;
        if header.trees == 1 && header.link == Link::Vote && header.leaves == Leaves::Sparse {
            // A lone tree's leaves list their winner first.
            let leaf = self.leaf(Root::default(), row);
            if self.leaves.is_empty() || leaf < header.classes {
                return (leaf as usize, 0);
            }
            return (
                self.entries(Root::default(), leaf).pop().map_or(0, |(class, _)| class as usize),
                0,
            );
        }

        let classes = header.classes.max(1) as usize;
        let mut rounds = 0;
        let mut trees = header.trees;
        // Subtraction, because a Cortex-M0 would link a division routine.
        while let Some(rest) = trees.checked_sub(self.round()) {
            (trees, rounds) = (rest, rounds + 1);
        }
        let mut winner = (0, i32::MIN);
        let mut first = 0;
        loop {
            let count = if classes <= N { classes } else { classes.saturating_sub(first) };
            let mut race = Race {
                scores: &mut [0; N],
                first: first as u32,
                count,
                swing: header.swing,
                reach: header.swing.wrapping_mul(rounds),
                lead_at_most: if self.bias.is_empty() { 0 } else { u32::MAX },
                leader: (0, i32::MIN),
            };
            self.sum(row, &mut race);
            if race.leader.1 > winner.1 {
                winner = (first + race.leader.0, race.leader.1);
            }
            if count <= N || N == 0 {
                return winner;
            }
            first += N;
        }
    }

    #[inline(always)]
    fn score<I: Input>(&self, row: &[I]) -> i32 {
        let mut score = 0;
        self.sum(row, &mut score);
        score
    }

    /// The value of a regression model.
    #[inline(always)]
    pub fn value<I: Input>(&self, row: &[I]) -> f32 {
        self.value_of(self.score(row))
    }

    /// The value that a summed score stands for.
    #[inline(always)]
    pub(crate) fn value_of(&self, score: i32) -> f32 {
        match self.header.link {
            Link::Float => f32::from_bits(score as u32),
            Link::Exponential => maths::exp2(score, self.header.exponent),
            _ => maths::scaled(score, self.header.exponent.into()),
        }
    }

    /// Fills `out`, which has one place per class, with probabilities.
    #[inline(always)]
    pub fn probabilities<I: Input>(&self, row: &[I], out: &mut [f32]) {
        let header = &self.header;
        out.fill(0.0);
        self.sum(row, out);
        let score = |sum: &f32| sum.to_bits() as i32;
        if let (Link::Vote, Leaves::Scalar, [no, yes]) = (header.link, header.leaves, &mut *out) {
            // The one score is the second class's lead.
            let (all, lead) = (header.swing.wrapping_mul(header.trees), yes.to_bits());
            *no = f32::from_bits(all.wrapping_sub(lead));
            *yes = f32::from_bits(all.wrapping_add(lead));
        }
        let best = out.iter().map(score).max().unwrap_or(0);
        let mut total = 0.0;
        for sum in out.iter_mut() {
            *sum = match header.link {
                Link::Softmax => maths::weight(best.abs_diff(score(sum)), header.exponent),
                _ => sum.to_bits(),
            } as f32;
            total += *sum;
        }
        for weight in out {
            *weight /= total;
        }
    }
}
