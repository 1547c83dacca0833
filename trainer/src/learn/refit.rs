//! Boosting for a byte budget. Each tree takes a whole step, and all leaves are then fitted again
//! together under a ridge penalty, so that few trees do the work of many. With three classes or
//! more, one tree serves them all: each leaf scores only the few classes that gain most.

use super::ClassWeight;
use super::bins::Binned;
use super::grow::{Grown, Stopping};
use super::histogram::{Gradients, leaf_rows};
use super::loss::{Loss, Targets};
use crate::dataset::Dataset;
use crate::model::ensemble::{Ensemble, LeafKind, Unit};
use crate::model::tree::{Scores, Tree};

/// A leaf keeps a class whose gain is this share of an average leaf's, or more.
const WORTH_KEEPING: f64 = 0.06;

/// A tree whose leaves are numbered, so that they can be changed in place.
#[derive(Clone)]
struct NumberedTree {
    tree: Tree<u8>,
    leaves: Vec<Scores<f64>>,
    /// Each row's leaf.
    row_leaves: Vec<u8>,
}

/// What the trees so far predict for each row. Scores are kept as their exponentials, so that an
/// update is a multiplication and needs no call to `exp` for each row.
struct Predictions {
    targets: Targets,
    outputs: usize,
    /// For each row and output, `e` to the power of its score; in regression, the score.
    weights: Vec<f64>,
    /// For each row, the sum of its classes' weights.
    totals: Vec<f64>,
}

impl Predictions {
    #[inline]
    fn predicted(&self, place: usize, output: usize) -> f64 {
        self.weights[place * self.outputs + output] / self.totals[place]
    }

    #[inline]
    fn tally(&self, place: usize, output: usize) -> [f64; 2] {
        self.targets.tally(place, output, self.predicted(place, output))
    }

    /// Adds `times` each leaf's scores to its rows.
    fn shift(&mut self, row_leaves: &[u8], leaves: &[Scores<f64>], times: f64) {
        if self.targets.loss == Loss::Squared {
            return self
                .weights
                .iter_mut()
                .zip(row_leaves)
                .for_each(|(score, &leaf)| *score += times * leaves[usize::from(leaf)][0].1);
        }
        let factors: Vec<Scores<f64>> = leaves
            .iter()
            .map(|leaf| {
                leaf.iter().map(|&(output, score)| (output, libm::exp(times * score))).collect()
            })
            .collect();
        for ((weights, total), &leaf) in
            self.weights.chunks_exact_mut(self.outputs).zip(&mut self.totals).zip(row_leaves)
        {
            let before = *total;
            for &(output, factor) in &factors[usize::from(leaf)] {
                let weight = &mut weights[usize::from(output)];
                *total += *weight * (factor - 1.0);
                *weight *= factor;
            }
            // Subtracting most of a total would magnify its rounding error, so it is summed anew.
            if *total < 0.5 * before {
                *total = f64::from(self.outputs == 1) + weights.iter().sum::<f64>();
            }
        }
    }

    fn loss(&self) -> f64 {
        let loss = |place: usize| match (self.targets.loss, self.targets.values[place]) {
            (Loss::Squared, value) => {
                (self.weights[place] - value) * (self.weights[place] - value) / 2.0
            }
            (Loss::Logistic, 0.0) => libm::log(self.totals[place]),
            (Loss::Logistic, _) => -libm::log(self.predicted(place, 0)),
            (Loss::Softmax { .. }, class) => -libm::log(self.predicted(place, class as usize)),
        };
        self.targets.weights.iter().enumerate().map(|(place, weight)| weight * loss(place)).sum()
    }
}

/// The loss's derivatives at the present predictions.
struct Derivatives {
    outputs: usize,
    /// For each row, its curvature summed over the outputs, and then each output's gradient.
    tallies: Vec<f64>,
    /// For each row, each output's curvature.
    curvatures: Vec<f64>,
}

impl Derivatives {
    fn of(predictions: &Predictions) -> Self {
        let rows = predictions.totals.len();
        let outputs = predictions.outputs;
        let mut tallies = vec![0.0; rows * (outputs + 1)];
        let mut curvatures = vec![0.0; rows * outputs];
        for (place, tally) in tallies.chunks_exact_mut(outputs + 1).enumerate() {
            for output in 0..outputs {
                let [curvature, gradient] = predictions.tally(place, output);
                tally[0] += curvature;
                tally[1 + output] = gradient;
                curvatures[place * outputs + output] = curvature;
            }
        }
        Self { outputs, tallies, curvatures }
    }

