//! Finds a sparse weighted sum that sends rows to the side that serves them better: logistic
//! regression, less every term that does not lower the loss by its penalty.

use super::logistic::Logistic;
use crate::dataset::Dataset;
use crate::model::key::MISSING;
use crate::model::tree::{Split, Test};

/// Inputs, besides those in use, that one fit considers.
const NEW_INPUTS: usize = 16;

/// A row whose loss depends on the side that it is sent to.
#[derive(Clone, Copy)]
pub(super) struct CareRow {
    pub place: u32,
    /// How much better the right side is for it. Negative if the left is better.
    pub preference: f32,
}

/// The numeric inputs of some rows, as a sum sees them. A row is known by its place among them.
pub(super) struct FixedRows<'a> {
    pub data: &'a Dataset,
    pub rows: &'a [u32],
    pub scales: Vec<i8>,
    /// Fixed-point values, row by row.
    fixed: Vec<i32>,
    /// The same in units of each input's deviation. A missing value counts as the mean, and outliers are clamped.
    standard: Vec<f32>,
    /// Each input's mean and deviation in fixed point. The deviation is 0 if it cannot be summed.
    norms: Vec<(f32, f32)>,
}

/// An input's distribution, with the outer 0.2% at each end clamped.
struct Moments {
    mean: f64,
    deviation: f64,
    range: f64,
}

impl Moments {
    /// `None` if the input is categorical or constant.
    fn of(data: &Dataset, rows: &[u32], input: usize) -> Option<Self> {
        let keys = rows.iter().map(|&row| data.columns[input][row as usize]);
        let keys = keys.filter(|&key| key != MISSING && !data.is_categorical(input));
        // A sum reads a window feature as its key, and not in the user's unit.
        let is_feature = data.schema.window.is_some();
        let value =
            |key| if is_feature { f64::from(key) } else { data.schema.value_of(input, key) };
        let mut values: Vec<f64> = keys.map(value).filter(|value| value.is_finite()).collect();
        values.sort_unstable_by(f64::total_cmp);
        let low = *values.get(values.len() / 500)?;
        let high = values[values.len() - 1 - values.len() / 500];
        let clamped = || values.iter().map(|value| value.clamp(low, high));
        let mean = clamped().sum::<f64>() / values.len() as f64;
        let squares: f64 = clamped().map(|value| (value - mean) * (value - mean)).sum();
        let deviation = (squares / values.len() as f64).sqrt();
        (high > low).then_some(Self { mean, deviation, range: high - low })
    }

    /// The power of two that gives the deviation about 7 bits, and any usual value at most 15.
    fn scale(&self) -> i8 {
        let bits = |value: f64| libm::frexp(value).1;
        let largest_bits = bits(self.mean).max(bits(self.deviation));
        (7 - bits(self.deviation)).min(15 - largest_bits).clamp(-100, 100) as i8
    }
}

/// Where most inputs span the same range, as pixels do, they share a unit. They are then given one
/// deviation, and so one scale.
fn share_a_unit(moments: &mut [Option<Moments>]) {
    let known = || moments.iter().flatten();
    let deviation = known().map(|input| input.deviation).fold(0.0, f64::max);
    let range = known().map(|input| input.range).fold(0.0, f64::max);
    if known().filter(|input| input.range * 2.0 >= range).count() * 4 >= known().count() * 3 {
        moments.iter_mut().flatten().for_each(|input| input.deviation = deviation * 0.75);
    }
}

impl<'a> FixedRows<'a> {
    pub fn new(data: &'a Dataset, rows: &'a [u32]) -> Self {
        let mut moments: Vec<_> =
            (0..data.columns.len()).map(|input| Moments::of(data, rows, input)).collect();
        share_a_unit(&mut moments);
        let scales: Vec<i8> =
            moments.iter().map(|input| input.as_ref().map_or(0, Moments::scale)).collect();
        let norm = |input: &Moments| {
            let fixed = |value| libm::ldexp(value, input.scale().into()) as f32;
            (fixed(input.mean), fixed(input.deviation))
        };
        let norms: Vec<_> =
            moments.iter().map(|input| input.as_ref().map_or((0.0, 0.0), norm)).collect();
        let fixed_row = |&row: &u32| {
            let scales = scales.iter().enumerate();
            scales.map(move |(input, &scale)| data.fixed(input, row, scale).unwrap_or(MISSING))
        };
        let fixed: Vec<i32> = rows.iter().flat_map(fixed_row).collect();
        let standard = |(&value, &(mean, deviation)): (&i32, &(f32, f32))| {
            let is_known = value != MISSING && deviation != 0.0;
            if is_known { ((value as f32 - mean) / deviation).clamp(-20.0, 20.0) } else { 0.0 }
        };
        let standard = fixed.iter().zip(norms.iter().cycle()).map(standard).collect();
        Self { data, rows, scales, fixed, standard, norms }
    }

    pub fn row(&self, place: u32) -> &[i32] {
        &self.fixed[place as usize * self.norms.len()..][..self.norms.len()]
    }

