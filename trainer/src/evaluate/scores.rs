//! How well a model's answers match the truth.

use std::collections::BTreeMap;

use infer::Prediction;
use rayon::prelude::*;
use serde::Serialize;

use super::events::{self, SILENCE};
use super::interval::Ratio;
use super::{AlarmScore, EventScore, Runner};
use crate::dataset::Dataset;
use crate::model::{Novelty, Schema, Task};
use crate::support::error::{Result, error};

/// What a model said of one tested row. A class is its number.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outcome {
    pub row: u32,
    /// The place of a window's subject among them all.
    pub subject: Option<u32>,
    pub truth: f64,
    pub answer: f64,
    /// The row's score over the threshold, if the model has one.
    pub novelty: Option<f64>,
    /// How far the class of the operating point is ahead, if the model has probabilities to tell by.
    pub margin: Option<f64>,
}

/// How well a model did on some rows.
#[derive(Clone, Debug, Serialize)]
pub struct Evaluation {
    /// Rows, or windows, that were scored.
    pub rows: usize,
    /// Accuracy from 0 to 1, R squared, an anomaly detector's AUC, or the share of events that are hit.
    pub score: f64,
    /// Its 95% confidence interval, unless the rows cannot give one.
    pub interval: Option<[f64; 2]>,
    /// The figures that belong to the task.
    #[serde(flatten)]
    pub detail: Detail,
    /// For windows, the score of each subject or recording.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<GroupScore>,
    /// The figures of `anomaly`, or of the class of an operating point.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alarms: Option<AlarmScore>,
    /// The figures of `unknown`, which is right for any class that the model was not trained on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unknown: Option<AlarmScore>,
    /// For a model of events, how its stream answered them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub events: Option<EventScore>,
    /// Whether the model is an anomaly detector.
    #[serde(skip)]
    pub is_of_anomalies: bool,
    #[serde(skip)]
    pub(crate) outcomes: Vec<Outcome>,
}

/// How well a model did on one subject or recording.
#[derive(Clone, Debug, Serialize)]
pub struct GroupScore {
    /// Its name.
    pub name: String,
    /// Its windows that were scored.
    pub rows: usize,
    /// Accuracy from 0 to 1, or for a value the RMSE.
    pub score: f64,
    #[serde(skip)]
    pub(crate) number: u32,
}

/// The figures that belong to a task.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Detail {
    /// Classification.
    Classes {
        /// The accuracy of always guessing the commonest class.
        baseline: f64,
        /// The mean recall of the classes that were tested.
        balanced_accuracy: f64,
        /// Each class's figures.
        classes: Vec<ClassScore>,
        /// The cells of the confusion matrix that are not zero.
        confusion: Vec<Confusion>,
    },
    /// Regression.
    Values {
        /// The root of the mean squared error.
        rmse: f64,
        /// The mean absolute error.
        mae: f64,
        /// The worst error.
        max_error: f64,
        /// The RMSE of always guessing the mean.
        baseline_rmse: f64,
    },
}

/// One class's figures. A ratio is `None` where it would divide by zero.
#[derive(Clone, Debug, Serialize)]
pub struct ClassScore {
    /// The class.
    pub name: String,
    /// Rows that truly are of it.
    pub rows: usize,
    /// The share of its predictions that are right.
    pub precision: Option<f64>,
    /// Its 95% confidence interval.
    pub precision_interval: Option<[f64; 2]>,
    /// The share of its rows that are found.
    pub recall: Option<f64>,
    /// Its 95% confidence interval.
    pub recall_interval: Option<[f64; 2]>,
    /// The harmonic mean of precision and recall.
    pub f1: Option<f64>,
    /// False for `unknown`, for the background of events and for their having no answer.
    #[serde(skip)]
    pub is_learned: bool,
}

/// How often one class was taken for another, or for itself.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Confusion {
    /// The true class's number.
    pub actual: usize,
    /// The predicted class's number.
    pub predicted: usize,
    /// The count.
    pub rows: usize,
}

impl Detail {
    /// The confusion matrix, with a row for each true class. `None` in regression, and with over 30
    /// classes, where [`commonest_mistakes`](Self::commonest_mistakes) is easier to read.
    pub fn confusion_matrix(&self) -> Option<Vec<Vec<usize>>> {
        let Self::Classes { classes, confusion, .. } = self else { return None };
        (classes.len() <= 30).then(|| {
            let mut matrix = vec![vec![0; classes.len()]; classes.len()];
            confusion.iter().for_each(|cell| matrix[cell.actual][cell.predicted] = cell.rows);
            matrix
        })
    }

