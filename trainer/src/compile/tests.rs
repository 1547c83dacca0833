//! A random ensemble, compiled and run by `infer`, agrees with a plain walk of the ensemble.

use infer::{InputType, Model, Prediction};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::{Compiled, Precision, compile};
use crate::model::ensemble::{Ensemble, LeafKind, Unit};
use crate::model::key::{float_of, key_of};
use crate::model::tree::{Node, Scores, Split, Test, Tree};
use crate::model::{Schema, TargetKind, Task};
use crate::support::random::Random;

/// Makes ensembles and rows. Every value in a row is a whole number below `values`, times `step`,
/// less `offset`, so that a threshold may lie anywhere between two neighbouring values.
struct Generator {
    random: Random,
    input: InputType,
    inputs: usize,
    classes: usize,
    values: usize,
    step: f64,
    offset: f64,
}

impl Generator {
    fn value(&self, rank: usize) -> f64 {
        rank as f64 * self.step - self.offset
    }

    fn key(&self, rank: usize) -> i32 {
        let value = self.value(rank);
        if self.input == InputType::F32 { key_of(value as f32) } else { value as i32 }
    }

    /// From -1 to 1.
    fn signed(&mut self) -> f64 {
        self.random.below(2001) as f64 / 1000.0 - 1.0
    }

    fn split(&mut self) -> Split {
        let input = self.random.below(self.inputs);
        let test = match self.random.below(6) {
            0 => {
                let codes = 0..[4, 40, 300][self.random.below(3)];
                Test::Set { input, members: codes.filter(|_| self.random.below(2) == 0).collect() }
            }
            1 => {
                let terms = (0..=self.random.below(3))
                    .map(|_| (self.random.below(self.inputs), (127.0 * self.signed()) as i8));
                Test::Sum { terms: terms.collect(), threshold: (2000.0 * self.signed()) as i32 }
            }
            _ => {
                let rank = self.random.below(self.values - 1);
                Test::between(input, self.key(rank), self.key(rank + 1), self.input)
            }
        };
        Split { test, missing_right: self.random.below(2) == 0 }
    }

    fn leaf(&mut self, kind: &LeafKind) -> Scores<f64> {
        let first = self.random.below(self.classes);
        let count = 1 + self.random.below(self.classes.min(3));
        let classes: Vec<u16> =
            (0..count).map(|next| ((first + next) % self.classes) as u16).collect();
        match kind {
            LeafKind::Shares => {
                let rows: Vec<f64> =
                    (0..count).map(|_| 1.0 + self.random.below(3) as f64).collect();
                let total: f64 = rows.iter().sum();
                classes.into_iter().zip(rows.iter().map(|rows| rows / total)).collect()
            }
            LeafKind::ClassLogits => {
                classes.into_iter().map(|class| (class, self.signed())).collect()
            }
            LeafKind::Scalar { .. } => vec![(0, self.signed())],
        }
    }

    /// Grows by splitting a random leaf. Leaves often repeat, so that subtrees can be merged.
    fn tree(&mut self, kind: &LeafKind, splits: usize) -> Tree<Scores<f64>> {
        let pool: Vec<_> = (0..=self.random.below(splits + 2)).map(|_| self.leaf(kind)).collect();
        let mut nodes = vec![Node::Leaf(pool[0].clone())];
        let mut open = vec![0];
        for _ in 0..splits {
            let children = [nodes.len(), nodes.len() + 1];
            nodes[open.swap_remove(self.random.below(open.len()))] =
                Node::Branch(self.split(), children);
            nodes.extend(children.map(|_| Node::Leaf(pool[self.random.below(pool.len())].clone())));
            open.extend(children);
        }
        Tree { nodes }
    }

