//! Why a chain, a run or a tuning stopped.

use core::fmt::{self, Debug, Display};

use super::{Error, error};

/// The part of a model that gave a value which no chain can use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Defect {
    /// The target's log-density is NaN or +∞.
    Density,
    /// A proposed point holds a NaN.
    Proposal,
    /// The Hastings correction or the acceptance rule gave NaN.
    Acceptance,
    /// The reference's log-density is NaN or +∞, or is −∞ at one of its own draws.
    Reference,
    /// The quantity with this index is NaN or infinite.
    Quantity(usize),
    /// At the state, the gradient is NaN or comes with another log-density than the target's.
    Gradient,
    /// The changes of local moves are NaN or +∞, or do not add up to the log-density.
    Change,
    /// A block's kernel does not suit the shape that its part has taken.
    Block,
    /// A batch target returned an error.
    Batch,
    /// The target has mass beyond the end of a map of [`bounded`](crate::density::bounded).
    CutOff,
    /// The density is infinite at a bound, with mass so close to it that the chain cannot follow.
    Pole,
    /// The floats are too far apart for the target's width in the coordinate with this index.
    Coarse(usize),
}

/// Why a chain, a run or a tuning over states `X` stopped.
#[derive(Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum ChainError<X> {
    /// A parameter is not valid.
    Invalid(Error),
    /// The log-density is −∞ at this start.
    OutsideSupport(X),
    /// Part of the model failed at a point. The chain did not move to a point that it cannot use.
    Defect {
        /// The part that failed.
        defect: Defect,
        /// Where it failed.
        point: X,
    },
    /// None of the first draws of the reference landed.
    NoLanding {
        /// The number of draws.
        limit: u32,
    },
    /// A tour did not end.
    TourTooLong {
        /// The most steps allowed.
        limit: u32,
        /// Where the chain then stood.
        point: X,
    },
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
    /// Tuning and its run cannot be done within this many density calls.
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

#[cfg(feature = "alloc")]
impl<X> ChainError<X> {
    /// The same error, with its point as another type.
    pub(crate) fn map<Y>(self, to: impl FnOnce(X) -> Y) -> ChainError<Y> {
        match self {
            Self::Invalid(error) => ChainError::Invalid(error),
            Self::OutsideSupport(point) => ChainError::OutsideSupport(to(point)),
            Self::Defect { defect, point } => ChainError::Defect { defect, point: to(point) },
            Self::NoLanding { limit } => ChainError::NoLanding { limit },
            Self::TourTooLong { limit, point } => {
                ChainError::TourTooLong { limit, point: to(point) }
            }
            Self::NoSupport { tried } => ChainError::NoSupport { tried },
            Self::Improper { coordinate } => ChainError::Improper { coordinate },
            Self::Budget { budget, least } => ChainError::Budget { budget, least },
            Self::NoScale => ChainError::NoScale,
            Self::Cancelled => ChainError::Cancelled,
        }
    }
}

impl<X> From<Error> for ChainError<X> {
    fn from(error: Error) -> Self {
        Self::Invalid(error)
    }
}

impl<X: Debug> Display for ChainError<X> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(error) => Display::fmt(error, f),
            Self::OutsideSupport(x) => {
                write!(f, "the log-density is -inf at the start {x:?}: start inside the support")
            }
            Self::Defect { defect, point: x } => match defect {
                Defect::Density => write!(
                    f,
                    "the log-density is NaN or +inf at {x:?}: return a finite value inside the \
                     support and -inf outside it, and map a parameter with `density::bounded` if \
                     the density is infinite at its bound"
                ),
                Defect::Proposal => {
                    write!(f, "the proposed point {x:?} holds a NaN: fix the code that drew it")
                }
                Defect::Acceptance => write!(
                    f,
                    "the Hastings correction or the acceptance rule is NaN for a move from {x:?}: \
                     return -inf for a move that cannot be reversed"
                ),
                Defect::Reference => write!(
                    f,
                    "the reference's log-density is not valid at {x:?}: it must be finite at its \
                     own draws, and finite or -inf elsewhere"
                ),
                Defect::Gradient => write!(
                    f,
                    "the gradient at {x:?} is NaN or comes with another log-density than the \
                     target's: return the same value from both, and write the gradient by hand \
                     if the density calls `Real::from_fn`"
                ),
                Defect::Change => write!(
                    f,
                    "the change of a local move near {x:?} is not that of the log-density: return \
                     the new value minus the old, or -inf outside the support"
                ),
                Defect::Block => write!(
                    f,
                    "a block's kernel does not suit its part of {x:?}: keep that part's length, or \
                     use a kernel that takes any"
                ),
                Defect::Batch => write!(
                    f,
                    "the batch target failed on a batch with the point {x:?}: `Batched::take_failure` \
                     on a clone of it gives the cause"
                ),
                Defect::CutOff => write!(
                    f,
                    "a bounded map cuts off the target at {x:?}, where its parameter rounds to a \
                     bound: write the density in the free coordinate (x for ln of a positive \
                     parameter, `ln_logistic(x)` for ln p), use f64, or choose a proper prior with \
                     less mass at the bound"
                ),
                Defect::Pole => write!(
                    f,
                    "the density is infinite at a bound near {x:?}, and holds mass there that the \
                     chain would miss: sample the logarithm or the logit of that parameter, as \
                     with the maps of `density::bounded`"
                ),
                Defect::Coarse(index) => write!(
                    f,
                    "the floats are too far apart for the target's width in the coordinate at \
                     index {index} of {x:?}: subtract an offset from that parameter and its data, \
                     or use a wider float"
                ),
                Defect::Quantity(index) => write!(
                    f,
                    "the quantity at index {index} is not finite at {x:?}: define it on the whole \
                     support"
                ),
            },
            Self::NoLanding { limit } => write!(
                f,
                "none of {limit} draws of the reference landed: lower log c, or move the reference \
                 to where the target has mass"
            ),
            Self::TourTooLong { limit, point } => write!(
                f,
                "a tour passed {limit} steps, last at {point:?}: a tuner has missed a mode \
                 there, so narrow the priors or the box round it; for a kernel of your own, give the \
                 reference more weight there, bring log c nearer to log Z, or raise the tour limit"
            ),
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

error!([X: Debug] ChainError<X>);
