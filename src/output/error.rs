//! What can go wrong with files and pictures.

use core::fmt;
use std::io;
use std::path::PathBuf;
use std::string::String;

use crate::estimate::DrawsError;

/// Why draws could not be written or plotted.
#[non_exhaustive]
pub enum OutputError {
    /// A file could not be saved. Any earlier file at the path is as it was.
    Save {
        /// The path asked for.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A file of draws cannot be begun or resumed. It is as it was.
    Resume {
        /// The file.
        path: PathBuf,
        /// What is the matter with it, and the cure.
        reason: &'static str,
    },
    /// A writer failed.
    Write(io::Error),
    /// The draws do not allow it.
    Draws(DrawsError),
    /// A plot got too few or too many columns or tables.
    PlotSize {
        /// The number given.
        given: usize,
        /// The most that this plot takes.
        limit: usize,
    },
    /// The plotting library failed, with this message.
    Drawing(String),
}

impl fmt::Display for OutputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Save { path, cause } => write!(
                f,
                "cannot save {}: {cause}; choose a writable file in a folder that exists, is \
                 writable and has room",
                path.display()
            ),
            Self::Resume { path, reason } => write!(f, "{} {reason}", path.display()),
            Self::Write(cause) => write!(f, "cannot write the draws: {cause}"),
            Self::Draws(cause) => cause.fmt(f),
            Self::PlotSize { given, limit } => write!(
                f,
                "this plot takes 1 to {limit} columns or tables, not {given}: `Draws::select` \
                 picks columns"
            ),
            Self::Drawing(message) => write!(f, "cannot draw the plot: {message}"),
        }
    }
}

crate::error::error!(OutputError);

impl From<DrawsError> for OutputError {
    fn from(cause: DrawsError) -> Self {
        Self::Draws(cause)
    }
}
