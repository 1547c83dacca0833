//! Counts the parts of the runtime that a score and a trigger link and run.

use infer::InputType;

use super::parts::{Part, once_each, only_if};
use crate::compile::Program;
use crate::model::detector::Detector;
use crate::model::stream::StreamLayout;

/// What a score or a trigger adds to the footprint of the rest of its model.
#[derive(serde::Serialize)]
pub(super) struct AddedParts {
    /// Each has prices of its own.
    pub family: &'static str,
    /// Those that take flash and stack.
    pub code: Vec<Part>,
    /// Those that take instructions in every push.
    pub push: Vec<Part>,
    /// Those that take instructions once for each answer.
    pub answer: Vec<Part>,
}

fn of_score(program: &Program, detector: &Detector) -> AddedParts {
    let schema = &program.schema;
    let floats = schema.key_type() == InputType::F32;
    let terms = detector.coordinates.len();
    let regions = detector.regions.len();
    let directions = regions * detector.directions();
    let mut code = once_each([
        ("base", true),
        ("floats", floats),
        ("categories", detector.has_categories()),
        ("categories of floats", detector.has_categories() && floats),
        ("markers", !schema.key_markers().is_empty()),
        ("directions", directions > 0),
        ("over 4 terms", terms > 4),
        ("no classifier", schema.classes().len() == 1),
        ("window", schema.window.is_some()),
    ]);
    code.push(("room for terms", terms));
    let answer = vec![
        ("base", 1),
        ("terms", terms),
        ("markers", terms * schema.key_markers().len()),
        ("regions", regions),
        ("terms of regions", regions * terms),
        ("directions", directions),
        ("pairs of weights", directions * terms.div_ceil(2)),
    ];
    AddedParts { family: "score", code, push: Vec::new(), answer }
}

fn of_trigger(layout: &StreamLayout, has_score: bool) -> AddedParts {
    let floats = layout.schema.input == InputType::F32;
    let watched = layout.window.watched().count();
    let length = layout.window.length;
    let channels = layout.schema.columns.len();
    let mut code = once_each([("base", true), ("floats", floats), ("beside a score", has_score)]);
    code.extend([("watched", watched), ("watched floats", only_if(floats, watched))]);
    AddedParts {
        family: "trigger",
        code,
        push: vec![("base", 1), ("watched", watched), ("signals", layout.signals.len())],
        // The first push fills the window, and an answer turns the rings.
        answer: vec![
            ("base", 1),
            ("samples", length),
            ("levels", length * layout.signals.len()),
            ("values", length * channels),
        ],
    }
}

pub(super) fn of(program: &Program) -> Vec<AddedParts> {
    let schema = &program.schema;
    let score = program.detector.as_ref().map(|detector| of_score(program, detector));
    let window = schema.window.as_ref().filter(|window| window.trigger.is_some());
    let trigger =
        window.map(|window| of_trigger(&StreamLayout::of(schema, window), score.is_some()));
    score.into_iter().chain(trigger).collect()
}
