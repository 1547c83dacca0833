//! Each input's training range, and the inputs that lie far outside it.

use rayon::prelude::*;

use super::Dataset;
use crate::model::key::{MISSING, nearest_key};
use crate::support::remark::{Outlier, Remark};
use crate::support::simd;

impl Dataset {
    /// A column's finite values, before any windows are cut.
    fn values(&self, input: usize) -> impl Iterator<Item = f32> {
        let keys = self.columns[input].iter().filter(|&&key| key != MISSING);
        keys.map(|&key| self.schema.value_of_sample(key) as f32).filter(|value| value.is_finite())
    }

    /// A column's least and greatest value, if it holds numbers.
    fn range(&self, input: usize) -> Option<[f32; 2]> {
        let keys = self.schema.columns[input].labels.is_empty().then(|| &self.columns[input])?;
        let [lowest, highest] = [f64::MIN, f64::MAX].map(|it| nearest_key(it, self.schema.input));
        let ends = simd::ends(keys.iter().copied(), lowest..=highest)?;
        Some(ends.map(|key| self.schema.value_of_sample(key) as f32))
    }

    /// The least and the greatest value of each column of numbers.
    pub(super) fn measure_ranges(&self) -> Vec<Option<[f32; 2]>> {
        (0..self.columns.len()).into_par_iter().map(|input| self.range(input)).collect()
    }

    /// Names the inputs that, in one row in a hundred or more, lie further outside the training range
    /// than that range is wide. Another unit or another full scale does that.
    pub(crate) fn remark_on_ranges(&self) -> Option<Remark> {
        let outlier = |(input, trained): (usize, &Option<[f32; 2]>)| {
            let [least, most] = (*trained)?;
            let width = if most > least { most - least } else { most.abs().max(1.0) };
            let far = self
                .values(input)
                .filter(|value| !(least - width..=most + width).contains(value))
                .count();
            if far * 100 < self.rows() {
                return None;
            }
            let column = self.schema.columns[input].name.clone();
            Some(Outlier { column, found: self.range(input)?, trained: [least, most] })
        };
        let inputs: Vec<_> = self.schema.ranges.iter().enumerate().filter_map(outlier).collect();
        (!inputs.is_empty()).then_some(Remark::FarOutsideTraining { inputs })
    }
}
