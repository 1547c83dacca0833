//! Runs a model on rows that already are what firmware would pass, with no table in between.

use infer::{CLASSES_PER_PASS, InputType, Prediction, Score};
use rayon::prelude::*;

use super::novelty;
use crate::compile::Compiled;
use crate::dataset::Dataset;
use crate::model::key::key_of;
use crate::support::error::Result;
use crate::support::interrupt;
use crate::support::remark::Remark;

/// Rows that one thread answers at a time.
const BATCH: usize = 256;
/// About so many rows are compared with the training ranges.
const CHECKED_ROWS: usize = 1000;

/// A model together with rows of floats.
pub struct MatrixRunner<'a> {
    compiled: &'a Compiled,
    values: &'a [f32],
}

impl Compiled {
    /// Whether a row of a table's numbers is just what firmware passes: `f32` values with no categories, no
    /// scale and no window.
    pub fn takes_matrix(&self) -> bool {
        let schema = self.schema();
        schema.input == InputType::F32
            && schema.window.is_none()
            && schema.scales.is_empty()
            && schema.columns.iter().all(|column| column.labels.is_empty())
    }

    /// Readies the model to answer for some rows, which lie end to end. `None` unless it
    /// [takes a matrix](Self::takes_matrix), and the rows are whole.
    pub fn on_matrix<'a>(&'a self, values: &'a [f32]) -> Option<MatrixRunner<'a>> {
        let fits = self.takes_matrix() && values.len().is_multiple_of(self.schema().inputs());
        fits.then_some(MatrixRunner { compiled: self, values })
    }
}

impl MatrixRunner<'_> {
    /// `answer` fills in `width` results for each row.
    fn for_each_row<T: Clone + Send>(
        &self,
        blank: T,
        width: usize,
        answer: impl Fn(&[f32], &mut [T]) -> Result<(), infer::Error> + Sync,
    ) -> Result<Vec<T>> {
        let inputs = self.compiled.schema().inputs();
        let mut results = vec![blank; self.values.len() / inputs * width];
        let batches =
            self.values.par_chunks(BATCH * inputs).zip(results.par_chunks_mut(BATCH * width));
        batches.try_for_each(|(rows, results)| {
            interrupt::check();
            rows.chunks(inputs)
                .zip(results.chunks_mut(width))
                .try_for_each(|(row, out)| answer(row, out))
        })?;
        Ok(results)
    }

    /// The answer for every row.
    pub fn predict(&self) -> Result<Vec<Prediction>> {
        let model = self.compiled.model();
        let Some((threshold, scores)) = model.threshold().and_then(|it| Some((it, self.scores()?)))
        else {
            return self.for_each_row(Prediction::Class(0), 1, |row, out| {
                out[0] = model.predict(row)?;
                Ok(())
            });
        };
        let rows = self.values.par_chunks(self.compiled.schema().inputs()).zip(scores);
        let answer = |(row, score): (&[f32], Score)| match score.value > threshold {
            true => model.classes(),
            false => model.tables().winner::<_, CLASSES_PER_PASS, false>(row).0,
        };
        Ok(rows.with_min_len(BATCH).map(answer).map(Prediction::Class).collect())
    }

    /// Each class's probability, row after row.
    pub fn probabilities(&self) -> Result<Vec<f32>> {
        let model = self.compiled.model();
        self.for_each_row(0.0, self.compiled.schema().scores(), |row, out| {
            model.probabilities(row, out)
        })
    }

    /// How far each row is from the training rows, if the model can tell.
    pub fn scores(&self) -> Option<Vec<Score>> {
        let file = self.compiled.model().file();
        let inputs = self.compiled.schema().inputs();
        let batches = self.values.par_chunks(BATCH * inputs);
        let of_batch = |rows| novelty::scores(&file, rows, inputs);
        (!file.distances.is_empty()).then(|| batches.flat_map_iter(of_batch).collect())
    }

    /// Says so if some inputs lie far outside their training ranges.
    pub fn remark(&self) -> Option<Remark> {
        let schema = self.compiled.schema();
        let rows = self.values.chunks(schema.inputs());
        let step = rows.len().div_ceil(CHECKED_ROWS).max(1);
        let keys = rows.step_by(step).map(|row| row.iter().copied().map(key_of).collect());
        let mut sample = Dataset::of_rows(schema, &Vec::from_iter(keys));
        sample.replace_markers();
        sample.remark_on_ranges()
    }
}
