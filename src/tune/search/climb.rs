//! Local searches: L-BFGS, and where that stalls a compass search, which steps, edges and kinks do
//! not stop. Many go side by side, so that their calls come in batches.

use alloc::collections::VecDeque;
use alloc::vec;
use alloc::vec::Vec;

use libm::sqrt;

use crate::tune::algebra::{add_multiple, dot};
use crate::tune::chains::Chains;
use crate::tune::probe::{Failure, Probe};

/// The pairs of steps and changes of the gradient that L-BFGS remembers.
const MEMORY: usize = 8;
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
/// A coordinate is soft if it is this much flatter than L-BFGS takes it to be.
const SOFT: f64 = 30.0;
/// After this many steps in a row that met an edge of the support, the climb is jammed against it.
const MAX_BUMPS: u32 = 4;
/// A compass search ends when its steps are this much shorter than the region's scales.
const FINEST: f64 = 1e-4;
/// It takes a round for each coordinate, which beyond this dimension is too slow.
const MAX_COMPASS: usize = 64;
/// A climb that goes this many of the region's scales, has run away.
const RUNAWAY: f64 = 1e12;

/// How a climb ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::tune) enum Ending {
    /// At a smooth peak.
    Converged,
    /// Where no step rose, as at an edge, a kink or on a plateau.
    Stalled,
    /// Still rising, as in a funnel.
    Endless,
}

/// Where a climb ended.
#[derive(Clone, Debug)]
pub(in crate::tune) struct End {
    pub(in crate::tune) point: Vec<f64>,
    pub(in crate::tune) value: f64,
    /// A rough standard deviation of each coordinate there.
    pub(in crate::tune) widths: Vec<f64>,
    /// Where it began, with the log-density there.
    pub(in crate::tune) start: (Vec<f64>, f64),
    pub(in crate::tune) ending: Ending,
}

impl End {
    /// The coordinate in which it has run away from a region with these `scales`, if any.
    pub(super) fn runaway(&self, scales: &[f64]) -> Option<usize> {
        (0..scales.len()).find(|&i| (self.point[i] - self.start.0[i]).abs() > RUNAWAY * scales[i])
    }

    pub(in crate::tune) fn is_stalled(&self) -> bool {
        self.ending == Ending::Stalled
    }
}

impl Chains {
    /// Chains at some `ends`.
    pub(in crate::tune) fn of<'a>(ends: impl IntoIterator<Item = &'a End>) -> Self {
        let (points, values): (Vec<_>, _) =
            ends.into_iter().map(|end| (&end.point[..], end.value)).unzip();
        Self { points: points.concat(), values, ..Self::default() }
    }
}

/// A step s, the fall y of the gradient along it, and 1/sᵀy.
struct Pair(Vec<f64>, Vec<f64>, f64);

struct Compass {
    steps: Vec<f64>,
    axis: usize,
    /// Whether the other way along this axis has been tried.
    turned: bool,
    /// The log-density at which it began.
    from: f64,
}

struct Climb<'a> {
    scales: &'a [f64],
    /// Whether the gradient is exact.
    exact: bool,
    end: End,
    gradient: Vec<f64>,
    /// The diagonal from which L-BFGS builds the inverse Hessian.
    variances: Vec<f64>,
    pairs: VecDeque<Pair>,
    /// The step to try, and the rise that the gradient promises for it.
    step: Vec<f64>,
    promise: f64,
    /// The longest step, in units of the scales.
    radius: f64,
    /// The shortenings of this step, and the quiet ones in a row.
    backtracks: u32,
    quiet: u32,
    /// The steps in a row that met an edge, and whether this one has.
    bumps: (u32, bool),
    straight: bool,
    rounds: u32,
    compass: Option<Compass>,
    done: bool,
}

impl<'a> Climb<'a> {
    /// It first asks for its own start, to learn the gradient there.
    fn new(start: &[f64], value: f64, scales: &'a [f64], exact: bool) -> Self {
        let (point, zeros) = (start.to_vec(), vec![0.0; start.len()]);
        let (start, ending) = ((point.clone(), value), Ending::Endless);
        Self {
            scales,
            exact,
            end: End { point, value, widths: Vec::new(), start, ending },
            gradient: zeros.clone(),
            variances: scales.iter().map(|scale| scale * scale).collect(),
            pairs: VecDeque::new(),
            step: zeros,
            promise: 0.0,
            radius: FIRST_STEP,
            backtracks: 0,
            quiet: 0,
            bumps: (0, false),
            straight: false,
            rounds: 0,
            compass: None,
            done: false,
        }
    }