    #[inline]
    pub fn goes_right(&self, split: &Split, place: u32) -> bool {
        let Test::Sum { terms, threshold } = &split.test else {
            return self.data.goes_right(split, self.rows[place as usize]);
        };
        let row = self.row(place);
        let (sum, missing) =
            terms.iter().fold((0i32, false), |(sum, missing), &(input, weight)| {
                (
                    sum.wrapping_add(row[input].wrapping_mul(weight.into())),
                    missing | (row[input] == MISSING),
                )
            });
        if missing { split.missing_right } else { sum > *threshold }
    }

    /// A row's inputs in units of their deviations.
    #[inline]
    pub fn standard(&self, place: u32) -> &[f32] {
        &self.standard[place as usize * self.norms.len()..][..self.norms.len()]
    }

    /// The best sum of at most `most_terms` terms, starting from the present split. A term must
    /// lower the logistic loss by `penalty`.
    pub fn fit(
        &self,
        care_rows: &[CareRow],
        present: &Split,
        penalty: f64,
        most_terms: usize,
    ) -> Option<Split> {
        let mut fit = Logistic::new(self, care_rows, 0.0, &self.direction_of(present));
        fit.centre();
        fit.improve(2);
        for input in self.most_promising(&fit, care_rows) {
            fit.include(self, input, 0.0);
        }
        let inverse = fit.improve(3);
        fit.drop_terms(inverse, penalty, most_terms.min(infer::tools::MAX_TERMS));
        // A row that lacks one of the inputs takes the branch for missing values whatever the
        // weights are, so it should not affect them.
        let (whole, lacking): (Vec<CareRow>, Vec<CareRow>) = care_rows
            .iter()
            .partition(|row| fit.inputs.iter().all(|&input| self.row(row.place)[input] != MISSING));
        if !lacking.is_empty() {
            let terms: Vec<_> =
                fit.inputs.iter().copied().zip(fit.weights[1..].iter().copied()).collect();
            fit = Logistic::new(self, &whole, fit.weights[0], &terms);
        }
        fit.improve(if lacking.is_empty() { 2 } else { 4 });
        let preference: f32 = if lacking.is_empty() { care_rows } else { &lacking }
            .iter()
            .map(|row| row.preference)
            .sum();
        Some(Split { test: self.rounded(&fit)?, missing_right: preference > 0.0 })
    }

    /// A split's standardised weights, scaled to a length of 1.
    fn direction_of(&self, split: &Split) -> Vec<(usize, f64)> {
        let deviation = |input: usize| f64::from(self.norms[input].1);
        let weights: Vec<(usize, f64)> = match &split.test {
            Test::Sum { terms, .. } => terms
                .iter()
                .map(|&(input, weight)| (input, f64::from(weight) * deviation(input)))
                .collect(),
            &Test::Number { input, .. } if deviation(input) > 0.0 => vec![(input, 1.0)],
            Test::Number { .. } | Test::Set { .. } => Vec::new(),
        };
        let length = weights.iter().map(|term| term.1 * term.1).sum::<f64>().sqrt();
        weights.iter().map(|&(input, weight)| (input, weight / length)).collect()
    }

    /// The inputs that the fit lacks, and along which its loss falls most steeply.
    fn most_promising(&self, fit: &Logistic, care_rows: &[CareRow]) -> Vec<usize> {
        let mut slopes = vec![0.0f32; self.norms.len()];
        for (row, gradient) in care_rows.iter().zip(fit.derivatives().1) {
            for (slope, value) in slopes.iter_mut().zip(self.standard(row.place)) {
                *slope += gradient * value;
            }
        }
        let is_new = |input: &usize| self.norms[*input].1 > 0.0 && !fit.inputs.contains(input);
        let mut inputs: Vec<usize> = (0..slopes.len()).filter(is_new).collect();
        inputs.sort_by(|&a, &b| slopes[b].abs().total_cmp(&slopes[a].abs()));
        inputs.truncate(NEW_INPUTS);
        inputs
    }

    /// The fit with whole weights, as fine as a 24-bit threshold allows.
    fn rounded(&self, fit: &Logistic) -> Option<Test> {
        let slopes: Vec<(usize, f64)> = fit
            .inputs
            .iter()
            .zip(&fit.weights[1..])
            .map(|(&input, weight)| (input, weight / f64::from(self.norms[input].1)))
            .collect();
        let steepest = slopes.iter().map(|slope| slope.1.abs()).fold(0.0, f64::max);
        [127.0, 31.0, 7.0].into_iter().filter(|_| steepest > 0.0).find_map(|largest| {
            let mut terms: Vec<(usize, i8)> = slopes
                .iter()
                .map(|&(input, slope)| (input, (slope * largest / steepest).round() as i8))
                .filter(|term| term.1 != 0)
                .collect();
            terms.sort_unstable();
            let at_mean: f64 = terms
                .iter()
                .map(|&(input, weight)| f64::from(weight) * f64::from(self.norms[input].0))
                .sum();
            let threshold = (at_mean - fit.weights[0] * largest / steepest).floor();
            (threshold.abs() < f64::from(1 << 23))
                .then_some(Test::Sum { terms, threshold: threshold as i32 })
        })
    }
}
