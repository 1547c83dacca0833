//! Decides how sloped leaves read each input: its scale, or a value for each of its categories.

use infer::tools::term::{self, CATEGORY_SHIFT, INPUT_MAX, LIMIT_SHIFT, TERM_BITS};
use infer::{Input, InputType};

use crate::dataset::Dataset;
use crate::model::Task;
use crate::model::key::{MISSING, float_of};
use crate::model::slopes::{Reading, Scale, Term, UNIT, category_term};

/// Scales are worked out from about this many rows.
const SAMPLE: usize = 4_000;
/// A column with no negative value is read as its logarithm from this skewness on.
const SKEWED: f64 = 2.0;
/// With so few inputs, stumps would put a spike at the mean if a missing value were read as that.
const FEW_INPUTS: usize = 4;
/// A category's mean target counts as if it had this many more average rows.
const SMOOTHING: f64 = 10.0;
/// The most terms of one input's categories. With two classes or a value, there is one.
const CATEGORY_TERMS: usize = 3;

impl Scale {
    fn term(self, value: impl Input, limit: u8) -> i32 {
        let fixed = value.fixed_within(self.exponent, INPUT_MAX).unwrap_or(0);
        let fixed = if self.is_logarithm { term::logarithm(fixed) } else { fixed };
        term::centred(fixed, self.offset.into(), i32::from(limit) << LIMIT_SHIFT)
    }
}

impl Term {
    /// For a row, in standard units.
    pub(super) fn value(&self, data: &Dataset, row: u32, limit: u8) -> f32 {
        let term = match (&self.reading, data.columns[self.input][row as usize]) {
            (_, MISSING) => 0,
            (Reading::Categories(values), code) => {
                values.get(code as usize).map_or(0, |&value| category_term(value))
            }
            (Reading::Number(scale), key) if data.schema.key_type() == InputType::F32 => {
                scale.term(float_of(key), limit)
            }
            (Reading::Number(scale), key) => scale.term(key, limit),
        };
        term as f32 / UNIT as f32
    }
}

/// How many of so many values, at each end, may be glitches.
fn glitches(values: usize) -> usize {
    if values < 20 { 0 } else { values.div_ceil(200) }
}

/// The limit on these terms: a little past all the rows but for glitches. A value far outside the
/// training rows then cannot drag the answer with it. Rows within `tail` times that are no glitches.
pub(super) fn limit(terms: &[Term], data: &Dataset, rows: &[u32], tail: f32) -> u8 {
    let reach = |term: &Term| {
        let mut sizes: Vec<f32> =
            rows.iter().map(|&row| term.value(data, row, u8::MAX).abs()).collect();
        let place = rows.len() - 1 - glitches(rows.len());
        let (_, &mut usual, beyond) = sizes.select_nth_unstable_by(place, f32::total_cmp);
        beyond.iter().copied().filter(|&size| size <= tail * usual).fold(usual, f32::max)
    };
    let reach = terms.iter().map(reach).fold(2.0, f32::max);
    (1.25 * reach * (1 << (TERM_BITS - LIMIT_SHIFT)) as f32).ceil() as u8
}

/// How a column of numbers is spread.
#[derive(Clone, Copy)]
struct Spread {
    mean: f64,
    deviation: f64,
    least: f64,
    range: f64,
    /// If it is skewed, the value from which on it should be read as a logarithm.
    knee: Option<f64>,
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}

fn numbers(data: &Dataset, input: usize, rows: &[u32]) -> Vec<f64> {
    let floats = data.schema.key_type() == InputType::F32;
    let keys = rows.iter().map(|&row| data.columns[input][row as usize]);
    let number = |key| if floats { float_of(key).into() } else { f64::from(key) };
    keys.filter(|&key| key != MISSING).map(number).filter(|value| value.is_finite()).collect()
}

