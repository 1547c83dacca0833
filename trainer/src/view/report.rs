//! One self-contained HTML page about a build.

use minijinja::{Environment, UndefinedBehavior, Value, context};

use super::drawing::{Drawing, Kind};
use super::{PlotOptions, Shape, chart, picture};
use crate::build::Build;
use crate::compiled::Form;
use crate::dataset::Dataset;
use crate::error::{Result, bad_data};
use crate::evaluate::{Detail, FrontierPoint, Profile};
use crate::text::{grouped, printable, rounded};

/// A larger tree is folded, to stay legible at the width of a page.
const MOST_LEAVES: usize = 14;
/// With more classes, the commonest mistakes are listed instead of a matrix.
const MOST_CLASSES: usize = 30;

/// The page. `data` is what `build` learned from, and `frontier` may be empty.
pub fn report(
    build: &Build,
    data: &Dataset,
    form: Form,
    frontier: &[FrontierPoint],
) -> Result<String> {
    let (model, classifies) = (&build.model, data.classes() > 0);
    let shape = Shape::of(model);
    let rows = build.inputs(data)?;
    let is_legible = |depth: &usize| {
        let drawing =
            Drawing::of(model, &PlotOptions { depth: Some(*depth), ..PlotOptions::default() });
        drawing.is_ok_and(|drawing| {
            drawing.cards.iter().filter(|card| card.kind != Kind::Decision).count() <= MOST_LEAVES
        })
    };
    let depth = (model.program.trees[0].leaf_counts()[0] > MOST_LEAVES)
        .then(|| (1..=MOST_LEAVES).take_while(is_legible).last().unwrap_or(1));
    let tree = picture::draw(&Drawing::of(
        model,
        &PlotOptions { data: Some(&rows), depth, ..PlotOptions::default() },
    )?);

    let evaluation = build.estimate.as_ref().map(|estimate| &estimate.evaluation);
    let (mut matrix, mut mistakes, mut residuals) = (Vec::new(), Vec::new(), None);
    match evaluation.map(|evaluation| (&evaluation.detail, &evaluation.outcomes)) {
        Some((Detail::Classes { classes, confusion, .. }, _)) if classes.len() <= MOST_CLASSES => {
            matrix = vec![vec![0; classes.len()]; classes.len()];
            confusion.iter().for_each(|cell| matrix[cell.actual][cell.predicted] = cell.rows);
        }
        Some((detail @ Detail::Classes { .. }, _)) => mistakes = detail.commonest_mistakes(20),
        Some((_, outcomes)) => residuals = Some(chart::residual_chart(outcomes)?),
        None => {}
    }
    let chosen = |is: bool| is.then_some("chosen");
    let sizes = match (&build.sizes[..], &build.depths[..]) {
        ([_, _, ..], _) => {
            let points: Vec<_> = build
                .sizes
                .iter()
                .map(|size| (size.leaves, size.score, chosen(size.leaves == shape.leaves)))
                .collect();
            Some(chart::score_chart("leaves", classifies, &points)?)
        }
        (_, [_, _, ..]) => {
            let points: Vec<_> = build
                .depths
                .iter()
                .map(|depth| (depth.depth, depth.score, chosen(depth.depth == shape.depth)))
                .collect();
            Some(chart::score_chart("depth", classifies, &points)?)
        }
        _ => None,
    };
    let frontier_chart =
        (!frontier.is_empty()).then(|| chart::frontier_svg(frontier, classifies)).transpose()?;

    let page = context! {
        classifies, shape, depth, evaluation, matrix, mistakes, frontier,
        algorithm => build.algorithm,
        method => build.estimate.as_ref().map(|estimate| &estimate.method),
        combination => model.combination(),
        tree => Value::from_safe_string(tree),
        residuals => residuals.map(Value::from_safe_string),
        sizes => sizes.map(Value::from_safe_string),
        frontier_chart => frontier_chart.map(Value::from_safe_string),
        importance => model.on(&rows)?.importance(),
        profile => Profile::of(data),
        remarks => data.remarks().iter().skip_while(|remark| remark.starts_with("read ")).collect::<Vec<_>>(),
        noun => data.row_noun(),
        input => data.schema.input.name(),
        device_bytes => model.size(form),
        bytes => [Form::Named, Form::Stripped, Form::Source].map(|form| [model.size(form), model.runtime_bytes(form)]),
        stream_bytes => model.stream_bytes(),
    };
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.add_filter("grouped", grouped);
    templates.add_filter("text", |text: &str| printable(text));
    templates.add_filter("figure", |value: Option<f64>| value.map_or("-".to_owned(), rounded));
    templates.add_filter("percent", |share: Option<f64>| {
        share.map_or("-".to_owned(), |share| format!("{:.1}%", 100.0 * share))
    });
    // The name's extension turns escaping on.
    templates
        .render_named_str("report.html", include_str!("report.html.jinja"), page)
        .map_err(|error| bad_data!("cannot write the report: {error}"))
}
