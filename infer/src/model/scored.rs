//! The calls for a model that measures how far a row is from its training rows. They are calls of their
//! own, so that firmware for any other model links none of their code.

use super::Model;
use crate::eval::distance::{self, MAX_TERMS};
use crate::eval::{CLASSES_PER_PASS, Calibration, Input, Score, novelty};
use crate::wire::{Error, Kind, SECTION_OF_DISTANCES};

impl<'a> Model<'a> {
    /// For a model that was built with `--task anomaly` or `--unknown`: the class, and the row's score.
    ///
    /// Above the [`threshold`](Self::threshold), the class is `anomaly` or `unknown`. Its number is
    /// [`classes`](Self::classes), which counts only the others.
    pub fn predict_with_score<I: Input>(&self, row: &[I]) -> Result<(usize, Score), Error> {
        self.accepts(row, Kind::SCORED)?;
        self.judge(row)
    }

    /// The score above which a row is `anomaly` or `unknown`, if the model has scores.
    pub fn threshold(&self) -> Option<u32> {
        self.distances().ok().map(distance::threshold)
    }

    /// Finds a new threshold, for the share of false alarms that the model was built for.
    pub fn calibration(&self) -> Option<Calibration> {
        self.distances().ok().map(|section| Calibration::new(distance::period(section)))
    }

    #[inline(never)]
    fn distances(&self) -> Result<&'a [u8], Error> {
        let section = self.file.section(SECTION_OF_DISTANCES).ok_or(Error::WrongCall)?;
        let is_valid = self.classifies() && distance::is_valid(section, self.tables.inputs);
        if is_valid { Ok(section) } else { Err(Error::Malformed) }
    }

    /// For the trees' inputs.
    pub(super) fn judge<I: Input>(&self, row: &[I]) -> Result<(usize, Score), Error> {
        let section = self.distances()?;
        let score = self.score(section, row);
        let is_far = score.value > distance::threshold(section);
        Ok((if is_far { self.classes() } else { self.known_class(row) }, score))
    }

    #[inline(never)]
    fn score<I: Input>(&self, section: &[u8], row: &[I]) -> Score {
        novelty::score::<I, MAX_TERMS, true>(section, self.tables.markers, row)
    }

    #[inline(never)]
    pub(super) fn known_class<I: Input>(&self, row: &[I]) -> usize {
        self.tables.winner::<I, CLASSES_PER_PASS, false>(row).0
    }
}
