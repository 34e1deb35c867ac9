//! The logarithms of both tails of a law, over [`Real`], for truncation and censoring.
//!
//! Each function has the arguments of its namesake in [`log_pdf`], and holds far out,
//! where the probability itself would underflow. An invalid parameter gives NaN.
//!
//! ```
//! use regenmc::density::{log_cdf, log_pdf};
//!
//! // A normal law that is cut to x > 50, and a lifetime that is known only to exceed 3.
//! let truncated = log_pdf::normal(50.01, 0.0, 1.0) - log_cdf::normal(50.0_f64, 0.0, 1.0).upper;
//! assert!((truncated - 3.4124).abs() < 1e-4);
//! assert!((log_cdf::weibull(3.0_f64, 2.0, 1.5).upper + 4.0).abs() < 1e-14);
//! ```

use core::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, LN_2};

use super::incomplete;
use super::log_pdf::{self, ln_1p_square};
use super::special::{choose, ln_1m_exp, ln_erfc, ln_logistic, wide};
use crate::real::{Mask, Real, Scalar};

/// The logarithms of the two probabilities that a point x divides a law into.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tails<R> {
    /// ln P(X ≤ x), the log-CDF.
    pub lower: R,
    /// ln P(X > x), the logarithm of the survival function.
    pub upper: R,
}

impl<R: Real> Tails<R> {
    /// ln P(x < X ≤ y), where these are the tails at x and `end` those at y ≥ x.
    #[inline(always)]
    pub fn until(self, end: Self) -> R {
        wide!({
            // The difference of the smaller pair keeps its digits.
            let left = end.lower.is_lt(self.upper);
            let whole = R::select(left, end.lower, self.upper);
            let part = R::select(left, self.lower, end.upper);
            let mass = whole + ln_1m_exp((part - whole).min(R::lit(0.0)));
            R::select(part.is_eq(R::lit(f64::NEG_INFINITY)), whole, mass)
        })
    }

    /// From one `tail`, which is the lower one where `below` holds.
    #[inline(always)]
    pub(super) fn from_side(below: R::Mask, tail: R) -> Self {
        let other = ln_1m_exp(tail.min(R::lit(0.0)));
        Self { lower: R::select(below, tail, other), upper: R::select(below, other, tail) }
    }

    #[inline(always)]
    fn mirrored(self) -> Self {
        Self { lower: self.upper, upper: self.lower }
    }
}

/// The logarithm of `x`, or −∞ below 0.
#[inline(always)]
fn ln_size<R: Real>(x: R) -> R {
    R::select(x.is_le(R::lit(0.0)), R::lit(f64::NEG_INFINITY), x.ln())
}

/// `x`/`scale`, or NaN for a negative scale.
#[inline(always)]
fn scaled<R: Real>(x: R, scale: R) -> R {
    x / R::select(scale.is_lt(R::lit(0.0)), R::lit(f64::NAN), scale)
}

/// The tails at `z` of a symmetric law, for which `beyond` gives ln P(|Z| > a).
#[inline(always)]
fn symmetric<R: Real>(z: R, beyond: impl FnOnce(R) -> R) -> Tails<R> {
    let below = z.is_lt(R::lit(0.0));
    Tails::from_side(below, beyond(R::select(below, -z, z)) - R::lit(LN_2))
}

/// The normal law.
#[inline(always)]
pub fn normal<R: Real>(x: R, mean: R, sd: R) -> Tails<R> {
    wide!(symmetric(scaled(x - mean, sd), |a| ln_erfc(a * R::lit(FRAC_1_SQRT_2))))
}

/// Student's t law. It loses about as many digits as the `freedom` has.
#[inline(always)]
pub fn student_t<R: Real>(x: R, freedom: R, location: R, scale: R) -> Tails<R> {
    wide!(symmetric(scaled(x - location, scale), |a| half_student_t(a, freedom, R::lit(1.0)).upper))
}

/// The Cauchy law.
#[inline(always)]
pub fn cauchy<R: Real>(x: R, location: R, scale: R) -> Tails<R> {
    wide!(symmetric(scaled(x - location, scale), |a| half_cauchy(a, R::lit(1.0)).upper))
}

/// The Laplace law.
#[inline(always)]
pub fn laplace<R: Real>(x: R, location: R, scale: R) -> Tails<R> {
    wide!(symmetric(scaled(x - location, scale), |a| -a))
}

/// The half-normal law.
#[inline(always)]
pub fn half_normal<R: Real>(x: R, scale: R) -> Tails<R> {
    wide!({
        let z = scaled(x.max(R::lit(0.0)), scale) * R::lit(FRAC_1_SQRT_2);
        // Near 0 the lower tail is no complement, but the series of erf.
        let (near, mut series) = (z.is_lt(R::lit(0.25)), R::lit(0.0));
        for n in (1..=10).rev().map(f64::from) {
            series = (series + R::lit(1.0)) * z.square() * R::lit(2.0 / (2.0 * n + 1.0));
        }
        let factor = R::lit(core::f64::consts::FRAC_2_SQRT_PI);
        let lower = (z * factor).ln() - z.square() + series.ln_1p();
        Tails::from_side(near, R::select(near, lower, ln_erfc(z)))
    })
}

/// The half-Cauchy law.
#[inline(always)]
pub fn half_cauchy<R: Real>(x: R, scale: R) -> Tails<R> {
    wide!({
        let (z, one) = (scaled(x.max(R::lit(0.0)), scale), R::lit(1.0));
        let share = |angle: R| (angle * R::lit(2.0 * FRAC_1_PI)).ln();
        Tails { lower: share(z.atan2(one)), upper: share(one.atan2(z)) }
    })
}

