//! From a log-density to a frozen kernel.
//!
//! A [`Tuner`] gives a whole P₂. [`teleport`] chooses only c, for a reference of your own, and
//! [`adapt`] tunes a kernel that has no teleport.

pub mod adapt;
mod adapt_metric;
mod adapt_step;
mod climb;
mod em;
mod error;
mod export;
mod findings;
mod growth;
mod hazards;
mod pilot;
mod population;
mod probe;
mod search;
mod tuner;

pub use error::TuneError;
pub use findings::{FarNans, Findings, Mode};
pub use pilot::teleport;
pub use tuner::{FittedKernel, FittedMixture, Frozen, Tuner};
