//! The part of a model that says how far a row is from its training rows. `infer::tools::distance` runs it.

use super::{Schema, TargetKind};

/// What a model answers for a row that is unlike its training rows. That answer is its last class.
#[derive(Clone, Debug, PartialEq)]
pub enum Novelty {
    /// The only other class is `normal`.
    Anomaly {
        /// The labels that stand for `normal` in files, if the training files had any.
        normal: Vec<String>,
    },
    /// The other classes are those of a classifier.
    Unknown,
}

impl Novelty {
    /// The class of an anomaly detector's training rows.
    pub const NORMAL: &str = "normal";

    /// The name of its class.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Anomaly { .. } => "anomaly",
            Self::Unknown => "unknown",
        }
    }
}

/// An input in standard units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Coordinate {
    /// It is made fixed point by `exponent`, centred by `offset` and scaled by `gain`, which is not 0.
    Number { input: usize, exponent: i8, gain: u8, offset: i16 },
    /// Whether it has this category.
    Category { input: usize, code: u16 },
}

impl Coordinate {
    pub fn input(self) -> usize {
        let (Self::Number { input, .. } | Self::Category { input, .. }) = self;
        input
    }

    pub fn input_mut(&mut self) -> &mut usize {
        let (Self::Number { input, .. } | Self::Category { input, .. }) = self;
        input
    }
}

/// A direction in which a region's rows spread.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Direction {
    /// The share of a row's part along it that is taken off, over its squared length, in units of `2^-18`.
    pub shrinkage: u16,
    /// From -8 to 7, for each coordinate.
    pub weights: Vec<i8>,
}

/// A Gaussian.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Region {
    /// What a row's difference from the centre is multiplied by, in 128ths.
    pub gain: u8,
    /// What is added to the score, in 16s. It is more for a wide or a rare region.
    pub offset: u16,
    /// In sixteenths of a standard unit.
    pub centre: Vec<i8>,
    pub directions: Vec<Direction>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Detector {
    pub novelty: Novelty,
    pub coordinates: Vec<Coordinate>,
    /// All have equally many directions.
    pub regions: Vec<Region>,
    /// One normal row in so many is meant to be above the threshold.
    pub period: u16,
    pub threshold: u32,
}

impl Detector {
    /// Directions in each region.
    pub fn directions(&self) -> usize {
        self.regions[0].directions.len()
    }

    /// The multiplications in one score.
    pub fn steps(&self) -> usize {
        self.regions.len() * self.coordinates.len() * 2 * (1 + self.directions())
    }

    pub fn has_categories(&self) -> bool {
        self.coordinates.iter().any(|it| matches!(it, Coordinate::Category { .. }))
    }
}

impl Schema {
    /// Whether the classes are `normal` and `anomaly`.
    pub fn detects_anomalies(&self) -> bool {
        matches!(self.novelty, Some(Novelty::Anomaly { .. }))
    }

    /// The same, with the class of this novelty added.
    pub(crate) fn with_novelty(mut self, novelty: Option<Novelty>) -> Self {
        if let (TargetKind::Classes(classes), Some(novelty)) = (&mut self.target.kind, &novelty) {
            classes.push(novelty.name().to_owned());
        }
        Self { novelty, ..self }
    }

    /// Takes that class off again, which leaves the schema of the trees.
    pub(crate) fn take_novelty(&mut self) -> Option<Novelty> {
        let novelty = self.novelty.take()?;
        if let TargetKind::Classes(classes) = &mut self.target.kind {
            classes.pop();
        }
        Some(novelty)
    }
}
