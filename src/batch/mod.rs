//! The batch target: points in, and log-densities and perhaps gradients out.
//!
//! It is the one interface between a user's code and all that is automatic. [`Batched`] makes one
//! from a density, by tracing it if it can, and makes any of them a target for chains, runs and
//! tuners.

mod batched;
mod lent;
mod points;
mod spread;

use alloc::boxed::Box;
use core::fmt::{self, Display};

pub use batched::Batched;
pub(crate) use batched::Erased;
pub(crate) use lent::{Lent, has_own_gradient};

pub use crate::trace::Untraced;
use crate::{Error, Scalar};

/// Why a [`BatchTarget`] could not give its values, such as a lost connection.
pub type BatchError = Box<dyn core::error::Error + Send + Sync>;

/// A log-density that takes many points at a time.
///
/// Implement it to send them to a pool or a cluster. The points lie one after another in a slice.
/// Several threads may call at once, and a point's value must not depend on which of them does.
///
/// ```
/// use regenmc::batch::{BatchError, BatchTarget};
/// use regenmc::{Batched, Tuner};
///
/// struct Remote;
///
/// impl BatchTarget for Remote {
///     fn dimension(&self) -> usize {
///         2
///     }
///
///     fn log_densities(&self, points: &[f64], values: &mut [f64]) -> Result<(), BatchError> {
///         for (x, value) in points.chunks(2).zip(values) {
///             *value = -0.5 * (x[0] * x[0] + x[1] * x[1]);
///         }
///         Ok(())
///     }
/// }
///
/// let tuner = Tuner::in_box(Batched::new(Remote), [-5.0; 2], [5.0; 2])?;
/// # Ok::<(), BatchError>(())
/// ```
pub trait BatchTarget<F: Scalar = f64>: Send + Sync {
    /// The number of coordinates of a point.
    fn dimension(&self) -> usize;

    /// Writes the log-density at each of the `points` to `values`: −∞ outside the support.
    fn log_densities(&self, points: &[F], values: &mut [F]) -> Result<(), BatchError>;

    /// Whether [`gradients`](Self::gradients) is implemented.
    fn has_gradient(&self) -> bool {
        false
    }

    /// The same, and the `gradients` too, laid out as the points are. A gradient matters only where
    /// the log-density is finite.
    fn gradients(
        &self,
        points: &[F],
        values: &mut [F],
        gradients: &mut [F],
    ) -> Result<(), BatchError> {
        let _ = (points, values, gradients);
        Err(NO_GRADIENT.into())
    }

    /// How it computes its values.
    fn evaluation(&self) -> Evaluation {
        Evaluation::Direct
    }
}

pub(crate) const WITH_GRADIENT: &str = "one with a gradient: write it as a type over `Real` with no \
                                        `lane` or `from_fn`, give its gradient by hand, or use a \
                                        random walk";
const NO_GRADIENT: Error =
    Error::Parameter { name: "the target", index: None, requirement: WITH_GRADIENT };

/// How a [`BatchTarget`] computes its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Evaluation {
    /// By its own code.
    Direct,
    /// By the program of its trace.
    Traced {
        /// What a value with its gradient takes: a measure of cost that needs no clock.
        operations: u64,
    },
    /// By its own code, one point at a time, since it could not be traced.
    Untraced(Untraced),
}

impl Display for Evaluation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Direct => f.write_str("the density is evaluated directly"),
            Self::Traced { operations } => {
                write!(f, "the density is traced, to {operations} operations with its gradient")
            }
            Self::Untraced(reason) => {
                write!(f, "the density is evaluated directly, since {reason}")
            }
        }
    }
}