    /// The true class, the predicted one and the count, for the `most` commonest mistakes.
    pub fn commonest_mistakes(&self, most: usize) -> Vec<(&str, &str, usize)> {
        let Self::Classes { classes, confusion, .. } = self else { return Vec::new() };
        let mut wrong: Vec<_> =
            confusion.iter().filter(|cell| cell.actual != cell.predicted).collect();
        wrong.sort_by_key(|cell| std::cmp::Reverse(cell.rows));
        wrong
            .iter()
            .take(most)
            .map(|cell| (&*classes[cell.actual].name, &*classes[cell.predicted].name, cell.rows))
            .collect()
    }
}

impl Evaluation {
    /// From the outcomes of some rows of `data`, for a model with this schema.
    pub(crate) fn of(mut outcomes: Vec<Outcome>, data: &Dataset, model: &Schema) -> Self {
        // Rows to score may have classes that the model lacks, and rows to learn from lack `unknown`.
        let mut names =
            std::cmp::max_by_key(model.classes(), data.schema.classes(), |it| it.len()).to_vec();
        let mut not_learned = Vec::from_iter(model.novelty.as_ref().map(|_| model.scores()));
        let events = data.occurrences.as_ref().map(|it| EventScore::of(&outcomes, data, it));
        if events.is_some() {
            outcomes.retain(|outcome| outcome.truth != SILENCE);
            let missed = outcomes.iter_mut().filter(|outcome| outcome.answer == SILENCE);
            missed.for_each(|outcome| outcome.answer = names.len() as f64);
            not_learned.extend(model.background().into_iter().chain([names.len()]));
            names.push("(no answer)".to_owned());
        }
        let rows: Vec<u32> = outcomes.iter().map(|outcome| outcome.row).collect();
        // Overlapping windows say no more than their samples do.
        let worth = data.schema.window.as_ref().map_or(1.0, |it| it.hop as f64 / it.length as f64);
        let tested =
            Tested { outcomes: &outcomes, clusters: data.clusters(&rows), worth: worth.min(1.0) };
        let (interval, mut detail) = match data.task() {
            Task::Classify => tested.classes(&names),
            Task::Regress => tested.values(),
        };
        if let Detail::Classes { classes, .. } = &mut detail {
            not_learned.into_iter().for_each(|class| classes[class].is_learned = false);
        }
        let of_class = |class: usize, score| AlarmScore::of(&outcomes, class, &names[class], score);
        let novel = || Some(of_class(model.scores(), |it| it.novelty));
        let positive = || model.positive.map(|class| of_class(class, |it| it.margin));
        let (alarms, unknown) = match model.novelty {
            Some(Novelty::Anomaly { .. }) => (novel(), None),
            Some(Novelty::Unknown) => (positive(), novel()),
            None => (positive(), None),
        };
        let is_of_anomalies = model.detects_anomalies();
        let (score, interval) = match &alarms {
            Some(alarms) if is_of_anomalies => (alarms.auc.unwrap_or(0.5), None),
            Some(_) | None => (score(&outcomes, data.task()), interval),
        };
        let groups = group_scores(&outcomes, data);
        Self {
            rows: rows.len(),
            score,
            interval,
            detail,
            groups,
            alarms,
            unknown,
            events,
            is_of_anomalies,
            outcomes,
        }
    }

    /// Like [`has_score`](Self::has_score), but also false if the model has several classes, and only one was tested.
    pub(crate) fn tells_quality(&self) -> bool {
        let has_one_class = match &self.detail {
            _ if self.is_of_anomalies || self.events.is_some() => false,
            Detail::Classes { classes, .. } => classes.iter().filter(|it| it.rows > 0).count() < 2,
            Detail::Values { .. } => false,
        };
        self.has_score() && !has_one_class
    }

    /// False if the score means nothing: without rows, with one class alone, which no model can get
    /// wrong, and with one value alone, which leaves nothing to explain.
    pub fn has_score(&self) -> bool {
        self.rows > 0
            && match &self.detail {
                _ if self.is_of_anomalies => {
                    self.alarms.as_ref().is_some_and(|it| it.auc.is_some())
                }
                Detail::Classes { classes, .. } => classes.len() > 1,
                Detail::Values { .. } => !is_constant(&self.outcomes),
            }
    }

