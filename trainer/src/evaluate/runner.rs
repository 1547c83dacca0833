//! Runs a compiled model on a data set. Every answer comes from `infer` reading the model's bytes.

use std::sync::OnceLock;

use infer::tools::distance;
use infer::tools::{File, Tables};
use infer::window::Votes;
use infer::{CLASSES_PER_PASS, InputType, Prediction, Score, Step};
use rayon::prelude::*;

use super::novelty;
use crate::compile::Compiled;
use crate::dataset::Dataset;
use crate::model::Task;
use crate::model::key::{MISSING, float_of};
use crate::support::error::{Result, error};
use crate::support::interrupt;

impl Compiled {
    /// Readies the model to answer for rows that were read with its schema.
    pub fn on<'a>(&'a self, data: &'a Dataset) -> Result<Runner<'a>> {
        let own = self.schema();
        let other = data.schema();
        let columns = match (&own.window, &other.window) {
            (None, None) => Some((0..own.inputs()).collect()),
            (Some(own), Some(other)) => own
                .features
                .iter()
                .map(|wanted| other.features.iter().position(|feature| feature == wanted))
                .collect(),
            _ => None,
        };
        let has_same_inputs = own.input == other.input
            && own.columns == other.columns
            && own.missing.markers == other.missing.markers;
        let columns = columns.filter(|_| has_same_inputs);
        let columns = columns.ok_or_else(|| {
            error!(Data, "these rows were read for another model; read them with Dataset::read_for")
        })?;
        let model = self.model();
        Ok(Runner {
            compiled: self,
            trees: *model.tables(),
            file: model.file(),
            data,
            columns,
            scores: OnceLock::new(),
        })
    }
}

/// A model together with rows to run it on.
pub struct Runner<'a> {
    pub(crate) compiled: &'a Compiled,
    pub(super) trees: Tables<'a>,
    pub(super) file: File<'a>,
    pub(crate) data: &'a Dataset,
    /// For each of the trees' inputs, its column in the data.
    pub(super) columns: Vec<usize>,
    /// Every row's score, if they have been worked out.
    pub(super) scores: OnceLock<Option<Vec<Score>>>,
}

/// Evaluates `$body` with `$values` as the row that firmware would pass.
macro_rules! with_row {
    ($runner:expr, $row:expr, |$values:ident| $body:expr) => {
        with_keys!($runner, $runner.keys($row), |$values| $body)
    };
}

/// The same for any keys, each with its column. Every integer type reads alike, so `i32` stands for them all.
macro_rules! with_keys {
    ($runner:expr, $keys:expr, |$values:ident| $body:expr) => {{
        let keys = $keys;
        if $runner.trees.input() == InputType::F32 {
            let $values: Vec<f32> = keys
                .map(|(column, key)| match key {
                    MISSING => f32::NAN,
                    code if $runner.data.is_categorical(column) => code as f32,
                    key => float_of(key),
                })
                .collect();
            $body
        } else {
            let marker = $runner.compiled.schema().key_markers().first().copied();
            let $values: Vec<i32> = keys
                .map(|(column, key)| match (key, marker) {
                    (MISSING, Some(marker)) if !$runner.data.is_categorical(column) => marker,
                    _ => key,
                })
                .collect();
            $body
        }
    }};
}

