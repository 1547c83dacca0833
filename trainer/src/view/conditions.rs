//! What is known of a row on its way down a tree, with conditions on one input merged.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use crate::compile::Program;
use crate::model::Schema;
use crate::model::tree::{Split, Test};
use crate::support::text::{printable, rounded};

#[derive(Clone, Debug, Default)]
pub(super) struct Condition {
    /// The key is above the first, and at most the second.
    range: (Option<i32>, Option<i32>),
    /// The category is one of these, if given, and none of the others.
    among: Option<BTreeSet<u16>>,
    except: BTreeSet<u16>,
    excludes_missing: bool,
}

/// Conditions on single inputs, and on sums, in the order met.
#[derive(Clone, Default)]
pub(super) struct PathConditions {
    inputs: IndexMap<usize, Condition>,
    /// Each sum's condition in words, its inputs, and whether a missing value meets it.
    sums: Vec<(String, Vec<usize>, bool)>,
}

/// What 1 in an input of the trees is in the user's units. Only window features are scaled.
pub(super) fn input_unit(schema: &Schema, input: usize) -> f64 {
    if schema.window.is_some() {
        schema.value_of(input, 1) - schema.value_of(input, 0)
    } else {
        1.0
    }
}

/// A sum and its threshold in the user's units, scaled so that the largest weight is 1.
pub(super) fn spell_sum(
    program: &Program,
    terms: &[(usize, i8)],
    threshold: i32,
) -> (Vec<String>, String) {
    let schema = &program.schema;
    let weight = |&(input, weight): &(usize, i8)| {
        libm::ldexp(weight.into(), program.scales[input].into()) / input_unit(schema, input)
    };
    let largest = terms.iter().map(|term| weight(term).abs()).fold(f64::MIN_POSITIVE, f64::max);
    let term = |(place, term): (usize, &(usize, i8))| {
        let sign = [["", "-"], ["+ ", "- "]][place.min(1)][usize::from(term.1 < 0)];
        let factor = Some(rounded(weight(term).abs() / largest))
            .filter(|factor| factor != "1")
            .map_or(String::new(), |factor| factor + " * ");
        format!("{sign}{factor}{}", printable(&schema.input_name(term.0)))
    };
    // A feature in decibels is not 0 where the device's integer is.
    let at_zero: f64 = terms.iter().map(|term| weight(term) * schema.value_of(term.0, 0)).sum();
    let threshold = (f64::from(threshold) + at_zero) / largest;
    (terms.iter().enumerate().map(term).collect(), rounded(threshold))
}

impl Condition {
    pub fn narrow(&mut self, split: &Split, right: bool) {
        self.excludes_missing |= right != split.missing_right;
        match &split.test {
            Test::Number { threshold, .. } if right => {
                self.range.0 = self.range.0.max(Some(*threshold))
            }
            Test::Number { threshold, .. } => {
                self.range.1 = Some(self.range.1.map_or(*threshold, |most| most.min(*threshold)))
            }
            Test::Set { members, .. } if right == split.missing_right => {
                self.except.extend(members)
            }
            Test::Set { members, .. } => {
                self.among = Some(
                    members
                        .iter()
                        .copied()
                        .filter(|code| self.among.as_ref().is_none_or(|among| among.contains(code)))
                        .collect(),
                );
            }
            Test::Sum { .. } => {}
        }
    }

    /// The categories that meet it, after `false`. If that list would be long, those that do not
    /// meet it, after `true`.
    pub fn categories(&self, labels: &[String]) -> Option<(bool, Vec<String>)> {
        let name = |&code: &u16| {
            labels.get(usize::from(code)).map_or(code.to_string(), |label| printable(label))
        };
        let rest = labels.len().saturating_sub(self.except.len());
        Some(match &self.among {
            Some(among) => (false, among.difference(&self.except).map(name).collect()),
            None if self.except.is_empty() => return None,
            None if rest == 0 || rest > self.except.len().max(6) => {
                (true, self.except.iter().map(name).collect())
            }
            None => (
                false,
                (0..=u16::MAX)
                    .take(labels.len())
                    .filter(|code| !self.except.contains(code))
                    .map(|code| name(&code))
                    .collect(),
            ),
        })
    }

    fn spell(&self, schema: &Schema, input: usize, missing: Option<bool>) -> String {
        let name = printable(&schema.input_name(input));
        let is_largest = |key: &i32| schema.tests_presence(*key);
        if missing == Some(true) || self.range.0.as_ref().is_some_and(is_largest) {
            return format!("{name} is missing");
        }
        let spell = |key| schema.spell_threshold(input, key);
        let range = match (self.range.0, self.range.1.filter(|key| !is_largest(key))) {
            (Some(low), Some(high)) => Some(format!("{} < {name} <= {}", spell(low), spell(high))),
            (Some(low), None) => Some(format!("{name} > {}", spell(low))),
            (None, Some(high)) => Some(format!("{name} <= {}", spell(high))),
            (None, None) => None,
        };
        let categories =
            self.categories(schema.categories(input)).map(|(negated, labels)| {
                match (negated, &labels[..]) {
                    (false, [label]) => format!("{name} = {label}"),
                    (true, [label]) => format!("{name} != {label}"),
                    _ => format!(
                        "{name} {}in {{{}}}",
                        if negated { "not " } else { "" },
                        labels.join(", ")
                    ),
                }
            });
        let takes_missing = missing.is_none()
            && !self.excludes_missing
            && (schema.may_be_missing() || categories.is_some());
        let text = range
            .into_iter()
            .chain(categories)
            .reduce(|a, b| format!("{a} and {b}"))
            .unwrap_or_else(|| format!("{name} is present"));
        if takes_missing { format!("{text} (or missing)") } else { text }
    }
}

impl PathConditions {
    pub fn of_input(&self, input: usize) -> Condition {
        self.inputs.get(&input).cloned().unwrap_or_default()
    }

    /// Adds the condition of taking one branch of a split.
    pub fn add(&mut self, program: &Program, split: &Split, right: bool) {
        match &split.test {
            Test::Number { input, .. } | Test::Set { input, .. } => {
                self.inputs.entry(*input).or_default().narrow(split, right)
            }
            Test::Sum { terms, threshold } => {
                let (spelled, threshold) = spell_sum(program, terms, *threshold);
                let text =
                    format!("{} {} {threshold}", spelled.join(" "), if right { ">" } else { "<=" });
                self.sums.push((text, split.test.inputs().collect(), right == split.missing_right));
            }
        }
    }

    /// All the conditions as one rule. For one row, `is_missing` says which inputs it lacks.
    pub fn spell(&self, schema: &Schema, is_missing: &dyn Fn(usize) -> Option<bool>) -> String {
        let sum = |(text, inputs, takes_missing): &(String, Vec<usize>, bool)| match inputs
            .iter()
            .find(|&&input| is_missing(input) != Some(false))
        {
            Some(&input) if is_missing(input).is_some() => {
                format!("{} is missing", printable(&schema.input_name(input)))
            }
            Some(_) if *takes_missing && schema.may_be_missing() => {
                format!("{text} (or missing)")
            }
            _ => text.clone(),
        };
        let single = self
            .inputs
            .iter()
            .map(|(&input, condition)| condition.spell(schema, input, is_missing(input)));
        let parts: indexmap::IndexSet<String> = single.chain(self.sums.iter().map(sum)).collect();
        if parts.is_empty() { "always".to_owned() } else { Vec::from_iter(parts).join(" and ") }
    }
}
