//! What a build that nobody watches must keep to: a least score, and an earlier model's interface.

use super::build::BuildOptions;
use super::validation::{Estimate, Validation};
use crate::compile::{self, Compiled};
use crate::dataset::{DataOptions, Dataset};
use crate::model::{Novelty, Schema, Task};
use crate::support::error::{Result, error};
use crate::support::remark::Remark;
use crate::support::text::{counted, listed, listed_quoted, percent, quoted, rounded};

/// What the fingerprint covers, in words.
fn interface(schema: &Schema) -> [String; 5] {
    let window = match &schema.window {
        None => "no window".to_owned(),
        Some(window) => match window.background().map(|class| &schema.classes()[class]) {
            Some(class) => format!(
                "events of {} with the background {}",
                counted(window.length, "sample"),
                listed_quoted([class], 1)
            ),
            None => {
                format!("a window of {} every {}", counted(window.length, "sample"), window.hop)
            }
        },
    };
    let answer = match schema.task() {
        _ if schema.detects_anomalies() => "a score for anomalies".to_owned(),
        Task::Classify => {
            format!("the classes {}", listed_quoted(&schema.classes()[..schema.scores()], 8))
        }
        Task::Regress => "a number to predict".to_owned(),
    };
    let missing = listed(schema.missing_numbers(), 8);
    [
        format!("inputs of type {}", schema.input.name()),
        format!("the inputs {}", listed_quoted(schema.columns.iter().map(|it| &it.name), 20)),
        answer,
        format!("{} as missing", if missing.is_empty() { "no number" } else { &missing }),
        window,
    ]
}

impl Compiled {
    /// Sets the options so that the model which they build can replace this one in firmware. It keeps the
    /// inputs, the categories' codes, the classes and the window, and so the fingerprint.
    pub fn keep_interface(&self, data: &mut DataOptions, build: &mut BuildOptions) -> Result<()> {
        if self.schema().fingerprint() != self.model().fingerprint() {
            return Err(error!(Data,
                [Like] " needs the model's names, which " [Strip] " has left out; give a file that has them"
            ));
        }
        data.like = Some(self.schema().clone());
        build.replaces = Some(self.clone());
        // Firmware may call for them.
        build.probabilities = build.probabilities.or(self.has_probabilities().then_some(true));
        if self.schema().novelty == Some(Novelty::Unknown) {
            build.alarms.unknown = build.alarms.unknown.or(self.threshold().map(|it| it.1));
        } else if self.schema().detects_anomalies() {
            build.alarms.false_alarms =
                build.alarms.false_alarms.or(self.threshold().map(|it| it.1));
        }
        Ok(())
    }
}

impl BuildOptions {
    /// Refuses a build that is sure to fail [`check_outcome`](Self::check_outcome).
    pub(super) fn check_can_succeed(&self, data: &Dataset) -> Result<()> {
        if self.min_score.is_some() && matches!(self.validation, Validation::Folds(0)) {
            return Err(error!(Usage, [MinScore] " needs a score; leave out " [Folds = "0"]));
        }
        let Some(earlier) = &self.replaces else { return Ok(()) };
        let mut pairs = interface(earlier.schema()).into_iter().zip(interface(data.schema()));
        match pairs.find(|(old, new)| old.to_lowercase() != new.to_lowercase()) {
            Some((old, new)) => Err(error!(Usage,
                "the model of " [Like] " has {old}, but this one would have {new}; leave out the setting that asks for that, or " [Like]
            )),
            None => check_scales(earlier.schema(), data.schema()),
        }
    }

    /// Refuses a model that scores too low, or that cannot replace the earlier one.
    pub(super) fn check_outcome(
        &self,
        model: &Compiled,
        estimate: Option<&Estimate>,
    ) -> Result<Vec<Remark>> {
        if let Some(least) = self.min_score {
            check_score(least, estimate, model.schema().task())?;
        }
        let Some(earlier) = &self.replaces else { return Ok(Vec::new()) };
        let [old, new] = [earlier, model].map(Compiled::model);
        if old.fingerprint() != new.fingerprint() {
            return Err(error!(Usage,
                "this model could not replace that of " [Like] ", since " [Unknown] " or " [Algorithm = "id3"]
                " has changed its classes or its inputs; leave one of them out"
            ));
        }
        let is_newer = compile::version(&new.file()) > compile::version(&old.file());
        let positive = earlier.schema().positive.filter(|_| self.alarms.positive.is_none());
        let class = positive.map(|class| earlier.schema().classes()[class].clone());
        let remarks = [
            is_newer.then_some(Remark::NewerFormat),
            class.map(|class| Remark::PointNotKept { class }),
        ];
        Ok(remarks.into_iter().flatten().collect())
    }
}

/// The fingerprint does not cover the scale, so firmware would take a model with another, and answer wrongly.
/// A factor of 1 says that the files hold counts already.
fn check_scales(old: &Schema, new: &Schema) -> Result<()> {
    let factors = |input: usize| [old, new].map(|it| it.scales.get(input).copied().unwrap_or(1.0));
    let mut inputs = old.columns.iter().zip((0..).map(factors));
    match inputs.find(|&(_, [old, new])| new != old && new != 1.0) {
        Some((input, [old, new])) => Err(error!(Usage,
            "firmware for the model of " [Like] " passes " (quoted(&input.name)) " times {old}, but this one would need it times {new}; leave out " [Scale] ", or " [Like]
        )),
        None => Ok(()),
    }
}

fn check_score(least: f64, estimate: Option<&Estimate>, task: Task) -> Result<()> {
    let Some(Estimate { evaluation, method, .. }) =
        estimate.filter(|it| it.evaluation.tells_quality())
    else {
        return Err(error!(Data,
            [MinScore] " needs a score, and these rows give none: they are too few, or all of one class"
        ));
    };
    if evaluation.score >= least {
        return Ok(());
    }
    let [mut score, mut wanted] = [evaluation.score, least].map(match task {
        Task::Classify => percent,
        Task::Regress => rounded,
    });
    if score == wanted {
        [score, wanted] = [evaluation.score, least].map(|it| it.to_string());
    }
    Err(
        error!(ScoreTooLow, "the score is {score}, from {method}, but " [MinScore] " asks for {wanted}"),
    )
}
