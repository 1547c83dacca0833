//! Writes sloped leaves as plain arithmetic, for inline source. It reads the terms `t`, which are made
//! of the row `x`, and adds to the scores `s`.

use infer::tools::term::INPUT_MAX;

use super::branches::Writer;
use super::syntax::{Reader, Syntax};
use crate::model::slopes::{Reading, Scale, Slopes, Stump, Term, category_term};
use crate::support::text::shortened;

impl Writer<'_> {
    /// A line for each term: in Rust an item of an array, and in C an assignment.
    pub fn terms(&self, slopes: &Slopes) -> Vec<String> {
        let line = |(place, term): (usize, &Term)| {
            let value = match &term.reading {
                Reading::Number(scale) => {
                    self.number_term(term.input, *scale, slopes.largest_term())
                }
                Reading::Categories(values) => self.category_term(term.input, values),
            };
            let name = shortened(&self.program.schema.input_name(term.input), 40);
            match self.syntax {
                Syntax::Rust => format!("{value}, {}", self.syntax.comment(&name)),
                Syntax::C { .. } => format!("t[{place}] = {value}; {}", self.syntax.comment(&name)),
            }
        };
        slopes.terms.iter().enumerate().map(line).collect()
    }

    fn number_term(&self, input: usize, scale: Scale, limit: i32) -> String {
        let syntax = self.syntax;
        let value = match (syntax, self.reader) {
            (Syntax::Rust, Reader::Integer) => format!("{}.into()", syntax.input(input)),
            (Syntax::Rust | Syntax::C { .. }, _) => syntax.input(input),
        };
        let of_terms = |name: &str| match syntax {
            Syntax::Rust => format!("term::{name}"),
            Syntax::C { .. } => syntax.function(name),
        };
        let fixed_within = syntax.runtime_function(self.reader, "fixed_within");
        let mut term = format!("{fixed_within}({value}, {}, {INPUT_MAX:#x})", scale.exponent);
        if scale.is_logarithm {
            term = format!("{}({term})", of_terms("logarithm"));
        }
        term = format!("{}({term}, {}, {limit})", of_terms("centred"), scale.offset);
        match (self.is_present(input).strip_suffix(" && "), syntax) {
            (None, _) => term,
            (Some(test), Syntax::Rust) => format!("if {test} {{ {term} }} else {{ 0 }}"),
            (Some(test), Syntax::C { .. }) => format!("{test} ? {term} : 0"),
        }
    }

    fn category_term(&self, input: usize, values: &[i8]) -> String {
        let cases = values.iter().copied().map(category_term).enumerate();
        let code = match (self.reader, self.syntax) {
            (Reader::Float, _) => self.call("code", input, &[]),
            (Reader::Integer, Syntax::Rust) => format!("Some({})", self.syntax.input(input)),
            (Reader::Integer, Syntax::C { .. }) => self.syntax.input(input),
        };
        match self.syntax {
            Syntax::Rust => {
                let arms: String =
                    cases.map(|(code, term)| format!("Some({code}) => {term}, ")).collect();
                format!("match {code} {{ {arms}_ => 0 }}")
            }
            Syntax::C { .. } => {
                cases
                    .map(|(case, term)| format!("{code} == {case} ? {term} : "))
                    .collect::<String>()
                    + "0"
            }
        }
    }

    /// For each leaf, the lines of its function.
    pub fn sloped_leaves(&self, slopes: &Slopes) -> Vec<Vec<String>> {
        let leaf = |stumps: &Vec<Stump>| {
            let mut lines: Vec<String> =
                stumps.iter().flat_map(|it| self.stump(slopes, it)).collect();
            if slopes.score_shift > 0 {
                lines = self.shifted(slopes, lines);
            }
            lines
        };
        slopes.leaves.iter().map(leaf).collect()
    }

    /// The place among the scores of a stump's first. With two classes, it is the second class's.
    fn first_score(&self) -> usize {
        usize::from(self.program.schema.classes().len() == 2)
    }

    fn stump(&self, slopes: &Slopes, stump: &Stump) -> Vec<String> {
        let weights = stump.weights.iter().enumerate().filter(|(_, weight)| **weight != 0);
        let sum: String =
            weights.map(|(term, weight)| format!(" + t[{term}] * {weight}")).collect();
        let scores = (self.first_score()..).zip(&stump.scores).filter(|(_, score)| **score != 0);
        let shift = slopes.margin_shift;
        let added: String = scores
            .map(|(place, score)| format!(" s[{place}] += (m >> {shift}) * {score};"))
            .collect();
        if added.is_empty() {
            return Vec::new();
        }
        let declared = if self.syntax == Syntax::Rust { "let m: i32" } else { "m" };
        vec![
            format!("{declared} = {}{sum};", -slopes.threshold(stump)),
            format!("{}{added} }}", self.syntax.open("m > 0")),
        ]
    }

    /// Lines around a leaf's own, which shift its sums. A starting score is set aside meanwhile.
    fn shifted(&self, slopes: &Slopes, lines: Vec<String>) -> Vec<String> {
        let shift = slopes.score_shift;
        let places = self.first_score()..self.first_score() + slopes.outputs();
        let start =
            |place: usize| self.program.bias.get(place - places.start).copied().unwrap_or(0);
        let finish = |place: usize| {
            let start = self.syntax.integer(start(place));
            match self.syntax {
                Syntax::Rust => format!("s[{place}] = (s[{place}] >> {shift}) + {start};"),
                Syntax::C { .. } => {
                    let shift_down = self.syntax.function("shift_down");
                    format!("s[{place}] = {shift_down}(s[{place}], {shift}) + {start};")
                }
            }
        };
        let cleared = places.clone().map(|place| format!("s[{place}] = 0;"));
        cleared.chain(lines).chain(places.clone().map(finish)).collect()
    }
}
