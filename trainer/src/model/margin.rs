//! How far one class is ahead of the others, and how to move the point at which it wins.

use super::ensemble::{Ensemble, LeafKind};
use super::tree::{Scores, Tree};

/// Added to the shares of one tree's leaf, so that a pure leaf has finite odds.
const SMOOTHING: f64 = 0.01;

/// What a margin is measured in. Each kind of model has the one that its leaves can be shifted by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MarginUnit {
    /// The smoothed log-odds of one tree's leaf.
    LeafOdds,
    /// The difference of two shares of a forest's votes.
    Votes,
    /// The difference of two summed log-odds.
    LogOdds,
}

impl MarginUnit {
    /// How far `class` is ahead of the best of the others. It wins if that is above 0.
    pub fn margin(self, probabilities: &[f32], class: usize) -> f64 {
        let others = probabilities.iter().enumerate().filter(|&(other, _)| other != class);
        let rival = f64::from(others.map(|(_, &it)| it).fold(0.0, f32::max));
        let own = f64::from(probabilities[class]);
        match self {
            Self::LeafOdds => libm::log((own + SMOOTHING) / (rival + SMOOTHING)),
            Self::Votes => own - rival,
            Self::LogOdds => libm::log((own + 1e-12) / (rival + 1e-12)),
        }
    }
}

fn share_of(leaf: &Scores<f64>, class: usize) -> f64 {
    leaf.iter().find(|share| usize::from(share.0) == class).map_or(0.0, |share| share.1)
}

/// A leaf with each class's share changed, and the shares then scaled to add up to 1.
fn reweighed(
    leaf: &Scores<f64>,
    classes: usize,
    change: impl Fn(usize, f64) -> f64,
) -> Scores<f64> {
    let shares = (0..classes).map(|class| (class as u16, change(class, share_of(leaf, class))));
    let shares = Vec::from_iter(shares.filter(|share| share.1 > 0.0));
    let total: f64 = shares.iter().map(|share| share.1).sum();
    shares.into_iter().map(|(class, share)| (class, share / total)).collect()
}

impl Ensemble {
    /// Changes the leaves of a model of two classes, so that `class` wins wherever it had at least this probability.
    pub fn answer_from(&mut self, class: usize, probability: f64) {
        /// Lets the class win a tie, even after its leaves are rounded.
        const LEAD: f64 = 2e-6;
        let unit = match (&self.leaf_kind, self.trees.len()) {
            (LeafKind::Shares, 1) => MarginUnit::LeafOdds,
            (LeafKind::Shares, _) => MarginUnit::Votes,
            (LeafKind::ClassLogits | LeafKind::Scalar { .. }, _) => MarginUnit::LogOdds,
        };
        let probability = probability.clamp(0.0, 1.0);
        let margin = unit.margin(&[probability as f32, (1.0 - probability) as f32], 0);
        self.favour(class, LEAD - margin);
    }

    /// Changes the leaves, so that `class` wins wherever its margin plus `shift` was above 0.
    pub fn favour(&mut self, class: usize, shift: f64) {
        let classes = self.schema.classes().len();
        self.schema.positive = Some(class);
        match (&mut self.leaf_kind, &mut self.trees[..]) {
            (LeafKind::Shares, [tree]) => {
                *tree = tree.map(|leaf| {
                    let others = (0..classes).rev().filter(|&other| other != class);
                    let rival =
                        others.max_by(|&a, &b| share_of(leaf, a).total_cmp(&share_of(leaf, b)));
                    reweighed(leaf, classes, |own, share| match own {
                        _ if own == class => (share + SMOOTHING) * libm::exp(shift),
                        _ if Some(own) == rival => share + SMOOTHING,
                        _ => share,
                    })
                });
            }
            (LeafKind::Shares, trees) => {
                // Most of a forest's leaves are pure, so they get votes added, and not multiplied.
                let added = |own: usize| if own == class { shift } else { -shift }.max(0.0);
                for tree in trees {
                    *tree = tree.map(|leaf| reweighed(leaf, classes, |own, it| it + added(own)));
                }
            }
            (LeafKind::ClassLogits, _) => self.trees.push(Tree::leaf(vec![(class as u16, shift)])),
            (LeafKind::Scalar { bias, .. }, _) if classes == 2 => {
                bias.resize(1, 0.0);
                bias[0] += if class == 1 { shift } else { -shift };
            }
            (LeafKind::Scalar { bias, .. }, _) => {
                bias.resize(classes, 0.0);
                bias[class] += shift;
            }
        }
    }
}
