//! What can go wrong with a checkpoint.

use alloc::string::{String, ToString};
use core::fmt::{self, Display};

use crate::AnyError;

/// Why a checkpoint could not be made, loaded or used.
#[non_exhaustive]
pub enum CheckpointError {
    /// It has this version, which this release does not know.
    Version(u32),
    /// It holds another type.
    Kind {
        /// The kind asked for.
        expected: String,
        /// The kind that it holds.
        found: String,
    },
    /// Its checksum is wrong.
    Edited,
    /// It holds a value that is not valid, for this reason.
    Invalid(String),
    /// This part of the model is not what it was when the checkpoint was made.
    Changed(&'static str),
    /// A file could not be read.
    #[cfg(feature = "json")]
    Read {
        /// The file.
        path: std::path::PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A file holds no usable checkpoint.
    #[cfg(feature = "json")]
    Parse {
        /// The file.
        path: std::path::PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A file could not be saved. Any earlier one at the path is as it was.
    #[cfg(feature = "json")]
    Save(AnyError),
    /// It belongs to another run.
    #[cfg(all(feature = "csv", feature = "json"))]
    Run(crate::Error),
    /// The file of draws that goes with it could not be begun, resumed or written.
    #[cfg(all(feature = "csv", feature = "json"))]
    Draws(AnyError),
}

impl CheckpointError {
    pub(super) fn invalid(reason: impl Display) -> Self {
        Self::Invalid(reason.to_string())
    }

    pub(super) fn require(holds: bool, reason: &str) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::invalid(reason)) }
    }
}

impl From<crate::Error> for CheckpointError {
    fn from(error: crate::Error) -> Self {
        Self::invalid(error)
    }
}

impl From<CheckpointError> for AnyError {
    fn from(error: CheckpointError) -> Self {
        match error {
            #[cfg(feature = "json")]
            CheckpointError::Save(error) => error,
            #[cfg(all(feature = "csv", feature = "json"))]
            CheckpointError::Run(error) => error.into(),
            #[cfg(all(feature = "csv", feature = "json"))]
            CheckpointError::Draws(error) => error,
            error => Self::Other(error.to_string()),
        }
    }
}

impl Display for CheckpointError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Version(version) => write!(
                f,
                "the checkpoint has version {version}, and this release reads versions 1 and 2: \
                 load it with the release that wrote it"
            ),
            Self::Kind { expected, found } => {
                write!(f, "the checkpoint holds {found:?}, not {expected:?}: load it as that type")
            }
            Self::Edited => f.write_str(
                "the checkpoint does not match its checksum, so it was edited or damaged: use an \
                 untouched copy",
            ),
            Self::Invalid(reason) => write!(f, "the checkpoint is not valid: {reason}"),
            Self::Changed(part) => write!(
                f,
                "the {part} has changed since the checkpoint was made: use the program and data \
                 that made it, or start afresh"
            ),
            #[cfg(feature = "json")]
            Self::Read { path, cause } => write!(f, "cannot read {}: {cause}", path.display()),
            #[cfg(feature = "json")]
            Self::Parse { path, cause } => write!(f, "cannot load {}: {cause}", path.display()),
            #[cfg(feature = "json")]
            Self::Save(cause) => Display::fmt(cause, f),
            #[cfg(all(feature = "csv", feature = "json"))]
            Self::Run(cause) => Display::fmt(cause, f),
            #[cfg(all(feature = "csv", feature = "json"))]
            Self::Draws(cause) => Display::fmt(cause, f),
        }
    }
}

crate::error::error!(CheckpointError);
