//! Centred co-moments of a ratio estimator ΣYᵢ/Σwᵢ, over tours i.
//!
//! Raw power sums cancel, so these hold dᵢ = Yᵢ − centre·wᵢ, and the centre follows the estimate.

use core::ops::AddAssign;

use crate::Real;

/// A sum that does not stall in `f32`: terms go to `low`, which is carried to `high` now and then.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sum<R> {
    pub(crate) high: R,
    pub(crate) low: R,
}

impl<R: Real> Sum<R> {
    #[inline(always)]
    pub(super) fn zero() -> Self {
        Self { high: R::lit(0.0), low: R::lit(0.0) }
    }

    #[inline(always)]
    pub(super) fn value(&self) -> R {
        self.high + self.low
    }

    /// Knuth's two-sum, which loses nothing.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn carry(&mut self) {
        let sum = self.value();
        let part = sum - self.high;
        *self = Self { high: sum, low: (self.high - (sum - part)) + (self.low - part) };
    }

    pub(super) fn merge(&mut self, other: &Self) {
        for part in [other.high, other.low] {
            self.low += part;
            self.carry();
        }
    }

    #[cfg(feature = "alloc")]
    pub(super) fn lane(&self, lane: usize) -> Sum<R::Scalar> {
        Sum { high: self.high.lane(lane), low: self.low.lane(lane) }
    }
}

impl<R: Real> AddAssign<R> for Sum<R> {
    #[inline(always)]
    fn add_assign(&mut self, term: R) {
        self.low += term;
    }
}

/// Takes the lanes of `mask` out of `open`, leaving 0 there.
#[inline(always)]
pub(super) fn take<R: Real>(open: &mut R, mask: R::Mask) -> R {
    let taken = R::select(mask, *open, R::lit(0.0));
    *open = R::select(mask, R::lit(0.0), *open);
    taken
}

/// The denominator: a count w for each tour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Weight<R> {
    /// w so far in the unfinished tour.
    pub(crate) open: R,
    pub(crate) w: Sum<R>,
    pub(crate) w2: Sum<R>,
    pub(crate) w4: R,
}

impl<R: Real> Weight<R> {
    #[inline(always)]
    pub(super) fn zero() -> Self {
        Self { open: R::lit(0.0), w: Sum::zero(), w2: Sum::zero(), w4: R::lit(0.0) }
    }

    #[inline(always)]
    pub(super) fn count(&mut self, mask: R::Mask) {
        self.open +=
            R::select(mask, self.open.constant(Real::lit(1.0)), self.open.constant(Real::lit(0.0)));
    }

    /// Ends the tours of `mask`, and returns their w.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn close(&mut self, mask: R::Mask) -> R {
        let w = take(&mut self.open, mask);
        self.w += w;
        self.w2 += w.square();
        self.w4 += w.square().square();
        w
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn carry(&mut self) {
        self.w.carry();
        self.w2.carry();
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.w.merge(&other.w);
        self.w2.merge(&other.w2);
        self.w4 += other.w4;
    }

    #[cfg(feature = "alloc")]
    pub(super) fn lane(&self, lane: usize) -> Weight<R::Scalar> {
        let (open, w4) = (self.open.lane(lane), self.w4.lane(lane));
        Weight { open, w: self.w.lane(lane), w2: self.w2.lane(lane), w4 }
    }
}

/// The finished tour whose d is farthest from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Largest<R> {
    pub(crate) d: R,
    pub(crate) w: R,
}

impl<R: Real> Largest<R> {
    #[inline(always)]
    pub(super) fn offer(&mut self, other: Self) {
        let larger = other.d.abs().is_gt(self.d.abs());
        self.d = R::select(larger, other.d, self.d);
        self.w = R::select(larger, other.w, self.w);
    }

    #[cfg(feature = "alloc")]
    pub(super) fn lane(&self, lane: usize) -> Largest<R::Scalar> {
        Largest { d: self.d.lane(lane), w: self.w.lane(lane) }
    }
}

