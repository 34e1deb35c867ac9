//! Why a model gave no posterior, and the cure.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Display};

use crate::batch::Untraced;
use crate::estimate::DrawsError;
use crate::run::Mismatch;
use crate::tune::TuneError;
use crate::{ChainError, Error};

/// What went wrong with a model, its sampling or its checks.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub enum ModelError {
    /// A statement of the model is not valid.
    Statement {
        /// The name in it, or `add` for a term of your own.
        name: String,
        /// The entry at fault, from 0, if the name has several.
        index: Option<usize>,
        /// What is wrong, and the cure.
        problem: String,
    },
    /// The model declares no parameter that can vary.
    NoParameters,
    /// The model observes nothing that could be left out.
    NoObservations,
    /// The closure does not do the same each time.
    Untraced(Untraced),
    /// A setting is not valid, or the model is too large.
    Invalid(Error),
    /// Tuning failed. A point is in free coordinates.
    Tune(TuneError<Vec<f64>>),
    /// The run stopped. A point is in free coordinates.
    Run(ChainError<Vec<f64>>),
    /// Saved progress belongs to another run.
    Mismatch(Mismatch),
    /// Draws could not be kept or found.
    Draws(DrawsError),
    /// A posterior has no evidence, for this reason.
    NoEvidence(&'static str),
    /// Two models that are compared have observed different data.
    DifferentData,
}

impl Display for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Statement { name, index: None, problem } => {
                write!(f, "`{}`: {problem}", name.escape_debug())
            }
            Self::Statement { name, index: Some(index), problem } => {
                write!(f, "`{}[{}]`, at index {index}: {problem}", name.escape_debug(), index + 1)
            }
            Self::NoParameters => {
                f.write_str("the model has no parameter to sample: declare one with `parameter`")
            }
            Self::NoObservations => f.write_str(
                "the model observes no data: use `observe`, since a term from `add` cannot be left out",
            ),
            Self::Untraced(Untraced::Mismatch) => f.write_str(
                "the model did not do the same in two calls: draw any random data before it, and \
                 keep no state in it",
            ),
            Self::Untraced(Untraced::PlainFloats) => f.write_str(
                "the model takes a plain float out of a `Value`: compute with values throughout",
            ),
            Self::Untraced(reason) => write!(f, "the model cannot be traced, since {reason}"),
            Self::Invalid(error) => Display::fmt(error, f),
            Self::Tune(error) => Display::fmt(error, f),
            Self::Run(error) => Display::fmt(error, f),
            Self::Mismatch(error) => Display::fmt(error, f),
            Self::Draws(error) => Display::fmt(error, f),
            Self::NoEvidence(reason) => write!(f, "there is no evidence, since {reason}"),
            Self::DifferentData => f.write_str(
                "the models observe different data: give both the same numbers, on the same scale",
            ),
        }
    }
}

crate::error::error!(ModelError);

macro_rules! causes {
    ($($variant:ident($cause:ty)),*) => {$(
        impl From<$cause> for ModelError {
            fn from(cause: $cause) -> Self {
                Self::$variant(cause)
            }
        }
    )*};
}

causes!(
    Untraced(Untraced),
    Invalid(Error),
    Tune(TuneError<Vec<f64>>),
    Run(ChainError<Vec<f64>>),
    Mismatch(Mismatch),
    Draws(DrawsError)
);
