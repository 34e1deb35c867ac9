//! From data and a model to a posterior, in one call.
//!
//! A model is a closure that declares parameters with their priors, and observes data. It is traced,
//! tuned and run by the rest of this crate.
//!
//! ```
//! use regenmc::model::*;
//!
//! // Seven heads in ten tosses.
//! let posterior = sample(|m| {
//!     let p = m.parameter("p", beta(1.0, 1.0));
//!     m.observe("heads", 7, binomial(10, p));
//! })?;
//! println!("{posterior}");
//!
//! let (p, evidence) = (posterior.get("p").unwrap().mean, posterior.log_evidence()?);
//! assert!((p.value - 8.0 / 12.0).abs() < 4.0 * p.error?);
//! assert!((evidence.value + 11.0_f64.ln()).abs() < 4.0 * evidence.error?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | make statements | [`Model`] |
//! | compute | [`Value`], [`dot`], [`log_sum_exp`], [`Cholesky`] |
//! | choose a law | the functions below, and [`Law`] to truncate one |
//! | set a seed, watch, resume or shard | [`Sampler`] |
//! | read, predict and compare | [`Posterior`], [`prior_predictive`] |

mod algebra;
mod centring;
mod chart;
mod family;
mod formulas;
mod joint;
mod law;
mod laws;
mod layout;
mod pass;
mod pilot;
mod pointwise;
mod posterior;
mod progress;
mod replay;
mod sampler;
mod standard;
mod starts;
mod statements;
mod support;
mod table;
mod target;
mod value;
mod warp;

#[doc(no_inline)]
pub use crate::AnyError;
pub use algebra::{Cholesky, dot, log_sum_exp};
pub use joint::{CorrelationLaw, VectorLaw, dirichlet, lkj, multivariate_normal, ordered};
pub use law::{Law, Laws};
pub use laws::*;
pub use posterior::{Posterior, Summary};
pub use progress::SamplerProgress;
pub use replay::prior_predictive;
pub use sampler::{Sampler, sample};
pub use statements::Model;
pub use value::{Condition, Value};