/// The numerator: sums over finished tours of products of d and w.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ratio<R> {
    pub(crate) centre: R,
    /// d so far in the unfinished tour.
    pub(crate) open: R,
    pub(crate) d: R,
    pub(crate) dw: R,
    pub(crate) d2: Sum<R>,
    /// Σdw³, Σd²w², Σd³w and Σd⁴.
    pub(crate) fourth: [R; 4],
}

impl<R: Real> Ratio<R> {
    #[inline(always)]
    pub(super) fn zero() -> Self {
        let zero = R::lit(0.0);
        // `[zero; 4]` compiles to a loop, after which a tally is copied and not built in place.
        let fourth = [zero, zero, zero, zero];
        Self { centre: zero, open: zero, d: zero, dw: zero, d2: Sum::zero(), fourth }
    }

    /// Adds `value` to the unfinished tours of `mask`, and returns it centred.
    #[inline(always)]
    pub(super) fn add(&mut self, value: R, mask: R::Mask) -> R {
        let centred = R::select(mask, value - self.centre, value.constant(Real::lit(0.0)));
        self.open += centred;
        centred
    }

    /// Ends the tours of `mask`, whose weights are `w`, and returns their d.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn close(&mut self, mask: R::Mask, w: R) -> R {
        let d = take(&mut self.open, mask);
        let (d2, dw) = (d.square(), d * w);
        self.d += d;
        self.dw += dw;
        self.d2 += d2;
        self.fourth[0] += dw * w.square();
        self.fourth[1] += dw.square();
        self.fourth[2] += d2 * dw;
        self.fourth[3] += d2.square();
        d
    }

    /// How far the mean of all values so far lies above the centre.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn offset(&self, weight: &Weight<R>) -> R {
        (self.d + self.open) / (weight.w.value() + weight.open).max(R::lit(1.0))
    }

    /// Rewrites every sum for d − δw.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn shift(&mut self, delta: R, weight: &Weight<R>) {
        let dw = self.dw - delta * weight.w2.value();
        self.d2 += -delta * (self.dw + dw);
        self.d2.carry();
        self.dw = dw;
        self.d -= delta * weight.w.value();
        self.open -= delta * weight.open;
        // The binomial expansion, as Pascal's triangle.
        let [mut a, mut b, mut c, mut d] = self.fourth;
        d -= delta * c;
        c -= delta * b;
        b -= delta * a;
        a -= delta * weight.w4;
        d -= delta * c;
        c -= delta * b;
        b -= delta * a;
        d -= delta * c;
        c -= delta * b;
        self.fourth = [a, b, c, d - delta * c];
        self.centre += delta;
    }

    /// Adds the finished tours of `other`, which has the same centre.
    pub(super) fn merge(&mut self, other: &Self) {
        self.d += other.d;
        self.dw += other.dw;
        self.d2.merge(&other.d2);
        for (sum, &part) in self.fourth.iter_mut().zip(&other.fourth) {
            *sum += part;
        }
    }

    #[cfg(feature = "alloc")]
    pub(super) fn lane(&self, lane: usize) -> Ratio<R::Scalar> {
        let [centre, open, d, dw] =
            [&self.centre, &self.open, &self.d, &self.dw].map(|x| x.lane(lane));
        Ratio {
            centre,
            open,
            d,
            dw,
            d2: self.d2.lane(lane),
            fourth: self.fourth.map(|x| x.lane(lane)),
        }
    }

    /// The step from the centre to `target` that the centre can take exactly.
    #[inline(always)]
    pub(super) fn step_to(&self, target: R) -> R {
        target - self.centre
    }

    /// A centre for the union of two sets of tours.
    pub(super) fn common_centre(
        &self,
        weight: &Weight<R>,
        other: &Self,
        other_weight: &Weight<R>,
    ) -> R {
        let (mine, theirs) = (weight.w.value(), other_weight.w.value());
        let share = theirs / (mine + theirs).max(R::lit(1.0));
        let between = self.centre + (other.centre - self.centre) * share;
        R::select(mine.is_eq(R::lit(0.0)), other.centre, between)
    }
}
