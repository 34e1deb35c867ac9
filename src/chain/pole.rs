//! Finds mass that a density hides in a pole, such as that of a gamma law with a small shape at 0.
//!
//! A chain enters a pole very rarely and then stays very long. A run that never did shows a wrong
//! value with a small error, and its sums hold no sign of that. So this looks along each axis for a
//! bound at which the density is infinite, puts the chain there, and sees whether it gets out.

use core::f64::consts::LN_2;

use rand_core::SeedableRng;

use super::Chain;
use super::engine::Engine;
use crate::kernel::{Site, usable};
use crate::real::Mask;
use crate::{ChainError, Defect, Density, Generator, Kernel, Real, Scalar, State};

/// In a pole xᵃ⁻¹, the chain must be able to leave the place that has a times this share of the mass
/// beyond it. The smaller a is, the less the error bars grow with the mass that a run misses.
const SHARE: f64 = 4e-3;
/// It has this many rounds of that many steps for it. A random walk leaves the pole of 1/√x in time.
const ROUNDS: u32 = 200;
pub(crate) const STEPS: u64 = 50;
/// A pole is this much above the state, and none is sought behind a valley that much below it.
const HEIGHT: f64 = 3.0;
const VALLEY: f64 = 30.0;
/// It still rises by this much as the distance halves, which a finite density does not.
const RISE: f64 = 0.1;
/// A thousand shells with this share of the mass, as many as `f64` has, hold less than [`SHARE`].
const FADED: f64 = 1e-7;

/// Lanes that stand in poles.
struct Trap<R: Real> {
    /// Each lane's coordinate, the bound in it, and the distance from that.
    axis: R,
    bound: R,
    depth: R,
    lanes: R::Mask,
}

/// Checks every axis through the states of `site`, which it spoils. `advance` takes [`STEPS`] steps.
pub(crate) fn require_none<E, X: State<R::Scalar>, R: Real>(
    target: &impl Density<X, R::Scalar>,
    engine: &mut E,
    site: impl Fn(&mut E) -> &mut Site<X, R>,
    advance: impl Fn(&mut E) -> Result<(), ChainError<X>>,
) -> Result<(), ChainError<X>> {
    let Site { watch, position, log_density, counts, .. } = site(engine);
    if !(watch.may_leave_support() && log_density.is_finite().all()) {
        return Ok(());
    }
    watch.settled = false;
    let dimension = X::floats(position).len();
    // In thousands of dimensions the search could cost far more than the run.
    let most_calls = counts.density_calls + counts.density_calls.max(1 << 20);
    for first in (0..2 * dimension).step_by(R::WIDTH) {
        if site(engine).counts.density_calls > most_calls {
            break;
        }
        let count = |n: usize| R::Scalar::from_count(n as u64);
        let axis = R::from_fn(|lane| count((first + lane) / 2 % dimension));
        let sign = R::from_fn(|lane| count((first + lane) % 2 * 2) - count(1));
        let point = site(engine).position.clone();
        let mut trap = Axes { site: site(engine), target, point, axis }.trap(sign)?;
        for _ in 0..ROUNDS {
            if trap.lanes.any() {
                advance(engine)?;
                let distance =
                    (coordinate::<X, R>(&site(engine).position, trap.axis) - trap.bound).abs();
                trap.lanes = trap.lanes & distance.is_le(trap.depth * R::lit(4.0));
            }
        }
        if trap.lanes.any() {
            let point = site(engine).first_point(trap.lanes);
            return Err(ChainError::Defect { defect: Defect::Pole, point });
        }
    }
    Ok(())
}

impl<T: Density<X, F>, K: Kernel<T, X, F>, X: State<F>, G, F: Scalar> Chain<T, K, X, G, F> {
    /// Checks for poles on a spare chain, which leaves this one's bits and counts as they are.
    #[inline(always)]
    pub(super) fn require_no_pole(&mut self) -> Result<(), ChainError<X>> {
        let watch = &self.engine.site.watch;
        // The spare chain of a long array would not fit the stack.
        match size_of::<X>() <= 16 << 10 && watch.may_leave_support() && !watch.free_of_poles {
            true => self.seek_poles(),
            false => Ok(()),
        }
    }

    #[inline(never)]
    fn seek_poles(&mut self) -> Result<(), ChainError<X>> {
        let Self { target, kernel, engine: Engine { site, .. } } = self;
        let (state, rng) = (X::to_lane(&site.position, 0), Generator::seed_from_u64(0));
        let mut spare = Engine::<X, F, _, _>::new(target, kernel, state, rng)?;
        spare.site = site.clone();
        let advance = |spare: &mut Engine<X, F, _, _>| {
            (0..STEPS).try_for_each(|_| {
                spare.step(target, kernel, true);
                spare.site.status()
            })
        };
        require_none(target, &mut spare, |spare| &mut spare.site, advance)?;
        site.watch.free_of_poles = true;
        Ok(())
    }
}

fn coordinate<X: State<R::Scalar>, R: Real>(point: &X::In<R>, axis: R) -> R {
    R::from_fn(|lane| X::floats(point)[axis.lane(lane).truncate() as usize].lane(lane))
}

/// In each lane, the line through the state along one axis.
struct Axes<'a, T, X: State<R::Scalar>, R: Real> {
    site: &'a mut Site<X, R>,
    target: &'a T,
    point: X::In<R>,
    axis: R,
}

