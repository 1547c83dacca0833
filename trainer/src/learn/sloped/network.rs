//! Learns the stumps of one sloped leaf together, by gradient descent. They are a network with one
//! hidden layer of rectified units, and this file calls it that.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use super::matrix::Matrix;
use super::parameters::{Grid, Parameters, SQUARE_RATE, Update, nearest};
use crate::learn::loss::Loss;
use crate::support::interrupt;
use crate::support::random::Random;

/// Adam's rate at the start. It falls in a straight line to 0.
const RATE: f32 = 0.025;
/// Steps in which the rate first rises to that.
const WARM_UP: f32 = 50.0;
/// The share of the noise that is gone by the end. Early noise smooths, and late noise only blurs.
const NOISE_FALL: f32 = 0.75;
/// How hard rounded values are pulled to their levels, relative to the rate.
const PULL: f32 = 0.7;
/// Each row's noise starts at one of this many places in a table.
const NOISES: usize = 1 << 13;

/// Rows to learn from.
pub(super) struct Examples {
    pub loss: Loss,
    pub terms: usize,
    /// Each row's terms, end to end.
    pub values: Vec<f32>,
    /// A class's number, or a standardised value.
    pub targets: Vec<f32>,
    pub weights: Vec<f32>,
}

impl Examples {
    pub fn len(&self) -> usize {
        self.targets.len()
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.terms..][..self.terms]
    }
}

#[derive(Clone, Copy)]
pub(super) struct Schedule {
    pub steps: usize,
    /// Rows in each step.
    pub batch: usize,
    /// The standard deviation of what is first added to each term.
    pub noise: f32,
    /// Of the weights and the scores, relative to the rate.
    pub decay: f32,
}

/// How each kind of number is rounded, if it is yet.
#[derive(Clone, Copy, Default)]
pub(super) struct Grids {
    pub weight: Option<Grid>,
    pub threshold: Option<Grid>,
    pub score: Option<Grid>,
}

/// `e^x` to within 0.1%, for `x` up to 30. It is our own, so that it is the same on every machine.
#[inline(always)]
fn exp(x: f32) -> f32 {
    let power = (x * std::f32::consts::LOG2_E).max(-30.0);
    let rest = power - nearest(power);
    // The sum's low bits are the nearest whole number.
    let whole = f32::from_bits((power + (3 << 22) as f32).to_bits().wrapping_add(127) << 23);
    whole * (1.0 + rest * (std::f32::consts::LN_2 + rest * (0.2422 + rest * 0.0555)))
}

/// Turns a row of scores into probabilities or a value. It may overwrite the padding after them.
#[inline(always)]
fn predict(loss: Loss, scores: &mut [f32]) {
    match loss {
        Loss::Squared => {}
        Loss::Logistic => scores[0] = 1.0 / (1.0 + exp((-scores[0]).min(30.0))),
        Loss::Softmax { classes } => {
            let higher = |best: f32, &score: &f32| if score > best { score } else { best };
            let best = scores[..classes].iter().fold(f32::MIN, higher);
            scores.iter_mut().for_each(|score| *score = exp((*score - best).min(0.0)));
            let share = 1.0 / scores[..classes].iter().sum::<f32>();
            scores.iter_mut().for_each(|score| *score *= share);
        }
    }
}

/// What a batch of rows gives at each layer.
pub(super) struct Batch {
    /// Each row's place among the examples.
    rows: Vec<usize>,
    /// Each row's terms, and then a 1 for the threshold to weigh.
    pub terms: Matrix,
    margins: Matrix,
    /// The predictions, and while learning the loss's gradient for each score.
    pub outputs: Matrix,
    /// The scores, with a row for each stump.
    scores: Matrix,
}

pub(super) struct Network {
    pub examples: Examples,
    pub stumps: usize,
    /// A row for each term, and then one of the thresholds, negated. A column for each stump.
    pub weights: Parameters,
    /// A row for each output, and a column for each stump.
    pub scores: Parameters,
    schedule: Schedule,
    random: Random,
    /// The rows that are left of this pass over the examples.
    unseen: Vec<usize>,
    /// The share of Adam's mean squares that is still their starting 0.
    unlearned: f32,
}

/// Work for the widest vectors that a machine has. All that it inlines is compiled for each width.
enum Job<'a> {
    Predict(&'a Network, &'a mut Batch),
    Train(&'a mut Network, Range<f32>, Grids),
}

impl WithSimd for Job<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match self {
            Self::Predict(network, batch) => network.forward(simd, batch),
            Self::Train(network, part, grids) => network.take_steps(simd, part, grids),
        }
    }
}