impl Spread {
    /// `None` if all the values are equal.
    fn of(mut values: Vec<f64>) -> Option<Self> {
        values.sort_by(f64::total_cmp);
        // A few glitches must not set the scale, unless there is nothing else.
        let ends = |cut: usize| Some((*values.get(cut)?, values[values.len() - 1 - cut]));
        let (least, most) = [glitches(values.len()), 0]
            .into_iter()
            .filter_map(ends)
            .find(|(least, most)| least < most)?;
        values.iter_mut().for_each(|value| *value = value.clamp(least, most));
        let centre = mean(values.iter().copied());
        let distances = || values.iter().map(|value| value - centre);
        let deviation = mean(distances().map(|it| it * it)).sqrt();
        let skewness = mean(distances().map(|it| it / deviation).map(|it| it * it * it));
        let positive = || values.iter().copied().filter(|&value| value > 0.0).collect();
        // Far from 0, a logarithm is nearly a straight line, and one of too little slope.
        let is_skewed = least >= 0.0 && skewness > SKEWED && deviation > 0.3 * centre;
        let knee = is_skewed.then(|| median(positive())).flatten().map(|median| median / 2.0);
        Some(Self { mean: centre, deviation, least, range: most - least, knee })
    }

    /// The exponent that would be just right, if it could have a fraction.
    fn exponent(self) -> f64 {
        // An offset has 16 bits, which limits the scale of a column that lies far from 0.
        let unit = self.knee.unwrap_or(self.deviation.max(self.mean.abs() / 20_000.0));
        libm::log2(UNIT / unit)
    }

    /// The column's mean term with no offset, in standard units.
    fn centre(self, exponent: i8, values: &[f64]) -> f64 {
        let logarithm = |&value: &f64| {
            let fixed = (value as f32).fixed_within(exponent, INPUT_MAX).unwrap_or(0);
            f64::from(term::logarithm(fixed))
        };
        match self.knee {
            Some(_) => mean(values.iter().map(logarithm)) / UNIT,
            None => libm::ldexp(self.mean, exponent.into()) / UNIT,
        }
    }

    /// Its own scale, or the `last` one if that is near enough, which then takes no bytes.
    fn scale(self, values: &[f64], last: Option<Scale>) -> Scale {
        let is_logarithm = self.knee.is_some();
        let suits = |last: &Scale| {
            last.is_logarithm == is_logarithm
                && (f64::from(last.exponent) - self.exponent()).abs() <= 0.8
                && (self.centre(last.exponent, values) - f64::from(last.offset)).abs() <= 1.0
        };
        last.filter(suits).unwrap_or_else(|| {
            let exponent = self.exponent().round() as i8;
            Scale { exponent, is_logarithm, offset: self.centre(exponent, values).round() as i16 }
        })
    }

    /// A scale that keeps all its values well above 0, which is the term of a missing one.
    fn scale_above_zero(self) -> Scale {
        let exponent = self.exponent().round() as i8;
        let least =
            if self.knee.is_some() { 0.0 } else { libm::ldexp(self.least, exponent.into()) / UNIT };
        Scale { exponent, is_logarithm: self.knee.is_some(), offset: (least.floor() - 1.0) as i16 }
    }

    fn is_like(self, other: Self) -> bool {
        (0.3..=1.6).contains(&(self.range / other.range))
            && (self.mean - other.mean).abs() <= 0.6 * other.range
    }

    /// The one spread of most of the columns, if they look like readings in one unit, as pixels do.
    /// Scaling those apart would magnify the ones that hardly change.
    fn common(spreads: &[Self]) -> Option<Self> {
        let middle = |figure: fn(&Self) -> f64| median(spreads.iter().map(figure).collect());
        let typical = Self {
            mean: middle(|it| it.mean)?,
            deviation: middle(|it| it.deviation)?,
            least: middle(|it| it.least)?,
            range: middle(|it| it.range)?,
            knee: None,
        };
        let alike = spreads.iter().filter(|spread| spread.is_like(typical)).count();
        let skewed = spreads.iter().filter(|spread| spread.knee.is_some()).count();
        let is_common = alike >= 8 && 4 * alike >= 3 * spreads.len() && 2 * skewed < spreads.len();
        is_common.then_some(typical)
    }
}

