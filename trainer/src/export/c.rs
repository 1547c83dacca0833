//! Writes a model as one C header: its constants and tables, and a copy of the C runtime.

use infer::InputType;
use infer::tools::{File, Leaves, Link, SlopeHeader, Trees, checksum, source};
use minijinja::context;

use super::source::{ByteArray, render};
use super::syntax::Syntax;
use super::{ExportOptions, stream};
use crate::compile::{self, Compiled, Program};
use crate::model::stream::{Storage, StreamLayout};
use crate::support::error::Result;

const TEMPLATE: &str = include_str!("templates/model.h.jinja");

pub(super) fn write(model: &Compiled, options: &ExportOptions, prefix: &str) -> Result<String> {
    let inline = options.inline;
    let file = model.model().file();
    let mut runtime = vec![source::C_INPUT, source::C_LINK];
    let mut tables = Vec::new();
    let is_sloped = model.program.slopes.is_some();
    let is_scored = model.program.detector.is_some();
    runtime.extend((is_sloped || is_scored).then_some(source::C_TERM));
    if is_scored {
        runtime.extend([source::C_SCORE_HEADER, source::C_DISTANCE]);
        tables.push(ByteArray::new("distances", file.distances));
    }
    if !inline {
        runtime.extend(is_sloped.then_some(source::C_SLOPED));
        runtime.push(source::C_TREES);
        let trees = Trees { markers: file.markers(), ..file.trees };
        tables.extend(compile::tables(&trees).map(|(name, bytes)| ByteArray::new(name, bytes)));
    }
    let layout = model.schema().window.as_ref().map(|it| StreamLayout::of(model.schema(), it));
    if let Some(layout) = &layout {
        runtime.extend([source::C_SIGNAL, source::C_WINDOW]);
        match layout.storage {
            Storage::Sums { .. } | Storage::Samples => runtime.push(source::C_BASIC),
            Storage::Levels(_) => runtime.extend([source::C_FFT, source::C_SHAPE]),
        }
        tables.push(ByteArray::new("features", &stream::records(layout)));
        runtime.extend(layout.window.trigger.map(|_| source::C_TRIGGER));
    }
    if inline && (is_scored || layout.is_some()) {
        tables.push(ByteArray::new("markers", file.markers()));
    }
    let slope_header = model.model().tables().slope_header();
    let fields = fields(&file, &model.program)
        .into_iter()
        .chain(layout.iter().flat_map(stream_fields))
        .chain(slope_header.into_iter().flat_map(slope_fields));
    // The include guard is this model's own, so that a compiler never takes one model for another.
    let identity = checksum(&[prefix.as_bytes(), model.bytes()].concat());
    let extra = context! {
        p => prefix,
        P => prefix.to_uppercase(),
        identity => format!("{identity:08X}"),
        base => made_private(source::C_BASE, prefix),
        runtime => runtime.into_iter().map(|text| made_private(text, prefix)).collect::<Vec<_>>(),
        fields => fields.map(|(name, value)| (name, renamed(&value, prefix))).collect::<Vec<_>>(),
        tables,
        term_room => slope_header.map_or(0, |header| header.terms.next_multiple_of(8)),
    };
    render(TEMPLATE, model, Syntax::C { prefix }, options, extra)
}