    fn trial(&self) -> impl Iterator<Item = f64> {
        self.end.point.iter().zip(&self.step).map(|(x, step)| x + step)
    }

    fn finish(&mut self, ending: Ending) {
        (self.end.ending, self.done) = (ending, true);
    }

    /// Takes the `value` at the trial point, and says whether it needs the gradient there.
    fn see(&mut self, value: f64, noise: f64) -> bool {
        let rise = value - self.end.value;
        if self.compass.is_some() {
            self.turn_compass(value, rise > noise);
            return false;
        }
        (self.rounds, self.bumps.1) = (self.rounds + 1, self.bumps.1 || value == f64::NEG_INFINITY);
        if self.rounds > MAX_ROUNDS || self.end.runaway(self.scales).is_some() {
            self.finish(Ending::Endless);
        } else if self.promise == 0.0 || rise >= ARMIJO * self.promise {
            add_multiple(&mut self.end.point, 1.0, &self.step);
            self.end.value = value.max(self.end.value);
            self.straight = rise > STRAIGHT * self.promise + noise;
            return true;
        } else if self.quiet > 0 {
            self.finish(Ending::Converged);
        } else if self.backtracks == MAX_BACKTRACKS || self.promise < noise {
            self.stall();
        } else {
            // The top of the parabola through what is known.
            let factor = (0.5 * self.promise / (self.promise - rise)).clamp(0.1, 0.5);
            self.step.iter_mut().for_each(|step| *step *= factor);
            (self.promise, self.backtracks) = (self.promise * factor, self.backtracks + 1);
        }
        false
    }

    /// Takes the `gradient` at the point just reached, and chooses the next step.
    fn learn(&mut self, gradient: &[f64], noise: f64) {
        if self.promise > 0.0 {
            self.remember(gradient);
            self.radius *= if self.backtracks == 0 { 3.0 } else { 1.0 };
        }
        for (own, &slope) in self.gradient.iter_mut().zip(gradient) {
            *own = if slope.is_finite() { slope } else { 0.0 };
        }
        self.aim();
        if self.promise < 1e4 * QUIET.max(noise) && self.widen(noise) {
            self.aim();
        }
        (self.backtracks, self.bumps) =
            (0, (if self.bumps.1 { self.bumps.0 + 1 } else { 0 }, false));
        let quiet = self.promise < QUIET.max(noise) && !self.pairs.is_empty() && !self.straight;
        self.quiet = if quiet { self.quiet + 1 } else { 0 };
        let length =
            self.step.iter().zip(self.scales).fold(0.0, |most, (x, s)| (x / s).abs().max(most));
        if self.quiet == 2 || (quiet && self.promise < noise) {
            self.finish(Ending::Converged);
        } else if !(self.promise > noise && self.promise.is_finite() && length.is_finite())
            || self.bumps.0 == MAX_BUMPS
        {
            self.stall();
        } else if length > self.radius {
            self.step.iter_mut().for_each(|step| *step *= self.radius / length);
            self.promise *= self.radius / length;
        }
    }

    /// Learns from the last step, with the diagonal update of Gilbert and Lemaréchal (1989).
    fn remember(&mut self, gradient: &[f64]) {
        let full = self.pairs.len() == MEMORY;
        let spare = if full { self.pairs.pop_front() } else { None };
        let Pair(mut s, mut y, _) = spare.unwrap_or(Pair(Vec::new(), Vec::new(), 0.0));
        s.clone_from(&self.step);
        y.clone_from(&self.gradient);
        add_multiple(&mut y, -1.0, gradient);
        let (curvature, mut of_y, mut of_s) = (dot(&s, &y), 0.0, 0.0);
        if !(curvature > 1e-9 * self.promise && curvature.is_finite()) {
            // The target is not concave here, so longer steps are in order.
            self.variances.iter_mut().for_each(|variance| *variance *= 4.0);
            return self.pairs.clear();
        }
        for ((s, y), variance) in s.iter().zip(&y).zip(&self.variances) {
            (of_y, of_s) = (of_y + y * y * variance, of_s + s * s / variance);
        }
        for ((s, y), variance) in s.iter().zip(&y).zip(&mut self.variances) {
            let rest = (1.0 - s * s / (*variance * of_s)).max(0.0);
            let new = curvature / (of_y * rest / *variance + y * y);
            *variance = if new > 0.0 && new.is_finite() { new } else { *variance };
        }
        self.pairs.push_back(Pair(s, y, curvature.recip()));
    }

