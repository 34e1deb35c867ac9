//! One local search: a quasi-Newton method, and where that stalls a compass search, which steps, edges and kinks
//! do not stop.
//!
//! Show [`Climb::see`] the value at each [`trial`](Climb::trial), and [`Climb::learn`] the gradient
//! when it asks, until there is an ending. `scales` are always those of the region.

use super::memory::{Limited, Memory, Pair};
use super::{add_multiple, dot};
use crate::{Scalar, Vector};

/// The most rounds of one climb. A smooth peak takes 10 to 100.
const MAX_ROUNDS: u32 = 400;
/// The longest first step, in units of the region's scales, so that a climb stays near its start.
const FIRST_STEP: f64 = 0.1;
/// The share of the promised rise that a step must give. With the usual 10⁻⁴, it would leap from the
/// foot of a narrow peak to the slope of another.
const ARMIJO: f64 = 0.1;
/// Shortenings of a step, each by 2 to 10, before it is given up.
const MAX_BACKTRACKS: u32 = 16;
/// A climb has converged when two steps in a row promise less than this many nats.
const QUIET: f64 = 1e-7;
/// A step that gives this share of its promise has met no curvature, and was far too short.
const STRAIGHT: f64 = 0.95;
/// A coordinate is soft if it is this much flatter than the climb takes it to be.
const SOFT: f64 = 30.0;
/// After this many steps in a row that met an edge of the support, the climb is jammed against it.
const MAX_BUMPS: u32 = 4;
/// A compass search ends when its steps are this much shorter than the region's scales.
const FINEST: f64 = 1e-4;
/// It crawls along a valley, so once it has gained it hands back to an exact gradient after this many sweeps.
const SWEEPS: u32 = 3;
/// It takes a round for each coordinate, which beyond this dimension is too slow.
pub(crate) const MAX_COMPASS: usize = 64;
/// A climb that goes this many of the region's scales, has run away.
const RUNAWAY: f64 = 1e12;

/// How a climb ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ending {
    /// At a smooth peak.
    Converged,
    /// Where no step rose, as at an edge, a kink or on a plateau.
    Stalled,
    /// Still rising, as in a funnel.
    Endless,
}

#[derive(Clone, Debug)]
struct Compass<V, F> {
    steps: V,
    axis: usize,
    /// Whether the other way along this axis has been tried.
    turned: bool,
    /// The log-density at which it began, and the round.
    from: F,
    since: u32,
}

/// A climb on vectors `V`.
#[derive(Clone, Debug)]
pub(crate) struct Climb<V, F, M = Limited<V, F>> {
    pub(crate) start: V,
    /// The highest point so far, and the log-density there.
    pub(crate) point: V,
    pub(crate) value: F,
    pub(crate) ending: Option<Ending>,
    /// Whether the gradient is exact.
    exact: bool,
    gradient: V,
    /// The diagonal from which the memory builds the inverse Hessian.
    variances: V,
    memory: M,
    /// The step to try, and the rise that the gradient promises for it.
    step: V,
    promise: F,
    /// The longest step, in units of the scales.
    radius: F,
    /// The shortenings of this step, and the quiet ones in a row.
    backtracks: u32,
    quiet: u32,
    /// The steps in a row that met an edge, and whether this one has.
    bumps: (u32, bool),
    straight: bool,
    rounds: u32,
    compass: Option<Compass<V, F>>,
}

/// The coordinate in which a climb from `start` to `point` has run away, if any.
pub(crate) fn runaway<F: Scalar>(start: &[F], point: &[F], scales: &[F]) -> Option<usize> {
    let far = |i| (at(point, i) - at(start, i)).abs() > F::lit(RUNAWAY) * at(scales, i);
    (0..scales.len()).find(|&i| far(i))
}

/// Indexing with no path to a panic, so that firmware links without one. Callers stay in range.
#[inline(always)]
fn at<F: Scalar>(values: &[F], i: usize) -> F {
    values.get(i).copied().unwrap_or(F::lit(0.0))
}

/// Replaces each coordinate by what `new` makes of its index and its value.
#[inline(always)]
fn update<F: Scalar>(vector: &mut impl Vector<F>, mut new: impl FnMut(usize, F) -> F) {
    for (i, x) in vector.coordinates_mut().iter_mut().enumerate() {
        *x = new(i, *x);
    }
}

impl<V: Vector<F>, F: Scalar, M: Memory<V, F>> Climb<V, F, M> {
    /// It first asks for its own start, to learn the gradient there.
    pub(crate) fn new(start: V, value: F, scales: &V, exact: bool) -> Self {
        let (mut zeros, mut variances) = (start.clone(), scales.clone());
        update(&mut zeros, |_, _| F::lit(0.0));
        update(&mut variances, |_, scale| scale * scale);
        Self {
            point: start.clone(),
            start,
            value,
            ending: None,
            exact,
            gradient: zeros.clone(),
            variances,
            memory: M::new(),
            step: zeros,
            promise: F::lit(0.0),
            radius: F::lit(FIRST_STEP),
            backtracks: 0,
            quiet: 0,
            bumps: (0, false),
            straight: false,
            rounds: 0,
            compass: None,
        }
    }

