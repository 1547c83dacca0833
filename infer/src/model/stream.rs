//! Turns samples, one at a time, into a loaded model's prediction every hop.

use super::{Model, Prediction};
use crate::eval::{CLASSES_PER_PASS, Input, Score, zero};
use crate::window::{Buffer, FeaturePlan, Samples, Votes};
use crate::wire::kinds::SHAPES;
use crate::wire::{Error, Kind, Window};

/// The model's window, if a stream with these parameters can hold it.
pub(super) fn window_of<
    'a,
    I: Input,
    const CHANNELS: usize,
    const LENGTH: usize,
    const FEATURES: usize,
>(
    model: &Model<'a>,
) -> Result<Window<'a>, Error> {
    let window = model.tail().window.ok_or(Error::Window)?;
    if window.input != I::TYPE {
        Err(Error::InputType)
    } else if usize::from(window.channels) != CHANNELS {
        Err(Error::InputCount)
    } else if window.length as usize != LENGTH || model.tables.inputs as usize > FEATURES {
        Err(Error::Window)
    } else {
        Ok(window)
    }
}

/// Fills `row` with a window's features.
#[inline(always)]
pub(super) fn measure<I: Input, const LENGTH: usize>(
    window: &Window<'_>,
    samples: &Samples<'_, I>,
    row: &mut [i32],
) {
    for (value, feature) in row.iter_mut().zip(window.features()) {
        *value = feature.measure(samples);
    }
    if let (Some(plan), true) = (FeaturePlan::of(window.plan), SHAPES) {
        plan.measure_samples::<I, LENGTH>(samples, row);
    }
}

/// Runs a loaded model of windows. Generated source has a `Stream` of its own.
///
/// `FEATURES` is the most window features that a model may use; each takes four bytes of stack.
/// Unless it is given a set of features, the trainer chooses at most 128.
///
/// It keeps a window of every channel, since an update may read any of them.
#[derive(Debug)]
pub struct Stream<I, const CHANNELS: usize, const LENGTH: usize, const FEATURES: usize = 128> {
    buffer: Buffer<I, CHANNELS, LENGTH>,
    votes: Votes,
}

impl<I: Input, const CHANNELS: usize, const LENGTH: usize, const FEATURES: usize>
    Stream<I, CHANNELS, LENGTH, FEATURES>
{
    /// A stream that has seen nothing.
    pub const fn new() -> Self {
        Self { buffer: Buffer::new(), votes: Votes::new() }
    }

    /// Forgets all samples and votes. Call it after a gap in the samples.
    pub fn reset(&mut self) {
        self.buffer.reset();
        self.votes = Votes::new();
    }

    /// Whether a stream of this type can run `model`.
    pub fn accepts(model: &Model<'_>) -> Result<(), Error> {
        window_of::<I, CHANNELS, LENGTH, FEATURES>(model).map(drop)
    }

    /// Adds a sample, and predicts if it ends a window. See [`Buffer::push`] for missing values.
    pub fn push(
        &mut self,
        model: &Model<'_>,
        sample: [I; CHANNELS],
    ) -> Result<Option<Prediction>, Error> {
        self.push_then(model, Kind::WINDOW, sample, |row, vote| match model.answer(row) {
            Prediction::Class(class) => Prediction::Class(vote(class)),
            value @ Prediction::Value(_) => value,
        })
    }

    /// Like [`push`](Self::push), with the answer of [`Model::predict_fixed`].
    pub fn push_fixed(
        &mut self,
        model: &Model<'_>,
        sample: [I; CHANNELS],
        fraction_bits: i8,
    ) -> Result<Option<i32>, Error> {
        model.gives_value()?;
        self.push_then(model, Kind::WINDOW, sample, |row, _| model.fixed(row, fraction_bits))
    }

    /// Like [`push`](Self::push), with the answer of [`Model::predict_with_confidence`]. After a vote,
    /// it is the newest window's confidence in the class that won.
    pub fn push_with_confidence(
        &mut self,
        model: &Model<'_>,
        sample: [I; CHANNELS],
    ) -> Result<Option<(usize, u8)>, Error> {
        model.gives_probabilities(model.classes())?;
        self.push_then(model, Kind::WINDOW, sample, |row, vote| {
            model.tables.class_with_confidence::<_, CLASSES_PER_PASS, false>(row, vote)
        })
    }

    /// Like [`push`](Self::push), but with each class it fills `out` with the newest window's probabilities.
    pub fn push_with_probabilities(
        &mut self,
        model: &Model<'_>,
        sample: [I; CHANNELS],
        out: &mut [f32],
    ) -> Result<Option<usize>, Error> {
        model.gives_probabilities(out.len())?;
        self.push_then(model, Kind::WINDOW, sample, |row, vote| {
            model.tables.probabilities::<_, false>(row, out);
            vote(model.tables.winner::<_, CLASSES_PER_PASS, false>(row).0)
        })
    }

    /// Like [`push`](Self::push), with the answer of [`Model::predict_with_score`]. After a vote, the
    /// score is the newest window's.
    pub fn push_with_score(
        &mut self,
        model: &Model<'_>,
        sample: [I; CHANNELS],
    ) -> Result<Option<(usize, Score)>, Error> {
        let answer = self.push_then(model, Kind::SCORED_WINDOW, sample, |row, vote| {
            model.judge(row).map(|(class, score)| (vote(class), score))
        });
        answer?.transpose()
    }

    /// Adds a sample. If it ends a window, calls `answer` with the window's features, and with a
    /// function that turns this window's class into the voted one.
    #[inline(always)]
    fn push_then<T>(
        &mut self,
        model: &Model<'_>,
        kind: Kind,
        sample: [I; CHANNELS],
        answer: impl FnOnce(&[i32], &mut dyn FnMut(usize) -> usize) -> T,
    ) -> Result<Option<T>, Error> {
        let window = window_of::<I, CHANNELS, LENGTH, FEATURES>(model)?;
        if model.file.kind != kind {
            return Err(Error::WrongCall);
        }
        let Some(samples) = self.buffer.push_with_markers(sample, window.hop, window.markers)
        else {
            return Ok(None);
        };
        let mut row = [zero::<FEATURES>(); FEATURES];
        let row = row.get_mut(..model.tables.inputs as usize).ok_or(Error::Window)?;
        measure::<I, LENGTH>(&window, &samples, row);
        Ok(Some(answer(row, &mut |class| self.votes.add(class, window.vote))))
    }
}

impl<I: Input, const CHANNELS: usize, const LENGTH: usize, const FEATURES: usize> Default
    for Stream<I, CHANNELS, LENGTH, FEATURES>
{
    fn default() -> Self {
        Self::new()
    }
}
