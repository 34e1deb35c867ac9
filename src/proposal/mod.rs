//! Proposals q(x, ·) for Metropolis–Hastings.

mod independent;
mod local;
pub(crate) mod walk;

pub use independent::Independent;
pub use local::LocalProposal;
pub use walk::RandomWalk;

use crate::{Error, Noise, Real, Scalar, State};

/// A way to propose a move, with its Hastings correction. Symmetry is never assumed.
///
/// ```
/// use regenmc::{Noise, Proposal, Real};
///
/// /// Multiplies a positive state by a log-normal factor.
/// struct Rescale;
///
/// impl Proposal<f64> for Rescale {
///     fn propose<R: Real<Scalar = f64>>(&self, x: &R, y: &mut R, noise: &mut impl Noise<R>) -> R {
///         let log_factor = noise.normal() * 0.5;
///         *y = *x * log_factor.exp();
///         log_factor
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a proposal on `{X}`",
    note = "a `RandomWalk` needs a state of floats and scales of type `{F}`; for any other state, implement `regenmc::Proposal`"
)]
pub trait Proposal<X: State<F>, F: Scalar = f64> {
    /// Overwrites all of `y` with a draw of q(x, ·), and returns log q(y, x) − log q(x, y).
    fn propose<R: Real<Scalar = F>>(
        &self,
        x: &X::In<R>,
        y: &mut X::In<R>,
        noise: &mut impl Noise<R>,
    ) -> R;

    /// Checks, before a chain starts, that this can move the state `x`.
    fn validate(&self, x: &X) -> Result<(), Error> {
        let _ = x;
        Ok(())
    }

    /// Whether its scale was [tuned](crate::Kernel::is_tuned).
    fn is_tuned(&self) -> bool {
        false
    }
}
