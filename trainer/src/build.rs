//! The main job: learn, compile, and estimate the score on rows that had no part in either.

use std::borrow::Cow;
use std::path::PathBuf;
use std::time::Instant;

use rayon::prelude::*;

use crate::compile::{Precision, compile};
use crate::compiled::{Compiled, Form};
use crate::dataset::{DataOptions, Dataset, Fold, Purpose};
use crate::ensemble::Ensemble;
use crate::error::{Result, bad_data, bad_usage};
use crate::evaluate::{Evaluation, Outcomes};
use crate::learn::{self, Algorithm, DepthScore, LearnOptions, SizeScore};
use crate::progress::Progress;
use crate::search::{Ruler, Search};
use crate::table::ReadOptions;
use crate::text::counted;

/// From this many rows, one hold-out is estimate enough.
const LARGE: usize = 100_000;
/// The same for a search, which takes far longer than one fit.
const LARGE_FOR_SEARCH: usize = 1_000;
/// The size that a search goes up to when it has no budget.
const OPEN_BUDGET: usize = 16 << 10;

/// Where the rows to score on come from.
#[derive(Clone, Debug, Default)]
pub enum Validation {
    /// Five folds, or one hold-out on a large table. The model is trained on all rows.
    #[default]
    Auto,
    /// This many folds, or with 0 no estimate. The model is trained on all rows.
    Folds(usize),
    /// This share of the rows, which the model is not trained on.
    TestSize(f64),
    /// Other files, read with these options.
    Test(Vec<PathBuf>, ReadOptions),
}

/// What to build.
#[derive(Clone, Debug, Default)]
pub struct BuildOptions {
    /// What to learn.
    pub learn: LearnOptions,
    /// How to estimate the score.
    pub validation: Validation,
    /// The most bytes that the model may take, in the given `form`.
    pub budget: Option<usize>,
    /// The most steps that one prediction may take.
    pub max_steps: Option<usize>,
    /// The form that the budget is for.
    pub form: Form,
    /// Whether to keep probabilities. By default they are kept unless a budget has no room.
    pub probabilities: Option<bool>,
}

/// A score from rows that took no part in training or in any choice.
#[derive(Clone, Debug)]
pub struct Estimate {
    /// The figures, over all tested rows.
    pub evaluation: Evaluation,
    /// The standard deviation of the folds' scores, if there were several.
    pub spread: Option<f64>,
    /// How the rows were held out.
    pub method: String,
}

/// A model, and what was learned about it on the way.
#[derive(Clone, Debug)]
pub struct Build {
    /// The model.
    pub model: Compiled,
    /// What learned it.
    pub algorithm: Algorithm,
    /// Its score, if one was asked for and there are rows enough.
    pub estimate: Option<Estimate>,
    /// The time it took to learn, without reading, compiling and scoring.
    pub fit_seconds: f64,
    /// With `--max-depth auto`, the score at each depth.
    pub depths: Vec<DepthScore>,
    /// With cost-complexity pruning, the score at each size.
    pub sizes: Vec<SizeScore>,
    /// Whether a larger budget would not have helped.
    pub saturated: bool,
    /// What else the user should know, a line each.
    pub remarks: Vec<String>,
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
    pub(crate) fn searches(&self) -> bool {
        self.budget.is_some()
            || self.max_steps.is_some()
            || self.learn.algorithm == Some(Algorithm::Oblique)
    }

    pub(crate) fn ruler(&self) -> Ruler {
        Ruler {
            bytes: self.budget.unwrap_or(OPEN_BUDGET).min(u32::MAX as usize),
            steps: self.max_steps.unwrap_or(usize::MAX),
            form: if self.budget.is_some() { self.form } else { Form::Source },
            probabilities: self.probabilities == Some(true),
        }
    }

