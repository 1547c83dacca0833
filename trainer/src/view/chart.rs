//! Charts of scores, residuals and fitted curves.

use std::ops::Range;

use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::Picture;
use super::picture::Panel;
use crate::evaluate::{AlarmScore, Curve, Outcome};
use crate::model::Task;
use crate::pipeline::FrontierPoint;
use crate::support::error::{Result, error};
use crate::support::text::{grouped, percent, rounded};

const SIZE: (u32, u32) = (720, 400);
pub(super) const ORANGE: RGBColor = RGBColor(213, 94, 0);
pub(super) const BLUE: RGBColor = RGBColor(0, 114, 178);
const INK: RGBColor = RGBColor(31, 41, 51);

type Plot<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
type Drawn = std::result::Result<(), Box<dyn std::error::Error>>;

pub(super) struct Axis<'a> {
    pub name: &'a str,
    pub range: Range<f64>,
    pub ticks: usize,
    pub spell: &'a dyn Fn(&f64) -> String,
}

/// The range of some values, with a margin.
pub(super) fn around(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (least, most) = values
        .filter(|value| value.is_finite())
        .fold((f64::MAX, f64::MIN), |range, value| (range.0.min(value), range.1.max(value)));
    let margin = (0.1 * (most - least)).max(1e-6 * most.abs()).max(1e-30);
    if least > most { 0.0..1.0 } else { least - margin..most + margin }
}

fn chart(x: Axis, y: Axis, draw: impl FnOnce(&mut Plot) -> Drawn) -> Result<String> {
    sized_chart(Frame { size: SIZE, margin: 18, left: 84, font: 15 }, x, y, draw)
}

/// A chart's lengths, in pixels.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub size: (u32, u32),
    pub margin: u32,
    /// The room for the upright axis's words.
    pub left: u32,
    pub font: u32,
}

pub(super) fn sized_chart(
    frame: Frame,
    x: Axis,
    y: Axis,
    draw: impl FnOnce(&mut Plot) -> Drawn,
) -> Result<String> {
    let mut svg = String::new();
    let attempt = || -> Drawn {
        let area = SVGBackend::with_string(&mut svg, frame.size).into_drawing_area();
        area.fill(&WHITE)?;
        let mut plot = ChartBuilder::on(&area)
            .margin(frame.margin)
            .x_label_area_size(3 * frame.font + 1)
            .y_label_area_size(frame.left)
            .build_cartesian_2d(x.range, y.range)?;
        let font = ("sans-serif", frame.font).into_font().color(&INK);
        let mut mesh = plot.configure_mesh();
        mesh.x_desc(x.name)
            .x_labels(x.ticks)
            .x_label_formatter(x.spell)
            .y_desc(y.name)
            .y_labels(y.ticks)
            .y_label_formatter(y.spell);
        mesh.max_light_lines(0)
            .bold_line_style(RGBColor(228, 231, 235))
            .label_style(font.clone())
            .axis_desc_style(font)
            .draw()?;
        draw(&mut plot)?;
        Ok(area.present()?)
    };
    attempt().map_err(|error| error!(Data, "cannot draw the chart: {error}"))?;
    Ok(svg)
}

/// Score against a size, on a doubling scale. Some points have a label.
pub(super) fn score_chart(
    size: &str,
    task: Task,
    points: &[(usize, f64, Option<&str>)],
) -> Result<String> {
    let at = |point: &(usize, f64, Option<&str>)| (libm::log2(point.0 as f64), point.1);
    let sizes = around(points.iter().map(|point| at(point).0));
    let range = sizes.start.min(sizes.end - 2.0)..sizes.end + 0.3;
    let spell_size = |power: &f64| {
        if power.fract() == 0.0 && *power >= 0.0 {
            grouped(libm::exp2(*power) as usize)
        } else {
            String::new()
        }
    };
    let spell_score = |score: &f64| match task {
        Task::Classify => format!("{}%", rounded(100.0 * score)),
        Task::Regress => rounded(*score),
    };
    let x = Axis {
        name: size,
        ticks: (range.end - range.start) as usize + 2,
        range,
        spell: &spell_size,
    };
    let y = Axis {
        name: task.score_name(),
        // A span of several points keeps chance from looking like a trend.
        range: around(points.iter().flat_map(|point| [point.1 - 0.03, (point.1 + 0.03).min(1.0)])),
        ticks: 8,
        spell: &spell_score,
    };
    chart(x, y, |plot| {
        plot.draw_series(LineSeries::new(points.iter().map(at), BLUE.stroke_width(2)))?;
        let font = ("sans-serif", 14).into_font().color(&INK);
        let marked = points.iter().filter_map(|point| Some((at(point), point.2?.to_owned())));
        plot.draw_series(marked.map(|(at, label)| {
            EmptyElement::at(at)
                + Circle::new((0, 0), 4, BLUE.filled())
                + Text::new(label, (3, 8), font.clone())
        }))?;
        Ok(())
    })
}

