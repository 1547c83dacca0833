//! What the user asks to learn, and the refusal of what makes no sense.

use crate::learn::{Algorithm, ClassWeight, Criterion, Prune};
use crate::model::Task;
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::limits;
use crate::support::message::{Message, message};

/// A limit on the splits from the root to a leaf.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Chosen by cross-validation.
    Auto,
    /// At most this many.
    Most(usize),
}

/// A setting of some of the algorithms. An algorithm refuses one that it would ignore.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Parameter {
    /// By default Gini; ID3 and C4.5 use entropy.
    Criterion(Criterion),
    /// The most splits from the root to a leaf.
    MaxDepth(Depth),
    /// The most leaves in a tree, which then grows best split first.
    MaxLeaves(usize),
    /// The fewest rows in a node that is split; by default 2.
    MinSamplesSplit(usize),
    /// The fewest rows in a leaf; by default 1, 2 for C4.5, and up to 20 for boosting.
    MinSamplesLeaf(usize),
    /// A node with less impurity is a leaf.
    MinImpurity(f64),
    /// The least fall in a node's own impurity for it to be split.
    MinGain(f64),
    /// How to prune a single tree.
    Prune(Prune),
    /// Trees in a forest, or rounds of boosting.
    Trees(usize),
    /// Inputs that each split of a forest may choose among.
    MaxFeatures(usize),
    /// The share of each boosted tree's step that is taken.
    LearningRate(f64),
    /// Takes `Trees` as the most rounds of boosting, and stops when held-out rows no longer gain.
    EarlyStop,
}

/// What to learn.
///
/// ```
/// use trainer::{Algorithm, BuildOptions, Parameter};
///
/// let mut options = BuildOptions::default();
/// options.learn.algorithm = Some(Algorithm::Forest);
/// options.learn.parameters = vec![Parameter::Trees(8), Parameter::MaxLeaves(16)];
/// ```
#[derive(Clone, Debug, Default)]
pub struct LearnOptions {
    /// By default CART, or under a budget whichever does best.
    pub algorithm: Option<Algorithm>,
    /// Whatever is not given has a default that suits the algorithm.
    pub parameters: Vec<Parameter>,
    /// How much each class counts.
    pub class_weight: ClassWeight,
    /// Seeds every shuffle and sample.
    pub seed: u64,
}

impl Parameter {
    /// What is wrong with its value, if anything.
    fn out_of_range(self) -> Option<Message> {
        let (in_range, range) = match self {
            Self::Criterion(_) | Self::MaxDepth(_) | Self::Prune(_) | Self::EarlyStop => {
                return None;
            }
            Self::MaxLeaves(leaves) => (leaves >= 1, message!([MaxLeaves] " must be 1 or more")),
            Self::MinSamplesSplit(rows) => {
                (rows >= 2, message!([MinSamplesSplit] " must be 2 or more"))
            }
            Self::MinSamplesLeaf(rows) => {
                (rows >= 1, message!([MinSamplesLeaf] " must be 1 or more"))
            }
            Self::MinImpurity(least) => {
                (least >= 0.0, message!([MinImpurity] " must be 0 or more"))
            }
            Self::MinGain(least) => (least >= 0.0, message!([MinGain] " must be 0 or more")),
            Self::Trees(trees) => {
                ((1..=limits::TREES.most).contains(&trees), message!([Trees] " takes 1 to 100,000"))
            }
            Self::MaxFeatures(inputs) => {
                (inputs >= 1, message!([MaxFeatures] " must be 1 or more"))
            }
            Self::LearningRate(rate) => {
                ((1e-6..=2.0).contains(&rate), message!([LearningRate] " takes 0.000001 to 2"))
            }
        };
        (!in_range).then_some(range)
    }

    /// Whether a search chooses this by itself.
    fn is_searched(self) -> bool {
        match self {
            Self::MaxDepth(depth) => depth == Depth::Auto,
            Self::Prune(_)
            | Self::Trees(_)
            | Self::MaxFeatures(_)
            | Self::LearningRate(_)
            | Self::EarlyStop => true,
            Self::Criterion(_)
            | Self::MaxLeaves(_)
            | Self::MinSamplesSplit(_)
            | Self::MinSamplesLeaf(_)
            | Self::MinImpurity(_)
            | Self::MinGain(_) => false,
        }
    }

