//! Turns a row's summed scores into a value, probabilities or a confidence.

use super::Input;
use super::link::{self, Scaled};
use super::scores::zero;
use crate::wire::kinds::EXPONENTIAL;
use crate::wire::{Leaves, Link, Tables};

impl Tables<'_> {
    /// The summed score of a regression model.
    #[inline(always)]
    pub(crate) fn only_score<I: Input, const CONSTANT: bool>(&self, row: &[I]) -> i32 {
        self.sum::<I, CONSTANT>(row, &mut [0], 0, false).score
    }

    /// The exact value that a score stands for, under a link other than [`Link::Float`].
    #[inline(always)]
    fn scaled<const CONSTANT: bool>(&self, score: i32) -> Scaled {
        let exponent = self.exponent as i32;
        if (CONSTANT || EXPONENTIAL) && self.has_link(Link::Exponential) {
            link::exponential(score, exponent)
        } else {
            link::linear(score, exponent)
        }
    }

    /// The value that a regression model's score stands for.
    #[inline(always)]
    pub fn value_of<const CONSTANT: bool>(&self, score: i32) -> f32 {
        if self.has_link(Link::Float) {
            f32::from_bits(score as u32)
        } else {
            self.scaled::<CONSTANT>(score).to_f32()
        }
    }

    /// The same, as an integer with so many fraction bits.
    #[inline(always)]
    pub fn fixed_of<const CONSTANT: bool>(&self, score: i32, fraction_bits: i8) -> i32 {
        let value = match self.link() {
            Link::Float => link::float(score),
            Link::Vote | Link::Softmax | Link::Linear | Link::Exponential => {
                self.scaled::<CONSTANT>(score)
            }
        };
        value.to_fixed(fraction_bits as i32)
    }

    /// All the trees' votes, where one score is the second class's margin over the first.
    #[inline(always)]
    fn votes_of_margin(&self) -> Option<u32> {
        let has_margin = matches!((self.link(), self.leaf_kind()), (Link::Vote, Leaves::Scalar));
        if has_margin && self.classes == 2 {
            Some(self.margin_step.wrapping_mul(self.trees))
        } else {
            None
        }
    }

    /// Fills `out`, which has one place per class, with probabilities.
    #[inline(always)]
    pub fn probabilities<I: Input, const CONSTANT: bool>(&self, row: &[I], out: &mut [f32]) {
        out.fill(0.0);
        self.sum::<I, CONSTANT>(row, bytemuck::must_cast_slice_mut(out), 0, false);
        match (self.link(), self.votes_of_margin()) {
            (_, Some(all_votes)) => link::two_class_shares(out, all_votes),
            (Link::Softmax, None) => link::softmax(out, self.exponent as i32),
            (Link::Vote | Link::Linear | Link::Exponential | Link::Float, None) => {
                link::shares(out)
            }
        }
    }

    /// The class that `choose` makes of the winning one, and the confidence in it.
    /// `N` scores are kept at a time.
    #[inline(always)]
    pub fn class_with_confidence<I: Input, const N: usize, const CONSTANT: bool>(
        &self,
        row: &[I],
        choose: impl FnOnce(usize) -> usize,
    ) -> (usize, u8) {
        let classes = self.classes as usize;
        let weigher = |best| match (self.link(), self.votes_of_margin()) {
            (_, Some(all_votes)) => link::Weights::Margin { all_votes },
            (Link::Softmax, None) => {
                link::Weights::Softmax { best, exponent: self.exponent as i32 }
            }
            (Link::Vote | Link::Linear | Link::Exponential | Link::Float, None) => {
                link::Weights::Votes
            }
        };
        let mut scores = [zero::<N>(); N];
        if classes <= N {
            let scores = &mut scores[..classes];
            let leader = self.sum::<I, CONSTANT>(row, scores, 0, false);
            let class = choose(leader.class);
            let (own, total) = weigher(leader.score).of(scores, class);
            return (class, link::confidence(own, total));
        }
        // The weights need the best score of all, so each batch is summed a second time.
        let (winner, best) = self.winner::<I, N, CONSTANT>(row);
        let class = choose(winner);
        let mut own = 0u32;
        let mut total = 0u32;
        let mut first = 0;
        while first < classes && N > 0 {
            scores = [zero::<N>(); N];
            let batch = &mut scores[..(classes - first).min(N)];
            self.sum::<I, CONSTANT>(row, batch, first as u32, false);
            let weights = weigher(best).of(batch, class.wrapping_sub(first));
            own |= weights.0;
            total = total.wrapping_add(weights.1);
            first += N;
        }
        (class, link::confidence(own, total))
    }
}
