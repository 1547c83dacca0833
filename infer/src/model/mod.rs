//! A model file as firmware loads and runs it.

mod stream;

pub use stream::Stream;

use crate::eval::{CLASSES_PER_PASS, Input, Path};
use crate::wire::{Error, File, InputType, Names};

/// What a model answers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Prediction {
    /// A class, by its number in sorted order.
    Class(usize),
    /// A regression model's value.
    Value(f32),
}

/// A checked model file, borrowed from wherever it lies. No method panics or loops forever.
#[derive(Clone, Copy, Debug)]
pub struct Model<'a> {
    pub(crate) file: File<'a>,
    length: usize,
}

impl<'a> Model<'a> {
    /// Checks the checksum and every index of a model that fills `bytes`, at any alignment.
    ///
    /// ```
    /// assert_eq!(infer::Model::from_bytes(b"not a model").err(), Some(infer::Error::NotAModel));
    /// ```
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, Error> {
        let model = Self::from_prefix(bytes);
        match &model {
            Ok(model) if model.length != bytes.len() => Err(Error::TrailingBytes),
            _ => model,
        }
    }

    /// Like [`from_bytes`](Self::from_bytes), for a model at the start of a larger flash slot.
    pub fn from_prefix(bytes: &'a [u8]) -> Result<Self, Error> {
        let (file, length) = File::open(bytes)?;
        match &file.window {
            Some(window) if !window.is_valid_for(&file.trees.header) => Err(Error::Malformed),
            _ => Ok(Self { file, length }),
        }
    }

    fn accepts<I: Input>(&self, row: &[I]) -> Result<(), Error> {
        let header = &self.file.trees.header;
        if self.file.window.is_some() {
            Err(Error::Window)
        } else if I::TYPE != header.input {
            Err(Error::InputType)
        } else if row.len() != header.inputs as usize {
            Err(Error::InputCount)
        } else {
            Ok(())
        }
    }

    /// The class or value for a row. Pass a category as its code. A missing value is NaN, or a
    /// number that the model was trained to take as missing.
    pub fn predict<I: Input>(&self, row: &[I]) -> Result<Prediction, Error> {
        self.accepts(row)?;
        Ok(self.answer(row))
    }

    fn answer<I: Input>(&self, row: &[I]) -> Prediction {
        let trees = &self.file.trees;
        let (class, score) = trees.winner::<I, CLASSES_PER_PASS>(row);
        match trees.value_of(score) {
            Some(value) => Prediction::Value(value),
            None => Prediction::Class(class),
        }
    }

    /// Fills `out` with the probability of each class.
    pub fn probabilities<I: Input>(&self, row: &[I], out: &mut [f32]) -> Result<(), Error> {
        self.accepts(row)?;
        if !self.has_probabilities() {
            return Err(Error::NoProbabilities);
        }
        if out.len() != self.classes() {
            return Err(Error::OutputCount);
        }
        self.file.trees.probabilities(row, out);
        Ok(())
    }

    /// The branches that a row takes through every tree.
    pub fn path<'r, I: Input>(&self, row: &'r [I]) -> Result<Path<'r, I>, Error>
    where
        'a: 'r,
    {
        self.accepts(row)?;
        Ok(self.file.trees.path(row))
    }

    /// The type that firmware passes in.
    pub fn input_type(&self) -> InputType {
        self.file.window.map_or(self.file.trees.header.input, |window| window.input)
    }

    /// The number of values in a row, or in a sample for a model of windows.
    pub fn inputs(&self) -> usize {
        self.file
            .window
            .map_or(self.file.trees.header.inputs as usize, |window| window.channels.into())
    }

    /// Whether the answer is a class. Otherwise it is a value.
    pub fn classifies(&self) -> bool {
        self.file.trees.header.link.classifies()
    }

    /// The number of classes. A regression model has none.
    pub fn classes(&self) -> usize {
        self.file.trees.header.classes as usize
    }

    /// Whether [`probabilities`](Self::probabilities) can be asked for.
    pub fn has_probabilities(&self) -> bool {
        self.file.trees.header.probabilities
    }

    /// The number of trees.
    pub fn trees(&self) -> usize {
        self.file.trees.header.trees as usize
    }

    /// The most steps that one prediction takes. A step is a comparison, or a term of a sum.
    pub fn max_steps(&self) -> u32 {
        self.file.trees.header.steps
    }

    /// Equal in two models when firmware written for one can run the other: it covers the input
    /// type, the inputs, their categories, the classes, the numbers that mean missing, the window
    /// and the hop. It does not cover [`has_probabilities`](Self::has_probabilities).
    pub fn fingerprint(&self) -> u32 {
        self.file.fingerprint
    }

    /// The file's length in bytes.
    pub fn size(&self) -> usize {
        self.length
    }

    /// The names of the columns, classes and categories, unless the model is stripped.
    pub fn names(&self) -> Option<Names<'a>> {
        postcard::from_bytes(self.file.names).ok()
    }

    /// The name of a class, unless the model is stripped.
    pub fn class_name(&self, class: usize) -> Option<&'a str> {
        self.names()?.target.labels().nth(class)
    }
}
