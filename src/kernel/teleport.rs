//! P₁, the guarded teleport.

use super::border::Move;
use super::{Candidate, Compose, Kernel, Regenerating, ReversibleKernel, Walker, sealed};
use crate::private::Private;
use crate::real::{Mask, vectorized};
use crate::{Defect, Density, Error, Noise, Real, Reference, Scalar, State};

/// P₁: replaces the state by a fresh draw of a [`Reference`] φ, at a rate that keeps π.
///
/// With w = π̃/φ, it attempts with probability β(x) = min(1, c/w(x)), draws y from φ, and lands
/// there with probability a(y) = min(1, w(y)/c). That is π-reversible for every c > 0, and each
/// landing is a regeneration. Tours are shortest when φ is like π and c is near Z, and error bars
/// are safest when φ has the heavier tails.
///
/// ```
/// use regenmc::{Compose, MetropolisHastings, RandomWalk, StudentT, Teleport};
///
/// let p0 = MetropolisHastings::new(RandomWalk::new(1.0)?);
/// let p1 = Teleport::new(StudentT::new(0.0, 3.0, 4.0)?, 0.5)?;
/// let p2 = p0.then(p1);
/// # Ok::<(), regenmc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Teleport<L, F = f64> {
    pub(crate) reference: L,
    pub(crate) log_c: F,
    pub(crate) tuned: bool,
}

impl<L, F: Scalar> Teleport<L, F> {
    /// With the constant c, on the scale of the unnormalised target.
    pub fn new(reference: L, log_c: F) -> Result<Self, Error> {
        Error::require(log_c.is_finite(), "log c", None, "finite, and best near log Z")?;
        Ok(Self { reference, log_c, tuned: false })
    }

    /// For a normalised target, where c = ε.
    pub fn with_epsilon(reference: L, epsilon: F) -> Result<Self, Error> {
        let valid = epsilon > F::lit(0.0) && epsilon <= F::lit(1.0);
        Error::require(valid, "ε", None, "in (0, 1]; give log c for any other constant")?;
        Self::new(reference, epsilon.ln())
    }

    /// Marks this teleport as [tuned](Kernel::is_tuned), as the tuner does: in a chain that uses it,
    /// a NaN far from the mass counts as zero density.
    #[must_use]
    pub fn tuned(self) -> Self {
        Self { tuned: true, ..self }
    }

    /// The reference φ.
    pub const fn reference(&self) -> &L {
        &self.reference
    }

    /// log c.
    pub const fn log_c(&self) -> F {
        self.log_c
    }

