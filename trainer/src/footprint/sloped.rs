//! Counts the parts of the runtime that sloped leaves link and run.

use infer::{CLASSES_PER_PASS, InputType};

use super::parts::{Part, once_each, only_if};
use crate::compile::Program;
use crate::model::slopes::{Reading, Scale, Slopes};

/// The runtimes read numbers of up to four bits eight at a time.
const GROUP: usize = 8;
const GROUPED_BITS: u8 = 4;

fn weights_are_grouped(slopes: &Slopes) -> bool {
    slopes.widths.weight <= GROUPED_BITS && slopes.terms.len() > 2
}

fn scales(slopes: &Slopes) -> impl Iterator<Item = Scale> {
    slopes.terms.iter().filter_map(|term| match term.reading {
        Reading::Number(scale) => Some(scale),
        Reading::Categories(_) => None,
    })
}

pub(super) fn code(program: &Program, slopes: &Slopes) -> Vec<Part> {
    let floats = program.schema.key_type() == InputType::F32;
    let terms = slopes.terms.len();
    let has_categories = scales(slopes).count() < terms;
    let has_other_trees = program.trees.len() > 1;
    let is_routed = slopes.leaves.len() > 1;
    let has_markers = !program.schema.key_markers().is_empty();
    // Generated Rust keeps the terms in the first of these arrays that holds them.
    let room = [2, 8, 16, 32, 48, 64].into_iter().find(|&room| terms <= room).unwrap_or(128);
    let mut parts = once_each([
        ("sloped leaves", true),
        ("terms of floats", floats),
        ("terms with markers", has_markers),
        ("logarithms", scales(slopes).any(|scale| scale.is_logarithm)),
        ("wide offsets", scales(slopes).any(|scale| i8::try_from(scale.offset).is_err())),
        ("terms of categories", has_categories),
        ("terms of categories of floats", has_categories && floats),
        ("one term", terms == 1),
        ("over 2 terms", terms > 2),
        ("over 8 terms", terms > GROUP),
        ("one sloped stump", slopes.stumps() == 1),
        ("grouped weights", weights_are_grouped(slopes)),
        ("several outputs", slopes.outputs() > 1),
        ("routed", is_routed),
        ("a walk beside sloped leaves", is_routed || has_other_trees),
        ("floats in a walk beside sloped leaves", floats && (is_routed || has_other_trees)),
    ]);
    parts.push(("room for terms", room));
    parts
}

pub(super) fn work(program: &Program, slopes: &Slopes) -> Vec<Part> {
    let terms = slopes.terms.len();
    let stumps = slopes.stumps();
    let floats = program.schema.key_type() == InputType::F32;
    let grouped = weights_are_grouped(slopes);
    let grouped_scores = slopes.widths.score <= GROUPED_BITS;
    let of_a_pass = [
        ("sloped leaves", 1),
        ("terms read", terms),
        ("terms of floats read", only_if(floats, terms)),
        ("markers of terms", terms * program.schema.key_markers().len()),
        ("logarithms", scales(slopes).filter(|scale| scale.is_logarithm).count()),
        // Each run skips up to 63 inputs.
        ("skips", program.schema.inputs() / 63),
        ("sloped stumps", stumps),
        ("groups of weights", only_if(grouped, stumps * terms.div_ceil(GROUP))),
        ("wide weights", only_if(!grouped, stumps * terms)),
        ("grouped scores", only_if(grouped_scores, stumps * slopes.outputs())),
        ("wide scores", only_if(!grouped_scores, stumps * slopes.outputs())),
    ];
    let passes = program.schema.scores().div_ceil(CLASSES_PER_PASS);
    of_a_pass.map(|(name, count)| (name, count * passes)).into()
}
