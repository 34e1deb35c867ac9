//! Estimates from chains.

#[cfg(feature = "diagnostics")]
mod autocovariance;
#[cfg(feature = "alloc")]
pub(crate) mod column;
#[cfg(feature = "diagnostics")]
mod diagnostics;
#[cfg(feature = "alloc")]
pub(crate) mod draws;
#[cfg(feature = "alloc")]
mod draws_error;
#[cfg(feature = "alloc")]
mod geyer;
#[cfg(feature = "alloc")]
mod histogram;
#[cfg(feature = "diagnostics")]
mod ranks;

#[cfg(feature = "diagnostics")]
pub use diagnostics::Diagnostics;
#[cfg(feature = "alloc")]
pub use {
    column::{Column, Statistic},
    draws::Draws,
    draws_error::DrawsError,
    histogram::Histogram,
};
