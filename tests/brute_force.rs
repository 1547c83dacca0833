//! The fast learner against CART written the slow, plain way.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use trainer::{
    BuildOptions, ClassWeight, Criterion, DataOptions, Dataset, LearnOptions, Parameter, Prune,
    Task, Validation,
};

use crate::support::{Random, table};

#[derive(Clone, Debug)]
struct Case {
    seed: u64,
    rows: usize,
    /// 0 for regression.
    classes: usize,
    entropy: bool,
    balanced: bool,
    min_leaf: usize,
}

struct Row {
    /// Few values, many values with gaps, few with gaps, a category with gaps, and many values.
    inputs: [f32; 5],
    target: f64,
    weight: f64,
}

const CATEGORY: usize = 3;

impl Case {
    fn rows(&self) -> Vec<Row> {
        let mut random = Random::new(self.seed);
        let row = |index: usize| {
            let inputs =
                [(4, 0), (500, 6), (7, 5), (5, 9), (90, 0)].map(|(values, gaps)| match index {
                    // Every category occurs, so that its code is its number.
                    ..5 if values == 5 => index as f32,
                    _ if gaps > 0 && random.below(gaps) == 0 => f32::NAN,
                    _ => random.below(values) as f32,
                });
            let level =
                random.below(3) + usize::from(inputs[4] > 40.0) + usize::from(inputs[1].is_nan());
            let target = if self.classes == 0 {
                level as f64 + random.signed()
            } else {
                (level % self.classes) as f64
            };
            Row { inputs, target, weight: 1.0 }
        };
        let mut rows: Vec<Row> = (0..self.rows).map(row).collect();
        if self.balanced && self.classes > 0 {
            let counts: Vec<usize> = (0..self.classes)
                .map(|class| rows.iter().filter(|row| row.target == class as f64).count())
                .collect();
            let each = self.rows as f32 / counts.iter().filter(|&&count| count > 0).count() as f32;
            rows.iter_mut()
                .for_each(|row| row.weight = (each / counts[row.target as usize] as f32).into());
        }
        rows
    }

    /// Weight times impurity.
    fn impurity(&self, rows: &[&Row]) -> f64 {
        let weight: f64 = rows.iter().map(|row| row.weight).sum();
        if self.classes == 0 {
            let mean = rows.iter().map(|row| row.target).sum::<f64>() / weight;
            return rows.iter().map(|row| (row.target - mean).powi(2)).sum();
        }
        let share = |class| {
            rows.iter().filter(|row| row.target == class as f64).map(|row| row.weight).sum::<f64>()
                / weight
        };
        let term =
            |share: f64| if self.entropy { -share * share.log2() } else { share * (1.0 - share) };
        weight * (0..self.classes).map(share).filter(|&share| share > 0.0).map(term).sum::<f64>()
    }

    /// Every allowed split in the order of preference: its column, its sides and its gain.
    fn splits(&self, rows: &[&Row]) -> Vec<(usize, Vec<bool>, f64)> {
        let mut splits = Vec::new();
        for column in 0..5 {
            let values: Vec<f32> = rows.iter().map(|row| row.inputs[column]).collect();
            let mut thresholds: Vec<f32> =
                values.iter().copied().filter(|value| !value.is_nan()).collect();
            thresholds.sort_by(f32::total_cmp);
            thresholds.dedup();
            let sides = |right: &dyn Fn(f32) -> bool| {
                values.iter().map(|&value| right(value)).collect::<Vec<bool>>()
            };
            let ways: Vec<Vec<bool>> = match column {
                CATEGORY => (0..64)
                    .map(|set| {
                        sides(&|code| set >> if code.is_nan() { 5 } else { code as u32 } & 1 == 1)
                    })
                    .collect(),
                _ => thresholds
                    .iter()
                    .flat_map(|&t| {
                        [true, false]
                            .map(|missing| sides(&|x| if x.is_nan() { missing } else { x > t }))
                    })
                    .collect(),
            };
            for sides in ways {
                let side = |wanted| {
                    rows.iter()
                        .zip(&sides)
                        .filter(|pair| *pair.1 == wanted)
                        .map(|pair| *pair.0)
                        .collect::<Vec<_>>()
                };
                let left = side(false);
                let right = side(true);
                if left.len().min(right.len()) >= self.min_leaf {
                    splits.push((
                        column,
                        sides,
                        self.impurity(rows) - self.impurity(&left) - self.impurity(&right),
                    ));
                }
            }
        }
        splits
    }

    fn check(&self) {
        let rows = self.rows();
        let text = table("a,b,c,d,e,y", rows.len(), |row| {
            format!(
                "{},{}",
                rows[row].inputs.map(|value| value.to_string()).join(","),
                rows[row].target
            )
        });
        let options = DataOptions {
            features: ["a", "b", "c", "d", "e"].map(String::from).into(),
            categorical: vec!["d".into()],
            task: Some(if self.classes == 0 { Task::Regress } else { Task::Classify }),
            ..DataOptions::default()
        };
        let parameters =
            vec![Parameter::MinSamplesLeaf(self.min_leaf), Parameter::Prune(Prune::None)];
        let mut learn = LearnOptions { parameters, ..LearnOptions::default() };
        if self.classes > 0 && self.entropy {
            learn.parameters.push(Parameter::Criterion(Criterion::Entropy));
        }
        if self.classes > 0 && self.balanced {
            learn.class_weight = ClassWeight::Balanced;
        }
        let data = Dataset::from_bytes(text.as_bytes(), &options).unwrap();
        let compiled = trainer::build(
            &data,
            &BuildOptions { learn, validation: Validation::Folds(0), ..Default::default() },
            &(),
        )
        .unwrap()
        .model;
        let model = compiled.model();

        // The rows at each node, by the branches that lead there, and the step that each takes next.
        let mut nodes = BTreeMap::<Vec<bool>, Vec<(&Row, Option<infer::Step>)>>::new();
        let is_stump = trainer::Shape::of(&compiled).leaves == 1;
        for row in &rows {
            let steps: Vec<_> = model.path(&row.inputs).unwrap().filter(|_| !is_stump).collect();
            for depth in 0..=steps.len() {
                nodes
                    .entry(steps[..depth].iter().map(|step| step.right).collect())
                    .or_default()
                    .push((row, steps.get(depth).copied()));
            }
        }
        for reached in nodes.values() {
            let rows: Vec<&Row> = reached.iter().map(|pair| pair.0).collect();
            let splits = self.splits(&rows);
            let Some(step) = reached[0].1 else {
                assert!(
                    splits.is_empty() || self.impurity(&rows) < 1e-12,
                    "a leaf could have been split"
                );
                continue;
            };
            let sides: Vec<bool> = reached.iter().map(|pair| pair.1.unwrap().right).collect();
            let least = splits.iter().map(|split| split.2).fold(f64::MIN, f64::max)
                - 1e-11 * self.impurity(&rows);
            let best: Vec<_> = splits.iter().filter(|split| split.2 >= least).collect();
            assert_eq!(step.input, Some(best[0].0 as u16), "not the first of the best columns");
            if best[0].0 == CATEGORY {
                assert!(best.iter().any(|split| split.1 == sides), "not a best subset");
            } else {
                assert_eq!(sides, best[0].1, "not the lowest of the best thresholds");
            }
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_split_is_the_one_that_brute_force_finds(seed: u64, rows in 5..220usize, classes in prop::sample::select(vec![0, 2, 3, 5]), entropy: bool, balanced: bool, min_leaf in prop::sample::select(vec![1, 1, 2, 5])) {
        Case { seed, rows, classes, entropy, balanced, min_leaf }.check();
    }
}
