//! Boosting for a byte budget. Each tree takes a whole step, and all leaves are then fitted again
//! together under a ridge penalty, so that few trees do the work of many. With three classes or
//! more, one tree serves them all: each leaf scores the few classes it has most to say about.

use super::LearnOptions;
use super::bins::Binned;
use super::boost::Targets;
use super::grow::Stopping;
use super::histogram::{Gradients, leaf_rows};
use crate::dataset::Dataset;
use crate::ensemble::{Ensemble, Output};
use crate::tree::{Node, Scores, Tree};

/// A leaf keeps a class whose gain is this share of an average leaf's, or more.
const WORTH_KEEPING: f64 = 0.06;

/// A tree whose leaves are numbered, so that they can be changed in place.
#[derive(Clone)]
struct Member {
    tree: Tree<u8>,
    leaves: Vec<Scores<f64>>,
    /// Each row's leaf.
    homes: Vec<u8>,
}

/// The rows' scores so far, kept as weights so that a change is a multiplication.
struct Standing {
    targets: Targets,
    outputs: usize,
    /// For each row and output, `e` to the power of its score; in regression, the score.
    weights: Vec<f64>,
    /// For each row, the sum of its classes' weights.
    totals: Vec<f64>,
}

impl Standing {
    #[inline]
    fn predicted(&self, place: usize, output: usize) -> f64 {
        self.weights[place * self.outputs + output] / self.totals[place]
    }

    #[inline]
    fn tally(&self, place: usize, output: usize) -> [f64; 2] {
        self.targets.tally(place, output, self.predicted(place, output))
    }

    /// Adds `times` each leaf's scores to its rows.
    fn shift(&mut self, homes: &[u8], leaves: &[Scores<f64>], times: f64) {
        if self.targets.classes == 0 {
            return self
                .weights
                .iter_mut()
                .zip(homes)
                .for_each(|(score, &home)| *score += times * leaves[usize::from(home)][0].1);
        }
        let factors: Vec<Scores<f64>> = leaves
            .iter()
            .map(|leaf| {
                leaf.iter().map(|&(output, score)| (output, libm::exp(times * score))).collect()
            })
            .collect();
        for ((weights, total), &home) in
            self.weights.chunks_exact_mut(self.outputs).zip(&mut self.totals).zip(homes)
        {
            let before = *total;
            for &(output, factor) in &factors[usize::from(home)] {
                let weight = &mut weights[usize::from(output)];
                (*total, *weight) = (*total + *weight * (factor - 1.0), *weight * factor);
            }
            // Taking most of a total away would magnify its rounding error.
            if *total < 0.5 * before {
                *total = f64::from(self.outputs == 1) + weights.iter().sum::<f64>();
            }
        }
    }

    fn loss(&self) -> f64 {
        let loss = |place: usize| match (self.targets.classes, self.targets.values[place]) {
            (0, value) => (self.weights[place] - value) * (self.weights[place] - value) / 2.0,
            (..=2, 0.0) => libm::log(self.totals[place]),
            (_, class) => {
                -libm::log(self.predicted(place, if self.outputs > 1 { class as usize } else { 0 }))
            }
        };
        self.targets.weights.iter().enumerate().map(|(place, weight)| weight * loss(place)).sum()
    }
}

pub(crate) struct Refitted<'a> {
    binned: Binned<'a>,
    standing: Standing,
    members: Vec<Member>,
    bias: f64,
    ridge: f64,
    stopping: Stopping,
    min_leaf: usize,
}

impl<'a> Refitted<'a> {
    pub fn new(data: &'a Dataset, rows: &[u32], options: &LearnOptions, ridge: f64) -> Self {
        let targets = Targets::new(data, rows, options.balanced);
        let outputs = targets.outputs();
        // A bias for each of many classes would cost four bytes apiece; the leaves can hold it.
        let bias = if outputs == 1 { targets.priors()[0] } else { 0.0 };
        let (weight, total) = match (targets.classes, libm::exp(bias)) {
            (0, _) => (bias, 1.0),
            (..=2, odds) => (odds, 1.0 + odds),
            (classes, _) => (1.0, classes as f64),
        };
        let stopping = Stopping {
            min_gain: options.min_gain / (targets.spread * targets.spread),
            ..options.stopping()
        };
        let standing = Standing {
            targets,
            outputs,
            weights: vec![weight; rows.len() * outputs],
            totals: vec![total; rows.len()],
        };
        Self {
            binned: Binned::new(data, rows),
            standing,
            members: Vec::new(),
            bias,
            ridge,
            stopping,
            min_leaf: options.min_samples_leaf.unwrap_or(1),
        }
    }

    pub fn trees(&self) -> usize {
        self.members.len()
    }

    /// A rough count of the operations in growing one tree.
    pub fn work_per_tree(&self) -> usize {
        self.binned.matrix.len() * (self.standing.outputs + 3)
    }

