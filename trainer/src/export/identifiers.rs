//! Makes unique, legal, ASCII identifiers of users' names.

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::syntax::Syntax;
use crate::model::Schema;

const KEYWORDS: &str = "as async await abstract become box break const continue crate do dyn else enum extern false final fn for gen \
    if impl in let loop macro match mod move mut override priv pub ref return self static struct super trait true try type typeof \
    unsafe unsized use virtual where while yield";
/// Types of the generated module, and of the prelude that `include!` would hide from its user.
const TYPES: &str = "Self Class Features Stream Row Option Some None Result Ok Err Box String Vec Clone Copy Debug Default Drop Eq \
    Ord PartialEq PartialOrd Hash From Into TryFrom TryInto Iterator IntoIterator Extend Send Sync Sized Unpin Fn FnMut FnOnce \
    AsRef AsMut ToString ToOwned Future";

#[derive(Serialize)]
pub(super) struct Item {
    identifier: String,
    /// The name itself, as a string literal.
    literal: String,
}

#[derive(Serialize)]
pub(super) struct Input {
    #[serde(flatten)]
    item: Item,
    /// The name of its categories' type.
    enumeration: String,
    categories: Vec<Item>,
}

#[derive(Serialize)]
pub(super) struct Names {
    target: String,
    inputs: Vec<Input>,
    classes: Vec<Item>,
}

/// Identifiers that are taken.
#[derive(Default)]
struct Scope(foldhash::HashMap<String, usize>);

impl Scope {
    fn reserving(words: &str) -> Self {
        Self(words.split_whitespace().map(|word| (word.to_owned(), 0)).collect())
    }

    /// `words` in the given case, with a number after them if that is taken.
    fn claim(&mut self, words: &str, case: fn(&str) -> String) -> String {
        let plain = case(words);
        let mut identifier = plain.clone();
        while self.0.contains_key(&identifier) {
            let uses = self.0.entry(plain.clone()).or_default();
            *uses += 1;
            identifier = case(&format!("{words} {uses}"));
        }
        self.0.insert(identifier.clone(), 1);
        identifier
    }
}

/// A name as ASCII words; `index` stands in if none are left. `noun` goes before a leading digit.
fn words(name: &str, noun: &str, index: usize) -> String {
    let mut words = String::new();
    for (place, c) in name.nfkd().filter(|&c| !is_combining_mark(c)).take(100).enumerate() {
        match c {
            '<' => words.push_str(" lt "),
            '>' => words.push_str(" gt "),
            '=' => words.push_str(" eq "),
            '+' => words.push_str(" plus "),
            '-' if place == 0 => words.push_str("minus "),
            _ => words.push(if c.is_ascii_alphanumeric() { c } else { ' ' }),
        }
    }
    match words.trim_start().chars().next() {
        None => format!("{noun} {index}"),
        Some('0'..='9') => format!("{noun} {words}"),
        Some(_) => words,
    }
}

impl Names {
    pub fn of(schema: &Schema, syntax: Syntax) -> Self {
        let rust = match syntax {
            Syntax::Rust => true,
            Syntax::C { .. } => false,
        };
        let snake = str::to_snake_case;
        let camel = str::to_upper_camel_case;
        let shouty = str::to_shouty_snake_case;
        // In C, every enumeration's members share one scope, and a prefix says which they are of.
        let items = |scope: &mut Scope, labels: &[String], owner: &str, noun: &str| {
            let item = |(index, label): (usize, &String)| {
                let identifier = match rust {
                    true => scope.claim(&words(label, noun, index), camel),
                    false => scope.claim(&format!("{owner} {}", words(label, "", index)), shouty),
                };
                Item { identifier, literal: syntax.string(label) }
            };
            labels.iter().enumerate().map(item).collect()
        };
        let mut fields = Scope::reserving(KEYWORDS);
        let scored = if schema.novelty.is_some() { "Score Calibration" } else { "" };
        let mut types = Scope::reserving(&format!("{TYPES} {scored}"));
        let mut members = Scope::default();
        let input = |(index, column): (usize, &crate::model::Column)| {
            let name = words(&column.name, if rust { "input" } else { "" }, index);
            let identifier = fields.claim(&name, if rust { snake } else { shouty });
            let enumeration = if rust && !column.labels.is_empty() {
                types.claim(&name, camel)
            } else {
                identifier.to_lowercase()
            };
            let mut own = Scope::reserving("Self");
            let categories = items(
                if rust { &mut own } else { &mut members },
                &column.labels,
                &identifier,
                "value",
            );
            Input {
                item: Item { identifier, literal: syntax.string(&column.name) },
                enumeration,
                categories,
            }
        };
        Self {
            target: syntax.string(&schema.target.name),
            inputs: schema.columns.iter().enumerate().map(input).collect(),
            classes: items(&mut Scope::reserving("Self"), schema.classes(), "", "class"),
        }
    }
}
