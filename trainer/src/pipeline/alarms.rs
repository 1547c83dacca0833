//! Adds what the user asks of a classifier besides its classes: an operating point, and `unknown`.

use rayon::prelude::*;

use super::learner::{Learner, Trained};
use crate::compile::{Compiled, Precision};
use crate::dataset::{Dataset, Fold};
use crate::model::ensemble::Ensemble;
use crate::model::{Novelty, Task};
use crate::search::{Aim, Constraints, DetectorSettings, OperatingPoint};
use crate::support::error::{Error, ErrorKind, Result, error};
use crate::support::message::{Message, message};
use crate::support::names::canonical;
use crate::support::progress::Progress;
use crate::support::remark::Remark;

/// An anomaly detector's false alarms, unless the user gives a share.
const FALSE_ALARMS: f64 = 0.01;
/// The range of a share of false alarms. A model file holds it as a period of 16 bits.
const SHARES: std::ops::RangeInclusive<f64> = 0.000_02..=0.5;
/// How often a model is learned again with less room, if its threshold has made it too large.
const RETRIES: usize = 6;

/// When a model raises an alarm. Each share is from 0 to 1.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AlarmOptions {
    /// The class to find. It needs `min_recall` or `false_alarms`.
    pub positive: Option<String>,
    /// The least share of that class's rows that are found.
    pub min_recall: Option<f64>,
    /// The most share of the other rows that are taken for it. For anomalies, about the share of normal rows
    /// that are taken for one; by default, 1%.
    pub false_alarms: Option<f64>,
    /// Adds the answer `unknown` for rows unlike the training rows. About this share of familiar ones get it.
    pub unknown: Option<f64>,
}

impl AlarmOptions {
    fn fault(&self, data: &Dataset) -> Option<Message> {
        let Self { positive, min_recall, false_alarms, unknown } = self;
        let is_taken = |class: &String| canonical(class) == Novelty::Unknown.name();
        Some(if [false_alarms, unknown].into_iter().flatten().any(|it| !SHARES.contains(it)) {
            message!([FalseAlarms] " and " [Unknown] " take 0.002% to 50%")
        } else if min_recall.is_some_and(|recall| !(recall > 0.0 && recall < 1.0)) {
            message!([MinRecall] " must be above 0% and below 100%, since no rows can show that none will be missed")
        } else if data.schema.detects_anomalies() {
            (positive.is_some() || min_recall.or(*unknown).is_some()).then(|| message!(
                [Task = "anomaly"] " learns from normal rows alone, so only " [FalseAlarms] " sets its threshold; leave out "
                [Positive] ", " [MinRecall] " and " [Unknown]
            ))?
        } else if *self == Self::default() {
            return None;
        } else if data.task() == Task::Regress {
            message!([Positive] ", " [MinRecall] ", " [FalseAlarms] " and " [Unknown] " are for classes, and the target is a number")
        } else if data.classes() == 1 {
            message!("every row has the same class; " [Task = "anomaly"] " learns from such rows")
        } else if min_recall.and(*false_alarms).is_some() {
            message!("one threshold cannot hold both " [MinRecall] " and " [FalseAlarms] "; pass one, and the other is made as good as it can be")
        } else if positive.is_some() != min_recall.or(*false_alarms).is_some() {
            message!([Positive] " names the class to find, and goes together with " [MinRecall = "90%"] " or " [FalseAlarms = "1%"])
        } else if unknown.is_some() && data.schema.classes().iter().any(is_taken) {
            message!("a class is already named unknown; rename it, or leave out "[Unknown])
        } else {
            return None;
        })
    }

    /// Refuses options that do not suit each other or the data, and gives the operating point if there is one.
    pub(super) fn point(&self, data: &Dataset) -> Result<Option<OperatingPoint>> {
        if let Some(fault) = self.fault(data) {
            return Err(Error::new(ErrorKind::Usage, fault));
        }
        let aim = self.min_recall.map(Aim::Recall).or(self.false_alarms.map(Aim::FalseAlarms));
        let Some((name, aim)) = self.positive.as_ref().zip(aim) else { return Ok(None) };
        Ok(Some(OperatingPoint { class: data.schema.find_class(name, message!([Positive]))?, aim }))
    }
}

/// Each row's class, and how far these trees put the point's class ahead in it.
fn margins(
    point: OperatingPoint,
    trees: &Ensemble,
    data: &Dataset,
    rows: &[u32],
) -> Result<Vec<(usize, f64)>> {
    let model = Compiled::of(trees, Precision::Usual, true)?;
    let runner = model.on(data)?;
    let margin = |&row: &u32| (data.target.class(row), runner.margin(row as usize, point.class));
    Ok(rows.iter().map(margin).collect())
}

/// All that is done besides learning trees.
#[derive(Clone, Copy)]
pub(super) struct Alarms {
    pub point: Option<OperatingPoint>,
    pub detector: Option<DetectorSettings>,
    /// On the whole model.
    constraints: Constraints,
    seed: u64,
}