    /// About how much loss a score for each output would remove from some rows, the most first.
    fn ranked_gains(&self, places: &[u32], ridge: f64) -> Scores<f64> {
        let mut sums = vec![[ridge, 0.0]; self.outputs];
        for &place in places {
            let curvatures = &self.curvatures[place as usize * self.outputs..];
            let gradients = &self.tallies[place as usize * (self.outputs + 1) + 1..];
            for (sum, (curvature, gradient)) in
                sums.iter_mut().zip(curvatures.iter().zip(gradients))
            {
                *sum = [sum[0] + curvature, sum[1] + gradient];
            }
        }
        // The gain is the gradient times the Newton step. A step counts as at most 3, since the
        // loss flattens out beyond that.
        let gain = |[curvature, gradient]: [f64; 2]| {
            gradient.abs() * (gradient.abs() / curvature).min(3.0)
        };
        let mut ranked: Scores<f64> = (0..).zip(sums.into_iter().map(gain)).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct RefitSettings {
    /// The penalty on the square of every score.
    pub ridge: f64,
    pub min_leaf: usize,
    pub stopping: Stopping,
    pub class_weight: ClassWeight,
}

pub(crate) struct RefitBooster<'a> {
    binned: Binned<'a>,
    predictions: Predictions,
    members: Vec<NumberedTree>,
    bias: f64,
    /// The sloped model that the trees are added to, in place of the bias.
    base: Option<Ensemble>,
    ridge: f64,
    stopping: Stopping,
    min_leaf: usize,
}

impl<'a> RefitBooster<'a> {
    pub fn new(data: &'a Dataset, rows: &[u32], settings: &RefitSettings) -> Self {
        let targets = Targets::new(data, rows, settings.class_weight);
        let outputs = targets.loss.outputs();
        // A bias for each of many classes would cost four bytes apiece; the leaves can hold it.
        let bias = if outputs == 1 { targets.priors()[0] } else { 0.0 };
        let (weight, total) = match targets.loss {
            Loss::Squared => (bias, 1.0),
            Loss::Logistic => (libm::exp(bias), 1.0 + libm::exp(bias)),
            Loss::Softmax { classes } => (1.0, classes as f64),
        };
        let min_gain = settings.stopping.min_gain / (targets.deviation * targets.deviation);
        let predictions = Predictions {
            targets,
            outputs,
            weights: vec![weight; rows.len() * outputs],
            totals: vec![total; rows.len()],
        };
        Self {
            binned: Binned::new(data, rows),
            predictions,
            members: Vec::new(),
            bias,
            base: None,
            ridge: settings.ridge,
            stopping: Stopping { min_gain, ..settings.stopping },
            min_leaf: settings.min_leaf,
        }
    }

    /// Starts from a sloped model instead. `predicted` has each row's probabilities, or its value.
    pub fn after(mut self, base: Ensemble, predicted: &[Vec<f32>]) -> Self {
        let Predictions { targets, outputs, weights, totals } = &mut self.predictions;
        for ((weights, total), row) in weights.chunks_mut(*outputs).zip(totals).zip(predicted) {
            let share = |class: usize| f64::from(row[class]).max(1e-9);
            match targets.loss {
                Loss::Squared => {
                    weights[0] = (f64::from(row[0]) - targets.mean) / targets.deviation
                }
                Loss::Logistic => {
                    weights[0] = share(1) / share(0);
                    *total = 1.0 + weights[0];
                }
                Loss::Softmax { .. } => {
                    weights.iter_mut().enumerate().for_each(|(class, it)| *it = share(class));
                    *total = weights.iter().sum();
                }
            }
        }
        Self { base: Some(base), ..self }
    }

    pub fn trees(&self) -> usize {
        self.members.len()
    }

    /// A rough count of the operations in growing one tree.
    pub fn work_per_tree(&self) -> usize {
        self.binned.matrix.len() * (self.predictions.outputs + 3)
    }

    /// Grows a tree of up to 256 leaves on what is still unexplained, and adds its scores to the
    /// predictions.
    fn grow(&mut self, leaves: usize, depth: usize) -> NumberedTree {
        let rows = self.predictions.totals.len();
        let outputs = self.predictions.outputs;
        let derivatives = Derivatives::of(&self.predictions);
        let gradients = Gradients {
            binned: &self.binned,
            tallies: &derivatives.tallies,
            width: outputs + 1,
            ridge: self.ridge,
            min_leaf: self.min_leaf,
        };
        let stopping = Stopping {
            max_leaves: Some(leaves.min(self.stopping.max_leaves.unwrap_or(256))),
            max_depth: depth.min(self.stopping.max_depth),
            ..self.stopping
        };
        let mut places: Vec<u32> = (0..rows as u32).collect();
        let grown = gradients.grow(&mut places, &stopping);
        let mut member = self.number_leaves(&grown, &places, &derivatives);
        (0..if outputs > 1 { 3 } else { 2 }).for_each(|_| self.step(&mut member));
        member
    }

    /// Numbers a new tree's leaves, and gives each a score of 0 for the outputs worth keeping.
    fn number_leaves(
        &self,
        grown: &Grown,
        places: &[u32],
        derivatives: &Derivatives,
    ) -> NumberedTree {
        let mut numbers = vec![0; grown.info.len()];
        let mut row_leaves = vec![0; places.len()];
        let mut gains = Vec::new();
        for (number, (node, places)) in (0..=u8::MAX).zip(leaf_rows(grown, places)) {
            numbers[node] = number;
            places.iter().for_each(|&place| row_leaves[place as usize] = number);
            gains.push(derivatives.ranked_gains(places, self.ridge));
        }
        let total: f64 = gains.iter().flatten().map(|gain| gain.1).sum();
        let least = WORTH_KEEPING * total / gains.len() as f64;
        let kept = |ranked: &Scores<f64>| {
            let count = 1 + ranked[1..].iter().take_while(|gain| gain.1 > least).count();
            ranked[..count].iter().map(|gain| (gain.0, 0.0)).collect()
        };
        let tree =
            grown.tree.cut(|node| grown.tree.children(node).is_none().then_some(numbers[node]));
        NumberedTree { tree, leaves: gains.iter().map(kept).collect(), row_leaves }
    }

