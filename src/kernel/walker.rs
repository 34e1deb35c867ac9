//! The chain's state, as kernels see it.

use core::ops::AddAssign;

use super::Acceptance;
use super::border::{Move, Watch};
use crate::density::bounded::is_cut_off;
use crate::real::Mask;
use crate::{ChainError, Defect, Density, Error, Gradient, Noise, Real, State, Vector};

/// What a chain or a run has done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StepCounts {
    /// Evaluations of the target.
    pub density_calls: u64,
    /// Moves put to an acceptance rule.
    pub proposed: u64,
    /// Moves that it accepted.
    pub accepted: u64,
    /// Hamiltonian or Langevin moves that blew up or left the support, and so were rejected.
    pub divergences: u64,
    /// Whether one of them blew up inside the support.
    pub(crate) blew_up: bool,
    /// Draws of a teleport's reference.
    pub attempts: u64,
    /// Draws that landed.
    pub landings: u64,
    /// Whether a teleport met a point with π̃ < cφ. Its guard keeps the law exact even so.
    pub a1_violated: bool,
    /// Points far from the mass at which the log-density was NaN, and counted as −∞.
    pub far_nans: u64,
    /// What it has cost to tell far borders from near ones, in density calls of all lanes.
    pub(crate) effort: u32,
}

impl StepCounts {
    /// Takes back the moves that were made on another law than π, and keeps their cost.
    #[inline(always)]
    pub(super) fn forget_moves_since(&mut self, before: &Self) {
        (self.proposed, self.accepted) = (before.proposed, before.accepted);
        (self.divergences, self.blew_up) = (before.divergences, before.blew_up);
    }
}

impl AddAssign for StepCounts {
    fn add_assign(&mut self, other: Self) {
        self.density_calls += other.density_calls;
        self.proposed += other.proposed;
        self.accepted += other.accepted;
        self.divergences += other.divergences;
        self.blew_up |= other.blew_up;
        self.attempts += other.attempts;
        self.landings += other.landings;
        self.a1_violated |= other.a1_violated;
        self.far_nans += other.far_nans;
        self.effort = self.effort.saturating_add(other.effort);
    }
}

/// What the regenerating teleport did in this step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Visit<R: Real> {
    pub(crate) offered: R::Mask,
    pub(crate) attempted: R::Mask,
    pub(crate) landed: R::Mask,
    /// β at the state offered.
    pub(crate) beta: R,
    /// a at the draw attempted.
    pub(crate) landing_probability: R,
}

impl<R: Real> Visit<R> {
    /// Makes any teleport so far in this step an ordinary move.
    #[inline(always)]
    pub(crate) fn clear(&mut self) {
        (self.offered, self.attempted, self.landed) = (Mask::NONE, Mask::NONE, Mask::NONE);
    }
}

/// All that a [`Walker`] owns.
#[derive(Clone, Debug)]
pub(crate) struct Site<X: State<R::Scalar>, R: Real> {
    pub(crate) position: X::In<R>,
    pub(crate) log_density: R,
    /// A log-density that local moves added up, and the part of that sum below its last digit.
    pub(crate) carry: (R::Scalar, R::Scalar),
    pub(crate) counts: StepCounts,
    pub(crate) visit: Visit<R>,
    pub(crate) watch: Watch,
    /// Where one lane is gathered for a closure.
    pub(crate) buffer: X,
    /// Where a closure writes its gradient, once one has been asked for. With no allocator a
    /// copy costs less than the room to keep it.
    #[cfg(feature = "alloc")]
    slope: Option<X>,
    /// The first defect, with its point and lane.
    pub(super) defect: Option<(Defect, X, usize)>,
}

impl<X: State<R::Scalar>, R: Real> Site<X, R> {
    /// A site shaped like `x`, which is nowhere until it lands.
    pub(crate) fn nowhere(
        target: &impl Density<X, R::Scalar>,
        x: X,
    ) -> Result<Self, ChainError<X>> {
        target.validate(&x)?;
        Ok(Self::shaped(x))
    }

    /// The same, for a shape that has been checked.
    #[inline(always)]
    pub(crate) fn shaped(x: X) -> Self {
        let (none, zero) = (R::Mask::NONE, R::lit(0.0));
        Self {
            position: x.splat(),
            log_density: R::lit(f64::NEG_INFINITY),
            carry: (Real::lit(0.0), Real::lit(0.0)),
            counts: StepCounts::default(),
            visit: Visit {
                offered: none,
                attempted: none,
                landed: none,
                beta: zero,
                landing_probability: zero,
            },
            watch: Watch::strict(),
            buffer: x,
            #[cfg(feature = "alloc")]
            slope: None,
            defect: None,
        }
    }

