//! Normalised log-densities and log-probabilities over [`Real`], to call inside a model.
//!
//! Each is −∞ outside the support. It is also −∞ where that is the limit as a parameter overflows or
//! underflows, as for an infinite mean or a scale of 0. Each is NaN for a NaN argument or an invalid
//! parameter, such as a negative scale, so a run reports the mistake.
//!
//! ```
//! use regenmc::Real;
//! use regenmc::density::{bounded, log_pdf};
//!
//! /// Counts with a common rate, which has a gamma prior.
//! fn log_posterior<R: Real>(x: R, counts: &[u64]) -> R {
//!     let (rate, log_jacobian) = bounded::positive(x);
//!     let mut sum = log_pdf::gamma(rate, R::lit(2.0), R::lit(0.5)) + log_jacobian;
//!     for &count in counts {
//!         sum += log_pdf::poisson(count, rate);
//!     }
//!     sum
//! }
//! assert!(log_posterior(1.4, &[3, 5, 4]) > log_posterior(0.0, &[3, 5, 4]));
//! ```

mod continuous;
mod counts;
mod joint;

use core::f64::consts::LN_2;

pub(crate) use continuous::{beta_of_logit, gamma_of_log};
pub use continuous::{
    half_cauchy, half_normal, half_student_t, inverse_gamma, laplace, log_normal, uniform,
    von_mises, weibull,
};
pub use counts::{binomial_logit, categorical, categorical_logit, negative_binomial, poisson_log};
pub(crate) use joint::lkj_shape;
pub use joint::{dirichlet, lkj, mixture, multivariate_normal, ordered};

use super::special::{
    LN_SQRT_TAU, STIRLING, choose, ln_beta, ln_gamma, ln_logistic, ln_rising, stirling_error, wide,
};
use crate::real::{Mask, Real, Scalar};

const LN_PI: f64 = 2.0 * LN_SQRT_TAU - LN_2;

/// The normal law with this mean and standard deviation.
#[inline(always)]
pub fn normal<R: Real>(x: R, mean: R, sd: R) -> R {
    wide!({
        // Every choice is on the scale alone, so that a trace sees a square in the data. A scale
        // of 0 or ∞ makes one term −∞, and is kept out of the other.
        let (zero, one) = (R::lit(0.0), R::lit(1.0));
        let z = (x - mean) / R::select(sd.is_eq(R::lit(f64::INFINITY)), one, sd);
        let ln_sd = R::select(sd.is_eq(zero), one, sd).ln();
        z.square() * R::lit(-0.5) - (ln_sd + R::lit(LN_SQRT_TAU))
    })
}

/// Student's t law with these degrees of `freedom`, shifted and scaled.
#[inline(always)]
pub fn student_t<R: Real>(x: R, freedom: R, location: R, scale: R) -> R {
    wide!({
        // That many make a normal law, to the last digit.
        let freedom = R::select(freedom.is_eq(R::lit(f64::INFINITY)), R::lit(1e24), freedom);
        let (half, root) = (R::lit(0.5), freedom.sqrt());
        let constant =
            ln_rising(freedom * half, half) - root.ln() - scale.ln() - R::lit(LN_PI / 2.0);
        let value =
            constant - (freedom * half + half) * ln_1p_square((x - location) / scale / root);
        let value = checked(is_size(freedom), freedom.is_eq(R::lit(0.0)) & !x.is_nan(), value);
        R::select(is_size(freedom), located(x, location, scale, value), value)
    })
}

/// The Cauchy law, shifted and scaled.
#[inline(always)]
pub fn cauchy<R: Real>(x: R, location: R, scale: R) -> R {
    wide!({
        let value = -ln_1p_square((x - location) / scale) - (scale.ln() + R::lit(LN_PI));
        located(x, location, scale, value)
    })
}

/// The exponential law with mean 1/`rate`, on x ≥ 0.
#[inline(always)]
pub fn exponential<R: Real>(x: R, rate: R) -> R {
    wide!({
        let gone = is_infinite(rate) & x.is_gt(R::lit(0.0));
        checked(is_size(rate), x.is_lt(R::lit(0.0)) | is_infinite(x) | gone, rate.ln() - rate * x)
    })
}

