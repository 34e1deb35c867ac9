//! Whether a NaN, or the end of a bounded map, lies far from the mass.
//!
//! Both count as zero density, which is harmless only if the target has died away before them. So
//! this bisects from the state to the point that failed, and looks at the log-density on the border.

use core::f64::consts::LN_2;

use super::{Site, blame};
use crate::density::bounded::{ORDINARY, is_cut_off};
use crate::real::Mask;
use crate::{Defect, Density, Real, Scalar, State};

/// A NaN is far if the log-density on its border is this much below that at the state.
const FAR: f64 = 30.0;
/// Or if it falls by this much in the last 64th of the way, as ln x does: the floats end too soon to
/// show that it falls to −∞.
const VANISHING: f64 = 4.0;
/// A map cuts off about e⁻⁸ of the mass or less, if its end is this much below the peak.
const NEGLIGIBLE: f64 = 8.0;
/// A tail is heavy if it falls by less than this in the second half of the way to the end of a map. An
/// exponential one that passes the test above falls by 4 or more.
const HEAVY: f64 = 3.0;
const BISECTIONS: u32 = 80;
const DOUBLINGS: u32 = 48;
const TRISECTIONS: u32 = 10;
const HALVINGS: u32 = 24;

/// The most density calls in one lane of [`Site::examine`], beside one for each coordinate.
#[cfg(feature = "std")]
pub(crate) const EXAMINATION_CALLS: u32 = BISECTIONS + DOUBLINGS + 2 * TRISECTIONS;

/// How a kernel came to a point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Move {
    /// A proposal, which mostly lies near the state.
    Step,
    /// A draw of a reference, which may lie anywhere.
    Jump,
    /// A leapfrog step. An unstable trajectory overflows on any target.
    Leapfrog,
}

/// What a site does about NaN and cut-off mass, and what it has met.
#[derive(Clone, Debug)]
pub(crate) struct Watch {
    /// Whether a far NaN counts as zero density, as it does for a tuned kernel.
    pub(crate) tolerant: bool,
    /// Whether the state is typical of the target, so that borders can be judged by it.
    pub(crate) settled: bool,
    /// Whether a point outside the support has been tried.
    pub(super) met_bound: bool,
    /// Whether a search for poles has found none.
    #[cfg(feature = "alloc")]
    pub(crate) free_of_poles: bool,
    /// The first points whose NaN counted as zero density, and how many to keep.
    #[cfg(feature = "alloc")]
    pub(crate) nans: (alloc::vec::Vec<alloc::vec::Vec<f64>>, usize),
}

impl Watch {
    #[inline(always)]
    pub(super) const fn strict() -> Self {
        Self {
            tolerant: false,
            settled: true,
            met_bound: false,
            #[cfg(feature = "alloc")]
            free_of_poles: false,
            #[cfg(feature = "alloc")]
            nans: (alloc::vec::Vec::new(), 1),
        }
    }

    /// Whether the target is known to take any point. It may count on a kernel built by hand to keep
    /// inside the support.
    #[cfg(feature = "alloc")]
    pub(crate) fn may_leave_support(&self) -> bool {
        self.met_bound || self.tolerant
    }
}

impl<X: State<R::Scalar>, R: Real> Site<X, R> {
    /// The lanes of `active` in which the target's `log_density`, taken at `point`, is that of a point
    /// inside the support. Flags what may not count as zero density.
    #[inline(always)]
    pub(crate) fn admit(
        &mut self,
        target: &impl Density<X, R::Scalar>,
        point: &X::In<R>,
        log_density: R,
        active: R::Mask,
        how: Move,
    ) -> R::Mask {
        let inside = active & log_density.abs().is_lt(R::lit(ORDINARY));
        if !(active & !inside).any() {
            // The same lanes, but known sooner.
            return active;
        }
        let strange = active & !inside & !log_density.is_eq(R::lit(f64::NEG_INFINITY));
        if strange.any() {
            return inside | self.admit_strange(target, point, log_density, strange, how);
        }
        self.watch.met_bound = true;
        inside
    }

