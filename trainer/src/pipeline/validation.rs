//! Estimates a model's score on rows that took no part in training or in any choice.

use std::path::PathBuf;

use rayon::prelude::*;

use crate::compile::Compiled;
use crate::dataset::{Choice, DataOptions, Dataset, Fold, Purpose};
use crate::evaluate::{Evaluation, Outcome, score};
use crate::model::Schema;
use crate::support::error::{Result, error};
use crate::support::folders::Listing;
use crate::support::message::message;
use crate::support::progress::Progress;
use crate::support::remark::Remark;
use crate::support::text::counted;
use crate::table::ReadOptions;

/// The folds, and the share of a hold-out, unless the user gives others.
pub(super) const FOLDS: usize = 5;
pub(super) const HOLD_OUT: f64 = 0.2;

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

/// A score from rows that took no part in training or in any choice.
#[derive(Clone, Debug)]
pub struct Estimate {
    /// The figures, over all tested rows.
    pub evaluation: Evaluation,
    /// The standard deviation of the folds' scores, if there were several.
    pub spread: Option<f64>,
    /// How the rows were held out, in words.
    pub method: String,
}

/// Whether a table is so large that one hold-out is estimate enough. A search takes far longer
/// than one fit, so for it that starts sooner.
pub(super) fn is_large(data: &Dataset, searches: bool) -> bool {
    let has_few_events = data.occurrences.as_ref().is_some_and(|it| it.runs.len() < 200);
    !has_few_events && data.rows() >= if searches { 1_000 } else { 100_000 }
}

/// The rows that a model is trained on, and those that it is scored on.
pub(super) enum Scheme {
    /// All rows train the model, and a further model is trained for each fold and scored.
    CrossValidation { folds: Vec<Fold>, method: String },
    /// The model itself is scored.
    Test(TestSet),
}

impl Scheme {
    fn of_hold_out(TestSet { train, test, method, .. }: TestSet) -> Self {
        Self::CrossValidation { folds: vec![Fold { train, test }], method }
    }
}

pub(super) struct TestSet {
    pub train: Vec<u32>,
    /// The data set that `test` are rows of, if it is not the training one.
    pub other_data: Option<Box<Dataset>>,
    pub test: Vec<u32>,
    pub method: String,
}

pub(super) fn window_choice(data: &Dataset) -> Option<&Choice> {
    data.source.as_ref()?.choice.as_ref()
}

/// How rows are kept together, and whether the score is a little hopeful.
fn how_split(data: &Dataset) -> String {
    let has_chosen = matches!(window_choice(data), Some(Choice::All));
    let caveat = match has_chosen {
        _ if data.occurrences.is_some() => " (the trigger was learned on the same data)",
        true => " (the window was chosen on the same data)",
        false => "",
    };
    format!("{}{caveat}", data.dependence.describe())
}

impl TestSet {
    /// A share of the training table; `None` if there are too few rows or groups.
    pub fn held_out(data: &Dataset, share: f64, seed: u64) -> Result<Option<Self>> {
        if !(share > 0.0 && share < 1.0) {
            return Err(error!(Usage, [TestSize] " is a share between 0 and 1, such as 0.3"));
        }
        let fold = match window_choice(data) {
            Some(Choice::AllBut(reserved)) => Some(Fold::clone(reserved)),
            Some(Choice::All) | None => data.hold_out(&data.all_rows(), share, seed),
        };
        Ok(fold.map(|Fold { train, test }| {
            let method = format!("{} held out{}", data.count_scored(&test), how_split(data));
            Self { train, other_data: None, test, method }
        }))
    }

    pub fn of_files(data: &Dataset, paths: &[PathBuf], read: &ReadOptions) -> Result<Self> {
        let files = [data.files.clone(), Listing::of(paths)?.files].concat();
        Listing { files, ..Listing::default() }.check_has_no_file_twice().map_err(|error| {
            error.advise(message!([Test] " is for rows that are not trained on"))
        })?;
        let split_at_labels = data.split_at_labels;
        let options = DataOptions { read: read.clone(), split_at_labels, ..DataOptions::default() };
        let is_of_events = data.occurrences.is_some();
        let mut other = Dataset::read_for(&data.schema, paths, &options, Purpose::Score)?;
        let copies = data.copies_in(&other);
        let windows =
            (0..other.rows()).filter(|&row| !is_of_events || other.is_scored(row)).count();
        if copies * 2 > windows {
            return Err(error!(Data,
                (counted(copies, other.row_noun())) " of " [Test] " are trained on too, which would make the "
                "score too high; test on other rows"
            ));
        }
        other.remarks.extend((copies > 0).then_some(Remark::TestRowsTrainedOn { rows: copies }));
        Ok(Self {
            train: data.all_rows(),
            test: other.all_rows(),
            method: format!("{} of test data", other.count_scored(&other.all_rows())),
            other_data: Some(Box::new(other)),
        })
    }

