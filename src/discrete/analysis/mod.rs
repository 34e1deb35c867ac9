//! Whole analyses, from data to an answer with its interval, in the user's labels and in `f64`.
//!
//! `Observations` give a `Fit`, which is a `MarkovChain` with a posterior. In continuous time, a
//! `Panel` gives a `RateFit`, which is a `RateMatrix` with its errors. The arithmetic is done on
//! numbered states, by the rest of the module.

mod absorption;
mod chain;
mod draws;
mod fit;
mod flux;
mod label;
#[cfg(feature = "faer")]
mod modes;
mod observations;
mod order;
mod panel;
mod paths;
mod posterior;
mod rates;
mod records;
mod structure;
mod validation;
mod values;

pub use absorption::AbsorptionTimes;
pub use chain::MarkovChain;
pub use fit::Fit;
pub use flux::ReactiveFlux;
pub use label::{AsLabel, Label};
pub use observations::Observations;
pub use order::{Order, Orders};
pub use panel::{Panel, RateFit};
pub use rates::RateMatrix;
pub use validation::{ChapmanKolmogorov, Comparison};
pub use values::{ByPair, ByState};
#[cfg(feature = "faer")]
pub use {
    modes::{Eigenmode, MetastableSets},
    validation::ImpliedTimescales,
};

type Result<T> = core::result::Result<T, crate::AnyError>;
/// Non-negative numbers by pair of numbered states.
type Pairs = super::Table<f64, super::Sparse>;
