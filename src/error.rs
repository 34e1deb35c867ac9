//! What can go wrong, and the cure.

use core::fmt::{self, Debug, Display};

/// Makes a type with a `Display` an error. Its `Debug` is the same sentence, since that is what `?`
/// in `main` and `unwrap` show.
macro_rules! error {
    ([$($generics:tt)*] $error:ty) => {
        impl<$($generics)*> core::fmt::Debug for $error {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                core::fmt::Display::fmt(self, f)
            }
        }

        impl<$($generics)*> core::error::Error for $error {}
    };
    ($error:ty) => {
        $crate::error::error!([] $error);
    };
}
pub(crate) use error;

/// A parameter that is not valid.
#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// A parameter is out of range.
    Parameter {
        /// What the parameter is.
        name: &'static str,
        /// Its position, if it is one of several.
        index: Option<usize>,
        /// What it must be.
        requirement: &'static str,
    },
    /// Two lengths disagree.
    Dimension {
        /// What has the wrong length.
        name: &'static str,
        /// The length that it needs.
        expected: usize,
        /// The length that it has.
        found: usize,
    },
}

impl Error {
    #[inline]
    pub(crate) fn require(
        holds: bool,
        name: &'static str,
        index: Option<usize>,
        requirement: &'static str,
    ) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::Parameter { name, index, requirement }) }
    }

    #[inline]
    pub(crate) fn require_length(
        name: &'static str,
        expected: usize,
        found: usize,
    ) -> Result<(), Self> {
        if expected == found { Ok(()) } else { Err(Self::Dimension { name, expected, found }) }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Parameter { name, index: None, requirement } => {
                write!(f, "{name} must be {requirement}")
            }
            Self::Parameter { name, index: Some(index), requirement } => {
                write!(f, "{name} at index {index} must be {requirement}")
            }
            Self::Dimension { name, expected, found } => {
                write!(f, "{name} has length {found}: give it length {expected}")
            }
        }
    }
}

error!(Error);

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

/// Why a chain or a run over states `X` stopped.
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
}

#[cfg(feature = "std")]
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
                "a tour passed {limit} steps, last at {point:?}: give the reference more weight \
                 there, bring log c nearer to log Z, or raise the tour limit"
            ),
        }
    }
}

error!([X: Debug] ChainError<X>);
