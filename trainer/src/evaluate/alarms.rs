//! How well a model finds one class: its detections, its false alarms, and what other thresholds would give.

use serde::Serialize;

use super::Outcome;

/// The figures of `anomaly`, of `unknown`, or of the class of an operating point.
#[derive(Clone, Debug, Serialize)]
pub struct AlarmScore {
    /// The class.
    pub class: String,
    /// The chance that one of its rows scores higher than another row. It needs rows of both kinds.
    pub auc: Option<f64>,
    /// The rows that are of it.
    pub positives: usize,
    /// Those of them that were found.
    pub detections: usize,
    /// Their share.
    pub recall: Option<f64>,
    /// The other rows.
    pub negatives: usize,
    /// Those of them that were taken for it.
    pub false_alarms: usize,
    /// Their share.
    pub false_alarm_rate: Option<f64>,
    /// The share of false alarms and the recall at each threshold, from the highest down.
    #[serde(skip)]
    pub(crate) curve: Vec<(f64, f64)>,
}

impl AlarmScore {
    /// `score` says how much an outcome looks like the class, if the model can tell.
    pub(super) fn of(
        outcomes: &[Outcome],
        class: usize,
        name: &str,
        score: fn(&Outcome) -> Option<f64>,
    ) -> Self {
        let is_positive = |outcome: &Outcome| outcome.truth == class as f64;
        let positives = outcomes.iter().filter(|it| is_positive(it)).count();
        let negatives = outcomes.len() - positives;
        let raised = || outcomes.iter().filter(|it| it.answer == class as f64);
        let detections = raised().filter(|it| is_positive(it)).count();
        let false_alarms = raised().count() - detections;
        let share = |part: usize, whole: usize| (whole > 0).then(|| part as f64 / whole as f64);

        let scored = outcomes.iter().map(|it| Some((score(it)?, is_positive(it))));
        let mut scored: Vec<_> =
            scored.collect::<Option<_>>().filter(|_| positives * negatives > 0).unwrap_or_default();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut counts = [0.0; 2];
        let point = |tie: &[(f64, bool)]| {
            tie.iter().for_each(|row| counts[usize::from(row.1)] += 1.0);
            (counts[0] / negatives as f64, counts[1] / positives as f64)
        };
        let curve = Vec::from_iter(
            [(0.0, 0.0)].into_iter().chain(scored.chunk_by(|a, b| a.0 == b.0).map(point)),
        );
        let area =
            curve.windows(2).map(|pair| (pair[1].0 - pair[0].0) * pair[0].1.midpoint(pair[1].1));
        Self {
            class: name.to_owned(),
            auc: (!scored.is_empty()).then(|| area.sum()),
            positives,
            detections,
            recall: share(detections, positives),
            negatives,
            false_alarms,
            false_alarm_rate: share(false_alarms, negatives),
            curve,
        }
    }
}
