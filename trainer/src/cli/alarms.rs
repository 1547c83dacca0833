//! The flags that say when a model raises an alarm, and its alarms and events in words.

use crate::text::{counted, grouped, percent, rounded};
use crate::{AlarmOptions, AlarmScore, Evaluation, EventScore};
use clap::Args;

pub fn number_or_percentage(text: &str) -> Option<f64> {
    let text = text.trim().replace(',', ".");
    match text.strip_suffix('%') {
        Some(number) => number.trim().parse().ok().map(|number: f64| number / 100.0),
        None => text.parse().ok(),
    }
}

/// A percentage, or a number below 1. A larger number alone could mean either.
fn share(text: &str) -> Result<f64, &'static str> {
    let share = number_or_percentage(text).filter(|&share| share < 1.0 || text.contains('%'));
    share.ok_or("give a percentage such as 1% or 90%, or a share such as 0.01")
}

#[derive(Args)]
#[command(next_help_heading = "Alarms")]
pub struct Alarms {
    /// The class to find, with --min-recall or --false-alarms
    #[arg(long, value_name = "CLASS")]
    positive: Option<String>,
    /// Find at least this share of that class, such as 90%, with the fewest false alarms
    #[arg(long, value_name = "SHARE", value_parser = share)]
    min_recall: Option<f64>,
    /// The share of other rows that may raise an alarm [default for anomalies: 1%]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    false_alarms: Option<f64>,
    /// Answer `unknown` for unfamiliar inputs, and for about this share of familiar ones, such as 2%
    #[arg(long, value_name = "SHARE", value_parser = share)]
    unknown: Option<f64>,
}

impl Alarms {
    pub fn options(&self) -> AlarmOptions {
        let Self { min_recall, false_alarms, unknown, .. } = *self;
        AlarmOptions { positive: self.positive.clone(), min_recall, false_alarms, unknown }
    }
}

fn part_of(part: usize, whole: usize, noun: &str) -> String {
    format!("{} of {}", grouped(part), counted(whole, noun))
}

fn alarms_in_words(alarms: &AlarmScore, noun: &str) -> Vec<String> {
    let auc = alarms.auc.map(|auc| format!("{} AUC", percent(auc)));
    let found = alarms.recall.map(|recall| {
        let found = part_of(alarms.detections, alarms.positives, noun);
        format!("{} recall of {}: {found} detected", percent(recall), alarms.class)
    });
    let false_alarms = alarms.false_alarm_rate.map(|rate| {
        let noun = format!("{} {noun}", if alarms.positives > 0 { "other" } else { "normal" });
        format!(
            "{} false alarms: {}",
            percent(rate),
            part_of(alarms.false_alarms, alarms.negatives, &noun)
        )
    });
    [found, false_alarms, auc].into_iter().flatten().collect()
}

fn unknown_in_words(unknown: &AlarmScore, noun: &str) -> Vec<String> {
    let line = |share: Option<f64>, part, whole, kind: &str| {
        let count = part_of(part, whole, noun);
        share.map(|share| format!("{} of {kind} are unknown: {count}", percent(share)))
    };
    let AlarmScore {
        recall, detections, positives, false_alarm_rate, false_alarms, negatives, ..
    } = *unknown;
    let lines = [
        line(recall, detections, positives, "the classes that it has not learned"),
        line(false_alarm_rate, false_alarms, negatives, "the familiar classes"),
    ];
    lines.into_iter().flatten().collect()
}

fn events_in_words(score: &EventScore) -> Vec<String> {
    let EventScore { events, hits, misses, wrong_classes, false_alarms, .. } = *score;
    let share = if events > 0 {
        format!(" ({})", percent(hits as f64 / events as f64))
    } else {
        String::new()
    };
    let hourly =
        score.false_alarms_per_hour.map(|rate| format!(", which is {} an hour", rounded(rate)));
    let delay = match (score.delay_seconds, score.delay_samples) {
        (Some(delays), _) => Some(delays.map(|it| format!("{} s", rounded(it)))),
        (None, delays) => delays.map(|delays| delays.map(|it| counted(it, "sample"))),
    };
    let lines = [
        Some(format!(
            "{} hit{share}, {} missed, {} of a wrong class",
            part_of(hits, events, "event"),
            grouped(misses),
            grouped(wrong_classes)
        )),
        Some(counted(false_alarms, "false alarm") + &hourly.unwrap_or_default()),
        delay.map(|[usual, most]| {
            format!("the delay from an event's first sample is usually {usual}, and at most {most}")
        }),
    ];
    lines.into_iter().flatten().collect()
}

/// A line for each figure of a model's events, its alarms and its `unknown`. `noun` is what is scored.
pub fn lines(evaluation: &Evaluation, noun: &str) -> Vec<String> {
    let events = evaluation.events.iter().flat_map(events_in_words);
    let alarms = evaluation.alarms.iter().flat_map(|it| alarms_in_words(it, noun));
    let unknown = evaluation.unknown.iter().flat_map(|it| unknown_in_words(it, noun));
    events.chain(alarms).chain(unknown).collect()
}
