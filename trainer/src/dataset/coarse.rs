//! Copies of a dataset with less in them, for learners that want it so.

use infer::InputType;

use super::{Dataset, Dependence, MISSING};
use crate::error::{Result, bad_data};
use crate::schema::Schema;
use crate::table::label;
use crate::text::quoted;

/// The most values of a numeric column that ID3 takes as categories.
const FEW: usize = 20;

impl Dataset {
    /// A copy with one numeric input alone.
    pub(crate) fn only_input(&self, input: usize) -> Self {
        let schema = Schema::unnamed(self.schema.key_type(), 1, self.classes());
        let (columns, target) = (vec![self.columns[input].clone()], self.target.clone());
        Self {
            schema,
            columns,
            target,
            dependence: Dependence::None,
            spans: Vec::new(),
            left_out: Vec::new(),
            remarks: Vec::new(),
        }
    }

    /// A copy in which every numeric column has become categories, as ID3 needs.
    pub(crate) fn all_categorical(&self) -> Result<Self> {
        let mut data = self.clone();
        for input in (0..self.columns.len()).filter(|&input| !self.is_categorical(input)) {
            let mut keys: Vec<i32> =
                self.columns[input].iter().copied().filter(|&key| key != MISSING).collect();
            keys.sort_unstable();
            keys.dedup();
            if keys.len() > FEW.min((self.rows() / 2).max(5)) || self.schema.window.is_some() {
                return Err(bad_data!(
                    "id3 makes a branch for each value, but {} is continuous ({} values); use --algorithm c45, which finds thresholds",
                    quoted(&self.schema.input_name(input)),
                    keys.len()
                ));
            }
            data.columns[input]
                .iter_mut()
                .for_each(|key| *key = keys.binary_search(key).map_or(MISSING, |code| code as i32));
            data.schema.columns[input].labels = keys
                .iter()
                .map(|&key| label::of_number(self.schema.value_of(input, key)))
                .collect();
        }
        Ok(data)
    }

    /// A copy whose floats are rounded up to two or three bytes, wherever that blurs few of
    /// `rows` together. A threshold learned on it has a short form that parts the true values alike.
    pub(crate) fn shortened(&self, rows: &[u32]) -> Self {
        let mut data = self.clone();
        let floats = self.schema.key_type() == InputType::F32;
        for input in (0..self.columns.len()).filter(|&input| floats && !self.is_categorical(input))
        {
            let rounded = |key: i32, bits: u32| {
                if key == MISSING { key } else { (key + (1 << bits) - 1) >> bits << bits }
            };
            let mut keys: Vec<i32> =
                rows.iter().map(|&row| self.columns[input][row as usize]).collect();
            keys.sort_unstable();
            let blurred = |run: &[i32]| {
                run.len() - run.chunk_by(|a, b| a == b).map(<[i32]>::len).max().unwrap_or(0)
            };
            let sharp = |&bits: &u32| {
                keys.chunk_by(|a, b| rounded(*a, bits) == rounded(*b, bits))
                    .all(|run| blurred(run) * 25 <= keys.len())
            };
            if let Some(bits) = [16, 8].into_iter().find(sharp) {
                data.columns[input].iter_mut().for_each(|key| *key = rounded(*key, bits));
            }
        }
        data
    }
}
