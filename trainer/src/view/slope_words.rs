//! Sloped leaves in words: which inputs push which way, each stump's rule, and one row's reasons.

use indexmap::IndexMap;

use super::leaf::{class_name, in_user_units, signed};
use super::pushes::{Push, Sloped};
use crate::evaluate::Runner;
use crate::model::slopes::{Reading, Stump, Term, UNIT, category_term};
use crate::support::text::{counted, rounded};

/// The most inputs in a summary and in one row's reasons.
const SUMMED_UP: usize = 20;
const REASONS: usize = 5;

/// To two digits, which is all that a mean push is good for.
pub(super) fn roughly(value: f64) -> String {
    signed(format!("{value:.1e}").parse().unwrap_or(value))
}

/// A number that is added to what stands before it.
fn plus(value: f64) -> String {
    format!(" {} {}", if value < 0.0 { '-' } else { '+' }, rounded(value.abs()))
}

impl Sloped<'_> {
    /// A table of the inputs that push hardest.
    pub fn summary(&self) -> String {
        let pushes = self.mean_pushes(None);
        let shown = &pushes[..pushes.len().min(SUMMED_UP)];
        let names: Vec<String> = shown.iter().map(|push| self.step_name(push.term)).collect();
        let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
        let line = |(name, push): (&String, &Push)| {
            format!("  {name:width$}  {}\n", self.directions(push))
        };
        let mut text = format!("about what a step in each input adds to {}:\n", self.measure());
        text.extend(names.iter().zip(shown).map(line));
        let left = pushes.len() - shown.len();
        text.extend((left > 0).then(|| format!("  and {}\n", counted(left, "weaker one"))));
        text
    }

    /// One output's push, or the two classes that it raises most and the one that it lowers most.
    fn directions(&self, push: &Push) -> String {
        let mut ranked: Vec<(usize, f64)> = push.outputs.iter().copied().enumerate().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let [first, second, .., last] = ranked[..] else { return roughly(push.outputs[0]) };
        let spell = |(output, push)| format!("{} {}", self.output_name(output), roughly(push));
        [first, second, last].map(spell).join(", ")
    }

    /// A line for each term, which names it and says how it reads its input.
    pub fn term_lines(&self) -> impl Iterator<Item = String> {
        let line = |(place, term): (usize, &Term)| {
            let name = self.input_name(term);
            let value = match &term.reading {
                Reading::Number(scale) => {
                    let scaled = format!("{name} / {}", rounded(self.unit(term.input, *scale)));
                    let read =
                        if scale.is_logarithm { format!("soft_log({scaled})") } else { scaled };
                    read + &if scale.offset == 0 {
                        String::new()
                    } else {
                        plus(-f64::from(scale.offset))
                    }
                }
                Reading::Categories(values) => {
                    let case = |(code, &value): (usize, &i8)| {
                        let value = f64::from(category_term(value)) / UNIT;
                        format!("{} {}", self.category_name(term.input, code), signed(value))
                    };
                    let cases: Vec<String> = values.iter().enumerate().map(case).collect();
                    format!("by {name}: {}", cases.join(", "))
                }
            };
            format!("t{} = {value}", place + 1)
        };
        let limit = rounded(f64::from(self.slopes.largest_term()) / UNIT);
        let limit =
            format!("a number's term is held between -{limit} and {limit}, and a missing one is 0");
        self.slopes.terms.iter().enumerate().map(line).chain([limit])
    }

    /// A line for each stump of a leaf.
    pub fn stump_lines(&self, leaf: usize) -> impl Iterator<Item = String> {
        let line = |stump: &Stump| {
            let weights = (1..).zip(&stump.weights).filter(|(_, weight)| **weight != 0);
            let sum: String =
                weights.map(|(term, &it)| format!("{} t{term}", plus(it.into()))).collect();
            let start = rounded(-self.slopes.threshold(stump) as f64 / UNIT);
            let score = |(output, &score): (usize, &f64)| {
                format!("{} {} m", self.output_name(output), signed(score))
            };
            let scores: Vec<String> = self.scores(stump).iter().enumerate().map(score).collect();
            format!("if m = {start}{sum} is above 0 then {}", scores.join(", "))
        };
        self.slopes.leaves[leaf].iter().map(line)
    }

    /// A row's value, or its class's log-odds over the runner-up, as a sum: a start, and what each input
    /// adds by differing from its usual value, along the slope that the leaf has at this row.
    pub fn reasons(&self, runner: &Runner, row: usize) -> String {
        let outputs = runner.outputs(row);
        let mut classes: Vec<usize> = (0..outputs.len()).collect();
        classes.sort_by(|&a, &b| outputs[b].total_cmp(&outputs[a]));
        let toward = |outputs: &[f64]| match (&classes[..], outputs) {
            (&[0, 1], &[second]) => -second,
            (_, &[only]) => only,
            (classes, _) => outputs[classes[0]] - outputs[classes[1]],
        };
        let of_threshold = |stump: usize| {
            let stump = self.stump(stump);
            toward(&self.scores(stump)) * -self.slopes.threshold(stump) as f64 / UNIT
        };
        let bias = self
            .program
            .bias
            .iter()
            .map(|&bias| toward(&[in_user_units(self.program.scoring, bias)]));
        let stumps_on = runner.stumps_on(row);
        let start: f64 = stumps_on.iter().copied().map(of_threshold).chain(bias).sum();

        let mut parts = IndexMap::<String, f64>::new();
        for (push, term) in self.pushes_at(&stumps_on).iter().zip(runner.terms(row)) {
            *parts.entry(self.input_name(push.term)).or_default() +=
                toward(&push.outputs) * f64::from(term) / UNIT;
        }
        parts.retain(|_, part| *part != 0.0);
        parts.sort_by(|_, a, _, b| b.abs().total_cmp(&a.abs()));
        let mut text = format!("start {}", rounded(start + 0.0));
        text.extend(
            parts.iter().take(REASONS).map(|(name, &part)| format!(", {name} {}", signed(part))),
        );
        let others = parts.values().skip(REASONS).copied().reduce(|a, b| a + b);
        text.extend(others.map(|others| format!(", the others {}", signed(others))));
        let name = |class: usize| class_name(self.program, class);
        match classes[..] {
            [first, second, ..] => {
                format!("log-odds of {} over {}: {text}", name(first), name(second))
            }
            _ => text,
        }
    }
}