    /// One Newton step on a tree's leaves, with all other trees held still.
    fn step(&mut self, member: &mut NumberedTree) {
        let mut sums: Vec<Vec<[f64; 2]>> = member
            .leaves
            .iter()
            .map(|leaf| leaf.iter().map(|score| [self.ridge, self.ridge * score.1]).collect())
            .collect();
        for (place, &leaf) in member.row_leaves.iter().enumerate() {
            for (sum, score) in
                sums[usize::from(leaf)].iter_mut().zip(&member.leaves[usize::from(leaf)])
            {
                let [curvature, gradient] = self.predictions.tally(place, score.0.into());
                *sum = [sum[0] + curvature, sum[1] + gradient];
            }
        }
        let loss = self.predictions.targets.loss;
        let mut steps = member.leaves.clone();
        for ((leaf, steps), sums) in member.leaves.iter_mut().zip(&mut steps).zip(sums) {
            // Rival classes in one leaf would each make up the same gap, and together overshoot.
            let damping = if leaf.len() > 1 { 0.7 } else { 1.0 };
            for ((score, step), [curvature, gradient]) in leaf.iter_mut().zip(steps).zip(sums) {
                step.1 = loss.limit_step(-damping * gradient / curvature, 1.5);
                score.1 += step.1;
            }
        }
        self.predictions.shift(&member.row_leaves, &steps, 1.0);
    }

    fn penalty(&self, member: &NumberedTree) -> f64 {
        self.ridge / 2.0
            * member.leaves.iter().flatten().map(|score| score.1 * score.1).sum::<f64>()
    }

    /// Adds a tree, unless no split is left to make. The first tree is always added.
    pub fn add(&mut self, leaves: usize, depth: usize) -> bool {
        let member = self.grow(leaves, depth);
        let useful = member.leaves.len() > 1 || self.members.is_empty();
        self.members.push(member);
        if !useful {
            self.remove(self.members.len() - 1);
        }
        useful
    }

    pub fn remove(&mut self, index: usize) {
        let member = self.members.remove(index);
        self.predictions.shift(&member.row_leaves, &member.leaves, -1.0);
    }

    /// The tree whose scores are smallest for the bytes that it takes.
    pub fn weakest(&self) -> usize {
        let worth = |member: &NumberedTree| {
            self.penalty(member)
                / member.leaves.iter().map(|leaf| leaf.len() + 2).sum::<usize>() as f64
        };
        (0..self.members.len())
            .min_by(|&a, &b| worth(&self.members[a]).total_cmp(&worth(&self.members[b])))
            .unwrap_or(0)
    }

    /// Steps every tree's leaves once.
    pub fn refit(&mut self) {
        let mut members = std::mem::take(&mut self.members);
        members.iter_mut().for_each(|member| self.step(member));
        self.members = members;
    }

    /// Grows each tree anew given all the others, and keeps the better of the two.
    pub fn regrow(&mut self, depth: usize) {
        let mut loss = self.predictions.loss();
        for index in 0..self.members.len() {
            let old = self.members[index].clone();
            self.predictions.shift(&old.row_leaves, &old.leaves, -1.0);
            let new = self.grow(old.leaves.len(), depth);
            let new_loss = self.predictions.loss();
            if new_loss + self.penalty(&new) < loss + self.penalty(&old) {
                self.members[index] = new;
                loss = new_loss;
            } else {
                self.predictions.shift(&new.row_leaves, &new.leaves, -1.0);
                self.predictions.shift(&old.row_leaves, &old.leaves, 1.0);
            }
        }
    }

    pub fn ensemble(&self) -> Ensemble {
        let Targets { loss, mean, deviation, .. } = self.predictions.targets;
        let scaled = |member: &NumberedTree| {
            member.tree.map(|&leaf| {
                member.leaves[usize::from(leaf)]
                    .iter()
                    .map(|&(output, score)| (output, score * deviation))
                    .collect()
            })
        };
        let mut trees: Vec<_> = self.members.iter().map(scaled).collect();
        if let Some(base) = &self.base {
            return Ensemble { trees, ..base.clone() };
        }
        if trees.is_empty() {
            trees.push(Tree::leaf(vec![(0, 0.0)]));
        }
        let leaf_kind = match loss {
            Loss::Squared => LeafKind::Scalar { unit: Unit::Value, bias: vec![mean] },
            Loss::Logistic => LeafKind::Scalar { unit: Unit::Logit, bias: vec![self.bias] },
            Loss::Softmax { .. } => LeafKind::ClassLogits,
        };
        Ensemble::new(self.binned.data.schema.clone(), leaf_kind, trees)
    }
}
