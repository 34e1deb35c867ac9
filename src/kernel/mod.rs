//! Markov kernels.

mod acceptance;

pub use acceptance::{Acceptance, Barker, Metropolis};