    /// Coordinate `i` of the point whose value it wants next.
    pub(crate) fn trial(&self, i: usize) -> F {
        at(self.point.coordinates(), i) + at(self.step.coordinates(), i)
    }

    /// A rough standard deviation of coordinate `i` at the point.
    pub(crate) fn width(&self, i: usize, scales: &V) -> F {
        at(self.variances.coordinates(), i).sqrt().min(at(scales.coordinates(), i))
    }

    /// The step in coordinate `i` for a forward difference, which balances rounding against bias.
    pub(crate) fn difference(&self, i: usize, scales: &V, epsilon: F) -> F {
        let x = at(self.point.coordinates(), i);
        let width = self.width(i, scales).min(F::lit(FIRST_STEP) * at(scales.coordinates(), i));
        let share = F::lit(4.0) * super::noise(epsilon, self.value).sqrt();
        let step = width * share.min(F::lit(0.1));
        (x + step.max(F::lit(16.0) * epsilon * x.abs())) - x
    }

    fn is_endless(&self, scales: &V) -> bool {
        let [start, point, scales] = [&self.start, &self.point, scales];
        self.rounds > MAX_ROUNDS
            || runaway(start.coordinates(), point.coordinates(), scales.coordinates()).is_some()
    }

    /// Takes the `value` at the trial point, and says whether it needs the gradient there.
    pub(crate) fn see(&mut self, value: F, noise: F, scales: &V) -> bool {
        let rise = value - self.value;
        if self.compass.is_some() {
            self.turn_compass(value, rise > noise, scales);
            return false;
        }
        self.rounds += 1;
        self.bumps.1 |= value == F::lit(f64::NEG_INFINITY);
        if self.is_endless(scales) {
            self.ending = Some(Ending::Endless);
        } else if self.promise == F::lit(0.0) || rise >= F::lit(ARMIJO) * self.promise {
            add_multiple(self.point.coordinates_mut(), F::lit(1.0), self.step.coordinates());
            self.value = self.value.max(value);
            self.straight = rise > F::lit(STRAIGHT) * self.promise + noise;
            return true;
        } else if self.quiet > 0 {
            self.ending = Some(Ending::Converged);
        } else if self.backtracks == MAX_BACKTRACKS || self.promise < noise {
            self.stall(scales);
        } else {
            // The top of the parabola through what is known.
            let factor = F::lit(0.5) * self.promise / (self.promise - rise);
            self.shorten(factor.max(F::lit(0.1)).min(F::lit(0.5)));
            self.backtracks += 1;
        }
        false
    }

    /// That of the step in its longest coordinate, in units of the `scales`.
    fn length(&self, scales: &V) -> F {
        let mut length = F::lit(0.0);
        for (i, &step) in self.step.coordinates().iter().enumerate() {
            length = length.max((step / at(scales.coordinates(), i)).abs());
        }
        length
    }

    fn shorten(&mut self, factor: F) {
        update(&mut self.step, |_, step| step * factor);
        self.promise *= factor;
    }

