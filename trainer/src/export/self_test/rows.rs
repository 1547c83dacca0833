//! Finds pairs of rows that lie one step apart, on the two sides of a threshold.

use foldhash::HashMap;
use infer::tools::distance::UNIT_BITS;
use infer::tools::term::TERM_BITS;
use infer::{InputType, Prediction};

use super::word_of;
use crate::compile::Compiled;
use crate::dataset::Dataset;
use crate::model::Schema;
use crate::model::detector::{Coordinate, Detector, Region};
use crate::model::key::{MISSING, key_range, nearest_key};
use crate::model::slopes::Reading;
use crate::model::tree::Test;
use crate::support::error::Result;
use crate::support::random::Random;

/// The pairs have about so many values in all, and are at most so many.
const VALUES: usize = 192;
const MOST_PAIRS: usize = 6;
/// The random rows among which different answers are looked for.
const TRIED_ROWS: usize = 200;

/// A key for each of the trees' inputs.
type Row = Vec<i32>;

/// For each input, keys in the range in which the model tells values apart. It is empty if none reads it.
fn telling_keys(model: &Compiled) -> Vec<Vec<i32>> {
    let program = &model.program;
    let schema = model.schema();
    let mut keys = vec![Vec::new(); schema.inputs()];
    let number = |value: f64| nearest_key(value, schema.key_type());
    // Fixed-point values from two units below a centre to two above it.
    let around = |centre: f64, unit_bits: u32, exponent: i8| {
        let value = move |units| libm::ldexp(units, unit_bits as i32 - i32::from(exponent));
        (-4..=4).map(move |halves| number(value(centre + f64::from(halves) / 2.0)))
    };
    for split in program.splits() {
        match &split.test {
            &Test::Number { input, threshold, .. } => {
                keys[input].extend([threshold, threshold.saturating_add(1)]);
            }
            Test::Set { input, members } => {
                let codes = members.iter().flat_map(|&code| [code, code.saturating_sub(1)]);
                keys[*input].extend(codes.map(|code| code_key(schema, *input, code.into())));
            }
            Test::Sum { terms, .. } => {
                for &(input, _) in terms {
                    let exponent = program.scales.get(input).or(program.scales.first());
                    keys[input].extend(around(0.0, 13, exponent.copied().unwrap_or(0)));
                }
            }
        }
    }
    for term in program.slopes.iter().flat_map(|slopes| &slopes.terms) {
        match &term.reading {
            Reading::Number(scale) => {
                keys[term.input].extend(around(scale.offset.into(), TERM_BITS, scale.exponent));
            }
            Reading::Categories(values) => {
                let codes = 0..values.len() as i32;
                keys[term.input].extend(codes.map(|code| code_key(schema, term.input, code)));
            }
        }
    }
    for &coordinate in program.detector.iter().flat_map(|detector| &detector.coordinates) {
        match coordinate {
            Coordinate::Number { input, exponent, offset, .. } => {
                keys[input].extend(around(offset.into(), UNIT_BITS + 2, exponent));
                keys[input].extend(around(offset.into(), UNIT_BITS, exponent));
            }
            Coordinate::Category { input, code } => {
                keys[input].push(code_key(schema, input, code.into()));
            }
        }
    }
    let range = key_range(schema.key_type());
    keys.iter_mut().for_each(|keys| keys.retain(|key| range.contains(key) && *key != MISSING));
    keys
}

/// A model without names takes a category as a number.
fn code_key(schema: &Schema, input: usize, code: i32) -> i32 {
    let is_named = !schema.categories(input).is_empty();
    if is_named { code } else { nearest_key(code.into(), schema.key_type()) }
}

/// Moves a row to a region's centre, since a random one is nearly always far from them all.
fn centre(row: &mut Row, detector: &Detector, region: &Region, schema: &Schema) {
    for (&coordinate, &sixteenths) in detector.coordinates.iter().zip(&region.centre) {
        match coordinate {
            Coordinate::Number { input, exponent, gain, offset } => {
                let units =
                    f64::from(offset) + 8.0 * f64::from(sixteenths) / f64::from(gain.max(1));
                let value = libm::ldexp(units, UNIT_BITS as i32 - i32::from(exponent));
                row[input] = nearest_key(value, schema.key_type());
            }
            Coordinate::Category { input, code } if sixteenths >= 16 => {
                row[input] = code_key(schema, input, code.into());
            }
            Coordinate::Category { .. } => {}
        }
    }
}

