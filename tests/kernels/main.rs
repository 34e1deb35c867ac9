//! Gradient kernels, blocks, Gibbs steps, local moves and adaptation.
//!
//! A statistical check allows 4.5 standard errors, so the few hundred here would raise a false alarm
//! for about one seed in 500.
#![cfg(feature = "alloc")]

mod adapt;
mod annealed;
mod blocks;
mod gradients;
mod hamiltonian;
#[path = "../../examples/common/lattice.rs"]
mod lattice;
mod local;
mod mixing;
mod models;

use regenmc::rand_core::SeedableRng;
use regenmc::{Estimate, Generator, Scalar};

const SIGMAS: f64 = 4.5;

fn rng(seed: u64) -> Generator {
    Generator::seed_from_u64(seed)
}

/// How many of its standard errors `estimate` lies from `truth`.
fn score<F: Scalar>(estimate: Estimate<F>, truth: f64) -> f64 {
    (estimate.value.as_f64() - truth).abs() / estimate.error.unwrap().as_f64()
}

#[track_caller]
fn assert_covers<F: Scalar>(estimates: &[Estimate<F>], truths: &[f64]) {
    assert_eq!(estimates.len(), truths.len());
    for (&estimate, &truth) in estimates.iter().zip(truths) {
        assert!(score(estimate, truth) < SIGMAS, "{estimate:?} misses {truth}");
    }
}