impl Runner<'_> {
    /// For each of the trees' inputs, its column in the data.
    pub(crate) fn columns(&self) -> &[usize] {
        &self.columns
    }

    /// A row's key for each of the trees' inputs, after its column.
    fn keys(&self, row: usize) -> impl Iterator<Item = (usize, i32)> {
        self.columns.iter().map(move |&column| (column, self.data.columns[column][row]))
    }

    /// How far a row is from the training rows, if the model can tell.
    pub fn score(&self, row: usize) -> Option<Score> {
        if let Some(scores) = self.scores.get() {
            return Some(scores.as_ref()?[row]);
        }
        let has_scores = !self.file.distances.is_empty();
        has_scores.then(|| with_row!(self, row, |values| novelty::score(&self.file, &values)))
    }

    /// The same for many rows, in far less time.
    pub(crate) fn scores_of(&self, rows: &[u32]) -> Option<Vec<Score>> {
        let of_batch = |rows: &[u32]| {
            let keys = rows.iter().flat_map(|&row| self.keys(row as usize));
            with_keys!(self, keys, |values| novelty::scores(
                &self.file,
                &values,
                self.columns.len()
            ))
        };
        let has_scores = !self.file.distances.is_empty();
        has_scores.then(|| rows.par_chunks(256).flat_map_iter(of_batch).collect())
    }

    /// How far a class is ahead of the others for a row. It wins if that is above 0.
    pub(crate) fn margin(&self, row: usize, class: usize) -> f64 {
        self.compiled.program.margin_unit().margin(&self.outputs(row), class)
    }

    /// The integer that a device gives beside a row's answer: its score, its confidence or its value in
    /// fixed point. It is 0 if the model has none of them.
    pub(crate) fn detail(&self, row: usize) -> u32 {
        if let Some(score) = self.score(row) {
            return score.value;
        }
        let trees = &self.trees;
        with_row!(self, row, |values| match self.compiled.schema().task() {
            Task::Classify if !trees.has_probabilities() => 0,
            Task::Classify => {
                trees.class_with_confidence::<_, CLASSES_PER_PASS, false>(&values, |it| it).1.into()
            }
            Task::Regress => {
                let (_, score) = trees.winner::<_, 1, false>(&values);
                trees.fixed_of::<false>(score, self.compiled.program.fraction_bits()) as u32
            }
        })
    }

    /// One row's own answer, before any vote.
    pub(crate) fn predict_row(&self, row: usize) -> Prediction {
        interrupt::check();
        if self.score(row).is_some_and(|it| it.value > distance::threshold(self.file.distances)) {
            return Prediction::Class(self.compiled.schema().scores());
        }
        let (class, score) =
            with_row!(self, row, |values| self.trees.winner::<_, CLASSES_PER_PASS, false>(&values));
        match self.compiled.schema().task() {
            Task::Regress => Prediction::Value(self.trees.value_of::<false>(score)),
            Task::Classify => Prediction::Class(class),
        }
    }

    /// The answer for every row. Windows vote as they do in a stream.
    pub fn predict(&self) -> Vec<Prediction> {
        self.predict_rows(&self.data.all_rows())
    }

    /// Like [`predict`](Self::predict), for one part of a [`Feed`](crate::Feed). `votes` carries the
    /// latest predictions from part to part.
    pub fn predict_next(&self, votes: &mut Votes) -> Vec<Prediction> {
        self.vote(&self.data.all_rows(), votes)
    }

    pub(crate) fn predict_rows(&self, rows: &[u32]) -> Vec<Prediction> {
        self.vote(rows, &mut Votes::new())
    }

    fn vote(&self, rows: &[u32], votes: &mut Votes) -> Vec<Prediction> {
        if rows.len() >= self.data.rows() / 8 {
            // All scores together take less time than these one by one.
            self.all_scores();
        }
        let mut answers: Vec<Prediction> =
            rows.par_iter().with_min_len(256).map(|&row| self.predict_row(row as usize)).collect();
        let voters = self.compiled.schema().window.as_ref().map_or(1, |window| window.vote);
        if voters == 1 {
            return answers;
        }
        let spans = self.data.spans();
        let mut add = |row: usize, answer: Prediction| match answer {
            Prediction::Class(class) if !spans[row].extra => {
                if spans[row].fresh {
                    *votes = Votes::new();
                }
                Prediction::Class(votes.add(class, voters))
            }
            Prediction::Class(_) | Prediction::Value(_) => answer,
        };
        let mut next = 0;
        for (answer, row) in answers.iter_mut().zip(rows.iter().map(|&row| row as usize)) {
            // The windows just before have a vote on the device, though they are not asked for here.
            let skipped = (next..row).rev().filter(|&row| !spans[row].extra);
            let skipped: Vec<usize> = skipped.take(voters.into()).collect();
            for row in skipped.into_iter().rev() {
                add(row, self.predict_row(row));
            }
            *answer = add(row, *answer);
            next = row + 1;
        }
        answers
    }

    /// Each class's probability for a row, if the model has them.
    pub fn probabilities(&self, row: usize) -> Option<Vec<f32>> {
        self.trees.has_probabilities().then(|| self.outputs(row))
    }

    /// The same for every row, one after another.
    pub fn all_probabilities(&self) -> Option<Vec<f32>> {
        let rows = (0..self.data.rows()).into_par_iter().with_min_len(256);
        let of_row = |row| {
            interrupt::check();
            self.outputs(row)
        };
        self.trees.has_probabilities().then(|| rows.flat_map_iter(of_row).collect())
    }

    /// The [`score`](Self::score) of every row. They are kept, so that no later call works one out again.
    pub fn all_scores(&self) -> Option<&[Score]> {
        if self.scores.get().is_none() {
            // Another thread may have set the same scores meanwhile.
            let _ = self.scores.set(self.scores_of(&self.data.all_rows()));
        }
        self.scores.get()?.as_deref()
    }

    /// A row's value, or what its scores give as probabilities.
    pub(crate) fn outputs(&self, row: usize) -> Vec<f32> {
        let mut out = vec![0.0; self.compiled.schema().scores()];
        with_row!(self, row, |values| match self.compiled.schema().task() {
            Task::Classify => self.trees.probabilities::<_, false>(&values, &mut out),
            Task::Regress => {
                let (_, score) = self.trees.winner::<_, 1, false>(&values);
                out[0] = self.trees.value_of::<false>(score);
            }
        });
        out
    }

    /// A row as the sloped leaves read it. Empty if there are none.
    pub(crate) fn terms(&self, row: usize) -> Vec<i32> {
        let Some(header) = self.trees.slope_header() else { return Vec::new() };
        let mut terms = vec![0; header.terms.into()];
        with_row!(self, row, |values| self
            .trees
            .read_terms::<_, false>(&header, &values, &mut terms));
        terms
    }

    /// The sloped stumps that are on for a row, by their numbers over all the leaves.
    pub(crate) fn stumps_on(&self, row: usize) -> Vec<usize> {
        let nodes = self.trees.nodes();
        let stump =
            |step: Step| Some(step.node.checked_sub(nodes).filter(|_| step.right)? as usize);
        with_row!(self, row, |values| self.trees.path(&values).filter_map(stump).collect())
    }

    /// For each tree, the nodes that a row passes, from the root to its leaf.
    pub(crate) fn paths(&self, row: usize) -> Vec<Vec<usize>> {
        let trees = &self.compiled.program.trees;
        let mut paths = vec![vec![0]; trees.len()];
        let follow = |step: Step| {
            let path = &mut paths[step.tree as usize];
            path.extend(
                trees[step.tree as usize]
                    .children(path[path.len() - 1])
                    .map(|children| children[usize::from(step.right)]),
            );
        };
        with_row!(self, row, |values| self.trees.path(&values).for_each(follow));
        paths
    }

    /// Whether a row lacks one of the trees' inputs.
    pub(crate) fn is_missing(&self, input: usize, row: usize) -> bool {
        let column = self.columns[input];
        let key = self.data.columns[column][row];
        key == MISSING
            || !self.data.is_categorical(column) && self.data.schema.key_markers().contains(&key)
    }
}
