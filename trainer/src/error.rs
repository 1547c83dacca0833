use std::path::{Path, PathBuf};

/// What went wrong. The message says where, and what to do about it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A table or a model is at fault.
    #[error("{0}")]
    Data(String),
    /// The options contradict each other or are out of range.
    #[error("{0}")]
    Usage(String),
}

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn io(path: impl AsRef<Path>) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Io { path: path.as_ref().to_owned(), cause }
    }

    /// Names the file that a complaint about data is about.
    pub(crate) fn in_file(self, path: &Path) -> Self {
        match self {
            Self::Data(message) => Self::Data(format!("{}: {message}", path.display())),
            other => other,
        }
    }
}

impl From<infer::Error> for Error {
    fn from(error: infer::Error) -> Self {
        Self::Data(error.to_string())
    }
}

/// An [`Error::Data`] with a formatted message.
macro_rules! bad_data {
    ($($message:tt)*) => { $crate::Error::Data(format!($($message)*)) };
}

/// An [`Error::Usage`] with a formatted message.
macro_rules! bad_usage {
    ($($message:tt)*) => { $crate::Error::Usage(format!($($message)*)) };
}

pub(crate) use {bad_data, bad_usage};
