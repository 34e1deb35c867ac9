//! Normalised log-densities and log-probabilities over [`Real`], to call inside a model.
//!
//! Each is −∞ outside the support. Each is NaN for a NaN argument or an invalid parameter, such as
//! a scale that is not positive and finite, so a run reports the mistake. So is a gamma or beta law
//! at the last float before an end, if its shape is so small that much of its mass lies beyond.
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

use core::f64::consts::LN_2;

use super::special::{
    LN_SQRT_TAU, STIRLING, choose, ln_beta, ln_gamma, ln_logistic, ln_rising, stirling_error, wide,
};
use crate::real::{Mask, Real, Scalar};

const LN_PI: f64 = 2.0 * LN_SQRT_TAU - LN_2;

/// The normal law with this mean and standard deviation.
#[inline(always)]
pub fn normal<R: Real>(x: R, mean: R, sd: R) -> R {
    wide!({
        let value = ((x - mean) / sd).square() * R::lit(-0.5) - (sd.ln() + R::lit(LN_SQRT_TAU));
        checked(mean.is_finite() & is_positive(sd), is_infinite(x), value)
    })
}

/// Student's t law with finite degrees of `freedom`, shifted and scaled.
#[inline(always)]
pub fn student_t<R: Real>(x: R, freedom: R, location: R, scale: R) -> R {
    wide!({
        let (half, root) = (R::lit(0.5), freedom.sqrt());
        let constant =
            ln_rising(freedom * half, half) - root.ln() - scale.ln() - R::lit(LN_PI / 2.0);
        let value =
            constant - (freedom * half + half) * ln_1p_square((x - location) / scale / root);
        checked(
            is_positive(freedom) & location.is_finite() & is_positive(scale),
            is_infinite(x),
            value,
        )
    })
}

/// The Cauchy law, shifted and scaled.
#[inline(always)]
pub fn cauchy<R: Real>(x: R, location: R, scale: R) -> R {
    wide!({
        let value = -ln_1p_square((x - location) / scale) - (scale.ln() + R::lit(LN_PI));
        checked(location.is_finite() & is_positive(scale), is_infinite(x), value)
    })
}

/// The exponential law with mean 1/`rate`, on x ≥ 0.
#[inline(always)]
pub fn exponential<R: Real>(x: R, rate: R) -> R {
    wide!(checked(is_positive(rate), x.is_lt(R::lit(0.0)) | is_infinite(x), rate.ln() - rate * x))
}

/// The gamma law with mean `shape`/`rate`, on x ≥ 0. At 0 it is +∞ for a shape below 1.
#[inline(always)]
pub fn gamma<R: Real>(x: R, shape: R, rate: R) -> R {
    wide!({
        let scaled = x * rate;
        let valid =
            is_positive(shape) & is_positive(rate) & !cut_off(x, Scalar::min_positive(), shape);
        let outside = x.is_lt(R::lit(0.0)) | is_infinite(scaled);
        checked(valid, outside, standard_gamma(scaled, shape) + rate.ln())
    })
}

/// The beta law with mean a/(a + b), on [0, 1]. At an end it is +∞ for a shape below 1.
#[inline(always)]
pub fn beta<R: Real>(x: R, a: R, b: R) -> R {
    wide!({
        let outside = x.is_lt(R::lit(0.0)) | x.is_gt(R::lit(1.0));
        let cut = cut_off(x, Scalar::min_positive(), a)
            | cut_off(R::lit(1.0) - x, R::Scalar::epsilon() * R::Scalar::lit(0.5), b);
        checked(is_positive(a) & is_positive(b) & !cut, outside, standard_beta(x, a, b))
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

/// The number of `events` of a Poisson law with a finite `mean` ≥ 0.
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
        checked(mean.is_ge(R::lit(0.0)) & mean.is_finite(), R::Mask::NONE, value)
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

/// The gamma law with rate 1.
#[inline(always)]
fn standard_gamma<R: Real>(x: R, shape: R) -> R {
    let k = shape - R::lit(1.0);
    choose!(
        k.is_ge(R::lit(STIRLING)),
        saddle(x, k) - saddle_constant(k),
        times_ln(k, x.ln()) - x - ln_gamma(shape),
    )
}

/// The beta law. When both shapes are large, it is a ratio of gamma laws, whose terms are small.
#[inline(always)]
fn standard_beta<R: Real>(x: R, a: R, b: R) -> R {
    let (one, sum) = (R::lit(1.0), a + b);
    choose!(
        a.min(b).is_gt(R::lit(STIRLING + 1.0)),
        standard_gamma(sum * x, a)
            + standard_gamma(sum * (one - x), b)
            + (sum.ln() * R::lit(1.5) + R::lit(LN_SQRT_TAU) + stirling_error(sum)),
        times_ln(a - one, x.ln()) + times_ln(b - one, (-x).ln_1p()) - ln_beta(a, b),
    )
}

/// Whether the `gap` to an end is the `least` that the maps of `bounded` give, and the mass within
/// it, about gap^shape, is over e⁻⁸. A run would lose that mass and not know.
#[inline(always)]
fn cut_off<R: Real>(gap: R, least: R::Scalar, shape: R) -> R::Mask {
    let at_end = gap.is_eq(R::splat(least));
    if at_end.maybe() { at_end & (shape * least.ln()).is_gt(R::lit(-8.0)) } else { at_end }
}

/// The logarithm of a power, with 0⁰ = 1.
#[inline(always)]
fn times_ln<R: Real>(exponent: R, ln_base: R) -> R {
    let zero = R::lit(0.0);
    R::select(exponent.is_eq(zero) & is_infinite(ln_base), zero, exponent * ln_base)
}

/// ln(1 + z²), also where z² overflows.
#[inline(always)]
fn ln_1p_square<R: Real>(z: R) -> R {
    choose!(z.abs().is_gt(R::lit(1e18)), z.abs().ln() * R::lit(2.0), z.square().ln_1p())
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
