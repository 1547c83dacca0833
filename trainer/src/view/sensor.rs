//! The report's part about a log: each class's signal and spectrum, the chosen features, the answers
//! along held-out windows, and each subject's score.

use std::ops::Range;

use minijinja::{Value, context};
use plotters::prelude::*;

use super::chart::{Axis, BLUE, Frame, ORANGE, around, sized_chart, tick_speller};
use crate::evaluate::{Detail, Evaluation, Outcome, Portrait, Runner, Signals};
use crate::model::{Schema, Task, Windowing};
use crate::pipeline::Build;
use crate::support::error::Result;
use crate::support::text::{printable, rounded, shortened};

const COLOURS: [RGBColor; 3] = [BLUE, ORANGE, RGBColor(0, 158, 115)];
const SMALL: Frame = Frame { size: (460, 170), margin: 8, left: 56, font: 12 };
/// The most windows along the chart of answers, and the most points in a line.
const MOST_ANSWERS: usize = 600;
const MOST_POINTS: usize = 1024;

/// The name of an axis of time, and one sample's length along it.
fn time_axis(window: &Windowing) -> (&'static str, f64) {
    window.rate.map_or(("samples", 1.0), |rate| ("seconds", 1.0 / f64::from(rate)))
}

/// A line for each channel. Its points are `step` apart, from `first` on.
fn lines(
    names: [&str; 2],
    [first, step]: [f64; 2],
    up: &Range<f64>,
    lines: &[Vec<f64>],
) -> Result<Value> {
    let count = lines.first().map_or(0, Vec::len);
    let across = 0.0..first + step * count as f64;
    let [spell_x, spell_y] = [&across, up].map(tick_speller);
    let x = Axis { name: names[0], range: across, ticks: 6, spell: &spell_x };
    let y = Axis { name: names[1], range: up.clone(), ticks: 5, spell: &spell_y };
    let svg = sized_chart(SMALL, x, y, |plot| {
        for (line, colour) in lines.iter().zip(COLOURS) {
            let points = line.iter().enumerate().step_by(count.div_ceil(MOST_POINTS).max(1));
            let points = points.map(|(place, &value)| (first + step * place as f64, value));
            plot.draw_series(LineSeries::new(points.filter(|it| it.1.is_finite()), colour))?;
        }
        Ok(())
    });
    svg.map(Value::from_safe_string)
}

/// All classes share their axes, so that they can be compared.
fn portraits(signals: &Signals, window: &Windowing) -> Result<Vec<Value>> {
    let range = |part: fn(&Portrait) -> &Vec<Vec<f64>>| {
        around(signals.portraits.iter().flat_map(part).flatten().copied())
    };
    let values = range(|it| &it.signals);
    let powers = range(|it| &it.spectra);
    let (time, sample) = time_axis(window);
    let (frequency, bin) = match window.rate {
        Some(rate) => ("Hz".to_owned(), f64::from(rate) / signals.frame as f64),
        None => (format!("cycles per {} samples", signals.frame), 1.0),
    };
    let portrait = |it: &Portrait| {
        Ok(context! {
            name => it.name,
            signal => lines([time, ""], [0.0, sample], &values, &it.signals)?,
            spectrum => lines([&frequency, "dB"], [bin, bin], &powers, &it.spectra)?,
        })
    };
    signals.portraits.iter().map(portrait).collect()
}

/// Each feature's median in each class, with how high that is among the classes, from 0 to 1.
fn features(signals: &Signals) -> Vec<Value> {
    let row = |(place, (name, share)): (usize, &(String, f64))| {
        let medians = || signals.portraits.iter().map(|portrait| portrait.medians[place]);
        let least = medians().fold(f64::MAX, f64::min);
        let width = (medians().fold(f64::MIN, f64::max) - least).max(f64::MIN_POSITIVE);
        let cells = Vec::from_iter(medians().map(|median| (median, (median - least) / width)));
        context! { name, share, cells }
    };
    signals.features.iter().enumerate().map(row).collect()
}