    /// The classes, with the lowest recall first, and on a tie the rarer. Regression has none.
    pub fn weakest_classes(&self) -> Vec<&ClassScore> {
        let Detail::Classes { classes, .. } = &self.detail else { return Vec::new() };
        let recall = |class: &ClassScore| class.recall.unwrap_or(-1.0);
        let mut classes: Vec<_> = classes.iter().filter(|class| class.is_learned).collect();
        classes.sort_by(|a, b| recall(a).total_cmp(&recall(b)).then(a.rows.cmp(&b.rows)));
        classes
    }

    /// Those of them that accuracy says little about, since they are rare, were not tested, or are
    /// found far less often than accuracy suggests.
    pub fn hidden_classes(&self) -> Vec<&ClassScore> {
        let mut classes = self.weakest_classes();
        let even_share = self.rows / classes.len().max(1);
        classes.retain(|class| {
            4 * class.rows < even_share
                || class.recall.is_none_or(|recall| recall < self.score - 0.25)
        });
        classes
    }
}

impl Outcome {
    fn is_right(&self) -> bool {
        self.truth == self.answer
    }

    fn error(&self) -> f64 {
        (self.answer - self.truth).abs()
    }
}

fn mean(outcomes: &[Outcome], figure: impl Fn(&Outcome) -> f64) -> f64 {
    outcomes.iter().map(figure).sum::<f64>() / outcomes.len() as f64
}

/// For an outcome, its squared error, and that of guessing the mean of them all.
fn squared_errors(outcomes: &[Outcome]) -> impl Fn(&Outcome) -> [f64; 2] + use<> {
    let centre = mean(outcomes, |outcome| outcome.truth);
    move |outcome| [outcome.error(), outcome.truth - centre].map(|error| error * error)
}

/// Accuracy, or R squared.
pub(crate) fn score(outcomes: &[Outcome], task: Task) -> f64 {
    match task {
        Task::Classify => mean(outcomes, |outcome| f64::from(outcome.is_right())),
        // A constant target has no variance to explain: the model has it right, or not.
        Task::Regress if is_constant(outcomes) => {
            f64::from(outcomes.iter().all(|outcome| outcome.truth as f32 == outcome.answer as f32))
        }
        Task::Regress => {
            let squares = squared_errors(outcomes);
            1.0 - mean(outcomes, |it| squares(it)[0]) / mean(outcomes, |it| squares(it)[1])
        }
    }
}

fn group_scores(outcomes: &[Outcome], data: &Dataset) -> Vec<GroupScore> {
    let mut groups = BTreeMap::<u32, Vec<Outcome>>::new();
    for (subject, outcome) in outcomes.iter().filter_map(|it| Some((it.subject?, *it))) {
        groups.entry(subject).or_default().push(outcome);
    }
    let of_group = |(number, outcomes): (u32, Vec<Outcome>)| GroupScore {
        name: data.subjects.names[number as usize].clone(),
        rows: outcomes.len(),
        // One recording often has one value, which leaves no R squared.
        score: match data.task() {
            Task::Classify => score(&outcomes, Task::Classify),
            Task::Regress => mean(&outcomes, |it| it.error() * it.error()).sqrt(),
        },
        number,
    };
    groups.into_iter().map(of_group).collect()
}

fn is_constant(outcomes: &[Outcome]) -> bool {
    outcomes.iter().all(|outcome| outcome.truth == outcomes[0].truth)
}

/// Outcomes, with what their intervals need.
struct Tested<'a> {
    outcomes: &'a [Outcome],
    /// Each outcome's cluster.
    clusters: Vec<u32>,
    /// The most that one counts for, in independent rows.
    worth: f64,
}