    /// The dataset as this algorithm needs it.
    pub(crate) fn prepare<'a>(&self, data: &'a Dataset) -> Result<Cow<'a, Dataset>> {
        self.learn.check(data, self.budget.is_some() || self.max_steps.is_some())?;
        inputs_for(self.learn.algorithm, data)
    }

    /// Compiles what a search found, with probabilities if they are wanted and fit.
    pub(crate) fn compile_found(&self, ensemble: &Ensemble, ruler: Ruler) -> Result<Compiled> {
        let bytes = if self.budget.is_some() { ruler.bytes } else { usize::MAX };
        let probabilities = self
            .probabilities
            .unwrap_or_else(|| Ruler { probabilities: true, bytes, ..ruler }.fits(ensemble));
        Compiled::from_bytes(compile(ensemble, Precision::Compact, probabilities)?)
    }

    /// Learns and compiles one model on some rows.
    pub(crate) fn train(
        &self,
        data: &Dataset,
        rows: &[u32],
        progress: &dyn Progress,
    ) -> Result<Build> {
        let start = Instant::now();
        let (mut algorithm, mut saturated) =
            (self.learn.algorithm.unwrap_or(Algorithm::Cart), false);
        let (mut depths, mut sizes) = (Vec::new(), Vec::new());
        let ensemble = match algorithm {
            _ if self.searches() => {
                let search = Search::run(data, rows, &self.learn, self.ruler(), progress)?;
                let found = search.best_within(&[self.ruler().bytes], progress).remove(0);
                (algorithm, saturated) =
                    (found.algorithm, found.saturated && self.budget.is_some());
                found.ensemble
            }
            Algorithm::Forest => {
                progress.stage("growing trees", learn::forest::tree_count(&self.learn) as u64);
                Ensemble::averaged(
                    &data.schema,
                    learn::forest::fit(data, rows, &self.learn, progress),
                )
            }
            Algorithm::Boost if data.classes() != 1 => {
                let rounds = learn::boost::round_limit(data, &self.learn);
                crate::limits::TREES
                    .check(rounds * if data.classes() > 2 { data.classes() } else { 1 })?;
                crate::limits::SCORES.check(rows.len() * data.classes())?;
                progress.stage("boosting", rounds as u64);
                learn::boost::fit(data, rows, &self.learn, progress)
            }
            _ => {
                progress.stage("growing the tree", 1);
                let single = learn::single::fit(data, rows, &self.learn);
                (depths, sizes) = (single.depths, single.sizes);
                single.ensemble
            }
        };
        let fit_seconds = start.elapsed().as_secs_f64();
        let model = match self.searches() {
            true => self.compile_found(&ensemble, self.ruler())?,
            false => Compiled::from_bytes(compile(
                &ensemble,
                Precision::Usual,
                self.probabilities != Some(false),
            )?)?,
        };
        Ok(Build {
            model,
            algorithm,
            estimate: None,
            fit_seconds,
            depths,
            sizes,
            saturated,
            remarks: Vec::new(),
        })
    }

    /// The rows of the test files, if there are any, and how to speak of them.
    pub(crate) fn read_test(&self, data: &Dataset) -> Result<Option<(Dataset, String)>> {
        let Validation::Test(paths, read) = &self.validation else { return Ok(None) };
        let test = Dataset::read_for(
            &data.schema,
            paths,
            &DataOptions { read: read.clone(), ..DataOptions::default() },
            Purpose::Score,
        )?;
        let method = format!("{} of test data", counted(test.rows(), test.row_noun()));
        Ok(Some((test, method)))
    }

    /// The folds for an estimate, and how they were made.
    pub(crate) fn folds(&self, data: &Dataset) -> Result<(Vec<Fold>, String)> {
        let (rows, seed, by) = (data.all_rows(), self.learn.seed, data.dependence.describe());
        let held_out = |share| {
            let fold = data.hold_out(&rows, share, seed);
            let tested = counted(fold.as_ref().map_or(0, |fold| fold.test.len()), data.row_noun());
            (fold.into_iter().collect(), format!("{tested} held out{by}"))
        };
        let folded = |count| {
            let folds = data.folds(&rows, count, seed);
            let method = format!("{}-fold cross-validation{by}", folds.len());
            (folds, method)
        };
        Ok(match self.validation {
            Validation::Folds(0) | Validation::Test(..) => (Vec::new(), String::new()),
            Validation::Folds(1) => {
                return Err(bad_usage!("--folds takes 2 or more, or 0 for no estimate"));
            }
            Validation::Folds(count) => folded(count),
            Validation::TestSize(share) if share > 0.0 && share < 1.0 => held_out(share),
            Validation::TestSize(_) => {
                return Err(bad_usage!("--test-size is a share between 0 and 1, such as 0.3"));
            }
            Validation::Auto
                if rows.len() >= if self.searches() { LARGE_FOR_SEARCH } else { LARGE } =>
            {
                held_out(0.2)
            }
            Validation::Auto => folded(5),
        })
    }

    /// Trains a model for each fold, and scores it on the rest.
    pub(crate) fn cross_validate(
        &self,
        data: &Dataset,
        folds: &[Fold],
        method: String,
        progress: &dyn Progress,
    ) -> Result<Option<Estimate>> {
        let test = |fold: &Fold| {
            let model =
                self.train(data, &fold.train, if folds.len() == 1 { progress } else { &() })?.model;
            progress.advance(1);
            Ok(model.on(data)?.outcomes(&fold.test))
        };
        progress.stage("validating", folds.len() as u64);
        let outcomes: Vec<Outcomes> =
            folds.par_iter().with_max_len(1).map(test).collect::<Result<_>>()?;
        let scores: Vec<f64> = outcomes
            .iter()
            .map(|outcomes| Evaluation::of(outcomes.clone(), &data.schema).score)
            .collect();
        let mean = scores.iter().sum::<f64>() / scores.len() as f64;
        let squares: f64 = scores.iter().map(|score| (score - mean) * (score - mean)).sum();
        let spread = (scores.len() > 1).then(|| (squares / (scores.len() - 1) as f64).sqrt());
        Ok((!folds.is_empty()).then(|| Estimate {
            evaluation: Evaluation::of(outcomes.concat(), &data.schema),
            spread,
            method,
        }))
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
    let data = &*options.prepare(data)?;
    let (folds, method) = options.folds(data)?;
    let tested = |mut build: Build, test: &Dataset, rows: &[u32], method| {
        let evaluation = Evaluation::of(build.model.on(test)?.outcomes(rows), &test.schema);
        build.estimate = Some(Estimate { evaluation, spread: None, method });
        Ok(build)
    };
    if let Some((test, method)) = options.read_test(data)? {
        let build = Build {
            remarks: test.remarks().to_vec(),
            ..options.train(data, &data.all_rows(), progress)?
        };
        return tested(build, &test, &test.all_rows(), method);
    }
    match (&options.validation, &folds[..]) {
        (Validation::TestSize(_), [fold]) => {
            tested(options.train(data, &fold.train, progress)?, data, &fold.test, method)
        }
        (Validation::TestSize(_), _) => Err(bad_data!(
            "there are too few rows or groups to hold any out; leave out --test-size"
        )),
        _ => {
            let build = options.train(data, &data.all_rows(), progress)?;
            Ok(Build { estimate: options.cross_validate(data, &folds, method, progress)?, ..build })
        }
    }
}
