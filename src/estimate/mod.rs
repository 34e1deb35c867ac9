//! Estimates with error bars, from mergeable accumulators of constant size.

pub(crate) mod error_bar;
mod estimator;
pub(crate) mod mixing;
pub(crate) mod moments;
mod normal;
pub(crate) mod tally;

pub use crate::error::Withheld;
pub use error_bar::Estimate;
pub use estimator::Estimator;
pub(crate) use normal::normal_quantile;

#[cfg(feature = "diagnostics")]
mod autocovariance;
#[cfg(feature = "alloc")]
pub(crate) mod backlog;
#[cfg(feature = "alloc")]
pub(crate) mod column;
#[cfg(feature = "diagnostics")]
mod diagnostics;
#[cfg(feature = "alloc")]
pub(crate) mod draws;
#[cfg(feature = "alloc")]
mod geyer;
#[cfg(feature = "alloc")]
mod histogram;
#[cfg(feature = "alloc")]
mod loo;
#[cfg(feature = "alloc")]
pub(crate) mod memory;
#[cfg(feature = "diagnostics")]
mod ranks;

#[cfg(feature = "diagnostics")]
pub use diagnostics::Diagnostics;
#[cfg(feature = "alloc")]
pub use {
    column::Column,
    draws::Draws,
    histogram::Histogram,
    loo::{Loo, LooPoint, Score},
};

/// The longest tour or batch: `f32` counts no further.
pub(crate) const MAX_TOUR: u32 = 1 << 24;
