//! The regularised incomplete gamma and beta functions, as logarithms of both tails.
//!
//! Every loop has a fixed length, so that they can be traced. The tail that leads away from the mode
//! is a ratio to the density of ln x, or of logit x, and so cannot underflow. That ratio is a series
//! or a continued fraction (DLMF 8.7.1, 8.9.2 and 8.17.22) for small shapes, and a quadrature for
//! large ones, where those converge slowly.

use super::log_cdf::Tails;
use super::log_pdf::{beta_of_logit, gamma_of_log};
use super::special::choose;
use crate::real::{Mask, Real};

/// From this shape on the density is close enough to a bell for the quadrature.
const LARGE: f64 = 100.0;
/// Below [`LARGE`], these many terms reach rounding in `f64`.
const SERIES_TERMS: u32 = 100;
const FRACTION_TERMS: u32 = 64;

/// The tails of the gamma law with rate 1 and shape `a`, at exp(`ln_x`).
#[inline(always)]
pub(super) fn gamma<R: Real>(a: R, ln_x: R) -> Tails<R> {
    let (x, one) = (ln_x.exp(), R::lit(1.0));
    let below = x.is_lt(a + one);
    let sign = R::select(below, -one, one);
    let ratio = choose!(
        a.is_lt(R::lit(LARGE)),
        choose!(below, gamma_series(a, x), gamma_fraction(a, x)),
        integral(sign * (x - a), x, |t| a * sign * t - x * (sign * t).exp_m1()),
    );
    Tails::from_side(below, times(gamma_of_log(ln_x, a, one), ratio))
}

/// The tails of the beta law at p = 1 − q.
#[inline(always)]
pub(super) fn beta<R: Real>(a: R, b: R, ln_p: R, ln_q: R) -> Tails<R> {
    let (p, q, one) = (ln_p.exp(), ln_q.exp(), R::lit(1.0));
    let density = beta_of_logit(ln_p, ln_q, a, b);
    let below = (p * (b + one)).is_lt(q * (a + one));
    // The upper tail is the lower one of the mirror image.
    let [a, b, p, q] = [[a, b], [b, a], [p, q], [q, p]].map(|[x, y]| R::select(below, x, y));
    let ratio = choose!(
        a.min(b).is_lt(R::lit(LARGE)),
        beta_fraction(a, b, p),
        integral(a * q - b * p, (a + b) * p * q, |t| -a * t
            - (a + b) * (p * (-t).exp_m1()).ln_1p()),
    );
    Tails::from_side(below, times(density, ratio))
}

/// A log-density times a ratio, which need not be a number where the density is 0.
#[inline(always)]
fn times<R: Real>(log_density: R, ratio: R) -> R {
    let none = log_density.is_eq(R::lit(f64::NEG_INFINITY));
    R::select(none, log_density, log_density + ratio.ln())
}

#[inline(always)]
fn gamma_series<R: Real>(a: R, x: R) -> R {
    let mut sum = R::lit(1.0);
    for n in (1..=SERIES_TERMS).rev() {
        sum = sum * x / (a + R::lit(n.into())) + R::lit(1.0);
    }
    sum / a
}

#[inline(always)]
fn gamma_fraction<R: Real>(a: R, x: R) -> R {
    let (excess, mut rest) = (x - a, R::lit(0.0));
    for n in (1..=FRACTION_TERMS).rev().map(f64::from) {
        rest = (a - R::lit(n)) * R::lit(n) / (excess + R::lit(2.0 * n + 1.0) + rest);
    }
    (excess + R::lit(1.0) + rest).recip()
}

#[inline(always)]
fn beta_fraction<R: Real>(a: R, b: R, p: R) -> R {
    let (one, mut rest) = (R::lit(1.0), R::lit(1.0));
    for m in (0..FRACTION_TERMS).rev().map(f64::from) {
        let [low, middle, high] = [0.0, 1.0, 2.0].map(|k| a + R::lit(2.0 * m + k));
        let even = (b - R::lit(m + 1.0)) / middle * R::lit(m + 1.0) / high;
        let odd = (a + R::lit(m)) / low * ((a + b + R::lit(m)) / middle);
        rest = one - odd * p / (one + even * p / rest);
    }
    (a * rest).recip()
}

/// ∫ exp(`exponent`(t)) dt over t > 0, for an exponent that falls from 0 with about this `slope` and
/// `curvature`. Gauss and Legendre's rule covers as far as it matters.
#[inline(always)]
fn integral<R: Real>(slope: R, curvature: R, exponent: impl Fn(R) -> R) -> R {
    const DROP: f64 = 45.0;
    const RULE: [(f64, f64); 12] = [
        (0.06405689286260563, 0.12793819534675202),
        (0.1911188674736163, 0.12583745634682825),
        (0.3150426796961634, 0.1216704729278033),
        (0.4337935076260451, 0.11550566805372552),
        (0.5454214713888396, 0.10744427011596556),
        (0.6480936519369755, 0.09761865210411393),
        (0.7401241915785544, 0.0861901615319532),
        (0.820001985973903, 0.07334648141108016),
        (0.8864155270044011, 0.05929858491543636),
        (0.9382745520027328, 0.04427743881741941),
        (0.9747285559713095, 0.02853138862893356),
        (0.9951872199970213, 0.01234122979998869),
    ];
    // Half of where the parabola has dropped that far, with no square that could overflow.
    let unit = slope.max(curvature.sqrt());
    let root = ((slope / unit).square() + curvature / unit / unit * R::lit(2.0 * DROP)).sqrt();
    let half = R::lit(DROP) / (slope + root * unit);
    let mut sum = R::lit(0.0);
    for (node, weight) in RULE {
        let [near, far] = [1.0 - node, 1.0 + node].map(|at| exponent(half * R::lit(at)).exp());
        sum += (near + far) * R::lit(weight);
    }
    sum * half
}
