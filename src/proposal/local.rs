//! Proposals that change a small part of a large state.

use rand_core::Rng;

use crate::{Error, Scalar};

/// A way to propose a small change without making it, for [`Local`](crate::kernel::Local), which
/// has an example.
pub trait LocalProposal<X, F: Scalar = f64> {
    /// What describes a change, such as the index of a spin to flip.
    type Move;

    /// Draws a move from `x`, and returns it with the Hastings correction: the log-probability of
    /// then drawing the move that undoes it, minus its own.
    fn propose(&self, x: &X, rng: &mut impl Rng) -> (Self::Move, F);

    /// Makes a move that was accepted.
    fn apply(&self, x: &mut X, accepted: Self::Move);

    /// Checks, before a chain starts, that this can move the state `x`.
    fn validate(&self, x: &X) -> Result<(), Error> {
        let _ = x;
        Ok(())
    }
}
