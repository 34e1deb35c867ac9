//! Checks for any kernel, proposal, reference or acceptance rule, for tests and fuzz targets.
//!
//! | To check | Use |
//! |---|---|
//! | invariance and reversibility on a finite space, exactly | `transitions` (with `alloc`) |
//! | the same from exact draws of the target, on any space | [`Trials::invariance`], [`Trials::reversibility`] |
//! | a proposal's Hastings correction against its draws | [`Trials::proposal`] |
//! | a reference's density and normaliser against its draws | [`Trials::reference`] |
//! | a gradient against differences | [`gradient()`] |
//! | γ(u) = u·γ(1/u) | [`balance`] |
//! | that the state stays valid and nothing cached goes stale | [`cache`] |
//! | that lanes and a plain float step alike | `lanes` (with `alloc`) |
//!
//! Each returns a [`Failure`] that says what broke and where.
//!
//! ```
//! use regenmc::check::Trials;
//! use regenmc::{Noise, Normal, Proposal, Real};
//!
//! /// Drifts to the right, and wrongly claims to be symmetric.
//! struct Drift;
//!
//! impl Proposal<f64> for Drift {
//!     fn propose<R: Real<Scalar = f64>>(&self, x: &R, y: &mut R, noise: &mut impl Noise<R>) -> R {
//!         *y = *x + noise.normal() + 0.1;
//!         R::lit(0.0)
//!     }
//! }
//!
//! let verdict = Trials::new(1).proposal(Drift, &Normal::new(0.0, 1.0)?, |&x| [x]);
//! assert!(verdict.is_err());
//! # Ok::<(), regenmc::Error>(())
//! ```

#[cfg(feature = "alloc")]
mod branches;
mod bytes;
mod drift;
#[cfg(feature = "alloc")]
mod exact;
mod failure;
mod flows;
mod gradient;
#[cfg(feature = "alloc")]
mod lanes;
mod step;
mod trials;

pub use bytes::Bytes;
pub use failure::Failure;
pub use gradient::gradient;
pub use step::{balance, cache};
pub use trials::Trials;
#[cfg(feature = "alloc")]
pub use {
    exact::{Transitions, transitions},
    lanes::lanes,
};
