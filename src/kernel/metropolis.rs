//! P₀, the Metropolis–Hastings kernel.

use super::acceptance::require_balanced;
use super::annealed::Tilt;
use super::{Acceptance, Bridge, Compose, Kernel, Metropolis, ReversibleKernel, Walker};
use crate::real::vectorized;
use crate::{Density, Error, Noise, Proposal, Real, Scalar, State};

/// P₀: draw y from a [`Proposal`] q(x, ·), and move there with probability γ(u), where
/// u = π̃(y)q(y, x) / π̃(x)q(x, y) (Hastings, 1970). It is π-reversible.
///
/// ```
/// use regenmc::{MetropolisHastings, RandomWalk, kernel::Barker};
///
/// let metropolis = MetropolisHastings::new(RandomWalk::new(1.0)?);
/// let barker = metropolis.with_rule(Barker);
/// # Ok::<(), regenmc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MetropolisHastings<P, A = Metropolis> {
    proposal: P,
    rule: A,
}

impl<P> MetropolisHastings<P> {
    /// With the Metropolis rule, γ(u) = min(1, u).
    pub const fn new(proposal: P) -> Self {
        Self { proposal, rule: Metropolis }
    }

    /// With another rule.
    pub fn with_rule<A: Acceptance>(self, rule: A) -> MetropolisHastings<P, A> {
        MetropolisHastings { proposal: self.proposal, rule }
    }
}

impl<P, A> MetropolisHastings<P, A> {
    /// The proposal.
    pub const fn proposal(&self) -> &P {
        &self.proposal
    }
}

impl<P, A, T, X, F> Kernel<T, X, F> for MetropolisHastings<P, A>
where
    P: Proposal<X, F>,
    A: Acceptance,
    T: Density<X, F>,
    X: State<F>,
    F: Scalar,
{
    type Workspace<R: Real<Scalar = F>> = X::In<R>;

    fn workspace<R: Real<Scalar = F>>(&self, _: &T, x: &X) -> Result<X::In<R>, Error> {
        require_balanced::<F>(&self.rule)?;
        self.proposal.validate(x)?;
        Ok(x.splat())
    }

    fn is_tuned(&self) -> bool {
        self.proposal.is_tuned()
    }

    #[inline(always)]
    fn step<R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        proposed: &mut X::In<R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) {
        self.step_tilted(walker, proposed, &mut (), noise, active);
    }
}

impl<P, A, T, X, F> Bridge<T, X, F> for MetropolisHastings<P, A>
where
    P: Proposal<X, F>,
    A: Acceptance,
    T: Density<X, F>,
    X: State<F>,
    F: Scalar,
{
    #[inline(always)]
    fn step_tilted<R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        proposed: &mut X::In<R>,
        tilt: &mut impl Tilt<X, R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) {
        vectorized::<R, _, _>(
            &self.proposal,
            #[inline(always)]
            || {
                let log_correction = self.proposal.propose(walker.position(), proposed, noise);
                let candidate = walker.evaluate(proposed, active);
                let mut log_ratio = candidate.log_density - walker.log_density() + log_correction;
                // Some floats turn any arithmetic on an infinity into NaN.
                if (F::lit(f64::INFINITY) + F::lit(1.0)).is_nan() {
                    log_ratio = R::select(log_correction.is_finite(), log_ratio, log_correction);
                }
                tilt.decide(walker, &self.rule, &candidate, log_ratio, noise, active);
            },
        );
    }
}

impl<P, A> Compose for MetropolisHastings<P, A> {}
impl<P, A> ReversibleKernel for MetropolisHastings<P, A> {}
