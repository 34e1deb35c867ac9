//! From a log-density to a frozen kernel.
//!
//! A [`Tuner`] gives a whole P₂. [`teleport`] chooses only c, for a reference of your own, and
//! [`adapt`] tunes a kernel that has no teleport.

pub mod adapt;
mod entry;
mod export;
mod findings;
mod frozen;
mod journal;
mod length;
mod pilot;
mod pipeline;
mod teleport;
mod tuner;

pub use crate::kernel::fitted::moves::Gait;
pub use crate::kernel::fitted::{FittedKernel, FittedMixture};
pub use crate::probe::hazards::FarNans;
pub use crate::search::coverage::Coverage;
pub use findings::{Choice, Findings, Mode};
pub use frozen::Frozen;
pub use journal::Journal;
pub use teleport::teleport;
pub use tuner::Tuner;
