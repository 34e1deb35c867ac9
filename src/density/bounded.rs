//! Positive, bounded, ordered and simplex parameters, as maps from free coordinates.
//!
//! A chain moves in free coordinates. Each map returns the parameter and the logarithm of its
//! Jacobian determinant, which the density must add. The inverse maps give starting points.
//!
//! A heavy-tailed reference draws coordinates so far out that a parameter would round to 0, to ∞ or
//! to the end of its interval, where a density is often NaN or +∞. The maps stop just short of those.
//! Beyond, the log-Jacobian is about −10³⁰, which is zero density and tells a chain that the map has
//! ended. If the target has mass out there, the chain stops with
//! [`Defect::CutOff`](crate::Defect::CutOff).
//!
//! ```
//! use regenmc::Real;
//! use regenmc::density::bounded;
//!
//! /// τ ~ Exp(1), in the coordinate x = ln τ.
//! fn log_density<R: Real>(x: R) -> R {
//!     let (tau, log_jacobian) = bounded::positive(x);
//!     -tau + log_jacobian
//! }
//! let start = bounded::positive_inverse(1.0)?;
//! assert_eq!(log_density(start), -1.0);
//! # Ok::<(), regenmc::Error>(())
//! ```

use crate::Error;
use crate::real::{Mask, Real, Scalar};

/// The log-Jacobian beyond the end of a map, −1237·2⁹⁰. It swallows the other terms of a density, so
/// it passes through any sum that a user writes, and its few digits keep its multiples exact.
const CUT_OFF: f64 = -1237.0 * (1_u128 << 90) as f64;
/// No log-density of less than this size holds a [`CUT_OFF`] that can be told.
pub(crate) const ORDINARY: f64 = 1e23;

#[inline(always)]
fn ended<R: Real>(beyond: R::Mask, log_jacobian: R) -> R {
    R::select(beyond, R::lit(CUT_OFF), log_jacobian)
}

/// What takes `x` to the next float, or from 0 to the least normal one.
#[inline(always)]
pub(crate) fn nudge<R: Real>(x: R) -> R {
    // Any share of |x|·epsilon between ½ and ¾ rounds to the next float.
    let share = R::Scalar::epsilon() * R::Scalar::lit(0.625);
    (x.abs() * share).max(R::splat(Scalar::min_positive()))
}

/// The lanes in which a log-density holds the log-Jacobians of maps that have ended.
///
/// They may be tempered or subtracted, so their weights add up to any simple fraction up to 1,024, of
/// either sign. No power of ten is such a multiple, since users write −10³⁰ for −∞.
pub(crate) fn is_cut_off<R: Real>(log_density: R) -> R::Mask {
    let epsilon = R::Scalar::epsilon();
    let parts = if epsilon < Real::lit(1e-12) { 2_520_000.0 } else { 300.0 };
    let weight = log_density.abs() / R::lit(-CUT_OFF / parts);
    let whole = R::from_fn(|lane| match weight.lane(lane) + R::Scalar::lit(0.5) {
        count if count < Real::lit(1025.0 * parts) => Scalar::from_count(count.truncate().into()),
        _ => Real::lit(0.0),
    });
    (weight - whole).abs().is_lt(whole * (epsilon * R::Scalar::lit(4.0)).max(Real::lit(1e-13)))
}

/// The distance of `value` above `low`, if it lies strictly between the bounds.
fn height<F: Scalar>(index: usize, value: F, low: F, high: F) -> Result<F, Error> {
    let requirement = "strictly inside its range: finite, above 0 or the value before it, or \
                       between the bounds";
    Error::require(low < value && value < high, "a value to map back", Some(index), requirement)?;
    Ok(value - low)
}

/// p = 1/(1 + e⁻ˣ) and q = 1 − p, each accurate in both tails.
pub(crate) struct Logistic<R: Real> {
    pub p: R,
    pub q: R,
    /// One mask chooses every branch, so the derivative at 0 is that of a smooth piece.
    negative: R::Mask,
    /// Of the less likely side.
    odds: R,
    ln_odds: R,
}

impl<R: Real> Logistic<R> {
    #[inline(always)]
    pub fn new(x: R) -> Self {
        let negative = x.is_lt(R::lit(0.0));
        let ln_odds = R::select(negative, x, -x);
        let odds = ln_odds.exp();
        let large = (odds + R::lit(1.0)).recip();
        let small = odds * large;
        let (p, q) = (R::select(negative, small, large), R::select(negative, large, small));
        Self { p, q, negative, odds, ln_odds }
    }

