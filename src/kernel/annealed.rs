//! The annealed teleport: P₁ on paths that lead from φ to π.

use core::mem::{replace, swap};

use super::teleport::Path;
use super::{
    Acceptance, Candidate, Compose, Kernel, Regenerating, ReversibleKernel, Teleport, Walker,
    sealed,
};
use crate::private::Private;
use crate::real::Mask;
use crate::{Density, Error, Noise, Real, Reference, Scalar, State};

/// A [`Teleport`] that still lands where φ is far from π, as it is in many dimensions.
///
/// The ladder 0 < t₁ < … < tₙ < 1 gives the laws πₖ ∝ φ·w^tₖ, and the [`Bridge`] a reversible step on
/// each. A forward path draws y₀ from φ and takes a step on π₁, …, πₙ in turn. A backward path starts
/// at the state, yₙ, and takes them in the other order. Either has the weight
/// log W = Σ (tₖ₊₁ − tₖ)·log w(yₖ), as in annealed importance sampling (Neal, 2001).
///
/// It attempts with probability min(1, c/W) of a backward path, and lands on the end of a forward
/// one with probability min(1, W/c). That is π-reversible, each landing is a regeneration, and the
/// estimate of log Z is as before. With an empty ladder it is the plain teleport.
///
/// ```
/// use regenmc::{Compose, MetropolisHastings, RandomWalk, StudentT, Teleport};
///
/// let p0 = MetropolisHastings::new(RandomWalk::new(0.5)?);
/// let teleport = Teleport::new(StudentT::new([0.0; 8], 2.0, 8.0)?, 7.0)?;
/// let p2 = p0.then(teleport.annealed(p0, [0.1, 0.25, 0.45, 0.7])?);
/// # Ok::<(), regenmc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Annealed<L, B, S, F = f64> {
    pub(crate) teleport: Teleport<L, F>,
    pub(crate) bridge: B,
    pub(crate) ladder: S,
}

/// A kernel that can take the steps of an [`Annealed`] teleport: any
/// [`MetropolisHastings`](super::MetropolisHastings).
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot take the steps of an annealed teleport on `{X}`",
    note = "use `MetropolisHastings::new(proposal)`, with any proposal"
)]
pub trait Bridge<T, X: State<F>, F: Scalar = f64>: Kernel<T, X, F> {
    /// One step that is reversible for π times a `tilt`.
    #[doc(hidden)]
    fn step_tilted<R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        workspace: &mut Self::Workspace<R>,
        tilt: &mut impl Tilt<X, R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    );
}

/// A factor of π, which `()` leaves out.
pub trait Tilt<X: State<R::Scalar>, R: Real> {
    /// t, where the law is about φ·wᵗ in each lane.
    #[inline(always)]
    fn power(&self) -> R {
        R::lit(1.0)
    }

    /// Accepts or rejects a move that has this `log_ratio` under π.
    fn decide<T>(
        &mut self,
        walker: &mut Walker<T, X, R>,
        rule: &impl Acceptance,
        candidate: &Candidate<X, R>,
        log_ratio: R,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) -> R::Mask;
}

impl<X: State<R::Scalar>, R: Real> Tilt<X, R> for () {
    #[inline(always)]
    fn decide<T>(
        &mut self,
        walker: &mut Walker<T, X, R>,
        rule: &impl Acceptance,
        candidate: &Candidate<X, R>,
        log_ratio: R,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) -> R::Mask {
        let accepted = walker.accept(rule, log_ratio, candidate.inside, noise, active);
        walker.move_to(candidate, accepted);
        accepted
    }
}

/// The law π·min(w/c, e^cap)^(power − 1).
pub(crate) struct Level<'a, L, R: Real> {
    pub(crate) teleport: &'a Teleport<L, R::Scalar>,
    pub(crate) power: R::Scalar,
    pub(crate) cap: R,
    /// log(w/c) at the state.
    pub(crate) excess: R,
}

impl<L: Reference<X, R::Scalar>, X: State<R::Scalar>, R: Real> Tilt<X, R> for Level<'_, L, R> {
    #[inline(always)]
    fn power(&self) -> R {
        R::splat(self.power)
    }

    #[inline(always)]
    fn decide<T>(
        &mut self,
        walker: &mut Walker<T, X, R>,
        rule: &impl Acceptance,
        &Candidate { point, log_density, inside }: &Candidate<X, R>,
        log_ratio: R,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) -> R::Mask {
        let (excess, inside) = self.teleport.log_excess(walker, Some(point), log_density, inside);
        let rise = excess.min(self.cap) - self.excess.min(self.cap);
        let tilted = log_ratio + rise * (self.power - R::Scalar::lit(1.0));
        let log_ratio = R::select(log_ratio.is_finite(), tilted, log_ratio);
        let candidate = Candidate { point, log_density, inside };
        let accepted = ().decide(walker, rule, &candidate, log_ratio, noise, active);
        self.excess = R::select(accepted, excess, self.excess);
        accepted
    }
}

impl<L, F: Scalar> Teleport<L, F> {
    /// This teleport, [annealed](Annealed) by steps of `bridge` along a `ladder` of powers, which
    /// rise strictly from above 0 to below 1.
    pub fn annealed<B, S: AsRef<[F]>>(
        self,
        bridge: B,
        ladder: S,
    ) -> Result<Annealed<L, B, S, F>, Error> {
        let mut below = F::lit(0.0);
        for (k, &power) in ladder.as_ref().iter().enumerate() {
            let valid = power > replace(&mut below, power) && power < F::lit(1.0);
            Error::require(valid, "the power", Some(k), "in (0, 1), and above the one before it")?;
        }
        Ok(Annealed { teleport: self, bridge, ladder })
    }
}