    fn ensemble(&mut self, mut kind: LeafKind, rounds: usize, splits: usize) -> Ensemble {
        let task = match &kind {
            LeafKind::Shares | LeafKind::ClassLogits => Task::Classify,
            LeafKind::Scalar { unit, .. } => unit.task(),
        };
        let target = match task {
            Task::Classify => TargetKind::numbered_classes(self.classes),
            Task::Regress => TargetKind::Value,
        };
        let schema = Schema::unnamed(self.input, self.inputs, target);
        let mut ensemble = Ensemble::new(schema, kind.clone(), Vec::new());
        let per_round = ensemble.trees_per_round();
        if let LeafKind::Scalar { bias, .. } = &mut kind {
            *bias = (0..per_round * self.random.below(2)).map(|_| self.signed()).collect();
        }
        let splits = splits.div_ceil(per_round);
        ensemble.trees = (0..rounds * per_round).map(|_| self.tree(&kind, splits)).collect();
        ensemble.scales = (0..self.inputs).map(|_| self.random.below(5) as i8 - 2).collect();
        Ensemble { leaf_kind: kind, ..ensemble }
    }

    fn row(&mut self) -> Vec<f64> {
        let inputs = self.inputs;
        let value = |_| match self.random.below(self.values + self.values / 8 + 1) {
            rank if rank >= self.values && self.input == InputType::F32 => f64::NAN,
            rank => self.value(rank % self.values),
        };
        (0..inputs).map(value).collect()
    }
}

/// The reference: what docs/format.md says of a split, in floating point.
fn goes_right(ensemble: &Ensemble, split: &Split, row: &[f64]) -> bool {
    let above =
        |x: f64, threshold: f64| if x.is_nan() { split.missing_right } else { x > threshold };
    match &split.test {
        &Test::Number { input, threshold, .. } if ensemble.schema.input == InputType::F32 => {
            above(row[input], float_of(threshold).into())
        }
        &Test::Number { input, threshold, .. } => above(row[input], threshold.into()),
        Test::Set { input, members } => {
            members.iter().any(|&code| f64::from(code) == row[*input]) != split.missing_right
        }
        Test::Sum { terms, threshold } => {
            let term = |&(input, weight): &(usize, i8)| {
                let fixed = (row[input] * 2f64.powi(ensemble.scales[input].into())).trunc();
                fixed.clamp(-262_143.0, 262_143.0) * f64::from(weight)
            };
            above(terms.iter().map(term).sum(), (*threshold).into())
        }
    }
}

fn leaf_of<'a>(ensemble: &Ensemble, tree: &'a Tree<Scores<f64>>, row: &[f64]) -> &'a Scores<f64> {
    let mut node = 0;
    loop {
        match &tree.nodes[node] {
            Node::Leaf(scores) => return scores,
            Node::Branch(split, children) => {
                node = children[usize::from(goes_right(ensemble, split, row))]
            }
        }
    }
}

/// Each class's probability, or the one value.
fn reference(ensemble: &Ensemble, row: &[f64]) -> Vec<f64> {
    let classes = ensemble.schema.classes().len();
    let per_round = ensemble.trees_per_round();
    let mut sums = vec![0.0; classes.max(1)];
    let class_of_turn = |turn: usize| if classes == 2 { 1 } else { turn };
    for (turn, bias) in ensemble.leaf_kind.bias().iter().enumerate() {
        sums[class_of_turn(turn)] += bias;
    }
    for (index, tree) in ensemble.trees.iter().enumerate() {
        for &(class, score) in leaf_of(ensemble, tree, row) {
            let scalar = matches!(ensemble.leaf_kind, LeafKind::Scalar { .. });
            sums[if scalar { class_of_turn(index % per_round) } else { class.into() }] += score;
        }
    }
    let powers = || sums.iter().map(|sum| sum.exp()).collect::<Vec<_>>();
    let shares =
        |weights: &[f64]| weights.iter().map(|w| w / weights.iter().sum::<f64>()).collect();
    match ensemble.leaf_kind {
        LeafKind::Shares => shares(&sums),
        LeafKind::ClassLogits | LeafKind::Scalar { unit: Unit::Logit, .. } => shares(&powers()),
        LeafKind::Scalar { unit: Unit::Value, .. } => sums,
        LeafKind::Scalar { unit: Unit::LogValue, .. } => powers(),
    }
}

