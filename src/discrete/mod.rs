//! Finite and countable Markov chains: build, analyse, simulate and estimate them.
//!
//! States count from 0 and rows sum to one: P(x, y) is the probability of a step from x to y.
//!
//! ```
//! use regenmc::discrete::{Counts, Matrix};
//! # use regenmc::rand_core::SeedableRng;
//! # let mut rng = regenmc::Generator::seed_from_u64(1);
//!
//! let weather = Matrix::new([[0.9, 0.1], [0.3, 0.7]])?.into_irreducible()?;
//! let [dry, _]: [f64; 2] = weather.stationary_law()?;
//! assert!((dry - 0.75).abs() < 1e-15);
//!
//! let mut counts = Counts::fixed::<2>();
//! for state in weather.simulator().path(0, &mut rng)?.take(10_000) {
//!     counts.push(state)?;
//! }
//! let rain_after_dry = counts.transition_interval(0, 1, 0.99)?;
//! assert!(rain_after_dry.contains(0.1));
//! # Ok::<(), regenmc::Error>(())
//! ```
//!
//! For a whole analysis of data, in your own labels and with an interval for any result, start from
//! `Observations`, or from `Panel` in continuous time. Those need `std`, and rest on these types:
//!
//! | Type | Holds |
//! |---|---|
//! | [`Counts`] | transitions seen in paths |
//! | [`FadingCounts`] | recent transitions, with the surprise of each new one |
//! | [`Table`] | non-negative numbers, such as P̂, whose rows need not sum to one |
//! | [`Matrix`] | a transition matrix, with what is known about it in its type |
//! | [`Simulator`] | a matrix prepared for steps in constant time |
//!
//! Each takes a [`Storage`]: [`Fixed`] needs no allocator; `Dense` and `Sparse` need `alloc`.

#[cfg(feature = "std")]
mod analysis;
mod cells;
mod classes;
mod compose;
mod counts;
mod error;
mod evolve;
mod fading;
mod fit;
mod hastings;
#[cfg(feature = "alloc")]
mod heap;
mod kernel;
#[cfg(feature = "alloc")]
mod labelled;
mod linear;
mod matrix;
mod narrow;
mod pair;
mod passage;
mod print;
mod simulate;
#[cfg(feature = "faer")]
mod spectrum;
mod stationary;
mod storage;
mod table;

#[doc(no_inline)]
pub use crate::Error;
#[cfg(feature = "std")]
pub use analysis::*;
pub use classes::{Class, Classes};
pub use counts::Counts;
pub use fading::{Counter, FadingCounts};
pub use fit::{IntervalEstimate, Occupation};
pub use hastings::Weights;
pub use kernel::{MatrixKernel, MatrixProposal};
pub use matrix::{Aperiodic, General, Irreducible, IsIrreducible, Matrix, Reversible, Stochastic};
pub use pair::pairs;
pub use simulate::{Path, Simulator};
pub use storage::{Fixed, MAX_DENSE_STATES, MAX_SPARSE_SIZE, Storage};
pub use table::Table;
#[cfg(feature = "alloc")]
pub use {
    fit::{ChiSquared, order_test},
    heap::{Dense, Sparse},
    labelled::LabelledCounts,
    pair::PairChain,
};