pub(super) fn frontier_svg(points: &[FrontierPoint], task: Task) -> Result<String> {
    let points: Vec<_> = points
        .iter()
        .map(|point| (point.budget, point.score, Some(point.algorithm.name())))
        .collect();
    score_chart("budget in bytes", task, &points)
}

/// Draws score against bytes.
pub fn frontier_chart(points: &[FrontierPoint], task: Task, kind: Picture) -> Result<Vec<u8>> {
    kind.render(frontier_svg(points, task)?)
}

/// Each row's error against its prediction, for up to 2,000 rows taken at even steps.
pub(super) fn residual_chart(outcomes: &[Outcome]) -> Result<String> {
    let points = || {
        outcomes
            .iter()
            .step_by(outcomes.len().div_ceil(2000).max(1))
            .map(|outcome| (outcome.answer, outcome.truth - outcome.answer))
    };
    let spell = |value: &f64| rounded(*value);
    let range = around(points().map(|point| point.0));
    let x = Axis { name: "prediction", range: range.clone(), ticks: 8, spell: &spell };
    let y = Axis {
        name: "actual less prediction",
        range: around(points().map(|point| point.1).chain([0.0])),
        ticks: 8,
        spell: &spell,
    };
    chart(x, y, |plot| {
        plot.draw_series(LineSeries::new([(range.start, 0.0), (range.end, 0.0)], INK))?;
        plot.draw_series(points().map(|point| Circle::new(point, 2, BLUE.mix(0.45).filled())))?;
        Ok(())
    })
}

/// Recall against false alarms at every threshold, with the model's own marked. `None` if there is no curve.
pub(super) fn alarm_chart(alarms: &AlarmScore) -> Result<Option<String>> {
    let (Some(_), Some(false_alarms), Some(recall)) =
        (alarms.auc, alarms.false_alarm_rate, alarms.recall)
    else {
        return Ok(None);
    };
    // Few false alarms are what matters, so their scale goes by tenfolds, from less than one row.
    let least = libm::log10(0.5 / alarms.negatives as f64).floor().min(-2.0);
    let at = |(false_alarms, recall): (f64, f64)| (libm::log10(false_alarms).max(least), recall);
    let as_percent = |share: f64| format!("{}%", rounded(100.0 * share));
    let spell_x = |power: &f64| match *power {
        power if power.fract() != 0.0 => String::new(),
        power => as_percent(if power == least { 0.0 } else { libm::pow(10.0, power) }),
    };
    let x = Axis {
        name: "false alarms",
        range: least - 0.1..0.1,
        ticks: (2.0 - least) as usize,
        spell: &spell_x,
    };
    let y =
        Axis { name: "recall", range: -0.03..1.05, ticks: 8, spell: &|share| as_percent(*share) };
    let mut points = Vec::from_iter(alarms.curve.iter().copied().map(at));
    points.dedup_by(|next, kept| next.0 - kept.0 < 0.005 && next.1 - kept.1 < 0.002);
    let svg = chart(x, y, |plot| {
        plot.draw_series(LineSeries::new(points, BLUE.stroke_width(2)))?;
        let words = format!("{} recall, {} false alarms", percent(recall), percent(false_alarms));
        let point = at((false_alarms, recall));
        // The line rises to the right, so it leaves room above on the left, and below on the right.
        let below = if recall < 0.1 { -22 } else { 10 };
        let offset = if point.0 > least / 3.0 { (-215, -20) } else { (10, below) };
        let label = Text::new(words, offset, ("sans-serif", 15).into_font().color(&INK));
        plot.draw_series([EmptyElement::at(point)
            + Circle::new((0, 0), 6, ORANGE.filled())
            + label])?;
        Ok(())
    });
    svg.map(Some)
}

/// A fitted curve over the rows, with these names on its axes.
pub(super) fn curve_chart(x: &str, y: &str, curve: &Curve) -> Result<Panel> {
    let points = || curve.fitted.iter().chain(&curve.rows);
    let [across, up] =
        [around(points().map(|point| point.0)), around(points().map(|point| point.1))];
    let [spell_x, spell_y] = [&across, &up].map(tick_speller);
    let x = Axis { name: x, range: across, ticks: 6, spell: &spell_x };
    let y = Axis { name: y, range: up, ticks: 8, spell: &spell_y };
    let svg = chart(x, y, |plot| {
        plot.draw_series(
            curve.rows.iter().map(|&point| Circle::new(point, 3, BLUE.mix(0.3).filled())),
        )?;
        plot.draw_series(LineSeries::new(curve.fitted.iter().copied(), ORANGE.stroke_width(2)))?;
        Ok(())
    })?;
    Ok(Panel { svg, width: SIZE.0.into(), height: SIZE.1.into() })
}

/// Spells numbers with digits enough to tell the ticks of a narrow range apart.
pub(super) fn tick_speller(range: &Range<f64>) -> impl Fn(&f64) -> String + use<> {
    let width = range.end - range.start;
    let is_narrow = 100.0 * width < range.end.abs();
    let decimals = (1.0 - libm::log10(width)).ceil().max(0.0) as usize;
    move |value| if is_narrow { format!("{value:.decimals$}") } else { rounded(*value) }
}