    /// Why an algorithm would ignore it, if it would.
    fn ignored_by(self, algorithm: Algorithm) -> Option<Message> {
        use Algorithm::{Boost, C45, Cart, Forest, Id3, Oblique, Sloped};
        Some(match (self, algorithm) {
            (Self::MaxLeaves(_) | Self::MaxDepth(Depth::Most(_)) | Self::Prune(Prune::None), _)
            | (Self::MaxDepth(Depth::Auto) | Self::Prune(_), Cart | Id3 | C45)
            | (
                Self::MinSamplesSplit(_) | Self::MinSamplesLeaf(_) | Self::MinGain(_),
                Cart | Id3 | C45 | Forest | Boost,
            )
            | (
                Self::MinImpurity(_) | Self::Criterion(Criterion::Entropy),
                Cart | Id3 | C45 | Forest,
            )
            | (Self::Criterion(Criterion::Gini), Cart | Forest)
            | (Self::Trees(_), Forest | Boost)
            | (Self::MaxFeatures(_), Forest)
            | (Self::LearningRate(_) | Self::EarlyStop, Boost) => return None,

            (_, Oblique) => message!(
                [Algorithm = "oblique"] " is limited by " [MaxDepth] ", " [MaxLeaves] ", "
                [MaxSteps] ", " [Budget] " and the limits on the firmware alone"
            ),
            (_, Sloped) => message!(
                [Algorithm = "sloped"] " is limited by " [MaxDepth] ", " [MaxLeaves] ", "
                [MaxSteps] ", " [Budget] " and the limits on the firmware alone"
            ),
            (Self::Trees(_), Cart | Id3 | C45) => {
                message!([Trees] " needs " [Algorithm = "forest"] " or boost")
            }
            (Self::MaxFeatures(_), _) => message!([MaxFeatures] " needs " [Algorithm = "forest"]),
            (Self::LearningRate(_) | Self::EarlyStop, _) => {
                message!([LearningRate] " and " [EarlyStop] " need " [Algorithm = "boost"])
            }
            (Self::Prune(_), Forest | Boost) => {
                message!([Prune] " is for a single tree: cart, id3 or c45")
            }
            (Self::MaxDepth(Depth::Auto), Forest | Boost) => {
                message!([MaxDepth = "auto"] " is for a single tree: cart, id3 or c45")
            }
            (Self::Criterion(Criterion::Gini), Id3 | C45) => {
                message!("id3 and c45 always use entropy; leave out "[Criterion])
            }
            (Self::Criterion(_) | Self::MinImpurity(_), Boost) => {
                message!("boosting follows its loss; leave out " [Criterion] " and " [MinImpurity])
            }
        })
    }
}

impl LearnOptions {
    /// Refuses values out of range, and options that would be ignored.
    pub(super) fn check(&self, task: Task, has_budget: bool) -> Result<()> {
        let algorithm = self.algorithm.unwrap_or_default();
        let parameters = || self.parameters.iter().copied();
        let fault = parameters()
            .find_map(Parameter::out_of_range)
            .or_else(|| self.conflict_with_search(has_budget))
            .or_else(|| parameters().find_map(|parameter| parameter.ignored_by(algorithm)))
            .or_else(|| self.conflict_with_task(task));
        fault.map_or(Ok(()), |fault| Err(Error::new(ErrorKind::Usage, fault)))
    }

    /// Refuses options that an anomaly detector would ignore.
    pub(super) fn check_has_no_trees(&self, wants_probabilities: bool) -> Result<()> {
        let is_plain = self.algorithm.is_none()
            && self.parameters.is_empty()
            && self.class_weight == ClassWeight::Equal;
        if is_plain && !wants_probabilities {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::Usage,
            message!(
                [Task = "anomaly"] " learns regions with a score, and no trees or probabilities; leave out " [Algorithm]
                " and the settings for those. Limits such as " [Budget] " or " [Flash] " set its size"
            ),
        ))
    }

    fn is_classic(&self) -> bool {
        matches!(self.algorithm, Some(Algorithm::Id3 | Algorithm::C45))
    }

    fn conflict_with_search(&self, has_budget: bool) -> Option<Message> {
        let searches =
            has_budget || matches!(self.algorithm, Some(Algorithm::Oblique | Algorithm::Sloped));
        if searches && self.parameters.iter().any(|parameter| parameter.is_searched()) {
            return Some(message!(
                "limits such as " [Budget] " or " [Flash] ", and " [Algorithm = "oblique"] " or sloped, choose the model's size and "
                "settings; leave out " [Trees] ", " [Prune] ", " [MaxDepth = "auto"] ", " [EarlyStop] ", "
                [LearningRate] " and " [MaxFeatures]
            ));
        }
        (has_budget && self.is_classic()).then(|| {
            message!("limits such as " [Budget] " or " [Flash] " search cart, forest, boost, oblique and sloped, not id3 or c45")
        })
    }

    fn conflict_with_task(&self, task: Task) -> Option<Message> {
        let needs_classes = |parameter: &Parameter| {
            matches!(parameter, Parameter::Criterion(_) | Parameter::Prune(Prune::Pessimistic))
        };
        match task {
            Task::Classify => None,
            Task::Regress if self.is_classic() => Some(message!(
                "id3 and c45 only classify, and the target is a number; use " [Algorithm = "cart"]
                ", or " [Task = "classify"]
            )),
            Task::Regress => {
                let weighs_classes = self.class_weight != ClassWeight::Equal;
                (weighs_classes || self.parameters.iter().any(needs_classes)).then(|| message!(
                    [Criterion] ", " [ClassWeight] " and " [Prune = "pessimistic"] " are for classes, and "
                    "the target is a number; leave them out, or pass " [Task = "classify"]
                ))
            }
        }
    }
}
