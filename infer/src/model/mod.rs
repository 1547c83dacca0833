//! A model file as firmware loads and runs it.

mod events;
mod scored;
mod stream;

pub use events::EventStream;
pub use stream::Stream;

use crate::eval::{CLASSES_PER_PASS, Input, Path};
use crate::wire::kinds::WINDOWS;
use crate::wire::{Error, InputType, Kind, Names, Opened, Reader, Tables, Tail};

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
    pub(crate) tables: Tables<'a>,
    pub(crate) file: Opened<'a>,
}

impl<'a> Model<'a> {
    /// Checks the checksum and every index of a model that fills `bytes`, at any alignment.
    ///
    /// ```
    /// assert_eq!(infer::Model::from_bytes(b"not a model").err(), Some(infer::Error::NotAModel));
    /// ```
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::open(bytes, true)
    }

    /// Like [`from_bytes`](Self::from_bytes), for a model at the start of a larger flash slot.
    pub fn from_prefix(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::open(bytes, false)
    }

    #[inline(always)]
    fn open(bytes: &'a [u8], must_fill: bool) -> Result<Self, Error> {
        let (file, tables, tail) = Opened::open(bytes)?;
        match tail.window {
            Some(window)
                if WINDOWS
                    && !(tables.takes(InputType::I32) && window.is_valid_for(tables.inputs)) =>
            {
                Err(Error::Malformed)
            }
            _ if must_fill && file.bytes.len() != bytes.len() => Err(Error::TrailingBytes),
            _ => Ok(Self { tables, file }),
        }
    }

    pub(crate) fn tail(&self) -> Tail<'a> {
        self.file.tail()
    }

    /// `handled` has the parts of a model that the call can deal with.
    #[inline(always)]
    fn accepts<I: Input>(&self, row: &[I], handled: Kind) -> Result<(), Error> {
        if !self.file.kind.is_within(handled) {
            let has_window = WINDOWS && self.file.kind.has(Kind::WINDOW);
            Err(if has_window { Error::Window } else { Error::WrongCall })
        } else if !self.tables.takes(I::TYPE) {
            Err(Error::InputType)
        } else if row.len() != self.tables.inputs as usize {
            Err(Error::InputCount)
        } else {
            Ok(())
        }
    }

    /// The class or value for a row. Pass a category as its code. A missing value is NaN, or a
    /// number that the model was trained to take as missing.
    pub fn predict<I: Input>(&self, row: &[I]) -> Result<Prediction, Error> {
        self.accepts(row, Kind::PLAIN)?;
        Ok(self.answer(row))
    }

    fn answer<I: Input>(&self, row: &[I]) -> Prediction {
        let trees = &self.tables;
        let (class, score) = trees.winner::<I, CLASSES_PER_PASS, false>(row);
        if self.classifies() {
            Prediction::Class(class)
        } else {
            Prediction::Value(trees.value_of::<false>(score))
        }
    }

    /// A regression model's value times `2^fraction_bits`, rounded toward zero and held within an
    /// `i32`. With 8 fraction bits, 1.5 is 384. It uses no floating point.
    pub fn predict_fixed<I: Input>(&self, row: &[I], fraction_bits: i8) -> Result<i32, Error> {
        self.accepts(row, Kind::PLAIN).and(self.gives_value())?;
        Ok(self.fixed(row, fraction_bits))
    }

    fn gives_value(&self) -> Result<(), Error> {
        if self.classifies() { Err(Error::NoValue) } else { Ok(()) }
    }

    fn fixed<I: Input>(&self, row: &[I], fraction_bits: i8) -> i32 {
        let trees = &self.tables;
        trees.fixed_of::<false>(trees.only_score::<I, false>(row), fraction_bits)
    }

    /// The class, and the confidence in it: its probability in 256ths, at most 255. It uses no
    /// floating point.
    pub fn predict_with_confidence<I: Input>(&self, row: &[I]) -> Result<(usize, u8), Error> {
        self.accepts(row, Kind::PLAIN).and(self.gives_probabilities(self.classes()))?;
        Ok(self.tables.class_with_confidence::<I, CLASSES_PER_PASS, false>(row, |class| class))
    }

    /// `places` is the room that the caller has for them.
    fn gives_probabilities(&self, places: usize) -> Result<(), Error> {
        if !self.has_probabilities() {
            Err(Error::NoProbabilities)
        } else if places != self.classes() {
            Err(Error::OutputCount)
        } else {
            Ok(())
        }
    }

    /// Fills `out` with the probability of each class.
    pub fn probabilities<I: Input>(&self, row: &[I], out: &mut [f32]) -> Result<(), Error> {
        self.accepts(row, Kind::SCORED).and(self.gives_probabilities(out.len()))?;
        self.tables.probabilities::<I, false>(row, out);
        Ok(())
    }

    /// The branches that a row takes through every tree.
    pub fn path<'r, I: Input>(&self, row: &'r [I]) -> Result<Path<'r, I>, Error>
    where
        'a: 'r,
    {
        self.accepts(row, Kind::SCORED)?;
        Ok(self.tables.path(row))
    }

    /// The type that firmware passes in.
    pub fn input_type(&self) -> InputType {
        self.tail().window.map_or(self.tables.input(), |window| window.input)
    }

    /// The number of values in a row, or in a sample for a model of windows.
    pub fn inputs(&self) -> usize {
        self.tail().window.map_or(self.tables.inputs as usize, |window| window.channels.into())
    }

    /// Whether the answer is a class. Otherwise it is a value.
    pub fn classifies(&self) -> bool {
        self.tables.classes > 0
    }

    /// The number of classes, without `anomaly` or `unknown`. A regression model has none.
    pub fn classes(&self) -> usize {
        self.tables.classes as usize
    }

    /// Whether [`probabilities`](Self::probabilities) can be asked for.
    pub fn has_probabilities(&self) -> bool {
        self.tables.has_probabilities()
    }

    /// The number of trees.
    pub fn trees(&self) -> usize {
        self.tables.trees as usize
    }

    /// The most steps that one prediction takes. A step is a comparison, or a term of a sum.
    pub fn max_steps(&self) -> u32 {
        self.tables.steps
    }

    /// Equal in two models when firmware written for one can run the other: it covers the input
    /// type, the inputs, their categories, the classes, the numbers that mean missing, the window
    /// and the hop. It does not cover [`has_probabilities`](Self::has_probabilities).
    pub fn fingerprint(&self) -> u32 {
        self.file.fingerprint()
    }

    /// The file's length in bytes.
    pub fn size(&self) -> usize {
        self.file.bytes.len()
    }

    /// The names of the columns, classes and categories, unless the model is stripped.
    pub fn names(&self) -> Option<Names<'a>> {
        Reader::new(self.tail().names).names()
    }

    /// The name of a class, unless the model is stripped.
    pub fn class_name(&self, class: usize) -> Option<&'a str> {
        self.names()?.target.labels().nth(class)
    }
}
