//! Markov chain Monte Carlo with valid error bars, no burn-in, and the normalising constant.
//!
//! A [`MetropolisHastings`] kernel P₀ followed by a [`Teleport`] P₁ is P₂, `p0.then(p1)`. Each
//! landing of the teleport starts a tour that is independent of all others.
//!
//! | To | Start at |
//! |---|---|
//! | go from data and a model to a posterior | `model`, with the feature `std` |
//! | write a target | [`Density`], over [`Real`] or as a closure |
//! | go from a target and a box to an answer | `Tuner`, with the feature `std` |
//! | run a kernel in SIMD lanes and threads | `Run`, with the feature `alloc` |
//! | get a gradient, or send points to a cluster | `Batched`, with the feature `std` |
//! | step one chain, with no allocator | [`Chain`] |
//! | fit a kernel on a device whose data change | [`embedded`] |
//! | choose or write a kernel | [`kernel`], [`Proposal`], [`Reference`] |
//! | test a kernel | [`check`] |
//! | analyse or estimate a finite chain | [`discrete`] |
//!
//! ```
//! use regenmc::{rand_core::SeedableRng, *};
//!
//! let target = |x: &f32| -0.5 * x * x;
//! let p0 = MetropolisHastings::new(RandomWalk::new(2.3)?);
//! let p1 = Teleport::new(StudentT::new(0.0, 1.0, 4.0)?, 0.9)?;
//! let chain = Chain::new(target, p0.then(p1), 0.0, Generator::seed_from_u64(1))?;
//!
//! let mut tours = chain.tours(|x| [x * x])?;
//! let log_z = tours.run(100_000)?.log_evidence().unwrap();
//! assert!((log_z.value - 0.918939).abs() < 4.0 * log_z.error?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![cfg_attr(docsrs, feature(doc_cfg))]
#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

#[cfg(feature = "std")]
pub mod batch;
mod chain;
pub mod check;
#[cfg(feature = "serde")]
pub mod checkpoint;
pub mod density;
pub mod discrete;
pub mod embedded;
mod error;
pub mod estimate;
pub mod kernel;
#[cfg(feature = "std")]
pub mod model;
mod noise;
#[cfg(any(feature = "csv", feature = "json", feature = "plot"))]
pub mod output;
mod private;
pub mod proposal;
pub mod real;
#[cfg(feature = "alloc")]
pub mod run;
mod search;
mod state;
#[cfg(feature = "std")]
mod trace;
#[cfg(feature = "std")]
pub mod tune;

pub use rand_core;

#[cfg(feature = "std")]
pub use batch::Batched;
pub use chain::{Chain, Step, StreamError, Tour, Tours};
pub use density::{Density, Gradient, Mixture, Normal, Reference, StudentT, Uniform, UniformSet};
#[cfg(feature = "alloc")]
pub use error::AnyError;
pub use error::{ChainError, Defect, Error, Withheld};
pub use estimate::{Estimate, Estimator};
pub use kernel::{Compose, Hmc, Kernel, Mala, MetropolisHastings, Teleport};
#[cfg(feature = "std")]
pub use model::sample;
pub use noise::Noise;
pub use proposal::{Independent, Proposal, RandomWalk};
pub use real::{Real, Scalar};
#[cfg(feature = "alloc")]
pub use run::{Quantities, Report, Run};
pub use state::{State, Vector};
#[cfg(feature = "std")]
pub use tune::Tuner;

/// A fast generator for a [`Chain`], and the one that runs use. Any `rand_core` generator will do.
pub type Generator = rand_xoshiro::Xoshiro256PlusPlus;

/// The programs in the manual are tests.
#[cfg(all(doctest, feature = "std"))]
mod manual {
    macro_rules! pages {
        ($($(#[$gate:meta])? $name:ident $path:literal)*) => {$(
            $(#[$gate])?
            #[doc = include_str!($path)]
            mod $name {}
        )*};
    }
    pages! {
        readme "../README.md"
        #[cfg(all(feature = "faer", feature = "plot"))]
        discrete "../docs/discrete.md"
        embedded "../docs/embedded.md"
        fuzzing "../docs/fuzzing.md"
        gradients "../docs/gradients.md"
        kernels "../docs/kernels.md"
        matrices "../docs/matrices.md"
        models "../docs/models.md"
        posteriors "../docs/posteriors.md"
        tuner "../docs/tuner.md"
        #[cfg(all(feature = "csv", feature = "diagnostics", feature = "plot"))]
        draws "../docs/draws.md"
    }
}