impl Alarms {
    pub fn new(
        options: &AlarmOptions,
        data: &Dataset,
        constraints: Constraints,
        seed: u64,
    ) -> Result<Self> {
        let of_anomalies =
            data.schema.detects_anomalies().then(|| options.false_alarms.unwrap_or(FALSE_ALARMS));
        let detector = |false_alarms| DetectorSettings { constraints, false_alarms, seed };
        Ok(Self {
            point: options.point(data)?,
            detector: of_anomalies.or(options.unknown).map(detector),
            constraints,
            seed,
        })
    }

    /// Says so if there are too few rows to show that a threshold holds.
    pub fn remark(&self, data: &Dataset) -> Option<Remark> {
        let scored = (0..data.rows()).filter(|&row| data.is_scored(row));
        let classes = scored.map(|row| data.target.class(row as u32));
        let (rows, are_enough) = match (self.point, self.detector) {
            (Some(point), _) => {
                let rows = classes.filter(|&class| point.holds(class)).count();
                (rows, point.can_be_shown_by(rows))
            }
            (None, detector) => {
                let rows =
                    classes.filter(|&class| class == 0 || !data.schema.detects_anomalies()).count();
                (rows, detector?.false_alarms * rows as f64 >= 1.0)
            }
        };
        (!are_enough).then_some(Remark::FewRowsForThreshold { rows })
    }

    /// What to add to the class's margin, from models that have not seen the rows which set it.
    fn shift(
        &self,
        point: OperatingPoint,
        learner: Learner,
        data: &Dataset,
        rows: &[u32],
        progress: &dyn Progress,
    ) -> Result<f64> {
        let mut folds = data.folds(rows, 5, self.seed ^ 4);
        if folds.is_empty() {
            folds.push(Fold { train: rows.to_vec(), test: rows.to_vec() });
        }
        progress.stage("setting the threshold", folds.len() as u64);
        let margins = |fold: &Fold| {
            let trees = learner.train(data, &fold.train, true, &())?.ensemble;
            progress.advance(1);
            margins(point, &trees, data, &fold.test)
        };
        let margins: Vec<Vec<_>> =
            folds.par_iter().with_max_len(1).map(margins).collect::<Result<_>>()?;
        Ok(point.shift(&margins.concat()))
    }

    /// Trees with the point's threshold in their leaves.
    fn train_at(
        &self,
        point: OperatingPoint,
        mut learner: Learner,
        data: &Dataset,
        rows: &[u32],
        progress: &dyn Progress,
    ) -> Result<Trained> {
        let shift = self.shift(point, learner, data, rows, progress)?;
        let allowed = learner.constraints().filter(Constraints::is_limited);
        for _ in 0..RETRIES {
            let mut trained = learner.train(data, rows, true, progress)?;
            let before = allowed.map(|it| it.budget().cost(&trained.ensemble));
            // A small model's margins come in a few steps, which lie elsewhere than those of the folds' models.
            let own = point.shift(&margins(point, &trained.ensemble, data, rows)?);
            trained.ensemble.favour(point.class, point.safer(shift, own));
            let Some((allowed, before)) =
                allowed.zip(before).filter(|it| !it.0.allows(&trained.ensemble))
            else {
                return Ok(trained);
            };
            let costs = [before, allowed.budget().cost(&trained.ensemble)];
            let less = |limit: usize, [before, after]: [usize; 2]| {
                if after > limit { (before - 1).saturating_sub(after - limit) } else { limit }
            };
            learner = learner.within(allowed.with_each_limit(costs, less));
        }
        Err(
            error!(Data, "the limits leave no room for the threshold of " [Positive] "; raise them a little"),
        )
    }

    /// Learns and compiles one model on some rows.
    pub fn train(
        &self,
        learner: Learner,
        data: &Dataset,
        rows: &[u32],
        progress: &dyn Progress,
    ) -> Result<Trained> {
        let probabilities = self.constraints.probabilities != Some(false);
        if self.point.is_none() && self.detector.is_none() || data.schema.detects_anomalies() {
            return learner.train(data, rows, probabilities, progress);
        }
        let start = std::time::Instant::now();
        let learner = learner.chosen_on(data, rows, progress)?;
        let mut trained = match self.point {
            Some(point) => self.train_at(point, learner, data, rows, progress)?,
            None => learner.train(data, rows, probabilities, progress)?,
        };
        if let Some(detector) = self.detector {
            progress.stage("learning what is familiar", 1);
            trained.ensemble = detector.with_unknown(trained.ensemble, data, rows)?;
            trained.saturated = false;
        }
        let compile = |ensemble: &Ensemble| match learner.constraints() {
            Some(_) => self.constraints.compile(ensemble),
            None => Compiled::of(ensemble, Precision::Usual, probabilities),
        };
        Ok(Trained {
            model: compile(&trained.ensemble)?,
            fit_seconds: start.elapsed().as_secs_f64(),
            ..trained
        })
    }
}