/// The gamma law with mean `shape`/`rate`, on x ≥ 0. At 0 it is +∞ for a shape below 1.
#[inline(always)]
pub fn gamma<R: Real>(x: R, shape: R, rate: R) -> R {
    wide!({
        let (scaled, ln_rate, zero) = (x * rate, rate.ln(), R::lit(0.0));
        // The product may underflow where its logarithm does not.
        let tiny = scaled.is_lt(R::splat(Scalar::min_positive()));
        let ln_scaled = R::select(tiny, x, scaled).ln() + R::select(tiny, ln_rate, zero);
        let gone = !(is_positive(shape) & is_positive(rate)) & x.is_gt(zero);
        let outside = x.is_lt(zero) | is_infinite(scaled) | gone;
        let value = standard_gamma(scaled, ln_scaled, shape) + ln_rate;
        checked(is_size(shape) & is_size(rate), outside, value)
    })
}

/// The beta law with mean a/(a + b), on [0, 1]. At an end it is +∞ for a shape below 1.
#[inline(always)]
pub fn beta<R: Real>(x: R, a: R, b: R) -> R {
    wide!({
        let outside = x.is_lt(R::lit(0.0)) | x.is_gt(R::lit(1.0));
        let interior = x.is_gt(R::lit(0.0)) & x.is_lt(R::lit(1.0));
        let gone = !(is_positive(a.min(b)) & (a + b).is_finite()) & interior;
        checked(is_size(a) & is_size(b), outside | gone, standard_beta(x, a, b))
    })
}

/// One trial that succeeds with probability 1/(1 + exp(−`logit`)).
#[inline(always)]
pub fn bernoulli_logit<R: Real>(success: bool, logit: R) -> R {
    wide!(ln_logistic(if success { logit } else { -logit }))
}

/// The number of `successes` in `trials`, each with probability `p` in [0, 1].
#[inline(always)]
pub fn binomial<R: Real>(successes: u64, trials: u64, p: R) -> R {
    wide!({
        let [s, n] = [successes, trials].map(R::Scalar::from_count);
        let value = match trials.checked_sub(successes).map(R::Scalar::from_count) {
            None => R::lit(f64::NEG_INFINITY),
            Some(_) if successes == trials => times_ln(R::splat(s), p.ln()),
            Some(f) if successes == 0 => (-p).ln_1p() * f,
            Some(f) if s.min(f) < Real::lit(STIRLING) => {
                let one = R::Scalar::lit(1.0);
                p.ln() * s + (-p).ln_1p() * f - (ln_beta(s + one, f + one) + n.ln_1p())
            }
            Some(f) => {
                let constant = saddle_constant(s) + saddle_constant(f) - saddle_constant(n);
                saddle(p * n, R::splat(s)) + saddle((R::lit(1.0) - p) * n, R::splat(f)) - constant
            }
        };
        checked(p.is_ge(R::lit(0.0)) & p.is_le(R::lit(1.0)), R::Mask::NONE, value)
    })
}

/// The number of `events` of a Poisson law with a `mean` ≥ 0.
#[inline(always)]
pub fn poisson<R: Real>(events: u64, mean: R) -> R {
    wide!({
        const LN_FACTORIALS: [f64; STIRLING as usize] = [
            0.0,
            0.0,
            LN_2,
            1.791759469228055,
            3.1780538303479458,
            4.787491742782046,
            6.579251212010101,
            8.525161361065415,
            10.60460290274525,
            12.801827480081469,
        ];
        let k = R::Scalar::from_count(events);
        let value = match usize::try_from(events).ok().and_then(|k| LN_FACTORIALS.get(k)) {
            Some(_) if events == 0 => -mean,
            Some(&constant) => mean.ln() * k - mean - R::Scalar::lit(constant),
            None => saddle(mean, R::splat(k)) - saddle_constant(k),
        };
        checked(is_size(mean), is_infinite(mean), value)
    })
}

/// k ln(x/k) − x + k. Less [`saddle_constant`], it is the logarithm of xᵏe⁻ˣ/k!.
///
/// For a large k the usual terms cancel, leaving no digits in `f32`. In this saddle-point form
/// (Loader, 2000) they are already small.
#[inline(always)]
fn saddle<R: Real>(x: R, k: R) -> R {
    let excess = x - k;
    k * choose!(excess.is_gt(-x), (excess / k).ln_1p(), (x / k).ln()) - excess
}

/// ln k! − k ln k + k, from [`STIRLING`] on.
#[inline(always)]
fn saddle_constant<R: Real>(k: R) -> R {
    k.ln() * R::lit(0.5) + R::lit(LN_SQRT_TAU) + stirling_error(k)
}

/// The gamma law with rate 1 and the shape k + 1, from [`STIRLING`] on.
#[inline(always)]
fn large_gamma<R: Real>(x: R, k: R) -> R {
    saddle(x, k) - saddle_constant(k)
}

