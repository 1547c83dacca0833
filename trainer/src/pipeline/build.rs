//! The main job: learn, compile, and estimate the score on rows that had no part in either.

use std::borrow::Cow;
use std::time::Instant;

use super::alarms::{AlarmOptions, Alarms};
use super::learner::{Learner, Trained};
use super::options::LearnOptions;
use super::validation::{Estimate, FOLDS, Scheme, Validation, cross_validate};
use crate::compile::{Compiled, Form};
use crate::dataset::{Dataset, Fold};
use crate::evaluate::{Detail, LeakyInput};
use crate::footprint::{Device, Limits};
use crate::learn::{Algorithm, ClassWeight, DepthScore, SizeScore};
use crate::search::{Aim, Breadth, Constraints, check_room_for_a_split};
use crate::support::error::Result;
use crate::support::progress::Progress;
use crate::support::remark::Remark;

/// What to build.
#[derive(Clone, Debug, Default)]
pub struct BuildOptions {
    /// What to learn.
    pub learn: LearnOptions,
    /// When to raise an alarm.
    pub alarms: AlarmOptions,
    /// How to estimate the score.
    pub validation: Validation,
    /// The most bytes that the model may take, in the given `form`.
    pub budget: Option<usize>,
    /// The most steps that one prediction may take.
    pub max_steps: Option<usize>,
    /// The most flash, RAM and instructions that the model may take with its runtime.
    pub limits: Limits,
    /// The device that those are for.
    pub device: Device,
    /// The form that the budget is for. So are the limits, unless the device takes source.
    pub form: Form,
    /// Whether to keep probabilities. By default they are kept unless a budget has no room.
    pub probabilities: Option<bool>,
    /// Whether to score every subject of a log, even where the estimate holds only some out.
    pub scores_every_group: bool,
    /// The least [score](crate::Evaluation::score) with which the build succeeds.
    pub min_score: Option<f64>,
    /// The model that this one must be a valid update of. [`Compiled::keep_interface`] sets it.
    pub replaces: Option<Compiled>,
}

/// A model, and what was learned about it on the way.
#[derive(Clone, Debug)]
pub struct Build {
    /// The model.
    pub model: Compiled,
    /// What learned it.
    pub algorithm: Algorithm,
    /// Its score, if one was asked for and there are rows and classes enough.
    pub estimate: Option<Estimate>,
    /// If that was asked for and `estimate` lacks some, a score that covers every subject. They had a
    /// part in choosing the model's settings.
    pub of_every_group: Option<Estimate>,
    /// The inputs that it uses and that seem to give the answer away, which would flatter that score.
    pub leaks: Vec<LeakyInput>,
    /// The time it took to learn, without reading, compiling and scoring.
    pub fit_seconds: f64,
    /// If the depth was chosen, the score at each depth.
    pub depths: Vec<DepthScore>,
    /// With cost-complexity pruning, the score at each size.
    pub sizes: Vec<SizeScore>,
    /// Whether a larger budget would not have helped.
    pub saturated: bool,
    /// What else the user should know.
    pub remarks: Vec<Remark>,
}

impl Build {
    /// The training rows as the model takes them: ID3 makes categories of numbers.
    pub fn inputs<'a>(&self, data: &'a Dataset) -> Result<Cow<'a, Dataset>> {
        inputs_for(Some(self.algorithm), data)
    }
}

fn inputs_for(algorithm: Option<Algorithm>, data: &Dataset) -> Result<Cow<'_, Dataset>> {
    Ok(if algorithm == Some(Algorithm::Id3) {
        Cow::Owned(data.all_categorical()?)
    } else {
        Cow::Borrowed(data)
    })
}

impl BuildOptions {
    pub(super) fn constraints(&self) -> Constraints {
        Constraints {
            bytes: self.budget,
            steps: self.max_steps,
            limits: self.limits,
            device: self.device,
            form: self.form,
            probabilities: self.probabilities,
        }
    }

    /// Checks the options, and gives the data set as the algorithm needs it.
    pub(super) fn prepare<'a>(&self, data: &'a Dataset) -> Result<Cow<'a, Dataset>> {
        self.learn.check(data.task(), self.constraints().is_limited())?;
        self.check_can_succeed(data)?;
        if data.schema.detects_anomalies() {
            self.learn.check_has_no_trees(self.probabilities == Some(true))?;
        }
        inputs_for(self.learn.algorithm, data)
    }
}

/// Learns a model from `data`, compiles it, and estimates its score.
///
/// ```
/// use trainer::{BuildOptions, Dataset};
///
/// let table = "volts,state\n0.2,off\n0.4,off\n0.3,off\n3.1,on\n2.9,on\n3.3,on\n";
/// let data = Dataset::from_bytes(table.as_bytes(), &Default::default())?;
/// let model = trainer::build(&data, &BuildOptions::default(), &())?.model;
/// assert_eq!(model.model().predict(&[2.5f32]), Ok(infer::Prediction::Class(1)));
/// # Ok::<(), trainer::Error>(())
/// ```
pub fn build(data: &Dataset, options: &BuildOptions, progress: &dyn Progress) -> Result<Build> {
    build_prepared(&*options.prepare(data)?, options, Breadth::Full, progress)
}