    /// Takes the `gradient` at the point just reached, and chooses the next step.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(crate) fn learn(&mut self, gradient: &[F], noise: F, scales: &V) {
        let (zero, least) = (F::lit(0.0), F::lit(QUIET).max(noise));
        if self.promise > zero {
            self.remember(gradient);
            // Along a curved valley each whole step would overshoot as the last one did. At an edge it
            // should, since that shows the climb to be jammed.
            self.radius = match self.backtracks {
                0 => self.radius * F::lit(3.0),
                _ if self.bumps.1 => self.radius,
                _ => self.radius.min(F::lit(2.0) * self.length(scales)),
            };
        }
        update(&mut self.gradient, |i, _| {
            F::select(at(gradient, i).is_finite(), at(gradient, i), zero)
        });
        self.aim();
        if self.promise < F::lit(1e4) * least && self.widen(noise, scales) {
            self.memory.widen(self.variances.coordinates());
            self.aim();
        }
        (self.backtracks, self.bumps) =
            (0, (if self.bumps.1 { self.bumps.0 + 1 } else { 0 }, false));
        let quiet = self.promise < least && self.memory.last().is_some() && !self.straight;
        self.quiet = if quiet { self.quiet + 1 } else { 0 };
        let length = self.length(scales);
        if self.quiet == 2 || (quiet && self.promise < noise) {
            self.ending = Some(Ending::Converged);
        } else if !(self.promise > noise && self.promise.is_finite() && length.is_finite())
            || self.bumps.0 == MAX_BUMPS
        {
            self.stall(scales);
        } else if length > self.radius {
            self.shorten(self.radius / length);
        }
    }

    /// Learns from the last step, with the diagonal update of Gilbert and Lemaréchal (1989).
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn remember(&mut self, gradient: &[F]) {
        let (zero, Pair(s, y, inverse)) = (F::lit(0.0), self.memory.next(&self.step));
        s.clone_from(&self.step);
        update(y, |i, _| at(self.gradient.coordinates(), i) - at(gradient, i));
        let (s, y) = (s.coordinates(), y.coordinates());
        let (curvature, mut of_y, mut of_s) = (dot(s, y), zero, zero);
        if !(curvature > F::lit(1e-9) * self.promise && curvature.is_finite()) {
            // The target is not concave here, so longer steps are in order.
            update(&mut self.variances, |_, variance| variance * F::lit(4.0));
            return self.memory.forget();
        }
        for (i, &variance) in self.variances.coordinates().iter().enumerate() {
            of_y += at(y, i).square() * variance;
            of_s += at(s, i).square() / variance;
        }
        update(&mut self.variances, |i, variance| {
            let rest = zero.max(F::lit(1.0) - at(s, i).square() / (variance * of_s));
            let new = curvature / (of_y * rest / variance + at(y, i).square());
            if new > zero && new.is_finite() { new } else { variance }
        });
        *inverse = curvature.recip();
        self.memory.learn(self.variances.coordinates());
    }

    /// Widens the coordinates whose own slope changed far less in the last step than their variance
    /// says, and tells whether there were any. Beside stiff ones they would seem to have converged.
    fn widen(&mut self, noise: F, scales: &V) -> bool {
        let (Some(Pair(s, y, _)), mut any) = (self.memory.last(), false) else { return false };
        let zero = F::lit(0.0);
        update(&mut self.variances, |i, variance| {
            let (s, y) = (at(s.coordinates(), i), at(y.coordinates(), i));
            let (slope, scale) = (at(self.gradient.coordinates(), i), at(scales.coordinates(), i));
            // Rounding alone changes a forward difference by this much.
            let blur = if self.exact { zero } else { (noise / variance).sqrt() };
            let most = scale.square().min(F::lit(SOFT * SOFT) * variance);
            let own = most.min(s.abs() / zero.max(y.abs() - blur));
            let soft = s != zero
                && own > F::lit(SOFT) * variance
                && slope.square() * own > F::lit(QUIET).max(noise)
                && slope.abs() > blur;
            any |= soft;
            if soft { own } else { variance }
        });
        any
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn aim(&mut self) {
        let (gradient, step) = (self.gradient.coordinates(), self.step.coordinates_mut());
        self.memory.aim(gradient, self.variances.coordinates(), step);
        self.promise = dot(step, gradient);
    }

    fn stall(&mut self, scales: &V) {
        if scales.coordinates().len() > MAX_COMPASS {
            return self.ending = Some(Ending::Stalled);
        }
        let mut steps = scales.clone();
        update(&mut steps, |_, scale| F::lit(2.0 * FIRST_STEP) * scale);
        update(&mut self.step, |i, _| F::select(i == 0, at(steps.coordinates(), 0), F::lit(0.0)));
        self.compass =
            Some(Compass { steps, axis: 0, turned: false, from: self.value, since: self.rounds });
    }

    /// Doubles a step that `rose`, reverses one that did not, and shortens one that fails both ways.
    fn turn_compass(&mut self, value: F, rose: bool, scales: &V) {
        let Some(Compass { steps, axis, turned, from, since }) = &mut self.compass else { return };
        let factor = match (rose, *turned) {
            (true, _) => F::lit(2.0),
            (false, true) => F::lit(-0.25),
            (false, false) => F::lit(-1.0),
        };
        if let (Some(x), Some(step)) =
            (self.point.coordinates_mut().get_mut(*axis), steps.coordinates_mut().get_mut(*axis))
        {
            if rose {
                (*x, self.value) = (*x + *step, value);
            }
            *step *= factor;
        }
        *turned = !rose && !*turned;
        let (steps, first) = (steps.coordinates(), *axis + usize::from(!*turned));
        let open = |&i: &usize| at(steps, i).abs() > F::lit(FINEST) * at(scales.coordinates(), i);
        let next = (first..first + steps.len()).map(|i| i % steps.len().max(1)).find(open);
        self.rounds += u32::from(next.is_some_and(|next| next < first) && !*turned);
        *axis = next.unwrap_or(0);
        update(&mut self.step, |i, _| F::select(next == Some(i), at(steps, i), F::lit(0.0)));
        let gained = self.value > *from && self.value >= *from + F::lit(1.0);
        let crawls = self.exact && self.rounds > *since + SWEEPS;
        if self.is_endless(scales) {
            self.ending = Some(Ending::Endless);
        } else if next.is_none() && !gained {
            self.ending = Some(Ending::Stalled);
        } else if next.is_none() || (gained && crawls) {
            update(&mut self.step, |_, _| F::lit(0.0));
            (self.compass, self.promise, self.quiet) = (None, F::lit(0.0), 0);
            (self.bumps, self.radius) = ((0, false), F::lit(FIRST_STEP));
            self.memory.forget();
            update(&mut self.variances, |i, _| at(scales.coordinates(), i).square());
        }
    }
}
