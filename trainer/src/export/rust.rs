//! Writes a model as a Rust module: tables for `infer`, or branches with a copy of its arithmetic.

use infer::tools::source;
use minijinja::{Value, context};

use super::source::{ByteArray, render};
use super::syntax::{Reader, Syntax};
use crate::compile::{self, Compiled, Program, Scoring};
use crate::support::error::Result;

const TEMPLATE: &str = include_str!("templates/model.rs.jinja");

pub(super) fn write(model: &Compiled, inline: bool) -> Result<String> {
    let schema = model.schema();
    let feature = |(input, feature): (usize, &infer::window::Feature)| {
        context! { record => feature.record(), name => Syntax::Rust.string(&schema.input_name(input)) }
    };
    let features = schema.window.iter().flat_map(|window| &window.features);
    let features: Vec<Value> = features.enumerate().map(feature).collect();
    let form = if inline { standalone(&model.program) } else { table(model) };
    render(
        TEMPLATE,
        model,
        Syntax::Rust,
        inline,
        context! { features, marker_bytes => schema.missing.marker_bytes(), ..form },
    )
}

/// The arguments of `infer::generated::Table::new`.
fn table(model: &Compiled) -> Value {
    let file = *model.model().file();
    let trees = file.trees;
    let mut tables = compile::tables(&trees).to_vec();
    // Empty tables at the end may be left out.
    while tables.pop_if(|(_, bytes)| bytes.is_empty()).is_some() {}
    context! {
        header => compile::encoded(&(compile::version(&file), trees.header)),
        tables => Vec::from_iter(tables.into_iter().map(|(name, bytes)| ByteArray::new(name, bytes))),
        scores_per_pass => (trees.header.scores() as usize).min(infer::CLASSES_PER_PASS),
    }
}

/// The modules of `infer` that branches need, and the calls that turn their scores into answers.
fn standalone(program: &Program) -> Value {
    let reader = Reader::of(program.schema.key_type());
    let reader_source = match reader {
        Reader::Float => source::RUST_FLOAT,
        Reader::Integer => source::RUST_INTEGER,
    };
    let modules =
        [("math", source::RUST_MATH), (reader.name(), reader_source), ("link", source::RUST_LINK)];
    let link = match program.scoring {
        Scoring::Vote { whole } if program.scores_a_margin() => {
            format!("two_class_shares(&mut out, {})", whole * program.trees.len() as u32)
        }
        Scoring::Vote { .. } => "shares(&mut out)".to_owned(),
        Scoring::Softmax { exponent, .. } => format!("softmax(&mut out, {exponent})"),
        Scoring::Linear { exponent } => format!("linear(score, {exponent})"),
        Scoring::Exponential { exponent } => format!("exponential(score, {exponent})"),
        Scoring::Float => "float(score)".to_owned(),
    };
    context! { link, modules => modules.map(|(name, text)| context! { name, lines => Vec::from_iter(text.lines()) }) }
}