/// The fields of the runtime's `treelet_model`, but for its tables, as C expressions.
fn fields(file: &File, program: &Program) -> Vec<(&'static str, String)> {
    let size = |number: u32| format!("((size_t){number}u)");
    let width = |bytes: u8| size(bytes.into());
    let word = |number: u32| format!("UINT32_C({number})");
    let flag = |set: bool| u8::from(set).to_string();
    let trees = &file.trees;
    let header = &trees.header;
    let link = match header.link {
        Link::Vote => "TREELET_LINK_VOTE",
        Link::Softmax => "TREELET_LINK_SOFTMAX",
        Link::Linear => "TREELET_LINK_LINEAR",
        Link::Exponential => "TREELET_LINK_EXPONENTIAL",
        Link::Float => "TREELET_LINK_FLOAT",
    };
    let (leaf_kind, class_width) = match header.leaves {
        Leaves::Scalar => ("TREELET_SCALAR", 0),
        Leaves::Sparse => ("TREELET_SPARSE", 1 + u8::from(header.classes > 128)),
    };
    let has_whole_votes = header.leaves == Leaves::Sparse && header.link == Link::Vote;
    let root_size = u32::from(header.layout.child) << u8::from(!trees.leaves.is_empty());
    let root_entries = (header.trees - 1) * root_size;
    // Bounds for stopping early may follow the entries of `roots`.
    let has_bounds = trees.roots.len() > root_entries as usize;
    vec![
        ("input_type", type_constant(header.input)),
        ("link", link.to_owned()),
        ("leaf_kind", leaf_kind.to_owned()),
        ("exponent", format!("({})", header.exponent)),
        ("test_width", width(header.layout.test)),
        ("operand_width", width(header.layout.operand)),
        ("child_width", width(header.layout.child)),
        ("shared_width", width(header.layout.shared)),
        ("score_width", width(header.layout.score)),
        ("node_size", width(header.layout.test + header.layout.operand + 2 * header.layout.child)),
        ("entry_size", width(class_width + header.layout.score)),
        ("class_width", width(class_width)),
        ("inputs", size(header.inputs)),
        ("classes", size(header.classes)),
        ("trees", size(header.trees)),
        ("trees_per_round", size(program.trees_per_round() as u32)),
        ("rounds", size(program.rounds() as u32)),
        ("whole_votes", word(if has_whole_votes { header.classes } else { 0 })),
        ("roots_end", format!("(treelet_roots + {root_entries}u)")),
        ("span", word(header.span)),
        ("zero", word(header.zero)),
        ("margin_step", word(program.scoring.margin_step())),
        ("has_sets", flag(program.has_sets())),
        ("has_sums", flag(program.has_sums())),
        ("has_one_scale", flag(trees.scales.len() == 1)),
        ("has_leaf_table", flag(!trees.leaves.is_empty())),
        ("has_bias", flag(!trees.bias.is_empty())),
        ("has_bounds", flag(has_bounds)),
        ("marker_count", size(trees.markers.len() as u32 / 4)),
    ]
}

/// The same, for a stream.
fn stream_fields(layout: &StreamLayout) -> [(&'static str, String); 8] {
    let size = |number: usize| format!("((size_t){number}u)");
    let window = layout.window;
    [
        ("sample_marker_count", size(layout.schema.missing.markers.len())),
        ("sample_type", type_constant(layout.schema.input)),
        ("channels", size(layout.channels.len())),
        ("window_length", size(window.length)),
        ("vote", size(window.vote.into())),
        ("hop", format!("UINT32_C({})", window.hop)),
        ("has_magnitudes", u8::from(layout.magnitudes() > 0).to_string()),
        ("peers", size(window.used_peers().len())),
    ]
}

/// The same, for the header of the sloped leaves.
fn slope_fields(header: SlopeHeader) -> [(&'static str, String); 11] {
    let fields = [
        ("weight_bits", header.weight_bits.into()),
        ("threshold_bits", header.threshold_bits.into()),
        ("score_bits", header.score_bits.into()),
        ("threshold_shift", header.threshold_shift.into()),
        ("margin_shift", header.margin_shift.into()),
        ("score_shift", header.score_shift.into()),
        ("slope_flags", header.flags.into()),
        ("terms", header.terms.into()),
        ("term_limit", header.limit.into()),
        ("sloped_leaves", header.leaves.into()),
        ("stumps", header.stumps()),
    ];
    fields.map(|(name, number)| (name, format!("{number}u")))
}

fn type_constant(input: InputType) -> String {
    format!("TREELET_{}", input.name().to_uppercase())
}

/// A file of the runtime for one model alone, so that any models can share a program, whichever
/// releases wrote them. The files that it includes have been copied in before it.
fn made_private(file: &str, prefix: &str) -> String {
    let lines = file.lines().filter(|line| !line.starts_with("#include \""));
    lines.map(|line| renamed(line, prefix) + "\n").collect::<String>().replace("\n\n\n", "\n\n")
}

/// Turns each `treelet_name` into `prefix_name_`, and each `TREELET_NAME` into `PREFIX_NAME_`.
fn renamed(text: &str, prefix: &str) -> String {
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    let rename = |piece: &str| {
        let (word, separator) = piece.split_at(piece.trim_end_matches(is_separator).len());
        match (word.strip_prefix("treelet_"), word.strip_prefix("TREELET_")) {
            (Some(name), _) => format!("{prefix}_{name}_{separator}"),
            (_, Some(name)) => format!("{}_{name}_{separator}", prefix.to_uppercase()),
            (None, None) => piece.to_owned(),
        }
    };
    text.split_inclusive(is_separator).map(rename).collect()
}
