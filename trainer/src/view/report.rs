//! One self-contained HTML page about a build.

use minijinja::{Environment, UndefinedBehavior, Value, context};

use super::drawing::{BoxKind, Drawing};
use super::{PlotOptions, chart, sensor};
use crate::compile::{Compiled, Form, Shape};
use crate::dataset::{ColumnPlan, Dataset};
use crate::evaluate::{Detail, Evaluation, Profile};
use crate::footprint::{Cpu, Device, Language};
use crate::model::Task;
use crate::pipeline::{Build, FrontierPoint};
use crate::support::error::{Result, error};
use crate::support::message::{Setting, Spelling};
use crate::support::remark::Remark;
use crate::support::text::{grouped, percent, printable, rounded};

/// A larger tree is folded, to stay legible at the width of a page.
const MOST_LEAVES: usize = 14;

/// The page. `data` is what `build` learned from, and `frontier` may be empty. `spelling` writes
/// the settings that the page mentions.
pub fn report(
    build: &Build,
    data: &Dataset,
    form: Form,
    cpu: Cpu,
    frontier: &[FrontierPoint],
    spelling: Spelling,
) -> Result<String> {
    let model = &build.model;
    let rows = build.inputs(data)?;
    let depth = legible_depth(model);
    let options = PlotOptions { data: Some(&rows), depth, ..PlotOptions::default() };
    let tree = model.svg(&Drawing::of(model, &options)?, &options)?;
    let evaluation = build.estimate.as_ref().map(|estimate| &estimate.evaluation);
    let alarms = evaluation.and_then(|it| it.alarms.as_ref());
    let frontier_chart =
        (!frontier.is_empty()).then(|| chart::frontier_svg(frontier, data.task())).transpose()?;
    let classifies = match data.task() {
        Task::Classify => true,
        Task::Regress => false,
    };
    let left_out =
        |column: &ColumnPlan| (column.name.clone(), column.reason.message().spelled(spelling));
    let remarks = data.remarks().iter().filter(|remark| !matches!(remark, Remark::Read { .. }));
    let runner = model.on(&rows)?;
    // A log offers hundreds of features, so its profile is of those that the model has.
    let profile = match data.schema.window {
        Some(_) => Profile::of(&data.with_features(runner.columns())),
        None => Profile::of(data),
    };
    render(context! {
        sensor => sensor::describe(build, &runner)?,
        alarm_chart => alarms.map(chart::alarm_chart).transpose()?.flatten().map(Value::from_safe_string),
        alarms,
        unknown => evaluation.and_then(|it| it.unknown.as_ref()),
        events => evaluation.and_then(|it| it.events.as_ref()),
        detects => data.schema.detects_anomalies(),
        threshold => model.threshold(),
        classifies, depth, evaluation, frontier,
        shape => Shape::of(model),
        algorithm => build.algorithm,
        leaks => build.leaks,
        hidden_classes => evaluation.map_or(Vec::new(), |it| it.hidden_classes().into_iter().take(3).collect()),
        method => build.estimate.as_ref().map(|estimate| &estimate.method),
        combination => model.combination(),
        tree => Value::from_safe_string(tree),
        errors => evaluation.map_or(Ok(context! {}), errors)?,
        sizes => size_chart(build)?.map(Value::from_safe_string),
        frontier_chart => frontier_chart.map(Value::from_safe_string),
        budget_setting => spelling(Setting::Budget, None),
        importance => runner.importance(),
        profile,
        left_out => data.left_out().map(left_out).collect::<Vec<_>>(),
        remarks => remarks.map(|remark| remark.message().spelled(spelling)).collect::<Vec<_>>(),
        noun => data.row_noun(),
        input => data.schema.input.name(),
        device_bytes => model.size(form),
        footprints => footprints(model, cpu),
        cpu => cpu.phrase(),
        unit_of_work => cpu.unit_of_work(),
        stream_bytes => model.stream_bytes(form),
    })
}

/// What the model takes in each form.
fn footprints(model: &Compiled, cpu: Cpu) -> Vec<Value> {
    let forms = [
        (".bin file", Form::Named, Language::Binary),
        (".bin file, stripped", Form::Stripped, Language::Binary),
        ("Rust table", Form::Source, Language::Rust),
        ("C table", Form::Source, Language::C),
    ];
    let row = |(name, form, language)| {
        context! { name, bytes => model.size(form), whole => model.footprint(form, Device { cpu, language }) }
    };
    forms.into_iter().filter(|form| (cpu, form.2) != (Cpu::Avr, Language::Rust)).map(row).collect()
}

/// The depth to fold the first tree at; `None` if all of it is legible.
fn legible_depth(model: &Compiled) -> Option<usize> {
    let is_legible = |depth: &usize| {
        let drawing =
            Drawing::of(model, &PlotOptions { depth: Some(*depth), ..PlotOptions::default() });
        drawing.is_ok_and(|drawing| {
            drawing.boxes.iter().filter(|node| node.kind != BoxKind::Decision).count()
                <= MOST_LEAVES
        })
    };
    (model.program.trees[0].leaf_counts()[0] > MOST_LEAVES)
        .then(|| (1..=MOST_LEAVES).take_while(is_legible).last().unwrap_or(1))
}

/// Where the model goes wrong: a confusion `matrix`, the commonest `mistakes`, or the `residuals`.
fn errors(evaluation: &Evaluation) -> Result<Value> {
    let detail = &evaluation.detail;
    Ok(match (detail, detail.confusion_matrix()) {
        (Detail::Classes { .. }, Some(matrix)) => context! { matrix },
        (Detail::Classes { .. }, None) => context! { mistakes => detail.commonest_mistakes(20) },
        (Detail::Values { .. }, _) => {
            context! { residuals => Value::from_safe_string(chart::residual_chart(&evaluation.outcomes)?) }
        }
    })
}

/// Score against the leaves or the depth, whichever validation chose.
fn size_chart(build: &Build) -> Result<Option<String>> {
    let shape = Shape::of(&build.model);
    let (name, chosen, scores): (_, _, Vec<(usize, f64)>) =
        match (&build.sizes[..], &build.depths[..]) {
            (sizes @ [_, _, ..], _) => (
                "leaves",
                shape.leaves,
                sizes.iter().map(|size| (size.leaves, size.score)).collect(),
            ),
            (_, depths @ [_, _, ..]) => {
                ("depth", shape.depth, depths.iter().map(|size| (size.depth, size.score)).collect())
            }
            _ => return Ok(None),
        };
    let point = |(size, score)| (size, score, (size == chosen).then_some("chosen"));
    let points: Vec<_> = scores.into_iter().map(point).collect();
    chart::score_chart(name, build.model.schema().task(), &points).map(Some)
}

fn render(page: Value) -> Result<String> {
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.add_filter("grouped", grouped);
    templates.add_filter("text", |text: &str| printable(text));
    templates.add_filter("figure", |value: Option<f64>| value.map_or("-".to_owned(), rounded));
    templates.add_filter("percent", |share: Option<f64>| share.map_or("-".to_owned(), percent));
    // The name's extension turns escaping on.
    templates
        .render_named_str("report.html", include_str!("report.html.jinja"), page)
        .map_err(|error| error!(Data, "cannot write the report: {error}"))
}