impl<T: Density<X, R::Scalar>, X: State<R::Scalar>, R: Real> Axes<'_, T, X, R> {
    #[inline(never)]
    fn at(&mut self, x: R, lanes: R::Mask) -> R {
        for lane in (0..R::WIDTH).filter(|&lane| lanes.lane(lane)) {
            let index = self.axis.lane(lane).truncate() as usize;
            X::floats_mut::<R>(&mut self.point)[index].set_lane(lane, x.lane(lane));
        }
        usable(self.site.look(self.target, &self.point, lanes))
    }

    /// The first point outside the support in the direction `sign`, and the lanes that have one.
    fn bound(&mut self, start: R, sign: R) -> (R, R::Mask) {
        let (zero, floor) = (R::lit(0.0), self.site.log_density - R::lit(VALLEY));
        let (mut inner, mut outer, mut found) = (start, start, R::Mask::NONE);
        let mut open = self.site.log_density.is_finite();
        let mut step = sign * R::select(start.is_eq(zero), R::lit(1.0), start.abs()) * R::lit(1e-3);
        for _ in 0..24 {
            // A pole at 0 may have mass on both sides.
            let next = inner + step;
            let next =
                R::select((next * sign).is_gt(zero) & (inner * sign).is_lt(zero), zero, next);
            let value = self.at(next, open);
            let beyond = open & !value.is_finite();
            (found, outer) = (found | beyond, R::select(beyond, next, outer));
            open = open & !beyond & value.is_gt(floor);
            (inner, step) = (R::select(open, next, inner), step * R::lit(8.0));
        }
        open = found;
        for _ in 0..64 {
            let middle = inner + (outer - inner) * R::lit(0.5);
            open = open & !middle.is_eq(inner) & !middle.is_eq(outer);
            let inside = self.at(middle, open).is_finite();
            inner = R::select(open & inside, middle, inner);
            outer = R::select(open & !inside, middle, outer);
        }
        (outer, found)
    }

    /// Moves each lane that has a pole in the direction `sign` to the place that [`SHARE`] names.
    fn trap(mut self, sign: R) -> Result<Trap<R>, ChainError<X>> {
        let start = coordinate::<X, R>(&self.point, self.axis);
        let (bound, found) = self.bound(start, sign);
        let (height, all) = (self.site.log_density + R::lit(HEIGHT), R::lit(f64::INFINITY));
        let inward = self.shells(start, bound, 0.5, all, found);
        let poles = found & inward.level.is_gt(height) & inward.rise.is_gt(R::lit(RISE));
        let outward = self.shells(start, bound, 2.0, all, poles);
        let shape = (R::lit(1.0) - inward.rise / R::lit(LN_2)).max(R::lit(0.1));
        let left = (inward.mass + inward.rest + outward.mass - R::lit(1.0)) * shape * R::lit(SHARE);
        let end = self.shells(start, bound, 0.5, inward.mass + inward.rest - left, poles);

        let lanes = poles & end.level.is_gt(height);
        X::assign_if(&mut self.site.position, lanes, &self.point);
        self.site.log_density = R::select(lanes, end.level, self.site.log_density);
        // No kernel reaches mass that lies beyond the last float.
        let lost = lanes & inward.rest.is_gt(left);
        if lost.any() {
            let point = self.site.first_point(lost);
            return Err(ChainError::Defect { defect: Defect::Pole, point });
        }
        Ok(Trap { axis: self.axis, bound, depth: end.depth, lanes })
    }

    /// Adds up the masses of shells about the `bound`, each `ratio` times as far from it as the last,
    /// until they fade, the floats end or the sum is `enough`. The shell at the `start` weighs 1.
    fn shells(&mut self, start: R, bound: R, ratio: f64, enough: R, lanes: R::Mask) -> Shells<R> {
        let (base, reach, zero) = (self.site.log_density, (start - bound).abs(), R::lit(0.0));
        let (mut x, mut shell, mut open) = (start, R::lit(1.0), lanes);
        let mut sum = Shells { mass: shell, rest: zero, depth: reach, level: base, rise: zero };
        // The depth only shrinks or only grows, so this ends with the floats.
        while open.any() {
            x = bound + (x - bound) * R::lit(ratio);
            let depth = (x - bound).abs();
            let exists = depth.is_ge(R::splat(Scalar::min_positive())) & depth.is_finite();
            open = open & exists & !depth.is_eq(sum.depth);
            let level = self.at(x, open);
            let next = ((level - base) + (depth.ln() - reach.ln())).exp();
            sum.mass += R::select(open, next, zero);
            // The shells of a power law are a geometric series.
            sum.rest = R::select(open, next * next / (shell - next).max(zero), sum.rest);
            sum.depth = R::select(open, depth, sum.depth);
            sum.rise = R::select(open, level - sum.level, sum.rise);
            sum.level = R::select(open, level, sum.level);
            (shell, open) =
                (next, open & sum.rest.is_gt(sum.mass * R::lit(FADED)) & sum.mass.is_lt(enough));
        }
        sum
    }
}

/// The mass of some shells and of those that would follow, and the last one's distance and log-density.
struct Shells<R> {
    mass: R,
    rest: R,
    depth: R,
    level: R,
    /// Of the log-density, from the shell before.
    rise: R,
}