    #[cold]
    #[inline(never)]
    fn admit_strange(
        &mut self,
        target: &impl Density<X, R::Scalar>,
        point: &X::In<R>,
        log_density: R,
        lanes: R::Mask,
        how: Move,
    ) -> R::Mask {
        let (cut, broken) = (lanes & is_cut_off(log_density), lanes & !log_density.is_finite());
        let has_lines = !X::floats(point).is_empty();
        let excused = match how {
            Move::Leapfrog => broken,
            _ if self.watch.tolerant && has_lines => broken & log_density.is_nan(),
            _ => Mask::NONE,
        };
        let defect = blame(target);
        let excused =
            if defect == Defect::Density { excused } else { excused & log_density.is_nan() };
        self.flag(broken & !excused, defect, Some(point));
        self.counts.far_nans += u64::from(excused.count());
        #[cfg(feature = "alloc")]
        for lane in (0..R::WIDTH).filter(|&lane| excused.lane(lane)) {
            let (rows, room) = &mut self.watch.nans;
            if rows.len() < *room {
                rows.push(X::floats(point).iter().map(|x| x.lane(lane).as_f64()).collect());
            }
        }

        // A border with mass is met again and again, so a sample of the meetings is enough. Far ones
        // are mostly met by jumps, which therefore leave most of the effort to the other moves.
        let calls = self.counts.density_calls;
        let allowed =
            if how == Move::Jump { calls / 32 } else { calls / 8 + 128 * R::WIDTH as u64 };
        if self.watch.settled && has_lines && u64::from(self.counts.effort) <= allowed {
            self.examine(target, point, excused, Defect::Density);
            self.examine(target, point, cut, Defect::CutOff);
        } else if !has_lines && how == Move::Step && cut.any() {
            // With no line to bisect, all that shows is how often the end is met.
            self.counts.effort = self.counts.effort.saturating_add(1);
            if u64::from(self.counts.effort) > 10 + calls / 1024 {
                self.flag(cut, Defect::CutOff, Some(point));
            }
        }
        lanes & !broken & !cut
    }

    /// Flags the `lanes` in which the `defect` at `point`, a NaN or a cut, borders on mass.
    #[inline(never)]
    pub(crate) fn examine(
        &mut self,
        target: &impl Density<X, R::Scalar>,
        point: &X::In<R>,
        lanes: R::Mask,
        defect: Defect,
    ) {
        if !lanes.any() || self.defect.is_some() {
            return;
        }
        let mut line = Line { site: self, target, end: point.clone(), trial: point.clone() };
        let cut = defect == Defect::CutOff;
        if cut {
            line.straighten(lanes);
        }
        let (inner, outer, level) = line.border(lanes, cut);
        let near = match cut {
            true => {
                let goal = level + R::lit(NEGLIGIBLE);
                let high = lanes & !line.site.log_density.is_lt(goal);
                line.lacks_peak(inner, goal, lanes) | line.has_heavy_tail(inner, level, high)
            }
            false => {
                let high = lanes & !level.is_lt(line.site.log_density - R::lit(FAR));
                let before = line.at(inner * R::lit(63.0 / 64.0), high);
                high & !level.is_lt(before - R::lit(VANISHING))
            }
        };
        if near.any() {
            line.place(outer);
            line.site.flag(near, defect, Some(if cut { &line.trial } else { point }));
        }
    }

    /// The log-density at a point that is no move's, in some `lanes`.
    #[inline(never)]
    pub(crate) fn look(
        &mut self,
        target: &impl Density<X, R::Scalar>,
        point: &X::In<R>,
        lanes: R::Mask,
    ) -> R {
        self.counts.density_calls += u64::from(lanes.count());
        match lanes.any() {
            true => target.evaluate(point, lanes, &mut self.buffer),
            false => R::lit(0.0),
        }
    }
}

/// The line from the state, at 0, through `end`, at 1.
struct Line<'a, T, X: State<R::Scalar>, R: Real> {
    site: &'a mut Site<X, R>,
    target: &'a T,
    end: X::In<R>,
    trial: X::In<R>,
}