/// The gamma law with rate 1.
#[inline(always)]
fn standard_gamma<R: Real>(x: R, ln_x: R, shape: R) -> R {
    let k = shape - R::lit(1.0);
    choose!(k.is_ge(R::lit(STIRLING)), large_gamma(x, k), times_ln(k, ln_x) - x - ln_gamma(shape),)
}

/// The beta law.
#[inline(always)]
fn standard_beta<R: Real>(x: R, a: R, b: R) -> R {
    let one = R::lit(1.0);
    choose!(
        a.min(b).is_gt(R::lit(STIRLING + 1.0)),
        large_beta(x, one - x, a, b),
        times_ln(a - one, x.ln()) + times_ln(b - one, (-x).ln_1p()) - ln_beta(a, b),
    )
}

/// The beta law at p = 1 − q for two large shapes, as a ratio of gamma laws, whose terms are small.
#[inline(always)]
fn large_beta<R: Real>(p: R, q: R, a: R, b: R) -> R {
    let (one, sum) = (R::lit(1.0), a + b);
    large_gamma(sum * p, a - one)
        + large_gamma(sum * q, b - one)
        + (sum.ln() * R::lit(1.5) + R::lit(LN_SQRT_TAU) + stirling_error(sum))
}

/// The logarithm of a power, with 0⁰ = 1.
#[inline(always)]
fn times_ln<R: Real>(exponent: R, ln_base: R) -> R {
    let zero = R::lit(0.0);
    R::select(exponent.is_eq(zero) & is_infinite(ln_base), zero, exponent * ln_base)
}

/// ln(1 + z²), also where z² overflows.
#[inline(always)]
pub(super) fn ln_1p_square<R: Real>(z: R) -> R {
    choose!(z.abs().is_gt(R::lit(1e18)), z.abs().ln() * R::lit(2.0), z.square().ln_1p())
}

/// The `value` of a law with a location and a scale, or its limit as those leave their ranges.
#[inline(always)]
fn located<R: Real>(x: R, location: R, scale: R, value: R) -> R {
    let gone =
        !(location.is_finite() & is_positive(scale)) & (x - location).abs().is_gt(R::lit(0.0));
    checked(!location.is_nan() & is_size(scale), is_infinite(x) | gone, value)
}

/// Whether `x` is positive, or has underflowed or overflowed from there.
#[inline(always)]
fn is_size<R: Real>(x: R) -> R::Mask {
    x.is_ge(R::lit(0.0))
}

#[inline(always)]
fn is_positive<R: Real>(x: R) -> R::Mask {
    x.is_gt(R::lit(0.0)) & x.is_finite()
}

#[inline(always)]
fn is_infinite<R: Real>(x: R) -> R::Mask {
    x.abs().is_eq(R::lit(f64::INFINITY))
}

#[inline(always)]
fn checked<R: Real>(valid: R::Mask, outside: R::Mask, value: R) -> R {
    R::select(valid, R::select(outside, R::lit(f64::NEG_INFINITY), value), R::lit(f64::NAN))
}

#[cfg(all(test, feature = "alloc"))]
mod tests {
    use super::*;
    use crate::density::special::log_sum_exp;
    use crate::real::{LANES, Lanes};

    fn all<R: Real>(x: R) -> [R; 10] {
        let (p, three) = (x / R::lit(27.0), R::lit(3.0));
        [
            normal(three, p, x),
            student_t(three, x, p, three),
            cauchy(x, p, three),
            exponential(x, three),
            gamma(p, x, three),
            beta(p, x, R::lit(20.0)),
            bernoulli_logit(false, x),
            binomial(12, 40, p),
            poisson(15, x),
            log_sum_exp(&[x, p]),
        ]
    }

    fn compare<F: Scalar>() {
        let x =
            Lanes::<F, crate::real::instructions::Plain>::from_fn(|lane| F::lit(lane as f64 - 2.0));
        for lane in 0..LANES {
            for (index, (wide, one)) in all(x).iter().zip(all(x.lane(lane))).enumerate() {
                let (wide, one) = (wide.lane(lane).as_f64(), one.as_f64());
                let tolerance = 200.0 * F::epsilon().as_f64() * one.abs().max(1.0);
                let near = one.is_finite() && (wide - one).abs() <= tolerance;
                let same = wide == one || wide.is_nan() && one.is_nan();
                assert!(near || same, "function {index}, lane {lane}: {wide}, {one}");
            }
        }
    }

    #[test]
    fn lanes_on_different_branches_agree_with_plain_floats() {
        compare::<f32>();
        compare::<f64>();
    }
}
