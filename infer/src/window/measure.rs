//! The number of each shape feature's measure in a model file. `docs/format.md` gives their arithmetic.

/// The mean, in 16ths of a level.
pub const MEAN: u8 = 0;
/// The least level.
pub const MINIMUM: u8 = 1;
/// The greatest level.
pub const MAXIMUM: u8 = 2;
/// The logarithm of the standard deviation.
pub const DEVIATION: u8 = 3;
/// The same, less its mean over the plan's peers.
pub const RELATIVE_DEVIATION: u8 = 4;
/// [`STEP`], less its mean over the plan's peers.
pub const RELATIVE_STEP: u8 = 5;
/// The logarithm of the mean step between neighbours.
pub const STEP: u8 = 6;
/// [`STEP`] less [`DEVIATION`].
pub const ROUGHNESS: u8 = 7;
/// The shape's least value.
pub const TROUGH: u8 = 8;
/// The shape's greatest value.
pub const PEAK: u8 = 9;
/// The shape's summed cubes.
pub const SKEWNESS: u8 = 10;
/// The logarithm of the shape's summed fourth powers.
pub const KURTOSIS: u8 = 11;
/// How often the signal crosses its mean.
pub const CROSSINGS: u8 = 12;
/// The correlation with the signal that the first argument names.
pub const CORRELATION: u8 = 13;
/// The shape's sum over the part that the first argument names.
pub const PART_MEAN: u8 = 14;
/// The logarithm of the shape's summed squares over that part.
pub const PART_POWER: u8 = 15;
/// The logarithm of the power from the bin of the first argument to that of the second. The number of
/// the part is added to this one.
pub const BAND: u8 = 16;

/// A bit for each measure that needs the peers.
pub const RELATIVE: u32 = 1 << RELATIVE_DEVIATION | 1 << RELATIVE_STEP;
/// A bit for each measure that needs the summed steps.
pub const OF_STEPS: u32 = 1 << RELATIVE_STEP | 1 << STEP | 1 << ROUGHNESS;
/// A bit for each measure that needs a third pass over the window.
pub const OF_THIRD_PASS: u32 = OF_STEPS | 1 << SKEWNESS | 1 << KURTOSIS | 1 << CROSSINGS;