    /// Evaluates the target where the site stands, which must be inside the support.
    pub(crate) fn start(
        &mut self,
        target: &impl Density<X, R::Scalar>,
    ) -> Result<(), ChainError<X>> {
        let x = &self.position;
        Error::require(!X::has_nan(x).any(), "the start", None, "free of NaN")?;
        self.log_density = target.evaluate(x, Mask::ALL, &mut self.buffer);
        let cut = is_cut_off(self.log_density);
        if cut.any() {
            return Err(ChainError::Defect {
                defect: Defect::CutOff,
                point: self.first_point(cut),
            });
        }
        self.counts.density_calls += R::WIDTH as u64;
        let outside = !X::all_finite(x) | self.log_density.is_eq(R::lit(f64::NEG_INFINITY));
        let unusable = outside | !self.log_density.is_finite();
        match first(unusable, R::WIDTH).map(|lane| (outside.lane(lane), X::to_lane(x, lane))) {
            None => Ok(()),
            Some((true, point)) => Err(ChainError::OutsideSupport(point)),
            Some((false, point)) => Err(ChainError::Defect { defect: blame(target), point }),
        }
    }

    /// The state in the first lane of `mask`.
    #[cold]
    pub(crate) fn first_point(&self, mask: R::Mask) -> X {
        X::to_lane(&self.position, first(mask, R::WIDTH).unwrap_or(0))
    }

    /// Hands over the first defect since the last call.
    #[inline(always)]
    pub(crate) fn status(&mut self) -> Result<(), ChainError<X>> {
        if self.defect.is_some()
            && let Some((defect, point, _)) = self.defect.take()
        {
            return Err(ChainError::Defect { defect, point });
        }
        Ok(())
    }

    /// Notes a defect in the lanes of `mask`, at `point` or else at the state.
    #[inline(always)]
    pub(crate) fn flag(&mut self, mask: R::Mask, defect: Defect, point: Option<&X::In<R>>) {
        #[cold]
        fn extract<X: State<R::Scalar>, R: Real>(x: &X::In<R>, mask: R::Mask) -> (X, usize) {
            let lane = first(mask, R::WIDTH).unwrap_or(0);
            (X::to_lane(x, lane), lane)
        }
        if mask.any() && self.defect.is_none() {
            let (point, lane) = extract::<X, R>(point.unwrap_or(&self.position), mask);
            self.defect = Some((defect, point, lane));
        }
    }

    /// The lanes of `active` in which `log_density`, taken at `point`, is finite. Flags NaN and +∞.
    #[inline(always)]
    pub(super) fn inside(
        &mut self,
        log_density: R,
        active: R::Mask,
        defect: Defect,
        point: Option<&X::In<R>>,
    ) -> R::Mask {
        let inside = active & log_density.is_finite();
        if (active & !inside).any() {
            self.flag(
                active & !inside & !log_density.is_eq(R::lit(f64::NEG_INFINITY)),
                defect,
                point,
            );
        }
        inside
    }
}

/// Whether two ways to compute a log-density of about this `size` agree. The margin allows for sums
/// that cancel, and still shows a dropped constant.
#[inline(always)]
pub(crate) fn agree<R: Real>(a: R, b: R, size: R) -> R::Mask {
    (a - b).abs().is_le((size + R::lit(64.0)) * <R::Scalar as crate::Scalar>::epsilon().sqrt())
}

/// What a log-density of +∞ is due to: a batch target gives that when it fails.
#[inline(always)]
pub(crate) fn blame<X: State<F>, F: crate::Scalar>(_target: &impl Density<X, F>) -> Defect {
    #[cfg(feature = "std")]
    if _target.batched(crate::private::Private).is_some_and(|target| target.has_failed()) {
        return Defect::Batch;
    }
    Defect::Density
}

fn first(mask: impl Mask, width: usize) -> Option<usize> {
    (0..width).find(|&lane| mask.lane(lane))
}

/// A point with its log-density, which only a [`Walker`] can make.
#[derive(Debug)]
pub struct Candidate<'a, X: State<R::Scalar>, R: Real> {
    pub(crate) point: &'a X::In<R>,
    pub(crate) log_density: R,
    pub(crate) inside: R::Mask,
}

impl<X: State<R::Scalar>, R: Real> Candidate<'_, X, R> {
    /// The target's log-density, which means something only in the lanes [`inside`](Self::inside).
    #[inline(always)]
    pub fn log_density(&self) -> R {
        self.log_density
    }

    /// The lanes that were evaluated and lie inside the support.
    #[inline(always)]
    pub fn inside(&self) -> R::Mask {
        self.inside
    }
}

/// A chain's target, state and cached log-density, lent to a [`Kernel`](super::Kernel) for a step.
///
/// The state moves only to a [`Candidate`], so the cache is never stale and no NaN gets in.
#[derive(Debug)]
pub struct Walker<'a, T, X: State<R::Scalar>, R: Real> {
    pub(crate) target: &'a T,
    pub(crate) site: &'a mut Site<X, R>,
}

