//! Finds a sparse weighted sum that sends rows the way they want to go: ridge logistic
//! regression, less every term that does not pay its price.

use crate::dataset::{Dataset, MISSING};
use crate::tree::{Split, Test};

/// Inputs, besides those in use, that one fit considers.
const NEWCOMERS: usize = 16;
const RIDGE: f64 = 1.0;

/// A row that cares which way it goes, and how much: it wants the right if positive.
pub(super) type Wish = (u32, f32);

/// The numeric inputs of some rows, as a sum sees them. A row is known by its place among them.
pub(super) struct Space<'a> {
    pub data: &'a Dataset,
    pub rows: &'a [u32],
    pub scales: Vec<i8>,
    /// Fixed-point values, row by row.
    fixed: Vec<i32>,
    /// Each input's mean and spread in fixed point; no spread if it cannot be summed.
    norms: Vec<(f32, f32)>,
}

impl<'a> Space<'a> {
    pub fn new(data: &'a Dataset, rows: &'a [u32]) -> Self {
        // Each input's mean, deviation and range, as keys stand for them.
        let moments = |input: usize| {
            let keys = rows
                .iter()
                .map(|&row| data.columns[input][row as usize])
                .filter(|&key| key != MISSING && !data.is_categorical(input));
            let value = |key| {
                if data.schema.window.is_some() {
                    f64::from(key)
                } else {
                    data.schema.value_of(input, key)
                }
            };
            let mut values: Vec<f64> = keys.map(value).filter(|value| value.is_finite()).collect();
            values.sort_unstable_by(f64::total_cmp);
            let (low, high) =
                (*values.get(values.len() / 500)?, values[values.len() - 1 - values.len() / 500]);
            let mean = values.iter().map(|value| value.clamp(low, high)).sum::<f64>()
                / values.len() as f64;
            let squares: f64 = values
                .iter()
                .map(|value| value.clamp(low, high) - mean)
                .map(|miss| miss * miss)
                .sum();
            (high > low).then(|| (mean, (squares / values.len() as f64).sqrt(), high - low))
        };
        let mut moments: Vec<Option<(f64, f64, f64)>> =
            (0..data.columns.len()).map(moments).collect();
        // Where most inputs span the same range, as pixels do, they share a unit, and one scale.
        let widest = moments
            .iter()
            .flatten()
            .fold((0.0, 0.0), |widest, own| (own.1.max(widest.0), own.2.max(widest.1)));
        if moments.iter().flatten().filter(|own| own.2 * 2.0 >= widest.1).count() * 4
            >= moments.iter().flatten().count() * 3
        {
            moments.iter_mut().flatten().for_each(|own| own.1 = widest.0 * 0.75);
        }
        let scale = |own: &(f64, f64, f64)| {
            (7 - libm::frexp(own.1).1)
                .min(15 - libm::frexp(own.0).1.max(libm::frexp(own.1).1))
                .clamp(-100, 100)
        };
        let scales: Vec<i8> =
            moments.iter().map(|own| own.as_ref().map_or(0, scale) as i8).collect();
        let norm = |(own, &scale): (&Option<(f64, f64, f64)>, &i8)| {
            own.map_or((0.0, 0.0), |own| {
                [own.0, own.1].map(|value| libm::ldexp(value, scale.into()) as f32).into()
            })
        };
        let norms = moments.iter().zip(&scales).map(norm).collect();
        let fixed =
            rows.iter()
                .flat_map(|&row| {
                    scales.iter().enumerate().map(move |(input, &scale)| {
                        data.fixed(input, row, scale).unwrap_or(MISSING)
                    })
                })
                .collect();
        Self { data, rows, scales, fixed, norms }
    }

    fn row(&self, place: u32) -> &[i32] {
        &self.fixed[place as usize * self.norms.len()..][..self.norms.len()]
    }