/// The windows of the subject with the middle score, and that subject's name. Where its truth never
/// changes, some windows of each subject instead.
fn shown_windows(evaluation: &Evaluation) -> (Vec<Outcome>, Option<&str>) {
    let mut outcomes = evaluation.outcomes.clone();
    outcomes.sort_by_key(|outcome| outcome.row);
    let mut groups = Vec::from_iter(&evaluation.groups);
    groups.sort_by(|a, b| a.score.total_cmp(&b.score));
    let mut name = None;
    if let Some(group) = groups.get(groups.len().saturating_sub(1) / 2) {
        let own =
            Vec::from_iter(outcomes.iter().copied().filter(|it| it.subject == Some(group.number)));
        if own.iter().any(|outcome| outcome.truth != own[0].truth) {
            outcomes = own;
            name = Some(group.name.as_str());
        }
    }
    (outcomes, name)
}

fn answers(evaluation: &Evaluation, schema: &Schema, window: &Windowing) -> Result<Value> {
    let (outcomes, subject) = shown_windows(evaluation);
    let step = outcomes.len().div_ceil(MOST_ANSWERS).max(1);
    let (time, sample) = time_axis(window);
    let (time, hop) =
        if window.trigger.is_some() { ("events", 1.0) } else { (time, sample * window.hop as f64) };
    let points = || (0..).map(|place| f64::from(place) * hop).zip(&outcomes).step_by(step);
    let classes = match &evaluation.detail {
        Detail::Classes { classes, .. } => &classes[..],
        Detail::Values { .. } => &[],
    };
    let (range, ticks) = match schema.task() {
        Task::Classify => (-0.6..classes.len() as f64 - 0.4, classes.len().min(30) + 1),
        Task::Regress => (around(outcomes.iter().flat_map(|it| [it.truth, it.answer])), 6),
    };
    let spell_answer = |value: &f64| match classes.get(*value as usize) {
        _ if classes.is_empty() => rounded(*value),
        Some(class) if value.fract() == 0.0 && *value >= 0.0 => {
            printable(&shortened(&class.name, 18))
        }
        Some(_) | None => String::new(),
    };
    let across = 0.0..hop * outcomes.len() as f64;
    let spell_time = tick_speller(&across);
    let x = Axis { name: time, range: across, ticks: 10, spell: &spell_time };
    let y = Axis { name: "", range, ticks, spell: &spell_answer };
    let size = (1060, 120 + 22 * ticks as u32);
    let svg = sized_chart(Frame { size, margin: 12, left: 150, font: 13 }, x, y, |plot| {
        let truth = points()
            .map(|(at, it)| Circle::new((at, it.truth), 6, RGBColor(210, 215, 222).filled()));
        plot.draw_series(truth)?;
        plot.draw_series(points().map(|(at, it)| {
            let is_wrong = !classes.is_empty() && it.answer != it.truth;
            Circle::new((at, it.answer), 2, if is_wrong { ORANGE } else { BLUE }.filled())
        }))?;
        Ok(())
    })?;
    Ok(context! { subject, step, chart => Value::from_safe_string(svg) })
}

/// `None` unless the model is of windows.
pub(super) fn describe(build: &Build, runner: &Runner) -> Result<Option<Value>> {
    let schema = build.model.schema();
    let (Some(signals), Some(window)) = (runner.signals(), &schema.window) else { return Ok(None) };
    let colour = |RGBColor(red, green, blue)| format!("#{red:02x}{green:02x}{blue:02x}");
    let estimate = build.estimate.as_ref();
    let of_groups = build.of_every_group.as_ref().or(estimate);
    Ok(Some(context! {
        length => window.length, hop => window.hop, vote => window.vote, rate => window.rate,
        count => window.features.len(),
        is_of_events => window.trigger.is_some(),
        channels => Vec::from_iter(signals.channels.iter().zip(COLOURS.map(colour))),
        portraits => portraits(&signals, window)?,
        features => features(&signals),
        answers => estimate.map(|it| answers(&it.evaluation, schema, window)).transpose()?,
        groups => of_groups.map_or(Vec::new(), |it| it.evaluation.groups.clone()),
        groups_method => of_groups.map(|it| &it.method),
        groups_helped_to_choose => build.of_every_group.is_some(),
    }))
}
