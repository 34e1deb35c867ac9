//! Laws of vectors and matrices, and laws made from others. Lengths that do not match give NaN.

use core::f64::consts::LN_2;

use super::{checked, is_size, times_ln};
use crate::density::cholesky;
use crate::density::special::{LN_SQRT_TAU, ln_beta, ln_gamma, wide};
use crate::real::{Mask, Real, Scalar};

/// The Dirichlet law of `weights` that sum to one, as a density in all of them but the last.
#[inline(always)]
pub fn dirichlet<R: Real>(weights: &[R], concentrations: &[R]) -> R {
    if weights.len() != concentrations.len() {
        return R::lit(f64::NAN);
    }
    wide!({
        let (zero, one) = (R::lit(0.0), R::lit(1.0));
        let (mut value, mut total, mut sum) = (zero, zero, zero);
        let (mut valid, mut outside) = (R::Mask::ALL, R::Mask::NONE);
        for (&weight, &alpha) in weights.iter().zip(concentrations) {
            value += times_ln(alpha - one, weight.ln()) - ln_gamma(alpha);
            (total, sum) = (total + alpha, sum + weight);
            valid = valid & is_size(alpha);
            outside = outside | weight.is_lt(zero) | alpha.is_eq(zero);
        }
        let astray = (sum - one).abs().is_gt(R::splat(R::Scalar::epsilon().sqrt()));
        checked(valid, outside | astray | !total.is_finite(), value + ln_gamma(total))
    })
}

/// The normal law of a vector whose covariance has this [Cholesky factor](cholesky).
///
/// `residuals` holds the vector less its mean, and is overwritten with L⁻¹ times that.
#[inline(always)]
pub fn multivariate_normal<R: Real>(residuals: &mut [R], factor: &[R]) -> R {
    wide!({
        cholesky::solve_in_place(factor, residuals);
        let mut value = -cholesky::ln_determinant(factor);
        for &z in &*residuals {
            value -= z.square() * R::lit(0.5) + R::lit(LN_SQRT_TAU);
        }
        value
    })
}

/// The LKJ law of the correlation matrix with this [Cholesky factor](cholesky), as a density in the
/// correlations. It is in proportion to the determinant to the power `eta` − 1.
#[inline(always)]
pub fn lkj<R: Real>(factor: &[R], eta: R) -> R {
    let Some(size) = cholesky::size(factor.len()) else { return R::lit(f64::NAN) };
    wide!({
        let (one, two) = (R::lit(1.0), R::lit(2.0));
        let mut value = times_ln((eta - one) * two, cholesky::ln_determinant(factor));
        for column in 0..size.saturating_sub(1) {
            let shape = lkj_shape(eta, size, column);
            let ln_mass = (shape * two - one) * R::lit(LN_2) + ln_beta(shape, shape);
            value -= ln_mass * R::Scalar::from_count((size - 1 - column) as u64);
        }
        checked(is_size(eta), !super::is_positive(eta), value)
    })
}

/// Under the LKJ law the partial correlations are independent, and those of one column are beta on
/// (−1, 1) with both shapes equal to this (Lewandowski, Kurowicka and Joe, 2009).
#[inline(always)]
pub(crate) fn lkj_shape<R: Real>(eta: R, size: usize, column: usize) -> R {
    eta + R::lit((size - 2 - column) as f64 / 2.0)
}

/// The law of independent values with one `log_density`, after they are sorted upwards.
#[inline(always)]
pub fn ordered<R: Real>(values: &[R], mut log_density: impl FnMut(R) -> R) -> R {
    let mut sum = R::splat(ln_gamma(R::Scalar::from_count(values.len() as u64 + 1)));
    let (mut previous, mut outside) = (None, R::Mask::NONE);
    for &value in values {
        sum += log_density(value);
        outside = outside | previous.map_or(R::Mask::NONE, |previous| value.is_lt(previous));
        previous = Some(value);
    }
    R::select(outside, R::lit(f64::NEG_INFINITY), sum)
}

/// A finite mixture, from each component's weight and log-density. The weights must sum to one.
#[inline(always)]
pub fn mixture<R: Real>(components: impl IntoIterator<Item = (R, R)>) -> R {
    let terms = components.into_iter().map(|(weight, log_density)| weight.ln() + log_density);
    terms.reduce(R::log_add_exp).unwrap_or(R::lit(f64::NAN))
}
