//! Markov kernels that keep the chain's target π invariant, and ways to compose them.
//!
//! A kernel holds no target: it reaches the chain's through a [`Walker`]. So composed kernels cannot
//! disagree about it.

mod acceptance;
#[cfg(feature = "alloc")]
mod advice;
mod annealed;
mod block;
mod border;
mod compose;
mod fingerprint;
#[cfg(feature = "std")]
pub(crate) mod fitted;
mod gibbs;
mod hamiltonian;
mod in_place;
mod leapfrog;
mod local;
mod metropolis;
mod part;
mod resolution;
mod teleport;
mod walker;

pub(crate) use acceptance::imbalance;
pub use acceptance::{Acceptance, Barker, Metropolis};
#[cfg(feature = "alloc")]
pub(crate) use advice::{Advice, Goal, TunerVerdict};
pub use annealed::{Annealed, Bridge};
#[cfg(feature = "std")]
pub(crate) use annealed::{Level, Tilt};
pub use block::Block;
#[cfg(feature = "std")]
pub(crate) use border::EXAMINATION_CALLS;
pub(crate) use border::usable;
pub use compose::{Compose, Mix, Repeat, Then};
pub use fingerprint::Fingerprint;
pub use gibbs::{AnyRng, ConditionalDraw, Gibbs};
pub use hamiltonian::{Hmc, Mala};
#[cfg(feature = "std")]
pub(crate) use leapfrog::DIVERGENCE;
pub use local::{Local, LocalDensity};
pub use metropolis::MetropolisHastings;
pub use part::{Field, Indices, Subvector};
pub(crate) use resolution::Fineness;
pub use teleport::Teleport;
pub use walker::{Candidate, StepCounts, Walker};
pub(crate) use walker::{Site, Visit, agree, blame};

use crate::private::{Flag, Private};
use crate::{Error, Noise, Real, Scalar, State};

/// One transition, written once for a plain float and for lanes, on states `X` with the target `T`.
///
/// Most moves need only a [`Proposal`](crate::Proposal). A kernel of your own must carry nothing
/// from step to step but what it could compute again from the state: such memory would outlive a
/// landing and make tours dependent.
///
/// ```
/// use regenmc::kernel::{Metropolis, Walker};
/// use regenmc::{Compose, Density, Error, Kernel, Noise, Real};
///
/// /// Tries the mirror image of the state.
/// struct Mirror;
///
/// impl<T: Density<f64>> Kernel<T, f64> for Mirror {
///     type Workspace<R: Real<Scalar = f64>> = ();
///
///     fn workspace<R: Real<Scalar = f64>>(&self, _: &T, _: &f64) -> Result<(), Error> {
///         Ok(())
///     }
///
///     fn step<R: Real<Scalar = f64>>(
///         &self,
///         walker: &mut Walker<T, f64, R>,
///         _: &mut (),
///         noise: &mut impl Noise<R>,
///         active: R::Mask,
///     ) {
///         let image = -*walker.position();
///         let candidate = walker.evaluate(&image, active);
///         let log_ratio = candidate.log_density() - walker.log_density();
///         let accepted = walker.accept(&Metropolis, log_ratio, candidate.inside(), noise, active);
///         walker.move_to(&candidate, accepted);
///     }
/// }
///
/// impl Compose for Mirror {}
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel on `{X}`",
    note = "wrap a proposal in `MetropolisHastings::new(..)`, and unwrap constructors with `?`",
    note = "the state, the scales and the log-density must all use the float `{F}`"
)]
pub trait Kernel<T, X: State<F>, F: Scalar = f64> {
    /// Buffers, so that a step allocates nothing.
    type Workspace<R: Real<Scalar = F>>: Clone;

    /// Checks that this kernel suits the target and states shaped like `x`, and makes its buffers.
    fn workspace<R: Real<Scalar = F>>(
        &self,
        target: &T,
        x: &X,
    ) -> Result<Self::Workspace<R>, Error>;

    /// Takes one step in the `active` lanes, and leaves the others as they are.
    fn step<R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        workspace: &mut Self::Workspace<R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    );

    /// Whether some part of this kernel was tuned. Its moves may then go where the target's code
    /// overflows, so a NaN far from the mass counts as zero density. A kernel that wraps another
    /// should pass this on.
    fn is_tuned(&self) -> bool {
        false
    }

    /// Whether this is a `FittedKernel`.
    #[doc(hidden)]
    const FITTED: Flag = Flag(false);

    /// What the tuner advises, if this kernel regenerates through one that it fitted.
    #[cfg(feature = "alloc")]
    #[doc(hidden)]
    fn advice(&self, _: Private) -> Option<&Advice> {
        None
    }

    /// For such a kernel with no teleport, the start of its batch means.
    #[cfg(feature = "alloc")]
    #[doc(hidden)]
    fn fallback(&self, _: Private) -> Option<X> {
        None
    }

    /// For a `FittedKernel`, itself and the `target` in the types that are compiled once.
    #[cfg(feature = "std")]
    #[doc(hidden)]
    fn erase<'a>(&self, _: &'a T, _: Private) -> Result<Option<fitted::Untyped<'a, F>>, Error>
    where
        T: Sync,
    {
        Ok(None)
    }

    /// For a [`Regenerating`] kernel, a state of the right shape and log c.
    #[doc(hidden)]
    fn regeneration(&self, _: Private) -> Option<(X, F)> {
        None
    }

    /// For a [`Regenerating`] kernel, one attempt to land in each `active` lane, from any state.
    #[doc(hidden)]
    fn try_landing<R: Real<Scalar = F>>(
        &self,
        _: &mut Walker<T, X, R>,
        _: &mut Self::Workspace<R>,
        _: &mut impl Noise<R>,
        _: R::Mask,
        _: Private,
    ) {
    }
}

pub(crate) mod sealed {
    pub trait Sealed {}
}

/// A kernel whose last move is a [`Teleport`], so that its landings cut a chain into tours.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not regenerate",
    note = "tours need a teleport as the last move: write `p0.then(teleport)`",
    note = "or use `batch_means`, which works with any kernel"
)]
pub trait Regenerating: sealed::Sealed {}

/// A kernel that is π-reversible. `a.then(b)` is not, even if `a` and `b` are.
///
/// ```
/// # use regenmc::{*, kernel::ReversibleKernel};
/// fn reversible(_: impl ReversibleKernel) {}
/// let p0 = MetropolisHastings::new(RandomWalk::new(1.0)?);
/// let p1 = Teleport::new(Normal::new(0.0, 2.0)?, 0.0)?;
/// reversible(p0.mix(0.5, p1)?);
/// # Ok::<(), Error>(())
/// ```
///
/// ```compile_fail,E0277
/// # use regenmc::{*, kernel::ReversibleKernel};
/// # fn reversible(_: impl ReversibleKernel) {}
/// # let p0 = MetropolisHastings::new(RandomWalk::new(1.0)?);
/// # let p1 = Teleport::new(Normal::new(0.0, 2.0)?, 0.0)?;
/// reversible(p0.then(p1));
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not known to be reversible",
    note = "`then` keeps the target invariant but is not reversible; `mix` is"
)]
pub trait ReversibleKernel {}
