//! The discrete module against exact matrices, closed forms and nominal rates.
#![cfg(feature = "alloc")]

#[macro_use]
mod support;

#[cfg(feature = "std")]
mod absorbing;
mod analysis;
mod build;
#[cfg(feature = "std")]
#[allow(dead_code, reason = "shared with the benchmarks")]
#[path = "../../benches/common/chains.rs"]
mod chains;
#[cfg(feature = "std")]
mod continuous;
mod counts;
mod fading;
mod inference;
mod kernels;
mod large;
#[cfg(feature = "std")]
mod metastable;
mod narrow;
#[cfg(feature = "std")]
mod posterior;
mod properties;
mod simulation;