    /// Grows a tree of up to 256 leaves on what is still unexplained, and counts it in.
    fn grow(&mut self, leaves: usize, depth: usize) -> Member {
        let (rows, outputs) = (self.standing.totals.len(), self.standing.outputs);
        let (mut tallies, mut curvatures) =
            (vec![0.0; rows * (outputs + 1)], vec![0.0; rows * outputs]);
        for (place, tally) in tallies.chunks_exact_mut(outputs + 1).enumerate() {
            for output in 0..outputs {
                let [curvature, gradient] = self.standing.tally(place, output);
                (tally[0], tally[1 + output], curvatures[place * outputs + output]) =
                    (tally[0] + curvature, gradient, curvature);
            }
        }
        let gradients = Gradients {
            binned: &self.binned,
            tallies: &tallies,
            width: outputs + 1,
            ridge: self.ridge,
            min_leaf: self.min_leaf,
        };
        let mut places: Vec<u32> = (0..rows as u32).collect();
        let max_leaves = Some(leaves.min(self.stopping.max_leaves.unwrap_or(256)));
        let grown = gradients.grow(
            &mut places,
            &Stopping {
                max_leaves,
                max_depth: depth.min(self.stopping.max_depth),
                ..self.stopping
            },
        );

        let (mut numbers, mut homes, mut gains) =
            (vec![0; grown.facts.len()], vec![0; rows], Vec::new());
        for (number, (node, places)) in (0..=u8::MAX).zip(leaf_rows(&grown, &places)) {
            numbers[node] = number;
            let mut sums = vec![[self.ridge, 0.0]; outputs];
            for &place in places {
                homes[place as usize] = number;
                let own = curvatures[place as usize * outputs..]
                    .iter()
                    .zip(&tallies[place as usize * (outputs + 1) + 1..]);
                sums.iter_mut().zip(own).for_each(|(sum, (curvature, gradient))| {
                    *sum = [sum[0] + curvature, sum[1] + gradient]
                });
            }
            // The loss that a step can remove grows no faster than the gradient once the step is long.
            let gain = |[curvature, gradient]: [f64; 2]| {
                gradient.abs() * (gradient.abs() / curvature).min(3.0)
            };
            let mut ranked: Scores<f64> = (0..).zip(sums.into_iter().map(gain)).collect();
            ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
            gains.push(ranked);
        }
        let least = WORTH_KEEPING * gains.iter().flatten().map(|gain| gain.1).sum::<f64>()
            / gains.len() as f64;
        let kept = |ranked: &Scores<f64>| {
            ranked
                .iter()
                .enumerate()
                .take_while(|(rank, gain)| *rank == 0 || gain.1 > least)
                .map(|(_, gain)| (gain.0, 0.0))
                .collect()
        };
        let tree =
            grown.tree.cut(|node| grown.tree.children(node).is_none().then_some(numbers[node]));
        let mut member = Member { tree, leaves: gains.iter().map(kept).collect(), homes };
        (0..if outputs > 1 { 3 } else { 2 }).for_each(|_| self.step(&mut member));
        member
    }

    /// One Newton step on a tree's leaves, with all other trees held still.
    fn step(&mut self, member: &mut Member) {
        let mut sums: Vec<Vec<[f64; 2]>> = member
            .leaves
            .iter()
            .map(|leaf| leaf.iter().map(|score| [self.ridge, self.ridge * score.1]).collect())
            .collect();
        for (place, &home) in member.homes.iter().enumerate() {
            for (sum, score) in
                sums[usize::from(home)].iter_mut().zip(&member.leaves[usize::from(home)])
            {
                let [curvature, gradient] = self.standing.tally(place, score.0.into());
                *sum = [sum[0] + curvature, sum[1] + gradient];
            }
        }
        let most = if self.standing.targets.classes == 0 { f64::MAX } else { 1.5 };
        let mut steps = member.leaves.clone();
        for ((leaf, steps), sums) in member.leaves.iter_mut().zip(&mut steps).zip(sums) {
            // Rival classes in one leaf would each make up the same gap, and together overshoot.
            let damping = if leaf.len() > 1 { 0.7 } else { 1.0 };
            for ((score, step), [curvature, gradient]) in leaf.iter_mut().zip(steps).zip(sums) {
                step.1 = (-damping * gradient / curvature).clamp(-most, most);
                score.1 += step.1;
            }
        }
        self.standing.shift(&member.homes, &steps, 1.0);
    }

    fn penalty(&self, member: &Member) -> f64 {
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
        self.standing.shift(&member.homes, &member.leaves, -1.0);
    }

    /// The tree whose scores, for their number, do the least.
    pub fn weakest(&self) -> usize {
        let worth = |member: &Member| {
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
        let mut loss = self.standing.loss();
        for index in 0..self.members.len() {
            let old = self.members[index].clone();
            self.standing.shift(&old.homes, &old.leaves, -1.0);
            let new = self.grow(old.leaves.len(), depth);
            let new_loss = self.standing.loss();
            if new_loss + self.penalty(&new) < loss + self.penalty(&old) {
                (self.members[index], loss) = (new, new_loss);
            } else {
                self.standing.shift(&new.homes, &new.leaves, -1.0);
                self.standing.shift(&old.homes, &old.leaves, 1.0);
            }
        }
    }

    pub fn ensemble(&self) -> Ensemble {
        let Targets { classes, centre, spread, .. } = self.standing.targets;
        let scaled = |member: &Member| {
            member.tree.map(|&leaf| {
                member.leaves[usize::from(leaf)]
                    .iter()
                    .map(|&(output, score)| (output, score * spread))
                    .collect()
            })
        };
        let mut trees: Vec<_> = self.members.iter().map(scaled).collect();
        if trees.is_empty() {
            trees.push(Tree { nodes: vec![Node::Leaf(vec![(0, 0.0)])] });
        }
        let (output, bias) = match classes {
            0 => (Output::Value, vec![centre]),
            1 | 2 => (Output::Logit, vec![self.bias]),
            _ => (Output::Logits, Vec::new()),
        };
        Ensemble {
            schema: self.binned.data.schema.clone(),
            output,
            trees,
            bias,
            scales: Vec::new(),
        }
    }
}