impl<T, X: State<R::Scalar>, R: Real> Walker<'_, T, X, R> {
    /// The state.
    #[inline(always)]
    pub fn position(&self) -> &X::In<R> {
        &self.site.position
    }

    /// The target's log-density at the state.
    #[inline(always)]
    pub fn log_density(&self) -> R {
        self.site.log_density
    }

    /// Evaluates the target at `point` in the `active` lanes. A NaN or +∞ counts as outside the
    /// support, and makes the step return an error, unless the kernel is
    /// [tuned](super::Kernel::is_tuned) and it is a NaN far from the mass. A point that overflowed is
    /// just outside.
    #[inline(always)]
    pub fn evaluate<'p>(&mut self, point: &'p X::In<R>, active: R::Mask) -> Candidate<'p, X, R>
    where
        T: Density<X, R::Scalar>,
    {
        self.evaluate_move(point, active, Move::Step)
    }

    #[inline(always)]
    pub(super) fn evaluate_move<'p>(
        &mut self,
        point: &'p X::In<R>,
        active: R::Mask,
        how: Move,
    ) -> Candidate<'p, X, R>
    where
        T: Density<X, R::Scalar>,
    {
        let wild = active & !X::all_finite(point);
        if wild.any() {
            self.site.flag(wild & X::has_nan(point), Defect::Proposal, Some(point));
        }
        let active = active & !wild;
        self.site.counts.density_calls += u64::from(active.count());
        let log_density = match R::WIDTH > 1 || active.any() {
            true => self.target.evaluate(point, active, &mut self.site.buffer),
            false => R::lit(0.0),
        };
        let inside = self.site.admit(self.target, point, log_density, active, how);
        Candidate { point, log_density, inside }
    }

    /// Evaluates the target at `point` in the `active` lanes, and overwrites `gradient` with its
    /// gradient there, which means something only in the lanes [inside](Candidate::inside).
    ///
    /// An unstable trajectory overflows on any target. So here a point that is not finite is just
    /// outside the support, and so is a NaN or +∞, unless it borders on the mass.
    #[inline(always)]
    pub fn evaluate_gradient<'p>(
        &mut self,
        point: &'p X::In<R>,
        gradient: &mut X::In<R>,
        active: R::Mask,
    ) -> Candidate<'p, X, R>
    where
        T: Gradient<X, R::Scalar>,
        X: Vector<R::Scalar>,
    {
        let (active, site) = (active & X::all_finite(point), &mut *self.site);
        if !active.any() {
            return Candidate { point, log_density: site.log_density, inside: active };
        }
        site.counts.density_calls += u64::from(active.count());
        #[cfg(feature = "alloc")]
        let slope = site.slope.get_or_insert_with(|| site.buffer.clone());
        #[cfg(not(feature = "alloc"))]
        let slope = &mut site.buffer.clone();
        let log_density =
            self.target.evaluate_gradient(point, gradient, active, [&mut site.buffer, slope]);
        let inside = site.admit(self.target, point, log_density, active, Move::Leapfrog);
        Candidate { point, log_density, inside }
    }

    /// Counts the trajectories that were given up: in some lanes they `left` the support, and in
    /// others their energy `blew_up`. The second kind can withhold the error bars of batch means.
    #[inline(always)]
    pub fn count_divergences(&mut self, left: R::Mask, blew_up: R::Mask) {
        self.site.counts.divergences += u64::from((left | blew_up).count());
        self.site.counts.blew_up |= blew_up.any();
    }

    /// Decides a move that was proposed in the `active` lanes and is `possible` in some of them:
    /// true with probability γ(u), given log u.
    #[inline(always)]
    pub fn accept(
        &mut self,
        rule: &impl Acceptance,
        log_ratio: R,
        possible: R::Mask,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) -> R::Mask {
        let possible = possible & active;
        let log_probability = rule.log_probability(log_ratio);
        self.site.flag(possible & log_probability.is_nan(), Defect::Acceptance, None);
        let accepted = possible & log_probability.is_gt(-noise.exponential());
        self.site.counts.proposed += u64::from(active.count());
        self.site.counts.accepted += u64::from(accepted.count());
        accepted
    }

    /// Moves to `candidate` in those lanes of `mask` where it is inside the support.
    #[inline(always)]
    pub fn move_to(&mut self, candidate: &Candidate<X, R>, mask: R::Mask) {
        let mask = mask & candidate.inside;
        X::assign_if(&mut self.site.position, mask, candidate.point);
        self.site.log_density = R::select(mask, candidate.log_density, self.site.log_density);
    }
}