    #[inline]
    pub fn goes_right(&self, split: &Split, place: u32) -> bool {
        let Test::Sum { terms, threshold } = &split.test else {
            return split.goes_right(self.data, &[], self.rows[place as usize]);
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

    /// An input in units of its spread. A missing value counts as the mean, and outliers are reined in.
    #[inline]
    fn standard(&self, input: usize, value: i32) -> f32 {
        let (mean, spread) = self.norms[input];
        if value == MISSING || spread == 0.0 {
            0.0
        } else {
            ((value as f32 - mean) / spread).clamp(-20.0, 20.0)
        }
    }

    /// The best sum of at most `most_terms` terms, starting from the present split. A term must
    /// lower the logistic loss by `price`.
    pub fn fit(
        &self,
        wishes: &[Wish],
        present: &Split,
        price: f64,
        most_terms: usize,
    ) -> Option<Split> {
        let start: Vec<(usize, f64)> = match &present.test {
            Test::Sum { terms, .. } => terms
                .iter()
                .map(|&(input, weight)| (input, f64::from(weight) * f64::from(self.norms[input].1)))
                .collect(),
            Test::Number { input, .. } if self.norms[*input].1 > 0.0 => vec![(*input, 1.0)],
            _ => Vec::new(),
        };
        let length = start.iter().map(|term| term.1 * term.1).sum::<f64>().sqrt();
        let mut fit = Logistic::new(
            self,
            wishes,
            0.0,
            &start.iter().map(|term| (term.0, term.1 / length)).collect::<Vec<_>>(),
        );
        fit.centre();
        fit.improve(2);

        let pulls = fit.derivatives().1;
        let mut appeal = vec![0.0; self.norms.len()];
        for (wish, pull) in wishes.iter().zip(pulls) {
            self.row(wish.0)
                .iter()
                .enumerate()
                .for_each(|(input, &value)| appeal[input] += pull * self.standard(input, value));
        }
        let mut newcomers: Vec<usize> = (0..appeal.len())
            .filter(|input| self.norms[*input].1 > 0.0 && !fit.inputs.contains(input))
            .collect();
        newcomers.sort_by(|&a, &b| appeal[b].abs().total_cmp(&appeal[a].abs()));
        newcomers.iter().take(NEWCOMERS).for_each(|&input| fit.include(self, input, 0.0));
        let inverse = fit.improve(3);
        fit.thin(inverse, price, most_terms.min(infer::format::MAX_TERMS));
        // Rows that lack a term go their own way, so they should not tilt the plane.
        let (whole, lacking): (Vec<Wish>, Vec<Wish>) = wishes
            .iter()
            .partition(|wish| fit.inputs.iter().all(|&input| self.row(wish.0)[input] != MISSING));
        if !lacking.is_empty() {
            let terms: Vec<_> =
                fit.inputs.iter().copied().zip(fit.weights[1..].iter().copied()).collect();
            fit = Logistic::new(self, &whole, fit.weights[0], &terms);
        }
        fit.improve(if lacking.is_empty() { 2 } else { 4 });
        let lean: f32 =
            if lacking.is_empty() { wishes } else { &lacking }.iter().map(|wish| wish.1).sum();
        Some(Split { test: self.rounded(&fit)?, missing_right: lean > 0.0 })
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

/// A logistic model of some wishes. The first column and weight are the intercept's.
struct Logistic<'a> {
    wishes: &'a [Wish],
    inputs: Vec<usize>,
    columns: Vec<Vec<f32>>,
    weights: Vec<f64>,
}

/// In eight lanes, which vectorises and gives the same bits everywhere.
fn dot(a: &[f32], b: &[f32]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let lanes = a.iter().zip(b).fold([0.0; 8], |lanes, (a, b)| {
        std::array::from_fn(|lane| lanes[lane] + a[lane] * b[lane])
    });
    lanes.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).map(f64::from).sum()
}

impl<'a> Logistic<'a> {
    fn new(space: &Space, wishes: &'a [Wish], intercept: f64, terms: &[(usize, f64)]) -> Self {
        let mut fit = Self {
            wishes,
            inputs: Vec::new(),
            columns: vec![vec![1.0; wishes.len()]],
            weights: vec![intercept],
        };
        terms.iter().for_each(|&(input, weight)| fit.include(space, input, weight));
        fit
    }

    fn include(&mut self, space: &Space, input: usize, weight: f64) {
        self.inputs.push(input);
        self.weights.push(weight);
        self.columns.push(
            self.wishes
                .iter()
                .map(|wish| space.standard(input, space.row(wish.0)[input]))
                .collect(),
        );
    }

    fn margins(&self) -> Vec<f32> {
        let mut margins = vec![0.0; self.wishes.len()];
        for (column, &weight) in self.columns.iter().zip(&self.weights) {
            margins
                .iter_mut()
                .zip(column)
                .for_each(|(margin, value)| *margin += weight as f32 * value);
        }
        margins
    }

    /// Puts the plane through the middle of the rows, where Newton's method starts safely.
    fn centre(&mut self) {
        self.weights[0] -= dot(&self.margins(), &self.columns[0]) / self.wishes.len() as f64;
    }

    /// Each row's curvature and gradient.
    fn derivatives(&self) -> (Vec<f32>, Vec<f32>) {
        let derive = |(margin, wish): (f32, &Wish)| {
            let chance = 1.0 / (1.0 + libm::expf(-margin));
            (
                wish.1.abs() * (chance * (1.0 - chance)).max(1e-3),
                wish.1.abs() * (chance - f32::from(wish.1 > 0.0)),
            )
        };
        self.margins().into_iter().zip(self.wishes).map(derive).unzip()
    }

    /// Takes Newton steps, and gives the last inverse Hessian.
    fn improve(&mut self, steps: usize) -> Vec<Vec<f64>> {
        let size = self.weights.len();
        let mut inverse = vec![vec![0.0; size]; size];
        for _ in 0..steps {
            let (curvatures, pulls) = self.derivatives();
            let ridge = |index: usize| if index == 0 { 0.01 } else { RIDGE };
            for (row, column) in self.columns.iter().enumerate() {
                let weighted: Vec<f32> = column
                    .iter()
                    .zip(&curvatures)
                    .map(|(value, curvature)| value * curvature)
                    .collect();
                for (other, column) in self.columns[..=row].iter().enumerate() {
                    inverse[row][other] = dot(&weighted, column);
                    inverse[other][row] = inverse[row][other];
                }
                inverse[row][row] = inverse[row][row] * 1.0001 + ridge(row);
            }
            invert(&mut inverse);
            let gradient: Vec<f64> = (0..size)
                .map(|index| dot(&pulls, &self.columns[index]) + ridge(index) * self.weights[index])
                .collect();
            let step: Vec<f64> = inverse
                .iter()
                .map(|row| row.iter().zip(&gradient).map(|(a, b)| a * b).sum())
                .collect();
            let damping =
                (4.0 / step[1..].iter().map(|part| part * part).sum::<f64>().sqrt()).min(1.0);
            self.weights.iter_mut().zip(step).for_each(|(weight, part)| *weight -= damping * part);
        }
        inverse
    }

    /// Drops the term that is missed least, and lets the others make up for it, while that pays.
    fn thin(&mut self, mut inverse: Vec<Vec<f64>>, price: f64, most_terms: usize) {
        while self.inputs.len() > 1 {
            let costs = (1..self.weights.len()).map(|index| {
                (index, self.weights[index] * self.weights[index] / (2.0 * inverse[index][index]))
            });
            let cheapest = costs
                .min_by(|a, b| a.1.total_cmp(&b.1))
                .filter(|cheapest| cheapest.1 < price || self.inputs.len() > most_terms);
            let Some((index, _)) = cheapest else { return };
            let (pivot, weight) = (inverse[index].clone(), self.weights[index]);
            for (row, (values, own)) in inverse.iter_mut().zip(&mut self.weights).enumerate() {
                let factor = pivot[row] / pivot[index];
                *own -= factor * weight;
                values.iter_mut().zip(&pivot).for_each(|(value, pivot)| *value -= factor * pivot);
                values.remove(index);
            }
            inverse.remove(index);
            self.weights.remove(index);
            self.columns.remove(index);
            self.inputs.remove(index - 1);
        }
    }
}

/// Inverts a positive definite matrix in place, by Gauss-Jordan elimination.
fn invert(matrix: &mut [Vec<f64>]) {
    for index in 0..matrix.len() {
        let mut pivot = std::mem::take(&mut matrix[index]);
        let diagonal = std::mem::replace(&mut pivot[index], 1.0);
        pivot.iter_mut().for_each(|value| *value /= diagonal);
        for row in matrix.iter_mut().filter(|row| !row.is_empty()) {
            let factor = std::mem::take(&mut row[index]);
            row.iter_mut().zip(&pivot).for_each(|(value, pivot)| *value -= factor * pivot);
        }
        matrix[index] = pivot;
    }
}