impl<T: Density<X, R::Scalar>, X: State<R::Scalar>, R: Real> Line<'_, T, X, R> {
    fn place(&mut self, t: R) {
        let ends = X::floats(&self.site.position).iter().zip(X::floats(&self.end));
        for (trial, (&from, &to)) in X::floats_mut(&mut self.trial).iter_mut().zip(ends) {
            *trial = from + (to * t - from * t);
        }
    }

    #[inline(never)]
    fn at(&mut self, t: R, lanes: R::Mask) -> R {
        self.place(t);
        // Idle lanes cost as much as the others.
        self.site.counts.effort = self.site.counts.effort.saturating_add(R::WIDTH as u32);
        self.site.look(self.target, &self.trial, lanes)
    }

    /// Takes back each coordinate of the end that the cut does not need, so that the line shows the
    /// tail that is cut, and not the fall of the other coordinates.
    fn straighten(&mut self, lanes: R::Mask) {
        for i in 0..X::floats(&self.end).len() {
            let Some(&from) = X::floats(&self.site.position).get(i) else { break };
            let Some(to) = self.replace(i, from) else { break };
            let needless = is_cut_off(self.at(R::lit(1.0), lanes));
            self.replace(i, R::select(needless, from, to));
        }
    }

    fn replace(&mut self, i: usize, value: R) -> Option<R> {
        Some(core::mem::replace(X::floats_mut(&mut self.end).get_mut(i)?, value))
    }

    /// The places just before and beyond the border of the `cut`, or else of the NaN, and the
    /// log-density at the first.
    fn border(&mut self, lanes: R::Mask, cut: bool) -> (R, R, R) {
        let (mut inner, mut outer, mut level) = (R::lit(0.0), R::lit(1.0), self.site.log_density);
        let (mut open, low) = (lanes, level - R::lit(FAR));
        for _ in 0..BISECTIONS {
            // The end may be many powers of ten beyond the border, so this bisects logarithms.
            let first = (outer * outer.min(R::lit(0.5))).max(R::splat(Scalar::min_positive()));
            let middle = R::select(inner.is_gt(R::lit(0.0)), inner.sqrt() * outer.sqrt(), first);
            let value = self.at(middle, open);
            let beyond = if cut { is_cut_off(value) } else { !value.is_lt(R::lit(f64::INFINITY)) };
            outer = R::select(open & beyond, middle, outer);
            inner = R::select(open & !beyond, middle, inner);
            level = R::select(open & !beyond, usable(value), level);

            // A density may fall to 0 only in the last digits before a NaN, as a logarithm does.
            let enough = if cut { Mask::ALL } else { level.is_lt(low) };
            let finest = R::splat(R::Scalar::epsilon() * R::Scalar::lit(4.0));
            open = open & (outer - inner).is_gt(inner * R::select(enough, R::lit(1e-3), finest));
            if !open.any() {
                break;
            }
        }
        (inner, outer, level)
    }

    /// The `lanes` in which a tail that has fallen to `level` at the `border` still holds mass beyond
    /// it. That of a power law holds about its density times its length, which dwarfs the peak's width.
    fn has_heavy_tail(&mut self, border: R, level: R, lanes: R::Mask) -> R::Mask {
        let rise = self.at(border * R::lit(0.5), lanes) - level;
        let mut open = lanes & rise.is_gt(R::lit(0.0)) & rise.is_lt(R::lit(HEAVY));
        // Shells about the state add up the mass on the line, in units of the tail's.
        let (mut mass, mut share) = (R::lit(0.0), R::lit(0.5));
        for _ in 0..HALVINGS {
            if !open.any() {
                break;
            }
            for side in [share, -share] {
                mass += (usable(self.at(border * side, open)) - level).exp() * share * R::lit(LN_2);
            }
            (open, share) = (open & mass.is_lt(R::lit(NEGLIGIBLE).exp()), share * R::lit(0.5));
        }
        open
    }

    /// The `lanes` in which the log-density stays below `goal` on this side of the `border`.
    fn lacks_peak(&mut self, border: R, goal: R, lanes: R::Mask) -> R::Mask {
        let (mut peak, mut summit) = (self.site.log_density, border);
        let (mut open, mut back) = (lanes & peak.is_lt(goal), border * R::lit(0.25));
        for _ in 0..DOUBLINGS {
            if !open.any() {
                break;
            }
            let value = usable(self.at(border - back, open));
            let higher = open & value.is_gt(peak);
            (peak, summit) = (R::select(higher, value, peak), R::select(higher, back, summit));
            let past = back.is_gt(border) & value.is_lt(peak - R::lit(NEGLIGIBLE));
            (open, back) = (open & peak.is_lt(goal) & !past, back + back);
        }
        let (mut near, mut far) = (summit * R::lit(0.5), summit + summit);
        for _ in 0..TRISECTIONS {
            let open = lanes & peak.is_lt(goal);
            if !open.any() {
                break;
            }
            let third = (far - near) / R::lit(3.0);
            let [a, b] =
                [near + third, far - third].map(|back| usable(self.at(border - back, open)));
            peak = R::select(open, peak.max(a).max(b), peak);
            let rises = a.is_lt(b);
            (near, far) =
                (R::select(rises, near + third, near), R::select(rises, far, far - third));
        }
        lanes & peak.is_lt(goal)
    }
}

/// A log-density, with −∞ for what no chain can enter.
pub(crate) fn usable<R: Real>(value: R) -> R {
    R::select(value.is_finite() & !is_cut_off(value), value, R::lit(f64::NEG_INFINITY))
}
