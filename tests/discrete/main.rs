//! The discrete module against exact matrices, closed forms and nominal rates.
#![cfg(feature = "alloc")]

#[macro_use]
mod support;

mod analysis;
mod build;
mod counts;
mod inference;
mod kernels;
mod large;
mod narrow;
mod properties;
mod simulation;