    /// ln p and ln q.
    #[inline(always)]
    fn logarithms(&self) -> (R, R) {
        let large = -self.odds.ln_1p();
        let small = self.ln_odds + large;
        (R::select(self.negative, small, large), R::select(self.negative, large, small))
    }
}

/// The positive parameter eˣ, and the log-Jacobian.
///
/// The map ends at the least normal float and at its reciprocal.
#[inline(always)]
pub fn positive<R: Real>(x: R) -> (R, R) {
    let least = R::Scalar::min_positive();
    let (value, most) = (x.exp(), R::splat(least.recip()));
    let log_jacobian = ended(value.is_lt(R::splat(least)) | value.is_gt(most), x);
    (value.max(R::splat(least)).min(most), log_jacobian)
}

/// The free coordinate that [`positive`] maps to `value`.
///
/// # Errors
/// If `value` is not positive and finite.
pub fn positive_inverse<F: Scalar>(value: F) -> Result<F, Error> {
    Ok(height(0, value, F::lit(0.0), F::lit(f64::INFINITY))?.ln())
}

/// A parameter between two finite bounds, by the logistic map.
///
/// ```
/// use regenmc::density::bounded::Interval;
///
/// let correlation = Interval::new(-1.0, 1.0)?;
/// let (rho, log_jacobian) = correlation.map(0.0);
/// assert_eq!((rho, log_jacobian), (0.0, 0.5_f64.ln()));
/// assert_eq!(correlation.inverse(rho)?, 0.0);
/// # Ok::<(), regenmc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval<F> {
    low: F,
    high: F,
    ln_width: F,
}

impl<F: Scalar> Interval<F> {
    /// The interval from `low` to `high`.
    ///
    /// # Errors
    /// Unless `high − low` is positive and finite.
    pub fn new(low: F, high: F) -> Result<Self, Error> {
        let valid = low < high && low.is_finite() && high.is_finite() && (high - low).is_finite();
        let requirement = "of finite, positive width: use `positive` for a bound on one side";
        Error::require(valid, "an interval", None, requirement)?;
        Ok(Self { low, high, ln_width: (high - low).ln() })
    }

    /// The interval from 0 to 1, for a probability.
    pub fn unit() -> Self {
        Self { low: F::lit(0.0), high: F::lit(1.0), ln_width: F::lit(0.0) }
    }

    /// The parameter at `x`, and the log-Jacobian. Far out, the parameter stops just short of an end.
    #[inline(always)]
    pub fn map<R: Real<Scalar = F>>(&self, x: R) -> (R, R) {
        let logistic @ Logistic { p, q, .. } = Logistic::new(x);
        let (ln_p, ln_q) = logistic.logarithms();
        let width = self.high - self.low;
        // Measured from the nearer end, the value cannot round past either.
        let value = R::select(p.is_lt(q), p * width + self.low, -q * width + self.high);
        let margin = |end: F| nudge(end).min(width * F::lit(0.5));
        let (least, most) = (self.low + margin(self.low), self.high - margin(self.high));
        let (least, most) = (R::splat(least), R::splat(most));
        let beyond = value.is_lt(least) | value.is_gt(most);
        (value.max(least).min(most), ended(beyond, ln_p + ln_q + self.ln_width))
    }

    /// The free coordinate that [`map`](Self::map) takes to `value`.
    ///
    /// # Errors
    /// If `value` is not strictly inside.
    pub fn inverse(&self, value: F) -> Result<F, Error> {
        Ok(height(0, value, self.low, self.high)?.ln() - (self.high - value).ln())
    }
}

/// An increasing vector, and the log-Jacobian: `x[0]` comes first, and the rest are log-gaps.
///
/// ```
/// use regenmc::density::bounded;
///
/// assert_eq!(bounded::ordered([-2.0, 0.0, 0.0]), ([-2.0, -1.0, 0.0], 0.0));
/// ```
#[inline(always)]
pub fn ordered<R: Real, const N: usize>(mut x: [R; N]) -> ([R; N], R) {
    let log_jacobian = ordered_in_place(&mut x);
    (x, log_jacobian)
}

