//! The local moves of a fitted kernel, as its P₀ and on the levels of its ladder.
//!
//! A move takes its shape from one of some *charts*, the components of a mixture of Student t laws.
//! The chart is drawn by its responsibility r for the state, and r(y)/r(x) enters the acceptance.
//! That keeps the move reversible, and lets it narrow and widen with the target.

use alloc::vec;
use alloc::vec::Vec;

pub(crate) use super::charts::Chart;
use super::charts::{Drawn, Map, keep, squared_length};
use crate::density::elliptical::power;
use crate::kernel::{Bridge, Candidate, DIVERGENCE, Metropolis, Tilt, Walker, agree};
use crate::noise::SHRINKAGE;
use crate::private::Private;
use crate::proposal::walk::increment;
use crate::real::{Mask, vectorized};
use crate::{Defect, Density, Error, Gradient, Kernel, Noise, Real, Scalar, Vector};

/// The kind of a tuned kernel's local moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Gait {
    /// The default [`RandomWalk`](crate::RandomWalk).
    Walk,
    /// A step with heavy tails along one axis of the metric. It leaves a long tail, or a corner, far
    /// sooner than a walk in all coordinates.
    Axis,
    /// A preconditioned Crank–Nicolson step, which keeps a normal law and needs no gradient.
    CrankNicolson,
    /// [`Hmc`](crate::Hmc), with that many leapfrog steps.
    Leapfrog(u32),
    /// Hamiltonian moves with that many steps, each of which follows a normal law exactly, and is
    /// kicked by the rest of the gradient. They are long where the target is nearly normal.
    Split(u32),
}

impl Gait {
    /// The gradients in one move.
    pub(crate) fn gradients(self) -> u32 {
        match self {
            Self::Walk | Self::Axis | Self::CrankNicolson => 0,
            Self::Leapfrog(steps) | Self::Split(steps) => steps,
        }
    }
}

/// About the best size of a walk on a normal law (Roberts, Gelman and Gilks, 1997).
pub(crate) fn walk_size(dimension: usize) -> f64 {
    2.3 / libm::sqrt(dimension as f64)
}

#[derive(Clone, Debug, PartialEq)]
pub struct Moves<F> {
    /// They share their degrees of freedom.
    pub(crate) charts: Vec<Chart<F>>,
    pub(crate) gait: Gait,
    /// The step size, in units of a chart's scale.
    pub(crate) size: F,
}

/// What is known of a point.
#[derive(Clone, Debug)]
pub(crate) struct Point<V, R> {
    position: V,
    pub(crate) gradient: V,
    /// The responsibility of each chart, if there are several.
    shares: Vec<R>,
}

#[derive(Clone, Debug)]
pub struct Workspace<X: Vector<R::Scalar>, R: Real> {
    /// Where these moves left the chain, which another kernel may have moved since.
    pub(crate) start: Point<X::In<R>, R>,
    end: Point<X::In<R>, R>,
    /// The position, the velocity and the force, in the coordinates of the chart.
    z: Vec<R>,
    velocity: Vec<R>,
    force: Vec<R>,
    drawn: Drawn<R>,
}

impl<F: Scalar> Moves<F> {
    /// The bridge of a ladder with no levels, which never moves.
    pub(crate) fn none() -> Self {
        Self { charts: Vec::new(), gait: Gait::Walk, size: F::lit(1.0) }
    }

    /// Writes each chart's responsibility for `x`.
    #[inline(never)]
    fn share_out<R: Real<Scalar = F>>(&self, x: &[R], shares: &mut [R]) {
        let [first, _, ..] = &self.charts[..] else { return };
        R::with_instructions(
            #[inline(always)]
            || {
                let (mut least, mut sum) = (R::lit(f64::INFINITY), R::lit(0.0));
                for (share, chart) in shares.iter_mut().zip(&self.charts) {
                    *share = chart.law().base_at(x) * chart.coefficient();
                    least = least.min(*share);
                }
                for share in shares.iter_mut() {
                    // ∞/∞ counts as 1.
                    *share = power(R::lit(1.0).min(least / *share), first.law().exponent());
                    sum += *share;
                }
                let scale = sum.recip();
                for share in shares {
                    *share *= scale;
                }
            },
        );
    }

    /// Draws a chart for each `active` lane.
    #[inline(always)]
    fn choose<X: Vector<F>, R: Real<Scalar = F>>(
        &self,
        work: &mut Workspace<X, R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) {
        work.drawn.lanes.clear();
        if self.charts.len() == 1 {
            return work.drawn.lanes.push((0, active));
        }
        let (mut rest, mut open) = (noise.uniform(), active);
        for (chart, &share) in work.start.shares.iter().enumerate() {
            rest -= share;
            let lanes = open & rest.is_le(R::lit(0.0));
            if lanes.any() {
                work.drawn.lanes.push((chart, lanes));
                open = open & !lanes;
            }
        }
    }

