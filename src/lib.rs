//! Regenerative Markov chain Monte Carlo.
#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

pub mod density;
pub mod estimate;
pub mod kernel;
#[cfg(any(feature = "csv", feature = "plot"))]
pub mod output;
pub mod real;

pub use real::{Real, Scalar};