impl Tested<'_> {
    /// The interval of the share of the outcomes at these places that are right.
    fn share_right(&self, places: &[usize]) -> Option<[f64; 2]> {
        let row = |&at: &usize| (self.clusters[at], [f64::from(self.outcomes[at].is_right()), 1.0]);
        (!places.is_empty())
            .then(|| Ratio::of(places.iter().map(row)).interval_of_share(self.worth))
    }

    fn values(&self) -> (Option<[f64; 2]>, Detail) {
        let outcomes = self.outcomes;
        let squares = squared_errors(outcomes);
        let unexplained =
            Ratio::of(self.clusters.iter().copied().zip(outcomes.iter().map(&squares)));
        let interval = unexplained.interval_of_squares().filter(|_| !is_constant(outcomes));
        let detail = Detail::Values {
            rmse: mean(outcomes, |outcome| squares(outcome)[0]).sqrt(),
            mae: mean(outcomes, Outcome::error),
            max_error: outcomes.iter().map(Outcome::error).fold(0.0, f64::max),
            baseline_rmse: mean(outcomes, |outcome| squares(outcome)[1]).sqrt(),
        };
        (interval.map(|[least, most]| [1.0 - most, 1.0 - least]), detail)
    }

    fn classes(&self, names: &[String]) -> (Option<[f64; 2]>, Detail) {
        let mut cells = BTreeMap::<(usize, usize), usize>::new();
        // The places of each class's outcomes: those that are of it, and those that were taken for it.
        let mut actual = vec![Vec::new(); names.len()];
        let mut predicted = actual.clone();
        for (place, outcome) in self.outcomes.iter().enumerate() {
            *cells.entry((outcome.truth as usize, outcome.answer as usize)).or_default() += 1;
            actual[outcome.truth as usize].push(place);
            predicted[outcome.answer as usize].push(place);
        }
        let ratio = |part: usize, whole: usize| (whole > 0).then(|| part as f64 / whole as f64);
        let class_score = |(class, name): (usize, &String)| {
            let right = cells.get(&(class, class)).copied().unwrap_or(0);
            ClassScore {
                name: name.clone(),
                rows: actual[class].len(),
                precision: ratio(right, predicted[class].len()),
                precision_interval: self.share_right(&predicted[class]),
                recall: ratio(right, actual[class].len()),
                recall_interval: self.share_right(&actual[class]),
                is_learned: true,
                f1: ratio(2 * right, actual[class].len() + predicted[class].len()),
            }
        };
        let classes: Vec<ClassScore> = names.iter().enumerate().map(class_score).collect();
        let recalls = || classes.iter().filter_map(|class| class.recall);
        let cell = |(&(actual, predicted), &rows)| Confusion { actual, predicted, rows };
        let detail = Detail::Classes {
            baseline: actual.iter().map(Vec::len).max().unwrap_or(0) as f64
                / self.outcomes.len() as f64,
            balanced_accuracy: recalls().sum::<f64>() / recalls().count() as f64,
            confusion: cells.iter().map(cell).collect(),
            classes,
        };
        (self.share_right(&Vec::from_iter(0..self.outcomes.len())), detail)
    }
}

impl Runner<'_> {
    /// For those of `rows` that can be scored, or for the events that they are of.
    pub(crate) fn outcomes(&self, rows: &[u32]) -> Vec<Outcome> {
        let schema = self.compiled.schema();
        let threshold = self.compiled.threshold().map_or(0, |it| it.0).max(1);
        let positive = schema.positive.filter(|_| self.compiled.has_probabilities());
        let outcome = |(answer, &row): (Prediction, &u32)| Outcome {
            row,
            subject: self.data.subjects.of_rows.get(row as usize).copied(),
            truth: self.data.target.value(row),
            answer: match answer {
                Prediction::Class(class) => class as f64,
                Prediction::Value(value) => value.into(),
            },
            novelty: self.score(row as usize).map(|it| f64::from(it.value) / f64::from(threshold)),
            margin: positive.map(|class| self.margin(row as usize, class)),
        };
        let answers = self.predict_rows(rows).into_par_iter().zip(rows).with_min_len(1024);
        let Some(occurrences) = &self.data.occurrences else {
            return answers
                .filter(|(_, row)| self.data.is_scored(**row as usize))
                .map(outcome)
                .collect();
        };
        events::by_event(
            answers.map(outcome).collect(),
            self.data,
            occurrences,
            schema.background(),
        )
    }

    pub(crate) fn evaluate_rows(&self, rows: &[u32]) -> Evaluation {
        Evaluation::of(self.outcomes(rows), self.data, self.compiled.schema())
    }

    /// Scores the model on all the rows that have a target.
    pub fn evaluate(&self) -> Result<Evaluation> {
        if !self.data.can_be_scored()
            || self.data.classes() < self.compiled.program.schema.classes().len()
        {
            return Err(error!(
                Data,
                "these rows were not read for scoring; read them with Purpose::Score"
            ));
        }
        Ok(self.evaluate_rows(&self.data.all_rows()))
    }
}