    /// Evaluates the target at the end, with its gradient if these moves use one.
    #[inline(always)]
    fn evaluate<T: Gradient<X, F>, X: Vector<F>, R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        Point { position, gradient, .. }: &mut Point<X::In<R>, R>,
        active: R::Mask,
    ) -> (R, R::Mask) {
        let Candidate { log_density, inside, .. } = match self.gait.gradients() {
            0 => walker.evaluate(position, active),
            _ => walker.evaluate_gradient(position, gradient, active),
        };
        // Any force that depends on the position alone keeps a move reversible.
        if self.gait.gradients() > 0 && (inside & !X::all_finite(gradient)).any() {
            for slope in X::slice_mut::<R>(gradient) {
                *slope = R::select(slope.is_finite(), *slope, R::lit(0.0));
            }
        }
        (log_density, inside)
    }

    /// Brings the start up to date in the `active` lanes that another kernel has moved.
    #[inline(always)]
    fn refresh<T: Gradient<X, F>, X: Vector<F>, R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        work: &mut Workspace<X, R>,
        active: R::Mask,
    ) {
        let mut moved = R::Mask::NONE;
        for (now, then) in X::slice(walker.position()).iter().zip(X::slice(&work.start.position)) {
            moved = moved | (active & !now.is_eq(*then));
        }
        if !moved.any() {
            return;
        }
        work.end.position.clone_from(walker.position());
        if self.gait.gradients() > 0 {
            let (value, cached) =
                (self.evaluate(walker, &mut work.end, moved).0, walker.log_density());
            walker.site.flag(moved & !agree(value, cached, cached.abs()), Defect::Gradient, None);
        }
        self.share_out(X::slice(&work.end.position), &mut work.end.shares);
        work.keep_end(moved);
    }

    /// Follows a trajectory to the end. Returns the log-density there, the fall in kinetic energy,
    /// and the lanes that stayed inside the support.
    #[inline(always)]
    fn trajectory<T: Gradient<X, F>, X: Vector<F>, R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        work: &mut Workspace<X, R>,
        power: R,
        noise: &mut impl Noise<R>,
        mut alive: R::Mask,
    ) -> (R, R, R::Mask) {
        let (Workspace { start, end, z, velocity, force, drawn }, charts) =
            (work, &self.charts[..]);
        let size = (noise.uniform() * F::lit(0.8) + F::lit(0.6)) * noise.shrinkage() * self.size;
        let (one, zero, steps) = (R::lit(1.0), R::lit(0.0), self.gait.gradients());
        let (spring, cos, sin) = match self.gait {
            Gait::Leapfrog(_) => (zero, one, size),
            _ => (one, size.cos(), size.sin()),
        };
        let (dof, dimension) = (self.charts[0].law().parts().2, F::from_count(z.len() as u64));

        drawn.map(charts, Map::Whiten, X::slice(walker.position()), z);
        for momentum in force.iter_mut() {
            *momentum = noise.normal();
        }
        drawn.map(charts, Map::Stretch(1), force, velocity);
        let (before, mut log_density) = (squared_length(force), zero);
        for step in 0..=steps.max(1) {
            if step > 0 {
                for (z, p) in z.iter_mut().zip(velocity.iter_mut()) {
                    (*z, *p) =
                        (z.times_plus(cos, *p * sin), p.times_plus(cos, *z * -(sin * spring)));
                }
                drawn.map(charts, Map::Place, z, X::slice_mut(&mut end.position));
                (log_density, alive) = self.evaluate(walker, end, alive);
            }
            if steps == 0 || !alive.any() {
                continue;
            }
            let kick = if step == 0 || step == steps { size * F::lit(0.5) } else { size };
            // The force of π to the `power`, and of the chart to the rest, less that of the spring.
            let mut radial = spring;
            if power.is_lt(one).any() {
                radial -= (one - power) * (dof + dimension)
                    / (drawn.squared_length(charts, z, force) + dof);
            }
            let gradient = if step == 0 { &start.gradient } else { &end.gradient };
            drawn.map(charts, Map::Pull, X::slice(gradient), force);
            let (pull, radial) = (power * kick, radial * kick);
            for ((p, force), z) in velocity.iter_mut().zip(&*force).zip(&*z) {
                *p = force.times_plus(pull, z.times_plus(radial, *p));
            }
        }
        (log_density, (before - drawn.squared_length(charts, velocity, force)) * F::lit(0.5), alive)
    }

    #[inline(always)]
    fn transition<T: Gradient<X, F>, X: Vector<F>, R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        work: &mut Workspace<X, R>,
        power: R,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) -> (R, R, R::Mask) {
        if self.remembers() {
            self.refresh(walker, work, active);
        }
        self.choose(work, noise, active);
        // Rounding may leave a lane with no chart, and it then stays.
        let active = work.drawn.lanes.iter().fold(R::Mask::NONE, |all, chart| all | chart.1);
        if !active.any() {
            return (R::lit(0.0), R::lit(0.0), active);
        }
        let (log_density, mut log_correction, inside) =
            if matches!(self.gait, Gait::Walk | Gait::Axis) {
                let (shrinkage, dimension) = (noise.coarse::<SHRINKAGE>(Private), work.z.len());
                if self.gait == Gait::Walk {
                    for z in &mut work.z {
                        *z = increment(dimension, self.size, shrinkage, noise);
                    }
                } else {
                    let step = noise.gapped() / noise.uniform().sqrt() * shrinkage * self.size;
                    let mut place = noise.uniform() * F::from_count(dimension as u64);
                    for z in &mut work.z {
                        let here = place.is_ge(R::lit(0.0)) & place.is_lt(R::lit(1.0));
                        (*z, place) = (R::select(here, step, R::lit(0.0)), place - F::lit(1.0));
                    }
                }
                let y = X::slice_mut(&mut work.end.position);
                work.drawn.map(&self.charts, Map::Step, &work.z, y);
                for (y, &x) in y.iter_mut().zip(X::slice(walker.position())) {
                    *y += x;
                }
                let (log_density, inside) = self.evaluate(walker, &mut work.end, active);
                (log_density, R::lit(0.0), inside)
            } else {
                self.trajectory(walker, work, power, noise, active)
            };
        if self.gait.gradients() > 0 {
            let rise = log_density - walker.log_density() + log_correction;
            walker.count_divergences(active & !inside, inside & !rise.is_gt(R::lit(-DIVERGENCE)));
        }
        if self.charts.len() > 1 {
            self.share_out(X::slice(&work.end.position), &mut work.end.shares);
            let mut ratio = R::lit(1.0);
            for &(chart, lanes) in &work.drawn.lanes {
                ratio = R::select(lanes, work.end.shares[chart] / work.start.shares[chart], ratio);
            }
            log_correction += ratio.ln();
        }
        (log_density, log_correction, inside & log_correction.is_finite())
    }

    /// Moves the end to a proposal. Returns the log-density there, the logarithm of the Hastings
    /// correction, and the lanes in which the move is possible.
    #[inline(never)]
    fn propose<T: Gradient<X, F>, X: Vector<F>, R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        work: &mut Workspace<X, R>,
        power: R,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) -> (R, R, R::Mask) {
        R::with_instructions(
            #[inline(always)]
            || self.transition(walker, work, power, noise, active),
        )
    }

    /// Whether a move needs more of its start than the walker holds.
    fn remembers(&self) -> bool {
        self.gait.gradients() > 0 || self.charts.len() > 1
    }
}

