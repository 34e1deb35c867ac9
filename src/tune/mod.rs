//! From a log-density to a frozen kernel.
//!
//! A [`Tuner`] gives a whole P₂. [`teleport`] chooses only c, for a reference of your own, and
//! [`adapt`] tunes a kernel that has no teleport.

// `pipeline` calls the stages in order: `search` finds the peaks, `fit` a reference for them,
// `ladder` the teleport and `length` the run. All of them work on rows of `f64`, through a `probe`.

pub mod adapt;
mod algebra;
mod chains;
mod constant;
mod entry;
mod export;
mod findings;
mod fit;
mod frozen;
mod hazards;
mod journal;
mod ladder;
mod length;
mod pipeline;
mod probe;
mod region;
mod scouts;
mod search;
#[cfg(test)]
mod testing;
mod tuner;

pub use crate::kernel::fitted::moves::Gait;
pub use crate::kernel::fitted::{FittedKernel, FittedMixture};
pub use constant::teleport;
pub use findings::{Choice, Coverage, FarNans, Findings, Mode};
pub use frozen::Frozen;
pub use journal::Journal;
pub use tuner::Tuner;
