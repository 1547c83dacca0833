//! Puts a model's score into words.

use crate::text::{counted, grouped, listed, percent, rounded};
use crate::{ClassScore, Dataset, Detail, Evaluation, LeakyInput, Schema, Setting, Task};

use crate::cli::alarms;
use crate::cli::console::{self, Fact};
use crate::cli::spelling::flag;

/// The most classes that a summary lists. Beyond it, those with the lowest recall are shown.
const MOST_CLASSES: usize = 12;

/// Accuracy as a percentage, or R squared as it is.
pub fn score(task: Task, score: f64) -> String {
    match task {
        Task::Classify => percent(score),
        Task::Regress => format!("{score:.3}"),
    }
}

pub fn interval(task: Task, interval: Option<[f64; 2]>) -> String {
    let words =
        |[least, most]: [f64; 2]| format!("{} to {}", score(task, least), score(task, most));
    interval.map_or("-".to_owned(), words)
}

/// The score and what it is from, as generated source records it.
pub fn record(evaluation: &Evaluation, from: &str) -> String {
    let figure = match evaluation.detail {
        Detail::Values { .. } => format!("R squared {}", score(Task::Regress, evaluation.score)),
        _ if evaluation.is_of_anomalies => format!("{} AUC", percent(evaluation.score)),
        _ if evaluation.events.is_some() => format!("{} of events hit", percent(evaluation.score)),
        Detail::Classes { .. } => format!("{} accuracy", percent(evaluation.score)),
    };
    format!("{figure}, from {from}")
}

/// The score, beside that of guessing.
pub fn verdict(evaluation: &Evaluation) -> String {
    let within = |task| match evaluation.interval {
        Some(_) => format!(" (95% interval {})", interval(task, evaluation.interval)),
        None => String::new(),
    };
    match &evaluation.detail {
        Detail::Classes { classes, baseline, .. } => {
            match tested(classes).collect::<Vec<_>>()[..] {
                [only] if classes.len() == 1 => {
                    format!("none, since {} is the only class", only.name)
                }
                [only] => format!(
                    "{} recall of {}; with no other class to test, there is no accuracy",
                    ratio(only.recall),
                    only.name
                ),
                _ => format!(
                    "{} accuracy{}, against {} by always guessing the commonest class",
                    percent(evaluation.score),
                    within(Task::Classify),
                    percent(*baseline)
                ),
            }
        }
        Detail::Values { max_error, .. } if !evaluation.has_score() => {
            format!(
                "no R squared, since every tested value is the same; worst error {}",
                rounded(*max_error)
            )
        }
        Detail::Values { rmse, mae, max_error, baseline_rmse } => format!(
            "R squared {}{}; MAE {}; worst error {}; RMSE {}, against {} by always guessing the mean",
            score(Task::Regress, evaluation.score),
            within(Task::Regress),
            rounded(*mae),
            rounded(*max_error),
            rounded(*rmse),
            rounded(*baseline_rmse)
        ),
    }
}

fn tested(classes: &[ClassScore]) -> impl Iterator<Item = &ClassScore> {
    classes.iter().filter(|class| class.rows > 0)
}

/// The alarms and the verdict. Where accuracy misleads, the classes that it hides come before it.
/// `noun` is what a row is called.
pub fn facts(evaluation: &Evaluation, noun: &str) -> Vec<Fact> {
    let mut lines = alarms::lines(evaluation, noun);
    if evaluation.events.is_none() && !evaluation.is_of_anomalies {
        lines.extend(accuracy_in_words(evaluation, noun));
    }
    let label = |line| if line == 0 { "score" } else { "" };
    lines.into_iter().enumerate().map(|(line, text)| (label(line), text)).collect()
}

/// What one of the scored things is called.
pub fn noun(data: &Dataset) -> &'static str {
    if data.schema().background().is_some() { "event" } else { data.row_noun() }
}

fn accuracy_in_words(evaluation: &Evaluation, noun: &str) -> Vec<String> {
    let mut hidden = evaluation.hidden_classes();
    hidden
        .retain(|class| evaluation.alarms.as_ref().is_none_or(|alarms| alarms.class != class.name));
    let (untested, tested): (Vec<&ClassScore>, Vec<_>) =
        hidden.iter().partition(|class| class.rows == 0);
    let mut lines = Vec::new();
    if !untested.is_empty() {
        let names = listed(untested.iter().map(|class| &class.name), 8);
        lines.push(format!("not tested, for lack of {noun}s: {names}"));
    }
    lines.extend(tested.iter().take(3).map(|class| class_in_words(class, noun)));
    if let (Detail::Classes { balanced_accuracy, .. }, [_, ..]) = (&evaluation.detail, &tested[..])
    {
        lines.push(format!(
            "{} balanced accuracy, which is the mean recall",
            percent(*balanced_accuracy)
        ));
    }
    lines.push(verdict(evaluation));
    lines
}

fn class_in_words(class: &ClassScore, noun: &str) -> String {
    let precision = class
        .precision
        .map_or("never predicted".to_owned(), |it| format!("{} precision", percent(it)));
    format!(
        "class {} ({}): {} recall ({}), {precision}",
        class.name,
        counted(class.rows, noun),
        ratio(class.recall),
        interval(Task::Classify, class.recall_interval),
    )
}

fn ratio(ratio: Option<f64>) -> String {
    ratio.map_or("-".to_owned(), percent)
}

pub fn class_table<'a>(classes: impl IntoIterator<Item = &'a ClassScore>, noun: &str) -> String {
    let row = |class: &ClassScore| {
        let [precision, recall, f1] = [class.precision, class.recall, class.f1].map(ratio);
        let recall_interval = interval(Task::Classify, class.recall_interval);
        vec![class.name.clone(), grouped(class.rows), precision, recall, f1, recall_interval]
    };
    let header = ["class", &format!("{noun}s"), "precision", "recall", "F1", "recall's interval"];
    let shown = classes.into_iter().filter(|class| class.is_learned || class.rows > 0);
    console::table(&header, 1, shown.map(row))
}

/// That table, as lines of a summary.
pub fn class_facts(evaluation: &Evaluation, noun: &str) -> Vec<Fact> {
    let Detail::Classes { classes, .. } = &evaluation.detail else { return Vec::new() };
    if evaluation.is_of_anomalies {
        return Vec::new();
    }
    let table = match classes.len() {
        ..=MOST_CLASSES => class_table(classes, noun),
        count => format!(
            "{}and {} with a higher recall; --json has them all",
            class_table(evaluation.weakest_classes().into_iter().take(5), noun),
            counted(count - 5, "class")
        ),
    };
    let label = |line| if line == 0 { "by class" } else { "" };
    table.lines().enumerate().map(|(line, text)| (label(line), text.to_owned())).collect()
}

/// The inputs that look like leaks, and how to leave them out.
pub fn leak_facts(leaks: &[LeakyInput], schema: &Schema) -> Vec<Fact> {
    let sign =
        |input: &LeakyInput| ("a leak?", format!("{}: {}", input.name, String::from(input.leak)));
    let mut lines: Vec<Fact> = leaks.iter().take(8).map(sign).collect();
    if !leaks.is_empty() {
        let names: Vec<&str> = leaks.iter().map(|input| input.name.as_str()).collect();
        let ignore =
            flag(Setting::Ignore, schema.window.is_none().then(|| names.join(",")).as_deref());
        lines.push((
            "",
            format!(
                "the score relies on these, so if the device will not have them, pass {ignore}"
            ),
        ));
    }
    lines
}
