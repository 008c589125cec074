//! The one error type of every Hessia crate.

use std::fmt;

/// What went wrong. Each message names the cause and the place, and says what to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The model, its parameters or the request make no sense.
    Model(String),
    /// The data, or a file, cannot be used.
    Data(String),
    /// A device is missing or has failed.
    Device(String),
    /// A [`Watcher`](crate::watch::Watcher) asked to stop.
    Interrupted,
}

/// A result whose failure is an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Model(text) | Self::Data(text) | Self::Device(text) => f.write_str(text),
            Self::Interrupted => f.write_str("interrupted"),
        }
    }
}

impl std::error::Error for Error {}