    /// Widens the coordinates whose own slope changed far less in the last step than their variance
    /// says, and tells whether there were any. Beside stiff ones they would seem to have converged.
    fn widen(&mut self, noise: f64) -> bool {
        let (Some(Pair(s, y, _)), mut any) = (self.pairs.back(), false) else { return false };
        for (i, variance) in self.variances.iter_mut().enumerate() {
            // Rounding alone changes a forward difference by this much.
            let blur = if self.exact { 0.0 } else { sqrt(noise / *variance) };
            let most = (self.scales[i] * self.scales[i]).min(SOFT * SOFT * *variance);
            let own = (s[i].abs() / (y[i].abs() - blur).max(0.0)).min(most);
            let promise = self.gradient[i] * self.gradient[i] * own;
            if s[i] != 0.0
                && own > SOFT * *variance
                && promise > QUIET.max(noise)
                && self.gradient[i].abs() > blur
            {
                (*variance, any) = (own, true);
            }
        }
        any
    }

    /// The two-loop recursion.
    fn aim(&mut self) {
        let (step, mut parts) = (&mut self.step, [0.0; MEMORY]);
        step.clone_from(&self.gradient);
        for (Pair(s, y, scale), part) in self.pairs.iter().zip(&mut parts).rev() {
            *part = scale * dot(s, step);
            add_multiple(step, -*part, y);
        }
        step.iter_mut().zip(&self.variances).for_each(|(step, variance)| *step *= variance);
        for (Pair(s, y, scale), part) in self.pairs.iter().zip(parts) {
            let back = scale * dot(y, step);
            add_multiple(step, part - back, s);
        }
        self.promise = dot(step, &self.gradient);
    }

    fn stall(&mut self) {
        if self.scales.len() > MAX_COMPASS {
            return self.finish(Ending::Stalled);
        }
        let steps: Vec<f64> = self.scales.iter().map(|scale| 2.0 * FIRST_STEP * scale).collect();
        self.step.fill(0.0);
        self.step[0] = steps[0];
        self.compass = Some(Compass { steps, axis: 0, turned: false, from: self.end.value });
    }

    /// Doubles a step that `rose`, reverses one that did not, and shortens one that fails both ways.
    fn turn_compass(&mut self, value: f64, rose: bool) {
        let Some(Compass { steps, axis, turned, from }) = &mut self.compass else { return };
        let step = core::mem::take(&mut self.step[*axis]);
        if rose {
            (self.end.point[*axis], self.end.value) = (self.end.point[*axis] + step, value);
        }
        steps[*axis] *= if rose {
            2.0
        } else if *turned {
            -0.25
        } else {
            -1.0
        };
        *turned = !rose && !*turned;
        let open = |i: &usize| steps[*i].abs() > FINEST * self.scales[*i];
        let first = *axis + usize::from(!*turned);
        let next = (first..first + steps.len()).map(|i| i % steps.len()).find(open);
        self.rounds += u32::from(next.is_some_and(|next| next < first) && !*turned);
        match next {
            _ if self.rounds > MAX_ROUNDS || self.end.runaway(self.scales).is_some() => {
                self.finish(Ending::Endless)
            }
            Some(next) => (*axis, self.step[next]) = (next, steps[next]),
            None if self.end.value < *from + 1.0 => self.finish(Ending::Stalled),
            None => {
                (self.compass, self.promise, self.quiet) = (None, 0.0, 0);
                (self.bumps, self.radius) = ((0, false), FIRST_STEP);
                self.variances = self.scales.iter().map(|scale| scale * scale).collect();
                self.pairs.clear();
            }
        }
    }

    /// The step in a coordinate for a forward difference, which balances rounding against bias.
    fn difference(&self, i: usize, probe: &Probe) -> f64 {
        let (x, width) =
            (self.end.point[i], sqrt(self.variances[i]).min(FIRST_STEP * self.scales[i]));
        let step = width * (4.0 * sqrt(probe.noise(self.end.value))).min(0.1);
        (x + step.max(16.0 * probe.epsilon * x.abs())) - x
    }
}