impl<L, B, S: AsRef<[F]>, F: Scalar> Annealed<L, B, S, F> {
    /// The plain teleport, with φ and c.
    pub const fn teleport(&self) -> &Teleport<L, F> {
        &self.teleport
    }

    /// The powers t₁, …, tₙ.
    pub fn ladder(&self) -> &[F] {
        self.ladder.as_ref()
    }

    /// An attempt from no state, which returns log(W/c).
    #[inline(always)]
    pub(crate) fn land<T: Density<X, F>, X: State<F>, R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        (draw, workspace): &mut (X::In<R>, B::Workspace<R>),
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) -> R
    where
        L: Reference<X, F>,
        B: Bridge<T, X, F>,
    {
        self.teleport.land_along(walker, draw, &mut Ladder(self, workspace), noise, active)
    }
}

/// An annealed teleport, with the workspace of its bridge.
struct Ladder<'a, K, W>(&'a K, &'a mut W);

impl<L, B, S: AsRef<[F]>, F: Scalar, W> Ladder<'_, Annealed<L, B, S, F>, W> {
    /// Takes a point with its log-density up the ladder or down, and returns log(W/c).
    #[inline(always)]
    fn follow<T, X: State<F>, R: Real<Scalar = F>>(
        &mut self,
        walker: &mut Walker<T, X, R>,
        (point, log_density): (&mut X::In<R>, &mut R),
        (excess, upwards): (R, bool),
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) -> R
    where
        L: Reference<X, F>,
        B: Bridge<T, X, F, Workspace<R> = W>,
    {
        let Annealed { teleport, bridge, ladder } = self.0;
        let (ladder, site) = (ladder.as_ref(), &mut *walker.site);
        // A point on the way is not typical of π, so no border can be judged by it.
        let (settled, before) = (replace(&mut site.watch.settled, false), site.counts);
        swap(&mut site.position, point);
        swap(&mut site.log_density, log_density);

        let (mut power, end) = (F::from_count((!upwards).into()), F::from_count(upwards.into()));
        let mut level = Level { teleport, power, cap: R::lit(f64::INFINITY), excess };
        let mut sum = R::lit(0.0);
        for k in 0..ladder.len() {
            let Some(&next) = ladder.get(if upwards { k } else { ladder.len() - 1 - k }) else {
                break;
            };
            sum += level.excess * (next - replace(&mut power, next)).abs();
            level.power = power;
            bridge.step_tilted(walker, self.1, &mut level, noise, active);
        }

        let site = &mut *walker.site;
        swap(&mut site.position, point);
        swap(&mut site.log_density, log_density);
        site.watch.settled = settled;
        site.counts.forget_moves_since(&before);
        sum + level.excess * (end - power).abs()
    }
}

impl<L, B, S, T, X, F, R> Path<T, X, R> for Ladder<'_, Annealed<L, B, S, F>, B::Workspace<R>>
where
    L: Reference<X, F>,
    B: Bridge<T, X, F>,
    S: AsRef<[F]>,
    X: State<F>,
    F: Scalar,
    R: Real<Scalar = F>,
{
    #[inline(always)]
    fn backward(
        &mut self,
        walker: &mut Walker<T, X, R>,
        spare: &mut X::In<R>,
        excess: R,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) -> R {
        if self.0.ladder().is_empty() || !active.any() {
            return excess;
        }
        spare.clone_from(walker.position());
        let start = (spare, &mut walker.log_density());
        self.follow(walker, start, (excess, false), noise, active)
    }

    #[inline(always)]
    fn forward(
        &mut self,
        walker: &mut Walker<T, X, R>,
        draw: (&mut X::In<R>, &mut R),
        excess: R,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) -> R {
        if self.0.ladder().is_empty() || !active.any() {
            return excess;
        }
        self.follow(walker, draw, (excess, true), noise, active)
    }
}

impl<L, B, S, T, X, F> Kernel<T, X, F> for Annealed<L, B, S, F>
where
    L: Reference<X, F>,
    B: Bridge<T, X, F>,
    S: AsRef<[F]>,
    T: Density<X, F>,
    X: State<F>,
    F: Scalar,
{
    type Workspace<R: Real<Scalar = F>> = (X::In<R>, B::Workspace<R>);

    fn workspace<R: Real<Scalar = F>>(
        &self,
        target: &T,
        x: &X,
    ) -> Result<Self::Workspace<R>, Error> {
        Ok((self.teleport.workspace::<R>(target, x)?, self.bridge.workspace(target, x)?))
    }

    #[inline(always)]
    fn step<R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        (draw, workspace): &mut Self::Workspace<R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) {
        self.teleport.step_along(walker, draw, &mut Ladder(self, workspace), noise, active);
    }

    fn is_tuned(&self) -> bool {
        self.teleport.tuned || self.bridge.is_tuned()
    }

    fn regeneration(&self, _: Private) -> Option<(X, F)> {
        Kernel::<T, X, F>::regeneration(&self.teleport, Private)
    }

    fn try_landing<R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        workspace: &mut Self::Workspace<R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
        _: Private,
    ) {
        self.land(walker, workspace, noise, active);
    }
}

impl<L, B, S, F> Compose for Annealed<L, B, S, F> {}
impl<L, B, S, F> ReversibleKernel for Annealed<L, B, S, F> {}
impl<L, B, S, F> sealed::Sealed for Annealed<L, B, S, F> {}
impl<L, B, S, F> Regenerating for Annealed<L, B, S, F> {}