/// [`build`], after [`BuildOptions::prepare`].
pub(super) fn build_prepared(
    data: &Dataset,
    options: &BuildOptions,
    breadth: Breadth,
    progress: &dyn Progress,
) -> Result<Build> {
    let alarms = Alarms::new(&options.alarms, data, options.constraints(), options.learn.seed)?;
    let learner = match alarms.detector {
        Some(detector) if data.schema.detects_anomalies() => Learner::Anomalies(detector),
        detector => {
            let constraints =
                detector.map_or(Ok(options.constraints()), |it| it.for_classifier(data))?;
            check_room_for_a_split(data, constraints)?;
            Learner::new(&options.learn, constraints, alarms.point, data).with_breadth(breadth)
        }
    };
    let job = Job { data, options, alarms, progress };
    let is_slow = learner.searches() || alarms.detector.is_some();
    // In a comparison, all are scored on the rows that a search is.
    let is_slow = is_slow || breadth == Breadth::Quick;
    let scheme = options.validation.scheme(data, options.learn.seed, is_slow)?;
    let all_rows = data.all_rows();
    // Where it can, a search chooses without the rows that will score its choice.
    let rows_to_choose_on = match &scheme {
        Scheme::Test(test) => &test.train,
        Scheme::CrossValidation { folds, .. } if folds.len() == 1 => &folds[0].train,
        Scheme::CrossValidation { .. } => &all_rows,
    };
    let start = Instant::now();
    let chosen = learner.chosen_on(data, rows_to_choose_on, progress)?;
    let search_seconds = start.elapsed().as_secs_f64();
    let has_one_fold = matches!(&scheme, Scheme::CrossValidation { folds, .. } if folds.len() == 1);
    let mut of_every_group = None;
    if options.scores_every_group && has_one_fold && !data.subjects.names.is_empty() {
        let folds = data.folds(&all_rows, FOLDS, options.learn.seed);
        let method = format!("{}-fold cross-validation{}", folds.len(), data.dependence.describe());
        of_every_group = job.cross_validate(chosen, &folds, &method)?;
    }
    let (trained, estimate, mut remarks) = match scheme {
        Scheme::CrossValidation { folds, method } => {
            let trained = job.train(chosen, &all_rows, progress)?;
            let estimate = if !learner.searches() || folds.len() < 2 {
                job.cross_validate(chosen, &folds, &method)?
            } else if data.occurrences.is_some() {
                // A search for events has so little to choose that repeating it in each fold is enough.
                job.cross_validate(learner, &folds, &method)?
            } else {
                let estimate = job.cross_validate(chosen, &folds, &method)?;
                // Every fold had a part in the choice, which may have been lucky on them. A search
                // that is repeated inside each fold has no such luck, so the score is held to its.
                let method = format!("{method} of the whole search");
                let repeated = job.cross_validate(learner, &folds, &method)?;
                let both = estimate.into_iter().chain(repeated);
                both.min_by(|a, b| job.merit(a).total_cmp(&job.merit(b)))
            };
            (trained, estimate, Vec::new())
        }
        Scheme::Test(test) => {
            let trained = job.train(chosen, &test.train, progress)?;
            let evaluation = test.evaluate(&trained.model, data)?;
            let remarks = test.other_data.map_or(Vec::new(), |other| other.remarks().to_vec());
            (trained, Some(Estimate { evaluation, spread: None, method: test.method }), remarks)
        }
    };
    let estimate = estimate.filter(|estimate| estimate.evaluation.rows > 0 && data.classes() != 1);
    let Trained { model, algorithm, fit_seconds, depths, sizes, saturated, .. } = trained;
    remarks.extend(alarms.remark(data));
    // The ranges get only the bytes that the trees have left.
    let remembering = model.with_ranges(&data.ranges)?;
    let fits = options.budget.is_none_or(|budget| remembering.size(options.form) <= budget)
        && options
            .limits
            .allow(remembering.footprint(options.device.form(options.form), options.device));
    remarks.extend((!fits).then_some(Remark::RangesNotStored));
    let model = if fits { remembering } else { model };
    remarks.extend(options.check_outcome(&model, estimate.as_ref())?);
    let algorithm = algorithm.or(options.learn.algorithm).unwrap_or_default();
    let fit_seconds = search_seconds + fit_seconds;
    let leaks = model.on(data)?.leaks();
    Ok(Build {
        model,
        algorithm,
        estimate,
        of_every_group,
        leaks,
        fit_seconds,
        depths,
        sizes,
        saturated,
        remarks,
    })
}

struct Job<'a> {
    data: &'a Dataset,
    options: &'a BuildOptions,
    alarms: Alarms,
    progress: &'a dyn Progress,
}

impl Job<'_> {
    fn train(&self, learner: Learner, rows: &[u32], progress: &dyn Progress) -> Result<Trained> {
        self.alarms.train(learner, self.data, rows, progress)
    }

    fn cross_validate(
        &self,
        learner: Learner,
        folds: &[Fold],
        method: &str,
    ) -> Result<Option<Estimate>> {
        let model_of =
            |rows: &[u32], progress: &dyn Progress| Ok(self.train(learner, rows, progress)?.model);
        cross_validate(self.data, folds, method.to_owned(), self.progress, model_of)
    }

    /// The figure that learning tries to raise.
    fn merit(&self, estimate: &Estimate) -> f64 {
        if let Some((point, alarms)) = self.alarms.point.zip(estimate.evaluation.alarms.as_ref()) {
            return match point.aim {
                Aim::Recall(_) => -alarms.false_alarm_rate.unwrap_or(0.0),
                Aim::FalseAlarms(_) => alarms.recall.unwrap_or(0.0),
            };
        }
        match (&estimate.evaluation.detail, self.options.learn.class_weight) {
            (Detail::Classes { balanced_accuracy, .. }, ClassWeight::Balanced) => {
                *balanced_accuracy
            }
            (Detail::Classes { .. }, ClassWeight::Equal) | (Detail::Values { .. }, _) => {
                estimate.evaluation.score
            }
        }
    }
}