impl Network {
    /// Each stump starts in a random direction, and turns between a random row and the centre.
    pub fn new(examples: Examples, stumps: usize, schedule: Schedule, mut random: Random) -> Self {
        let terms = examples.terms;
        let outputs = examples.loss.outputs();
        let mut weights = Matrix::zeros(terms + 1, stumps);
        let mut scores = Matrix::zeros(outputs, stumps);
        // With few terms the rows fill their space, and stumps are needed out to its edges.
        let outward = if terms <= 4 { 1.0 } else { 0.5 };
        for stump in 0..stumps {
            for (term, value) in examples.row(random.below(examples.len())).iter().enumerate() {
                let weight = random.normal() / (terms as f32).sqrt();
                weights.row_mut(term)[stump] = weight;
                weights.row_mut(terms)[stump] -= outward * weight * value;
            }
            for output in 0..outputs {
                scores.row_mut(output)[stump] = 0.3 * random.normal() / (stumps as f32).sqrt();
            }
        }
        let [weights, scores] = [weights, scores].map(Parameters::new);
        Self {
            examples,
            stumps,
            weights,
            scores,
            schedule,
            random,
            unseen: Vec::new(),
            unlearned: 1.0,
        }
    }

    pub fn batch(&self) -> Batch {
        let outputs = self.examples.loss.outputs();
        let rows = self.schedule.batch;
        let mut terms = Matrix::zeros(rows, self.examples.terms + 1);
        (0..rows).for_each(|row| terms.row_mut(row)[self.examples.terms] = 1.0);
        Batch {
            rows: vec![0; rows],
            terms,
            margins: Matrix::zeros(rows, self.stumps),
            outputs: Matrix::zeros(rows, outputs),
            scores: Matrix::zeros(self.stumps, outputs),
        }
    }

    /// Works out a batch's predictions from its terms.
    pub fn predict(&self, batch: &mut Batch) {
        Arch::new().dispatch(Job::Predict(self, batch));
    }

    #[inline(always)]
    fn forward(&self, simd: impl Simd, batch: &mut Batch) {
        let Examples { loss, terms, .. } = self.examples;
        for output in 0..loss.outputs() {
            let scores = &self.scores.used.row(output)[..self.stumps];
            let rows = batch.scores.values.chunks_exact_mut(batch.scores.columns);
            rows.zip(scores).for_each(|(row, &score)| row[output] = score);
        }
        batch.margins.set_product(
            simd,
            [batch.rows.len(), terms + 1],
            &batch.terms,
            &self.weights.used,
        );
        for margin in &mut batch.margins.values {
            *margin = if *margin > 0.0 { *margin } else { 0.0 };
        }
        batch.outputs.set_product(
            simd,
            [batch.rows.len(), self.stumps],
            &batch.margins,
            &batch.scores,
        );
        for row in 0..batch.rows.len() {
            predict(loss, batch.outputs.row_mut(row));
        }
    }

    /// Takes the steps of one `part` of the schedule, which runs from 0 to 1.
    pub fn train(&mut self, part: Range<f32>, grids: Grids) {
        Arch::new().dispatch(Job::Train(self, part, grids));
    }

    #[inline(always)]
    fn take_steps(&mut self, simd: impl Simd, part: Range<f32>, grids: Grids) {
        let Schedule { steps, noise, decay, .. } = self.schedule;
        let terms = self.examples.terms;
        let outputs = self.examples.loss.outputs();
        let noises: Vec<f32> = (0..NOISES + terms).map(|_| self.random.normal()).collect();
        let mut batch = self.batch();
        let mut margin_gradients = batch.margins.clone();
        self.round(grids, 0.0);
        for step in (part.start * steps as f32) as usize..(part.end * steps as f32) as usize {
            interrupt::check();
            let done = step as f32 / steps as f32;
            self.fill(&mut batch, &noises, noise * (1.0 - NOISE_FALL * done));
            self.forward(simd, &mut batch);
            self.subtract_targets(&mut batch);
            self.find_gradients(simd, &batch, &mut margin_gradients);

            self.unlearned = (self.unlearned * (1.0 - SQUARE_RATE)).max(1e-9);
            let rate = RATE * (1.0 - done) * ((step + 1) as f32 / WARM_UP).min(1.0);
            let update = Update { rate, decay, correction: 1.0 / (1.0 - self.unlearned) };
            self.weights.learn(0..terms, update);
            self.weights.learn(terms..terms + 1, Update { decay: 0.0, ..update });
            self.scores.learn(0..outputs, update);
            self.round(grids, PULL * done * rate);
        }
    }

