//! Chooses a window's length, its hop and its vote, by what each longer delay buys.

use std::sync::Arc;

use serde::Serialize;

use super::build::BuildOptions;
use super::learner::Learner;
use crate::dataset::{Choice, Dataset};
use crate::evaluate::score;
use crate::learn::Algorithm;
use crate::model::Task;
use crate::search::{Goal, SearchSettings, Selection, check_room_for_a_split};
use crate::support::error::{Result, error};
use crate::support::progress::Progress;

/// What a doubling of the delay must add to the accuracy, or to R squared.
const WORTH_A_DOUBLING: f64 = 0.015;
const VOTES: [u8; 3] = [1, 3, 5];
/// Doublings of the length that are tried past the best.
const PATIENCE: usize = 2;
/// A longer window must still cover this share of the samples that the shortest does, and leave each class
/// this many windows. Otherwise its score would be of other data.
const LEAST_COVER: f64 = 0.7;
const LEAST_WINDOWS: usize = 6;

/// How well quick models did with one window and vote.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct WindowScore {
    /// Samples in a window.
    pub length: usize,
    /// Samples from one window to the next.
    pub hop: usize,
    /// How many of the latest windows vote.
    pub vote: u8,
    /// The samples that one answer rests on.
    pub delay: usize,
    /// Accuracy or R squared, on held-out groups.
    pub score: f64,
    /// Whether this is the choice.
    pub chosen: bool,
}

impl WindowScore {
    fn merit(&self) -> f64 {
        self.score - WORTH_A_DOUBLING * libm::log2(self.delay as f64)
    }
}

/// How many samples lie in some window.
fn covered(data: &Dataset) -> usize {
    let mut end = 0;
    let new = data.spans().iter().map(|span| {
        let start = span.first.max(end);
        end = span.last + 1;
        end - start
    });
    new.sum()
}

/// Cuts the log of `shortest` into the windows that are best for their delay, and gives them with the score
/// of each that was tried, by ascending delay. A hop or a vote that the user gave is kept.
///
/// `shortest` is read with [`is_automatic`](crate::WindowOptions::is_automatic). The windows that
/// [`build`](crate::build()) will score take no part, where `options` hold some out.
pub fn choose_window(
    shortest: &Dataset,
    options: &BuildOptions,
    progress: &dyn Progress,
) -> Result<(Dataset, Vec<WindowScore>)> {
    let (Some(source), Some(window)) = (&shortest.source, &shortest.schema.window) else {
        return Err(error!(
            Usage,
            "these rows were not read as windows to learn from; pass "[Window]
        ));
    };
    if shortest.schema.detects_anomalies() {
        return Err(error!(Usage,
            [Window = "auto"] " chooses by the labels, which " [Task = "anomaly"] " does not learn from; give a length that "
            "holds several cycles of the machine, such as " [Window = "128"]
        ));
    }
    if window.trigger.is_some() {
        return Ok((shortest.clone(), Vec::new()));
    }
    let log = &source.log;
    options.prepare(shortest)?;
    check_room_for_a_split(shortest, options.constraints())?;
    let learner = Learner::new(&options.learn, options.constraints(), None, shortest);
    let mut settings: SearchSettings = learner.trial_settings();
    if let Learner::Tree(_) = learner {
        // One tree's score is too noisy to tell windows apart.
        settings.algorithm = Some(Algorithm::Forest);
    }
    let reserved = options.validation.reserved(shortest, options.learn.seed)?;
    let votes = match (log.given.vote, shortest.task()) {
        (Some(vote), _) => vec![vote],
        (None, Task::Classify) => VOTES.to_vec(),
        (None, Task::Regress) => vec![1],
    };

    let mut scores: Vec<WindowScore> = Vec::new();
    let mut best: Option<(WindowScore, Dataset)> = None;
    let lengths = std::iter::successors(Some(window.length), |length| Some(2 * length));
    for length in lengths.take_while(|&length| length <= log.given.longest()) {
        progress.stage(&format!("trying windows of {length} samples"), 1);
        let mut data = if length == window.length {
            shortest.clone()
        } else {
            let Ok(data) = log.windows(length, log.given.hop.unwrap_or(length / 2)) else { break };
            data
        };
        // Events that fall between two hops would never be answered.
        for hop in [length / 4, length / 8].into_iter().filter(|_| log.given.hop.is_none()) {
            if data.spans().iter().any(|span| span.extra) {
                data = log.windows(length, hop)?;
            }
        }
        let split = reserved.as_ref().map(|fold| data.split_like(shortest, fold));
        let rows = split.as_ref().map_or_else(|| data.all_rows(), |split| split.train.clone());
        let is_comparable = covered(&data) as f64 >= LEAST_COVER * covered(shortest) as f64
            && data.class_rows(&rows).iter().all(|&windows| windows >= LEAST_WINDOWS)
            && split.as_ref().is_none_or(|split| !split.test.is_empty())
            && check_room_for_a_split(&data, options.constraints()).is_ok();
        if best.is_some() && !is_comparable {
            break;
        }
        let hop = data.schema.window.as_ref().map_or(1, |window| window.hop);
        let selection =
            Selection { data: &data, rows: &rows, settings: &settings, goal: Goal::Thrift };
        let of_vote = |(&vote, models): (&u8, Vec<Vec<_>>)| {
            let scored = models.iter().filter(|outcomes| !outcomes.is_empty());
            let score = scored.map(|outcomes| score(outcomes, data.task())).reduce(f64::max)?;
            let delay = length + usize::from(vote - 1) * hop;
            Some(WindowScore { length, hop, vote, delay, score, chosen: false })
        };
        let tried =
            Vec::from_iter(votes.iter().zip(selection.outcomes(&votes)).filter_map(of_vote));
        let Some(&own) = tried.iter().max_by(|a, b| a.merit().total_cmp(&b.merit())) else { break };
        scores.extend(tried);
        match &best {
            Some((best, _)) if best.merit() >= own.merit() && length >= best.length << PATIENCE => {
                break;
            }
            Some((best, _)) if best.merit() >= own.merit() => {}
            Some(_) | None => {
                data.schema.window.iter_mut().for_each(|window| window.vote = own.vote);
                let choice = split.map_or(Choice::All, |split| Choice::AllBut(Arc::new(split)));
                data.source.iter_mut().for_each(|source| source.choice = Some(choice.clone()));
                best = Some((own, data));
            }
        }
    }
    let (chosen, data) = best.ok_or_else(|| {
        error!(Data, "there are too few windows to compare their lengths; give " [Window] " a count of samples")
    })?;
    scores
        .iter_mut()
        .for_each(|it| it.chosen = (it.length, it.vote) == (chosen.length, chosen.vote));
    scores.sort_by_key(|it| (it.delay, it.vote));
    Ok((data, scores))
}
