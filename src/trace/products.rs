//! Sums of products, for the interpreter.
//!
//! In the chain rule a factor of 0 wins over any other. That matters only where a plain product
//! gives NaN, so each sum is first taken plainly.

use crate::Real;
use crate::real::Mask;

/// a·b + c, or c if a or b is 0.
#[inline(always)]
pub(super) fn chain_add<R: Real>(a: R, b: R, c: R) -> R {
    let sum = a.times_plus(b, c);
    if sum.is_nan().any() {
        let zero = c.constant(Real::lit(0.0));
        return R::select(sum.is_nan() & (a.is_eq(zero) | b.is_eq(zero)), c, sum);
    }
    sum
}

/// The sum of the chain rule's products of `count` pairs, given their plain sum.
#[cold]
fn mended<R: Real>(plain: R, count: usize, pair: &dyn Fn(usize) -> [R; 2]) -> R {
    let sum = (0..count).map(pair).fold(R::lit(0.0), |sum, [a, b]| chain_add(a, b, sum));
    R::select(plain.is_nan(), sum, plain)
}

/// The sum of the chain rule's products of `count` pairs, in lanes `like` these.
#[inline(always)]
pub(super) fn sum_chains<'a, R: Real>(
    like: R,
    count: usize,
    pair: impl Fn(usize) -> [&'a R; 2],
) -> R {
    let mut sum = like.constant(Real::lit(0.0));
    for index in 0..count {
        let [a, b] = pair(index);
        sum = a.times_plus(*b, sum);
    }
    if sum.is_nan().any() { mended(sum, count, &|index| pair(index).map(|x| *x)) } else { sum }
}

/// Hands `take` each entry of a `matrix` of that shape times a `vector`, whose entries are
/// `adjoints` or values. `TILE` sums at a time stay in registers, and share each load.
#[inline(always)]
pub(super) fn combine<R: Real, Row: Fn(usize) -> R::Scalar, const TILE: usize>(
    [height, width]: [usize; 2],
    matrix: impl Fn(usize) -> Row,
    vector: impl Fn(usize) -> R,
    mut take: impl FnMut(usize, R),
    adjoints: bool,
) {
    let zero = R::lit(0.0);
    for first in (0..height).step_by(TILE) {
        // The last tile repeats its last row.
        let rows: [Row; TILE] = core::array::from_fn(|i| matrix((first + i).min(height - 1)));
        let mut sums = [zero; TILE];
        for j in 0..width {
            let entry = vector(j);
            for (sum, row) in sums.iter_mut().zip(&rows) {
                *sum = entry.times_plus(zero.constant(row(j)), *sum);
            }
        }
        for (mut sum, i) in sums.into_iter().zip(first..height) {
            if adjoints && sum.is_nan().any() {
                sum = mended(sum, width, &|j| [vector(j), R::splat(matrix(i)(j))]);
            }
            take(i, sum);
        }
    }
}