    #[inline(always)]
    fn round(&mut self, grids: Grids, pull: f32) {
        let terms = self.examples.terms;
        self.weights.round(0..terms, grids.weight, pull);
        self.weights.round(terms..terms + 1, grids.threshold, 0.0);
        self.scores.round(0..self.examples.loss.outputs(), grids.score, pull);
    }

    /// Puts the next rows into a batch, with noise.
    #[inline(always)]
    fn fill(&mut self, batch: &mut Batch, noises: &[f32], noise: f32) {
        for (place, row) in batch.rows.iter_mut().enumerate() {
            if self.unseen.is_empty() {
                self.unseen.extend(0..self.examples.len());
            }
            *row = self.unseen.swap_remove(self.random.below(self.unseen.len()));
            let noisy = self.examples.row(*row).iter().zip(&noises[self.random.below(NOISES)..]);
            for (term, (value, added)) in batch.terms.row_mut(place).iter_mut().zip(noisy) {
                *term = value + noise * added;
            }
        }
    }

    /// For each of the losses, the gradient for a score is the prediction less the target.
    #[inline(always)]
    fn subtract_targets(&self, batch: &mut Batch) {
        for (place, &row) in batch.rows.iter().enumerate() {
            let outputs = batch.outputs.row_mut(place);
            let target = self.examples.targets[row];
            match self.examples.loss {
                Loss::Squared | Loss::Logistic => outputs[0] -= target,
                Loss::Softmax { .. } => outputs[target as usize] -= 1.0,
            }
            let weight = self.examples.weights[row] / batch.rows.len() as f32;
            outputs.iter_mut().for_each(|output| *output *= weight);
        }
    }

    #[inline(always)]
    fn find_gradients(&mut self, simd: impl Simd, batch: &Batch, of_margins: &mut Matrix) {
        let terms = self.examples.terms;
        let outputs = self.examples.loss.outputs();
        self.scores.gradient.set_transposed_product(
            simd,
            [outputs, batch.rows.len()],
            &batch.outputs,
            &batch.margins,
        );
        of_margins.set_product(
            simd,
            [batch.rows.len(), outputs],
            &batch.outputs,
            &self.scores.used,
        );
        for (gradient, &margin) in of_margins.values.iter_mut().zip(&batch.margins.values) {
            *gradient = if margin > 0.0 { *gradient } else { 0.0 };
        }
        self.weights.gradient.set_transposed_product(
            simd,
            [terms + 1, batch.rows.len()],
            &batch.terms,
            of_margins,
        );
    }

    /// A stump's weights as they are used, and then its threshold, negated.
    pub fn stump_weights(&self, stump: usize) -> impl Iterator<Item = f32> {
        (0..=self.examples.terms).map(move |term| self.weights.used.row(term)[stump])
    }

    pub fn stump_scores(&self, stump: usize) -> impl Iterator<Item = f32> {
        (0..self.examples.loss.outputs()).map(move |output| self.scores.used.row(output)[stump])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn network() -> Network {
        let mut random = Random::new(1, 1);
        let values: Vec<f32> = (0..5 * 90).map(|_| random.normal()).collect();
        let class = |row: &[f32]| f32::from(u8::from(row[0] > row[1]) + u8::from(row[2] > 0.0));
        let targets = values.chunks(5).map(class).collect();
        let loss = Loss::Softmax { classes: 3 };
        let examples = Examples { loss, terms: 5, values, targets, weights: vec![1.0; 90] };
        Network::new(
            examples,
            19,
            Schedule { steps: 60, batch: 24, noise: 0.1, decay: 0.01 },
            random,
        )
    }

    #[test]
    fn learning_gives_the_same_bits_with_and_without_vectors() {
        let grid = Some(Grid { step: 0.2, bits: 3 });
        let grids = Grids { weight: grid, threshold: None, score: grid };
        let [mut vectorised, mut scalar] = [network(), network()];
        vectorised.train(0.0..1.0, grids);
        Job::Train(&mut scalar, 0.0..1.0, grids).with_simd(pulp::Scalar::new());
        assert_eq!(vectorised.weights.exact.values, scalar.weights.exact.values);
        assert_eq!(vectorised.scores.exact.values, scalar.scores.exact.values);
        assert_ne!(vectorised.weights.exact.values, network().weights.exact.values);
    }

    #[test]
    fn powers_are_good_to_a_thousandth() {
        for x in (-200..=300).map(|tenths| tenths as f32 / 10.0) {
            assert!((exp(x) / x.exp() - 1.0).abs() < 1e-3, "{x}");
        }
    }
}
