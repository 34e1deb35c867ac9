//! Bayesian inference by Markov chain Monte Carlo, from a cluster to a microcontroller.
//!
//! Give it a model and data, or any log-density. It gives back estimates with error bars, and the
//! normalising constant, or evidence. It also analyses Markov chains on a finite set of states.
//!
//! | To | Start at |
//! |---|---|
//! | go from a model and data to a posterior | `model`, with the feature `std` |
//! | write a log-density by hand | [`Density`] |
//! | go from a log-density to an answer | `Tuner`, with the feature `std` |
//! | build a sampler by hand | [`kernel`], [`Proposal`], [`Reference`] |
//! | run it as many chains, in threads | `Run`, with the feature `alloc` |
//! | run it as one chain, with no allocator | [`Chain`] |
//! | test it | [`check`] |
//! | get a gradient, or send points to a cluster | `Batched`, with the feature `std` |
//! | sample on a device whose data change | [`embedded`] |
//! | analyse or estimate a finite chain | [`discrete`] |
//!
//! # Terms
//!
//! The *target* π is the law to be sampled, and a *kernel* is one random step that keeps it. The
//! usual kernel has two parts. The first, P₀, is a local step such as [`MetropolisHastings`]. The
//! second, P₁, is a [`Teleport`], which now and then jumps to a fresh draw from a simple law φ, the
//! *reference*. The two together are P₂.
//!
//! A jump that succeeds is a *landing*. It forgets the past, so the *tours* from one landing to the
//! next are independent. They give error bars with no burn-in, and log Z, the logarithm of the
//! target's normalising constant.
//!
//! ```
//! use regenmc::{rand_core::SeedableRng, *};
//!
//! // A standard normal law, without its constant Z = √(2π).
//! let target = |x: &f32| -0.5 * x * x;
//! let p0 = MetropolisHastings::new(RandomWalk::new(2.3)?);
//! // The reference, and a rough guess at log Z.
//! let p1 = Teleport::new(StudentT::new(0.0, 1.0, 4.0)?, 0.9)?;
//! let chain = Chain::new(target, p0.then(p1), 0.0, Generator::seed_from_u64(1))?;
//!
//! let mut tours = chain.tours(|x| [x * x])?;
//! let log_z = tours.run(100_000)?.log_evidence().unwrap();
//! assert!((log_z.value - 0.918939).abs() < 4.0 * log_z.error?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Code that is generic over [`Real`] runs on one float, or on 32 chains at once in the *lanes* of
//! vector instructions.
//!
//! # Errors
//!
//! [`Error`] is a bad argument, and [`ChainError`] says why a chain, a run or a tuning stopped. They
//! need no allocator, and the first converts into the second. With the feature `alloc`, every error
//! converts into `AnyError`, so return that from `main`. Each message gives the cause and the cure.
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
#[cfg(feature = "std")]
mod cluster;
pub mod density;
pub mod discrete;
pub mod embedded;
mod error;
pub mod estimate;
#[cfg(feature = "std")]
mod fit;
pub mod kernel;
#[cfg(feature = "std")]
pub mod model;
mod noise;
#[cfg(any(feature = "csv", feature = "json", feature = "plot"))]
pub mod output;
mod peak;
mod private;
#[cfg(feature = "std")]
mod probe;
#[cfg(feature = "alloc")]
mod product;
pub mod proposal;
pub mod real;
#[cfg(feature = "alloc")]
pub mod run;
#[cfg(feature = "std")]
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
        runs "../docs/runs.md"
        tuner "../docs/tuner.md"
        #[cfg(all(feature = "csv", feature = "diagnostics", feature = "plot"))]
        draws "../docs/draws.md"
    }
}