/// The prediction, and the probabilities if there are any.
fn run(model: &Model, row: &[f64]) -> (Prediction, Option<Vec<f32>>) {
    fn typed<I: infer::Input>(model: &Model, row: Vec<I>) -> (Prediction, Option<Vec<f32>>) {
        let mut out = vec![0.0; model.classes()];
        (model.predict(&row).unwrap(), model.probabilities(&row, &mut out).ok().map(|()| out))
    }
    match model.input_type() {
        InputType::F32 => typed(model, row.iter().map(|&x| x as f32).collect()),
        InputType::U8 => typed(model, row.iter().map(|&x| x as u8).collect()),
        InputType::I16 => typed(model, row.iter().map(|&x| x as i16).collect()),
        InputType::I32 => typed(model, row.iter().map(|&x| x as i32).collect()),
    }
}

fn leaf_kinds() -> Vec<LeafKind> {
    let scalars = [Unit::Logit, Unit::Value, Unit::LogValue];
    let scalars = scalars.map(|unit| LeafKind::Scalar { unit, bias: Vec::new() });
    [LeafKind::Shares, LeafKind::ClassLogits].into_iter().chain(scalars).collect()
}

proptest! {
    #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_compiled_ensemble_gives_the_answers_of_a_plain_walk(
        seed: u64,
        kind in select(leaf_kinds()),
        (input, values, step, offset) in select(vec![
            (InputType::F32, 40, 1.0, 0.0),
            (InputType::F32, 3000, 0.25, 300.0),
            (InputType::U8, 50, 5.0, 0.0),
            // With no number between two values, rows lie right on the thresholds.
            (InputType::U8, 12, 1.0, 0.0),
            (InputType::I16, 400, 3.0, 600.0),
            (InputType::I32, 50, 100_003.0, 2_000_060.0),
        ]),
        inputs in select(vec![1, 4, 140]),
        classes in select(vec![2, 3, 5, 40, 130]),
        rounds in select(vec![1, 1, 2, 6]),
        splits in select(vec![0, 1, 7, 40, 700]),
        precision in select(vec![Precision::Compact, Precision::Usual, Precision::Faithful]),
        probabilities: bool,
    ) {
        let random = Random::new(seed, 0);
        let mut generator = Generator { random, input, inputs, classes, values, step, offset };
        let ensemble = generator.ensemble(kind, rounds, splits);
        let compiled = Compiled::from_bytes(compile(&ensemble, precision, probabilities).unwrap()).unwrap();
        let model = compiled.model();
        // Leaves lie between -1 and 1, so one-byte scores are each off by at most 1/64.
        let tolerance = if precision == Precision::Faithful { 1e-5 } else { (rounds + 1) as f64 / 64.0 };
        for _ in 0..60 {
            let row = generator.row();
            let expected = reference(&ensemble, &row);
            match run(&model, &row) {
                (Prediction::Value(value), _) => {
                    let error = (f64::from(value) - expected[0]).abs();
                    prop_assert!(error <= tolerance * expected[0].abs().max(1.0), "{value} for {expected:?}");
                }
                (Prediction::Class(class), found) => {
                    let best = expected.iter().copied().fold(0.0, f64::max);
                    prop_assert!(expected[class] >= best * (1.0 - 2.0 * tolerance), "{class} for {expected:?}");
                    prop_assert_eq!(found.is_some(), probabilities);
                    for (found, expected) in found.iter().flatten().zip(&expected) {
                        prop_assert!((f64::from(*found) - expected).abs() <= tolerance / 2.0, "{found} for {expected}");
                    }
                }
            }
        }
    }
}
