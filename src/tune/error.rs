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
    /// The mass found kept growing, so the density seems to have no finite integral. A box or prior
    /// that is hundreds of its widths from the mass looks the same.
    Improper,
    /// Tuning could not finish within this many density calls.
    Budget {
        /// The most calls allowed.
        budget: u64,
    },
    /// No mixture came close enough to the target for short tours.
    NoReference,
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
            Self::Improper => f.write_str(
                "the density seems flat or unbounded, as its mass keeps growing: give every \
                 parameter a proper prior, or return -inf outside the support (the box does not \
                 cut the target); if it is proper, check that it is a logarithm, with the right \
                 sign, and that the box or prior is near its mass",
            ),
            Self::Budget { budget } => write!(
                f,
                "a budget of {budget} density calls is too small to tune this target: raise it, or \
                 search a smaller box"
            ),
            Self::NoReference => f.write_str(
                "no usable reference was found, as happens in high dimensions and on funnels: \
                 reparametrise, raise the budget, or run a plain Metropolis–Hastings or \
                 Hamiltonian kernel with `Run::batch_means`",
            ),
        }
    }
}

crate::error::error!([X: Debug] TuneError<X>);
