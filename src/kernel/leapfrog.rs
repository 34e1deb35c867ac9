//! The leapfrog integrator, in coordinates where the momentum is standard normal.

use super::{Candidate, Metropolis, Walker, agree};
use crate::density::Scale;
use crate::density::scale::{colour, colour_transposed};
use crate::real::Mask;
use crate::{Defect, Gradient, Noise, Real, Vector};

/// A rise in energy that only an unstable trajectory shows.
pub(crate) const DIVERGENCE: f64 = 1000.0;

/// A position, and the force Lᵀ∇log π there.
#[derive(Clone, Debug)]
struct Point<V> {
    position: V,
    force: V,
}

/// The workspace of [`Hmc`](super::Hmc) and [`Mala`](super::Mala).
#[derive(Clone, Debug)]
pub struct Trajectory<X: Vector<R::Scalar>, R: Real> {
    /// Where this kernel left the chain. Its force is used only if the chain is still there.
    start: Point<X::In<R>>,
    end: Point<X::In<R>>,
    momentum: X::In<R>,
}

impl<X: Vector<R::Scalar>, R: Real> Trajectory<X, R> {
    pub(super) fn new(x: &X) -> Self {
        let unknown = || X::build(x.coordinates().len(), |_| R::lit(f64::NAN));
        let point = || Point { position: unknown(), force: unknown() };
        Self { start: point(), end: point(), momentum: unknown() }
    }

    /// Computes the force at the end in the `active` lanes, and returns the log-density there and
    /// the lanes that are inside the support.
    #[inline(always)]
    fn evaluate<T: Gradient<X, R::Scalar>>(
        &mut self,
        walker: &mut Walker<T, X, R>,
        metric: &impl Scale<R::Scalar>,
        active: R::Mask,
    ) -> (R, R::Mask) {
        let Point { position, force } = &mut self.end;
        let Candidate { log_density, inside, .. } =
            walker.evaluate_gradient(position, force, active);
        colour_transposed(metric, X::slice_mut(force));
        (log_density, inside)
    }

    /// Brings the start up to date in the `active` lanes that another kernel has moved, and returns
    /// the lanes that can go on.
    #[inline(always)]
    pub(super) fn refresh<T: Gradient<X, R::Scalar>>(
        &mut self,
        walker: &mut Walker<T, X, R>,
        metric: &impl Scale<R::Scalar>,
        active: R::Mask,
    ) -> R::Mask {
        let mut moved = R::Mask::NONE;
        for (now, then) in X::slice(walker.position()).iter().zip(X::slice(&self.start.position)) {
            moved = moved | !now.is_eq(*then);
        }
        let moved = moved & active;
        if !moved.any() {
            return active;
        }
        self.end.position.clone_from(walker.position());
        let (log_density, _) = self.evaluate(walker, metric, moved);
        let same = agree(log_density, walker.log_density(), walker.log_density().abs());
        let broken = moved & (X::has_nan(&self.end.force) | !same);
        walker.site.flag(broken, Defect::Gradient, None);
        self.keep_end(moved & !broken);
        active & !broken
    }

    #[inline(always)]
    fn keep_end(&mut self, mask: R::Mask) {
        X::assign_if(&mut self.start.position, mask, &self.end.position);
        X::assign_if(&mut self.start.force, mask, &self.end.force);
    }

    /// Follows a trajectory from a fresh momentum, and moves to its end if that is accepted.
    ///
    /// A lane stops early only at a point that it cannot enter, which the reversed trajectory would
    /// meet too. A bound on the energy along the way would not be reversible.
    #[inline(always)]
    pub(super) fn run<T: Gradient<X, R::Scalar>>(
        &mut self,
        walker: &mut Walker<T, X, R>,
        metric: &impl Scale<R::Scalar>,
        step_size: R,
        steps: u32,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) {
        let half_step = step_size * R::lit(0.5);
        let mut squares = R::lit(0.0);
        for (p, &force) in
            X::slice_mut(&mut self.momentum).iter_mut().zip(X::slice(&self.start.force))
        {
            let z = noise.normal();
            squares += z.square();
            *p = z + force * half_step;
        }
        self.end.position.clone_from(walker.position());

        let (mut alive, mut log_density) = (active, walker.log_density());
        for left in (0..steps).rev() {
            self.drift(metric, step_size);
            (log_density, alive) = self.evaluate(walker, metric, alive);
            if !alive.any() {
                break;
            }
            let kick = if left == 0 { half_step } else { step_size };
            for (p, &force) in
                X::slice_mut(&mut self.momentum).iter_mut().zip(X::slice(&self.end.force))
            {
                *p += force * kick;
            }
        }

        for p in X::slice(&self.momentum) {
            squares -= p.square();
        }
        let log_ratio = (log_density - walker.log_density()) + squares * R::lit(0.5);
        let inside = alive & log_ratio.is_gt(R::lit(-DIVERGENCE));
        walker.count_divergences(active & !alive, alive & !inside);
        let accepted = walker.accept(&Metropolis, log_ratio, inside, noise, active);
        walker.move_to(&Candidate { point: &self.end.position, log_density, inside }, accepted);
        self.keep_end(accepted);
    }

    /// Moves the end along the momentum.
    #[inline(always)]
    fn drift(&mut self, metric: &impl Scale<R::Scalar>, step_size: R) {
        // The force is spent, so its buffer holds the velocity.
        let velocity = X::slice_mut(&mut self.end.force);
        for (v, &p) in velocity.iter_mut().zip(X::slice(&self.momentum)) {
            *v = p * step_size;
        }
        colour(metric, velocity);
        for (x, &v) in X::slice_mut(&mut self.end.position).iter_mut().zip(&*velocity) {
            *x += v;
        }
    }
}