    /// log(w/c) at `point`, or else at the state, and the lanes of `active` where φ is not 0 there.
    #[inline(always)]
    pub(crate) fn log_excess<T, X: State<F>, R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        point: Option<&X::In<R>>,
        log_density: R,
        active: R::Mask,
    ) -> (R, R::Mask)
    where
        L: Reference<X, F>,
    {
        let site = &mut *walker.site;
        let x = point.unwrap_or(&site.position);
        let log_reference = self.reference.evaluate(x, active, &mut site.buffer);
        let covered = site.inside(log_reference, active, Defect::Reference, point);
        // c first: it cancels the scale of the density, which may be huge.
        let excess = (log_density - self.log_c) - log_reference;
        if !site.counts.a1_violated {
            let rounding = (log_density.abs() + R::lit(1.0)) * (F::epsilon() * F::lit(-16.0));
            site.counts.a1_violated = (covered & excess.is_lt(rounding)).any();
        }
        (excess, covered)
    }

    /// One step, with the weight W of a `path` in place of w.
    #[inline(always)]
    pub(super) fn step_along<T: Density<X, F>, X: State<F>, R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        draw: &mut X::In<R>,
        path: &mut impl Path<T, X, R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) where
        L: Reference<X, F>,
    {
        vectorized::<R, _, _>(
            self,
            #[inline(always)]
            || {
                let (excess, covered) = self.log_excess(walker, None, walker.log_density(), active);
                let excess = path.backward(walker, draw, excess, noise, covered);
                let beta = capped_exp(-excess, covered);
                walker.site.visit.clear();
                (walker.site.visit.offered, walker.site.visit.beta) = (active, beta);
                let attempted = noise.uniform().is_lt(beta);
                if attempted.any() {
                    self.attempt(walker, draw, path, noise, attempted);
                }
            },
        );
    }

    /// An attempt from no state, which returns log(W/c).
    #[inline(always)]
    pub(super) fn land_along<T: Density<X, F>, X: State<F>, R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        draw: &mut X::In<R>,
        path: &mut impl Path<T, X, R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) -> R
    where
        L: Reference<X, F>,
    {
        let (excess, covered) = self.attempt(walker, draw, path, noise, active);
        // β at the landing tells the estimate of log Z where to centre its sums.
        walker.site.visit.beta = capped_exp(-excess, walker.site.visit.landed);
        R::select(covered, excess, R::lit(f64::NEG_INFINITY))
    }

    /// Draws and tries to land in the lanes `attempted`, and returns log(W/c) at the draws, with the
    /// lanes in which W is not 0.
    #[inline(always)]
    fn attempt<T: Density<X, F>, X: State<F>, R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        draw: &mut X::In<R>,
        path: &mut impl Path<T, X, R>,
        noise: &mut impl Noise<R>,
        attempted: R::Mask,
    ) -> (R, R::Mask)
    where
        L: Reference<X, F>,
    {
        vectorized::<R, _, _>(
            &self.reference,
            #[inline(always)]
            || {
                self.reference.draw(draw, noise);
                let Candidate { mut log_density, inside, .. } =
                    walker.evaluate_move(draw, attempted, Move::Jump);
                let (excess, covered) = self.log_excess(walker, Some(draw), log_density, inside);
                let excess = path.forward(walker, (draw, &mut log_density), excess, noise, covered);
                let probability = capped_exp(excess, covered);
                let landed = noise.uniform().is_lt(probability);
                walker.move_to(&Candidate { point: &*draw, log_density, inside }, landed);

                let site = &mut *walker.site;
                site.flag(inside & !covered, Defect::Reference, Some(draw));
                site.counts.a1_violated |= (attempted & !inside).any();
                site.counts.attempts += u64::from(attempted.count());
                site.counts.landings += u64::from(landed.count());
                (site.visit.attempted, site.visit.landed) = (attempted, landed);
                site.visit.landing_probability = probability;
                (excess, covered)
            },
        )
    }
}

/// A path between φ and π. Each way takes log(w/c) at its start, and returns log(W/c). The plain
/// teleport's path, `()`, is that one point.
pub(super) trait Path<T, X: State<R::Scalar>, R: Real> {
    /// From the state, which stays as it is.
    #[inline(always)]
    fn backward(
        &mut self,
        _: &mut Walker<T, X, R>,
        _spare: &mut X::In<R>,
        excess: R,
        _: &mut impl Noise<R>,
        _: R::Mask,
    ) -> R {
        excess
    }

    /// From a draw of φ with its log-density, which become those of the end.
    #[inline(always)]
    fn forward(
        &mut self,
        _: &mut Walker<T, X, R>,
        _draw: (&mut X::In<R>, &mut R),
        excess: R,
        _: &mut impl Noise<R>,
        _: R::Mask,
    ) -> R {
        excess
    }
}

impl<T, X: State<R::Scalar>, R: Real> Path<T, X, R> for () {}

/// min(1, eˣ) in the lanes of `mask`, and 0 elsewhere.
#[inline(always)]
fn capped_exp<R: Real>(x: R, mask: R::Mask) -> R {
    let zero = R::lit(0.0);
    R::select(mask, R::select(mask, x.min(zero), zero).exp(), zero)
}

impl<L, T, X, F> Kernel<T, X, F> for Teleport<L, F>
where
    L: Reference<X, F>,
    T: Density<X, F>,
    X: State<F>,
    F: Scalar,
{
    type Workspace<R: Real<Scalar = F>> = X::In<R>;

    fn workspace<R: Real<Scalar = F>>(&self, _: &T, x: &X) -> Result<X::In<R>, Error> {
        self.reference.validate(x)?;
        Ok(x.splat())
    }

    #[inline(always)]
    fn step<R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        draw: &mut X::In<R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) {
        self.step_along(walker, draw, &mut (), noise, active);
    }

    fn is_tuned(&self) -> bool {
        self.tuned
    }

    fn regeneration(&self, _: Private) -> Option<(X, F)> {
        Some((self.reference.point()?, self.log_c))
    }

    fn try_landing<R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        draw: &mut X::In<R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
        _: Private,
    ) {
        self.land_along(walker, draw, &mut (), noise, active);
    }
}

impl<L, F> Compose for Teleport<L, F> {}
impl<L, F> ReversibleKernel for Teleport<L, F> {}
impl<L, F> sealed::Sealed for Teleport<L, F> {}
impl<L, F> Regenerating for Teleport<L, F> {}