impl<X: Vector<R::Scalar>, R: Real> Workspace<X, R> {
    #[inline(always)]
    fn keep_end(&mut self, lanes: R::Mask) {
        X::assign_if(&mut self.start.position, lanes, &self.end.position);
        X::assign_if(&mut self.start.gradient, lanes, &self.end.gradient);
        keep(&mut self.start.shares, lanes, &self.end.shares);
    }
}

impl<T: Gradient<X, F>, X: Vector<F>, F: Scalar> Kernel<T, X, F> for Moves<F> {
    type Workspace<R: Real<Scalar = F>> = Workspace<X, R>;

    fn workspace<R: Real<Scalar = F>>(&self, _: &T, x: &X) -> Result<Workspace<X, R>, Error> {
        let row = x.coordinates().to_vec();
        self.charts.iter().try_for_each(|chart| chart.law().validate(&row))?;
        let unknown = || X::build(row.len(), |_| R::lit(f64::NAN));
        let shares = vec![R::lit(1.0); self.charts.len()];
        let start = Point { position: unknown(), gradient: unknown(), shares };
        let [z, velocity, force, spare] = [(); 4].map(|()| vec![R::lit(0.0); row.len()]);
        let drawn = Drawn { lanes: Vec::with_capacity(R::WIDTH), spare };
        Ok(Workspace { end: start.clone(), start, z, velocity, force, drawn })
    }

    #[inline(always)]
    fn step<R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        work: &mut Workspace<X, R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) {
        self.step_tilted(walker, work, &mut (), noise, active);
    }
}

impl<T: Gradient<X, F>, X: Vector<F>, F: Scalar> Bridge<T, X, F> for Moves<F> {
    #[inline(always)]
    fn step_tilted<R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        work: &mut Workspace<X, R>,
        tilt: &mut impl Tilt<X, R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) {
        vectorized::<R, _, _>(
            self,
            #[inline(always)]
            || {
                // Past π, the chart is too poor a guide to φ for the force to follow the tilt.
                let power = tilt.power().min(R::lit(1.0));
                let (log_density, log_correction, inside) =
                    self.propose(walker, work, power, noise, active);
                let candidate = Candidate { point: &work.end.position, log_density, inside };
                let log_ratio = log_density - walker.log_density() + log_correction;
                let moved = tilt.decide(walker, &Metropolis, &candidate, log_ratio, noise, active);
                if self.remembers() {
                    work.keep_end(moved);
                }
            },
        );
    }
}
