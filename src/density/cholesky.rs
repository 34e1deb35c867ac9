//! The Cholesky factor L of a covariance LLᵀ, over [`Real`] and with no allocator.
//!
//! A factor, or a symmetric matrix, is its lower triangle row by row: L₁₁, L₂₁, L₂₂, L₃₁ and so on.
//! Lengths that do not match give NaN.
//!
//! ```
//! use regenmc::density::cholesky;
//!
//! let mut factor = [4.0, 2.0, 10.0];
//! cholesky::factor_in_place(&mut factor);
//! assert_eq!(factor, [2.0, 1.0, 3.0]);
//!
//! let mut x = [1.0, 1.0];
//! cholesky::times_in_place(&factor, &mut x);
//! assert_eq!(x, [2.0, 4.0]);
//! ```

use core::f64::consts::LN_2;

use super::special::ln_logistic;
use crate::real::Real;

/// The number of entries in the first `rows` rows.
#[inline(always)]
pub(crate) fn entries(rows: usize) -> usize {
    rows * (rows + 1) / 2
}

/// The number of rows of a triangle with that many entries, if there is one.
#[inline(always)]
pub(crate) fn size(length: usize) -> Option<usize> {
    Some((2 * length).isqrt()).filter(|&size| entries(size) == length)
}

/// Row `i`, up to the diagonal.
#[inline(always)]
pub(crate) fn row<R>(triangle: &[R], i: usize) -> &[R] {
    triangle.get(entries(i)..entries(i + 1)).unwrap_or_default()
}

/// The sum of products, for as far as both go.
#[inline(always)]
pub(crate) fn dot<R: Real>(a: &[R], b: &[R]) -> R {
    a.iter().zip(b).fold(R::lit(0.0), |sum, (&a, &b)| sum + a * b)
}

/// Replaces a symmetric matrix by its factor, which holds a NaN unless that is positive definite.
#[inline(always)]
pub fn factor_in_place<R: Real>(matrix: &mut [R]) {
    let Some(size) = size(matrix.len()) else { return matrix.fill(R::lit(f64::NAN)) };
    for i in 0..size {
        let (above, rest) = matrix.split_at_mut(entries(i));
        let (left, rest) = rest.split_at_mut(i);
        solve_in_place(above, left);
        let pivot = rest[0] - dot(left, left);
        rest[0] = R::select(pivot.is_gt(R::lit(0.0)), pivot.sqrt(), R::lit(f64::NAN));
    }
}

/// Replaces `x` by Lx. If its entries were independent standard normal, their covariance is now LLᵀ.
#[inline(always)]
pub fn times_in_place<R: Real>(factor: &[R], x: &mut [R]) {
    if factor.len() != entries(x.len()) {
        return x.fill(R::lit(f64::NAN));
    }
    for i in (0..x.len()).rev() {
        x[i] = dot(row(factor, i), x);
    }
}

/// Replaces `x` by L⁻¹x.
#[inline(always)]
pub fn solve_in_place<R: Real>(factor: &[R], x: &mut [R]) {
    if factor.len() != entries(x.len()) {
        return x.fill(R::lit(f64::NAN));
    }
    for i in 0..x.len() {
        x[i] = (x[i] - dot(row(factor, i), &x[..i])) / factor[entries(i) + i];
    }
}

/// ln det L, which is half that of the covariance.
#[inline(always)]
pub fn ln_determinant<R: Real>(factor: &[R]) -> R {
    let Some(size) = size(factor.len()) else { return R::lit(f64::NAN) };
    (1..=size).fold(R::lit(0.0), |sum, rows| sum + factor[entries(rows) - 1].ln())
}

/// Maps free coordinates to the factor of a correlation matrix, and returns the log-Jacobian from
/// them to its correlations.
///
/// On entry, each entry below the diagonal is the logit of a partial correlation on (−1, 1), and the
/// diagonal is ignored.
#[inline(always)]
pub fn correlation_in_place<R: Real>(factor: &mut [R]) -> R {
    let Some(size) = size(factor.len()) else { return R::lit(f64::NAN) };
    let (half, mut log_jacobian) = (R::lit(0.5), R::lit(0.0));
    for i in 0..size {
        // The logarithm of what the row's first entries leave of its unit length.
        let mut ln_rest = R::lit(0.0);
        for j in 0..i {
            let x = factor[entries(i) + j];
            let ln_complement = ln_logistic(x) + ln_logistic(-x) + R::lit(2.0 * LN_2);
            factor[entries(i) + j] = (x * half).tanh() * ln_rest.exp();
            log_jacobian += ln_complement * R::lit((size - j) as f64 / 2.0) - R::lit(LN_2);
            ln_rest += ln_complement * half;
        }
        factor[entries(i) + i] = ln_rest.exp();
    }
    log_jacobian
}
