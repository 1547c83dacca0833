//! Works out what an ONNX ensemble's summed scores stand for.

use std::collections::BTreeSet;

use super::Trees;
use crate::model::TargetKind;
use crate::model::ensemble::{LeafKind, Unit};
use crate::model::tree::{Scores, Tree};

/// An operator's trees and starting scores, before it is known what their sums stand for.
pub(super) struct RawScores {
    pub trees: Trees,
    pub base: Vec<f64>,
    /// What each leaf is multiplied by: 1, or for an average, 1 over the number of trees.
    pub weight: f64,
}

impl RawScores {
    fn total(&self, leaf: &Scores<f64>) -> f64 {
        self.weight * leaf.iter().map(|score| score.1).sum::<f64>()
    }

    fn scaled(&self, leaf: &Scores<f64>, by: f64) -> Scores<f64> {
        let scores = leaf.iter().filter(|score| score.1 != 0.0);
        scores.map(|&(class, score)| (class, score * self.weight * by)).collect()
    }

    fn mapped(&self, leaf: impl Fn(&Scores<f64>) -> Scores<f64>) -> Trees {
        self.trees.iter().map(|tree| tree.map(&leaf)).collect()
    }

    fn leaves(&self) -> impl Iterator<Item = &Scores<f64>> {
        self.trees.iter().flat_map(Tree::leaves)
    }

    /// Leaves that each add one number.
    fn scalars(&self, unit: Unit, bias: &[f64]) -> (LeafKind, Trees) {
        let trees = self.mapped(|leaf| vec![(0, self.total(leaf))]);
        (LeafKind::Scalar { unit, bias: bias.to_vec() }, trees)
    }

    /// Leaves that hold probabilities, if they do. With `one_score`, it is the second class's.
    fn shares(&self, one_score: bool) -> Option<(LeafKind, Trees)> {
        let whole = |leaf: &Scores<f64>| self.total(leaf) * self.trees.len() as f64;
        let is_probability = |leaf: &Scores<f64>| match one_score {
            true => (-1e-6..=1.0 + 1e-6).contains(&whole(leaf)),
            false => (whole(leaf) - 1.0).abs() < 1e-4,
        };
        let shares = |leaf: &Scores<f64>| match whole(leaf).clamp(0.0, 1.0) {
            second if one_score => vec![(0, 1.0 - second), (1, second)],
            _ => self.scaled(leaf, 1.0 / self.total(leaf)),
        };
        (self.base.iter().all(|&base| base == 0.0) && self.leaves().all(is_probability))
            .then(|| (LeafKind::Shares, self.mapped(shares)))
    }

    /// Two classes by softmax have one margin between them.
    fn margins(&self) -> (LeafKind, Trees) {
        let margin = |scores: &[(u16, f64)]| {
            scores
                .iter()
                .map(|&(class, score)| if class == 0 { -score } else { score })
                .sum::<f64>()
        };
        let bias = vec![margin(&(0..2).zip(self.base.iter().copied()).collect::<Vec<_>>())];
        let trees = self.mapped(|leaf| vec![(0, self.weight * margin(leaf))]);
        (LeafKind::Scalar { unit: Unit::Logit, bias }, trees)
    }

    /// CatBoost scores both of two classes, each with the other's log-odds negated.
    fn opposite_logits(&self) -> Option<(LeafKind, Trees)> {
        let second = |leaf: &Scores<f64>| leaf.iter().find(|it| it.0 == 1).map_or(0.0, |it| it.1);
        let bias = match self.base[..] {
            [] => Vec::new(),
            [first, second] if first == -second => vec![second],
            _ => return None,
        };
        let are_opposite = self.leaves().all(|leaf| leaf.len() <= 2 && self.total(leaf) == 0.0);
        are_opposite.then(|| {
            let trees = self.mapped(|leaf| vec![(0, self.weight * second(leaf))]);
            (LeafKind::Scalar { unit: Unit::Logit, bias }, trees)
        })
    }

    /// Leaves that score any classes. The starting scores become one more tree, of one leaf.
    fn class_logits(&self) -> (LeafKind, Trees) {
        let mut trees = self.mapped(|leaf| self.scaled(leaf, 1.0));
        if !self.base.is_empty() {
            trees.push(Tree::leaf((0..=u16::MAX).zip(self.base.iter().copied()).collect()));
        }
        (LeafKind::ClassLogits, trees)
    }

    /// The trees in our terms; `None` if the transform does not give a value or probabilities.
    pub fn interpret(&self, transform: &str, kind: &TargetKind) -> Option<(LeafKind, Trees)> {
        let last_base = &self.base[self.base.len().saturating_sub(1)..];
        let classes = match kind {
            TargetKind::Value => {
                return (transform == "NONE").then(|| self.scalars(Unit::Value, last_base));
            }
            TargetKind::Classes(classes) => classes.len(),
        };
        // Two classes often share one score. It is filed under class 0, and belongs to class 1.
        let outputs: BTreeSet<u16> = self.leaves().flatten().map(|score| score.0).collect();
        let one_score = classes == 2 && outputs.len() < 2;
        match (transform, classes) {
            ("NONE", _) => self.shares(one_score),
            ("LOGISTIC", 2) if one_score => Some(self.scalars(Unit::Logit, last_base)),
            ("LOGISTIC", 2) => self.opposite_logits(),
            ("SOFTMAX", 2) if !one_score => Some(self.margins()),
            ("SOFTMAX", 3..) if takes_turns(&self.trees, classes) => {
                Some(self.scalars(Unit::Logit, &self.base))
            }
            ("SOFTMAX", 3..) => Some(self.class_logits()),
            _ => None,
        }
    }
}

/// Whether each tree scores for one class, and the classes come in turn.
fn takes_turns(trees: &Trees, classes: usize) -> bool {
    let serves = |(index, tree): (usize, &Tree<Scores<f64>>)| {
        tree.leaves().flatten().all(|score| usize::from(score.0) == index % classes)
    };
    trees.len().is_multiple_of(classes) && trees.iter().enumerate().all(serves)
}
