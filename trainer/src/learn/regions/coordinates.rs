//! Puts inputs into standard units, so that distances along them can be added.

use infer::tools::distance::{self, INPUT_MAX, PRESENT, UNIT_BITS};
use infer::{Input, InputType};

use crate::dataset::Dataset;
use crate::model::detector::Coordinate;
use crate::model::key::{MISSING, float_of};

const UNIT: f64 = (1 << UNIT_BITS) as f64;
/// Nearly all values lie within so many standard units of their mean. An input that seldom changes has a
/// tiny deviation, and would otherwise outweigh all the others whenever it does.
const WIDEST: f64 = 4.0;
/// A centre lies within so many standard units of 0.
pub(super) const REACH: f32 = 127.0 / 16.0;

impl Coordinate {
    /// For a row, in standard units.
    pub(super) fn value(self, data: &Dataset, row: u32) -> f32 {
        let term = match (self, data.columns[self.input()][row as usize]) {
            (_, MISSING) => 0,
            (Self::Category { code, .. }, key) => i32::from(key == i32::from(code)) * PRESENT,
            (Self::Number { exponent, gain, offset, .. }, key) => {
                let fixed = match data.schema.key_type() {
                    InputType::F32 => float_of(key).fixed_within(exponent, INPUT_MAX),
                    InputType::U8 | InputType::I16 | InputType::I32 => {
                        key.fixed_within(exponent, INPUT_MAX)
                    }
                };
                distance::term(fixed.unwrap_or(0), gain, offset)
            }
        };
        term as f32 / UNIT as f32
    }
}

/// The mean and the standard unit of some values.
fn spread(mut values: Vec<f64>, least_unit: f64) -> (f64, f64) {
    values.sort_by(f64::total_cmp);
    // A few glitches must not set the unit, unless nothing else varies.
    let ends = |cut: usize| Some((*values.get(cut)?, values[values.len() - 1 - cut]));
    let varying =
        [values.len() / 400, 0].into_iter().filter_map(ends).find(|(least, most)| least < most);
    let Some((least, most)) = varying else {
        let value = values.first().copied().unwrap_or(0.0);
        // An input that never changed is off as soon as it does.
        return (value, (if value == 0.0 { 0.01 } else { 0.01 * value.abs() }).max(least_unit));
    };
    let held = || values.iter().map(|value| value.clamp(least, most));
    let mean = held().sum::<f64>() / values.len() as f64;
    let variance = held().map(|it| (it - mean) * (it - mean)).sum::<f64>() / values.len() as f64;
    let reach = (most - mean).max(mean - least) / WIDEST;
    (mean, variance.sqrt().max(reach))
}

fn of_number(data: &Dataset, input: usize, rows: &[u32]) -> Coordinate {
    let floats = data.schema.key_type() == InputType::F32;
    let keys = rows.iter().map(|&row| data.columns[input][row as usize]);
    let number = |key| if floats { float_of(key).into() } else { f64::from(key) };
    let values = keys.filter(|&key| key != MISSING).map(number).filter(|it| it.is_finite());
    let (mean, unit) = spread(values.collect(), if floats { 0.0 } else { 1.0 });
    // An offset has 16 bits, which limits the scale of a column that lies far from 0.
    let unit = unit.max(mean.abs() / 16_000.0);
    let exponent = (UNIT_BITS as i32 + 1 - libm::frexp(unit).1).clamp(-120, 120);
    Coordinate::Number {
        input,
        exponent: exponent as i8,
        gain: (UNIT * UNIT / libm::ldexp(unit, exponent)).round().clamp(1.0, UNIT) as u8,
        offset: (libm::ldexp(mean, exponent) / UNIT).round() as i16,
    }
}

/// A coordinate for each of these inputs, in their order. A categorical one gets that of its commonest
/// category. Its other categories follow all the inputs, the commonest first.
pub(crate) fn of_inputs(data: &Dataset, inputs: &[usize], rows: &[u32]) -> Vec<Coordinate> {
    let mut coordinates = Vec::new();
    let mut others = Vec::new();
    for &input in inputs {
        if !data.is_categorical(input) {
            coordinates.push(of_number(data, input, rows));
            continue;
        }
        let mut counts = vec![0usize; data.schema.categories(input).len()];
        let codes = rows.iter().map(|&row| data.columns[input][row as usize]);
        codes.filter(|&code| code != MISSING).for_each(|code| counts[code as usize] += 1);
        let mut own = Vec::from_iter((0..=u16::MAX).zip(counts));
        own.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let mut own =
            own.into_iter().map(|(code, count)| (Coordinate::Category { input, code }, count));
        coordinates.extend(own.next().map(|(coordinate, _)| coordinate));
        others.extend(own.filter(|&(_, count)| count > 0));
    }
    others.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    coordinates.extend(others.into_iter().map(|(coordinate, _)| coordinate));
    coordinates
}