/// The half-t law.
#[inline(always)]
pub fn half_student_t<R: Real>(x: R, freedom: R, scale: R) -> Tails<R> {
    wide!({
        let (z, half) = (scaled(x.max(R::lit(0.0)), scale), R::lit(0.5));
        // Beyond this, the normal law is nearer than what rounding leaves of the t law.
        let most = R::splat(R::Scalar::epsilon().sqrt().recip());
        let (is_normal, freedom) = (freedom.is_gt(most), freedom.min(most));
        let ratio = z / freedom.sqrt();
        let (ln_p, ln_q) = (-ln_1p_square(ratio.recip()), -ln_1p_square(ratio));
        let tails = incomplete::beta(half, freedom * half, ln_p, ln_q);
        // At 0 those logarithms have no slope, and the mass is the density times the distance.
        let ln_height = log_pdf::half_student_t(R::lit(0.0), freedom, R::lit(1.0));
        let upper = choose!(z.is_eq(R::lit(0.0)), -z * ln_height.exp(), tails.upper);
        let limit = half_normal(z, R::lit(1.0));
        Tails {
            lower: R::select(is_normal, limit.lower, tails.lower),
            upper: R::select(is_normal, limit.upper, upper),
        }
    })
}

/// The log-normal law.
#[inline(always)]
pub fn log_normal<R: Real>(x: R, mean: R, sd: R) -> Tails<R> {
    wide!(normal(ln_size(x), mean, sd))
}

/// The exponential law.
#[inline(always)]
pub fn exponential<R: Real>(x: R, rate: R) -> Tails<R> {
    wide!(by_hazard(ln_size(x) + rate.ln()))
}

/// The Weibull law.
#[inline(always)]
pub fn weibull<R: Real>(x: R, shape: R, scale: R) -> Tails<R> {
    wide!({
        let ln_hazard = (ln_size(x) - scale.ln()) * shape;
        by_hazard(R::select(shape.is_lt(R::lit(0.0)), R::lit(f64::NAN), ln_hazard))
    })
}

/// The tails where the upper one is exp(−H), from ln H.
#[inline(always)]
fn by_hazard<R: Real>(ln_hazard: R) -> Tails<R> {
    let upper = -ln_hazard.exp();
    Tails { lower: choose!(ln_hazard.is_lt(R::lit(-40.0)), ln_hazard, ln_1m_exp(upper)), upper }
}

/// The gamma law.
#[inline(always)]
pub fn gamma<R: Real>(x: R, shape: R, rate: R) -> Tails<R> {
    wide!(incomplete::gamma(shape, ln_size(x) + rate.ln()))
}

/// The inverse gamma law.
#[inline(always)]
pub fn inverse_gamma<R: Real>(x: R, shape: R, scale: R) -> Tails<R> {
    wide!(incomplete::gamma(shape, scale.ln() - ln_size(x)).mirrored())
}

/// The beta law. Beside a shape below 100, it loses about as many digits as the other has.
#[inline(always)]
pub fn beta<R: Real>(x: R, a: R, b: R) -> Tails<R> {
    wide!({
        let x = x.max(R::lit(0.0)).min(R::lit(1.0));
        incomplete::beta(a, b, x.ln(), (-x).ln_1p())
    })
}

/// The uniform law.
#[inline(always)]
pub fn uniform<R: Real>(x: R, low: R, high: R) -> Tails<R> {
    wide!({
        let (x, ln_width) = (x.max(low).min(high), (high - low).ln());
        Tails { lower: ln_size(x - low) - ln_width, upper: ln_size(high - x) - ln_width }
    })
}

/// The Poisson law.
#[inline(always)]
pub fn poisson<R: Real>(events: u64, mean: R) -> Tails<R> {
    wide!(
        match events {
            0 => by_hazard(mean.ln()),
            _ => incomplete::gamma(successor(events), mean.ln()),
        }
        .mirrored()
    )
}

/// The binomial law.
#[inline(always)]
pub fn binomial<R: Real>(successes: u64, trials: u64, p: R) -> Tails<R> {
    wide!(binomial_of_logs(successes, trials, p.ln(), (-p).ln_1p()))
}

/// The binomial law by its log-odds, which holds where the probability rounds to 1.
#[inline(always)]
pub fn binomial_logit<R: Real>(successes: u64, trials: u64, logit: R) -> Tails<R> {
    wide!(binomial_of_logs(successes, trials, ln_logistic(logit), ln_logistic(-logit)))
}

#[inline(always)]
fn binomial_of_logs<R: Real>(successes: u64, trials: u64, ln_p: R, ln_q: R) -> Tails<R> {
    match trials.checked_sub(successes).and_then(|failures| failures.checked_sub(1)) {
        None => Tails { lower: R::lit(0.0), upper: R::lit(f64::NEG_INFINITY) },
        Some(fewer) => incomplete::beta(successor(fewer), successor(successes), ln_q, ln_p),
    }
}

/// The negative binomial law.
#[inline(always)]
pub fn negative_binomial<R: Real>(events: u64, mean: R, shape: R) -> Tails<R> {
    wide!({
        let ln_odds = mean.ln() - shape.ln();
        let (ln_p, ln_q) = (ln_logistic(-ln_odds), ln_logistic(ln_odds));
        match events {
            0 => Tails::from_side(R::Mask::ALL, shape * ln_p),
            _ => incomplete::beta(shape, successor(events), ln_p, ln_q),
        }
    })
}

#[inline(always)]
fn successor<R: Real>(count: u64) -> R {
    R::splat(R::Scalar::from_count(count)) + R::lit(1.0)
}
