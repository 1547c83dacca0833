//! What the Rust and the C template have in common.

use infer::InputType;
use minijinja::{Environment, UndefinedBehavior, Value, context};
use serde::Serialize;

use super::identifiers::Names;
use super::syntax::Syntax;
use super::{ExportOptions, branches, self_test, stream};
use crate::compile::Compiled;
use crate::model::Task;
use crate::support::error::{Result, error};
use crate::support::names::of_number;
use crate::support::text::counted;

/// A table of bytes, as the lines of an array's initialiser.
#[derive(Serialize)]
pub(super) struct ByteArray {
    name: &'static str,
    size: usize,
    lines: Vec<String>,
    /// What a self-test expects of it.
    digest: String,
}

impl ByteArray {
    pub fn new(name: &'static str, bytes: &[u8]) -> Self {
        let line = |bytes: &[u8]| {
            bytes.iter().map(|byte| format!("{byte},")).collect::<Vec<_>>().join(" ")
        };
        let digest = format!("{:#010x}", self_test::digest(bytes.iter().map(|&byte| byte.into())));
        Self { name, size: bytes.len(), lines: bytes.chunks(20).map(line).collect(), digest }
    }
}

/// Fills in a template. It gets a description of the model, and the language's own `extra` values.
pub(super) fn render(
    template: &str,
    model: &Compiled,
    syntax: Syntax,
    options: &ExportOptions,
    extra: Value,
) -> Result<String> {
    let program = &model.program;
    let schema = model.schema();
    let loaded = model.model();
    let classifies = match schema.task() {
        Task::Classify => true,
        Task::Regress => false,
    };
    let sloped = if program.slopes.is_some() { " with sloped leaves" } else { "" };
    let trees = counted(program.trees.len(), "decision tree") + sloped;
    let trees = match (program.anomaly_detector(), &program.detector) {
        (Some(_), _) => "an anomaly detector".to_owned(),
        (None, Some(_)) => trees + " and the answer `unknown`",
        (None, None) => trees,
    };
    let score = program.detector.as_ref().map(|detector| {
        context! {
            threshold => detector.threshold, period => detector.period,
            class => schema.scores(), name => detector.novelty.name(),
            is_alone => schema.detects_anomalies(),
            terms => detector.coordinates.len(),
            room => detector.coordinates.len().next_multiple_of(2),
            has_categories => detector.has_categories(),
            floats => schema.key_type() == InputType::F32,
            markers => schema.key_markers(),
            input_names => Vec::from_iter((0..schema.inputs()).map(|it| syntax.string(&schema.input_name(it)))),
        }
    });
    let description = context! {
        score,
        summary => format!("{trees} over {}", counted(schema.columns.len(), "input")),
        names => Names::of(schema, syntax),
        classifies,
        probabilities => program.probabilities,
        fraction_bits => (!classifies).then(|| program.fraction_bits()),
        sample_type => syntax.type_of(schema.input),
        float_samples => schema.input == InputType::F32,
        missing => schema.missing.markers.first().map(|&key| syntax.number(key, schema.input)),
        missing_numbers => schema.missing_numbers().collect::<Vec<_>>().join(", "),
        row_type => syntax.type_of(schema.key_type()),
        row_length => schema.inputs(),
        score_count => loaded.file().trees.header.scores(),
        max_steps => loaded.max_steps(),
        fingerprint => format!("{:#010x}", loaded.fingerprint()),
        window => schema.window.as_ref().map(|window| stream::describe(schema, window, syntax)),
        scales => Vec::from_iter((0..schema.columns.len()).map(|column| {
            Some(schema.scale(column)).filter(|&scale| scale != 1.0).map(of_number)
        })),
        origin => options.origin.lines(),
        self_test => options.self_test.then(|| self_test::describe(model)).transpose()?,
        inline => options.inline.then(|| branches::write(program, syntax)),
        ..extra
    };
    let mut templates = Environment::new();
    templates.set_trim_blocks(true);
    templates.set_lstrip_blocks(true);
    templates.set_keep_trailing_newline(true);
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    let self_test = match syntax {
        Syntax::Rust => include_str!("templates/self_test.rs.jinja"),
        Syntax::C { .. } => include_str!("templates/self_test.h.jinja"),
    };
    templates
        .add_template("self_test", self_test)
        .and_then(|()| templates.render_str(template, description))
        .map_err(|cause| error!(Data, "cannot write the source: {cause}"))
}
