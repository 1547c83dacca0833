//! How firmware and files say that a value is missing.

use infer::InputType;

use super::key::key_of;

/// What stands for a missing value, besides NaN and an empty cell.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MissingValues {
    /// The [keys](super::key) of the numbers that firmware passes for it, in ascending order.
    pub(crate) markers: Vec<i32>,
    /// Its spellings in files, if the user listed them. A stripped model has none.
    pub spellings: Option<Vec<String>>,
}

impl MissingValues {
    /// Of the `numbers` among the spellings, those that the `input` type can hold become markers.
    pub(crate) fn new(spellings: Option<Vec<String>>, numbers: &[f64], input: InputType) -> Self {
        let key = |&number: &f64| match input {
            InputType::F32 => {
                let fits = (number as f32).is_finite() || number.is_infinite();
                fits.then(|| key_of(number as f32))
            }
            InputType::U8 => (f64::from(number as u8) == number).then_some(number as i32),
            InputType::I16 => (f64::from(number as i16) == number).then_some(number as i32),
            InputType::I32 => (f64::from(number as i32) == number).then_some(number as i32),
        };
        let mut markers: Vec<i32> = numbers.iter().filter_map(key).collect();
        markers.sort_unstable();
        markers.dedup();
        Self { markers, spellings }
    }

    /// The markers as a model file holds them.
    pub(crate) fn marker_bytes(&self) -> Vec<u8> {
        self.markers.iter().flat_map(|key| key.to_le_bytes()).collect()
    }
}
