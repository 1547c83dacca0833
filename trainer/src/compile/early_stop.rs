//! Bounds on what an ensemble's later rounds can change, which let a classifier stop early.

use super::{Leaf, Program, Scoring};
use crate::model::tree::Tree;

/// The most that a round can change the margin between any two classes.
pub(super) fn margin_step(round: &[Tree<Leaf>]) -> u32 {
    let range = |scores: &mut dyn Iterator<Item = &(u16, i32)>| {
        let (least, most) =
            scores.fold((0, 0), |range, score| (score.1.min(range.0), score.1.max(range.1)));
        most.abs_diff(least)
    };
    match round {
        [tree] => tree.leaves().map(|leaf| range(&mut leaf.scores().iter())).max().unwrap_or(0),
        trees => range(&mut trees.iter().flat_map(Tree::leaves).flat_map(Leaf::scores)),
    }
}

impl Program {
    /// For each round but the last, the most that the rounds after it can change a margin. There
    /// are none if the model never stops early.
    pub fn margins_to_come(&self) -> Vec<u32> {
        if self.scoring.margin_step() == 0 {
            return Vec::new();
        }
        let later_rounds = self.trees.chunks(self.trees_per_round()).skip(1).rev();
        let add = |sum: &mut u32, round| {
            *sum = sum.saturating_add(margin_step(round));
            Some(*sum)
        };
        let mut margins: Vec<u32> = later_rounds.scan(0, add).collect();
        margins.reverse();
        margins
    }

    /// Those margins as the end of the table of roots: a shift, and then each in a byte, rounded up.
    /// It is empty where the header's one step for every round is nearly as tight, as in a forest.
    pub(super) fn early_stop_bounds(&self) -> Vec<u8> {
        let margins = self.margins_to_come();
        let (Scoring::Softmax { margin_step, .. }, Some(&largest)) =
            (self.scoring, margins.first())
        else {
            return Vec::new();
        };
        let is_worth_its_bytes =
            margins.len() >= 8 && largest / 9 < margin_step / 10 * margins.len() as u32;
        match (0..24).find(|shift| largest.div_ceil(1 << shift) <= 255) {
            Some(shift) if is_worth_its_bytes => {
                let bounds = margins.iter().map(|margin| margin.div_ceil(1 << shift) as u8);
                std::iter::once(shift).chain(bounds).collect()
            }
            Some(_) | None => Vec::new(),
        }
    }
}
