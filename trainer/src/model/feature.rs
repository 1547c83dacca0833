//! What can be measured in a window.

use std::ops::Range;

use infer::tools::{SIGNAL_SIZE, part_bounds};
use infer::window::{Statistic, measure};

/// One input of the trees in a model of windows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// One of those that format version 1 has.
    Basic(infer::window::Feature),
    /// One of a signal's level, loudness, shape or spectrum.
    Shape(Signal, Measure),
}

/// Which features a model may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FeatureSet {
    /// The basic features that need no samples to be kept.
    Sums,
    /// Those of format version 1.
    Basic,
    /// The shape features that need no FFT.
    Shape,
    /// All the shape features.
    Spectral,
}

/// One channel, or the magnitude of two or three, in fixed point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Signal {
    /// The channels, and then [`NONE`](infer::window::Feature::NONE).
    pub channels: [u8; 3],
    /// The power of two that makes a value a level.
    pub exponent: i8,
    /// Whether a level has 27 bits. Otherwise it has 16.
    pub is_wide: bool,
}

/// A stretch of a window. 0 is all of it, 1 and 2 are its halves, 3 to 6 its quarters, and so on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Part(pub u8);

/// What a shape feature says of its signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// The mean.
    Mean,
    /// The least value.
    Minimum,
    /// The greatest value.
    Maximum,
    /// The logarithm of the standard deviation.
    Deviation,
    /// The same, less its mean over all channels.
    RelativeDeviation,
    /// The logarithm of the mean step between neighbours.
    Step,
    /// The same, less its mean over all channels.
    RelativeStep,
    /// The logarithm of the mean step over the standard deviation.
    Roughness,
    /// The least value, in standard deviations from the mean.
    Trough,
    /// The greatest value, in standard deviations from the mean.
    Peak,
    /// The skewness.
    Skewness,
    /// The logarithm of the kurtosis.
    Kurtosis,
    /// How often the signal crosses its mean.
    Crossings,
    /// The correlation with another signal.
    Correlation(Signal),
    /// A part's mean, in standard deviations from the window's.
    PartMean(Part),
    /// The logarithm of a part's power over the window's.
    PartPower(Part),
    /// The same, for the frequencies from one bin of the FFT to another.
    Band(Part, [u8; 2]),
}

/// The measures that have no argument, each with its number in a model file.
const PLAIN: [(Measure, u8); 13] = [
    (Measure::Mean, measure::MEAN),
    (Measure::Minimum, measure::MINIMUM),
    (Measure::Maximum, measure::MAXIMUM),
    (Measure::Deviation, measure::DEVIATION),
    (Measure::RelativeDeviation, measure::RELATIVE_DEVIATION),
    (Measure::Step, measure::STEP),
    (Measure::RelativeStep, measure::RELATIVE_STEP),
    (Measure::Roughness, measure::ROUGHNESS),
    (Measure::Trough, measure::TROUGH),
    (Measure::Peak, measure::PEAK),
    (Measure::Skewness, measure::SKEWNESS),
    (Measure::Kurtosis, measure::KURTOSIS),
    (Measure::Crossings, measure::CROSSINGS),
];

impl FeatureSet {
    /// Every set.
    pub const ALL: [Self; 4] = [Self::Sums, Self::Basic, Self::Shape, Self::Spectral];

    /// Its name as a setting.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sums => "sums",
            Self::Basic => "basic",
            Self::Shape => "shape",
            Self::Spectral => "spectral",
        }
    }

    pub(crate) fn is_basic(self) -> bool {
        matches!(self, Self::Sums | Self::Basic)
    }

    pub(crate) fn contains(self, feature: &Feature) -> bool {
        match (self, feature) {
            (Self::Sums, Feature::Basic(basic)) => basic.statistic.words().is_some(),
            (Self::Shape, Feature::Shape(_, measure)) => !matches!(measure, Measure::Band(..)),
            (Self::Basic, Feature::Basic(_)) | (Self::Spectral, Feature::Shape(..)) => true,
            (Self::Sums | Self::Basic, Feature::Shape(..))
            | (Self::Shape | Self::Spectral, Feature::Basic(_)) => false,
        }
    }
}

impl Feature {
    /// Whether it is measured in less than the whole window.
    pub(crate) fn is_of_a_part(self) -> bool {
        use Measure::{Band, PartMean, PartPower};
        matches!(self, Self::Shape(_, PartMean(part) | PartPower(part) | Band(part, _)) if part != Part::WHOLE)
    }