/// The gradients at the points of some `climbs`, by forward differences.
fn differences(climbs: &[&mut Climb], probe: &mut Probe) -> Result<Vec<f64>, Failure> {
    let (d, count) = (probe.dimension, climbs.len() * probe.dimension);
    let steps: Vec<f64> = (0..count).map(|k| climbs[k / d].difference(k % d, probe)).collect();
    let values = probe.values_at(count, &|k, row| {
        row.copy_from_slice(&climbs[k / d].end.point);
        row[k % d] += steps[k];
    })?;
    Ok((0..count).map(|k| (values[k] - climbs[k / d].end.value) / steps[k]).collect())
}

/// Climbs from each of the `starts`, in a region with these `scales`. Any that are still on their
/// way after `most_calls` end there, and it says whether none were.
pub(in crate::tune) fn climb(
    starts: &Chains,
    scales: &[f64],
    most_calls: f64,
    probe: &mut Probe,
) -> Result<(Vec<End>, bool), Failure> {
    let (d, exact, limit) = (probe.dimension, probe.has_gradient, probe.calls as f64 + most_calls);
    let begin = |(start, &value): (&[f64], &f64)| Climb::new(start, value, scales, exact);
    let mut climbs: Vec<Climb> = starts.rows().zip(&starts.values).map(begin).collect();
    let (mut points, mut first) = (Vec::new(), true);
    loop {
        let open: Vec<&mut Climb> = climbs.iter_mut().filter(|climb| !climb.done).collect();
        let calls = open.len() * if exact { 1 } else { d + 1 };
        if open.is_empty() || (probe.calls + calls as u64) as f64 > limit {
            break;
        }
        points.clear();
        open.iter().for_each(|climb| points.extend(climb.trial()));
        let (values, gradients) = match core::mem::take(&mut first) && !exact {
            true => (starts.values.clone(), Vec::new()),
            false => probe.evaluate(&points, exact)?,
        };
        let mut moved = Vec::new();
        for (k, (climb, value)) in open.into_iter().zip(values).enumerate() {
            match (climb.see(value, probe.noise(climb.end.value)), exact) {
                (true, true) => climb.learn(&gradients[k * d..][..d], probe.noise(value)),
                (true, false) => moved.push(climb),
                (false, _) => {}
            }
        }
        let gradients = differences(&moved, probe)?;
        for (climb, gradient) in moved.into_iter().zip(gradients.chunks(d)) {
            climb.learn(gradient, probe.noise(climb.end.value));
        }
    }
    let end = |climb: Climb| {
        let widths = climb.variances.iter().zip(scales).map(|(v, scale)| sqrt(*v).min(*scale));
        End { widths: widths.collect(), ..climb.end }
    };
    let whole = climbs.iter().all(|climb| climb.done);
    Ok((climbs.into_iter().map(end).collect(), whole))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tune::testing::{Target, cube, probe, starts};

    fn ends(target: Target, d: usize, exact: bool) -> Vec<End> {
        let (mut region, mut probe) = (cube(d, 5.0), probe(target, d, exact, 1));
        climb(&starts(40, &mut region, &mut probe), &region.scales, f64::INFINITY, &mut probe)
            .unwrap()
            .0
    }

    #[test]
    fn climbs_converge_along_a_curved_valley_and_beside_a_stiff_coordinate() {
        let banana: Target = &|x| -100.0 * (x[1] - x[0] * x[0]).powi(2) - (1.0 - x[0]).powi(2);
        let stiff: Target = &|x| -1e6 * x[0] * x[0] - 0.01 * x[1] * x[1];
        for (target, exact) in [(banana, true), (banana, false), (stiff, true), (stiff, false)] {
            assert!(ends(target, 2, exact).iter().all(|end| end.value > -1e-3));
        }
    }

    #[test]
    fn steps_and_edges_do_not_stop_a_climb() {
        let stairs: Target = &|x| -x.iter().map(|x| x.abs().floor()).sum::<f64>();
        let corner: Target = &|x| {
            if x.iter().all(|&x| x > -4.9) {
                -x.iter().sum::<f64>() - 14.7
            } else {
                f64::NEG_INFINITY
            }
        };
        assert!(ends(corner, 3, false).iter().all(|end| end.is_stalled() && end.value > -0.01));
        // The first step of the compass is shorter than a stair.
        let ends = ends(&|x| stairs(&x.iter().map(|x| 4.0 * x).collect()), 3, false);
        assert!(ends.iter().all(|end| end.is_stalled() && end.value == 0.0));
    }
}
