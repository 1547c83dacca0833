use core::fmt;

/// Why a model was refused, or why a call does not suit it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error {
    /// The bytes do not start like a model file.
    NotAModel,
    /// The file has a format version that this release does not read.
    Version(u8),
    /// The bytes end before the model does.
    Truncated,
    /// More bytes follow the model. [`Model::from_prefix`](crate::Model::from_prefix) allows that.
    TrailingBytes,
    /// The checksum does not match.
    Checksum,
    /// A field or an index is out of range.
    Malformed,
    /// The model was trained on other inputs or classes than the firmware expects.
    Fingerprint,
    /// The model takes another type of input.
    InputType,
    /// The model takes another number of inputs.
    InputCount,
    /// The model holds no probabilities.
    NoProbabilities,
    /// The buffer for probabilities does not have one place per class.
    OutputCount,
    /// A model of windows was given a row, or a stream was given a model that it cannot hold.
    Window,
    /// The file has a section with this number, which only a later release reads.
    Section(u8),
    /// The file holds a kind of model whose Cargo feature is switched off.
    Unsupported,
    /// A value was asked of a classifier.
    NoValue,
    /// A model with scores needs `predict_with_score` or `push_with_score`, and a model of events needs an
    /// [`EventStream`](crate::EventStream). No other model takes those calls.
    WrongCall,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotAModel => "this is not a treelet model file",
            Self::Version(found) => {
                let known = super::VERSION;
                return write!(
                    f,
                    "the model has format version {found}, and this release reads up to version {known}"
                );
            }
            Self::Section(number) => {
                return write!(f, "the model has section {number}, which this release does not read");
            }
            Self::Truncated => "the model is truncated or damaged: it ends too early",
            Self::TrailingBytes => "the model is damaged: other bytes follow its end",
            Self::Checksum => "the model is damaged: its checksum does not match",
            Self::Malformed => "the model is damaged: a field or an index is out of range",
            Self::Fingerprint => "the model was trained on other inputs or classes",
            Self::InputType => "the model takes another type of input",
            Self::InputCount => "the model takes another number of inputs",
            Self::NoProbabilities => "the model holds no probabilities",
            Self::OutputCount => "the buffer must have one place per class",
            Self::Unsupported => "the model needs a feature of `infer` that is switched off",
            Self::NoValue => "the model gives a class, not a value",
            Self::WrongCall => "scores and events have calls of their own, and this is the wrong one",
            Self::Window => "the model's window does not suit this call",
        })
    }
}

impl core::error::Error for Error {}