    /// Scores a model that was trained on `data`.
    pub fn evaluate(&self, model: &Compiled, data: &Dataset) -> Result<Evaluation> {
        Ok(model.on(self.other_data.as_deref().unwrap_or(data))?.evaluate_rows(&self.test))
    }
}

/// One hold-out, if it tests every class, and groups enough to show how they differ. Folds would
/// repeat a search five times, so it settles for a larger hold-out, and for fewer groups.
fn telling_hold_out(data: &Dataset, seed: u64, searches: bool) -> Option<TestSet> {
    let (shares, fewest_groups) =
        if searches { (&[HOLD_OUT, 1.0 / 3.0][..], 2) } else { (&[HOLD_OUT][..], 5) };
    shares.iter().find_map(|&share| {
        let split = TestSet::held_out(data, share, seed).ok()??;
        let groups: foldhash::HashSet<u32> = data.clusters(&split.test).into_iter().collect();
        let folds = [Fold { train: Vec::new(), test: split.test.clone() }];
        (groups.len() >= fewest_groups && data.tests_every_class(&folds, &data.all_rows()))
            .then_some(split)
    })
}

impl Validation {
    /// The split whose test rows must take no part in choosing a window, if there is just one.
    pub(super) fn reserved(&self, data: &Dataset, seed: u64) -> Result<Option<Fold>> {
        let test = match self {
            Self::Auto => telling_hold_out(data, seed, true),
            Self::TestSize(share) => TestSet::held_out(data, *share, seed)?,
            Self::Folds(_) | Self::Test(..) => None,
        };
        Ok(test.map(|TestSet { train, test, .. }| Fold { train, test }))
    }

    pub(super) fn scheme(&self, data: &Dataset, seed: u64, searches: bool) -> Result<Scheme> {
        let folded = |count| {
            let folds = data.folds(&data.all_rows(), count, seed);
            let method = format!("{}-fold cross-validation{}", folds.len(), how_split(data));
            Scheme::CrossValidation { folds, method }
        };
        let no_estimate = Scheme::CrossValidation { folds: Vec::new(), method: String::new() };
        Ok(match self {
            Self::Folds(0) => no_estimate,
            Self::Folds(1) => {
                return Err(error!(Usage, [Folds] " takes 2 or more, or 0 for no estimate"));
            }
            Self::Folds(count) => folded(*count),
            Self::Auto if matches!(window_choice(data), Some(Choice::AllBut(_))) => {
                TestSet::held_out(data, HOLD_OUT, seed)?.map_or(no_estimate, Scheme::of_hold_out)
            }
            Self::Auto if is_large(data, searches) => telling_hold_out(data, seed, searches)
                .map_or_else(|| folded(FOLDS), Scheme::of_hold_out),
            Self::Auto => folded(FOLDS),
            Self::TestSize(share) => {
                Scheme::Test(TestSet::held_out(data, *share, seed)?.ok_or_else(|| {
                    error!(
                        Data,
                        "there are too few rows or groups to hold any out; leave out "[TestSize]
                    )
                })?)
            }
            Self::Test(paths, read) => Scheme::Test(TestSet::of_files(data, paths, read)?),
        })
    }
}

/// Trains a model for each fold, and scores it on the rest. `None` if there are no folds.
pub(super) fn cross_validate(
    data: &Dataset,
    folds: &[Fold],
    method: String,
    progress: &dyn Progress,
    train: impl Fn(&[u32], &dyn Progress) -> Result<Compiled> + Sync,
) -> Result<Option<Estimate>> {
    if folds.is_empty() {
        return Ok(None);
    }
    let test = |fold: &Fold| {
        let model = train(&fold.train, if folds.len() == 1 { progress } else { &() })?;
        progress.advance(1);
        Ok((model.on(data)?.outcomes(&fold.test), model.schema().clone()))
    };
    progress.stage("validating", folds.len() as u64);
    let (outcomes, schemas): (Vec<Vec<Outcome>>, Vec<Schema>) =
        folds.par_iter().with_max_len(1).map(test).collect::<Result<_>>()?;
    let scored = outcomes.iter().filter(|outcomes| !outcomes.is_empty());
    let scores: Vec<f64> = scored.map(|outcomes| score(outcomes, data.task())).collect();
    let evaluation = Evaluation::of(outcomes.concat(), data, &schemas[0]);
    // The folds' scores are accuracies, which these two kinds are not scored by.
    let has_spread = evaluation.events.is_none() && !evaluation.is_of_anomalies;
    Ok(Some(Estimate {
        evaluation,
        spread: standard_deviation(&scores).filter(|_| has_spread),
        method,
    }))
}

fn standard_deviation(sample: &[f64]) -> Option<f64> {
    let mean = sample.iter().sum::<f64>() / sample.len() as f64;
    let squares: f64 = sample.iter().map(|value| (value - mean) * (value - mean)).sum();
    (sample.len() > 1).then(|| (squares / (sample.len() - 1) as f64).sqrt())
}
