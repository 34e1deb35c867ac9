//! Regenerative Markov chain Monte Carlo.
#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

mod chain;
pub mod check;
#[cfg(feature = "serde")]
pub mod checkpoint;
pub mod density;
pub mod discrete;
mod error;
pub mod estimate;
pub mod kernel;
mod noise;
#[cfg(any(feature = "csv", feature = "json", feature = "plot"))]
pub mod output;
pub mod proposal;
pub mod real;
#[cfg(feature = "alloc")]
pub mod run;
mod state;
#[cfg(feature = "alloc")]
pub mod tune;

pub use rand_core;

pub use chain::{Chain, Step, StreamError, Tour, Tours};
pub use density::{Density, Gradient, Mixture, Normal, Reference, StudentT, Uniform, UniformSet};
pub use error::{ChainError, Defect, Error};
pub use estimate::{Estimate, Estimator, Withheld};
pub use kernel::{Compose, Hmc, Kernel, Mala, MetropolisHastings, Teleport};
pub use noise::Noise;
pub use proposal::{Independent, Proposal, RandomWalk};
pub use real::{Real, Scalar};
#[cfg(feature = "alloc")]
pub use run::{Quantities, Report, Run};
pub use state::{State, Vector};
#[cfg(feature = "alloc")]
pub use tune::Tuner;

/// A fast generator for a [`Chain`], and the one that runs use. Any `rand_core` generator will do.
pub type Generator = rand_xoshiro::Xoshiro256PlusPlus;
