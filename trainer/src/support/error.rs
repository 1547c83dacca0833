//! What can go wrong, as data.

use std::path::{Path, PathBuf};

use super::message::{Message, message};

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read or written.
    Io(std::io::ErrorKind),
    /// The options contradict each other or are out of range.
    Usage,
    /// A table or a model holds something wrong, or does not suit what was asked.
    Data,
    /// The data can be read in two ways. [`Message::settings`] gives the settings that decide.
    Ambiguous,
    /// A column that was named, or that the model needs, is not in the table.
    UnknownColumn,
    /// A file format, or a feature of another library's model, that is not supported.
    Unsupported,
    /// A model file was refused, for this reason.
    Model(infer::Error),
    /// The input is past one of the limits in `docs/limits.md`.
    Limit {
        /// The limit.
        most: usize,
    },
    /// The model scores less than was demanded.
    ScoreTooLow,
    /// No model is small enough.
    BudgetTooSmall {
        /// The least budget that would do, in bytes.
        least: usize,
    },
}

/// What went wrong. The message says where, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    file: Option<PathBuf>,
    message: Message,
}

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error of this kind.
    pub fn new(kind: ErrorKind, message: impl Into<Message>) -> Self {
        Self { kind, file: None, message: message.into() }
    }

    /// What kind of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The file that was being read or written, if the error is about one file alone.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The whole message, which starts with the file if there is one.
    pub fn message(&self) -> Message {
        let file = self.file.as_ref().map(|file| message!("{}: ", file.display()));
        message!((file)(self.message.clone()))
    }

    pub(crate) fn io(path: impl AsRef<Path>) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| {
            Self::new(ErrorKind::Io(cause.kind()), cause.to_string()).in_file(path.as_ref())
        }
    }

    /// The error of a reader, which may carry one of ours.
    pub(crate) fn reading(cause: std::io::Error) -> Self {
        cause
            .downcast()
            .unwrap_or_else(|cause| Self::new(ErrorKind::Io(cause.kind()), cause.to_string()))
    }

    /// Names the file that is at fault. A usage error is no file's fault, and stays as it is.
    pub(crate) fn in_file(mut self, path: &Path) -> Self {
        if self.kind != ErrorKind::Usage {
            self.file.get_or_insert_with(|| path.to_owned());
        }
        self
    }

    /// Puts a place, such as `line 3`, before the message.
    pub(crate) fn at(self, place: impl std::fmt::Display) -> Self {
        Self { message: message!("{place}: "(self.message)), ..self }
    }

    /// Adds what to do about it.
    pub(crate) fn advise(self, advice: Message) -> Self {
        Self { message: message!((self.message) "; " (advice)), ..self }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.message().fmt(f)
    }
}

impl std::error::Error for Error {}

impl From<infer::Error> for Error {
    fn from(error: infer::Error) -> Self {
        Self::new(ErrorKind::Model(error), error.to_string())
    }
}

/// An [`Error`] of the named [`ErrorKind`]. The rest is as for `message!`.
macro_rules! error {
    ($kind:ident $({ $($fields:tt)* })?, $($message:tt)+) => {
        $crate::support::error::Error::new(
            $crate::support::error::ErrorKind::$kind $({ $($fields)* })?,
            $crate::support::message::message!($($message)+),
        )
    };
}

pub(crate) use error;
