//! Which way each term of a model's sloped leaves pushes its answer, and how hard. A step is one
//! standard unit of a term.

use super::conditions::input_unit;
use super::leaf::in_user_units;
use crate::compile::Program;
use crate::evaluate::Runner;
use crate::model::slopes::{Reading, Scale, Slopes, Stump, Term, UNIT, category_term};
use crate::support::text::{printable, rounded};

/// Rows enough to tell how often each stump is on.
const MOST_ROWS: usize = 300;

/// A model's sloped leaves, in its user's names and units.
#[derive(Clone, Copy)]
pub(super) struct Sloped<'a> {
    pub program: &'a Program,
    pub slopes: &'a Slopes,
}

/// What one step up in a term adds to each output, on average.
pub(super) struct Push<'a> {
    pub term: &'a Term,
    pub outputs: Vec<f64>,
}

impl Push<'_> {
    pub fn strength(&self) -> f64 {
        self.outputs.iter().map(|push| push.abs()).fold(0.0, f64::max)
    }
}

impl<'a> Sloped<'a> {
    pub fn of(program: &'a Program) -> Option<Self> {
        Some(Self { program, slopes: program.slopes.as_ref()? })
    }

    /// What a stump adds to each output for a margin of one step. Only the differences between
    /// several classes count, so their scores are given less their mean.
    pub fn scores(&self, stump: &Stump) -> Vec<f64> {
        let shift = i32::from(self.slopes.margin_shift) + i32::from(self.slopes.score_shift);
        let unit = libm::ldexp(in_user_units(self.program.scoring, 1) * UNIT, -shift);
        let scores = stump.scores.iter().map(|&score| f64::from(score));
        let mean =
            if scores.len() > 1 { scores.clone().sum::<f64>() / scores.len() as f64 } else { 0.0 };
        scores.map(|score| (score - mean) * unit).collect()
    }

    /// The class that an output is for, or the target.
    pub fn output_name(&self, output: usize) -> String {
        let schema = &self.program.schema;
        let class = if schema.classes().len() == 2 { 1 } else { output };
        printable(schema.classes().get(class).unwrap_or(&schema.target.name))
    }

    /// What the outputs are measured in.
    pub fn measure(&self) -> String {
        match self.program.schema.classes() {
            [] => self.output_name(0),
            [_, _] => format!("the log-odds of {}", self.output_name(0)),
            _ => "each class's log-odds".to_owned(),
        }
    }

    pub fn input_name(&self, term: &Term) -> String {
        printable(&self.program.schema.input_name(term.input))
    }

    /// How much of its input is one standard unit of a term, before any logarithm.
    pub fn unit(&self, input: usize, scale: Scale) -> f64 {
        libm::ldexp(UNIT * input_unit(&self.program.schema, input), -i32::from(scale.exponent))
    }

    pub fn category_name(&self, input: usize, code: usize) -> String {
        self.program.schema.categories(input).get(code).map_or(code.to_string(), |it| printable(it))
    }

    /// A term's input, and what a step up in it is.
    pub fn step_name(&self, term: &Term) -> String {
        let step = match &term.reading {
            Reading::Number(Scale { is_logarithm: true, .. }) => "times 4".to_owned(),
            Reading::Number(scale) => format!("up {}", rounded(self.unit(term.input, *scale))),
            Reading::Categories(values) => {
                let name = |code: Option<usize>| self.category_name(term.input, code.unwrap_or(0));
                let lowest = (0..values.len()).min_by_key(|&code| values[code]);
                let highest = (0..values.len()).max_by_key(|&code| values[code]);
                format!("from {} to {}", name(lowest), name(highest))
            }
        };
        format!("{} {step}", self.input_name(term))
    }

    /// For each stump of each leaf, the share of rows for which it is on. With no rows, that is a guess:
    /// it takes the terms to be independent and standard normal, and the leaves to be equally likely.
    fn shares_on(&self, runner: Option<&Runner>) -> Vec<f64> {
        let stumps = self.slopes.leaves.iter().flatten();
        let Some(runner) = runner else {
            let guess = |stump: &Stump| {
                let variance: f64 = stump.weights.iter().map(|&it| f64::from(it).powi(2)).sum();
                let distance =
                    self.slopes.threshold(stump) as f64 / UNIT / (2.0 * variance + 1e-9).sqrt();
                libm::erfc(distance) / 2.0 / self.slopes.leaves.len() as f64
            };
            return stumps.map(guess).collect();
        };
        let mut shares = vec![0.0; stumps.count()];
        let rows = (0..runner.data.rows()).step_by(runner.data.rows().div_ceil(MOST_ROWS).max(1));
        // Where an input is missing, it has no slope to speak of.
        let is_whole =
            |&row: &usize| self.slopes.terms.iter().all(|term| !runner.is_missing(term.input, row));
        let whole: Vec<usize> = rows.clone().filter(is_whole).collect();
        let rows = if 4 * whole.len() >= rows.len() { whole } else { rows.collect() };
        let each = 1.0 / rows.len() as f64;
        rows.into_iter()
            .flat_map(|row| runner.stumps_on(row))
            .for_each(|stump| shares[stump] += each);
        shares
    }

    /// Each term's push, where the stumps with these numbers are on for these shares of the rows.
    fn pushes_where(&self, shares: impl Iterator<Item = (usize, f64)>) -> Vec<Push<'a>> {
        let outputs = vec![0.0; self.slopes.outputs()];
        let mut pushes: Vec<Push> =
            self.slopes.terms.iter().map(|term| Push { term, outputs: outputs.clone() }).collect();
        for (number, share) in shares {
            let stump = self.stump(number);
            let scores = self.scores(stump);
            for (push, &weight) in pushes.iter_mut().zip(&stump.weights) {
                let outputs = push.outputs.iter_mut().zip(&scores);
                outputs.for_each(|(sum, score)| *sum += share * f64::from(weight) * score);
            }
        }
        pushes
    }

    /// The mean pushes over some rows, if there are any; the strongest first.
    pub fn mean_pushes(&self, runner: Option<&Runner>) -> Vec<Push<'a>> {
        strongest_first(self.pushes_where(self.shares_on(runner).into_iter().enumerate()))
    }

    /// The pushes at a row for which these stumps are on, in the order of the terms.
    pub fn pushes_at(&self, stumps_on: &[usize]) -> Vec<Push<'a>> {
        self.pushes_where(stumps_on.iter().map(|&stump| (stump, 1.0)))
    }

    /// The stump with this number, counted over all leaves.
    pub fn stump(&self, number: usize) -> &'a Stump {
        &self.slopes.leaves[number / self.slopes.stumps()][number % self.slopes.stumps()]
    }
}

/// Readies pushes to be shown. For categories, a step becomes the way from the lowest to the highest.
pub(super) fn strongest_first(mut pushes: Vec<Push>) -> Vec<Push> {
    for Push { term, outputs } in &mut pushes {
        let Reading::Categories(values) = &term.reading else { continue };
        let span = values
            .iter()
            .max()
            .zip(values.iter().min())
            .map_or(0, |(most, least)| category_term(*most) - category_term(*least));
        outputs.iter_mut().for_each(|push| *push *= f64::from(span) / UNIT);
    }
    pushes.sort_by(|a, b| b.strength().total_cmp(&a.strength()));
    pushes
}
