//! Writes a model as a Rust module: tables for `infer`, or branches with a copy of its arithmetic.

use infer::tools::source;
use minijinja::{Value, context};

use super::source::{ByteArray, render};
use super::syntax::{Reader, Syntax};
use super::{ExportOptions, stream};
use crate::compile::{self, Compiled, Program, Scoring};
use crate::model::stream::{Storage, StreamLayout};
use crate::support::error::Result;

const TEMPLATE: &str = include_str!("templates/model.rs.jinja");

pub(super) fn write(model: &Compiled, options: &ExportOptions) -> Result<String> {
    let schema = model.schema();
    let form = if options.inline { standalone(&model.program) } else { table(model) };
    render(
        TEMPLATE,
        model,
        Syntax::Rust,
        options,
        context! {
            marker_bytes => schema.missing.marker_bytes(),
            distances => ByteArray::new("distances", model.model().file().distances),
            checked_tables => checked_tables(model, options.inline),
            ..form
        },
    )
}

/// Every static table in the module, for a self-test.
fn checked_tables(model: &Compiled, inline: bool) -> Vec<ByteArray> {
    let file = model.model().file();
    let schema = model.schema();
    let layout = schema.window.as_ref().map(|window| StreamLayout::of(schema, window));
    let has_plan = |layout: &StreamLayout| matches!(layout.storage, Storage::Levels(_));
    let plan = layout.filter(has_plan).map(|it| stream::records(&it)).unwrap_or_default();
    let trees = compile::tables(&file.trees).into_iter().filter(|_| !inline);
    let all = trees.chain([("distances", file.distances), ("plan", &plan)]);
    all.map(|(name, bytes)| ByteArray::new(name, bytes)).collect()
}

/// The arguments of `infer::generated::Table::new`.
fn table(model: &Compiled) -> Value {
    let file = model.model().file();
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
    let of_scores =
        [("distance", source::RUST_DISTANCE), ("calibration", source::RUST_CALIBRATION)];
    let modules = modules
        .into_iter()
        .chain(program.slopes.as_ref().map(|_| ("term", source::RUST_TERM)))
        .chain(program.detector.iter().flat_map(|_| of_scores));
    let modules: Vec<Value> = modules
        .map(|(name, text)| context! { name, lines => Vec::from_iter(text.lines()) })
        .collect();
    context! { modules, ..link_calls(program) }
}

/// The calls into `link` that turn `score` into a value, or `out` into probabilities, and how a
/// confidence weighs the scores.
fn link_calls(program: &Program) -> Value {
    let value =
        |scaled: String| context! { to_value => format!("link::{scaled}.to_f32()"), scaled };
    match program.scoring {
        Scoring::Vote { whole } if program.scores_a_margin() => {
            let all_votes = whole * program.trees.len() as u32;
            context! {
                shares => format!("two_class_shares(&mut out, {all_votes})"),
                weights => format!("Margin {{ all_votes: {all_votes} }}"),
            }
        }
        Scoring::Vote { .. } => context! { shares => "shares(&mut out)", weights => "Votes" },
        Scoring::Softmax { exponent, .. } => context! {
            shares => format!("softmax(&mut out, {exponent})"),
            weights => format!("Softmax {{ best: leader.score, exponent: {exponent} }}"),
        },
        Scoring::Linear { exponent } => value(format!("linear(score, {exponent})")),
        Scoring::Exponential { exponent } => value(format!("exponential(score, {exponent})")),
        Scoring::Float => {
            context! { to_value => "f32::from_bits(score as u32)", scaled => "float(score)" }
        }
    }
}
