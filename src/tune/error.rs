//! Why tuning failed, and the cure.

use core::fmt::{self, Debug, Display};

use crate::{ChainError, Error};

/// Why no frozen kernel came of tuning on the states `X`.
#[derive(Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum TuneError<X> {
    /// A parameter is not valid, or the density failed at a point.
    Chain(ChainError<X>),
    /// The log-density was −∞ at every point tried.
    NoSupport {
        /// The number of points.
        tried: u64,
    },
    /// The density does not fall away in some direction, so it has no finite integral.
    Improper {
        /// The index of the coordinate that changes most along that direction.
        coordinate: usize,
    },
    /// The job cannot be done within this many density calls.
    Budget {
        /// The most calls allowed.
        budget: u64,
        /// A lower bound on what would do, from the calls made so far.
        least: u64,
    },
    /// No step was short enough to be accepted, or the draws had no width: the mass lies on a point
    /// or a surface, or the density gives another value each time.
    NoScale,
    /// The callback for progress asked to stop.
    Cancelled,
}

impl<X> TuneError<X> {
    /// The same error, with its point as another type.
    pub(super) fn map<Y>(self, to: impl FnOnce(X) -> Y) -> TuneError<Y> {
        match self {
            Self::Chain(error) => TuneError::Chain(error.map(to)),
            Self::NoSupport { tried } => TuneError::NoSupport { tried },
            Self::Improper { coordinate } => TuneError::Improper { coordinate },
            Self::Budget { budget, least } => TuneError::Budget { budget, least },
            Self::NoScale => TuneError::NoScale,
            Self::Cancelled => TuneError::Cancelled,
        }
    }
}

impl<X> From<ChainError<X>> for TuneError<X> {
    fn from(error: ChainError<X>) -> Self {
        Self::Chain(error)
    }
}

impl<X> From<Error> for TuneError<X> {
    fn from(error: Error) -> Self {
        Self::Chain(error.into())
    }
}

impl<X: Debug> Display for TuneError<X> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Chain(error) => Display::fmt(error, f),
            Self::NoSupport { tried } => write!(
                f,
                "the log-density is -inf at all {tried} points tried: search where the support is"
            ),
            Self::Improper { coordinate } => write!(
                f,
                "the density is improper, as it does not fall away along the coordinate at index \
                 {coordinate}: give every parameter a proper prior, or return -inf outside the \
                 support (a search box does not cut the target); and check that it is a \
                 logarithm, with the right sign"
            ),
            Self::Budget { budget, least } => write!(
                f,
                "a budget of {budget} density calls is too small for this target: give it at least \
                 {least}"
            ),
            Self::Cancelled => f.write_str("the tuning was cancelled: resume it from its journal"),
            Self::NoScale => f.write_str(
                "no scale fits the density, whose mass seems to lie on a point or a surface: remove \
                 a parameter that the others determine, non-centre a hierarchy, and give the same \
                 value at each call",
            ),
        }
    }
}

crate::error::error!([X: Debug] TuneError<X>);