/// For each output, each category's smoothed mean target less the mean of all; and its share of the rows.
fn category_means(data: &Dataset, input: usize, rows: &[u32]) -> (Vec<Vec<f64>>, Vec<f64>) {
    let categories = data.schema.categories(input).len().min(u8::MAX.into());
    let mut counts = vec![0.0; categories];
    let mut sums = vec![vec![0.0; categories]; data.strata()];
    for &row in rows {
        let code = data.columns[input][row as usize] as usize;
        if code < categories {
            counts[code] += 1.0;
            sums[data.target.class(row)][code] += match data.task() {
                Task::Classify => 1.0,
                Task::Regress => data.target.value(row) - data.target.value(rows[0]),
            };
        }
    }
    let total = counts.iter().sum::<f64>().max(1.0);
    for sums in &mut sums {
        let overall = sums.iter().sum::<f64>() / total;
        for (sum, count) in sums.iter_mut().zip(&counts) {
            *sum = (*sum - count * overall) / (count + SMOOTHING);
        }
    }
    (sums, counts.iter().map(|count| count / total).collect())
}

/// The first table is the means of the output that the categories tell most about. Each later one is
/// the most that the earlier ones leave.
fn category_tables(data: &Dataset, input: usize, rows: &[u32]) -> Vec<Vec<i8>> {
    let (mut means, shares) = category_means(data, input, rows);
    let covariance = |a: &[f64], b: &[f64]| {
        a.iter().zip(b).zip(&shares).map(|((a, b), it)| a * b * it).sum::<f64>()
    };
    let mut tables = Vec::new();
    let mut least_variance = 0.0;
    while tables.len() < CATEGORY_TERMS {
        let variances = means.iter().map(|means| (covariance(means, means), means));
        let best =
            variances.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|best| best.0 > least_variance);
        let Some((variance, best)) = best.map(|(variance, best)| (variance, best.clone())) else {
            break;
        };
        least_variance = least_variance.max(0.01 * variance);
        let unit = UNIT / f64::from(1 << CATEGORY_SHIFT) / variance.sqrt();
        tables.push(best.iter().map(|mean| (mean * unit).round() as i8).collect());
        for means in &mut means {
            let along = covariance(means, &best) / variance;
            means.iter_mut().zip(&best).for_each(|(mean, best)| *mean -= along * best);
        }
    }
    tables
}

/// The terms of every input that varies in these rows.
pub(super) fn of_inputs(data: &Dataset, rows: &[u32]) -> Vec<Term> {
    let sample: Vec<u32> = rows.iter().copied().step_by(rows.len().div_ceil(SAMPLE)).collect();
    let spread = |input| {
        (!data.is_categorical(input)).then(|| Spread::of(numbers(data, input, &sample))).flatten()
    };
    let spreads: Vec<Option<Spread>> = (0..data.columns.len()).map(spread).collect();
    let common = Spread::common(&Vec::from_iter(spreads.iter().copied().flatten()));
    let mut terms = Vec::new();
    let mut last = None;
    for (input, spread) in spreads.into_iter().enumerate() {
        if let Some(spread) = spread {
            let has_gaps = sample.iter().any(|&row| data.columns[input][row as usize] == MISSING);
            let scale = match common.filter(|&common| spread.is_like(common)) {
                _ if has_gaps && data.columns.len() <= FEW_INPUTS => spread.scale_above_zero(),
                Some(common) => common.scale(&[], None),
                None => spread.scale(&numbers(data, input, &sample), last),
            };
            last = Some(scale);
            terms.push(Term { input, reading: Reading::Number(scale) });
        } else if data.is_categorical(input) {
            let tables = category_tables(data, input, rows).into_iter();
            terms.extend(tables.map(|table| Term { input, reading: Reading::Categories(table) }));
        }
    }
    terms
}