    /// The signal that it is measured in.
    pub(crate) fn signal(self) -> Signal {
        match self {
            Self::Basic(infer::window::Feature { channels, exponent, .. }) => {
                Signal { channels, exponent, is_wide: true }
            }
            Self::Shape(signal, _) => signal,
        }
    }

    /// Whether it is the mean of one channel, which is the cheapest there is.
    pub(crate) fn is_plain_mean(self) -> bool {
        let is_mean = match self {
            Self::Basic(basic) => basic.statistic == Statistic::Mean,
            Self::Shape(_, measure) => measure == Measure::Mean,
        };
        is_mean && !self.signal().is_magnitude()
    }
}

impl Signal {
    pub(crate) fn channels(self) -> impl Iterator<Item = usize> + Clone {
        let used = self.channels.into_iter().take_while(|&it| it != infer::window::Feature::NONE);
        used.map(usize::from)
    }

    pub(crate) fn is_magnitude(self) -> bool {
        self.channels().count() > 1
    }

    pub(crate) fn record(self) -> [u8; SIGNAL_SIZE] {
        let [a, b, c] = self.channels;
        [self.exponent as u8, a, b, c, self.is_wide.into()]
    }

    pub(super) fn from_record([exponent, a, b, c, is_wide]: [u8; SIGNAL_SIZE]) -> Self {
        Self { channels: [a, b, c], exponent: exponent as i8, is_wide: is_wide != 0 }
    }
}

impl Part {
    pub(crate) const WHOLE: Self = Self(0);

    /// Each of so many equal parts. The count is a power of two.
    pub(crate) fn each_of(count: u8) -> impl Iterator<Item = Self> {
        (count - 1..2 * count - 1).map(Self)
    }

    /// Its places in a window of this length.
    pub(crate) fn places(self, length: usize) -> Range<usize> {
        let (start, end) = part_bounds(self.0, length);
        start..end
    }
}

impl Measure {
    pub(crate) fn is_relative(self) -> bool {
        matches!(self, Self::RelativeDeviation | Self::RelativeStep)
    }

    pub(crate) fn other_signal(self) -> Option<Signal> {
        if let Self::Correlation(other) = self { Some(other) } else { None }
    }

    /// Its bit in a set of measures.
    pub(crate) fn bit(self) -> u32 {
        1 << self.record(|_| 0)[0].min(measure::BAND)
    }

    /// Its number and its arguments. `number` gives a signal's.
    pub(super) fn record(self, number: impl Fn(Signal) -> u8) -> [u8; 3] {
        match self {
            Self::Correlation(other) => [measure::CORRELATION, number(other), 0],
            Self::PartMean(part) => [measure::PART_MEAN, part.0, 0],
            Self::PartPower(part) => [measure::PART_POWER, part.0, 0],
            Self::Band(part, [first, last]) => [measure::BAND + part.0, first, last],
            Self::Mean
            | Self::Minimum
            | Self::Maximum
            | Self::Deviation
            | Self::RelativeDeviation
            | Self::Step
            | Self::RelativeStep
            | Self::Roughness
            | Self::Trough
            | Self::Peak
            | Self::Skewness
            | Self::Kurtosis
            | Self::Crossings => {
                [PLAIN.iter().find(|plain| plain.0 == self).map_or(0, |plain| plain.1), 0, 0]
            }
        }
    }

    pub(super) fn from_record([number, a, b]: [u8; 3], signal: impl Fn(u8) -> Signal) -> Self {
        match number {
            measure::CORRELATION => Self::Correlation(signal(a)),
            measure::PART_MEAN => Self::PartMean(Part(a)),
            measure::PART_POWER => Self::PartPower(Part(a)),
            measure::BAND.. => Self::Band(Part(number - measure::BAND), [a, b]),
            _ => PLAIN.iter().find(|plain| plain.1 == number).map_or(Self::Mean, |plain| plain.0),
        }
    }
}

/// How the FFT covers one part of a window.
#[derive(Clone, Copy)]
pub(crate) struct Frames {
    pub count: usize,
    /// The samples in each.
    pub span: usize,
    /// The same, with the zeros that follow them.
    pub size: usize,
}

impl Frames {
    pub fn of(part: Part, length: usize) -> Self {
        use infer::tools::{MAX_FRAME, frame_size};
        let length = part.places(length).len();
        let span = length.min(MAX_FRAME);
        Self { count: 1 + (length - span) / (MAX_FRAME / 2), span, size: frame_size(span) }
    }
}