fn random_rows(model: &Compiled, keys: &[Vec<i32>]) -> Vec<Row> {
    let mut random = Random::new(0, 8);
    let mut pick =
        |keys: &Vec<i32>| keys.get(random.below(keys.len().max(1))).copied().unwrap_or(0);
    let mut rows =
        Vec::from_iter((0..TRIED_ROWS).map(|_| Vec::from_iter(keys.iter().map(&mut pick))));
    if let Some(detector) = &model.program.detector {
        for (row, region) in rows.iter_mut().step_by(2).zip(detector.regions.iter().cycle()) {
            centre(row, detector, region, model.schema());
        }
    }
    rows
}

/// For each row, the host's class or the bits of its value, and then its [detail](crate::Runner::detail).
fn outcomes(model: &Compiled, rows: &[Row]) -> Result<Vec<[u32; 2]>> {
    let data = Dataset::of_rows(model.schema(), rows);
    let runner = model.on(&data)?;
    let outcome = |row| match runner.predict_row(row) {
        Prediction::Class(class) => [class as u32, runner.detail(row)],
        Prediction::Value(value) => [value.to_bits(), runner.detail(row)],
    };
    Ok((0..rows.len()).map(outcome).collect())
}

/// Narrows two rows with different answers to two that differ by the least step in one input.
fn neighbours(model: &Compiled, mut pair: [Row; 2]) -> Result<[Row; 2]> {
    let answer = |row: &Row| outcomes(model, std::slice::from_ref(row)).map(|all| all[0][0]);
    let first = answer(&pair[0])?;
    loop {
        let [near, far] = &pair;
        let differing = Vec::from_iter((0..near.len()).filter(|&it| near[it] != far[it]));
        let mut middle = near.clone();
        match differing[..] {
            [input] if near[input].abs_diff(far[input]) == 1 => return Ok(pair),
            [input] => middle[input] = near[input].midpoint(far[input]),
            _ => differing[..differing.len() / 2].iter().for_each(|&it| middle[it] = far[it]),
        }
        let side = usize::from(answer(&middle)? != first);
        pair[side] = middle;
    }
}

/// The words of each row, followed by its outcome.
pub(super) fn cases(model: &Compiled) -> Result<Vec<Vec<u32>>> {
    let schema = model.schema();
    let keys = telling_keys(model);
    let tried = random_rows(model, &keys);
    // Each answer's first row comes before any answer's second, so that the pairs cover many answers.
    let mut seen = HashMap::<u32, usize>::default();
    let turn = |(row, [answer, _]): (&Row, [u32; 2])| {
        (*seen.entry(answer).and_modify(|count| *count += 1).or_default(), answer, row.clone())
    };
    let mut turns = Vec::from_iter(tried.iter().zip(outcomes(model, &tried)?).map(turn));
    turns.sort_by_key(|&(turn, ..)| turn);

    let mut rows = vec![tried[0].clone()];
    let pairs = (VALUES / 2 / schema.inputs()).clamp(1, MOST_PAIRS);
    for pair in turns.windows(2).filter(|pair| pair[0].1 != pair[1].1).take(pairs) {
        rows.extend(neighbours(model, [pair[0].2.clone(), pair[1].2.clone()])?);
    }
    let is_number = |input: usize| schema.categories(input).is_empty();
    if schema.may_be_missing() {
        // A flag such as -ffast-math may drop the tests for NaN.
        let gap = |(input, &key)| if is_number(input) { MISSING } else { key };
        rows.push(tried[0].iter().enumerate().map(gap).collect());
    }

    let word = |(input, &key): (usize, &i32)| match (schema.key_type(), schema.key_markers()) {
        (InputType::F32, _) if !is_number(input) => (key as f32).to_bits(),
        (InputType::U8 | InputType::I16 | InputType::I32, &[marker, ..]) if key == MISSING => {
            marker as u32
        }
        (keys, _) => word_of(key, keys),
    };
    let case =
        |(row, outcome): (&Row, _)| row.iter().enumerate().map(word).chain(outcome).collect();
    Ok(rows.iter().zip(outcomes(model, &rows)?).map(case).collect())
}
