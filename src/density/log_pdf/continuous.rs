//! Laws on the line that are folded, bounded, periodic or defined by a logarithm.

use core::f64::consts::LN_2;

use super::{
    cauchy, checked, is_infinite, is_positive, is_size, large_beta, located, normal,
    standard_gamma, student_t, times_ln,
};
use crate::density::special::{
    LN_SQRT_TAU, STIRLING, choose, ln_beta, ln_gamma, ln_scaled_bessel_i0, wide,
};
use crate::real::{Mask, Real};

/// The law of |y|, from the log-density of a symmetric y at `x`.
#[inline(always)]
fn folded<R: Real>(x: R, symmetric: R) -> R {
    symmetric + R::select(x.is_lt(R::lit(0.0)), R::lit(f64::NEG_INFINITY), R::lit(LN_2))
}

/// The normal law with mean 0 and standard deviation `scale`, on x ≥ 0.
#[inline(always)]
pub fn half_normal<R: Real>(x: R, scale: R) -> R {
    wide!(folded(x, normal(x, R::lit(0.0), scale)))
}

/// The Cauchy law about 0, on x ≥ 0.
#[inline(always)]
pub fn half_cauchy<R: Real>(x: R, scale: R) -> R {
    wide!(folded(x, cauchy(x, R::lit(0.0), scale)))
}

/// Student's t law about 0, on x ≥ 0.
#[inline(always)]
pub fn half_student_t<R: Real>(x: R, freedom: R, scale: R) -> R {
    wide!(folded(x, student_t(x, freedom, R::lit(0.0), scale)))
}

/// The Laplace law, whose density falls by e for each `scale` from the `location`.
#[inline(always)]
pub fn laplace<R: Real>(x: R, location: R, scale: R) -> R {
    wide!({
        let value = -(x - location).abs() / scale - (scale.ln() + R::lit(LN_2));
        located(x, location, scale, value)
    })
}

/// The law of x > 0 whose logarithm is normal with this `mean` and `sd`.
#[inline(always)]
pub fn log_normal<R: Real>(x: R, mean: R, sd: R) -> R {
    wide!({
        let (outside, ln_x) = positive_part(x);
        normal(ln_x, mean, sd) - R::select(outside, R::lit(f64::INFINITY), ln_x)
    })
}

/// The law of x > 0 whose reciprocal is gamma with this `shape` and the rate `scale`.
#[inline(always)]
pub fn inverse_gamma<R: Real>(x: R, shape: R, scale: R) -> R {
    wide!({
        let (outside, ln_x) = positive_part(x);
        gamma_of_log(-ln_x, shape, scale) - R::select(outside, R::lit(f64::INFINITY), ln_x)
    })
}

/// Where `x` is 0 or less or infinite, and elsewhere its logarithm.
#[inline(always)]
fn positive_part<R: Real>(x: R) -> (R::Mask, R) {
    let outside = x.is_le(R::lit(0.0)) | is_infinite(x);
    (outside, R::select(outside, R::lit(0.0), x.ln()))
}

/// The Weibull law on x ≥ 0, which exceeds x with probability exp(−(x/`scale`)^`shape`).
#[inline(always)]
pub fn weibull<R: Real>(x: R, shape: R, scale: R) -> R {
    wide!({
        let ln_z = x.ln() - scale.ln();
        let power = (shape * ln_z).exp();
        let value = shape.ln() - scale.ln() + times_ln(shape - R::lit(1.0), ln_z) - power;
        let gone = !(is_positive(shape) & is_positive(scale)) & !x.is_nan();
        let outside = x.is_lt(R::lit(0.0)) | is_infinite(power) | gone;
        checked(is_size(shape) & is_size(scale), outside, value)
    })
}

/// The uniform law on [`low`, `high`]. No x is inside bounds that are out of order.
#[inline(always)]
pub fn uniform<R: Real>(x: R, low: R, high: R) -> R {
    wide!({
        let valid = !(x.is_nan() | low.is_nan() | high.is_nan());
        checked(valid, x.is_lt(low) | x.is_gt(high) | high.is_le(low), -(high - low).ln())
    })
}

/// The von Mises law of an angle, over any one turn. A `concentration` of 0 makes it uniform.
#[inline(always)]
pub fn von_mises<R: Real>(x: R, location: R, concentration: R) -> R {
    wide!({
        // 1 − cos would cancel near the location.
        let drop = ((x - location) * R::lit(0.5)).sin().square() * R::lit(2.0);
        let constant = ln_scaled_bessel_i0(concentration) + R::lit(2.0 * LN_SQRT_TAU);
        let gone = is_infinite(concentration) & !drop.is_nan();
        checked(is_size(concentration), gone, -(concentration * drop) - constant)
    })
}

/// The log-density of ln x for a gamma x, which holds where x itself underflows.
#[inline(always)]
pub(crate) fn gamma_of_log<R: Real>(ln_x: R, shape: R, rate: R) -> R {
    let ln_scaled = ln_x + rate.ln();
    let scaled = ln_scaled.exp();
    let gone = !(is_positive(shape) & is_positive(rate)) & !ln_x.is_nan();
    let outside = is_infinite(scaled) | is_infinite(ln_x) | gone;
    let value = choose!(
        scaled.is_lt(R::lit(1.0)),
        shape * ln_scaled - scaled - ln_gamma(shape),
        standard_gamma(scaled, ln_scaled, shape) + ln_scaled,
    );
    checked(is_size(shape) & is_size(rate), outside, value)
}

/// The log-density of ln(p/q) for a beta p = 1 − q, which holds where p or q underflows.
#[inline(always)]
pub(crate) fn beta_of_logit<R: Real>(ln_p: R, ln_q: R, a: R, b: R) -> R {
    let (one, sum) = (R::lit(1.0), a + b);
    let (p, q) = (ln_p.exp(), ln_q.exp());
    // Large terms cancel only in the bulk of a law with large shapes.
    let value = choose!(
        a.min(b).is_gt(R::lit(STIRLING + 1.0)) & (p.min(q) * sum).is_gt(one),
        large_beta(p, q, a, b) + (ln_p + ln_q),
        a * ln_p + b * ln_q - ln_beta(a, b),
    );
    checked(is_size(a) & is_size(b), !(is_positive(a.min(b)) & sum.is_finite()), value)
}