/// [`ordered`] for a length known at run time. Returns the log-Jacobian.
#[inline(always)]
pub fn ordered_in_place<R: Real>(x: &mut [R]) -> R {
    let mut log_jacobian = R::lit(0.0);
    for i in 1..x.len() {
        let (gap, ln_slope) = positive(x[i]);
        let (before, value) = (x[i - 1], x[i - 1] + gap);
        let tied = value.is_eq(before);
        log_jacobian += ended(tied, ln_slope);
        x[i] = R::select(tied, before + nudge(before), value);
    }
    log_jacobian
}

/// The free coordinates that [`ordered`] maps to `values`, an array or a vector.
///
/// # Errors
/// Unless the values are finite and strictly increasing.
pub fn ordered_inverse<F: Scalar, V: AsMut<[F]>>(mut values: V) -> Result<V, Error> {
    let mut previous = F::lit(f64::NEG_INFINITY);
    for (index, value) in values.as_mut().iter_mut().enumerate() {
        let gap = height(index, *value, previous, F::lit(f64::INFINITY))?;
        previous = *value;
        if index > 0 {
            *value = gap.ln();
        }
    }
    Ok(values)
}

/// `K` positive weights that sum to one, from `K − 1` coordinates, and the log-Jacobian.
///
/// This is stick-breaking, centred so that zeros give equal weights.
///
/// ```
/// let ([a, b], _) = regenmc::density::bounded::simplex([0.0]);
/// assert_eq!((a, b), (0.5, 0.5));
/// ```
///
/// Any other number of coordinates does not build:
///
/// ```compile_fail,E0080
/// let ([a, b], _) = regenmc::density::bounded::simplex([0.0, 0.0]);
/// ```
#[inline(always)]
pub fn simplex<R: Real, const FREE: usize, const K: usize>(x: [R; FREE]) -> ([R; K], R) {
    const { assert!(FREE + 1 == K, "a simplex of K weights has K - 1 free coordinates") };
    let mut weights = [R::lit(0.0); K];
    weights[..FREE].copy_from_slice(&x);
    let log_jacobian = simplex_in_place(&mut weights);
    (weights, log_jacobian)
}

/// [`simplex`] for a length known at run time. Returns the log-Jacobian.
///
/// On entry, all but the last element are the free coordinates; on return, all are weights.
#[inline(always)]
pub fn simplex_in_place<R: Real>(x: &mut [R]) -> R {
    let (mut stick, mut ln_stick, mut log_jacobian) = (R::lit(1.0), R::lit(0.0), R::lit(0.0));
    let Some((last, free)) = x.split_last_mut() else { return log_jacobian };
    let (mut later, least) = (free.len() as u64, R::splat(Scalar::min_positive()));
    let mut beyond = R::Mask::NONE;
    for value in free {
        let logistic @ Logistic { p, q, .. } =
            Logistic::new(*value - R::Scalar::from_count(later).ln());
        let (ln_p, ln_q) = logistic.logarithms();
        let weight = stick * p;
        beyond = beyond | weight.is_lt(least);
        *value = weight.max(least);
        stick *= q;
        ln_stick += ln_q;
        log_jacobian += ln_stick + ln_p;
        later -= 1;
    }
    *last = stick.max(least);
    ended(beyond | stick.is_lt(least), log_jacobian)
}

/// The free coordinates that [`simplex`] maps to `weights`, an array or a vector.
///
/// They are all but the last element of the result, which is 0.
///
/// ```
/// let [x, _] = regenmc::density::bounded::simplex_inverse([0.5, 0.5])?;
/// assert_eq!(x, 0.0);
/// # Ok::<(), regenmc::Error>(())
/// ```
///
/// # Errors
/// Unless the weights are positive and sum to one, within the square root of the rounding error.
pub fn simplex_inverse<F: Scalar, V: AsMut<[F]>>(mut weights: V) -> Result<V, Error> {
    let zero = F::lit(0.0);
    let mut sum = zero;
    for (later, (index, value)) in (0..).zip(weights.as_mut().iter_mut().enumerate().rev()) {
        let weight = height(index, *value, zero, F::lit(f64::INFINITY))?;
        *value = if later == 0 { zero } else { weight.ln() - (sum / F::from_count(later)).ln() };
        sum += weight;
    }
    let whole = (sum - F::lit(1.0)).abs() <= F::epsilon().sqrt();
    Error::require(whole, "the sum of the weights", None, "1: divide them by their sum")?;
    Ok(weights)
}
